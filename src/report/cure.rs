//! A cure as edits to the texts of its case, for each format to draw as a diff.

use indexmap::{IndexMap, IndexSet};

use super::table::Table;
use crate::record::case::CaseEntry;
use crate::record::cell::Answer;

/// The key of a text that every shell runs.
const ALL: &str = "all";

/// How a cure changes one text or file. A side that lacks it is empty.
pub struct Edit<'r> {
    /// The dialects, shells or files that share this edit.
    pub keys: Vec<&'r str>,
    pub old: String,
    pub new: String,
}

/// The edits that turn `case` into `cure`. A text that stays the same has none.
pub fn edits<'r>(table: &Table<'_>, case: &'r CaseEntry, cure: &'r CaseEntry) -> Vec<Edit<'r>> {
    let olds = by_key(case);
    let news = by_key(cure);
    let keys: IndexSet<_> = olds.keys().chain(news.keys()).copied().collect();
    let pair = |key| (key, text_for(table, &olds, key), text_for(table, &news, key));
    let mut pairs: Vec<_> = keys.into_iter().map(pair).collect();

    // A hook's texts are its settings, so one that comes or goes is part of the edit. But a
    // dialect that only one case has is beside the point, unless the two share none.
    let is_hook = matches!(case.intent, Some(Answer::Verdict(_)));
    let is_shared = |(_, old, new): &(_, Option<_>, Option<_>)| old.is_some() && new.is_some();
    if !is_hook && pairs.iter().any(is_shared) {
        pairs.retain(is_shared);
    }
    for path in IndexSet::<_>::from_iter(case.files.keys().chain(cure.files.keys())) {
        pairs.push((path, case.files.get(path), cure.files.get(path)));
    }

    let mut edits = IndexMap::<_, Vec<_>>::new();
    for (key, old, new) in pairs.into_iter().filter(|(_, old, new)| old != new) {
        let texts = [old, new].map(|text| text.cloned().unwrap_or_default());
        edits.entry(texts).or_default().push(key);
    }
    edits.into_iter().map(|([old, new], keys)| Edit { keys, old, new }).collect()
}

/// A hook row has one key for all its handlers, so they become the lines of one text.
fn by_key(case: &CaseEntry) -> IndexMap<&str, String> {
    let mut texts = IndexMap::<_, String>::new();
    for (key, text) in &case.run {
        let append = |all: &mut String| *all += &format!("\n{text}");
        texts.entry(key.as_str()).and_modify(append).or_insert_with(|| text.clone());
    }
    texts
}

/// The text that the shell or dialect `key` runs.
fn text_for<'t>(
    table: &Table<'_>,
    texts: &'t IndexMap<&str, String>,
    key: &str,
) -> Option<&'t String> {
    let dialect = table.dialects.get(key).copied();
    [Some(key), dialect, Some(ALL)].into_iter().flatten().find_map(|key| texts.get(key))
}
