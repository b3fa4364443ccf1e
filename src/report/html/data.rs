//! What the page's script reads. `templates/page/data.js` has its types.

use std::ptr;

use serde_json::{Value, json};

use super::{cure, opening};
use crate::matrix::DEFAULT_PATH;
use crate::os::Os;
use crate::plan::HOSTS_CHOICE;
use crate::record::Record;
use crate::record::cell::command;
use crate::report::table::{Column, Entry, Evidence, Row, Table};
use crate::report::{dropped, is_web_address};

/// What a record of the built-in catalogue has as its matrix.
const BUILTIN: &str = "builtin";

pub fn of(table: &Table<'_>, records: &[Record]) -> Value {
    let vias = table
        .vias
        .iter()
        .map(|via| json!({ "name": via.name, "about": via.about, "source": source(&via.source) }));
    let case = |row: &Row<'_>| {
        let entries = row.entries.iter().map(|one| entry(table, records, row, one));
        json!({
            "id": row.name,
            "key": [&row.case.id, &row.case.hash],
            "about": row.case.about,
            "intent": row.case.intent.map(|intent| intent.to_string()),
            "cure": cure::of(table, row),
            "source": source(&row.case.source),
            "texts": row.case.texts(),
            "stubs": row.case.stubs,
            "entries": Vec::from_iter(entries),
        })
    };
    let topics = table.topics.iter().map(
        |topic| json!({ "title": topic.title, "cases": Vec::from_iter(topic.rows.iter().map(case)) }),
    );
    json!({
        "opening": opening::of(table),
        "columns": Vec::from_iter(table.columns.iter().map(|one| column(table, one))),
        "vias": Vec::from_iter(vias),
        "topics": Vec::from_iter(topics),
        "gaps": dropped(records),
    })
}

fn column(table: &Table<'_>, column: &Column<'_>) -> Value {
    json!({
        "shell": column.shell,
        "version": column.version,
        "title": column.title(),
        "origin": column.origin(),
        "date": column.record.map(|record| &record.date),
        "dialect": table.dialects.get(column.shell),
        "labels": column.labels,
        "path": placeholder(column),
    })
}

fn entry(table: &Table<'_>, records: &[Record], row: &Row<'_>, entry: &Entry<'_>) -> Value {
    let (kind, note, cited_from) = match entry.evidence {
        Evidence::Observed(cell) if cell.is_red() => {
            ("failed", Some(cell.account().join("; ")), None)
        }
        Evidence::Observed(cell) => {
            ("observed", cell.why.clone().or(cell.problems.first().cloned()), None)
        }
        Evidence::Cited(cited) if cited.outcome.is_some() => ("cited", None, source(&cited.source)),
        Evidence::Cited(_) => ("unknown", None, None),
    };
    json!({
        "column": entry.column,
        "via": entry.via,
        "kind": kind,
        "value": entry.value(),
        "text": entry.text(),
        "loss": entry.loss,
        "note": note,
        "source": cited_from,
        "repeat": repeat(&table.columns[entry.column], records, row, entry),
    })
}

/// The command that runs the cell of `entry`, on its own build and from its own matrix.
fn repeat(column: &Column<'_>, records: &[Record], row: &Row<'_>, entry: &Entry<'_>) -> String {
    let holds = |record: &&Record| match entry.evidence {
        Evidence::Observed(cell) => record.cells.as_ptr_range().contains(&ptr::from_ref(cell)),
        Evidence::Cited(_) => record.cases.as_ptr_range().contains(&ptr::from_ref(row.case)),
    };
    let matrix = records.iter().find(holds).and_then(|record| record.matrix.as_deref());
    let shell = match placeholder(column) {
        Some(path) => Some(format!("{}={path}", column.shell)),
        None if column.shell == HOSTS_CHOICE => None,
        None => Some(column.shell.to_owned()),
    };
    let matrix = matrix.filter(|path| ![DEFAULT_PATH, BUILTIN].contains(path));
    command(os(column), &row.case.id, entry.via, shell.as_deref(), matrix)
}

/// Stands for the path of an observed build, which no record holds. A shell's name alone would
/// run whichever build the reader has, and that can give another code.
fn placeholder(column: &Column<'_>) -> Option<String> {
    if column.record.is_none() || column.shell == HOSTS_CHOICE {
        return None;
    }
    let name = column.title().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-");
    Some(match os(column) {
        Os::Windows => format!(r"C:\path\to\{name}.exe"),
        _ => format!("/path/to/{name}"),
    })
}

fn os(column: &Column<'_>) -> Os {
    column.record.map_or(Os::Windows, |record| record.os.unwrap_or(Os::Linux))
}

fn source(source: &Option<String>) -> Option<Value> {
    source.as_ref().map(|text| json!({ "text": text, "isLink": is_web_address(text) }))
}
