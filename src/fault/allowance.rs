//! Keeps the work on one step in proportion to its size.
//!
//! Where all calls depend on each other, each takes runs of the whole step, and so does each call
//! in the proof of each fix. Work is counted and not timed, so that every machine stops at the same
//! point. Its unit is a stand-in that runs in the shell's own process.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::sync::Arc;

use crate::script::{Language, Script};
use crate::trial::Trial;

/// What a step may take, beside a few trials for each of its calls.
const FOR_A_STEP: usize = 150_000;
const TRIALS_FOR_A_CALL: usize = 3;

/// What a new process takes.
const FORK: usize = 10;
/// How much of a step is read, and how many of its sections are gone through, for one unit.
const BYTES: usize = 64;
const SECTIONS: usize = 512;

/// Shared by the sweep of a step with those of its slices and its edits.
pub struct Allowance {
    language: Option<Language>,
    limit: Cell<usize>,
    spent: Cell<usize>,
    /// A trial counts once, whether or not another step had it run already.
    counted: RefCell<HashSet<*const Trial>>,
}

impl Allowance {
    pub fn unlimited(language: Option<Language>) -> Self {
        Self { language, limit: usize::MAX.into(), spent: 0.into(), counted: RefCell::default() }
    }

    /// From now on, only what `script` may take is left.
    pub fn limit_to(&self, script: &Script) {
        let for_calls = script.calls.len() * TRIALS_FOR_A_CALL * self.of_a_start();
        self.limit.set(self.spent.get() + FOR_A_STEP + for_calls);
    }

    pub fn is_spent(&self) -> bool {
        self.spent.get() > self.limit.get()
    }

    /// Counts the reading of `text`, which is an edit or a slice of `script`.
    pub fn count_reading(&self, text: &str, script: &Script) {
        let cutting = script.slices.sections.len() / SECTIONS;
        let start = if self.language == Some(Language::PowerShell) { self.of_a_start() } else { 1 };
        self.spent.update(|spent| spent + start + cutting + text.len() / BYTES);
    }

    pub fn count_trial(&self, trial: &Arc<Trial>, script: &Script) {
        if self.counted.borrow_mut().insert(Arc::as_ptr(trial)) {
            let reading = script.skeleton.text.len() / BYTES / 4;
            let running = trial.events.len() * self.of_an_event(script);
            self.spent.update(|spent| spent + self.of_a_start() + reading + running);
        }
    }

    /// PowerShell's is far below its true cost, or no step of it could be judged.
    fn of_a_start(&self) -> usize {
        if self.language == Some(Language::PowerShell) { 40 * FORK } else { 2 * FORK }
    }

    /// Each event bears its share of the skeleton's substitutions and pipes.
    fn of_an_event(&self, script: &Script) -> usize {
        if self.language == Some(Language::PowerShell) {
            return FORK;
        }
        let text = &script.skeleton.text;
        let forks = text.matches("$( ").count() + text.matches(" | _").count();
        let places = script.calls.len() + script.skeleton.choices.len();
        1 + (2 * FORK * forks).div_ceil(places.max(1))
    }
}
