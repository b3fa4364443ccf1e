//! A process tree on Windows: a job object, with a thread for each pipe.

use std::fs;
use std::io::{self, PipeReader};
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::os::windows::io::{AsRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use win32job::{ExtendedLimitInfo, Job};
use windows_sys::Win32::Foundation::HANDLE;
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};
use windows_sys::Win32::System::Threading::{
    CREATE_SUSPENDED, OpenProcess, PROCESS_SET_QUOTA, PROCESS_SUSPEND_RESUME, PROCESS_TERMINATE,
};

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
    output: [Receiver<Captured>; 2],
}

impl Tree {
    pub fn start(
        command: duct::Expression,
        raw: Option<&str>,
        [stdout, stderr]: [PipeReader; 2],
    ) -> io::Result<Self> {
        let output = [collect(stdout)?, collect(stderr)?];
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let raw = raw.map(str::to_owned);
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
        Ok(Self { handle, job, output })
    }

    /// Waits for at most `limit`. `Some` once the process itself has ended.
    pub fn wait(&mut self, limit: Duration) -> io::Result<Option<ExitStatus>> {
        Ok(self.handle.wait_timeout(limit)?.map(|output| output.status))
    }

    /// Kills what is left after `linger`. Gives the output, and whether a child still held it open.
    pub fn sweep(self, linger: Duration) -> io::Result<([Captured; 2], bool)> {
        let end = Instant::now() + linger;
        let wait = || end.saturating_duration_since(Instant::now());
        let early = self.output.each_ref().map(|stream| stream.recv_timeout(wait()).ok());
        let left_open = early.iter().any(Option::is_none);
        drop(self.job);
        self.handle.wait_timeout(CLOSING)?;
        let [stdout, stderr] = early;
        let finish = |early: Option<Captured>, stream: &Receiver<Captured>| {
            let late = || stream.recv_timeout(CLOSING).ok();
            early.or_else(late).ok_or_else(|| io::Error::other("a child of it would not die"))
        };
        Ok(([finish(stdout, &self.output[0])?, finish(stderr, &self.output[1])?], left_open))
    }
}

fn collect(mut pipe: PipeReader) -> io::Result<Receiver<Captured>> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let mut output = Captured::default();
        // A pipe has no error but its end.
        let _ = io::copy(&mut pipe, &mut output);
        sender.send(output)
    })?;
    Ok(receiver)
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

/// Nothing can leave a job, so there are none.
pub fn sweep_strays(_variable: &str, _folder: &Path) {}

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
