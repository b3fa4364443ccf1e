//! Finds where a handler lost a code, and a rewrite that has just been seen to keep it.

use super::drill::Fault;
use super::model::MODEL;
use super::reading::BLOCK;
use super::settings::Handler;
use super::{Handled, Question};
use crate::fix;
use crate::outcome::{Code, Outcome, Verdict};
use crate::workspace::probe::{self, Behaviour, TraceEntry};

/// The name under which a program that the command calls by its path is watched.
const WATCHED: &str = "exitproof-watched";

/// A change to a handler. It applies to one whose program has been swapped, too.
#[derive(Clone, Copy, Default)]
pub struct Rewrite {
    /// Index of one of its dialect's fixes.
    fix: Option<usize>,
    on_failure: bool,
}

impl Handled {
    /// Whether a program meant to block, and the action goes ahead all the same.
    pub fn lost_a_block(&self) -> bool {
        self.reading.verdict == Verdict::Allow && self.trace.iter().any(|ran| ran.outcome == BLOCK)
    }
}

impl Question<'_> {
    /// Adds the code of a program that is called by its path. That takes a second, altered run.
    pub fn look_closer(&self, handled: &mut Handled) {
        let handler = &handled.handler;
        let programs = self.programs(handler);
        let called =
            programs.iter().rev().find_map(|words| Some((&words[0], self.file(&words[0])?)));
        let ran =
            handled.finished.as_ref().is_some_and(|finished| finished.outcome != Outcome::TimedOut);
        let Some((word, path)) = called.filter(|(_, path)| ran && path.is_file()) else { return };
        let mut altered = handler.clone();
        let mut roles = Vec::new();
        if self.in_powershell(handler) {
            // A script runs within PowerShell, where no program can stand in front of it.
            altered.command += &format!("\n{} $LASTEXITCODE --as {WATCHED}", probe::NAME);
        } else {
            altered.command.replace_range(word.span.clone(), WATCHED);
            roles.push((WATCHED.to_owned(), Behaviour::Watch(path.clone())));
        }
        let trace = self.handle_with(&altered, &roles, self.timeout(handler)).trace;
        let outcome = trace.iter().find(|ran| ran.program == WATCHED).map(|ran| ran.outcome);
        // A code that is in the trace already may have come from that program.
        if let Some(outcome) =
            outcome.filter(|outcome| handled.trace.iter().all(|ran| ran.outcome != *outcome))
        {
            handled.trace.insert(0, TraceEntry::new(probe::program_name(&path), outcome));
        }
    }

    /// A handler that blocks this input, allows when its guard succeeds, and blocks when its
    /// guard is missing.
    pub fn remedy(&self, handled: &Handled) -> Option<Handler> {
        let (handler, ended) = (&handled.handler, handled.finished.as_ref()?.outcome);
        // A guard that cannot start or finish needs mending. A rewrite would block every input.
        let broken = [Outcome::Exit(Code(126)), Outcome::Exit(Code(127)), Outcome::TimedOut]
            .contains(&ended);
        let failures: Vec<_> =
            handled.trace.iter().filter(|ran| ran.outcome != Outcome::SUCCESS).collect();
        let failed = |program: &&String| {
            failures.iter().any(|ran| ran.program == probe::program_name(program.as_ref()))
        };
        let programs = self.guards(handler);
        let guards: Vec<_> =
            programs.iter().filter(|program| failures.is_empty() || failed(program)).collect();
        if broken
            || !self.unstartable(handler).is_empty()
            || guards.is_empty()
            || (ended == Outcome::SUCCESS && failures.is_empty())
        {
            return None;
        }
        let fixes = self.fixes(handler).map(|fix| Rewrite { fix, on_failure: false });
        let closed = self.can_fail_closed().then_some(Rewrite { fix: None, on_failure: true });
        let rewrite = fixes.skip(1).chain(closed).find(|&rewrite| {
            let real = self.handle(&self.rewritten(handler, rewrite)).reading;
            let verdict = |fault| self.broken(handler, &guards, fault, rewrite).reading.verdict;
            (real.verdict == Verdict::Block && real.accident.is_none())
                && verdict(Fault::Succeeds) == Verdict::Allow
                && verdict(Fault::Missing) == Verdict::Block
        })?;
        Some(self.rewritten(handler, rewrite))
    }

    /// A handler that gives `wanted` on this input, allows when its programs succeed, and blocks
    /// in every drill.
    pub fn hardened(&self, handler: &Handler, wanted: Verdict) -> Option<Handler> {
        let programs = self.guards(handler);
        // Nothing else can stop a hang.
        self.can_fail_closed().then_some(())?;
        let rewrite =
            self.fixes(handler).map(|fix| Rewrite { fix, on_failure: true }).find(|&rewrite| {
                let verdict = |programs: &[&String], fault| {
                    self.broken(handler, programs, fault, rewrite).reading.verdict
                };
                let mut faults = self.faults(handler);
                faults.sort_by_key(|(_, fault)| *fault == Fault::Hang);
                self.handle(&self.rewritten(handler, rewrite)).reading.verdict == wanted
                    && verdict(&programs.iter().collect::<Vec<_>>(), Fault::Succeeds)
                        == Verdict::Allow
                    && faults
                        .iter()
                        .all(|(program, fault)| verdict(&[program], *fault) == Verdict::Block)
            })?;
        Some(self.rewritten(handler, rewrite))
    }

    fn can_fail_closed(&self) -> bool {
        MODEL.since.on_failure.holds(&self.host) && self.event().on_failure
    }

    /// The programs of a handler, without their scripts.
    fn guards(&self, handler: &Handler) -> Vec<String> {
        let faults = self.faults(handler).into_iter();
        faults.filter(|(_, fault)| *fault == Fault::Crash).map(|(program, _)| program).collect()
    }

    /// No fix, and then each that the handler's form can take.
    fn fixes(&self, handler: &Handler) -> impl Iterator<Item = Option<usize>> + use<> {
        let count = if handler.args.is_some() { 0 } else { self.candidates(handler).len() };
        std::iter::once(None).chain((0..count).map(Some))
    }

    fn candidates(&self, handler: &Handler) -> Vec<String> {
        fix::candidates(
            if self.in_powershell(handler) { "ps" } else { "posix" },
            &handler.command,
            Code(2),
        )
    }

    pub(super) fn rewritten(&self, handler: &Handler, rewrite: Rewrite) -> Handler {
        let mut rewritten = handler.clone();
        if let Some(index) = rewrite.fix {
            rewritten.command = self.candidates(handler).swap_remove(index);
        }
        if rewrite.on_failure {
            rewritten.on_failure = Some("block".into());
        }
        rewritten
    }
}
