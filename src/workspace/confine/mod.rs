//! Confinement by the OS, for a run that the user did not ask for.
//!
//! A confined process reads what the user can read, and writes only in its cell's own folders and
//! to `/dev/null`. It has no network, and it reaches no socket and no process outside. Where the
//! OS cannot promise all of that, nothing runs.

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod linux;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
use self::linux::restrict_thread;

use std::path::Path;
use std::sync::LazyLock;
use std::{io, panic, thread};

use super::folder::Folder;
use crate::error::{Error, Result};

/// Whether [`within`] can work here.
pub fn is_available() -> bool {
    static AVAILABLE: LazyLock<bool> = LazyLock::new(|| on_confined_thread(&[], || ()).is_ok());
    *AVAILABLE
}

/// Runs `work` on a thread that is confined to `folder`, as is each process that it starts.
///
/// The thread cannot make another [`Folder`], so prepare all that `work` needs beforehand.
pub fn within<T: Send>(folder: &Folder<'_>, work: impl FnOnce() -> T + Send) -> Result<T> {
    on_confined_thread(&[&folder.lane().path], work).map_err(|cause| {
        Error::new(format!("cannot confine a run: {cause}"))
            .help("that takes Linux 6.12 or later, with Landlock and seccomp turned on")
    })
}

fn on_confined_thread<T: Send>(
    writable: &[&Path],
    work: impl FnOnce() -> T + Send,
) -> io::Result<T> {
    thread::scope(|scope| {
        let confined = || restrict_thread(writable).map(|()| work());
        let thread = thread::Builder::new().spawn_scoped(scope, confined)?;
        thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
    })
}

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
fn restrict_thread(_writable: &[&Path]) -> io::Result<()> {
    Err(io::Error::other("this system has no way to"))
}
