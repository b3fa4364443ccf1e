//! A matrix as tests: one for each cell, under `cargo test` and cargo-nextest.
//!
//! A [`Suite`] asks the same runner as the command line does, and holds a run to the same
//! demands. It never lets a cell that could not be judged show as passed.

use std::collections::HashSet;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use crate::error::{Error, Result};
use crate::judge::Status;
use crate::matrix::Matrix;
use crate::plan::PlannedCell;
use crate::plan::selection::{self, Named, Selection};
use crate::record::Conclusion;
use crate::record::case::CaseEntry;
use crate::record::gap::Gap;
use crate::run::Runner;
use crate::text::printable;
use crate::workspace::probe;

/// The whole `main` of a test target that has `harness = false`.
///
/// It makes one test, named `case::shell::via`, for each cell of the matrix at `path`, which is
/// relative to the package. A cell whose shell or program is missing, or that no rule covers, is
/// ignored. `EXITPROOF_SHELLS=bash,pwsh=/path/to/pwsh` selects shells and requires them, and
/// `EXITPROOF_STRICT=1` fails a cell that is skipped or unverified.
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

struct Suite {
    runner: Runner<'static>,
    /// Whoever runs the tests would take one that is ignored while it runs for one that passed.
    must_judge: bool,
    /// Whether some cell was checked, or in a listing would be.
    checked: AtomicBool,
    /// The same for each candidate.
    checked_on: Vec<AtomicBool>,
    /// Whether some cell broke a claim, as against failing because it could not be judged.
    differs: AtomicBool,
}

fn run(path: &Path, args: &Arguments) -> Result<ExitCode> {
    // A trial must own what it uses, and the process ends with the trials.
    let matrix: &'static Matrix = Box::leak(Box::new(Matrix::load(Some(path))?));
    let selection = Selection {
        shells: Named::from_environment(),
        strict: selection::strict_from_environment(),
        ..Selection::default()
    };
    let runner = Runner::new(matrix, &selection, None)?;
    let suite = Arc::new(Suite {
        must_judge: args.ignored || std::env::var_os("NEXTEST").is_some(),
        checked: AtomicBool::new(false),
        checked_on: runner.plan.candidates.iter().map(|_| AtomicBool::new(false)).collect(),
        differs: AtomicBool::new(false),
        runner,
    });
    let runner = &suite.runner;

    let trials = runner.plan.cells.iter().map(|&cell| {
        let suite = suite.clone();
        (cell, Trial::ignorable_test(runner.plan.name(cell), move || suite.test(cell)))
    });
    let trials: Vec<_> = trials.collect();
    let unfiltered = Arguments { ignored: false, ..args.clone() };
    let is_selected = |trial: &Trial| !unfiltered.is_filtered_out(trial);
    let unskipped = Arguments { skip: Vec::new(), ..unfiltered.clone() };
    let skipped =
        trials.iter().filter(|(_, trial)| !is_selected(trial) && !unskipped.is_filtered_out(trial));
    let skipped_shells: HashSet<_> = skipped.map(|(cell, _)| cell.shell()).collect();
    let skips_some = !skipped_shells.is_empty();

    let cells = trials.iter().filter(|(_, trial)| is_selected(trial)).map(|(cell, _)| *cell);
    // nextest starts a process for each test, after a listing that has checked the named shells.
    let wanted = if args.exact {
        cells.filter_map(PlannedCell::shell).collect()
    } else {
        runner.wanted(cells)
    };
    runner.identify(&wanted)?;

    let mut tests = flaw_tests(matrix);
    for (cell, trial) in trials {
        // nextest takes what is ignored from the listing, and counts all else as passed.
        let is_asked = (args.list || args.ignored) && is_selected(&trial);
        let ignored = is_asked && suite.foresee(cell) == Prospect::Ignored;
        tests.push(trial.with_ignored_flag(ignored));
    }
    let conclusion = libtest_mimic::run(args, tests);
    if suite.differs.load(Ordering::Relaxed) {
        return Ok(conclusion.exit_code());
    }
    if conclusion.has_failed() {
        return Ok(Conclusion::CannotTell.into());
    }
    // `cargo test NAME` gives its filter to every target, so that may well match nothing here.
    let is_whole = args.filter.is_none() && !skips_some;
    if args.ignored || args.bench || !(is_whole || skips_some) {
        return Ok(ExitCode::SUCCESS);
    }
    if !suite.checked.load(Ordering::Relaxed) {
        let help = match skips_some {
            true => "--skip leaves none: name the test targets that you do want instead",
            false => "install its shells, or give its cases an `expect`",
        };
        let message = format!("no cell of {} could be checked here", path.display());
        return Err(Error::new(message).help(help));
    }
    if args.filter.is_none() {
        suite.require_named_shells(&skipped_shells)?;
    }
    if is_whole {
        suite.name_cases_without_cells();
    }
    Ok(ExitCode::SUCCESS)
}

