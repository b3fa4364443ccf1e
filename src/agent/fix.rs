//! Finds an edit that makes a handler block, and proves it with the real guard, confined.

use super::check::HandlerRun;
use super::event::Event;
use super::settings::Handler;
use super::what_if::Guard;
use super::what_if::drill::{self, Drill, Extent};
use super::{HookContext, accident, lint};
use crate::outcome::Verdict;
use crate::workspace::confine;

/// A handler that blocks this input, which `run` let through, and allows a harmless one.
pub fn for_input(context: &HookContext<'_>, event: &Event, run: &HandlerRun) -> Option<Handler> {
    // A guard that cannot start needs mending. An edit would make it block every input.
    if run.accident.is_some() || !lint::unstartable(context, &run.handler).is_empty() {
        return None;
    }
    let candidates = candidates(context, event, &run.handler);
    candidates.into_iter().find(|handler| decides(&Guard::of(context, handler), event).is_some())
}

/// A handler that does the same, and blocks in every drill.
pub fn for_drills(context: &HookContext<'_>, event: &Event, run: &HandlerRun) -> Option<Handler> {
    let holds = |handler: &Handler| {
        let guard = Guard::of(context, handler);
        let blocks = |drill: &Drill| drill.verdict == Verdict::Block;
        decides(&guard, event).is_some_and(|run| {
            [Extent::Quick, Extent::All].into_iter().all(|extent| {
                let drills = drill::drill(&guard, event, &run, extent);
                !drills.is_empty() && drills.iter().all(blocks)
            })
        })
    };
    // Only `onFailure` turns a timeout into a block.
    let closed = |handler: &Handler| handler.on_failure.as_ref().is_some_and(|own| own == "block");
    candidates(context, event, &run.handler).into_iter().filter(closed).find(holds)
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

/// Edited handlers, with the plainest first.
fn candidates(context: &HookContext<'_>, event: &Event, handler: &Handler) -> Vec<Handler> {
    if !confine::is_available() {
        return Vec::new();
    }
    let edited = |command| Handler { command, ..handler.clone() };
    let dialect = if context.shells.form(handler).is_powershell() { "ps" } else { "posix" };
    let mut commands = crate::fix::candidates(dialect, &handler.command, super::verdict::NO);
    commands.retain(|command| handler.args.is_none() && !command.starts_with(['s', '(']));
    let mut candidates: Vec<_> = commands.into_iter().map(edited).collect();
    if context.agent.can_fail_closed(&event.name) {
        let close = |own: &Handler| Handler { on_failure: Some("block".into()), ..own.clone() };
        let closed: Vec<_> = [handler].into_iter().chain(&candidates).map(close).collect();
        candidates.extend(closed);
    }
    candidates.retain(|candidate| candidate != handler);
    candidates
}
