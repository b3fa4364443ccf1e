//! Reads text files as people save them: with or without a byte order mark, and with any line ends.
//!
//! [`read_text`] hides those differences, and [`Saved`] keeps them for an edit. Neither guesses an
//! encoding, and nothing here writes to a file.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::error::{Error, Result};

pub const MIB: u64 = 1 << 20;

/// A file's content, refused unread if it is over `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let failed = |cause| Error::io("read", path, cause);
    let file = File::open(path).map_err(failed)?;
    let size = file.metadata().map_err(failed)?.len();
    let mut bytes = Vec::new();
    if size <= limit {
        // A pipe or a device has no size to go by.
        file.take(limit + 1).read_to_end(&mut bytes).map_err(failed)?;
    }
    if size.max(bytes.len() as u64) > limit {
        let name = path.display();
        return Err(Error::new(format!("{name} is larger than the limit of {} MiB", limit / MIB)));
    }
    Ok(bytes)
}

/// A file's text with LF line ends.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(Saved::read(path, limit)?.content())
}

/// A file's text with the line ends that it has, from which its bytes can be made again.
#[derive(Clone)]
pub struct Saved {
    text: String,
    /// The encoding that a byte order mark named.
    bom: Option<&'static Encoding>,
}

/// Text to put in the place of a range of [`Saved::content`]. An empty range inserts it.
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Saved {
    pub fn read(path: &Path, limit: u64) -> Result<Self> {
        let bytes = read_bytes(path, limit)?;
        let (text, _, malformed) = UTF_8.decode(&bytes);
        if malformed || text.contains('\0') {
            let bad = text.find(['\0', char::REPLACEMENT_CHARACTER]).unwrap_or_default();
            let line = text[..bad].matches('\n').count() + 1;
            return Err(Error::new("the file is not UTF-8, nor UTF-16 with a byte order mark")
                .at(&path.display().to_string(), &text, line)
                .help("save it as UTF-8"));
        }
        let bom = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
        Ok(Self { text: text.into_owned(), bom })
    }

    /// The text with LF line ends.
    pub fn content(&self) -> String {
        self.text.replace("\r\n", "\n")
    }

    /// Applies splices that do not overlap. A new line ends as the line before it does.
    pub fn spliced(&self, mut splices: Vec<Splice>) -> Self {
        // Where in the content each line ends that has a CR here.
        let crlf = self.text.match_indices("\r\n").enumerate();
        let crlf: Vec<_> = crlf.map(|(earlier, (at, _))| at - earlier).collect();
        let with_crs = |offset: usize| offset + crlf.partition_point(|&end| end < offset);

        splices.sort_by_key(|splice| splice.range.start);
        let mut text = String::new();
        let mut copied = 0;
        for splice in splices {
            let start = with_crs(splice.range.start);
            let nearest = self.text[..start].rfind('\n').or_else(|| self.text.find('\n'));
            let has_cr = nearest.is_some_and(|end| self.text[..end].ends_with('\r'));
            text += &self.text[copied..start];
            text += &splice.text.replace('\n', if has_cr { "\r\n" } else { "\n" });
            copied = with_crs(splice.range.end);
        }
        Self { text: text + &self.text[copied..], bom: self.bom }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let Some(encoding) = self.bom else { return self.text.clone().into_bytes() };
        let marked = format!("\u{feff}{}", self.text);
        // encoding_rs reads UTF-16 but does not write it.
        if encoding == UTF_16LE {
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if encoding == UTF_16BE {
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            marked.into_bytes()
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_insertion_lands_at_its_offset_and_changes_nothing_else(
            text in "(a|é|\n|\r\n){0,12}",
            at: Index,
        ) {
            let saved = Saved { text, bom: None };
            let mut content = saved.content();
            let at = content.floor_char_boundary(at.index(content.len() + 1));
            let new = saved.spliced(vec![Splice { range: at..at, text: "<\n>".to_owned() }]);
            content.insert_str(at, "<\n>");
            prop_assert_eq!(new.content(), content);
            prop_assert_eq!(new.text.replace("<\n>", "").replace("<\r\n>", ""), saved.text);
        }
    }
}
