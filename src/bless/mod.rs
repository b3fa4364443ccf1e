//! Writes what was observed into the matrix, for the build that gave it and no other.
//!
//! Each cell that did not pass gets a [`Blessing`]: a rule, or the reason why it gets none. `bless`
//! never accepts an outcome that came about by accident, never drops a claim, and never changes
//! a byte of the matrix that is not part of a rule for a blessed cell.

mod edit;
mod files;
mod missing;
mod rules;

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;

pub use self::missing::Accident;
use crate::error::{Error, Place, Result};
use crate::judge::Status;
use crate::judge::complaint::CODES;
use crate::matrix::Matrix;
use crate::matrix::case::Case;
use crate::matrix::rule::{self, Target};
use crate::matrix::source::Origin;
use crate::os::Os;
use crate::outcome::Outcome;
use crate::plan::{CaseCell, PlannedCell};
use crate::record::Record;
use crate::record::cell::Cell;
use crate::run::Runner;
use crate::version::{Range, UNVERSIONED, Version};

/// What became of a cell that did not pass.
pub enum Blessing {
    /// `rule` is now in `file`. The rule at `retired` had no cell left, and is now a comment.
    Written {
        file: String,
        rule: String,
        retired: Option<Place>,
    },
    /// Its rule came from a build with the same version, or from a `bless` that ran meanwhile.
    Already,
    Refused(Refusal),
}

pub enum Refusal {
    HookRow,
    NotJudged,
    TimedOut,
    BrokenClaim,
    /// `rule` is for a user who did mean this outcome.
    Accident {
        accident: Accident,
        rule: String,
    },
    BuildsDisagree,
    /// No `version` in a rule would select the build.
    OddVersion,
    RuleChanged,
}

/// An outcome that may be blessed.
struct Observed<'a> {
    /// The index of its cell in the record.
    index: usize,
    case: &'a Case,
    target: Target<'a>,
    outcome: Outcome,
}

/// Refuses what [`bless`] could not finish, so that nobody waits for a run in vain.
pub fn check(matrix: &Matrix) -> Result<()> {
    if crate::process::under_wine() {
        return Err(Error::new("what a shell does under Wine is no evidence about Windows"));
    }
    match matrix.files[matrix.root].source.origin {
        Origin::Disk(_) => Ok(()),
        Origin::Builtin(_) => Err(Error::new("there is no matrix file to write to")
            .help("create matrix.toml with the line: include = [\"builtin\"]")),
    }
}

/// Says what became of each cell that did not pass, by its index in the record.
///
/// `record` is what `runner` gave, with the details of every cell.
pub fn bless(runner: &Runner<'_>, record: &Record) -> Result<BTreeMap<usize, Blessing>> {
    let mut blessings = BTreeMap::new();
    // The cells that one new rule would speak for.
    let mut scopes: IndexMap<_, Vec<_>> = IndexMap::new();
    for (index, (planned, cell)) in runner.runnable().into_iter().zip(&record.cells).enumerate() {
        match planned {
            PlannedCell::Case(planned) => {
                let version = target(runner, planned).version.only();
                let scope = (&cell.case, &cell.shell, version, &cell.via);
                scopes.entry(scope).or_default().push((index, planned));
            }
            PlannedCell::Hook(_) if is_settled(cell) => {}
            PlannedCell::Hook(_) => {
                blessings.insert(index, Blessing::Refused(Refusal::HookRow));
            }
        }
    }

    let mut observed = Vec::new();
    for twins in scopes.values() {
        let mut has_rule = false;
        for &(index, planned) in twins.iter().filter(|twin| !is_settled(&record.cells[twin.0])) {
            let cell = &record.cells[index];
            let agree = twins.iter().all(|twin| record.cells[twin.0].outcome() == cell.outcome());
            let blessing = match vet(index, planned, target(runner, planned), cell) {
                Err(refusal) => Blessing::Refused(refusal),
                Ok(_) if !agree => Blessing::Refused(Refusal::BuildsDisagree),
                Ok(_) if has_rule => Blessing::Already,
                Ok(vetted) => {
                    observed.push(vetted);
                    has_rule = true;
                    continue;
                }
            };
            blessings.insert(index, blessing);
        }
    }
    if !observed.is_empty() {
        blessings.extend(write(runner.plan.matrix, &observed)?);
    }
    Ok(blessings)
}

fn is_settled(cell: &Cell) -> bool {
    matches!(cell.status, Status::Pass | Status::Skip)
}

fn target<'a>(runner: &'a Runner<'_>, cell: CaseCell<'a>) -> Target<'a> {
    let build = runner.build(cell.shell).expect("a cell that ran has a build");
    let shell = runner.plan.candidates[cell.shell].shell;
    Target { shell, version: &build.version, via: &cell.via.name, os: Os::CURRENT }
}

fn vet<'a>(
    index: usize,
    planned: CaseCell<'a>,
    target: Target<'a>,
    cell: &Cell,
) -> Result<Observed<'a>, Refusal> {
    let outcome = match cell.outcome() {
        Some(Outcome::TimedOut) => return Err(Refusal::TimedOut),
        Some(outcome) if cell.status != Status::Error => outcome,
        _ => return Err(Refusal::NotJudged),
    };
    // A complaint of the shell's has a refusal of its own below.
    if cell.problems.iter().any(|problem| Some(problem.as_str()) != cell.mishap()) {
        return Err(Refusal::BrokenClaim);
    }
    if !can_be_named(target.version) {
        return Err(Refusal::OddVersion);
    }
    let observed = Observed { index, case: planned.case, target, outcome };
    let rule = rule::select(&planned.case.rules, target).map(|rule| &rule.value);
    if let Some(accident) = missing::accident(planned.case, planned.text, rule, cell) {
        let mut rule = observed.rule();
        // Without a reason, the next run would take the shell's complaint for a typo.
        let is_telling = cell.code.is_some_and(|code| CODES.contains(&code));
        if !is_telling && !matches!(accident, Accident::Flooded) {
            rule.insert("why", "The shell is meant to complain.".into());
        }
        return Err(Refusal::Accident { accident, rule: rule.to_string() });
    }
    Ok(observed)
}

/// Whether a rule can select this version, and would not be taken for a typo.
fn can_be_named(version: &Version) -> bool {
    match version.only().parse() {
        Ok(Range::Numbers(_)) => true,
        Ok(Range::Build(text)) => {
            text == version.text && (version.is_well_formed() || text.ends_with(UNVERSIONED))
        }
        Err(_) => false,
    }
}

fn write(matrix: &Matrix, observed: &[Observed<'_>]) -> Result<Vec<(usize, Blessing)>> {
    let _lock = files::lock(matrix, observed.iter().map(|cell| cell.case))?;
    let reloaded = files::reload(matrix)?;
    let matrix = reloaded.as_ref().unwrap_or(matrix);

    let mut by_case: HashMap<&str, Vec<_>> = HashMap::new();
    for cell in observed {
        by_case.entry(&cell.case.id).or_default().push(cell);
    }
    let mut edits = rules::Edits::new();
    let mut blessings = Vec::new();
    for case in &matrix.cases {
        let Some(cells) = by_case.get(case.id.as_str()) else { continue };
        let indices = cells.iter().map(|cell| cell.index);
        blessings.extend(indices.zip(rules::bless(matrix, case, cells, &mut edits)));
    }
    files::write(matrix, &edits)?;
    Ok(blessings)
}
