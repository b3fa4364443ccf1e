//! Records as a table of cases against shells, which each format then draws.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;

use super::loss::Loss;
use crate::judge::Status;
use crate::record::case::{CaseEntry, Cited};
use crate::record::cell::{Answer, Cell};
use crate::record::{Record, ViaEntry};

/// Keeps related shells together, whatever the order of the files.
const DIALECTS: [&str; 6] = ["posix", "fish", "csh", "nu", "ps", "cmd"];

pub struct Table<'r> {
    pub columns: Vec<Column<'r>>,
    pub topics: Vec<Topic<'r>>,
    pub vias: Vec<&'r ViaEntry>,
}

pub struct Column<'r> {
    pub shell: &'r str,
    pub version: &'r str,
    /// The record that observed it. `None` if it is only cited.
    pub record: Option<&'r Record>,
    pub labels: Option<&'r BTreeMap<String, String>>,
}

pub struct Topic<'r> {
    pub title: Option<&'r str>,
    pub rows: Vec<Row<'r>>,
}

pub struct Row<'r> {
    pub case: &'r CaseEntry,
    /// The id, numbered where records disagree on what the case is.
    pub name: String,
    pub entries: Vec<Entry<'r>>,
}

#[derive(Clone, Copy)]
pub struct Entry<'r> {
    pub column: usize,
    pub via: &'r str,
    pub evidence: Evidence<'r>,
    pub loss: Option<Loss>,
}

