//! Recordings of how the hooks ended on the user's input, to play to a real agent.
//!
//! The agent then judges their real answers under the user's own settings, while the call that it
//! is asked to make stays a harmless one.

use std::fmt::Write;

use crate::agent::check::{EventResult, HandlerRun};
use crate::agent::profile::regex_matches;
use crate::agent::settings::Handler;
use crate::agent::{Agent, launch};
use crate::error::Result;
use crate::outcome::{Code, Outcome, Signal, Verdict};
use crate::process::Finished;
use crate::quote;
use crate::workspace::folder::Folder;

/// The keys by which a hook replaces a call's input, and a letter that JSON's escapes could hide
/// in one. Played back, such an answer would make the agent run the user's input after all.
const CHANGES_INPUT: &str = r"updated_?(input|args)|modified_?args|tool_?input|\\u00[4-7]";

pub struct Replay<'a>(Vec<(&'a Handler, String)>);

/// Whether all that bears on the verdict was recorded, and is safe to play back.
pub fn is_possible(result: &EventResult) -> bool {
    let can_play = |run: &HandlerRun| match run.finished() {
        None => run.decision.verdict != Verdict::Unknown,
        Some(finished) => {
            let is_whole = !finished.left_open || finished.outcome == Outcome::TimedOut;
            is_whole
                && [&finished.stdout, &finished.stderr].iter().all(|stream| {
                    !stream.is_cut() && !regex_matches(CHANGES_INPUT, "i", &stream.text())
                })
        }
    };
    let was_judged = result.verdict != Verdict::Unknown || !result.runs.is_empty();
    cfg!(unix) && was_judged && result.runs.iter().all(can_play)
}

impl<'a> Replay<'a> {
    /// Writes the recordings into `folder`.
    pub fn record(agent: &Agent, runs: &'a [HandlerRun], folder: &Folder<'_>) -> Result<Self> {
        let mut commands = Vec::new();
        for (index, run) in runs.iter().enumerate() {
            let Some(finished) = run.finished() else { continue };
            let name = format!("replay/{index}");
            let path = folder.path().join(&name).to_string_lossy().into_owned();
            let seconds = 2 * launch::timeout(agent, &run.handler).as_secs() + 60;
            folder.write(&format!("{name}.out"), finished.stdout.text().as_bytes(), false)?;
            folder.write(&format!("{name}.err"), finished.stderr.text().as_bytes(), false)?;
            folder.write(&name, script(&path, finished, seconds).as_bytes(), false)?;
            // Read by the agent's own shell, so that it is the process that exits or is killed.
            commands.push((&run.handler, format!(". {}", quote::posix(&path))));
        }
        Ok(Self(commands))
    }

    /// The command that plays the handler with these keys, if it ran.
    pub fn command_for(
        &self,
        command: &str,
        args: Option<&[&str]>,
        condition: Option<&str>,
    ) -> Option<&str> {
        // An agent that ignores `args` or `if` has handlers without them.
        let is_same = |handler: &Handler| {
            handler.command == command
                && handler.args.as_ref().is_none_or(|own| args.is_some_and(|args| own == args))
                && handler.condition.as_deref().is_none_or(|own| Some(own) == condition)
        };
        self.0.iter().find(|(handler, _)| is_same(handler)).map(|(_, command)| &**command)
    }
}

/// `hang` is a number of seconds that outlasts the hook's timeout.
fn script(path: &str, finished: &Finished, hang: u64) -> String {
    let path = quote::posix(path);
    let mut script =
        format!("PATH=$PATH:/usr/bin:/bin\ncat >/dev/null\ncat {path}.out\ncat {path}.err >&2\n");
    let _ = match finished.outcome {
        Outcome::Exit(Code(code)) => writeln!(script, "exit {code}"),
        Outcome::Signal(Signal(number)) => writeln!(script, "kill -{number} $$"),
        Outcome::TimedOut => writeln!(script, "exec sleep {hang}"),
    };
    script
}
