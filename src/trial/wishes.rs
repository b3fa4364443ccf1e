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
    wished: Vec<Wished>,
    /// How many threads may still wish for something.
    busy: usize,
}

struct Wished {
    bench: Arc<Bench>,
    world: World,
    wish: Weak<()>,
}

/// Dropping it takes back the trials that have not begun.
#[must_use]
pub struct Wish {
    stands: Arc<()>,
}

/// Idle threads stay for as long as one of these is left.
pub struct Busy<'a>(&'a Wishes);

impl Wishes {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The last wish, since whoever made them works from the first. `None` once no thread is busy.
    fn take(&self) -> Option<Wished> {
        let is_idle = |state: &mut State| state.wished.is_empty() && state.busy > 0;
        let state = self.changed.wait_while(self.state(), is_idle);
        state.unwrap_or_else(PoisonError::into_inner).wished.pop()
    }
}

impl Lab<'_> {
    pub fn wish(&self, bench: &Arc<Bench>, worlds: impl Iterator<Item = World>) -> Wish {
        let wish = Wish { stands: Arc::default() };
        let wished =
            |world| Wished { bench: bench.clone(), world, wish: Arc::downgrade(&wish.stands) };
        let mut state = self.wishes.state();
        state.wished.retain(|old| old.wish.strong_count() > 0);
        state.wished.extend(worlds.map(wished));
        self.wishes.changed.notify_all();
        wish
    }

    pub fn busy(&self) -> Busy<'_> {
        self.wishes.state().busy += 1;
        Busy(&self.wishes)
    }

    /// Runs the trials that others wish for, until none of them is [`Busy`].
    pub fn grant_wishes(&self) {
        while let Some(Wished { bench, world, wish }) = self.wishes.take() {
            if wish.strong_count() > 0 {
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

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::matrix::Matrix;
    use crate::os::Os;
    use crate::script::Skeleton;
    use crate::step::Step;
    use crate::trial::Switch;
    use crate::workspace::scratch::Scratch;

    #[test]
    fn an_idle_thread_runs_only_what_is_still_wished_for() {
        let matrix = Matrix::launchers().unwrap();
        let shell = matrix.shell("sh").unwrap();
        let launch = matrix.via("command").launch_for(shell, Os::CURRENT).unwrap();
        let step = Step { text: String::new(), shell, path: "/bin/sh", launch };
        let scratch = Scratch::new().unwrap();
        let lab = Lab::new(&scratch);
        let bench = lab.bench(&step, &Skeleton { text: ":".to_owned(), ..Skeleton::default() });
        let bench = bench.unwrap();
        let worlds = [0, 1].map(|choice| World::default().toggled(Switch::Choice(choice)));

        let _kept = lab.wish(&bench, worlds[..1].iter().cloned());
        drop(lab.wish(&bench, worlds[1..].iter().cloned()));
        let busy = lab.busy();
        std::thread::scope(|scope| {
            scope.spawn(|| lab.grant_wishes());
            drop(busy);
        });
        assert_eq!(worlds.map(|world| bench.trials.has(&world)), [true, false]);
    }
}
