//! The command line: reads arguments, calls the stages, and prints.

mod args;
mod audit;
mod bless;
mod hook;
mod hook_input;
mod output;
mod records;
mod run;
mod starter;
mod try_command;

use std::process::ExitCode;

use clap::Parser;

use self::args::{Cli, Command};
use crate::error::Result;
use crate::record::Conclusion;

/// The whole of the `exitproof` command.
pub fn main() -> ExitCode {
    let Cli { command, run } = Cli::parse();
    let conclusion = dispatch(command.unwrap_or(Command::Run(run))).unwrap_or_else(|error| {
        output::error(&error);
        Conclusion::CannotTell
    });
    conclusion.into()
}

fn dispatch(command: Command) -> Result<Conclusion> {
    match command {
        Command::Run(args) => run::run(&args),
        Command::Try(args) => try_command::try_command(args),
        Command::Audit(args) => audit::audit(args),
        Command::Hook(args) => hook::hook(&args),
        Command::Shells { on, format } => run::shells(&on, format),
        Command::Explain { case, matrix } => run::explain(&case, &matrix),
        Command::Record(args) => records::record(&args),
        Command::Bless(select) => bless::bless(&select),
        Command::Diff(args) => records::diff(&args),
        Command::Report(args) => records::report(&args),
        Command::Init { matrix } => starter::init(&matrix),
        Command::Schema { of } => starter::schema(of),
        Command::Completions { shell } => starter::completions(shell),
    }
}
