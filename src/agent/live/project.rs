//! What the scratch project gets of the user's own.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::Stage;
use crate::agent::settings::{Settings, claude};
use crate::error::{Error, Result};
use crate::matrix::copy::{Copied, Copier};
use crate::matrix::source::Origin;

/// Folders that are large, and that a guard seldom needs.
const NOT_COPIED: [&str; 5] = [".git", ".tools", ".venv", "node_modules", "target"];

/// The only settings that the executable is given. Others can start programs, load plugins or
/// send the model's requests elsewhere.
const PASSED_ON: [&str; 3] = ["hooks", "disableAllHooks", "env"];

impl Stage<'_> {
    pub(super) fn project_files(&self, copy: &[String]) -> Result<Vec<Arc<Copied>>> {
        let beside = Origin::Disk(self.context.project.join("settings"));
        let claude = self.context.project.join(".claude").is_dir().then_some(".claude");
        let entries: Vec<_> = if copy.is_empty() {
            vec!["."]
        } else {
            copy.iter().map(String::as_str).chain(claude).collect()
        };
        let mut copier = Copier::skipping(&NOT_COPIED);
        let files =
            entries.iter().map(|entry| copier.files(&beside, entry)).collect::<Result<Vec<_>>>();
        let files = files
            .map_err(|error| error.help("name what the hooks need of the project with --copy"))?;
        // These would start programs of their own.
        let is_configuration =
            |path: &str| path == ".mcp.json" || path.starts_with(".claude/settings");
        Ok(files.into_iter().flatten().filter(|file| !is_configuration(&file.path)).collect())
    }

    /// The file to write, relative to the project.
    pub(super) fn target(&self) -> Result<PathBuf> {
        let given = Path::new(
            self.event.input.get("file_path").and_then(Value::as_str).unwrap_or("out.txt"),
        );
        let relative: PathBuf = given
            .strip_prefix(&self.context.project)
            .unwrap_or(given)
            .components()
            .filter(|part| *part != Component::CurDir)
            .collect();
        if relative.file_name().is_some()
            && relative.components().all(|part| matches!(part, Component::Normal(_)))
        {
            return Ok(relative);
        }
        Err(Error::new(format!(
            "--live writes only inside its scratch project, not to {}",
            given.display()
        )))
    }

    /// A settings file with only what bears on this event. One that the host should ignore is
    /// passed on with its flaw, to see whether it does.
    pub(super) fn narrowed(&self, bytes: &[u8]) -> Vec<u8> {
        let Ok(Value::Object(mut root)) = claude::parse(bytes) else { return bytes.to_vec() };
        let is_void = |root: &serde_json::Map<String, Value>| {
            let mut settings = Settings::default();
            settings.add(&self.context.agent, String::new(), json!(root).to_string().into());
            settings.is_rejected()
        };
        let alone_void = |key: &str, value: &Value| {
            is_void(&[(key.to_owned(), value.clone())].into_iter().collect())
        };
        root.retain(|key, value| PASSED_ON.contains(&key.as_str()) || alone_void(key, value));
        if let Some(Value::Object(hooks)) = root.get_mut("hooks") {
            hooks.retain(|event, groups| {
                *event == self.event.name
                    || !self.context.agent.is_event(event)
                    || alone_void("hooks", &json!({ event.as_str(): groups }))
            });
        }
        if let Some(Value::Object(env)) = root.get_mut("env") {
            let redirects = ["ANTHROPIC_", "CLAUDE_CODE_", "CLAUDE_CONFIG", "OTEL_"];
            env.retain(|name, _| {
                let name = name.to_uppercase();
                !redirects.iter().any(|start| name.starts_with(start))
                    && !name.ends_with("_PROXY")
                    && name != "HOME"
            });
        }
        json!(root).to_string().into()
    }
}
