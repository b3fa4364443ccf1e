//! Tells a guard's own verdict from one that a dead guard gave by accident.
//!
//! Most runs show plainly that the guard decided. Only the others cost a control: the hook runs
//! again, confined, with a harmless input.

use std::fmt;
use std::path::Path;

use super::check::{HandlerRun, Purpose};
use super::event::Event;
use super::profile::regex_matches;
use super::verdict::{BLOCK, Ending, Form, Reason, Refusal};
use super::what_if::parts::Kind;
use super::what_if::{self, Guard, Watched};
use super::{HookContext, command, engine, lint};
use crate::error::{Error, Result};
use crate::outcome::{Code, Outcome, Verdict};

use crate::workspace::probe::TraceEntry;

/// Programs that exit 2 when they cannot run the guard at all, by what they print.
const FALSE_TWOS: [(&str, &str); 8] = [
    (r"^.*[pP]ython[\w.]*: can't open file", "Python exits 2 when its script is missing"),
    (r"^\S+: 0: (cannot open|Can't open)", "dash exits 2 when its script is missing"),
    (r"^.+: \d+: set: Illegal option", "dash exits 2 on an option that it lacks, such as pipefail"),
    (
        r"^.+: (\d+: Syntax error|(-c: )?line \d+: (syntax error|unexpected EOF))",
        "the shell exits 2 on a syntax error",
    ),
    (
        r": set: \S+\s?: invalid option name",
        "bash exits 2 on a misspelt option, as CRLF line ends make it",
    ),
    (
        r"^\S+: error: (the following arguments are required|unrecognized arguments)",
        "Python exits 2 when a script gets the wrong arguments",
    ),
    (r"^make: \*\*\* No (rule to make target|targets)", "make exits 2 when its target is missing"),
    (
        r"^(grep: .*: No such file|jq: (error: )?Could not open)",
        "it exits 2 when a file is missing",
    ),
];

/// What shells and interpreters print when a program, script or module is not there.
const UNSTARTED: &str = concat!(
    r"\d+: .*: (command )?not found$|Cannot find (module|package)|can't open file|",
    r"^ModuleNotFoundError|is not recognized as|bad interpreter|^\S*env: .*No such file",
);

/// What they print when a script breaks off.
const CRASHED: &str = concat!(
    r": numeric argument required$|\d: exit: Illegal number|\d: [Ss]yntax error|",
    r"^Traceback \(most recent|^\s+at .*:\d+:\d+\)?$|^(Syntax|Indentation)Error|panicked at |",
    r"\d+: .*(unbound variable|parameter not set|[Bb]ad substitution|Permission denied|No such file)",
);

/// What a program prints when the confinement refuses it something.
const REFUSED: &str = "Permission denied|not permitted|EACCES|EPERM|Read-only|unreachable";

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

/// What shows that a guard is dead.
#[derive(Clone)]
pub enum Sign {
    /// A line of its standard error.
    Said(String),
    Ended(TraceEntry),
    Unstartable(lint::Lint),
    /// A script that it calls.
    Missing(String),
    Refused(Refusal),
}

#[derive(Clone)]
pub enum Untested {
    NoConfinement,
    /// There is no confinement, and a crash of this call would have ended the hook in the same way.
    Unseen(String),
    /// The guard needs what the confinement refuses it.
    Hindered,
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
    match run.decision.verdict {
        verdict if verdict == context.agent.undecided(&event.name) && run.ending.is_some() => {
            unheard(context, run).map(Accident::AllowsAll)
        }
        Verdict::Block => blocks_all(context, event, run)
            .unwrap_or_else(|error| Some(Accident::Untested(Untested::Ours(error)))),
        _ => None,
    }
}

pub fn false_two(run: &HandlerRun) -> Option<&'static str> {
    if run.decision.verdict != Verdict::Block || run.outcome() != Some(BLOCK) {
        return None;
    }
    let stderr = run.stderr();
    let known = FALSE_TWOS.iter().find(|(pattern, _)| regex_matches(pattern, "m", &stderr));
    known.map(|(_, why)| *why)
}

/// What shows that the guard could not start.
pub fn unstarted(run: &HandlerRun) -> Option<Sign> {
    if let Some(Ending::Refused(refusal)) = &run.ending {
        return Some(Sign::Refused(refusal.clone()));
    }
    let ended = || run.story().chain.into_iter().find(|ran| could_not_start(ran.outcome));
    said(UNSTARTED, &run.stderr()).or_else(|| ended().map(Sign::Ended))
}

/// What shows that the guard had no say in an action that goes ahead.
fn unheard(context: &HookContext<'_>, run: &HandlerRun) -> Option<Sign> {
    let failed = run.story().chain.iter().any(|ran| ran.outcome != Outcome::SUCCESS);
    let crashed = || said(CRASHED, &run.stderr()).filter(|_| failed);
    unstarted(run)
        .or_else(crashed)
        .or_else(|| lint::no_guard(context, &run.handler).map(Sign::Unstartable))
}

