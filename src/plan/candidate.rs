//! A shell that cells may run on, looked for only when one needs it.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::selection::Named;
use crate::error::{Error, Result};
use crate::launch::build::{Absence, Build};
use crate::launch::find;
use crate::matrix::Matrix;
use crate::matrix::shell::Shell;
use crate::os::Os;
use crate::workspace::scratch::Scratch;

pub struct Candidate<'m> {
    pub shell: &'m Shell,
    /// The shell's name, numbered from its second build on: `pwsh#2`.
    pub label: String,
    /// It was named, so its absence is an error.
    pub required: bool,
    /// It was named for this very selection, so it is also an error if no cell is checked on it.
    pub must_be_checked: bool,
    path: Option<PathBuf>,
    matrix: &'m Matrix,
    build: OnceLock<Result<Build, Absence>>,
}

/// The named shells, or else all of the matrix's.
pub fn list<'m>(matrix: &'m Matrix, named: &[Named]) -> Result<Vec<Candidate<'m>>> {
    let candidate = |shell: &'m Shell, path, required| {
        let label = shell.name.to_string();
        Candidate {
            shell,
            label,
            required,
            must_be_checked: required,
            path,
            matrix,
            build: OnceLock::new(),
        }
    };
    if named.is_empty() {
        return Ok(matrix.shells.iter().map(|shell| candidate(shell, None, false)).collect());
    }
    let mut candidates: Vec<Candidate<'m>> = Vec::new();
    for Named { name, path, .. } in named {
        if path.as_ref().is_some_and(|path| path.as_os_str().is_empty()) {
            return Err(Error::new(format!("`{name}=` has no path after the `=`")).help(format!(
                "is a variable not set? For the build on PATH, write `{name}` alone"
            )));
        }
        let mut new = candidate(matrix.shell(name)?, path.clone(), true);
        let same: Vec<_> =
            candidates.iter().filter(|old| *old.shell.name == *new.shell.name).collect();
        if same.iter().any(|old| old.path == new.path) {
            continue;
        }
        if !same.is_empty() {
            new.label += &format!("#{}", same.len() + 1);
        }
        candidates.push(new);
    }
    Ok(candidates)
}

impl Candidate<'_> {
    /// The build, which is asked for its version at the first call, or why there is none.
    pub fn build(&self, scratch: &Scratch) -> Result<&Build, &Absence> {
        let identify = || {
            let path = find::locate(self.shell, self.path.as_deref()).map_err(Absence::NotFound)?;
            Build::identify(self.matrix, self.shell, &path, scratch)
        };
        self.build.get_or_init(identify).as_ref()
    }

    /// Refuses a named shell that is missing or fake, and any shell that we failed to check.
    pub fn require(&self, scratch: &Scratch) -> Result<()> {
        let name = &*self.shell.name;
        match self.build(scratch) {
            Err(Absence::Unknown(error)) => {
                Err(Error::new(format!("cannot tell whether the shell {name} works: {error}")))
            }
            Err(why) if self.required => {
                Err(Error::new(format!("the shell {name} is required: {why}")))
            }
            _ => Ok(()),
        }
    }

    /// The value of `--shell` that selects this build again.
    pub fn option(&self) -> String {
        match &self.path {
            Some(path) => format!("{}={}", *self.shell.name, path.display()),
            None => self.shell.name.to_string(),
        }
    }

    pub fn args(&self) -> &[String] {
        self.shell.args_on(Os::CURRENT)
    }

    pub fn has_own_path(&self) -> bool {
        self.path.is_some()
    }
}
