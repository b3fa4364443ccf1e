//! YAML as a tree whose nodes know their place. Aliases and merge keys are resolved.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle};

use super::file::{File, Spot};
use crate::error::Result;

const DEPTH_LIMIT: usize = 100;
/// How many bytes aliases may add to a file, counting each node as [`NODE_SIZE`] more.
const ALIAS_LIMIT: usize = 16 << 20;
const NODE_SIZE: usize = 16;
/// Each misplaced bracket costs a parse of the file.
const BRACKET_LIMIT: usize = 64;

#[derive(Clone, Debug)]
pub struct Node(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    spot: Spot,
    value: Value,
    /// It has GitLab's tag `!reference`.
    reference: bool,
    /// With every alias written out.
    size: usize,
    height: usize,
}

#[derive(Debug)]
enum Value {
    Scalar(Scalar),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

#[derive(Clone, Debug)]
pub struct Scalar {
    pub value: String,
    pub style: ScalarStyle,
    /// Its first byte: a quote, the `|` or `>` of a block, or the value's own.
    pub start: usize,
    /// Where the key stands of which it is the value.
    pub key: Option<usize>,
}

impl Node {
    pub fn spot(&self) -> &Spot {
        &self.0.spot
    }

    pub fn is_reference(&self) -> bool {
        self.0.reference
    }

    pub fn is_map(&self) -> bool {
        matches!(self.0.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.0.value, Value::List(_))
    }

    /// `None` for a null too.
    pub fn scalar(&self) -> Option<&Scalar> {
        let Value::Scalar(scalar) = &self.0.value else { return None };
        let null =
            scalar.style == ScalarStyle::Plain && matches!(&*scalar.value, "" | "~" | "null");
        if null { None } else { Some(scalar) }
    }

    pub fn str(&self) -> Option<&str> {
        self.scalar().map(|scalar| &*scalar.value)
    }

    pub fn is_true(&self) -> bool {
        let spellings = ["true", "yes", "on"];
        self.str().is_some_and(|word| spellings.iter().any(|yes| word.eq_ignore_ascii_case(yes)))
    }

    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.0.value { items } else { &[] }
    }

    /// The items of a list, or else the node itself.
    pub fn one_or_many(&self) -> &[Node] {
        if self.is_list() { self.items() } else { std::slice::from_ref(self) }
    }

    pub fn pairs(&self) -> &[(Node, Node)] {
        if let Value::Map(pairs) = &self.0.value { pairs } else { &[] }
    }

    pub fn entries(&self) -> impl DoubleEndedIterator<Item = (&str, &Node)> {
        self.pairs().iter().filter_map(|(key, value)| Some((key.str()?, value)))
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().rfind(|(name, _)| *name == key).map(|(_, value)| value)
    }

    pub fn get_any_case(&self, key: &str) -> Option<&Node> {
        self.entries().rfind(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, value)| value)
    }

    pub fn at(&self, path: &[&str]) -> Option<&Node> {
        path.iter().try_fold(self, |node, key| node.get(key))
    }

    pub fn str_at(&self, key: &str) -> Option<&str> {
        self.get(key)?.str()
    }

    /// Every scalar in it that is not a key.
    pub fn leaves(&self) -> Vec<&str> {
        let children = self.items().iter().chain(self.pairs().iter().map(|(_, value)| value));
        self.str().into_iter().chain(children.flat_map(Node::leaves)).collect()
    }

    fn new(spot: Spot, value: Value, reference: bool) -> Self {
        let (own, children): (usize, Vec<&Node>) = match &value {
            Value::Scalar(scalar) => (scalar.value.len(), Vec::new()),
            Value::List(items) => (0, items.iter().collect()),
            Value::Map(pairs) => (0, pairs.iter().flat_map(|(key, value)| [key, value]).collect()),
        };
        let size = NODE_SIZE + own + children.iter().map(|child| child.0.size).sum::<usize>();
        let height = 1 + children.iter().map(|child| child.0.height).max().unwrap_or(0);
        Self(Arc::new(Inner { spot, value, reference, size, height }))
    }
}

/// A list or a map that has not ended yet.
struct Open {
    start: usize,
    anchor: usize,
    reference: bool,
    is_map: bool,
    children: Vec<Node>,
}

