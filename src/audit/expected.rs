//! Calls after whose failure the step may have to go on, although no skeleton shows that. A failing
//! stand-in prints nothing and changes nothing, while a real program's output may be the answer.

use super::rank::{self, Level};
use super::read::step::Step;
use crate::script::{Call, Language, Script};

/// A teardown is looked for among this many calls at the end of a step.
const TEARDOWN_REACH: usize = 16;

/// Whether no fix may make a failure of `call` fatal, for all that its loss is reported.
pub fn may_be_expected(step: &Step, script: &Script, call: &Call) -> bool {
    rank::is_followed_up(&step.text, script, call)
        || rank::may_answer(call)
        || precedes_teardown(script, call)
        || (step.language() == Language::PowerShell && may_see_stale_code(script, call))
}

/// Whether the step ends by taking down what it has started, which it must do after a failure too.
fn precedes_teardown(script: &Script, call: &Call) -> bool {
    let is_after_work = |other: &&Call| {
        other.span.start >= call.span.end
            && (rank::tears_down(other) || rank::of_call(other) == Level::Note)
    };
    script.calls.iter().rev().take(TEARDOWN_REACH).take_while(is_after_work).any(rank::tears_down)
}

/// A script that ends well leaves `$LASTEXITCODE` as it was, which a tolerated failure has set.
fn may_see_stale_code(script: &Script, call: &Call) -> bool {
    let earlier = script.calls.iter().enumerate().take_while(|(_, other)| other.span != call.span);
    let is_tolerated = |(number, other): (usize, &Call)| {
        rank::may_fail(other) || script.skeleton.tested.contains(&number)
    };
    call.words[0].text.to_lowercase().ends_with(".ps1") && earlier.last().is_some_and(is_tolerated)
}