/// A test that fails, named `case::matrix`, for each case that has a flaw.
fn flaw_tests(matrix: &'static Matrix) -> Vec<Trial> {
    let tests = matrix.flaws.iter().map(|(id, flaws)| {
        let lines = flaws.iter().map(|flaw| format!("{}: {}", flaw.place, flaw.kind));
        let lines: Vec<_> = lines.map(|line| printable(&line).into_owned()).collect();
        Trial::test(format!("{id}::matrix"), move || Err(lines.join("\n").into()))
    });
    tests.collect()
}

#[derive(PartialEq)]
enum Prospect {
    Runs,
    Ignored,
}

impl Suite {
    /// What a listing says of `cell`, without running it.
    fn foresee(&self, cell: PlannedCell<'static>) -> Prospect {
        match self.runner.skip_reason(cell) {
            None => self.note_checked(cell),
            Some(_) if self.runner.is_demanded(cell) => {}
            Some((Status::Unverified, _)) if self.has_other_claims(cell) => {}
            Some(_) => return Prospect::Ignored,
        }
        Prospect::Runs
    }

    fn test(&self, cell: PlannedCell<'static>) -> Result<Completion, Failed> {
        if let Some((Status::Skip, why)) = self.runner.skip_reason(cell) {
            return self.unjudged(cell, why);
        }
        let result = self.runner.cell(cell);
        if result.status == Status::Unverified {
            // Its test is then in the listing for the sake of those claims, and they hold.
            if self.must_judge && self.has_other_claims(cell) && !self.runner.is_demanded(cell) {
                return Ok(Completion::Completed);
            }
            return self.unjudged(cell, format!("unverified: it gave {}", result.value()));
        }
        self.note_checked(cell);
        if result.status == Status::Pass {
            return Ok(Completion::Completed);
        }
        self.differs.fetch_or(result.status == Status::Fail, Ordering::Relaxed);
        Err(result.failure().into())
    }

    fn unjudged(&self, cell: PlannedCell<'static>, why: String) -> Result<Completion, Failed> {
        if self.runner.is_demanded(cell) {
            return Err(format!("cannot pass with EXITPROOF_STRICT set: {why}").into());
        }
        if self.must_judge {
            return Err(format!("cannot pass: {why}").into());
        }
        Ok(Completion::ignored_with(why))
    }

    /// Whether a cell that has no code can fail all the same.
    fn has_other_claims(&self, cell: PlannedCell<'static>) -> bool {
        matches!(cell, PlannedCell::Case(cell) if self.runner.claims(cell).go_beyond_outcome())
    }

    fn note_checked(&self, cell: PlannedCell<'_>) {
        self.checked.store(true, Ordering::Relaxed);
        if let Some(index) = cell.shell() {
            self.checked_on[index].store(true, Ordering::Relaxed);
        }
    }

    /// `--skip` excuses only the shells whose cells it has left out.
    fn require_named_shells(&self, skipped: &HashSet<Option<usize>>) -> Result<()> {
        for (index, candidate) in self.runner.plan.candidates.iter().enumerate() {
            let is_checked = self.checked_on[index].load(Ordering::Relaxed);
            if candidate.must_be_checked && !is_checked && !skipped.contains(&Some(index)) {
                let name = &candidate.label;
                let message = format!("the shell {name} was named, but no cell was checked on it");
                return Err(Error::new(message)
                    .help("give a case an `expect` for it, or take it out of EXITPROOF_SHELLS"));
            }
        }
        Ok(())
    }

    /// These have no test that could show as ignored.
    fn name_cases_without_cells(&self) {
        let plan = &self.runner.plan;
        let with_cells: HashSet<_> = plan.cells.iter().map(|c| c.id()).collect();
        let ids = plan.matrix.ids().filter(|id| !with_cells.contains(id));
        let cases: Vec<_> =
            ids.map(|id| CaseEntry { id: id.to_owned(), ..CaseEntry::default() }).collect();
        if !cases.is_empty() {
            eprintln!("{}", Gap::NoCell(cases.iter().collect()));
        }
    }
}
