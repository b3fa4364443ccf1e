//! The program behind `exitwith` and every stand-in.
//!
//! build.rs compiles it apart from the crate, so it uses nothing but the standard library. It finds
//! its cell by its own path, so that `env -i` changes nothing.

#[cfg(unix)]
#[path = "env_args.rs"]
mod env_args;

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitStatus};
use std::time::Duration;
use std::{env, thread};

pub const NAME: &str = "exitwith";

/// The variable that holds a cell's working folder.
pub const CELL: &str = "EXITPROOF_CELL";
/// The variable that holds the folder of a cell's stand-ins.
pub const STAND_INS: &str = "EXITPROOF_STAND_INS";

/// The trace, in a lane. Its lines are `ran NAME END ARGS`, `began ID NAME ARGS` and `ended ID END`.
pub const TRACE: &str = ".exitproof-trace";
/// The stand-ins for names on PATH, in a lane.
pub const STAND_IN_FOLDER: &str = "own/bin";
/// The stand-ins of a cell, in a lane. Each line is `PATH NAME BEHAVIOUR VALUES`.
pub const ROLES: &str = "own/roles";

const USAGE: &str = "usage: exitwith CODE [--out TEXT] [--err TEXT] [--sleep SECONDS] [--as NAME]";

/// How often a watched program may find its own stand-in before that is taken for a loop.
const DEEPEST: usize = 4;

#[cfg(unix)]
unsafe extern "C" {
    safe fn raise(signal: i32) -> i32;
    fn signal(signal: i32, handler: usize) -> usize;
}

#[derive(Clone, Copy)]
enum End {
    Code(i32),
    #[cfg(unix)]
    Signal(i32),
}

/// One line of the trace or of the roles.
pub fn line<'a>(fields: impl IntoIterator<Item = &'a str>) -> String {
    let escape = |field: &str| field.replace('%', "%p").replace('\t', "%t").replace('\n', "%n");
    fields.into_iter().map(escape).collect::<Vec<_>>().join("\t") + "\n"
}

/// The fields of a [`line`], given without its line feed.
pub fn fields(line: &str) -> Vec<String> {
    let unescape = |field: &str| match field.contains('%') {
        true => field.replace("%n", "\n").replace("%t", "\t").replace("%p", "%"),
        false => field.to_owned(),
    };
    line.split('\t').map(unescape).collect()
}

/// Whether this executable is a stand-in. Only Windows has stand-ins that are not scripts.
pub fn is_stand_in() -> bool {
    cfg!(windows) && Lane::find().is_some_and(|lane| lane.own_role().is_some())
}

/// Acts as the arguments say, and exits.
pub fn run() -> ! {
    let args: Vec<_> = env::args_os().skip(1).collect();
    match act(Lane::find(), &args) {
        Ok(End::Code(code)) => process::exit(code),
        #[cfg(unix)]
        Ok(End::Signal(number)) => {
            // SAFETY: 0 is SIG_DFL. Rust ignores or handles a few signals by itself.
            unsafe { signal(number, 0) };
            raise(number);
            process::exit(128 + number)
        }
        Err(cause) => {
            let _ = writeln!(io::stderr(), "{cause}");
            process::exit(125)
        }
    }
}

fn act(lane: Option<Lane>, args: &[OsString]) -> io::Result<End> {
    let Some(lane) = lane else { return Ok(exit_with(args)?.1) };
    let first = args.first().and_then(|first| first.to_str()).unwrap_or_default();
    let acted = match (lane.own_role(), first.split_once('='), args) {
        (Some(role), ..) => lane.stand_in(&role.to_string(), None, args),
        // The kernel puts the script's own path after the argument of a `#!` line.
        (_, Some(("--shebang", role)), [_, _, args @ ..]) => lane.stand_in(role, None, args),
        (_, Some(("--read-by", role)), [_, reader, args @ ..]) => {
            lane.stand_in(role, Some(reader), args)
        }
        (_, Some(("--note", _)), [_, fields @ ..]) => lane.note(&[], fields).map(|()| End::Code(0)),
        _ => {
            let (name, end) = exit_with(args)?;
            lane.note(&["ran", &name, &end.field()], args).map(|()| end)
        }
    };
    // A missing trace is an error to its reader. Removing it needs no space and no descriptor.
    acted.inspect_err(|_| drop(fs::remove_file(lane.0.join(TRACE))))
}

