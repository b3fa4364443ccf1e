//! Reads and writes the files of a matrix that is being blessed.

use std::collections::BTreeSet;
use std::path::Path;

use super::edit;
use super::rules::{self, Edits};
use crate::error::{Error, Result};
use crate::file::Saved;
use crate::matrix::case::Case;
use crate::matrix::source::{Origin, SIZE_LIMIT, Source};
use crate::matrix::{Document, Matrix};
use crate::save::{self, Lock};

/// Locks every file that blessing `cases` may change.
pub fn lock<'m>(matrix: &'m Matrix, cases: impl Iterator<Item = &'m Case>) -> Result<Lock> {
    let mut files = BTreeSet::new();
    for case in cases {
        files.insert(rules::home(matrix, case));
        files.extend(case.rules.iter().map(|rule| rule.file));
    }
    Lock::for_files(files.into_iter().filter_map(|file| path_of(&matrix.files[file].source)))
}

/// The matrix as it is now, if another `bless` has changed it since it was loaded.
///
/// After any other edit, the run may no longer describe the matrix, and nothing is blessed.
pub fn reload(matrix: &Matrix) -> Result<Option<Matrix>> {
    let root = path_of(&matrix.files[matrix.root].source);
    let mut is_stale = false;
    for file in matrix.files.iter().filter(|file| path_of(&file.source).is_some()) {
        is_stale |= Source::read(file.source.origin.clone())?.text != file.source.text;
    }
    if !is_stale {
        return Ok(None);
    }
    let now = Matrix::load(root)?;
    // A change of `include` shows in the including file, before the two lists part.
    for (old, new) in matrix.files.iter().zip(&now.files) {
        if old.source.text != new.source.text && !only_rules_differ(&old.source, &new.source) {
            return Err(changed(&old.source));
        }
    }
    Ok(Some(now))
}

fn only_rules_differ(old: &Source, new: &Source) -> bool {
    let (Ok(old), Ok(new)) = (old.text.parse::<toml::Table>(), new.text.parse()) else {
        return false;
    };
    old != new && without_rules(old) == without_rules(new)
}

fn without_rules(mut document: toml::Table) -> toml::Table {
    document.remove("override");
    let cases = document.get_mut("case").and_then(toml::Value::as_array_mut);
    for case in cases.into_iter().flatten().filter_map(toml::Value::as_table_mut) {
        case.remove("expect");
    }
    document
}

/// Applies all the edits, or else none.
pub fn write(matrix: &Matrix, edits: &Edits<'_>) -> Result<()> {
    let mut files = Vec::new();
    for (&file, edits) in edits {
        let source = &matrix.files[file].source;
        let path = path_of(source).expect("a built-in file is never edited");
        let saved = Saved::read(path, SIZE_LIMIT)?;
        if saved.content() != source.text {
            return Err(changed(source));
        }
        let edited = saved.spliced(edit::splices(&source.text, edits)?);
        if let Err(cause) = toml::from_str::<Document>(&edited.content()) {
            return Err(Error::io("add rules to", path, cause.message())
                .help("nothing was written: edit the rules by hand"));
        }
        files.push((path.to_owned(), edited.bytes()));
    }
    save::all(&files)
}

fn changed(source: &Source) -> Error {
    Error::new(format!("{} changed during the run", source.origin.name()))
        .help("nothing was written: run bless again")
}

fn path_of(source: &Source) -> Option<&Path> {
    match &source.origin {
        Origin::Disk(path) => Some(path),
        Origin::Builtin(_) => None,
    }
}
