//! `try`.

use clap::Args;

use super::args::{Format, On};
use super::output;
use crate::attempt::{self, Attempt, remedy};
use crate::error::Result;
use crate::outcome::Code;
use crate::parallel;
use crate::plan::Cell;
use crate::plan::selection::Selection;
use crate::record::Conclusion;
use crate::report::terminal;
use crate::run::Runner;

#[derive(Args)]
pub struct Try {
    /// What the shells run
    pub text: String,
    #[command(flatten)]
    pub on: On,
    /// Only this via; repeatable [default: the plain vias and every host]
    #[arg(long = "via", value_name = "VIA", allow_hyphen_values = true)]
    pub vias: Vec<String>,
    /// Put a stand-in that exits with CODE in place of a name or relative path; repeatable
    #[arg(long = "stub", value_name = "PROGRAM=CODE", value_parser = stub)]
    pub stubs: Vec<(String, Code)>,
    /// Copy this file or folder into the scratch folder; repeatable
    #[arg(long, value_name = "PATH")]
    pub copy: Vec<String>,
    /// The code that must arrive
    #[arg(long, value_name = "CODE", allow_negative_numbers = true)]
    pub expect: Option<Code>,
    /// Give up on a cell after this long
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<f64>,
    /// Print it as a case to paste into a matrix
    #[arg(long, conflicts_with = "format")]
    pub as_case: bool,
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: Format,
}

fn stub(text: &str) -> Result<(String, Code), String> {
    let (program, code) =
        text.rsplit_once('=').ok_or("write PROGRAM=CODE, such as ./check.sh=1")?;
    Ok((program.to_owned(), code.parse()?))
}

pub fn attempt(args: Try) -> Result<Conclusion> {
    let Try { text, on, vias, stubs, copy, expect, timeout, as_case, format } = args;
    let attempt = Attempt { text, vias, stubs, copy, expect, timeout };
    let matrix = attempt.matrix(on.matrix.path.as_deref())?;
    let filter = Some(attempt::ID.to_owned());
    let selection = Selection { filter, exact: true, shells: on.shells(), ..Selection::default() };
    let runner = Runner { detailed: true, ..Runner::new(&matrix, &selection, on.jobs)? };
    let mut record = output::with_progress(&runner)?;
    if as_case {
        output::exact(&attempt.as_case(&record))?;
        return Ok(record.conclusion());
    }
    let cells: Vec<_> = runner.runnable().into_iter().zip(&record.cells).collect();
    let fixes = parallel::map(&cells, on.jobs, |(cell, result)| match cell {
        Cell::Case(cell) => remedy::find(&attempt, &runner, *cell, result),
        Cell::Hook(_) => None,
    });
    for (cell, fix) in record.cells.iter_mut().zip(fixes) {
        cell.fix = fix.map(Box::new);
        // They name a matrix that was never a file.
        cell.detail
            .iter_mut()
            .for_each(|detail| (detail.place, detail.repeat) = (None, Vec::new()));
    }
    output::record(&record, format, || {
        terminal::attempt::render(&attempt, &record, output::width())
    })?;
    Ok(record.conclusion())
}