/// The file's last document that is a map. GitLab puts a header in a document before it.
pub fn parse(file: &Arc<File>) -> Result<Option<Node>> {
    let text = &relaxed(&file.text);
    let mut offsets = Offsets::new(text);
    let mut open: Vec<Open> = Vec::new();
    let mut anchors: HashMap<usize, Node> = HashMap::new();
    let mut document = None;
    let mut added = 0;
    let too_deep = |at| file.error(at, format!("YAML is nested past the limit of {DEPTH_LIMIT}"));
    for event in events(text) {
        let (event, span) = event.map_err(|error| {
            file.error(offsets.of(*error.marker()), format!("invalid YAML: {}", error.info()))
        })?;
        let start = offsets.of(span.start);
        let is_map = matches!(event, Event::MappingStart(..));
        let (node, anchor) = match event {
            Event::MappingStart(..) | Event::SequenceStart(..) if open.len() >= DEPTH_LIMIT => {
                return Err(too_deep(start));
            }
            Event::MappingStart(anchor, tag) | Event::SequenceStart(anchor, tag) => {
                let reference = tag.is_some_and(|tag| tag.suffix == "reference");
                open.push(Open { start, anchor, reference, is_map, children: Vec::new() });
                continue;
            }
            Event::MappingEnd | Event::SequenceEnd => {
                let Some(ended) = open.pop() else { continue };
                let value = if ended.is_map {
                    merged(&ended.children)
                } else {
                    Value::List(ended.children)
                };
                (Node::new(Spot::new(file, ended.start), value, ended.reference), ended.anchor)
            }
            Event::Scalar(value, style, anchor, _) => {
                let parent = open.last().filter(|map| map.is_map && map.children.len() % 2 == 1);
                let key = parent.and_then(|map| map.children.last()).map(|key| key.spot().offset);
                let start = match style {
                    ScalarStyle::Literal | ScalarStyle::Folded => header(file, start),
                    _ => start,
                };
                let scalar = Scalar { value: value.into_owned(), style, start, key };
                (Node::new(Spot::new(file, start), Value::Scalar(scalar), false), anchor)
            }
            Event::Alias(anchor) => {
                let node = anchors.get(&anchor);
                let node = node.ok_or_else(|| file.error(start, "this alias contains itself"))?;
                added += node.0.size;
                if added > ALIAS_LIMIT {
                    let limit = ALIAS_LIMIT >> 20;
                    let message = format!("YAML aliases expand past the limit of {limit} MiB");
                    return Err(file.error(start, message));
                }
                if open.len() + node.0.height > DEPTH_LIMIT {
                    return Err(too_deep(start));
                }
                (node.clone(), 0)
            }
            _ => continue,
        };
        if anchor != 0 {
            anchors.insert(anchor, node.clone());
        }
        match open.last_mut() {
            Some(parent) => parent.children.push(node),
            None if node.is_map() => document = Some(node),
            None => {}
        }
    }
    Ok(document)
}

/// The hosts let a `]` or `}` stand as far left as its key, which YAML forbids. This joins such a
/// line to the one above, and moves no byte.
pub fn relaxed(text: &str) -> Cow<'_, str> {
    let starts_with_bracket = |rest: &str| rest.trim_start_matches(' ').starts_with([']', '}']);
    let mut text = Cow::Borrowed(text);
    let brackets = text.lines().filter(|line| line.trim().len() == 1 && starts_with_bracket(line));
    for _ in 0..brackets.count().min(BRACKET_LIMIT) {
        let Some(error) = events(&text).find_map(Result::err) else { break };
        let at = Offsets::new(&text).of(*error.marker());
        let end = text[..at].rfind('\n').filter(|&end| starts_with_bracket(&text[end + 1..]));
        let Some(end) = end else { break };
        let start = text[..end].rfind('\n').map_or(0, |above| above + 1);
        let comment = text[start..end].rfind(" #").map_or(end, |at| start + at);
        text.to_mut().replace_range(comment..=end, &" ".repeat(end + 1 - comment));
    }
    text
}

pub fn events(text: &str) -> Parser<'_, saphyr_parser::StrInput<'_>> {
    Parser::new_from_str(text)
}

/// A map's own keys win over those that `<<` brings, and an earlier merge over a later one.
fn merged(children: &[Node]) -> Value {
    let pairs = children.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone()));
    let (merges, mut own): (Vec<_>, Vec<_>) = pairs.partition(|(key, _)| key.str() == Some("<<"));
    if merges.is_empty() {
        return Value::Map(own);
    }
    let mut seen: HashSet<_> = children.iter().step_by(2).map(Node::str).collect();
    let brought = merges.iter().flat_map(|(_, maps)| maps.one_or_many()).flat_map(Node::pairs);
    own.extend(brought.filter(|(key, _)| seen.insert(key.str())).cloned());
    Value::Map(own)
}

/// The `|` or `>` of the block whose content starts at `content`.
fn header(file: &File, content: usize) -> usize {
    let before = file.text[..content].trim_end();
    let start = file.line_start(before.len());
    let line = &before[start..];
    let is_header = |&(at, _): &(usize, &str)| {
        let rest = line[at + 1..].trim_start_matches(|c: char| "+-123456789".contains(c));
        rest.is_empty() || (rest.starts_with([' ', '\t']) && rest.trim_start().starts_with('#'))
    };
    line.match_indices(['|', '>']).find(is_header).map_or(content, |(at, _)| start + at)
}

/// Turns the parser's lines and columns, which count characters, into bytes.
struct Offsets<'t> {
    text: &'t str,
    line_starts: Vec<usize>,
    /// The last line, column and offset, so that a long line is walked once.
    last: (usize, usize, usize),
}

impl<'t> Offsets<'t> {
    fn new(text: &'t str) -> Self {
        let starts = text.match_indices(['\n', '\r']).map(|(at, _)| at + 1);
        Self { text, line_starts: [0].into_iter().chain(starts).collect(), last: (1, 0, 0) }
    }

    fn of(&mut self, marker: Marker) -> usize {
        let Some(&start) = self.line_starts.get(marker.line().saturating_sub(1)) else {
            return self.text.len();
        };
        let (column, from) = match self.last {
            (line, column, offset) if line == marker.line() && column <= marker.col() => {
                (column, offset)
            }
            _ => (0, start),
        };
        let ahead = self.text[from..].char_indices().nth(marker.col() - column);
        let offset = ahead.map_or(self.text.len(), |(at, _)| from + at);
        self.last = (marker.line(), marker.col(), offset);
        offset
    }
}
