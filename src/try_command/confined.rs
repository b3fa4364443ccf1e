//! The sweep for calls that no skeleton has: the real text, with the OS confining what it does.

use super::sweep::{Remark, Wanted};
use crate::error::Result;
use crate::fault::{Caller, Fault};
use crate::observe::{self, Observation, Reach};
use crate::outcome::{Code, Outcome};
use crate::plan::CaseCell;
use crate::run::Runner;
use crate::workspace::confine;
use crate::workspace::probe::{self, TraceEntry};
use crate::workspace::stand_in::Behaviour;

/// The most calls of one stub that are each made to fail.
const CALL_LIMIT: usize = 64;

pub enum Confined {
    Arrives,
    Lost(Remark),
    CannotTell(String),
}

pub fn sweep(
    runner: &Runner<'_>,
    cell: CaseCell<'_>,
    stub: &str,
    code: Code,
    wanted: &Wanted,
) -> Confined {
    if !confine::is_available() {
        return Confined::CannotTell(
            "this system cannot confine a second run of the real text".to_owned(),
        );
    }
    each_call(runner, cell, stub, code, wanted)
        .unwrap_or_else(|error| Confined::CannotTell(error.to_string()))
}

fn each_call(
    runner: &Runner<'_>,
    cell: CaseCell<'_>,
    stub: &str,
    code: Code,
    wanted: &Wanted,
) -> Result<Confined> {
    let invocation =
        observe::invocation(cell, &runner.plan.candidates[cell.shell], runner.present(cell.shell))?;
    let run = |behaviour: Behaviour| {
        let behaviours =
            |name: &str, _| if name == stub { behaviour.clone() } else { Behaviour::Exit(Code(0)) };
        observe::observe(cell, &invocation, &runner.scratch, Reach::Confined, behaviours)
    };
    let name = probe::program_name(stub.as_ref());
    let calls = |seen: &Observation| -> Vec<TraceEntry> {
        seen.trace
            .iter()
            .filter(|entry| entry.program == stub || entry.program == name)
            .cloned()
            .collect()
    };
    let doubt = |why: &str| Ok(Confined::CannotTell(why.to_owned()));

    let control = run(Behaviour::Exit(Code(0)))?;
    let count = calls(&control).len();
    if !wanted.succeeds(&control.finished) {
        return doubt(&format!(
            "with every stub succeeding, a confined run {}",
            control.finished.outcome.phrase()
        ));
    } else if count == 0 {
        return doubt("with every stub succeeding, a confined run does not call it");
    } else if count > CALL_LIMIT {
        return doubt(&format!("it is called more than the limit of {CALL_LIMIT} times"));
    }
    for nth in 1..=count {
        let seen = run(Behaviour::FailCall { nth, code })?;
        let made = calls(&seen);
        let Some(failed) = made.iter().find(|entry| entry.outcome != Outcome::SUCCESS) else {
            return doubt("its calls differ from one confined run to the next");
        };
        let repeats =
            |calls: &[TraceEntry]| calls.iter().filter(|entry| entry.args == failed.args).count();
        let is_retried = made.len() > count && repeats(&made) > repeats(&calls(&control));
        if !is_retried && !wanted.notices(&seen.finished, Fault::Fails(code)) {
            let outcome = seen.finished.outcome;
            return Ok(Confined::Lost(Remark::Lost {
                stub: stub.to_owned(),
                nth,
                args: failed.args.clone(),
                outcome,
            }));
        }
    }
    Ok(Confined::Arrives)
}
