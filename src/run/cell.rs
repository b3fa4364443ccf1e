//! What every kind of cell shares: whether it can run, and how to run it again.

use std::path::Path;

use super::Runner;
use crate::judge::Status;
use crate::launch::build::Build;
use crate::matrix::DEFAULT_PATH;
use crate::matrix::source::Origin;
use crate::os::Os;
use crate::plan::PlannedCell;
use crate::process;
use crate::record::cell::{Cell, Detail, command};

impl<'m> Runner<'m> {
    /// Runs a cell whose shell is there.
    pub fn cell(&self, cell: PlannedCell<'m>) -> Cell {
        match cell {
            PlannedCell::Case(cell) => self.case_cell(cell),
            PlannedCell::Hook(cell) => self.hook_cell(cell),
        }
    }

    /// Why `cell` can neither pass nor fail here, as far as that is known without running it.
    pub fn skip_reason(&self, cell: PlannedCell<'m>) -> Option<(Status, String)> {
        if let Some((index, Err(why))) = cell.shell().map(|index| (index, self.build(index))) {
            return Some((
                Status::Skip,
                format!("{}: {why}", *self.plan.candidates[index].shell.name),
            ));
        }
        let claimed = match cell {
            PlannedCell::Case(cell) => self.claims(cell).outcome().is_some(),
            PlannedCell::Hook(cell) => cell.row.expected(cell.host, Os::CURRENT).is_some(),
        };
        let missing = self.missing(cell).map(|why| (Status::Skip, why));
        missing.or((!claimed).then(|| (Status::Unverified, "no rule covers it".to_owned())))
    }

    /// Whether the run is strict, and so may not leave `cell` skipped or unverified.
    pub fn is_demanded(&self, cell: PlannedCell<'m>) -> bool {
        let has_shell = cell.shell().is_none_or(|index| self.build(index).is_ok());
        self.plan.strict && (has_shell || self.misses_its_shell(cell))
    }

    /// Whether the cell's shell is absent, and its case cannot do without it.
    ///
    /// A text for a whole dialect runs on whichever of its shells are installed. So a shell is
    /// missed only if the case names it, or if no other shell runs the same text.
    pub(super) fn misses_its_shell(&self, cell: PlannedCell<'m>) -> bool {
        let Some(index) = cell.shell() else { return false };
        let shell = self.plan.candidates[index].shell;
        if !shell.runs_on(Os::CURRENT) || self.build(index).is_ok() {
            return false;
        }
        let PlannedCell::Case(cell) = cell else { return true };
        let runs_the_text = |other: usize| {
            let other_shell = self.plan.candidates[other].shell;
            let mut slots = self.plan.matrix.cells_of(cell.case, other_shell, Os::CURRENT);
            // Two keys of `run` are two texts, even if they are spelt alike.
            slots.any(|slot| std::ptr::eq(slot.text, cell.text)) && self.build(other).is_ok()
        };
        !cell.case.shells.is_empty() || !(0..self.plan.candidates.len()).any(runs_the_text)
    }

    pub(super) fn missing(&self, cell: PlannedCell<'m>) -> Option<String> {
        let (needs, launcher) = match cell {
            PlannedCell::Case(cell) => (&cell.case.needs[..], cell.launch.argv[0].literal()),
            PlannedCell::Hook(cell) => (&cell.row.needs[..], None),
        };
        let is_batch =
            |path: &Path| path.extension().is_some_and(|e| e.eq_ignore_ascii_case("cmd"));
        let mut programs = needs.iter().map(String::as_str).chain(launcher);
        programs.find_map(|program| match self.scratch.which(program) {
            None => Some(format!("needs {program}, which is not on PATH")),
            Some(path) if process::under_wine() && is_batch(&path) => {
                Some(format!("needs {program}, a batch file that Wine's cmd would run"))
            }
            Some(_) => None,
        })
    }

    pub fn present(&self, index: usize) -> &Build {
        self.build(index).expect("only the cells of shells that are there are run")
    }

    /// The place of a cell's claim, and the command that runs the cell again.
    pub(super) fn detail(
        &self,
        cell: &Cell,
        shell: Option<usize>,
        file: usize,
        offset: usize,
    ) -> Detail {
        let files = &self.plan.matrix.files;
        if files[file].source.is_arguments() {
            return Detail::default();
        }
        let matrix = match &files[self.plan.matrix.root].source.origin {
            Origin::Disk(path) if path != Path::new(DEFAULT_PATH) => {
                Some(path.display().to_string())
            }
            _ => None,
        };
        let shell = shell.map(|index| self.plan.candidates[index].option());
        let again =
            command(Os::CURRENT, &cell.case, &cell.via, shell.as_deref(), matrix.as_deref());
        Detail {
            place: Some(files[file].source.place(offset)),
            repeat: vec![again],
            ..Detail::default()
        }
    }
}
