//! Ctrl-C. Cells are in sessions of their own and do not hear it, so they are swept from here.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, RwLock};

/// What a shell reports for a command that Ctrl-C ended.
const STATUS: i32 = 130;

static REQUESTED: AtomicBool = AtomicBool::new(false);
/// Held for reading while a process runs.
static RUNNING: RwLock<()> = RwLock::new(());
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

pub fn requested() -> bool {
    REQUESTED.load(Ordering::SeqCst)
}

/// Runs `work`, which must end soon after [`requested`]. After an interrupt this never returns,
/// so that a cell that was cut short cannot become a result.
pub fn unless_interrupted<T>(work: impl FnOnce() -> T) -> T {
    let running = RUNNING.read().unwrap_or_else(PoisonError::into_inner);
    let result = (!requested()).then(work);
    drop(running);
    match result {
        Some(result) if !requested() => result,
        _ => loop {
            std::thread::park();
        },
    }
}

/// Has `folder` removed by `remove` if the process is interrupted.
pub fn guard(folder: &Path, remove: fn(&Path)) {
    static HANDLER: OnceLock<()> = OnceLock::new();
    folders().push(folder.to_owned());
    HANDLER.get_or_init(|| {
        // If the embedding program has a handler, that one stands.
        let _ = super::system::on_interrupt(move || {
            // Held until the exit, so that no run gets as far as writing its results.
            let folders = folders();
            REQUESTED.store(true, Ordering::SeqCst);
            let _swept = RUNNING.write();
            folders.iter().for_each(|folder| remove(folder));
            std::process::exit(STATUS);
        });
    });
}

pub fn release(folder: &Path) {
    folders().retain(|guarded| guarded != folder);
}

fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}
