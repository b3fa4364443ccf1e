//! Which column of a table holds each build of each record.

use std::collections::HashMap;

use super::table::Column;
use crate::record::Record;

/// Keeps related shells together, whatever the order of the files.
const DIALECTS: [&str; 6] = ["posix", "fish", "csh", "nu", "ps", "cmd"];

/// The index of a column, by the index of a record and the name and version of a shell.
pub type Places<'r> = HashMap<(usize, &'r str, &'r str), usize>;

/// Records of one build share a column only if they agree, so that no result hides another.
pub fn of(records: &[Record]) -> (Vec<Column<'_>>, Places<'_>) {
    let mut builds = Vec::new();
    for (index, record) in records.iter().enumerate() {
        builds.extend(record.shells.iter().map(|shell| (index, record, shell)));
    }
    builds.sort_by_key(|(.., shell)| {
        DIALECTS.iter().position(|dialect| *dialect == shell.dialect).unwrap_or(DIALECTS.len())
    });

    let mut columns: Vec<(Column<'_>, HashMap<_, _>)> = Vec::new();
    let mut places = Places::new();
    for (index, record, shell) in builds {
        let cells = record.cells.iter().filter(|cell| shell.ran(cell));
        let results: HashMap<_, _> = cells
            .map(|cell| ((&cell.case, &cell.hash, &cell.via), (cell.answer(), cell.status)))
            .collect();
        let is_same_build = |column: &Column<'_>| {
            (column.shell, column.version) == (&shell.name, &shell.version)
                && column.record.is_some_and(|own| (own.os, own.wine) == (record.os, record.wine))
        };
        let agreeing = columns.iter().position(|(column, known)| {
            is_same_build(column)
                && results.iter().all(|(key, new)| known.get(key).is_none_or(|old| old == new))
        });
        let place = agreeing.unwrap_or_else(|| {
            let column = Column {
                shell: &shell.name,
                version: &shell.version,
                on_windows: None,
                run: 1 + columns.iter().filter(|(column, _)| is_same_build(column)).count(),
                record: None,
                labels: Some(&shell.labels),
            };
            columns.push((column, HashMap::new()));
            columns.len() - 1
        });
        let (column, known) = &mut columns[place];
        column.record = Some(record);
        known.extend(results);
        places.insert((index, &shell.name, &shell.version), place);
    }
    (columns.into_iter().map(|(column, _)| column).collect(), places)
}
