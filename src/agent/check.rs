//! Sends an event to a project's hooks. This is the one run of them that is real.

use std::collections::HashSet;
use std::fmt;
use std::num::NonZero;
use std::time::{Duration, Instant};

use super::accident::{self, Accident};
use super::event::Event;
use super::launch::{self, Site};
use super::lint;
pub use super::note::Note;
use super::profile::{Agent, Dialect, Feature, Truth};
use super::select;
use super::settings::{Fatal, Handler, Level};
use super::verdict::{self, Decision, Ending, Form, Reason};
use super::{HookContext, command, engine};
use crate::error::Result;
use crate::matrix::hook::Host;
use crate::outcome::{Outcome, Verdict};
use crate::parallel;
use crate::process::Finished;
use crate::process::secret::mask;
use crate::workspace::folder::Folder;
use crate::workspace::probe::TraceEntry;

/// An agent that is busy may take this long to notice that a hook has ended.
const RACE: Duration = Duration::from_millis(100);

/// What is asked of the hooks.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// They are a project's guards, so they must be there and alive.
    Guard,
    /// They only show one of the agent's rules.
    Demonstration,
}

pub struct EventResult {
    pub verdict: Verdict,
    pub purpose: Purpose,
    /// The handlers that the event selects.
    pub runs: Vec<HandlerRun>,
    /// Why others did not run, and what else bears on the verdict.
    pub notes: Vec<Note>,
}

#[derive(Clone)]
pub struct HandlerRun {
    pub handler: Handler,
    /// What the agent started for it, such as `pwsh -Command`.
    pub layer: String,
    /// `None` if it was not tried.
    pub ending: Option<Ending>,
    /// The programs that its command ran.
    pub trace: Vec<TraceEntry>,
    pub took: Duration,
    pub decision: Decision,
    /// Why the verdict is not the guard's own.
    pub accident: Option<Accident>,
}

/// What exited with what, and what came of it.
#[derive(Clone)]
pub struct Story {
    pub chain: Vec<TraceEntry>,
    pub reason: Reason,
}

pub fn check(context: &HookContext<'_>, event: &Event, purpose: Purpose) -> EventResult {
    let agent = &context.agent;
    let mut notes: Vec<_> = context.settings.flaws.iter().cloned().map(Note::Flaw).collect();
    let unknown = |mut notes: Vec<Note>, note| {
        notes.push(note);
        EventResult { verdict: Verdict::Unknown, purpose, runs: Vec::new(), notes }
    };
    if *agent.version() < agent.oldest {
        return unknown(notes, Note::TooOld(agent.oldest.to_string()));
    }
    let Some(rules) = agent.event.get(&event.name) else {
        let judged = agent.event.keys().filter(|name| agent.canonical(name) == *name);
        return unknown(notes, Note::Unjudged(judged.cloned().collect()));
    };
    if let Some(fatal @ (Fatal::NoStart(_) | Fatal::Unclear(_))) = &context.settings.fatal {
        return unknown(notes, Note::Fatal(fatal.clone()));
    }
    if let Some(tool) = event.tool.as_ref().filter(|tool| is_foreign(agent, tool)) {
        return unknown(notes, Note::ForeignTool(tool.clone()));
    }
    let chosen = choose(context, event, &mut notes);
    let mut runs = start(context, event, &chosen);
    for run in &mut runs {
        run.accident = accident::find(context, event, run, purpose);
    }
    let mut verdict = verdict::combine(agent, runs.iter().map(|run| &run.decision));
    if verdict == Verdict::Allow && runs.iter().any(|run| run.decision.verdict == Verdict::Block) {
        notes.push(Note::Overridden);
    }
    if rules.answers_for_user {
        verdict = first_answer(&runs, &mut notes);
    }
    if rules.ended_by_continue && runs.iter().any(|run| run.decision.halts) {
        notes.push(Note::Halted);
        verdict = Verdict::Allow;
    }
    if *agent.version() > agent.newest {
        notes.push(Note::TooNew(agent.newest.to_string()));
    }
    match agent.dialect {
        _ if context.shells.posix.is_some() => {}
        Dialect::Claude if event.tool.as_deref() == Some("Bash") => notes.push(Note::NoBashTool),
        Dialect::Claude => {}
        _ => notes.push(Note::Windows),
    }
    let files = &context.settings.files;
    if purpose == Purpose::Guard && files.iter().any(|file| file.level == Level::Project) {
        notes.extend(agent.assumes.clone().map(Note::Assumes));
    }
    notes.extend(try_harmless(context, event, &runs, purpose));
    EventResult { verdict, purpose, runs, notes }
}

