//! A cure as a diff against its case's texts, with the words marked that change.

use std::hash::Hash;
use std::iter;

use serde_json::{Value, json};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

use crate::report::cure::{Edit, edits};
use crate::report::table::{Row, Table};

pub fn of(table: &Table<'_>, row: &Row<'_>) -> Option<Value> {
    let id = row.case.cure.as_deref()?;
    let Some(cure) = row.cure else { return Some(json!({ "id": id })) };
    // A record keeps only the start of a long file, which is no use to copy.
    let is_whole = cure.shows_the_texts_of(cure);
    let edits = edits(table, row.case, cure).into_iter().map(|Edit { keys, old, new }| {
        let clipboard = Some(&new).filter(|new| is_whole && !new.is_empty());
        json!({ "keys": keys.join(", "), "lines": lines(&old, &new), "clipboard": clipboard })
    });
    let edits = Vec::from_iter(edits);
    Some(json!({ "id": id, "key": [&cure.id, &cure.hash], "about": cure.about, "edits": edits }))
}

/// Each line with its sign, in parts that say whether they changed.
fn lines(old: &str, new: &str) -> Vec<Value> {
    // A last line feed is shown, as an empty line, only if it is part of the edit.
    let end_alike = [old, new].iter().all(|text| text.is_empty() || text.ends_with('\n'));
    let [old, new] = [old, new].map(|text| {
        if end_alike || text.is_empty() {
            return Vec::from_iter(text.split_terminator('\n'));
        }
        Vec::from_iter(text.split('\n'))
    });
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
