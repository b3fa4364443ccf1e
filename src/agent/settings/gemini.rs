//! The layout of Gemini CLI and its forks: Claude Code's nesting, where a bad handler is dropped
//! alone.

use serde_json::Value;

use super::{Defect, Fatal, Flaw, Handler, Loss, Quirk, Settings, Source, kept, known_events};
use crate::agent::profile::Agent;

pub fn add(settings: &mut Settings, agent: &Agent, source: &Source) -> Result<(), Defect> {
    let root = match super::parse(agent, source) {
        Err(defect) if agent.settings.stops_on_syntax => {
            settings.fatal = Some(Fatal::no_start(source, defect));
            return Ok(());
        }
        root => root?,
    };
    settings.read_switch(agent, source, &root);
    let muted = agent.settings.muted.as_ref().and_then(|at| root.pointer(at)?.as_array());
    settings.muted.extend(muted.into_iter().flatten().filter_map(Value::as_str).map(Into::into));
    for (event, groups) in known_events(settings, agent, source, &root) {
        let Some(groups) = groups.as_array() else {
            settings.drop(source, Defect::EventNoList(event.clone()));
            continue;
        };
        for (index, group) in groups.iter().enumerate() {
            self::group(settings, agent, source, event, &format!("hooks.{event}[{index}]"), group);
        }
    }
    Ok(())
}

fn group(
    settings: &mut Settings,
    agent: &Agent,
    source: &Source,
    event: &str,
    place: &str,
    group: &Value,
) {
    let Some(entries) = group["hooks"].as_array() else {
        return settings.drop(source, Quirk::dropped(place, "it has no list `hooks`"));
    };
    let matcher = &group["matcher"];
    let is_unset = matcher.is_null() || *matcher == false || *matcher == 0;
    for (index, entry) in entries.iter().enumerate() {
        let Some(handler) = handler(agent, entry) else {
            let why = "it needs a known `type` and a `command`";
            settings.drop(source, Quirk::dropped(&format!("{place}.hooks[{index}]"), why));
            continue;
        };
        if !is_unset && !matcher.is_string() && event == agent.before_tool() {
            let defect = Quirk::MatcherNoText(place.to_owned()).into();
            let flaw = Flaw { file: source.name.clone(), defect, loss: Loss::Hooks };
            settings.fatal.get_or_insert(Fatal::NoHooks(flaw));
        }
        settings.handlers.push(Handler {
            event: event.to_owned(),
            matcher: matcher.as_str().map(str::to_owned),
            sequential: group["sequential"] == true,
            ..handler
        });
    }
}

fn handler(agent: &Agent, entry: &Value) -> Option<Handler> {
    let kind = entry["type"].as_str()?;
    let mut handler = Handler {
        kind: kind.to_owned(),
        kept: kept(entry, &["name", "env"]),
        ..Handler::default()
    };
    if !handler.is_command() {
        return agent.settings.more_kinds.iter().any(|own| own == kind).then_some(handler);
    }
    handler.command = entry["command"].as_str().filter(|command| !command.is_empty())?.to_owned();
    handler.env = super::variables(&entry["env"]);
    // JavaScript reads a text as a number, and what is none as NaN, which waits for no time.
    handler.timeout = match &entry["timeout"] {
        Value::Null => None,
        Value::String(text) => Some(text.trim().parse().unwrap_or_default()),
        value => Some(value.as_f64().unwrap_or_default()),
    };
    let honours = |key: &str| agent.settings.more_keys.iter().any(|own| own == key);
    handler.background = honours("async") && entry["async"] == true;
    if honours("shell") && entry["shell"] == "powershell" {
        let text = std::mem::replace(&mut handler.command, "powershell".into());
        handler.args = Some(vec!["-Command".into(), text]);
    }
    Some(handler)
}
