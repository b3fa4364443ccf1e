//! Puts an unset shell variable where a host would put a value that only it knows.

use std::collections::{HashMap, HashSet};

use super::{Relation, Text};
use crate::script::{Language, Span};

/// How the name of every such variable starts.
pub const PREFIX: &str = "__";

/// Gives one expression one name, and another expression another.
#[derive(Default)]
pub struct Names {
    by_expression: HashMap<String, String>,
    taken: HashSet<String>,
}

impl Names {
    /// `__matrix_os` for `${{ matrix.os }}`.
    pub fn of(&mut self, expression: &str) -> String {
        let key: String = expression.split_whitespace().collect();
        if let Some(name) = self.by_expression.get(&key) {
            return name.clone();
        }
        let words = expression.split(|c: char| !c.is_ascii_alphanumeric());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).take(6).collect();
        let mut name = format!("{PREFIX}{}", words.join("_"));
        // PowerShell ignores the case of a name.
        while words.is_empty() && name == PREFIX || !self.taken.insert(name.to_lowercase()) {
            name += &format!("_{}", self.taken.len());
        }
        self.by_expression.insert(key, name.clone());
        name
    }

    /// `text` with a variable for each of `spans`, which are in order.
    pub fn replace(&mut self, text: &Text, spans: &[Span], language: Language) -> Text {
        if spans.is_empty() {
            return text.clone();
        }
        let mut replaced = Text::default();
        let mut copied = 0;
        for span in spans {
            replaced.push_part(text, copied..span.start);
            let name = self.of(&text[span.clone()]);
            let reference = if in_a_name(&replaced) {
                name
            } else if language == Language::PowerShell && is_program(&replaced, &text[span.end..]) {
                format!("& ${{{name}}}")
            } else {
                format!("${{{name}}}")
            };
            replaced.push_for(&reference, Relation::Unset, text, span.clone());
            copied = span.end;
        }
        replaced.push_part(text, copied..text.len());
        replaced
    }
}

/// Each `${{ … }}` of `text`, or the like. A string in single quotes may hold `close`.
pub fn expressions(text: &str, open: &str, close: &str) -> Vec<Span> {
    let mut spans = Vec::new();
    let mut from = 0;
    while let Some(start) = text[from..].find(open).map(|at| from + at) {
        let mut quoted = false;
        let Some((length, _)) = text[start..].char_indices().find(|&(at, c)| {
            quoted ^= c == '\'';
            !quoted && text[start + at..].starts_with(close)
        }) else {
            break;
        };
        from = start + length + close.len();
        spans.push(start..from);
    }
    spans
}

/// Whether `before` ends within a variable's name, as `$env:KEY_` does.
fn in_a_name(before: &str) -> bool {
    let name = before.bytes().rev().take(200);
    let length = name.take_while(|&c| c.is_ascii_alphanumeric() || c == b'_').count();
    let rest = &before[..before.len() - length];
    let starts = |start: &str| {
        rest.len() >= start.len() && {
            rest.as_bytes()[rest.len() - start.len()..].eq_ignore_ascii_case(start.as_bytes())
        }
    };
    ["${", "$env:", "${env:"].into_iter().any(starts) || (length == 0 && starts("$"))
}

/// Whether PowerShell needs `&` to read a variable between these as the start of a command.
fn is_program(before: &str, after: &str) -> bool {
    const OPERATORS: [&str; 22] = [
        "eq",
        "ne",
        "gt",
        "ge",
        "lt",
        "le",
        "and",
        "or",
        "xor",
        "not",
        "like",
        "notlike",
        "match",
        "notmatch",
        "contains",
        "notcontains",
        "in",
        "notin",
        "replace",
        "split",
        "join",
        "is",
    ];
    let spaced = before.ends_with([' ', '\t']);
    let before = before.trim_end_matches([' ', '\t']);
    let continued = before.strip_suffix('\n').is_some_and(|line| line.ends_with(['`', ',']));
    let statement =
        before.is_empty() || before.ends_with(['\n', ';', '|', '{']) || before.ends_with("&&");
    let value = before.ends_with('(') || (spaced && before.ends_with('='));
    if continued || !(statement || value) {
        return false;
    }
    let next = after.trim_start_matches([' ', '\t']);
    let word = next.split(|c: char| c.is_whitespace() || c == '(').next().unwrap_or_default();
    let operator = matches!(word, "-" | "/" | "*" | "%")
        || word.starts_with(['=', '+', ','])
        || word.strip_prefix('-').is_some_and(|name| OPERATORS.contains(&&*name.to_lowercase()));
    let alone = next.is_empty() || next.starts_with(['\n', ';', ')', '}', '|', '#', '"', '\'']);
    !operator
        && (statement || !alone || (next.len() < after.len() && next.starts_with(['"', '\''])))
}
