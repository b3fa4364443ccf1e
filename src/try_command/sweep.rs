//! Makes each call of a failing stub fail alone, in one cell.

use std::fmt;

use super::confined::{self, Confined};
use super::{Expectation, Request};
use crate::fault::{Caller, Doubt, Fate, Fault, Sweep};
use crate::finding::Finding;
use crate::fix::Prover;
use crate::judge::{Problem, Status};
use crate::outcome::{Code, Outcome};
use crate::plan::CaseCell;
use crate::process::Finished;
use crate::record::cell::{Cell, FindingEntry, FixEntry};
use crate::run::Runner;
use crate::script::{Call, Goal, Script, edit};
use crate::step::Step;
use crate::text::{find_word, line_at};
use crate::trial::Lab;
use crate::workspace::probe::{self, TraceEntry};

/// What the sweep of a cell found.
#[derive(Default)]
pub struct Swept {
    /// Each with the fault that its first call loses, and what then arrives.
    pub findings: Vec<(Finding, Fault, Outcome)>,
    pub remarks: Vec<Remark>,
    /// The fixes of all the findings, proved together.
    remedy: Option<FixEntry>,
    /// A stub's failure is lost, not only one of `exitwith`.
    loses_stub: bool,
    /// The stubs whose every call was made to fail.
    covered: Vec<String>,
}

/// What a sweep can say without a place in the text.
#[derive(Clone, Debug, PartialEq)]
pub enum Remark {
    /// In a confined run, this call failed alone, and the step ended so.
    Lost {
        stub: String,
        nth: usize,
        args: Vec<String>,
        outcome: Outcome,
    },
    CannotTell {
        stub: String,
        why: String,
    },
}

/// The user, as the host of the step.
pub struct Wanted {
    expectation: Option<Expectation>,
    /// A stub's own code will do as well as the expected one.
    takes_own_code: bool,
}

impl Caller for Wanted {
    fn notices(&self, finished: &Finished, fault: Fault) -> bool {
        let is_own = matches!(fault, Fault::Fails(code) if finished.outcome == Outcome::Exit(code));
        match self.expectation {
            Some(Expectation::Code(code)) => {
                finished.outcome == Outcome::Exit(code) || (is_own && self.takes_own_code)
            }
            Some(Expectation::Nonzero) => !self.succeeds(finished),
            None => is_own,
        }
    }
}

pub fn sweep(
    request: &Request,
    runner: &Runner<'_>,
    lab: &Lab<'_>,
    cell: CaseCell<'_>,
    result: &Cell,
) -> Swept {
    let has_run = result.outcome().is_some_and(|outcome| outcome != Outcome::TimedOut);
    let has_failure = request.stubs.iter().any(|(_, code)| *code != Code(0))
        || result.ran.iter().any(|ran| ran.outcome != Outcome::SUCCESS);
    if !has_run
        || !has_failure
        || result.status == Status::Error
        || request.expect == Some(Expectation::Code(Code(0)))
    {
        return Swept::default();
    }
    let step = runner.step(cell);
    let wanted = Wanted {
        // Where 0 arrives and no code was asked for, any failure is a cure: make has only 2.
        expectation: request
            .expect
            .or((result.code == Some(Code(0)) || step.is_recipe()).then_some(Expectation::Nonzero)),
        takes_own_code: result.expected.is_none(),
    };
    let goal = Goal {
        code: None,
        portable: ["sh", "powershell"].contains(&step.shell.name.as_str()),
        windows_only: cfg!(windows),
    };
    let sweep = Sweep::new(lab, step.clone(), goal, &wanted);
    let mut swept = Swept::default();
    let mut doubts = Vec::new();
    if let Ok(sweep) = &sweep {
        doubts = swept.by_skeleton(request, sweep, result);
    }

    let trace = result.detail.as_ref().map_or(&[][..], |detail| &detail.trace);
    for (stub, code) in request.stubs.iter().filter(|(_, code)| *code != Code(0)) {
        let doubt = match &sweep {
            Err(unread) => Some(unread.to_string()),
            Ok(sweep) if is_hidden(stub, &sweep.script, cell, trace) => {
                Some("it is called from where a skeleton cannot follow".to_owned())
            }
            Ok(_) => doubts.iter().find(|(own, _)| own == stub).map(|(_, doubt)| doubt.to_string()),
        };
        // Where the check has failed already, or is none, no real program need run again.
        let is_settled = request.expect.is_none() || result.expected.is_some() || swept.loses_stub;
        match doubt
            .filter(|_| !is_settled)
            .map(|why| (why, confined::sweep(runner, cell, stub, *code, &wanted)))
        {
            None | Some((_, Confined::Arrives)) => swept.covered.push(stub.clone()),
            Some((_, Confined::Lost(remark))) => swept.remarks.push(remark),
            Some((why, Confined::CannotTell(more))) => {
                swept.remarks.push(Remark::CannotTell {
                    stub: stub.clone(),
                    why: format!("{why}, and {more}"),
                });
            }
        }
    }
    swept
}

