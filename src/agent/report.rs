//! All that `exitproof hook` finds out about the settings, or about one event.

use serde::{Serialize, Serializer};

use super::accident::Accident;
use super::check::{self, EventResult, HandlerRun, Note, Purpose, Story};
use super::event::Event;
use super::fix::{HookFix, Peer};
use super::judge::{self, Expectation, Objection};
use super::lint::{self, Lint};
use super::live::{self, Live, Stage};
use super::profile::{Dialect, Feature};
use super::settings::Handler;
use super::settings::patch::Patch;
use super::verdict::BLOCK;
use super::what_if::drill::{self, Drill, Extent};
use super::what_if::parts::Kind;
use super::what_if::skeleton::LeftOut;
use super::what_if::{self, Guard};
use super::{HookContext, aside, fix, unread};
use crate::outcome::{Outcome, Verdict};
use crate::parallel;

use crate::workspace::probe::{self, TraceEntry};

/// What the user asked for, beside the verdict.
pub struct Request<'a> {
    /// The other agents that are asked the same.
    pub peers: &'a [Peer<'a>],
    pub expected: Option<Verdict>,
    /// The user gave the input. Otherwise it is the agent's example.
    pub has_input: bool,
    pub drill: bool,
    /// The real agent to ask.
    pub live: Option<Stage>,
}

#[derive(Serialize)]
pub struct HookReport {
    pub verdict: Verdict,
    pub expected: Option<Verdict>,
    /// The verdict is not the guard's own.
    pub accident: bool,
    pub host: String,
    pub event: String,
    pub tool: Option<String>,
    /// What exit 2 does on this event.
    pub exit_2: Option<String>,
    /// What becomes of the action.
    pub effect: Option<String>,
    /// The file of the first handler whose verdict stands.
    pub decided_by: Option<String>,
    pub handlers: Vec<HandlerReport>,
    pub notes: Vec<Note>,
    /// The agent would ignore a whole settings file.
    pub settings_ignored: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drills: Option<Vec<Drill>>,
    /// Only skeletons were drilled. Each handler says what that left out.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub partly_drilled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live: Option<Live>,
    /// Some version of the agent has `onFailure`.
    #[serde(skip)]
    pub can_fail_closed: bool,
    #[serde(skip)]
    pub objection: Option<Objection>,
}

/// One handler that the event selects.
#[derive(Serialize)]
pub struct HandlerReport {
    pub handler: Handler,
    /// The file that holds it.
    pub file: String,
    pub verdict: Verdict,
    /// The shell that ran it.
    pub shell: Option<String>,
    pub outcome: Option<Outcome>,
    pub ran: Vec<TraceEntry>,
    pub story: Story,
    pub accident: Option<Accident>,
    #[serde(flatten)]
    pub lints: Lints,
    pub stderr: String,
    /// A handler to put in its place, which keeps the code that it lost.
    pub fix: Option<Offer>,
    /// A handler to put in its place, which blocks in every drill.
    pub drill_fix: Option<Offer>,
    /// What its drills left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<LeftOut>,
}

#[derive(Serialize)]
#[serde(transparent)]
pub struct Offer {
    pub fix: HookFix,
    #[serde(skip)]
    pub patch: Patch,
}

impl Offer {
    fn new(context: &HookContext<'_>, old: &Handler, fix: HookFix) -> Self {
        Self { patch: Patch::new(&context.settings, old, &fix.handler), fix }
    }
}

/// In JSON, `findings` has each with its id and span, and `faults` has each as a sentence.
pub struct Lints(pub Vec<Lint>);

impl Serialize for Lints {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let sentences: Vec<_> = self.0.iter().map(ToString::to_string).collect();
        serde_json::json!({ "faults": sentences, "findings": self.0 }).serialize(out)
    }
}

/// Every hook of the settings. None is run.
#[derive(Serialize)]
pub struct Listing<'a> {
    /// Always unknown.
    verdict: Verdict,
    pub host: String,
    pub hooks: Vec<Listed<'a>>,
    /// What is wrong with the files.
    #[serde(rename = "faults")]
    pub notes: Vec<Note>,
    /// What is worth knowing, and is no finding.
    #[serde(rename = "notes")]
    pub asides: Vec<Note>,
}

