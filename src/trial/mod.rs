//! Runs what-ifs that cannot touch the user's world. A [`Lab`] reads a step into its script, and
//! its [`Bench`] runs that script's skeleton on the real shell, under the host's real launch.
//!
//! Nothing here ever runs the text of a step. A skeleton gets an empty folder, a home of its own
//! and a bare environment, and on Linux the OS confines it as well. Equal skeletons share their
//! trials, since each would give the same.

mod memo;
mod read;
mod world;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use self::memo::Memo;
pub use self::read::Unread;
pub use self::world::{Event, Fault, Injection, Passes, Switch, World};
use crate::error::{Error, Result};
use crate::launch::invocation::{Invocation, RunOptions};
use crate::process::{DEFAULT_TIMEOUT, Finished, Streams};
use crate::script::{Skeleton, protocol};
use crate::step::Step;
use crate::workspace::confine;
use crate::workspace::folder::Folder;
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
    benches: Memo<String, Arc<Bench>>,
    scripts: read::Scripts,
}

/// One skeleton under one launch.
pub struct Bench {
    invocation: Invocation,
    files: Vec<(String, String)>,
    trials: Memo<World, Result<Arc<Trial>>>,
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
        }
    }

    /// For many steps at once, which then share most of their trials.
    pub fn slicing(scratch: &'s Scratch) -> Self {
        Self { extent: Extent::Slice, ..Self::new(scratch) }
    }

    pub fn bench(&self, step: &Step<'_>, skeleton: &Skeleton) -> Result<Arc<Bench>> {
        let invocation = step.invocation(&skeleton.text)?;
        let key = format!("{invocation:?}{:?}", skeleton.files);
        Ok(self.benches.get(&key, || {
            let files = skeleton.files.clone();
            Arc::new(Bench { invocation, files, trials: Memo::default() })
        }))
    }

    pub fn run(&self, bench: &Bench, world: &World) -> Result<Arc<Trial>> {
        bench.trials.get(world, || {
            let hangs = world.injection.is_some_and(|injection| injection.fault == Fault::Hangs);
            let timeout = if hangs { HANG } else { DEFAULT_TIMEOUT };
            let errand = Errand {
                invocation: &bench.invocation,
                files: &bench.files,
                env: world.variables(),
                timeout,
            };
            let (finished, events) = errand.run(self.scratch, protocol::EVENTS)?;
            Ok(Arc::new(Trial {
                finished,
                events: events.lines().filter_map(Event::read).collect(),
            }))
        })
    }
}

/// A process that runs only exitproof's own code.
struct Errand<'a> {
    invocation: &'a Invocation,
    files: &'a [(String, String)],
    env: BTreeMap<String, String>,
    timeout: Duration,
}

impl Errand<'_> {
    /// Gives how it ended, and what it wrote to the file `result`.
    fn run(&self, scratch: &Scratch, result: &str) -> Result<(Finished, String)> {
        let mut folder = Folder::new(scratch)?;
        folder.bare_environment();
        folder.own_home()?;
        folder.fill(self.files.iter().map(|(name, text)| (&**name, text.as_bytes(), false)))?;
        folder.write(result, b"", false)?;
        let program = self.invocation.locate(scratch);
        let run = || {
            // A background job may reach its call after the shell has ended.
            let options = RunOptions {
                program: &program,
                dir: folder.path(),
                env: &self.env,
                timeout: self.timeout,
                streams: Streams { linger: HANG, ..Streams::default() },
            };
            self.invocation.run(&folder, options)
        };
        let (finished, _) =
            if confine::is_available() { confine::within(&folder, run)? } else { run() }?;
        let written = std::fs::read(folder.path().join(result));
        let written = written.map_err(|cause| Error::io("read", result.as_ref(), cause))?;
        Ok((finished, String::from_utf8_lossy(&written).into_owned()))
    }
}
