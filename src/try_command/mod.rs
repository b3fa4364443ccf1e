//! `try`: runs a text once as it is written, and then asks the engine about each failing stub.
//!
//! A [`Request`] is the case that the arguments describe. Only that first run in each cell is
//! real. Every later one is a skeleton, or is confined by the OS.

mod as_case;
mod confined;
mod sweep;

use std::path::Path;
use std::str::FromStr;

pub use self::sweep::Swept;
use crate::error::{Error, Result};
use crate::judge::{Problem, Status};
use crate::launch::stubs;
use crate::matrix::Matrix;
use crate::matrix::case::Case;
use crate::matrix::de::{Seconds, ShortOrFull};
use crate::outcome::{Code, Outcome};
use crate::parallel;
use crate::plan::{CaseCell, PlannedCell};
use crate::record::Record;
use crate::record::cell::Cell;
use crate::run::Runner;
use crate::trial::Lab;

pub const ID: &str = "try";

pub struct Request {
    pub text: String,
    pub vias: Vec<String>,
    pub stubs: Vec<(String, Code)>,
    pub copy: Vec<String>,
    pub expect: Option<Expectation>,
    pub timeout: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Expectation {
    Code(Code),
    /// Any failure, since CI asks only whether a step is red or green.
    Nonzero,
}

impl FromStr for Expectation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if ["nonzero", "non-zero"].iter().any(|word| text.eq_ignore_ascii_case(word)) {
            return Ok(Self::Nonzero);
        }
        text.parse().map(Self::Code).map_err(|why| format!("{why}, or `nonzero`"))
    }
}

impl Request {
    /// A matrix with this case, and with the shells and vias of `base`.
    pub fn matrix(&self, base: Option<&Path>) -> Result<Matrix> {
        let mut case = Case::new(ID, &self.text);
        case.via.0 = self.vias();
        case.copy.0.clone_from(&self.copy);
        case.timeout = self.timeout.map(Seconds::try_from).transpose().map_err(Error::new)?;
        for (stub, code) in &self.stubs {
            stubs::check_spelling(stub)?;
            if case.stubs.insert(stub.clone(), *code).is_some_and(|other| other != *code) {
                return Err(Error::new(format!("the stub {stub} is given two codes")));
            }
        }
        if let Some(Expectation::Code(code)) = self.expect {
            case.expect = ShortOrFull::Short(code).into();
        }
        Matrix::with_case(base, case)
    }

    fn vias(&self) -> Vec<String> {
        if self.vias.is_empty() {
            ["plain", "hosts"].map(String::from).into()
        } else {
            self.vias.clone()
        }
    }

    /// Refuses what would not run as the user means it, before anything runs.
    pub fn check(&self, runner: &Runner<'_>) -> Result<()> {
        runner.identify(&runner.wanted(runner.plan.cells.iter().copied()))?;
        let refusals = parallel::map(&cells(runner), runner.jobs, |&cell| {
            let step = runner.step(cell);
            if let Some(spelling) = make_spelling(&self.text).filter(|_| step.is_recipe()) {
                return Err(Error::new(format!("`{spelling}` is spelt as in a Makefile, and would reach the shell like that")).help(
                    "write the text as the shell gets it, with `$x` for `$$x` and the value for `$(NAME)`, or choose other vias with --via",
                ));
            }
            let build = runner.present(cell.shell);
            stubs::check(step.shell, build, cell.launch, cell.case.stubs.keys(), &runner.scratch)
        });
        refusals.into_iter().collect()
    }

    /// Sweeps each cell of `record`, which `runner` has made, and judges it anew.
    pub fn sweep(&self, runner: &Runner<'_>, record: &mut Record) -> Vec<Swept> {
        if self.expect == Some(Expectation::Nonzero) {
            record.cells.iter_mut().for_each(judge_nonzero);
        }
        let lab = Lab::slicing(&runner.scratch);
        let pairs: Vec<_> = cells(runner).into_iter().zip(&record.cells).collect();
        let swept = parallel::map(&pairs, runner.jobs, |&(cell, result)| {
            sweep::sweep(self, runner, &lab, cell, result)
        });
        for (result, swept) in record.cells.iter_mut().zip(&swept) {
            swept.apply(self, result);
        }
        swept
    }

