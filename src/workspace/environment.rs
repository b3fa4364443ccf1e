//! The environment that cells start from.
//!
//! It is the caller's, less what is known to change a result. Starting from nothing would stop
//! PowerShell 5.1, and every shim of a version manager.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};
use std::{env, fs, io};

use super::job_files::JOB_FILES;
use crate::os::Os;

/// Compared in upper case. A final `*` takes in any ending.
#[rustfmt::skip]
const REMOVED: &[&str] = &[
    // Start-up files and options of POSIX shells.
    "BASH_*", "BASHOPTS", "SHELLOPTS", "ENV", "POSIXLY_CORRECT", "CDPATH", "GLOBIGNORE",
    "EXECIGNORE", "FUNCNEST", "FPATH", "IFS", "PS4", "TMOUT", "SHLVL", "PWD", "OLDPWD",
    // With these, bash reads .bashrc even under -c.
    "SSH_CLIENT", "SSH2_CLIENT",
    // Exported, these would make one shell pass for another.
    "ZSH_VERSION", "KSH_VERSION", "YASH_VERSION", "FISH_*", "NU_*",
    // pwsh's module path keeps 5.1 from loading its own cmdlets.
    "PSMODULEPATH", "PSEXECUTIONPOLICYPREFERENCE", "PSNATIVECOMMAND*",
    // A variable named ERRORLEVEL hides cmd's own.
    "ERRORLEVEL", "NODEFAULTCURRENTDIRECTORYINEXEPATH",
    "MSYS", "MSYS_NO_PATHCONV", "MSYS2_ARG_CONV_EXCL",
    // A caller that make or npm started would pass its own flags on.
    "MAKEFLAGS", "GNUMAKEFLAGS", "MFLAGS", "MAKEFILES", "MAKELEVEL", "NPM_*", "NODE_OPTIONS",
    "LANG", "LANGUAGE", "LC_*", "EXITPROOF_*",
];

const SET: [(&str, &str); 5] = [
    // English messages, and UTF-8 for the shells that decode their input.
    ("LC_CTYPE", if cfg!(target_os = "macos") { "UTF-8" } else { "C.UTF-8" }),
    ("POWERSHELL_TELEMETRY_OPTOUT", "1"),
    ("POWERSHELL_UPDATECHECK", "Off"),
    ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
    // Each pwsh would rewrite a cache in the user's home, and two at once can damage it so that no
    // later one starts: https://github.com/PowerShell/PowerShell/issues/26528
    ("DOTNET_MultiCoreJitNoProfileGather", "1"),
];

/// cmd ignores a longer variable. The rest of its 8191 is left for the folders put in front.
const PATH_LIMIT: usize = 7600;

/// What a shell needs to start, and to find its own parts. Compared in upper case.
#[rustfmt::skip]
const NEEDED: &[&str] = &[
    "LD_LIBRARY_PATH", "DOTNET_ROOT",
    "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "OS", "PROCESSOR_ARCHITECTURE",
    "PROGRAMDATA", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432",
    "PSMODULEANALYSISCACHEPATH",
];

/// PowerShell then opens no channel for a debugger, and does not optimize code that runs once.
/// bash is spared its locale and its user.
const QUICK_START: [(&str, &str); 9] = [
    ("DOTNET_EnableDiagnostics", "0"),
    ("DOTNET_EnableWriteXorExecute", "0"),
    ("DOTNET_JITMinOpts", "1"),
    ("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1"),
    ("DOTNET_TC_CallCounting", "0"),
    ("DOTNET_TieredPGO", "0"),
    ("LC_CTYPE", "C"),
    ("POWERSHELL_DIAGNOSTICS_OPTOUT", "1"),
    ("SHELL", "/bin/sh"),
];

const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

pub type Variables = Vec<(OsString, OsString)>;

/// The variables that every cell has, but for PATH.
pub fn for_cells() -> Variables {
    inherited(is_kept)
}

/// As [`for_cells`], with only what a shell needs to start.
pub fn bare() -> Variables {
    let mut variables = inherited(|name| NEEDED.iter().any(|own| name.eq_ignore_ascii_case(own)));
    variables.extend(QUICK_START.map(|(name, value)| (name.into(), value.into())));
    variables
}

fn inherited(keep: impl Fn(&OsStr) -> bool) -> Variables {
    let mut variables: Vec<_> = env::vars_os().filter(|(name, _)| keep(name)).collect();
    for (_, path) in variables.iter_mut().filter(|(name, _)| name == LIBRARY_PATH) {
        *path = without_cargo_folders(path).unwrap_or(path.clone());
    }
    // cargo sets a variable even for a field that the manifest lacks, and each one slows every shell.
    let says_nothing_if_empty =
        |name: &OsStr| name == LIBRARY_PATH || name.as_encoded_bytes().starts_with(b"CARGO_PKG_");
    variables.retain(|(name, value)| !(value.is_empty() && says_nothing_if_empty(name)));
    variables.extend(SET.map(|(name, value)| (name.into(), value.into())));
    variables
}