/// Sends the user's harmless input to each hook that did not get it in the search for an accident.
fn try_harmless(
    context: &HookContext<'_>,
    event: &Event,
    runs: &[HandlerRun],
    purpose: Purpose,
) -> Option<Note> {
    let harmless = event.named_control()?;
    let was_tried = |handler: &Handler| {
        let blocked = |run: &&HandlerRun| run.decision.verdict == Verdict::Block;
        purpose == Purpose::Guard && runs.iter().filter(blocked).any(|run| run.handler == *handler)
    };
    let mut chosen = choose(context, &harmless, &mut Vec::new());
    chosen.retain(|&(own, holds)| !was_tried(own) && not_run(context, own, holds).is_none());
    let tried = start(context, &harmless, &chosen);
    let verdict = verdict::combine(&context.agent, tried.iter().map(|run| &run.decision));
    let decider = tried.iter().find(|run| run.decision.verdict == verdict)?;
    matches!(verdict, Verdict::Block | Verdict::Unknown)
        .then(|| Note::Harmless { title: decider.handler.title(), verdict })
}

/// Runs the `chosen` handlers for real.
fn start(
    context: &HookContext<'_>,
    event: &Event,
    chosen: &[(&Handler, Truth)],
) -> Vec<HandlerRun> {
    // Most agents run them all at once, and one may wait for another.
    let at_once = if chosen.iter().any(|(own, _)| own.sequential) { 1 } else { chosen.len() };
    parallel::map(chosen, NonZero::new(at_once), |&(handler, holds)| {
        match not_run(context, handler, holds) {
            Some(decision) => HandlerRun::unrun(context, handler, decision),
            None => {
                let run = HandlerRun::for_real(context, event, handler);
                HandlerRun::or_unknown(context, handler, run)
            }
        }
    })
}

/// Whether `tool` is a name of Claude Code's that this agent never sends.
fn is_foreign(agent: &Agent, tool: &str) -> bool {
    agent.dialect != Dialect::Claude
        && !agent.tool.contains_key(tool)
        && Agent::load(&Host::default()).tool.contains_key(tool)
}

fn first_answer(runs: &[HandlerRun], notes: &mut Vec<Note>) -> Verdict {
    let verdicts = runs.iter().map(|run| run.decision.verdict);
    let mut answers = verdicts.filter(|verdict| *verdict != Verdict::Ask);
    let Some(first) = answers.next() else { return Verdict::Ask };
    if answers.all(|other| other == first) {
        return first;
    }
    notes.push(Note::Race);
    Verdict::Unknown
}

fn choose<'a>(
    context: &'a HookContext<'_>,
    event: &Event,
    notes: &mut Vec<Note>,
) -> Vec<(&'a Handler, Truth)> {
    if let Some(note) = Note::no_hook_runs(context) {
        notes.push(note);
        return Vec::new();
    }
    let selection = select::select(context, event);
    if selection.chosen.is_empty() && selection.skipped.is_empty() {
        notes.push(Note::NoneSet);
    }
    for (handler, skip) in selection.skipped {
        let lints = lint::selection(&context.agent, handler);
        notes.push(Note::Skipped { title: handler.title(), skip, lints });
    }
    selection.chosen
}

/// The decision on a handler that there is no point in starting.
fn not_run(context: &HookContext<'_>, handler: &Handler, holds: Truth) -> Option<Decision> {
    let only_quoted = || {
        context.agent.has(Feature::QuotedCommandRefusedWithoutGit)
            && context.shells.form(handler) == Form::PowerShellAlone
            && command::is_only_strings(&handler.command)
    };
    let (verdict, reason) = match holds {
        Truth::Unknown => (Verdict::Unknown, Reason::UnsureCondition),
        _ if !handler.is_command() => (Verdict::Unknown, Reason::NoCommand),
        _ if handler.background => (context.agent.undecided(&handler.event), Reason::Background),
        _ if only_quoted() => (Verdict::Unknown, Reason::OnlyQuoted),
        _ => return None,
    };
    Some(Decision::new(verdict, reason))
}

