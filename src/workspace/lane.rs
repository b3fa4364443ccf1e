//! A lane: all that one cell at a time has to itself.
//!
//! Cells take turns in it, because making its folders and its probe takes as long as a whole bash
//! cell. Each part has a date in the past, so one `stat` shows whether a cell has changed it.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use super::environment::{self, Variables};
use super::probe::{self, program};
use super::trace::{self, TraceEntry};
use crate::process::system;

/// The cell's working folder.
pub const WORK: &str = "work";
/// The cell's temporary folder.
pub const TEMPORARY: &str = "tmp";
/// What exitproof gives to one cell: its stand-ins, its home and its host's files.
pub const OWN: &str = "own";
/// The probe's folder.
pub const BIN: &str = "bin";

/// The folders that a cell may fill, and that the next one finds empty.
const ROOMS: [&str; 3] = [WORK, TEMPORARY, OWN];

/// The size of the longest trace of one run.
const TRACE_LIMIT: u64 = 16 << 20;

pub struct Lane {
    pub path: PathBuf,
    /// The date of every part that no cell has changed.
    date: SystemTime,
    places: Places,
    /// That of each of the fixtures.
    fixture_access: Vec<system::Access>,
    room_access: system::Access,
    /// How much of the trace has been read.
    traced: AtomicU64,
}

/// The paths that every cell needs.
struct Places {
    /// The parts that must stay as they are.
    fixtures: [PathBuf; 3],
    rooms: [PathBuf; 3],
    trace: PathBuf,
    /// The variables that name the temporary folder.
    temporary: Variables,
}

impl Places {
    fn of(lane: &Path) -> Self {
        let bin = lane.join(BIN);
        Self {
            fixtures: [lane.to_owned(), probe::path_in(&bin), bin],
            rooms: ROOMS.map(|room| lane.join(room)),
            trace: lane.join(program::TRACE),
            temporary: environment::temporary(&lane.join(TEMPORARY)),
        }
    }
}

impl Lane {
    pub fn create(path: PathBuf) -> io::Result<Self> {
        fs::create_dir(&path)?;
        probe::install(&path.join(BIN))?;
        let places = Places::of(&path);
        File::create_new(&places.trace)?;
        let date = a_past_date();
        for room in &places.rooms {
            fs::create_dir(room)?;
            system::set_date(room, date)?;
        }
        let mut fixture_access = Vec::new();
        for part in &places.fixtures {
            system::set_date(part, date)?;
            fixture_access.push(system::access(&fs::symlink_metadata(part)?));
        }
        let room_access = system::access(&fs::symlink_metadata(path.join(WORK))?);
        Ok(Self { path, date, places, fixture_access, room_access, traced: AtomicU64::new(0) })
    }

    pub fn temporary_variables(&self) -> &Variables {
        &self.places.temporary
    }

    pub fn probe(&self) -> PathBuf {
        probe::path_in(&self.path.join(BIN))
    }

    /// The calls since the last time that this was asked.
    pub fn take_trace(&self) -> io::Result<Vec<TraceEntry>> {
        let path = &self.places.trace;
        let lost = |_| io::Error::other("a call could not write to it, or the cell removed it");
        let damaged = || io::Error::other("the cell damaged it");
        let end = fs::metadata(path).map_err(lost)?.len();
        let start = self.traced.swap(end, Ordering::Relaxed);
        let length = end.checked_sub(start).ok_or_else(damaged)?;
        if length > TRACE_LIMIT {
            return Err(io::Error::other(format!("it is over {} MiB", TRACE_LIMIT >> 20)));
        }
        let mut bytes = vec![0; length as usize];
        if length > 0 {
            let mut file = File::open(path)?;
            file.seek(SeekFrom::Start(start))?;
            file.read_exact(&mut bytes)?;
        }
        trace::parse(&String::from_utf8_lossy(&bytes)).ok_or_else(damaged)
    }

    /// Makes it as good as new. After an error no cell may use it again.
    pub fn clear(&mut self) -> io::Result<()> {
        let changed = || io::Error::other("a cell has changed it");
        for (part, access) in self.places.fixtures.iter().zip(&self.fixture_access) {
            let now = fs::symlink_metadata(part)?;
            if system::access(&now) != *access || now.modified()? != self.date {
                return Err(changed());
            }
        }
        for room in &self.places.rooms {
            let now = fs::symlink_metadata(room)?;
            if system::access(&now) != self.room_access {
                return Err(changed());
            }
            if now.modified()? != self.date {
                empty(room)?;
                system::set_date(room, self.date)?;
            }
        }
        let trace = fs::symlink_metadata(&self.places.trace)?;
        let is_read = trace.len() == *self.traced.get_mut();
        if !is_read || trace.len() > TRACE_LIMIT || trace.permissions().readonly() {
            return Err(changed());
        }
        Ok(())
    }

    /// Moves it to `path`, out of reach of a process that knows its paths or stands in it.
    pub fn relocate(&mut self, path: PathBuf) -> io::Result<()> {
        fs::rename(&self.path, &path)?;
        self.places = Places::of(&path);
        self.path = path;
        let work = self.path.join(WORK);
        fs::remove_dir(&work)?;
        fs::create_dir(&work)?;
        system::set_date(&work, self.date)?;
        system::set_date(&self.path, self.date)
    }
}

/// An even second, which every file system stores exactly, and which no change can be given.
fn a_past_date() -> SystemTime {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    SystemTime::UNIX_EPOCH + Duration::from_secs(now.saturating_sub(4) & !1)
}

fn empty(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        // The type is a link's own, so nothing outside is followed.
        match entry.file_type()?.is_dir() {
            true => fs::remove_dir_all(entry.path())?,
            false => fs::remove_file(entry.path())?,
        }
    }
    Ok(())
}
