//! Checks the paths that a matrix names.

use super::Checker;
use crate::error::{Error, Result};
use crate::matrix::parse::BACKSLASH_HELP;

/// Refuses a path in which TOML took a backslash for an escape.
pub fn typed_path(path: &str) -> Result<()> {
    if path.contains(char::is_control) {
        return Err(
            Error::new(format!("the path `{path}` holds a control character")).help(BACKSLASH_HELP)
        );
    }
    Ok(())
}

/// Refuses a path that leaves the cell's folder on any OS.
fn inside_cell(path: &str) -> Result<()> {
    typed_path(path)?;
    let parts = || path.split(['/', '\\']);
    if path.starts_with(['/', '\\']) || path.contains(':') || parts().any(|part| part == "..") {
        return Err(Error::new(format!("the path `{path}` leaves the cell's folder"))
            .help("write a relative path, without `..` or `:`"));
    }
    if matches!(parts().next_back(), Some("" | ".")) {
        return Err(Error::new(format!("the path `{path}` names no file")));
    }
    Ok(())
}

impl Checker<'_> {
    pub(super) fn inside_cell<'a>(
        &self,
        paths: impl IntoIterator<Item = &'a String>,
        offset: usize,
    ) -> Result<()> {
        paths.into_iter().try_for_each(|path| {
            inside_cell(path).map_err(|error| self.source.blame_word(error, offset, path))
        })
    }

    /// Refuses a text in which `.\test.ps1` or `C:\new` lost its backslash to an escape.
    pub(super) fn paths_in_text(&self, text: &str, offset: usize) -> Result<()> {
        for (at, control) in text.match_indices(['\t', '\n', '\r', '\u{8}', '\u{c}', '\u{1b}']) {
            let word = text[..at]
                .rsplit(|c: char| c.is_control() || " \"'&=".contains(c))
                .next()
                .unwrap_or_default();
            let drive = matches!(word.as_bytes(), [b'A'..=b'Z', b':']);
            // `cd ..` may well end a line.
            let relative = matches!(word, "." | "..") && control != "\n";
            let rest: String = text[at + 1..].chars().take_while(|c| c.is_alphanumeric()).collect();
            if (drive || relative) && !rest.is_empty() {
                let letter = match control {
                    "\t" => 't',
                    "\n" => 'n',
                    "\r" => 'r',
                    "\u{8}" => 'b',
                    "\u{c}" => 'f',
                    _ => 'e',
                };
                let typed = format!("{word}\\{letter}{rest}");
                if self.source.text.contains(&typed) {
                    let message =
                        format!("the `\\{letter}` in `{typed}` became a control character");
                    let error = Error::new(message).help(BACKSLASH_HELP);
                    return Err(self.source.blame_word(error, offset, &typed));
                }
            }
        }
        Ok(())
    }
}
