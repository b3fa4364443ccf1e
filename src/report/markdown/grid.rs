//! One topic as a table of cases against shells.

use super::syntax::{header, row, text};
use crate::report::table::{Column, Entry, Evidence, Line, Row, Table, Topic};

/// `describe` writes the first cell of a case.
pub fn render(
    table: &Table<'_>,
    topic: &Topic<'_>,
    describe: impl Fn(&Row<'_>) -> String,
) -> String {
    let lines: Vec<_> = topic.rows.iter().map(Row::lines).collect();
    let columns = topic.columns();
    // Builds of one shell share a column where they all agree, which keeps the table narrow.
    let agree = |&left: &usize, &right: &usize| {
        let identity = |index: usize| {
            let column = &table.columns[index];
            (column.shell, column.origin(), column.run)
        };
        identity(left) == identity(right)
            && table.columns[left].run == 1
            && lines.iter().flatten().all(|line| value(line, left) == value(line, right))
    };
    let groups: Vec<_> = columns.chunk_by(agree).collect();

    let mut titles = vec!["Case".to_owned(), "Via".to_owned()];
    titles.extend(groups.iter().map(|group| title(table, group)));
    let mut out = header(&titles);
    for (case, lines) in topic.rows.iter().zip(&lines) {
        for (number, line) in lines.iter().enumerate() {
            let first = if number == 0 { describe(case) } else { String::new() };
            let mut cells = vec![first, text(&line.vias.join(", "))];
            cells.extend(groups.iter().map(|group| value(line, group[0])));
            out += &row(cells);
        }
    }
    out + "\n"
}

/// "bash 5.2.15, 5.3.15", and where its values come from unless most come from there.
fn title(table: &Table<'_>, group: &[usize]) -> String {
    let first = &table.columns[group[0]];
    let mut title = first.title();
    for &index in &group[1..] {
        title += &format!(", {}", table.columns[index].version);
    }
    let usual = table.columns.first().map(Column::origin);
    if first.record.is_none_or(|record| record.wine) || Some(first.origin()) != usual {
        title += &format!(" ({})", first.origin());
    }
    text(&title)
}

fn value(line: &Line<'_>, column: usize) -> String {
    line.entries.get(&column).map(marked).unwrap_or_default()
}

fn marked(entry: &Entry<'_>) -> String {
    let shown = entry.text().replace(' ', "\u{a0}");
    match entry.evidence {
        _ if entry.is_unknown() => shown,
        Evidence::Cited(_) => format!("*({shown})*"),
        Evidence::Observed(_) if entry.loss.is_some() => format!("**{shown}**"),
        Evidence::Observed(_) => shown,
    }
}
