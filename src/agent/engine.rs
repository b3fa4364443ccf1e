//! A handler as a step of the engine, with its agent as the caller.

use std::io::Write;

use super::event::Event;
use super::settings::Handler;
use super::verdict::{self, Decision, Ending, NO};
use super::{HookContext, launch};
use crate::error::Result;
use crate::fault::{Caller, Fault, Sweep};
use crate::matrix::shell::Shell;
use crate::matrix::via::Launch;
use crate::outcome::{Outcome, Verdict};
use crate::process::Finished;
use crate::script::Goal;
use crate::step::Step;
use crate::trial::Unread;

/// Settings are shared, so an edit must work on each machine's `sh` and PowerShell.
const GOAL: Goal = Goal { code: Some(NO), portable: true, windows_only: false };

/// A handler with a command for a shell, and the way in which its agent starts that shell.
pub struct Hooked<'a> {
    context: &'a HookContext<'a>,
    event: &'a Event,
    handler: &'a Handler,
    shell: &'a Shell,
    path: String,
    launch: Launch,
}

impl<'a> Hooked<'a> {
    pub fn new(
        context: &'a HookContext<'a>,
        event: &'a Event,
        handler: &'a Handler,
    ) -> Result<Self> {
        let (shell, path, launch) = launch::shell(context, handler)?;
        Ok(Self { context, event, handler, shell, path, launch })
    }

    pub fn sweep(&self) -> Result<Sweep<'_>, Unread> {
        let text = self.handler.command.clone();
        let step = Step { text, shell: self.shell, path: &self.path, launch: &self.launch };
        Sweep::new(&self.context.lab, step, GOAL, self)
    }

    fn verdict(&self, finished: &Finished) -> Verdict {
        decide(self.context, self.event, self.handler, &Ending::Finished(finished.clone())).verdict
    }
}

impl Caller for Hooked<'_> {
    fn succeeds(&self, finished: &Finished) -> bool {
        finished.outcome == Outcome::SUCCESS && self.verdict(finished) == Verdict::Allow
    }

    fn notices(&self, finished: &Finished, _: Fault) -> bool {
        self.verdict(&with_reason(finished)) == Verdict::Block
    }
}

pub fn decide(
    context: &HookContext<'_>,
    event: &Event,
    handler: &Handler,
    ending: &Ending,
) -> Decision {
    verdict::decide(&context.agent, event, handler, context.shells.form(handler), ending)
}

/// Whether the command itself may print a decision, which a skeleton does not.
pub fn prints_decision(handler: &Handler) -> bool {
    handler.command.to_lowercase().contains("decision")
}

/// A skeleton prints nothing, where a guard would say why it refuses.
pub fn with_reason(finished: &Finished) -> Finished {
    let mut finished = finished.clone();
    finished.stderr.write_all(b"refused\n").expect("it writes to memory");
    finished
}

/// Whether an exit 2 of `handler` would not block without a message.
#[cfg(feature = "cli")]
pub fn needs_reason(context: &HookContext<'_>, event: &Event, handler: &Handler) -> bool {
    decide(context, event, handler, &Ending::silent(verdict::BLOCK)).verdict != Verdict::Block
}