/// The failing stub that `call` starts, or `exitwith`, and its code.
fn stand_in<'r>(request: &'r Request, call: &Call) -> Option<(&'r str, Code)> {
    let stub = request
        .stubs
        .iter()
        .find(|(stub, _)| call.starts(stub))
        .map(|(stub, code)| (stub.as_str(), *code));
    let probe = || {
        Some((probe::NAME, call.words.get(1)?.text.parse().ok()?))
            .filter(|_| call.starts(probe::NAME))
    };
    stub.or_else(probe).filter(|(_, code)| *code != Code(0))
}

/// Whether `stub` may have a call that is not among those of `script`.
fn is_hidden(stub: &str, script: &Script, cell: CaseCell<'_>, trace: &[TraceEntry]) -> bool {
    let name = probe::program_name(stub.as_ref());
    let calls: Vec<_> = script.calls.iter().filter(|call| call.starts(stub)).collect();
    let is_explained = |entry: &TraceEntry| {
        calls.iter().any(|call| {
            let arguments = call
                .words
                .iter()
                .skip_while(|word| probe::program_name(word.text.as_ref()) != name)
                .skip(1);
            let written = arguments
                .take_while(|word| !word.dynamic && !word.text.contains(['*', '?', '{', '~']));
            let written: Vec<_> = written.map(|word| &word.text).collect();
            entry.args.iter().take(written.len()).eq(written)
        })
    };
    let mut entries = trace.iter().filter(|entry| entry.program == stub || entry.program == name);
    let is_named = |text: &str| find_word(text, &name).next().is_some();
    let mut elsewhere =
        script.calls.iter().filter(|call| !call.starts(stub)).flat_map(|call| &call.words);
    calls.is_empty()
        || !entries.all(is_explained)
        || elsewhere.any(|word| {
            is_named(&word.text)
                && probe::program_name(word.text.split(' ').next().unwrap_or_default().as_ref())
                    == name
        })
        || script.calls.iter().any(|call| call.words[0].dynamic)
        || script
            .opaque
            .iter()
            .any(|opaque| opaque.bears_on_all || is_named(&cell.text[opaque.span.clone()]))
        || cell.case.inputs().any(|(_, bytes, _)| is_named(&String::from_utf8_lossy(bytes)))
}

impl Swept {
    /// Gives the stubs for which a skeleton cannot tell.
    fn by_skeleton(
        &mut self,
        request: &Request,
        sweep: &Sweep<'_>,
        result: &Cell,
    ) -> Vec<(String, Doubt)> {
        // `exitwith` has its code written out, so only a code that did not arrive is explained.
        let has_arrived = request.intent(result) == result.code;
        let mut lost = Vec::new();
        let mut doubts = Vec::new();
        for (number, call) in sweep.script.calls.iter().enumerate() {
            let Some((name, code)) =
                stand_in(request, call).filter(|(name, _)| *name != probe::NAME || !has_arrived)
            else {
                continue;
            };
            // A slice takes the rest of the step to be able to succeed.
            let control = sweep.whole().check_control();
            match control.map_or_else(Fate::CannotTell, |()| sweep.fate(number, Fault::Fails(code)))
            {
                Fate::Arrives(_) => {}
                Fate::Lost(_) => {
                    lost.push(number);
                    self.loses_stub |= name != probe::NAME;
                }
                Fate::CannotTell(doubt) => doubts.push((name.to_owned(), doubt)),
            }
        }
        self.explain(request, sweep, &lost);
        // No edit passes the code on, so perhaps one can turn every failure into it.
        let code = request
            .intent(result)
            .filter(|_| request.expect != Some(Expectation::Nonzero))
            .unwrap_or(Code(1));
        if !lost.is_empty()
            && self.remedy.is_none()
            && let Ok(mapping) = Sweep::new(
                sweep.lab,
                sweep.step.clone(),
                Goal { code: Some(code), ..sweep.goal },
                sweep.caller,
            )
        {
            let mut other = Self::default();
            other.explain(request, &mapping, &lost);
            if other.remedy.is_some() {
                self.findings = other.findings;
                self.remedy = other.remedy;
            }
        }
        doubts
    }

