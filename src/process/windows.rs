//! A process tree on Windows: a job object, with a thread for each pipe.

use std::fs;
use std::io::{self, PipeReader, Read, Write};
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant, SystemTime};
use std::{ptr, thread};

use win32job::{ExtendedLimitInfo, Job};
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::IO::CancelIoEx;
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;
use windows_sys::Win32::System::Threading::{
    CREATE_SUSPENDED, OpenProcess, PROCESS_SET_QUOTA, PROCESS_SUSPEND_RESUME, PROCESS_TERMINATE,
};

use super::Pipes;
use super::capture::Captured;
use crate::outcome::{Code, Outcome};

/// Termination is asynchronous: this is how long the pipes may take to close after it.
const CLOSING: Duration = Duration::from_secs(30);

#[link(name = "ntdll")]
unsafe extern "system" {
    /// `ResumeThread` needs the first thread's handle, which the standard library keeps.
    fn NtResumeProcess(process: HANDLE) -> i32;
}

pub struct Tree {
    handle: duct::Handle,
    /// Closing it kills every process in it, also when exitproof itself is killed.
    job: Job,
    streams: [Stream; 2],
}

impl Tree {
    pub(super) fn start(wanted: &super::Job<'_>, pipes: Pipes) -> io::Result<Self> {
        let [stdout, stderr] = pipes.readers;
        let streams = [Stream::collect(stdout)?, Stream::collect(stderr)?];
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        // duct's own capture would wait until every background child had closed the pipes.
        let [stdout, stderr] = pipes.writers;
        let inherited = wanted.inherited.variables.iter().map(|(name, value)| (&**name, &**value));
        let command = duct::cmd(wanted.program, wanted.args)
            .dir(wanted.dir)
            .full_env(inherited.chain(wanted.env.iter().copied()))
            .stdout_file(stdout)
            .stderr_file(stderr)
            .unchecked();
        let command = match pipes.stdin {
            Some(pipe) => command.stdin_file(pipe),
            None => command.stdin_null(),
        };
        let raw = wanted.raw.map(str::to_owned);
        let handle = command
            .before_spawn(move |command| {
                // Suspended, so that it starts nothing before it is in the job. It keeps our
                // console: without one, PowerShell treats a program's stderr as an error.
                command.creation_flags(CREATE_SUSPENDED);
                if let Some(raw) = &raw {
                    command.raw_arg(raw);
                }
                Ok(())
            })
            .start()?;
        if let Err(error) = handle.pids().into_iter().try_for_each(|pid| enlist(&job, pid)) {
            handle.kill()?;
            return Err(error);
        }
        Ok(Self { handle, job, streams })
    }

    /// Waits for at most `limit`. `Some` once the process itself has ended.
    pub fn wait(&mut self, limit: Duration) -> io::Result<Option<ExitStatus>> {
        Ok(self.handle.wait_timeout(limit)?.map(|output| output.status))
    }

    /// Kills what is left after `linger`. Gives the output, and whether a child still held it open.
    pub fn sweep(self, linger: Duration) -> io::Result<([Captured; 2], bool)> {
        let end = Instant::now() + linger;
        let [stdout, stderr] = &self.streams;
        let mut output = [stdout.take_over(end)?, stderr.take_over(end)?];
        let mut is_open = || -> io::Result<bool> {
            Ok(stdout.drain(&mut output[0])? | stderr.drain(&mut output[1])?)
        };
        let left_open = is_open()?;
        drop(self.job);
        self.handle.wait_timeout(CLOSING)?;
        let killed = Instant::now();
        while is_open()? {
            if killed.elapsed() > CLOSING {
                return Err(io::Error::other("a child of it would not die"));
            }
            thread::sleep(super::TICK);
        }
        Ok((output, left_open))
    }
}

/// An output of the process, which a thread reads while it runs.
struct Stream {
    pipe: Arc<PipeReader>,
    is_wanted: Arc<AtomicBool>,
    collected: Receiver<Captured>,
}

impl Stream {
    fn collect(pipe: PipeReader) -> io::Result<Self> {
        let (sender, collected) = mpsc::channel();
        let stream = Self { pipe: Arc::new(pipe), is_wanted: Arc::default(), collected };
        let pipe = Arc::clone(&stream.pipe);
        let is_wanted = Arc::clone(&stream.is_wanted);
        thread::Builder::new().spawn(move || {
            let mut output = Captured::default();
            // A read fails only at the end of the pipe, or when it is cancelled.
            while !is_wanted.load(Ordering::SeqCst) && matches!(read(&pipe, &mut output), Ok(1..)) {
            }
            sender.send(output)
        })?;
        Ok(stream)
    }

