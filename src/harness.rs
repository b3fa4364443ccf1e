//! A matrix as tests: one for each cell, under `cargo test` and cargo-nextest.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use crate::error::{Error, Result};
use crate::judge::Status;
use crate::matrix::Matrix;
use crate::plan::Cell;
use crate::plan::selection::{Named, Selection};
use crate::record::Conclusion;
use crate::run::Runner;
use crate::workspace::probe;

/// The whole `main` of a test target that has `harness = false`.
///
/// It makes one test, named `case::shell::via`, for each cell of the matrix at `path`, which is
/// relative to the package. A cell whose shell or program is missing, or that no rule covers, is
/// ignored. `EXITPROOF_SHELLS=bash,pwsh=/path/to/pwsh` selects shells and requires them.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     exitproof::test_main("matrix.toml")
/// }
/// ```
pub fn test_main(path: impl AsRef<Path>) -> ExitCode {
    probe::serve_probe();
    run(path.as_ref(), &Arguments::from_args()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        Conclusion::CannotTell.into()
    })
}

fn run(path: &Path, args: &Arguments) -> Result<ExitCode> {
    // A trial must own what it uses, and the process ends with the trials.
    let matrix: &'static Matrix = Box::leak(Box::new(Matrix::load(Some(path))?));
    let selection = Selection { shells: Named::from_environment(), ..Selection::default() };
    let runner = Arc::new(Runner::new(matrix, &selection, None)?);
    let checked = Arc::new(AtomicBool::new(false));

    let trials = runner.plan.cells.iter().map(|&cell| {
        let (runner, checked, name) = (runner.clone(), checked.clone(), runner.plan.name(cell));
        let must_judge = args.ignored || std::env::var_os("NEXTEST").is_some();
        (cell, Trial::ignorable_test(name, move || test(&runner, cell, must_judge, &checked)))
    });
    let trials: Vec<_> = trials.collect();
    let unfiltered = Arguments { ignored: false, ..args.clone() };
    let selected = |trial: &Trial| !unfiltered.is_filtered_out(trial);

    let cells = trials.iter().filter(|(_, trial)| selected(trial)).map(|(cell, _)| *cell);
    // nextest starts a process for each test, after a listing that has checked the named shells.
    let wanted =
        if args.exact { cells.filter_map(Cell::shell).collect() } else { runner.wanted(cells) };
    runner.probe(&wanted)?;

    let mut checkable = false;
    let trials = trials.into_iter().map(|(cell, trial)| {
        // nextest takes what is ignored from the listing, and counts all else as passed.
        let ignored =
            (args.list || args.ignored) && selected(&trial) && runner.skip_reason(cell).is_some();
        checkable |= !ignored;
        trial.with_ignored_flag(ignored)
    });
    let trials: Vec<_> = trials.collect();
    let conclusion = libtest_mimic::run(args, trials);

    // `cargo test NAME` gives its filter to every target, so that may well match nothing here.
    let whole = args.filter.is_none() && args.skip.is_empty() && !args.ignored && !args.bench;
    if whole && !(checkable && (args.list || checked.load(Ordering::Relaxed))) {
        return Err(Error::new(format!("no cell of {} could be checked here", path.display()))
            .help("install its shells, or give its cases an `expect`"));
    }
    Ok(conclusion.exit_code())
}

/// With `must_judge`, whoever runs the test would take "ignored" for "passed".
fn test(
    runner: &Runner<'static>,
    cell: Cell<'static>,
    must_judge: bool,
    checked: &AtomicBool,
) -> Result<Completion, Failed> {
    let reason = match runner.skip_reason(cell) {
        Some((Status::Skip, why)) => why,
        _ => {
            let result = runner.cell(cell);
            checked.fetch_or(result.status != Status::Unverified, Ordering::Relaxed);
            match (result.status, result.answer()) {
                (Status::Pass, _) => return Ok(Completion::Completed),
                (Status::Unverified, Some(answer)) => format!("unverified: it gave {answer}"),
                _ => return Err(result.failure().into()),
            }
        }
    };
    if must_judge {
        Err(format!("cannot pass: {reason}").into())
    } else {
        Ok(Completion::ignored_with(reason))
    }
}
