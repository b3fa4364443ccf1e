//! A file of the repository: its text, its lines, and how it was saved.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::error::{Error, Result};
use crate::script::edit::{self, Edit};

pub struct File {
    /// Absolute, with no links in it.
    pub path: PathBuf,
    /// The top of its repository, in the same form.
    pub root: PathBuf,
    /// For reports: relative to the current folder if it lies there, and with `/`.
    pub name: String,
    /// Decoded, with LF line ends and no byte order mark. Every offset in a file counts in this.
    pub text: String,
    encoding: &'static Encoding,
    bom: &'static str,
    /// The line feeds of `text` that were saved as CRLF.
    crlf: Vec<usize>,
    line_starts: Vec<usize>,
}

/// A byte of a file.
#[derive(Clone, Debug)]
pub struct Spot {
    pub file: Arc<File>,
    pub offset: usize,
}

/// A change to a file's [`File::text`].
#[derive(Clone, Debug)]
pub struct FileEdit {
    pub file: Arc<File>,
    pub edit: Edit,
}

impl File {
    pub fn decode(path: PathBuf, root: PathBuf, name: String, bytes: &[u8]) -> Result<Self> {
        let (encoding, skipped) = Encoding::for_bom(bytes).unwrap_or_else(|| {
            // Windows-1252 gives every byte back, so an old accent in a comment does no harm.
            (if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 }, 0)
        });
        let (saved, malformed) = encoding.decode_without_bom_handling(&bytes[skipped..]);
        if malformed || saved.contains('\0') {
            let bad = saved.find(['\0', char::REPLACEMENT_CHARACTER]).unwrap_or_default();
            return Err(Error::new("the file is not UTF-8, nor UTF-16 with a byte order mark")
                .at(&name, &saved, saved[..bad].matches('\n').count() + 1)
                .help("save it as UTF-8"));
        }
        let crlf = saved.match_indices("\r\n").enumerate().map(|(before, (at, _))| at - before);
        let text = saved.replace("\r\n", "\n");
        let line_starts = text.match_indices('\n').map(|(at, _)| at + 1);
        Ok(Self {
            path,
            root,
            name,
            encoding,
            bom: if skipped > 0 { "\u{feff}" } else { "" },
            crlf: crlf.collect(),
            line_starts: [0].into_iter().chain(line_starts).collect(),
            text,
        })
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.root)
    }

    /// The line of `offset`, from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub fn line_start(&self, offset: usize) -> usize {
        self.line_starts[self.line(offset) - 1]
    }

    /// Where the line of `offset` ends, before its line feed.
    pub fn line_end(&self, offset: usize) -> usize {
        self.line_starts.get(self.line(offset)).map_or(self.text.len(), |next| next - 1)
    }

    pub fn error(&self, offset: usize, message: impl Into<String>) -> Error {
        Error::new(message).at(&self.name, &self.text, self.line(offset))
    }

    /// The bytes to save after `edits`. The encoding and every other line end stay as they were.
    pub fn edited<'e>(&self, edits: impl IntoIterator<Item = &'e Edit>) -> Result<Vec<u8>> {
        let refuse = |why: &str| Error::new(format!("cannot edit {}: {why}", self.name));
        let saved_offset = |offset: usize| offset + self.crlf.partition_point(|&at| at < offset);
        let as_saved = |edit: &Edit| {
            // A last line with no end of its own follows the one before it.
            let end = self.line_end(edit.span.start);
            let end = if end < self.text.len() { end } else { self.line_start(end).max(1) - 1 };
            let line_end = if self.crlf.binary_search(&end).is_ok() { "\r\n" } else { "\n" };
            let span = saved_offset(edit.span.start)..saved_offset(edit.span.end);
            Edit::replace(span, edit.text.replace('\n', line_end))
        };
        let edits: Vec<_> = edits.into_iter().map(as_saved).collect();
        let returns: Vec<_> = self.crlf.iter().map(|&at| Edit::insert(at, "\r")).collect();
        let text = edit::apply(&self.text, &returns).and_then(|saved| edit::apply(&saved, &edits));
        let text = format!("{}{}", self.bom, text.ok_or_else(|| refuse("two edits overlap"))?);
        // encoding_rs reads UTF-16 but does not write it.
        if self.encoding == UTF_16LE {
            return Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        }
        if self.encoding == UTF_16BE {
            return Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
        }
        match self.encoding.encode(&text) {
            (bytes, _, false) => Ok(bytes.into_owned()),
            _ => Err(refuse("its encoding lacks a character of the new text")),
        }
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Spot {
    pub fn new(file: &Arc<File>, offset: usize) -> Self {
        Self { file: file.clone(), offset }
    }

    pub fn line(&self) -> usize {
        self.file.line(self.offset)
    }

    /// In characters, from 1.
    pub fn column(&self) -> usize {
        self.file.text[self.file.line_start(self.offset)..self.offset].chars().count() + 1
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        self.file.error(self.offset, message)
    }

    /// What tells it from every other spot, and orders spots as reports do.
    pub fn key(&self) -> (String, usize) {
        (self.file.name.clone(), self.offset)
    }
}
