//! Refuses a stub that could not take effect, before the real thing runs in its place.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use serde::Deserialize;

use super::build::Build;
use super::invocation::{Invocation, RunOptions};
use crate::error::{Error, Result};
use crate::matrix::shell::Shell;
use crate::matrix::template::Values;
use crate::matrix::via::Launch;
use crate::os::Os;
use crate::outcome::Code;
use crate::process::{DEFAULT_TIMEOUT, Streams};
use crate::text::shorten;
use crate::workspace::folder::{Folder, STAND_INS};
use crate::workspace::scratch::Scratch;
use crate::workspace::stand_in;

static DIALECTS: LazyLock<BTreeMap<String, Asking>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/stubs.toml")).expect("it is built in")
});

/// What each answer starts with. A profile may print other lines.
const ANSWER: &str = "exitproof: ";

/// How to learn what a name means in one dialect. `data/stubs.toml` describes the keys.
#[derive(Deserialize)]
#[serde(untagged)]
enum Asking {
    Script(Script),
    List { builtins: Vec<String> },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Script {
    file: String,
    #[serde(default)]
    args: Vec<String>,
    line: String,
    shadowed: Option<String>,
    #[serde(default)]
    start_options: Vec<String>,
}

/// Whether one build of a shell, started in one way, would run the stubs for these names.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Question {
    shell: String,
    dialect: String,
    path: String,
    args: Vec<String>,
    names: BTreeSet<String>,
}

/// An error for the first of `stubs` that `build`, started by `launch`, would not run.
///
/// The shell is asked once for each set of names. It never runs one of them.
pub fn check<'a>(
    shell: &Shell,
    build: &Build,
    launch: &Launch,
    stubs: impl IntoIterator<Item = &'a String>,
    scratch: &Scratch,
) -> Result<()> {
    Question::new(shell, build, launch, stubs)?.map_or(Ok(()), |question| question.ask(scratch))
}

/// An error if `stub` is not written as a shell would see a program's name or path.
pub fn check_spelling(stub: &str) -> Result<()> {
    let file = stub.rsplit(['/', '\\']).next().unwrap_or(stub);
    let is_path = !stand_in::is_on_path(stub);
    let (why, help) = if stub.starts_with('~') {
        ("it is outside the cell's folder", "call it by its name alone, and stub that")
    } else if file.contains(char::is_whitespace) && !(is_path && stand_in::is_script(stub)) {
        ("a stub stands in for a whole program", "leave out the arguments")
    } else if stub.contains(['$', '`', '*', '?', '[', '{']) || stub.matches('%').count() > 1 {
        ("variables and wildcards in it are not expanded", "write the name that the shell will see")
    } else if !is_path && stub.contains(|c: char| "'\"‘’‚‛;|&<>()!".contains(c) || c.is_control())
    {
        ("a shell would not read it as one name", "write the program's name alone")
    } else if stub.starts_with('-') {
        ("it is an option", "write the program's name alone")
    } else {
        return Ok(());
    };
    Err(Error::new(format!("the stub `{stub}` cannot take effect: {why}, so {help}")))
}

impl Question {
    /// `None` if there is nothing to ask: a path or a script's name can only be a file.
    pub fn new<'a>(
        shell: &Shell,
        build: &Build,
        launch: &Launch,
        stubs: impl IntoIterator<Item = &'a String>,
    ) -> Result<Option<Self>> {
        let mut names = BTreeSet::new();
        for stub in stubs {
            check_spelling(stub)?;
            if stand_in::is_on_path(stub) && !stand_in::is_script(stub) {
                names.insert(stub.clone());
            }
        }
        if names.is_empty() {
            return Ok(None);
        }
        let mut args = shell.args_on(Os::CURRENT).to_vec();
        if let Some(Asking::Script(script)) = DIALECTS.get(&shell.dialect) {
            let start =
                Invocation::new(launch, Values { shell: &build.path, args: &[], text: "" })?;
            let given = start.args.iter().filter(|_| start.starts_shell());
            let is_given = |option: &&String| given.clone().any(|arg| has_option(arg, option));
            args.extend(script.start_options.iter().filter(is_given).cloned());
        }
        Ok(Some(Self {
            shell: shell.name.to_string(),
            dialect: shell.dialect.clone(),
            path: build.path.clone(),
            args,
            names,
        }))
    }

    /// A dialect that a matrix made up cannot be asked, and is taken at its word.
    pub fn ask(&self, scratch: &Scratch) -> Result<()> {
        match DIALECTS.get(&self.dialect) {
            Some(Asking::Script(script)) => {
                scratch.once(format!("{self:?}"), || self.run(script, scratch))
            }
            Some(Asking::List { builtins }) => {
                let builtin =
                    self.names.iter().find(|name| builtins.contains(&name.to_lowercase()));
                builtin.map_or(Ok(()), |name| Err(self.refusal(name, "builtin")))
            }
            None => Ok(()),
        }
    }

    fn run(&self, script: &Script, scratch: &Scratch) -> Result<()> {
        let mut folder = Folder::new(scratch)?;
        // Without the mark, PowerShell 5.1 reads the names in the ANSI code page.
        let mut text = String::from(if script.file.ends_with(".ps1") { "\u{feff}" } else { "" });
        for name in &self.names {
            folder.stub(name, Code(0))?;
            text += &(script.line.replace("{name}", name) + "\n");
        }
        folder.write(&script.file, text.as_bytes(), false)?;
        let args = [&self.args[..], &script.args, &[format!("./{}", script.file)]].concat();
        let options = RunOptions {
            program: Path::new(&self.path),
            dir: folder.path(),
            env: &BTreeMap::new(),
            timeout: DEFAULT_TIMEOUT,
            streams: Streams::default(),
        };
        let (finished, _) = Invocation::direct(self.path.clone(), args).run(&folder, options)?;

        let printed = finished.stdout.text();
        let mut answers = printed.lines().filter_map(|line| line.strip_prefix(ANSWER));
        for name in &self.names {
            let Some(answer) = answers.next() else {
                let cause = finished.stderr.excerpt();
                return Err(Error::new(format!(
                    "{} did not say whether it would run the stub `{name}`: it {}. {cause}",
                    self.shell,
                    finished.outcome.phrase()
                )));
            };
            let is_shadowed = script.shadowed.as_ref().is_some_and(|sign| answer.contains(sign));
            if is_shadowed {
                return Err(self.refusal(name, "builtin"));
            }
            if !answer.replace('\\', "/").contains(&format!("/{STAND_INS}/")) {
                return Err(self.refusal(name, answer));
            }
        }
        Ok(())
    }

    /// `answer` is what the shell says that `name` is.
    fn refusal(&self, name: &str, answer: &str) -> Error {
        let Self { shell, .. } = self;
        Error::new(format!(
            "the stub `{name}` cannot take effect: {shell} would run another `{name}` ({}), so \
             leave {shell} out, or call the program by a path such as ./{name} and stub that",
            shorten(answer.trim(), 120)
        ))
    }
}

/// Whether `arg` gives `option`, alone or among other letters as in `-elc`.
fn has_option(arg: &str, option: &str) -> bool {
    let letters = arg.strip_prefix('-').filter(|letters| !letters.starts_with('-'));
    arg == option || option.len() == 2 && letters.is_some_and(|it| it.contains(&option[1..]))
}
