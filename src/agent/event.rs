//! The event that hooks are asked about, and the JSON that they read.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::profile::{Agent, Call, CallRules, Dialect, Tool};
use super::settings::Handler;
use crate::error::{Error, Result, nearest};

#[derive(Clone, PartialEq)]
pub struct Event {
    pub name: String,
    pub tool: Option<String>,
    /// Set if `tool` is the agent's own for that call. `input` then has the call's fields.
    pub call: Option<Call>,
    /// The tool's input, or the fields of an event that has no tool.
    pub input: Map<String, Value>,
    /// Other keys of the payload, which replace the usual values.
    pub beside: Map<String, Value>,
    /// An input that the user says a working guard lets through.
    pub harmless: Option<Map<String, Value>>,
}

/// The names of a payload's keys. One that is `None` is not sent.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keys {
    event: Option<String>,
    transcript: Option<String>,
    tool: String,
    input: String,
}

impl Default for Keys {
    fn default() -> Self {
        Self {
            event: Some("hook_event_name".into()),
            transcript: Some("transcript_path".into()),
            tool: "tool_name".into(),
            input: "tool_input".into(),
        }
    }
}

impl Event {
    /// Names may be in any letter case. Without `name` it is the event before a tool call.
    pub fn new(
        agent: &Agent,
        name: Option<&str>,
        tool: Option<&str>,
        given: &BTreeMap<String, Value>,
    ) -> Result<Self> {
        let name = name.filter(|name| !Agent::is_before_tool(name)).unwrap_or(agent.before_tool());
        let known = agent.events().find(|known| known.eq_ignore_ascii_case(name));
        let name = known.ok_or_else(|| Error::unknown("event", name, agent.events()))?;
        let name = agent.canonical(name);
        if agent.has_tool(name) != tool.is_some() {
            let problem =
                if tool.is_some() { "has no tool" } else { "needs a tool, such as Write" };
            return Err(Error::new(format!("{name} {problem}")));
        }
        let call = tool.and_then(|tool| match tool.to_lowercase().as_str() {
            "shell" | "bash" => Some(Call::Shell),
            "write" => Some(Call::Write),
            own => {
                let mut calls = agent.call.iter().filter(|(_, rules)| rules.takes.is_none());
                calls.find(|(_, rules)| rules.tool.eq_ignore_ascii_case(own)).map(|(call, _)| *call)
            }
        });
        let tool = call.map(|call| agent.call[&call].tool.as_str()).or(tool).map(|tool| {
            let known = agent.tool.keys().find(|known| known.eq_ignore_ascii_case(tool));
            known.map_or(tool, String::as_str).to_owned()
        });
        let mut event = Self { tool, call, ..Self::any(name) };
        event.input = event.example(agent);
        for (key, value) in given {
            let value = event.typed(agent, key, value)?;
            event.input.insert(key.clone(), value);
        }
        Ok(event)
    }

    /// The event `name` with no input, for a question to which the input does not matter.
    pub fn any(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            tool: None,
            call: None,
            input: Map::new(),
            beside: Map::new(),
            harmless: None,
        }
    }

    pub fn tool_rules<'a>(&self, agent: &'a Agent) -> Option<&'a Tool> {
        let takes = self.call.and_then(|call| agent.call[&call].takes.as_ref());
        takes.or(agent.tool.get(self.tool.as_ref()?))
    }

    /// Whether the type of the input `key` is known.
    pub fn has_field(&self, agent: &Agent, key: &str) -> bool {
        self.example(agent).contains_key(key)
            || self.tool_rules(agent).is_some_and(|tool| tool.optional.contains_key(key))
    }

    /// The same event under the name by which `handler` knows it.
    pub fn for_handler(&self, agent: &Agent, handler: &Handler) -> Self {
        let is_respelt = agent.canonical(&handler.event) == self.name;
        let name = if is_respelt { &handler.event } else { &self.name };
        Self { name: name.clone(), ..self.clone() }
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

    /// The same event with the harmless input that the user named.
    pub fn named_control(&self) -> Option<Self> {
        Some(Self { input: self.harmless.clone()?, harmless: None, ..self.clone() })
    }

    /// The same event with harmless inputs, one of which a working guard lets through.
    pub fn controls(&self, agent: &Agent) -> Vec<Self> {
        if let Some(named) = self.named_control() {
            return vec![named];
        }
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
        let rules = agent.event.get(&self.name);
        let usual = Keys::default();
        let keys = rules.map_or(&usual, |rules| &rules.keys);
        let mut payload = agent.payload.clone();
        let transcript = if cfg!(windows) { "NUL" } else { "/dev/null" };
        payload.extend(keys.transcript.clone().map(|key| (key, json!(transcript))));
        payload.insert("cwd".into(), json!(dir.to_string_lossy()));
        payload.extend(keys.event.clone().map(|key| (key, json!(self.name))));
        let Some(tool) = &self.tool else {
            payload.extend(self.input.clone());
            return payload.into();
        };
        let is_respelt = rules.is_some_and(|rules| rules.spelling_of.is_some());
        let alias = agent.tool.get(tool).and_then(|own| own.aliases.first()).filter(|_| is_respelt);
        payload.insert(keys.tool.clone(), json!(alias.unwrap_or(tool)));
        payload.insert(keys.input.clone(), self.tool_input(agent, project).into());
        payload.extend(rules.into_iter().flat_map(|rules| rules.fields.clone()));
        // A payload that was written for another agent must not lend this one its keys.
        let is_own = |key: &str| agent.dialect == Dialect::Claude || payload.contains_key(key);
        let beside: Vec<_> =
            self.beside.clone().into_iter().filter(|(key, _)| is_own(key)).collect();
        payload.extend(beside);
        payload.into()
    }

    fn tool_input(&self, agent: &Agent, project: &Path) -> Map<String, Value> {
        let mut input = self.input.clone();
        for key in ["file_path", "notebook_path"] {
            // The agent makes it absolute, with the system's own separator.
            let path = input.get(key).and_then(Value::as_str).map(|path| project.join(path));
            if let Some(path) = path.and_then(|path| std::path::absolute(path).ok()) {
                input.insert(key.into(), json!(path.to_string_lossy()));
            }
        }
        let Some(CallRules { takes: Some(takes), input: templates, .. }) =
            self.call.map(|call| &agent.call[&call])
        else {
            return input;
        };
        let text = |input: &Map<String, Value>, key: &str| {
            input.get(key).and_then(Value::as_str).unwrap_or_default().to_owned()
        };
        let fill = |found: &regex_lite::Captures<'_>| match &found[1] {
            "given_path" => text(&self.input, "file_path"),
            "added_lines" => {
                text(&input, "content").lines().flat_map(|own| ["+", own, "\n"]).collect()
            }
            key => text(&input, key),
        };
        let hole = regex_lite::Regex::new(r"\{(\w+)\}").expect("the pattern is valid");
        let own =
            templates.iter().map(|(key, text)| (key.clone(), json!(hole.replace_all(text, fill))));
        let others = input.clone().into_iter().filter(|(key, _)| !takes.required.contains_key(key));
        own.chain(others).collect()
    }

    /// "PreToolUse Write".
    pub fn title(&self) -> String {
        format!("{} {}", self.name, self.tool.as_deref().unwrap_or_default()).trim_end().to_owned()
    }
}
