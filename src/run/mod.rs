//! Runs a plan's cells side by side, and gives their record.
//!
//! [`Runner`] serves the command line, `cargo test` and the library's [`Run`] alike. It never
//! prints, and never reuses a result: each cell is a fresh process of the real shell.

mod case;
mod cell;
mod record;
mod row;
mod uncopied;
mod unheard;

use std::num::NonZero;
use std::path::PathBuf;

use crate::agent;
use crate::error::Result;
use crate::launch::build::{Absence, Build};
use crate::matrix::Matrix;
use crate::parallel::map;
use crate::plan::selection::{Named, Selection};
use crate::plan::{Plan, PlannedCell};
use crate::record::Record;
use crate::record::cell::Cell;
use crate::workspace::scratch::Scratch;

/// A run of a matrix, as `exitproof run` makes it.
///
/// ```no_run
/// use std::process::ExitCode;
///
/// fn main() -> Result<ExitCode, exitproof::Error> {
///     exitproof::serve_probe();
///     let record = exitproof::Run::new().matrix("matrix.toml").shell("bash").start()?;
///     println!("{record}");
///     Ok(record.conclusion().into())
/// }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Run {
    matrix: Option<PathBuf>,
    selection: Selection,
    jobs: Option<NonZero<usize>>,
}

impl Run {
    /// Every case of `./matrix.toml`, or else of the catalogue, on every shell found.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads this matrix instead.
    pub fn matrix(mut self, path: impl Into<PathBuf>) -> Self {
        self.matrix = Some(path.into());
        self
    }

    /// Runs only the cases whose id contains `part`.
    pub fn filter(mut self, part: &str) -> Self {
        self.selection.filter = Some(part.to_owned());
        self
    }

    /// Requires a shell, as `NAME` or `NAME=PATH`. Shells that are not named are then left out.
    pub fn shell(mut self, shell: &str) -> Self {
        self.selection.shells.push(Named::from(shell));
        self
    }

    /// Selects a via. Vias that are not named are then left out.
    pub fn via(mut self, via: &str) -> Self {
        self.selection.vias.push(via.to_owned());
        self
    }

    /// Makes the run's conclusion [`CannotTell`] if a cell is skipped or unverified.
    ///
    /// [`CannotTell`]: crate::Conclusion::CannotTell
    pub fn strict(mut self) -> Self {
        self.selection.strict = true;
        self
    }

    /// Runs this many cells at once. The default is one for each core.
    pub fn jobs(mut self, jobs: NonZero<usize>) -> Self {
        self.jobs = Some(jobs);
        self
    }

    /// Runs the cells.
    ///
    /// Unless the program has a Ctrl-C handler, this installs one, which sweeps the cells and
    /// exits with 130.
    ///
    /// # Errors
    ///
    /// If the matrix is invalid, the filter matches nothing, or a named shell is missing or fake.
    pub fn start(&self) -> Result<Record> {
        let matrix = Matrix::load(self.matrix.as_deref())?;
        Runner::new(&matrix, &self.selection, self.jobs)?.record(|_| {})
    }
}

pub struct Runner<'m> {
    pub plan: Plan<'m>,
    pub scratch: Scratch,
    pub jobs: Option<NonZero<usize>>,
    /// Keep the details of every cell, not only of those that fail.
    pub detailed: bool,
}

impl<'m> Runner<'m> {
    pub fn new(
        matrix: &'m Matrix,
        selection: &Selection,
        jobs: Option<NonZero<usize>>,
    ) -> Result<Self> {
        // Only `agent` knows an agent's events, and a typo should stop a run before it starts.
        for row in &matrix.hooks {
            agent::row::call(row)
                .map_err(|e| matrix.files[row.file].source.blame(e, row.id.offset))?;
        }
        Ok(Self {
            plan: Plan::new(matrix, selection)?,
            scratch: Scratch::new()?,
            jobs,
            detailed: false,
        })
    }

    /// The build of the candidate at `index`, or why there is none.
    pub fn build(&self, index: usize) -> Result<&Build, &Absence> {
        self.plan.candidates[index].build(&self.scratch)
    }

    /// Identifies the builds at `indices` side by side, and refuses a named one that is not there.
    pub fn identify(&self, indices: &[usize]) -> Result<()> {
        // Slow shells come last in the table, and starting them first hides the others.
        let slowest_first: Vec<_> = indices.iter().rev().collect();
        map(&slowest_first, self.jobs, |&&index| self.build(index).is_ok());
        indices.iter().try_for_each(|&index| self.plan.candidates[index].require(&self.scratch))
    }

    /// The candidates that are named or that one of `cells` needs. No other is ever started.
    pub fn wanted(&self, cells: impl IntoIterator<Item = PlannedCell<'m>>) -> Vec<usize> {
        let mut wanted: Vec<_> = self.plan.candidates.iter().map(|shell| shell.required).collect();
        cells.into_iter().filter_map(PlannedCell::shell).for_each(|index| wanted[index] = true);
        (0..wanted.len()).filter(|&index| wanted[index]).collect()
    }

    /// The cells whose shell is there, in the order of the record.
    pub fn runnable(&self) -> Vec<PlannedCell<'m>> {
        let present =
            |cell: &PlannedCell<'_>| cell.shell().is_none_or(|index| self.build(index).is_ok());
        self.plan.cells.iter().copied().filter(present).collect()
    }

    /// Runs every cell whose shell is there. After each, `progress` is told how many there are.
    pub fn record(&self, progress: impl Fn(usize) + Sync) -> Result<Record> {
        let wanted = self.wanted(self.plan.cells.iter().copied());
        self.identify(&wanted)?;
        let cells = self.runnable();
        let judged = map(&cells, self.jobs, |&cell| {
            let hash = self.hash(cell);
            let judged = self.cell(cell);
            progress(cells.len());
            Cell { hash, ..judged }
        });
        Ok(self.assemble(&wanted, &cells, judged))
    }
}
