//! Keeps the work on one step in proportion to its size.
//!
//! Where all calls depend on each other, each takes runs of the whole step, and so does each call
//! in the proof of each fix. Work is counted and not timed, so every machine stops at the same point.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::sync::Arc;

use crate::trial::Trial;

/// What a step may take, and how much more for each of its calls. A stand-in that runs takes 1.
const FOR_A_STEP: usize = 20_000;
const FOR_A_CALL: usize = 100;
/// What a start of PowerShell takes, beside its stand-ins.
pub const POWERSHELL_START: usize = 50;
/// How many bytes are read for 1.
const BYTES: usize = 512;

/// Shared by the sweep of a step with those of its slices and its edits.
#[derive(Default)]
pub struct Allowance {
    limit: Cell<Option<usize>>,
    spent: Cell<usize>,
    /// A trial counts once, whether or not another step had it run already.
    counted: RefCell<HashSet<*const Trial>>,
}

impl Allowance {
    pub fn grant(&self, calls: usize) {
        self.limit.set(Some(self.spent.get() + FOR_A_STEP + FOR_A_CALL * calls));
    }

    pub fn is_spent(&self) -> bool {
        self.limit.get().is_some_and(|limit| self.spent.get() > limit)
    }

    pub fn count_text(&self, length: usize) {
        self.spent.update(|spent| spent + length / BYTES);
    }

    pub fn count_trial(&self, trial: &Arc<Trial>, start: usize, length: usize) {
        if self.counted.borrow_mut().insert(Arc::as_ptr(trial)) {
            self.spent.update(|spent| spent + start + trial.events.len());
            self.count_text(length);
        }
    }
}
