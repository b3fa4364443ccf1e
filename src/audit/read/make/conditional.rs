//! Follows `ifeq` and its kin.
//!
//! Conditionals choose the variables' values as a plain `make` on Linux would. The recipes of every
//! branch are kept, since another command line may run them.

use super::super::text::Text;
use super::branches::{Branch, Untaken};
use super::expand::known;
use super::parse::{Assignment, Makefile};
use super::syntax::{after, find_outside, split_arguments};
use crate::error::Result;

pub struct Conditional {
    branch: Branch,
    holds: bool,
    /// This branch or an earlier one holds.
    decided: bool,
    tests_windows: bool,
}

impl Makefile<'_> {
    pub fn is_active(&self) -> bool {
        self.conditionals.iter().all(|conditional| conditional.holds)
    }

    pub fn is_for_windows(&self) -> bool {
        self.conditionals.iter().any(|branch| branch.tests_windows && !branch.holds)
    }

    /// Remembers an assignment, or else an `include`, of a branch that is not taken.
    pub fn pass_over(&mut self, assignment: Option<&Assignment>) {
        self.may_vary |= assignment.is_none_or(Assignment::sets_shell);
        if !self.is_for_windows() {
            self.untaken.push(Untaken {
                branches: self.conditionals.iter().map(|own| own.branch.clone()).collect(),
                assigned: assignment.map(|own| (own.name.clone(), own.value.clone())),
            });
        }
    }

    /// Whether `line` is a part of a conditional.
    pub fn conditional(&mut self, line: &Text) -> Result<bool> {
        if after(line, "endif").is_some() {
            self.conditionals.pop();
            return Ok(true);
        }
        let otherwise = after(line, "else");
        let test = otherwise.as_ref().unwrap_or(line);
        let found = ["ifeq", "ifneq", "ifdef", "ifndef"]
            .into_iter()
            .find_map(|word| Some((word, after(test, word)?)));
        let holds = match found {
            None if otherwise.is_none() => return Ok(false),
            None => true,
            Some((word @ ("ifdef" | "ifndef"), name)) => {
                let name = self.expander.expand(&name)?;
                self.expander.variables.contains_key(name.trim()) == (word == "ifdef")
            }
            Some((word, operands)) => self.are_equal(&operands)? == (word == "ifeq"),
        };
        let earlier = otherwise.and_then(|_| self.conditionals.pop());
        let decided = earlier.as_ref().is_some_and(|earlier| earlier.decided);
        let spot = line.spot(0);
        let id = earlier.as_ref().map_or((spot.key(), 0), |earlier| {
            (earlier.branch.id.0.clone(), earlier.branch.id.1 + 1)
        });
        let forced = self.forced.iter().find(|forced| forced.id.0 == id.0);
        let holds = forced.map_or(holds, |forced| forced.id == id);
        let tests_windows = line.contains("Windows_NT")
            || earlier.is_some_and(|earlier| earlier.tests_windows && earlier.holds);
        self.conditionals.push(Conditional {
            branch: Branch { id, spot },
            holds: holds && !decided,
            decided: holds || decided,
            tests_windows,
        });
        Ok(true)
    }

    fn are_equal(&mut self, operands: &Text) -> Result<bool> {
        let parts = if operands.starts_with('(') && operands.ends_with(')') {
            split_arguments(&operands.slice(1..operands.len() - 1), 2)
        } else {
            let middle = find_outside(operands, &[' ']).unwrap_or(0);
            vec![operands.slice(0..middle), operands.slice(middle..operands.len())]
        };
        let mut values = Vec::new();
        for part in &parts {
            values.push(
                known(&self.expander.expand(part)?).trim().trim_matches(['"', '\'']).to_owned(),
            );
        }
        Ok(values.first() == values.get(1))
    }
}
