//! The cells that changed between two builds.

use super::layout::{self, Field};
use super::{BAD, BOLD, FAINT, GOOD, WARY, paint};
use crate::diff::{Change, Diff, Kind};
use crate::record::Conclusion;
use crate::record::cell::Cell;
use crate::text::printable;

const KINDS: [(Kind, &str, &str); 6] = [
    (Kind::Changed, "changed", "Changed: the same case gives something else"),
    (Kind::Unknown, "unknown", "Unknown: an error on one side, or a timeout on both"),
    (Kind::Edited, "edited", "Edited: the case or its via differs, so the shells are not compared"),
    (Kind::Added, "added", "Added: only on the new side"),
    (Kind::Removed, "removed", "Removed: only on the old side"),
    (Kind::Skipped, "skipped", "Skipped: a program was missing"),
];

/// How many cells are listed of each kind that is no change of the shell.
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
        let limit = if kind == Kind::Changed { total } else { total.min(LISTED) };
        let changes = diff.changes.iter().filter(|change| change.kind == kind).take(limit);
        let rows: Vec<_> = changes.map(|change| row(change, diff.builds.len() > 1)).collect();
        if !rows.is_empty() {
            out += &format!("\n{heading}\n{}", layout::table(&rows));
        }
        if total > limit {
            out += &format!("  … and {} more. --format json lists them all.\n", total - limit);
        }
    }
    let counts = counts.join(", ");
    let last = match diff.conclusion() {
        Conclusion::Holds => paint(GOOD, counts),
        Conclusion::Differs => paint(BAD, counts),
        Conclusion::CannotTell if diff.unchanged == 0 => {
            paint(WARY, format!("The two sides share no cell: {counts}"))
        }
        Conclusion::CannotTell => paint(WARY, counts),
    };
    format!("{out}\n{last}\n")
}

fn row(change: &Change<'_>, name_shell: bool) -> Vec<Field> {
    let shell =
        change.new.or(change.old).filter(|_| name_shell).map(|cell| format!("{} ", cell.shell));
    let describe = |cell: &Cell, other: Option<&Cell>| {
        let mut words =
            vec![cell.answer().map_or_else(|| cell.status.to_string(), |a| a.to_string())];
        words.extend(cell.problems.iter().cloned());
        if words.len() == 1
            && cell.ran.is_empty()
            && other.is_some_and(|other| !other.ran.is_empty())
        {
            words.push("exitwith did not run".to_owned());
        }
        words.join(", ")
    };
    let sides = [(change.old, change.new), (change.new, change.old)];
    let sides: Vec<_> =
        sides.into_iter().filter_map(|(cell, other)| Some(describe(cell?, other))).collect();
    vec![
        Field::plain(&format!("  {}", change.case)),
        Field::new(&format!("{}{}", shell.unwrap_or_default(), change.via), FAINT),
        Field::new(&sides.join(" → "), if change.kind == Kind::Changed { BAD } else { FAINT }),
    ]
}
