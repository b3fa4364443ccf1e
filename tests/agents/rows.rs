//! The rows of `tests/data/hooks.toml`, and how `hook` is asked about one.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::project::{Project, source};

pub const BUILDS: [&str; 4] = ["2.1.281", "2.1.303", "2.1.309", "2.1.358"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Row {
    pub settings: String,
    pub local: Option<String>,
    pub event: Option<String>,
    pub input: BTreeMap<String, String>,
    pub files: BTreeMap<String, String>,
    /// Empty for a row of the catalogue, whose own cells hold its verdicts.
    pub verdicts: Vec<String>,
}

pub fn read<T: serde::de::DeserializeOwned>(path: &str) -> T {
    toml::from_str(&std::fs::read_to_string(source(path)).unwrap()).unwrap()
}

/// Only ever a build that `tools/with-shells --hosts` installed.
pub fn executable(version: &str) -> String {
    format!("{}/{version}/claude", std::env::var("EXITPROOF_HOSTS").unwrap())
}

/// The JSON report of `hook` on a project made from `row`.
pub fn ask(row: &Row, more: &[&str], env: &[(&str, &str)]) -> Value {
    let project = Project::new();
    project.write(".claude/settings.json", &row.settings);
    if let Some(local) = &row.local {
        project.write(".claude/settings.local.json", local);
    }
    for (name, content) in &row.files {
        project.script(name, content);
    }
    let event = row.event.as_deref().unwrap_or("PreToolUse");
    let mut command =
        project.command(&[&["hook", "--format", "json", "--event", event], more].concat());
    command.args(event.ends_with("ToolUse").then_some("--tool=Write"));
    command.args(row.input.iter().map(|(key, value)| format!("--input={key}={value}")));
    let output = command.envs(env.iter().copied()).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}

pub fn recorded() -> BTreeMap<String, Row> {
    read("tests/data/hooks.toml")
}

impl Row {
    /// What the build at this index of [`BUILDS`] was seen to do.
    pub fn verdict(&self, build: usize) -> Option<&str> {
        self.verdicts.get(build).or(self.verdicts.first()).map(String::as_str)
    }
}
