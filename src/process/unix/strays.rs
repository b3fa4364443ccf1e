//! Finds and kills the processes that left a cell's group, as under `setsid` or `timeout`.
//!
//! They are known by a limit that they inherited, which neither `env -i` nor a daemon resets.
//! It is the soft limit on file locks, which Linux has not enforced since 2.4.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::ptr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, Resource, Rlimit};

/// Within this time the kernel cannot have handed out every process number.
const NO_FULL_ROUND: Duration = Duration::from_millis(250);
/// To try more numbers than this takes longer than to list every process.
const MOST_NUMBERS: i32 = 1000;
/// How often to look again for a process that a stray started as it died.
const ROUNDS: usize = 100;
/// A process that waits for a dead disk does not die even of SIGKILL.
const DYING: Duration = Duration::from_secs(5);

/// What every process of one cell has, and no other.
pub struct Mark {
    limit: u64,
    made: Instant,
}

impl Mark {
    pub fn new() -> Self {
        static SERIAL: AtomicU32 = AtomicU32::new(0);
        static OWN: LazyLock<u64> = LazyLock::new(|| std::process::id().into());
        let limit = *OWN << 32 | u64::from(SERIAL.fetch_add(1, Ordering::Relaxed));
        Self { limit, made: Instant::now() }
    }

    pub fn put_on_this_process(&self) {
        // Where the hard limit is lower, only the cell's group is swept.
        let _ = process::setrlimit(
            Resource::Locks,
            Rlimit { current: Some(self.limit), maximum: None },
        );
    }

    /// Kills each process that has the mark, and waits for its death. `leader` had it first.
    ///
    /// Numbers are handed out in order, so after a short cell only a few need to be tried.
    pub fn sweep(&self, leader: Pid) {
        let mut tried = Some(leader.as_raw_pid()).filter(|_| self.made.elapsed() < NO_FULL_ROUND);
        for _ in 0..ROUNDS {
            let newest = newest_pid();
            match (tried, newest) {
                (Some(tried), Some(newest)) if tried == newest => return,
                (Some(tried), Some(newest)) if (0..MOST_NUMBERS).contains(&(newest - tried)) => {
                    self.kill_among(tried + 1..=newest);
                }
                (_, Some(_)) => drop(self.kill_among(all_pids())),
                (_, None) if self.kill_among(all_pids()) == 0 => return,
                (_, None) => {}
            }
            tried = newest;
        }
    }

    /// Gives the number of those that had the mark.
    fn kill_among(&self, pids: impl Iterator<Item = i32>) -> usize {
        let mut killed = 0;
        for pid in pids.filter_map(Pid::from_raw).filter(|&pid| self.is_on(pid)) {
            if process::kill_process(pid, process::Signal::KILL).is_ok() {
                super::kernel::await_end(pid, DYING);
                killed += 1;
            }
        }
        killed
    }

    fn is_on(&self, pid: Pid) -> bool {
        let mut limit = libc::rlimit64 { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: with no new limit this only fills in `limit`.
        unsafe { libc::prlimit64(pid.as_raw_pid(), libc::RLIMIT_LOCKS, ptr::null(), &mut limit) };
        limit.rlim_cur == self.limit
    }
}

/// The number that the kernel handed out last, which is the last field of `/proc/loadavg`.
fn newest_pid() -> Option<i32> {
    static LOADAVG: LazyLock<Option<File>> = LazyLock::new(|| {
        let file = File::open("/proc/loadavg").ok()?;
        // Some containers mount an imitation over it.
        let is_real = rustix::fs::fstatfs(&file).ok()?.f_type == rustix::fs::PROC_SUPER_MAGIC;
        is_real.then_some(file)
    });
    let mut bytes = [0; 128];
    let length = LOADAVG.as_ref()?.read_at(&mut bytes, 0).ok()?;
    let line = bytes[..length].strip_suffix(b"\n")?;
    let last = &line[line.iter().rposition(|&byte| byte == b' ')? + 1..];
    let newest = str::from_utf8(last).ok()?.parse().ok();
    // gVisor always says 0.
    newest.filter(|&newest| newest > 0)
}

fn all_pids() -> impl Iterator<Item = i32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}
