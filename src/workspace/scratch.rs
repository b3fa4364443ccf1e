//! The temporary folder of a run, with the probe in it.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::path::{self, Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{env, iter, thread};

use super::{environment, probe};
use crate::error::{Error, Result};
use crate::process::{interrupt, system};

pub struct Scratch {
    root: PathBuf,
    pub(super) probe: PathBuf,
    /// The probe's folder, then the caller's PATH.
    search_path: OsString,
    pub(super) variables: Vec<(OsString, OsString)>,
    found: Mutex<HashMap<String, Option<PathBuf>>>,
    idle: Mutex<Vec<Lane>>,
    serial: AtomicUsize,
}

/// What one cell after another can use. Creating a trace file for each would cost a twentieth
/// of a bash cell.
pub(super) struct Lane {
    path: PathBuf,
    pub(super) trace_path: PathBuf,
    pub(super) trace: File,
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
        let (bin, empty) = (root.join("bin"), root.join("tmp"));
        // From here on, dropping it cleans up.
        let mut scratch = Self {
            probe: bin.join(probe::NAME).with_extension(env::consts::EXE_EXTENSION),
            search_path: OsString::new(),
            variables: environment::for_cells(&empty),
            found: Mutex::default(),
            idle: Mutex::default(),
            serial: AtomicUsize::default(),
            root,
        };
        system::prepare_scratch(&scratch.root)?;
        fs::create_dir(&bin)?;
        fs::create_dir(&empty)?;
        // On a full disk the probe could leave no trace, and every cell would seem to fail.
        fs::write(scratch.root.join("room"), "\n")?;
        #[cfg(unix)]
        system::link(&env::current_exe()?, &scratch.probe)?;
        #[cfg(windows)]
        system::copy(&env::current_exe()?, &scratch.probe)?;
        let folders = iter::once(bin).chain(environment::search_path());
        scratch.search_path = env::join_paths(folders).map_err(io::Error::other)?;
        Ok(scratch)
    }

    /// The PATH of a cell.
    pub fn search_path(&self) -> &OsStr {
        &self.search_path
    }

    /// Where a cell would find `program`.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        let mut found = self.found.lock().unwrap_or_else(PoisonError::into_inner);
        let search = || which::which_in(program, Some(&self.search_path), &self.root).ok();
        found.entry(program.to_owned()).or_insert_with(search).clone()
    }

    /// A new, empty folder, and a lane to hand back with [`Self::vacate`].
    pub(super) fn occupy(&self) -> Result<(PathBuf, Lane)> {
        let serial = self.serial.fetch_add(1, Ordering::Relaxed).to_string();
        let failed = |cause| Error::io("create", "a cell's folder".as_ref(), cause);
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let lane = idle.map_or_else(|| Lane::new(self.root.join(&serial)), Ok).map_err(failed)?;
        let path = lane.path.join(serial);
        fs::create_dir(&path).map_err(failed)?;
        Ok((path, lane))
    }

    pub(super) fn vacate(&self, lane: Lane) {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(lane);
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Windows may refuse to delete a file that is open.
        self.idle = Mutex::default();
        remove_for_good(&self.root);
        interrupt::release(&self.root);
    }
}

impl Lane {
    fn new(path: PathBuf) -> io::Result<Self> {
        fs::create_dir(&path)?;
        let trace_path = path.join("trace");
        Ok(Self { trace: File::create_new(&trace_path)?, trace_path, path })
    }
}

/// Removes a run's folder and whatever still lives in it. Failing to is never a failed run.
fn remove_for_good(root: &Path) {
    system::sweep_strays(probe::CELL, root);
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
