//! A text that is being read: the step's own, or a string within it that a shell runs.

use std::rc::Rc;

use super::parse;
use super::tree::{self, End, Kind, List, PartKind, Word};
use crate::script::edit::Edit;
use crate::script::{Span, SyntaxError};

/// What an expansion of the outer shell becomes in the inner text.
const EXPANDED: &str = "${_expanded}";

/// The ways in which a text reads the status of the last pipeline.
pub const STATUS_READS: [&str; 3] = ["$?", "${?}", "PIPESTATUS"];

/// Commands whose status is an answer, or that run code which is not seen.
const ANSWERING: [&str; 8] = ["let", "expr", "read", "shift", "unalias", "kill", "source", "."];

pub struct Frame {
    pub text: String,
    pub list: List,
    /// Whether a new statement gets a line of its own.
    pub has_lines: bool,
    /// It has nothing that gives a status other than 0 in a sound run, which a skeleton would miss.
    pub bears_errexit: bool,
    /// It sources or evaluates code, whose variables and functions a new shell would lack.
    pub takes_in_code: bool,
    origin: Origin,
}

enum Origin {
    /// The step's text, from this byte on.
    Step(usize),
    /// `bytes` has the place in `outer` of each byte.
    Word { outer: Rc<Frame>, bytes: Vec<Span>, quotes: Quotes },
}

#[derive(Clone, Copy)]
enum Quotes {
    Single,
    Double,
    Mixed,
}

impl Frame {
    /// `text` starts at byte `start` of the step.
    pub fn of_step(text: &str, start: usize) -> Result<Self, SyntaxError> {
        let moved = |error: SyntaxError| SyntaxError { offset: error.offset + start, ..error };
        Self::new(text.to_owned(), Origin::Step(start)).map_err(moved)
    }

    pub fn starts_step(&self) -> bool {
        matches!(self.origin, Origin::Step(0))
    }

    /// The text that `word` of `outer` gives to `sh -c`, `trap` or `eval`.
    pub fn of_word(outer: &Rc<Self>, word: &Word) -> Result<Self, SyntaxError> {
        let mut text = String::new();
        let mut bytes = Vec::new();
        for part in &word.parts {
            if let PartKind::Literal(literal) = &part.kind {
                text += literal;
                bytes.extend(part.span.clone().map(|at| at..at + 1));
            } else {
                text += EXPANDED;
                bytes.resize(text.len(), part.span.clone());
            }
        }
        let written = &outer.text[word.span.clone()];
        let quotes = match written.chars().next() {
            Some('\'') if word.parts.len() == 1 => Quotes::Single,
            Some('"')
                if written.replace("\\\"", "").matches('"').count() == 2
                    && written.ends_with('"') =>
            {
                Quotes::Double
            }
            _ => Quotes::Mixed,
        };
        Self::new(text, Origin::Word { outer: outer.clone(), bytes, quotes })
    }

    fn new(text: String, origin: Origin) -> Result<Self, SyntaxError> {
        let list = parse::parse(&text)?;
        let several = list.iter().rev().skip(1).any(|statement| statement.end == End::Line);
        let has_lines = several || text.replace("\\\n", "").contains('\n');
        let (bears_errexit, takes_in_code) =
            (bears_errexit(&text, &list), takes_in_code(&text, &list));
        Ok(Self { text, list, has_lines, bears_errexit, takes_in_code, origin })
    }

    /// How many strings stand around it.
    pub fn depth(&self) -> usize {
        match &self.origin {
            Origin::Step(_) => 0,
            Origin::Word { outer, .. } => outer.depth() + 1,
        }
    }

    /// The place in the step's text of a span of this text.
    pub fn span(&self, span: Span) -> Span {
        match &self.origin {
            Origin::Step(start) => span.start + start..span.end + start,
            Origin::Word { outer, bytes, .. } => outer.span(outward(bytes, span)),
        }
    }

    /// The edit of the step's text that makes `edit` to this text, if its quoting allows that.
    pub fn edit(&self, edit: Edit) -> Option<Edit> {
        let Origin::Word { outer, bytes, quotes } = &self.origin else {
            return Some(Edit::replace(self.span(edit.span), edit.text));
        };
        if edit.text.contains(EXPANDED) {
            return None;
        }
        let text = match quotes {
            Quotes::Single => edit.text.replace('\'', r"'\''"),
            Quotes::Double => ['\\', '"', '$', '`']
                .iter()
                .fold(edit.text, |text, c| text.replace(*c, &format!("\\{c}"))),
            Quotes::Mixed => return None,
        };
        outer.edit(Edit::replace(outward(bytes, edit.span), text))
    }

    /// What goes between a new statement and the one that starts at `at`.
    pub fn separator(&self, at: usize) -> String {
        let before = &self.text[..at];
        let indent = &before[before.trim_end_matches([' ', '\t']).len()..];
        let above = &before[..before.len() - indent.len()];
        let starts_line = above.is_empty() || (above.ends_with('\n') && !above.ends_with("\\\n"));
        if self.has_lines && starts_line { format!("\n{indent}") } else { "; ".to_owned() }
    }

    /// Puts `statement` before the first one, and so after the `#!` line and the opening comment.
    pub fn prepend(&self, statement: &str) -> Edit {
        let at = self.list.first().map_or(0, |first| first.span.start);
        Edit::insert(at, format!("{statement}{}", self.separator(at)))
    }
}

fn outward(bytes: &[Span], span: Span) -> Span {
    let end = match span.end {
        0 => bytes.first().map_or(0, |first| first.start),
        end => bytes[end - 1].end,
    };
    if span.is_empty() { end..end } else { bytes[span.start].start..end }
}

fn bears_errexit(text: &str, list: &List) -> bool {
    let mut bears = !text.lines().any(reads_unguarded_status);
    tree::walk(list, &mut |command| {
        bears &= match &command.kind {
            Kind::Arithmetic(_) => false,
            Kind::Function { body, .. } => !text[body.span.clone()].contains("&&"),
            _ => !command.name().is_some_and(|name| ANSWERING.contains(&name.as_str())),
        };
    });
    bears
}

fn takes_in_code(text: &str, list: &List) -> bool {
    let mut takes = false;
    tree::walk(list, &mut |command| {
        // A virtual environment needs only what it exports.
        let activates = || text[command.span.clone()].trim_end_matches('"').ends_with("/activate");
        let name = command.name().unwrap_or_default();
        takes |= [".", "source", "eval"].contains(&name.as_str()) && !activates();
    });
    takes
}

/// Under `set -e` a failure would end the step before this line could handle it.
fn reads_unguarded_status(line: &str) -> bool {
    let read = STATUS_READS.iter().filter_map(|name| line.find(name)).min();
    read.is_some_and(|at| !["||", "trap "].iter().any(|guard| line[..at].contains(guard)))
}
