//! Calls whose result the text goes on to look at, although it leaves their status alone.

use super::{Level, is_check, of_call};
use crate::script::{Call, Script};
use crate::text::find_word;

/// A statement that has one of these decides something by the values in it.
const DECIDERS: [&str; 11] =
    ["if", "elif", "elseif", "case", "switch", "while", "until", "[", "[[", "test", "grep"];

/// This many later uses of an output are looked at.
const USES_READ: usize = 32;
/// A check of what a call has made is looked for within this many lines.
const DEMAND_REACH: usize = 6;

/// Whether `text` decides something by what `call` has printed or done.
pub fn is_followed_up(text: &str, script: &Script, call: &Call) -> bool {
    let (before, after) = (&text[..call.span.start], &text[call.span.end..]);
    let later = after.split_once(['\n', ';']).map_or("", |(_, later)| later);
    let is_consulted =
        |name: &str| find_word(later, name).take(USES_READ).any(|at| decides_by(later, at, name));
    assigned(before).is_some_and(is_consulted)
        || call.streams.files.iter().any(|file| is_consulted(file))
        || is_attempt(after)
        || has_fallback(text, script, call)
}

/// Whether a test that is not about the status can fail the step soon after `call`, with no other
/// work between them.
pub(super) fn is_result_demanded(text: &str, script: &Script, call: &Call) -> bool {
    let next = script.calls_after(call).filter(|other| of_call(other) == Level::Error);
    let line_end = text[call.span.end..].find('\n').map_or(text.len(), |at| call.span.end + at);
    let end = next.map(|other| other.span.start).find(|start| *start > line_end);
    let lines = text[line_end..end.unwrap_or(text.len())].lines().map(str::trim);
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).take(DEMAND_REACH);
    let lines = Vec::from_iter(lines.map(str::to_lowercase));
    let has = |words: &[&str], line: &str| words.iter().any(|word| line.contains(word));
    let asks = |line: &String| {
        ["if ", "if(", "[", "test "].iter().any(|word| line.starts_with(word))
            && has(&["!", "-not ", "-z ", "||"], line)
    };
    let reads_status = |line: &String| has(&["$?", "pipestatus", "exitcode"], line);
    let mut from_test = lines.iter().skip_while(|line| !asks(line));
    !lines.iter().any(reads_status)
        && from_test.any(|line| has(&["exit 1", "exit 2", "throw ", "return 1", "die "], line))
}

/// Whether the text goes on to complain if `call` has succeeded.
pub(super) fn must_not_succeed(text: &str, call: &Call) -> bool {
    let next = text[call.span.end..].split(['\n', ';']).nth(1).unwrap_or_default();
    ["$? -eq 0", "$? = 0", "$? == 0"].iter().any(|test| next.replace('"', "").contains(test))
}

/// The variable that gets the output of the call that follows `before`.
fn assigned(before: &str) -> Option<&str> {
    let statement = before.rsplit(['\n', ';']).next()?;
    let (left, right) = statement.split_once('=')?;
    let name = left.trim_end().rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()?;
    let is_captured = left.trim_start().starts_with('$') || right.contains(['(', '`']);
    Some(name).filter(|name| is_captured && !name.is_empty())
}

/// Whether the statement of `text` that has `name` at `at` decides something by it.
fn decides_by(text: &str, at: usize, name: &str) -> bool {
    let start = text[..at].rfind(['\n', ';']).map_or(0, |end| end + 1);
    let statement = text[start..].split(['\n', ';']).next().unwrap_or_default();
    [":-", ":=", " ??"].iter().any(|default| text[at + name.len()..].starts_with(default))
        || statement.split([' ', '\t', '(']).any(|word| DECIDERS.contains(&word))
}

/// Whether the lines that follow leave a loop once some test shows that the call has done its work.
fn is_attempt(after: &str) -> bool {
    let next = Vec::from_iter(after.lines().skip(1).take(2).map(str::trim_start));
    let tests =
        |line: &&str| line.trim_start_matches("if ").starts_with('[') && !line.contains("$?");
    next.first().is_some_and(tests) && next.iter().any(|line| line.contains("break"))
}

/// Whether the next work of the step is done only if some test shows that it is still needed.
pub(super) fn has_fallback(text: &str, script: &Script, call: &Call) -> bool {
    let is_fallback = |other: &Call| {
        let between = &text[call.span.end..other.span.start];
        let Some((_, later)) = between.split_once(['\n', ';']) else { return false };
        let later = later.trim_end_matches([' ', '\t', '\n', '\\', '{', '(']);
        let later = later.strip_suffix("sudo").unwrap_or(later).trim_end();
        let condition = later.strip_suffix("then").and_then(|it| it.rsplit_once("if "));
        later.ends_with("||")
            || condition.is_some_and(|(_, test)| test.contains("! ") || test.contains("-z "))
    };
    // The test may be a call itself.
    let work = script.calls_after(call).filter(|other| of_call(other) == Level::Error);
    let is_job = text[call.span.end..].lines().next().is_some_and(|rest| rest.ends_with(" &"));
    !is_job && !is_check(call) && work.take(2).any(is_fallback)
}