    /// The code that should arrive from `cell`: the expected one, else that of a failed stand-in.
    pub fn intent(&self, cell: &Cell) -> Option<Code> {
        let failures = cell.ran.iter().filter_map(|ran| match ran.outcome {
            Outcome::Exit(code) if code != Code(0) => Some(code),
            _ => None,
        });
        let has_failed = cell.code != Some(Code(0));
        match self.expect {
            Some(Expectation::Code(code)) => Some(code),
            Some(Expectation::Nonzero) if has_failed => cell.code,
            Some(Expectation::Nonzero) => failures.min().or(Some(Code(1))),
            // Of several failures, any that arrives will do.
            None => failures.clone().find(|&code| cell.code == Some(code)).or(failures.min()),
        }
    }
}

fn cells<'m>(runner: &Runner<'m>) -> Vec<CaseCell<'m>> {
    let cases = runner.runnable().into_iter().filter_map(|cell| match cell {
        PlannedCell::Case(cell) => Some(cell),
        PlannedCell::Hook(_) => None,
    });
    cases.collect()
}

fn judge_nonzero(cell: &mut Cell) {
    if cell.status != Status::Unverified {
        return;
    }
    let problems = cell.detail.iter().flat_map(|detail| &detail.problems);
    let is_sound = problems.clone().next().is_none();
    cell.status = match cell.outcome() {
        Some(Outcome::SUCCESS) => {
            cell.problems.insert(0, "the step succeeded, and was expected to fail".to_owned());
            Status::Fail
        }
        _ if is_sound => Status::Pass,
        _ if problems.clone().all(Problem::leaves_doubt) => Status::Error,
        _ => Status::Fail,
    };
}

/// The first thing in `text` that make would expand, and that a shell would hardly be given.
fn make_spelling(text: &str) -> Option<&str> {
    text.match_indices('$').find_map(|(at, _)| {
        let rest = &text[at + 1..];
        let length = match rest.chars().next()? {
            // On its own, `$$` is the shell's process number.
            '$' => {
                let next = rest[1..]
                    .chars()
                    .next()
                    .filter(|&c| c.is_ascii_alphanumeric() || "_({?!@*#$".contains(c))?;
                let name = rest[1..]
                    .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                    .unwrap_or(rest.len() - 1);
                1 + name.max(next.len_utf8())
            }
            '(' => {
                let inside = &rest[1..rest.find(')')?];
                let is_variable = inside
                    .starts_with(|c: char| c.is_ascii_uppercase() || "@<*".contains(c))
                    && !inside.contains(' ');
                let functions = [
                    "shell ",
                    "foreach ",
                    "call ",
                    "wildcard ",
                    "subst ",
                    "patsubst ",
                    "addprefix ",
                    "notdir ",
                    "abspath ",
                ];
                (is_variable || functions.iter().any(|name| inside.starts_with(name)))
                    .then_some(inside.len() + 2)?
            }
            '<' | '^' => 1,
            _ => return None,
        };
        Some(&text[at..=at + length])
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("for d in a b; do $(RUNNER) $$d; done", Some("$(RUNNER)"))]
    #[case("check $$name | cat", Some("$$name"))]
    #[case("check; exit $$?", Some("$$?"))]
    #[case("check $(shell ls)", Some("$(shell ls)"))]
    #[case("cc $< -o out", Some("$<"))]
    #[case("kill $$; echo $(date) $x \"$@\" $(A=1 check)", None)]
    fn spellings_of_make(#[case] text: &str, #[case] spelling: Option<&str>) {
        assert_eq!(super::make_spelling(text), spelling);
    }
}
