//! Writes a file whole or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use encoding_rs::{UTF_16BE, UTF_16LE};

use crate::error::{Error, Result};
use crate::file::Text;

pub fn bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes).map_err(|cause| Error::io("write", path, cause))
}

/// Writes `text` with the encoding and line ends that it was read with.
pub fn text(path: &Path, text: &Text) -> Result<()> {
    let bom = if text.bom.is_some() { "\u{feff}" } else { "" };
    let content =
        format!("{bom}{}", text.content.replace('\n', if text.crlf { "\r\n" } else { "\n" }));
    // encoding_rs reads UTF-16 but does not write it.
    let wide =
        |order: fn(u16) -> [u8; 2]| content.encode_utf16().flat_map(order).collect::<Vec<_>>();
    match text.bom {
        Some(encoding) if encoding == UTF_16LE => bytes(path, &wide(u16::to_le_bytes)),
        Some(encoding) if encoding == UTF_16BE => bytes(path, &wide(u16::to_be_bytes)),
        _ => bytes(path, content.as_bytes()),
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let old = fs::metadata(path).ok();
    match &old {
        // A device or a pipe must not be replaced by a file.
        Some(old) if !old.is_file() => return fs::write(path, bytes),
        Some(old) if old.permissions().readonly() => {
            return Err(io::Error::other("it is read-only"));
        }
        _ => {}
    }
    // A link stays a link.
    let path = if old.is_some() { path.canonicalize()? } else { std::path::absolute(path)? };
    let folder = path.parent().unwrap_or(&path);
    // Created like any other file, where tempfile's own would be private to the user.
    let mut new = tempfile::Builder::new()
        .prefix(".exitproof-")
        .make_in(folder, |path| fs::File::create_new(path))?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.as_file_mut().write_all(bytes)?;
    new.as_file().sync_all()?;
    new.persist(&path).map(drop).map_err(|failed| failed.error)
}
