//! Starts a handler as the host does.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Question;
use super::model::{MODEL, finds};
use super::settings::Handler;
use super::words::{self, Split, Word};
use crate::error::{Error, Result};
use crate::launch::find;
use crate::launch::invocation::{Invocation, RunOptions};
use crate::matrix::Matrix;
use crate::matrix::template::Values;
use crate::matrix::via::COMMAND;
use crate::os::Os;
use crate::process::{Finished, Streams};
use crate::workspace::folder::Folder;
use crate::workspace::probe::{self, Behaviour, TraceEntry};

const PROJECT: &str = "CLAUDE_PROJECT_DIR";

/// Words in a command's first place that are no part of a guard's decision.
#[rustfmt::skip]
const PLUMBING: &[&str] = &[
    ":", ".", "[", "[[", "break", "cat", "cd", "continue", "declare", "echo", "eval", "exit",
    "export", "false", "getopts", "hash", "kill", "local", "printf", "pwd", "read", "readonly",
    "return", "set", "shift", "shopt", "sleep", "source", "tee", "test", "trap", "true", "type",
    "umask", "unset", "wait",
];

/// The shells that the host would use.
#[derive(Clone)]
pub struct Shells {
    /// `None` on Windows without Git Bash.
    pub posix: Option<PathBuf>,
    pub powershell: Option<PathBuf>,
}

impl Shells {
    pub fn find(matrix: &Matrix) -> Self {
        let locate = |name, path: Option<&Path>| find::locate(matrix.shell(name).ok()?, path).ok();
        let git_bash = || {
            locate("bash", std::env::var_os("CLAUDE_CODE_GIT_BASH_PATH").as_deref().map(Path::new))
        };
        Self {
            // Even for `"shell": "bash"`.
            posix: if cfg!(windows) { git_bash() } else { Some("/bin/sh".into()) },
            powershell: locate("pwsh", None).or_else(|| locate("powershell", None)),
        }
    }
}

fn is_native(program: &Path) -> bool {
    cfg!(unix) || program.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exe"))
}

pub enum Launched {
    Ended(Finished, Vec<TraceEntry>),
    /// The host could not start it, for this reason.
    Failed(String),
}