fn blocks_all(
    context: &HookContext<'_>,
    event: &Event,
    run: &HandlerRun,
) -> Result<Option<Accident>> {
    let guard = Guard::of(context, &run.handler);
    let failure = first_failure(&run.trace).or_else(|| failed_closed(run));
    let sign = unstarted(run).or_else(|| said(CRASHED, &run.stderr()));
    if sign.is_none()
        && failure.is_none()
        && !may_hide_a_failure(&guard, run)
        && !may_fail_on_passing(&guard, event)
    {
        return Ok(None);
    }
    let missing = || lint::no_guard(context, &run.handler).map(Sign::Unstartable);
    if !what_if::can_confine() {
        return Ok(match unstarted(run).or_else(missing) {
            Some(sign) => Some(Accident::BlocksAll(sign)),
            None if sign.is_some() || failure.is_some() => {
                Some(Accident::Untested(Untested::NoConfinement))
            }
            None => {
                what_if::unseen(&guard, event, run).map(Untested::Unseen).map(Accident::Untested)
            }
        });
    }
    let controls = event.controls(&context.agent);
    let mut blocked = Vec::new();
    for control in &controls {
        let run = guard.run(control)?;
        if run.decision.verdict != Verdict::Block {
            return Ok(None);
        }
        blocked.push(run);
    }
    if is_hindered(run, &blocked[0]) {
        let is_doubted =
            sign.is_some() || failure.is_some() || broke_off(&guard.watch(&controls[0])?).is_some();
        return Ok(is_doubted.then_some(Accident::Untested(Untested::Hindered)));
    }
    // On Stop, or behind an `if`, a hook may rightly run a check that fails whatever the input.
    let reads_input = context.agent.judges_input(&event.name) && run.handler.condition.is_none();
    let lost = || guard.parts.missing.first().cloned().map(Sign::Missing);
    // The real run's words name the user's own paths.
    let said = || unstarted(&blocked[0]).map(|own| unstarted(run).unwrap_or(own));
    let sign = match missing().or_else(said).or_else(lost) {
        Some(sign) => Some(sign),
        None if reads_input => crashed(&blocked[0], &guard.watch(&controls[0])?).or_else(|| {
            let ended = blocked[0].story().chain.pop()?;
            let is_meant = [Some(Outcome::SUCCESS), Some(BLOCK), run.outcome()];
            (!is_meant.contains(&Some(ended.outcome))).then_some(Sign::Ended(ended))
        }),
        None => None,
    };
    Ok(sign.map(Accident::BlocksAll))
}

/// Whether a confined run met a refusal that the real one did not.
pub fn is_hindered(real: &HandlerRun, confined: &HandlerRun) -> bool {
    let is_refused = |run: &HandlerRun| regex_matches(REFUSED, "", &run.stderr());
    is_refused(confined) && !is_refused(real)
}

/// Whether a program could have failed without a sign in the real run.
fn may_hide_a_failure(guard: &Guard<'_>, run: &HandlerRun) -> bool {
    if guard.parts.files().count() > 1 || guard.texts().any(|text| regex_matches("2>|&>", "", text))
    {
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
    said(CRASHED, &control.stderr()).or(ended.map(Sign::Ended))
}

/// The script that failed other than by saying no, or the program that could not start.
fn broke_off(watched: &[Watched]) -> Option<TraceEntry> {
    // The innermost script ends first. That another program fails may be the guard's very test.
    let failed = watched.iter().find(|run| match run.kind {
        Kind::File => run.entry.outcome != Outcome::SUCCESS,
        Kind::Program | Kind::Standard => could_not_start(run.entry.outcome),
    });
    failed.map(|run| run.entry.clone()).filter(|entry| entry.outcome != BLOCK)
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

fn could_not_start(outcome: Outcome) -> bool {
    matches!(outcome, Outcome::Exit(Code(126 | 127)))
}

fn said(pattern: &str, stderr: &str) -> Option<Sign> {
    let stderr = anstream::adapter::strip_str(stderr).to_string();
    let found =
        regress::Regex::with_flags(pattern, "m").expect("the pattern is valid").find(&stderr)?;
    let start = stderr[..found.start()].rfind('\n').map_or(0, |at| at + 1);
    let line = stderr[start..].lines().find(|line| !line.trim().is_empty())?;
    Some(Sign::Said(crate::text::shorten(line.trim(), 200)))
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
            Self::Untested(why) => {
                f.write_str(
                    "the guard may fail on every input, and no harmless one could be tried: ",
                )?;
                match why {
                    Untested::NoConfinement => f.write_str("this system cannot confine a run"),
                    Untested::Unseen(call) => write!(
                        f,
                        "this system cannot confine a run, and a crash of {call} would look the \
                         same. Start it by its interpreter's name, so that its own code is seen"
                    ),
                    Untested::Hindered => f.write_str("it needs what a confined run may not do"),
                    Untested::Ours(error) => error.fmt(f),
                }
            }
        }
    }
}

impl fmt::Display for Sign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Said(line) => f.write_str(line),
            Self::Ended(ran) => write!(f, "{} {}", ran.program, ran.outcome.phrase()),
            Self::Unstartable(lint) => lint.fmt(f),
            Self::Missing(script) => write!(f, "{script} does not exist"),
            Self::Refused(refusal) => refusal.fmt(f),
        }
    }
}
