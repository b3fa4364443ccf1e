//! The last line of a page, by which `--out` knows that nobody has edited it since.

use crate::record::case::hash;

const START: &str = "<!-- Written by exitproof report, which may replace it until it is edited: ";

/// `page` ends with a line feed. Markdown and HTML both hide the line that is added.
pub fn sealed(page: &str) -> String {
    // Git may check the page out with other line ends.
    format!("{page}{START}{} -->\n", hash([page.replace('\r', "").as_bytes()]))
}

pub fn is_intact(content: &str) -> bool {
    let Some(at) = content.rfind(START) else { return false };
    sealed(&content[..at]).trim_end() == content.trim_end()
}
