//! Finds an edit that makes a handler block.
//!
//! The engine proposes and proves each edit of the command on its skeleton. The edited handler
//! must then, with the real guard and confined, block this input and allow a harmless one.

use serde::{Serialize, Serializer};

use super::check::HandlerRun;
use super::engine::Hooked;
use super::event::Event;
use super::settings::Handler;
use super::verdict::{BLOCK, Form, NO};
use super::what_if::drill::{self, Drill, Extent};
use super::what_if::{self, Guard, parts};
use super::{HookContext, accident, command, lint};
use crate::fault::{Fate, Fault};
use crate::fix::Prover;
use crate::outcome::{Code, Outcome, Verdict};
use crate::script::Call;
use crate::script::edit::{self, Edit};

/// How many edits of the engine are made one after another.
const ROUNDS: usize = 3;

#[derive(Clone)]
pub struct HookFix {
    pub handler: Handler,
    /// What each of its edits does.
    pub advice: Vec<String>,
    pub proof: Proof,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Proof {
    RealGuard,
    /// The OS cannot confine the real guard.
    Skeleton,
}

/// In JSON it is the handler to put in place of the old one.
impl Serialize for HookFix {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.handler.serialize(out)
    }
}

/// A handler that blocks this input, which `run` let through.
pub fn for_input(context: &HookContext<'_>, event: &Event, run: &HandlerRun) -> Option<HookFix> {
    // A guard that cannot start needs mending. An edit would make it block every input.
    if run.accident.is_some() || !lint::unstartable(context, &run.handler).is_empty() {
        return None;
    }
    let chain = run.story().chain;
    let said_no = chain.iter().any(|ran| ran.outcome == BLOCK);
    let failed: Vec<_> = run.trace.iter().filter(|ran| ran.outcome != Outcome::SUCCESS).collect();
    let has_failed = |call: &Call| {
        let is_own = |name: &str| call.words.iter().any(|word| command::name(word) == name);
        failed.is_empty() || failed.iter().any(|ran| is_own(&ran.program))
    };
    let fault = Fault::Fails(if said_no { NO } else { Code(1) });
    let unedited = HookFix::start(&run.handler);
    let edited = unedited.mended(context, event, fault, &has_failed);
    if unedited.proof == Proof::Skeleton {
        // Only a 2 shows that the guard meant to block, and does not fail on every input.
        return edited.filter(|_| said_no);
    }
    let mut candidates = edited.into_iter().chain(unedited.closed(context, event));
    candidates.find(|fix| decides(&Guard::of(context, &fix.handler), event).is_some())
}

/// A handler that blocks this input, and blocks in every drill.
pub fn for_drills(context: &HookContext<'_>, event: &Event, run: &HandlerRun) -> Option<HookFix> {
    // Only `onFailure` turns a timeout into a block.
    let closed = HookFix::start(&run.handler).closed(context, event)?;
    let is_guard = |call: &Call| {
        let is_standard = parts::is_standard(&command::name(&call.words[0]));
        !is_standard || command::script(context, &call.words).is_some()
    };
    let holds = |fix: &HookFix| {
        let guard = Guard::of(context, &fix.handler);
        let seen = match fix.proof {
            Proof::RealGuard => decides(&guard, event),
            Proof::Skeleton => Some(run.clone()),
        };
        let blocks = |drill: &Drill| drill.verdict == Verdict::Block;
        seen.is_some_and(|seen| {
            [Extent::Quick, Extent::All].into_iter().all(|extent| {
                let drills = drill::drill(&guard, event, &seen, extent);
                !drills.is_empty() && drills.iter().all(blocks)
            })
        })
    };
    let starts = closed.anchored(context).into_iter().chain([closed]);
    let mut candidates = starts.map(|start| {
        start.mended(context, event, Fault::Fails(Code(1)), &is_guard).unwrap_or(start)
    });
    candidates.find(|fix| fix.handler != run.handler && holds(fix))
}

