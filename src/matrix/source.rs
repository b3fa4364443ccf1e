//! One file of a matrix: its text, its lines, and the files beside it.

use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use include_dir::{Dir, include_dir};

use crate::error::{Error, Place, Result};
use crate::file::{self, MIB};

pub const SIZE_LIMIT: u64 = 64 * MIB;

static CASES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/cases");
static SCRIPTS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/scripts");

/// Where a file is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Disk(PathBuf),
    /// In the binary, by its path in this project.
    Builtin(PathBuf),
}

impl Origin {
    pub fn catalogue() -> Self {
        Self::Builtin("matrix.toml".into())
    }

    /// The file at `relative` from this one's folder.
    pub fn sibling(&self, relative: &str) -> Self {
        // A matrix written on Windows runs elsewhere too.
        let relative = relative.replace('\\', "/");
        let beside = |path: &Path| path.with_file_name("").join(&relative);
        match self {
            Self::Disk(path) => Self::Disk(beside(path)),
            Self::Builtin(path) => {
                let mut normal = PathBuf::new();
                for part in beside(path).components() {
                    match part {
                        Component::ParentDir => drop(normal.pop()),
                        part => normal.push(part),
                    }
                }
                Self::Builtin(normal)
            }
        }
    }

    /// The same for every spelling of one file's path.
    pub fn identity(&self) -> Self {
        match self {
            Self::Disk(path) => Self::Disk(path.canonicalize().unwrap_or_else(|_| path.clone())),
            Self::Builtin(_) => self.clone(),
        }
    }

    pub fn name(&self) -> String {
        let (prefix, path) = match self {
            Self::Disk(path) => ("", path),
            Self::Builtin(path) => ("builtin:", path),
        };
        format!("{prefix}{}", path.display()).replace(std::path::MAIN_SEPARATOR, "/")
    }
}

pub fn builtin(path: &Path) -> Result<&'static [u8]> {
    let within = |folder: &str, files: &'static Dir<'_>| {
        Some(files.get_file(path.strip_prefix(folder).ok()?)?.contents())
    };
    (path == Path::new("matrix.toml"))
        .then_some(include_bytes!("../../matrix.toml").as_slice())
        .or_else(|| within("cases", &CASES))
        .or_else(|| within("scripts", &SCRIPTS))
        .ok_or_else(|| Error::new(format!("no built-in file is named {}", path.display())))
}

#[derive(Debug)]
pub struct Source {
    pub origin: Origin,
    pub text: String,
    /// It stands for the command line's arguments, so it has no lines.
    is_arguments: bool,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(origin: Origin, text: impl Into<String>) -> Self {
        Self { origin, text: text.into(), is_arguments: false, line_starts: OnceLock::new() }
    }

    /// The source of a case that was made from arguments. Its siblings are in the current folder.
    pub fn arguments() -> Self {
        Self { is_arguments: true, ..Self::new(Origin::Disk("(arguments)".into()), "") }
    }

    pub fn is_arguments(&self) -> bool {
        self.is_arguments
    }

    pub fn read(origin: Origin) -> Result<Self> {
        let text = match &origin {
            Origin::Disk(path) => file::read_text(path, SIZE_LIMIT)?,
            Origin::Builtin(path) => String::from_utf8_lossy(builtin(path)?).into_owned(),
        };
        Ok(Self::new(origin, text))
    }

    pub fn place(&self, offset: usize) -> Place {
        let starts = self
            .line_starts
            .get_or_init(|| self.text.match_indices('\n').map(|(end, _)| end + 1).collect());
        let line = starts.partition_point(|&start| start <= offset) + 1;
        Place { file: self.origin.name(), line }
    }

    pub fn blame(&self, error: Error, offset: usize) -> Error {
        if self.is_arguments {
            return error;
        }
        let place = self.place(offset);
        error.at(&place.file, &self.text, place.line)
    }

    /// Points at `word`, in the list or table that starts at `offset`.
    pub fn blame_word(&self, error: Error, offset: usize, word: &str) -> Error {
        self.blame(error, self.find_word(offset, word).unwrap_or(offset))
    }

    /// Where `word` stands, from `offset` to the end of the same entry.
    pub fn find_word(&self, offset: usize, word: &str) -> Option<usize> {
        let entry = self.text.get(offset..)?.split("\n[[").next()?;
        Some(offset + entry.find(word)?)
    }
}
