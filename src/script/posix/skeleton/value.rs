//! Words as values. What is known of a value is kept, and the rest is marked as unknown.

use super::variables::{UNKNOWN, Value, is_number};
use super::{Context, Generator, Piece};
use crate::script::posix::causes;
use crate::script::posix::tree::{self, Assignment, List, Parameter, Part, PartKind, Word};
use crate::script::{Purpose, Span};

/// A substitution that has been generated.
pub struct Substituted {
    pub span: Span,
    pub calls: Vec<usize>,
    /// It runs only for some values of a variable, as in `${name:-$(…)}`.
    pub is_conditional: bool,
}

/// The skeleton of some words, and the substitutions whose status their command may keep or drop.
#[derive(Default)]
pub struct Values {
    pub text: String,
    pub substitutions: Vec<Substituted>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    AsWritten,
    /// It must stay one word.
    Whole,
    /// Something around it decides.
    Bare,
}

impl Generator {
    pub(super) fn parts(
        &mut self,
        parts: &[Part],
        quoting: Quoting,
        context: Context,
        out: &mut Values,
    ) {
        for run in parts.chunk_by(|a, b| a.literal().is_some() && b.literal().is_some()) {
            let part = &run[0];
            let text = match &part.kind {
                PartKind::Literal(_) => self.literal(run),
                PartKind::Parameter(parameter) => self.parameter(parameter, context, out),
                PartKind::Substitution(list) => self.substitution(list, &part.span, context, out),
                PartKind::Arithmetic(inner) => self.arithmetic_value(inner, context, out),
                PartKind::Array(words) => {
                    self.array(words, context, out);
                    continue;
                }
                PartKind::ProcessInput(list) => {
                    let piece = self.captured(list, context);
                    self.blame(&piece.calls, causes::PROCESS_SUBSTITUTION, &part.span, []);
                    // Nothing reads it, so it is waited for here, and its status is dropped.
                    format!("$({{ {}; }} >/dev/null & wait){UNKNOWN}", piece.text)
                }
                PartKind::ProcessOutput(_) => {
                    self.leave_out(
                        &part.span,
                        "a process substitution that receives output is not followed",
                    );
                    UNKNOWN.to_owned()
                }
            };
            let quoted = match quoting {
                Quoting::AsWritten => part.literal().is_some() || (part.quoted && !is_spread(part)),
                Quoting::Whole => true,
                Quoting::Bare => false,
            };
            let is_padding = text.is_empty() && parts.len() > run.len();
            out.text += &if quoted && !is_padding { format!("\"{text}\"") } else { text };
        }
    }

