//! Script files, and how a step calls one.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::Read;
use super::command::{Command, Mode};
use super::file::{File, Spot};
use super::leg::{Flag, Leg, Start};
use super::step::{Host, Step};
use super::text::{Bare, Text};
use super::walk::joined;
use crate::os::Os;
use crate::script::Language;

fn is_powershell(file: &File) -> bool {
    file.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ps1"))
}

pub fn read(file: &Arc<File>, read: &mut Read) {
    let spot = Spot::new(file, 0);
    let leg = match Command::shebang(&file.text) {
        _ if is_powershell(file) => {
            Leg::new(Start::new("pwsh", "file"), Os::Windows, "run as a script")
                .assuming(["it is run with `pwsh -File`"])
        }
        Some(Ok(command)) => Leg::new(command.start("file"), Os::Linux, "run by its #! line"),
        Some(Err(why)) => return read.skip(spot, why),
        None => Leg::new(Start::new("bash", "file"), Os::Linux, "run as a script")
            .assuming(["bash runs it, as it has no #! line"]),
    };
    let mut step =
        Step::new(Host::Script, spot, Text::bare(file, 0..file.text.len(), Bare::Lines), leg);
    step.names.extend(file.path.file_name().map(|name| name.display().to_string()));
    read.steps.push(step);
}

impl Leg {
    /// The leg with the options that `text` has surely switched on, which are those of an
    /// unindented `set` that no other undoes.
    pub fn with_options_set_in(mut self, text: &str) -> Self {
        let kept = text.rsplit("set +").next().unwrap_or_default();
        for options in kept.lines().filter_map(|line| line.strip_prefix("set -")) {
            let words = format!("bash -{}", options.split(['#', ';']).next().unwrap_or_default());
            if let Ok(command) = Command::parse(&Vec::from_iter(words.split_whitespace())) {
                self.start.flags.extend(command.start("file").flags);
            }
        }
        self
    }
}

impl Read {
    /// The script that a call starts, as an index of `steps`, and the leg on which it then runs.
    ///
    /// `words` are the call's, without their quotes, and start with `.` or `source` if it reads the
    /// script into the caller's shell. `leg` is the caller's: add to its flags what the caller's
    /// own text has set by then. `None` if the call starts no script that was read.
    pub fn called<S: AsRef<str>>(
        &self,
        words: &[S],
        caller: &Step,
        leg: &Leg,
    ) -> Option<(usize, Leg)> {
        let words: Vec<_> =
            words.iter().map(AsRef::as_ref).skip_while(|word| *word == "&").collect();
        let mut within = leg.start.clone();
        within.flags.retain(|flag| !matches!(flag, Flag::Sourced | Flag::Called));
        let mut assumed = leg.assumed.clone();
        let (index, start) = match (&words[..], Command::parse(&words)) {
            (["." | "source", path, ..], _) => {
                assumed.push("nothing follows it in its caller");
                (self.script_at(path, caller)?, within.with([Flag::Sourced]))
            }
            (_, Ok(command)) => {
                let line = command.rest.join(" ");
                let (path, via) = match (command.mode, command.start("file").language()) {
                    (Mode::File, _) => (command.rest.first()?.as_str(), "file"),
                    (Mode::Command, Language::PowerShell) => {
                        let mut words = line.split_whitespace();
                        (words.find(|word| !matches!(*word, "&" | "."))?, "command-file")
                    }
                    (Mode::Command, Language::Posix) => return None,
                };
                (self.script_at(path.trim_matches(['\'', '"']), caller)?, command.start(via))
            }
            ([path, ..], Err(_)) if path.contains(['/', '\\', '.']) => {
                let index = self.script_at(path, caller)?;
                let script = &self.steps[index];
                if is_powershell(&script.spot.file) && leg.start.language() == Language::PowerShell
                {
                    assumed.push("nothing follows it in its caller");
                    (index, within.with([Flag::Called]))
                } else {
                    (index, script.legs[0].start.clone())
                }
            }
            _ => return None,
        };
        let script = &self.steps[index];
        if start.language() != script.language() {
            return None;
        }
        let inherits = start.shell == "bash" && leg.start.flags.contains(&Flag::Exported);
        // SHELLOPTS holds what `set -o` does, and not what `shopt` does.
        let exported = leg.start.flags.iter().copied().filter(|flag| {
            inherits && (*flag == Flag::Exported || flag.arguments().first() == Some(&"-o"))
        });
        let place = format!("called from {}:{}", caller.spot.file.name, caller.spot.line());
        assumed.sort_unstable();
        assumed.dedup();
        let called = Leg::new(start.with(exported), leg.os, &place).assuming(assumed);
        Some((index, called.able_to_run(&script.text)))
    }

    /// Whether `step` is a script without a `#!` line, or one that some step names after `source`.
    pub fn may_be_sourced(&self, step: &Step) -> bool {
        let file = &step.spot.file;
        let name = file.name.rsplit('/').next().unwrap_or_default();
        let sources_it = |other: &Step| {
            other.text.match_indices(name).any(|(at, _)| {
                let line = other.text[..at].rsplit('\n').next().unwrap_or_default();
                line.split([' ', '\t', ';', '(']).any(|word| word == "." || word == "source")
            })
        };
        step.host == Host::Script
            && (!file.text.starts_with("#!") || self.steps.iter().any(sources_it))
    }

    fn script_at(&self, path: &str, caller: &Step) -> Option<usize> {
        file_at(&self.scripts, path, caller).copied()
    }
}

/// The one of `files` that `caller` means by `path`. A variable in `path` is taken for the working
/// folder, the caller's own, or the top.
pub fn file_at<'f, T>(files: &'f BTreeMap<PathBuf, T>, path: &str, caller: &Step) -> Option<&'f T> {
    let path = path.replace('\\', "/");
    let (dynamic, path) = match path.rfind(['$', ')', '}', '`']) {
        Some(last) => (true, path[last..].split_once('/')?.1),
        None if path.starts_with('/') && caller.host != Host::Docker => return None,
        None => (false, path.as_str()),
    };
    let file = &caller.spot.file;
    let mut folders = [&caller.folder, file.folder(), &file.root];
    if dynamic && caller.host == Host::Script {
        folders.swap(0, 1);
    }
    if let Some(found) = folders.iter().find_map(|folder| files.get(&joined(folder, path))) {
        return Some(found);
    }
    // The step may have changed its folder, and Windows ignores case.
    let tail: Vec<_> = path.trim_start_matches(['.', '/']).rsplit('/').collect();
    let mut matches = files.iter().filter(|(own, _)| {
        let mut parts = own.iter().rev();
        tail.iter().all(|name| parts.next().is_some_and(|part| part.eq_ignore_ascii_case(name)))
            && own.starts_with(&file.root)
    });
    matches.next().filter(|_| matches.next().is_none()).map(|(_, found)| found)
}
