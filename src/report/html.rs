//! One self-contained page. Its script draws the data, always as text and never as markup.

use serde_json::{Value, json};

use super::table::{Entry, Evidence, Row, Table};
use crate::os::Os;
use crate::plan::HOSTS_CHOICE;
use crate::record::Record;
use crate::text::printable;

pub fn render(records: &[Record]) -> String {
    let table = Table::observed(records).with_cited().without_gaps();
    let columns = table.columns.iter().map(|column| {
        json!({
            "shell": column.shell,
            "version": column.version,
            "origin": column.origin(),
            "date": column.record.map(|record| &record.date),
        })
    });
    let vias = table
        .vias
        .iter()
        .map(|via| json!({ "name": via.name, "about": via.about, "source": source(&via.source) }));
    let topics = table.topics.iter().map(|topic| {
        json!({ "title": topic.title, "cases": Vec::from_iter(topic.rows.iter().map(|row| case(&table, row))) })
    });
    let mut data = json!({
        "columns": Vec::from_iter(columns),
        "vias": Vec::from_iter(vias),
        "topics": Vec::from_iter(topics),
    });
    tidy(&mut data);
    let page = format!(
        include_str!("../../templates/page.html"),
        style = include_str!("../../templates/page.css"),
        script = include_str!("../../templates/page.js"),
        // Within a script element, only `<` can start anything.
        data = data.to_string().replace('<', "\\u003c"),
    );
    page.replacen("<footer>", &format!("<footer>{}", not_checked(records)), 1)
}

fn not_checked(records: &[Record]) -> String {
    let escape = |text: &String| text.replace('&', "&amp;").replace('<', "&lt;");
    let items: String =
        super::dropped(records).iter().map(|gap| format!("<li>{}</li>", escape(gap))).collect();
    if items.is_empty() {
        return items;
    }
    format!("\n  <h2>Not checked</h2>\n  <ul>{items}</ul>")
}

fn case(table: &Table<'_>, row: &Row<'_>) -> Value {
    let case = row.case;
    json!({
        "id": row.name,
        "about": case.about,
        "intent": case.intent.map(|intent| intent.to_string()),
        "cure": case.cure,
        "source": source(&case.source),
        "texts": case.texts(),
        "entries": Vec::from_iter(row.entries.iter().map(|one| entry(table, row, one))),
    })
}

fn entry(table: &Table<'_>, row: &Row<'_>, entry: &Entry<'_>) -> Value {
    let column = &table.columns[entry.column];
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
    let os = column.record.and_then(|record| record.os).unwrap_or(Os::Windows);
    let shell = Some(column.shell).filter(|shell| *shell != HOSTS_CHOICE);
    json!({
        "column": entry.column,
        "via": entry.via,
        "kind": kind,
        "value": entry.value(),
        "text": entry.text(),
        "loss": entry.loss,
        "note": note,
        "source": cited_from,
        "repeat": crate::record::cell::command(os, &row.case.id, entry.via, shell, None),
    })
}

fn source(source: &Option<String>) -> Option<Value> {
    source.as_ref().map(|text| json!({ "text": text, "isLink": super::is_web_address(text) }))
}

/// Drops what is absent, and makes control characters visible.
fn tidy(value: &mut Value) {
    match value {
        Value::String(text) => {
            *text = text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(tidy);
        }
        _ => {}
    }
}
