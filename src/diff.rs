//! What changed between two records, and whether the shell or the case is the cause.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use crate::error::{Error, Result};
use crate::judge::Status;
use crate::record::cell::Cell;
use crate::record::{Conclusion, Record, ShellEntry};

#[derive(Serialize)]
pub struct Diff<'r> {
    /// The builds compared, old and new.
    pub builds: Vec<(String, String)>,
    pub unchanged: usize,
    pub changes: Vec<Change<'r>>,
}

#[derive(Serialize)]
pub struct Change<'r> {
    pub kind: Kind,
    pub case: &'r str,
    pub via: &'r str,
    pub old: Option<&'r Cell>,
    pub new: Option<&'r Cell>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// The same case gave something else: the shell changed.
    Changed,
    /// It could not be run on one side, or timed out on both.
    Unknown,
    /// The case or its via is not the same, so the shell is not to blame.
    Edited,
    Added,
    Removed,
    /// One side lacked a program that it needs.
    Skipped,
}

impl<'r> Diff<'r> {
    /// With `across`, the one shell of each side is compared whatever its name.
    pub fn new(old: &'r Record, new: &'r Record, across: bool) -> Result<Self> {
        let mut diff = Self { builds: Vec::new(), unchanged: 0, changes: Vec::new() };
        let via_hash = |record: &'r Record, name: &str| {
            record.vias.iter().find(|via| via.name == name).map(|via| &via.hash)
        };
        let pairs = pair(old, new, across)?;
        for &(old_shell, new_shell) in &pairs {
            diff.builds.push((old_shell.title(), new_shell.title()));
            let olds = old.cells.iter().filter(|cell| old_shell.ran(cell));
            let mut olds: HashMap<_, _> =
                olds.map(|cell| ((&cell.case, &cell.via), cell)).collect();
            for cell in new.cells.iter().filter(|cell| new_shell.ran(cell)) {
                let before = olds.remove(&(&cell.case, &cell.via));
                let same_via = via_hash(old, &cell.via) == via_hash(new, &cell.via);
                match before.map_or(Some(Kind::Added), |before| compare(before, cell, same_via)) {
                    Some(kind) => diff.changes.push(Change::new(kind, cell, before, Some(cell))),
                    None => diff.unchanged += 1,
                }
            }
            let gone =
                |cell: &&Cell| old_shell.ran(cell) && olds.contains_key(&(&cell.case, &cell.via));
            let gone = old.cells.iter().filter(gone);
            diff.changes
                .extend(gone.map(|cell| Change::new(Kind::Removed, cell, Some(cell), None)));
        }
        let alone = |cell: &&Cell| !pairs.iter().any(|(shell, _)| shell.ran(cell));
        let removed = old.cells.iter().filter(alone);
        diff.changes.extend(removed.map(|cell| Change::new(Kind::Removed, cell, Some(cell), None)));
        let added = new.cells.iter().filter(|cell| !pairs.iter().any(|(_, shell)| shell.ran(cell)));
        diff.changes.extend(added.map(|cell| Change::new(Kind::Added, cell, None, Some(cell))));
        diff.changes.sort_by_key(|change| change.kind);
        Ok(diff)
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.changes.iter().filter(|change| change.kind == kind).count()
    }

    pub fn conclusion(&self) -> Conclusion {
        if self.count(Kind::Changed) > 0 {
            Conclusion::Differs
        } else if self.count(Kind::Unknown) > 0 || self.unchanged == 0 {
            Conclusion::CannotTell
        } else {
            Conclusion::Holds
        }
    }
}

impl<'r> Change<'r> {
    fn new(kind: Kind, cell: &'r Cell, old: Option<&'r Cell>, new: Option<&'r Cell>) -> Self {
        Self { kind, case: &cell.case, via: &cell.via, old, new }
    }
}

/// `None` if nothing changed.
fn compare(old: &Cell, new: &Cell, same_via: bool) -> Option<Kind> {
    let either = |status| old.status == status || new.status == status;
    // The same code is not the same behaviour if the probe ran on one side only.
    let same = old.answer() == new.answer() && old.ran.is_empty() == new.ran.is_empty();
    if old.hash != new.hash {
        Some(Kind::Edited)
    } else if either(Status::Error) || (old.timed_out && new.timed_out) {
        Some(Kind::Unknown)
    } else if either(Status::Skip) {
        Some(Kind::Skipped)
    } else if same && old.problems == new.problems {
        None
    } else {
        Some(if same_via { Kind::Changed } else { Kind::Edited })
    }
}

fn pair<'r>(
    old: &'r Record,
    new: &'r Record,
    across: bool,
) -> Result<Vec<(&'r ShellEntry, &'r ShellEntry)>> {
    if across {
        return match (&old.shells[..], &new.shells[..]) {
            ([old], [new]) => Ok(vec![(old, new)]),
            _ => Err(Error::new("--across-shells needs one shell on each side")),
        };
    }
    let (mut pairs, mut names) = (Vec::new(), HashSet::new());
    for name in old.shells.iter().map(|shell| &shell.name).filter(|name| names.insert(*name)) {
        let named = |record: &'r Record| {
            record.shells.iter().filter(|s| s.name == *name).collect::<Vec<_>>()
        };
        let (olds, news) = (named(old), named(new));
        if !news.is_empty() && olds.len() != news.len() {
            return Err(Error::new(format!(
                "the sides have different numbers of builds of {name}"
            ))
            .help("`exitproof record` writes one file for each build: compare two of those"));
        }
        pairs.extend(olds.into_iter().zip(news));
    }
    if pairs.is_empty() {
        return Err(Error::new("the two sides share no cell, because they share no shell")
            .help("to compare one shell with another, add --across-shells"));
    }
    Ok(pairs)
}
