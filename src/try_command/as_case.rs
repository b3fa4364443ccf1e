//! Prints a request as a case to append to a matrix.

use std::collections::BTreeMap;

use toml_edit::{Array, InlineTable, Table, Value, value};

use super::{Expectation, Request};
use crate::judge::Problem;
use crate::os::Os;
use crate::outcome::{Code, Outcome};
use crate::record::Record;
use crate::record::case::hash;
use crate::record::cell::Cell;

impl Request {
    /// Unless a code is expected, the case claims what `record` observed.
    pub fn as_case(&self, record: &Record) -> String {
        let mut case = Table::new();
        let intent = match self.expect {
            Some(Expectation::Code(code)) if code != Code(0) => Some(code),
            _ => first_failure(record),
        };
        if let Some(code) = intent {
            case["intent"] = value(i64::from(code.0));
        }
        let observed = || record.cells.iter().filter(|cell| cell.outcome().is_some());
        case["shells"] = value(Array::from_iter(
            observed().map(|cell| &cell.shell).collect::<indexmap::IndexSet<_>>(),
        ));
        case["via"] = value(Array::from_iter(
            observed().map(|cell| &cell.via).collect::<indexmap::IndexSet<_>>(),
        ));
        case["run"] = value(&self.text);
        if !self.stubs.is_empty() {
            let stubs = self.stubs.iter().map(|(program, code)| (program, i64::from(code.0)));
            case["stubs"] = value(InlineTable::from_iter(stubs));
        }
        if !self.copy.is_empty() {
            case["copy"] = value(Array::from_iter(&self.copy));
        }
        if let Some(seconds) = self.timeout {
            case["timeout"] = value(seconds);
        }
        let rules = self.rules(record);
        match self.expect {
            Some(Expectation::Code(code))
                if record.cells.iter().all(|cell| unreached(cell).is_empty()) =>
            {
                case["expect"] = value(i64::from(code.0));
            }
            _ if rules.is_empty() => {}
            _ => case["expect"] = value(rules),
        }
        // The hash keeps the id apart from those of other cases that were printed so, and the
        // first line feed ends a last line that has none.
        let body = case.to_string();
        format!("\n[[case]]\nid = \"give-it-a-name-{}\"\n{body}", &hash([body.as_bytes()])[..6])
    }

    /// One rule for the vias of a shell that agree.
    fn rules(&self, record: &Record) -> Array {
        let mut vias: BTreeMap<_, Array> = BTreeMap::new();
        for cell in &record.cells {
            let mut problems = cell.detail.iter().flat_map(|detail| &detail.problems);
            let is_sound = problems.all(|problem| matches!(problem, Problem::StubDidNotRun(..)));
            let claim = match (self.expect, cell.outcome()) {
                (_, None | Some(Outcome::TimedOut)) => continue,
                (Some(Expectation::Code(code)), _) => ("code", code.0),
                _ if !is_sound => continue,
                // A case that claimed the 0 would pass where this check fails.
                (Some(Expectation::Nonzero), Some(Outcome::SUCCESS)) => {
                    ("code", self.intent(cell).map_or(1, |code| code.0))
                }
                (_, Some(Outcome::Exit(code))) => ("code", code.0),
                (_, Some(Outcome::Signal(signal))) => ("signal", signal.0),
            };
            let own = vias.entry((&cell.shell, claim, unreached(cell))).or_default();
            if !own.iter().any(|via| via.as_str() == Some(&cell.via)) {
                own.push(&cell.via);
            }
        }
        let mut rules = Array::new();
        for ((shell, (key, number), unreached), vias) in vias {
            let keys: [(_, Value); 4] = [
                ("shell", shell.into()),
                ("via", vias.into()),
                ("os", Os::CURRENT.to_string().into()),
                (key, i64::from(number).into()),
            ];
            let mut rule = InlineTable::from_iter(keys);
            if !unreached.is_empty() {
                rule.insert("unreached", Array::from_iter(unreached).into());
            }
            rules.push_formatted(Value::from(rule).decorated("\n  ", ""));
        }
        rules.set_trailing_comma(true);
        rules.set_trailing("\n");
        rules
    }
}

fn first_failure(record: &Record) -> Option<Code> {
    record.cells.iter().flat_map(|cell| &cell.ran).find_map(|ran| match ran.outcome {
        Outcome::Exit(code) if code != Code(0) => Some(code),
        _ => None,
    })
}

/// The failing stubs that another stub's failure kept from running.
fn unreached(cell: &Cell) -> Vec<&str> {
    if cell.ran.iter().all(|ran| ran.outcome == Outcome::SUCCESS) {
        return Vec::new();
    }
    let stubs =
        cell.detail.iter().flat_map(|detail| &detail.problems).filter_map(
            |problem| match problem {
                Problem::StubDidNotRun(stub, _) => Some(stub.as_str()),
                _ => None,
            },
        );
    stubs.collect()
}
