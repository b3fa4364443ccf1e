//! For GitHub Actions: an annotation on the line of each failed claim, and a job summary.

use std::path::{self, Path};
use std::{env, slice};

use super::markdown;
use crate::error::Place;
use crate::record::{Conclusion, Record, Tally};

/// GitHub drops a step's summary that is over 1 MiB.
const SUMMARY_LIMIT: usize = 1_000_000;
const FAILURES_SHOWN: usize = 50;

/// The runner obeys a log line that starts with `::`, so users' text is only ever within one.
pub fn annotations(record: &Record) -> String {
    let mut out = String::new();
    for cell in record.cells.iter().filter(|cell| cell.is_red()) {
        let place = cell.detail.as_ref().and_then(|detail| detail.place.as_ref());
        let place = place.and_then(location).unwrap_or_default();
        out += &format!(
            "::error {place}title={}::{}\n",
            property(&cell.heading()),
            data(&cell.account().join("\n"))
        );
    }
    if out.is_empty() && record.conclusion() == Conclusion::CannotTell {
        out += "::error title=exitproof::Nothing was checked.\n";
    }
    format!("{out}{}\n", Tally::of(&record.cells))
}

/// GitHub wants a path from the root of the repository, wherever the step ran.
fn location(place: &Place) -> Option<String> {
    if !Path::new(&place.file).is_file() {
        return None;
    }
    let root =
        env::var_os("GITHUB_WORKSPACE").map(Into::into).or_else(|| env::current_dir().ok())?;
    let full = path::absolute(&place.file).ok()?;
    let file =
        full.strip_prefix(root).map_or(place.file.clone(), |path| path.display().to_string());
    Some(format!(
        "file={},line={},",
        property(&file.replace(path::MAIN_SEPARATOR, "/")),
        place.line
    ))
}

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

pub fn summary(record: &Record) -> String {
    let mut out = format!("## exitproof: {}\n\n", Tally::of(&record.cells));
    for cell in record.cells.iter().filter(|cell| cell.is_red()).take(FAILURES_SHOWN) {
        out += &markdown::block(&cell.failure());
    }
    let tables = markdown::tables(slice::from_ref(record));
    if out.len() + tables.len() < SUMMARY_LIMIT {
        out += &format!("<details><summary>Every cell</summary>\n\n{tables}</details>\n");
    }
    out
}
