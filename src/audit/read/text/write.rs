//! The way back: edits of a step's text become edits of its files.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::super::file::FileEdit;
use super::unset::PREFIX;
use super::{Bare, Form, Holder, Piece, Relation, Text};
use crate::script::Span;
use crate::script::edit::{self, Edit};

/// Why an edit has no place in the file.
pub type Refusal = &'static str;

const ELSEWHERE: Refusal = "the text to change is not written in the step itself";

impl Text {
    /// `edits` in a form that the file can hold. Where a step is one line, as in a Makefile, a
    /// Dockerfile or package.json, a new line feed becomes `;`. Prove the result, not `edits`.
    pub fn fit(&self, edits: &[Edit]) -> Vec<Edit> {
        let one_line = self.pieces.iter().filter(|piece| !piece.locked).any(|piece| {
            let form = &piece.holder.form;
            matches!(form, Form::Json(_) | Form::Bare(Bare::Instruction | Bare::Recipe(_)))
        });
        let fit = |edit: &Edit| {
            let before = self.get(..edit.span.start).unwrap_or_default();
            Edit::replace(edit.span.clone(), on_one_line(before, &edit.text))
        };
        if one_line { edits.iter().map(fit).collect() } else { edits.to_vec() }
    }

    /// Edits of the files after which the step reads as this text with `edits` made.
    pub fn file_edits(&self, edits: &[Edit]) -> Result<Vec<FileEdit>, Refusal> {
        let edited = edit::apply(self, edits).ok_or("the edits overlap")?;
        let edits: Vec<_> =
            IndexSet::<_>::from_iter(edits).into_iter().map(|edit| self.least(edit)).collect();
        let spellings = self.spellings(&edits)?;
        let mut by_holder: IndexMap<*const Holder, (&Holder, Vec<Edit>)> = IndexMap::new();
        let mut copies: HashMap<(*const Holder, Edit), usize> = HashMap::new();
        for edit in edits.iter().filter(|edit| !(edit.span.is_empty() && edit.text.is_empty())) {
            let (piece, source) = self.target(&edit.span)?;
            let holder = Arc::as_ptr(&piece.holder);
            let written = Edit::replace(source, self.spelled(edit, &piece.holder, &spellings)?);
            let same_source = |other: &&Piece| {
                Arc::ptr_eq(&other.holder, &piece.holder) && other.source == piece.source
            };
            let all = self.pieces.iter().filter(same_source).filter(|other| !other.locked).count();
            let left = copies.entry((holder, written.clone())).or_insert(all);
            *left = left.saturating_sub(1);
            by_holder.entry(holder).or_insert((&piece.holder, Vec::new())).1.push(written);
        }
        if copies.values().any(|&left| left > 0) {
            return Err("the step repeats that text, and the edit changes only one copy");
        }
        let mut written = Vec::new();
        for (holder, edits) in by_holder.into_values() {
            let edits =
                holder.write(IndexSet::<_>::from_iter(edits).into_iter().collect(), &edited)?;
            written
                .extend(edits.into_iter().map(|edit| FileEdit { file: holder.file.clone(), edit }));
        }
        Ok(written)
    }

    /// `edit` without what it would write back unchanged at its ends.
    fn least(&self, edit: &Edit) -> Edit {
        let whole = |at: usize| {
            let inside = |piece: &Piece| piece.range.start < at && at < piece.range.end;
            let mut pieces = self.touching(&(at..at)).iter();
            self.is_char_boundary(at)
                && !pieces.any(|piece| inside(piece) && piece.relation != Relation::Same)
        };
        let old = &self[edit.span.clone()];
        let same = old.bytes().zip(edit.text.bytes()).take_while(|(a, b)| a == b).count();
        let head = (0..=same).rfind(|length| whole(edit.span.start + length)).unwrap_or(0);
        let (old, new) = (&old[head..], &edit.text[head..]);
        let same = old.bytes().rev().zip(new.bytes().rev()).take_while(|(a, b)| a == b).count();
        let tail = (0..=same).rfind(|length| whole(edit.span.end - length)).unwrap_or(0);
        Edit::replace(edit.span.start + head..edit.span.end - tail, &new[..new.len() - tail])
    }

    /// What new text may repeat of the step's variables, and how the file spells each.
    fn spellings(&self, edits: &[Edit]) -> Result<Vec<(&str, &str)>, Refusal> {
        let mut spellings = Vec::new();
        for piece in self.pieces.iter().filter(|piece| !piece.locked) {
            let text = &self[piece.range.clone()];
            let source = &piece.holder.value()[piece.source.clone()];
            let removes = |edit: &Edit| {
                edit.span.start < piece.range.end && piece.range.start < edit.span.end
            };
            match piece.relation {
                Relation::Unset => {
                    spellings.extend([(text, source), (text.trim_start_matches("& "), source)]);
                }
                Relation::Value if edits.iter().any(removes) => {
                    let repeats = edits.iter().map(|edit| edit.text.matches(text).count());
                    if text.is_empty() || repeats.sum::<usize>() != 1 {
                        return Err("it would put a variable's value in place of the variable");
                    }
                    spellings.push((text, source));
                }
                _ => {}
            }
        }
        spellings.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        Ok(spellings)
    }

