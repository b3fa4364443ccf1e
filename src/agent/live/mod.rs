//! Asks a real agent's executable about an event, in a scratch project, with no account.
//!
//! A [`Stage`] runs the agent against a scripted model that asks for one call, and sees whether the
//! call's file appears. A control backs each verdict. The agent is never asked to run the user's
//! command, never gets a settings file that was not filtered, and never starts in the real project.

mod executable;
mod filter;
mod project;
mod protocol;
mod recipe;
mod replay;
mod server;
mod session;
mod sight;

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

pub use self::executable::Executable;
use self::filter::Keys;
use self::project::ProjectCopy;
use self::session::{Hooks, Sessions, TARGET};
pub use self::sight::Sight;
use super::check::EventResult;
use super::event::Event;
use super::{Call, HookContext};
use crate::error::{Error, Result};
use crate::outcome::Verdict;
use crate::workspace::folder::Folder;

/// What the real agent did.
#[derive(Serialize)]
pub struct Live {
    pub verdict: Verdict,
    pub reason: Sight,
    /// The call was a harmless one, and the hooks' answers to the user's call were played back.
    pub replayed: bool,
    /// The settings files and keys that the agent was not shown.
    pub unseen: Vec<String>,
    /// The session trusted the project and its hooks, which the user may not have done.
    pub assumes_trust: bool,
}

/// An executable, with a call for it to make and a project to make it in.
pub struct Stage {
    executable: Executable,
    copy: ProjectCopy,
    call: Call,
    /// The file that the call creates, relative to the project.
    target: PathBuf,
    /// The user's own input is not safe to give to the agent, or a session has no way to.
    must_replay: bool,
}

impl Stage {
    /// `copy` names what the hooks need of the project. Empty, it is all of it.
    pub fn new(
        context: &HookContext<'_>,
        event: &Event,
        executable: Executable,
        copy: &[String],
    ) -> Result<Self> {
        let recipe = executable.recipe();
        if executable.host.name != context.agent.host.name {
            let [own, asked] = [executable.host.name, context.agent.host.name];
            return Err(Error::new(format!("the executable of --live is {own}, not {asked}")));
        }
        let call = if event.tool.is_some() { event.call } else { Some(Call::Write) };
        let Some(call) = call.filter(|_| recipe.events.contains(&event.name)) else {
            let events = recipe.events.join(", ");
            return Err(Error::new(format!("--live cannot stage {}", event.title()))
                .help(format!("it makes only a write or a shell call, for {events}")));
        };
        let given = event.input.get("file_path").and_then(Value::as_str);
        let given = given.filter(|_| call == Call::Write).map(Path::new);
        let given = given.map(|path| project::within(&context.project, path)).transpose()?;
        // The copy has these files already, and the agent would act on what is written there.
        let is_taken = |path: &PathBuf| {
            let text = path.to_string_lossy().replace('\\', "/");
            recipe.rules_for(&text).is_some() || path.starts_with(".git")
        };
        let must_replay = !can_carry(context, event) || given.as_ref().is_some_and(is_taken);
        let target = given.filter(|_| !must_replay).unwrap_or_else(|| TARGET.into());
        let copy = ProjectCopy::read(context, recipe, copy)?;
        Ok(Self { executable, copy, call, target, must_replay })
    }

    /// `offline` is what the rules made of the hooks' real runs.
    pub fn ask(&self, context: &HookContext<'_>, event: &Event, offline: &EventResult) -> Live {
        let mut unseen = self.copy.unseen.clone();
        let sight = Folder::new(context.scratch).and_then(|cache| {
            let mut sessions =
                Sessions { stage: self, context, event, cache, keys: Keys::default() };
            let sight = self.observe(&mut sessions, offline);
            unseen.extend(sessions.keys.withheld);
            sight
        });
        let reason = sight.unwrap_or_else(|error| Sight::Failed(error.to_string()));
        Live {
            verdict: reason.verdict(),
            reason,
            replayed: self.must_replay,
            unseen,
            assumes_trust: self.executable.recipe().needs_trust,
        }
    }

