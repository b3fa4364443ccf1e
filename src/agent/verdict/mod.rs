//! An agent's verdict on how one handler ended. [`decide`] is pure: it starts nothing and reads
//! no file.

mod output;
mod reason;
mod rule;
#[cfg(test)]
mod tests;

use self::output::Output;
pub use self::reason::{Closure, Reason, Refusal};
pub use self::rule::Rule;
use self::rule::{Facts, Ruling};
use super::event::Event;
use super::profile::{Agent, Dialect, Feature};
use super::settings::Handler;
use crate::outcome::{Code, Outcome, Verdict};
use crate::process::Finished;

/// The code by which a guard says no.
pub const NO: Code = Code(2);
pub const BLOCK: Outcome = Outcome::Exit(NO);

/// What the agent starts for a handler.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// The program itself, with `args`.
    Direct,
    Posix,
    PowerShell,
    /// PowerShell, on Windows without Git Bash.
    PowerShellAlone,
}

impl Form {
    pub fn is_powershell(self) -> bool {
        matches!(self, Self::PowerShell | Self::PowerShellAlone)
    }
}

/// What the agent sees of a handler.
#[derive(Clone)]
pub enum Ending {
    Finished(Finished),
    Refused(Refusal),
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub verdict: Verdict,
    pub reason: Reason,
    /// It printed `"continue": false`.
    pub halts: bool,
}

impl Decision {
    pub fn new(verdict: Verdict, reason: Reason) -> Self {
        Self { verdict, reason, halts: false }
    }
}

pub fn decide(
    agent: &Agent,
    event: &Event,
    handler: &Handler,
    form: Form,
    ending: &Ending,
) -> Decision {
    let output = match (ending, agent.dialect) {
        (Ending::Refused(_), _) => Output::Plain,
        (Ending::Finished(finished), Dialect::Claude) => output::claude(agent, event, finished),
    };
    let closure = closure(agent, event, handler, form);
    let facts = Facts { agent, event, ending, output: &output, fails_closed: closure.is_some() };
    let Some(rule) = agent.verdict.iter().find(|rule| rule.fits(&facts)) else {
        return Decision::new(Verdict::Unknown, Reason::NoRule);
    };
    let reason = match (&rule.why, ending, output.trouble()) {
        (None, Ending::Refused(refusal), _) => Reason::Refused(refusal.clone()),
        (None, _, Some(trouble)) => Reason::Output(trouble),
        (why, ..) => Reason::Rule { id: rule.id.clone(), why: why.clone() },
    };
    let (verdict, reason) = match (rule.is, closure) {
        (Ruling::Failure, Some(closure)) => (Verdict::Block, Reason::FailedClosed(closure)),
        (Ruling::Failure | Ruling::Allow, _) => (Verdict::Allow, reason),
        (Ruling::Block, _) => (Verdict::Block, reason),
        (Ruling::Ask, _) => (Verdict::Ask, reason),
        (Ruling::Unknown, _) => (Verdict::Unknown, reason),
    };
    if verdict != Verdict::Allow && !agent.can_block(&event.name) {
        return Decision::new(Verdict::Allow, Reason::Unblockable(event.name.clone()));
    }
    if verdict != Verdict::Allow && handler.async_rewake {
        return Decision::new(Verdict::Unknown, Reason::Rewake);
    }
    let timed_out = matches!(ending, Ending::Finished(run) if run.outcome == Outcome::TimedOut);
    let halts = !timed_out && output.json().is_some_and(|json| json["continue"] == false);
    Decision { verdict, reason, halts }
}

/// The rule by which a failure of `handler` blocks.
fn closure(agent: &Agent, event: &Event, handler: &Handler, form: Form) -> Option<Closure> {
    if let Some(choice) = handler.on_failure.as_ref().filter(|_| agent.has(Feature::OnFailure)) {
        let blocks = choice == "block" && agent.can_fail_closed(&event.name);
        return blocks.then_some(Closure::OnFailure);
    }
    if form != Form::PowerShellAlone || event.name != agent.before_tool() {
        return None;
    }
    let feature = match handler.shell {
        None => Feature::FailsClosedWithoutGit,
        Some(_) => Feature::PowershellFailsClosedWithoutGit,
    };
    agent.has(feature).then_some(Closure::WithoutGit)
}
