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

use clap::{CommandFactory, Parser};

use self::args::{Cli, Command, RunArgs};
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::record::Conclusion;

/// The whole of the `exitproof` command.
pub fn main() -> ExitCode {
    let Cli { command, run } = Cli::parse();
    let command = command.map_or_else(|| run_by_default(run), Ok);
    let conclusion = command.and_then(dispatch).unwrap_or_else(|error| {
        output::error(&error);
        Conclusion::CannotTell
    });
    conclusion.into()
}

/// With no command a bare word is a filter, and one that was meant as a command must not pass.
fn run_by_default(run: RunArgs) -> Result<Command> {
    let Some(word) = &run.select.narrow.filter else { return Ok(Command::Run(run)) };
    let grammar = Cli::command();
    let mut names = grammar.get_subcommands().map(clap::Command::get_name);
    let is_meant = |name: &&str| strsim::osa_distance(word, name) <= 1;
    let is_id = || {
        let matrix = Matrix::load(run.select.on.matrix.path.as_deref());
        matrix.is_ok_and(|matrix| matrix.ids().any(|id| id.contains(word)))
    };
    match names.find(is_meant) {
        Some(name) if name == word => Err(Error::new(format!("`{name}` is a command"))
            .help(format!("put it before its options, or write `exitproof run {name}` for the cases with that in their id"))),
        Some(name) if !is_id() => Err(Error::new(format!("`{word}` is neither a command nor part of a case's id"))
            .help(format!("did you mean `exitproof {name}`?"))),
        _ => Ok(Command::Run(run)),
    }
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
