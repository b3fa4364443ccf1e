//! Arithmetic. It is really computed if every operand is a known number, as a counter's is.

use super::value::{Quoting, Values, numeric_sources};
use super::variables::{UNKNOWN, Value, is_number};
use super::{Context, Generator};
use crate::script::posix::tree::{self, Part};

/// Without `/` and `%`, which may divide by a zero that the real step never has.
const OPERATORS: &str = "+-*()<>=!&|^?:, ";

enum Token<'p> {
    Variable {
        name: &'p str,
        is_assigned: bool,
    },
    /// Numbers and operators.
    Plain(String),
    Expansion(&'p Part),
}

/// `None` if it holds anything else.
fn tokens(parts: &[Part]) -> Option<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    let mut open_brackets = 0_usize;
    for part in parts {
        let Some(text) = part.literal() else {
            tokens.push(Token::Expansion(part));
            continue;
        };
        let mut at = 0;
        while let Some(c) = text[at..].chars().next() {
            let rest = &text[at..];
            let word = &rest[..rest
                .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .unwrap_or(rest.len())];
            open_brackets =
                (open_brackets + usize::from(c == '(')).checked_sub(usize::from(c == ')'))?;
            tokens.push(match c {
                _ if tree::is_name(word) => Token::Variable {
                    name: word,
                    is_assigned: assigns(&text[..at], &rest[word.len()..]),
                },
                _ if is_number(word) => Token::Plain(word.to_owned()),
                '\t' | '\n' => Token::Plain(" ".to_owned()),
                _ if OPERATORS.contains(c) => Token::Plain(c.to_string()),
                _ => return None,
            });
            at += word.len().max(1);
        }
    }
    (open_brackets == 0).then_some(tokens)
}

/// Whether the variable between `before` and `after` is assigned to.
fn assigns(before: &str, after: &str) -> bool {
    let after = after.trim_start();
    let steps = ["++", "--"]
        .iter()
        .any(|step| before.trim_end().ends_with(step) || after.starts_with(step));
    let operator = after.strip_prefix(['+', '-', '*', '|', '&', '^']).unwrap_or(after);
    steps || (operator.starts_with('=') && !operator.starts_with("=="))
}

/// The variables that must hold numbers for `parts` to be computed.
pub fn sources(parts: &[Part]) -> Option<Vec<String>> {
    let mut sources = Vec::new();
    for token in tokens(parts)? {
        match token {
            Token::Variable { name, .. } => sources.push(name.to_owned()),
            Token::Expansion(part) => sources.extend(numeric_sources(std::slice::from_ref(part))?),
            Token::Plain(_) => {}
        }
    }
    Some(sources)
}

impl Generator {
    /// The expansion of `parts` as a number. `None` if that is unknown.
    pub(super) fn computed(&mut self, parts: &[Part], context: Context) -> Option<String> {
        let sources = sources(parts);
        let tokens = tokens(parts)?;
        for token in &tokens {
            if let Token::Variable { name, is_assigned: true } = token {
                self.variables.assign(name, sources.clone().map_or(Value::Text, Value::Number));
            }
        }
        if tokens.is_empty() || !sources?.iter().all(|name| self.variables.is_number(name)) {
            return None;
        }
        let mut out = Values::default();
        for token in tokens {
            match token {
                Token::Variable { name, .. } => out.text += &self.variables.read(name)?,
                Token::Plain(text) => out.text += &text,
                Token::Expansion(part) => {
                    self.parts(std::slice::from_ref(part), Quoting::Bare, context, &mut out)
                }
            }
        }
        Some(format!("$(({}))", out.text))
    }

    pub(super) fn arithmetic_value(
        &mut self,
        parts: &[Part],
        context: Context,
        out: &mut Values,
    ) -> String {
        if let Some(computed) = self.computed(parts, context) {
            return computed;
        }
        let expansions: Vec<_> =
            parts.iter().filter(|part| part.literal().is_none()).cloned().collect();
        let mut inner = Values::default();
        self.parts(&expansions, Quoting::Bare, context, &mut inner);
        out.substitutions.append(&mut inner.substitutions);
        // A lone expansion, as in `${list[$i]}`, keeps what is known of it.
        if parts.len() == 1 && expansions.len() == 1 {
            inner.text
        } else {
            format!("w_{UNKNOWN}{}", inner.text)
        }
    }
}
