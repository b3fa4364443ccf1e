//! Reads text files as people save them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs::{Encoding, UTF_8};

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

/// A file's text with LF line ends, and how it was saved.
pub struct Text {
    pub content: String,
    /// The encoding that a byte order mark named.
    pub bom: Option<&'static Encoding>,
    pub crlf: bool,
}

pub fn read_text(path: &Path, limit: u64) -> Result<Text> {
    let bytes = read_bytes(path, limit)?;
    let (content, _, malformed) = UTF_8.decode(&bytes);
    if malformed || content.contains('\0') {
        let bad = content.find(['\0', char::REPLACEMENT_CHARACTER]).unwrap_or_default();
        let line = content[..bad].matches('\n').count() + 1;
        return Err(Error::new("the file is not UTF-8, nor UTF-16 with a byte order mark")
            .at(&path.display().to_string(), &content, line)
            .help("save it as UTF-8"));
    }
    Ok(Text {
        bom: Encoding::for_bom(&bytes).map(|(encoding, _)| encoding),
        crlf: content.contains("\r\n"),
        content: content.replace("\r\n", "\n"),
    })
}
