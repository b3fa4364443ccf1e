//! Processes. Starts one, waits for it alone, and leaves nothing of it behind.
//!
//! The main type is [`Job`], which [`run`] turns into a [`Finished`]. This module knows nothing of
//! shells or cells, never waits for a background child, and never signals a process that a job did
//! not start.

pub mod capture;
pub mod dialogue;
mod inherited;
pub mod interrupt;
mod sieve;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows.rs")]
pub mod system;

use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use self::capture::Captured;
pub use self::inherited::Inherited;
pub use self::system::under_wine;
use crate::error::{Error, Result};
use crate::outcome::Outcome;
pub(crate) use crate::secret;

/// The first commands on a cold Windows runner take up to 25 s.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(if cfg!(windows) { 120 } else { 60 });

/// How long a wait lasts before it looks for a timeout, an interrupt or a quiet exit.
const TICK: Duration = Duration::from_millis(10);

const READ_SIZE: usize = 16 * 1024;
/// So many reads empty the largest pipe.
const DRAINING_READS: usize = 64;

/// One process to start.
pub struct Job<'a> {
    /// A path. It is not looked for on PATH.
    pub program: &'a Path,
    pub args: &'a [String],
    /// Windows only: the end of the command line, not quoted again.
    pub raw: Option<&'a str>,
    pub stdin: Option<&'a str>,
    pub dir: &'a Path,
    pub inherited: Inherited,
    /// The rest of the environment. Each entry replaces an inherited or an earlier one.
    pub env: Vec<(&'a OsStr, &'a OsStr)>,
    pub timeout: Duration,
    pub streams: Streams,
}

/// How a host connects a process. The default is by pipes, with no wait after its end.
#[derive(Clone, Copy, Default)]
pub struct Streams {
    /// Unix only. Linux cannot open a socket by a name such as `/dev/stdin`, so a script that
    /// works on a pipe may fail on one.
    pub sockets: bool,
    /// How long to go on reading after the process has ended, if a child holds the output open.
    pub linger: Duration,
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub outcome: Outcome,
    pub stdout: Captured,
    pub stderr: Captured,
    /// Something still held the output open when it was killed, so the output may not be whole.
    pub left_open: bool,
}

impl Finished {
    pub fn silent(outcome: Outcome) -> Self {
        Self { outcome, stdout: Captured::default(), stderr: Captured::default(), left_open: false }
    }
}

/// What came of starting a program, if exitproof itself did not fail.
pub enum Attempt<T> {
    Ran(T),
    /// The OS would not start it: it is missing, not executable, or in no format that runs.
    Refused(Error),
}

impl<T> Attempt<T> {
    /// For a caller to whom a program that cannot start is an error like any other.
    pub fn or_error(self) -> Result<T> {
        match self {
            Self::Ran(ran) => Ok(ran),
            Self::Refused(error) => Err(error),
        }
    }
}

pub fn run(job: Job<'_>) -> Result<Finished> {
    attempt(job)?.or_error()
}

/// Runs `job`. An `Err` is exitproof's own failure, such as a lack of descriptors or memory.
pub fn attempt(job: Job<'_>) -> Result<Attempt<Finished>> {
    // Not its whole path, which a record must not hold.
    let program = Path::new(job.program.file_name().unwrap_or_default());
    let error = |cause| Error::io("run", program, cause);
    interrupt::unless_interrupted(|| match start(&job) {
        Ok(tree) => supervise(tree, &job).map(Attempt::Ran).map_err(error),
        // A missing folder gives the same error as a missing program.
        Err(cause) if system::is_refusal(&cause) && job.dir.is_dir() => {
            Ok(Attempt::Refused(error(cause)))
        }
        Err(cause) => Err(error(cause)),
    })
}

/// The pipes of a process that is about to start.
struct Pipes {
    stdin: Option<io::PipeReader>,
    /// Our ends of its stdout and stderr.
    readers: [io::PipeReader; 2],
    /// Its own ends. Our copies of them must be closed, or the pipes would never end.
    writers: [io::PipeWriter; 2],
}

impl Pipes {
    fn new(stdin: Option<io::PipeReader>, sockets: bool) -> io::Result<Self> {
        let (stdout, stdout_writer) = system::channel(sockets)?;
        let (stderr, stderr_writer) = system::channel(sockets)?;
        Ok(Self { stdin, readers: [stdout, stderr], writers: [stdout_writer, stderr_writer] })
    }
}

fn start(job: &Job<'_>) -> io::Result<system::Tree> {
    let stdin = job.stdin.map(|text| feed(text.to_owned(), job.streams.sockets)).transpose()?;
    system::Tree::start(job, Pipes::new(stdin, job.streams.sockets)?)
}

fn supervise(mut tree: system::Tree, job: &Job<'_>) -> io::Result<Finished> {
    let deadline = Instant::now() + job.timeout;
    let outcome = loop {
        if let Some(status) = tree.wait(TICK)? {
            break system::outcome(status);
        }
        if Instant::now() >= deadline || interrupt::requested() {
            break Outcome::TimedOut;
        }
    };
    let linger = if outcome == Outcome::TimedOut { Duration::ZERO } else { job.streams.linger };
    let ([stdout, stderr], left_open) = tree.sweep(linger)?;
    Ok(Finished { outcome, stdout, stderr, left_open })
}

/// A pipe that yields `text`, then ends.
fn feed(text: String, socket: bool) -> io::Result<io::PipeReader> {
    let (reader, mut writer) = system::channel(socket)?;
    // A program need not read its input, so a failed write is no error.
    thread::Builder::new().spawn(move || writer.write_all(text.as_bytes()))?;
    Ok(reader)
}
