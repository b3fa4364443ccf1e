//! Records as a table of cases against shells, which each format then draws.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;

use super::columns::{self, Places};
use super::loss::Loss;
use crate::judge::Status;
use crate::matrix::case::NO_CURE;
use crate::os::Os;
use crate::record::case::{CaseEntry, Cited};
use crate::record::cell::{Answer, Cell, build_title};
use crate::record::{Record, ViaEntry};

pub struct Table<'r> {
    pub columns: Vec<Column<'r>>,
    pub topics: Vec<Topic<'r>>,
    pub vias: Vec<&'r ViaEntry>,
    /// The dialect of each observed shell.
    pub dialects: HashMap<&'r str, &'r str>,
}

#[derive(Clone, Copy)]
pub struct Column<'r> {
    pub shell: &'r str,
    pub version: &'r str,
    /// The name that a cited shell has on Windows, such as "Git Bash".
    pub on_windows: Option<&'r str>,
    /// From 1. A build has a further column for each run that disagrees with the earlier ones.
    pub run: usize,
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
    /// The case that cures it, if the records describe that one. It need not have a row.
    pub cure: Option<&'r CaseEntry>,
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
    /// What `records` observed.
    pub fn observed(records: &'r [Record]) -> Self {
        let (columns, places) = columns::of(records);
        let mut topics = IndexMap::<_, Vec<_>>::new();
        let cases = records.iter().flat_map(|record| &record.cases);
        let cases: HashMap<_, _> = cases.map(|case| (&case.id, case)).collect();
        for mut row in rows(records, &places) {
            let cure = row.case.cure.as_ref().filter(|cure| *cure != NO_CURE);
            let unselected = row.case.unselected_cure.as_deref();
            row.cure = cure.and_then(|cure| cases.get(cure).copied().or(unselected));
            topics.entry(row.case.topic.as_deref()).or_default().push(row);
        }
        let topics = topics.into_iter().map(|(title, rows)| Topic { title, rows }).collect();
        let mut vias = IndexMap::new();
        for via in records.iter().flat_map(|record| &record.vias) {
            vias.entry(&via.name).or_insert(via);
        }
        let vias = vias.into_values().collect();
        let shells = records.iter().flat_map(|record| &record.shells);
        let dialects = shells.map(|shell| (&*shell.name, &*shell.dialect)).collect();
        Self { columns, topics, vias, dialects }
    }

    /// Adds a column for each shell that sources speak of and that no record observed.
    pub fn with_cited(mut self) -> Self {
        for row in self.topics.iter_mut().flat_map(|topic| &mut topic.rows) {
            for cited in &row.case.cited {
                let column = self.columns.iter().position(|column| column.speaks_for(cited));
                let column = column.unwrap_or_else(|| {
                    self.columns.push(Column {
                        shell: &cited.shell,
                        version: &cited.version,
                        on_windows: cited.on_windows.as_deref(),
                        run: 1,
                        record: None,
                        labels: None,
                    });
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

    /// Leaves out each row, topic and column that has no value, or none but `?`.
    pub fn without_gaps(mut self) -> Self {
        for topic in &mut self.topics {
            let entries = topic.rows.iter().flat_map(|row| &row.entries);
            let known = entries.filter(|entry| !entry.is_unknown());
            let columns: HashSet<_> = known.map(|entry| entry.column).collect();
            for row in &mut topic.rows {
                let known = row.entries.iter().filter(|entry| !entry.is_unknown());
                let vias: HashSet<_> = known.map(|entry| entry.via).collect();
                row.entries
                    .retain(|entry| columns.contains(&entry.column) && vias.contains(entry.via));
            }
            topic.rows.retain(|row| !row.entries.is_empty());
        }
        self.topics.retain(|topic| !topic.rows.is_empty());

        let used: BTreeSet<_> = self.topics.iter().flat_map(Topic::columns).collect();
        let rows = self.topics.iter_mut().flat_map(|topic| &mut topic.rows);
        for entry in rows.flat_map(|row| &mut row.entries) {
            entry.column = used.range(..entry.column).count();
        }
        self.columns = used.into_iter().map(|index| self.columns[index]).collect();
        self
    }
}

/// A row for each id and text. Each comes after the case before it in its own record.
fn rows<'r>(records: &'r [Record], places: &Places<'r>) -> Vec<Row<'r>> {
    let mut rows = IndexMap::<_, Row<'r>>::new();
    let mut texts = HashMap::new();
    for (record_index, record) in records.iter().enumerate() {
        // The known rows take the odd ranks, so that new ones can be sorted in between them.
        let mut ranks: Vec<_> = (0..rows.len()).map(|index| 2 * index + 1).collect();
        let mut rank = 0;
        for case in &record.cases {
            let key = (&*case.id, &*case.hash);
            if let Some(index) = rows.get_index_of(&key) {
                rank = ranks[index].next_multiple_of(2);
                // A record that was made on Windows cites nothing.
                let row = &mut rows[index];
                if row.case.cited.len() < case.cited.len() {
                    row.case = case;
                }
                continue;
            }
            let number = texts.entry(&case.id).and_modify(|number| *number += 1).or_insert(1);
            let name = match *number {
                1 => case.id.clone(),
                number => format!("{} (text {number})", case.id),
            };
            rows.insert(key, Row { case, name, entries: Vec::new(), cure: None });
            ranks.push(rank);
        }
        let mut ranked: Vec<_> = ranks.into_iter().zip(rows).collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        rows = ranked.into_iter().map(|(_, row)| row).collect();

        let hashes: HashMap<_, _> = record.cases.iter().map(|c| (&c.id, &*c.hash)).collect();
        for cell in &record.cells {
            let Some(&column) = places.get(&(record_index, &*cell.shell, &*cell.version)) else {
                continue;
            };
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
    /// Whether it is the column of the shell that `cited` is about. bash on Linux is not Git Bash.
    fn speaks_for(&self, cited: &Cited) -> bool {
        let is_elsewhere = |record: &Record| record.os != Some(Os::Windows) || record.wine;
        self.shell == cited.shell
            && !(cited.on_windows.is_some() && self.record.is_some_and(is_elsewhere))
    }

    /// "pwsh 7.6.6", "pwsh 7.6.6 (run 2)" or "Git Bash".
    pub fn title(&self) -> String {
        let build = build_title(self.on_windows.unwrap_or(self.shell), self.version);
        if self.run == 1 { build } else { format!("{build} (run {})", self.run) }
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
        used.collect::<BTreeSet<_>>().into_iter().collect()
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

    /// Whether it was neither observed nor cited, and so is shown as `?`.
    pub fn is_unknown(&self) -> bool {
        matches!(self.evidence, Evidence::Cited(cited) if cited.outcome.is_none())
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
