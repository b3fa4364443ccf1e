//! The command line's grammar and help.

use std::num::NonZero;
use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

use super::{audit, hook, records, try_command};
use crate::plan::selection::{self, Named, Selection};

const EXAMPLES: &str = "\
Examples:
  exitproof                                   run ./matrix.toml, or else the built-in catalogue
  exitproof run tee --shell bash              only cases whose id has \"tee\", and only on bash
  exitproof audit                             find the CI steps here that can hide a failure
  exitproof try './check.sh | tee log' --stub ./check.sh=1 --expect 1
  exitproof hook --tool Bash --input command='rm -rf /' --expect block
  exitproof diff pwsh=/old/pwsh pwsh=/new/pwsh

Words:
  case       a short text for shells to run, with the exit codes that it should give
  matrix     a TOML file of cases; the catalogue is the matrix that is built in
  via        how the text reaches the shell: as a command, as a file, or through a CI system
  cell       one case, run on one shell by one via
  record     a JSON file of what one run observed

Exit status:
  0  at least one check ran, and every check passed
  1  something differs from what was expected
  2  exitproof cannot tell: the input is bad, an expectation can never be checked, a shell that
     you named is missing or is not that shell, nothing was checked on a shell or via that you
     named, or nothing was checked at all";

/// Drives real shells and asserts which exit code reaches the caller.
#[derive(Parser)]
#[command(name = "exitproof", bin_name = "exitproof", version, after_help = EXAMPLES)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the cases of a matrix, and check each exit code (the default)
    #[command(
        after_help = "Example:\n  exitproof run pipefail --shell bash --shell dash --via file"
    )]
    Run(RunArgs),
    /// Run your own text on each shell and as a CI step, and see which exit code arrives
    #[command(
        after_help = "Example:\n  exitproof try './check.sh | tee log && ./upload.sh' \\\n    \
        --stub ./check.sh=1 --stub ./upload.sh=0 --via github-actions --expect 1"
    )]
    Try(try_command::Try),
    /// Find the steps of a repository that can pass while a program in them fails
    #[command(
        after_help = "Examples:\n  exitproof audit\n  exitproof audit .github/workflows --fix"
    )]
    Audit(audit::AuditArgs),
    /// Check whether a coding agent's hooks block an action
    #[command(after_help = "Examples:\n  exitproof hook\n  \
        exitproof hook --tool Bash --input command='rm -rf /' --expect block --drill")]
    Hook(hook::Hook),
    /// List the shells, with their versions and paths
    Shells {
        #[command(flatten)]
        on: On,
        /// How to print the list
        #[arg(long, value_enum, ignore_case = true, default_value_t)]
        format: Plain,
    },
    /// Show what a case runs, which exit code each shell gives and why, and the fix
    #[command(after_help = "Example:\n  exitproof explain program-exits-2")]
    Explain {
        /// The id of the case
        case: String,
        #[command(flatten)]
        matrix: MatrixFile,
    },
    /// Run the matrix, and save the results as a JSON record for each build of a shell
    #[command(after_help = "Example:\n  exitproof record --shell pwsh --out records")]
    Record(records::RecordArgs),
    /// Run the matrix, and write the observed codes into it as the expected ones
    #[command(after_help = "Example:\n  exitproof bless --shell powershell --shell cmd")]
    Bless(Select),
    /// Show which results differ between two builds of a shell, or two records
    #[command(after_help = "Examples:\n  exitproof diff pwsh=/old/pwsh pwsh=/new/pwsh\n  \
        exitproof diff records/pwsh-7.6.6-linux.json pwsh --format markdown")]
    Diff(records::DiffArgs),
    /// Turn records into Markdown tables, a web page or JUnit XML
    #[command(after_help = "Examples:\n  \
        exitproof report records --format html --out exit-codes.html\n  \
        exitproof report records --topic founding --shell pwsh --shell bash")]
    Report(records::ReportArgs),
    /// Write a matrix.toml to start from. An existing file is left as it is
    Init {
        #[command(flatten)]
        matrix: MatrixFile,
    },
    /// Print the JSON Schema of the matrix or of the record
    Schema {
        /// The kind of file
        #[arg(value_enum, ignore_case = true)]
        of: Schema,
    },
    /// Print a completion script for your shell
    Completions {
        /// The shell in which you type
        #[arg(value_enum, ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct MatrixFile {
    /// The file of cases [default: ./matrix.toml, or else the built-in catalogue]
    #[arg(long = "matrix", value_name = "FILE")]
    pub path: Option<PathBuf>,
}

#[derive(Args)]
pub struct On {
    #[command(flatten)]
    pub matrix: MatrixFile,
    /// Use only this shell, and exit with 2 if it is missing; repeatable
    /// [default: $EXITPROOF_SHELLS, or else every shell that is installed]
    #[arg(long = "shell", value_name = "NAME[=PATH]")]
    shells: Vec<String>,
    /// How many cells to run at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = jobs)]
    pub jobs: Option<NonZero<usize>>,
}

#[derive(Args)]
pub struct Narrow {
    /// Only cases whose id contains this
    pub filter: Option<String>,
    /// Take FILTER as a whole id
    #[arg(long, requires = "filter")]
    exact: bool,
    /// Only cases whose topic contains this
    #[arg(long, value_name = "WORDS")]
    topic: Option<String>,
    /// Only this via, such as command, file, github-actions, or hosts for every CI system and
    /// task runner; repeatable
    #[arg(long = "via", value_name = "VIA", allow_hyphen_values = true)]
    vias: Vec<String>,
}

#[derive(Args)]
pub struct Select {
    #[command(flatten)]
    pub narrow: Narrow,
    #[command(flatten)]
    pub on: On,
    /// Exit with 2 if a cell is skipped or has no expected code [default: $EXITPROOF_STRICT]
    #[arg(long)]
    strict: bool,
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub select: Select,
    /// How to print the results
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: Format,
    /// Show the result of every cell, even in a long run
    #[arg(long)]
    pub grid: bool,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Format {
    #[default]
    Human,
    Json,
    Junit,
    Github,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Plain {
    #[default]
    Human,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Schema {
    Matrix,
    Record,
}

/// Reads `--jobs`. The standard message for 0 speaks of Rust's types.
pub fn jobs(text: &str) -> Result<NonZero<usize>, &'static str> {
    text.parse().map_err(|_| "write a whole number, 1 or more")
}

impl On {
    pub fn shells(&self) -> Vec<Named> {
        match &self.shells[..] {
            [] => Named::from_environment(),
            shells => shells.iter().map(|shell| Named::from(shell.as_str())).collect(),
        }
    }
}

impl Narrow {
    pub fn on(&self, shells: Vec<Named>) -> Selection {
        let Self { filter, exact, topic, vias } = self;
        Selection {
            filter: filter.clone(),
            exact: *exact,
            topic: topic.clone(),
            vias: vias.clone(),
            shells,
            strict: false,
        }
    }

    pub fn is_whole(&self) -> bool {
        self.filter.is_none() && self.topic.is_none() && self.vias.is_empty()
    }
}

impl Select {
    pub fn selection(&self) -> Selection {
        let strict = self.strict || selection::strict_from_environment();
        Selection { strict, ..self.narrow.on(self.on.shells()) }
    }

    pub fn is_whole(&self) -> bool {
        self.narrow.is_whole() && self.on.shells.is_empty()
    }
}
