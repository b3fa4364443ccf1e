//! Reads settings files as the host does, including what makes it ignore one.

use std::collections::BTreeMap;
use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::model::MODEL;
use crate::error::{Result, nearest};
use crate::file::{self, MIB};
use crate::matrix::hook::Host;

const SIZE_LIMIT: u64 = 2 * MIB;

/// The hooks of one or more files.
#[derive(Clone, Default)]
pub struct Settings {
    /// Each file's name and bytes.
    pub files: Vec<(String, Vec<u8>)>,
    pub handlers: Vec<Handler>,
    pub env: BTreeMap<String, String>,
    pub disabled: bool,
    /// Why the host drops something that the files hold.
    pub faults: Vec<String>,
    /// The host ignores a whole file.
    pub rejected: bool,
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
    /// The command with its arguments, or the kind of a handler that has none.
    pub fn title(&self) -> String {
        if self.kind != "command" {
            return format!("({} handler)", self.kind);
        }
        let words = std::iter::once(&self.command).chain(self.args.iter().flatten());
        words.map(String::as_str).collect::<Vec<_>>().join(" ")
    }

    /// Of matching handlers that agree in this, the host runs only the last.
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
    pub fn read(&mut self, path: &Path, host: &Host) -> Result<()> {
        self.add(path.display().to_string(), file::read_bytes(path, SIZE_LIMIT)?, host);
        Ok(())
    }

    /// A later file outranks an earlier one.
    pub fn add(&mut self, name: String, bytes: Vec<u8>, host: &Host) {
        let read = parse(&bytes).and_then(|root| {
            let mut own = Self::default();
            own.take(&root, host)?;
            Ok((root, own))
        });
        match read {
            Ok((root, own)) => {
                self.handlers.extend(own.handlers);
                self.faults.extend(own.faults.iter().map(|fault| format!("{name}: {fault}")));
                self.disabled = root["disableAllHooks"].as_bool().unwrap_or(self.disabled);
                for (name, value) in root["env"].as_object().into_iter().flatten() {
                    self.env.insert(
                        name.clone(),
                        value.as_str().map_or_else(|| value.to_string(), str::to_owned),
                    );
                }
            }
            Err(why) => {
                self.faults.push(format!("the host ignores all of {name}: {why}"));
                self.rejected = true;
            }
        }
        self.files.push((name, bytes));
    }

    /// `Err` is why the host ignores the whole file.
    fn take(&mut self, root: &Value, host: &Host) -> Result<(), String> {
        MODEL.shape["settings"].fault(root).map_or(Ok(()), Err)?;
        let others = root.as_object().into_iter().flatten().filter(|(key, _)| *key != "hooks");
        for (key, value) in others {
            if MODEL.is_event(key) {
                self.faults.push(format!("`{key}` is ignored, because it is not inside `hooks`"));
            }
            stray_guard(key, value)?;
        }
        let Some(hooks) = root.get("hooks") else { return Ok(()) };
        for (event, groups) in hooks.as_object().ok_or("`hooks` must be an object of events")? {
            if !MODEL.is_event(event) {
                let near =
                    nearest(event, MODEL.events()).map(|near| format!(": did you mean {near}?"));
                self.faults.push(format!(
                    "the event `{event}` is unknown, so its hooks never run{}",
                    near.unwrap_or_default()
                ));
                groups.is_object().then(|| stray_guard(event, groups)).transpose()?;
            } else if let Some(groups) = groups.as_array() {
                groups
                    .iter()
                    .enumerate()
                    .try_for_each(|(at, group)| self.group(event, at, group, host))?;
            } else if !groups.is_null() {
                self.drop(event, format!("hooks.{event} must be a list"))?;
            }
        }
        Ok(())
    }

    fn group(
        &mut self,
        event: &str,
        index: usize,
        group: &Value,
        host: &Host,
    ) -> Result<(), String> {
        let place = format!("hooks.{event}[{index}]");
        let mut nested =
            group.as_object().into_iter().flatten().filter(|(key, _)| MODEL.is_guard(key));
        nested.try_for_each(|(key, value)| stray_guard(key, value))?;
        if let Some(fault) = MODEL.shape["group"].fault(group) {
            return self.drop(event, format!("in {place}, {fault}"));
        }
        for (index, handler) in group["hooks"].as_array().into_iter().flatten().enumerate() {
            let kind = handler["type"].as_str().unwrap_or_default();
            let on_failure = kind == "command" && MODEL.since.on_failure.holds(host);
            let mut shapes =
                ["handler", kind].into_iter().chain(on_failure.then_some("on_failure"));
            match shapes.find_map(|shape| MODEL.shape[shape].fault(handler)) {
                Some(fault) => self.drop(event, format!("in {place}.hooks[{index}], {fault}"))?,
                None => self.handlers.push(Handler {
                    event: event.to_owned(),
                    matcher: group["matcher"].as_str().map(str::to_owned),
                    // Only another kind of handler can have keys of the wrong shape left.
                    ..Handler::deserialize(handler)
                        .unwrap_or(Handler { kind: kind.to_owned(), ..Handler::default() })
                }),
            }
        }
        Ok(())
    }

    fn drop(&mut self, event: &str, fault: String) -> Result<(), String> {
        if MODEL.is_guard(event) {
            return Err(fault);
        }
        self.faults.push(format!("{fault}, so that hook never runs"));
        Ok(())
    }
}

pub fn parse(bytes: &[u8]) -> Result<Value, String> {
    let (text, encoding, _) = UTF_8.decode(bytes);
    if encoding == UTF_16BE {
        return Err("it is saved as big-endian UTF-16".to_owned());
    }
    if text.trim().is_empty() {
        return Ok(Value::Object(serde_json::Map::new()));
    }
    serde_json::from_str(&text).map_err(|cause| format!("it is not strict JSON: {cause}"))
}

/// The host will not load a file in which a guard seems to be in the wrong place.
fn stray_guard(key: &str, value: &Value) -> Result<(), String> {
    let filled = !value.is_null() && value.as_array().is_none_or(|items| !items.is_empty());
    if filled && (MODEL.is_guard(key) || (key == "hooks" && value.is_array())) {
        return Err(format!(
            "`{key}` stands outside its place, which is {{\"hooks\": {{EVENT: [{{\"hooks\": [...]}}]}}}}"
        ));
    }
    match value {
        _ if MODEL.is_event(key) => Ok(()),
        Value::Array(items) => items.iter().try_for_each(|item| stray_guard("", item)),
        Value::Object(fields) => fields.iter().try_for_each(|(key, value)| stray_guard(key, value)),
        _ => Ok(()),
    }
}
