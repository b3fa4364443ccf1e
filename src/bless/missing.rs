//! Tells a program that could not be started from a code that a case set out to show.

use crate::judge::complaint::{CODES, Complaint, is_about_missing_program};
use crate::matrix::case::Case;
use crate::matrix::rule::Rule;
use crate::outcome::Outcome;
use crate::record::cell::Cell;
use crate::text::find_word;

/// Why a cell's outcome may not be the one that its case set out to show.
pub enum Accident {
    /// A program could not be started. The line is the shell's complaint, if it made one.
    NotFound(Option<String>),
    /// The shell could not parse a script.
    Unparsed,
    /// There was too much output to tell.
    Flooded,
}

/// `None` if every program of `text` was started, or if the case is about one that is not.
pub fn accident(case: &Case, text: &str, rule: Option<&Rule>, cell: &Cell) -> Option<Accident> {
    if is_about_missing_program(case, rule) {
        return None;
    }
    match cell.detail.as_ref().map(|detail| &detail.complaint) {
        Some(Complaint::Made(line)) => Some(Accident::NotFound(Some(line.clone()))),
        Some(unparsed @ Complaint::Unparsed(_)) if unparsed.unforeseen(case, rule).is_some() => {
            Some(Accident::Unparsed)
        }
        _ if has_unexplained_code(text, cell) => Some(Accident::NotFound(None)),
        Some(Complaint::Flooded) => Some(Accident::Flooded),
        Some(Complaint::Silent | Complaint::Unparsed(_)) | None => None,
    }
}

/// The code is one of [`CODES`], and neither the text nor a stub asked for it.
fn has_unexplained_code(text: &str, cell: &Cell) -> bool {
    let Some(code) = cell.code.filter(|code| CODES.contains(code)) else { return false };
    find_word(text, &code.to_string()).next().is_none()
        && cell.ran.iter().all(|ran| ran.outcome != Outcome::Exit(code))
}
