//! The syntax tree of a POSIX shell text, with bash's extensions. Every span is exact, because
//! fixes are edits at those places.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::script::{self, Span};

pub type List = Vec<Statement>;

/// Pipelines joined by `&&` and `||`.
#[derive(Clone, Debug)]
pub struct Statement {
    /// Never empty.
    pub pipelines: Vec<Pipeline>,
    pub end: End,
    /// Without its end.
    pub span: Span,
}

/// What ends a statement, and at which byte.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Line,
    Semicolon(usize),
    Ampersand(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Join {
    First,
    And,
    Or,
}

#[derive(Clone, Debug)]
pub struct Pipeline {
    /// What joins it to the pipeline before.
    pub join: Join,
    pub negated: bool,
    /// Never empty.
    pub stages: Vec<Command>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub kind: Kind,
    pub redirects: Vec<Redirect>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Simple {
        assignments: Vec<Word>,
        words: Vec<Word>,
    },
    Group(List),
    Subshell(List),
    If {
        branches: Vec<(List, List)>,
        otherwise: List,
    },
    While {
        until: bool,
        condition: List,
        body: List,
    },
    /// `words` is `None` where the list is not written out, as in `for ((…))`.
    For {
        name: String,
        words: Option<Vec<Word>>,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<(Vec<Word>, List)>,
    },
    Function {
        name: String,
        body: Rc<Command>,
    },
    /// The words and operators within `[[ ]]`.
    Test(Vec<Word>),
    Arithmetic(Vec<Part>),
}

#[derive(Clone, Debug)]
pub enum Redirect {
    Input(Word),
    /// Standard output goes to this file, or to another descriptor.
    Output(Word),
    /// Standard error joins standard output.
    Merge,
    /// It concerns another descriptor.
    Other(Word),
    HereString(Word),
    /// The body follows the line, so it is filled in later.
    HereDocument(Rc<OnceCell<Word>>),
}

#[derive(Clone, Debug, Default)]
pub struct Word {
    pub parts: Vec<Part>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Part {
    pub kind: PartKind,
    pub quoted: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum PartKind {
    /// Exactly the bytes of its span.
    Literal(String),
    Parameter(Box<Parameter>),
    Substitution(List),
    /// `<(…)`.
    ProcessInput(List),
    /// `>(…)`.
    ProcessOutput(List),
    Arithmetic(Vec<Part>),
    /// The `(…)` of `name=(…)`.
    Array(Vec<Word>),
}

#[derive(Clone, Debug, Default)]
pub struct Parameter {
    pub name: String,
    /// `#` or `!`.
    pub prefix: Option<char>,
    pub subscript: Option<Vec<Part>>,
    /// Such as `:-`, or empty.
    pub operator: &'static str,
    /// What follows the operator, or else the name.
    pub operand: Vec<Part>,
}

/// A word of the form `name=value`, `name+=value` or `name[key]=value`.
pub struct Assignment<'w> {
    pub name: &'w str,
    /// It adds to the old value or to the array.
    pub adds: bool,
    pub value: Vec<Part>,
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// The text of `parts` without quotes, if none of them is an expansion.
pub fn literal(parts: &[Part]) -> Option<String> {
    parts.iter().map(Part::literal).collect()
}

impl Part {
    pub fn literal(&self) -> Option<&str> {
        match &self.kind {
            PartKind::Literal(text) => Some(text),
            _ => None,
        }
    }

    /// Whether it is the parameter `name`, however modified.
    pub fn is_parameter(&self, name: &str) -> bool {
        matches!(&self.kind, PartKind::Parameter(parameter) if parameter.name == name)
    }
}

impl Word {
    pub fn literal(&self) -> Option<String> {
        literal(&self.parts)
    }

    pub fn is(&self, text: &str) -> bool {
        self.literal().is_some_and(|own| own == text)
    }

    /// Its one expansion, if it holds nothing else.
    pub fn sole(&self) -> Option<&Part> {
        let mut parts = self.parts.iter().filter(|part| part.literal() != Some(""));
        parts.next().filter(|part| part.literal().is_none() && parts.next().is_none())
    }

    pub fn assignment(&self) -> Option<Assignment<'_>> {
        let first = self.parts.first().filter(|part| !part.quoted)?.literal()?;
        let (name, rest) = first.split_at(first.find(['=', '+', '['])?);
        if !is_name(name) {
            return None;
        }
        let sign = if rest.starts_with('[') { "]=" } else { "=" };
        if rest.starts_with('+') && !rest.starts_with("+=") {
            return None;
        }
        let (index, text, at) = self.parts.iter().enumerate().find_map(|(index, part)| {
            let text = part.literal().filter(|_| !part.quoted)?;
            Some((index, text, text.find(sign)? + sign.len()))
        })?;
        let span = self.parts[index].span.start + at..self.parts[index].span.end;
        let mut value =
            vec![Part { kind: PartKind::Literal(text[at..].into()), quoted: false, span }];
        value.extend_from_slice(&self.parts[index + 1..]);
        value.retain(|part| part.literal() != Some(""));
        Some(Assignment { name, adds: !rest.starts_with('='), value })
    }

    /// The word as a report shows it. `source` is the text that it was read from.
    pub fn shown(&self, source: &str) -> script::Word {
        let parts =
            self.parts.iter().map(|part| part.literal().unwrap_or(&source[part.span.clone()]));
        script::Word {
            text: parts.collect(),
            span: self.span.clone(),
            dynamic: self.parts.iter().any(|part| part.literal().is_none()),
        }
    }
}

impl Redirect {
    pub fn word(&self) -> Option<&Word> {
        match self {
            Self::Input(word) | Self::Output(word) | Self::Other(word) | Self::HereString(word) => {
                Some(word)
            }
            Self::HereDocument(body) => body.get(),
            Self::Merge => None,
        }
    }
}

impl Statement {
    /// Its one command, if it has no other.
    pub fn sole(&self) -> Option<&Command> {
        match &self.pipelines[..] {
            [Pipeline { stages, .. }] if stages.len() == 1 => stages.first(),
            _ => None,
        }
    }
}

impl Command {
    /// The words of a simple command. Any other has none.
    pub fn words(&self) -> &[Word] {
        match &self.kind {
            Kind::Simple { words, .. } => words,
            _ => &[],
        }
    }

    /// The name of a simple command, if it is written out.
    pub fn name(&self) -> Option<String> {
        self.words().first()?.literal()
    }

    /// Whether it is `[`, `test`, `[[` or `((`.
    pub fn is_test(&self) -> bool {
        matches!(self.kind, Kind::Test(_) | Kind::Arithmetic(_))
            || self.name().is_some_and(|name| name == "[" || name == "test")
    }

    /// Gives `see` this command and each within it, in substitutions and functions too.
    pub fn walk<'t>(&'t self, see: &mut impl FnMut(&'t Self)) {
        see(self);
        let mut words: Vec<&Word> = self.redirects.iter().filter_map(Redirect::word).collect();
        let mut lists: Vec<&List> = Vec::new();
        match &self.kind {
            Kind::Simple { assignments, words: own } => words.extend(assignments.iter().chain(own)),
            Kind::Group(list) | Kind::Subshell(list) => lists.push(list),
            Kind::If { branches, otherwise } => {
                lists.extend(branches.iter().flat_map(|(condition, body)| [condition, body]));
                lists.push(otherwise);
            }
            Kind::While { condition, body, .. } => lists.extend([condition, body]),
            Kind::For { words: own, body, .. } => {
                words.extend(own.iter().flatten());
                lists.push(body);
            }
            Kind::Case { subject, arms } => {
                words.push(subject);
                lists.extend(arms.iter().map(|(_, body)| body));
            }
            Kind::Function { body, .. } => body.walk(see),
            Kind::Test(own) => words.extend(own),
            Kind::Arithmetic(parts) => walk_parts(parts, see),
        }
        words.into_iter().for_each(|word| walk_parts(&word.parts, see));
        lists.into_iter().for_each(|list| walk(list, see));
    }
}

pub fn walk<'t>(list: &'t [Statement], see: &mut impl FnMut(&'t Command)) {
    let pipelines = list.iter().flat_map(|statement| &statement.pipelines);
    pipelines.flat_map(|pipeline| &pipeline.stages).for_each(|command| command.walk(see));
}

pub fn walk_parts<'t>(parts: &'t [Part], see: &mut impl FnMut(&'t Command)) {
    for part in parts {
        match &part.kind {
            PartKind::Literal(_) => {}
            PartKind::Parameter(parameter) => {
                walk_parts(parameter.subscript.as_deref().unwrap_or_default(), see);
                walk_parts(&parameter.operand, see);
            }
            PartKind::Substitution(list)
            | PartKind::ProcessInput(list)
            | PartKind::ProcessOutput(list) => walk(list, see),
            PartKind::Arithmetic(parts) => walk_parts(parts, see),
            PartKind::Array(words) => words.iter().for_each(|word| walk_parts(&word.parts, see)),
        }
    }
}