    /// Each of `words` after a space.
    pub(super) fn words<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w Word>,
        quoting: Quoting,
        context: Context,
    ) -> Values {
        let mut out = Values::default();
        for word in words {
            out.text.push(' ');
            self.parts(&word.parts, quoting, context, &mut out);
        }
        out
    }

    /// As [`Self::words`], for a command that drops the status of their substitutions.
    pub(super) fn arguments<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w Word>,
        quoting: Quoting,
        context: Context,
    ) -> String {
        let values = self.words(words, quoting, context);
        self.blame_substitutions(&values.substitutions, context);
        values.text
    }

    /// As [`Self::arguments`], but only of the words whose expansion does something.
    pub(super) fn effects<'w>(
        &mut self,
        words: impl IntoIterator<Item = &'w Word>,
        context: Context,
    ) -> String {
        let parts = words.into_iter().flat_map(|word| &word.parts).filter(|part| has_effect(part));
        let words: Vec<_> =
            parts.map(|part| Word { parts: vec![part.clone()], span: part.span.clone() }).collect();
        self.arguments(&words, Quoting::Whole, context)
    }

    fn literal(&mut self, run: &[Part]) -> String {
        if run.iter().any(is_pattern) {
            return format!("w_{UNKNOWN}");
        }
        self.variables.token(&tree::literal(run).unwrap_or_default())
    }

    pub(super) fn captured(&mut self, list: &List, context: Context) -> Piece {
        let inner = Context { captured: true, piped: false, hoist: None, ..context };
        let piece = self.subshell(list, inner);
        self.repurpose(&piece.calls, Purpose::Work, Purpose::Value);
        piece
    }

    fn substitution(
        &mut self,
        list: &List,
        span: &Span,
        context: Context,
        out: &mut Values,
    ) -> String {
        // `$(<file)` reads a file.
        if list.iter().all(|statement| statement.sole().is_some_and(is_only_redirects)) {
            let redirects = list.iter().flat_map(|own| &own.pipelines[0].stages[0].redirects);
            self.read_files(redirects.filter_map(tree::Redirect::word));
            return UNKNOWN.to_owned();
        }
        let piece = self.captured(list, context);
        out.substitutions.push(Substituted {
            span: span.clone(),
            calls: piece.calls,
            is_conditional: false,
        });
        format!("$( {})", piece.text)
    }

    fn array(&mut self, words: &[Word], context: Context, out: &mut Values) {
        for word in words {
            out.text += "\" \"";
            // In quotes it is one item whatever it holds, so it counts.
            let is_item = word.sole().is_some_and(|part| part.quoted && !is_spread(part));
            if is_item && !self.is_numeric(&word.parts) {
                out.text += "w_";
            }
            self.parts(&word.parts, Quoting::Whole, context, out);
        }
    }

    fn parameter(&mut self, parameter: &Parameter, context: Context, out: &mut Values) -> String {
        let Parameter { name, prefix, subscript, operator, operand } = parameter;
        self.needs_own_shell |= operator.ends_with('?');
        self.reads_code |= ["?", "PIPESTATUS", "pipestatus"].contains(&name.as_str());
        let index = subscript.as_deref().map(|parts| tree::literal(parts).unwrap_or_default());
        if ["PIPESTATUS", "pipestatus"].contains(&name.as_str()) && prefix.is_none() {
            let index = index.as_deref().unwrap_or("0");
            if is_number(index) || ["@", "*"].contains(&index) {
                return format!("${{{name}[{index}]}}");
            }
        }
        let mut rest = Values::default();
        self.parts(operand, Quoting::Bare, context, &mut rest);
        let has_effect = !rest.substitutions.is_empty();
        let conditional = |one| Substituted { is_conditional: true, ..one };
        out.substitutions.extend(rest.substitutions.into_iter().map(conditional));
        let rest = rest.text;

        let variable = match name.as_str() {
            "?" => Some("?".to_owned()),
            "!" => Some("!".to_owned()),
            "@" | "*" => context.in_function.then(|| name.clone()),
            _ if is_number(name) => (context.in_function && name != "0").then(|| name.clone()),
            _ if !tree::is_name(name) => None,
            _ => self.variables.read(name),
        };
        let Some(variable) = variable else {
            return if has_effect { format!("{UNKNOWN}$(: {rest})") } else { UNKNOWN.to_owned() };
        };
        let is_whole = index.as_deref().is_some_and(|index| ["@", "*"].contains(&index));
        match (prefix, subscript) {
            (Some('#'), _) if is_whole => format!("$(_count ${variable})"),
            (Some('!'), _) if is_whole => format!("$(_keys ${variable})"),
            (Some(_), _) => UNKNOWN.to_owned(),
            (None, Some(index)) if !is_whole => {
                format!("$(_item \"{}\" ${variable})", self.arithmetic_value(index, context, out))
            }
            // Only a variable can be assigned to.
            _ if operator.ends_with('=') && !tree::is_name(name) => UNKNOWN.to_owned(),
            _ if !operator.is_empty() => format!("${{{variable}{operator}{rest}}}"),
            // A part of a value is unknown, but no part of nothing is nothing.
            _ if !operand.is_empty() => format!("${{{variable}:+{UNKNOWN}{rest}}}"),
            _ if variable.starts_with(['?', '@', '*']) => format!("${variable}"),
            _ => format!("${{{variable}-}}"),
        }
    }

    /// `name=value` in the skeleton's terms.
    pub(super) fn assignment(
        &mut self,
        assignment: &Assignment<'_>,
        context: Context,
        out: &mut Values,
    ) {
        let Assignment { name, adds, value } = assignment;
        let kind = match (tree::literal(value).as_deref(), numeric_sources(value)) {
            (Some("true" | "false"), _) if !adds => Value::Boolean,
            (_, Some(sources)) if !adds => Value::Number(sources),
            _ => Value::Text,
        };
        self.conditions.settings += usize::from(!adds && tree::literal(value).is_some());
        let variable = self.variables.assign(name, kind);
        out.text += &format!("{variable}=");
        if *adds {
            out.text += &format!("\"${variable} \"");
        }
        let assigned = self.piece(|own| {
            own.parts(value, Quoting::Whole, context, out);
            String::new()
        });
        let mut sources = self.sources(value);
        sources.extend(assigned.calls);
        self.variables.sources.insert((*name).to_owned(), sources);
    }

    /// The calls whose output the variables of `parts` may hold.
    pub(super) fn sources(&self, parts: &[Part]) -> Vec<usize> {
        let held = parts.iter().filter_map(|part| match &part.kind {
            PartKind::Parameter(parameter) => self.variables.sources.get(&parameter.name),
            _ => None,
        });
        Vec::from_iter(held.flatten().copied().collect::<indexmap::IndexSet<_>>())
    }

    /// Whether `parts` always give a number, or nothing.
    pub(super) fn is_numeric(&self, parts: &[Part]) -> bool {
        numeric_sources(parts)
            .is_some_and(|names| names.iter().all(|name| self.variables.is_number(name)))
    }
}

