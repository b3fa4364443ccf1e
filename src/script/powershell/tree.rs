//! The syntax tree that PowerShell's parser gives, with offsets in UTF-8 bytes.

pub use super::answer::Kind;
use super::answer::{Answer, Detail, Row};
use crate::script::{Span, SyntaxError};

/// Everything that reads a tree recurses, so a deeper one is refused.
const DEPTH_LIMIT: usize = 200;

/// The nodes of one text, each before its children and in the order of the text.
pub struct Tree<'t> {
    pub text: &'t str,
    entries: Vec<Entry>,
}

struct Entry {
    kind: Kind,
    span: Span,
    detail: String,
    parent: Option<usize>,
    /// The index after its last descendant.
    end: usize,
    is_editable: bool,
}

/// How the offsets of a text, or of a string that is run as code, become the step's.
enum Frame {
    Verbatim {
        bytes: Vec<usize>,
        is_editable: bool,
    },
    /// Escapes stand between the code and the step, so every node has the string's span.
    Escaped(Span),
}

impl Frame {
    fn verbatim(code: &str, start: usize, is_editable: bool) -> Self {
        let units = code.char_indices().flat_map(|(at, c)| std::iter::repeat_n(at, c.len_utf16()));
        let bytes = units.chain([code.len()]).map(|at| start + at).collect();
        Self::Verbatim { bytes, is_editable }
    }

    fn span(&self, start: usize, end: usize) -> Span {
        match self {
            Self::Verbatim { bytes, .. } => {
                let byte = |unit: usize| bytes[unit.min(bytes.len() - 1)];
                byte(start)..byte(end.max(start))
            }
            Self::Escaped(span) => span.clone(),
        }
    }
}

/// A mark at the start is no part of the code.
pub fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

impl<'t> Tree<'t> {
    pub fn new(text: &'t str, answer: Answer) -> Result<Self, SyntaxError> {
        let code = without_bom(text);
        let frame = Frame::verbatim(code, text.len() - code.len(), true);
        let rows = match answer {
            Answer::Nodes(rows) => rows,
            Answer::Error(at, Detail(message)) => {
                return Err(SyntaxError { offset: frame.span(at, at).start, message });
            }
        };
        if rows.is_empty() {
            return Err(SyntaxError { offset: 0, message: "the parser gave no tree".to_owned() });
        }
        let mut children = vec![Vec::new(); rows.len()];
        for (index, row) in rows.iter().enumerate() {
            if let Some(parent) = usize::try_from(row.3).ok().filter(|&parent| parent < index) {
                children[parent].push(index);
            }
        }
        for siblings in &mut children {
            siblings.sort_by_key(|&index| rows[index].1);
        }
        let mut tree = Self { text, entries: Vec::with_capacity(rows.len()) };
        tree.add((&rows, &children), 0, None, &frame, 0)?;
        Ok(tree)
    }

    fn add(
        &mut self,
        source @ (rows, children): (&[Row], &[Vec<usize>]),
        row: usize,
        parent: Option<usize>,
        frame: &Frame,
        depth: usize,
    ) -> Result<(), SyntaxError> {
        let Row(kind, start, end, _, Detail(detail)) = &rows[row];
        let span = frame.span(*start, *end);
        if depth > DEPTH_LIMIT {
            let message = format!("it is nested more than {DEPTH_LIMIT} levels deep");
            return Err(SyntaxError { offset: span.start, message });
        }
        let index = self.entries.len();
        let is_editable = matches!(frame, Frame::Verbatim { is_editable: true, .. });
        let detail = detail.clone();
        self.entries.push(Entry { kind: *kind, span, detail, parent, end: 0, is_editable });
        for &child in &children[row] {
            if rows[child].0 == Kind::Script && matches!(kind, Kind::String | Kind::Expandable) {
                let inner = self.frame_within(index);
                self.add(source, child, Some(index), &inner, depth + 1)?;
            } else {
                self.add(source, child, Some(index), frame, depth + 1)?;
            }
        }
        self.entries[index].end = self.entries.len();
        Ok(())
    }

    fn frame_within(&self, string: usize) -> Frame {
        let Entry { span, detail, is_editable, .. } = &self.entries[string];
        let source = &self.text[span.clone()];
        let Some(at) = source.find(detail) else { return Frame::Escaped(span.clone()) };
        Frame::verbatim(detail, span.start + at, *is_editable && source.starts_with('\''))
    }

    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree<'t>,
    /// Later nodes of the text have greater ones.
    pub index: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl<'t> Node<'t> {
    fn entry(self) -> &'t Entry {
        &self.tree.entries[self.index]
    }

    fn at(self, index: usize) -> Self {
        Self { index, ..self }
    }

    pub fn kind(self) -> Kind {
        self.entry().kind
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    pub fn span(self) -> Span {
        self.entry().span.clone()
    }

    pub fn source(self) -> &'t str {
        &self.tree.text[self.span()]
    }

    /// Its name, value or operator, as `parse.ps1` lists them.
    pub fn detail(self) -> &'t str {
        &self.entry().detail
    }

    /// Code that is put beside it stays code, and is not expanded by a string around it.
    pub fn is_editable(self) -> bool {
        self.entry().is_editable
    }

    /// The index of the first node that follows it and its descendants.
    pub fn end(self) -> usize {
        self.entry().end
    }

    pub fn holds(self, other: Self) -> bool {
        (self.index..self.end()).contains(&other.index)
    }

    pub fn parent(self) -> Option<Self> {
        self.entry().parent.map(|index| self.at(index))
    }

    /// From its parent outwards.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// Itself and everything within it.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.end()).map(move |index| self.at(index))
    }

    fn siblings_from(self, first: usize, end: usize) -> impl Iterator<Item = Self> {
        let within = move |index: usize| (index < end).then(|| self.at(index));
        std::iter::successors(within(first), move |node| within(node.end()))
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.siblings_from(self.index + 1, self.end())
    }

    pub fn later_siblings(self) -> impl Iterator<Item = Self> {
        self.siblings_from(self.end(), self.parent().map_or(0, Self::end))
    }

    pub fn first(self) -> Option<Self> {
        self.children().next()
    }

    pub fn last(self) -> Option<Self> {
        self.children().last()
    }

    pub fn all(self, kind: Kind) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.is(kind))
    }

    pub fn child(self, kind: Kind) -> Option<Self> {
        self.all(kind).next()
    }

    pub fn is_bracket(self) -> bool {
        matches!(self.kind(), Kind::Subexpression | Kind::Array)
    }

    /// Whether it stands in a list of statements that is no part of an expression.
    pub fn is_statement(self) -> bool {
        self.parent().is_some_and(|list| match list.kind() {
            Kind::Block => !list.parent().is_some_and(Self::is_bracket),
            kind => kind == Kind::NamedBlock,
        })
    }

    /// The innermost statement that holds it.
    pub fn statement(self) -> Option<Self> {
        [self].into_iter().chain(self.ancestors()).find(|node| node.is_statement())
    }

    /// What is left without parentheses, and without a pipeline of one element.
    pub fn bare(self) -> Self {
        let wraps = matches!(self.kind(), Kind::Parentheses | Kind::Pipeline | Kind::Expression);
        match self.first() {
            Some(only) if wraps && only.end() == self.end() => only.bare(),
            _ => self,
        }
    }

    /// The value of a string without expansions, in lower case.
    pub fn literal(self) -> Option<String> {
        self.is(Kind::String).then(|| self.detail().to_lowercase())
    }
}
