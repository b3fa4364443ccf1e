//! What if the guard breaks? Each of its parts is really gone, really crashes and really hangs.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::parts::{Kind, Part};
use super::world::{Change, World};
use super::{Guard, modules};
use crate::agent::check::{HandlerRun, Story};
use crate::agent::event::Event;
use crate::agent::profile::regex_matches;
use crate::agent::{accident, command, launch};
use crate::error::{Error, Result};
use crate::fault::Doubt;
use crate::outcome::Verdict;
use crate::parallel;
use crate::trial::Unread;

/// A hang is taken to last until the agent gives up, once the hook has waited this much longer
/// than it takes when all is well.
const HANG: Duration = Duration::from_secs(1);
/// The longest wait for a timer of the hook's own.
const TIMER_LIMIT: Duration = Duration::from_secs(120);
/// A word that may set a timer, and what follows it.
const TIMER: &str =
    r"(timeout|alarm|sleep|deadline|max-time|waitforexit|read +-\w*t)(?!\|)(.{0,40})";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fault {
    Missing,
    Crash,
    Hang,
    /// The agent works in a subfolder, where a relative path leads nowhere.
    Subfolder,
}

#[derive(Serialize)]
pub struct Drill {
    /// Index of the handler in the report.
    pub handler: usize,
    /// Empty for the fault `subfolder`.
    pub program: String,
    pub fault: Fault,
    pub verdict: Verdict,
    pub story: Account,
}

/// How a drill came by its verdict.
#[derive(Clone)]
pub enum Account {
    Ran(Story),
    /// With no fault, the confined hook did this, and not what it did for real.
    Unlike(Story),
    Unreached,
    /// A variable names the guard, and its file was not found.
    Unnamed,
    /// The answer rests on what a skeleton leaves out.
    Beyond,
    Doubt(Doubt),
    Unread(Unread),
    Ours(Error),
}

impl Drill {
    pub(super) fn new(program: &str, fault: Fault, seen: Result<HandlerRun, Account>) -> Self {
        let (verdict, story) = match seen {
            Ok(run) => (run.decision.verdict, Account::Ran(run.story())),
            Err(account) => (Verdict::Unknown, account),
        };
        Self { handler: 0, program: program.to_owned(), fault, verdict, story }
    }

    pub(super) fn untold(program: &str, account: &Account) -> Vec<Self> {
        let faults = [Fault::Missing, Fault::Crash, Fault::Hang];
        faults.map(|fault| Self::new(program, fault, Err(account.clone()))).into()
    }
}

impl From<Error> for Account {
    fn from(error: Error) -> Self {
        Self::Ours(error)
    }
}

/// Which faults are tried.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    All,
    /// All but hangs, which take time.
    Quick,
}

/// Each fault of each part that `guard` starts. `real` is what it did without one.
pub fn drill(guard: &Guard<'_>, event: &Event, real: &HandlerRun, extent: Extent) -> Vec<Drill> {
    if !super::can_confine() {
        return super::skeleton::drill(guard, event, extent);
    }
    let baseline = match baseline(guard, event, real) {
        Ok(baseline) => baseline,
        Err(account) => return untold(guard, &account),
    };
    let was_started = |part: &Part| baseline.trace.iter().any(|ran| ran.program == part.name());
    let may_be_unseen = guard.texts().any(|text| regex_matches(r"\benv -i|\bcommand -p", "", text));
    let mut parts: Vec<_> = guard.parts.all.iter().collect();
    parts.retain(|part| match part.kind {
        Kind::File => true,
        Kind::Program => was_started(part) || (part.is_called && may_be_unseen),
        Kind::Standard => false,
    });
    // With nothing else, the utilities that the command itself starts are the guard.
    if parts.is_empty() {
        parts.extend(
            guard.parts.all.iter().filter(|part| is_own_utility(part) && was_started(part)),
        );
    }
    let drill = |part: &&Part| match part.is_imported && !part.is_called {
        true => module_faults(guard, event, part, &baseline),
        false => faults(guard, event, part, baseline.took, extent),
    };
    // Most of the time goes in waiting for hangs.
    let drills = parallel::map(&parts, std::num::NonZero::new(parts.len().min(4)), drill);
    let has_script =
        parts.iter().zip(&drills).any(|(part, own)| part.kind == Kind::File && !own.is_empty());
    let mut drills: Vec<_> = drills.into_iter().flatten().collect();
    // Drilling the interpreter alone would say nothing about the script that it is given.
    for word in
        guard.parts.unknown.iter().filter(|_| !has_script).chain(&guard.parts.unknown_within)
    {
        drills.extend(Drill::untold(word, &Account::Unnamed));
    }
    if !drills.is_empty() && !guard.context.agent.launch.stays_in_project {
        let seen = World::new(guard).and_then(|mut world| {
            world.enter_subfolder()?;
            world.run(event, None)
        });
        drills.push(Drill::new("", Fault::Subfolder, seen.map_err(Account::Ours)));
    }
    drills
}

