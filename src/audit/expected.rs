//! Calls after whose failure the step may have to go on, although no skeleton shows that. A failing
//! stand-in prints nothing and changes nothing, while a real program's output may be the answer.

use super::rank::{self, Level};
use super::read::step::Step;
use crate::script::{Call, Language, Script};
use crate::text::find_word;

/// A statement that has one of these decides something by the values in it.
const DECIDERS: [&str; 11] =
    ["if", "elif", "elseif", "case", "switch", "while", "until", "[", "[[", "test", "grep"];

/// Whether no fix may make a failure of `call` fatal, for all that its loss is reported.
pub fn may_be_expected(step: &Step, script: &Script, call: &Call) -> bool {
    let (before, after) = (&step.text[..call.span.start], &step.text[call.span.end..]);
    let later = || after.split(['\n', ';']).skip(1);
    let is_consulted = |name: &str| later().any(|statement| decides_by(statement, name));
    assigned(before).is_some_and(is_consulted)
        || call.streams.files.iter().any(|file| is_consulted(file))
        || is_attempt(after)
        || rank::may_answer(call)
        || has_fallback(step, script, call)
        || precedes_teardown(script, call)
        || (step.language() == Language::PowerShell && may_see_stale_code(script, call))
}

/// The variable that gets the output of the call that follows `before`.
fn assigned(before: &str) -> Option<&str> {
    let statement = before.rsplit(['\n', ';']).next()?;
    let (left, right) = statement.split_once('=')?;
    let name = left.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    let is_captured = left.trim_start().starts_with('$') || right.contains(['(', '`']);
    Some(name).filter(|name| is_captured && !name.is_empty())
}

fn decides_by(statement: &str, name: &str) -> bool {
    let decides = || statement.split([' ', '\t', '(']).any(|word| DECIDERS.contains(&word));
    find_word(statement, name).any(|at| {
        let after = &statement[at + name.len()..];
        [":-", ":=", " ??"].iter().any(|default| after.starts_with(default)) || decides()
    })
}

/// Whether the lines that follow leave a loop once some test shows that the call has done its work.
fn is_attempt(after: &str) -> bool {
    let next = Vec::from_iter(after.lines().skip(1).take(2).map(str::trim_start));
    let tests =
        |line: &&str| line.trim_start_matches("if ").starts_with('[') && !line.contains("$?");
    next.first().is_some_and(tests) && next.iter().any(|line| line.contains("break"))
}

/// The calls that are written after `call`.
fn following<'s>(script: &'s Script, call: &Call) -> impl Iterator<Item = &'s Call> {
    let end = call.span.end;
    script.calls.iter().filter(move |other| other.span.start >= end)
}

/// Whether the next work of the step is done only if some test shows that it is still needed.
fn has_fallback(step: &Step, script: &Script, call: &Call) -> bool {
    let is_fallback = |other: &Call| {
        let between = &step.text[call.span.end..other.span.start];
        let Some((_, later)) = between.split_once(['\n', ';']) else { return false };
        let later = later.trim_end_matches([' ', '\t', '\n', '\\', '{', '(']);
        let later = later.strip_suffix("sudo").unwrap_or(later).trim_end();
        let condition = later.strip_suffix("then").and_then(|it| it.rsplit_once("if "));
        later.ends_with("||")
            || condition.is_some_and(|(_, test)| test.contains("! ") || test.contains("-z "))
    };
    // The test may be a call itself.
    let work = following(script, call).filter(|other| rank::of_call(other) == Level::Error);
    !rank::is_check(call) && work.take(2).any(is_fallback)
}

/// Whether the step ends by taking down what it has started, which it must do after a failure too.
fn precedes_teardown(script: &Script, call: &Call) -> bool {
    let later = || following(script, call);
    let last_work = later().filter(|other| rank::of_call(other) > Level::Note).last();
    let start = last_work.map_or(0, |work| work.span.start);
    later().any(|other| other.span.start >= start && rank::tears_down(other))
}

/// A script that ends well leaves `$LASTEXITCODE` as it was, which a tolerated failure has set.
fn may_see_stale_code(script: &Script, call: &Call) -> bool {
    let earlier = script.calls.iter().enumerate().take_while(|(_, other)| other.span != call.span);
    let is_tolerated = |(number, other): (usize, &Call)| {
        rank::may_fail(other) || script.skeleton.tested.contains(&number)
    };
    call.words[0].text.to_lowercase().ends_with(".ps1") && earlier.last().is_some_and(is_tolerated)
}
