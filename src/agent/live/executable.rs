//! A Claude Code executable, run with none of its user's settings or credentials.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Error, Result};
use crate::matrix::hook::Host;
use crate::outcome::Outcome;
use crate::process::{self, DEFAULT_TIMEOUT, Finished, Job, Streams};
use crate::text::shorten;
use crate::workspace::folder::Folder;
use crate::workspace::scratch::Scratch;

pub struct Executable {
    path: PathBuf,
    pub host: Host,
}

impl Executable {
    pub fn new(path: &Path, scratch: &Scratch) -> Result<Self> {
        let path =
            std::path::absolute(path).ok().filter(|path| path.is_file()).ok_or_else(|| {
                Error::new(format!("{} is not a file", path.display()))
                    .help("--live takes the path of the executable")
            })?;
        let mut executable = Self { path, host: Host::default() };
        let folder = Folder::new(scratch)?;
        let finished = executable.run(&folder, scratch, &["--version"], &[], DEFAULT_TIMEOUT)?;
        let told = finished.stdout.text();
        let version =
            told.split_once(" (Claude Code)").filter(|_| finished.outcome == Outcome::SUCCESS);
        let host =
            version.and_then(|(version, _)| format!("{}@{version}", Host::NAME).parse().ok());
        executable.host = host.ok_or_else(|| {
            Error::new(format!(
                "{} is not Claude Code: --version gave {:?}",
                executable.path.display(),
                shorten(told.trim(), 60)
            ))
        })?;
        Ok(executable)
    }

    /// Whether the caller has run the control itself. A sweep of many hooks does that once.
    pub(super) fn is_vouched_for(&self) -> bool {
        std::env::var_os("EXITPROOF_CONTROLLED").is_some_and(|path| path == self.path)
    }

    /// Runs it in `folder/project`, with nothing of the caller's environment but PATH.
    pub(super) fn run(
        &self,
        folder: &Folder<'_>,
        scratch: &Scratch,
        args: &[&str],
        env: &[(&str, &str)],
        timeout: Duration,
    ) -> Result<Finished> {
        let [home, project, temporary] =
            ["home", "project", "tmp"].map(|name| folder.path().join(name));
        for path in [&home, &project, &temporary] {
            fs::create_dir_all(path).map_err(|cause| Error::io("create", path, cause))?;
        }
        let mut all: Vec<(&str, OsString)> = vec![
            ("PATH", scratch.search_path().to_owned()),
            ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1".into()),
            (crate::workspace::probe::CELL, folder.path().into()),
        ];
        all.extend(env.iter().map(|&(name, value)| (name, value.into())));
        all.extend(["HOME", "USERPROFILE"].map(|name| (name, home.clone().into())));
        all.extend(
            ["TMPDIR", "TEMP", "CLAUDE_CODE_TMPDIR"].map(|name| (name, temporary.clone().into())),
        );
        // Nothing starts on Windows without these.
        let system = ["SystemRoot", "ComSpec", "PATHEXT", "ProgramFiles"]
            .into_iter()
            .filter(|_| cfg!(windows));
        all.extend(system.filter_map(|name| Some((name, std::env::var_os(name)?))));
        process::run(Job {
            program: &self.path,
            args: &args.iter().map(ToString::to_string).collect::<Vec<_>>(),
            raw: None,
            stdin: None,
            dir: &project,
            env: all.iter().map(|(name, value)| (OsStr::new(name), &**value)).collect(),
            timeout,
            streams: Streams::default(),
        })
    }
}