impl Question<'_> {
    pub fn in_powershell(&self, handler: &Handler) -> bool {
        handler.args.is_none()
            && handler.shell.as_deref().map_or(self.shells.posix.is_none(), |s| s == "powershell")
    }

    /// What the host starts, as a report names it.
    pub fn layer(&self, handler: &Handler) -> String {
        let name =
            |path: &Option<PathBuf>| path.as_deref().map(probe::program_name).unwrap_or_default();
        match &handler.args {
            Some(_) => probe::program_name(Path::new(&handler.command)),
            None if self.in_powershell(handler) => {
                format!("{} -Command", name(&self.shells.powershell))
            }
            None => format!("{} -c", name(&self.shells.posix)),
        }
    }

    /// The commands of a shell-form handler that start a program or script, each from that word on.
    pub fn programs(&self, handler: &Handler) -> Vec<Vec<Word>> {
        let powershell = self.in_powershell(handler);
        let Split { commands, obscure, .. } = words::split(&handler.command, powershell);
        // In `timeout -s KILL 5 guard`, an option's value looks like the program.
        let obscure =
            obscure || commands.iter().any(|words| words::unwrapped(words).len() < words.len());
        let commands =
            commands.iter().filter(|_| handler.args.is_none()).map(|words| words::unwrapped(words));
        let starts_program = |words: &&[Word]| {
            words.first().is_some_and(|word| match self.file(word) {
                // In PowerShell a quoted path is only a string, unless `&` or `.` calls it.
                Some(_)
                    if powershell
                        && handler.command[word.span.clone()].starts_with(['"', '\'']) =>
                {
                    handler.command[..word.span.start].trim_end().ends_with(['&', '.'])
                }
                Some(_) => true,
                // A name that is not on PATH may then well be no program at all.
                None if (powershell || obscure) && self.scratch.which(&word.text).is_none() => {
                    false
                }
                None => !word.dynamic && !PLUMBING.contains(&word.text.as_str()),
            })
        };
        commands.filter(starts_program).map(<[Word]>::to_vec).collect()
    }

    /// The file that `word` names by a path.
    pub fn file(&self, word: &Word) -> Option<PathBuf> {
        let project = self.project.to_string_lossy();
        let path = word
            .text
            .replace(&format!("$env:{PROJECT}"), "\0")
            .replace(&format!("${PROJECT}"), "\0");
        let known =
            path.contains(['/', '\\']) && !path.contains(['$', '`']) && !path.starts_with('~');
        known.then(|| self.project.join(path.replace('\0', &project)))
    }

    /// `roles` are extra names of the probe. `Err` is exitproof's own failure, not the hook's.
    pub(super) fn launch(
        &self,
        handler: &Handler,
        roles: &[(String, Behaviour)],
        timeout: Duration,
    ) -> Result<Launched> {
        let only_in_plugins = ["${CLAUDE_PLUGIN_ROOT}", "${CLAUDE_PLUGIN_DATA}"];
        if let Some(variable) =
            only_in_plugins.iter().find(|variable| handler.title().contains(*variable))
        {
            return Ok(Launched::Failed(format!("the host refuses {variable} outside a plugin")));
        }
        let mut env = self.env.clone();
        env.extend(self.settings.env.clone());
        env.insert(PROJECT.to_owned(), self.project.to_string_lossy().into_owned());
        env.insert("CLAUDECODE".to_owned(), "1".to_owned());

        let mut folder = Folder::new(self.scratch)?;
        roles.iter().try_for_each(|(name, role)| folder.install_stand_in(name, role.clone()))?;
        let mut invocation = match &handler.args {
            Some(args) => {
                let fill = |text: &String| text.replace(&format!("${{{PROJECT}}}"), &env[PROJECT]);
                let program = fill(&handler.command);
                let found = match env.get("PATH") {
                    None if !program.contains(['/', '\\']) => self.scratch.which(&program),
                    path => which::which_in(&program, path, &self.project).ok(),
                };
                let Some(found) = found.filter(|path| is_native(path)) else {
                    return Ok(Launched::Failed(format!(
                        "`{program}` is not an executable program"
                    )));
                };
                Invocation::direct(
                    found.to_string_lossy().into_owned(),
                    args.iter().map(fill).collect(),
                )
            }
            None => {
                self.watch(handler, &mut folder)?;
                self.through_shell(handler)?
            }
        };
        invocation.stdin = Some(format!("{}\n", self.call.payload(&self.project)));

        // Before the fix, the host waited for as long as a child held the output.
        let linger = if MODEL.since.short_linger.holds(&self.host) { 500 } else { 10_000 };
        let streams = Streams { sockets: true, linger: Duration::from_millis(linger).min(timeout) };
        let setting = RunOptions {
            program: Path::new(&invocation.program),
            dir: &self.project,
            env: &env,
            timeout,
            streams,
        };
        match invocation.run(&folder, setting) {
            Ok((finished, trace)) => Ok(Launched::Ended(finished, trace)),
            Err(error) if handler.args.is_some() => Ok(Launched::Failed(error.to_string())),
            Err(error) => Err(error),
        }
    }

    /// Puts the probe in front of each program on PATH that the command names, to see its code.
    /// The command itself is not changed.
    fn watch(&self, handler: &Handler, folder: &mut Folder<'_>) -> Result<()> {
        for words in self.programs(handler).iter().filter(|words| self.file(&words[0]).is_none()) {
            let name = &words[0].text;
            // On Windows a .cmd shim has rules of its own, which a program in front would change.
            if let Some(real) =
                self.scratch.which(name).filter(|path| name != probe::NAME && is_native(path))
            {
                folder.install_stand_in(name, Behaviour::Watch(real))?;
            }
        }
        Ok(())
    }

    fn through_shell(&self, handler: &Handler) -> Result<Invocation> {
        let (name, path, args, text) = if self.in_powershell(handler) {
            (
                "pwsh",
                &self.shells.powershell,
                &MODEL.powershell.args[..],
                self.wrapped(&handler.command),
            )
        } else {
            ("bash", &self.shells.posix, &[][..], handler.command.clone())
        };
        let path = path
            .as_ref()
            .ok_or_else(|| Error::new(format!("it needs {name}, which was not found")))?;
        let launch = self.matrix.via(COMMAND).launch_for(self.matrix.shell(name)?, Os::CURRENT);
        let launch =
            launch.ok_or_else(|| Error::new(format!("{name} has no launch by `command`")))?;
        Invocation::new(launch, Values { shell: &path.to_string_lossy(), args, text: &text })
    }

    fn wrapped(&self, command: &str) -> String {
        let (rules, powershell) = (&MODEL.since, &MODEL.powershell);
        let starts = |pattern: &str| finds(pattern, "i", command) == Some(true);
        let wraps = rules.powershell_wrapper.holds(&self.host)
            && !starts(&powershell.named_block)
            && (rules.wrapper_after_declarations.holds(&self.host)
                || !starts(&powershell.declaration));
        let command = command.replace(&format!("${{{PROJECT}}}"), &format!("${{env:{PROJECT}}}"));
        if wraps { command + &powershell.wrapper } else { command }
    }
}
