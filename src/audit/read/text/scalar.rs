//! Finds each byte of a YAML or JSON string in its file, and writes a changed string back.

use std::sync::OnceLock;

use saphyr_parser::{Event, ScalarStyle};

use super::super::file::File;
use super::super::yaml::{self, Scalar};
use crate::script::Span;
use crate::script::edit::{self, Edit};

#[derive(Debug)]
pub struct Quoted {
    pub scalar: Scalar,
    /// For each byte of the value, the bytes of the file that give its character.
    bytes: OnceLock<Vec<Span>>,
}

/// A character as the file spells it.
struct Unit {
    span: Span,
    /// The white space that it is, unless it is escaped.
    space: Option<char>,
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r')
}

impl Quoted {
    pub fn new(scalar: Scalar) -> Self {
        Self { scalar, bytes: OnceLock::new() }
    }

    pub fn in_file(&self, file: &File, span: Span) -> Span {
        let bytes = self.bytes.get_or_init(|| self.align(file));
        let end_of = |count: usize| match bytes[..count.min(bytes.len())].last() {
            Some(last) => last.end,
            None => self.content(file),
        };
        match bytes.get(span.start) {
            Some(first) if !span.is_empty() => first.start..end_of(span.end).max(first.start),
            // Indentation and folded line ends lie between two characters of the value.
            Some(next) if span.start == 0 || self.after_space(span.start) => next.start..next.start,
            _ => end_of(span.start)..end_of(span.start),
        }
    }

    fn after_space(&self, at: usize) -> bool {
        is_space(self.scalar.value.as_bytes()[at - 1].into())
    }

    fn is_block(&self) -> bool {
        matches!(self.scalar.style, ScalarStyle::Literal | ScalarStyle::Folded)
    }

    /// Where the value starts, past a quote or a block's header.
    fn content(&self, file: &File) -> usize {
        match self.scalar.style {
            ScalarStyle::Plain => self.scalar.start,
            ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted => self.scalar.start + 1,
            _ => (file.line_end(self.scalar.start) + 1).min(file.text.len()),
        }
    }

    fn unit(&self, text: &str, at: usize) -> Option<Unit> {
        let rest = text.get(at..)?;
        let first = rest.chars().next()?;
        let length = match (self.scalar.style, rest.as_bytes()) {
            (ScalarStyle::SingleQuoted, [b'\'', b'\'', ..]) => 2,
            (ScalarStyle::DoubleQuoted, [b'\\', b'\n', ..]) => {
                return Some(Unit { span: at..at + 2, space: Some('\0') });
            }
            // JSON writes a character past U+FFFF as two escapes.
            (ScalarStyle::DoubleQuoted, [b'\\', b'u', b'd' | b'D', b'8'..=b'f', ..]) => 12,
            (ScalarStyle::DoubleQuoted, [b'\\', b'u', ..]) => 6,
            (ScalarStyle::DoubleQuoted, [b'\\', b'U', ..]) => 10,
            (ScalarStyle::DoubleQuoted, [b'\\', b'x', ..]) => 4,
            (ScalarStyle::DoubleQuoted, [b'\\', ..]) => 2,
            _ if is_space(first) => return Some(Unit { span: at..at + 1, space: Some(first) }),
            _ => first.len_utf8(),
        };
        Some(Unit { span: at..text.floor_char_boundary(at + length), space: None })
    }

    /// The white space that the escape at `unit` stands for.
    fn escaped_space(&self, text: &str, unit: &Unit) -> bool {
        let Some(escape) = text[unit.span.clone()].strip_prefix('\\') else { return false };
        let code = escape.get(1..).and_then(|digits| u32::from_str_radix(digits, 16).ok());
        matches!(escape, "n" | "r" | "t" | " " | "\t")
            || code.and_then(char::from_u32).is_some_and(is_space)
    }

