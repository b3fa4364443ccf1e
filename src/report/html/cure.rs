//! A cure as an edit of its case's texts.

use std::collections::HashMap;
use std::hash::Hash;
use std::iter;

use indexmap::IndexMap;
use serde_json::{Value, json};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

use crate::record::Record;
use crate::record::case::CaseEntry;
use crate::record::cell::Answer;
use crate::report::table::{Row, Table};

/// The key of a text that every dialect reads.
const ALL: &str = "all";

/// Finds the case that a row names as its cure.
pub struct Cures<'t> {
    rows: HashMap<&'t str, &'t Row<'t>>,
    /// The dialect of each shell, since a text's key may be either.
    dialects: HashMap<&'t str, &'t str>,
}

/// The keys that share an edit, by the text before it and after it.
type Edits = IndexMap<(String, String), Vec<String>>;

impl<'t> Cures<'t> {
    pub fn new(table: &'t Table<'t>, records: &'t [Record]) -> Self {
        let rows = table.topics.iter().flat_map(|topic| &topic.rows);
        let shells = records.iter().flat_map(|record| &record.shells);
        Self {
            rows: rows.map(|row| (&*row.case.id, row)).collect(),
            dialects: shells.map(|shell| (&*shell.name, &*shell.dialect)).collect(),
        }
    }

    pub fn of(&self, row: &Row<'_>) -> Option<Value> {
        let id = row.case.cure.as_deref()?;
        let Some(own_row) = self.rows.get(id) else { return Some(json!({ "id": id })) };
        let cure = own_row.case;
        // A record keeps only the start of a long file, which is no use to copy.
        let is_whole = cure.shows_the_texts_of(cure);
        let edits = self.edits(row.case, cure).into_iter().map(|((old, new), keys)| {
            let clipboard = Some(&new).filter(|new| is_whole && !new.is_empty());
            json!({ "keys": keys.join(", "), "lines": lines(&old, &new), "clipboard": clipboard })
        });
        Some(json!({ "id": own_row.name, "about": cure.about, "edits": Vec::from_iter(edits) }))
    }

    fn edits(&self, case: &CaseEntry, cure: &CaseEntry) -> Edits {
        let (old, new) = (by_key(case), by_key(cure));
        let mut edits = Edits::new();
        let mut add = |key: &str, old: Option<&String>, new: Option<&String>| {
            if old != new {
                let texts = (old.cloned().unwrap_or_default(), new.cloned().unwrap_or_default());
                edits.entry(texts).or_default().push(key.to_owned());
            }
        };
        let keys: indexmap::IndexSet<_> = old.keys().chain(new.keys()).copied().collect();
        let pairs = keys.iter().map(|key| (key, self.text(&old, key), self.text(&new, key)));
        let pairs = Vec::from_iter(pairs);
        // A hook's texts are its settings, so one that comes or goes is part of the edit. But a
        // dialect that only one case has is beside the point, unless they share none.
        let is_hook = matches!(case.intent, Some(Answer::Verdict(_)));
        let share_one = pairs.iter().any(|(_, old, new)| old.is_some() && new.is_some());
        for (key, old, new) in pairs {
            if is_hook || !share_one || (old.is_some() && new.is_some()) {
                add(key, old, new);
            }
        }
        for path in case.files.keys().filter(|path| !cure.files.contains_key(*path)) {
            add(path, case.files.get(path), None);
        }
        for (path, text) in &cure.files {
            add(path, case.files.get(path), Some(text));
        }
        edits
    }

    /// The text that the shell or dialect `key` runs.
    fn text<'a>(&self, texts: &'a IndexMap<&str, String>, key: &str) -> Option<&'a String> {
        let dialect = self.dialects.get(key).copied();
        [Some(key), dialect, Some(ALL)].into_iter().flatten().find_map(|key| texts.get(key))
    }
}

/// A hook can have several texts under one key, which are then its lines.
fn by_key(case: &CaseEntry) -> IndexMap<&str, String> {
    let mut texts = IndexMap::<_, String>::new();
    for (key, text) in &case.run {
        texts.entry(&**key).and_modify(|all| *all += &format!("\n{text}")).or_insert(text.clone());
    }
    texts
}

/// Each line with its sign, in parts that say whether they changed.
fn lines(old: &str, new: &str) -> Vec<Value> {
    let (old, new) =
        (Vec::from_iter(old.split_terminator('\n')), Vec::from_iter(new.split_terminator('\n')));
    let mut lines = Vec::new();
    for op in differences(&old, &new) {
        let (removed, added) = (&old[op.old_range()], &new[op.new_range()]);
        if op.tag() == DiffTag::Equal {
            lines.extend(added.iter().map(|line| marked(" ", line, line)));
            continue;
        }
        // A line is compared with the one that takes its place.
        for (sign, own, other) in [("-", removed, added), ("+", added, removed)] {
            let pairs = own.iter().zip(other.iter().chain(iter::repeat(&"")));
            lines.extend(pairs.map(|(line, other)| marked(sign, line, other)));
        }
    }
    lines
}

/// `line`, with the words marked that `other` lacks.
fn marked(sign: &str, line: &str, other: &str) -> Value {
    let own = words(line);
    let parts =
        differences(&own, &words(other)).into_iter().filter(|op| !op.old_range().is_empty());
    let parts = parts.map(|op| {
        json!({ "isChanged": op.tag() != DiffTag::Equal, "text": own[op.old_range()].concat() })
    });
    json!({ "sign": sign, "parts": Vec::from_iter(parts) })
}

/// Runs of letters and digits, and each other character by itself.
fn words(line: &str) -> Vec<String> {
    let characters = Vec::from_iter(line.chars());
    let runs = characters.chunk_by(|a, b| a.is_alphanumeric() && b.is_alphanumeric());
    runs.map(String::from_iter).collect()
}

fn differences<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    capture_diff_slices(Algorithm::Patience, old, new)
}
