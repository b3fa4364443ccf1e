//! The environment that cells start from.
//!
//! It is the caller's, less what is known to change a result. Starting from nothing would stop
//! PowerShell 5.1, and every shim of a version manager.

use std::collections::HashSet;
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};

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

const SET: [(&str, &str); 4] = [
    // English messages, and UTF-8 for the shells that decode their input.
    ("LC_CTYPE", if cfg!(target_os = "macos") { "UTF-8" } else { "C.UTF-8" }),
    ("POWERSHELL_TELEMETRY_OPTOUT", "1"),
    ("POWERSHELL_UPDATECHECK", "Off"),
    ("DOTNET_CLI_TELEMETRY_OPTOUT", "1"),
];

/// cmd ignores a longer variable. The rest of its 8191 is left for the folders put in front.
const PATH_LIMIT: usize = 7600;

/// The variables of a cell, but for PATH. `empty` is a folder for temporary files.
pub fn for_cells(empty: &Path) -> Vec<(OsString, OsString)> {
    let mut variables: Vec<_> = env::vars_os().filter(|(name, _)| is_kept(name)).collect();
    variables.extend(SET.map(|(name, value)| (name.into(), value.into())));
    if Os::CURRENT != Os::Windows {
        // ZDOTDIR keeps .zshenv from a zsh that a case starts itself.
        variables.extend(["TMPDIR", "ZDOTDIR"].map(|name| (name.into(), empty.into())));
    }
    if let Some(at) = variables.iter().position(|(name, _)| name == "LD_LIBRARY_PATH") {
        match without_cargo(&variables[at].1) {
            Some(rest) if rest.is_empty() => drop(variables.remove(at)),
            Some(rest) => variables[at].1 = rest,
            None => {}
        }
    }
    variables
}

/// A library path without the folders that cargo put in it, which every process of every cell
/// would search in vain. One stays if the probe, which is this program, has a library from it.
fn without_cargo(path: &OsStr) -> Option<OsString> {
    let (program, maps) =
        (env::current_exe().ok()?, std::fs::read_to_string("/proc/self/maps").ok()?);
    let libraries = maps.lines().filter_map(|line| Some(Path::new(&line[line.find('/')?..])));
    let used: HashSet<_> =
        libraries.filter(|file| *file != program).filter_map(Path::parent).collect();
    let is_cargos = |folder: &Path| {
        let toolchain =
            folder.join("rustlib").is_dir() || folder.iter().any(|part| part == "rustlib");
        toolchain
            || (folder.ends_with("deps") || folder.join("deps").is_dir())
                && program.starts_with(folder)
    };
    let is_used = |folder: &Path| folder.canonicalize().is_ok_and(|real| used.contains(&*real));
    env::join_paths(env::split_paths(path).filter(|folder| !is_cargos(folder) || is_used(folder)))
        .ok()
}

fn is_kept(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_uppercase();
    let matches = |pattern: &&str| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == *pattern,
    };
    name != "PATH" && !REMOVED.iter().any(matches)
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