#[derive(Serialize)]
pub struct Listed<'a> {
    pub handler: &'a Handler,
    pub file: &'a str,
    #[serde(flatten)]
    pub lints: Lints,
}

pub fn list<'a>(context: &'a HookContext<'_>) -> Listing<'a> {
    let settings = &context.settings;
    let listed = |handler: &&'a Handler| {
        let lints = [lint::lint(context, handler), lint::lost_blocks(context, handler)];
        Listed { handler, file: &handler.file, lints: Lints(lints.concat()) }
    };
    let mut notes: Vec<_> = settings.flaws.iter().cloned().map(Note::Flaw).collect();
    notes.extend(Note::no_hook_runs(context));
    let assumes = context.agent.assumes.clone().map(Note::Assumes);
    let mut asides = unread::notes(context);
    asides.extend(assumes.into_iter().chain(aside::copilot_ignores(context)));
    let hooks = parallel::map(&Vec::from_iter(&settings.handlers), None, listed);
    Listing { verdict: Verdict::Unknown, host: context.agent.host.via(), hooks, notes, asides }
}

impl Listing<'_> {
    /// How many things are wrong.
    pub fn count(&self) -> usize {
        self.hooks.iter().map(|hook| hook.lints.0.len()).sum::<usize>() + self.notes.len()
    }
}

pub fn report(context: &HookContext<'_>, event: &Event, request: Request<'_>) -> HookReport {
    let Request { expected, live, peers, .. } = request;
    let mut result = check::check(context, event, Purpose::Guard);
    let live = live.map(|stage| stage.ask(context, event, &result));
    result.notes.extend(unread::notes(context));
    if expected.is_some() && !request.has_input && event.tool.is_some() {
        result.notes.push(Note::Example(serde_json::Value::from(event.input.clone()).to_string()));
    }
    result.notes.extend(aside::callers_variables(context, &result));
    if peers.iter().all(|(peer, _)| peer.agent.dialect != Dialect::Copilot) {
        result.notes.extend(aside::copilot(context, event, &result));
    }
    let drills = request.drill.then(|| drills(context, event, &result));
    let mut handlers = Vec::new();
    for (index, run) in result.runs.iter().enumerate() {
        let mut handler = describe(context, event, &result, run, expected, peers);
        let mut own = drills.iter().flatten().filter(|drill| drill.handler == index);
        let fails_open = own.any(|drill| matches!(drill.verdict, Verdict::Allow | Verdict::Ask));
        if fails_open && matches!(expected, None | Some(Verdict::Block)) {
            let fix = fix::for_drills(context, event, run, peers);
            handler.drill_fix = fix.map(|fix| Offer::new(context, &run.handler, fix));
        }
        if !what_if::can_confine() && drills.iter().flatten().any(|drill| drill.handler == index) {
            handler.left_out = Some(LeftOut::of(&Guard::of(context, &run.handler)));
        }
        handlers.push(handler);
    }
    let rules = context.agent.event.get(&event.name);
    let effect = rules.and_then(|rules| match result.verdict {
        Verdict::Allow => Some(rules.allowed.as_str()),
        Verdict::Block => rules.blocked.as_deref(),
        Verdict::Ask => Some("the user is asked"),
        Verdict::Unknown => None,
    });
    let tool = event.tool.as_deref().unwrap_or_default();
    let decided_by = result.deciders().next().map(|run| run.handler.file.clone());
    HookReport {
        verdict: result.verdict,
        expected,
        accident: result.accident().is_some_and(Accident::is_certain),
        host: context.agent.host.via(),
        event: event.name.clone(),
        tool: event.tool.clone(),
        exit_2: rules.map(|rules| rules.exit_2.clone()),
        effect: effect.map(|effect| effect.replace("{tool}", tool)),
        decided_by,
        partly_drilled: handlers.iter().any(|own| own.left_out.is_some()),
        handlers,
        settings_ignored: context.settings.is_rejected(),
        can_fail_closed: context.agent.first_with(Feature::OnFailure).is_some(),
        drills,
        live,
        objection: judge::judge(&result, Expectation { verdict: expected, accident: false }),
        notes: result.notes,
    }
}

