//! A folder of records, and what a run may replace in it.
//!
//! A record's file is named after its build, so two matrices can lay claim to one file. A run
//! drops or replaces stored cells only where it can tell that they came from its own matrix.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::matrix::source::Origin;
use crate::os::Os;
use crate::record::case::CaseEntry;
use crate::record::cell::Cell;
use crate::record::{Record, json};
use crate::save::{self, Lock};

/// How deep other matrices are looked for, below each folder where the search starts.
const NEARBY: usize = 3;

/// Where the runs of a matrix are stored, and on what terms.
pub struct Shelf<'a> {
    pub folder: &'a Path,
    pub matrix: &'a Matrix,
    pub extent: Extent,
    pub foreign: Foreign,
}

/// How much of the matrix ran.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// The stored cells that the run did not select stay.
    Part,
}

/// What to do with a record that may be another matrix's.
#[derive(Clone, Copy, PartialEq)]
pub enum Foreign {
    Refuse,
    Replace,
}

/// A file that was written, and the cells that it no longer has.
pub struct Written {
    pub path: PathBuf,
    pub dropped: Vec<Cell>,
    /// Those whose id now stands for a case with other texts, files, stubs or variables.
    pub replaced: Vec<Cell>,
}

impl Shelf<'_> {
    /// Writes a file for each build of `run`, or else none.
    pub fn store(&self, run: &Record) -> Result<Vec<Written>> {
        let parts = run.split().into_iter().map(|(name, part)| (self.folder.join(name), part));
        let parts: Vec<_> = parts.collect();
        let _lock = Lock::for_files(parts.iter().map(|(path, _)| path.as_path()))?;
        let mut files = Vec::new();
        let mut stored = Vec::new();
        for (path, mut new) in parts {
            new.matrix = Some(self.matrix_name());
            for flaw in new.cases.iter_mut().flat_map(|case| &mut case.flaws) {
                flaw.file = portable(Path::new(&flaw.file));
            }
            let mut dropped = Vec::new();
            let mut replaced = Vec::new();
            if path.is_file() {
                let old = Record::read(&path).map_err(|error| {
                    error.help("nothing was written: move that file away, or name another --out")
                })?;
                new = self.successor(&path, &old, new)?;
                dropped.extend(old.dropped_by(&new).into_iter().cloned());
                replaced.extend(old.replaced_by(&new).into_iter().cloned());
            }
            let mut bytes = Vec::new();
            json::write(&new, &mut bytes).map_err(|cause| Error::io("write", &path, cause))?;
            files.push((path.clone(), bytes));
            stored.push(Written { path, dropped, replaced });
        }
        save::all(&files)?;
        Ok(stored)
    }

    /// The record that takes the place of `old`.
    fn successor(&self, path: &Path, old: &Record, new: Record) -> Result<Record> {
        let is_ours = old.cells.iter().all(|cell| new.shells[0].ran(cell))
            && (self.loses_nothing(old, &new) || self.made(old));
        if !is_ours && self.foreign == Foreign::Refuse {
            let maker = old.matrix.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
            let path = path.display();
            return Err(Error::new(format!("{path} may hold the cells of another matrix{maker}"))
                .help("nothing was written: name another --out, or add --replace to drop them"));
        }
        Ok(if is_ours && self.extent == Extent::Part { old.updated(new) } else { new })
    }

    /// Every stored case is in this matrix as it was, and no stored cell would go.
    fn loses_nothing(&self, old: &Record, new: &Record) -> bool {
        let dropped = match self.extent {
            Extent::Whole => old.dropped_by(new),
            Extent::Part => old.dropped_by(&old.updated(new.clone())),
        };
        dropped.is_empty() && strangers(old, self.matrix).is_empty()
    }

    /// Whether `old` can be told to come from this matrix, as it was before an edit.
    fn made(&self, old: &Record) -> bool {
        let name_fits = old.matrix.as_ref().is_none_or(|name| self.is_named(name));
        // Many matrices are named matrix.toml, so the name alone proves little.
        name_fits && !self.is_far_away() && self.shares_a_case(old) && !self.neighbour_made(old)
    }

    /// A folder outside the project may serve other projects, which no search is sure to find.
    fn is_far_away(&self) -> bool {
        let Some(home) = self.home() else { return false };
        let folder = self.folder.canonicalize().unwrap_or_default();
        let is_below_here = Path::new(".").canonicalize().is_ok_and(|it| folder.starts_with(it));
        !folder.starts_with(home) && !is_below_here
    }

    fn is_named(&self, name: &str) -> bool {
        if name == self.matrix_name() {
            return true;
        }
        // It may have been named from another folder, unless the name is another file's here.
        let Origin::Disk(own) = self.origin().identity() else { return false };
        own.ends_with(name) && !Path::new(name).canonicalize().is_ok_and(|named| named != own)
    }

    /// A matrix nearby, which the record's name fits, still has a case that this one lacks.
    fn neighbour_made(&self, old: &Record) -> bool {
        let strangers = strangers(old, self.matrix);
        let mut nearby = WalkBuilder::new(".");
        if let Some(home) = self.home() {
            nearby.add(&home);
            let folder = self.folder.canonicalize().unwrap_or_default();
            // Beside a project that keeps its own records, a like matrix is another checkout.
            if !folder.starts_with(&home) {
                for parent in [home.parent(), folder.parent()].into_iter().flatten() {
                    nearby.add(parent);
                }
            }
        }
        let paths = nearby.max_depth(Some(NEARBY)).build().flatten().map(DirEntry::into_path);
        let paths =
            paths.filter(|path| path.is_file() && path.extension() == Some("toml".as_ref()));
        let paths =
            paths.filter(|path| old.matrix.as_ref().is_none_or(|name| path.ends_with(name)));
        let mut matrices = paths.filter_map(|path| Matrix::load(Some(&path)).ok());
        matrices
            .any(|other| entries(&other).any(|case| strangers.contains(&(&case.id, &case.hash))))
    }

    fn shares_a_case(&self, old: &Record) -> bool {
        let ids: HashSet<_> = old.cases.iter().map(|case| &case.id).collect();
        let hashes: HashSet<_> = old.cases.iter().map(|case| &case.hash).collect();
        let folder = self.folder.canonicalize().unwrap_or_default();
        if self.home().is_some_and(|home| folder.starts_with(home)) {
            // A renamed case keeps its hash.
            return entries(self.matrix)
                .any(|case| ids.contains(&case.id) || hashes.contains(&case.hash));
        }
        // Other projects can reach this folder too, and they may include the same files.
        let shell = old.shells.first().and_then(|shell| self.matrix.shell(&shell.name).ok());
        let own = self.matrix.cases.iter().filter(|case| {
            case.file == self.matrix.root
                && shell.is_some_and(|shell| case.text_for(shell, Os::CURRENT).is_some())
        });
        let own: Vec<_> = own.map(|case| &case.id.value).collect();
        if own.is_empty() {
            return entries(self.matrix).any(|case| ids.contains(&case.id));
        }
        own.iter().any(|id| ids.contains(id))
    }

    fn origin(&self) -> &Origin {
        &self.matrix.files[self.matrix.root].source.origin
    }

    /// The folder of the matrix.
    fn home(&self) -> Option<PathBuf> {
        let Origin::Disk(path) = self.origin().identity() else { return None };
        path.parent().map(Path::to_owned)
    }

    fn matrix_name(&self) -> String {
        match self.origin() {
            Origin::Disk(path) => portable(path),
            Origin::Builtin(_) => "builtin".to_owned(),
        }
    }
}