    /// What the thread has read by the end of the pipe, or else by `end`.
    ///
    /// Whether the thread has finished says nothing of the pipe, since it may just be slow.
    fn take_over(&self, end: Instant) -> io::Result<Captured> {
        let mut wait = end.saturating_duration_since(Instant::now());
        loop {
            match self.collected.recv_timeout(wait) {
                Err(RecvTimeoutError::Timeout) => wait = Duration::from_millis(1),
                received => return received.map_err(io::Error::other),
            }
            self.is_wanted.store(true, Ordering::SeqCst);
            // SAFETY: the handle is open. With no read under way the call does nothing.
            unsafe { CancelIoEx(self.pipe.as_raw_handle(), ptr::null()) };
        }
    }

    /// Reads what is there, and says whether a process still has the other end.
    fn drain(&self, output: &mut Captured) -> io::Result<bool> {
        for _ in 0..super::DRAINING_READS {
            let mut waiting = 0;
            let (pipe, none) = (self.pipe.as_raw_handle(), ptr::null_mut());
            // SAFETY: the handle is open, and each result but `waiting` is declined with a null.
            if unsafe { PeekNamedPipe(pipe, ptr::null_mut(), 0, none, &mut waiting, none) } == 0 {
                return Ok(false);
            }
            if waiting == 0 {
                break;
            }
            read(&self.pipe, output)?;
        }
        Ok(true)
    }
}

fn read(mut pipe: &PipeReader, output: &mut Captured) -> io::Result<usize> {
    let mut buffer = [0; super::READ_SIZE];
    let length = pipe.read(&mut buffer)?;
    output.write(&buffer[..length])
}

/// Puts a suspended process in `job`, then lets it run.
fn enlist(job: &Job, pid: u32) -> io::Result<()> {
    let access = PROCESS_SET_QUOTA | PROCESS_TERMINATE | PROCESS_SUSPEND_RESUME;
    // SAFETY: the call returns null or a handle that is ours to close. duct holds the process
    // open, so `pid` is still its own.
    let process = unsafe { HandleOrNull::from_raw_handle(OpenProcess(access, 0, pid)) };
    let process = OwnedHandle::try_from(process).map_err(|_| io::Error::last_os_error())?;
    job.assign_process(process.as_raw_handle() as isize)?;
    // SAFETY: the handle is open, with the right to resume.
    match unsafe { NtResumeProcess(process.as_raw_handle()) } {
        0.. => Ok(()),
        status => Err(io::Error::other(format!("resuming it failed with {status:#x}"))),
    }
}

pub fn channel(_socket: bool) -> io::Result<(PipeReader, io::PipeWriter)> {
    io::pipe()
}

pub fn outcome(status: ExitStatus) -> Outcome {
    Outcome::Exit(Code(status.code().expect("every process on Windows ends with a code")))
}

/// Whether a failure to start a program lies with that program.
pub fn is_refusal(cause: &io::Error) -> bool {
    // ERROR_BAD_FORMAT, ERROR_INVALID_NAME, ERROR_BAD_EXE_FORMAT, ERROR_EXE_MACHINE_TYPE_MISMATCH,
    // ERROR_ELEVATION_REQUIRED and ERROR_CANT_ACCESS_FILE.
    matches!(cause.raw_os_error(), Some(11 | 123 | 193 | 216 | 740 | 1920))
        || matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied)
}

/// Calls `handler` on a thread of its own when the process is asked to end.
pub fn on_interrupt(handler: impl FnMut() + Send + 'static) -> io::Result<()> {
    ctrlc::set_handler(handler).map_err(io::Error::other)
}

/// Nothing can leave a job.
pub const STRAYS_SURVIVE: bool = false;

/// A file's attributes, which tell its type too.
pub type Access = u32;

pub fn access(metadata: &fs::Metadata) -> Access {
    // A backup program may change FILE_ATTRIBUTE_ARCHIVE at any time.
    metadata.file_attributes() & !0x20
}

/// Sets when a file or a folder was last changed.
pub fn set_date(path: &Path, date: SystemTime) -> io::Result<()> {
    const FILE_WRITE_ATTRIBUTES: u32 = 0x100;
    // Without it a folder cannot be opened.
    const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x0200_0000;
    let mut options = fs::File::options();
    options.access_mode(FILE_WRITE_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    options.open(path)?.set_modified(date)
}

pub fn write_executable(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::write(path, bytes)
}

/// The temporary folder is the user's own, and anything in it may run.
pub fn prepare_scratch(_folder: &Path) -> io::Result<()> {
    Ok(())
}

/// `remove_dir_all` ignores the read-only attribute by itself.
pub fn unlock(_folder: &Path) -> io::Result<()> {
    Ok(())
}

pub fn under_wine() -> bool {
    // SAFETY: both strings end in NUL, and ntdll is loaded in every process.
    unsafe {
        let ntdll = GetModuleHandleA(c"ntdll.dll".as_ptr().cast());
        GetProcAddress(ntdll, c"wine_get_version".as_ptr().cast()).is_some()
    }
}
