//! The functions that skeletons call, from `prelude.sh`.

use std::sync::LazyLock;

/// Each paragraph on one line, with the name of its first function.
static PARAGRAPHS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let paragraphs = include_str!("prelude.sh").split("\n\n").filter_map(|paragraph| {
        let lines = paragraph.lines().filter(|line| !line.starts_with('#'));
        let code: String = lines.flat_map(|line| [line.trim(), " "]).collect();
        Some((code.split_once('(')?.0.to_owned(), code))
    });
    paragraphs.collect()
});

/// The paragraphs that `text` uses.
pub(super) fn used_by(text: &str) -> String {
    let mut used = String::new();
    for (name, code) in PARAGRAPHS.iter() {
        if text.contains(name) || used.contains(name) {
            used += code;
        }
    }
    used
}

/// All of it, for a shell that runs many skeletons.
pub fn whole() -> String {
    PARAGRAPHS.iter().map(|(_, code)| code.as_str()).collect()
}

/// What such a shell still needs of `skeleton`.
pub fn rest(skeleton: &str) -> &str {
    PARAGRAPHS.iter().fold(skeleton, |rest, (_, code)| rest.strip_prefix(code).unwrap_or(rest))
}
