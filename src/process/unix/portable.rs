//! Starts a process on macOS and the BSDs.

use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;
use std::{io, thread};

use rustix::process::Pid;

use super::image::Image;

pub struct Child {
    pub pid: Pid,
}

impl Child {
    pub fn start(image: Image, [stdin, stdout, stderr]: [OwnedFd; 3]) -> io::Result<Self> {
        // `Command` forks, connects the streams and reports an error. Its own program never runs.
        let mut command = Command::new("/");
        command.stdin(stdin).stdout(stdout).stderr(stderr);
        // SAFETY: `exec` makes only async-signal-safe calls.
        unsafe { command.pre_exec(move || Err(image.exec())) };
        Ok(Self { pid: Pid::from_child(&command.spawn()?) })
    }
}

/// Gives a process that has closed its output a moment in which to end.
pub fn await_end(_pid: Pid, limit: Duration) {
    thread::sleep(limit.min(Duration::from_micros(200)));
}
