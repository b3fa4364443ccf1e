//! Compares an observation with what the matrix claims.
//!
//! [`Claims`] holds all that is claimed of one cell, and judging it gives a [`Status`] and typed
//! [`Problem`]s. Nothing here starts a process or reads a file, and a claim that the observation
//! cannot settle never passes.

pub mod complaint;
mod problem;

use std::path::Path;

use serde::{Deserialize, Serialize};

use self::complaint::{Complaint, is_explained};
pub use self::problem::{Problem, Stream, UNSETTLED, Written};
use crate::matrix::File;
use crate::matrix::rule::{Printed, Rule};
use crate::observe::Observation;
use crate::os::Os;
use crate::outcome::{Code, Outcome};
use crate::plan::CaseCell;
use crate::process::Finished;
use crate::text::{find_word, without_colour};
use crate::workspace::probe::{self, TraceEntry};

/// How a cell was judged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It did what the matrix claims.
    Pass,
    /// It did something else, or timed out.
    Fail,
    /// It ran, and no rule claims an outcome for it.
    Unverified,
    /// It needs a program that is missing.
    Skip,
    /// It could not be run or judged.
    Error,
}

/// All that a case and the rule that selects one of its cells claim of that cell.
#[derive(Clone, Copy)]
pub struct Claims<'m> {
    pub cell: CaseCell<'m>,
    pub rule: Option<&'m Rule>,
    /// The file in which the case stands.
    pub file: &'m File,
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Has,
    Lacks,
}

impl<'m> Claims<'m> {
    pub fn outcome(self) -> Option<Outcome> {
        self.rule?.outcome()
    }

    /// Whether the matrix writes out a claim on the output, the probe or a stub that can fail
    /// this cell.
    pub fn go_beyond_outcome(self) -> bool {
        let streams = [Stream::Stdout, Stream::Stderr];
        let written = self.probe().is_some()
            || self.unreached().next().is_some()
            || streams.into_iter().any(|stream| !self.on(stream).is_empty());
        written && self.are_binding()
    }

    /// `unheard` gives the complaint that is not in the output, and is asked only if that matters.
    pub fn judge(
        self,
        observation: &Observation,
        unheard: impl FnOnce() -> Complaint,
    ) -> (Status, Vec<Problem>) {
        let Observation { finished, trace, .. } = observation;
        if finished.outcome == Outcome::TimedOut {
            return (Status::Fail, Vec::new());
        }
        let mut problems = self.check_trace(trace);
        problems.extend(self.check_output(Stream::Stdout, finished));
        problems.extend(self.check_output(Stream::Stderr, finished));

        let holds = match self.written() {
            Written::InMatrix => self.outcome() == Some(finished.outcome),
            // `--expect nonzero` claims no one code.
            Written::AsArguments => self.outcome().is_none_or(|own| own == finished.outcome),
        };
        if holds && problems.is_empty() {
            problems.extend(self.accident(finished, unheard));
        }

        let status = match self.outcome() {
            Some(expected) if expected != finished.outcome => Status::Fail,
            Some(_) if problems.is_empty() => Status::Pass,
            None if problems.is_empty() || !self.are_binding() => Status::Unverified,
            _ if problems.iter().all(Problem::leaves_doubt) => Status::Error,
            _ => Status::Fail,
        };
        (status, problems)
    }

    /// Why a cell whose claims all hold may hold them by accident.
    fn accident(self, finished: &Finished, unheard: impl FnOnce() -> Complaint) -> Option<Problem> {
        let case = self.cell.case;
        if is_explained(case, self.rule) {
            return None;
        }
        let is_unsearched =
            finished.stdout.may_hide_complaint() || finished.stderr.may_hide_complaint();
        let (complaint, problem) = match Complaint::of(finished) {
            Complaint::Flooded if is_unsearched && self.written() == Written::InMatrix => {
                return Some(Problem::Unsearched);
            }
            Complaint::Silent | Complaint::Flooded => (unheard(), None),
            complaint => (complaint, Some(Problem::Complained)),
        };
        let line = complaint.unforeseen(case, self.rule)?;
        match (self.written(), &complaint) {
            (Written::AsArguments, Complaint::Unparsed(_)) => Some(Problem::DoesNotParse),
            // `try` is how people ask what happens when a program is missing.
            (Written::AsArguments, _) => None,
            (Written::InMatrix, _) => problem.or_else(|| Some(Problem::Unheard(line.to_owned()))),
        }
    }

