//! A hook row: a host's settings, an event, and the verdict expected.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::Value;

use super::copy::Copied;
use super::de::{List, Located, Names, ShortOrFull};
use super::source::Origin;
use crate::os::Os;
use crate::outcome::Verdict;
use crate::version::{Range, Version};

/// Each agent's name and description. The first is the default.
const AGENTS: [(&str, &str); 5] = [
    (Host::NAME, include_str!("../../data/agents/claude-code.toml")),
    ("codex", include_str!("../../data/agents/codex.toml")),
    ("gemini-cli", include_str!("../../data/agents/gemini-cli.toml")),
    ("copilot-cli", include_str!("../../data/agents/copilot-cli.toml")),
    ("qwen-code", include_str!("../../data/agents/qwen-code.toml")),
];

/// An agent at a version, written `claude-code@2.1.303`.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(try_from = "String")]
pub struct Host {
    #[serde(skip)]
    pub name: &'static str,
    pub version: Version,
}

impl Host {
    /// The name of the default agent.
    pub const NAME: &str = "claude-code";

    /// Each agent, at the newest build against which its rules were checked.
    pub fn all() -> &'static [Self] {
        static NEWEST: LazyLock<[Host; AGENTS.len()]> = LazyLock::new(|| {
            AGENTS.map(|(name, text)| {
                // Every command would otherwise pay for parsing all the descriptions.
                let newest = text.lines().find_map(|line| line.strip_prefix("newest = "));
                let newest = newest.expect("a built-in agent has a newest version");
                Host { name, version: Version::new(newest.trim_matches('"')) }
            })
        });
        &*NEWEST
    }

    fn newest(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|host| host.name.eq_ignore_ascii_case(name))
    }

    /// The text of its file in `data/agents`.
    pub fn description(&self) -> &'static str {
        let own = AGENTS.iter().find(|(name, _)| *name == self.name);
        own.expect("a host is made only from the name of an agent").1
    }

    pub fn via(&self) -> String {
        format!("{}@{}", self.name, self.version.text)
    }
}

impl Default for Host {
    fn default() -> Self {
        Self::newest(Self::NAME).expect("the default agent is built in").clone()
    }
}

impl std::str::FromStr for Host {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let unknown = || {
            let names = AGENTS.map(|(name, _)| name).join(", ");
            let example = Self::default().via();
            format!("unknown host `{text}`: write {example}, or just a name: {names}")
        };
        let Some((name, version)) = text.split_once('@') else {
            return Self::newest(text).cloned().ok_or_else(unknown);
        };
        let known = AGENTS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name));
        match (known, semver::Version::parse(version)) {
            (Some(&(name, _)), Ok(_)) => Ok(Self { name, version: Version::new(version) }),
            _ => Err(unknown()),
        }
    }
}

impl TryFrom<String> for Host {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

/// One event sent to a host's hooks. It makes a cell for each host version.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct HookRow {
    /// Its name, unique in the matrix.
    pub id: Located<String>,
    /// What happens and why, in a sentence.
    pub about: Option<String>,
    /// The verdict that its author wants. Any other is marked as a loss.
    pub intent: Option<Verdict>,
    /// The id of the row that shows the fix, or "none" if no fix is known.
    pub cure: Option<Located<String>>,
    /// Where this behaviour is documented or reported.
    pub source: Option<String>,
    /// The settings file, relative to this file. Its hooks run in its project's folder,
    /// unless the row has `files` or `copy`: then they run among those, in a scratch folder.
    pub settings: Option<Located<String>>,
    /// In place of `settings`: handlers for the event, as a settings file writes them.
    #[serde(default)]
    pub handlers: Vec<BTreeMap<String, Value>>,
    /// The matcher of `handlers`.
    pub matcher: Option<String>,
    /// The event. With a `tool`, the default is PreToolUse.
    pub event: Option<String>,
    /// The tool that the event is about.
    pub tool: Option<String>,
    /// Fields of the tool's input, or of an event that has no tool.
    #[serde(default)]
    pub input: BTreeMap<String, Value>,
    /// The host versions to check. The default is the newest known.
    #[serde(default)]
    pub host: List<Host>,
    /// Run only with these shells, in place of the host's own choice.
    #[serde(default)]
    pub shells: Names,
    /// The systems on which it runs. The default is all.
    #[serde(default)]
    pub os: List<Os>,
    /// Programs that must be on PATH. Without them its cells are skipped.
    #[serde(default)]
    pub needs: List<String>,
    /// Files to write in the scratch project, without the execute bit.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// Files or folders to copy into the scratch project.
    #[serde(default)]
    pub copy: Names,
    /// Environment variables to set.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The block is known to be an accident, such as Python's 2 for a missing script.
    /// Without this, such a block fails the cell.
    #[serde(default)]
    pub accident: bool,
    /// A verdict, or a list of rules in which a later one overrides an earlier one.
    pub expect: Located<ShortOrFull<Verdict, Vec<Located<HookRule>>>>,

    /// Index of the file in which the row stands.
    #[serde(skip)]
    pub file: usize,
    #[serde(skip)]
    pub settings_origin: Option<Origin>,
    #[serde(skip)]
    pub copied: Vec<Arc<Copied>>,
}

/// The verdict claimed for some host versions.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct HookRule {
    /// Selects by the host's version.
    pub version: Option<Range>,
    /// Selects by operating system.
    #[serde(default)]
    pub os: List<Os>,
    /// The verdict.
    pub verdict: Verdict,
}

impl HookRow {
    pub fn inputs(&self) -> impl Iterator<Item = (&str, &[u8], bool)> {
        super::copy::inputs(&self.copied, &self.files)
    }

    /// The verdict claimed for `host` on `os`, and the byte at which the claim stands.
    pub fn expected(&self, host: &Host, os: Os) -> Option<(Verdict, usize)> {
        match &self.expect.value {
            ShortOrFull::Short(verdict) => Some((*verdict, self.expect.offset)),
            ShortOrFull::Full(rules) => rules
                .iter()
                .rev()
                .filter(|rule| rule.os.admits(|own| own.covers(os)))
                .find(|rule| {
                    rule.version.iter().all(|range| range.holds(&host.version) == Some(true))
                })
                .map(|rule| (rule.verdict, rule.offset)),
        }
    }
}
