//! Notes which conditions stand around each call, so that a search can go straight to it.

use super::Generator;
use crate::script::Guard;

/// How far the generator has come.
#[derive(Clone, Copy)]
pub struct Progress {
    asked: usize,
    met: usize,
    calls: usize,
}

impl Generator {
    pub(super) fn progress(&self) -> Progress {
        Progress {
            asked: self.conditions.asked.len(),
            met: self.met.len(),
            calls: self.calls.len(),
        }
    }

    /// Each of `conditions` guards the calls from its end up to here.
    pub(super) fn note_guards(&mut self, conditions: Vec<(Progress, Progress)>) {
        for (start, end) in conditions.into_iter().filter(|(_, end)| end.calls < self.calls.len()) {
            self.guards.push(Guard {
                choices: self.conditions.asked[start.asked..end.asked].to_vec(),
                calls: self.met.get(start.met..end.met).unwrap_or_default().to_vec(),
                guarded: end.calls..self.calls.len(),
            });
        }
    }
}
