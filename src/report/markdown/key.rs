//! What a reader needs in order to read some tables. It explains only what occurs in them.

use std::collections::{BTreeSet, HashSet};

use super::syntax::{Within, header, prose, row, source, text};
use crate::judge::Status;
use crate::outcome::Outcome;
use crate::record::cell::Answer;
use crate::report::loss::Loss;
use crate::report::table::{Entry, Evidence, Table, Topic};

pub const PROBE: &str =
    "`exitwith` stands for your program. All it does is exit with the code that it is given.";

type Occurs = fn(&Entry<'_>) -> bool;

const MARKS: [(Occurs, &str); 9] = [
    (|entry| entry.loss == Some(Loss::Hidden), "`!!` marks a failure that became a success."),
    (
        |entry| entry.loss == Some(Loss::Changed),
        "`!` marks a result other than the one that the text's author intended.",
    ),
    (
        |entry| cell_answer(entry).is_some_and(|answer| matches!(answer, Answer::Verdict(_))),
        "For a hook, the value says what the coding agent does: `block` stops the action, and \
        `allow` lets it go ahead.",
    ),
    (
        |entry| matches!(cell_answer(entry), Some(Answer::Outcome(Outcome::Signal(_)))),
        "The name of a signal means that the signal killed the shell.",
    ),
    (
        |entry| entry.is_unverified(),
        "`~` marks a value that was observed, but that no rule asserts.",
    ),
    (
        |entry| matches!(entry.evidence, Evidence::Observed(cell) if cell.is_red()),
        "`FAIL` marks a value that breaks the matrix's rule. An error means that the case could \
        not be checked.",
    ),
    (
        |entry| matches!(entry.evidence, Evidence::Observed(cell) if cell.status == Status::Skip),
        "`skip` means that the case did not run, because the machine lacked something that it needs.",
    ),
    (
        |entry| matches!(entry.evidence, Evidence::Cited(_)) && !entry.is_unknown(),
        "A value in *(brackets)* was not observed. It is cited from a source, which is named \
        under its case.",
    ),
    (|entry| entry.is_unknown(), "`?` means that the value is unknown."),
];

fn cell_answer(entry: &Entry<'_>) -> Option<Answer> {
    match entry.evidence {
        Evidence::Observed(cell) => cell.answer(),
        Evidence::Cited(_) => None,
    }
}

pub fn legend(topics: &[&Topic<'_>]) -> String {
    let rows = || topics.iter().flat_map(|topic| &topic.rows);
    let mut notes = Vec::new();
    if rows().flat_map(|row| row.case.texts()).any(|(_, text)| text.contains("exitwith")) {
        notes.push(PROBE);
    }
    if rows().any(|row| !row.case.stubs.is_empty()) {
        notes.push("A stub takes the place of a real program, and only exits with a fixed code.");
    }
    for (occurs, note) in MARKS {
        if rows().flat_map(|row| &row.entries).any(occurs) {
            notes.push(note);
        }
    }
    notes.push("A blank means that the case was not run on that shell by that via.");
    notes.iter().map(|note| format!("- {note}\n")).collect::<String>() + "\n"
}

pub fn shells(table: &Table<'_>, topics: &[&Topic<'_>]) -> String {
    let used: BTreeSet<_> = topics.iter().flat_map(|topic| topic.columns()).collect();
    let mut out = format!("## Shells\n\n{}", header(&["Shell", "Where its values come from"]));
    for column in used.into_iter().map(|index| &table.columns[index]) {
        let values = match column.record {
            Some(record) if record.wine => {
                format!("Observed under Wine, not on Windows, {}", record.date)
            }
            Some(record) => format!("Observed on {}, {}", column.origin(), record.date),
            None => "Cited from sources, not observed".to_owned(),
        };
        out += &row([text(&column.title()), text(&values)]);
    }
    out + "\n"
}

pub fn vias(table: &Table<'_>, topics: &[&Topic<'_>]) -> String {
    let entries = topics.iter().flat_map(|topic| &topic.rows).flat_map(|row| &row.entries);
    let used: HashSet<_> = entries.map(|entry| entry.via).collect();
    let mut items = String::new();
    for via in table.vias.iter().filter(|via| used.contains(via.name.as_str())) {
        let Some(about) = &via.about else { continue };
        items += &format!("- **{}**: {}", text(&via.name), prose(about, Within::Paragraph));
        if let Some(from) = &via.source {
            items += &format!(" Source: {}", source(from));
        }
        items.push('\n');
    }
    if items.is_empty() { items } else { format!("## Vias\n\n{items}\n") }
}
