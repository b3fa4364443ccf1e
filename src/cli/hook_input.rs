//! What `--event`, `--tool` and `--input` ask of each agent.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde_json::{Map, Value};

use crate::agent::Agent;
use crate::agent::event::Event;
use crate::error::{Error, Result};
use crate::file::{self, MIB};

/// The keys of a payload that exitproof fills in itself, since they name places on this machine.
const OURS: [&str; 2] = ["cwd", "transcript_path"];

#[derive(Clone)]
pub enum Input {
    Field(String, String),
    /// A JSON object as an argument.
    Object(String),
    File(String),
}

pub fn parse(text: &str) -> Result<Input, &'static str> {
    if let Some(path) = text.strip_prefix('@') {
        return Ok(Input::File(path.to_owned()));
    }
    match text.split_once('=') {
        _ if text.trim_start().starts_with('{') => Ok(Input::Object(text.to_owned())),
        Some((key, value)) if !key.is_empty() => Ok(Input::Field(key.into(), value.into())),
        _ => Err("write KEY=VALUE, a JSON object, or @FILE"),
    }
}

/// Refuses a key that the command line gives twice. A field may still replace one of a file's.
pub fn refuse_repeats(option: &str, inputs: &[Input]) -> Result<()> {
    let is_file = |input: &&Input| matches!(input, Input::File(_));
    let (files, words): (Vec<_>, Vec<_>) = inputs.iter().partition(is_file);
    let help = "one run asks about one input: run it again, or write a `[[hook]]` row for each";
    if files.len() > 1 {
        return Err(Error::new(format!("{option} names more than one file")).help(help));
    }
    let mut keys = HashSet::new();
    for input in words {
        let mut own = Question::default();
        own.take(input, option)?;
        let mut given = own.fields.keys().chain(own.object.keys());
        if let Some(key) = given.find(|&key| !keys.insert(key.clone())) {
            return Err(Error::new(format!("{option} gives `{key}` twice")).help(help));
        }
    }
    Ok(())
}

/// One question, in words that no agent has read yet.
#[derive(Default)]
pub struct Question {
    pub event: Option<String>,
    pub tool: Option<String>,
    fields: BTreeMap<String, Value>,
    /// Fields that came as JSON, and are taken as they are.
    object: Map<String, Value>,
    /// The other keys of a whole payload.
    beside: Map<String, Value>,
}

impl Question {
    pub fn new(event: Option<&str>, tool: Option<&str>, inputs: &[Input]) -> Result<Self> {
        let mut question =
            Self { event: event.map(Into::into), tool: tool.map(Into::into), ..Self::default() };
        inputs.iter().try_for_each(|input| question.take(input, "--input"))?;
        if question.event.is_none() && question.tool.is_none() && !inputs.is_empty() {
            return Err(Error::new("--input needs --tool or --event, or a payload that names one"));
        }
        Ok(question)
    }

    fn take(&mut self, input: &Input, option: &str) -> Result<()> {
        match input {
            Input::Field(key, value) => {
                self.fields.insert(key.clone(), value.as_str().into());
                Ok(())
            }
            Input::Object(text) => self.add(text, option),
            Input::File(path) => self.add(&file::read_text(Path::new(path), 8 * MIB)?, path),
        }
    }

    /// `text` is a whole payload, or else only the input.
    fn add(&mut self, text: &str, place: &str) -> Result<()> {
        let mut object: Map<String, Value> = serde_json::from_str(text)
            .map_err(|cause| Error::new(format!("{place} does not hold a JSON object: {cause}")))?;
        let mut take = |keys: &[&str]| keys.iter().find_map(|key| object.remove(*key));
        let event = take(&["hook_event_name"]);
        let tool = take(&["tool_name", "toolName"]);
        let input = take(&["tool_input", "toolArgs"]);
        if event.is_some() || input.is_some() {
            object.retain(|key, _| !OURS.contains(&key.as_str()));
        }
        let name = |value: Option<Value>| value?.as_str().map(str::to_owned);
        self.event = self.event.take().or(name(event));
        self.tool = self.tool.take().or(name(tool));
        match input {
            Some(Value::Object(input)) => {
                self.object.extend(input);
                self.beside.extend(object);
            }
            Some(_) => {
                return Err(Error::new(format!("in {place}, the tool's input is no object")));
            }
            None => self.object.extend(object),
        }
        Ok(())
    }

    pub fn is_asked(&self) -> bool {
        self.event.is_some() || self.tool.is_some()
    }

    /// The event for each of `agents`, with the input `harmless` as its control if there is one.
    pub fn events_with(&self, agents: &[Agent], harmless: &[Input]) -> Result<Vec<Event>> {
        let mut events = self.events(agents)?;
        if !harmless.is_empty() {
            let control = Self::new(self.event.as_deref(), self.tool.as_deref(), harmless)?;
            for (event, control) in events.iter_mut().zip(control.events(agents)?) {
                event.harmless = Some(control.input);
            }
        }
        Ok(events)
    }

    /// The event for each of `agents`. One agent's name for the shell or a write counts for all,
    /// and an event that only some have is left to the others to call unknown.
    fn events(&self, agents: &[Agent]) -> Result<Vec<Event>> {
        let mut events: Vec<_> =
            agents.iter().map(|own| self.ask(own, self.tool.as_deref())).collect();
        if let Some(call) = events.iter().flatten().find_map(|event| event.call) {
            events = agents.iter().map(|agent| self.ask(agent, Some(call.name()))).collect();
        }
        let Some(known) = events.iter().flatten().next().cloned() else {
            return events.into_iter().collect();
        };
        let or_foreign = |(event, agent): (Result<Event>, &Agent)| match event {
            Err(_) if self.event.is_some() && !agent.is_event(&known.name) => Ok(known.clone()),
            event => event,
        };
        events.into_iter().zip(agents).map(or_foreign).collect()
    }

    fn ask(&self, agent: &Agent, tool: Option<&str>) -> Result<Event> {
        let mut event = Event::new(agent, self.event.as_deref(), tool, &self.fields)?;
        let given = self.object.iter().filter(|(key, _)| !self.fields.contains_key(*key));
        event.input.extend(given.map(|(key, value)| (key.clone(), value.clone())));
        for (key, text) in &self.fields {
            let json = text.as_str().and_then(|text| serde_json::from_str(text).ok());
            if let Some(json) = json.filter(|_| !event.has_field(agent, key)) {
                event.input.insert(key.clone(), json);
            }
        }
        event.beside.clone_from(&self.beside);
        Ok(event)
    }
}
