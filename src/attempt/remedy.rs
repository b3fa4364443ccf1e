//! Finds a fix for a lost code, by running each candidate in the cell that lost it.

use std::path::Path;

use super::Attempt;
use crate::fix::{self, MISSING};
use crate::matrix::case::Case;
use crate::outcome::{Code, Outcome};
use crate::plan::{CaseCell, Cell};
use crate::record::cell::{self as recorded, Remedy};
use crate::run::Runner;
use crate::text::find_word;
use crate::workspace::{probe, stand_in};

/// The stand-in for every `exitwith` of a text, when they are all to succeed.
const SUCCEEDS: &str = "exitproof-succeeds";

/// The code that `result` should have given, if a failed stand-in's code was lost in it.
pub fn lost(attempt: &Attempt, result: &recorded::Cell) -> Option<Code> {
    let failed = result.ran.iter().any(|ran| ran.outcome != Outcome::SUCCESS);
    let intent = attempt.intent(result).filter(|&intent| intent != Code(0))?;
    (failed && !result.timed_out && result.code != Some(intent)).then_some(intent)
}

pub fn find(
    attempt: &Attempt,
    runner: &Runner<'_>,
    cell: CaseCell<'_>,
    result: &recorded::Cell,
) -> Option<Remedy> {
    let intent = lost(attempt, result)?;
    let run = |case: &Case, text: &str| {
        let result = runner.cell(Cell::Case(CaseCell { case, text, ..cell }));
        result
            .outcome()
            .filter(|_| !result.timed_out)
            .map(|outcome| (outcome, !result.ran.is_empty()))
    };
    // Where 0 arrives and no code was asked for, any failure is a cure: make has only 2.
    let any_failure = attempt.expect.is_none() && result.code == Some(Code(0));

    let mut succeeding = cell.case.clone();
    succeeding.stubs.values_mut().for_each(|code| *code = Code(0));
    succeeding.stubs.insert(SUCCEEDS.to_owned(), Code(0));
    let failed = result.ran.iter().filter(|ran| ran.outcome != Outcome::SUCCESS);
    let failed: Vec<_> = failed.map(|ran| ran.program.as_str()).collect();
    let (missing, renamed) = without(cell, &failed)?;

    let dialect = &runner.plan.candidates[cell.shell].shell.dialect;
    fix::candidates(dialect, cell.text, intent).into_iter().enumerate().find_map(|(index, text)| {
        // The same candidate, around the text with `words` replaced.
        let variant = |words: &[&str], by: &str| {
            let inner =
                words.iter().fold(cell.text.to_owned(), |text, word| replace(&text, word, by));
            fix::candidates(dialect, &inner, intent).swap_remove(index)
        };
        let (failing, ran) = run(cell.case, &text)?;
        let arrives =
            failing == Outcome::Exit(intent) || (any_failure && failing != Outcome::SUCCESS);
        (ran && arrives).then_some(())?;
        (run(&succeeding, &variant(&[probe::NAME], SUCCEEDS))? == (Outcome::SUCCESS, true))
            .then_some(())?;
        let (missing, _) = run(&missing, &variant(&renamed, MISSING))?;
        (missing != Outcome::SUCCESS).then_some(Remedy { text, failing, missing })
    })
}

/// The case without the `failed` programs, and the names to take out of its text, since a real
/// program of that name may be on PATH. `None` if one is called from where it cannot be renamed.
fn without<'a>(cell: CaseCell<'_>, failed: &[&'a str]) -> Option<(Case, Vec<&'a str>)> {
    let (mut case, mut renamed) = (cell.case.clone(), Vec::new());
    for &program in failed {
        let is_it =
            |stub: &&String| *stub == program || probe::program_name(Path::new(stub)) == program;
        match cell.case.stubs.keys().find(is_it) {
            Some(stub) if !stand_in::is_on_path(stub) => {
                case.stubs.remove(stub);
                let path = stub.replace('\\', "/");
                case.copied.retain(|file| file.path != path.trim_start_matches("./"));
            }
            _ => renamed.push(find_word(cell.text, program).next().map(|_| program)?),
        }
    }
    Some((case, renamed))
}

fn replace(text: &str, word: &str, by: &str) -> String {
    let (mut replaced, mut rest) = (String::new(), 0);
    for start in find_word(text, word) {
        replaced += &text[rest..start];
        replaced += by;
        rest = start + word.len();
    }
    replaced + &text[rest..]
}
