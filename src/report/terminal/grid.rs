//! The grid of one topic, in the first shape that fits the terminal.

use indexmap::IndexSet;

use super::layout::{self, Field};
use super::{BAD, BOLD, FAINT, groups, style_of};
use crate::record::cell::build_title;
use crate::report::table::{Entry, Evidence, Table, Topic};

pub fn render(table: &Table<'_>, topic: &Topic<'_>, width: usize) -> String {
    let wide = by_shell_and_via(table, topic);
    if layout::fits(&wide, width) {
        return layout::table(&wide);
    }
    // Shells that agree on the whole topic share a column.
    let values = |&column: &usize| {
        let rows =
            topic.rows.iter().map(|row| row.entries.iter().filter(|entry| entry.column == column));
        rows.map(|own| own.map(|entry| (entry.via, entry.text())).collect::<Vec<_>>())
            .collect::<Vec<_>>()
    };
    let mut columns = &groups(topic.columns(), values)[..];
    let mut bands = Vec::new();
    while !columns.is_empty() {
        let fitting =
            |count: &usize| layout::fits(&by_shell(table, topic, &columns[..*count]), width);
        let (band, rest) = columns.split_at((1..=columns.len()).rev().find(fitting).unwrap_or(1));
        bands.push(layout::table(&by_shell(table, topic, band)));
        columns = rest;
    }
    bands.join("\n")
}

/// A line for each case, and a column for each via of each shell.
fn by_shell_and_via(table: &Table<'_>, topic: &Topic<'_>) -> Vec<Vec<Field>> {
    let entries =
        topic.rows.iter().flat_map(|row| &row.entries).map(|entry| (entry.column, entry.via));
    let mut slots: IndexSet<_> = entries.collect();
    slots.sort_by_key(|&(column, via)| {
        (column, table.vias.iter().position(|v| v.name == via).unwrap_or(usize::MAX))
    });

    let (mut shells, mut vias) = (vec![Field::default()], vec![Field::default()]);
    for (at, &(index, via)) in slots.iter().enumerate() {
        let column = &table.columns[index];
        let first = at == 0 || slots[at - 1].0 != index;
        let title = build_title(column.shell, column.version);
        shells.push(if first { Field::new(&title, BOLD).spilling() } else { Field::default() });
        vias.push(Field::new(
            column.labels.and_then(|labels| labels.get(via)).map_or(via, |l| l),
            FAINT,
        ));
    }
    let rows = topic.rows.iter().map(|row| {
        let find = |slot: &(usize, &str)| {
            row.entries.iter().find(|entry| (entry.column, entry.via) == *slot)
        };
        std::iter::once(Field::plain(&row.name)).chain(slots.iter().map(find).map(field)).collect()
    });
    [shells, vias].into_iter().chain(rows).collect()
}

/// A column for each group of shells, and under each case a line for the vias that agree.
fn by_shell(table: &Table<'_>, topic: &Topic<'_>, columns: &[Vec<usize>]) -> Vec<Vec<Field>> {
    let name = |index: usize| {
        let column = &table.columns[index];
        let builds = table.columns.iter().filter(|other| other.shell == column.shell).count();
        if builds > 1 { build_title(column.shell, column.version) } else { column.shell.to_owned() }
    };
    let height = columns.iter().map(Vec::len).max().unwrap_or(0);
    let mut rows: Vec<Vec<Field>> = Vec::new();
    for line in 0..height {
        let names = columns
            .iter()
            .map(|group| (line + group.len()).checked_sub(height).map(|at| name(group[at])));
        let names = names.map(|name| Field::new(&name.unwrap_or_default(), BOLD));
        rows.push(std::iter::once(Field::default()).chain(names).collect());
    }
    for row in &topic.rows {
        let lines = row.lines();
        let named_vias = lines.len() > 1
            || lines.iter().any(|line| line.vias.len() == 1 && line.vias != ["command"]);
        let mut lines = lines
            .iter()
            .filter(|line| columns.iter().any(|c| line.entries.contains_key(&c[0])))
            .peekable();
        if named_vias && lines.peek().is_some() {
            rows.push(vec![Field::plain(&row.name).spilling()]);
        }
        for line in lines {
            let labels = match named_vias {
                true => layout::wrap(&line.vias.join(", "), "  ", 32)
                    .lines()
                    .map(|l| Field::new(l, FAINT))
                    .collect(),
                false => vec![Field::plain(&row.name)],
            };
            let mut values = Some(columns.iter().map(|group| field(line.entries.get(&group[0]))));
            for label in labels {
                rows.push(
                    std::iter::once(label).chain(values.take().into_iter().flatten()).collect(),
                );
            }
        }
    }
    rows
}

fn field(entry: Option<&Entry<'_>>) -> Field {
    entry.map_or_else(Field::default, |entry| match entry.evidence {
        Evidence::Observed(cell) if cell.is_red() => Field::new(&entry.text(), BAD.invert()),
        _ => Field::new(&entry.text(), style_of(entry.loss)),
    })
}
