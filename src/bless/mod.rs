//! Writes what was observed into the matrix, for the build that gave it and no other.

mod edit;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};

use self::edit::{Editor, Owner};
use crate::error::{Error, Result};
use crate::file::{self, Text};
use crate::judge::Status;
use crate::matrix::Matrix;
use crate::matrix::case::Case;
use crate::matrix::rule::{self, Target};
use crate::matrix::source::{self, Origin};
use crate::os::Os;
use crate::outcome::Outcome;
use crate::record::Record;
use crate::record::cell::Cell;
use crate::save;
use crate::version::Version;

/// What became of a cell that did not pass.
pub enum Blessing {
    /// `rule` is now in `file`.
    Written {
        file: String,
        rule: String,
    },
    Refused(&'static str),
}

/// A rule to write.
struct Observed<'a> {
    shell: &'a str,
    via: &'a str,
    version: String,
    outcome: Outcome,
    /// The rule that it overrides has the same scope and no evidence, so it is rewritten.
    rewrites: bool,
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

/// Says what became of each cell that failed or was unverified, by its index in the record.
pub fn bless(matrix: &Matrix, record: &Record) -> Result<Vec<(usize, Blessing)>> {
    let cases: HashMap<_, _> = matrix.cases.iter().map(|case| (case.id.as_str(), case)).collect();
    let mut outcomes: HashMap<_, Vec<_>> = HashMap::new();
    for cell in &record.cells {
        outcomes.entry(scope(cell)).or_default().push(cell.outcome());
    }
    let (mut editors, mut blessings) = (BTreeMap::new(), Vec::new());
    for (index, cell) in record.cells.iter().enumerate() {
        let blessing = match (cell.status, cases.get(cell.case.as_str()), cell.outcome()) {
            (Status::Pass | Status::Skip, ..) => continue,
            (_, None, _) => Blessing::Refused("a hook's verdict is a decision: edit its row"),
            (Status::Error, ..) | (.., None) => Blessing::Refused("it could not be run or judged"),
            (.., Some(Outcome::TimedOut)) => Blessing::Refused("it timed out"),
            _ if !cell.problems.is_empty() => Blessing::Refused("more than its code is wrong"),
            _ if outcomes[&scope(cell)].iter().any(|other| *other != cell.outcome()) => {
                Blessing::Refused("two builds of this version disagree")
            }
            (_, Some(case), Some(outcome)) => match observed(matrix, case, cell, outcome)? {
                None => Blessing::Refused("its rule also claims output or a probe: edit that rule"),
                Some(observed) => {
                    let (file, owner) = home(matrix, case);
                    let source = &matrix.files[file].source;
                    let editor = match editors.entry(file) {
                        Entry::Occupied(open) => open.into_mut(),
                        Entry::Vacant(new) => new.insert(Editor::new(&source.text)?),
                    };
                    Blessing::Written {
                        rule: editor.add(owner, &case.id, &observed),
                        file: source.origin.name(),
                    }
                }
            },
        };
        blessings.push((index, blessing));
    }
    write(matrix, editors)?;
    Ok(blessings)
}

/// The cells that one new rule would speak for.
fn scope(cell: &Cell) -> (&str, &str, &str, &str) {
    (&cell.case, &cell.shell, told_version(cell), &cell.via)
}

/// Without the `+2` by which a record tells two builds of one version apart.
fn told_version(cell: &Cell) -> &str {
    let twin = cell.version.rsplit_once('+').filter(|(_, number)| number.parse::<u32>().is_ok());
    twin.map_or(&cell.version, |(version, _)| version)
}

/// `None` if a rule with only a code would drop what the present rule claims besides.
fn observed<'a>(
    matrix: &Matrix,
    case: &Case,
    cell: &'a Cell,
    outcome: Outcome,
) -> Result<Option<Observed<'a>>> {
    let (shell, version) = (matrix.shell(&cell.shell)?, &Version::new(told_version(cell)));
    let old = rule::select(&case.rules, Target { shell, version, via: &cell.via, os: Os::CURRENT });
    if old.is_some_and(|old| old.probe.is_some() || old.stdout.is_some() || old.stderr.is_some()) {
        return Ok(None);
    }
    let rewrites = old.is_some_and(|old| {
        (old.shell.len(), old.via.len(), &*old.os) == (1, 1, &[Os::CURRENT])
            && old.version == version.only().parse().ok()
            && (old.why.is_none() && old.source.is_none())
    });
    Ok(Some(Observed {
        shell: &cell.shell,
        via: &cell.via,
        version: version.only(),
        outcome,
        rewrites,
    }))
}

/// Where a rule must stand to come after all of a case's rules.
fn home(matrix: &Matrix, case: &Case) -> (usize, Owner) {
    let file = case.rules.last().map_or(case.file, |rule| rule.file);
    match matrix.files[file].source.origin {
        Origin::Builtin(_) => (matrix.root, Owner::Override),
        Origin::Disk(_) => (file, if file == case.file { Owner::Case } else { Owner::Override }),
    }
}

fn write(matrix: &Matrix, editors: BTreeMap<usize, Editor>) -> Result<()> {
    let mut texts = Vec::new();
    for (file, editor) in editors {
        let source = &matrix.files[file].source;
        let Origin::Disk(path) = &source.origin else { continue };
        let saved = file::read_text(path, source::SIZE_LIMIT)?;
        if saved.content != source.text {
            return Err(Error::new(format!("{} changed during the run", path.display()))
                .help("nothing was written: run bless again"));
        }
        texts.push((path, Text { content: editor.finish(), ..saved }));
    }
    texts.iter().try_for_each(|(path, text)| save::text(path, text))
}
