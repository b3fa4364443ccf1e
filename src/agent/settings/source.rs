//! The files from which an agent takes its hooks, and the search for them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::claude_sources;
use crate::agent::profile::{Agent, Dialect};
use crate::error::Result;
use crate::file::{self, MIB};

const SIZE_LIMIT: u64 = 2 * MIB;

/// Which of an agent's files are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// The project's alone, which give the same answer on every machine.
    Project,
    /// Also those of the user, the administrator and plugins.
    All,
}

/// Whose file it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    Project,
    User,
    Managed,
    Plugin,
}

/// One file that may hold hooks.
#[derive(Clone)]
pub struct Source {
    /// Its path, as a report prints it.
    pub name: String,
    pub bytes: Vec<u8>,
    pub level: Level,
    /// Variables that each of its handlers gets.
    pub env: BTreeMap<String, String>,
}

impl Source {
    pub fn new(name: String, bytes: Vec<u8>, level: Level) -> Self {
        Self { name, bytes, level, env: BTreeMap::new() }
    }

    pub fn read(path: &Path, level: Level) -> Result<Self> {
        Ok(Self::new(path.display().to_string(), file::read_bytes(path, SIZE_LIMIT)?, level))
    }

    /// Those of `paths` that exist.
    pub fn read_all(paths: impl IntoIterator<Item = PathBuf>, level: Level) -> Result<Vec<Self>> {
        let present = paths.into_iter().filter(|path| path.exists());
        present.map(|path| Self::read(&path, level)).collect()
    }
}

/// Where to look for an agent's files.
pub struct Search<'a> {
    pub agent: &'a Agent,
    /// As the user spelt it, so it may be relative or empty.
    pub project: &'a Path,
    pub scope: Scope,
}

impl<'a> Search<'a> {
    pub fn new(agent: &'a Agent, project: &'a Path, scope: Scope) -> Self {
        Self { agent, project, scope }
    }

    /// The files that exist, with the one that outranks the others last.
    pub fn sources(&self) -> Result<Vec<Source>> {
        match self.agent.dialect {
            Dialect::Claude => claude_sources::find(self),
        }
    }

    /// The files of the project that the agent's description names.
    pub fn in_project(&self) -> Result<Vec<Source>> {
        let files = self.agent.settings.files.iter();
        Source::read_all(files.map(|file| self.project.join(file)), Level::Project)
    }
}
