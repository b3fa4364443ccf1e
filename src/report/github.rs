//! For GitHub Actions: an annotation on the line of each failed claim, and a job summary.

use std::path::{self, Path};
use std::{env, slice};

use super::markdown;
use crate::error::Place;
use crate::record::cell::Cell;
use crate::record::gap::Gap;
use crate::record::{Record, Tally};
use crate::text::{printable, shorten};

/// GitHub drops a step's summary that is over 1 MiB.
const SUMMARY_LIMIT: usize = 1_000_000;
const FAILURES_SHOWN: usize = 50;

/// GitHub keeps this many annotations of a step for each level, and this many characters of each.
const ANNOTATION_LIMIT: usize = 10;
const MESSAGE_LIMIT: usize = 4096;

pub(super) struct Annotation {
    pub place: Option<Place>,
    pub title: String,
    pub lines: Vec<String>,
}

/// The runner obeys a log line that starts with `::`, so users' text never starts one.
pub fn annotations(record: &Record) -> String {
    let (serious, notes): (Vec<_>, Vec<_>) =
        record.gaps().into_iter().partition(|gap| gap.is_error(record));
    let red = record.cells.iter().filter(|cell| cell.is_red());
    let mut errors: Vec<_> = red.map(Annotation::of_cell).collect();
    errors.extend(serious.iter().map(Annotation::of_gap));
    if !record.checks_something() {
        errors.push(Annotation::general(vec!["Nothing was checked.".to_owned()]));
    }

    let mut out = commands("error", errors);
    if !notes.is_empty() {
        let lines = notes.iter().map(Gap::to_string).collect();
        out += &Annotation::general(lines).command("warning");
    }
    format!("{out}{}\n", Tally::of(&record.cells))
}

/// As many annotations as GitHub keeps of one level. The rest are lines of the log.
pub(super) fn commands(level: &str, mut annotations: Vec<Annotation>) -> String {
    let mut out = String::new();
    if annotations.len() > ANNOTATION_LIMIT {
        let rest = annotations.split_off(ANNOTATION_LIMIT - 1);
        let mut lines = vec![format!("{} more, which the log lists:", rest.len())];
        lines.extend(rest.iter().map(|one| {
            let place = one.place.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
            printable(&format!("{}: {}{place}", one.title, one.lines[0])).into_owned()
        }));
        // The runner obeys the older `##[` anywhere in a line.
        out.extend(lines[1..].iter().map(|line| format!("- {}\n", line.replace("##[", "## ["))));
        annotations.push(Annotation::general(lines));
    }
    out.extend(annotations.iter().map(|one| one.command(level)));
    out
}

impl Annotation {
    pub fn general(lines: Vec<String>) -> Self {
        Self { place: None, title: "exitproof".to_owned(), lines }
    }

    fn of_cell(cell: &Cell) -> Self {
        let place = cell.detail.as_ref().and_then(|detail| detail.place.clone());
        Self { place, title: cell.heading(), lines: cell.account() }
    }

    fn of_gap(gap: &Gap<'_>) -> Self {
        let place = match gap {
            Gap::Flaw(flaw) => Some(Place { file: flaw.file.clone(), line: flaw.line }),
            _ => None,
        };
        Self { place, ..Self::general(vec![gap.to_string()]) }
    }

    fn command(&self, level: &str) -> String {
        let place = self.place.as_ref().and_then(location).unwrap_or_default();
        // No one line may crowd out the others, such as the command that repeats the cell.
        let lines: Vec<_> =
            self.lines.iter().map(|line| shorten(&printable(line), MESSAGE_LIMIT / 8)).collect();
        let mut message = String::new();
        for c in lines.join("\n").chars() {
            // Escaped bytes are never fewer than what GitHub counts.
            let escaped = data(c.encode_utf8(&mut [0; 4]));
            if message.len() + escaped.len() + '…'.len_utf8() > MESSAGE_LIMIT {
                message.push('…');
                break;
            }
            message += &escaped;
        }
        format!("::{level} {place}title={}::{message}\n", property(&self.title))
    }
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
    let gaps = record.gaps();
    if !gaps.is_empty() {
        let shown = gaps.iter().take(FAILURES_SHOWN);
        let lines: Vec<_> = shown.map(|gap| shorten(&format!("{gap:#}"), MESSAGE_LIMIT)).collect();
        out += &format!("Not checked:\n\n{}", markdown::list(&lines));
    }
    for cell in record.cells.iter().filter(|cell| cell.is_red()).take(FAILURES_SHOWN) {
        out += &markdown::block(&shorten(&cell.failure(), MESSAGE_LIMIT));
    }
    let tables = markdown::tables(slice::from_ref(record));
    if out.len() + tables.len() < SUMMARY_LIMIT {
        out += &format!("<details><summary>Every cell</summary>\n\n{tables}</details>\n");
    }
    out
}
