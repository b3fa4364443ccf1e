//! A cell's own folder: its files, its stand-ins, and the process that runs in it.

mod stand_ins;

use std::ffi::OsString;
use std::path::{self, Path, PathBuf};
use std::{fs, io};

use super::environment;
use super::job_files::JOB_FILES;
use super::lane::{self, Lane};
use super::probe::{self, program};
use super::scratch::Scratch;
use super::trace::TraceEntry;
use crate::error::{Error, Result};
use crate::process::dialogue::Dialogue;
use crate::process::{self, Attempt, Finished, Job, secret, system};

/// Where in a lane the stand-ins for names on PATH are. A cell that empties its working folder
/// must not bring the real programs back.
pub const STAND_INS: &str = program::STAND_IN_FOLDER;

/// How much of the caller's environment a run gets.
#[derive(Clone, Copy, PartialEq)]
enum Inherit {
    Most,
    Bare,
}

/// Where the stand-ins come on PATH.
#[derive(Clone, Copy, PartialEq)]
enum Precedence {
    NoStandIns,
    /// First on the cell's own PATH. To watch a program must not put it on a PATH that lacks it.
    Default,
    /// First on any PATH, since the real programs must not run.
    Always,
}

/// A cell's folder, emptied when dropped.
pub struct Folder<'s> {
    scratch: &'s Scratch,
    lane: Option<Lane>,
    path: PathBuf,
    inherit: Inherit,
    /// The variables that name its own files, such as HOME.
    variables: Vec<(OsString, OsString)>,
    /// The name in the trace of each stand-in, by its role.
    names: Vec<String>,
    precedence: Precedence,
}

