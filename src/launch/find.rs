//! Finds where a shell is installed.

use std::path::{self, Path, PathBuf};
use std::{env, slice};

use crate::matrix::shell::Shell;
use crate::os::Os;

/// The shell's absolute path, or why it has none. `named` is a path that the user gave.
///
/// A bare name is never started: Windows would look in System32 before PATH.
pub fn locate(shell: &Shell, named: Option<&Path>) -> Result<PathBuf, String> {
    if !shell.runs_on(Os::CURRENT) {
        return Err(format!("does not exist on {}", Os::CURRENT));
    }
    let on_windows = |paths: &[String]| -> Vec<PathBuf> {
        let paths = paths.iter().filter(|_| cfg!(windows));
        paths.filter_map(|path| expand(path, variable)).map(PathBuf::from).collect()
    };
    let avoided = on_windows(&shell.windows.avoid);
    let is_avoided = |path: &PathBuf| avoided.iter().any(|folder| is_within(path, folder));

    if let Some(named) = named {
        // A path that exists is tried as it is, so that the failure names the real cause.
        let path = which::which(named).ok().or(named.is_file().then(|| named.to_owned()));
        return match path.and_then(|path| path::absolute(path).ok()) {
            None if named.is_dir() => {
                Err(format!("{} is a folder: name the program within it", named.display()))
            }
            None => Err(format!("not found at {}", named.display())),
            Some(path) if is_avoided(&path) => {
                Err(format!("{} is the launcher of WSL, not a shell of Windows", path.display()))
            }
            Some(path) => Ok(path),
        };
    }
    let names =
        if shell.programs.is_empty() { slice::from_ref(&*shell.name) } else { &shell.programs };
    let usual = on_windows(&shell.windows.paths).into_iter().filter(|path| path.is_file());
    let on_path = names.iter().flat_map(which::which_all).flatten();
    let found = usual
        .chain(on_path)
        .filter_map(|path| path::absolute(path).ok())
        .find(|path| !is_avoided(path));
    found.ok_or_else(|| "not found".to_owned())
}

/// As Windows compares paths.
fn is_within(path: &Path, folder: &Path) -> bool {
    let parts = |path: &Path| -> Vec<String> {
        let text = path.to_string_lossy();
        text.split(['/', '\\']).filter(|part| !part.is_empty()).map(str::to_lowercase).collect()
    };
    parts(path).starts_with(&parts(folder))
}

/// Fills in each `%NAME%`. `None` if one is not set.
fn expand(path: &str, lookup: impl Fn(&str) -> Option<String>) -> Option<String> {
    let parts = path.split('%').enumerate();
    parts
        .map(|(index, part)| if index % 2 == 1 { lookup(part) } else { Some(part.to_owned()) })
        .collect()
}

fn variable(name: &str) -> Option<String> {
    #[cfg(windows)]
    if let Some((hive, rest)) = name.split_once('\\') {
        let hive = match hive {
            "HKLM" => windows_registry::LOCAL_MACHINE,
            "HKCU" => windows_registry::CURRENT_USER,
            _ => return None,
        };
        let (key, value) = rest.rsplit_once('\\')?;
        return hive.open(key).ok()?.get_string(value).ok();
    }
    env::var(name).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn system32_is_within_the_system_root_however_it_is_spelt() {
        let root = Path::new(r"C:\Windows");
        assert!(is_within(Path::new(r"c:/WINDOWS/system32\bash.exe"), root));
        assert!(!is_within(Path::new(r"C:\WindowsTools\bash.exe"), root));
    }

    #[test]
    fn a_path_with_an_unset_variable_is_no_place_to_look() {
        let lookup = |name: &str| (name == "ProgramFiles").then(|| r"C:\P F".to_owned());
        assert_eq!(expand(r"%ProgramFiles%\Git", lookup).as_deref(), Some(r"C:\P F\Git"));
        assert_eq!(expand(r"%Other%\Git", lookup), None);
    }
}
