//! What a run left unchecked. Every format names these, and some of them make it status 2.

use std::collections::HashSet;
use std::fmt;

use indexmap::{IndexMap, IndexSet};

use super::case::{CaseEntry, FlawEntry};
use super::cell::Cell;
use super::{Record, ShellEntry};
use crate::judge::Status;
use crate::text::{count, printable};

/// How many names a gap lists, unless it is formatted with `{:#}`.
const LISTED: usize = 8;

pub enum Gap<'r> {
    /// A claim of the matrix that can never be checked.
    Flaw(&'r FlawEntry),
    /// A shell that was named, and none of whose cells was checked.
    UncheckedShell(&'r ShellEntry),
    /// Likewise, a via or a group of vias.
    UncheckedVia(&'r str),
    /// A program was found under a shell's name, and is not that shell.
    Refused(&'r str),
    NotFound(Vec<&'r str>),
    /// A shell that is there, and has no cell.
    Idle(&'r ShellEntry),
    /// Cases that lost cells to these absent shells.
    WithoutShell(&'r [String], Vec<&'r str>),
    /// Cases that have no cell on this system, or on the selected shells and vias.
    NoCell(Vec<&'r CaseEntry>),
    /// Cases that the records list by id alone, since none of their builds has a cell of them.
    Unrecorded(Vec<&'r str>),
    Skipped(&'r [String], Vec<&'r Cell>),
    Unverified(Vec<&'r Cell>),
}

impl Record {
    pub(crate) fn gaps(&self) -> Vec<Gap<'_>> {
        let mut gaps = self.shell_gaps();
        gaps.extend(Gap::of_cases(std::slice::from_ref(self)));

        let with = |status| self.cells.iter().filter(move |cell| cell.status == status);
        let mut skipped = IndexMap::<_, Vec<_>>::new();
        for cell in with(Status::Skip) {
            skipped.entry(&cell.problems[..]).or_default().push(cell);
        }
        gaps.extend(skipped.into_iter().map(|(why, cells)| Gap::Skipped(why, cells)));
        let unverified: Vec<_> = with(Status::Unverified).collect();
        if !unverified.is_empty() && self.checks_something() {
            gaps.push(Gap::Unverified(unverified));
        }
        gaps
    }

    pub(crate) fn checks_something(&self) -> bool {
        self.cells.iter().any(Cell::was_tried)
    }

    fn shell_gaps(&self) -> Vec<Gap<'_>> {
        let refusals = self.absent.iter().filter_map(|shell| shell.refusal.as_deref());
        let mut gaps: Vec<_> = refusals.map(Gap::Refused).collect();
        let missing = self.absent.iter().filter(|shell| shell.refusal.is_none());
        let missing: Vec<_> = missing.map(|shell| shell.name.as_str()).collect();
        if !missing.is_empty() {
            gaps.push(Gap::NotFound(missing));
        }
        // Where nothing at all was checked, that is said once and not of each name.
        let checks_something = self.checks_something();
        for shell in &self.shells {
            let own = || self.cells.iter().filter(|cell| shell.ran(cell));
            if shell.required && checks_something && !own().any(Cell::was_tried) {
                gaps.push(Gap::UncheckedShell(shell));
            } else if own().next().is_none() {
                gaps.push(Gap::Idle(shell));
            }
        }
        for via in &self.vias {
            let Some(members) = &via.required else { continue };
            let mut own = self.cells.iter().filter(|cell| members.admit(&cell.via));
            if checks_something && !own.any(Cell::was_tried) {
                gaps.push(Gap::UncheckedVia(&via.name));
            }
        }
        gaps
    }
}

impl<'r> Gap<'r> {
    /// The flaws of the records' cases, and the cases that dropped out of all of them.
    pub fn of_cases(records: &'r [Record]) -> Vec<Self> {
        let cells = records.iter().flat_map(|record| &record.cells);
        let observed: HashSet<_> = cells.map(|cell| cell.case.as_str()).collect();
        let mut flaws = IndexSet::new();
        let mut without_shell = IndexMap::<_, IndexSet<_>>::new();
        let mut no_cell = IndexMap::new();
        for case in records.iter().flat_map(|record| &record.cases) {
            flaws.extend(&case.flaws);
            if !case.absent.is_empty() {
                without_shell.entry(&case.absent[..]).or_default().insert(case.id.as_str());
            } else if !observed.contains(case.id.as_str()) {
                no_cell.insert(&case.id, case);
            }
        }
        let mut gaps: Vec<_> = flaws.into_iter().map(Self::Flaw).collect();
        for (shells, cases) in without_shell {
            gaps.push(Self::WithoutShell(shells, cases.into_iter().collect()));
        }
        if !no_cell.is_empty() {
            gaps.push(Self::NoCell(no_cell.into_values().collect()));
        }
        let others = records.iter().flat_map(|record| &record.other_cases).map(String::as_str);
        let unrecorded: Vec<_> = others.filter(|id| !observed.contains(id)).collect();
        if !unrecorded.is_empty() {
            gaps.push(Self::Unrecorded(unrecorded));
        }
        gaps
    }

    /// Whether it keeps `record` from being green.
    pub fn is_error(&self, record: &Record) -> bool {
        match self {
            Self::Flaw(_) | Self::UncheckedShell(_) | Self::UncheckedVia(_) => true,
            Self::WithoutShell(..) | Self::Skipped(..) | Self::Unverified(_) => record.strict,
            Self::Refused(_)
            | Self::NotFound(_)
            | Self::Idle(_)
            | Self::NoCell(_)
            | Self::Unrecorded(_) => false,
        }
    }

    fn sentence(&self, limit: usize) -> String {
        let cases_of = |cells: &[&Cell]| list(cells.iter().map(|cell| cell.case.as_str()), limit);
        match self {
            Self::Flaw(FlawEntry { file, line, problem }) => format!("{file}:{line}: {problem}"),
            Self::UncheckedShell(shell) => {
                format!("The shell {} was named, but no cell was checked on it", shell.title())
            }
            Self::UncheckedVia(name) => {
                format!("The via {name} was named, but no cell was checked by it")
            }
            Self::Refused(why) => format!("Refused: {why}"),
            Self::NotFound(names) => format!("Not found: {}", names.join(", ")),
            Self::Idle(shell) => {
                format!("No selected case runs on {}", shell.title())
            }
            Self::WithoutShell(shells, cases) => {
                let cases = list(cases.iter().copied(), limit);
                format!("Not run, for want of {}: {cases}", shells.join(", "))
            }
            Self::NoCell(cases) => {
                let cases = list(cases.iter().map(|case| case.id.as_str()), limit);
                format!("No cell on these shells and vias: {cases}")
            }
            Self::Unrecorded(cases) => {
                format!("Not run on any recorded build: {}", list(cases.iter().copied(), limit))
            }
            Self::Skipped(why, cells) => {
                let number = count(cells.len(), "cell");
                format!("Skipped {number}: {} ({})", why.join(", "), cases_of(cells))
            }
            Self::Unverified(cells) => {
                format!(
                    "No rule gives a code to {}: {}",
                    count(cells.len(), "cell"),
                    cases_of(cells)
                )
            }
        }
    }
}

/// Each name once, and a count of those past `limit`.
fn list<'a>(names: impl Iterator<Item = &'a str>, limit: usize) -> String {
    let names: IndexSet<_> = names.collect();
    let shown = names.iter().copied().take(limit).collect::<Vec<_>>().join(", ");
    match names.len().saturating_sub(limit) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// One line that is safe to print.
impl fmt::Display for Gap<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = if f.alternate() { usize::MAX } else { LISTED };
        f.write_str(&printable(&self.sentence(limit)))
    }
}
