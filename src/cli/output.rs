//! Standard output, and the terminal behind it.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::{env, slice};

use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::args::Format;
use crate::error::{Error, Result};
use crate::record::{Record, json};
use crate::report::{github, junit};
use crate::run::Runner;

/// The width of a pipe, which is most often a CI log.
const UNKNOWN_WIDTH: usize = 100;

pub fn width() -> usize {
    let asked = env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let terminal =
        || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    asked.or_else(terminal).unwrap_or(UNKNOWN_WIDTH)
}

/// Prints `text`, with its colours only where they are wanted.
pub fn human(text: &str) -> Result<()> {
    written(anstream::stdout().write_all(text.as_bytes()))
}

pub fn exact(text: &str) -> Result<()> {
    let mut out = io::stdout().lock();
    written(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

pub fn json(value: &impl Serialize) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    written(json::write(value, &mut out).and_then(|()| out.flush()))
}

/// A reader that has had enough, as `head` has, changes no result. A full disk does.
fn written(result: io::Result<()>) -> Result<()> {
    match result {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(()),
    }
}

pub fn record(record: &Record, format: Format, for_people: impl FnOnce() -> String) -> Result<()> {
    if matches!(format, Format::Json | Format::Junit) {
        // These go to a file or a program, and the job's log must still say why it is red.
        for gap in record.gaps().iter().filter(|gap| gap.is_error(record)) {
            error(gap);
        }
    }
    match format {
        Format::Human => human(&for_people()),
        Format::Json => json(record),
        Format::Junit => exact(&junit::render(slice::from_ref(record))?),
        Format::Github => {
            exact(&github::annotations(record))?;
            let Some(path) = env::var_os("GITHUB_STEP_SUMMARY") else { return Ok(()) };
            let file = File::options().append(true).create(true).open(&path);
            file.and_then(|mut file| file.write_all(github::summary(record).as_bytes()))
                .map_err(|cause| Error::io("write", Path::new(&path), cause))
        }
    }
}

pub fn error(error: impl std::fmt::Display) {
    // With standard error closed, the status is all that can be said.
    let _ = writeln!(io::stderr(), "error: {error}");
}

/// Runs the cells, with a progress bar if standard error is a terminal.
pub fn with_progress(runner: &Runner<'_>) -> Result<Record> {
    with_bar("cells", |progress| runner.record(progress))
}

/// `work` calls its argument after each of its `items`, with their number.
pub fn with_bar<T>(items: &str, work: impl FnOnce(&(dyn Fn(usize) + Sync)) -> T) -> T {
    let style =
        ProgressStyle::with_template(&format!("{{wide_bar}} {{pos}}/{{len}} {items}, {{elapsed}}"));
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    let result = work(&|total| {
        if bar.position() == 0 {
            bar.set_length(total as u64);
        }
        bar.inc(1);
    });
    bar.finish_and_clear();
    result
}
