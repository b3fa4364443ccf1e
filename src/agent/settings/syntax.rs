//! Reads a file's text as its agent does, and the parts that several layouts share.

use std::collections::BTreeMap;

use json_comments::CommentSettings;
use serde_json::{Map, Value};

use super::{Defect, Quirk, Settings, Source, claude};
use crate::agent::profile::{Agent, Dialect};
use crate::error::nearest;
use crate::matrix::hook::Host;

const BOMS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];

/// The whole file as JSON, whatever it is written in.
pub fn parse(agent: &Agent, source: &Source) -> Result<Value, Defect> {
    if agent.dialect == Dialect::Claude {
        return claude::parse(&source.bytes);
    }
    let bytes = match source.bytes.strip_prefix("\u{feff}".as_bytes()) {
        Some(rest) if agent.settings.tolerates_bom || source.is_toml() => rest,
        None if !BOMS.iter().any(|bom| source.bytes.starts_with(bom)) => &source.bytes,
        _ => return Err(Quirk::Bom.into()),
    };
    if source.is_toml() {
        return toml::from_slice(bytes).map_err(|cause| Quirk::Toml(cause.message().into()).into());
    }
    let root: serde_json::Result<Value> = match agent.dialect {
        Dialect::Gemini => {
            serde_json::from_reader(CommentSettings::c_style().strip_comments(bytes))
        }
        _ => serde_json::from_slice(bytes),
    };
    match root {
        Ok(root) if root.is_object() => Ok(root),
        Ok(_) => Err(Quirk::NoObject.into()),
        Err(cause) => Err(Defect::Syntax(cause.to_string())),
    }
}

/// The events of `root` that the agent has, each with its value. Others are noted as lost.
pub fn known_events<'r>(
    settings: &mut Settings,
    agent: &Agent,
    source: &Source,
    root: &'r Value,
) -> Vec<(&'r String, &'r Value)> {
    let events = root["hooks"].as_object().into_iter().flatten();
    let (known, unknown): (Vec<_>, Vec<_>) = events.partition(|(name, _)| agent.is_event(name));
    // Another agent's file may rightly hold that agent's events.
    let is_own =
        Host::owning(source.name.as_ref()).is_none_or(|(own, _)| own.name == agent.host.name);
    let holds_hooks = |value: &Value| is_own && value[0].is_object();
    for (name, _) in unknown.into_iter().filter(|(_, value)| holds_hooks(value)) {
        let near = match Agent::is_before_tool(name) {
            true => Some(agent.before_tool()),
            false => nearest(name, agent.events()),
        };
        let near = near.map(str::to_owned);
        settings.drop(source, Defect::UnknownEvent { name: name.clone(), near });
    }
    let keys = root.as_object().into_iter().flatten().map(|(key, _)| key).filter(|_| is_own);
    for key in keys {
        if agent.is_event(key) {
            settings.drop(source, Defect::EventOutsideHooks(key.clone()));
        } else if key != "hooks" && key.eq_ignore_ascii_case("hooks") {
            settings.drop(source, Defect::Stray(key.clone()));
        }
    }
    known
}

/// The keys of `entry` that are among `keys`.
pub fn kept(entry: &Value, keys: &[&str]) -> Map<String, Value> {
    keys.iter().filter_map(|&key| Some((key.to_owned(), entry.get(key)?.clone()))).collect()
}

pub fn variables(env: &Value) -> BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    env.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), text(value))).collect()
}