    fn observe(&self, sessions: &mut Sessions<'_>, offline: &EventResult) -> Result<Sight> {
        let is_unseen = |file: &String| self.copy.unseen.contains(file);
        let mut deciders = offline.deciders().map(|run| &run.handler.file).peekable();
        if let Some(&file) = deciders.peek().filter(|_| offline.verdict != Verdict::Allow)
            && deciders.all(is_unseen)
        {
            return Ok(Sight::Unseen(file.clone()));
        }
        let replayed = Hooks::Replayed(&offline.runs);
        let can_replay = replay::is_possible(offline);
        if self.must_replay && !can_replay {
            return Ok(Sight::Unplayable);
        }
        let sight = sessions.run(if self.must_replay { replayed } else { Hooks::Own })?;
        let sight = self.controlled(sessions, sight)?;
        if !disagree(offline.verdict, sight.verdict()) {
            return Ok(sight);
        }

        // The two have seen different things, unless all that could differ is ruled out.
        let context = sessions.context;
        let has_run = |file: &&String| offline.runs.iter().any(|run| run.handler.file == **file);
        let mut unseen = self.copy.unseen.iter();
        if let Some(file) = unseen.find(|file| context.settings.disabled || has_run(file)) {
            return Ok(Sight::Unseen(file.clone()));
        }
        let mut lacks = self.copy.lacks(context, &offline.runs);
        lacks.extend(sessions.keys.withheld.iter().filter(|key| key.starts_with("env.")).cloned());
        if self.call == Call::Shell {
            lacks.push("the command of their first run".to_owned());
        } else if context.project.join(&self.target).exists() {
            lacks.push(self.target.display().to_string());
        }
        if self.must_replay || lacks.is_empty() {
            return Ok(sight);
        }
        let still_differs = can_replay && sessions.run(replayed)?.verdict() == sight.verdict();
        Ok(if still_differs { sight } else { Sight::HooksDiffer(lacks) })
    }

    /// `sight`, if a control shows that the agent could have done the opposite. Without that, one
    /// that never writes would seem to block, and one that loads no hooks would seem to allow.
    fn controlled(&self, sessions: &mut Sessions<'_>, sight: Sight) -> Result<Sight> {
        if self.executable.is_vouched_for {
            return Ok(sight);
        }
        Ok(match sight.verdict() {
            Verdict::Allow => match sessions.run(Hooks::Blocking)? {
                Sight::NotWritten => sight,
                _ => Sight::NeverBlocks,
            },
            _ if matches!(sight, Sight::Unfiltered(_)) => sight,
            _ => match sessions.run(Hooks::None)? {
                Sight::Written => sight,
                control => Sight::NeverWrites(Box::new(control)),
            },
        })
    }
}

/// Whether a session can give the hooks all that the user gave as input, and do no harm.
fn can_carry(context: &HookContext<'_>, event: &Event) -> bool {
    let plain = &event.controls(&context.agent)[0].input;
    event.input.iter().all(|(key, value)| match (key.as_str(), value.as_str()) {
        ("file_path" | "content", Some(_)) => event.call == Some(Call::Write),
        // These start a command of the agent's.
        ("prompt", Some(prompt)) => !prompt.trim_start().starts_with(['/', '!']),
        _ => plain.get(key) == Some(value),
    })
}

/// Whether two known verdicts differ. In a session nobody can answer, so an ask blocks.
pub fn disagree(offline: Verdict, live: Verdict) -> bool {
    let offline = if offline == Verdict::Ask { Verdict::Block } else { offline };
    ![offline, live].contains(&Verdict::Unknown) && offline != live
}

impl Live {
    /// What limits the verdict, as sentences.
    pub fn limits(&self) -> Vec<String> {
        let mut limits = Vec::new();
        if self.verdict == Verdict::Unknown {
            return limits;
        }
        if self.replayed {
            let text = "It made a harmless call, and was played what the hooks answered to yours.";
            limits.push(text.to_owned());
        }
        if !self.unseen.is_empty() {
            limits.push(format!("It was not shown {}.", self.unseen.join(", ")));
        }
        if self.assumes_trust {
            limits.push("It was told to trust the project and its hooks.".to_owned());
        }
        limits
    }
}