    /// With no code claimed, two kinds of case claim nothing else either: that of `try`, which
    /// then only looks, and one that was measured on another system.
    fn are_binding(self) -> bool {
        let measured_here = self.file.measured_on.is_none_or(|os| os.covers(Os::CURRENT));
        self.outcome().is_some() || (measured_here && self.written() == Written::InMatrix)
    }

    pub fn written(self) -> Written {
        if self.file.source.is_arguments() { Written::AsArguments } else { Written::InMatrix }
    }

    fn probe(self) -> Option<bool> {
        self.rule.and_then(|rule| rule.probe).or(self.cell.case.probe)
    }

    fn unreached(self) -> impl Iterator<Item = &'m String> {
        let of_rule = self.rule.into_iter().flat_map(|rule| rule.unreached.iter());
        self.cell.case.unreached.iter().chain(of_rule)
    }

    fn check_trace(self, trace: &[TraceEntry]) -> Vec<Problem> {
        if self.probe() == Some(false) {
            return if trace.is_empty() { Vec::new() } else { vec![Problem::ProbeRan] };
        }
        let mut problems = Vec::new();
        let mut has_reachable_stub = false;
        for (stub, &code) in &self.cell.case.stubs {
            let ran = trace.iter().any(|entry| self.is_run_of(entry, stub, code));
            if self.unreached().any(|name| name == stub) {
                if ran {
                    problems.push(Problem::StubRan(stub.clone()));
                }
                continue;
            }
            has_reachable_stub = true;
            if !ran && code != Code(0) {
                problems.push(Problem::StubDidNotRun(stub.clone(), self.written()));
            }
        }
        let names_probe = find_word(&self.cell.text.to_lowercase(), probe::NAME).next().is_some();
        let must_run = self.probe() == Some(true) || has_reachable_stub || names_probe;
        if must_run && trace.is_empty() {
            return vec![Problem::ProbeDidNotRun];
        }
        problems
    }

    /// A script leaves the stub's name as it was written, and a native stand-in only its file's name.
    fn is_run_of(self, entry: &TraceEntry, stub: &str, code: Code) -> bool {
        let is_named = match self.cell.case.stubs.contains_key(&entry.program) {
            true => entry.program == stub,
            false => entry.program == probe::program_name(Path::new(stub)),
        };
        is_named && entry.outcome == Outcome::Exit(code)
    }

    /// The rule's claims add to the case's. Only its opposite, word for word, withdraws one.
    fn on(self, stream: Stream) -> Vec<(Wanted, &'m str)> {
        let case = self.cell.case;
        let (of_case, of_rule) = match stream {
            Stream::Stdout => (&case.stdout, self.rule.map(|rule| &rule.stdout)),
            Stream::Stderr => (&case.stderr, self.rule.map(|rule| &rule.stderr)),
        };
        let of_rule = listed(of_rule.and_then(Option::as_deref));
        let mut claims = listed(of_case.as_deref());
        claims.retain(|(_, text)| !of_rule.iter().any(|(_, again)| again == text));
        claims.extend(of_rule);
        claims
    }

    fn check_output(self, stream: Stream, finished: &Finished) -> Vec<Problem> {
        let claims = self.on(stream);
        if claims.is_empty() {
            return Vec::new();
        }
        let output = match stream {
            Stream::Stdout => &finished.stdout,
            Stream::Stderr => &finished.stderr,
        };
        // With one kind of line end, one claim serves every OS.
        let raw = output.text().replace("\r\n", "\n");
        let seen = without_colour(&raw);
        let mut problems = Vec::new();
        for (wanted, text) in claims {
            // A claim about a colour code or a bell could never be found in what a person sees.
            let printed = if without_colour(text) == text { &seen } else { &raw };
            let found = printed.contains(&text.replace("\r\n", "\n"));
            let text = text.to_owned();
            problems.push(match (wanted, found) {
                (Wanted::Has, true) => continue,
                (Wanted::Lacks, true) => Problem::Has(stream, text),
                _ if output.is_cut() => Problem::Flooded(stream, text),
                _ if finished.left_open => Problem::CutOff(stream, text),
                (Wanted::Has, false) => Problem::Lacks(stream, text),
                (Wanted::Lacks, false) => continue,
            });
        }
        problems
    }
}

fn listed(printed: Option<&Printed>) -> Vec<(Wanted, &str)> {
    let Some(Printed { has, lacks }) = printed else { return Vec::new() };
    let has = has.iter().map(|text| (Wanted::Has, text.as_str()));
    has.chain(lacks.iter().map(|text| (Wanted::Lacks, text.as_str()))).collect()
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}