impl<'s> Folder<'s> {
    pub fn new(scratch: &'s Scratch) -> Result<Self> {
        let lane = scratch.occupy()?;
        Ok(Self {
            scratch,
            path: lane.path.join(lane::WORK),
            inherit: Inherit::Most,
            variables: Vec::new(),
            names: Vec::new(),
            precedence: Precedence::NoStandIns,
            lane: Some(lane),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn lane(&self) -> &Lane {
        self.lane.as_ref().expect("only its end takes the lane")
    }

    /// Gives later runs an empty home folder, and returns its path.
    pub fn own_home(&mut self) -> Result<PathBuf> {
        let home = self.lane().path.join(lane::OWN).join("home");
        self.set_home(&home).map(|()| home)
    }

    /// Gives later runs nothing of the caller's environment but PATH and what a shell needs to
    /// start. Their home is their temporary folder.
    pub fn bare_environment(&mut self) -> Result<()> {
        self.inherit = Inherit::Bare;
        self.set_home(&self.lane().path.join(lane::TEMPORARY))
    }

    fn set_home(&mut self, home: &Path) -> Result<()> {
        self.variables.extend(environment::home(home).map_err(|e| Error::io("create", home, e))?);
        Ok(())
    }

    /// Gives later runs the files, such as GITHUB_OUTPUT, that the host behind `via` gives a step.
    pub fn job_files(&mut self, via: &str) -> Result<()> {
        for host in JOB_FILES.host.iter().filter(|host| host.vias.iter().any(|it| it == via)) {
            for name in &host.files {
                let path = self.lane().path.join(lane::OWN).join(name);
                fs::File::create(&path).map_err(|e| Error::io("create", name.as_ref(), e))?;
                self.variables.push((name.into(), path.into()));
            }
            let temporary = self.lane().path.join(lane::TEMPORARY);
            let folders = host.temporary.iter().map(|name| (name.into(), temporary.clone().into()));
            self.variables.extend(folders);
        }
        Ok(())
    }

    pub fn write(&self, relative: &str, bytes: &[u8], executable: bool) -> Result<()> {
        let path = self.path.join(native(relative));
        let written = self.make_way(&path).and_then(|()| match executable {
            true => system::write_executable(&path, bytes),
            false => fs::write(&path, bytes),
        });
        written.map_err(|cause| Error::io("write", Path::new(relative), cause))
    }

    /// Writes each of `files`: a path, a content and whether it is executable.
    pub fn fill<'a>(
        &self,
        mut files: impl Iterator<Item = (&'a str, &'a [u8], bool)>,
    ) -> Result<()> {
        files.try_for_each(|(path, bytes, executable)| self.write(path, bytes, executable))
    }

    /// Makes way for a new file at `path`, which a link must not lead out of the lane.
    fn make_way(&self, path: &Path) -> io::Result<()> {
        if let Some(parent) = path.parent().filter(|parent| *parent != self.path) {
            let lane = &self.lane().path;
            if parent.ancestors().take_while(|folder| folder != lane).any(Path::is_symlink) {
                return Err(io::Error::other("one of its folders is a link"));
            }
            fs::create_dir_all(parent)?;
        }
        let _ = fs::remove_file(path);
        Ok(())
    }

    /// The PATH of a run that has none of its own: the stand-ins, the probe, then the caller's.
    pub fn search_path(&self) -> OsString {
        let probe = self.lane().path.join(lane::BIN);
        let path = environment::prepend(&probe, &self.scratch.callers_path);
        match self.precedence {
            Precedence::NoStandIns => path,
            _ => environment::prepend(&self.stand_ins(), &path),
        }
    }

    fn stand_ins(&self) -> PathBuf {
        self.lane().path.join(native(STAND_INS))
    }

    /// Runs `job` with the cells' environment under its own, and reads the trace.
    pub fn run(&self, job: Job<'_>) -> Result<(Finished, Vec<TraceEntry>)> {
        self.attempt(job)?.or_error()
    }

    /// As [`Self::run`], for a caller to whom a program that cannot start is a result.
    pub fn attempt(&self, job: Job<'_>) -> Result<Attempt<(Finished, Vec<TraceEntry>)>> {
        let finished = match self.with_environment(job, process::attempt)? {
            Attempt::Ran(finished) => finished,
            Attempt::Refused(error) => return Ok(Attempt::Refused(error)),
        };
        let trace = self.lane().take_trace();
        let mut trace = trace.map_err(|cause| Error::io("read", "the trace".as_ref(), cause))?;
        for call in &mut trace {
            secret::mask_words(&mut call.args);
            // Only a name from `--as` can hold a value. A stand-in's must still match its stub.
            if call.program != probe::NAME && !self.names.contains(&call.program) {
                call.program = secret::mask(&call.program).into_owned();
            }
        }
        Ok(Attempt::Ran((finished, trace)))
    }

    /// Starts `job` as [`Self::run`] does, and leaves it running.
    pub fn converse(&self, job: Job<'_>) -> Result<Dialogue> {
        let program = job.program;
        let dialogue = self.with_environment(job, |job| Dialogue::start(&job));
        dialogue.map_err(|cause| Error::io("run", program, cause))
    }

    /// Gives the folder to no other run. It goes with the scratch folder.
    pub fn keep(mut self) {
        self.lane = None;
    }

    fn with_environment<T>(&self, job: Job<'_>, start: impl FnOnce(Job<'_>) -> T) -> T {
        let given = job.env.iter().rfind(|(name, _)| environment::is_path(name));
        let stand_ins = (self.precedence != Precedence::NoStandIns).then(|| self.stand_ins());
        let path = match (given, self.precedence) {
            (None, _) => self.search_path(),
            (Some((_, path)), Precedence::Always) => environment::prepend(&self.stand_ins(), path),
            (Some((_, path)), _) => path.into(),
        };

        let inherited = match self.inherit {
            Inherit::Most => &self.scratch.variables,
            Inherit::Bare => &self.scratch.bare_variables,
        };
        let mut env = Vec::with_capacity(16 + job.env.len());
        for variables in [self.lane().temporary_variables(), &self.variables] {
            env.extend(variables.iter().map(|(name, value)| (&**name, &**value)));
        }
        env.push((probe::CELL.as_ref(), self.path.as_ref()));
        env.extend(&job.env);
        env.push(("PATH".as_ref(), &path));
        if let Some(stand_ins) = &stand_ins {
            env.push((program::STAND_INS.as_ref(), stand_ins.as_ref()));
        }
        if self.precedence == Precedence::Always {
            let given = job.env.iter().filter(|(name, _)| *name == "BASH_ENV");
            env.extend(given.map(|&(_, file)| ("EXITPROOF_BASH_ENV".as_ref(), file)));
            // bash expands this, so the folder's own path could not stand here.
            env.push(("BASH_ENV".as_ref(), "${EXITPROOF_STAND_INS}/.bash_env".as_ref()));
        }

        start(Job { inherited: inherited.clone(), env, ..job })
    }
}

impl Drop for Folder<'_> {
    fn drop(&mut self) {
        if let Some(lane) = self.lane.take() {
            self.scratch.vacate(lane);
        }
    }
}

/// A relative path with either kind of slash, as this OS spells it.
fn native(relative: &str) -> PathBuf {
    relative.replace(['/', '\\'], path::MAIN_SEPARATOR_STR).into()
}
