//! `record`, `diff` and `report`: the commands that write or read records.

mod report;
mod shelf;

use std::fs;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use indexmap::IndexSet;

pub use self::report::{ReportArgs, report};
use self::shelf::{Extent, Foreign, Shelf, Written};
use super::args::{MatrixFile, Narrow, RunArgs, jobs};
use super::{output, run};
use crate::diff::{Diff, Pairing};
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::plan::selection::Named;
use crate::record::{Conclusion, Record};
use crate::report::markdown::diff::Scope;
use crate::report::terminal::run::Grid;
use crate::report::{markdown, terminal};
use crate::run::Runner;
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

#[derive(Args)]
pub struct DiffArgs {
    /// The old side: a record file, or a shell to run now, as NAME or NAME=PATH
    pub old: String,
    /// The new side, in the same forms
    pub new: String,
    #[command(flatten)]
    pub narrow: Narrow,
    #[command(flatten)]
    pub matrix: MatrixFile,
    /// Compare two different shells, such as powershell and pwsh
    #[arg(long)]
    pub across_shells: bool,
    /// How many cells to run at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = jobs)]
    pub jobs: Option<NonZero<usize>>,
    /// How to print the changes; markdown is a note to paste
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: DiffFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum DiffFormat {
    #[default]
    Human,
    Json,
    #[value(alias = "md")]
    Markdown,
}

pub fn record(RecordArgs { run: args, out: folder, replace }: &RecordArgs) -> Result<Conclusion> {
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

/// One side of a diff, checked but not yet run.
enum Operand<'m> {
    Stored(Record),
    Live(Box<Runner<'m>>),
}

impl<'m> Operand<'m> {
    /// A word with no `=` is a shell if it could be a shell's name.
    fn is_stored(side: &str) -> bool {
        let is_path = side.contains(['/', '\\']) || side.to_lowercase().ends_with(".json");
        Path::new(side).is_file() || (is_path && !side.contains('='))
    }

    fn open(side: &str, args: &DiffArgs, matrix: Option<&'m Matrix>) -> Result<Self> {
        // A new build is often unpacked into a folder that has its shell's name.
        let is_shell = matrix.is_some_and(|matrix| matrix.shell(side).is_ok());
        if Path::new(side).is_dir() && !is_shell {
            return Err(Error::new(format!(
                "{side} is a folder, and a side is one record or shell"
            ))
            .help("name a record file in it, or write NAME=PATH with the path of the program"));
        }
        if let Some(matrix) = matrix.filter(|_| !Self::is_stored(side)) {
            let runner = Runner::new(matrix, &args.narrow.on(vec![Named::from(side)]), args.jobs)?;
            return runner.identify(&[0]).map(|()| Self::Live(Box::new(runner)));
        }
        let mut record = Record::read(Path::new(side)).map_err(|error| {
            if side.to_lowercase().ends_with(".json") || which::which(side).is_err() {
                return error;
            }
            Error::new(format!("{side} is a program, and not a record"))
                .help(format!("put the name of its shell before it, as in pwsh={side}"))
        })?;
        if let Some(matrix) = matrix {
            let selection = args.narrow.on(Vec::new());
            let vias = selection.vias(matrix)?;
            record.retain(
                |case| selection.takes(&case.id, case.topic.as_deref()),
                |via| vias.admit(via),
            );
        }
        Ok(Self::Stored(record))
    }

    fn record(self) -> Result<Record> {
        match self {
            Self::Stored(record) => Ok(record),
            Self::Live(runner) => output::with_progress(&runner),
        }
    }
}

pub fn diff(args: &DiffArgs) -> Result<Conclusion> {
    let self_contained =
        Operand::is_stored(&args.old) && Operand::is_stored(&args.new) && args.narrow.is_whole();
    let matrix =
        (!self_contained).then(|| Matrix::load(args.matrix.path.as_deref())).transpose()?;
    let old = Operand::open(&args.old, args, matrix.as_ref())?;
    let new = Operand::open(&args.new, args, matrix.as_ref())?;
    let pairing = match new {
        _ if args.across_shells => Pairing::Across,
        Operand::Live(_) => Pairing::Chosen,
        Operand::Stored(_) => Pairing::ByName,
    };
    let old = old.record()?;
    let new = new.record()?;
    let diff = Diff::new(&old, &new, pairing)?;
    match args.format {
        DiffFormat::Human => output::human(&terminal::diff::render(&diff))?,
        DiffFormat::Json => output::json(&diff)?,
        DiffFormat::Markdown => {
            let scope = if args.narrow.is_whole() { Scope::Everything } else { Scope::Selection };
            output::exact(&markdown::diff::render(&diff, &old, &new, scope))?;
        }
    }
    Ok(diff.conclusion())
}
