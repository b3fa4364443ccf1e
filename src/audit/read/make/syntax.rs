//! Finds the lines, references and arguments in a Makefile's text.

use super::super::text::{Relation, Text};

/// Where the reference that starts with the `$` at `start` ends.
pub fn reference_end(text: &str, start: usize) -> Option<usize> {
    let (open, close) = match text[start + 1..].chars().next()? {
        '(' => ('(', ')'),
        '{' => ('{', '}'),
        other => return Some(start + 1 + other.len_utf8()),
    };
    let mut depth = 0;
    let (length, _) = text[start..].char_indices().skip(1).find(|&(_, c)| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    })?;
    Some(start + length + 1)
}

/// The first of `wanted` in `text` that is outside parentheses and braces.
pub fn find_outside(text: &str, wanted: &[char]) -> Option<usize> {
    let mut depth = 0_usize;
    text.char_indices().find_map(|(at, c)| {
        match c {
            _ if depth == 0 && wanted.contains(&c) => return Some(at),
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        None
    })
}

pub fn split_arguments(text: &Text, count: usize) -> Vec<Text> {
    let mut arguments = Vec::new();
    let mut start = 0;
    while let Some(comma) =
        find_outside(&text[start..], &[',']).filter(|_| arguments.len() + 1 < count)
    {
        arguments.push(text.slice(start..start + comma));
        start += comma + 1;
    }
    arguments.push(text.slice(start..text.len()));
    arguments
}

/// `text` with one space for each continuation and the white space around it.
pub fn joined_lines(text: &Text) -> Text {
    let mut joined = Text::default();
    let mut copied = 0;
    while let Some(at) = text[copied..].find("\\\n").map(|at| copied + at) {
        let start = copied + text[copied..at].trim_end_matches([' ', '\t']).len();
        let end = text.len() - text[at + 2..].trim_start_matches([' ', '\t']).len();
        joined.push_part(text, copied..start);
        joined.push_for(" ", Relation::Escape, text, start..end);
        copied = end;
    }
    joined.push_part(text, copied..text.len());
    joined
}

/// What follows the directive `word`, if `line` starts with it.
pub fn after(line: &Text, word: &str) -> Option<Text> {
    let rest = line.strip_prefix(word)?;
    let separate = rest.is_empty() || rest.starts_with([' ', '\t', '(']);
    let assigned =
        ["=", ":", "+=", "?="].iter().any(|operator| rest.trim_start().starts_with(operator));
    (separate && !assigned).then(|| line.slice(word.len()..line.len()).trimmed())
}

/// The lines of `text`, each with its continuations.
pub fn logical_lines(text: &Text) -> Vec<Text> {
    let mut lines = Vec::new();
    let mut start = 0;
    for (end, _) in text.match_indices('\n') {
        if (end - text[..end].trim_end_matches('\\').len()).is_multiple_of(2) {
            lines.push(text.slice(start..end));
            start = end + 1;
        }
    }
    lines.push(text.slice(start..text.len()));
    lines
}