/// Does what `exitwith` is asked to. Gives the name for the trace, and the end.
fn exit_with(args: &[OsString]) -> io::Result<(String, End)> {
    let usage = || io::Error::other(USAGE);
    let mut args = args.iter().map(|arg| arg.to_string_lossy());
    let code = args.next().and_then(|code| parse_code(&code)).ok_or_else(usage)?;
    let mut name = NAME.to_owned();
    while let Some(option) = args.next() {
        let mut value = || args.next().ok_or_else(usage);
        match &*option {
            // A closed pipe must not change the code.
            "--out" => drop(writeln!(io::stdout(), "{}", value()?)),
            "--err" => drop(writeln!(io::stderr(), "{}", value()?)),
            "--as" => name = value()?.into_owned(),
            "--sleep" => {
                let seconds = value()?.parse().map_err(|_| usage())?;
                thread::sleep(Duration::try_from_secs_f64(seconds).map_err(|_| usage())?);
            }
            // xargs and find add arguments of their own.
            _ => {}
        }
    }
    Ok((name, End::Code(code)))
}

/// Reads 32 bits that are written signed, unsigned or in hexadecimal.
pub fn parse_code(text: &str) -> Option<i32> {
    let text = text.trim().to_ascii_lowercase();
    let number = match text.strip_prefix("0x") {
        Some(hex) => i64::from_str_radix(hex, 16).ok()?,
        None => text.parse().ok()?,
    };
    i32::try_from(number).or(u32::try_from(number).map(u32::cast_signed)).ok()
}

/// The folder that holds all that belongs to the running cell.
struct Lane(PathBuf);

impl Lane {
    fn find() -> Option<Self> {
        let starts = [env::current_exe().ok(), env::var_os(CELL).map(PathBuf::from)];
        let mut folders = starts.iter().flatten().flat_map(|start| start.ancestors().skip(1));
        folders.find(|folder| folder.join(TRACE).exists()).map(|folder| Self(folder.to_owned()))
    }

    fn roles(&self) -> io::Result<Vec<Vec<String>>> {
        Ok(fs::read_to_string(self.0.join(ROLES))?.split_terminator('\n').map(fields).collect())
    }

    fn own_role(&self) -> Option<usize> {
        if !cfg!(windows) {
            return None;
        }
        let own = env::current_exe().and_then(fs::canonicalize).ok()?;
        let is_own = |path: &str| fs::canonicalize(self.0.join(path)).is_ok_and(|path| path == own);
        self.roles().ok()?.iter().position(|role| is_own(&role[0]))
    }

    /// Plays the role with this number. `reader` is the interpreter that was given the stand-in.
    fn stand_in(&self, role: &str, reader: Option<&OsStr>, args: &[OsString]) -> io::Result<End> {
        let lost = || io::Error::other(format!("{NAME}: this cell has no stand-in {role}"));
        let roles = self.roles()?;
        let found = role.parse().ok().and_then(|index: usize| roles.get(index)).ok_or_else(lost)?;
        let found: Vec<_> = found.iter().map(String::as_str).collect();
        let id = process::id().to_string();
        let (name, code) = match found[1..] {
            [name, "exit", code] => (name, code),
            [name, "fail", nth, code] if self.count_call(role)?.to_string() == nth => (name, code),
            [name, "fail", ..] => (name, "0"),
            [name, "hang"] => {
                self.note(&["began", &id, name], args)?;
                // The longest timeout is a day.
                thread::sleep(Duration::from_secs(2 * 24 * 60 * 60));
                return Err(io::Error::other("nothing ended a stand-in that hangs"));
            }
            [name, "watch", real] => {
                let depth = format!("EXITPROOF_WATCHING_{role}");
                let mut command = watched(name, real.as_ref(), reader, &depth);
                self.note(&["began", &id, name], args)?;
                let end = command.args(args).status().map_or_else(|e| refused(real, &e), End::of);
                return self.note(&["ended", &id, &end.field()], &[]).map(|()| end);
            }
            #[cfg(unix)]
            [_, "env", real] => {
                use std::os::unix::process::CommandExt;
                let args = env_args::keeping_first(&self.0.join(STAND_IN_FOLDER), args);
                return Ok(refused(real, &Command::new(real).arg0("env").args(args).exec()));
            }
            _ => return Err(lost()),
        };
        let end = End::Code(parse_code(code).ok_or_else(lost)?);
        self.note(&["ran", name, &end.field()], args).map(|()| end)
    }

