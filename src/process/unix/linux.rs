//! Starts a process on Linux.
//!
//! `Command` can give a child a session or a mark only by way of `fork`, whose cost grows with the
//! size of the matrix. So this does as `posix_spawn` does: the child borrows our memory until its
//! `exec`.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::time::Duration;
use std::{io, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, PidfdFlags, WaitOptions, pidfd_open, waitpid};

use super::image::Image;
use super::strays::Mark;

/// The child's stack, in units of its alignment: 64 KiB.
const STACK: usize = 4096;

thread_local! {
    static RULESET: RefCell<Option<OwnedFd>> = const { RefCell::new(None) };
}

/// Has each child of this thread enter a Landlock domain of its own, made from `ruleset`.
///
/// In the thread's own domain a child could signal the thread, and so kill exitproof.
pub fn confine_children(ruleset: OwnedFd) {
    RULESET.set(Some(ruleset));
}

pub struct Child {
    pub pid: Pid,
    pub mark: Mark,
}

/// What the child reads, and where it leaves the reason why it could not start.
struct Start {
    image: Image,
    streams: [OwnedFd; 3],
    mark: Mark,
    ruleset: Option<RawFd>,
    failure: Option<io::Error>,
}

impl Child {
    pub fn start(image: Image, streams: [OwnedFd; 3]) -> io::Result<Self> {
        let ruleset = RULESET.with_borrow(|ruleset| ruleset.as_ref().map(AsRawFd::as_raw_fd));
        let mut start = Start { image, streams, mark: Mark::new(), ruleset, failure: None };
        let mut stack = Vec::<u128>::with_capacity(STACK);
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // SAFETY: CLONE_VFORK holds this thread until the child has called `exec` or ended, so the
        // child has `start` and `stack` to itself.
        let pid = unsafe {
            libc::clone(child, stack.as_mut_ptr().add(STACK).cast(), flags, (&raw mut start).cast())
        };
        let pid = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?;
        if let Some(failure) = start.failure {
            retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()))?;
            return Err(failure);
        }
        Ok(Self { pid, mark: start.mark })
    }
}

extern "C" fn child(start: *mut c_void) -> c_int {
    // SAFETY: see the call of `clone`.
    let start = unsafe { &mut *start.cast::<Start>() };
    start.failure = Some(start.exec());
    127
}

impl Start {
    /// Runs in the child, where it must not allocate or take a lock. Returns only with an error.
    fn exec(&self) -> io::Error {
        self.mark.put_on_this_process();
        // SAFETY: these calls change only the child's own descriptors and credentials.
        unsafe {
            for (target, stream) in (0..).zip(&self.streams) {
                if libc::dup2(stream.as_raw_fd(), target) == -1 {
                    return io::Error::last_os_error();
                }
            }
            if let Some(ruleset) = self.ruleset
                && libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) == -1
            {
                return io::Error::last_os_error();
            }
            // A file that our caller left open is not the cell's to write. Before Linux 5.9 this
            // fails, and nothing is confined there.
            libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0);
        }
        self.image.exec()
    }
}

/// Returns when the process has ended, or after `limit`.
pub fn await_end(pid: Pid, limit: Duration) {
    match (pidfd_open(pid, PidfdFlags::empty()), Timespec::try_from(limit)) {
        (Ok(process), Ok(limit)) => {
            let _ =
                retry_on_intr(|| poll(&mut [PollFd::new(&process, PollFlags::IN)], Some(&limit)));
        }
        // It is gone or it is a thread, or this kernel is older than 5.3.
        _ => thread::sleep(limit.min(Duration::from_micros(200))),
    }
}
