//! Expands make's variables and functions. What needs a program or the disk stays unknown.

use std::collections::{BTreeMap, HashMap};

use super::super::file::Spot;
use super::super::text::unset::{Names, PREFIX};
use super::super::text::{Relation, Text};
use super::functions;
use super::syntax::{after, joined_lines, reference_end, split_arguments};
use crate::error::{Error, Result};
use crate::script::Span;

const DEPTH_LIMIT: usize = 64;
/// The bytes that all the expansions of one Makefile may write.
const SIZE_LIMIT: usize = 256 << 20;
const LINE_LIMIT: usize = 1 << 20;

const BUILT_IN: [(&str, &str); 9] = [
    ("MAKE", "make"),
    ("CC", "cc"),
    ("CXX", "g++"),
    ("CPP", "cc -E"),
    ("AR", "ar"),
    ("AS", "as"),
    ("LD", "ld"),
    ("RM", "rm -f"),
    ("SHELL", "/bin/sh"),
];

#[derive(Clone)]
pub enum Variable {
    /// Expanded at each use.
    Recursive(Text),
    Simple(Text),
}

#[derive(Default)]
pub struct Expander {
    pub variables: HashMap<String, Variable>,
    /// What `$(eval)` was given, for the parser.
    pub evaluated: Vec<Text>,
    /// The commands whose output make takes, by the unset variable that stands for it.
    pub commands: BTreeMap<String, (Spot, String)>,
    names: Names,
    /// The variables that are being expanded.
    open: Vec<String>,
    depth: usize,
    written: usize,
}

impl Expander {
    pub fn expand(&mut self, text: &Text) -> Result<Text> {
        self.depth += 1;
        let expanded = self.expand_within_limits(text);
        self.depth -= 1;
        expanded
    }

    fn charge(&mut self, text: &Text, place: &Text) -> Result<()> {
        self.written += text.size() + 256;
        if self.written > SIZE_LIMIT || text.len() > LINE_LIMIT || self.depth > DEPTH_LIMIT {
            let message = format!(
                "variables expand past the limit of {DEPTH_LIMIT} levels, {} MiB a line or {} MiB in all",
                LINE_LIMIT >> 20,
                SIZE_LIMIT >> 20
            );
            return Err(if place.is_empty() {
                Error::new(message)
            } else {
                place.spot(0).error(message)
            });
        }
        Ok(())
    }

    fn expand_within_limits(&mut self, text: &Text) -> Result<Text> {
        self.charge(text, text)?;
        let mut out = Text::default();
        let mut copied = 0;
        while let Some(start) = text[copied..].find('$').map(|at| copied + at) {
            let Some(end) = reference_end(text, start) else { break };
            out.push_part(text, copied..start);
            copied = end;
            let inner = match text.as_bytes()[start + 1] {
                b'$' => {
                    out.push_for("$", Relation::Escape, text, start..end);
                    continue;
                }
                b'(' | b'{' => joined_lines(&text.slice(start + 2..end - 1)),
                _ => text.slice(start + 1..end),
            };
            let value = self.reference(&inner)?;
            if let Some(command) = after(&inner, "shell").filter(|_| value.is_none()) {
                self.output_of(&text[start..end], &command);
            }
            self.place(value, text, start..end, inner.starts_with("foreach"), &mut out)?;
            if out.len() > LINE_LIMIT {
                self.charge(&out, text)?;
            }
        }
        out.push_part(text, copied..text.len());
        Ok(out)
    }

    /// The unset variable for `written`, which gives the output of `command`.
    pub fn output_of(&mut self, written: &str, command: &Text) -> String {
        let name = format!("${{{}}}", self.names.of(written));
        if !command.is_empty() && !self.commands.contains_key(&name) {
            // The command is only looked at, so it must leave no trace and raise no error.
            let evaluated = self.evaluated.len();
            let shown = self.expand(command).unwrap_or_else(|_| command.clone());
            self.evaluated.truncate(evaluated);
            self.commands.insert(name.clone(), (command.spot(0), shown.to_string()));
        }
        name
    }

    /// A word is shown where it is used, and commands where they are written.
    fn place(
        &mut self,
        value: Option<Text>,
        text: &Text,
        span: Span,
        is_loop: bool,
        out: &mut Text,
    ) -> Result<()> {
        let Some(value) = value else {
            let name = format!("${{{}}}", self.names.of(&text[span.clone()]));
            out.push_for(&name, Relation::Unset, text, span);
            return Ok(());
        };
        self.charge(&value, text)?;
        if !has_operator(&value) {
            out.push_for(&value, Relation::Value, text, span);
            return Ok(());
        }
        // Empty pieces at both ends take what is inserted before or after it.
        out.push_for("", Relation::Same, text, span.start..span.start);
        out.push(&if is_loop { value } else { value.locked() });
        out.push(&text.slice(span.clone()).end());
        Ok(())
    }

    /// `None` if only make could tell.
    fn reference(&mut self, inner: &Text) -> Result<Option<Text>> {
        let call = inner.split_once([' ', '\t']).filter(|(name, _)| !name.contains(['$', ':']));
        if let Some((function, rest)) = call {
            let arguments = inner.slice(inner.len() - rest.trim_start().len()..inner.len());
            return self.function(function, &arguments);
        }
        let name = self.expand(inner)?;
        let Some((name, (from, to))) =
            name.split_once(':').and_then(|(name, rule)| Some((name, rule.split_once('=')?)))
        else {
            return self.variable(&name, inner);
        };
        let stem = if from.contains('%') { "" } else { "%" };
        let Some(value) = self.variable(name, inner)? else { return Ok(None) };
        Ok(functions::apply(
            "patsubst",
            &[&format!("{stem}{from}"), &format!("{stem}{to}"), &value],
        )
        .map(|value| made(&value, inner)))
    }

