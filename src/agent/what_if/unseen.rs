//! Where no control can run, tells a block that a guard chose from one that its crash would give too.

use super::{Guard, parts};
use crate::agent::check::HandlerRun;
use crate::agent::command;
use crate::agent::engine::{self, Hooked};
use crate::agent::event::Event;
use crate::agent::verdict::BLOCK;
use crate::fault::{Fate, Fault};
use crate::outcome::{Code, Outcome};
use crate::script::Call;

/// A call whose own code `run` does not show, and whose crash would end the hook as `run` ended.
pub fn unseen(guard: &Guard<'_>, event: &Event, run: &HandlerRun) -> Option<String> {
    let handler = guard.handler;
    let outcome = run.outcome()?;
    // With exit 0 it was printed output that blocked, and only a fallback prints any after a crash.
    let has_fallback = handler.command.contains("||") || engine::prints_decision(handler);
    if handler.args.is_some() || (outcome == Outcome::SUCCESS && !has_fallback) {
        return None;
    }
    let hooked = Hooked::new(guard.context, event, handler).ok();
    let Some(sweep) = hooked.as_ref().and_then(|hooked| hooked.sweep().ok()) else {
        return Some(handler.title());
    };
    let endings = |call: &Call| {
        let name = command::name(&call.words[0]);
        run.trace.iter().filter(move |ran| ran.program == name).map(|ran| ran.outcome)
    };
    let calls = &sweep.script.calls;
    if calls.iter().flat_map(endings).any(|ending| ending == BLOCK) {
        return None;
    }
    let (_, call) = calls.iter().enumerate().find(|&(number, call)| {
        let looks_alike = || match sweep.fate(number, Fault::Fails(Code(1))) {
            Fate::Arrives(crashed) | Fate::Lost(crashed) => crashed == outcome,
            Fate::CannotTell(_) => true,
        };
        !parts::is_standard(&command::name(&call.words[0]))
            && endings(call).next().is_none()
            && looks_alike()
    })?;
    Some(command::name(&call.words[0]))
}