#[derive(Clone, Copy)]
pub enum Evidence<'r> {
    Observed(&'r Cell),
    Cited(&'r Cited),
}

impl<'r> Table<'r> {
    /// What `records` observed. Where two observed the same cell, the later one stands.
    pub fn observed(records: &'r [Record]) -> Self {
        let mut shells: Vec<_> =
            records.iter().flat_map(|r| r.shells.iter().map(move |s| (r, s))).collect();
        shells.sort_by_key(|(_, shell)| {
            DIALECTS.iter().position(|d| *d == shell.dialect).unwrap_or(DIALECTS.len())
        });
        let mut columns: Vec<Column<'r>> = Vec::new();
        for (record, shell) in shells {
            let (name, version) = (&*shell.name, &*shell.version);
            match columns.iter_mut().find(|column| column.is(record, name, version)) {
                Some(column) => column.record = Some(record),
                None => columns.push(Column {
                    shell: name,
                    version,
                    record: Some(record),
                    labels: Some(&shell.labels),
                }),
            }
        }

        let mut topics = IndexMap::<_, Vec<_>>::new();
        for row in rows(records, &columns) {
            topics.entry(row.case.topic.as_deref()).or_default().push(row);
        }
        let topics = topics.into_iter().map(|(title, rows)| Topic { title, rows }).collect();
        let mut vias = IndexMap::new();
        for via in records.iter().flat_map(|record| &record.vias) {
            vias.entry(&via.name).or_insert(via);
        }
        let vias = vias.into_values().collect();
        Self { columns, topics, vias }
    }

    /// Adds a column for each shell that sources speak of and that no record observed.
    pub fn with_cited(mut self) -> Self {
        for row in self.topics.iter_mut().flat_map(|topic| &mut topic.rows) {
            for cited in &row.case.cited {
                let column = self.columns.iter().position(|column| column.shell == cited.shell);
                let column = column.unwrap_or_else(|| {
                    let (shell, version) = (&*cited.shell, &*cited.version);
                    self.columns.push(Column { shell, version, record: None, labels: None });
                    self.columns.len() - 1
                });
                if self.columns[column].record.is_none() {
                    let loss = Loss::of(row.case.intent, cited.outcome.map(Answer::Outcome));
                    row.entries.push(Entry {
                        column,
                        via: &cited.via,
                        evidence: Evidence::Cited(cited),
                        loss,
                    });
                }
            }
        }
        self
    }

    /// Leaves out the cases that have no entry, and the topics that then have no case.
    pub fn without_gaps(mut self) -> Self {
        self.topics.iter_mut().for_each(|topic| topic.rows.retain(|row| !row.entries.is_empty()));
        self.topics.retain(|topic| !topic.rows.is_empty());
        self
    }
}

/// A row for each id and text. Each comes after the case before it in its own record.
fn rows<'r>(records: &'r [Record], columns: &[Column<'r>]) -> Vec<Row<'r>> {
    let mut rows = IndexMap::new();
    let mut texts = HashMap::new();
    for record in records {
        // The known rows take the odd ranks, so that new ones can be sorted in between them.
        let mut ranks: Vec<_> = (0..rows.len()).map(|index| 2 * index + 1).collect();
        let mut rank = 0;
        for case in &record.cases {
            let key = (&*case.id, &*case.hash);
            if let Some(index) = rows.get_index_of(&key) {
                rank = ranks[index].next_multiple_of(2);
                continue;
            }
            let number = texts.entry(&case.id).and_modify(|number| *number += 1).or_insert(1);
            let name = match *number {
                1 => case.id.clone(),
                number => format!("{} (text {number})", case.id),
            };
            rows.insert(key, Row { case, name, entries: Vec::new() });
            ranks.push(rank);
        }
        let mut ranked: Vec<_> = ranks.into_iter().zip(rows).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        rows = ranked.into_iter().map(|(_, row)| row).collect();

        let hashes: HashMap<_, _> = record.cases.iter().map(|c| (&c.id, &*c.hash)).collect();
        for cell in &record.cells {
            let is_own = |column: &Column<'_>| column.is(record, &cell.shell, &cell.version);
            let Some(column) = columns.iter().position(is_own) else { continue };
            let Some(&hash) = hashes.get(&cell.case) else { continue };
            let row = &mut rows[&(&*cell.case, hash)];
            row.entries.retain(|entry| (entry.column, entry.via) != (column, &cell.via));
            let loss = Loss::of(row.case.intent, cell.answer());
            let evidence = Evidence::Observed(cell);
            row.entries.push(Entry { column, via: &cell.via, evidence, loss });
        }
    }
    rows.into_values().collect()
}

impl Column<'_> {
    fn is(&self, record: &Record, shell: &str, version: &str) -> bool {
        (self.shell, self.version) == (shell, version)
            && self.record.is_some_and(|own| (own.os, own.wine) == (record.os, record.wine))
    }

    /// Where its values come from, in a word.
    pub fn origin(&self) -> String {
        match self.record {
            None => "cited".to_owned(),
            Some(record) if record.wine => "Wine".to_owned(),
            Some(record) => record.os.map(|os| os.to_string()).unwrap_or_default(),
        }
    }
}

impl<'r> Topic<'r> {
    /// The columns in which it has entries.
    pub fn columns(&self) -> Vec<usize> {
        let used = self.rows.iter().flat_map(|row| &row.entries).map(|entry| entry.column);
        used.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

/// Vias that share a line, and their entry in each column.
pub struct Line<'r> {
    pub vias: Vec<&'r str>,
    pub entries: BTreeMap<usize, Entry<'r>>,
}

impl<'r> Row<'r> {
    /// One line for all the vias on which each shell gives the same.
    pub fn lines(&self) -> Vec<Line<'r>> {
        let mut by_via = IndexMap::<_, BTreeMap<_, _>>::new();
        for &entry in &self.entries {
            by_via.entry(entry.via).or_default().insert(entry.column, entry);
        }
        let mut lines = IndexMap::new();
        for (via, entries) in by_via {
            let texts: Vec<_> =
                entries.values().map(|entry| (entry.column, entry.text())).collect();
            lines.entry(texts).or_insert(Line { vias: Vec::new(), entries }).vias.push(via);
        }
        lines.into_values().collect()
    }
}

impl Entry<'_> {
    /// The code, or what stands in its place.
    pub fn value(&self) -> String {
        match self.evidence {
            Evidence::Observed(cell) => cell.value(),
            Evidence::Cited(cited) => {
                cited.outcome.map_or_else(|| "?".to_owned(), |o| o.to_string())
            }
        }
    }

    pub fn is_unverified(&self) -> bool {
        matches!(self.evidence, Evidence::Observed(cell) if cell.status == Status::Unverified)
    }

    /// The value with its marks: `0 !!`, `1 FAIL`, `2 ~`.
    pub fn text(&self) -> String {
        let status = match self.evidence {
            Evidence::Observed(cell) if cell.status == Status::Fail => " FAIL",
            Evidence::Observed(cell) if cell.status == Status::Error && cell.answer().is_some() => {
                " ERROR"
            }
            Evidence::Observed(cell) if cell.status == Status::Unverified => " ~",
            _ => "",
        };
        format!("{}{}{status}", self.value(), Loss::mark(self.loss))
    }
}