fn is_own_utility(part: &Part) -> bool {
    part.kind == Kind::Standard
        && part.is_called_by_command()
        && !command::is_plumbing(&part.name())
}

/// A confined run with no fault, which shows the programs that the hook starts.
fn baseline(guard: &Guard<'_>, event: &Event, real: &HandlerRun) -> Result<HandlerRun, Account> {
    let mut world = World::new(guard)?;
    for part in
        guard.parts.all.iter().filter(|part| part.kind == Kind::Program || is_own_utility(part))
    {
        world.change(part, Change::Watch)?;
    }
    let run = world.run(event, None)?;
    // A hook that fails closed also blocks when the confinement stops it short of its decision.
    let real_said = real.stderr();
    let last_words = real_said.trim().lines().last();
    let got_there = last_words.is_some_and(|line| run.stderr().contains(line));
    let is_alike = run.decision.verdict == real.decision.verdict
        && run.outcome() == real.outcome()
        && accident::unstarted(&run).is_some() == accident::unstarted(real).is_some()
        && (got_there || !accident::is_hindered(real, &run));
    if is_alike { Ok(run) } else { Err(Account::Unlike(run.story())) }
}

/// The drills of the parts that the command calls, when none can be run.
fn untold(guard: &Guard<'_>, account: &Account) -> Vec<Drill> {
    let is_own = |part: &&Part| part.is_called && part.kind != Kind::Standard;
    let names = guard.parts.all.iter().filter(is_own).filter_map(|part| part.spelling.as_deref());
    let mut drills: Vec<_> = names.flat_map(|name| Drill::untold(name, account)).collect();
    if drills.is_empty() || !guard.context.agent.launch.stays_in_project {
        drills.push(Drill::new("", Fault::Subfolder, Err(account.clone())));
    }
    drills
}

/// A module runs within its script and leaves no trace. It was reached if breaking it changes the run.
fn module_faults(
    guard: &Guard<'_>,
    event: &Event,
    part: &Part,
    baseline: &HandlerRun,
) -> Vec<Drill> {
    let missing = World::new(guard).and_then(|mut world| {
        world.change(part, Change::Remove)?;
        world.run(event, None)
    });
    let crashing = |own: &Part| {
        Some(modules::crashing(&own.path, own.text.as_ref().filter(|_| own.path == part.path)?))
    };
    let crash = Guard { parts: guard.parts.edited(crashing), ..*guard }.run(event);
    let runs = [(Fault::Missing, missing), (Fault::Crash, crash)].into_iter();
    let reached = runs.filter(|(_, run)| !run.as_ref().is_ok_and(|run| run.is_like(baseline)));
    reached
        .map(|(fault, run)| Drill::new(&part.name(), fault, run.map_err(Account::Ours)))
        .collect()
}

