//! Finds an edit that makes a handler block.
//!
//! The engine proposes and proves each edit of the command on its skeleton. The edited handler
//! must then, with the real guard and confined, block this input and allow a harmless one, on
//! every agent of the project that runs it.

use serde::{Serialize, Serializer};

use super::check::HandlerRun;
use super::engine::{self, Hooked};
use super::event::Event;
use super::profile::Feature;
use super::settings::Handler;
use super::verdict::{BLOCK, Form, NO};
use super::what_if::drill::{self, Drill, Extent};
use super::what_if::{self, Guard, parts};
use super::{HookContext, accident, command, lint, select};
use crate::fault::{Fate, Fault};
use crate::fix::Prover;
use crate::outcome::{Code, Outcome, Verdict};
use crate::script::Call;
use crate::script::edit::{self, Edit};

/// Some agents take an exit 2 for a block only if it comes with a reason.
const REFUSE: &str = "{ echo 'refused by guard' >&2; exit 2; }";

/// How many edits of the engine are made one after another.
const ROUNDS: usize = 3;

#[derive(Clone)]
pub struct HookFix {
    pub handler: Handler,
    /// What each of its edits does.
    pub advice: Vec<String>,
    pub proof: Proof,
    /// The other agents on which it was proved.
    pub also_on: Vec<&'static str>,
    /// The agent has nothing that turns a timeout into a block.
    pub leaves_hang: bool,
}

/// Another agent of the project, and what it was asked.
pub type Peer<'a> = (&'a HookContext<'a>, &'a Event);

#[derive(Clone, Copy, PartialEq)]
pub enum Proof {
    RealGuard,
    /// The OS cannot confine the real guard.
    Skeleton,
}

/// In JSON it is the handler to put in place of the old one.
impl Serialize for HookFix {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.handler.serialize(out)
    }
}

/// A handler that blocks this input, which `run` let through.
pub fn for_input(
    context: &HookContext<'_>,
    event: &Event,
    run: &HandlerRun,
    peers: &[Peer<'_>],
) -> Option<HookFix> {
    // A guard that cannot start needs mending. An edit would make it block every input.
    if run.accident.is_some() || !lint::unstartable(context, &run.handler).is_empty() {
        return None;
    }
    // Another hook has overridden it, and no edit of this one changes that.
    if run.decision.verdict == Verdict::Block {
        return None;
    }
    let chain = run.story().chain;
    let said_no = chain.iter().any(|ran| ran.outcome == BLOCK);
    let failed: Vec<_> = run.trace.iter().filter(|ran| ran.outcome != Outcome::SUCCESS).collect();
    let has_failed = |call: &Call| {
        let is_own = |name: &str| call.words.iter().any(|word| command::name(word) == name);
        failed.is_empty() || failed.iter().any(|ran| is_own(&ran.program))
    };
    let fault = Fault::Fails(if said_no { NO } else { Code(1) });
    let unedited = HookFix::start(&run.handler);
    let edited = unedited.mended(context, event, fault, &has_failed);
    let needs_reason = needs_reason(context, event, &run.handler, peers);
    if unedited.proof == Proof::Skeleton {
        // Only a 2 shows that the guard meant to block, and does not fail on every input.
        let edited = edited.filter(|_| said_no)?;
        return if needs_reason { edited.with_reason(context).pop() } else { Some(edited) };
    }
    let base = edited.as_ref().unwrap_or(&unedited);
    let spoken = if needs_reason { base.with_reason(context) } else { Vec::new() };
    let candidates = edited.into_iter().chain(spoken).chain(unedited.closed(context, event));
    let holds = |context: &HookContext<'_>, event: &Event, handler: &Handler| {
        decides(&Guard::of(context, handler), event).is_some()
    };
    proved((context, event), &run.handler, candidates, peers, &holds)
}

/// The handlers of `peers` that have the command of `handler`.
fn twins<'p>(handler: &Handler, peers: &[Peer<'p>]) -> Vec<(Peer<'p>, &'p Handler)> {
    let twin = |&(context, event): &Peer<'p>| {
        let chosen = select::select(context, event).chosen.into_iter().map(|(own, _)| own);
        let same = chosen.filter(|own| own.command == handler.command);
        Some(((context, event), same.max_by_key(|own| own.file == handler.file)?))
    };
    peers.iter().filter_map(twin).collect()
}

