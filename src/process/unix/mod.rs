//! A process tree on Unix: a session, with its pipes read by `poll`.

mod files;
mod image;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod kernel;
#[cfg(target_os = "linux")]
mod strays;

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{PoisonError, RwLock};
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{self, WaitOptions};

pub use self::files::{Access, access, prepare_scratch, set_date, unlock, write_executable};
use self::image::Image;
#[cfg(target_os = "linux")]
pub use self::kernel::confine_children;
use super::capture::Captured;
use super::{Job, Pipes};
use crate::outcome::{Code, Outcome, Signal};

/// Whether a process that left its group can outlive its cell.
pub const STRAYS_SURVIVE: bool = !cfg!(target_os = "linux");

/// The signals by which a user or a CI system ends a program.
const INTERRUPTS: [i32; 4] = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM];

/// Held for reading while a child starts, as it then has a copy of every file that is open.
static NO_SPAWN: RwLock<()> = RwLock::new(());

pub struct Tree {
    child: kernel::Child,
    status: Option<ExitStatus>,
    /// `None` once it has ended.
    pipes: [Option<PipeReader>; 2],
    output: [Captured; 2],
}

impl Tree {
    pub(super) fn start(job: &Job<'_>, pipes: Pipes) -> io::Result<Self> {
        if job.raw.is_some() {
            return Err(io::Error::other("only Windows has a `raw` command line"));
        }
        let image = Image::new(job)?;
        let stdin = match pipes.stdin {
            Some(pipe) => OwnedFd::from(pipe),
            None => File::open("/dev/null")?.into(),
        };
        let [stdout, stderr] = pipes.writers.map(OwnedFd::from);
        let _may_spawn = NO_SPAWN.read().unwrap_or_else(PoisonError::into_inner);
        let child = kernel::Child::start(image, [stdin, stdout, stderr])?;
        Ok(Self { child, status: None, pipes: pipes.readers.map(Some), output: Default::default() })
    }

    /// Collects output for at most `limit`. `Some` once the process itself has ended.
    pub fn wait(&mut self, limit: Duration) -> io::Result<Option<ExitStatus>> {
        if self.is_open() {
            self.read(limit)?;
        }
        self.reap(WaitOptions::NOHANG)?;
        if self.status.is_none() && !self.is_open() {
            kernel::await_end(self.child.pid, limit);
            self.reap(WaitOptions::NOHANG)?;
        }
        Ok(self.status)
    }

    fn reap(&mut self, options: WaitOptions) -> io::Result<()> {
        let ended = retry_on_intr(|| process::waitpid(Some(self.child.pid), options))?;
        self.status = ended.map(|(_, status)| ExitStatus::from_raw(status.as_raw()));
        Ok(())
    }

    /// Kills what is left after `linger`. Gives the output, and whether a child still held it open.
    pub fn sweep(mut self, linger: Duration) -> io::Result<([Captured; 2], bool)> {
        let ended = Instant::now();
        while self.is_open() && ended.elapsed() < linger && !super::interrupt::requested() {
            self.read(super::TICK)?;
        }
        self.drain()?;
        if self.is_open() {
            // The holder may be another cell's shell, which has not got as far as its `exec`.
            drop(NO_SPAWN.write());
            self.drain()?;
        }
        Ok((mem::take(&mut self.output), self.is_open()))
    }

    /// Reads enough to empty the largest pipe, and no more: a child may print for ever.
    fn drain(&mut self) -> io::Result<()> {
        for _ in 0..super::DRAINING_READS {
            if !self.is_open() || !self.read(Duration::ZERO)? {
                break;
            }
        }
        Ok(())
    }

    fn is_open(&self) -> bool {
        self.pipes[0].is_some() || self.pipes[1].is_some()
    }

