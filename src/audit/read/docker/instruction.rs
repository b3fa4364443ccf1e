//! Splits a Dockerfile into instructions, with their continuations and here-documents.

use std::sync::Arc;

use super::super::file::{File, Spot};
use super::super::text::{Bare, Text};
use crate::error::Result;
use crate::script::Span;

pub struct Instruction {
    pub spot: Spot,
    pub keyword: String,
    /// With its continuations joined, and without `--mount` and its kin.
    pub arguments: Text,
    /// Each with its lines, and where the line of its delimiter ends.
    pub documents: Vec<(HereDocument, Span, usize)>,
}

pub struct HereDocument {
    /// The `<<WORD` in its line.
    pub span: Span,
    pub delimiter: String,
    strips_tabs: bool,
}

pub fn next_instruction(
    file: &Arc<File>,
    at: &mut usize,
    escape: char,
) -> Result<Option<Instruction>> {
    let mut joined = Text::default();
    let mut start = None;
    while *at < file.text.len() {
        let span = *at..file.line_end(*at);
        *at = span.end + 1;
        let line = &file.text[span.clone()];
        if line.trim().is_empty() || line.trim_start().starts_with('#') {
            continue;
        }
        start = start.or(Some(span.end - line.trim_start().len()));
        let continued = line.trim_end().strip_suffix(escape);
        let end = span.start + continued.unwrap_or(line).len();
        joined.push(&Text::bare(file, span.start..end, Bare::Instruction));
        if continued.is_none() {
            break;
        }
    }
    let Some(start) = start else { return Ok(None) };
    let spot = Spot::new(file, start);
    let (mut keyword, mut rest) = first_word(&joined);
    if keyword.eq_ignore_ascii_case("ONBUILD") {
        (keyword, rest) = first_word(rest);
    }
    while rest.starts_with("--") {
        rest = first_word(rest).1;
    }
    let keyword = keyword.to_uppercase();
    let arguments = joined
        .slice(joined.len() - rest.len()..joined.len())
        .trimmed()
        .written_as(Bare::Instruction);

    let mut documents = Vec::new();
    let may_have = matches!(&*keyword, "RUN" | "COPY" | "ADD") && !arguments.starts_with("[\"");
    for document in here_documents(if may_have { &arguments } else { "" }) {
        let first = *at;
        loop {
            if *at >= file.text.len() {
                return Err(
                    spot.error(format!("the here-document has no line `{}`", document.delimiter))
                );
            }
            let span = *at..file.line_end(*at);
            *at = span.end + 1;
            let line = &file.text[span.clone()];
            if document.delimiter
                == if document.strips_tabs { line.trim_start_matches('\t') } else { line }
            {
                documents.push((document, first..span.start, span.end));
                break;
            }
        }
    }
    Ok(Some(Instruction { spot, keyword, arguments, documents }))
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) =
        text.trim_start().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    (word, rest.trim_start())
}

/// Each word of `line` that starts with `<<` outside quotes and arithmetic.
pub fn here_documents(line: &str) -> Vec<HereDocument> {
    let mut documents = Vec::new();
    let mut quote = None;
    let mut chars = line.char_indices();
    while let Some((at, c)) = chars.next() {
        match (quote, c) {
            (None | Some('"'), '\\') => drop(chars.next()),
            (None, '"' | '\'') => quote = Some(c),
            (None, '(') if line[at..].starts_with("((") => quote = Some(')'),
            (Some(close), _) if c == close => quote = None,
            (None, '<')
                if line[..at]
                    .chars()
                    .next_back()
                    .is_none_or(|c| c.is_whitespace() || c.is_ascii_digit()) =>
            {
                let Some(after) = line[at..].strip_prefix("<<") else { continue };
                let word = after.strip_prefix('-').unwrap_or(after).trim_start();
                let length = word.find(char::is_whitespace).unwrap_or(word.len());
                let delimiter = word[..length].replace(['"', '\'', '\\'], "");
                if !delimiter.is_empty() && !delimiter.contains('<') {
                    let span = at..line.len() - word.len() + length;
                    documents.push(HereDocument {
                        span,
                        delimiter,
                        strips_tabs: after.starts_with('-'),
                    });
                }
            }
            _ => {}
        }
    }
    documents
}
