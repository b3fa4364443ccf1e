//! The hooks that settings files hold, and what makes an agent ignore some or all of them.

pub mod claude;
mod claude_keys;
mod claude_plugins;
mod claude_sources;
mod claude_switches;
mod codex;
mod codex_choices;
mod copilot;
mod flaw;
mod gemini;
#[cfg(feature = "cli")]
pub mod patch;
mod quirk;
mod source;
mod syntax;

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use self::flaw::{Defect, Flaw, Loss};
pub use self::quirk::{Fatal, Quirk};
pub use self::source::{Level, Scope, Search, Source};
#[cfg(feature = "cli")]
pub use self::source::{above_in_repository, is_same};
pub use self::syntax::parse;
use self::syntax::{kept, known_events, variables};
use super::profile::{Agent, Dialect};
use crate::error::{Error, Result};
use crate::matrix::hook::Host;

/// The hooks of one or more files.
#[derive(Clone, Default)]
pub struct Settings {
    pub files: Vec<Source>,
    pub handlers: Vec<Handler>,
    pub env: BTreeMap<String, String>,
    pub disabled: bool,
    /// The names of hooks that are turned off one by one.
    pub muted: Vec<String>,
    pub fatal: Option<Fatal>,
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
    /// Its command on Windows, if that is another.
    #[serde(skip)]
    pub windows: Option<String>,
    /// The agent runs the event's handlers one after another.
    #[serde(skip)]
    pub sequential: bool,
    /// Keys that only some agents have, as they are written.
    #[serde(flatten, skip_deserializing)]
    pub kept: Map<String, Value>,
}

impl Handler {
    pub fn is_command(&self) -> bool {
        self.kind == "command"
    }

    pub fn name(&self) -> Option<&str> {
        self.kept.get("name")?.as_str().filter(|name| !name.is_empty())
    }

    /// The folder in which it runs, from the project.
    pub fn dir(&self) -> Option<&str> {
        self.kept.get("cwd")?.as_str().filter(|dir| !matches!(*dir, "" | "."))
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
    /// Reads the file `named`, or else the agent's own files for the project `here`. A file that
    /// an agent finds by itself stands for its whole project, since no agent reads it alone.
    pub fn read(agent: &Agent, named: Option<&Path>, here: &Path, scope: Scope) -> Result<Self> {
        let search = |project: &Path| Search::new(agent, project, scope).sources();
        let project = named.map_or(Some(here.to_owned()), Host::project_named_by);
        let sources = match named.filter(|_| project.is_none()) {
            None => search(&project.unwrap_or_default())?,
            Some(file) if agent.dialect == Dialect::Claude => claude_plugins::named(agent, file)?,
            Some(file) => vec![Source::read(file, Level::Project)?],
        };
        let mut settings = Self::default();
        sources.into_iter().for_each(|source| settings.add_source(agent, source));
        if agent.dialect == Dialect::Claude {
            claude_switches::apply(&mut settings, agent);
        }
        if let Some(path) = Search::new(agent, here, scope).unjudged() {
            let file = path.display().to_string();
            let flaw = Flaw { file, defect: Quirk::Managed.into(), loss: Loss::Hooks };
            settings.fatal.get_or_insert(Fatal::Unclear(flaw));
        }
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
            Dialect::Claude => claude::add(self, agent, &source),
            Dialect::Codex => codex::add(self, agent, &source),
            Dialect::Gemini => gemini::add(self, agent, &source),
            Dialect::Copilot => copilot::add(self, agent, &source),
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

    /// Notes hooks of `source` that the agent leaves out.
    fn drop(&mut self, source: &Source, defect: Defect) {
        self.flaws.push(Flaw { file: source.name.clone(), defect, loss: Loss::Hooks });
    }

    fn read_switch(&mut self, agent: &Agent, source: &Source, root: &Value) {
        let Some(switch) = &agent.settings.switch else { return };
        let mut places = [&switch.at].into_iter().chain(&switch.formerly);
        match places.find_map(|at| root.pointer(at)) {
            None | Some(Value::Null) => {}
            Some(Value::Bool(value)) => self.disabled = *value == switch.off,
            // Gemini reads the text "false" as false, and fills in variables first.
            Some(_) => {
                let defect = Quirk::SwitchNoBoolean(switch.at[1..].replace('/', ".")).into();
                let flaw = Flaw { file: source.name.clone(), defect, loss: Loss::Hooks };
                self.fatal.get_or_insert(Fatal::Unclear(flaw));
            }
        }
    }

    /// Gives each handler the command that it has on Windows.
    pub fn choose_windows_commands(&mut self) {
        for handler in &mut self.handlers {
            if let Some(command) = handler.windows.take() {
                handler.command = command;
            }
        }
    }

    /// Whether the agent ignores a whole file.
    pub fn is_rejected(&self) -> bool {
        self.flaws.iter().any(|flaw| flaw.loss == Loss::File)
    }
}

/// The folder that holds an agent's folder that holds `settings`, or else `otherwise`.
pub fn project_of(settings: &Path, otherwise: &Path) -> Result<PathBuf> {
    let settings = absolute(settings)?;
    let project = Host::owning(&settings).map(|(_, project)| project);
    absolute(project.unwrap_or(&Path::new(".").join(otherwise)))
}

/// With no `.` or final separator, as an agent writes it.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let path = path::absolute(path).map_err(|cause| Error::io("find", path, cause))?;
    Ok(path.components().collect())
}
