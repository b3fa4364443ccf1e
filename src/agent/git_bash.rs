//! Finds Git Bash on Windows as Claude Code does. The source is the vendor's page on
//! troubleshooting an installation.

use std::path::{Path, PathBuf};

/// The places to look, in order.
pub struct Places {
    /// What the agent's variable names.
    pub named: Option<PathBuf>,
    /// The folders of Program Files.
    pub programs: Vec<PathBuf>,
    /// The `git` on PATH. A `bash` there does not count, since it may be that of MSYS2 or WSL.
    pub git: Option<PathBuf>,
}

impl Places {
    pub fn here(named: Option<PathBuf>) -> Self {
        let programs = ["ProgramFiles", "ProgramFiles(x86)"].into_iter().flat_map(std::env::var_os);
        Self {
            named,
            programs: programs.map(PathBuf::from).collect(),
            git: which::which("git").ok(),
        }
    }

    pub fn find(self) -> Option<PathBuf> {
        let is_shell = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            matches!(name.trim_end_matches(".exe"), "bash" | "sh")
        };
        let bash = |root: &Path| root.join("bin").join("bash.exe");
        let usual = self.programs.iter().map(|folder| bash(&folder.join("Git")));
        let beside_git = self.git.as_deref().and_then(|git| git.ancestors().nth(2)).map(bash);
        let mut places = self.named.filter(is_shell).into_iter().chain(usual).chain(beside_git);
        places.find(|path| path.is_file())
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_bad_name_is_ignored_and_a_portable_git_is_found() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for file in ["own/bash.exe", "own/git-bash.exe", "pf/Git/bin/bash.exe", "git/bin/bash.exe"]
        {
            fs::create_dir_all(at(file).parent().unwrap()).unwrap();
            fs::write(at(file), "").unwrap();
        }
        let find = |named, programs, git| {
            Places { named: Some(at(named)), programs: vec![at(programs)], git: Some(at(git)) }
                .find()
        };
        let git = "git/cmd/git.exe";
        assert_eq!(find("own/bash.exe", "pf", git), Some(at("own/bash.exe")));
        assert_eq!(find("own/git-bash.exe", "pf", git), Some(at("pf/Git/bin/bash.exe")));
        assert_eq!(find("gone/bash.exe", "none", git), Some(at("git/bin/bash.exe")));
        assert_eq!(find("gone/bash.exe", "none", "other/cmd/git.exe"), None);
    }
}