    fn explain(&mut self, request: &Request, sweep: &Sweep<'_>, lost: &[usize]) {
        let fault =
            |call: &Call| Fault::Fails(stand_in(request, call).map_or(Code(1), |(_, code)| code));
        let prover = Prover { sweep, fault: &fault, is_harmless: &|_| false, fit: &Some };
        for finding in prover.findings(lost) {
            let first = lost
                .iter()
                .find(|&&number| sweep.script.calls[number].span == finding.calls[0].span);
            let fault = fault(&finding.calls[0]);
            if let Some(Fate::Lost(outcome)) = first.map(|&number| sweep.fate(number, fault)) {
                self.findings.push((finding, fault, outcome));
            }
        }
        let fixes: Option<Vec<_>> =
            self.findings.iter().map(|(finding, ..)| finding.fix.as_ref()).collect();
        let text = fixes.and_then(|fixes| {
            edit::apply(&sweep.step.text, fixes.into_iter().flat_map(|fix| &fix.edits))
        });
        if let (Some(text), Some(&call)) = (text, lost.first()) {
            self.remedy =
                remedy(&prover, sweep.step.with_text(text), lost, fault(&sweep.script.calls[call]));
        }
    }

    /// Puts what was found in the record's cell. It changes the status only of a check.
    pub(super) fn apply(&self, request: &Request, cell: &mut Cell) {
        cell.fix = self.remedy.clone().map(Box::new);
        cell.findings = self
            .findings
            .iter()
            .map(|(finding, ..)| FindingEntry::new(finding, &request.text))
            .collect();
        if request.expect.is_none() || !matches!(cell.status, Status::Pass | Status::Fail) {
            return;
        }
        self.excuse_unreached(request, cell);
        for (finding, fault, outcome) in self.findings.iter().filter(|_| self.loses_stub) {
            for call in &finding.calls {
                let (line, program) =
                    (line_at(&request.text, call.span.start), &call.words[0].text);
                cell.problems.push(format!(
                    "line {line}: when only {program} {fault} there, the step {} [{}]",
                    outcome.phrase(),
                    finding.cause.id
                ));
            }
        }
        cell.problems.extend(self.remarks.iter().map(ToString::to_string));
        if self.loses_stub
            || self.remarks.iter().any(|remark| matches!(remark, Remark::Lost { .. }))
        {
            cell.status = Status::Fail;
        } else if cell.status == Status::Pass && !self.remarks.is_empty() {
            cell.status = Status::Error;
        }
    }

    /// A stub need not have run if another's failure ended the step, and the sweep has failed it.
    fn excuse_unreached(&self, request: &Request, cell: &mut Cell) {
        let has_failed = cell.ran.iter().any(|ran| ran.outcome != Outcome::SUCCESS);
        let is_as_expected = cell.expected.is_none()
            && !cell.timed_out
            && (request.expect != Some(Expectation::Nonzero) || cell.code != Some(Code(0)));
        let Some(detail) = cell.detail.as_ref().filter(|_| has_failed && is_as_expected) else {
            return;
        };
        let is_excused = |problem: &Problem| matches!(problem, Problem::StubDidNotRun(stub, _) if self.covered.contains(stub));
        if detail.problems.iter().all(is_excused) {
            cell.problems.clear();
            cell.status = Status::Pass;
        }
    }
}

/// `edited` as a record holds it, if it is a fix for all of `lost`.
fn remedy<'a>(
    prover: &Prover<'a>,
    edited: Step<'a>,
    lost: &[usize],
    fault: Fault,
) -> Option<FixEntry> {
    if !prover.proves(edited.clone(), lost) {
        return None;
    }
    let (after, numbers) = prover.compare(edited)?;
    let outcome = |fault| match after.whole().fate(numbers[lost[0]], fault) {
        Fate::Arrives(outcome) | Fate::Lost(outcome) => Some(outcome),
        Fate::CannotTell(_) => None,
    };
    Some(FixEntry {
        failing: outcome(fault)?,
        missing: outcome(Fault::Missing)?,
        text: after.step.text,
    })
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lost { stub, nth, args, outcome } => {
                let call = [std::slice::from_ref(stub), args].concat().join(" ");
                write!(
                    f,
                    "when only call {nth} of {stub} fails (`{call}`), the step {}",
                    outcome.phrase()
                )
            }
            Self::CannotTell { stub, why } => {
                write!(f, "cannot tell what happens when only one call of {stub} fails: {why}")
            }
        }
    }
}
