//! The host edit `shell: bash`.

use super::super::file::FileEdit;
use super::super::yaml::Node;
use crate::script::edit::Edit;

/// Whether a text that PowerShell runs means the same to bash. No skeleton can show this, as it has
/// none of the text's words.
pub fn suits_bash(text: &str) -> bool {
    let text = text.replace("& ${__", "").replace("${__", "");
    let is_cmdlet = |word: &str| {
        word.split_once('-').is_some_and(|(verb, noun)| {
            [verb, noun].iter().all(|part| part.starts_with(char::is_uppercase))
        })
    };
    let aliases = [
        "copy", "del", "dir", "move", "ren", "type", "md", "rd", "call", "iwr", "irm", "iex",
        "start",
    ];
    let plain = |line: &str| {
        let mut words = line.split_whitespace();
        // Git Bash rewrites `/switch` as a path, and cannot find a `.cmd` by its bare name.
        words
            .clone()
            .next()
            .is_none_or(|first| !aliases.contains(&&*first.to_lowercase()) && first != "&")
            && words
                .all(|word| !is_cmdlet(word) && !word.starts_with('/') && !word.ends_with(".ps1"))
    };
    !text.contains(['$', '\\', '`', '@', '(', '{', '*']) && text.lines().all(plain)
}

/// A line `shell: bash` before `run:`, in a step that is written as a block.
pub fn naming_bash(step: &Node) -> Option<FileEdit> {
    let (key, _) = step.pairs().iter().find(|(key, _)| key.str() == Some("run"))?;
    let (file, at) = (&key.spot().file, key.spot().offset);
    let before = &file.text[file.line_start(at)..at];
    let own = at >= step.spot().offset && !file.text[step.spot().offset..].starts_with('{');
    let edit = Edit::insert(at, format!("shell: bash\n{}", " ".repeat(before.len())));
    (own && before.trim_matches([' ', '-']).is_empty())
        .then(|| FileEdit { file: file.clone(), edit })
}
