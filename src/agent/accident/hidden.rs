//! Finds a guard that is dead and hides it, because it turns its own failure into a block.

use super::sign::{self, Sign};
use super::{Accident, Untested, crashed, is_hindered};
use crate::agent::check::HandlerRun;
use crate::agent::command;
use crate::agent::event::Event;
use crate::agent::lint::exits_2;
use crate::agent::profile::regex_matches;
use crate::agent::what_if::Guard;
use crate::error::Result;
use crate::text::find_word;

/// Whether it has any place in which it could do that.
pub fn is_possible(guard: &Guard<'_>) -> bool {
    guard.sources().any(|source| {
        source.catches().next().is_some() || source.muffles() || source.lookups().next().is_some()
    })
}

/// Runs the guard without its covers on `control`, which it blocked with them in `blocked`.
pub fn uncover(
    guard: &Guard<'_>,
    control: &Event,
    blocked: &HandlerRun,
) -> Result<Option<Accident>> {
    if !is_possible(guard) {
        return Ok(None);
    }
    let handler = guard.uncovered_handler();
    let bare = guard.uncovered(&handler);
    let run = bare.run(control)?;
    if is_hindered(blocked, &run) {
        return Ok(Some(Accident::Untested(Untested::Hindered)));
    }
    let has_changed =
        run.outcome() != blocked.outcome() || run.decision.verdict != blocked.decision.verdict;
    let sign = sign::unstarted(&run).or(crashed(&run, &bare.watch(control)?));
    Ok(sign.or(has_changed.then_some(Sign::Caught)).map(Accident::BlocksAll))
}

/// The program for lack of which the guard blocked in `run`.
pub fn lacked(guard: &Guard<'_>, run: &HandlerRun) -> Option<Sign> {
    let printed = run.printed();
    let is_named = |name: &str| find_word(&printed, name).next().is_some();
    let is_absent = |name: &String| command::which(guard.context, name).is_none();
    let mut suspects = Vec::new();
    for source in guard.sources() {
        for lookup in source.lookups() {
            match lookup.program {
                Some(name) if is_named(name) || refuses(lookup.otherwise) => {
                    suspects.push(name.into())
                }
                Some(_) => {}
                None => suspects.extend(programs(source.text).filter(|name| is_named(name))),
            }
        }
    }
    suspects.into_iter().find(is_absent).map(Sign::NotInstalled)
}

/// The names on PATH that a POSIX text calls.
fn programs(text: &str) -> impl Iterator<Item = String> {
    let names = command::nested_commands(text).into_iter().map(|words| words[0].text.clone());
    names.filter(move |name| {
        regex_matches(r"^[\w-]+$", "", name)
            && !command::is_plumbing(name)
            && !regex_matches(&format!(r"\b{name} *\(\)|\bfunction {name}\b"), "", text)
    })
}

/// Whether `run` would look the same if the guard had hidden a crash.
pub fn may_have_hidden(guard: &Guard<'_>, run: &HandlerRun) -> bool {
    let printed = run.printed();
    // The command's own programs are watched, so discarding their messages hides nothing.
    guard.scripts().any(|script| script.muffles())
        || guard.sources().flat_map(|own| own.catches()).any(|own| may_have_run(own, &printed))
}

/// Whether `block`, which catches errors, may be on the way to a refusal that printed `printed`.
fn may_have_run(block: &str, printed: &str) -> bool {
    if block.starts_with("trap ") {
        return !regex_matches(r#"^trap +(["']) *rm [^;&|\n]*?\1"#, "", block);
    }
    let ends = regex_matches(r"\b(exit|throw|raise)\b", "i", block);
    if !ends || regex_matches(r"\bif\b|\?|&&", "", block) {
        return true;
    }
    let gives_up = regex_matches(r"\b(exit[ (]+[01]|throw|raise)\b", "i", block) && !refuses(block);
    let messages = block.lines().filter(|line| regex_matches(r"stderr|console\W+error", "i", line));
    let mut phrases = messages.flat_map(phrases).peekable();
    let is_unheard = phrases.peek().is_some()
        && !printed.trim().is_empty()
        && phrases.all(|phrase| !printed.contains(phrase));
    !gives_up && !is_unheard
}

/// The two or more plain words with which each string of `line` starts.
fn phrases(line: &str) -> impl Iterator<Item = &str> {
    let strings = line.split(['"', '`', '\'']).skip(1).step_by(2);
    // A placeholder or an escape ends what is printed as it stands.
    let starts = strings.filter_map(|string| string.split(['{', '$', '%', '\\']).next());
    starts.map(str::trim).filter(|start| regex_matches(r"^\S+( [\w:,.-]+)+$", "", start))
}

fn refuses(code: &str) -> bool {
    exits_2(code) || regex_matches(r"\b(deny|block)\b", "i", code)
}
