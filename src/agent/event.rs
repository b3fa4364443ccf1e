//! The event that hooks are asked about, and the JSON that they read.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::profile::{Agent, Call, Tool};
use crate::error::{Error, Result, nearest};

#[derive(Clone, PartialEq)]
pub struct Event {
    pub name: String,
    pub tool: Option<String>,
    /// Set if `tool` is the agent's own for that call. `input` then has the call's fields.
    pub call: Option<Call>,
    /// The tool's input, or the fields of an event that has no tool.
    pub input: Map<String, Value>,
}

impl Event {
    /// Names may be in any letter case. Without `name` it is the event before a tool call.
    pub fn new(
        agent: &Agent,
        name: Option<&str>,
        tool: Option<&str>,
        given: &BTreeMap<String, Value>,
    ) -> Result<Self> {
        let name = name.unwrap_or(agent.before_tool());
        let known = agent.events().find(|known| known.eq_ignore_ascii_case(name));
        let name = known.ok_or_else(|| Error::unknown("event", name, agent.events()))?;
        if agent.has_tool(name) != tool.is_some() {
            let problem =
                if tool.is_some() { "has no tool" } else { "needs a tool, such as Write" };
            return Err(Error::new(format!("{name} {problem}")));
        }
        let call = tool.and_then(|tool| match tool.to_lowercase().as_str() {
            "shell" | "bash" => Some(Call::Shell),
            "write" => Some(Call::Write),
            _ => None,
        });
        let tool = call.map(|call| agent.call[&call].tool.as_str()).or(tool).map(|tool| {
            let known = agent.tool.keys().find(|known| known.eq_ignore_ascii_case(tool));
            known.map_or(tool, String::as_str).to_owned()
        });
        let mut event = Self { name: name.to_owned(), tool, call, input: Map::new() };
        event.input = event.example(agent);
        for (key, value) in given {
            let value = event.typed(agent, key, value)?;
            event.input.insert(key.clone(), value);
        }
        Ok(event)
    }

    /// The event `name` with no input, for a question to which the input does not matter.
    pub fn any(name: &str) -> Self {
        Self { name: name.to_owned(), tool: None, call: None, input: Map::new() }
    }

    pub fn tool_rules<'a>(&self, agent: &'a Agent) -> Option<&'a Tool> {
        agent.tool.get(self.tool.as_ref()?)
    }

    fn example(&self, agent: &Agent) -> Map<String, Value> {
        let fields = match self.tool {
            Some(_) => self.tool_rules(agent).map(|tool| &tool.required),
            None => agent.event.get(&self.name).map(|rules| &rules.fields),
        };
        fields.cloned().unwrap_or_default()
    }

    /// `value`, read as JSON if the field `key` is no text.
    fn typed(&self, agent: &Agent, key: &str, value: &Value) -> Result<Value> {
        let optional = self.tool_rules(agent).and_then(|tool| tool.optional.get(key));
        let example = self.input.get(key).or(optional);
        let keys = || self.input.keys().map(String::as_str);
        // Left alone, a misspelt key would test the default input, and pass for the wrong reason.
        if example.is_none() && nearest(key, keys()).is_some() {
            return Err(Error::unknown("input", key, keys()));
        }
        match (value, example) {
            (Value::String(text), Some(example)) if !example.is_string() => {
                serde_json::from_str(text).map_err(|_| {
                    Error::new(format!(
                        "the input `{key}` takes JSON such as {example}, not `{text}`"
                    ))
                })
            }
            _ => Ok(value.clone()),
        }
    }

    /// The same event with harmless inputs, one of which a working guard lets through.
    pub fn controls(&self, agent: &Agent) -> Vec<Self> {
        let variants = match self.tool {
            Some(_) => self.tool_rules(agent).map(|tool| &tool.harmless),
            None => agent.event.get(&self.name).map(|rules| &rules.harmless),
        };
        let plain = Self { input: self.example(agent), ..self.clone() };
        let mut controls = vec![plain.clone()];
        for fields in variants.into_iter().flatten() {
            let mut control = plain.clone();
            control.input.extend(fields.clone());
            controls.push(control);
        }
        controls
    }

    /// What a hook reads, when the agent of `project` works in `dir`.
    pub fn payload(&self, agent: &Agent, project: &Path, dir: &Path) -> Value {
        let mut payload = agent.payload.clone();
        let transcript = if cfg!(windows) { "NUL" } else { "/dev/null" };
        payload.insert("transcript_path".into(), json!(transcript));
        payload.insert("cwd".into(), json!(dir.to_string_lossy()));
        payload.insert("hook_event_name".into(), json!(self.name));
        let Some(tool) = &self.tool else {
            payload.extend(self.input.clone());
            return payload.into();
        };
        let mut input = self.input.clone();
        for key in ["file_path", "notebook_path"] {
            // The agent makes it absolute, with the system's own separator.
            let path = input.get(key).and_then(Value::as_str).map(|path| project.join(path));
            if let Some(path) = path.and_then(|path| std::path::absolute(path).ok()) {
                input.insert(key.into(), json!(path.to_string_lossy()));
            }
        }
        payload.insert("tool_name".into(), json!(tool));
        payload.insert("tool_input".into(), input.into());
        if let Some(rules) = agent.event.get(&self.name) {
            payload.extend(rules.fields.clone());
        }
        payload.into()
    }

    /// "PreToolUse Write".
    pub fn title(&self) -> String {
        format!("{} {}", self.name, self.tool.as_deref().unwrap_or_default()).trim_end().to_owned()
    }
}