/// cargo adds four folders for a test, and every program of every cell would search them, which
/// costs a tenth of a bash cell. `None` if the crate builds a shared library, which a case may need.
fn without_cargo_folders(path: &OsStr) -> Option<OsString> {
    let test = env::current_exe().ok()?;
    let deps = test.parent().filter(|folder| folder.ends_with("deps"))?;
    let built = deps.parent()?;
    let is_shared = |entry: fs::DirEntry| entry.path().extension().is_some_and(|it| it == "so");
    if fs::read_dir(built).ok()?.flatten().any(is_shared) {
        return None;
    }
    let is_toolchains = |folder: &Path| {
        folder.join("rustlib").is_dir() && folder.iter().any(|part| part == "toolchains")
            || folder.iter().any(|part| part == "rustlib")
    };
    let kept = env::split_paths(path).filter(|it| it != deps && it != built && !is_toolchains(it));
    env::join_paths(kept).ok()
}

/// The variables that make the empty `folder` the place for temporary files.
pub fn temporary(folder: &Path) -> Variables {
    // ZDOTDIR keeps .zshenv from a zsh that a case starts itself.
    let always = ["TMPDIR", "TMP", "TEMP", "ZDOTDIR"];
    let of_the_job = JOB_FILES.temporary.iter().filter(|name| env::var_os(name).is_some());
    let names = always.into_iter().chain(of_the_job.map(String::as_str));
    names.map(|name| (name.into(), folder.into())).collect()
}

/// Makes a home at `folder`, and gives the variables that name it and its parts.
pub fn home(folder: &Path) -> io::Result<Variables> {
    fs::create_dir_all(folder)?;
    let mut variables = vec![("HOME", folder.to_owned()), ("XDG_RUNTIME_DIR", folder.to_owned())];
    let xdg = [
        ("XDG_CACHE_HOME", ".cache"),
        ("XDG_CONFIG_HOME", ".config"),
        ("XDG_DATA_HOME", ".local/share"),
        ("XDG_STATE_HOME", ".local/state"),
    ];
    variables.extend(xdg.map(|(name, part)| (name, folder.join(part))));
    if Os::CURRENT == Os::Windows {
        variables.push(("USERPROFILE", folder.to_owned()));
        for (name, part) in [("APPDATA", r"AppData\Roaming"), ("LOCALAPPDATA", r"AppData\Local")] {
            fs::create_dir_all(folder.join(part))?;
            variables.push((name, folder.join(part)));
        }
    }
    Ok(variables.into_iter().map(|(name, path)| (name.into(), path.into())).collect())
}

/// Whether this OS takes `name` for PATH.
pub fn is_path(name: &OsStr) -> bool {
    name == "PATH" || Os::CURRENT == Os::Windows && name.eq_ignore_ascii_case("PATH")
}

/// The search path `rest`, with `folder` in front.
pub fn prepend(folder: &Path, rest: &OsStr) -> OsString {
    if rest.is_empty() {
        return folder.into();
    }
    [folder.as_os_str(), rest].join(OsStr::new(if cfg!(windows) { ";" } else { ":" }))
}

fn is_kept(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    let matches = |pattern: &&str| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == *pattern,
    };
    name != "PATH" && !REMOVED.iter().any(matches) && !JOB_FILES.withheld.contains(&name)
}

/// The caller's PATH, with each folder once. Cells run elsewhere, so all are absolute.
pub fn search_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let mut seen = HashSet::new();
    env::split_paths(&path)
        .filter_map(|folder| path::absolute(folder).ok())
        .filter(|folder| seen.insert(folder.clone()))
        .filter(|folder| Os::CURRENT != Os::Windows || path.len() < PATH_LIMIT || folder.is_dir())
        .collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("PSModulePath", false)]
    #[case("ErrorLevel", false)]
    #[case("GITHUB_ENV", false)]
    #[case("GITHUB_SHA", true)]
    #[case("BASH_FUNC_exitwith%%", false)]
    #[case("PSModuleAnalysisCachePath", true)]
    #[case("SystemRoot", true)]
    #[case("PATHEXT", true)]
    #[case("ComSpec", true)]
    #[case("TEMP", true)]
    #[case("HOME", true)]
    fn keeps_what_shells_need_to_start(#[case] name: &str, #[case] kept: bool) {
        assert_eq!(super::is_kept(name.as_ref()), kept);
    }
}