/// A path as it was typed, or only its file's name if the rest would be the machine's.
fn portable(path: &Path) -> String {
    let path = path.strip_prefix(".").unwrap_or(path);
    let leads_down = path.components().all(|part| matches!(part, Component::Normal(_)));
    let name = if leads_down { path.as_os_str() } else { path.file_name().unwrap_or_default() };
    Origin::Disk(name.into()).name()
}

fn entries(matrix: &Matrix) -> impl Iterator<Item = CaseEntry> {
    let cases = matrix.cases.iter().map(|case| CaseEntry::of_case(matrix, case));
    cases.chain(matrix.hooks.iter().map(|row| CaseEntry::of_hook(matrix, row)))
}

/// The id and hash of each case that has cells in `record`, and that `matrix` has not as it was.
fn strangers<'r>(record: &'r Record, matrix: &Matrix) -> HashSet<(&'r String, &'r String)> {
    let known: HashMap<_, _> = entries(matrix).map(|case| (case.id, case.hash)).collect();
    let observed: HashSet<_> = record.cells.iter().map(|cell| &cell.case).collect();
    let cases = record.cases.iter().filter(|case| observed.contains(&case.id));
    cases
        .map(|case| (&case.id, &case.hash))
        .filter(|(id, hash)| known.get(*id) != Some(hash))
        .collect()
}