    /// Only white space is folded or dropped, so the other characters pair off in order.
    fn align(&self, file: &File) -> Vec<Span> {
        let text = &file.text;
        let mut bytes = Vec::with_capacity(self.scalar.value.len());
        let mut at = self.content(file);
        let mut rest = self.scalar.value.as_str();
        while !rest.is_empty() {
            let (spaces, after) =
                rest.split_at(rest.len() - rest.trim_start_matches(is_space).len());
            let gap_start = at;
            let mut gap = Vec::new();
            let blank = |unit: &Unit| unit.space.is_some() || self.escaped_space(text, unit);
            while let Some(unit) = self.unit(text, at).filter(blank) {
                at = unit.span.end;
                gap.push(unit);
            }
            if after.is_empty() && self.is_block() {
                // What follows the block's last line is not its own.
                let line_ends = spaces.matches('\n').count();
                let mut ends = (0..gap.len()).filter(|&index| gap[index].space == Some('\n'));
                let last = ends.nth(line_ends.saturating_sub(1));
                gap.truncate(last.map_or(gap.len(), |last| last + line_ends.min(1)));
            }
            // From the right, because indentation is dropped from the left.
            let first = bytes.len();
            for space in spaces.chars().rev() {
                let found = gap.iter().rposition(|unit| unit.space.is_none_or(|own| own == space));
                bytes.push(found.map_or(gap_start..gap_start, |index| gap[index].span.clone()));
                gap.truncate(found.unwrap_or(0));
            }
            bytes[first..].reverse();
            let Some(next) = after.chars().next() else { break };
            let span = self.unit(text, at).map_or(at..at, |unit| unit.span);
            at = span.end;
            bytes.extend(std::iter::repeat_n(span, next.len_utf8()));
            rest = &after[next.len_utf8()..];
        }
        bytes
    }

    pub fn write_json(&self, file: &File, edits: &[Edit]) -> Vec<Edit> {
        let write = |edit: &Edit| {
            Edit::replace(self.in_file(file, edit.span.clone()), json_escaped(&edit.text))
        };
        edits.iter().map(write).collect()
    }

    /// The smallest change after which the parser gives the edited value, and all else as before.
    pub fn write_yaml(&self, file: &File, edits: &[Edit]) -> Option<Vec<Edit>> {
        let value = edit::apply(&self.scalar.value, edits)?;
        let indent = " ".repeat(self.indent(file));
        let in_place = self.in_place(file, edits, &indent);
        let block = self.as_block(file, &value, &indent);
        let quoted =
            vec![Edit::replace(self.extent(file), format!("\"{}\"", json_escaped(&value)))];
        let gains_lines = !self.is_block() && edits.iter().any(|edit| edit.text.contains('\n'));
        let ways = if gains_lines { [block, in_place, quoted] } else { [in_place, block, quoted] };
        let around = self.surroundings(file);
        let before = &file.text[around.clone()];
        ways.into_iter().find(|way| {
            let Some(text) = edit::apply(&file.text, way) else { return false };
            let after = text.get(around.start..text.len() - (file.text.len() - around.end));
            after.is_some_and(|after| self.gives(before, after, &value))
        })
    }

    /// The part of the file in which a change to it can show. For a block that is its own entry,
    /// with the blank lines and comments that follow.
    fn surroundings(&self, file: &File) -> Span {
        let Some(key) = self.scalar.key.filter(|_| self.is_block()) else {
            return 0..file.text.len();
        };
        let end = (file.line_end(self.extent(file).end) + 1).min(file.text.len());
        let is_idle = |line: &&str| line.trim().is_empty() || line.trim_start().starts_with('#');
        let idle = file.text[end..].split_inclusive('\n').take_while(is_idle);
        file.line_start(key)..end + idle.map(str::len).sum::<usize>()
    }

