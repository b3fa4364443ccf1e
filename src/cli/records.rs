//! `record`, `diff` and `report`: the commands that write or read records.

mod diff;
mod report;
mod shelf;
mod sources;

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use indexmap::IndexSet;

pub use self::diff::{DiffArgs, diff};
pub use self::report::{ReportArgs, report};
use self::shelf::{Extent, Foreign, Shelf, Written};
use super::args::RunArgs;
use super::run;
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::record::Conclusion;
use crate::report::terminal::run::Grid;
use crate::text::{count, printable};

#[derive(Args)]
pub struct RecordArgs {
    #[command(flatten)]
    run: RunArgs,
    /// The folder for the records
    #[arg(long, value_name = "DIR", default_value = "records")]
    out: PathBuf,
    /// Replace a record even if it holds the cells of another matrix
    #[arg(long)]
    replace: bool,
}

pub fn record(RecordArgs { run: args, out: folder, replace }: &RecordArgs) -> Result<Conclusion> {
    if folder.as_os_str() == "-" {
        return Err(Error::new("`record` writes to a folder, and not to standard output")
            .help("`exitproof run --format json` prints a record"));
    }
    let matrix = Matrix::load(args.select.on.matrix.path.as_deref())?;
    // Before the run, so that nobody waits for results that cannot be stored.
    let writable = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    writable.map_err(|cause| Error::io("write to", folder, cause))?;
    let record = run::observe(&matrix, &args.select)?;
    let conclusion = run::show(&record, args, Grid::None);
    let shelf = Shelf {
        folder,
        matrix: &matrix,
        extent: if args.select.narrow.is_whole() { Extent::Whole } else { Extent::Part },
        foreign: if *replace { Foreign::Replace } else { Foreign::Refuse },
    };
    for Written { path, dropped, replaced } in shelf.store(&record)? {
        let _ = writeln!(io::stderr(), "wrote {}", printable(&path.display().to_string()));
        for (verb, cells) in [("dropped", dropped), ("replaced", replaced)] {
            if cells.is_empty() {
                continue;
            }
            let cases: IndexSet<_> = cells.iter().map(|cell| cell.case.as_str()).collect();
            let cases = Vec::from_iter(cases).join(", ");
            let cells = count(cells.len(), "cell");
            let _ = writeln!(io::stderr(), "  {verb} {cells}, of {}", printable(&cases));
        }
    }
    conclusion
}