/// The variables that must hold numbers for `parts` to give one. `None` if they may give text.
pub fn numeric_sources(parts: &[Part]) -> Option<Vec<String>> {
    let mut parts = parts.iter().filter(|part| part.literal() != Some(""));
    let Some(part) = parts.next() else { return Some(Vec::new()) };
    if parts.next().is_some() {
        return None;
    }
    match &part.kind {
        PartKind::Literal(text) => is_number(text).then(Vec::new),
        PartKind::Arithmetic(inner) => super::arithmetic::sources(inner),
        PartKind::Parameter(parameter) if parameter.prefix.is_none() => {
            let Parameter { name, subscript, operator, operand, .. } = &**parameter;
            let index = subscript.as_deref().map(tree::literal);
            let mut sources = match (name.as_str(), index) {
                ("?" | "!", None) => Vec::new(),
                ("PIPESTATUS" | "pipestatus", Some(Some(index))) if is_number(&index) => Vec::new(),
                (_, None) if tree::is_name(name) => vec![name.clone()],
                _ => return None,
            };
            if operator.is_empty() && !operand.is_empty() {
                return None;
            }
            sources.extend(numeric_sources(operand)?);
            Some(sources)
        }
        _ => None,
    }
}

/// What a loop over `words` gives its variable.
pub fn items_value(words: &[Word]) -> Value {
    let is_status = |part: &Part| match &part.kind {
        PartKind::Parameter(own) => {
            ["PIPESTATUS", "pipestatus"].contains(&own.name.as_str())
                && own.prefix.is_none()
                && (is_spread(part) || (!part.quoted && index(own).as_deref() == Some("*")))
        }
        _ => false,
    };
    let sources = words.iter().map(|word| match word.sole() {
        Some(part) if is_status(part) => Some(Vec::new()),
        _ => numeric_sources(&word.parts),
    });
    sources.collect::<Option<Vec<_>>>().map_or(Value::Text, |all| Value::Number(all.concat()))
}

fn index(parameter: &Parameter) -> Option<String> {
    parameter.subscript.as_deref().and_then(tree::literal)
}

/// Whether it may match files, or stand for other words.
pub fn is_pattern(part: &Part) -> bool {
    !part.quoted && part.literal().is_some_and(|text| text.contains(['*', '?', '[', '{', '~']))
}

/// Whether it gives one word for each item of an array, which the skeleton holds as a string.
fn is_spread(part: &Part) -> bool {
    let PartKind::Parameter(parameter) = &part.kind else { return false };
    parameter.prefix != Some('#') && index(parameter).as_deref() == Some("@")
}

fn has_effect(part: &Part) -> bool {
    match &part.kind {
        PartKind::Literal(_) => false,
        PartKind::Parameter(parameter) => {
            parameter.operator.ends_with('?') || parameter.operand.iter().any(has_effect)
        }
        _ => true,
    }
}

fn is_only_redirects(command: &tree::Command) -> bool {
    matches!(&command.kind, tree::Kind::Simple { assignments, words } if assignments.is_empty() && words.is_empty())
}
