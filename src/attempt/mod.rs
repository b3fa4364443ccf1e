//! `try`: a case made from arguments.

pub mod remedy;

use std::collections::BTreeMap;
use std::path::Path;

use toml_edit::{Array, InlineTable, Table, Value, value};

use crate::error::Result;
use crate::matrix::Matrix;
use crate::matrix::source::{Origin, Source};
use crate::os::Os;
use crate::outcome::{Code, Outcome};
use crate::record::Record;
use crate::record::cell::Cell;

pub const ID: &str = "try";

pub struct Attempt {
    pub text: String,
    pub vias: Vec<String>,
    pub stubs: Vec<(String, Code)>,
    pub copy: Vec<String>,
    pub expect: Option<Code>,
    pub timeout: Option<f64>,
}

impl Attempt {
    /// A matrix with this case, and the shells and vias of `base`. It is made from the text that
    /// [`Self::as_case`] prints, so what the user pastes is what ran.
    pub fn matrix(&self, base: Option<&Path>) -> Result<Matrix> {
        let include =
            base.map(|path| format!("include = {}\n", Value::from(path.display().to_string())));
        let text = format!("{}[[case]]\n{}", include.unwrap_or_default(), self.table(ID));
        Matrix::from_source(Source::new(Origin::Disk("(arguments)".into()), text))
    }

    fn table(&self, id: &str) -> Table {
        let mut case = Table::new();
        case["id"] = value(id);
        let all = ["plain".to_owned(), "hosts".to_owned()];
        case["via"] =
            value(Array::from_iter(if self.vias.is_empty() { &all } else { &self.vias[..] }));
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
        if let Some(code) = self.expect {
            case["expect"] = value(i64::from(code.0));
        }
        case
    }

    /// The case to paste into a matrix. Without an expectation, it claims what `record` observed.
    pub fn as_case(&self, record: &Record) -> String {
        let mut case = self.table("give-it-a-name");
        let mut shells: Vec<_> = record.shells.iter().map(|shell| &shell.name).collect();
        shells.dedup();
        case["shells"] = value(Array::from_iter(shells));
        if self.expect.is_none() {
            let mut vias: BTreeMap<_, Array> = BTreeMap::new();
            for cell in record.cells.iter().filter(|cell| cell.problems.is_empty()) {
                let claim = match cell.outcome() {
                    Some(Outcome::Exit(code)) => ("code", code.0),
                    Some(Outcome::Signal(signal)) => ("signal", signal.0),
                    _ => continue,
                };
                vias.entry((&cell.shell, claim)).or_default().push(&cell.via);
            }
            let mut rules = Array::new();
            for ((shell, (key, number)), vias) in vias {
                let os = Os::CURRENT.to_string();
                let keys: [(_, Value); 4] = [
                    ("shell", shell.into()),
                    ("via", vias.into()),
                    ("os", os.into()),
                    (key, i64::from(number).into()),
                ];
                rules.push_formatted(
                    Value::from(InlineTable::from_iter(keys)).decorated("\n  ", ""),
                );
            }
            rules.set_trailing_comma(true);
            rules.set_trailing("\n");
            case["expect"] = value(rules);
        }
        format!("[[case]]\n{case}")
    }

    /// The code that should arrive from `cell`: the expected one, else that of a failed stand-in.
    pub fn intent(&self, cell: &Cell) -> Option<Code> {
        let failures = cell.ran.iter().filter_map(|ran| match ran.outcome {
            Outcome::Exit(code) if code != Code(0) => Some(code),
            _ => None,
        });
        // Of several failures, any that arrives will do.
        let arrived = failures.clone().find(|&code| cell.code == Some(code));
        self.expect.or(arrived).or(failures.min())
    }
}
