//! What changed between two records, and whether the shell or the case is the cause.
//!
//! A [`Diff`] compares observations: how each cell ended, and which programs ran in it. It never
//! compares how they were judged, so a new rule or claim is no change.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::judge::Status;
use crate::outcome::{Outcome, Verdict};
use crate::plan::HOSTS_CHOICE;
use crate::record::case::CaseEntry;
use crate::record::cell::Cell;
use crate::record::{Conclusion, Record, ShellEntry};

#[derive(Serialize)]
pub struct Diff<'r> {
    /// The builds compared, old and new.
    pub builds: Vec<(String, String)>,
    pub unchanged: usize,
    pub changes: Vec<Change<'r>>,
    /// Every cell must have been compared.
    #[serde(skip)]
    pub strict: bool,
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
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    /// The same case gave something else: the shell changed.
    Changed,
    /// The new side lacks its shell.
    Vanished,
    /// It ran on the old side, and the new side lacks a program that it needs.
    NowSkipped,
    /// It could not be run on one side, or it timed out or was in error on both.
    Unknown,
    /// The case or its shell's launch is not the same, so the shell is not to blame.
    Edited,
    Added,
    Removed,
    /// The old side lacked a program that it needs.
    Skipped,
}

/// Which shells of the two sides are compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Pairing {
    /// Each with the one of its name. The new side should have them all.
    ByName,
    /// Likewise, but the user chose the one shell of the new side, so no other is missed.
    Chosen,
    /// The one shell of each side, whatever its name.
    Across,
}

/// One build, and the record that holds its cells.
#[derive(Clone, Copy)]
struct Side<'r> {
    record: &'r Record,
    shell: &'r ShellEntry,
}

impl<'r> Side<'r> {
    fn cells(self) -> impl Iterator<Item = &'r Cell> {
        self.record.cells.iter().filter(|cell| self.shell.ran(cell))
    }
}

impl<'r> Diff<'r> {
    pub fn new(old: &'r Record, new: &'r Record, pairing: Pairing) -> Result<Self> {
        let mut diff =
            Self { builds: Vec::new(), unchanged: 0, changes: Vec::new(), strict: false };
        let pairs = pair(old, new, pairing)?;
        for &(old_shell, new_shell) in &pairs {
            diff.add_build(
                Side { record: old, shell: old_shell },
                Side { record: new, shell: new_shell },
            );
        }
        for cell in old.cells.iter().filter(|cell| !pairs.iter().any(|pair| pair.0.ran(cell))) {
            // Hook rows that name no shell are under a name that is no shell's.
            let is_missed = pairing == Pairing::ByName && cell.shell != HOSTS_CHOICE;
            let kind = if is_missed { Kind::Vanished } else { Kind::Removed };
            diff.changes.push(Change::new(kind, cell, Some(cell), None));
        }
        for cell in new.cells.iter().filter(|cell| !pairs.iter().any(|pair| pair.1.ran(cell))) {
            diff.changes.push(Change::new(Kind::Added, cell, None, Some(cell)));
        }
        diff.changes.sort_by_key(|change| change.kind);
        Ok(diff)
    }

    fn add_build(&mut self, old: Side<'r>, new: Side<'r>) {
        self.builds.push((old.shell.title(), new.shell.title()));
        let key = |cell: &'r Cell| (&cell.case, &cell.via);
        let olds: IndexMap<_, _> = old.cells().map(|cell| (key(cell), cell)).collect();
        let same_texts = same_texts(old, new);
        for cell in new.cells() {
            let before = olds.get(&key(cell)).copied();
            let kind = match before.map(|before| compare(before, cell, &same_texts)) {
                None => Kind::Added,
                Some(Some(Kind::Changed)) if launch_was_edited(old, new, &cell.via) => Kind::Edited,
                Some(Some(kind)) => kind,
                Some(None) => {
                    self.unchanged += 1;
                    continue;
                }
            };
            self.changes.push(Change::new(kind, cell, before, Some(cell)));
        }
        let news: HashSet<_> = new.cells().map(key).collect();
        for cell in olds.into_values().filter(|cell| !news.contains(&key(cell))) {
            self.changes.push(Change::new(Kind::Removed, cell, Some(cell), None));
        }
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.changes.iter().filter(|change| change.kind == kind).count()
    }

    /// How many cells were found changed or unchanged.
    pub fn compared(&self) -> usize {
        self.unchanged + self.count(Kind::Changed)
    }

    /// How many cells either side has.
    pub fn total(&self) -> usize {
        self.unchanged + self.changes.len()
    }

    pub fn is_partial(&self) -> bool {
        self.compared() < self.total()
    }

