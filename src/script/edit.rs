//! Changes to the text of a step.

use super::Span;

/// Puts `text` in place of `span`. An empty span inserts it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

/// Edits that belong together.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rewrite {
    /// What it does, as advice: "stop at the first failure".
    pub advice: &'static str,
    pub edits: Vec<Edit>,
}

impl Edit {
    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    pub fn replace(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }
}

/// `text` with each edit made once. `None` if two of them overlap.
pub fn apply<'e>(text: &str, edits: impl IntoIterator<Item = &'e Edit>) -> Option<String> {
    let mut edits: Vec<_> = indexmap::IndexSet::<_>::from_iter(edits).into_iter().collect();
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let (mut edited, mut copied) = (String::new(), 0);
    for edit in edits {
        edited += text.get(copied..edit.span.start)?;
        edited += &edit.text;
        copied = edit.span.end;
    }
    Some(edited + &text[copied..])
}
