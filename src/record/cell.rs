//! One cell of a record.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::Place;
use crate::finding::Finding;
use crate::judge::complaint::Complaint;
use crate::judge::{Problem, Status, UNSETTLED};
use crate::os::Os;
use crate::outcome::{Code, Outcome, Signal, Verdict};
use crate::quote;
use crate::text::line_at;
use crate::workspace::probe::TraceEntry;

/// What one process of a real shell gave, and how that was judged.
///
/// Its output is not stored: it could hold paths and secrets, and it varies between runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct Cell {
    /// The id of its case.
    pub case: String,
    /// The name of its shell.
    pub shell: String,
    /// The version that the shell told.
    pub version: String,
    /// How the text reached the shell.
    pub via: String,
    /// How it was judged.
    pub status: Status,
    /// The exit code. Null after a signal or a timeout, or if it did not run.
    #[cfg_attr(feature = "cli", schemars(with = "Option<i32>"))]
    pub(crate) code: Option<Code>,
    /// The signal that killed the shell.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) signal: Option<Signal>,
    /// Its time ran out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) timed_out: bool,
    /// For a hook row, what the host does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// The runs of `exitwith` and of stubs, sorted, since a pipeline's stages end in any order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) ran: Vec<TraceEntry>,
    /// What the matrix claimed, if the cell gave something else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) expected: Option<Answer>,
    /// What else was wrong, or why it did not run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) problems: Vec<String>,
    /// The matrix's reason for this outcome.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) why: Option<String>,
    /// From `try`: a rewrite of the text that was seen to keep the code that this cell lost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fix: Option<Box<FixEntry>>,
    /// From `try`: the calls whose failure is lost when each fails alone, by cause.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) findings: Vec<FindingEntry>,
    /// A hash of the text, files, stubs and variables that it ran with.
    #[serde(default)]
    pub(crate) hash: String,
    #[serde(skip)]
    pub(crate) detail: Option<Box<Detail>>,
}

/// A rewritten text, which gave 0 when the program succeeded.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct FixEntry {
    /// The text.
    pub text: String,
    /// What it gave when the program failed.
    pub failing: Outcome,
    /// What it gave when the program was missing.
    pub missing: Outcome,
}

/// The calls of a text that lose their failure by one cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct FindingEntry {
    /// The id of the cause.
    pub cause: String,
    /// The calls.
    pub calls: Vec<CallEntry>,
}

/// One place where a program is started.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct CallEntry {
    /// Its line, from 1.
    pub line: usize,
    /// The program, as it is written.
    pub program: String,
}

impl FindingEntry {
    /// `text` is that of the finding's step.
    pub fn new(finding: &Finding, text: &str) -> Self {
        let calls = finding.calls.iter().map(|call| CallEntry {
            line: line_at(text, call.span.start),
            program: call.words[0].text.clone(),
        });
        Self { cause: finding.cause.id.to_owned(), calls: calls.collect() }
    }
}

/// What is shown of a cell straight after its run, and never stored.
#[derive(Clone, Debug, Default)]
pub struct Detail {
    /// What the shell calls the via.
    pub label: Option<String>,
    /// The line of the claim, or else of the case.
    pub place: Option<Place>,
    /// The runs of the probe and of stand-ins, as they ended.
    pub trace: Vec<TraceEntry>,
    /// What the cell's `problems` say in sentences, for a report that treats kinds differently.
    pub problems: Vec<Problem>,
    /// What exited with what, and what came of it.
    pub story: Vec<String>,
    pub stdout: String,
    pub stderr: String,
    /// Looked for only in a cell that did not pass.
    pub complaint: Complaint,
    /// Commands that run the cell again.
    pub repeat: Vec<String>,
}

/// An outcome, or for a hook row a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Answer {
    Outcome(Outcome),
    Verdict(Verdict),
}

impl Cell {
    /// A cell that has not run.
    pub(crate) fn new(case: &str, shell: &str, version: &str, via: &str) -> Self {
        Self {
            case: case.to_owned(),
            shell: shell.to_owned(),
            version: version.to_owned(),
            via: via.to_owned(),
            status: Status::Error,
            code: None,
            signal: None,
            timed_out: false,
            verdict: None,
            ran: Vec::new(),
            expected: None,
            problems: Vec::new(),
            why: None,
            fix: None,
            findings: Vec::new(),
            hash: String::new(),
            detail: None,
        }
    }

    /// How the shell ended. `None` if it did not run.
    pub fn outcome(&self) -> Option<Outcome> {
        let timed_out = self.timed_out.then_some(Outcome::TimedOut);
        self.code.map(Outcome::Exit).or(self.signal.map(Outcome::Signal)).or(timed_out)
    }

    pub(crate) fn observed(&mut self, outcome: Outcome, trace: &[TraceEntry]) {
        self.ran = trace.to_vec();
        self.ran.sort();
        self.ran.dedup();
        match outcome {
            Outcome::Exit(code) => self.code = Some(code),
            Outcome::Signal(signal) => self.signal = Some(signal),
            Outcome::TimedOut => self.timed_out = true,
        }
    }

    pub(crate) fn answer(&self) -> Option<Answer> {
        self.verdict.map(Answer::Verdict).or(self.outcome().map(Answer::Outcome))
    }

    /// Its answer, or its status if it gave none.
    pub(crate) fn value(&self) -> String {
        self.answer().map_or_else(|| self.status.to_string(), |answer| answer.to_string())
    }

    /// Whether it was held to a claim, whatever came of that.
    pub(crate) fn was_tried(&self) -> bool {
        !matches!(self.status, Status::Skip | Status::Unverified)
    }

    pub(crate) fn is_red(&self) -> bool {
        matches!(self.status, Status::Fail | Status::Error)
    }

    /// Why its answer may not be that of its text, as when a file was not copied in.
    pub(crate) fn mishap(&self) -> Option<&str> {
        let complained = Problem::Complained.to_string();
        let mut problems = self.problems.iter().map(String::as_str);
        match self.status {
            Status::Error if self.problems.is_empty() => Some("it could not be judged"),
            Status::Error => problems.find(|problem| !problem.starts_with(UNSETTLED)),
            _ => problems.find(|problem| *problem == complained),
        }
    }

    /// "pwsh 7.6.6".
    pub(crate) fn build(&self) -> String {
        build_title(&self.shell, &self.version)
    }
}

/// "pwsh 7.6.6", or the name alone if there is no version.
pub fn build_title(shell: &str, version: &str) -> String {
    format!("{shell} {version}").trim_end().to_owned()
}

/// The command that runs one cell, with these values of `--shell` and `--matrix`.
pub fn command(os: Os, case: &str, via: &str, shell: Option<&str>, matrix: Option<&str>) -> String {
    let mut words = vec!["exitproof", "run", "--exact"];
    for (option, value) in [("--shell", shell), ("--via", Some(via)), ("--matrix", matrix)] {
        words.extend(value.into_iter().flat_map(|value| [option, value]));
    }
    words.extend(case.starts_with('-').then_some("--"));
    words.push(case);
    quote::command_line(os, &words)
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Outcome(outcome) => outcome.fmt(f),
            Self::Verdict(verdict) => verdict.fmt(f),
        }
    }
}