impl HandlerRun {
    /// Starts `handler` in the project itself.
    pub(super) fn for_real(
        context: &HookContext<'_>,
        event: &Event,
        handler: &Handler,
    ) -> Result<Self> {
        let mut folder = Folder::new(context.scratch)?;
        launch::watch(context, handler, &mut folder)?;
        let mut run = Self::at(context, event, handler, &Site::real(context, handler), &folder)?;
        // A start-up file may run `bash` many times over, which would bury the story.
        let mut later = HashSet::new();
        run.trace.reverse();
        run.trace
            .retain(|ran| later.insert(ran.program.clone()) || ran.outcome != Outcome::SUCCESS);
        run.trace.reverse();
        Ok(run)
    }

    /// Starts `handler` at `site`, and reads how it ended.
    pub(super) fn at(
        context: &HookContext<'_>,
        event: &Event,
        handler: &Handler,
        site: &Site,
        folder: &Folder<'_>,
    ) -> Result<Self> {
        let start = Instant::now();
        let (ending, trace) = launch::start(context, event, handler, site, folder)?;
        let took = start.elapsed();
        let mut decision = engine::decide(context, event, handler, &ending);
        let is_raced = context.agent.dialect != Dialect::Claude
            && launch::timeout(&context.agent, handler) < RACE;
        if is_raced && decision.verdict == Verdict::Block && handler.on_failure.is_none() {
            decision = Decision::new(Verdict::Unknown, Reason::Race);
        }
        Ok(Self { ending: Some(ending), trace, took, ..Self::unrun(context, handler, decision) })
    }

    /// A failure of our own says nothing about the hook.
    fn or_unknown(context: &HookContext<'_>, handler: &Handler, run: Result<Self>) -> Self {
        run.unwrap_or_else(|error| {
            Self::unrun(context, handler, Decision::new(Verdict::Unknown, Reason::Ours(error)))
        })
    }

    fn unrun(context: &HookContext<'_>, handler: &Handler, decision: Decision) -> Self {
        Self {
            handler: handler.clone(),
            layer: context.shells.layer(handler),
            ending: None,
            trace: Vec::new(),
            took: Duration::ZERO,
            decision,
            accident: None,
        }
    }

    pub fn finished(&self) -> Option<&Finished> {
        match &self.ending {
            Some(Ending::Finished(finished)) => Some(finished),
            _ => None,
        }
    }

    pub fn outcome(&self) -> Option<Outcome> {
        self.finished().map(|finished| finished.outcome)
    }

    pub fn stderr(&self) -> String {
        self.finished().map(|own| mask(&own.stderr.text()).into_owned()).unwrap_or_default()
    }

    /// All that it wrote, on both streams.
    pub fn printed(&self) -> String {
        let both = |own: &Finished| format!("{}\n{}", own.stdout.text(), own.stderr.text());
        self.finished().map(both).unwrap_or_default()
    }

    /// Whether `other` ended in the same way and said the same, but for paths and numbers.
    pub fn is_like(&self, other: &Self) -> bool {
        let words = |run: &Self| -> Vec<String> {
            let is_fixed = |word: &&str| !word.contains(|c: char| c == '/' || c.is_ascii_digit());
            run.printed().split_whitespace().filter(is_fixed).map(str::to_owned).collect()
        };
        self.decision.verdict == other.decision.verdict
            && self.outcome() == other.outcome()
            && words(self) == words(other)
    }

    pub fn story(&self) -> Story {
        let mut chain = self.trace.clone();
        if let Some(outcome) = self.outcome() {
            chain.push(TraceEntry::new(&self.layer, outcome));
        }
        Story { chain, reason: self.decision.reason.clone() }
    }
}

impl EventResult {
    /// The handlers whose verdict stands.
    pub fn deciders(&self) -> impl Iterator<Item = &HandlerRun> {
        self.runs.iter().filter(|run| run.decision.verdict == self.verdict)
    }

    /// Why the verdict is not the guards' own. A dead guard always counts. One that is only in
    /// doubt does not count beside a sound one that blocks.
    pub fn accident(&self) -> Option<&Accident> {
        let accidents: Vec<_> = self.deciders().map(|run| run.accident.as_ref()).collect();
        let certain = accidents.iter().flatten().find(|accident| accident.is_certain());
        let has_sound_block =
            self.verdict == Verdict::Block && accidents.iter().any(Option::is_none);
        certain.or(accidents.iter().flatten().find(|_| !has_sound_block)).copied()
    }
}

impl fmt::Display for Story {
    /// "node exited 2 → pwsh -Command exited 1 → only exit 2 blocks".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.chain.is_empty() {
            write!(f, "{} → ", TraceEntry::chain(&self.chain))?;
        }
        self.reason.fmt(f)
    }
}