fn needs_reason(
    context: &HookContext<'_>,
    event: &Event,
    own: &Handler,
    peers: &[Peer<'_>],
) -> bool {
    let mut twins = twins(own, peers).into_iter();
    engine::needs_reason(context, event, own)
        || twins.any(|((context, event), twin)| engine::needs_reason(context, event, twin))
}

/// The first of `candidates` that holds on every agent that has the command of `old`. Failing
/// that, the first that holds on every agent that reads the file in which it would stand.
fn proved(
    (context, event): Peer<'_>,
    old: &Handler,
    candidates: impl Iterator<Item = HookFix>,
    peers: &[Peer<'_>],
    holds: &dyn Fn(&HookContext<'_>, &Event, &Handler) -> bool,
) -> Option<HookFix> {
    let twins = twins(old, peers);
    let mut second_best = None;
    for mut fix in candidates.filter(|fix| fix.handler != *old) {
        if !holds(context, event, &fix.handler) {
            continue;
        }
        let (met, missed): (Vec<_>, Vec<_>) = twins.iter().partition(|((context, event), twin)| {
            let Handler { command, on_failure, .. } = fix.handler.clone();
            holds(context, event, &Handler { command, on_failure, ..(*twin).clone() })
        });
        fix.also_on = met.iter().map(|((peer, _), _)| peer.agent.host.name).collect();
        if missed.is_empty() {
            return Some(fix);
        }
        if missed.iter().all(|(_, twin)| twin.file != old.file) {
            second_best.get_or_insert(fix);
        }
    }
    second_best
}

/// A handler that blocks this input, and blocks in every drill.
pub fn for_drills(
    context: &HookContext<'_>,
    event: &Event,
    run: &HandlerRun,
    peers: &[Peer<'_>],
) -> Option<HookFix> {
    // Only `onFailure` turns a timeout into a block.
    let start = HookFix::start(&run.handler);
    let closed = match start.closed(context, event) {
        Some(closed) => closed,
        // A newer version of the agent is the better cure.
        None if context.agent.first_with(Feature::OnFailure).is_some() => return None,
        None => HookFix { leaves_hang: true, ..start },
    };
    let is_guard = |call: &Call| {
        let is_standard = parts::is_standard(&command::name(&call.words[0]));
        !is_standard || command::script(context, &call.words).is_some()
    };
    let holds = |context: &HookContext<'_>, event: &Event, handler: &Handler| {
        let guard = Guard::of(context, handler);
        let seen = match closed.proof {
            Proof::RealGuard => decides(&guard, event),
            Proof::Skeleton => Some(run.clone()),
        };
        let can_stop_hang =
            handler.on_failure.is_some() && context.agent.can_fail_closed(&event.name);
        let extents = [Extent::Quick].into_iter().chain(can_stop_hang.then_some(Extent::All));
        let blocks = |drill: &Drill| drill.verdict == Verdict::Block;
        seen.is_some_and(|seen| {
            extents.into_iter().all(|extent| {
                let drills = drill::drill(&guard, event, &seen, extent);
                !drills.is_empty() && drills.iter().all(blocks)
            })
        })
    };
    // Then only a hang gets through, and no edit stops that.
    if closed.leaves_hang && holds(context, event, &run.handler) {
        return None;
    }
    let needs_reason = needs_reason(context, event, &closed.handler, peers);
    let starts = closed.anchored(context).into_iter().chain([closed.clone()]);
    let candidates = starts.flat_map(|start| {
        let fix = start.mended(context, event, Fault::Fails(Code(1)), &is_guard).unwrap_or(start);
        let spoken = if needs_reason { fix.with_reason(context) } else { Vec::new() };
        [fix].into_iter().chain(spoken)
    });
    proved((context, event), &run.handler, candidates, peers, &holds)
}

/// The run in which `guard` blocks `event`, if it does and lets a harmless input through.
fn decides(guard: &Guard<'_>, event: &Event) -> Option<HandlerRun> {
    let run = guard.run(event).ok()?;
    let allows = |control: &Event| {
        guard.run(control).is_ok_and(|run| run.decision.verdict == Verdict::Allow)
    };
    let blocks = run.decision.verdict == Verdict::Block && accident::false_two(&run).is_none();
    (blocks && event.controls(&guard.context.agent).iter().any(allows)).then_some(run)
}

impl HookFix {
    fn start(handler: &Handler) -> Self {
        let proof = if what_if::can_confine() { Proof::RealGuard } else { Proof::Skeleton };
        Self {
            handler: handler.clone(),
            advice: Vec::new(),
            proof,
            also_on: Vec::new(),
            leaves_hang: false,
        }
    }

    fn with(&self, advice: &str, edit: impl FnOnce(&mut Handler)) -> Self {
        let mut fix = self.clone();
        edit(&mut fix.handler);
        if fix.handler != self.handler && !fix.advice.iter().any(|own| own == advice) {
            fix.advice.push(advice.to_owned());
        }
        fix
    }

    /// Forms of the same that give a reason when they fail, the smallest edit first.
    fn with_reason(&self, context: &HookContext<'_>) -> Vec<Self> {
        let text = self.handler.command.trim_end();
        if context.shells.form(&self.handler) != Form::Posix {
            return Vec::new();
        }
        let (open, close) = if text.contains(['#', '\n']) { ("(\n", "\n)") } else { ("( ", " )") };
        let bare = text.strip_suffix("|| exit 2").map_or(text, str::trim_end);
        let mut texts =
            vec![format!("{bare} || {REFUSE}"), format!("{open}{text}{close} || {REFUSE}")];
        // This would hide a decision that the guard prints on another input.
        let guard = Guard::of(context, &self.handler);
        if !guard.texts().any(|text| text.to_lowercase().contains("decision")) {
            texts.push(format!("{open}{text}{close} >&2 || {REFUSE}"));
        }
        let advice = "give a reason with the exit 2";
        texts.into_iter().map(|text| self.with(advice, |own| own.command = text)).collect()
    }

    /// The same with `"onFailure": "block"`, if the agent has that.
    fn closed(&self, context: &HookContext<'_>, event: &Event) -> Option<Self> {
        if !context.agent.can_fail_closed(&event.name) {
            return None;
        }
        Some(self.with("block when the hook fails", |own| own.on_failure = Some("block".into())))
    }

    /// The same with each relative path of a script starting at the project. Otherwise a hook
    /// that fails closed would block everything once the agent has gone into a subfolder.
    fn anchored(&self, context: &HookContext<'_>) -> Option<Self> {
        let root = match context.agent.launch.project_variables.first() {
            _ if context.agent.launch.stays_in_project => return None,
            Some(variable) => format!("${variable}"),
            None if context.project.join(".git").exists() => command::GIT_ROOT.to_owned(),
            None => return None,
        };
        let text = &self.handler.command;
        let commands = command::simple_commands(text)?;
        let has_moved = commands.iter().any(|words| words[0].text == "cd");
        if has_moved || context.shells.form(&self.handler) != Form::Posix {
            return None;
        }
        let mut edits = Vec::new();
        for words in commands.iter().map(|words| command::unwrapped(words)) {
            let Some(program) = words.first() else { continue };
            let script = command::script(context, words).map(|(word, _)| word);
            for word in script.into_iter().chain(Some(program).filter(|own| own.text.contains('/')))
            {
                if !word.dynamic && !word.text.starts_with(['/', '~']) {
                    let dot = if text[word.span.clone()].starts_with("./") { 2 } else { 0 };
                    let start = word.span.start..word.span.start + dot;
                    edits.push(Edit::replace(start, format!("\"{root}\"/")));
                }
            }
        }
        let edited = edit::apply(text, &edits).filter(|edited| edited != text)?;
        Some(self.with("find the guard from any folder", |own| own.command = edited))
    }

    /// The same with the engine's edits for each `wanted` call that loses `fault`. `None` if
    /// there is none, or one of them has no edit.
    fn mended(
        &self,
        context: &HookContext<'_>,
        event: &Event,
        fault: Fault,
        wanted: &dyn Fn(&Call) -> bool,
    ) -> Option<Self> {
        if self.handler.args.is_some() {
            return None;
        }
        let mut fix = self.clone();
        for _ in 0..=ROUNDS {
            let hooked = Hooked::new(context, event, &fix.handler).ok()?;
            let sweep = hooked.sweep().ok()?;
            let calls = &sweep.script.calls;
            let is_lost = |&number: &usize| {
                wanted(&calls[number]) && matches!(sweep.fate(number, fault), Fate::Lost(_))
            };
            let lost: Vec<_> = (0..calls.len()).filter(is_lost).collect();
            if lost.is_empty() {
                return Some(fix.clone()).filter(|fix| fix.handler != self.handler);
            }
            let prover =
                Prover { sweep: &sweep, fault: &|_| fault, is_harmless: &|_| false, fit: &Some };
            let proved = prover.findings(&lost).into_iter().find_map(|finding| finding.fix)?;
            let edited = fix.with(&proved.advice, |own| own.command = proved.text.clone());
            drop(sweep);
            fix = edited;
        }
        None
    }
}
