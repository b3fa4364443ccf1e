//! Copilot's layout: an event holds handlers, or groups of them as in Claude Code. A file of hooks
//! loses a bad handler alone, but a file of settings loses all.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::{Defect, Handler, Quirk, Settings, Source, kept, known_events};
use crate::agent::profile::Agent;

/// The events whose hooks have no matcher, so that an empty one does no harm.
const UNMATCHED: [&str; 9] = [
    "sessionstart",
    "sessionend",
    "agentstop",
    "stop",
    "subagentstop",
    "userpromptsubmitted",
    "userpromptsubmit",
    "userprompttransformed",
    "erroroccurred",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    #[serde(default, rename = "type")]
    kind: Kind,
    bash: Option<String>,
    powershell: Option<String>,
    command: Option<String>,
    exec: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(rename = "cwd")]
    _cwd: Option<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    timeout_sec: Option<f64>,
    timeout: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    #[default]
    Command,
    Http,
    Prompt,
}

pub fn add(settings: &mut Settings, agent: &Agent, source: &Source) -> Result<(), Defect> {
    let root = super::parse(agent, source)?;
    let path = Path::new(&source.name);
    let folder = path.parent().filter(|folder| folder.ends_with("hooks"));
    let is_settings = folder.is_none()
        && path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("settings"));
    if is_settings {
        settings.read_switch(agent, source, &root);
    } else if root.get("version").is_some_and(|version| version.as_f64() != Some(1.0)) {
        return Err(Quirk::Version.into());
    } else if root["disableAllHooks"] == true {
        return Err(Quirk::Disabled.into());
    }
    let mut handlers = Vec::new();
    for (event, items) in known_events(settings, agent, source, &root) {
        let items = items.as_array().ok_or_else(|| Defect::EventNoList(event.clone()))?;
        for (index, item) in items.iter().enumerate() {
            let place = format!("hooks.{event}[{index}]");
            let entries = item["hooks"].as_array().map_or(std::slice::from_ref(item), |own| own);
            for entry in entries {
                match handler(event, item.get("matcher").or(entry.get("matcher")), entry) {
                    Ok(handler) => handlers.push(handler),
                    Err(cause) if is_settings => return Err(Quirk::Shape { place, cause }.into()),
                    Err(cause) => settings.drop(source, Quirk::dropped(&place, &cause)),
                }
            }
        }
    }
    if let Some(folder) = folder.and_then(|folder| super::absolute(folder).ok()) {
        for handler in &mut handlers {
            handler.env.insert("COPILOT_HOOK_DIR".into(), folder.to_string_lossy().into());
        }
    }
    settings.handlers.extend(handlers);
    Ok(())
}

/// `Err` is why Copilot refuses it.
fn handler(event: &str, matcher: Option<&Value>, written: &Value) -> Result<Handler, String> {
    let matcher = match matcher {
        _ if UNMATCHED.contains(&event.to_lowercase().as_str()) => None,
        None => None,
        Some(Value::String(text)) if !text.is_empty() => Some(text.clone()),
        Some(_) => return Err("`matcher` must be a text that is not empty".into()),
    };
    let entry = Entry::deserialize(written).map_err(|cause| cause.to_string())?;
    let handler = Handler {
        event: event.to_owned(),
        matcher,
        kind: "command".into(),
        timeout: entry.timeout_sec.or(entry.timeout),
        env: entry.env,
        kept: kept(written, &["cwd", "env"]),
        sequential: true,
        ..Handler::default()
    };
    let unix = entry.bash.or(entry.command.clone());
    if unix.as_deref() == Some("") {
        return Err("its command is empty".into());
    }
    let windows = entry.powershell.or(entry.command);
    let has_text = unix.is_some() || windows.is_some();
    match (entry.kind, entry.exec) {
        (Kind::Http, _) => Ok(Handler { kind: "http".into(), ..handler }),
        (Kind::Prompt, _) if event.eq_ignore_ascii_case("sessionStart") => {
            Ok(Handler { kind: "prompt".into(), ..handler })
        }
        (Kind::Prompt, _) => Err("a `prompt` handler belongs to sessionStart".into()),
        (Kind::Command, Some(command)) if !has_text => {
            Ok(Handler { command, args: Some(entry.args), ..handler })
        }
        (Kind::Command, None) if has_text => Ok(Handler {
            command: unix.unwrap_or_default(),
            windows: Some(windows.unwrap_or_default()),
            ..handler
        }),
        (Kind::Command, _) => Err("it needs either `exec`, or `bash` or `command`".into()),
    }
}
