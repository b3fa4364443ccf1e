//! How far an answer falls short of what its author meant.

use serde::Serialize;

use crate::outcome::{Outcome, Verdict};
use crate::record::cell::Answer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Loss {
    /// Another code arrived.
    Changed,
    /// A failure became a success, or a block was allowed.
    Hidden,
}

impl Loss {
    pub fn of(intent: Option<Answer>, answer: Option<Answer>) -> Option<Self> {
        match (intent?, answer?) {
            (intent, answer) if intent == answer => None,
            (_, Answer::Outcome(Outcome::TimedOut) | Answer::Verdict(Verdict::Unknown)) => None,
            (_, Answer::Outcome(Outcome::SUCCESS) | Answer::Verdict(Verdict::Allow)) => {
                Some(Self::Hidden)
            }
            _ => Some(Self::Changed),
        }
    }

    /// What follows the answer, so that a loss stands out without colour.
    pub fn mark(loss: Option<Self>) -> &'static str {
        match loss {
            None => "",
            Some(Self::Changed) => " !",
            Some(Self::Hidden) => " !!",
        }
    }
}
