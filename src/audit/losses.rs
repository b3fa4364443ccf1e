//! Turns the lost calls of one step into what the report shows: ranked, accepted or mended.

use std::cell::{LazyCell, RefCell};
use std::cmp::Reverse;
use std::collections::HashMap;

use super::expected::may_be_expected;
use super::judge::{FAULT, Judge};
use super::rank::{self, Level, Ranking};
use super::read::leg::Leg;
use super::read::step as read;
use super::remedy::for_host;
use super::report::{FileFix, Loss, LostCall, Place};
use crate::fault::Sweep;
use crate::finding::{Finding, Intent};
use crate::fix::Prover;
use crate::script::edit::Edit;
use crate::script::posix::causes;
use crate::script::{Call, Span};

impl Judge<'_> {
    /// `lost` has the numbers of the calls, and no loss of theirs ranks above `ceiling`.
    pub(super) fn losses(
        &self,
        step: &read::Step,
        leg: &Leg,
        sweep: &Sweep<'_>,
        ceiling: Level,
        lost: &[usize],
    ) -> Vec<Loss> {
        let is_judged = !sweep.is_given_up();
        let calls = &sweep.script.calls;
        let may_be_sourced = LazyCell::new(|| self.read.may_be_sourced(step));
        let fit = |edits: Vec<Edit>| {
            Some(step.text.fit(&for_host(step, *may_be_sourced, edits)?))
                .filter(|edits| step.text.file_edits(edits).is_ok())
        };
        // The proofs ask about each call many times.
        let expected = RefCell::new(HashMap::new());
        let is_expected = |call: &Call| {
            let mut known = expected.borrow_mut();
            *known
                .entry(call.span.clone())
                .or_insert_with(|| may_be_expected(step, &sweep.script, call))
        };
        let is_harmless = &|call: &Call| rank::may_fail(call) || is_expected(call);
        let prover = Prover { sweep, fault: &|_| FAULT, is_harmless, fit: &fit };
        // No fix is shared between calls that get one and calls that do not.
        let find = |prover: &Prover<'_>, lost: &[usize]| {
            let (expected, plain): (Vec<_>, Vec<_>) =
                lost.iter().partition(|&&number| is_expected(&calls[number]));
            // A proof would take many runs, only to be thrown away.
            let unmending = Prover { fit: &|_| None, ..*prover };
            let findings = [prover.findings(&plain), unmending.findings(&expected)].concat();
            Vec::from_iter(findings.into_iter().flat_map(|finding| undeclared_apart(step, finding)))
        };
        let mut findings = find(&prover, lost);
        if findings.is_empty() {
            return Vec::new();
        }
        let starts = Vec::from_iter(lost.iter().map(|&number| calls[number].span.start));
        let accepted = findings.iter().map(|finding| self.accepted_part(step, finding, &starts));
        let accepted = Vec::from_iter(accepted.filter(|finding| !finding.calls.is_empty()));
        let is_accepted = |call: &Call| accepted.iter().any(|finding| has(finding, call));
        // No fix may make fatal what the team has accepted.
        let is_harmless = &|call: &Call| is_harmless(call) || is_accepted(call);
        let prover = Prover { is_harmless, ..prover };
        if !accepted.is_empty() {
            let rest = lost.iter().copied().filter(|&number| !is_accepted(&calls[number]));
            findings = find(&prover, &Vec::from_iter(rest));
        }

        let mut notes = self.notes(step, leg);
        if sweep.is_given_up() {
            notes.push("not every fix was tried: the limit on runs was reached".to_owned());
        }
        if is_judged {
            // A level must not depend on how much work the proofs have left.
            sweep.limit_work();
        }
        let arrives = &|number| sweep.arrives(number, FAULT);
        let ranking = Ranking { read: self.read, step, leg, script: &sweep.script, arrives };
        let loss = |finding: &Finding| {
            let ranked = finding.calls.iter();
            let ranked = ranked.map(|call| (ceiling.min(ranking.of(finding.cause, call)), call));
            let mut shown = Vec::from_iter(ranked.filter(|(level, _)| *level >= self.least));
            shown.sort_by_key(|(level, call)| (Reverse(*level), call.span.start));
            shown.dedup_by_key(|(_, call)| call.span.start);
            Some(Loss {
                level: shown.first()?.0,
                is_accepted: false,
                cause: finding.cause,
                step: step.spot.clone(),
                calls: shown.iter().map(|(_, call)| lost_call(step, call)).collect(),
                construct: finding.construct.clone().map(|span| place(step, span)),
                notes: notes.clone(),
                fix: None,
            })
        };
        let mended = findings.iter().filter_map(|finding| {
            let loss = loss(finding)?;
            let is_wanted = loss.level > Level::Note
                && finding.cause.intent == Intent::Accident
                && !is_expected(&finding.calls[0]);
            let fix = is_wanted.then(|| self.fix(step, leg, &prover, finding, lost)).flatten();
            Some(Loss { fix, ..loss })
        });
        let noted = |loss: Loss| Loss { level: Level::Note, ..loss }.accepted();
        accepted.iter().filter_map(loss).map(noted).chain(mended).collect()
    }

    /// `finding` with only its accepted calls. `lost` has the start of each call that is lost.
    fn accepted_part(&self, step: &read::Step, finding: &Finding, lost: &[usize]) -> Finding {
        let is_accepted = |call: &&Call| {
            let suspect = call.suspects.iter().find(|suspect| suspect.cause == finding.cause);
            // A comment beside a later call that is lost too speaks of that one alone.
            let construct = suspect.filter(|it| !lost.iter().any(|at| it.span.contains(at)));
            let starts = [call.span.start].into_iter().chain(construct.map(|it| it.span.start));
            let spots = Vec::from_iter(starts.map(|start| step.text.spot(start)));
            self.accepted.covers(finding.cause, &lost_call(step, call).program, &spots)
        };
        let calls = finding.calls.iter().filter(is_accepted).cloned().collect();
        Finding { cause: finding.cause, calls, construct: finding.construct.clone(), fix: None }
    }

    fn fix(
        &self,
        step: &read::Step,
        leg: &Leg,
        prover: &Prover<'_>,
        finding: &Finding,
        lost: &[usize],
    ) -> Option<FileFix> {
        let calls = &prover.sweep.script.calls;
        let targets = Vec::from_iter(lost.iter().copied().filter(|&it| has(finding, &calls[it])));
        let by_text = || self.text_fix(step, leg, finding).filter(|_| !self.has_twin(step));
        let by_host = || {
            step.host_edits.iter().find_map(|edit| self.host_fix(step, leg, prover, edit, &targets))
        };
        // A reviewer names the shell for a pipe, and else mends the text.
        match finding.cause == causes::PIPE {
            true => by_host().or_else(by_text),
            false => by_text().or_else(by_host),
        }
    }

    /// With two languages, a text edit for one would break the other.
    fn has_twin(&self, step: &read::Step) -> bool {
        self.read.steps_at(step).any(|other| other.language() != step.language())
    }

    fn notes(&self, step: &read::Step, leg: &Leg) -> Vec<String> {
        let build = self.shells.find(leg.start.shell).map(|found| found.about(leg.start.shell));
        let mut notes = vec![format!("{} ({})", leg.about, build.unwrap_or_default())];
        if !leg.assumed.is_empty() {
            notes.push(format!("assumed: {}", leg.assumed.join("; ")));
        }
        notes.extend(
            step.tolerated.map(|setting| format!("`{setting}` lets this step fail anyway")),
        );
        notes
    }
}

