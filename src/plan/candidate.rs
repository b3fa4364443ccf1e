//! A shell that cells may run on, looked for only when one needs it.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::selection::Named;
use crate::error::{Error, Result};
use crate::launch::build::Build;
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
    path: Option<PathBuf>,
    matrix: &'m Matrix,
    build: OnceLock<Result<Build, String>>,
}

/// The named shells, or else all of the matrix's.
pub fn list<'m>(matrix: &'m Matrix, named: &[Named]) -> Result<Vec<Candidate<'m>>> {
    let candidate = |shell: &'m Shell, path, required| {
        let label = shell.name.to_string();
        Candidate { shell, label, required, path, matrix, build: OnceLock::new() }
    };
    if named.is_empty() {
        return Ok(matrix.shells.iter().map(|shell| candidate(shell, None, false)).collect());
    }
    let mut candidates: Vec<Candidate<'m>> = Vec::new();
    for Named { name, path } in named {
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
    pub fn locate(&self) -> Result<PathBuf, String> {
        find::locate(self.shell, self.path.as_deref())
    }

    /// The build, probed at the first call, or why there is none.
    pub fn build(&self, scratch: &Scratch) -> Result<&Build, &str> {
        let probe = || Build::probe(self.matrix, self.shell, &self.locate()?, scratch);
        self.build.get_or_init(probe).as_ref().map_err(String::as_str)
    }

    /// Refuses a named shell that is missing or fake.
    pub fn require(&self, scratch: &Scratch) -> Result<()> {
        match self.required.then(|| self.build(scratch)) {
            Some(Err(why)) => {
                Err(Error::new(format!("the shell {} is required: {why}", *self.shell.name)))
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
