//! Calls whose failure the text may expect, although no skeleton shows that. A failing stand-in
//! prints nothing and always gives the same code, while a real program's output may be the answer.

use super::rank;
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

/// A script that ends well leaves `$LASTEXITCODE` as it was, which a tolerated failure has set.
fn may_see_stale_code(script: &Script, call: &Call) -> bool {
    let earlier = script.calls.iter().enumerate().take_while(|(_, other)| other.span != call.span);
    let is_tolerated = |(number, other): (usize, &Call)| {
        rank::may_fail(other) || script.skeleton.tested.contains(&number)
    };
    call.words[0].text.to_lowercase().ends_with(".ps1") && earlier.last().is_some_and(is_tolerated)
}
