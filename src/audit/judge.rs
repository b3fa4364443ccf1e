//! Judges one step on one of its legs.

use std::path::PathBuf;

use super::accept::Accepted;
use super::rank::{self, Level};
use super::read::Read;
use super::read::leg::Leg;
use super::read::step::{self as read, Unjudged};
use super::report::Report;
use super::shells::Shells;
use crate::error::Result;
use crate::fault::{AnyFailure, Doubt, Fate, Fault, Sweep};
use crate::finding::Intent;
use crate::os::Os;
use crate::outcome::Code;
use crate::script::{Call, Goal, Language};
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
                .is_some_and(|suspect| suspect.cause.intent == Intent::Declared)
                && !rank::is_only_tested(&step.text, call);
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
        report.losses = self.losses(step, leg, sweep, ceiling, &lost);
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