/// `usual` is how long the hook takes with no fault.
fn faults(
    guard: &Guard<'_>,
    event: &Event,
    part: &Part,
    usual: Duration,
    extent: Extent,
) -> Vec<Drill> {
    let run = |change, patience| -> Result<HandlerRun, Account> {
        let mut world = World::new(guard)?;
        world.change(part, change)?;
        let run = world.run(event, patience)?;
        let is_reached = run.trace.iter().any(|ran| ran.program == part.name());
        if is_reached || change == Change::Remove { Ok(run) } else { Err(Account::Unreached) }
    };
    let crash = run(Change::Crash, None);
    let name = part.spelling.clone().unwrap_or_else(|| part.name());
    let took = match &crash {
        Ok(crashed) => crashed.took.max(usual),
        // It is only mentioned, or a script calls it on another branch.
        Err(Account::Unreached) if part.kind == Kind::File && !part.is_called_by_command() => {
            return Vec::new();
        }
        Err(account) => return Drill::untold(&name, account),
    };
    // What is gone leaves no trace. The crash has shown that the hook gets to this very place.
    let missing = Drill::new(&name, Fault::Missing, run(Change::Remove, None));
    let mut drills = vec![missing, Drill::new(&name, Fault::Crash, crash)];
    if extent == Extent::All {
        let patience = 2 * took + HANG + own_timer(guard, part);
        let hang = match run(Change::Hang, Some(patience)) {
            // A busy machine may not have got there in time.
            Err(Account::Unreached) => run(Change::Hang, Some(patience + 10 * HANG)),
            hang => hang,
        };
        drills.push(Drill::new(&name, Fault::Hang, hang));
    }
    drills
}

pub(super) fn has_timer(text: &str) -> bool {
    regex_matches(TIMER, "i", text)
}

/// The longest that a timer in the hook may take to end a hang of `part`.
fn own_timer(guard: &Guard<'_>, part: &Part) -> Duration {
    let timers = regress::Regex::with_flags(TIMER, "i").expect("the pattern is valid");
    let numbers = regress::Regex::new(r"\b(\d+(?:\.\d+)?)(m\b)?").expect("the pattern is valid");
    let title = guard.handler.title();
    let others = guard.parts.all.iter().filter(|other| other.path != part.path);
    let mut longest = Duration::ZERO;
    let lines = others
        .filter_map(|other| other.text.as_ref())
        .chain([&title])
        .flat_map(|text| text.lines());
    for text in
        lines.filter(|line| !["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark)))
    {
        for rest in timers.find_iter(text).filter_map(|timer| timer.group(2)) {
            // The numbers of `|| exit 2` and `2>&1` would be taken for short timers.
            let rest = text[rest].split(['|', ';', '&']).next().unwrap_or_default();
            let seconds = numbers.find_iter(rest).filter_map(|found| {
                let number: f64 = rest[found.group(1)?].parse().ok()?;
                Some(if found.group(2).is_some() { 60.0 * number } else { number })
            });
            let wait =
                seconds.reduce(f64::max).and_then(|own| Duration::try_from_secs_f64(own).ok());
            longest = longest.max(wait.map_or(TIMER_LIMIT, |wait| wait + HANG));
        }
    }
    longest.min(TIMER_LIMIT).min(launch::timeout(&guard.context.agent, guard.handler))
}

impl fmt::Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ran(story) => story.fmt(f),
            Self::Unlike(story) => {
                write!(f, "confined, it acts otherwise even with no fault: {story}")
            }
            Self::Unreached => f.write_str("the fault was not reached"),
            Self::Unnamed => f.write_str("exitproof cannot tell which file that is"),
            Self::Beyond => f.write_str("that depends on what a skeleton leaves out"),
            Self::Doubt(doubt) => doubt.fmt(f),
            Self::Unread(unread) => unread.fmt(f),
            Self::Ours(error) => error.fmt(f),
        }
    }
}
