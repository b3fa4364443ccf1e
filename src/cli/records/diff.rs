//! `diff`.

use std::fs;
use std::num::NonZero;
use std::path::Path;

use clap::{Args, ValueEnum};

use crate::cli::args::{MatrixFile, Narrow, jobs};
use crate::cli::output;
use crate::diff::{Diff, Pairing};
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::plan::selection::Named;
use crate::record::{Conclusion, Record};
use crate::report::markdown::diff::Scope;
use crate::report::{markdown, terminal};
use crate::run::Runner;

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
    /// Exit with 2 if any cell was not compared, as when it was edited, added or removed
    #[arg(long)]
    pub strict: bool,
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
    refuse_one_side_twice(args, &old, &new)?;
    let pairing = match new {
        _ if args.across_shells => Pairing::Across,
        Operand::Live(_) => Pairing::Chosen,
        Operand::Stored(_) => Pairing::ByName,
    };
    let old = old.record()?;
    let new = new.record()?;
    let diff = Diff { strict: args.strict, ..Diff::new(&old, &new, pairing)? };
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

/// A side that is compared with itself always passes.
fn refuse_one_side_twice(args: &DiffArgs, old: &Operand<'_>, new: &Operand<'_>) -> Result<()> {
    let shared = |old: &str, new: &str| {
        fs::canonicalize(old).ok().filter(|old| fs::canonicalize(new).is_ok_and(|new| new == *old))
    };
    let (what, path, help) = match (old, new) {
        (Operand::Stored(_), Operand::Stored(_)) => {
            let help = "name another record, or a shell to run now";
            ("file", shared(&args.old, &args.new), help)
        }
        (Operand::Live(old), Operand::Live(new)) => {
            // One program may act as two shells, as bash does when it is started as sh.
            if *old.plan.candidates[0].shell.name != *new.plan.candidates[0].shell.name {
                return Ok(());
            }
            let help = "a name alone means the build on PATH: give the other one as NAME=PATH";
            ("program", shared(&old.present(0).path, &new.present(0).path), help)
        }
        _ => return Ok(()),
    };
    let Some(path) = path else { return Ok(()) };
    let path = path.display();
    Err(Error::new(format!("both sides are the same {what}, {path}, so nothing would be compared"))
        .help(help))
}