    /// Reads once from each pipe that is ready within `limit`. `false` if none was.
    fn read(&mut self, limit: Duration) -> io::Result<bool> {
        let limit = Timespec::try_from(limit).map_err(io::Error::other)?;
        // The pipe that is left stands in for one that has ended.
        let (Some(first), Some(second)) = (
            self.pipes[0].as_ref().or(self.pipes[1].as_ref()),
            self.pipes[1].as_ref().or(self.pipes[0].as_ref()),
        ) else {
            return Ok(false);
        };
        let mut polled = [PollFd::new(first, PollFlags::IN), PollFd::new(second, PollFlags::IN)];
        let count = retry_on_intr(|| poll(&mut polled, Some(&limit)))?;
        let events = [polled[0].revents(), polled[1].revents()];
        for (index, events) in events.into_iter().enumerate() {
            let Some(pipe) = &mut self.pipes[index] else { continue };
            // Only Linux is known to tell an empty pipe's end from its last bytes.
            let has_ended = cfg!(target_os = "linux") && events == PollFlags::HUP;
            if has_ended || (!events.is_empty() && read_into(pipe, &mut self.output[index])? == 0) {
                self.pipes[index] = None;
            }
        }
        Ok(count > 0)
    }
}

fn read_into(pipe: &mut PipeReader, output: &mut Captured) -> io::Result<usize> {
    let mut buffer = [0; super::READ_SIZE];
    let length = pipe.read(&mut buffer)?;
    output.write_all(&buffer[..length]).map(|()| length)
}

impl Drop for Tree {
    fn drop(&mut self) {
        // It fails when nothing is left, which is the usual case. A session's leader cannot leave
        // its group.
        let _ = process::kill_process_group(self.child.pid, process::Signal::KILL);
        if self.status.is_none() {
            let _ = self.reap(WaitOptions::empty());
        }
        #[cfg(target_os = "linux")]
        self.child.mark.sweep(self.child.pid);
    }
}

pub fn channel(socket: bool) -> io::Result<(PipeReader, PipeWriter)> {
    // macOS marks a new pipe close-on-exec in a second step, and a child could start in between.
    let _no_spawn = cfg!(target_os = "macos").then(|| NO_SPAWN.write());
    if !socket {
        return io::pipe();
    }
    let (reader, writer) = UnixStream::pair()?;
    Ok((OwnedFd::from(reader).into(), OwnedFd::from(writer).into()))
}

pub fn outcome(status: ExitStatus) -> Outcome {
    match status.code() {
        Some(code) => Outcome::Exit(Code(code)),
        None => Outcome::Signal(Signal(status.signal().unwrap_or_default())),
    }
}

/// Whether a failure to start a program lies with that program.
pub fn is_refusal(cause: &io::Error) -> bool {
    use rustix::io::Errno as E;
    // The last is macOS's EBADARCH, or Linux's ELIBBAD.
    let foreign = E::from_raw_os_error(if cfg!(target_os = "macos") { 86 } else { 80 });
    let refusals = [E::NOENT, E::ACCESS, E::NOEXEC, E::NOTDIR, E::ISDIR, E::LOOP, foreign];
    E::from_io_error(cause).is_some_and(|errno| refusals.contains(&errno))
}

/// Calls `handler` on a thread of its own when the process is asked to end.
pub fn on_interrupt(handler: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let is_ours = |&signal: &i32| {
        // SAFETY: with no new action this only fills in `current`, for which zeroes are valid.
        let current = unsafe {
            let mut current: libc::sigaction = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut current);
            current.sa_sigaction
        };
        // `nohup` stands, and so does a handler of the embedding program.
        current == libc::SIG_DFL || current == libc::SIG_IGN && signal != libc::SIGHUP
    };
    let mut signals = signal_hook::iterator::Signals::new(INTERRUPTS.into_iter().filter(is_ours))?;
    thread::Builder::new().spawn(move || signals.forever().next().map(|_| handler())).map(drop)
}

pub fn under_wine() -> bool {
    false
}
