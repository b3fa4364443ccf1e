//! A here-document whose delimiter has no quotes. The outer shell expands it before it is read.

use super::super::text::{Relation, Text};
use crate::text::find_word;

/// What the inner shell gets of `written`. `None` if a variable there is given the output of a
/// call, whose status stays with the outer shell.
pub fn expanded(written: &Text) -> Option<Text> {
    if ["=$(", "=\"$(", "=`", "=\"`"].iter().any(|start| written.contains(start)) {
        return None;
    }
    let mut text = Text::default();
    let mut at = 0;
    while let Some(start) = written[at..].find(['\\', '$', '`']).map(|found| at + found) {
        text.push_part(written, at..start);
        let rest = &written[start + 1..];
        at = start + 1 + rest.chars().next().map_or(0, char::len_utf8);
        match (&written[start..at], variable(rest)) {
            (pair @ (r"\$" | r"\`" | r"\\"), _) => {
                text.push_for(&pair[1..], Relation::Escape, written, start..at);
            }
            (pair, _) if pair.starts_with('\\') => text.push_part(written, start..at),
            ("$?", _) => text.push_for("0", Relation::Value, written, start..at),
            ("$!", _) => text.push_for("", Relation::Value, written, start..at),
            (pair, Some((name, length))) if pair.starts_with('$') && is_set_in(written, name) => {
                at = start + 1 + length;
                text.push_for("", Relation::Value, written, start..at);
            }
            // An edit here would be expanded by the wrong shell.
            _ => text.push(&written.slice(start..at).locked()),
        }
    }
    text.push_part(written, at..written.len());
    Some(text)
}

/// The name of the plain variable with which `rest` starts, and its length with any braces.
fn variable(rest: &str) -> Option<(&str, usize)> {
    let inner = rest.strip_prefix('{').unwrap_or(rest);
    let end = inner.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inner.len());
    let length = match rest.starts_with('{') {
        true => inner[end..].starts_with('}').then_some(end + 2)?,
        false => end,
    };
    Some((&inner[..end], length)).filter(|_| end > 0)
}

/// A variable that only the document sets is still empty when the outer shell reads it. Names in
/// capitals are taken for those of `ARG` and `ENV`.
fn is_set_in(written: &str, name: &str) -> bool {
    let is_set = |at: usize| {
        written[at + name.len()..].starts_with("=$?")
            || (name.contains(char::is_lowercase) && written[at + name.len()..].starts_with('='))
            || written[..at].ends_with("for ")
    };
    find_word(written, name).any(is_set)
}
