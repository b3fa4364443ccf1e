//! The temporary folder of a run, which holds a lane for each cell that runs at one time.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;
use std::{env, fs, io, thread};

use super::environment;
use super::lane::{self, Lane};
use super::probe;
use crate::error::{Error, Result};
use crate::process::{Inherited, interrupt, system};

pub struct Scratch {
    root: PathBuf,
    pub(super) callers_path: OsString,
    /// The folder of a probe that is in no lane, then the caller's PATH.
    search_path: OsString,
    pub(super) variables: Inherited,
    pub(super) bare_variables: Inherited,
    found: Mutex<HashMap<String, Option<PathBuf>>>,
    checked: Mutex<HashMap<String, Arc<OnceLock<Result<()>>>>>,
    idle: Mutex<Vec<Lane>>,
    serial: AtomicUsize,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        if !probe::is_installed() {
            return Err(Error::new("this program cannot act as `exitwith`")
                .help("call exitproof::serve_probe() first in `main`"));
        }
        Self::create().map_err(|cause| {
            Error::io("work in the temporary folder", &env::temp_dir(), cause).help(format!(
                "set {} to another folder",
                if cfg!(windows) { "TMP" } else { "TMPDIR" }
            ))
        })
    }

    fn create() -> io::Result<Self> {
        // Not `canonicalize`: cmd and 5.1 refuse the \\?\ paths that it gives.
        let parent = path::absolute(env::temp_dir())?;
        let root = tempfile::Builder::new().prefix("exitproof-").tempdir_in(parent)?.keep();
        interrupt::guard(&root, remove_for_good);
        let bin = root.join(lane::BIN);
        // From here on, dropping it cleans up.
        let mut scratch = Self {
            callers_path: OsString::new(),
            search_path: OsString::new(),
            variables: Inherited::new(environment::for_cells()),
            bare_variables: Inherited::new(environment::bare()),
            found: Mutex::default(),
            checked: Mutex::default(),
            idle: Mutex::default(),
            serial: AtomicUsize::default(),
            root,
        };
        system::prepare_scratch(&scratch.root)?;
        probe::install(&bin)?;
        let join = |folders: &[PathBuf]| env::join_paths(folders).map_err(io::Error::other);
        let callers = environment::search_path();
        scratch.callers_path = join(&callers)?;
        scratch.search_path = join(&[vec![bin], callers].concat())?;
        Ok(scratch)
    }

    /// A PATH with the programs that a cell has, for a search or a process outside any cell.
    pub fn search_path(&self) -> &OsStr {
        &self.search_path
    }

    /// Where a cell would find `program`.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        let search = || which::which_in(program, Some(&self.search_path), &self.root).ok();
        found.entry(program.to_owned()).or_insert_with(search).clone()
    }

    /// The result of `check`, which runs only the first time that `key` is given.
    pub fn once(&self, key: String, check: impl FnOnce() -> Result<()>) -> Result<()> {
        let mut checked = self.checked.lock().unwrap_or_else(PoisonError::into_inner);
        let result = Arc::clone(checked.entry(key).or_default());
        drop(checked);
        result.get_or_init(check).clone()
    }

    /// A lane in which no cell has left anything, to hand back with [`Self::vacate`].
    pub(super) fn occupy(&self) -> Result<Lane> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        idle.map_or_else(|| Lane::create(self.unused_path()), Ok)
            .map_err(|cause| Error::io("create", "a cell's folder".as_ref(), cause))
    }

    pub(super) fn vacate(&self, mut lane: Lane) {
        let mut cleared = lane.clear();
        if system::STRAYS_SURVIVE {
            cleared = cleared.and_then(|()| lane.relocate(self.unused_path()));
        }
        match cleared {
            Ok(()) => self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(lane),
            // What resists now goes with the root.
            Err(_) => drop(fs::remove_dir_all(&lane.path)),
        }
    }

    fn unused_path(&self) -> PathBuf {
        self.root.join(self.serial.fetch_add(1, Ordering::Relaxed).to_string())
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove_for_good(&self.root);
        interrupt::release(&self.root);
    }
}

/// Removes a run's folder. Failing to is never a failed run.
fn remove_for_good(root: &Path) {
    // Windows keeps a folder for a moment after its processes have been killed.
    for delay in [0, 20, 100, 500, 2000] {
        thread::sleep(Duration::from_millis(delay));
        if fs::remove_dir_all(root).is_ok() || !root.exists() {
            return;
        }
        force(root);
    }
}

/// For where `remove_dir_all` gives up: at a folder that a cell has locked, and under Wine.
fn force(folder: &Path) {
    let _ = system::unlock(folder);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        // The type is a link's own, so nothing outside is followed.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            force(&entry.path());
        } else {
            let _ = fs::remove_file(entry.path());
        }
    }
    let _ = fs::remove_dir(folder);
}
