//! Why exitproof cannot tell.
//!
//! An [`Error`] has a cause, and may have a place and advice. It ends a command with status 2, and
//! never stands for a cell that gave the wrong code.

use std::fmt;
use std::path::Path;

use crate::secret;
use crate::text::{printable, shorten};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Bad input, a missing shell or a refusal by the system: the cause, and where it lies.
#[derive(Clone)]
pub struct Error(Box<Inner>);

#[derive(Clone)]
struct Inner {
    message: String,
    place: Option<(Place, String)>,
    help: Option<String>,
}

/// A line of a file.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: String,
    pub line: usize,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Inner { message: message.into(), place: None, help: None }))
    }

    pub(crate) fn io(action: &str, path: &Path, cause: impl fmt::Display) -> Self {
        Self::new(format!("cannot {action} {}: {cause}", path.display()))
    }

    /// A word that is none of `known`, with the near match or else the choices.
    pub(crate) fn unknown<'a>(
        kind: &str,
        word: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        const LISTED: usize = 24;
        let known: Vec<&str> = known.into_iter().collect();
        let error = Self::new(format!("unknown {kind} `{word}`"));
        match nearest(word, known.iter().copied()) {
            Some(near) => error.help(format!("did you mean `{near}`?")),
            None if known.is_empty() || known.len() > LISTED => error,
            None => error.help(format!("choose from: {}", known.join(", "))),
        }
    }

    /// Points at line `line` of `text`, the content of `file`.
    pub(crate) fn at(mut self, file: &str, text: &str, line: usize) -> Self {
        let excerpt = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
        let excerpt = shorten(&secret::mask(excerpt), 120);
        self.0.place = Some((Place { file: file.to_owned(), line }, excerpt));
        self
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }
}

/// The word of `known` that `word` most likely misspells.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let allowed = (word.chars().count() / 3).max(1);
    known
        .into_iter()
        .filter_map(|candidate| {
            let lower = candidate.to_lowercase();
            let distance = strsim::osa_distance(&word, &lower);
            let shares_start = word.len().min(lower.len()) > 2
                && (word.starts_with(&lower) || lower.starts_with(&word));
            (distance <= allowed || shares_start).then(|| {
                // Between `bash` and `zsh` for `bsh`, the common start decides.
                (distance, -strsim::jaro_winkler(&word, &lower), candidate)
            })
        })
        .min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))
        .map(|(.., candidate)| candidate)
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Inner { message, place, help } = &*self.0;
        write!(f, "{}", printable(&secret::mask(message)))?;
        if let Some((place, excerpt)) = place {
            let location = place.to_string();
            write!(f, "\n  --> {}\n   | {}", printable(&location), printable(excerpt))?;
        }
        if let Some(help) = help {
            write!(f, "\n  help: {}", printable(help))?;
        }
        Ok(())
    }
}

/// As `Display`, because `main` prints a returned error with `Debug`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
