//! Markdown, to paste into a wiki or a pull request.

use super::table::{Column, Entry, Evidence, Row, Table, Topic};
use crate::matrix::case::NO_CURE;
use crate::record::Record;
use crate::text::printable;

const LEGEND: &str = "`!` code changed, **`!!` failure became success**, `~` observed but not \
    asserted, *(brackets)* cited from a source and not observed, `?` unknown.";

/// The tables, each followed by what its cases run.
pub fn render(records: &[Record]) -> String {
    let table = Table::observed(records).with_cited().without_gaps();
    let mut out = format!("# Exit codes by shell\n\n{LEGEND}\n\n");
    let dropped = super::dropped(records);
    if !dropped.is_empty() {
        out += &format!("## Not checked\n\n{}", list(&dropped));
    }
    for topic in &table.topics {
        out += &grid(&table, topic);
        out += "<details><summary>What each case runs</summary>\n\n";
        out.extend(topic.rows.iter().map(describe));
        out += "</details>\n\n";
    }
    out += "## Shells\n\n| Shell | Values |\n|---|---|\n";
    for column in &table.columns {
        let values = match column.record {
            Some(record) if record.wine => {
                format!("observed under Wine, not on Windows, {}", record.date)
            }
            Some(record) => format!("observed on {}, {}", column.origin(), record.date),
            None => "cited from documentation and published runs, not observed".to_owned(),
        };
        out +=
            &format!("| {} {} | {} |\n", text(column.shell), text(column.version), text(&values));
    }
    out += "\n## Vias\n\n";
    for via in &table.vias {
        let about = text(via.about.as_deref().unwrap_or_default());
        out += format!("- **{}**: {about} {}", text(&via.name), source(via.source.as_deref()))
            .trim_end();
        out.push('\n');
    }
    out
}

/// The tables alone, of what was observed.
pub fn tables(records: &[Record]) -> String {
    let table = Table::observed(records).without_gaps();
    format!(
        "{LEGEND}\n\n{}",
        table.topics.iter().map(|topic| grid(&table, topic)).collect::<String>()
    )
}

fn grid(table: &Table<'_>, topic: &Topic<'_>) -> String {
    let mut out = topic.title.map(|title| format!("## {}\n\n", text(title))).unwrap_or_default();
    let columns = topic.columns();
    let usual = table.columns.first().map(Column::origin);
    out += "| Case | Via |";
    for column in columns.iter().map(|&index| &table.columns[index]) {
        let origin = Some(column.origin()).filter(|origin| {
            Some(origin) != usual.as_ref() || column.record.is_none_or(|r| r.wine)
        });
        let origin = origin.map(|origin| format!(" ({origin})")).unwrap_or_default();
        out += &format!(" {} {}{origin} |", text(column.shell), text(column.version));
    }
    out += &format!("\n|---|---|{}\n", "---|".repeat(columns.len()));
    for row in &topic.rows {
        for (number, line) in row.lines().iter().enumerate() {
            let name = if number == 0 { text(&row.name) } else { String::new() };
            out += &format!("| {name} | {} |", text(&line.vias.join(", ")));
            for column in &columns {
                out += &line
                    .entries
                    .get(column)
                    .map_or_else(|| " |".to_owned(), |e| format!(" {} |", entry(e)));
            }
            out.push('\n');
        }
    }
    out + "\n"
}

fn entry(entry: &Entry<'_>) -> String {
    let shown = entry.text().replace(' ', "\u{a0}");
    match entry.evidence {
        Evidence::Cited(cited) if cited.outcome.is_none() => shown,
        Evidence::Cited(_) => format!("*({shown})*"),
        Evidence::Observed(_) if entry.loss.is_some() => format!("**{shown}**"),
        Evidence::Observed(_) => shown,
    }
}

fn describe(row: &Row<'_>) -> String {
    let case = row.case;
    let mut words = vec![format!("**{}**", text(&row.name))];
    words.extend(case.about.as_deref().map(text));
    words.extend(case.intent.map(|intent| format!("Meant: {intent}.")));
    words.extend(case.cure.as_deref().map(|cure| match cure {
        NO_CURE => "No cure is known.".to_owned(),
        cure => format!("Cure: {}.", text(cure)),
    }));
    words.push(source(case.source.as_deref()));
    let texts = case.texts().into_iter();
    let texts =
        texts.map(|(key, text)| format!("{key}: {}", text.trim_end().replace('\n', "\n  ")));
    format!("{}\n\n{}", words.join(" ").trim_end(), block(&texts.collect::<Vec<_>>().join("\n")))
}

fn source(source: Option<&str>) -> String {
    let safe = |c: char| c.is_ascii_alphanumeric() || "-._~:/?#@!$&+,;=%".contains(c);
    match source {
        Some(url) if super::is_web_address(url) && url.chars().all(safe) => {
            format!("[Source]({url})")
        }
        Some(other) => format!("Source: {}", text(other)),
        None => String::new(),
    }
}

pub fn list(items: &[String]) -> String {
    items.iter().map(|item| format!("- {}\n", text(item))).collect::<String>() + "\n"
}

/// A fenced block that nothing in `content` can close.
pub fn block(content: &str) -> String {
    let longest = content.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    let lines: Vec<_> = content.lines().map(printable).collect();
    format!("{fence}text\n{}\n{fence}\n\n", lines.join("\n"))
}

/// One line in which nothing is markup.
fn text(plain: &str) -> String {
    let mut escaped = String::new();
    for c in printable(plain.trim()).chars() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '$' => escaped.extend(['\\', c]),
            c => escaped.push(c),
        }
    }
    escaped
}
