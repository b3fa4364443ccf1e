//! Keeps stubs in effect under `env -i` and `env PATH=…`, which would find the real programs.

use std::ffi::{OsStr, OsString};
use std::path::Path;

/// Where `env` looks when there is no PATH.
const OF_ENV: &str = "/bin:/usr/bin";
/// Where a shell looks when it starts with none.
const OF_A_SHELL: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// The arguments of `env`, with `folder` in front of any PATH that they set or clear.
pub fn keeping_first(folder: &Path, args: &[OsString]) -> Vec<OsString> {
    let mut args = args.to_vec();
    if let Some((command, rest)) = new_path(&args) {
        let mut path = OsString::from("PATH=");
        path.extend([folder.as_os_str(), OsStr::new(":"), OsStr::new(&rest)]);
        args.insert(command, path);
    }
    args
}

/// The index of the command, and the PATH that it would get, if that is not the caller's.
fn new_path(args: &[OsString]) -> Option<(usize, String)> {
    let mut words = args.iter().map(|arg| arg.to_string_lossy()).enumerate().peekable();
    let mut is_cleared = false;
    while let Some((_, option)) = words.next_if(|(_, word)| word.starts_with('-')) {
        let (flags, value) = match option.strip_prefix("--") {
            Some("") => break,
            Some("ignore-environment") => ("i", ""),
            Some(long) => match long.split_once('=').unwrap_or((long, "")) {
                ("unset", value) => ("u", value),
                ("chdir" | "argv0", value) => ("C", value),
                ("split-string", _) => return None,
                _ => continue,
            },
            // The rest of a word after one of these letters is its value.
            None => option
                .split_at(option.find(['u', 'C', 'a', 'P', 'S']).map_or(option.len(), |at| at + 1)),
        };
        if flags.ends_with('S') {
            return None;
        }
        let value = match flags.ends_with(['u', 'C', 'a', 'P']) && value.is_empty() {
            true => words.next()?.1,
            false => value.into(),
        };
        is_cleared |=
            flags == "-" || flags.contains('i') || flags.ends_with('u') && value == "PATH";
    }
    let mut given = None;
    while let Some((_, assignment)) = words.next_if(|(_, word)| word.contains('=')) {
        given = assignment.strip_prefix("PATH=").map(str::to_owned).or(given);
    }
    let (index, command) = words.next()?;
    // A command that `env` would not find must stay unfound.
    let is_found = OF_ENV.split(':').any(|folder| Path::new(folder).join(&*command).is_file());
    let default = if is_found { OF_A_SHELL } else { OF_ENV };
    match given {
        Some(path) => Some((index, path)),
        None if is_cleared => Some((index, default.to_owned())),
        None => None,
    }
}
