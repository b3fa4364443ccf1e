//! `record`, `diff` and `report`: the commands that write or read records.

mod shelf;

use std::fs;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use indexmap::IndexSet;

use self::shelf::{Extent, Foreign, Shelf, Written};
use super::args::{MatrixFile, Narrow, Plain, RunArgs};
use super::{output, run};
use crate::diff::{Diff, Pairing};
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::plan::selection::Named;
use crate::record::{Conclusion, Record};
use crate::report::terminal::run::Grid;
use crate::report::{html, junit, markdown, terminal};
use crate::run::Runner;
use crate::text::{count, printable};
use crate::{file, save};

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
pub struct ReportArgs {
    /// Record files, or folders of them
    #[arg(value_name = "RECORD", required = true)]
    records: Vec<PathBuf>,
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Page,
    /// Write to this file, not to standard output
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

#[derive(Args)]
pub struct DiffArgs {
    /// A record file, or a shell to run now, as NAME or NAME=PATH
    pub old: String,
    /// Likewise
    pub new: String,
    #[command(flatten)]
    pub narrow: Narrow,
    #[command(flatten)]
    pub matrix: MatrixFile,
    /// Compare two different shells, such as powershell and pwsh
    #[arg(long)]
    pub across_shells: bool,
    /// How many cells to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: Plain,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Page {
    #[default]
    #[value(alias = "md")]
    Markdown,
    Html,
    Junit,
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
        if let Some(matrix) = matrix.filter(|_| !Self::is_stored(side)) {
            let runner = Runner::new(matrix, &args.narrow.on(vec![Named::from(side)]), args.jobs)?;
            return runner.identify(&[0]).map(|()| Self::Live(Box::new(runner)));
        }
        let mut record = Record::read(Path::new(side))?;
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
        Plain::Human => output::human(&terminal::diff::render(&diff))?,
        Plain::Json => output::json(&diff)?,
    }
    Ok(diff.conclusion())
}

pub fn report(ReportArgs { records: paths, format, out }: &ReportArgs) -> Result<Conclusion> {
    let mut records = Vec::new();
    for path in paths {
        for file in files_at(path).map_err(|cause| Error::io("read", path, cause))? {
            records.push(Record::read(&file)?);
        }
    }
    if records.iter().all(|record| record.cells.is_empty()) {
        return Err(Error::new("the records hold no cells"));
    }
    let text = match format {
        Page::Markdown => markdown::render(&records),
        Page::Html => html::render(&records),
        Page::Junit => junit::render(&records)?,
    };
    match out {
        None => output::exact(&text)?,
        Some(path) if holds_other_data(path) => {
            let name = path.display();
            return Err(Error::new(format!("--out would overwrite {name}, which is not a report"))
                .help("name another file, or remove that one first"));
        }
        Some(path) => save::bytes(path, text.as_bytes())?,
    }
    Ok(Conclusion::Holds)
}

/// Whether `path` is a file with anything in it but an earlier report, of any format.
fn holds_other_data(path: &Path) -> bool {
    const SIZE_LIMIT: u64 = 512 * file::MIB;
    // How each format starts, and what else it has. No matrix or record starts so and has that.
    const MARKS: [(&str, &str); 3] = [
        ("# Exit codes by shell\n\n`!` code changed", "\n| Case |"),
        ("<!doctype html>", "<title>Exit codes by shell</title>"),
        ("<?xml", "<testsuites name=\"exitproof\""),
    ];
    if !path.is_file() {
        return false;
    }
    let Ok(content) = file::read_text(path, SIZE_LIMIT) else { return true };
    if content.is_empty() {
        // It may have been made for the report, as by mktemp. But a matrix can be empty too.
        return path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    }
    let is_report =
        |(start, mark): &(&str, &str)| content.starts_with(start) && content.contains(mark);
    !MARKS.iter().any(is_report)
}

/// A folder stands for its records, because PowerShell and cmd do not expand `*.json`.
fn files_at(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
    });
    files.sort();
    Ok(files)
}
