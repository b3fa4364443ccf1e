//! A cell's own folder: its files, its stand-ins, and the process that runs in it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Seek};
use std::path::{self, Path, PathBuf};
use std::{env, fs};

use super::probe::{self, Behaviour, TraceEntry};
use super::scratch::{Lane, Scratch};
use super::stand_in;
use crate::error::{Error, Result};
use crate::outcome::{Code, Outcome};
use crate::process::{self, Finished, Job, system};

/// How much of one cell's trace is read.
const TRACE_LIMIT: u64 = 16 * 1024;

/// Where in a cell's folder its stand-ins are.
const BIN: &str = ".exitproof";

/// A cell's folder, removed when dropped.
pub struct Folder<'s> {
    scratch: &'s Scratch,
    lane: Option<Lane>,
    path: PathBuf,
    roles: BTreeMap<String, Behaviour>,
    has_bin: bool,
}

impl<'s> Folder<'s> {
    pub fn new(scratch: &'s Scratch) -> Result<Self> {
        let (path, lane) = scratch.occupy()?;
        Ok(Self { scratch, lane: Some(lane), path, roles: BTreeMap::new(), has_bin: false })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, relative: &str, bytes: &[u8], executable: bool) -> Result<()> {
        let path = self.prepare(relative)?;
        let written = match executable {
            true => system::write_executable(&path, bytes),
            false => fs::write(&path, bytes),
        };
        written.map_err(|cause| Error::io("write", Path::new(relative), cause))
    }

    /// Writes each of `files`: a path, a content and whether it is executable.
    pub fn fill<'a>(
        &self,
        mut files: impl Iterator<Item = (&'a str, &'a [u8], bool)>,
    ) -> Result<()> {
        files.try_for_each(|(path, bytes, executable)| self.write(path, bytes, executable))
    }

    /// Puts a stand-in that exits with `code` in place of a program's name or relative path.
    pub fn stub(&mut self, program: &str, code: Code) -> Result<()> {
        let on_path = stand_in::is_on_path(program);
        if !stand_in::is_script(program) && (on_path || cfg!(windows)) {
            return self.install_stand_in(program, Behaviour::Exit(code));
        }
        let script = stand_in::script(program, code);
        if on_path {
            self.has_bin = true;
            self.write(&format!("{BIN}/{program}"), script.as_bytes(), true)?;
        }
        // `node guard.js` looks for a bare name here.
        self.write(program, script.as_bytes(), true)
    }

    /// Gives the probe another name, and a role under it.
    pub fn install_stand_in(&mut self, program: &str, role: Behaviour) -> Result<()> {
        let name = probe::program_name(Path::new(program));
        let on_path = stand_in::is_on_path(program);
        self.has_bin |= on_path;
        let path =
            self.prepare(&if on_path { format!("{BIN}/{name}") } else { program.to_owned() })?;
        let path = path.with_file_name(format!("{name}{}", env::consts::EXE_SUFFIX));
        self.roles.insert(name, role);
        system::link(&self.scratch.probe, &path)
            .map_err(|e| Error::io("create", program.as_ref(), e))
    }

    /// Makes way for a new file at `relative`.
    fn prepare(&self, relative: &str) -> Result<PathBuf> {
        let path = self.path.join(relative.replace(['/', '\\'], path::MAIN_SEPARATOR_STR));
        if let Some(parent) = path.parent().filter(|parent| *parent != self.path) {
            fs::create_dir_all(parent).map_err(|e| Error::io("write", relative.as_ref(), e))?;
        }
        // Writing through a stand-in's link would overwrite the probe.
        let _ = fs::remove_file(&path);
        Ok(path)
    }

    /// Runs `job` with the cells' environment under its own, and reads the probe's trace.
    pub fn run(&self, job: Job<'_>) -> Result<(Finished, Vec<TraceEntry>)> {
        let lane = self.lane.as_ref().expect("only drop takes the lane");
        let mut search_path = OsString::new();
        if self.has_bin {
            search_path.push(self.path.join(BIN));
            search_path.push(if cfg!(windows) { ";" } else { ":" });
        }
        search_path.push(self.scratch.search_path());
        let roles = serde_json::to_string(&self.roles).map_err(|e| Error::new(e.to_string()))?;

        let inherited = self.scratch.variables.iter().map(|(name, value)| (&**name, &**value));
        let own = [
            ("PATH", &*search_path),
            (probe::CELL, self.path.as_os_str()),
            (probe::TRACE, lane.trace_path.as_os_str()),
        ];
        let roles = (!self.roles.is_empty()).then_some((probe::ROLES, OsStr::new(&roles)));
        let own = own.into_iter().chain(roles).map(|(name, value)| (OsStr::new(name), value));
        let env = inherited.chain(own).chain(job.env.iter().copied()).collect();

        let finished = process::run(Job { env, ..job })?;
        if finished.left_open || finished.outcome == Outcome::TimedOut {
            system::sweep_strays(probe::CELL, &self.path);
        }
        let mut trace = Vec::new();
        (&lane.trace)
            .take(TRACE_LIMIT)
            .read_to_end(&mut trace)
            .and_then(|_| (&lane.trace).seek(io::SeekFrom::End(0)))
            .map_err(|cause| Error::io("read", "the probe's trace".as_ref(), cause))?;
        Ok((finished, probe::read_trace(&String::from_utf8_lossy(&trace), &self.path)))
    }
}

impl Drop for Folder<'_> {
    fn drop(&mut self) {
        // What resists now goes with the root.
        let _ = fs::remove_dir(&self.path).or_else(|_| fs::remove_dir_all(&self.path));
        if let Some(lane) = self.lane.take() {
            self.scratch.vacate(lane);
        }
    }
}
