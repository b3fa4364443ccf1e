//! Reads the files that cases copy into their cells.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::source::{self, Origin};
use crate::error::{Error, Result};
use crate::file::{self, MIB};

const SIZE_LIMIT: u64 = 64 * MIB;
const COUNT_LIMIT: usize = 10_000;

#[derive(Debug)]
pub struct Copied {
    /// Its place in the cell's folder, with forward slashes.
    pub path: String,
    pub bytes: Vec<u8>,
    pub executable: bool,
}

/// Every file that a cell starts with: its path, its content and whether it is executable.
pub fn inputs<'a>(
    copied: &'a [Arc<Copied>],
    files: &'a BTreeMap<String, String>,
) -> impl Iterator<Item = (&'a str, &'a [u8], bool)> {
    let copied = copied.iter().map(|file| (&*file.path, &*file.bytes, file.executable));
    copied.chain(files.iter().map(|(path, text)| (&**path, text.as_bytes(), false)))
}

/// Reads each entry once, however many cases copy it.
#[derive(Default)]
pub struct Copier {
    read: HashMap<(Origin, String), Vec<Arc<Copied>>>,
    size: u64,
    count: usize,
    /// Names to leave out of a folder.
    skipped: &'static [&'static str],
}

impl Copier {
    pub fn skipping(skipped: &'static [&'static str]) -> Self {
        Self { skipped, ..Self::default() }
    }

    /// The files that `entry` names, from the matrix file `beside`.
    pub fn files(&mut self, beside: &Origin, entry: &str) -> Result<Vec<Arc<Copied>>> {
        let key = (beside.sibling(entry), destination(entry));
        if !self.read.contains_key(&key) {
            let mut files = Vec::new();
            match &key.0 {
                Origin::Disk(path) => self.walk(path, &key.1, &mut files)?,
                Origin::Builtin(path) => files.push(Arc::new(Copied {
                    path: key.1.clone(),
                    bytes: source::builtin(path)?.to_vec(),
                    executable: false,
                })),
            }
            self.read.insert(key.clone(), files);
        }
        Ok(self.read[&key].clone())
    }

    fn walk(&mut self, from: &Path, to: &str, files: &mut Vec<Arc<Copied>>) -> Result<()> {
        let failed = |cause| Error::io("copy", from, cause);
        let metadata = fs::metadata(from).map_err(failed)?;
        self.count += 1;
        self.size += if metadata.is_file() { metadata.len() } else { 0 };
        if self.count > COUNT_LIMIT || self.size > SIZE_LIMIT {
            let limit =
                format!("over the limit of {COUNT_LIMIT} files or {} MiB", SIZE_LIMIT / MIB);
            return Err(Error::io("copy", from, limit));
        }
        if metadata.is_dir() {
            let names = fs::read_dir(from).map_err(failed)?.map(|entry| Ok(entry?.file_name()));
            let mut names = names.collect::<Result<Vec<_>, _>>().map_err(failed)?;
            names.retain(|name| !self.skipped.iter().any(|skipped| name == skipped));
            names.sort();
            for name in names {
                let to = format!("{to}/{}", name.display());
                self.walk(&from.join(name), to.trim_start_matches('/'), files)?;
            }
        } else if metadata.is_file() {
            #[cfg(unix)]
            let executable = std::os::unix::fs::MetadataExt::mode(&metadata) & 0o100 != 0;
            #[cfg(windows)]
            let executable = false;
            let bytes = file::read_bytes(from, SIZE_LIMIT)?;
            files.push(Arc::new(Copied { path: to.to_owned(), bytes, executable }));
        } else {
            return Err(Error::io("copy", from, "it is neither a file nor a folder"));
        }
        Ok(())
    }
}

/// What follows the last `..` of a relative path; only the name of an absolute one.
pub fn destination(entry: &str) -> String {
    let parts = entry.rsplit(['/', '\\']).filter(|part| !matches!(*part, "" | "."));
    let kept = if Path::new(entry).has_root() { 1 } else { usize::MAX };
    let mut parts: Vec<_> = parts.take_while(|part| *part != "..").take(kept).collect();
    parts.reverse();
    parts.join("/")
}
