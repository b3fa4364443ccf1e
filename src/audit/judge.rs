//! Judges one step on one of its legs.

use std::path::PathBuf;

use super::accept::Accepted;
use super::rank::{self, Level};
use super::read::Read;
use super::read::leg::Leg;
use super::read::step::{self as read, Unjudged};
use super::remedy::for_host;
use super::report::{Loss, LostCall, Place, Report};
use super::shells::Shells;
use crate::error::Result;
use crate::fault::{AnyFailure, Doubt, Fate, Fault, Sweep};
use crate::finding::Intent;
use crate::fix::Prover;
use crate::os::Os;
use crate::outcome::Code;
use crate::script::edit::Edit;
use crate::script::{Call, Goal, Language, Span};
use crate::step::Step;
use crate::trial::{Lab, Unread};

pub(super) const FAULT: Fault = Fault::Fails(Code(1));

/// A code to which no tool gives a meaning of its own.
const RARE_FAULT: Fault = Fault::Fails(Code(97));

pub struct Judge<'a> {
    pub read: &'a Read,
    pub shells: &'a Shells<'a>,
    pub lab: &'a Lab<'a>,
    pub accepted: &'a Accepted<'a>,
    /// The files and folders that the user named, with no links in them.
    pub audited: &'a [PathBuf],
    /// The lowest level that is reported.
    pub least: Level,
}

/// A fix must run wherever the step does, and `sh` and 5.1 are not the same everywhere.
pub fn goal(step: &read::Step) -> Goal {
    let is_bare = |leg: &Leg| !["bash", "zsh", "pwsh"].contains(&leg.start.shell);
    Goal {
        code: None,
        portable: step.language() == Language::PowerShell || step.legs.iter().any(is_bare),
        windows_only: step.legs.iter().all(|leg| leg.os == Os::Windows),
    }
}

