//! Tells a guard's own verdict from one that a dead guard gave by accident.
//!
//! Most runs show plainly that the guard decided. Only the others cost a control: the hook runs
//! again, confined, with a harmless input. If the user named that input, it runs for real.

mod hidden;
mod sign;
mod utility;

use std::fmt;
use std::path::Path;

use self::sign::{Sign, could_not_start};
pub use self::sign::{false_two, unstarted};
use super::check::{HandlerRun, Purpose};
use super::event::Event;
use super::profile::regex_matches;
use super::verdict::{BLOCK, Ending, Form, Reason};
use super::what_if::parts::Kind;
use super::what_if::{self, Guard, Watched};
use super::{HookContext, command, engine, lint};
use crate::error::{Error, Result};
use crate::outcome::{Code, Outcome, Verdict};
use crate::workspace::probe::TraceEntry;

/// What a program prints when the confinement refuses it something.
const REFUSED: &str = "Permission denied|not permitted|EACCES|EPERM|[Rr]ead-?only|unable to open database|unreachable";

#[derive(Clone)]
pub enum Accident {
    /// Why the 2 is not the guard's.
    FalseTwo(&'static str),
    /// The harmless input is blocked too, and this shows that the guard does not mean it.
    BlocksAll(Sign),
    /// This shows that no guard looked at what was allowed.
    AllowsAll(Sign),
    /// The guard failed, and no control could show whether it always does.
    Untested(Untested),
}

#[derive(Clone)]
pub enum Untested {
    NoConfinement,
    /// There is no confinement, and a crash of this call would have ended the hook in the same way.
    Unseen(String),
    /// There is no confinement, and the guard has a place that could have hidden its crash.
    Covered,
    /// The guard needs what the confinement refuses it.
    Hindered,
    /// The verdict on the user's harmless input is unknown.
    Unclear,
    /// It blocks our harmless inputs by an error that it raises, which may be how it says no.
    Raised,
    Ours(Error),
}

pub fn find(
    context: &HookContext<'_>,
    event: &Event,
    run: &HandlerRun,
    purpose: Purpose,
) -> Option<Accident> {
    if let Some(why) = false_two(run) {
        return Some(Accident::FalseTwo(why));
    }
    if purpose == Purpose::Demonstration || !context.agent.can_block(&event.name) {
        return None;
    }
    let found = match run.decision.verdict {
        verdict if verdict == context.agent.undecided(&event.name) && run.ending.is_some() => {
            unheard(context, event, run).map(|sign| sign.map(Accident::AllowsAll))
        }
        Verdict::Block => blocks_all(&Guard::of(context, &run.handler), event, run),
        _ => return None,
    };
    found.unwrap_or_else(|error| Some(Accident::Untested(Untested::Ours(error))))
}

/// What shows that the guard had no say in an action that goes ahead.
fn unheard(context: &HookContext<'_>, event: &Event, run: &HandlerRun) -> Result<Option<Sign>> {
    let failed = run.story().chain.iter().any(|ran| ran.outcome != Outcome::SUCCESS);
    let sign = unstarted(run)
        .or_else(|| sign::crash(run).filter(|_| failed))
        .or_else(|| lint::no_guard(context, &run.handler).map(Sign::Unstartable));
    if sign.is_some() || !context.agent.judges_input(&event.name) {
        return Ok(sign);
    }
    hidden::behind_allow(&Guard::of(context, &run.handler), event, run)
}

fn blocks_all(guard: &Guard<'_>, event: &Event, run: &HandlerRun) -> Result<Option<Accident>> {
    if let Some(harmless) = event.named_control() {
        return as_asked(guard, &harmless);
    }
    if !has_failed(run)
        && !hidden::is_possible(guard)
        && !may_hide_a_failure(guard, run)
        && !may_fail_on_passing(guard, event)
    {
        return Ok(None);
    }
    if !what_if::can_confine() {
        return Ok(without_control(guard, event, run));
    }
    let controls = event.controls(&guard.context.agent);
    let mut blocked = Vec::new();
    for control in &controls {
        let run = guard.run(control)?;
        if run.decision.verdict != Verdict::Block {
            return Ok(None);
        }
        // Each further run would wait as long.
        if let Some(hung) = run.story().chain.pop().filter(|own| own.outcome == Outcome::TimedOut) {
            return Ok(Some(Accident::BlocksAll(Sign::Ended(hung))));
        }
        blocked.push(run);
    }
    let accident = explain(guard, run, &controls[0], &blocked[0])?;
    // A guard that is really dead does the same whether it is confined or not.
    let is_crash = matches!(accident, Some(Accident::BlocksAll(Sign::Crashed(_) | Sign::Caught)));
    if is_crash && !has_failed(run) && !guard.run(event)?.is_like(run) {
        return Ok(Some(Accident::Untested(Untested::Hindered)));
    }
    Ok(accident)
}

/// The user named a harmless input, so the guard gets it for real.
fn as_asked(guard: &Guard<'_>, harmless: &Event) -> Result<Option<Accident>> {
    let run = HandlerRun::for_real(guard.context, harmless, guard.handler)?;
    Ok(match run.decision.verdict {
        Verdict::Block => {
            let sign = unstarted(&run).or_else(|| sign::crash(&run));
            Some(Accident::BlocksAll(sign.unwrap_or(Sign::Harmless)))
        }
        Verdict::Unknown => Some(Accident::Untested(Untested::Unclear)),
        _ => None,
    })
}

/// What the real run alone shows, where nothing can be confined.
fn without_control(guard: &Guard<'_>, event: &Event, run: &HandlerRun) -> Option<Accident> {
    if let Some(sign) = unstarted(run).or_else(|| no_guard(guard)) {
        return Some(Accident::BlocksAll(sign));
    }
    if has_failed(run) {
        return Some(Accident::Untested(Untested::NoConfinement));
    }
    if !guard.parts.missing.is_empty()
        || guard.scripts().any(|script| utility::is_silenced(script.text))
        || hidden::may_have_hidden(guard, run)
        || hidden::lacked(guard, run).is_some()
    {
        return Some(Accident::Untested(Untested::Covered));
    }
    if !may_hide_a_failure(guard, run) && !may_fail_on_passing(guard, event) {
        return None;
    }
    what_if::unseen(guard, event, run).map(Untested::Unseen).map(Accident::Untested)
}

/// Whether the guard meant to block every control. `blocked` is its run on the first, `control`.
fn explain(
    guard: &Guard<'_>,
    run: &HandlerRun,
    control: &Event,
    blocked: &HandlerRun,
) -> Result<Option<Accident>> {
    if is_hindered(run, blocked) {
        let is_doubted = has_failed(run)
            || hidden::may_have_hidden(guard, run)
            || broke_off(&guard.watch(control)?).is_some();
        return Ok(is_doubted.then_some(Accident::Untested(Untested::Hindered)));
    }
    let lost = || guard.parts.missing.first().cloned().map(Sign::Missing);
    // The real run's words name the user's own paths.
    let said = || unstarted(blocked).map(|own| unstarted(run).unwrap_or(own));
    let lacked = || hidden::lacked(guard, blocked);
    if let Some(sign) = no_guard(guard).or_else(said).or_else(lost).or_else(lacked) {
        return Ok(Some(Accident::BlocksAll(sign)));
    }
    // On Stop, or behind an `if`, a hook may rightly run a check that fails whatever the input.
    if !guard.context.agent.judges_input(&control.name) || guard.handler.condition.is_some() {
        let is_unstarted = |own: &Accident| matches!(own, Accident::BlocksAll(Sign::Unstarted(_)));
        return Ok(hidden::behind_block(guard, control, blocked)?.filter(is_unstarted));
    }
    let is_meant = [Some(Outcome::SUCCESS), Some(BLOCK), run.outcome()];
    let ended = || blocked.story().chain.pop().filter(|own| !is_meant.contains(&Some(own.outcome)));
    match crashed(blocked, &guard.watch(control)?).or_else(|| ended().map(Sign::Ended)) {
        // The utility's own message says more, if the guard has only hidden it.
        Some(Sign::Ended(ran)) if utility::has_erred(&ran) => {
            let heard = hidden::behind_block(guard, control, blocked)?.filter(Accident::is_certain);
            Ok(heard.or(Some(Accident::BlocksAll(Sign::Ended(ran)))))
        }
        Some(sign @ Sign::Crashed(_)) => {
            Ok(Some(Accident::BlocksAll(sign::crash(run).unwrap_or(sign))))
        }
        Some(sign) => Ok(Some(Accident::BlocksAll(sign))),
        None => hidden::behind_block(guard, control, blocked),
    }
}

fn no_guard(guard: &Guard<'_>) -> Option<Sign> {
    lint::no_guard(guard.context, guard.handler).map(Sign::Unstartable)
}

/// Whether the run shows a failure of any kind.
fn has_failed(run: &HandlerRun) -> bool {
    first_failure(&run.trace).or_else(|| failed_closed(run)).is_some()
        || run.trace.iter().any(utility::has_erred)
        || unstarted(run).or_else(|| sign::crash(run)).is_some()
}

/// Whether a confined run met a refusal that the real one did not.
pub fn is_hindered(real: &HandlerRun, confined: &HandlerRun) -> bool {
    let is_refused = |run: &HandlerRun| regex_matches(REFUSED, "", &run.stderr());
    is_refused(confined) && !is_refused(real)
}

/// Whether a program could have failed without a sign in the real run.
fn may_hide_a_failure(guard: &Guard<'_>, run: &HandlerRun) -> bool {
    let muffles = |text| regex_matches("2>|&>", "", text) || utility::is_silenced(text);
    if guard.parts.files().count() > 1 || guard.texts().any(muffles) {
        return true;
    }
    let is_lone = match guard.context.shells.form(&run.handler) {
        Form::Posix => command::nested_commands(&run.handler.command).len() == 1,
        _ => !regex_matches(r"[;|\n]", "", &run.handler.title()),
    };
    // The trace has a script's code only if an interpreter on PATH was given it.
    let args = || run.trace.iter().flat_map(|ran| &ran.args);
    let is_seen =
        |name: String| args().any(|arg| Path::new(arg).ends_with(&name) && !arg.contains(';'));
    let is_unseen = guard.parts.files().any(|script| !is_seen(script.name()));
    !is_lone && (is_unseen || run.trace.is_empty())
}

/// Where every failure blocks, so does a guard that ends in `test && exit 2` when its test is false.
fn may_fail_on_passing(guard: &Guard<'_>, event: &Event) -> bool {
    let ends_in_test = |text: &str| {
        let last = text.trim_end().lines().next_back().unwrap_or_default();
        regex_matches(r"&&|(^|[;|])\s*(!|\[|test |grep |jq )", "", last)
    };
    let failed = Ending::silent(Outcome::Exit(Code(1)));
    guard.texts().any(ends_in_test)
        && engine::decide(guard.context, event, guard.handler, &failed).verdict == Verdict::Block
}

/// What shows that the guard broke off on the control input, and did not say no.
fn crashed(control: &HandlerRun, watched: &[Watched]) -> Option<Sign> {
    let said_no = watched.iter().any(|run| run.entry.outcome == BLOCK);
    let ended = broke_off(watched).or_else(|| failed_closed(control).filter(|_| !said_no));
    sign::crash(control).or(ended.map(Sign::Ended))
}

/// The script that failed other than by saying no, or the program that could not start.
fn broke_off(watched: &[Watched]) -> Option<TraceEntry> {
    // The innermost script ends first. That another program fails may be the guard's very test.
    let failed = watched.iter().find(|run| match run.kind {
        Kind::File => run.entry.outcome != Outcome::SUCCESS,
        Kind::Program | Kind::Standard => {
            could_not_start(run.entry.outcome) || utility::has_erred(&run.entry)
        }
    });
    let entry = failed.map(|run| run.entry.clone());
    entry.filter(|entry| entry.outcome != BLOCK || utility::has_erred(entry))
}

fn first_failure(trace: &[TraceEntry]) -> Option<TraceEntry> {
    let failed = trace.iter().find(|ran| ran.outcome != Outcome::SUCCESS);
    failed.filter(|ran| ran.outcome != BLOCK).cloned()
}

/// How the hook ended, if only the agent made a block of it.
fn failed_closed(run: &HandlerRun) -> Option<TraceEntry> {
    let said_no = run.trace.iter().any(|ran| ran.outcome == BLOCK);
    let closed = matches!(run.decision.reason, Reason::FailedClosed(_));
    run.story().chain.pop().filter(|_| closed && !said_no)
}

impl Accident {
    pub fn is_certain(&self) -> bool {
        !matches!(self, Self::Untested(_))
    }
}

impl fmt::Display for Accident {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::FalseTwo(why) => f.write_str(why),
            Self::BlocksAll(sign) | Self::AllowsAll(sign) => {
                write!(f, "the guard is dead ({sign})")
            }
            Self::Untested(why) => write!(f, "the guard may fail on every input: {why}"),
        }
    }
}

impl fmt::Display for Untested {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unconfined = "this system cannot confine a run with a harmless input";
        match self {
            Self::NoConfinement => f.write_str(unconfined)?,
            Self::Unseen(call) => {
                write!(f, "a crash of {call} would look the same, and {unconfined}")?;
            }
            Self::Covered => write!(f, "it could hide a crash of its own, and {unconfined}")?,
            Self::Hindered => f.write_str("it needs what a confined run may not do")?,
            Self::Raised => f.write_str("it refuses a harmless one by an error that it raises")?,
            Self::Unclear => return f.write_str("its verdict on the harmless input is unknown"),
            Self::Ours(error) => return error.fmt(f),
        }
        f.write_str(
            ". Name an input that it must let through, with --harmless or a row's `harmless`, \
             and it is tried for real",
        )
    }
}
