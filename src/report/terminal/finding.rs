//! A finding, drawn as a compiler draws an error, and its fix as a diff.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::{BAD, BOLD, FAINT, GOOD, WARY, paint};
use crate::finding::Cause;
use crate::script::Span;
use crate::script::edit::{self, Edit};
use crate::text::printable;

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    Error,
    Warning,
    Note,
}

/// What is shown of a finding. Its spans are bytes of `source`.
pub struct Diagnostic<'a> {
    pub weight: Weight,
    pub cause: &'a Cause,
    pub title: String,
    /// The file that `source` is the content of, if it is one.
    pub path: Option<&'a str>,
    pub source: &'a str,
    /// Each call, and what was done to it.
    pub calls: Vec<(Span, String)>,
    pub construct: Option<Span>,
    pub notes: Vec<String>,
}

impl Diagnostic<'_> {
    pub fn render(&self, width: usize) -> String {
        let level = match self.weight {
            Weight::Error => Level::ERROR,
            Weight::Warning => Level::WARNING,
            Weight::Note => Level::NOTE,
        };
        let calls = self
            .calls
            .iter()
            .map(|(span, label)| AnnotationKind::Primary.span(self.first_line(span)).label(label));
        let construct = self.construct.iter().map(|span| {
            AnnotationKind::Context.span(self.first_line(span)).label(self.cause.label)
        });
        let snippet =
            Snippet::source(self.source).path(self.path).annotations(calls).annotations(construct);
        let title = level.primary_title(printable(&self.title)).id(self.cause.id);
        let drawn = Renderer::styled()
            .term_width(width.max(140))
            .render(&[Group::with_title(title).element(snippet)]);

        let label = self.construct.is_none().then(|| self.cause.label.to_owned());
        let why = self.cause.case.map(|case| format!("why: exitproof explain {case}"));
        let plain = anstream::adapter::strip_str(&drawn).to_string();
        let margin = plain.lines().last().and_then(|line| line.find('|')).unwrap_or(2);
        let notes = label.iter().chain(&self.notes).chain(&why);
        let notes =
            notes.map(|note| format!("{:margin$}{} {}\n", "", paint(FAINT, "="), printable(note)));
        format!("{drawn}\n{}", notes.collect::<String>())
    }

    fn first_line(&self, span: &Span) -> Span {
        let line = self.source[span.clone()].lines().next().unwrap_or_default();
        span.start..span.start + line.trim_end_matches([' ', '\\']).len()
    }
}

/// "help: stop at the first failure (checked: …)", and under it the diff.
pub fn help(advice: &str, proof: &str, source: &str, edits: &[Edit]) -> String {
    format!(
        "{} {} {}\n{}",
        paint(GOOD, "help:"),
        paint(BOLD, advice),
        paint(FAINT, format!("(checked: {proof})")),
        diff(source, edits)
    )
}

pub fn no_fix() -> String {
    paint(WARY, "exitproof could prove no fix for this.") + "\n"
}

/// The lines of `source` that `edits` change, before and after, with their numbers.
pub fn diff(source: &str, edits: &[Edit]) -> String {
    let mut edits = edits.to_vec();
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let line_start = |at: usize| source[..at].rfind('\n').map_or(0, |end| end + 1);
    let line_end = |at: usize| source[at..].find('\n').map_or(source.len(), |end| at + end);
    let mut rows = Vec::new();
    let mut added = 0_isize;
    for hunk in edits.chunk_by(|a, b| line_end(a.span.end) >= b.span.start) {
        let start = line_start(hunk[0].span.start);
        let old = &source[start..line_end(hunk[hunk.len() - 1].span.end)];
        let moved: Vec<_> = hunk
            .iter()
            .map(|edit| Edit::replace(edit.span.start - start..edit.span.end - start, &edit.text))
            .collect();
        let new = edit::apply(old, &moved).unwrap_or_default();
        let (old, new) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
        let same_start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let ends = old[same_start..].iter().rev().zip(new[same_start..].iter().rev());
        let same_end = ends.take_while(|(a, b)| a == b).count();

        let first = source[..start].matches('\n').count() + 1 + same_start;
        let changed = |lines: &[&str]| {
            Vec::from_iter(
                lines[same_start..lines.len() - same_end]
                    .iter()
                    .map(|line| printable(&line.replace('\t', "    ")).into_owned()),
            )
        };
        rows.extend((first..).zip(changed(&old)).map(|(number, line)| (number, BAD, '-', line)));
        rows.extend(
            (first.saturating_add_signed(added)..)
                .zip(changed(&new))
                .map(|(number, line)| (number, GOOD, '+', line)),
        );
        added += new.len() as isize - old.len() as isize;
    }
    let margin = rows.iter().map(|(number, ..)| number.to_string().len()).max().unwrap_or(0);
    let rows = rows.into_iter().map(|(number, style, sign, line)| {
        format!("{number:margin$} {} {line}\n", paint(style, sign))
    });
    rows.collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(&[Edit::insert(2, "x\n")], "2 + x\n")]
    #[case(&[Edit::insert(1, "\nx"), Edit::replace(4..5, "y")], "2 + x\n3 - c\n4 + y\n")]
    #[case(&[Edit::insert(2, "("), Edit::insert(3, ")")], "2 - b\n2 + (b)\n")]
    fn a_diff_shows_only_the_lines_that_change(#[case] edits: &[Edit], #[case] expected: &str) {
        assert_eq!(anstream::adapter::strip_str(&diff("a\nb\nc\n", edits)).to_string(), expected);
    }
}
