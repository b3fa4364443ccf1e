//! An agent's rules, as `data/agents/NAME.toml` describes them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::event::Keys;
use super::matcher::Matcher;
use super::rewrite::Rewrite;
use super::schema::Schema;
use super::verdict::{OutputRules, Rule};
use crate::matrix::hook::Host;
use crate::outcome::Verdict;

/// One version of one agent.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    #[serde(skip)]
    pub host: Host,
    pub oldest: semver::Version,
    pub newest: semver::Version,
    pub dialect: Dialect,
    /// What must be so for it to run a project's hooks at all.
    pub assumes: Option<String>,
    #[serde(default)]
    pub output: OutputRules,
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

/// The pieces of Rust that read an agent's settings and the output of its hooks.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Dialect {
    Claude,
    Codex,
    Gemini,
    Copilot,
}

/// A behaviour that only some agents and versions have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Feature {
    ShortLinger,
    OnFailure,
    McpOnFailure,
    SharedFileCannotEnableHooks,
    ForgivesManifestDetails,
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
    /// The via that starts the shell. Without one it is `command`, with `powershell` added.
    pub via: Option<String>,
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
    /// Hooks run in the project's folder, wherever the agent has gone.
    #[serde(default)]
    pub stays_in_project: bool,
    /// What follows the payload, if not a line feed.
    pub ends_payload: Option<String>,
    #[serde(default)]
    pub timeout_unit: TimeoutUnit,
    #[serde(default)]
    pub rewrites: Vec<Rewrite>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TimeoutUnit {
    #[default]
    Seconds,
    Milliseconds,
    /// Milliseconds from there up. What is not above 0 is the default.
    #[serde(rename = "seconds-below-1000")]
    SecondsBelow1000,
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
    #[serde(default)]
    pub matcher: Matcher,
    #[serde(default)]
    pub keys: Keys,
    /// It is that event under another name, where a tool goes by its first alias.
    pub spelling_of: Option<String>,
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
    /// The hooks answer in the user's place: the first answer stands, and with none the user is
    /// asked. Exit 2 is no answer.
    #[serde(default)]
    pub answers_for_user: bool,
    /// The default, in seconds.
    pub timeout: f64,
    pub fields: Map<String, Value>,
    #[serde(default)]
    pub harmless: Vec<Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    /// Other names that a matcher may use for it.
    #[serde(default)]
    pub aliases: Vec<String>,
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

impl Call {
    pub fn name(self) -> &'static str {
        match self {
            Self::Shell => "shell",
            Self::Write => "write",
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallRules {
    pub tool: String,
    /// The call's inputs, if they are not the tool's.
    pub takes: Option<Tool>,
    /// The tool's input, with a `{hole}` for each of the call's. Empty if the two are the same.
    #[serde(default)]
    pub input: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SettingsRules {
    pub files: Vec<String>,
    /// The user's own files, in this folder of the home or in the one that the variable names.
    pub user_folder: Option<String>,
    pub user_folder_variable: Option<String>,
    #[serde(default)]
    pub user_files: Vec<String>,
    /// The administrator's files on each system, and the variables that name others.
    #[serde(default)]
    pub managed_files: Vec<String>,
    #[serde(default)]
    pub managed_variables: Vec<String>,
    pub switch: Option<Switch>,
    /// The JSON pointer of a list of hooks that are turned off by name.
    pub muted: Option<String>,
    #[serde(default)]
    pub stops_on_syntax: bool,
    #[serde(default)]
    pub tolerates_bom: bool,
    /// The kinds and keys of a handler that it has beyond those of its dialect.
    #[serde(default)]
    pub more_kinds: Vec<String>,
    #[serde(default)]
    pub more_keys: Vec<String>,
    other_events: Vec<String>,
    /// The first is the event before a tool call.
    tool_events: Vec<String>,
    #[serde(default)]
    guard_events: Vec<String>,
}

/// The setting that turns every hook off.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    /// A JSON pointer.
    pub at: String,
    /// An older name that still works.
    pub formerly: Option<String>,
    pub off: bool,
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
        self.host.folder()
    }

    pub fn events(&self) -> impl Iterator<Item = &str> {
        self.event.keys().chain(&self.settings.other_events).map(String::as_str)
    }

    pub fn before_tool(&self) -> &str {
        &self.settings.tool_events[0]
    }

    /// Whether `name` is what some agent calls the event before a tool call.
    pub fn is_before_tool(name: &str) -> bool {
        ["PreToolUse", "BeforeTool"].iter().any(|own| own.eq_ignore_ascii_case(name))
    }

    /// The event that `name` spells.
    pub fn canonical<'n>(&'n self, name: &'n str) -> &'n str {
        self.event.get(name).and_then(|rules| rules.spelling_of.as_deref()).unwrap_or(name)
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

    /// The verdict on `event` when no hook decides.
    pub fn undecided(&self, event: &str) -> Verdict {
        match self.event.get(event) {
            Some(rules) if rules.answers_for_user => Verdict::Ask,
            _ => Verdict::Allow,
        }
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
