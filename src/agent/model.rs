//! The rules of the host that are data, read from `data/claude-code.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::shape::Shape;
use crate::matrix::hook::Host;

pub static MODEL: LazyLock<Model> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/claude-code.toml"))
        .expect("the built-in model is valid")
});

#[derive(Deserialize)]
pub struct Model {
    pub oldest: Since,
    pub since: Rules,
    pub powershell: PowerShell,
    pub event: BTreeMap<String, Event>,
    pub tool: BTreeMap<String, Tool>,
    pub accident: Vec<Accident>,
    pub settings: EventNames,
    pub shape: BTreeMap<String, Shape>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    pub short_linger: Dated,
    pub on_failure: Dated,
    pub fails_closed_without_git: Dated,
    pub powershell_fails_closed_without_git: Dated,
    pub powershell_wrapper: Dated,
    pub quoted_command_refused_without_git: Dated,
    pub wrapper_after_declarations: Dated,
    pub if_sees_through_wrappers: Bracketed,
    pub decision_beside_other_event: Bracketed,
}

/// A version, and whether a host has reached it.
#[derive(Deserialize)]
pub struct Since(pub semver::Version);

impl Since {
    pub fn reached_by(&self, host: &Host) -> bool {
        host.version.numbers().is_some_and(|version| *version >= self.0)
    }
}

/// A rule whose first version is known.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Dated {
    pub from: Since,
}

impl Dated {
    pub fn holds(&self, host: &Host) -> bool {
        self.from.reached_by(host)
    }
}

/// A rule that came somewhere between two builds.
#[derive(Deserialize)]
pub struct Bracketed {
    after: semver::Version,
    from: Since,
}

impl Bracketed {
    /// `None` between the two.
    pub fn holds(&self, host: &Host) -> Option<bool> {
        let before = host.version.numbers().is_some_and(|version| *version <= self.after);
        (before || self.from.reached_by(host)).then_some(!before)
    }
}

#[derive(Deserialize)]
pub struct PowerShell {
    pub args: Vec<String>,
    pub wrapper: String,
    pub named_block: String,
    pub declaration: String,
}

#[derive(Deserialize)]
pub struct Event {
    pub matches: Option<String>,
    pub exit_2: String,
    /// `None` if nothing can block it.
    pub blocked: Option<String>,
    pub allowed: String,
    #[serde(default)]
    pub on_failure: bool,
    pub timeout: f64,
    pub fields: Map<String, Value>,
}

#[derive(Deserialize)]
pub struct Tool {
    pub required: Map<String, Value>,
    #[serde(default)]
    pub optional: Map<String, Value>,
}

#[derive(Deserialize)]
pub struct Accident {
    pub stderr: String,
    pub why: String,
}

#[derive(Deserialize)]
pub struct EventNames {
    other_events: Vec<String>,
    tool_events: Vec<String>,
    guard_events: Vec<String>,
}

impl Model {
    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.event.keys().chain(&self.settings.other_events).map(String::as_str)
    }

    pub fn is_event(&self, name: &str) -> bool {
        self.events().any(|event| event == name)
    }

    pub fn has_tool(&self, event: &str) -> bool {
        self.settings.tool_events.iter().any(|name| name == event)
    }

    pub fn is_guard(&self, event: &str) -> bool {
        self.settings.guard_events.iter().any(|name| name == event)
    }
}

/// Whether the JavaScript regular expression `pattern` finds something. `None` if it is invalid.
pub fn finds(pattern: &str, flags: &str, text: &str) -> Option<bool> {
    Some(regress::Regex::with_flags(pattern, flags).ok()?.find(text).is_some())
}
