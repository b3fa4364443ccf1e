//! One self-contained page. Its script draws the data, always as text and never as markup.

mod cure;
mod data;
mod opening;

use serde_json::Value;

use super::table::Table;
use crate::record::Record;
use crate::text::printable;

/// The script's modules, each after those that it imports.
const MODULES: [&str; 9] = [
    include_str!("../../templates/page/data.js"),
    include_str!("../../templates/page/dom.js"),
    include_str!("../../templates/page/address.js"),
    include_str!("../../templates/page/select.js"),
    include_str!("../../templates/page/guide.js"),
    include_str!("../../templates/page/results.js"),
    include_str!("../../templates/page/case.js"),
    include_str!("../../templates/page/filters.js"),
    include_str!("../../templates/page/main.js"),
];

pub fn render(records: &[Record]) -> String {
    let table = Table::observed(records).with_cited().without_gaps();
    let mut data = data::of(&table, records);
    tidy(&mut data);
    // In one script the modules share a scope, so they have nothing to import.
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
    format!(
        include_str!("../../templates/page.html"),
        style = include_str!("../../templates/page.css"),
        script = script,
        // Within a script element, only `<` can start anything.
        data = data.to_string().replace('<', "\\u003c"),
    )
}

/// Drops what is absent, and makes control characters visible in all that is shown.
fn tidy(value: &mut Value) {
    match value {
        Value::String(text) => {
            let line = |line: &str| Vec::from_iter(line.split('\t').map(printable)).join("\t");
            *text = Vec::from_iter(text.split('\n').map(line)).join("\n");
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            // A cure that is copied must keep its line ends.
            let shown = fields.iter_mut().filter(|(key, _)| *key != "clipboard");
            shown.for_each(|(_, field)| tidy(field));
        }
        _ => {}
    }
}
