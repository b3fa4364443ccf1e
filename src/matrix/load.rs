//! Reads a matrix and the files that it includes.

use std::collections::HashSet;
use std::path::Path;

use super::case::Case;
use super::parse::parse;
use super::source::{Origin, Source};
use super::{Document, File, Matrix, check};
use crate::error::{Error, Result};

const FORMAT: u32 = 1;
const DEPTH_LIMIT: usize = 16;
const FILE_LIMIT: usize = 10_000;
pub const DEFAULT_PATH: &str = "matrix.toml";

/// What every matrix starts from.
const LAUNCHERS: [(&str, &str); 3] = [
    ("data/shells.toml", include_str!("../../data/shells.toml")),
    ("data/vias.toml", include_str!("../../data/vias.toml")),
    ("data/hosts.toml", include_str!("../../data/hosts.toml")),
];

impl Matrix {
    /// The matrix at `path`, else `./matrix.toml`, else the catalogue.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        // A link that leads nowhere is an error, not a reason to run something else.
        let local = Path::new(DEFAULT_PATH).symlink_metadata().is_ok();
        let path = path.or(local.then_some(Path::new(DEFAULT_PATH)));
        if path.is_none()
            && let Some(name) = misnamed()
        {
            return Err(Error::new(format!("this folder has {name}, but no {DEFAULT_PATH}"))
                .help(format!("rename it to {DEFAULT_PATH}, or name it with --matrix")));
        }
        let origin = path.map_or_else(Origin::catalogue, |path| Origin::Disk(path.to_owned()));
        Self::from_source(Source::read(origin)?)
    }

    /// Only the built-in shells and vias.
    pub fn launchers() -> Result<Self> {
        Self::from_source(Source::new(Origin::catalogue(), ""))
    }

    /// The matrix at `base`, or else only the built-in shells and vias, and `case` as well.
    ///
    /// The case is checked like any other. Its files are relative to the current folder, and it
    /// has no place for an error or a cell to point at.
    pub fn with_case(base: Option<&Path>, case: Case) -> Result<Self> {
        let include = base.iter().map(|path| path.display().to_string()).collect();
        let document = Document { include, case: vec![case], ..Document::default() };
        Self::from_document(Source::arguments(), document)
    }

    pub fn from_source(root: Source) -> Result<Self> {
        let document = parse(&root)?;
        Self::from_document(root, document)
    }

    fn from_document(root: Source, document: Document) -> Result<Self> {
        let mut loader = Loader::default();
        for (name, text) in LAUNCHERS {
            loader.read(Source::new(Origin::Builtin(name.into()), text))?;
        }
        let mut matrix = Self { root: loader.files.len(), ..Self::default() };
        loader.add(root, document)?;
        matrix.files = loader.files;
        check::assemble(matrix, loader.documents, &loader.included_first)
    }
}

/// A file that was meant to be the default matrix, saved in another letter case or by Notepad.
fn misnamed() -> Option<String> {
    let entries = std::fs::read_dir(".").ok()?.flatten();
    let mut names = entries.filter_map(|entry| entry.file_name().into_string().ok());
    names.find(|name| name.to_lowercase().trim_end_matches(".txt") == DEFAULT_PATH)
}

#[derive(Default)]
struct Loader {
    files: Vec<File>,
    /// One for each file, in the order in which reports show them.
    documents: Vec<Document>,
    /// The files again, each after those that it includes, so that it can override them.
    included_first: Vec<usize>,
    open: Vec<Origin>,
    seen: HashSet<Origin>,
}

impl Loader {
    fn read(&mut self, source: Source) -> Result<()> {
        let document = parse(&source)?;
        self.add(source, document)
    }

    fn add(&mut self, source: Source, mut document: Document) -> Result<()> {
        if let Some(format) = document.format.as_ref().filter(|format| format.value != FORMAT) {
            let message =
                format!("unknown matrix format {}: this exitproof reads {FORMAT}", format.value);
            return Err(source.blame(Error::new(message), format.offset));
        }
        let (index, include) = (self.files.len(), std::mem::take(&mut document.include));
        self.open.push(source.origin.identity());
        self.files.push(File {
            source,
            topic: document.topic.take(),
            measured_on: document.measured_on,
        });
        self.documents.push(document);

        for entry in include.iter() {
            let included = self.read_included(index, entry);
            let source = &self.files[index].source;
            if let Some(source) =
                included.map_err(|e| source.blame_word(e, include.offset, entry))?
            {
                self.read(source)?;
            }
        }
        self.seen.extend(self.open.pop());
        self.included_first.push(index);
        Ok(())
    }

    /// `None` if another file has included it already.
    fn read_included(&self, from: usize, entry: &str) -> Result<Option<Source>> {
        check::typed_path(entry)?;
        let origin = match entry {
            "builtin" => Origin::catalogue(),
            path => self.files[from].source.origin.sibling(path),
        };
        let identity = origin.identity();
        if self.open.contains(&identity) {
            Err(Error::new(format!("include cycle: {} includes itself", origin.name())))
        } else if self.open.len() > DEPTH_LIMIT {
            Err(Error::new(format!("includes are nested deeper than the limit of {DEPTH_LIMIT}")))
        } else if self.files.len() > FILE_LIMIT {
            Err(Error::new(format!("the matrix has more than the limit of {FILE_LIMIT} files")))
        } else if self.seen.contains(&identity) {
            Ok(None)
        } else {
            Source::read(origin).map(Some)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_case_made_in_rust_copies_from_the_current_folder() {
        let copy = ["Cargo.toml".to_owned()].into_iter().collect();
        let base = Path::new("tests/data/format-1.toml");
        let matrix = Matrix::with_case(Some(base), Case { copy, ..Case::new("a", "") }).unwrap();
        assert_eq!(matrix.cases[0].copied[0].path, "Cargo.toml");
        assert!(matrix.shell("own").is_ok());
    }

    #[test]
    fn a_case_made_in_rust_is_checked_and_has_no_place() {
        let via = ["comand".to_owned()].into_iter().collect();
        let error = Matrix::with_case(None, Case { via, ..Case::new("a", "") }).unwrap_err();
        assert_eq!(error.to_string(), "unknown via `comand`\n  help: did you mean `command`?");
    }
}
