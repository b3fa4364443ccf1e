//! The answer with which the catalogue's page opens: the founding table, in three sentences.
//!
//! The sentences are fixed, so they are shown only where the records bear out each of them.

use serde_json::{Value, json};

use crate::report::table::{Entry, Row, Table};
use crate::version::Version;

const TOPIC: &str = "The founding rows";

/// Backticks mark code.
const SENTENCES: [&str; 3] = [
    "When a program exits 2, bash passes the 2 on, but PowerShell reports 1 under `-Command` and 0 under `-File`.",
    "If anything is printed afterwards, both report 0, so the failure looks like a success.",
    "Ending with `exit $LASTEXITCODE` keeps the 2, but gives 0 if the program is missing, unless you set that variable first.",
];

/// The shell, the via, and what the shell calls the via.
const COLUMNS: [(&str, &str, &str); 5] = [
    ("bash", "command", "-c"),
    ("pwsh", "command", "-Command"),
    ("pwsh", "file", "-File"),
    ("powershell", "command", "-Command"),
    ("powershell", "file", "-File"),
];

/// The case, its label, and what the sentences say of each column.
const ROWS: [(&str, &str, [&str; 5]); 5] = [
    ("program-exits-2", "A program exits 2", ["2", "1", "0", "1", "0"]),
    ("program-then-output", "Then something is printed", ["0", "0", "0", "0", "0"]),
    ("program-code-relayed", "Its code is passed to exit", ["2", "2", "2", "2", "2"]),
    ("relay-program-missing", "The same, with no program", ["", "0", "0", "0", "0"]),
    ("relay-preset", "The same, with 2 set first", ["", "2", "2", "2", "2"]),
];

pub fn of(table: &Table<'_>) -> Option<Value> {
    let topic = table.topics.iter().find(|topic| topic.title == Some(TOPIC))?;
    let mut rows = Vec::new();
    for (id, label, claims) in ROWS {
        let row = topic.rows.iter().find(|row| row.name == id)?;
        let is_borne_out = COLUMNS.iter().zip(claims).all(|(&(shell, via, _), claim)| {
            let values = Vec::from_iter(entries(table, row, shell, via).map(Entry::value));
            claim.is_empty() || (!values.is_empty() && values.iter().all(|value| value == claim))
        });
        if !is_borne_out {
            return None;
        }
        rows.push((row, label));
    }
    let columns = COLUMNS.map(|(shell, via, label)| {
        let builds = entries(table, rows[0].0, shell, via).map(|entry| entry.column);
        let newest = builds
            .max_by_key(|&column| Version::new(table.columns[column].version).numbers().cloned());
        json!({ "column": newest, "via": via, "label": label })
    });
    let rows = rows.iter().map(|(row, label)| json!({ "id": row.name, "label": label }));
    Some(json!({ "sentences": SENTENCES, "columns": columns, "rows": Vec::from_iter(rows) }))
}

fn entries<'t>(
    table: &'t Table<'_>,
    row: &'t Row<'t>,
    shell: &'t str,
    via: &'t str,
) -> impl Iterator<Item = &'t Entry<'t>> {
    row.entries.iter().filter(move |entry| {
        let column = &table.columns[entry.column];
        // The sentences do not speak of Git Bash.
        entry.via == via && column.shell == shell && column.on_windows.is_none()
    })
}
