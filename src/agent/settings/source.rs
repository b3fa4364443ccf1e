//! The files from which an agent takes its hooks, and the search for them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use super::claude_sources;
use crate::agent::profile::{Agent, Dialect};
use crate::error::Result;
use crate::file::{self, MIB};
use crate::matrix::hook::existing;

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
    /// A plugin that the administrator enables.
    ManagedPlugin,
}

impl Level {
    pub fn is_plugin(self) -> bool {
        matches!(self, Self::Plugin | Self::ManagedPlugin)
    }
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

    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.bytes)
    }

    pub fn is_toml(&self) -> bool {
        Path::new(&self.name).extension().is_some_and(|own| own == "toml")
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
            _ => Ok([self.at_home()?, self.in_project()?].concat()),
        }
    }

    /// The files of the project that the agent's description names.
    pub fn in_project(&self) -> Result<Vec<Source>> {
        let mut folders = vec![self.project.to_owned()];
        if self.agent.dialect == Dialect::Codex && self.scope == Scope::All {
            folders.splice(0..0, above_in_repository(self.project).into_iter().rev());
        }
        let patterns = &self.agent.settings.files;
        let files = |folder| patterns.iter().flat_map(move |pattern| existing(folder, pattern));
        Source::read_all(folders.iter().map(PathBuf::as_path).flat_map(files), Level::Project)
    }

    /// An administrator's file that speaks of hooks, for an agent whose rules on those are not known.
    pub fn unjudged(&self) -> Option<PathBuf> {
        let rules = &self.agent.settings;
        let named = rules.managed_variables.iter().filter_map(env::var_os).map(PathBuf::from);
        let usual = rules.managed_files.iter().map(PathBuf::from).filter(|own| own.is_absolute());
        let has_hooks = |path: &PathBuf| {
            file::read_text(path, SIZE_LIMIT).is_ok_and(|text| text.to_lowercase().contains("hook"))
        };
        named.chain(usual).filter(|_| self.scope == Scope::All).find(has_hooks)
    }

    /// The folder of the user's own files.
    pub fn user_folder(&self) -> Option<PathBuf> {
        if self.agent.dialect == Dialect::Claude {
            return claude_sources::user_folder();
        }
        let rules = &self.agent.settings;
        let named = rules.user_folder_variable.as_ref().and_then(env::var_os);
        let usual = || Some(env::home_dir()?.join(rules.user_folder.as_ref()?));
        named.filter(|own| !own.is_empty()).map(PathBuf::from).or_else(usual)
    }

    fn at_home(&self) -> Result<Vec<Source>> {
        let rules = &self.agent.settings;
        let folder = self.user_folder();
        let is_projects =
            |folder: &PathBuf| is_same(folder, self.project.join(self.agent.folder()));
        let Some(folder) = folder.filter(|own| self.scope == Scope::All && !is_projects(own))
        else {
            return Ok(Vec::new());
        };
        let files = rules.user_files.iter().flat_map(|pattern| existing(&folder, pattern));
        Source::read_all(files, Level::User)
    }
}

/// The folders above `folder`, up to the root of its Git repository.
pub fn above_in_repository(folder: &Path) -> Vec<PathBuf> {
    let Ok(folder) = super::absolute(&Path::new(".").join(folder)) else { return Vec::new() };
    let depth = folder.ancestors().position(|above| above.join(".git").exists());
    folder.ancestors().skip(1).take(depth.unwrap_or(0)).map(Path::to_owned).collect()
}

/// Whether both paths lead to one file or folder.
pub fn is_same(one: impl AsRef<Path>, other: impl AsRef<Path>) -> bool {
    one.as_ref().canonicalize().is_ok_and(|one| other.as_ref().canonicalize().ok() == Some(one))
}
