//! The event that hooks are asked about, and the JSON that they read.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::model::MODEL;
use crate::error::{Error, Result, nearest};

#[derive(Clone)]
pub struct Call {
    pub event: &'static str,
    pub tool: Option<String>,
    /// The tool's input, or the fields of an event that has no tool.
    pub input: Map<String, Value>,
}

impl Call {
    pub fn new(
        event: Option<&str>,
        tool: Option<&str>,
        given: &BTreeMap<String, Value>,
    ) -> Result<Self> {
        let event = event.unwrap_or("PreToolUse");
        let known = MODEL.events().find(|known| known.eq_ignore_ascii_case(event));
        let event = known.ok_or_else(|| Error::unknown("event", event, MODEL.events()))?;
        if MODEL.has_tool(event) != tool.is_some() {
            let problem =
                if tool.is_some() { "has no tool" } else { "needs a tool, such as Write" };
            return Err(Error::new(format!("{event} {problem}")));
        }
        let known = tool
            .and_then(|tool| MODEL.tool.iter().find(|(name, _)| name.eq_ignore_ascii_case(tool)));
        let (mut input, optional) = match (tool, known) {
            (_, Some((_, tool))) => (tool.required.clone(), tool.optional.clone()),
            (Some(_), None) => Default::default(),
            (None, _) => {
                (MODEL.event.get(event).map(|e| e.fields.clone()).unwrap_or_default(), Map::new())
            }
        };
        for (key, value) in given {
            let example = input.get(key).or(optional.get(key));
            // Left alone, a misspelt key would test the default input, and pass for the wrong reason.
            if example.is_none() && nearest(key, input.keys().map(String::as_str)).is_some() {
                return Err(Error::unknown("input", key, input.keys().map(String::as_str)));
            }
            let value = match (value, example) {
                (Value::String(text), Some(example)) if !example.is_string() => {
                    serde_json::from_str(text).map_err(|_| {
                        Error::new(format!(
                            "the input `{key}` takes JSON such as {example}, not `{text}`"
                        ))
                    })?
                }
                _ => value.clone(),
            };
            input.insert(key.clone(), value);
        }
        let tool = known.map(|(name, _)| name.as_str()).or(tool).map(str::to_owned);
        Ok(Self { event, tool, input })
    }

    pub fn payload(&self, project: &Path) -> Value {
        let mut payload = json!({
            "session_id": "00000000-0000-4000-8000-000000000000",
            "transcript_path": if cfg!(windows) { "NUL" } else { "/dev/null" },
            "cwd": project.to_string_lossy(),
            "permission_mode": "default",
            "hook_event_name": self.event,
        });
        let mut fields =
            MODEL.event.get(self.event).map(|event| event.fields.clone()).unwrap_or_default();
        match &self.tool {
            Some(tool) => {
                payload["tool_name"] = json!(tool);
                payload["tool_input"] = json!(self.input);
                for key in ["file_path", "notebook_path"] {
                    // The host makes it absolute, with the system's own separator.
                    let path =
                        self.input.get(key).and_then(Value::as_str).map(|path| project.join(path));
                    if let Some(path) = path.and_then(|path| std::path::absolute(path).ok()) {
                        payload["tool_input"][key] = json!(path.to_string_lossy());
                    }
                }
            }
            None => fields.clone_from(&self.input),
        }
        fields.into_iter().for_each(|(key, value)| payload[key] = value);
        payload
    }

    /// "PreToolUse Write".
    pub fn title(&self) -> String {
        format!("{} {}", self.event, self.tool.as_deref().unwrap_or_default()).trim_end().to_owned()
    }
}