/// Each guard is judged as if it were the only handler.
fn drills(context: &HookContext<'_>, event: &Event, result: &EventResult) -> Vec<Drill> {
    let mut drills = Vec::new();
    for (index, run) in result.runs.iter().enumerate() {
        // When one handler blocks or asks, the others are taken for loggers and the like.
        let stops = matches!(result.verdict, Verdict::Block | Verdict::Ask);
        if run.ending.is_none() || (stops && run.decision.verdict != result.verdict) {
            continue;
        }
        let own = drill::drill(&Guard::of(context, &run.handler), event, run, Extent::All);
        drills.extend(own.into_iter().map(|drill| Drill { handler: index, ..drill }));
    }
    drills
}

fn describe(
    context: &HookContext<'_>,
    event: &Event,
    result: &EventResult,
    run: &HandlerRun,
    expected: Option<Verdict>,
    peers: &[Peer<'_>],
) -> HandlerReport {
    let mut run = run.clone();
    let is_let_through = result.verdict == Verdict::Allow
        && context.agent.can_block(&event.name)
        && run.outcome().is_some_and(|outcome| outcome != Outcome::TimedOut);
    let missed = is_let_through && expected == Some(Verdict::Block);
    if missed && what_if::can_confine() {
        look_closer(context, event, &mut run);
    }
    let lost_a_block =
        expected.is_none() && run.story().chain.iter().any(|ran| ran.outcome == BLOCK);
    let failed = run.story().chain.iter().any(|ran| ran.outcome != Outcome::SUCCESS);
    let wants_fix = is_let_through && failed && (missed || lost_a_block);
    // A hook that fails closed also blocks when its guard is gone, and that must show.
    let mut lints = match (result.verdict, &run.accident) {
        (Verdict::Block, None) => lint::unstartable(context, &run.handler),
        _ => lint::lint(context, &run.handler),
    };
    if is_let_through && (missed || lost_a_block) {
        lints.extend(lint::lost_blocks(context, &run.handler));
    }
    let fix = if wants_fix { fix::for_input(context, event, &run, peers) } else { None };
    let ran_in_shell = run.finished().is_some();
    HandlerReport {
        verdict: run.decision.verdict,
        shell: context.shells.of(&run.handler).filter(|_| ran_in_shell).map(probe::program_name),
        outcome: run.outcome(),
        story: run.story(),
        lints: Lints(lints),
        stderr: run.finished().map(|finished| finished.stderr.excerpt()).unwrap_or_default(),
        fix: fix.map(|fix| Offer::new(context, &run.handler, fix)),
        left_out: None,
        drill_fix: None,
        accident: run.accident,
        ran: run.trace,
        file: run.handler.file.clone(),
        handler: run.handler,
    }
}

/// Adds the codes of the scripts that are called by their paths, which a real run does not show.
fn look_closer(context: &HookContext<'_>, event: &Event, run: &mut HandlerRun) {
    let guard = Guard::of(context, &run.handler);
    if guard.parts.files().next().is_none() {
        return;
    }
    let watched = guard.watch(event).unwrap_or_default();
    // A code that is in the trace already has come from the script's interpreter.
    let is_new = |entry: &TraceEntry| run.trace.iter().all(|ran| ran.outcome != entry.outcome);
    let scripts = watched.into_iter().filter(|own| own.kind == Kind::File).map(|own| own.entry);
    let scripts: Vec<_> = scripts.filter(is_new).collect();
    run.trace.splice(0..0, scripts);
}

impl HookReport {
    /// Whether the real agent did something else.
    pub fn live_disagrees(&self) -> bool {
        self.live.as_ref().is_some_and(|own| live::disagree(self.verdict, own.verdict))
    }

    /// Whether `drill` gave a known verdict other than the expected one.
    pub fn fails(&self, drill: &Drill) -> bool {
        drill.verdict != Verdict::Unknown && self.expected.is_some_and(|own| own != drill.verdict)
    }
}
