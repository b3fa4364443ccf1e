//! The hooks that settings files hold, and what makes an agent ignore some or all of them.

pub mod claude;
mod flaw;
#[cfg(feature = "cli")]
pub mod patch;

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::flaw::{Defect, Flaw, Loss};
use super::profile::{Agent, Dialect};
use crate::error::{Error, Result};
use crate::file::{self, MIB};

const SIZE_LIMIT: u64 = 2 * MIB;

/// The hooks of one or more files.
#[derive(Clone, Default)]
pub struct Settings {
    /// Each file's name and bytes.
    pub files: Vec<(String, Vec<u8>)>,
    pub handlers: Vec<Handler>,
    pub env: BTreeMap<String, String>,
    pub disabled: bool,
    /// Why the agent drops something that the files hold.
    pub flaws: Vec<Flaw>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Handler {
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
        )
    }
}

impl Settings {
    /// Reads the file `named`, or else the agent's own files in the folder `here`. The first of
    /// those brings the others with it even when it is named, since the agent never reads it alone.
    pub fn read(agent: &Agent, named: Option<&Path>, here: &Path) -> Result<Self> {
        let own = &agent.settings.files;
        let in_project = |project: &Path| -> Vec<PathBuf> {
            own.iter().map(|file| project.join(file)).filter(|file| file.exists()).collect()
        };
        let paths = match named {
            None => in_project(here),
            Some(file) if file.exists() && absolute(file)?.ends_with(&own[0]) => {
                match above(file, Path::new(&own[0])) {
                    Some(project) => in_project(project),
                    None => in_project(&project_of(agent, file, here)?),
                }
            }
            Some(file) => vec![file.to_owned()],
        };
        if paths.is_empty() {
            return Err(Error::new(format!("there is no {}", here.join(&own[0]).display()))
                .help("run it in the project's folder, or name a file with --settings"));
        }
        let mut settings = Self::default();
        for path in paths {
            settings.add(agent, path.display().to_string(), file::read_bytes(&path, SIZE_LIMIT)?);
        }
        Ok(settings)
    }

    /// A later file outranks an earlier one.
    pub fn add(&mut self, agent: &Agent, name: String, bytes: Vec<u8>) {
        let added = match agent.dialect {
            Dialect::Claude => claude::add(self, agent, &name, &bytes),
        };
        if let Err(defect) = added {
            self.flaws.push(Flaw { file: name.clone(), defect, loss: Loss::File });
        }
        self.files.push((name, bytes));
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
