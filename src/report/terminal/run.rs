//! The report of a run: failures, a summary by shell, then as much of the grid as is useful.

use std::slice;

use super::layout::{self, Field};
use super::{BAD, BOLD, FAINT, GOOD, LOSSES, WARY, grid, groups, paint};
use crate::judge::Status;
use crate::record::{Conclusion, Record, Tally};
use crate::report::table::Table;
use crate::text::{count, printable};

const FAILURES_SHOWN: usize = 50;

#[derive(Clone, Copy, PartialEq)]
pub enum Grid {
    None,
    /// All of it up to this many cases, and beyond that the first topic.
    UpTo(usize),
}

pub fn render(record: &Record, grid: Grid, width: usize) -> String {
    let mut out = failures(record);
    let table = Table::observed(slice::from_ref(record)).without_gaps();
    let limit = if let Grid::UpTo(limit) = grid { limit } else { 0 };
    let cases: usize = table.topics.iter().map(|topic| topic.rows.len()).sum();
    let shown = if cases <= limit { &table.topics[..] } else { &table.topics[..1] };
    let shown: Vec<_> = shown.iter().filter(|topic| topic.rows.len() <= limit).collect();

    if cases > limit || record.shells.len() > 2 {
        let rows = record.shells.iter().map(|shell| {
            let tally = Tally::of(record.cells.iter().filter(|cell| shell.ran(cell)));
            vec![Field::new(&shell.title(), BOLD), Field::plain(&tally.to_string())]
        });
        out += &(layout::table(&rows.collect::<Vec<_>>()) + "\n");
    }
    for topic in &shown {
        out.extend(topic.title.map(|title| paint(BOLD.underline(), printable(title)) + "\n"));
        out += &(grid::render(&table, topic, width) + "\n");
    }
    let entries = || shown.iter().flat_map(|topic| &topic.rows).flat_map(|row| &row.entries);
    let losses = entries().any(|entry| entry.loss.is_some()).then_some(LOSSES);
    let unverified = entries().any(|entry| entry.text().ends_with('~')).then_some("~ unverified");
    let legend: Vec<_> = losses.into_iter().chain(unverified).collect();
    if !legend.is_empty() {
        out += &(paint(FAINT, legend.join("   ")) + "\n\n");
    }
    let hidden = cases - shown.iter().map(|topic| topic.rows.len()).sum::<usize>();
    if hidden > 0 && grid != Grid::None {
        let hint = format!(
            "Not shown: {}. Add --grid, or select with a filter or --topic.",
            count(hidden, "case")
        );
        out += &layout::wrap(&hint, "", width);
    }
    out + &ending(record, width)
}

pub(super) fn failures(record: &Record) -> String {
    let mut red = record.cells.iter().filter(|cell| cell.is_red());
    let mut out = String::new();
    for cell in red.by_ref().take(FAILURES_SHOWN) {
        let failure = cell.failure();
        let (heading, account) = failure.split_once('\n').unwrap_or((&failure, ""));
        out += &format!("{}\n{account}\n\n", paint(BAD, heading));
    }
    match red.count() {
        0 => out,
        more => format!("{out}… and {more} more. --format json lists them all.\n\n"),
    }
}

/// What did not run, and the counts.
pub(super) fn ending(record: &Record, width: usize) -> String {
    let mut notes = Vec::new();
    let refusals = record.absent.iter().filter_map(|shell| shell.refusal.as_ref());
    notes.extend(refusals.map(|why| format!("Refused: {why}")));
    let missing: Vec<_> = record.absent.iter().filter(|shell| shell.refusal.is_none()).collect();
    if !missing.is_empty() {
        let names: Vec<_> = missing.iter().map(|shell| &*shell.name).collect();
        notes.push(format!("Not found: {}", names.join(", ")));
    }
    let idle =
        record.shells.iter().filter(|shell| !record.cells.iter().any(|cell| shell.ran(cell)));
    notes.extend(idle.map(|shell| format!("No selected case runs on {}", shell.title())));
    let skipped = record.cells.iter().filter(|cell| cell.status == Status::Skip);
    for same in groups(skipped, |cell| &cell.problems) {
        notes.push(format!(
            "Skipped {}: {}",
            count(same.len(), "cell"),
            same[0].problems.join(", ")
        ));
    }
    let out: String = notes.iter().map(|note| layout::wrap(note, "", width)).collect();

    let tally = Tally::of(&record.cells);
    let last = match record.conclusion() {
        Conclusion::Holds => paint(GOOD, tally),
        Conclusion::CannotTell if !record.cells.iter().any(|cell| cell.is_red()) => {
            paint(WARY, format!("Nothing was checked: {tally}"))
        }
        _ => paint(BAD, tally),
    };
    format!("{out}{last}\n")
}