    pub fn conclusion(&self) -> Conclusion {
        let any = |kind| self.count(kind) > 0;
        if any(Kind::Changed) {
            Conclusion::Differs
        } else if any(Kind::Vanished)
            || any(Kind::NowSkipped)
            || any(Kind::Unknown)
            || self.unchanged == 0
            || (self.strict && self.is_partial())
        {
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
fn compare(old: &Cell, new: &Cell, same_texts: &HashSet<&str>) -> Option<Kind> {
    if new.status == Status::Skip && old.status != Status::Skip {
        return Some(Kind::NowSkipped);
    }
    let observed = compare_observations(old, new);
    // Another copied file, stub or variable is an edit only if it may have made a difference.
    if old.hash == new.hash || (observed.is_none() && same_texts.contains(new.case.as_str())) {
        return observed;
    }
    Some(Kind::Edited)
}

fn compare_observations(old: &Cell, new: &Cell) -> Option<Kind> {
    let is_blank = |cell: &Cell| cell.answer().is_none() || cell.verdict == Some(Verdict::Unknown);
    if old.status == Status::Skip && (new.status == Status::Skip || !is_blank(new)) {
        return Some(Kind::Skipped);
    }
    if is_blank(old) || is_blank(new) || (old.timed_out && new.timed_out) {
        return Some(Kind::Unknown);
    }
    if old.verdict == new.verdict
        && old.outcome() == new.outcome()
        && programs(old) == programs(new)
    {
        // On one side alone, a mishap may be no more than what a new claim has brought to light.
        return (old.mishap().is_some() && new.mishap().is_some()).then_some(Kind::Unknown);
    }
    Some(Kind::Changed)
}

/// The cases of which the records show that both sides ran the same texts and inline files.
fn same_texts<'r>(old: Side<'r>, new: Side<'r>) -> HashSet<&'r str> {
    let olds: HashMap<_, _> = old.record.cases.iter().map(|case| (&case.id, case)).collect();
    let is_same = |case: &&CaseEntry| {
        // Two shells may each have run another of the case's texts.
        let is_one_text = old.shell.name == new.shell.name || case.run.len() == 1;
        is_one_text && olds.get(&case.id).is_some_and(|old| old.shows_the_texts_of(case))
    };
    new.record.cases.iter().filter(is_same).map(|case| case.id.as_str()).collect()
}

/// The programs that ran, each with how it ended. A pipeline's stages end in any order.
pub fn programs(cell: &Cell) -> BTreeSet<(&str, Outcome)> {
    cell.ran.iter().map(|ran| (ran.program.as_str(), ran.outcome)).collect()
}

/// Whether the records show an edit to this very shell's launch. A doubt excuses no change.
fn launch_was_edited(old: Side<'_>, new: Side<'_>, via: &str) -> bool {
    // Another shell or another system has a launch of its own, with no edit by anyone.
    if old.shell.name != new.shell.name || old.record.os != new.record.os {
        return false;
    }
    match (old.shell.launches.get(via), new.shell.launches.get(via)) {
        (Some(old), Some(new)) => old != new,
        _ => false,
    }
}

fn pair<'r>(
    old: &'r Record,
    new: &'r Record,
    pairing: Pairing,
) -> Result<Vec<(&'r ShellEntry, &'r ShellEntry)>> {
    if pairing == Pairing::Across {
        return match (&old.shells[..], &new.shells[..]) {
            ([old], [new]) => Ok(vec![(old, new)]),
            _ => Err(Error::new("--across-shells needs one shell on each side")),
        };
    }
    let mut pairs = Vec::new();
    let mut names = HashSet::new();
    for name in old.shells.iter().map(|shell| &shell.name).filter(|name| names.insert(*name)) {
        let named = |record: &'r Record| {
            record.shells.iter().filter(|s| s.name == *name).collect::<Vec<_>>()
        };
        let olds = named(old);
        let news = named(new);
        if !news.is_empty() && olds.len() != news.len() {
            return Err(Error::new(format!(
                "the sides have different numbers of builds of {name}"
            ))
            .help("`exitproof record` writes one file for each build: compare two of those"));
        }
        pairs.extend(olds.into_iter().zip(news));
    }
    if pairs.is_empty() {
        let [old, new] = [old, new].map(|record| {
            record.shells.iter().map(ShellEntry::title).collect::<Vec<_>>().join(", ")
        });
        return Err(Error::new(format!("the two sides share no cell, because they share no shell: the old has [{old}], and the new [{new}]"))
            .help("to compare one shell with another, add --across-shells"));
    }
    Ok(pairs)
}
