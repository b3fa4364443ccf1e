//! Tells a program that could not be started from a code that a case set out to show.

use crate::judge::complaint::{Complaint, is_complaint};
use crate::matrix::case::Case;
use crate::matrix::rule::Rule;
use crate::outcome::{Code, Outcome};
use crate::record::cell::Cell;
use crate::text::find_word;

/// POSIX's codes for a program that is missing or not executable, and that of a batch file.
const CODES: [Code; 3] = [Code(127), Code(126), Code(9009)];

/// Why a cell's outcome may not be the one that its case set out to show.
pub enum Accident {
    /// A program could not be started. The line is the shell's complaint, if it made one.
    NotFound(Option<String>),
    /// There was too much output to tell.
    Flooded,
}

/// `None` if every program of `text` was started, or if the case is about one that is not.
pub fn accident(case: &Case, text: &str, rule: Option<&Rule>, cell: &Cell) -> Option<Accident> {
    if is_meant(case, rule) {
        return None;
    }
    match cell.detail.as_ref().map(|detail| &detail.complaint) {
        Some(Complaint::Made(line)) => Some(Accident::NotFound(Some(line.clone()))),
        _ if has_unexplained_code(text, cell) => Some(Accident::NotFound(None)),
        Some(Complaint::Flooded) => Some(Accident::Flooded),
        Some(Complaint::Silent) | None => None,
    }
}

/// The code is one of [`CODES`], and neither the text nor a stub asked for it.
fn has_unexplained_code(text: &str, cell: &Cell) -> bool {
    let Some(code) = cell.code.filter(|code| CODES.contains(code)) else { return false };
    find_word(text, &code.to_string()).next().is_none()
        && cell.ran.iter().all(|ran| ran.outcome != Outcome::Exit(code))
}

/// A case is about a missing program if it intends, expects or claims the signs of one.
fn is_meant(case: &Case, rule: Option<&Rule>) -> bool {
    let is_sign = |code: Option<Code>| code.is_some_and(|code| CODES.contains(&code));
    let expects = match rule {
        Some(rule) => is_sign(rule.code),
        // What the other shells are to give says what the case is about.
        None => case.rules.iter().any(|rule| is_sign(rule.code)),
    };
    let streams = case.stderr.iter().chain(rule.and_then(|rule| rule.stderr.as_ref()));
    let mut claims = streams.flat_map(|claims| claims.has.iter());
    is_sign(case.intent)
        || expects
        || claims.any(|claim| is_complaint(claim) || claim.contains("not found"))
}