    /// The first piece that `span` changes, and all that it changes of that piece's holder.
    fn target(&self, span: &Span) -> Result<(&Piece, Span), Refusal> {
        let touching = self.touching(span);
        if span.is_empty() {
            let at = span.start;
            let mut places = touching.iter().filter(|piece| !piece.locked).filter_map(|piece| {
                let offset = match piece.relation {
                    Relation::Same => piece.source_of(span).start,
                    _ if piece.range.is_empty() => return None,
                    _ if at == piece.range.start => piece.source.start,
                    _ if at == piece.range.end => piece.source.end,
                    _ => return None,
                };
                Some((piece, offset..offset))
            });
            // At the start of a line, the file may have a prefix that the text lacks.
            let place = if self[..at].ends_with('\n') { places.next_back() } else { places.next() };
            return place.ok_or(ELSEWHERE);
        }
        let overlaps =
            |piece: &&Piece| piece.range.start < span.end && span.start < piece.range.end;
        let first = touching.iter().find(overlaps).ok_or(ELSEWHERE)?;
        let mut source = first.source_of(span).start..first.source_of(span).start;
        for piece in touching.iter().filter(overlaps) {
            let whole = span.start <= piece.range.start && piece.range.end <= span.end;
            let part = piece.source_of(span);
            let follows = Arc::ptr_eq(&piece.holder, &first.holder) && source.end <= part.start;
            if piece.locked || !follows || !(whole || piece.relation == Relation::Same) {
                return Err(ELSEWHERE);
            }
            // Between two pieces may lie a comment or a part of a make function.
            if !piece.holder.value()[source.end..part.start]
                .trim_matches(['\\', '`', ' ', '\t', '\n'])
                .is_empty()
            {
                return Err(ELSEWHERE);
            }
            source.end = part.end;
        }
        if self[..span.end].ends_with('\n') && span.end < self.len() {
            source.end = source.end.max(self.target(&(span.end..span.end))?.1.end);
        }
        Ok((first, source))
    }

    /// The new text of `edit` as the holder's value spells it.
    fn spelled(
        &self,
        edit: &Edit,
        holder: &Holder,
        spellings: &[(&str, &str)],
    ) -> Result<String, Refusal> {
        let mut spelled = String::new();
        let mut rest = edit.text.as_str();
        while let Some(c) = rest.chars().next() {
            if let Some((text, source)) = spellings.iter().find(|(text, _)| rest.starts_with(text))
            {
                spelled += source;
                rest = &rest[text.len()..];
                continue;
            }
            if rest.strip_prefix("${").is_some_and(|name| name.starts_with(PREFIX)) {
                return Err(ELSEWHERE);
            }
            rest = &rest[c.len_utf8()..];
            match (&holder.form, c) {
                (Form::Bare(Bare::Recipe(_) | Bare::WholeRecipe(_)), '$') => spelled += "$$",
                (Form::Bare(Bare::Recipe(prefix) | Bare::WholeRecipe(prefix)), '\n') => {
                    spelled.extend(['\n', *prefix]);
                }
                (Form::Bare(Bare::Expanded), '$' | '`' | '\\') => spelled.extend(['\\', c]),
                _ => spelled.push(c),
            }
        }
        Ok(spelled)
    }
}

impl Holder {
    /// `edits` are of its value, and `edited` is the step's whole new text.
    fn write(&self, edits: Vec<Edit>, edited: &str) -> Result<Vec<Edit>, Refusal> {
        const ONE_LINE: Refusal = "the step must stay one line";
        let continues = |line: &str| (line.len() - line.trim_end_matches('\\').len()) % 2 == 1;
        let added = |c: char| edits.iter().map(|edit| edit.text.matches(c).count()).sum::<usize>();
        match &self.form {
            Form::Json(quoted) => Ok(quoted.write_json(&self.file, &edits)),
            Form::Yaml(quoted) => {
                quoted.write_yaml(&self.file, &edits).ok_or("YAML cannot hold the new text there")
            }
            Form::Bare(Bare::Lines | Bare::Expanded) => Ok(edits),
            Form::Bare(_) if continues(edited) => Err("the step would take in the next line"),
            Form::Bare(Bare::Instruction) if added('\n') > 0 => Err(ONE_LINE),
            Form::Bare(Bare::Recipe(_)) if !edited.split('\n').rev().skip(1).all(continues) => {
                Err(ONE_LINE)
            }
            Form::Bare(Bare::Recipe(_) | Bare::WholeRecipe(_))
                if edited.starts_with(['@', '-', '+']) =>
            {
                Err("make would read the new text as a prefix")
            }
            Form::Bare(_) => Ok(edits),
        }
    }
}

/// `text`, which follows `before`, with `;` or a space for each line feed that ends a command.
fn on_one_line(before: &str, text: &str) -> String {
    let mut lines = text.split('\n');
    let mut joined = lines.next().unwrap_or_default().to_owned();
    for line in lines {
        let so_far = if joined.trim().is_empty() { before } else { &joined };
        let last = so_far.split_whitespace().rfind(|word| *word != "\\").unwrap_or("do");
        let open = matches!(last, "do" | "then" | "else" | "in")
            || last.ends_with([';', '|', '&', '{', '(']);
        joined.truncate(joined.trim_end_matches([' ', '\t', '\\']).len());
        joined += if open { " " } else { "; " };
        joined += line.trim_start();
    }
    joined
}
