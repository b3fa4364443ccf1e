//! A step's text, with the place in a file of each of its bytes.
//!
//! A [`Text`] is a row of pieces. Each comes from a [`Holder`]: one string of a file, such as a YAML
//! scalar, or the whole file where the text stands there unquoted.

mod scalar;
pub mod unset;
mod write;

use std::ops::Deref;
use std::sync::Arc;

use saphyr_parser::ScalarStyle;

use self::scalar::Quoted;
use super::file::{File, Spot};
use super::yaml::{Node, Scalar};
use crate::script::Span;

#[derive(Clone, Debug, Default)]
pub struct Text {
    text: String,
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug)]
struct Piece {
    /// Bytes of the text.
    range: Span,
    holder: Arc<Holder>,
    /// Bytes of the holder's value.
    source: Span,
    relation: Relation,
    /// An edit here would not reach this step alone, or has no place in the file.
    locked: bool,
}

/// How a piece of text relates to its source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    /// Byte for byte.
    Same,
    /// Another spelling, as `$` for make's `$$`.
    Escape,
    /// The known value of a variable.
    Value,
    /// An unset variable in place of what only the host knows.
    Unset,
    /// The host adds it.
    Added,
}

#[derive(Debug)]
struct Holder {
    file: Arc<File>,
    form: Form,
}

/// How a text is written in its file.
#[derive(Debug)]
enum Form {
    Bare(Bare),
    Yaml(Quoted),
    Json(Quoted),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bare {
    /// A script file, or a here-document.
    Lines,
    /// A here-document that another shell expands first.
    Expanded,
    /// A Dockerfile's instruction, which has no way to hold a line feed.
    Instruction,
    /// A make recipe, whose lines start with this character.
    Recipe(char),
    /// A make recipe under `.ONESHELL`.
    WholeRecipe(char),
}

impl Holder {
    fn value(&self) -> &str {
        match &self.form {
            Form::Bare(_) => &self.file.text,
            Form::Yaml(quoted) | Form::Json(quoted) => &quoted.scalar.value,
        }
    }

    /// The bytes of the file that hold `span` of the value.
    fn in_file(&self, span: Span) -> Span {
        match &self.form {
            Form::Bare(_) => span,
            Form::Yaml(quoted) | Form::Json(quoted) => quoted.in_file(&self.file, span),
        }
    }
}

impl Piece {
    /// The source of the part of it that lies within `range`.
    fn source_of(&self, range: &Span) -> Span {
        if self.relation != Relation::Same {
            return self.source.clone();
        }
        let shift = |at: usize| {
            self.source.start + at.clamp(self.range.start, self.range.end) - self.range.start
        };
        shift(range.start)..shift(range.end)
    }
}

impl Text {
    pub fn bare(file: &Arc<File>, span: Span, form: Bare) -> Self {
        Self::held(Holder { file: file.clone(), form: Form::Bare(form) }, span)
    }

    pub fn yaml(node: &Node) -> Option<Self> {
        let scalar = node.scalar()?;
        let form = Form::Yaml(Quoted::new(scalar.clone()));
        Some(Self::held(Holder { file: node.spot().file.clone(), form }, 0..scalar.value.len()))
    }

    /// The JSON string whose opening quote is at `start`.
    pub fn json(file: &Arc<File>, start: usize, value: String) -> Self {
        let span = 0..value.len();
        let scalar = Scalar { value, style: ScalarStyle::DoubleQuoted, start, key: None };
        Self::held(Holder { file: file.clone(), form: Form::Json(Quoted::new(scalar)) }, span)
    }

    fn held(holder: Holder, source: Span) -> Self {
        let text = holder.value()[source.clone()].to_owned();
        let range = 0..text.len();
        let holder = Arc::new(holder);
        let piece = Piece { range, holder, source, relation: Relation::Same, locked: false };
        Self { text, pieces: vec![piece] }
    }

    /// Where byte `offset` comes from. All of a variable's value comes from where it is used,
    /// and what the host adds comes from the end of what precedes it.
    pub fn spot(&self, offset: usize) -> Spot {
        self.place(offset..offset + 1).0
    }

    /// Where `span` starts in a file, and the offset at which it ends there. A span that runs on
    /// into another YAML scalar is cut at the end of the first.
    pub fn place(&self, span: Span) -> (Spot, usize) {
        let (holder, source) = self.source_of(&span).expect("a step's text has a piece");
        let in_file = holder.in_file(source);
        (Spot::new(&holder.file, in_file.start), in_file.end)
    }

    /// `span` as its author wrote it: with `${{ matrix.os }}` or `$(CC)` where the text has a
    /// variable or a value.
    pub fn written(&self, span: Span) -> &str {
        self.source_of(&span).and_then(|(holder, source)| holder.value().get(source)).unwrap_or("")
    }

