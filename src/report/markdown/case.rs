//! A case in words: the start of its row, and the section below the table that the row links to.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use similar::TextDiff;

use super::syntax::{Slugs, Within, code, fenced, prose, source, text};
use crate::matrix::case::NO_CURE;
use crate::record::case::CaseEntry;
use crate::report::cure;
use crate::report::table::{Evidence, Row, Table, Topic};
use crate::text::{printable, shorten};

/// How many characters of a text are shown within a line. A longer one gets a block.
const INLINE: usize = 100;

/// Where each row's section is, by the row's name.
#[derive(Default)]
pub struct Links(HashMap<String, Target>);

struct Target {
    /// Empty if the report is one page.
    page: String,
    anchor: String,
    cure_anchor: Option<String>,
}

impl Links {
    /// `slugs` has seen every heading of `page` that comes before the sections of `topic`.
    pub fn add(&mut self, page: &str, topic: &Topic<'_>, slugs: &mut Slugs) {
        for row in &topic.rows {
            let anchor = slugs.anchor(&row.name);
            let cure_anchor = row.cure.map(|_| slugs.anchor(&cure_heading(row)));
            self.0.insert(row.name.clone(), Target { page: page.to_owned(), anchor, cure_anchor });
        }
    }

    /// The id `to`, as a link from the section of `from` if the report has that case.
    fn link(&self, from: &Row<'_>, to: &str) -> String {
        let Some(Target { page, anchor, .. }) = self.0.get(to) else { return text(to) };
        let page = if *page == self.0[&from.name].page { "" } else { page };
        format!("[{}]({page}#{anchor})", text(to))
    }
}

fn cure_heading(row: &Row<'_>) -> String {
    format!("Cure for {}", row.name)
}

/// The first cell of a row.
pub fn summary(row: &Row<'_>, links: &Links) -> String {
    let cure = match (&links.0[&row.name].cure_anchor, row.case.cure.as_deref()) {
        (Some(anchor), _) => format!(" [Cure](#{anchor})."),
        (None, Some(NO_CURE)) => " No cure is known.".to_owned(),
        (None, Some(id)) => format!(" Its cure, {}, is not in these records.", text(id)),
        (None, None) => String::new(),
    };
    format!("{}: {}{cure}", links.link(row, &row.name), in_words(row.case))
}

/// For a table's cell: the case's own sentence or else its text, its stubs, and its intent.
pub fn in_words(case: &CaseEntry) -> String {
    let mut words = Vec::new();
    if let Some(about) = &case.about {
        words.push(prose(about, Within::Table));
    } else if let Some((_, run)) = case.run.first() {
        words.push(code(&shorten(run.trim(), INLINE), Within::Table));
    }
    for (program, exit) in &case.stubs {
        words.push(format!("The stub {} exits {exit}.", code(program, Within::Table)));
    }
    words.extend(case.intent.map(|intent| format!("Intended:\u{a0}{intent}.")));
    words.join(" ")
}

/// What the case runs, its sources, and its cure.
pub fn section(table: &Table<'_>, row: &Row<'_>, links: &Links) -> String {
    let mut out = format!("### {}\n\n{}", text(&row.name), texts(row.case));
    if let Some(from) = &row.case.source {
        out += &format!("Source: {}\n\n", source(from));
    }
    out += &citations(table, row);
    let Some(cure) = row.cure else { return out };
    out += &format!("#### {}\n\n", text(&cure_heading(row)));
    let about = prose(cure.about.as_deref().unwrap_or_default(), Within::Paragraph);
    out += format!("This is the case {}. {about}", links.link(row, &cure.id)).trim_end();
    out += "\n\n";
    let edits = cure::edits(table, row.case, cure);
    if edits.is_empty() {
        out += "It leaves the text as it is, and changes how the text is run.\n\n";
    }
    for edit in edits {
        let diff = diff(&edit.old, &edit.new);
        out += &format!("{}:\n\n{}", label(edit.keys, &[row.case, cure]), fenced("diff", &diff));
    }
    out
}

/// Every line of both texts, each after `-`, `+` or a space.
fn diff(old: &str, new: &str) -> String {
    // A cure may do no more than remove a carriage return or add a last, blank line.
    let both_end_a_line = [old, new].iter().all(|text| text.is_empty() || text.ends_with('\n'));
    let [old, new] = [old, new].map(|text| {
        let mut lines = Vec::from_iter(text.split('\n'));
        if both_end_a_line || text.is_empty() {
            lines.pop();
        }
        lines
    });
    let diff = TextDiff::from_slices(&old, &new);
    let lines = diff.iter_all_changes();
    lines.map(|line| format!("{}{}\n", line.tag(), printable(line.value()))).collect()
}

pub fn texts(case: &CaseEntry) -> String {
    let mut keys = IndexMap::<_, Vec<_>>::new();
    for (key, run) in case.run.iter().map(|(key, run)| (key, run)).chain(&case.files) {
        keys.entry(run.trim_end()).or_default().push(key.as_str());
    }
    let mut out = String::new();
    for (run, keys) in keys {
        let label = label(keys, &[case]);
        if run.contains('\n') || run.chars().count() > INLINE {
            out += &format!("{label}:\n\n{}", fenced("text", run));
        } else {
            out += &format!("{label}: {}\n\n", code(run, Within::Paragraph));
        }
    }
    out
}

/// What a text is for, in words that need no knowledge of a matrix's keys.
fn label(keys: Vec<&str>, cases: &[&CaseEntry]) -> String {
    let is_file = |key: &str| cases.iter().any(|case| case.files.contains_key(key));
    let name = |key: &str| match key {
        _ if is_file(key) => format!("the file {}", code(key, Within::Paragraph)),
        "all" => "every shell".to_owned(),
        "posix" => "POSIX shells".to_owned(),
        "ps" => "PowerShell".to_owned(),
        "event" | "tool" | "matcher" | "input" | "handler" | "settings" => {
            format!("the hook's {key}")
        }
        other => text(other),
    };
    match &Vec::from_iter(keys.into_iter().map(name))[..] {
        [others @ .., last] if !others.is_empty() => format!("In {} and {last}", others.join(", ")),
        only => format!("In {}", only.concat()),
    }
}

/// The sources of the row's cited values, by shell.
fn citations(table: &Table<'_>, row: &Row<'_>) -> String {
    let mut sources = IndexMap::<_, IndexSet<_>>::new();
    for entry in row.entries.iter().filter(|entry| !entry.is_unknown()) {
        if let Evidence::Cited(cited) = entry.evidence
            && let Some(from) = &cited.source
        {
            sources.entry(entry.column).or_default().insert(source(from));
        }
    }
    let sentence = |(column, sources): (usize, IndexSet<String>)| {
        let shell = text(&table.columns[column].title());
        format!("Cited for {shell}: {}\n\n", Vec::from_iter(sources).join("; "))
    };
    sources.into_iter().map(sentence).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("a\r\nb\n", "a\nb\n", "-a\\r\n+a\n b\n")]
    #[case("a", "a\n", " a\n+\n")]
    #[case("a\n", "a\n\n", " a\n+\n")]
    #[case("", "a", "+a\n")]
    fn a_diff_shows_an_invisible_edit(#[case] old: &str, #[case] new: &str, #[case] diff: &str) {
        assert_eq!(super::diff(old, new), diff);
    }
}
