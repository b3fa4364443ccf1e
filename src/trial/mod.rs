//! Runs what-ifs that cannot touch the user's world. A [`Lab`] reads a step into its script, and
//! its [`Bench`] runs that script's skeleton on the real shell, under the host's real launch.
//!
//! Nothing here ever runs the text of a step. A skeleton gets an empty folder, a home of its own
//! and a bare environment, and on Linux the OS confines it as well. Equal skeletons share their
//! trials, since each would give the same.

mod errand;
mod memo;
mod read;
mod resident;
mod wishes;
mod world;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use self::errand::Errand;
use self::memo::Memo;
pub use self::read::Unread;
use self::resident::Resident;
pub use self::wishes::Wish;
use self::wishes::Wishes;
pub use self::world::{Event, Fault, Injection, Passes, Switch, World};
use crate::error::Result;
use crate::launch::invocation::Invocation;
use crate::process::{DEFAULT_TIMEOUT, Finished};
use crate::script::{Skeleton, protocol};
use crate::step::Step;
use crate::workspace::scratch::Scratch;

/// A skeleton that is still running after this long with a call that hangs, hangs too.
const HANG: Duration = Duration::from_secs(if cfg!(windows) { 20 } else { 3 });

/// How much of a step a trial runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    /// Only what can bear on the call. The rest is taken to be able to succeed.
    Slice,
}

pub struct Lab<'s> {
    pub extent: Extent,
    scratch: &'s Scratch,
    benches: Memo<Arc<Setup>, Arc<Bench>>,
    scripts: read::Scripts,
    recent: read::Recent,
    /// Those that no trial is using, by how they were started.
    residents: Mutex<HashMap<Arc<Invocation>, Vec<Resident>>>,
    wishes: Wishes,
}

/// One skeleton under one launch.
pub struct Bench {
    setup: Arc<Setup>,
    /// How to start a resident that can run the skeleton, and its text.
    resident: Option<(Arc<Invocation>, String)>,
    trials: Memo<World, Result<Arc<Trial>>>,
}

#[derive(PartialEq, Eq, Hash)]
struct Setup {
    invocation: Invocation,
    files: Vec<(String, String)>,
}

/// One run of a skeleton.
pub struct Trial {
    pub finished: Finished,
    pub events: Vec<Event>,
}

impl<'s> Lab<'s> {
    pub fn new(scratch: &'s Scratch) -> Self {
        Self {
            extent: Extent::Whole,
            scratch,
            benches: Memo::default(),
            scripts: read::Scripts::default(),
            recent: read::Recent::default(),
            residents: Mutex::default(),
            wishes: Wishes::default(),
        }
    }

    /// For many steps at once, which then share most of their trials. A trial keeps no output.
    pub fn slicing(scratch: &'s Scratch) -> Self {
        Self { extent: Extent::Slice, ..Self::new(scratch) }
    }

    pub fn bench(&self, step: &Step<'_>, skeleton: &Skeleton) -> Result<Arc<Bench>> {
        let invocation = step.invocation(&skeleton.text)?;
        let setup = Arc::new(Setup { invocation, files: skeleton.files.clone() });
        Ok(self.benches.get(&setup, || {
            let may_share = self.extent == Extent::Slice && skeleton.fits_subshell;
            let resident = may_share.then(|| resident::invocation(step)).flatten();
            let resident = resident.map(|start| (Arc::new(start), skeleton.text.clone()));
            Arc::new(Bench { setup: setup.clone(), resident, trials: Memo::default() })
        }))
    }

    pub fn run(&self, bench: &Bench, world: &World) -> Result<Arc<Trial>> {
        bench.trials.get(world, || {
            let (finished, events) = match self.ask_resident(bench, world) {
                Some(ended) => ended,
                None => self.start_anew(&bench.setup, world)?,
            };
            let events = events.lines().filter_map(Event::read).collect();
            Ok(Arc::new(Trial { finished, events }))
        })
    }

    fn start_anew(&self, setup: &Setup, world: &World) -> Result<(Finished, String)> {
        let hangs = world.injection.is_some_and(|injection| injection.fault == Fault::Hangs);
        let errand = Errand {
            invocation: &setup.invocation,
            files: &setup.files,
            env: world.variables(),
            timeout: if hangs { HANG } else { DEFAULT_TIMEOUT },
        };
        errand.run(self.scratch, protocol::EVENTS)
    }

    /// `None` if the trial needs a start of its own, which then also names any failure.
    fn ask_resident(&self, bench: &Bench, world: &World) -> Option<(Finished, String)> {
        let (invocation, skeleton) = bench.resident.as_ref()?;
        // It would leave a process behind.
        if world.injection.is_some_and(|injection| injection.fault == Fault::Hangs) {
            return None;
        }
        let residents = || self.residents.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = residents().get_mut(invocation).and_then(Vec::pop);
        let mut resident = idle.or_else(|| Resident::start(invocation, self.scratch).ok())?;
        let (outcome, events) = resident.run(skeleton, world).ok()?;
        residents().entry(invocation.clone()).or_default().push(resident);
        Some((Finished::silent(outcome), events))
    }
}
