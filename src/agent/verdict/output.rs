//! What an agent makes of a handler's standard output.

use serde::Deserialize;
use serde_json::Value;

use super::reason::Trouble;
use crate::agent::event::Event;
use crate::agent::profile::Agent;
use crate::process::Finished;

pub enum Output {
    /// The streams that the agent reads are blank.
    Silent,
    /// It holds no decision.
    Plain,
    /// It holds a decision where the agent does not look.
    Misplaced(Trouble),
    /// It asks to go on in the background.
    Async,
    /// It may be JSON, but exitproof did not keep all of it.
    Cut,
    /// It looks like JSON, but the agent refuses it.
    Void(Trouble),
    /// Valid JSON that answers the event of this name.
    OtherEvent(String, Value),
    Json(Value),
}

/// An [`Output`] as a rule names it.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Silent,
    Plain,
    Misplaced,
    Async,
    Cut,
    Void,
    OtherEvent,
    Json,
}

impl Output {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Silent => Kind::Silent,
            Self::Plain => Kind::Plain,
            Self::Misplaced(_) => Kind::Misplaced,
            Self::Async => Kind::Async,
            Self::Cut => Kind::Cut,
            Self::Void(_) => Kind::Void,
            Self::OtherEvent(..) => Kind::OtherEvent,
            Self::Json(_) => Kind::Json,
        }
    }

    pub fn json(&self) -> Option<&Value> {
        match self {
            Self::OtherEvent(_, json) | Self::Json(json) => Some(json),
            _ => None,
        }
    }

    pub fn trouble(&self) -> Option<Trouble> {
        match self {
            Self::Misplaced(trouble) | Self::Void(trouble) => Some(trouble.clone()),
            Self::OtherEvent(name, _) => Some(Trouble::OtherEvent(name.clone())),
            _ => None,
        }
    }
}

pub fn claude(agent: &Agent, event: &Event, finished: &Finished) -> Output {
    let stdout = finished.stdout.text();
    let text = trim(&stdout);
    let parse = |text: &str| serde_json::from_str::<Value>(text);
    if text.lines().next().is_some_and(|line| parse(line).is_ok_and(|json| json["async"] == true)) {
        return Output::Async;
    }
    if finished.stdout.is_cut() && text.starts_with('{') {
        return Output::Cut;
    }
    if !(text.starts_with('{') && text.ends_with('}')) {
        return without_json(text, finished);
    }
    // Lines of JSON that set no field of an answer are just a log.
    let is_log = |line| parse(line).is_ok_and(|json| !agent.schema["output"].touches(&json));
    match parse(text) {
        Ok(json) => answer(agent, event, json),
        Err(_) if text.lines().all(is_log) => Output::Plain,
        Err(cause) => Output::Void(Trouble::Syntax(cause.to_string())),
    }
}

fn answer(agent: &Agent, event: &Event, json: Value) -> Output {
    if json["async"] == true {
        return Output::Misplaced(Trouble::BesideAsync);
    }
    if let Some(mismatch) = agent.schema["output"].mismatch(&json) {
        return Output::Void(Trouble::Mismatch(mismatch));
    }
    let has = |key| json.get(key).is_some();
    if has("permissionDecision") && !has("hookSpecificOutput") && !has("decision") {
        return Output::Misplaced(Trouble::AtTheTop);
    }
    match json["hookSpecificOutput"]["hookEventName"].as_str().map(str::to_owned) {
        Some(name) if !agent.is_event(&name) => Output::Void(Trouble::OtherEvent(name)),
        Some(name) if name != event.name => Output::OtherEvent(name, json),
        _ => Output::Json(json),
    }
}

/// Says where a decision went astray, if the handler printed one.
pub fn without_json(stdout: &str, finished: &Finished) -> Output {
    let decides =
        |text: &str| text.contains("\"permissionDecision\"") || text.contains("\"decision\"");
    if decides(stdout) {
        return Output::Misplaced(Trouble::AmidText);
    }
    if decides(&finished.stderr.text()) {
        return Output::Misplaced(Trouble::OnStderr);
    }
    Output::Plain
}

/// As JavaScript trims.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
}
