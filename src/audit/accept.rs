//! The findings that a team has accepted: by a comment, or in `exitproof.toml`.

use std::collections::BTreeSet;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use toml::Spanned;

use super::read::Read;
use super::read::file::Spot;
use super::read::ignores::Ignore;
use crate::error::{Error, Result};
use crate::file::{self, MIB};
use crate::finding::Cause;
use crate::text::line_at;
use crate::{fix, script};

const SETTINGS: &str = "exitproof.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    ignore: Vec<Spanned<Entry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    /// A pattern as in `.gitignore`.
    file: Option<String>,
    cause: Option<String>,
    program: Option<String>,
    /// For the file's readers.
    #[serde(rename = "why")]
    _why: Option<String>,
}

pub struct Accepted<'r> {
    comments: &'r [Ignore],
    entries: Vec<(Gitignore, Entry)>,
}

impl<'r> Accepted<'r> {
    /// Reads the settings at the top of each repository of `read`.
    pub fn new(read: &'r Read, errors: &mut Vec<Error>) -> Self {
        for comment in &read.ignores {
            let unknown = comment.causes.iter().filter_map(|cause| check_cause(cause).err());
            let file = &comment.spot.file;
            errors
                .extend(unknown.map(|error| error.at(&file.name, &file.text, comment.spot.line())));
        }
        let mut entries = Vec::new();
        for root in read.files.iter().map(|file| &file.root).collect::<BTreeSet<_>>() {
            match read_settings(root) {
                Ok(own) => entries.extend(own),
                Err(error) => errors.push(error),
            }
        }
        Self { comments: &read.ignores, entries }
    }

    /// `spots` are the places of the call and of the construct that loses it.
    pub fn covers(&self, cause: &Cause, program: &str, spots: &[Spot]) -> bool {
        let path = &spots[0].file.path;
        let is_listed = self.entries.iter().any(|(files, entry)| {
            path.starts_with(files.path())
                && files.matched_path_or_any_parents(path, false).is_ignore()
                && entry.cause.as_ref().is_none_or(|id| id.eq_ignore_ascii_case(cause.id))
                && entry.program.as_ref().is_none_or(|name| name == program)
        });
        is_listed
            || self
                .comments
                .iter()
                .any(|comment| spots.iter().any(|spot| comment.covers(cause.id, spot)))
    }
}

fn read_settings(root: &Path) -> Result<Vec<(Gitignore, Entry)>> {
    let path = root.join(SETTINGS);
    // A link could lead out of the repository, and an error would then show that file's text.
    if !path.symlink_metadata().is_ok_and(|found| found.is_file()) {
        return Ok(Vec::new());
    }
    let text = file::read_text(&path, MIB)?;
    let at = |error: Error, offset: usize| error.at(SETTINGS, &text, line_at(&text, offset));
    let settings: Settings = toml::from_str(&text).map_err(|cause| {
        at(Error::new(cause.message()), cause.span().map_or(0, |span| span.start))
    })?;
    let entries = settings.ignore.into_iter().map(|entry| {
        let offset = entry.span().start;
        checked(root, entry.into_inner()).map_err(|error| at(error, offset))
    });
    entries.collect()
}

fn checked(root: &Path, entry: Entry) -> Result<(Gitignore, Entry)> {
    if entry.file.is_none() && entry.cause.is_none() && entry.program.is_none() {
        return Err(Error::new("this would accept every finding")
            .help("give it a `file`, a `cause` or a `program`"));
    }
    entry.cause.as_deref().map(check_cause).transpose()?;
    let pattern = entry.file.as_deref().unwrap_or("*").replace('\\', "/");
    let pattern =
        pattern.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(&pattern);
    let files =
        GitignoreBuilder::new(root).add_line(None, pattern).and_then(|builder| builder.build());
    Ok((files.map_err(|cause| Error::new(cause.to_string()))?, entry))
}

fn check_cause(id: &str) -> Result<()> {
    let known = script::causes().chain([&fix::UNEXPLAINED]).map(|cause| cause.id);
    if known.clone().any(|known| known.eq_ignore_ascii_case(id)) {
        return Ok(());
    }
    Err(Error::unknown("cause", id, known))
}
