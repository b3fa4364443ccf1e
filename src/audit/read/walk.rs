//! Lists a repository's files as git would, and loads them without leaving it.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use ignore::WalkBuilder;

use super::file::{File, Spot};
use crate::error::{Error, Result};
use crate::file::{MIB, read_bytes};

const SIZE_LIMIT: u64 = 8 * MIB;

/// A regular file that the walk came upon.
pub struct Entry {
    pub path: PathBuf,
    pub root: PathBuf,
    /// The user named this very file.
    pub named: bool,
}

/// The files at or under `path`. What cannot be listed goes to `errors`.
pub fn entries(path: &Path, here: &Path, errors: &mut Vec<Error>) -> Vec<Entry> {
    let start = match path.canonicalize() {
        Ok(start) if start.is_dir() || start.is_file() => start,
        other => {
            let cause = other
                .map_or_else(|cause| cause.to_string(), |_| "it is not a file or a folder".into());
            errors.push(Error::io("read", path, cause));
            return Vec::new();
        }
    };
    let root = root_of(&start, here).to_owned();
    if start.is_file() {
        return vec![Entry { path: start, root, named: true }];
    }
    let paths = files_under(&start, &root, errors).into_iter();
    paths.map(|path| Entry { path, root: root.clone(), named: false }).collect()
}

pub fn files_under(folder: &Path, root: &Path, errors: &mut Vec<Error>) -> Vec<PathBuf> {
    let in_git = root.join(".git").exists();
    let mut walk = WalkBuilder::new(folder);
    walk.hidden(false).ignore(false).filter_entry(move |entry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        // A submodule's steps are another repository's.
        let foreign = entry.file_name() == ".git"
            || entry.file_name() == "node_modules"
            || (in_git && is_folder && entry.path().join(".git").exists());
        !foreign
    });
    let mut paths = Vec::new();
    for entry in walk.build() {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                paths.push(entry.into_path())
            }
            Ok(_) => {}
            Err(cause) if cause.is_io() => errors.push(Error::io("list", folder, cause)),
            // git passes over a pattern that it cannot read.
            Err(_) => {}
        }
    }
    paths.sort();
    paths
}

/// The top of the repository that holds `start`. Without git's folder, it is the one that holds
/// the host's folder, else the current one, else the one that was named.
fn root_of<'p>(start: &'p Path, here: &'p Path) -> &'p Path {
    let folder = if start.is_dir() { start } else { start.parent().unwrap_or(start) };
    let hosts = [".github", ".gitlab", ".azure-pipelines"];
    let in_git = folder.ancestors().find(|folder| folder.join(".git").exists());
    let of_host = folder.ancestors().find(|folder| hosts.iter().any(|name| folder.ends_with(name)));
    let is_top = hosts.iter().chain(&[".gitlab-ci.yml"]).any(|name| folder.join(name).exists());
    let fallback = if folder.starts_with(here) && !is_top { here } else { folder };
    in_git.or(of_host.and_then(Path::parent)).unwrap_or(fallback)
}

/// `path` without `.` and `..`, by its spelling alone.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(normal.pop()),
            Component::CurDir => {}
            part => normal.push(part),
        }
    }
    normal
}

/// `relative`, with either kind of slash, from `folder`.
pub fn joined(folder: &Path, relative: &str) -> PathBuf {
    // A drive or a server's name must not replace the folder.
    let parts = relative.split(['/', '\\']).filter(|part| !part.is_empty() && !part.contains(':'));
    normal(&parts.fold(folder.to_owned(), |path, part| path.join(part)))
}

/// Loads each file once.
pub struct Loader {
    pub here: PathBuf,
    files: Mutex<HashMap<PathBuf, Arc<File>>>,
}

impl Loader {
    pub fn new(here: PathBuf) -> Self {
        Self { here, files: Mutex::default() }
    }

    pub fn load(&self, path: &Path, root: &Path) -> Result<Arc<File>> {
        let files = || self.files.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = files().get(path) {
            return Ok(file.clone());
        }
        let name = path.strip_prefix(&self.here).unwrap_or(path).display().to_string();
        let name = name.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/");
        let file =
            File::decode(path.to_owned(), root.to_owned(), name, &read_bytes(path, SIZE_LIMIT)?)?;
        Ok(files().entry(path.to_owned()).or_insert(Arc::new(file)).clone())
    }

    /// The file at `path` that `from` includes. `None` if the repository has no such regular file.
    pub fn include(&self, from: &Spot, path: &Path) -> Result<Option<Arc<File>>> {
        let root = &from.file.root;
        let real = path.canonicalize().ok().filter(|_| path.starts_with(root));
        let real = real.filter(|real| real.starts_with(root) && real.is_file());
        real.map(|real| self.load(&real, root)).transpose()
    }
}
