//! Compares an observation with what the matrix claims.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::matrix::rule::{Printed, Rule};
use crate::observe::Observation;
use crate::outcome::Outcome;
use crate::plan::CaseCell;
use crate::process::capture::{Captured, KEPT};
use crate::text::find_word;
use crate::workspace::probe;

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

/// Every way in which a cell can fall short, but for its outcome.
#[derive(Debug, PartialEq)]
pub enum Problem<'m> {
    /// A syntax error or a missing program can give the expected code by accident.
    ProbeDidNotRun,
    ProbeRan,
    Lacks(&'static str, &'m str),
    Has(&'static str, &'m str),
    /// The text may have been in the part of a flood that was not kept.
    Unseen(&'static str, &'m str),
}

pub fn judge<'m>(
    cell: CaseCell<'m>,
    rule: Option<&'m Rule>,
    observation: &Observation,
) -> (Status, Vec<Problem<'m>>) {
    let Observation { finished, trace } = observation;
    if finished.outcome == Outcome::TimedOut {
        return (Status::Fail, Vec::new());
    }
    let case = cell.case;
    let named = || find_word(&cell.text.to_lowercase(), probe::NAME).next().is_some();
    let implied = || (!case.stubs.is_empty() || named()).then_some(true);
    let mut problems = match rule.and_then(|rule| rule.probe).or(case.probe).or_else(implied) {
        Some(true) if trace.is_empty() => vec![Problem::ProbeDidNotRun],
        Some(false) if !trace.is_empty() => vec![Problem::ProbeRan],
        _ => Vec::new(),
    };
    let stdout = rule.and_then(|rule| rule.stdout.as_deref()).or(case.stdout.as_deref());
    let stderr = rule.and_then(|rule| rule.stderr.as_deref()).or(case.stderr.as_deref());
    problems
        .extend(stdout.into_iter().flat_map(|claims| check("stdout", claims, &finished.stdout)));
    problems
        .extend(stderr.into_iter().flat_map(|claims| check("stderr", claims, &finished.stderr)));

    let status = match rule.and_then(Rule::outcome) {
        None => Status::Unverified,
        Some(expected) if expected != finished.outcome => Status::Fail,
        Some(_) if problems.is_empty() => Status::Pass,
        Some(_) if problems.iter().all(|p| matches!(p, Problem::Unseen(..))) => Status::Error,
        Some(_) => Status::Fail,
    };
    (status, problems)
}

fn check<'m>(stream: &'static str, claims: &'m Printed, output: &Captured) -> Vec<Problem<'m>> {
    // One claim serves every OS.
    let printed = output.text().replace("\r\n", "\n");
    let wanted = claims.has.iter().map(|text| (text, true));
    let claims = wanted.chain(claims.lacks.iter().map(|text| (text, false)));
    claims
        .filter_map(|(text, wanted)| match printed.contains(&text.replace("\r\n", "\n")) {
            true if wanted => None,
            true => Some(Problem::Has(stream, text)),
            false if output.is_cut() => Some(Problem::Unseen(stream, text)),
            false if wanted => Some(Problem::Lacks(stream, text)),
            false => None,
        })
        .collect()
}

impl fmt::Display for Problem<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ProbeDidNotRun => {
                f.write_str("the probe did not run, so the code is not its own; if that is meant, say `probe = false`")
            }
            Self::ProbeRan => {
                f.write_str("the probe ran, and the matrix says that it must not")
            }
            Self::Lacks(stream, text) => write!(f, "{stream} lacks {text:?}"),
            Self::Has(stream, text) => write!(f, "{stream} has {text:?}, and must not"),
            Self::Unseen(stream, text) => write!(
                f,
                "cannot tell whether {stream} has {text:?}: only its first and last {} KiB are kept",
                KEPT / 1024
            ),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