/// `finding`, and a finding of their own for its calls whose failure only seems to be handled.
fn undeclared_apart(step: &read::Step, finding: Finding) -> impl Iterator<Item = Finding> {
    let is_apart =
        |call: &Call| finding.cause == causes::HANDLED && rank::is_only_tested(&step.text, call);
    let (tested, rest): (Vec<_>, Vec<_>) = finding.calls.iter().cloned().partition(is_apart);
    let construct = tested.first().map(|call| call.suspects[0].span.clone());
    let apart = Finding { cause: causes::SAVED, calls: tested, construct, fix: None };
    [Finding { calls: rest, ..finding }, apart].into_iter().filter(|it| !it.calls.is_empty())
}

fn has(finding: &Finding, call: &Call) -> bool {
    finding.calls.iter().any(|own| own.span == call.span)
}

fn place(step: &read::Step, span: Span) -> Place {
    let (spot, end) = step.text.place(span);
    Place { spot, end }
}

pub fn lost_call(step: &read::Step, call: &Call) -> LostCall {
    let mut written = call.clone();
    for word in &mut written.words {
        // A variable of the host or of make is shown as its author wrote it.
        let source = step.text.written(word.span.clone());
        if source != &step.text[word.span.clone()] && source.contains('$') {
            word.text = source.trim_matches(['"', '\'']).to_owned();
        }
    }
    // One variable may stand for several words.
    written.words.dedup_by(|word, before| word.text == before.text && word.text.contains('$'));
    LostCall {
        place: place(step, call.span.clone()),
        program: written.words[0].text.clone(),
        title: written.title(),
    }
}
