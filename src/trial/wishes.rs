//! Trials that a sweep will probably ask for, which an idle thread may run for it meanwhile.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, Weak};

use super::{Bench, Lab, World};

#[derive(Default)]
pub struct Wishes {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    wished: Vec<(Weak<Arc<Bench>>, World)>,
    /// How many threads may still wish for something.
    busy: usize,
}

/// Dropping it takes back the trials that have not begun.
#[must_use]
pub struct Wish {
    _bench: Arc<Arc<Bench>>,
}

/// Idle threads stay for as long as one of these is left.
pub struct Busy<'a>(&'a Wishes);

impl Wishes {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The last wish, since whoever made them works from the first. `None` once no thread is busy.
    fn take(&self) -> Option<(Weak<Arc<Bench>>, World)> {
        let is_idle = |state: &mut State| state.wished.is_empty() && state.busy > 0;
        let state = self.changed.wait_while(self.state(), is_idle);
        state.unwrap_or_else(PoisonError::into_inner).wished.pop()
    }
}

impl Lab<'_> {
    pub fn wish(&self, bench: &Arc<Bench>, worlds: impl Iterator<Item = World>) -> Wish {
        let bench = Arc::new(bench.clone());
        let mut state = self.wishes.state();
        state.wished.retain(|(bench, _)| bench.strong_count() > 0);
        state.wished.extend(worlds.map(|world| (Arc::downgrade(&bench), world)));
        self.wishes.changed.notify_all();
        Wish { _bench: bench }
    }

    pub fn busy(&self) -> Busy<'_> {
        self.wishes.state().busy += 1;
        Busy(&self.wishes)
    }

    /// Runs the trials that others wish for, until none of them is [`Busy`].
    pub fn grant_wishes(&self) {
        while let Some((bench, world)) = self.wishes.take() {
            if let Some(bench) = bench.upgrade().as_deref().cloned() {
                // A failure is kept for the sweep that asks for this trial.
                let _ = self.run(&bench, &world);
            }
        }
    }
}

impl Drop for Busy<'_> {
    fn drop(&mut self) {
        self.0.state().busy -= 1;
        self.0.changed.notify_all();
    }
}