    fn in_place(&self, file: &File, edits: &[Edit], indent: &str) -> Vec<Edit> {
        let value = &self.scalar.value;
        let write = |edit: &Edit| {
            let mut span = edit.span.clone();
            let mut text = edit.text.clone();
            // A block's last line feed is followed by another node's indentation.
            let at_end = self.is_block() && span.end == value.len() && value.ends_with('\n');
            if at_end && text.ends_with('\n') {
                text.pop();
                span.end -= 1;
                if span.start > span.end {
                    span.start = span.end;
                    text.insert(0, '\n');
                }
            }
            let mut in_file = self.in_file(file, span.clone());
            if !span.is_empty() && span.end < value.len() && value[..span.end].ends_with('\n') {
                in_file.end = self.in_file(file, span.end..span.end).end;
            }
            let text = match self.scalar.style {
                ScalarStyle::Plain => text,
                ScalarStyle::SingleQuoted => text.replace('\'', "''"),
                ScalarStyle::DoubleQuoted => json_escaped(&text),
                ScalarStyle::Literal => indented(&text, indent),
                ScalarStyle::Folded => indented(&text.replace('\n', "\n\n"), indent),
            };
            Edit::replace(in_file, text)
        };
        edits.iter().map(write).collect()
    }

    /// A comment after the scalar stays on the header's line.
    fn as_block(&self, file: &File, value: &str, indent: &str) -> Vec<Edit> {
        let (header, body) = value.strip_suffix('\n').map_or(("|-", value), |body| ("|", body));
        let body = indented(&format!("\n{body}"), indent);
        let extent = self.extent(file);
        if !self.is_block() {
            let line_end = file.line_end(extent.end);
            return vec![Edit::replace(extent, header), Edit::insert(line_end, body)];
        }
        let line_end = file.line_end(extent.start);
        let old = file.text[extent.start..line_end].split([' ', '\t']).next().unwrap_or_default();
        vec![
            Edit::replace(extent.start..extent.start + old.len(), header),
            Edit::replace(line_end..extent.end.max(line_end), body),
        ]
    }

    /// All of it, with its quotes or header, and without a block's last line end.
    fn extent(&self, file: &File) -> Span {
        let value = &self.scalar.value;
        let length = if self.is_block() { value.trim_end_matches('\n').len() } else { value.len() };
        let end = self.in_file(file, 0..length).end;
        let quote = match self.scalar.style {
            ScalarStyle::SingleQuoted => '\'',
            ScalarStyle::DoubleQuoted => '"',
            _ => return self.scalar.start..end,
        };
        self.scalar.start..file.text[end..].find(quote).map_or(end, |at| end + at + 1)
    }

    /// The indentation of its lines as a block.
    fn indent(&self, file: &File) -> usize {
        let column = |offset: usize| offset - file.line_start(offset);
        if !self.is_block() {
            return self.scalar.key.map_or(column(self.scalar.start), |key| column(key) + 2);
        }
        let value = &self.scalar.value;
        let first = value.len() - value.trim_start_matches('\n').len();
        column(self.in_file(file, first..first + 1).start)
    }

    /// Whether `after` is `before` with this scalar's value, and nothing else, changed to `value`.
    fn gives(&self, before: &str, after: &str, value: &str) -> bool {
        let mut changed = value == self.scalar.value;
        let [before, after] = [before, after].map(yaml::relaxed);
        let mut new_events = yaml::events(&after);
        for old in yaml::events(&before) {
            let (Ok((old, _)), Some(Ok((new, _)))) = (old, new_events.next()) else { return false };
            match (&old, &new) {
                (Event::Scalar(old, ..), Event::Scalar(new, ..)) if old == new => {}
                (Event::Scalar(_, _, anchor, _), Event::Scalar(new, _, kept, _))
                    if !changed && new == value && anchor == kept =>
                {
                    changed = true;
                }
                _ if old == new => {}
                _ => return false,
            }
        }
        changed
    }
}

/// YAML's double quotes take the same escapes.
fn json_escaped(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// `text` with `indent` after each line feed, except on an empty line.
fn indented(text: &str, indent: &str) -> String {
    let mut written = String::new();
    for (at, c) in text.char_indices() {
        written.push(c);
        if c == '\n' && !text[at + 1..].starts_with('\n') {
            written += indent;
        }
    }
    written
}
