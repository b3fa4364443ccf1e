//! An agent's rules, as `data/agents/NAME.toml` describes them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::schema::Schema;
use super::verdict::Rule;
use crate::matrix::hook::Host;

/// One version of one agent.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    #[serde(skip)]
    pub host: Host,
    pub oldest: semver::Version,
    pub newest: semver::Version,
    pub dialect: Dialect,
    #[serde(default)]
    feature: BTreeMap<Feature, Since>,
    pub launch: Launch,
    pub payload: Map<String, Value>,
    pub event: BTreeMap<String, EventRules>,
    pub tool: BTreeMap<String, Tool>,
    pub call: BTreeMap<Call, CallRules>,
    pub verdict: Vec<Rule>,
    pub settings: SettingsRules,
    #[serde(default)]
    pub schema: BTreeMap<String, Schema>,
}

/// The pieces of Rust that read an agent's settings, match its hooks and read their output.
#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    Claude,
}

/// A behaviour that only some agents and versions have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    ShortLinger,
    OnFailure,
    FailsClosedWithoutGit,
    PowershellFailsClosedWithoutGit,
    PowershellWrapper,
    QuotedCommandRefusedWithoutGit,
    WrapperAfterDeclarations,
    IfSeesThroughWrappers,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Since {
    /// The last build seen without it, if the one that brought it is not known.
    after: Option<semver::Version>,
    from: semver::Version,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Truth {
    Yes,
    No,
    /// exitproof cannot tell.
    Unknown,
}

impl From<bool> for Truth {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    /// The shell on Unix.
    pub posix: PathBuf,
    /// The variable that names Git Bash on Windows.
    pub git_bash_variable: Option<String>,
    /// The variables that hold the project's folder.
    pub project_variables: Vec<String>,
    /// The variables that only a plugin's hook may use.
    #[serde(default)]
    pub plugin_variables: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// A hook's streams are sockets, not pipes.
    #[serde(default)]
    pub sockets: bool,
    #[serde(default)]
    pub powershell: PowerShell,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PowerShell {
    pub args: Vec<String>,
    pub wrapper: String,
    pub named_block: String,
    pub declaration: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EventRules {
    /// The field of the payload that a matcher is tested against.
    pub matches: Option<String>,
    pub exit_2: String,
    /// `None` if nothing can block it.
    pub blocked: Option<String>,
    pub allowed: String,
    /// `onFailure` counts here.
    #[serde(default)]
    pub on_failure: bool,
    /// One hook's `"continue": false` overrules every block.
    #[serde(default)]
    pub ended_by_continue: bool,
    /// The default, in seconds.
    pub timeout: f64,
    pub fields: Map<String, Value>,
    #[serde(default)]
    pub harmless: Vec<Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    pub required: Map<String, Value>,
    #[serde(default)]
    pub optional: Map<String, Value>,
    #[serde(default)]
    pub harmless: Vec<Map<String, Value>>,
}

/// What every agent can do, each with a tool of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Call {
    /// Its input is `command`.
    Shell,
    /// Its inputs are `file_path` and `content`.
    Write,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallRules {
    pub tool: String,
    /// The tool's input, with a `{hole}` for each of the call's. Empty if the two are the same.
    #[serde(default)]
    pub input: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SettingsRules {
    pub files: Vec<String>,
    other_events: Vec<String>,
    /// The first is the event before a tool call.
    tool_events: Vec<String>,
    #[serde(default)]
    guard_events: Vec<String>,
}

impl Agent {
    pub fn load(host: &Host) -> Self {
        let agent = toml::from_str(host.description()).expect("a built-in agent is valid");
        Self { host: host.clone(), ..agent }
    }

    pub fn version(&self) -> &semver::Version {
        self.host.version.numbers().expect("a host's version has numbers")
    }

    pub fn support(&self, feature: Feature) -> Truth {
        match self.feature.get(&feature) {
            Some(since) if *self.version() >= since.from => Truth::Yes,
            Some(Since { after: Some(after), .. }) if self.version() > after => Truth::Unknown,
            _ => Truth::No,
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.support(feature) == Truth::Yes
    }

    pub fn first_with(&self, feature: Feature) -> Option<&semver::Version> {
        self.feature.get(&feature).map(|since| &since.from)
    }

    /// The folder of its settings within a project, such as `.claude`.
    pub fn folder(&self) -> &Path {
        Path::new(&self.settings.files[0]).parent().unwrap_or(Path::new(""))
    }

    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.event.keys().chain(&self.settings.other_events).map(String::as_str)
    }

    pub fn before_tool(&self) -> &str {
        &self.settings.tool_events[0]
    }

    pub fn is_event(&self, name: &str) -> bool {
        self.events().any(|event| event == name)
    }

    pub fn has_tool(&self, event: &str) -> bool {
        self.settings.tool_events.iter().any(|name| name == event)
    }

    /// Whether a flaw in a hook of `event` voids the whole file.
    pub fn is_guard(&self, event: &str) -> bool {
        self.settings.guard_events.iter().any(|name| name == event)
    }

    pub fn can_block(&self, event: &str) -> bool {
        self.event.get(event).is_some_and(|rules| rules.blocked.is_some())
    }

    /// Whether a hook of `event` is a guard, which blocks some inputs and allows others.
    pub fn judges_input(&self, event: &str) -> bool {
        self.can_block(event) && (self.has_tool(event) || !self.event[event].harmless.is_empty())
    }

    /// Whether `"onFailure": "block"` does anything on `event`.
    pub fn can_fail_closed(&self, event: &str) -> bool {
        self.has(Feature::OnFailure) && self.event.get(event).is_some_and(|rules| rules.on_failure)
    }
}

/// Whether the JavaScript regular expression `pattern` is valid and finds something in `text`.
pub fn regex_matches(pattern: &str, flags: &str, text: &str) -> bool {
    regress::Regex::with_flags(pattern, flags).is_ok_and(|regex| regex.find(text).is_some())
}
