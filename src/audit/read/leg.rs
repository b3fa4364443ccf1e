//! One way in which a step is run, and the launch that reproduces it.
//!
//! Whatever reaches a launch is a constant or an enum of this file, never a word of the repository.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::matrix::Matrix;
use crate::matrix::source::{Origin, Source};
use crate::matrix::template::{Hole, Template};
use crate::matrix::via::Launch;
use crate::os::Os;
use crate::quote;
use crate::script::Language;

static LAUNCHERS: LazyLock<Matrix> = LazyLock::new(|| {
    let text = include_str!("../../../data/audit-vias.toml");
    Matrix::from_source(Source::new(Origin::Builtin("data/audit-vias.toml".into()), text))
        .expect("a test loads the built-in vias")
});

#[derive(Clone, Debug, PartialEq)]
pub struct Leg {
    pub start: Start,
    pub os: Os,
    /// For reports: "on the windows-latest leg, where the shell is PowerShell".
    pub about: String,
    /// What the files do not say, each as a clause: "the runner is Linux".
    pub assumed: Vec<&'static str>,
}

/// How a shell is started. Two legs with the same start run a skeleton alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Start {
    /// Its name in data/shells.toml.
    pub shell: &'static str,
    pub via: &'static str,
    /// What is set beyond the via's own options.
    pub flags: BTreeSet<Flag>,
}

/// The settings that bear on a status. `nounset`, `xtrace`, `-l` and the like are dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Flag {
    Errexit,
    Pipefail,
    Errtrace,
    Posix,
    InheritErrexit,
    Lastpipe,
    /// `SHELLOPTS` is in the environment, so a bash that the step starts has its options too.
    Exported,
    /// `$ErrorActionPreference` is set to this before the text.
    Stop,
    Continue,
    SilentlyContinue,
    /// `$PSNativeCommandUseErrorActionPreference` is true.
    NativeErrors,
    /// The host also fails a step that writes to stderr. The launch does not show this.
    FailOnStderr,
    /// The text is a script of its own, which the via's text reads with `.`.
    Sourced,
    /// The text is a script of its own, which the via's text calls with PowerShell's `&`.
    Called,
}

impl Flag {
    /// By its name in `set -o` or `shopt`.
    pub fn named(name: &str) -> Option<Self> {
        let all = [
            Self::Errexit,
            Self::Pipefail,
            Self::Errtrace,
            Self::Posix,
            Self::InheritErrexit,
            Self::Lastpipe,
        ];
        all.into_iter().find(|flag| flag.arguments().last() == Some(&name))
    }

    /// By a value of `$ErrorActionPreference`.
    pub fn error_action(value: &str) -> Option<Self> {
        match &*value.to_lowercase() {
            "stop" => Some(Self::Stop),
            "continue" | "default" => Some(Self::Continue),
            "silentlycontinue" => Some(Self::SilentlyContinue),
            _ => None,
        }
    }

    /// A POSIX shell's arguments for it.
    pub fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Errexit => &["-o", "errexit"],
            Self::Pipefail => &["-o", "pipefail"],
            Self::Errtrace => &["-o", "errtrace"],
            Self::Posix => &["-o", "posix"],
            Self::InheritErrexit => &["-O", "inherit_errexit"],
            Self::Lastpipe => &["-O", "lastpipe"],
            _ => &[],
        }
    }

    /// What PowerShell runs before the text for it.
    fn statement(self) -> &'static str {
        match self {
            Self::NativeErrors => "$PSNativeCommandUseErrorActionPreference = $true; ",
            Self::Stop => "$ErrorActionPreference = 'Stop'; ",
            Self::Continue => "$ErrorActionPreference = 'Continue'; ",
            Self::SilentlyContinue => "$ErrorActionPreference = 'SilentlyContinue'; ",
            _ => "",
        }
    }
}

impl Start {
    pub fn new(shell: &'static str, via: &'static str) -> Self {
        Self { shell, via, flags: BTreeSet::new() }
    }

    pub fn with(mut self, flags: impl IntoIterator<Item = Flag>) -> Self {
        self.flags.extend(flags);
        self
    }

    /// Adds the options of a `SHELLOPTS` in the environment, which only bash reads.
    pub fn with_shellopts(self, value: Option<&str>) -> Self {
        let Some(value) = value.filter(|_| self.shell == "bash") else { return self };
        self.with(value.trim().split(':').filter_map(Flag::named)).with([Flag::Exported])
    }

    pub fn language(&self) -> Language {
        match self.shell {
            "pwsh" | "powershell" => Language::PowerShell,
            _ => Language::Posix,
        }
    }

