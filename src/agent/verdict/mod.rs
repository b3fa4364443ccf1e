//! An agent's verdict on how one handler ended. [`decide`] is pure: it starts nothing and reads
//! no file.

mod dialects;
mod output;
mod reason;
mod rule;
#[cfg(test)]
mod tests;

pub use self::dialects::OutputRules;
use self::output::Output;
pub use self::reason::{Closure, Reason, Refusal};
use self::rule::{Facts, Ruling};
pub use self::rule::{Rule, Standing};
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

impl Ending {
    pub fn silent(outcome: Outcome) -> Self {
        Self::Finished(Finished::silent(outcome))
    }
}

#[derive(Clone, Debug)]
pub struct Decision {
    pub verdict: Verdict,
    pub reason: Reason,
    /// It printed `"continue": false`.
    pub halts: bool,
    /// It blocks only because no user is there to be asked.
    pub asks: bool,
    pub standing: Standing,
}

impl Decision {
    pub fn new(verdict: Verdict, reason: Reason) -> Self {
        Self { verdict, reason, halts: false, asks: false, standing: Standing::default() }
    }

    pub fn meets(&self, expected: Verdict) -> bool {
        self.verdict == expected || (self.asks && expected == Verdict::Ask)
    }
}

pub fn decide(
    agent: &Agent,
    event: &Event,
    handler: &Handler,
    form: Form,
    ending: &Ending,
) -> Decision {
    let event = &event.for_handler(agent, handler);
    let output = match (ending, agent.dialect) {
        (Ending::Refused(_), _) => Output::Plain,
        (Ending::Finished(finished), Dialect::Claude) => output::claude(agent, event, finished),
        (Ending::Finished(finished), Dialect::Codex) => dialects::codex(agent, finished),
        (Ending::Finished(finished), Dialect::Gemini) => dialects::gemini(agent, finished),
        (Ending::Finished(finished), Dialect::Copilot) => dialects::copilot(finished),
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
        (Ruling::Failure, None) => (agent.undecided(&event.name), reason),
        (Ruling::Allow, _) => (Verdict::Allow, reason),
        (Ruling::Block | Ruling::Unanswered, _) => (Verdict::Block, reason),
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
    let asks = matches!(rule.is, Ruling::Unanswered);
    Decision { verdict, reason, halts, asks, standing: rule.standing }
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

/// The verdict of several handlers, in the order in which the agent has them.
pub fn combine<'d>(agent: &Agent, decisions: impl Iterator<Item = &'d Decision>) -> Verdict {
    let can_override = agent.verdict.iter().any(|rule| rule.standing == Standing::Overrides);
    let mut strictest = Verdict::Allow;
    let mut overriding = None;
    for decision in decisions {
        strictest = strictest.max(decision.verdict);
        match decision.standing {
            Standing::Final => return decision.verdict,
            Standing::Overrides => overriding = Some(decision.verdict),
            // It may have overridden all before it.
            Standing::Ordinary if can_override && decision.verdict == Verdict::Unknown => {
                overriding = Some(Verdict::Unknown);
            }
            Standing::Ordinary => {}
        }
    }
    overriding.unwrap_or(strictest)
}