impl Judge<'_> {
    /// Gives `work` the text as a step of the engine, launched as on `leg`.
    pub fn launched<T>(
        &self,
        text: &str,
        leg: &Leg,
        work: impl FnOnce(Step<'_>) -> T,
    ) -> Result<T> {
        let found = self.shells.find(leg.start.shell)?;
        let launch = &leg.start.launch();
        Ok(work(Step {
            text: text.to_owned(),
            shell: found.shell,
            path: &found.build.path,
            launch,
        }))
    }

    /// The part of the report that is about `step` on `leg`.
    pub fn judge(&self, step: &read::Step, leg: &Leg) -> Report {
        let mut report = Report::default();
        let judged = self.launched(&step.text, leg, |launched| {
            let sweep = Sweep::new(self.lab, launched, goal(step), &AnyFailure);
            match sweep {
                Ok(sweep) => self.sweep(step, leg, &sweep, &mut report),
                Err(Unread::Failed(error)) => report.errors.push(error),
                Err(Unread::Syntax(error)) => {
                    let spot = step.text.spot(error.offset.min(step.text.len()));
                    report.unjudged.push(Unjudged { spot, why: Unread::Syntax(error).to_string() });
                }
                Err(unread) => report
                    .unjudged
                    .push(Unjudged { spot: step.spot.clone(), why: unread.to_string() }),
            }
        });
        if let Err(error) = judged {
            report.errors.push(error);
            report.unjudged.push(Unjudged {
                spot: step.spot.clone(),
                why: format!("{} is missing", leg.start.shell),
            });
        }
        report
    }

    fn sweep(&self, step: &read::Step, leg: &Leg, sweep: &Sweep<'_>, report: &mut Report) {
        // A script gets a leg that is not its own only from a step that is not foreign.
        let is_foreign = rank::is_foreign(&step.spot.file, self.audited) && step.legs.contains(leg);
        let ceiling = if is_foreign { Level::Note } else { rank::of_step(step, leg) };
        let is_shown = |call: &Call| {
            let is_declared = call
                .suspects
                .first()
                .is_some_and(|suspect| suspect.cause.intent == Intent::Declared);
            let level = if is_declared { Level::Note } else { ceiling.min(rank::of_call(call)) };
            level >= self.least && !step.text.is_added(call.span.start)
        };
        let shown = sweep.script.calls.iter().enumerate().filter(|(_, call)| is_shown(call));
        sweep.limit_work();
        let wish = sweep.foresee(shown.clone().map(|(number, _)| (number, FAULT)));
        let mut lost = Vec::new();
        for (number, call) in shown {
            match sweep.fate(number, FAULT) {
                Fate::Lost(_) => lost.push(number),
                Fate::Arrives(_) if let Some(why) = reservation(step, sweep, number) => {
                    report.doubts.push(Unjudged { spot: step.text.spot(call.span.start), why });
                }
                // A step that never ends does not pass.
                Fate::Arrives(_) | Fate::CannotTell(Doubt::Endless) => {}
                Fate::CannotTell(Doubt::Failed(error)) => return report.errors.push(error),
                Fate::CannotTell(Doubt::TooMuchWork) => {}
                Fate::CannotTell(doubt @ Doubt::NoControl) => {
                    return report
                        .unjudged
                        .push(Unjudged { spot: step.spot.clone(), why: doubt.to_string() });
                }
                Fate::CannotTell(doubt) => {
                    let why =
                        format!("cannot tell what a failure of `{}` does: {doubt}", call.title());
                    report.doubts.push(Unjudged { spot: step.text.spot(call.span.start), why });
                }
            }
            // What has been found so far is still reported.
            if sweep.is_given_up() {
                let why = format!("from this call on, {}", Doubt::TooMuchWork);
                report.unjudged.push(Unjudged { spot: step.text.spot(call.span.start), why });
                break;
            }
        }
        drop(wish);
        report.judged = usize::from(!sweep.is_given_up());
        for opaque in sweep.script.opaque.iter().filter(|_| ceiling >= self.least) {
            let why = opaque.why.to_owned();
            report.doubts.push(Unjudged { spot: step.text.spot(opaque.span.start), why });
        }

        // With two languages, a text edit for one would break the other.
        let has_twin = || {
            let later = self.read.steps.partition_point(|other| other.spot.key() < step.spot.key());
            let mut here = self.read.steps[later..]
                .iter()
                .take_while(|other| other.spot.key() == step.spot.key());
            here.any(|other| other.language() != step.language())
        };
        let fit = |edits: Vec<Edit>| {
            Some(step.text.fit(&for_host(step, edits)?))
                .filter(|edits| step.text.file_edits(edits).is_ok())
        };
        let prover = Prover { sweep, fault: &|_| FAULT, is_harmless: &rank::may_fail, fit: &fit };
        let findings = prover.findings(&lost);
        if findings.is_empty() {
            return;
        }
        let mut notes = self.notes(step, leg);
        if sweep.is_given_up() {
            notes.push("not every fix was tried: the limit on runs was reached".to_owned());
        }
        if report.judged > 0 {
            // A level must not depend on how much work the proofs have left.
            sweep.limit_work();
        }
        let arrives = &|number| sweep.arrives(number, FAULT);
        let ranking = rank::Ranking { read: self.read, step, leg, script: &sweep.script, arrives };
        for finding in findings {
            let level = |call: &Call| ceiling.min(ranking.of(finding.cause, call));
            let construct = finding.construct.clone().map(|span| place(step, span));
            let shown = finding.calls.iter().filter(|call| level(call) >= self.least);
            let (accepted, mut calls): (Vec<_>, Vec<_>) = shown.partition(|call| {
                let own = step.text.spot(call.span.start);
                let spots: Vec<_> =
                    [&own].into_iter().chain(construct.iter().map(|place| &place.spot)).collect();
                self.accepted.covers(finding.cause, &lost_call(step, call).program, &spots)
            });
            let loss = |level, calls: Vec<&Call>| Loss {
                level,
                is_accepted: false,
                cause: finding.cause,
                step: step.spot.clone(),
                calls: calls.into_iter().map(|call| lost_call(step, call)).collect(),
                construct: construct.clone(),
                notes: notes.clone(),
                fix: None,
            };
            if !accepted.is_empty() {
                report.losses.push(loss(Level::Note, accepted).accepted());
            }
            calls.sort_by_cached_key(|call| (std::cmp::Reverse(level(call)), call.span.start));
            calls.dedup_by_key(|call| call.span.start);
            let Some(level) = calls.first().map(|call| level(call)) else { continue };
            let targets: Vec<_> = lost
                .iter()
                .copied()
                .filter(|&number| {
                    finding.calls.iter().any(|call| call.span == sweep.script.calls[number].span)
                })
                .collect();
            let by_text = || self.text_fix(step, leg, &finding).filter(|_| !has_twin());
            let by_host = || {
                step.host_edits
                    .iter()
                    .find_map(|edit| self.host_fix(step, leg, &prover, edit, &targets))
            };
            // A reviewer names the shell for a pipe, and else mends the text.
            let fix = match finding.cause.id {
                _ if level == Level::Note || finding.cause.intent != Intent::Accident => None,
                "pipe-without-pipefail" => by_host().or_else(by_text),
                _ => by_text().or_else(by_host),
            };
            report.losses.push(Loss { fix, ..loss(level, calls) });
        }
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

/// Why a call whose fault arrives may still hide a failure.
fn reservation(step: &read::Step, sweep: &Sweep<'_>, number: usize) -> Option<String> {
    let call = &sweep.script.calls[number];
    let written = step.text.written(call.span.clone());
    if call.words.len() == 1 && written.starts_with("${{") && written.ends_with("}}") {
        return Some("the commands that this expression stands for are not followed".to_owned());
    }
    let compares = step.language() == Language::Posix && sweep.tells_codes_apart(number);
    let is_lost = compares && matches!(sweep.fate(number, RARE_FAULT), Fate::Lost(_));
    is_lost
        .then(|| format!("the step fails when `{}` exits 1, but not for every code", call.title()))
}

fn place(step: &read::Step, span: Span) -> Place {
    let (spot, end) = step.text.place(span);
    Place { spot, end }
}

fn lost_call(step: &read::Step, call: &Call) -> LostCall {
    let mut written = call.clone();
    for word in &mut written.words {
        // A variable of the host or of make is shown as its author wrote it.
        let source = step.text.written(word.span.clone());
        if source != &step.text[word.span.clone()] && source.contains('$') {
            word.text = source.trim_matches(['"', '\'']).to_owned();
        }
    }
    LostCall {
        place: place(step, call.span.clone()),
        program: written.words[0].text.clone(),
        title: written.title(),
    }
}
