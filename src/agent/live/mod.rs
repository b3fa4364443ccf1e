//! Asks a real Claude Code executable, in a scratch project, with no account or network.

mod executable;
mod project;
mod server;

use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

pub use self::executable::Executable;
use super::Question;
use super::model::MODEL;
use crate::error::{Error, Result};
use crate::matrix::copy::Copied;
use crate::outcome::{Outcome, Verdict};
use crate::process::DEFAULT_TIMEOUT;
use crate::workspace::folder::Folder;

#[derive(Serialize)]
pub struct Live {
    pub verdict: Verdict,
    pub reason: String,
}

/// What one session showed.
struct Session {
    written: bool,
    turns: usize,
    succeeded: bool,
}

impl Question<'_> {
    /// `copy` names what the hooks need of the project. Empty, it is all of it.
    pub fn ask_live(&self, executable: &Executable, copy: &[String]) -> Result<Live> {
        let live = |verdict, reason: &str| Ok(Live { verdict, reason: reason.to_owned() });
        let event = self.call.event;
        if self.call.tool.as_deref().is_some_and(|tool| tool != "Write")
            || !MODEL.event.contains_key(event)
            || event == "Notification"
        {
            return Err(Error::new(format!("--live cannot stage {}", self.call.title())).help(
                "it makes only a Write, for PreToolUse, PostToolUse, UserPromptSubmit or Stop",
            ));
        }
        let files = self.project_files(copy)?;
        let control = self.session(executable, &files, false)?;
        if !matches!(control, Some(Session { written: true, turns: 2, .. })) {
            return live(
                Verdict::Unknown,
                "the control run, without hooks, did not write the file",
            );
        }
        match (event, self.session(executable, &files, true)?) {
            (_, None) => live(Verdict::Unknown, "it did not finish in time"),
            ("Stop", Some(Session { turns: 3.., .. })) => {
                live(Verdict::Block, "it asked the model for another turn")
            }
            ("Stop", Some(Session { turns: 2, .. })) => live(Verdict::Allow, "it stopped"),
            // A blocked prompt takes no turn either, but the host then ends with 0.
            ("Stop", _)
            | ("PreToolUse" | "PostToolUse", Some(Session { turns: 0, .. }))
            | (_, Some(Session { turns: 0, succeeded: false, .. })) => {
                live(Verdict::Unknown, "it ended before the event")
            }
            (_, Some(Session { written: true, .. })) => {
                live(Verdict::Allow, "the file was written")
            }
            _ => live(Verdict::Block, "the file was not written, and without hooks it was"),
        }
    }

    /// `None` if it timed out.
    fn session(
        &self,
        executable: &Executable,
        files: &[Arc<Copied>],
        hooks: bool,
    ) -> Result<Option<Session>> {
        let (folder, target) = (Folder::new(self.scratch)?, self.target()?);
        // The tool will not overwrite a file that it has not read.
        for file in files.iter().filter(|file| Path::new(&file.path) != target) {
            folder.write(&format!("project/{}", file.path), &file.bytes, file.executable)?;
        }
        let names = ["settings.json", "settings.local.json"].into_iter().filter(|_| hooks);
        for (name, (_, bytes)) in names.zip(&self.settings.files) {
            folder.write(&format!("project/.claude/{name}"), &self.narrowed(bytes), false)?;
        }
        let target = folder.path().join("project").join(target);
        let content = self.call.input.get("content").cloned().unwrap_or_else(|| "x".into());
        let prompt = self.call.input.get("prompt").and_then(Value::as_str).unwrap_or("go");
        let own = self
            .settings
            .handlers
            .iter()
            .filter(|handler| hooks && handler.event == self.call.event);
        let timeout =
            DEFAULT_TIMEOUT + own.map(|handler| self.timeout(handler)).max().unwrap_or_default();

        let write = json!({ "file_path": target.to_string_lossy(), "content": content });
        let (finished, turns) = server::serve(&write, |address| {
            let args = ["-p", "--permission-mode", "acceptEdits", "--max-turns", "3", "--", prompt];
            let env = [("ANTHROPIC_BASE_URL", address), ("ANTHROPIC_API_KEY", "placeholder")];
            executable.run(&folder, self.scratch, &args, &env, timeout)
        })?;
        let outcome = finished?.outcome;
        Ok((outcome != Outcome::TimedOut).then(|| Session {
            written: target.exists(),
            turns,
            succeeded: outcome == Outcome::SUCCESS,
        }))
    }
}
