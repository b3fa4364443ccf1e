//! Records as files: one for each shell build.

use std::collections::{HashMap, HashSet};
use std::path::Path;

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

        let text = file::read_text(path, SIZE_LIMIT)?.content;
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
    pub(crate) fn split(&self) -> Vec<(String, Self)> {
        let observed: HashSet<_> = self.cells.iter().map(|cell| &cell.case).collect();
        let os = self.os.map(|os| os.to_string()).unwrap_or_default();
        let parts = self.shells.iter().filter_map(|shell| {
            let cells: Vec<_> = self.cells.iter().filter(|cell| shell.ran(cell)).cloned().collect();
            let ids: HashSet<_> = cells.iter().map(|cell| &cell.case).collect();
            // A case that only Windows can run goes with every record, for what is cited of it.
            let cases = self.cases.iter().filter(|case| {
                ids.contains(&case.id) || !(observed.contains(&case.id) || case.cited.is_empty())
            });
            let words = [&*shell.name, &shell.version, &os, if self.wine { "wine" } else { "" }];
            let name =
                words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
            let name = name.replace(|c: char| !c.is_alphanumeric() && !"-.+".contains(c), "_");
            let record = Self {
                date: self.date.clone(),
                shells: vec![shell.clone()],
                absent: Vec::new(),
                vias: self.vias.clone(),
                cases: cases.cloned().collect(),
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

    /// Takes in a run of part of the matrix, and keeps what that run did not observe.
    pub(crate) fn update(&mut self, new: Self) {
        let hashes: HashMap<_, _> = new.cases.iter().map(|case| (&case.id, &case.hash)).collect();
        let edited =
            self.cases.iter().filter(|case| hashes.get(&case.id).is_some_and(|h| **h != case.hash));
        let edited: HashSet<_> = edited.map(|case| &case.id).collect();
        // An edited case's other cells describe a text that is gone.
        let rerun: HashSet<_> = new.cells.iter().map(|cell| (&cell.case, &cell.via)).collect();
        self.cells.retain(|cell| {
            !edited.contains(&cell.case) || rerun.contains(&(&cell.case, &cell.via))
        });
        self.date = new.date;
        replace_or_add(&mut self.vias, new.vias, |via| via.name.clone());
        replace_or_add(&mut self.cases, new.cases, |case| case.id.clone());
        replace_or_add(&mut self.cells, new.cells, |cell| (cell.case.clone(), cell.via.clone()));
    }
}

impl ShellEntry {
    pub fn ran(&self, cell: &Cell) -> bool {
        cell.shell == self.name && cell.version == self.version
    }

    /// "pwsh 7.6.6".
    pub fn title(&self) -> String {
        format!("{} {}", self.name, self.version).trim_end().to_owned()
    }
}

fn replace_or_add<T, K: std::hash::Hash + Eq>(old: &mut Vec<T>, new: Vec<T>, key: fn(&T) -> K) {
    let index: HashMap<_, _> = old.iter().enumerate().map(|(at, item)| (key(item), at)).collect();
    for item in new {
        match index.get(&key(&item)) {
            Some(&at) => old[at] = item,
            None => old.push(item),
        }
    }
}