    /// The launch on this machine, whichever system the leg names.
    pub fn launch(&self) -> Launch {
        // Spelt alike, the two commonest launches share their trials.
        match (self.shell, self.via, &Vec::from_iter(&self.flags)[..]) {
            ("bash", "file", [Flag::Errexit]) if cfg!(unix) => {
                return Self::new("bash", "github-actions").launch();
            }
            ("bash", "file", [Flag::Errexit, Flag::Pipefail]) => {
                return Self::new("bash", "github-actions-shell").launch();
            }
            _ => {}
        }
        let shell = LAUNCHERS.shell(self.shell).expect("readers name built-in shells");
        let via = LAUNCHERS.via(self.via);
        let launch = via.launch_for(shell, Os::CURRENT).or(via.launch_for(shell, Os::Linux));
        let mut launch = launch.expect("readers name a via that starts the shell").clone();
        let template =
            |text: &str| Template::try_from(text.to_owned()).expect("its filters are known");

        let (name, content, call) = match (self.language(), self.flags.contains(&Flag::Called)) {
            (Language::Posix, _) => ("called.sh", "{text}\n", ". ./called.sh"),
            (Language::PowerShell, true) => ("called.ps1", "\u{feff}{text}\n", "& './called.ps1'"),
            (Language::PowerShell, false) => ("called.ps1", "\u{feff}{text}\n", ". './called.ps1'"),
        };
        let apart = self.flags.contains(&Flag::Sourced) || self.flags.contains(&Flag::Called);
        let before: String = self.flags.iter().map(|flag| flag.statement()).collect();
        let parts = launch.argv.0.iter_mut().chain(&mut launch.raw).chain(&mut launch.stdin);
        for part in parts.chain(launch.files.values_mut()) {
            let mut text = part.text.replace("{text}", &format!("{before}{{text}}"));
            if apart {
                text = text.replace("{text}", call);
                text = text.replace("{text|posix}", &quote::posix(call));
                text = text.replace("{text|msys}", &quote::msys(call));
            }
            *part = template(&text);
        }
        if apart {
            launch.files.insert(name.to_owned(), template(content));
        }

        // bash takes its long options first, and busybox the name of its shell.
        let leading = |word: &&Template| {
            word.is(Hole::Shell) || word.is(Hole::Args) || word.text.starts_with("--")
        };
        let at = launch.argv.iter().take_while(leading).count();
        let options = self.flags.iter().flat_map(|flag| flag.arguments());
        launch.argv.0.splice(at..at, options.map(|word| template(word)));
        launch
    }
}

impl Leg {
    /// `place` starts the sentence for reports, as "on the windows-latest leg".
    pub fn new(start: Start, os: Os, place: &str) -> Self {
        let shell = match start.shell {
            "pwsh" => "PowerShell",
            "powershell" => "Windows PowerShell",
            name => name,
        };
        let options: Vec<_> =
            start.flags.iter().filter_map(|flag| flag.arguments().last().copied()).collect();
        let with = if options.is_empty() {
            String::new()
        } else {
            format!(" with {}", options.join(" and "))
        };
        let about = format!("{place}, where the shell is {shell}{with}");
        Self { start, os, about, assumed: Vec::new() }
    }

    pub fn assuming(mut self, assumptions: impl IntoIterator<Item = &'static str>) -> Self {
        self.assumed.extend(assumptions);
        self
    }

    /// An `sh` that is asked for `pipefail` is not Debian's old dash, which would stop at once.
    pub fn able_to_run(mut self, text: &str) -> Self {
        let flags = &self.start.flags;
        let asks = text.lines().any(asks_for_pipefail)
            || flags.iter().any(|flag| *flag != Flag::Errexit && !flag.arguments().is_empty());
        if self.start.shell == "sh" && asks {
            self.start.shell = "bash";
            self.start.flags.insert(Flag::Posix);
            self.assumed.push("this sh has pipefail, so bash in POSIX mode stands in for it");
        }
        self
    }
}

/// A comment does not ask the shell that reads `line`, nor does an option of a bash that it starts.
fn asks_for_pipefail(line: &str) -> bool {
    line.match_indices("pipefail").any(|(at, _)| {
        let before = &line[..at];
        let command = before.rsplit([';', '&', '|', '(', '\'', '"']).next().unwrap_or_default();
        !before.trim_start().starts_with('#')
            && !command.split_whitespace().any(|word| word == "#" || word.ends_with("bash"))
    })
}

/// The system that a runner's label, an image or a pool names.
pub fn system_named(label: &str) -> Option<Os> {
    let label = label.to_lowercase();
    let words: Vec<_> = label.split(|c: char| !c.is_ascii_alphabetic()).collect();
    let names = |parts: &[&str], whole: &[&str]| {
        parts.iter().any(|part| label.contains(part))
            || words.iter().any(|word| whole.contains(word))
    };
    if names(&["ubuntu", "linux", "debian", "alpine", "fedora", "centos", "mariner"], &["rhel"]) {
        Some(Os::Linux)
    } else if names(&["windows", "servercore", "nanoserver", "msvc"], &["win", "vs"]) {
        Some(Os::Windows)
    } else if names(&["macos", "darwin"], &["mac", "osx"]) {
        Some(Os::Macos)
    } else {
        None
    }
}
