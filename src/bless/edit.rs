//! Finds where rules go in the text of a matrix file.
//!
//! The document is parsed only for its spans and is never printed, so what is not spliced stays.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use toml_edit::{Array, Document, InlineTable, Item, Table, TableLike, Value};

use crate::error::{Error, Result};
use crate::file::Splice;

const INDENT: &str = "  ";

/// The kind of entry that holds a case's last rules.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Owner {
    Case,
    Override,
}

impl Owner {
    fn key(self) -> &'static str {
        match self {
            Self::Case => "case",
            Self::Override => "override",
        }
    }
}

/// A change to one file. A rule is known by the offset at which it starts.
pub enum RuleEdit<'a> {
    /// Adds rules after all those that the file has for a case.
    Append { id: &'a str, rules: Vec<InlineTable> },
    /// Gives a rule another `code` or `signal`.
    Rewrite { offset: usize, key: &'static str, number: i64 },
    /// Turns a rule into a comment, which keeps its reason and its source for the reader.
    Retire { offset: usize },
}

/// An entry or a rule, in either of TOML's ways to write a table.
#[derive(Clone, Copy)]
enum Node<'d> {
    Headed(&'d Table),
    Inline(&'d InlineTable),
}

impl<'d> Node<'d> {
    fn list(item: Option<&'d Item>) -> Vec<Self> {
        match item {
            Some(Item::ArrayOfTables(tables)) => tables.iter().map(Self::Headed).collect(),
            Some(Item::Value(Value::Array(array))) => {
                array.iter().filter_map(Value::as_inline_table).map(Self::Inline).collect()
            }
            _ => Vec::new(),
        }
    }

    fn table(self) -> &'d dyn TableLike {
        match self {
            Self::Headed(table) => table,
            Self::Inline(table) => table,
        }
    }

    fn start(self) -> usize {
        match self {
            Self::Headed(table) => parsed(table.span()).start,
            Self::Inline(table) => parsed(table.span()).start,
        }
    }
}

pub fn splices(text: &str, edits: &[RuleEdit<'_>]) -> Result<Vec<Splice>> {
    let document = Document::parse(text).map_err(|error| Error::new(error.to_string()))?;
    let mut editor = Editor::new(text, document.as_table());
    // Retiring comes first, because a list that ends in a comment needs no comma.
    for edit in edits {
        match *edit {
            RuleEdit::Retire { offset } => editor.retire(offset),
            RuleEdit::Rewrite { offset, key, number } => editor.rewrite(offset, key, number),
            RuleEdit::Append { .. } => {}
        }
    }
    let mut new_overrides = Vec::new();
    for edit in edits {
        let RuleEdit::Append { id, rules } = edit else { continue };
        match editor.last_entry(id) {
            Some((owner, entry)) => editor.append(owner, entry, rules),
            None => new_overrides.push((Value::from(*id), list_of(rules))),
        }
    }
    editor.add_overrides(document.get(Owner::Override.key()), &new_overrides);
    Ok(editor.splices)
}

struct Editor<'d> {
    text: &'d str,
    /// The last entry of each kind and id.
    entries: HashMap<(Owner, &'d str), Node<'d>>,
    rules: HashMap<usize, Node<'d>>,
    /// Where the inline rules that became comments start.
    retired: HashSet<usize>,
    splices: Vec<Splice>,
}

impl<'d> Editor<'d> {
    fn new(text: &'d str, document: &'d Table) -> Self {
        let mut entries = HashMap::new();
        let mut rules = HashMap::new();
        for owner in [Owner::Case, Owner::Override] {
            for entry in Node::list(document.get(owner.key())) {
                let id = entry.table().get("id").and_then(Item::as_str).unwrap_or_default();
                entries.insert((owner, id), entry);
                for rule in Node::list(entry.table().get("expect")) {
                    rules.insert(rule.start(), rule);
                }
            }
        }
        Self { text, entries, rules, retired: HashSet::new(), splices: Vec::new() }
    }

    /// An override in the case's own file comes after the case's rules.
    fn last_entry(&self, id: &str) -> Option<(Owner, Node<'d>)> {
        let mut owners = [Owner::Override, Owner::Case].into_iter();
        owners.find_map(|owner| Some((owner, *self.entries.get(&(owner, id))?)))
    }

    fn append(&mut self, owner: Owner, entry: Node<'d>, rules: &[InlineTable]) {
        match (entry.table().get("expect"), entry) {
            (Some(Item::Value(Value::Array(array))), _) => self.push(array, rules),
            (Some(Item::ArrayOfTables(tables)), _) => {
                let end = tables.iter().flat_map(sections).map(|section| section.end).max();
                let at = self.line_end(end.unwrap_or(self.text.len()));
                for rule in rules {
                    let keys = rule.iter().map(|(key, value)| format!("\n{key} = {value}"));
                    let keys: String = keys.collect();
                    self.insert(at, format!("\n\n[[{}.expect]]{keys}", owner.key()));
                }
            }
            // `expect = 2` becomes the rule for every other cell.
            (Some(code), _) => {
                let span = parsed(code.span());
                self.insert(span.start, format!("[\n{INDENT}{{ code = "));
                self.insert(span.end, format!(" }},\n{}]", lines(rules, INDENT)));
            }
            (None, Node::Headed(table)) => {
                let at = self.line_end(section(table).end);
                self.insert(at, format!("\nexpect = {}", list_of(rules)));
            }
            (None, Node::Inline(table)) => {
                let at = parsed(table.get("id").and_then(Value::span)).end;
                self.insert(at, format!(", expect = {}", list_of(rules)));
            }
        }
    }

    /// Each is an id and a list of rules.
    fn add_overrides(&mut self, present: Option<&Item>, new: &[(Value, String)]) {
        if let Some(array) = present.and_then(Item::as_array) {
            let new = new.iter().map(|(id, list)| format!("{{ id = {id}, expect = {list} }}"));
            return self.push(array, &new.collect::<Vec<_>>());
        }
        // Before the last line end, so that the file ends as it did.
        let at = self.text.strip_suffix('\n').unwrap_or(self.text).len();
        for (id, list) in new {
            self.insert(at, format!("\n\n[[override]]\nid = {id}\nexpect = {list}"));
        }
    }

    /// Adds items to an array, each on a line of its own and indented like the last one.
    fn push(&mut self, array: &Array, items: &[impl ToString]) {
        if items.is_empty() {
            return;
        }
        let mut indent = INDENT;
        if let Some(last) = array.iter().last().map(|last| parsed(last.span())) {
            indent = self.indent_of(last.start).unwrap_or(INDENT);
            if !array.trailing_comma() && !self.retired.contains(&last.start) {
                self.insert(last.end, ",");
            }
        }
        let bracket = parsed(array.span()).end - 1;
        match self.indent_of(bracket) {
            Some(before) => self.insert(bracket - before.len(), lines(items, indent)),
            None => self.insert(bracket, format!("\n{}", lines(items, indent))),
        }
    }

    fn rewrite(&mut self, offset: usize, key: &str, number: i64) {
        let rule = self.rules[&offset].table();
        let old = ["code", "signal"].into_iter().find_map(|key| rule.get_key_value(key));
        let (old_key, old_value) = old.expect("only a rule with an outcome is rewritten");
        if old_key.get() != key {
            self.splices.push(Splice { range: parsed(old_key.span()), text: key.to_owned() });
        }
        self.splices.push(Splice { range: parsed(old_value.span()), text: number.to_string() });
    }

    fn retire(&mut self, offset: usize) {
        let table = match self.rules[&offset] {
            Node::Inline(table) => table,
            Node::Headed(table) => {
                return sections(table).into_iter().for_each(|span| self.comment_out(span));
            }
        };
        let end = self.past_comma(parsed(table.span()).end);
        self.comment_out(offset..end);
        self.retired.insert(offset);
        let rest = self.text[end..self.line_end(end)].trim_start();
        if !rest.is_empty() && !rest.starts_with('#') {
            self.insert(end, "\n");
        }
    }

    fn comment_out(&mut self, span: Range<usize>) {
        let mut at = span.start;
        for line in self.text[span].split_inclusive('\n') {
            self.insert(at, "# ");
            at += line.len();
        }
    }

    /// The end of the comma that follows an array's item, or else of the item.
    fn past_comma(&self, item_end: usize) -> usize {
        let mut rest = self.text[item_end..].trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n').unwrap_or_default().1.trim_start();
        }
        rest.strip_prefix(',').map_or(item_end, |after| self.text.len() - after.len())
    }

    fn insert(&mut self, at: usize, text: impl Into<String>) {
        self.splices.push(Splice { range: at..at, text: text.into() });
    }

    fn line_end(&self, at: usize) -> usize {
        self.text[at..].find('\n').map_or(self.text.len(), |length| at + length)
    }

    /// The blanks before `at`, if nothing else precedes it on its line.
    fn indent_of(&self, at: usize) -> Option<&'d str> {
        let before = &self.text[..at];
        let rest = before.trim_end_matches([' ', '\t']);
        rest.ends_with('\n').then(|| &before[rest.len()..])
    }
}

fn parsed(span: Option<Range<usize>>) -> Range<usize> {
    span.expect("whatever was parsed has a span")
}

/// From a table's header to the last value under that header.
fn section(table: &Table) -> Range<usize> {
    let header = parsed(table.span());
    let ends = table.get_values().into_iter().map(|(_, value)| parsed(value.span()).end);
    header.start..ends.max().unwrap_or(header.end)
}

/// The sections of a rule: its own, and those such as `[case.expect.stdout]`.
fn sections(rule: &Table) -> Vec<Range<usize>> {
    let nested = rule.iter().filter_map(|(_, item)| item.as_table());
    nested.filter(|table| !table.is_dotted()).chain([rule]).map(section).collect()
}

fn lines(items: &[impl ToString], indent: &str) -> String {
    items.iter().map(|item| format!("{indent}{},\n", item.to_string())).collect()
}

fn list_of(rules: &[InlineTable]) -> String {
    format!("[\n{}]", lines(rules, INDENT))
}