    pub fn variable(&mut self, name: &str, place: &Text) -> Result<Option<Text>> {
        Ok(match self.variables.get(name).cloned() {
            Some(Variable::Simple(value)) => Some(value),
            Some(Variable::Recursive(_)) if self.open.iter().any(|open| open == name) => None,
            Some(Variable::Recursive(value)) => {
                self.open.push(name.to_owned());
                let value = self.expand(&value);
                self.open.pop();
                Some(value?)
            }
            None => BUILT_IN
                .iter()
                .find(|(known, _)| *known == name)
                .map(|(_, value)| made(value, place)),
        })
    }

    fn function(&mut self, name: &str, arguments: &Text) -> Result<Option<Text>> {
        let count = match name {
            "call" | "or" | "and" => usize::MAX,
            "foreach" | "if" | "subst" | "patsubst" => 3,
            "filter" | "filter-out" | "findstring" | "addprefix" | "addsuffix" | "word" => 2,
            "info" | "warning" | "error" => return Ok(Some(Text::default())),
            "shell" | "wildcard" => return Ok(None),
            _ => 1,
        };
        let arguments = split_arguments(arguments, count);
        match (name, &arguments[..]) {
            ("foreach", [variable, list, body]) => {
                self.foreach(variable.trim(), list, body).map(Some)
            }
            ("if", [condition, then, otherwise @ ..]) => {
                let condition = self.expand(condition)?;
                // Where the condition is unknown, the branch that can lose more may run.
                let loses_more = otherwise
                    .first()
                    .is_none_or(|other| has_operator(then) && !has_operator(other));
                let holds = !known(&condition).trim().is_empty()
                    || (loses_more && !condition.trim().is_empty());
                let branch = if holds { Some(then) } else { otherwise.first() };
                branch.map_or(Ok(Text::default()), |branch| self.expand(branch)).map(Some)
            }
            _ => {
                let values = arguments
                    .iter()
                    .map(|argument| self.expand(argument))
                    .collect::<Result<Vec<_>>>()?;
                self.eager(name, values, &arguments[0])
            }
        }
    }

    fn eager(&mut self, name: &str, mut values: Vec<Text>, place: &Text) -> Result<Option<Text>> {
        match name {
            "eval" => {
                self.evaluated.push(values.remove(0).locked());
                Ok(Some(Text::default()))
            }
            "call" => {
                let called = values[0].trim().to_owned();
                values.resize(values.len().max(10), Text::default());
                let bound =
                    values.into_iter().enumerate().map(|(index, value)| (index.to_string(), value));
                self.with(bound.collect(), |this| this.variable(&called, place))
            }
            "strip" if !values[0].trim().contains('\n') => Ok(Some(values[0].trimmed())),
            _ => {
                let words: Vec<&str> = values.iter().map(|value| &**value).collect();
                // No function's result is longer than the product of its last two arguments.
                let too_long = words.iter().rev().take(2).map(|word| word.len()).product::<usize>()
                    > 64 * LINE_LIMIT;
                let value = if too_long { None } else { functions::apply(name, &words) };
                Ok(value.map(|value| made(&value, place)))
            }
        }
    }

    fn foreach(&mut self, variable: &str, list: &Text, body: &Text) -> Result<Text> {
        let values = self.expand(list)?;
        let mut words: Vec<_> = values.split_whitespace().collect();
        // An unknown list may have several words.
        if words.len() == 1 && known(words[0]) != words[0] {
            words.push(words[0]);
        }
        let mut out = Text::default();
        for word in words {
            out.push_added(" ");
            out.push(
                &self.with(vec![(variable.to_owned(), made(word, list))], |this| {
                    this.expand(body)
                })?,
            );
            if out.len() > LINE_LIMIT {
                self.charge(&out, body)?;
            }
        }
        Ok(out)
    }

    fn with<T>(&mut self, bound: Vec<(String, Text)>, work: impl FnOnce(&mut Self) -> T) -> T {
        let bind = |(name, value): (String, Text)| {
            (name.clone(), self.variables.insert(name, Variable::Simple(value)))
        };
        let before: Vec<_> = bound.into_iter().map(bind).collect();
        let result = work(self);
        self.restore(before);
        result
    }

    pub fn restore(&mut self, before: Vec<(String, Option<Variable>)>) {
        for (name, variable) in before.into_iter().rev() {
            match variable {
                Some(variable) => self.variables.insert(name, variable),
                None => self.variables.remove(&name),
            };
        }
    }
}

/// Whether `value` may join several commands.
pub fn has_operator(value: &str) -> bool {
    value.contains([';', '|', '&', '\n'])
}

/// A value that make works out at `place`.
pub fn made(value: &str, place: &Text) -> Text {
    let mut text = Text::default();
    text.push_for(value, Relation::Value, place, 0..place.len());
    text.locked()
}

/// `text` without its unknown parts, as when make is run with no variables set.
pub fn known(text: &str) -> String {
    let open = format!("${{{PREFIX}");
    let mut parts = text.split(&open);
    let first = parts.next().unwrap_or_default();
    [first]
        .into_iter()
        .chain(parts.map(|part| part.split_once('}').map_or("", |(_, rest)| rest)))
        .collect()
}