    /// The number of this call among those of its stand-in, from 1.
    fn count_call(&self, role: &str) -> io::Result<u64> {
        let path = self.0.join(format!("{ROLES}.{role}"));
        let mut calls = File::options().create(true).read(true).append(true).open(path)?;
        calls.lock()?;
        calls.write_all(b".")?;
        Ok(calls.metadata()?.len())
    }

    fn note(&self, fields: &[&str], args: &[OsString]) -> io::Result<()> {
        #[cfg(unix)]
        // SAFETY: 25 is SIGXFSZ and 1 is SIG_IGN. Under `ulimit -f` the write must fail, not kill.
        let before = unsafe { signal(25, 1) };
        let args: Vec<_> = args.iter().map(|arg| arg.to_string_lossy()).collect();
        let line = line(fields.iter().copied().chain(args.iter().map(|arg| &**arg)));
        // One write, so that the stages of a pipeline do not mix their lines.
        let trace = File::options().append(true).open(self.0.join(TRACE));
        let written = trace.and_then(|mut trace| trace.write_all(line.as_bytes()));
        #[cfg(unix)]
        // SAFETY: this puts back what was there.
        unsafe {
            signal(25, before)
        };
        written.map_err(|e| io::Error::other(format!("{NAME}: cannot leave its trace: {e}")))
    }
}

/// The command for a watched program. `counter` is the variable that counts nested calls of it.
fn watched(name: &str, real: &Path, reader: Option<&OsStr>, counter: &str) -> Command {
    let depth = env::var(counter).ok().and_then(|depth| depth.parse().ok()).unwrap_or(0);
    let own = env::var_os(STAND_INS).map(PathBuf::from);
    let path = env::var_os("PATH").unwrap_or_default();
    let others: Vec<_> = env::split_paths(&path).filter(|it| Some(it) != own.as_ref()).collect();
    // A version manager's shim takes itself off PATH and asks for the same name again.
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    let is_shim_asking = depth > 0 && !name.contains(['/', '\\']);
    let next = others.iter().map(|it| it.join(&file)).find(|it| is_shim_asking && it.is_file());
    let real = next.as_deref().unwrap_or(real);

    let reader = reader.filter(|reader| *reader != "-");
    let mut command = Command::new(reader.unwrap_or(real.as_os_str()));
    command.args(reader.map(|_| real)).env(counter, (depth + 1).to_string());
    if depth >= DEEPEST {
        command.env("PATH", env::join_paths(others).unwrap_or(path)).env_remove(STAND_INS);
    }
    command
}

/// Ends as a shell does that cannot start `program`.
fn refused(program: &str, cause: &io::Error) -> End {
    let _ = writeln!(io::stderr(), "{program}: {cause}");
    End::Code(if cause.kind() == io::ErrorKind::NotFound { 127 } else { 126 })
}

impl End {
    fn of(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(number) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Signal(number);
        }
        Self::Code(status.code().unwrap_or(1))
    }

    fn field(self) -> String {
        match self {
            Self::Code(code) => code.to_string(),
            #[cfg(unix)]
            Self::Signal(number) => format!("SIG{number}"),
        }
    }
}
