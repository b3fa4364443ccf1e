//! Asks a real Claude Code executable, in a scratch project, with no account or network.

mod executable;
mod project;
mod server;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

pub use self::executable::Executable;
use super::event::Event;
use super::{HookContext, launch};
use crate::error::{Error, Result};
use crate::matrix::copy::Copied;
use crate::outcome::{Outcome, Verdict};
use crate::process::DEFAULT_TIMEOUT;
use crate::workspace::folder::Folder;

#[derive(Serialize)]
pub struct Live {
    pub verdict: Verdict,
    pub reason: Sight,
}

/// What one session showed.
struct Session {
    written: bool,
    turns: usize,
    succeeded: bool,
}

/// What the real agent was seen to do.
#[derive(Clone, Copy)]
pub enum Sight {
    ControlFailed,
    TimedOut,
    EndedEarly,
    WentOn,
    Stopped,
    Written,
    NotWritten,
}

/// The event to stage, and the project to stage it in.
struct Stage<'a> {
    context: &'a HookContext<'a>,
    event: &'a Event,
}

#[derive(Clone, Copy, PartialEq)]
enum Hooks {
    With,
    Without,
}

/// `copy` names what the hooks need of the project. Empty, it is all of it.
pub fn ask(
    context: &HookContext<'_>,
    event: &Event,
    executable: &Executable,
    copy: &[String],
) -> Result<Live> {
    let name = event.name.as_str();
    if event.tool.as_deref().is_some_and(|tool| tool != "Write")
        || !context.agent.event.contains_key(name)
        || name == "Notification"
    {
        return Err(Error::new(format!("--live cannot stage {}", event.title()))
            .help("it makes only a Write, for PreToolUse, PostToolUse, UserPromptSubmit or Stop"));
    }
    let stage = Stage { context, event };
    let files = stage.project_files(copy)?;
    let sight = match (name, stage.session(executable, &files, Hooks::With)?) {
        (_, None) => Sight::TimedOut,
        ("Stop", Some(Session { turns: 3.., .. })) => Sight::WentOn,
        ("Stop", Some(Session { turns: 2, .. })) => Sight::Stopped,
        // A blocked prompt takes no turn either, but the agent then ends with 0.
        ("Stop", _)
        | ("PreToolUse" | "PostToolUse", Some(Session { turns: 0, .. }))
        | (_, Some(Session { turns: 0, succeeded: false, .. })) => Sight::EndedEarly,
        (_, Some(Session { written: true, .. })) => Sight::Written,
        _ => Sight::NotWritten,
    };
    // A file that was written shows by itself that the staging works.
    let works = matches!(sight, Sight::Written) || executable.is_vouched_for() || {
        let control = stage.session(executable, &files, Hooks::Without)?;
        matches!(control, Some(Session { written: true, turns: 2, .. }))
    };
    let reason = if works { sight } else { Sight::ControlFailed };
    let verdict = match reason {
        Sight::ControlFailed | Sight::TimedOut | Sight::EndedEarly => Verdict::Unknown,
        Sight::WentOn | Sight::NotWritten => Verdict::Block,
        Sight::Stopped | Sight::Written => Verdict::Allow,
    };
    Ok(Live { verdict, reason })
}

impl fmt::Display for Sight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ControlFailed => "the control run, without hooks, did not write the file",
            Self::TimedOut => "it did not finish in time",
            Self::EndedEarly => "it ended before the event",
            Self::WentOn => "it asked the model for another turn",
            Self::Stopped => "it stopped",
            Self::Written => "the file was written",
            Self::NotWritten => "the file was not written, and without hooks it was",
        })
    }
}

impl Stage<'_> {
    /// `None` if it timed out.
    fn session(
        &self,
        executable: &Executable,
        files: &[Arc<Copied>],
        hooks: Hooks,
    ) -> Result<Option<Session>> {
        let folder = Folder::new(self.context.scratch)?;
        let target = self.target()?;
        // The tool will not overwrite a file that it has not read.
        for file in files.iter().filter(|file| Path::new(&file.path) != target) {
            folder.write(&format!("project/{}", file.path), &file.bytes, file.executable)?;
        }
        let names = self.context.agent.settings.files.iter().filter(|_| hooks == Hooks::With);
        for (name, source) in names.zip(&self.context.settings.files) {
            folder.write(&format!("project/{name}"), &self.narrowed(&source.bytes), false)?;
        }
        let target = folder.path().join("project").join(target);
        let content = self.event.input.get("content").cloned().unwrap_or_else(|| "x".into());
        let prompt = self.event.input.get("prompt").and_then(Value::as_str).unwrap_or("go");
        let own = self
            .context
            .settings
            .handlers
            .iter()
            .filter(|handler| hooks == Hooks::With && handler.event == self.event.name);
        let timeout = DEFAULT_TIMEOUT
            + own
                .map(|handler| launch::timeout(&self.context.agent, handler))
                .max()
                .unwrap_or_default();

        let write = json!({ "file_path": target.to_string_lossy(), "content": content });
        let (finished, turns) = server::serve(&write, |address| {
            let args = ["-p", "--permission-mode", "acceptEdits", "--max-turns", "3", "--", prompt];
            let env = [("ANTHROPIC_BASE_URL", address), ("ANTHROPIC_API_KEY", "placeholder")];
            executable.run(&folder, self.context.scratch, &args, &env, timeout)
        })?;
        let outcome = finished?.outcome;
        Ok((outcome != Outcome::TimedOut).then(|| Session {
            written: target.exists(),
            turns,
            succeeded: outcome == Outcome::SUCCESS,
        }))
    }
}
