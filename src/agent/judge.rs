//! Whether what the hooks did is what was expected, for a row and the command line alike.

use std::fmt;

use super::accident::Accident;
use super::check::{EventResult, Note, Purpose};
use super::settings::Loss;
use crate::outcome::Verdict;

#[derive(Clone, Copy, Default)]
pub struct Expectation {
    pub verdict: Option<Verdict>,
    /// The verdict is known to be an accident.
    pub accident: bool,
}

/// Why a check does not pass.
#[derive(Clone)]
pub enum Objection {
    Unknown,
    /// The verdict that was expected.
    Missed(Verdict),
    SettingsIgnored,
    NothingRan,
    Accident(Verdict, Accident),
    NoAccident,
    /// The verdict on the input that the user called harmless.
    Harmless(Verdict),
}

pub fn judge(result: &EventResult, expected: Expectation) -> Option<Objection> {
    if result.verdict == Verdict::Unknown {
        return Some(Objection::Unknown);
    }
    let is_ignored = |note: &Note| matches!(note, Note::Flaw(flaw) if flaw.loss == Loss::File);
    let ignored = result.notes.iter().any(is_ignored);
    let Some(verdict) = expected.verdict else {
        return ignored.then_some(Objection::SettingsIgnored);
    };
    let is_met = result.deciders().next().is_some()
        && result.deciders().all(|run| run.decision.meets(verdict));
    let verdict = if is_met { result.verdict } else { verdict };
    let is_guard = result.purpose == Purpose::Guard;
    // A hook that is there and is passed over is a difference. With none, nothing was tested.
    let has_no_hook = result.notes.iter().any(|note| matches!(note, Note::NoneSet))
        && !result.notes.iter().any(|note| matches!(note, Note::Flaw(_)));
    if verdict != result.verdict && is_guard && !has_no_hook {
        return Some(Objection::Missed(verdict));
    }
    if ignored {
        return Some(Objection::SettingsIgnored);
    }
    if is_guard && result.runs.iter().all(|run| run.ending.is_none()) {
        return Some(Objection::NothingRan);
    }
    if verdict != result.verdict {
        return Some(Objection::Missed(verdict));
    }
    let harmless = result.notes.iter().find_map(|note| match note {
        Note::Harmless { verdict, .. } => Some(Objection::Harmless(*verdict)),
        _ => None,
    });
    match (result.accident(), expected.accident) {
        (Some(accident), false) => Some(Objection::Accident(verdict, accident.clone())),
        (None, true) => Some(Objection::NoAccident),
        _ => harmless,
    }
}

impl Objection {
    /// Whether it is a difference. Otherwise exitproof cannot tell.
    pub fn is_difference(&self) -> bool {
        match self {
            Self::Missed(_) | Self::NoAccident => true,
            Self::Accident(_, accident) => accident.is_certain(),
            Self::Harmless(verdict) => *verdict == Verdict::Block,
            Self::Unknown | Self::SettingsIgnored | Self::NothingRan => false,
        }
    }
}

impl fmt::Display for Objection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unknown => "the verdict is unknown",
            Self::Missed(expected) => return write!(f, "expected {expected}"),
            Self::SettingsIgnored => "the host ignores a settings file, so nothing is proven",
            Self::NothingRan => "no hook ran, so nothing is proven",
            Self::Accident(_, accident) if !accident.is_certain() => {
                "exitproof cannot tell whether the guard works"
            }
            Self::Accident(Verdict::Block, _) => "the block is an accident: the guard did not run",
            Self::Accident(..) => "it is allowed by accident: the guard did not run",
            Self::Harmless(Verdict::Block) => "the harmless input is blocked",
            Self::Harmless(_) => "the verdict on the harmless input is unknown",
            Self::NoAccident => "the row says `accident`, and this is none",
        })
    }
}
