//! The probe: the running executable under the name `exitwith`, or that of a stand-in.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, process, thread};

use serde::{Deserialize, Serialize};

use crate::outcome::{Code, Outcome};
use crate::process::system;

pub const NAME: &str = "exitwith";

/// The file to which the probe appends a line.
pub const TRACE: &str = "EXITPROOF_TRACE";
/// The cell's folder. It marks the lines of the trace, and every process of the cell.
pub const CELL: &str = "EXITPROOF_CELL";
/// The other names of the probe, as JSON.
pub const ROLES: &str = "EXITPROOF_ROLES";

const USAGE: &str = "usage: exitwith CODE [--out TEXT] [--err TEXT] [--sleep SECONDS] [--as NAME]";

static INSTALLED: AtomicBool = AtomicBool::new(false);

/// One run of the probe or of a stand-in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct TraceEntry {
    /// The name under which it ran.
    pub program: String,
    /// How it ended.
    #[serde(flatten)]
    pub outcome: Outcome,
}

impl TraceEntry {
    /// "exitwith exited 2 → pwsh exited 1", without the middle of a long loop.
    pub fn chain<'a>(runs: impl IntoIterator<Item = &'a Self>) -> String {
        let runs = runs.into_iter().map(|ran| format!("{} {}", ran.program, ran.outcome.phrase()));
        let mut links: Vec<_> = runs.collect();
        if links.len() > 8 {
            links.splice(4..links.len() - 3, ["…".to_owned()]);
        }
        links.join(" → ")
    }
}

/// What the probe does under another name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Behaviour {
    Exit(Code),
    /// Runs the real program, notes how it ended, and ends the same way.
    Watch(PathBuf),
}

pub fn is_installed() -> bool {
    INSTALLED.load(Ordering::Relaxed)
}

/// Acts as the probe and exits, if this process was started under the probe's name.
///
/// Every cell's `exitwith` is the running executable, so a program that calls [`Run::start`]
/// calls this first in its `main`. [`test_main`] does so itself.
///
/// [`Run::start`]: crate::Run::start
/// [`test_main`]: crate::test_main
pub fn serve_probe() {
    let mut args = env::args_os();
    let started_as = PathBuf::from(args.next().unwrap_or_default());
    let name = program_name(&started_as);
    let role = env::var(ROLES).ok().and_then(|roles| {
        serde_json::from_str::<BTreeMap<String, Behaviour>>(&roles).ok()?.remove(&name)
    });
    let ran = match role {
        Some(Behaviour::Exit(code)) => {
            Ok(TraceEntry { program: name, outcome: Outcome::Exit(code) })
        }
        Some(Behaviour::Watch(real)) => watch(name, &real, args),
        None if name == NAME => exit_with(args),
        None => return INSTALLED.store(true, Ordering::Relaxed),
    };
    match ran {
        Ok(ran) => {
            // Unwritten, it fails the cell, whose message then shows this line.
            if let Err(cause) = leave_trace(&ran) {
                let _ = writeln!(io::stderr(), "{NAME}: cannot leave its trace: {cause}");
            }
            system::end_as(ran.outcome)
        }
        Err(message) => {
            eprintln!("{message}");
            process::exit(125)
        }
    }
}

/// A program's name as a shell would find it.
pub fn program_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = if cfg!(windows) { name.to_lowercase() } else { name.into_owned() };
    name.strip_suffix(env::consts::EXE_SUFFIX).unwrap_or(&name).to_owned()
}

fn exit_with(args: impl Iterator<Item = OsString>) -> Result<TraceEntry, String> {
    let mut args = args.map(|arg| arg.to_string_lossy().into_owned());
    let code = args.next().and_then(|code| code.parse().ok()).ok_or(USAGE)?;
    let mut program = NAME.to_owned();
    while let Some(option) = args.next() {
        let mut value = || args.next().ok_or(USAGE);
        match option.as_str() {
            // A closed pipe must not change the code.
            "--out" => drop(writeln!(io::stdout(), "{}", value()?)),
            "--err" => drop(writeln!(io::stderr(), "{}", value()?)),
            "--as" => program = value()?,
            "--sleep" => {
                let seconds = value()?.parse().map_err(|_| USAGE)?;
                thread::sleep(Duration::try_from_secs_f64(seconds).map_err(|_| USAGE)?);
            }
            // xargs and find add arguments of their own.
            _ => {}
        }
    }
    Ok(TraceEntry { program, outcome: Outcome::Exit(code) })
}

fn watch(
    program: String,
    real: &Path,
    args: impl Iterator<Item = OsString>,
) -> Result<TraceEntry, String> {
    // A shim looks for the real program on PATH, and must not find this one again.
    let own = env::var_os(CELL).map(PathBuf::from).unwrap_or_default();
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&path).filter(|folder| !folder.starts_with(&own)));
    let status =
        process::Command::new(real).args(args).env("PATH", path.unwrap_or_default()).status();
    let status = status.map_err(|error| format!("{}: {error}", real.display()))?;
    Ok(TraceEntry { program, outcome: system::outcome(status) })
}

fn leave_trace(ran: &TraceEntry) -> io::Result<()> {
    let (Some(trace), Some(cell)) = (env::var_os(TRACE), env::var_os(CELL)) else { return Ok(()) };
    let line = format!("{}{}\n", mark(Path::new(&cell)), serde_json::to_string(ran)?);
    // One write, so that the stages of a pipeline do not mix their lines.
    File::options().append(true).open(trace)?.write_all(line.as_bytes())
}

/// The runs that the cell in `folder` left in `trace`, without those of an earlier cell's stray.
pub fn read_trace(trace: &str, folder: &Path) -> Vec<TraceEntry> {
    let mark = mark(folder);
    trace.lines().filter_map(|line| serde_json::from_str(line.strip_prefix(&mark)?).ok()).collect()
}

fn mark(folder: &Path) -> String {
    format!("{} ", folder.file_name().unwrap_or_default().display())
}
