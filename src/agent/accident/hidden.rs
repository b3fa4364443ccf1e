//! Finds a guard that is dead and hides it, because it turns its own failure into a verdict.

use super::sign::{self, Sign};
use super::{Accident, Untested, broke_off, crashed, first_failure, is_hindered, utility};
use crate::agent::check::HandlerRun;
use crate::agent::command;
use crate::agent::event::Event;
use crate::agent::profile::regex_matches;
use crate::agent::what_if::cover::{Covers, ends, refuses};
use crate::agent::what_if::{self, Guard};
use crate::error::Result;
use crate::text::find_word;

/// Whether it has any place in which it could do that.
pub fn is_possible(guard: &Guard<'_>) -> bool {
    guard.sources().any(|own| {
        own.catches().next().is_some()
            || own.muffles()
            || own.needs_a_file()
            || own.lookups().next().is_some()
    })
}

/// Runs the guard without its covers on `control`, which it blocked with them in `blocked`.
pub fn behind_block(
    guard: &Guard<'_>,
    control: &Event,
    blocked: &HandlerRun,
) -> Result<Option<Accident>> {
    if !is_possible(guard) {
        return Ok(None);
    }
    let (run, watched) =
        guard.uncovered(Covers::All, |bare| (bare.run(control), bare.watch(control)));
    let run = run?;
    if is_hindered(blocked, &run) {
        return Ok(Some(Accident::Untested(Untested::Hindered)));
    }
    if raised_on_purpose(guard, &run) {
        return Ok(Some(Accident::Untested(Untested::Raised)));
    }
    // A guard may mean to refuse everything until a file appears.
    let was_caught = guard.sources().any(|own| own.catches().next().is_some())
        && !guard.sources().any(|own| own.needs_a_file())
        && (run.outcome(), run.decision.verdict) != (blocked.outcome(), blocked.decision.verdict);
    let watched = watched?;
    let crash = match crashed(&run, &watched) {
        Some(Sign::Crashed(line)) if utility::is_failed_listing(&line) => {
            broke_off(&watched).map(Sign::Ended)
        }
        crash => crash,
    };
    let sign = sign::unstarted(&run).or(crash);
    Ok(sign.or(was_caught.then_some(Sign::Caught)).map(Accident::BlocksAll))
}

/// What shows that the guard let `event` go ahead in `run` only because it broke.
pub fn behind_allow(guard: &Guard<'_>, event: &Event, run: &HandlerRun) -> Result<Option<Sign>> {
    let lookups = guard.sources().flat_map(|own| own.lookups());
    let mut needed = lookups.filter(|own| ends(own.otherwise)).filter_map(|own| own.program);
    if let Some(program) = needed.find(|name| is_lacking(guard, name)) {
        return Ok(Some(Sign::NotInstalled(program.to_owned())));
    }
    let muffles = guard.sources().any(|own| own.muffles());
    if !muffles && !guard.sources().flat_map(|own| own.catches()).any(ends) {
        return Ok(None);
    }
    if !what_if::can_confine() {
        let mut called = programs(&guard.handler.command).filter(|_| muffles);
        let absent = called.find(|name| is_lacking(guard, name)).map(Sign::NotInstalled);
        let failed = first_failure(&run.trace).filter(|own| command::is_interpreter(&own.program));
        let lost = guard.parts.missing.first().cloned().map(Sign::Missing);
        return Ok(absent.or(lost).or(failed.map(Sign::Ended)));
    }
    let bare = guard.uncovered(Covers::Final, |bare| bare.run(event))?;
    if is_hindered(run, &bare) || raised_on_purpose(guard, &bare) {
        return Ok(None);
    }
    Ok(sign::unstarted(&bare).or_else(|| sign::stack_trace(&bare)))
}

/// Whether the stack trace of `run` is that of a `raise` or `throw` of the guard's own.
fn raised_on_purpose(guard: &Guard<'_>, run: &HandlerRun) -> bool {
    let stderr = run.stderr();
    let lines = guard.texts().flat_map(str::lines);
    // Python quotes the line. Node quotes the one that threw last, so there the message must do.
    lines.filter(|line| regex_matches(r"\b(raise|throw new) ", "", line)).any(|line| {
        let mut messages = phrases(line).map(|phrase| format!("Error: {phrase}"));
        stderr.contains(line.trim()) || messages.any(|message| stderr.contains(&message))
    })
}

/// The program for lack of which the guard blocked in `run`.
pub fn lacked(guard: &Guard<'_>, run: &HandlerRun) -> Option<Sign> {
    let printed = run.printed();
    let is_named = |name: &str| find_word(&printed, name).next().is_some();
    let mut suspects = Vec::new();
    for source in guard.sources() {
        suspects.extend(source.spawns().filter_map(|(_, name)| name).map(str::to_owned));
        for lookup in source.lookups() {
            match lookup.program {
                Some(name) if is_named(name) || refuses(lookup.otherwise) => {
                    suspects.push(name.into());
                }
                Some(_) => {}
                None => suspects.extend(programs(source.text).filter(|name| is_named(name))),
            }
        }
    }
    suspects.into_iter().find(|name| is_lacking(guard, name)).map(Sign::NotInstalled)
}

fn is_lacking(guard: &Guard<'_>, program: &str) -> bool {
    !sign::is_notifier(program) && command::which(guard.context, program).is_none()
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
        || guard.sources().any(|own| own.needs_a_file())
        || guard.sources().flat_map(|own| own.catches()).any(|own| may_have_run(own, &printed))
}

/// Whether `block`, which catches errors, may be on the way to a refusal that printed `printed`.
fn may_have_run(block: &str, printed: &str) -> bool {
    if block.starts_with("trap ") {
        return !regex_matches(r#"^trap +(["']) *rm [^;&|\n]*?\1"#, "", block);
    }
    if !ends(block) || regex_matches(r"\bif\b|\?|&&", "", block) {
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
