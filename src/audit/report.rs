//! What an audit found, with every place as a place in a file.

use std::path::PathBuf;

use indexmap::IndexMap;

use super::rank::Level;
use super::read::file::{FileEdit, Spot};
use super::read::step::Unjudged;
use crate::error::Error;
use crate::finding::Cause;
use crate::record::Conclusion;
use crate::script::Span;
use crate::text::count;

#[derive(Default)]
pub struct Report {
    /// In the order of files and lines.
    pub losses: Vec<Loss>,
    /// How many steps were judged on at least one leg.
    pub judged: usize,
    pub unjudged: Vec<Unjudged>,
    /// Calls of judged steps whose fate could not be told.
    pub doubts: Vec<Unjudged>,
    /// How many findings a comment or the settings accept.
    pub accepted: usize,
    /// Files that could not be read, shells that are missing, and failures of exitproof's own.
    pub errors: Vec<Error>,
    /// What `--fix` has cured.
    pub cured: Vec<Loss>,
    /// Anything that was not judged keeps the audit from being green.
    pub strict: bool,
}

/// A finding of the engine, placed in its file and ranked.
#[derive(Clone)]
pub struct Loss {
    pub level: Level,
    /// A comment or the settings accept it, which makes it a note.
    pub is_accepted: bool,
    pub cause: &'static Cause,
    /// Where its step starts.
    pub step: Spot,
    /// Never empty.
    pub calls: Vec<LostCall>,
    pub construct: Option<Place>,
    /// Where it happens, and what was assumed.
    pub notes: Vec<String>,
    pub fix: Option<FileFix>,
}

#[derive(Clone)]
pub struct LostCall {
    pub place: Place,
    /// As it is written.
    pub program: String,
    pub title: String,
}

#[derive(Clone)]
pub struct Place {
    pub spot: Spot,
    pub end: usize,
}

/// A proved fix, as edits of files.
#[derive(Clone)]
pub struct FileFix {
    pub advice: String,
    pub edits: Vec<FileEdit>,
    /// The files in which it changes how other steps are launched.
    pub relaunches: Vec<PathBuf>,
}

impl Place {
    pub fn span(&self) -> Span {
        self.spot.offset..self.end.max(self.spot.offset)
    }
}

impl Loss {
    pub(super) fn accepted(mut self) -> Self {
        self.calls.sort_by_key(|call| call.place.spot.key());
        self.calls.dedup_by_key(|call| call.place.spot.key());
        self.notes.push("a comment or exitproof.toml accepts this".to_owned());
        Self { is_accepted: true, ..self }
    }

    pub fn spot(&self) -> &Spot {
        &self.calls[0].place.spot
    }

    pub fn title(&self) -> String {
        let first = &self.calls[0].title;
        match self.calls.len() {
            1 => format!("this step passes when `{first}` fails"),
            2 if self.calls[1].title != *first => {
                format!("this step passes when `{first}` or `{}` fails", self.calls[1].title)
            }
            2 => format!("this step passes when either call of `{first}` fails"),
            calls => {
                format!("this step passes when `{first}` or one of {} other calls fails", calls - 1)
            }
        }
    }
}

impl Report {
    /// Joins the losses that several legs or jobs found at one place, and puts all in order.
    /// Those below the level `least` are only counted.
    pub(super) fn tidy(&mut self, least: Level) {
        let mut losses = IndexMap::<_, Loss>::new();
        for loss in self.losses.drain(..) {
            let key = (loss.spot().key(), loss.cause.id);
            match losses.get_mut(&key) {
                Some(first) if first.level >= loss.level => {
                    let new =
                        loss.notes.into_iter().take(1).filter(|note| !first.notes.contains(note));
                    let new: Vec<_> = new.collect();
                    first.notes.splice(1..1, new);
                }
                _ => drop(losses.insert(key, loss)),
            }
        }
        losses.sort_keys();
        self.losses = losses.into_values().collect();
        self.accepted = self.losses.iter().filter(|loss| loss.is_accepted).count();
        self.losses.retain(|loss| loss.level >= least);
        for list in [&mut self.unjudged, &mut self.doubts] {
            list.sort_by_cached_key(|one| (one.spot.key(), one.why.clone()));
            list.dedup_by(|a, b| a.spot.key() == b.spot.key() && a.why == b.why);
        }
        let mut seen = std::collections::HashSet::new();
        self.errors.retain(|error| seen.insert(error.to_string()));
    }

    pub fn count(&self, level: Level) -> usize {
        self.losses.iter().filter(|loss| loss.level == level && !loss.is_accepted).count()
    }

    pub fn conclusion(&self) -> Conclusion {
        let has_gap = !self.unjudged.is_empty() || !self.doubts.is_empty();
        if self.count(Level::Error) > 0 {
            Conclusion::Differs
        } else if !self.errors.is_empty() || self.judged == 0 || (self.strict && has_gap) {
            Conclusion::CannotTell
        } else {
            Conclusion::Holds
        }
    }

    /// "1 error and 2 warnings in 41 steps."
    pub fn summary(&self) -> String {
        if self.judged == 0 {
            return "No step was judged.".to_owned();
        }
        let (errors, warnings) = (
            count(self.count(Level::Error), "error"),
            count(self.count(Level::Warning), "warning"),
        );
        let mut summary = format!("{errors} and {warnings} in {}.", count(self.judged, "step"));
        for (number, what) in [
            (self.count(Level::Note), "declared or harmless"),
            (self.accepted, "accepted"),
            (self.cured.len(), "fixed"),
        ] {
            if number > 0 {
                summary += &format!(
                    " {} {} {what}.",
                    count(number, "finding"),
                    if number == 1 { "was" } else { "were" }
                );
            }
        }
        summary
    }
}
