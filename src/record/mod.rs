//! The record: what one run observed, from which every report and diff is made.
//!
//! A [`Record`] describes its own cases, shells and vias, so it can be read without its matrix.
//! It never stores what a cell printed, which could hold secrets and varies between runs.

pub mod case;
pub mod cell;
mod failure;
pub mod gap;
#[cfg(feature = "cli")]
pub mod json;
#[cfg(feature = "cli")]
mod store;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};

use self::case::CaseEntry;
use self::cell::{Cell, build_title};
use crate::judge::Status;
use crate::os::Os;
use crate::plan::selection::Vias;

pub const FORMAT: u32 = 1;

/// The observations of one run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(title = "exitproof record"))]
pub struct Record {
    /// The version of the record format: 1.
    pub(crate) format: u32,
    /// The day of the run, in UTC.
    #[serde(default)]
    pub(crate) date: String,
    /// In a file that `record` wrote, the name of its matrix. It is no path of the machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) matrix: Option<String>,
    /// The system on which it ran.
    pub(crate) os: Option<Os>,
    /// Windows programs ran under Wine, not on Windows.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) wine: bool,
    /// A cell that is skipped or unverified makes this run an error.
    #[serde(skip)]
    pub(crate) strict: bool,
    /// The builds that ran.
    #[serde(default)]
    pub(crate) shells: Vec<ShellEntry>,
    /// The shells that had cells but were not found, or were not real.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) absent: Vec<Absent>,
    /// The vias that the cases name.
    #[serde(default)]
    pub(crate) vias: Vec<ViaEntry>,
    /// The cases and hook rows.
    #[serde(default)]
    pub(crate) cases: Vec<CaseEntry>,
    /// In a file that `record` wrote, the ids of the other cases, which have no cell on its build.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) other_cases: BTreeSet<String>,
    /// One for each case, shell and via.
    pub(crate) cells: Vec<Cell>,
}

/// One build of a shell.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct ShellEntry {
    /// Its name.
    pub name: String,
    /// The version that it told. A second build with the same version ends in `+2`.
    pub version: String,
    /// The language that it reads.
    pub dialect: String,
    /// What it calls a via, such as `-Command`.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    /// For each via, a hash of how it launches this shell.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub launches: BTreeMap<String, String>,
    /// It was named, so some cell must be checked on it.
    #[serde(skip)]
    pub required: bool,
}

impl ShellEntry {
    pub fn ran(&self, cell: &Cell) -> bool {
        cell.shell == self.name && cell.version == self.version
    }

    /// "pwsh 7.6.6".
    pub fn title(&self) -> String {
        build_title(&self.name, &self.version)
    }
}

/// A shell that did not run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Absent {
    pub name: String,
    /// Why it was refused, if it was found. That holds a path, so it is not stored.
    #[serde(skip)]
    pub refusal: Option<String>,
}

/// A via.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct ViaEntry {
    /// Its name.
    pub name: String,
    /// A hash of its launches, for all shells.
    pub hash: String,
    /// What it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// Where its way of launching is shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// It was named, so some cell must be checked by one of these. A group has several.
    #[serde(skip)]
    pub required: Option<Vias>,
}

/// What a run comes to. As an `ExitCode` it is 0, 1 or 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Conclusion {
    /// Something was checked, and all of it holds.
    Holds,
    /// Something differs from what was expected.
    Differs,
    /// Nothing was checked, or something could not be.
    CannotTell,
}

impl From<Conclusion> for ExitCode {
    fn from(conclusion: Conclusion) -> Self {
        Self::from(conclusion as u8)
    }
}

impl Record {
    /// Every cell, in the matrix's order.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// What the run comes to.
    pub fn conclusion(&self) -> Conclusion {
        let any = |status| self.cells.iter().any(|cell| cell.status == status);
        if any(Status::Fail) {
            Conclusion::Differs
        } else if any(Status::Error)
            || !any(Status::Pass)
            || self.gaps().iter().any(|gap| gap.is_error(self))
        {
            Conclusion::CannotTell
        } else {
            Conclusion::Holds
        }
    }
}

/// "12 passed, 0 failed", and the other statuses that occur.
pub struct Tally([usize; 5]);

impl Tally {
    pub fn of<'a>(cells: impl IntoIterator<Item = &'a Cell>) -> Self {
        let mut counts = [0; 5];
        cells.into_iter().for_each(|cell| counts[cell.status as usize] += 1);
        Self(counts)
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [passed, failed, rest @ ..] = self.0;
        write!(f, "{passed} passed, {failed} failed")?;
        let rest = rest.into_iter().zip(["unverified", "skipped", "in error"]);
        rest.filter(|(count, _)| *count > 0)
            .try_for_each(|(count, word)| write!(f, ", {count} {word}"))
    }
}

/// Each failure, what was left unchecked, then the counts.
impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for cell in self.cells.iter().filter(|cell| cell.is_red()) {
            writeln!(f, "{}\n", cell.failure())?;
        }
        for gap in self.gaps() {
            writeln!(f, "{gap}")?;
        }
        Tally::of(&self.cells).fmt(f)
    }
}