/// The run in which `guard` blocks `event`, if it does and lets a harmless input through.
fn decides(guard: &Guard<'_>, event: &Event) -> Option<HandlerRun> {
    let run = guard.run(event).ok()?;
    let allows = |control: &Event| {
        guard.run(control).is_ok_and(|run| run.decision.verdict == Verdict::Allow)
    };
    let blocks = run.decision.verdict == Verdict::Block && accident::false_two(&run).is_none();
    (blocks && event.controls(&guard.context.agent).iter().any(allows)).then_some(run)
}

impl HookFix {
    fn start(handler: &Handler) -> Self {
        let proof = if what_if::can_confine() { Proof::RealGuard } else { Proof::Skeleton };
        Self { handler: handler.clone(), advice: Vec::new(), proof }
    }

    fn with(&self, advice: &str, edit: impl FnOnce(&mut Handler)) -> Self {
        let mut fix = self.clone();
        edit(&mut fix.handler);
        if fix.handler != self.handler && !fix.advice.iter().any(|own| own == advice) {
            fix.advice.push(advice.to_owned());
        }
        fix
    }

    /// The same with `"onFailure": "block"`, if the agent has that.
    fn closed(&self, context: &HookContext<'_>, event: &Event) -> Option<Self> {
        if !context.agent.can_fail_closed(&event.name) {
            return None;
        }
        Some(self.with("block when the hook fails", |own| own.on_failure = Some("block".into())))
    }

    /// The same with each relative path of a script starting at the project. Otherwise a hook
    /// that fails closed would block everything once the agent has gone into a subfolder.
    fn anchored(&self, context: &HookContext<'_>) -> Option<Self> {
        let variable = context.agent.launch.project_variables.first()?;
        let text = &self.handler.command;
        let commands = command::simple_commands(text)?;
        let has_moved = commands.iter().any(|words| words[0].text == "cd");
        if has_moved || context.shells.form(&self.handler) != Form::Posix {
            return None;
        }
        let mut edits = Vec::new();
        for words in commands.iter().map(|words| command::unwrapped(words)) {
            let Some(program) = words.first() else { continue };
            let script = command::script(context, words).map(|(word, _)| word);
            for word in script.into_iter().chain(Some(program).filter(|own| own.text.contains('/')))
            {
                if !word.dynamic && !word.text.starts_with(['/', '~']) {
                    let dot = if text[word.span.clone()].starts_with("./") { 2 } else { 0 };
                    let start = word.span.start..word.span.start + dot;
                    edits.push(Edit::replace(start, format!("\"${variable}\"/")));
                }
            }
        }
        let edited = edit::apply(text, &edits).filter(|edited| edited != text)?;
        Some(self.with("find the guard from any folder", |own| own.command = edited))
    }

    /// The same with the engine's edits for each `wanted` call that loses `fault`. `None` if
    /// there is none, or one of them has no edit.
    fn mended(
        &self,
        context: &HookContext<'_>,
        event: &Event,
        fault: Fault,
        wanted: &dyn Fn(&Call) -> bool,
    ) -> Option<Self> {
        if self.handler.args.is_some() {
            return None;
        }
        let mut fix = self.clone();
        for _ in 0..=ROUNDS {
            let hooked = Hooked::new(context, event, &fix.handler).ok()?;
            let sweep = hooked.sweep().ok()?;
            let calls = &sweep.script.calls;
            let is_lost = |&number: &usize| {
                wanted(&calls[number]) && matches!(sweep.fate(number, fault), Fate::Lost(_))
            };
            let lost: Vec<_> = (0..calls.len()).filter(is_lost).collect();
            if lost.is_empty() {
                return Some(fix.clone()).filter(|fix| fix.handler != self.handler);
            }
            let prover =
                Prover { sweep: &sweep, fault: &|_| fault, is_harmless: &|_| false, fit: &Some };
            let proved = prover.findings(&lost).into_iter().find_map(|finding| finding.fix)?;
            let edited = fix.with(&proved.advice, |own| own.command = proved.text.clone());
            drop(sweep);
            fix = edited;
        }
        None
    }
}
