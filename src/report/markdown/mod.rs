//! Markdown, to paste into a wiki or a pull request: one page, or an index and a page for each topic.
//!
//! It uses GitHub's tables and heading anchors, and needs no HTML.

mod case;
pub mod diff;
mod grid;
mod key;
mod syntax;

use std::collections::HashMap;

use self::case::Links;
use self::syntax::{Slugs, header, in_link, row, text};
use super::loss::Loss;
use super::table::{Row, Table, Topic};
use crate::record::Record;

const TITLE: &str = "Exit codes by shell";
const NOT_CHECKED: &str = "Not checked";
const UNTITLED: &str = "Cases";

const INTRODUCTION: &str = "Each row is a case: a short text that real shells ran. Each value is \
    the exit code that reached the shell's caller. The via is the way in which the text was given \
    to the shell.";

/// An index, and the pages that it links to, each with the name of its file.
pub struct Book {
    pub index: String,
    pub pages: Vec<(String, String)>,
}

/// One page: each topic's table, followed by what its cases run.
pub fn render(records: &[Record]) -> String {
    let table = Table::observed(records).with_cited().without_gaps();
    let topics = Vec::from_iter(&table.topics);
    let not_checked = not_checked(records);
    let mut slugs = Slugs::default();
    slugs.anchor(TITLE);
    if !not_checked.is_empty() {
        slugs.anchor(NOT_CHECKED);
    }
    let mut links = Links::default();
    for topic in &topics {
        slugs.anchor(title(topic));
        links.add("", topic, &mut slugs);
    }

    let mut out = format!("# {TITLE}\n\n{INTRODUCTION}\n\n{}{not_checked}", key::legend(&topics));
    for topic in &topics {
        out += &format!("## {}\n\n{}", text(title(topic)), body(&table, topic, &links));
    }
    out + &key::shells(&table, &topics) + &key::vias(&table, &topics)
}

/// The index is the file `index`, and the pages are in `folder` beside it.
pub fn book(records: &[Record], index: &str, folder: &str) -> Book {
    let table = Table::observed(records).with_cited().without_gaps();
    let mut names = Slugs::default();
    let mut links = Links::default();
    let mut files = HashMap::new();
    for topic in &table.topics {
        let file = names.file(title(topic)) + ".md";
        let mut slugs = Slugs::default();
        slugs.anchor(title(topic));
        links.add(&in_link(&file), topic, &mut slugs);
        files.insert(topic.title, file);
    }

    let mut contents = header(&["Topic", "Cases", "Cases that can turn a failure into success"]);
    let mut pages = Vec::new();
    for topic in &table.topics {
        let file = &files[&topic.title];
        let name = text(title(topic));
        contents += &row([
            format!("[{name}]({}/{})", in_link(folder), in_link(file)),
            topic.rows.len().to_string(),
            topic.rows.iter().filter(|row| hides_a_failure(row)).count().to_string(),
        ]);
        let parts = [
            format!("# {name}\n\nThis is one topic of [{TITLE}](../{}).\n\n", in_link(index)),
            format!("{INTRODUCTION}\n\n{}", key::legend(&[topic])),
            body(&table, topic, &links),
            key::shells(&table, &[topic]),
            key::vias(&table, &[topic]),
        ];
        pages.push((file.clone(), parts.concat()));
    }
    let parts = [
        format!("# {TITLE}\n\nEach topic has a page that shows which exit code reaches the "),
        format!("caller of each shell, and how to keep a code that is lost.\n\n{contents}\n"),
        key::shells(&table, &Vec::from_iter(&table.topics)),
        not_checked(records),
    ];
    Book { index: parts.concat(), pages }
}

/// The tables alone, of what was observed, with no more of a case than its id.
pub fn tables(records: &[Record]) -> String {
    let table = Table::observed(records).without_gaps();
    let mut out = key::legend(&Vec::from_iter(&table.topics));
    for topic in &table.topics {
        if let Some(title) = topic.title {
            out += &format!("## {}\n\n", text(title));
        }
        out += &grid::render(&table, topic, |row| text(&row.name));
    }
    out
}

fn title<'r>(topic: &Topic<'r>) -> &'r str {
    topic.title.unwrap_or(UNTITLED)
}

fn body(table: &Table<'_>, topic: &Topic<'_>, links: &Links) -> String {
    let sections: String = topic.rows.iter().map(|row| case::section(table, row, links)).collect();
    grid::render(table, topic, |row| case::summary(row, links)) + &sections
}

fn hides_a_failure(row: &Row<'_>) -> bool {
    row.entries.iter().any(|entry| entry.loss == Some(Loss::Hidden))
}

fn not_checked(records: &[Record]) -> String {
    let dropped = super::dropped(records);
    if dropped.is_empty() {
        return String::new();
    }
    format!("## {NOT_CHECKED}\n\n{}", list(&dropped))
}

pub fn list(items: &[String]) -> String {
    items.iter().map(|item| format!("- {}\n", text(item))).collect::<String>() + "\n"
}

/// A fenced block that nothing in `content` can close.
pub fn block(content: &str) -> String {
    syntax::fenced("text", content)
}
