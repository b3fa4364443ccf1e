//! Joins documents into a matrix, refusing what could not run as its author meant.

mod entries;
mod flaws;
mod launchers;
mod paths;

use std::collections::{BTreeMap, HashMap};

pub use self::paths::typed_path;
use super::case::NO_CURE;
use super::copy::Copier;
use super::de::{Located, Names};
use super::flaw::Flaw;
use super::source::Source;
use super::{Document, Matrix};
use crate::error::{Error, Result};

/// Checks the entries of one file against the shells and vias of the whole matrix.
struct Checker<'m> {
    matrix: &'m Matrix,
    file: usize,
    source: &'m Source,
    defaults: &'m Defaults,
}

/// What a file says of all its entries.
#[derive(Default)]
struct Defaults {
    sources: BTreeMap<String, String>,
}

pub fn assemble(
    mut matrix: Matrix,
    mut documents: Vec<Document>,
    included_first: &[usize],
) -> Result<Matrix> {
    launchers::merge(&mut matrix, &mut documents, included_first)?;

    let defaults = documents
        .iter_mut()
        .map(|document| Defaults { sources: std::mem::take(&mut document.sources) });
    let defaults: Vec<_> = defaults.collect();
    let checker = |file: usize| Checker::new(&matrix, file, &defaults[file]);
    let (mut cases, mut hooks, mut copier) = (Vec::new(), Vec::new(), Copier::default());
    for (file, document) in documents.iter_mut().enumerate() {
        document.case.iter_mut().try_for_each(|case| checker(file).case(case, &mut copier))?;
        document.hook.iter_mut().try_for_each(|row| checker(file).hook(row, &mut copier))?;
        if cases.is_empty() {
            // Moving a large list whole halves the peak memory.
            cases = std::mem::take(&mut document.case);
        }
        cases.append(&mut document.case);
        hooks.append(&mut document.hook);
    }

    let entries = cases.iter().map(|case| (case.file, &case.id, &case.cure));
    let entries = entries.chain(hooks.iter().map(|row| (row.file, &row.id, &row.cure)));
    let index_of = index_ids(&matrix, &entries.collect::<Vec<_>>())?;
    let mut flaws = BTreeMap::<String, Vec<Flaw>>::new();
    let mut note = |id: &str, found: Vec<Flaw>| {
        if !found.is_empty() {
            flaws.entry(id.to_owned()).or_default().extend(found);
        }
    };
    for case in &cases {
        note(&case.id, checker(case.file).needs_flaws(&case.needs, case.needs.offset));
        note(&case.id, checker(case.file).part_flaws(case));
        note(&case.id, checker(case.file).rule_flaws(case, &case.rules));
    }
    for row in &hooks {
        note(&row.id, checker(row.file).hook_flaws(row));
    }
    let mut added = Vec::new();
    for &file in included_first {
        for entry in std::mem::take(&mut documents[file].overrides) {
            let index = index_of.get(entry.id.as_str()).filter(|&&index| index < cases.len());
            let Some(&index) = index else {
                let error = Error::unknown("case", &entry.id, cases.iter().map(|case| &**case.id));
                return Err(matrix.files[file].source.blame(error, entry.id.offset));
            };
            let rules = checker(file).rules(entry.expect, &cases[index])?;
            note(&entry.id, checker(file).rule_flaws(&cases[index], &rules));
            added.push((index, rules));
        }
    }
    for (index, rules) in added {
        cases[index].rules.extend(rules);
    }
    Ok(Matrix { cases, hooks, flaws, ..matrix })
}

/// A case or hook row: its file, its id and its cure.
type Entry<'a> = (usize, &'a Located<String>, &'a Option<Located<String>>);

fn index_ids<'a>(matrix: &Matrix, entries: &[Entry<'a>]) -> Result<HashMap<&'a str, usize>> {
    let source = |file: usize| &matrix.files[file].source;
    let mut index_of = HashMap::with_capacity(entries.len());
    for (index, &(file, id, _)) in entries.iter().enumerate() {
        if id.trim().is_empty() || id.contains(char::is_control) {
            let error = Error::new("an id must be one line of visible text");
            return Err(source(file).blame(error, id.offset));
        }
        if let Some(first) = index_of.insert(id.as_str(), index) {
            let (first_file, first_id, _) = entries[first];
            let first = source(first_file).place(first_id.offset);
            let error = Error::new(format!("duplicate id `{}`", id.value))
                .help(format!("it is also at {first}. Rename one, or add rules with [[override]]"));
            return Err(source(file).blame(error, id.offset));
        }
    }
    for &(file, _, cure) in entries {
        let dangling = |cure: &&Located<String>| {
            cure.value != NO_CURE && !index_of.contains_key(cure.as_str())
        };
        if let Some(cure) = cure.as_ref().filter(dangling) {
            let error = Error::unknown("cure", cure, entries.iter().map(|(_, id, _)| id.as_str()));
            return Err(source(file).blame(error, cure.offset));
        }
    }
    Ok(index_of)
}

impl<'m> Checker<'m> {
    fn new(matrix: &'m Matrix, file: usize, defaults: &'m Defaults) -> Self {
        Self { matrix, file, source: &matrix.files[file].source, defaults }
    }

    fn refuse<T>(&self, message: impl Into<String>, offset: usize) -> Result<T> {
        Err(self.source.blame(Error::new(message), offset))
    }

    fn cite(&self, source: &mut Option<String>) {
        if let Some(full) = source.as_ref().and_then(|name| self.defaults.sources.get(name)) {
            *source = Some(full.clone());
        }
    }

    /// Replaces each name with the names that it stands for.
    fn resolve(
        &self,
        names: &mut Names,
        lookup: impl Fn(&str) -> Result<Vec<&'m str>>,
    ) -> Result<()> {
        let mut resolved = Vec::with_capacity(names.len());
        for name in names.iter() {
            let found = lookup(name).map_err(|e| self.source.blame_word(e, names.offset, name))?;
            for name in found {
                if !resolved.iter().any(|known| known == name) {
                    resolved.push(name.to_owned());
                }
            }
        }
        names.value.0 = resolved;
        Ok(())
    }

    fn shells(&self, names: &mut Names) -> Result<()> {
        self.resolve(names, |name| Ok(vec![self.matrix.shell(name)?.name.as_str()]))
    }

    fn dialects(&self, names: &mut Names) -> Result<()> {
        self.resolve(names, |name| Ok(vec![self.matrix.dialect(name)?]))
    }

    fn vias(&self, names: &mut Names) -> Result<()> {
        self.resolve(names, |name| {
            Ok(self.matrix.vias_named(name)?.into_iter().map(|via| via.name.as_str()).collect())
        })
    }
}
