//! The records that the arguments of `report` name.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use crate::error::{Error, Result};
use crate::record::Record;
use crate::text::printable;

const HOW_TO_RECORD: &str =
    "`exitproof record --out records` runs the matrix and writes its records";

pub fn read(paths: &[PathBuf]) -> Result<Vec<Record>> {
    let mut records = Vec::new();
    let mut taken = HashSet::new();
    for path in paths {
        // `run` takes its filter as a bare word. Here, that could be a folder that is missing.
        let is_word = !path.to_string_lossy().contains(['/', '\\', '.']);
        if is_word && !records.is_empty() && !path.exists() {
            let word = path.display();
            return Err(Error::io("read", path, "there is no such file or folder")
                .help(format!("to select cases by their id, write --filter {word}")));
        }
        let files = files_at(path).map_err(|cause| Error::io("read", path, cause))?;
        if files.is_empty() {
            let help = left_below(path, &taken).unwrap_or_else(|| HOW_TO_RECORD.to_owned());
            return Err(Error::new(format!("{} holds no records", path.display())).help(help));
        }
        for file in files {
            records.push(Record::read(&file)?);
            taken.extend(file.canonicalize());
        }
    }
    for left in paths.iter().filter_map(|path| left_below(path, &taken)) {
        let _ = writeln!(io::stderr(), "warning: {}", printable(&left));
    }
    if !has_cells(&records) {
        return Err(Error::new("the records hold no cells").help(HOW_TO_RECORD));
    }
    Ok(records)
}

pub fn has_cells(records: &[Record]) -> bool {
    records.iter().any(|record| !record.cells.is_empty())
}

/// A folder stands for its records, because PowerShell and cmd do not expand `*.json`.
fn files_at(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| is_json(file));
    files.sort();
    Ok(files)
}

/// Names the subfolders of `path` that hold a record which is not among `taken`.
fn left_below(path: &Path, taken: &HashSet<PathBuf>) -> Option<String> {
    let walk = WalkBuilder::new(path).standard_filters(false).follow_links(true).build();
    let below = walk.flatten().filter(|entry| entry.depth() > 1).map(DirEntry::into_path);
    let left = below.filter(|file| {
        is_json(file)
            && file.canonicalize().is_ok_and(|file| !taken.contains(&file))
            && Record::read(file).is_ok()
    });
    let folders: BTreeSet<_> =
        left.filter_map(|file| Some(file.parent()?.display().to_string())).collect();
    let names = Vec::from_iter(folders).join(", ");
    (!names.is_empty()).then(|| {
        format!("the records in {names} are left out: a subfolder is read only if you name it")
    })
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
        && !path.is_dir()
}
