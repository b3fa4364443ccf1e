//! How much a loss matters for where it stands: its step, its file and its folder.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::Level;
use super::role::file_name;
use super::table::{RANKS, has, parts};
use crate::audit::read::Read;
use crate::audit::read::file::File;
use crate::audit::read::leg::{Flag, Leg};
use crate::audit::read::step::{Host, Step, When};
use crate::script::Language;

/// Whether `file` lies in a folder of others' code or of examples, below all the `audited` paths.
pub fn is_foreign(file: &File, audited: &[PathBuf]) -> bool {
    let below = audited.iter().filter_map(|path| file.path.strip_prefix(path).ok());
    let nearest = below.min_by_key(|rest| rest.iter().count());
    nearest.is_some_and(|path| lies_in(path, &RANKS.foreign_folders))
}

fn lies_in(path: &Path, names: &[String]) -> bool {
    let is_named = |folder: &OsStr| folder.to_str().is_some_and(|folder| has(names, folder));
    path.parent().is_some_and(|folders| folders.iter().any(is_named))
}

/// The highest level that a loss in `step` can have.
pub fn of_step(step: &Step, leg: &Leg) -> Level {
    if step.tolerated.is_some() || step.when == When::OnFailure {
        return Level::Note;
    }
    let is_minor = match step.host {
        Host::Script => is_copied(&step.spot.file) || may_be_no_script(step, leg),
        _ => is_idle(step),
    };
    if is_minor || leg.start.flags.contains(&Flag::FailOnStderr) {
        return Level::Warning;
    }
    Level::Error
}

fn is_idle(step: &Step) -> bool {
    let Some(name) = step.names.first() else { return false };
    // The name of a CI step is a sentence, whose last word says little.
    let ending = parts(name).next_back().filter(|_| matches!(step.host, Host::Make | Host::Npm));
    parts(name).next().is_some_and(|word| has(&RANKS.idle_names, word))
        || ending.is_some_and(|word| has(&RANKS.idle_endings, word))
}

fn is_copied(file: &File) -> bool {
    has(&RANKS.copied_scripts, file_name(&file.name))
}

/// With no `#!` and no caller, it may be a library or no script at all.
fn may_be_no_script(step: &Step, leg: &Leg) -> bool {
    step.language() == Language::Posix
        && step.legs.contains(leg)
        && !step.spot.file.text.starts_with("#!")
}

/// Whether `step` is a script that the repository's CI has no use for. Whoever runs it sees its
/// output. Without any CI to compare with, no script is taken for one.
pub fn is_run_by_hand(read: &Read, step: &Step, leg: &Leg) -> bool {
    let file = &step.spot.file;
    let is_with_ci =
        file.path.strip_prefix(&file.root).is_ok_and(|path| lies_in(path, &RANKS.ci_folders));
    if step.host != Host::Script || !step.legs.contains(leg) || is_with_ci {
        return false;
    }
    let is_ci = |other: &&Step| matches!(other.host, Host::Github | Host::Gitlab | Host::Azure);
    let mut pipelines = Vec::from_iter(read.steps.iter().filter(is_ci).map(|own| &own.spot.file));
    pipelines.dedup_by_key(|file| &file.path);
    // A pipeline can also start it through a setting, or through a tool that is not followed.
    let name = file_name(&file.name);
    let mention = if name.contains('.') { name.to_owned() } else { format!("/{name}") };
    !pipelines.is_empty() && !pipelines.iter().any(|own| own.text.contains(&mention))
}