    /// Whether the host adds the byte at `offset`, as GitLab does between items.
    pub fn is_added(&self, offset: usize) -> bool {
        let holds = |piece: &Piece| piece.range.contains(&offset);
        let mut pieces = self.touching(&(offset..offset)).iter();
        pieces.any(|piece| holds(piece) && piece.relation == Relation::Added)
    }

    /// The files that it comes from, with repeats.
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        self.pieces.iter().map(|piece| &piece.holder.file)
    }

    fn source_of(&self, span: &Span) -> Option<(&Arc<Holder>, Span)> {
        let touching = self.touching(span);
        let overlaps =
            |piece: &&Piece| piece.range.start < span.end && span.start < piece.range.end;
        let first = touching.iter().find(overlaps).or(touching.last()).or(self.pieces.last())?;
        let mut source = first.source_of(span);
        for piece in touching.iter().filter(overlaps) {
            if Arc::ptr_eq(&piece.holder, &first.holder) && piece.locked == first.locked {
                source.end = source.end.max(piece.source_of(span).end);
            }
        }
        Some((&first.holder, source))
    }

    /// The pieces that overlap `span` or meet one of its ends.
    fn touching(&self, span: &Span) -> &[Piece] {
        let first = self.pieces.partition_point(|piece| piece.range.end < span.start);
        let end = self.pieces.partition_point(|piece| piece.range.start <= span.end);
        &self.pieces[first..end.max(first)]
    }

    pub fn slice(&self, span: Span) -> Self {
        let mut part = Self::default();
        part.push_part(self, span);
        part
    }

    pub fn trimmed(&self) -> Self {
        let end = self.text.trim_end().len();
        self.slice(end - self.text.trim().len()..end)
    }

    pub fn push(&mut self, other: &Self) {
        self.push_part(other, 0..other.len());
    }

    pub fn push_part(&mut self, other: &Self, span: Span) {
        for piece in other.touching(&span) {
            let kept = piece.range.start.max(span.start)..piece.range.end.min(span.end);
            if kept.is_empty() && !piece.range.is_empty() {
                continue;
            }
            let cut = piece.relation != Relation::Same && kept != piece.range;
            let start = self.text.len();
            self.text += &other.text[kept.clone()];
            self.pieces.push(Piece {
                range: start..self.text.len(),
                source: piece.source_of(&kept),
                locked: piece.locked || cut,
                ..piece.clone()
            });
        }
    }

    /// Adds `text`, which stands for `span` of `other`.
    pub fn push_for(&mut self, text: &str, relation: Relation, other: &Self, span: Span) {
        let Some((holder, source)) = other.source_of(&span) else { return };
        let source = if span.is_empty() { source.start..source.start } else { source };
        let within = |piece: &&Piece| piece.range.start < span.end && span.start < piece.range.end;
        let touching = other.touching(&span);
        let locked = relation == Relation::Added
            || touching.iter().filter(within).any(|piece| piece.locked)
            || touching.iter().all(|piece| piece.locked);
        let start = self.text.len();
        self.text += text;
        let range = start..self.text.len();
        self.pieces.push(Piece { range, holder: holder.clone(), source, relation, locked });
    }

    /// Adds what the host writes after the text so far.
    pub fn push_added(&mut self, text: &str) {
        let Some(last) = self.pieces.last() else { return };
        let piece = Piece {
            range: self.text.len()..self.text.len() + text.len(),
            holder: last.holder.clone(),
            source: last.source.end..last.source.end,
            relation: Relation::Added,
            locked: true,
        };
        self.text += text;
        self.pieces.push(piece);
    }

    /// No text, at the place where this one ends.
    pub fn end(&self) -> Self {
        let at_end = |last: &Piece| Piece {
            range: 0..0,
            source: last.source.end..last.source.end,
            relation: Relation::Same,
            ..last.clone()
        };
        Self { text: String::new(), pieces: self.pieces.last().map(at_end).into_iter().collect() }
    }

    /// The same text, refusing every edit.
    pub fn locked(mut self) -> Self {
        self.pieces.iter_mut().for_each(|piece| piece.locked = true);
        self
    }

    /// The same text, to be edited as `form`.
    pub fn written_as(mut self, form: Bare) -> Self {
        let Some(first) = self.pieces.iter().find(|piece| !piece.locked) else { return self };
        let holder = Arc::new(Holder { file: first.holder.file.clone(), form: Form::Bare(form) });
        for piece in self.pieces.iter_mut().filter(|piece| !piece.locked) {
            piece.holder = holder.clone();
        }
        self
    }

    /// How much memory it takes, roughly.
    pub fn size(&self) -> usize {
        self.text.len() + self.pieces.len() * size_of::<Piece>()
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}
