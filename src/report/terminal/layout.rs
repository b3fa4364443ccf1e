//! Lines up columns and wraps prose, by the width that text takes on screen.

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::{PLAIN, paint};
use crate::text::printable;

const GAP: usize = 2;

/// One field of a table.
#[derive(Clone, Default)]
pub struct Field {
    text: String,
    style: Style,
    /// It may run on over the empty fields after it.
    spills: bool,
}

impl Field {
    pub fn new(text: &str, style: Style) -> Self {
        Self { text: printable(text).into_owned(), style, spills: false }
    }

    pub fn plain(text: &str) -> Self {
        Self::new(text, PLAIN)
    }

    pub fn spilling(self) -> Self {
        Self { spills: true, ..self }
    }
}

/// The width of each column, with the gap after it.
pub fn widths(rows: &[Vec<Field>]) -> Vec<usize> {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        for (width, field) in widths.iter_mut().zip(row).filter(|(_, field)| !field.spills) {
            *width = (*width).max(field.text.width() + GAP);
        }
    }
    for row in rows {
        for (start, field) in row.iter().enumerate().filter(|(_, field)| field.spills) {
            let next = (start + 1..row.len()).find(|&at| !row[at].text.is_empty());
            let end = next.unwrap_or(widths.len());
            let room: usize = widths[start..end].iter().sum();
            widths[end - 1] += (field.text.width() + GAP).saturating_sub(room);
        }
    }
    widths
}

pub fn fits(rows: &[Vec<Field>], width: usize) -> bool {
    widths(rows).iter().sum::<usize>() <= width + GAP
}

pub fn table(rows: &[Vec<Field>]) -> String {
    let (widths, mut out) = (widths(rows), String::new());
    for row in rows {
        let (mut written, mut start) = (0, 0);
        for (field, width) in row.iter().zip(&widths) {
            if !field.text.is_empty() {
                out += &" ".repeat(start - written);
                out += &paint(field.style, &field.text);
                written = start + field.text.width();
            }
            start += width;
        }
        out.push('\n');
    }
    out
}

/// `text` in lines of at most `width`, each after `indent`. A longer word keeps a line to itself.
pub fn wrap(text: &str, indent: &str, width: usize) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace().map(printable) {
        match lines.last_mut().filter(|line| line.width() + 1 + word.width() <= width) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{indent}{word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// `text` as it is, each line after `indent`.
pub fn verbatim(text: &str, indent: &str) -> String {
    text.lines().map(|line| format!("{indent}{}\n", printable(line))).collect()
}
