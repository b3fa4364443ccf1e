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
  exitproof audit                             find the steps here that can pass over a failure
  exitproof try './check.sh | tee log' --stub ./check.sh=1 --expect 1
  exitproof hook --tool Bash --input command='rm -rf /' --expect block
  exitproof diff pwsh=/old/pwsh pwsh=/new/pwsh

Exit status:
  0  something was checked, and all of it holds
  1  something differs from what was expected
  2  cannot tell: bad input, a claim that cannot be checked, a named shell that is missing or
     fake, or no checked cell for a named shell or via, or at all";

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
    /// Run the matrix and check each code (the default)
    #[command(
        after_help = "Example:\n  exitproof run pipefail --shell bash --shell dash --via file"
    )]
    Run(RunArgs),
    /// Run your own text across shells and CI hosts, and see which code arrives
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
    /// Check whether Claude Code's hooks block an event
    #[command(after_help = "Examples:\n  exitproof hook\n  \
        exitproof hook --tool Bash --input command='rm -rf /' --expect block --drill")]
    Hook(hook::Hook),
    /// List the shells, with their versions and paths
    Shells {
        #[command(flatten)]
        on: On,
        #[arg(long, value_enum, ignore_case = true, default_value_t)]
        format: Plain,
    },
    /// Show a case's text, its codes by shell, the reason and the cure
    #[command(after_help = "Example:\n  exitproof explain program-exits-2")]
    Explain {
        /// The id of the case
        case: String,
        #[command(flatten)]
        matrix: MatrixFile,
    },
    /// Run the matrix and store one record for each shell build
    #[command(after_help = "Example:\n  exitproof record --shell pwsh --out records")]
    Record(records::RecordArgs),
    /// Run the matrix and write what was observed into it
    #[command(after_help = "Example:\n  exitproof bless --shell powershell --shell cmd")]
    Bless(Select),
    /// Show the cells that changed between two builds or records
    #[command(after_help = "Examples:\n  exitproof diff pwsh=/old/pwsh pwsh=/new/pwsh\n  \
        exitproof diff records/pwsh-7.6.6-linux.json pwsh")]
    Diff(records::DiffArgs),
    /// Turn records into a page or tables
    #[command(
        after_help = "Example:\n  exitproof report records --format html --out exit-codes.html"
    )]
    Report(records::ReportArgs),
    /// Write a starter matrix.toml, unless there is one
    Init {
        #[command(flatten)]
        matrix: MatrixFile,
    },
    /// Print the JSON Schema of the matrix or of the record
    Schema {
        #[arg(value_enum, ignore_case = true)]
        of: Schema,
    },
    /// Print a completion script for your shell
    Completions {
        #[arg(value_enum, ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Args)]
pub struct MatrixFile {
    /// The matrix [default: ./matrix.toml, or else the built-in catalogue]
    #[arg(long = "matrix", value_name = "FILE")]
    pub path: Option<PathBuf>,
}

#[derive(Args)]
pub struct On {
    #[command(flatten)]
    pub matrix: MatrixFile,
    /// Use and require this shell; repeatable [default: $EXITPROOF_SHELLS, or else all found]
    #[arg(long = "shell", value_name = "NAME[=PATH]")]
    shells: Vec<String>,
    /// How many cells to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
}

#[derive(Args)]
pub struct Narrow {
    /// Only cases whose id contains this
    filter: Option<String>,
    /// FILTER is a whole id
    #[arg(long, requires = "filter")]
    exact: bool,
    /// Only cases whose topic contains this
    #[arg(long, value_name = "WORDS")]
    topic: Option<String>,
    /// Only this via, such as command, file or hosts; repeatable
    #[arg(long = "via", value_name = "VIA", allow_hyphen_values = true)]
    vias: Vec<String>,
}

#[derive(Args)]
pub struct Select {
    #[command(flatten)]
    pub narrow: Narrow,
    #[command(flatten)]
    pub on: On,
    /// Exit with 2 if a cell is skipped or unverified [default: $EXITPROOF_STRICT]
    #[arg(long)]
    strict: bool,
}

#[derive(Args)]
pub struct RunArgs {
    #[command(flatten)]
    pub select: Select,
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: Format,
    /// Show every cell, however many there are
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
