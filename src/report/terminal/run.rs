//! The report of a run: failures, a summary by shell, then as much of the grid as is useful.

use std::slice;

use super::layout::{self, Field};
use super::{BAD, BOLD, FAINT, GOOD, LOSSES, WARY, grid, paint};
use crate::record::{Conclusion, Record, Tally};
use crate::report::table::{Entry, Table};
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
    let mut legend = Vec::new();
    if entries().any(|entry| entry.loss.is_some()) {
        legend.push(LOSSES);
    }
    if entries().any(Entry::is_unverified) {
        legend.push("~ unverified");
    }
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
        let account = cell.account().join("\n  ");
        out += &format!("{}\n  {account}\n\n", paint(BAD, cell.headline()));
    }
    match red.count() {
        0 => out,
        more => format!("{out}… and {more} more. --format json lists them all.\n\n"),
    }
}

/// What did not run, and the counts.
pub(super) fn ending(record: &Record, width: usize) -> String {
    let mut out = String::new();
    for gap in record.gaps() {
        if gap.is_error(record) {
            out += &format!("{} {gap}\n", paint(BAD, "error:"));
        } else {
            out += &layout::wrap(&gap.to_string(), "", width);
        }
    }

    let tally = Tally::of(&record.cells);
    let last = match record.conclusion() {
        Conclusion::Holds => paint(GOOD, tally),
        Conclusion::CannotTell if !record.checks_something() => {
            paint(WARY, format!("Nothing was checked: {tally}"))
        }
        _ => paint(BAD, tally),
    };
    format!("{out}{last}\n")
}
