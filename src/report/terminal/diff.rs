//! The cells that changed between two builds.

use std::collections::HashSet;

use super::layout::{self, Field};
use super::{BAD, BOLD, FAINT, GOOD, WARY, groups, paint};
use crate::diff::{Change, Diff, Kind, programs};
use crate::record::Conclusion;
use crate::record::cell::Cell;
use crate::text::{count, printable};

pub const KINDS: [(Kind, &str, &str); 8] = [
    (Kind::Changed, "changed", "Changed: the same case gives something else"),
    (Kind::Vanished, "vanished", "Vanished: the new side lacks the shell"),
    (Kind::NowSkipped, "now skipped", "Now skipped: only the old side could run it"),
    (Kind::Unknown, "unknown", "Unknown: an error, or a timeout on both sides"),
    (
        Kind::Edited,
        "edited",
        "Edited: the case or its launch differs, so the shells are not compared",
    ),
    (Kind::Added, "added", "Added: only on the new side"),
    (Kind::Removed, "removed", "Removed: only on the old side"),
    (Kind::Skipped, "skipped", "Skipped: the old side lacked a program"),
];

/// How many cells are listed of each kind that leaves the exit status alone.
const LISTED: usize = 20;

pub fn render(diff: &Diff<'_>) -> String {
    let builds =
        diff.builds.iter().map(|(old, new)| printable(&format!("{old} → {new}")).into_owned());
    let mut out: String = builds.map(|line| paint(BOLD, line) + "\n").collect();
    let mut counts = vec![format!("{} unchanged", diff.unchanged)];
    for (kind, word, heading) in KINDS {
        let total = diff.count(kind);
        if total == 0 && kind != Kind::Changed {
            continue;
        }
        counts.push(format!("{total} {word}"));
        if total > 0 {
            out += &format!("\n{heading}\n{}", list(diff, kind));
        }
    }
    let counts = counts.join(", ");
    let last = match diff.conclusion() {
        Conclusion::Differs => paint(BAD, counts),
        _ if diff.unchanged == 0 => {
            paint(WARY, format!("The two sides share no cell that could be compared: {counts}"))
        }
        _ if diff.is_partial() => paint(WARY, format!("{}: {counts}", share(diff))),
        _ => paint(GOOD, counts),
    };
    format!("{out}\n{last}\n")
}

/// "Only 1 of 6 cells could be compared".
pub fn share(diff: &Diff<'_>) -> String {
    format!("Only {} of {} could be compared", diff.compared(), count(diff.total(), "cell"))
}

fn list(diff: &Diff<'_>, kind: Kind) -> String {
    let changes: Vec<_> = diff.changes.iter().filter(|change| change.kind == kind).collect();
    let limit = match kind {
        Kind::Vanished => return by_build(&changes),
        Kind::Changed | Kind::NowSkipped | Kind::Unknown => usize::MAX,
        Kind::Edited | Kind::Added | Kind::Removed | Kind::Skipped => LISTED,
    };
    let cells = diff.changes.iter().flat_map(|change| change.new.or(change.old));
    let several =
        diff.builds.len() > 1 || cells.map(|cell| &cell.shell).collect::<HashSet<_>>().len() > 1;
    let rows = changes.iter().take(limit).map(|change| {
        let via = match change.new.or(change.old) {
            Some(cell) if several => format!("{} {}", cell.shell, change.via),
            _ => change.via.to_owned(),
        };
        vec![
            Field::plain(&format!("  {}", change.case)),
            Field::new(&via, FAINT),
            Field::new(&sides(change), if kind == Kind::Changed { BAD } else { FAINT }),
        ]
    });
    let table = layout::table(&rows.collect::<Vec<_>>());
    match changes.len().saturating_sub(limit) {
        0 => table,
        more => format!("{table}  … and {more} more. --format json lists them all.\n"),
    }
}

fn by_build(changes: &[&Change<'_>]) -> String {
    let builds = groups(changes.iter().filter_map(|change| change.old), |cell| cell.build());
    let row = |cells: &Vec<&Cell>| {
        let build = Field::plain(&format!("  {}", cells[0].build()));
        vec![build, Field::new(&count(cells.len(), "cell"), FAINT)]
    };
    layout::table(&builds.iter().map(row).collect::<Vec<_>>())
}

/// "2 → 0", and then the programs that ran on one side only.
pub fn sides(change: &Change<'_>) -> String {
    let (Some(old), Some(new)) = (change.old, change.new) else {
        return change.old.or(change.new).map(describe).unwrap_or_default();
    };
    let mut words = vec![format!("{} → {}", describe(old), describe(new))];
    if old.answer().is_some() && new.answer().is_some() {
        for (program, outcome) in programs(old).difference(&programs(new)) {
            if new.ran.iter().any(|ran| ran.program == *program) {
                words.push(format!("{program} no longer {}", outcome.phrase()));
            } else {
                words.push(format!("{program} did not run"));
            }
        }
        for (program, outcome) in programs(new).difference(&programs(old)) {
            words.push(format!("{program} now ran and {}", outcome.phrase()));
        }
    }
    words.dedup();
    let words = words.join(", ");
    match new.mishap().filter(|_| change.kind == Kind::Unknown && new.answer().is_some()) {
        Some(mishap) => format!("{words}, but {mishap}"),
        None => words,
    }
}

fn describe(cell: &Cell) -> String {
    match (cell.verdict, cell.outcome()) {
        (Some(verdict), Some(outcome)) => format!("{verdict} ({outcome})"),
        (None, None) if !cell.problems.is_empty() => {
            format!("{}: {}", cell.status, cell.problems.join(", "))
        }
        _ => cell.value(),
    }
}
