//! `run`, `shells` and `explain`: the commands that work on a matrix.

use serde_json::json;

use super::args::{MatrixFile, On, Plain, RunArgs, Select};
use super::output;
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::parallel;
use crate::plan::candidate;
use crate::record::{Conclusion, Record};
use crate::report::terminal;
use crate::report::terminal::run::Grid;
use crate::report::terminal::shells::Found;
use crate::run::Runner;
use crate::script;
use crate::workspace::scratch::Scratch;

/// How many cases the grid shows unasked: of a whole matrix, and of a selection.
const WHOLE: usize = 40;
const SELECTED: usize = 400;

pub fn run(args: &RunArgs) -> Result<Conclusion> {
    let record = observe(&Matrix::load(args.select.on.matrix.path.as_deref())?, &args.select)?;
    show(&record, args, Grid::UpTo(if args.select.is_whole() { WHOLE } else { SELECTED }))
}

pub fn observe(matrix: &Matrix, select: &Select) -> Result<Record> {
    output::with_progress(&Runner::new(matrix, &select.selection(), select.on.jobs)?)
}

pub fn show(record: &Record, args: &RunArgs, unasked: Grid) -> Result<Conclusion> {
    let grid = if args.grid { Grid::UpTo(usize::MAX) } else { unasked };
    output::record(record, args.format, || terminal::run::render(record, grid, output::width()))?;
    Ok(record.conclusion())
}

pub fn shells(on: &On, format: Plain) -> Result<Conclusion> {
    let (matrix, scratch) = (Matrix::load(on.matrix.path.as_deref())?, Scratch::new()?);
    let candidates = candidate::list(&matrix, &on.shells())?;
    parallel::map(&candidates, on.jobs, |candidate| candidate.build(&scratch).is_ok());
    let found = candidates.iter().map(|candidate| {
        let build = candidate.build(&scratch);
        Found {
            name: &candidate.shell.name,
            dialect: &candidate.shell.dialect,
            version: build.ok().map(|build| &*build.version.text),
            path: build.ok().map(|build| &*build.path),
            absent: build.err().map(ToString::to_string),
        }
    });
    let found: Vec<_> = found.collect();
    match format {
        Plain::Human => output::human(&terminal::shells::render(&found))?,
        Plain::Json => output::json(&json!({ "shells": found }))?,
    }
    candidates.iter().try_for_each(|candidate| candidate.require(&scratch))?;
    Ok(if found.iter().any(|shell| shell.absent.is_none()) {
        Conclusion::Holds
    } else {
        Conclusion::CannotTell
    })
}

pub fn explain(id: &str, matrix: &MatrixFile) -> Result<Conclusion> {
    let matrix = Matrix::load(matrix.path.as_deref())?;
    // A finding is known by its cause, which names a case of the catalogue.
    let cause = script::causes().find(|cause| cause.id == id).and_then(|cause| cause.case);
    let render = |id| terminal::explain::render(&matrix, id, output::width());
    let text = render(id).or_else(|| render(cause?));
    output::human(&text.ok_or_else(|| Error::unknown("case", id, matrix.ids()))?)?;
    Ok(Conclusion::Holds)
}
