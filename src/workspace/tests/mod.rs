//! Folders, tested with real shells.

#[cfg(target_os = "linux")]
mod confine;
mod stand_ins;

use super::folder::Folder;
use super::probe::TraceEntry;
use super::scratch::Scratch;
use crate::error::Result;
use crate::process::{DEFAULT_TIMEOUT, Finished, Inherited, Job, Streams};

fn job<'a>(folder: &'a Folder<'_>, program: &'a std::path::Path, args: &'a [String]) -> Job<'a> {
    Job {
        program,
        args,
        raw: None,
        stdin: None,
        dir: folder.path(),
        inherited: Inherited::default(),
        env: Vec::new(),
        timeout: DEFAULT_TIMEOUT,
        streams: Streams::default(),
    }
}

/// Runs `text` in `shell`, which takes it after `-c`.
fn run(folder: &Folder<'_>, shell: &str, text: &str) -> Result<(Finished, Vec<TraceEntry>)> {
    folder.run(job(folder, &which::which(shell).unwrap(), &["-c".to_owned(), text.to_owned()]))
}

/// What `text` prints in bash. It must succeed.
fn output(folder: &Folder<'_>, text: &str) -> String {
    let (finished, _) = run(folder, "bash", text).unwrap();
    assert_eq!(finished.outcome.to_string(), "0", "{}", finished.stderr.text());
    finished.stdout.text().into_owned()
}

fn scratch() -> Scratch {
    Scratch::new().unwrap()
}
