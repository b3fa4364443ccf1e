//! `audit`.

use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::output;
use crate::audit::Audit;
use crate::error::Result;
use crate::plan::selection::Named;
use crate::record::Conclusion;
use crate::report::{self, terminal};

#[derive(Args)]
pub struct AuditArgs {
    /// Files or folders to audit [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Use and require this build of a shell; repeatable [default: those on PATH]
    #[arg(long = "shell", value_name = "NAME[=PATH]")]
    shells: Vec<String>,
    /// Also show the losses that are declared, as by `|| true`, or harmless
    #[arg(long)]
    all: bool,
    /// Apply the proved fixes to the files
    #[arg(long)]
    fix: bool,
    /// Exit with 2 if a step or a call could not be judged
    #[arg(long)]
    strict: bool,
    /// How many steps to judge at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Human,
    Json,
    Github,
    Sarif,
}

pub fn audit(args: AuditArgs) -> Result<Conclusion> {
    let AuditArgs { paths, shells, all, fix, strict, jobs, format } = args;
    let shells = shells.iter().map(|shell| Named::from(shell.as_str())).collect();
    let audit = Audit { paths, shells, all, fix, strict, jobs };
    let report = output::with_bar("steps", |progress| audit.run(progress))?;
    match format {
        Format::Human => output::human(&terminal::audit::render(&report, output::width()))?,
        Format::Json => output::json(&report::audit::json::render(&report))?,
        Format::Github => output::exact(&report::audit::github::render(&report))?,
        Format::Sarif => output::exact(&format!("{:#}\n", report::audit::sarif::render(&report)))?,
    }
    if matches!(format, Format::Json | Format::Sarif) {
        // These go to a file or a program, and the job's log must still say why it is red.
        report.errors.iter().for_each(output::error);
    }
    Ok(report.conclusion())
}
