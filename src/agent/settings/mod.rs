//! The hooks that settings files hold, and what makes an agent ignore some or all of them.

pub mod claude;
mod claude_sources;
mod flaw;
#[cfg(feature = "cli")]
pub mod patch;
mod source;

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::flaw::{Defect, Flaw, Loss};
pub use self::source::{Level, Scope, Search, Source};
use super::profile::{Agent, Dialect};
use crate::error::{Error, Result};

/// The hooks of one or more files.
#[derive(Clone, Default)]
pub struct Settings {
    pub files: Vec<Source>,
    pub handlers: Vec<Handler>,
    pub env: BTreeMap<String, String>,
    pub disabled: bool,
    /// Why the agent drops something that the files hold.
    pub flaws: Vec<Flaw>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Handler {
    /// The name of the [`Source`] that holds it.
    #[serde(skip)]
    pub file: String,
    /// Variables that only it gets, such as the root of its plugin.
    #[serde(skip)]
    pub env: BTreeMap<String, String>,
    #[serde(skip_deserializing)]
    pub event: String,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub matcher: Option<String>,
    #[serde(rename = "type")]
    pub kind: String,
    pub command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shell: Option<String>,
    #[serde(rename = "if", skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<Value>,
    #[serde(rename = "async", skip_serializing)]
    pub background: bool,
    #[serde(skip_serializing)]
    pub async_rewake: bool,
}

impl Handler {
    pub fn is_command(&self) -> bool {
        self.kind == "command"
    }

    /// The command with its arguments, or the kind of a handler that has none.
    pub fn title(&self) -> String {
        if !self.is_command() {
            return format!("({} handler)", self.kind);
        }
        let words = std::iter::once(&self.command).chain(self.args.iter().flatten());
        words.map(String::as_str).collect::<Vec<_>>().join(" ")
    }

    /// Of matching handlers that agree in this, the agent runs only the last.
    pub fn identity(&self) -> impl PartialEq + '_ {
        (
            &self.kind,
            &self.command,
            &self.args,
            self.shell.as_deref().unwrap_or("bash"),
            &self.condition,
            &self.env,
        )
    }
}

impl Settings {
    /// Reads the file `named`, or else the agent's own files for the project `here`. The first of
    /// a project's files brings the others with it even when it is named, since the agent never
    /// reads it alone.
    pub fn read(agent: &Agent, named: Option<&Path>, here: &Path, scope: Scope) -> Result<Self> {
        let first = Path::new(&agent.settings.files[0]);
        let search = |project: &Path| Search::new(agent, project, scope).sources();
        let sources = match named {
            None => search(here)?,
            Some(file) if file.exists() && absolute(file)?.ends_with(first) => {
                match above(file, first) {
                    Some(project) => search(project)?,
                    None => search(&project_of(agent, file, here)?)?,
                }
            }
            Some(file) => vec![Source::read(file, Level::Project)?],
        };
        if sources.is_empty() {
            return Err(Error::new(format!("there is no {}", here.join(first).display()))
                .help("run it in the project's folder, or name a file with --settings"));
        }
        let mut settings = Self::default();
        sources.into_iter().for_each(|source| settings.add_source(agent, source));
        Ok(settings)
    }

    /// Adds a file of the project.
    pub fn add(&mut self, agent: &Agent, name: String, bytes: Vec<u8>) {
        self.add_source(agent, Source::new(name, bytes, Level::Project));
    }

    /// A later file outranks an earlier one.
    pub fn add_source(&mut self, agent: &Agent, source: Source) {
        let known = self.handlers.len();
        let added = match agent.dialect {
            Dialect::Claude => claude::add(self, agent, &source.name, &source.bytes),
        };
        if let Err(defect) = added {
            self.flaws.push(Flaw { file: source.name.clone(), defect, loss: Loss::File });
        }
        for handler in self.handlers.iter_mut().skip(known) {
            handler.file.clone_from(&source.name);
            handler.env.extend(source.env.clone());
        }
        self.files.push(source);
    }

    /// Whether the agent ignores a whole file.
    pub fn is_rejected(&self) -> bool {
        self.flaws.iter().any(|flaw| flaw.loss == Loss::File)
    }
}

/// The folder that holds the agent's folder that holds `settings`, or else `otherwise`.
pub fn project_of(agent: &Agent, settings: &Path, otherwise: &Path) -> Result<PathBuf> {
    let settings = absolute(settings)?;
    let project = settings.parent().and_then(|folder| above(folder, agent.folder()));
    absolute(project.unwrap_or(&Path::new(".").join(otherwise)))
}

/// `path` without its end `tail`.
fn above<'p>(path: &'p Path, tail: &Path) -> Option<&'p Path> {
    path.ancestors().nth(tail.components().count()).filter(|_| path.ends_with(tail))
}

/// With no `.` or final separator, as an agent writes it.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let path = path::absolute(path).map_err(|cause| Error::io("find", path, cause))?;
    Ok(path.components().collect())
}
