//! Claude Code's layout: events hold groups, and a group holds a matcher and handlers.

use encoding_rs::{UTF_8, UTF_16BE};
use serde::Deserialize;
use serde_json::Value;

use super::{Defect, Flaw, Handler, Loss, Settings};
use crate::agent::profile::{Agent, Feature};
use crate::error::nearest;

/// `Err` is why the agent ignores the whole file, which then leaves `settings` as it was.
pub fn add(settings: &mut Settings, agent: &Agent, name: &str, bytes: &[u8]) -> Result<(), Defect> {
    let root = parse(bytes)?;
    let mut reader = Reader { agent, handlers: Vec::new(), dropped: Vec::new() };
    reader.root(&root)?;
    settings.handlers.extend(reader.handlers);
    let flaw = |defect| Flaw { file: name.to_owned(), defect, loss: Loss::Hooks };
    settings.flaws.extend(reader.dropped.into_iter().map(flaw));
    settings.disabled = root["disableAllHooks"].as_bool().unwrap_or(settings.disabled);
    for (name, value) in root["env"].as_object().into_iter().flatten() {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        settings.env.insert(name.clone(), value);
    }
    Ok(())
}

pub fn parse(bytes: &[u8]) -> Result<Value, Defect> {
    let (text, encoding, _) = UTF_8.decode(bytes);
    if encoding == UTF_16BE {
        return Err(Defect::BigEndian);
    }
    if text.trim().is_empty() {
        return Ok(Value::Object(serde_json::Map::new()));
    }
    serde_json::from_str(&text).map_err(|cause| Defect::Syntax(cause.to_string()))
}

struct Reader<'a> {
    agent: &'a Agent,
    handlers: Vec<Handler>,
    dropped: Vec<Defect>,
}

impl Reader<'_> {
    fn root(&mut self, root: &Value) -> Result<(), Defect> {
        if let Some(defect) = self.mismatch("settings", "", root) {
            return Err(defect);
        }
        let others = root.as_object().into_iter().flatten().filter(|(key, _)| *key != "hooks");
        for (key, value) in others {
            if self.agent.is_event(key) {
                self.dropped.push(Defect::EventOutsideHooks(key.clone()));
            }
            self.refuse_stray(key, value)?;
        }
        let Some(hooks) = root.get("hooks") else { return Ok(()) };
        let events = hooks.as_object().ok_or(Defect::HooksNoObject)?;
        events.iter().try_for_each(|(event, groups)| self.event(event, groups))
    }

    fn event(&mut self, event: &str, groups: &Value) -> Result<(), Defect> {
        if !self.agent.is_event(event) {
            let near = nearest(event, self.agent.events()).map(str::to_owned);
            self.dropped.push(Defect::UnknownEvent { name: event.to_owned(), near });
            return if groups.is_object() { self.refuse_stray(event, groups) } else { Ok(()) };
        }
        match groups {
            Value::Null => Ok(()),
            Value::Array(groups) => {
                groups.iter().enumerate().try_for_each(|(at, group)| self.group(event, at, group))
            }
            _ => self.drop(event, Defect::EventNoList(event.to_owned())),
        }
    }

    fn group(&mut self, event: &str, index: usize, group: &Value) -> Result<(), Defect> {
        let place = format!("hooks.{event}[{index}]");
        let mut nested =
            group.as_object().into_iter().flatten().filter(|(key, _)| self.agent.is_guard(key));
        nested.try_for_each(|(key, value)| self.refuse_stray(key, value))?;
        if let Some(defect) = self.mismatch("group", &place, group) {
            return self.drop(event, defect);
        }
        for (index, handler) in group["hooks"].as_array().into_iter().flatten().enumerate() {
            let place = format!("{place}.hooks[{index}]");
            let kind = handler["type"].as_str().unwrap_or_default();
            let mut schemas = vec!["handler", kind];
            if kind == "command" && self.agent.has(Feature::OnFailure) {
                schemas.push("on_failure");
            }
            match schemas.iter().find_map(|schema| self.mismatch(schema, &place, handler)) {
                Some(defect) => self.drop(event, defect)?,
                None => self.handlers.push(Handler {
                    event: event.to_owned(),
                    matcher: group["matcher"].as_str().map(str::to_owned),
                    // Only another kind of handler can have keys of the wrong kind left.
                    ..Handler::deserialize(handler)
                        .unwrap_or(Handler { kind: kind.to_owned(), ..Handler::default() })
                }),
            }
        }
        Ok(())
    }

    fn mismatch(&self, schema: &str, place: &str, value: &Value) -> Option<Defect> {
        let mismatch = self.agent.schema.get(schema)?.mismatch(value)?;
        Some(Defect::Mismatch { place: place.to_owned(), mismatch })
    }

    fn drop(&mut self, event: &str, defect: Defect) -> Result<(), Defect> {
        if self.agent.is_guard(event) {
            return Err(defect);
        }
        self.dropped.push(defect);
        Ok(())
    }

    /// The agent will not load a file in which a guard seems to be in the wrong place.
    fn refuse_stray(&self, key: &str, value: &Value) -> Result<(), Defect> {
        let filled = !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
        if filled && (self.agent.is_guard(key) || (key == "hooks" && value.is_array())) {
            return Err(Defect::Stray(key.to_owned()));
        }
        match value {
            _ if self.agent.is_event(key) => Ok(()),
            Value::Array(items) => items.iter().try_for_each(|item| self.refuse_stray("", item)),
            Value::Object(fields) => {
                fields.iter().try_for_each(|(key, value)| self.refuse_stray(key, value))
            }
            _ => Ok(()),
        }
    }
}
