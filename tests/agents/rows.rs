//! Hooks whose verdicts real builds have shown, and how `hook` is asked about one.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::builds::{Build, CLAUDE};
use crate::project::{Project, source};

/// A project, and a question about it.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Row {
    pub settings: String,
    pub local: Option<String>,
    pub event: Option<String>,
    pub tool: Option<String>,
    pub input: BTreeMap<String, String>,
    pub files: BTreeMap<String, String>,
    /// One for all builds, or one for each. None for a row of the catalogue, whose own cells hold
    /// its verdicts.
    pub verdicts: Vec<String>,
}

/// A row of `tests/agents/rows.toml`, which each agent gets in its own layout.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Portable {
    hooks: Vec<Value>,
    matcher: Option<String>,
    beside: Map<String, Value>,
    before: String,
    tool: Option<String>,
    input: BTreeMap<String, String>,
    files: BTreeMap<String, String>,
    blocks: Vec<String>,
    allows: Vec<String>,
}

pub fn read<T: serde::de::DeserializeOwned>(path: &str) -> T {
    toml::from_str(&std::fs::read_to_string(source(path)).unwrap()).unwrap()
}

/// The rows that `build` was seen to run, each with its one verdict.
pub fn recorded(build: &Build) -> Vec<(String, Row)> {
    let Some(index) = CLAUDE.iter().position(|own| own.host() == build.host()) else {
        let rows = read::<BTreeMap<String, Portable>>("tests/agents/rows.toml").into_iter();
        return rows.filter_map(|(name, row)| Some((name, row.for_build(build)?))).collect();
    };
    let mut rows = read::<BTreeMap<String, Row>>("tests/data/hooks.toml");
    for row in rows.values_mut() {
        row.verdicts = vec![row.verdicts.get(index).unwrap_or(&row.verdicts[0]).clone()];
    }
    rows.into_iter().collect()
}

impl Portable {
    fn for_build(self, build: &Build) -> Option<Row> {
        let seen = [("block", &self.blocks), ("allow", &self.allows)];
        let (verdict, _) =
            seen.iter().find(|(_, agents)| agents.iter().any(|it| it == build.agent))?;
        let handler = |hook: &Value| {
            let mut handler =
                if hook.is_string() { json!({ "command": hook }) } else { hook.clone() };
            handler["type"] = "command".into();
            handler
        };
        let mut group = json!({ "hooks": self.hooks.iter().map(handler).collect::<Vec<_>>() });
        if let Some(matcher) = self.matcher {
            group["matcher"] = matcher.into();
        }
        let mut root = Value::from(self.beside);
        root["hooks"][build.before_tool] = json!([group]);
        Some(Row {
            settings: format!("{}{root}", self.before),
            tool: Some(self.tool.unwrap_or_else(|| "shell".to_owned())),
            input: self.input,
            files: self.files,
            verdicts: vec![(*verdict).to_owned()],
            ..Row::default()
        })
    }
}

/// The JSON report of `hook` on a project that is made from `row` for `build`.
pub fn ask(build: &Build, row: &Row, more: &[&str], env: &[(&str, &str)]) -> Value {
    let project = Project::new();
    project.write(build.settings, &row.settings);
    if let Some(local) = &row.local {
        project.write(".claude/settings.local.json", local);
    }
    for (name, content) in &row.files {
        project.script(name, content);
    }
    let mut command = project.command(&[&["hook", "--format", "json"], more].concat());
    command.args(row.event.iter().map(|event| format!("--event={event}")));
    if row.tool.is_some() || row.event.as_ref().is_none_or(|event| event.ends_with("ToolUse")) {
        command.args(["--tool", row.tool.as_deref().unwrap_or("Write")]);
    }
    command.args(row.input.iter().map(|(key, value)| format!("--input={key}={value}")));
    // The hooks of whoever runs the tests must not take part.
    command.env("HOME", project.path("../home"));
    let output = command.envs(env.iter().copied()).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
}
