//! Records as files: one for each shell build.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;

use super::case::CaseEntry;
use super::cell::Cell;
use super::{FORMAT, Record, ShellEntry};
use crate::error::{Error, Result};
use crate::file::{self, MIB};

const SIZE_LIMIT: u64 = 512 * MIB;

impl Record {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: serde_json::Value,
        }

        let text = file::read_text(path, SIZE_LIMIT)?;
        let name = path.display().to_string();
        let refuse = |cause: serde_json::Error| {
            Error::new(format!("{name} is not a record: {cause}")).at(
                &name,
                &text,
                cause.line().max(1),
            )
        };
        // The format comes first, because a later one may have another shape.
        let Header { format } = serde_json::from_str(&text).map_err(refuse)?;
        if format != FORMAT {
            return Err(Error::new(format!("{name} has the unknown record format {format}"))
                .help(format!("this exitproof reads format {FORMAT}")));
        }
        serde_json::from_str(&text).map(Self::described).map_err(refuse)
    }

    /// Only `format` and `cells` are required, so this lists what only a cell mentions.
    fn described(mut self) -> Self {
        let mut cases: HashSet<_> = self.cases.iter().map(|case| case.id.clone()).collect();
        for cell in &self.cells {
            if !cases.contains(&cell.case) {
                cases.insert(cell.case.clone());
                self.cases.push(CaseEntry { id: cell.case.clone(), ..CaseEntry::default() });
            }
            if !self.shells.iter().any(|shell| shell.ran(cell)) {
                let (name, version) = (cell.shell.clone(), cell.version.clone());
                self.shells.push(ShellEntry { name, version, ..ShellEntry::default() });
            }
        }
        self
    }

    /// One record for each build, with the name of its file.
    ///
    /// No part depends on which other shells the machine has. So none says which were absent: it
    /// lists the cases that have no cell in it, and a report names those that no record ran.
    pub(crate) fn split(&self) -> Vec<(String, Self)> {
        let os = self.os.map(|os| os.to_string()).unwrap_or_default();
        let parts = self.shells.iter().filter_map(|shell| {
            let cells: Vec<_> = self.cells.iter().filter(|cell| shell.ran(cell)).cloned().collect();
            let ids: HashSet<_> = cells.iter().map(|cell| &cell.case).collect();
            // A case that only Windows can run goes with every record, for what is cited of it.
            let (cases, others): (Vec<_>, Vec<_>) = self.cases.iter().partition(|case| {
                let is_only_cited = case.is_for_other_systems && !case.cited.is_empty();
                ids.contains(&case.id) || is_only_cited || !case.flaws.is_empty()
            });
            let cases =
                cases.into_iter().map(|case| CaseEntry { absent: Vec::new(), ..case.clone() });
            let words = [&*shell.name, &shell.version, &os, if self.wine { "wine" } else { "" }];
            let name =
                words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
            let name = name.replace(|c: char| !c.is_alphanumeric() && !"-.+".contains(c), "_");
            let record = Self {
                date: self.date.clone(),
                matrix: self.matrix.clone(),
                shells: vec![shell.clone()],
                absent: Vec::new(),
                vias: self.vias.clone(),
                cases: cases.collect(),
                other_cases: others.into_iter().map(|case| case.id.clone()).collect(),
                cells,
                ..*self
            };
            (!record.cells.is_empty()).then(|| (format!("{name}.json"), record))
        });
        parts.collect()
    }

    /// Keeps only the cells of some cases and vias.
    pub(crate) fn retain(&mut self, case: impl Fn(&CaseEntry) -> bool, via: impl Fn(&str) -> bool) {
        let kept: HashSet<_> =
            self.cases.iter().filter(|entry| case(entry)).map(|entry| &entry.id).collect();
        self.cells.retain(|cell| kept.contains(&cell.case) && via(&cell.via));
    }

    /// This record of one build, with a run of part of the matrix taken in.
    pub(crate) fn updated(&self, new: Self) -> Self {
        let hashes: HashMap<_, _> = new.cases.iter().map(|case| (&case.id, &case.hash)).collect();
        let is_edited =
            |case: &&CaseEntry| hashes.get(&case.id).is_some_and(|new| **new != case.hash);
        let edited: HashSet<_> = self.cases.iter().filter(is_edited).map(|case| &case.id).collect();

        let mut shell = new.shells[0].clone();
        let mut relaunched = HashSet::new();
        for (via, old) in self.shells.iter().flat_map(|shell| &shell.launches) {
            if shell.launches.entry(via.clone()).or_insert_with(|| old.clone()) != old {
                relaunched.insert(via);
            }
        }

        // The other cells of an edited case or launch describe something that is gone.
        let rerun: HashSet<_> = new.cells.iter().map(key).collect();
        let kept = self.cells.iter().filter(|cell| {
            rerun.contains(&key(cell))
                || !(edited.contains(&cell.case) || relaunched.contains(&cell.via))
        });
        let cases = replace_or_add(&self.cases, &new.cases, |case| &case.id);
        let mut other_cases = &self.other_cases | &new.other_cases;
        for case in &cases {
            other_cases.remove(&case.id);
        }
        Self {
            shells: vec![shell],
            vias: replace_or_add(&self.vias, &new.vias, |via| &via.name),
            cases,
            other_cases,
            cells: replace_or_add(kept, &new.cells, key),
            ..new
        }
    }

    /// The cells of this record in whose place `next` has a cell that ran something else.
    pub(crate) fn replaced_by(&self, next: &Self) -> Vec<&Cell> {
        let hashes: HashMap<_, _> = next.cells.iter().map(|cell| (key(cell), &cell.hash)).collect();
        let is_replaced =
            |cell: &&Cell| hashes.get(&key(cell)).is_some_and(|new| **new != cell.hash);
        self.cells.iter().filter(is_replaced).collect()
    }

    /// The cells of this record that `next` has no place for.
    pub(crate) fn dropped_by(&self, next: &Self) -> Vec<&Cell> {
        let kept: HashSet<_> = next.cells.iter().map(key).collect();
        self.cells.iter().filter(|cell| !kept.contains(&key(cell))).collect()
    }
}

/// What tells a cell from the others of its build.
fn key(cell: &Cell) -> (&str, &str) {
    (&cell.case, &cell.via)
}

fn replace_or_add<'a, T: Clone, K: Hash + Eq>(
    old: impl IntoIterator<Item = &'a T>,
    new: &'a [T],
    key: impl Fn(&'a T) -> K,
) -> Vec<T> {
    let items: IndexMap<_, _> = old.into_iter().chain(new).map(|item| (key(item), item)).collect();
    items.into_values().cloned().collect()
}
