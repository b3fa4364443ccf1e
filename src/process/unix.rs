//! A process tree on Unix: a process group, with its pipes read by `poll`.

use std::fs;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::ExitStatus;
use std::sync::{PoisonError, RwLock};
use std::time::{Duration, Instant, SystemTime};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{self, Pid};

use super::capture::Captured;
use crate::outcome::{Code, Outcome, Signal};

/// Held for writing while a child must not start, because it would inherit an open file.
static NO_SPAWN: RwLock<()> = RwLock::new(());

pub struct Tree {
    handle: duct::Handle,
    group: Option<Pid>,
    /// `None` once it has ended.
    pipes: [Option<PipeReader>; 2],
    output: [Captured; 2],
}

impl Tree {
    pub fn start(
        command: duct::Expression,
        raw: Option<&str>,
        pipes: [PipeReader; 2],
    ) -> io::Result<Self> {
        if raw.is_some() {
            return Err(io::Error::other("only Windows has a `raw` command line"));
        }
        let command = command.before_spawn(|command| {
            command.process_group(0);
            Ok(())
        });
        let _may_spawn = NO_SPAWN.read().unwrap_or_else(PoisonError::into_inner);
        let handle = command.start()?;
        let group = handle.pids().first().and_then(|&pid| Pid::from_raw(pid as i32));
        Ok(Self { handle, group, pipes: pipes.map(Some), output: Default::default() })
    }

    /// Collects output for at most `limit`. `Some` once the process itself has ended.
    pub fn wait(&mut self, limit: Duration) -> io::Result<Option<ExitStatus>> {
        if self.is_open() {
            self.read(limit)?;
        }
        let ended = match self.is_open() {
            true => self.handle.try_wait()?,
            false => self.handle.wait_timeout(limit)?,
        };
        Ok(ended.map(|output| output.status))
    }

    /// Kills what is left after `linger`. Gives the output, and whether a child still held it open.
    pub fn sweep(mut self, linger: Duration) -> io::Result<([Captured; 2], bool)> {
        let ended = Instant::now();
        while self.is_open() && ended.elapsed() < linger && !super::interrupt::requested() {
            self.read(super::TICK)?;
        }
        // Enough reads to empty the largest pipe, and no more: a child may print for ever.
        for _ in 0..64 {
            if !self.is_open() || !self.read(Duration::ZERO)? {
                break;
            }
        }
        Ok((std::mem::take(&mut self.output), self.is_open()))
    }

    fn is_open(&self) -> bool {
        self.pipes.iter().any(Option::is_some)
    }

    /// Reads once from each pipe that is ready within `limit`. `false` if none was.
    fn read(&mut self, limit: Duration) -> io::Result<bool> {
        let open = self.pipes.iter().flatten();
        let mut polled: Vec<_> = open.map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
        let limit = Timespec::try_from(limit).map_err(io::Error::other)?;
        rustix::io::retry_on_intr(|| poll(&mut polled, Some(&limit)))?;
        let ready: Vec<_> = polled.iter().map(|pipe| !pipe.revents().is_empty()).collect();

        let open = self.pipes.iter_mut().zip(&mut self.output).filter(|(pipe, _)| pipe.is_some());
        let mut buffer = [0; 16 * 1024];
        for ((pipe, output), _) in open.zip(&ready).filter(|(_, ready)| **ready) {
            match pipe.as_mut().map_or(Ok(0), |pipe| pipe.read(&mut buffer))? {
                0 => *pipe = None,
                length => output.write_all(&buffer[..length])?,
            }
        }
        Ok(ready.contains(&true))
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        if let Some(group) = self.group {
            // It fails when nothing is left, which is the usual case.
            let _ = process::kill_process_group(group, process::Signal::KILL);
        }
        // The process may have moved to another group.
        let _ = self.handle.kill();
        let _ = self.handle.wait();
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

/// Kills the processes that left their group, as under `setsid` or `timeout`. They are known by
/// `variable`, which they inherited, naming a path within `folder`. Only Linux has this `/proc`.
pub fn sweep_strays(variable: &str, folder: &Path) {
    let prefix = format!("{variable}=");
    let marked = |entry: &[u8]| {
        let value = entry.strip_prefix(prefix.as_bytes()).map(std::ffi::OsStr::from_bytes);
        value.is_some_and(|value| Path::new(value).starts_with(folder))
    };
    // The 22nd field. What started before exitproof is none of its business.
    let started = |process: &Path| -> Option<u64> {
        let status = fs::read(process.join("stat")).ok()?;
        String::from_utf8_lossy(&status)
            .rsplit_once(')')?
            .1
            .split_whitespace()
            .nth(19)?
            .parse()
            .ok()
    };
    let Some(own_start) = started(Path::new("/proc/self")) else { return };
    // One may start another between the listing and its death.
    for _ in 0..10 {
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        let killed = processes.filter_map(|entry| {
            let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
            (started(&entry.path())? >= own_start).then_some(())?;
            let environment = fs::read(entry.path().join("environ")).ok()?;
            environment.split(|&byte| byte == 0).any(marked).then_some(())?;
            process::kill_process(pid, process::Signal::KILL).ok()
        });
        if killed.count() == 0 {
            break;
        }
    }
}

/// Whether a process that left its group can outlive its cell.
pub const STRAYS_SURVIVE: bool = !cfg!(target_os = "linux");

/// A file's type, mode, owner and group.
pub type Access = [u32; 3];

pub fn access(metadata: &fs::Metadata) -> Access {
    [metadata.mode(), metadata.uid(), metadata.gid()]
}

/// Sets when a file or a folder was last changed.
pub fn set_date(path: &Path, date: SystemTime) -> io::Result<()> {
    let since = date.duration_since(SystemTime::UNIX_EPOCH).map_err(io::Error::other)?;
    let time = Timespec::try_from(since).map_err(io::Error::other)?;
    let times = rustix::fs::Timestamps { last_access: time, last_modification: time };
    Ok(rustix::fs::utimensat(rustix::fs::CWD, path, &times, rustix::fs::AtFlags::empty())?)
}

pub fn write_executable(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A script that a child holds open for writing is "busy" for all.
    let _no_spawn = NO_SPAWN.write().unwrap_or_else(PoisonError::into_inner);
    fs::File::options().write(true).create_new(true).mode(0o755).open(path)?.write_all(bytes)
}

/// Closes a scratch folder to other users, and refuses one in which no script could run.
pub fn prepare_scratch(folder: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if rustix::fs::statvfs(folder)?.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC) {
        return Err(io::Error::other("it is mounted noexec, so scripts would fail with 126"));
    }
    unlock(folder)
}

/// Gives the owner, and nobody else, full access to a folder.
pub fn unlock(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, fs::Permissions::from_mode(0o700))
}

pub fn under_wine() -> bool {
    false
}
