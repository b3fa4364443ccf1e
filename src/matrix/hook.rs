//! A hook row: a host's settings, an event, and the verdict expected.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{self, Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use serde_json::Value;

use super::copy::Copied;
use super::de::{List, Located, Names, ShortOrFull};
use super::source::Origin;
use crate::os::Os;
use crate::outcome::Verdict;
use crate::version::{Range, Version};

/// Each agent's name, its folder in a project, and its description. The first is the default.
const AGENTS: [(&str, &str, &str); 5] = [
    (Host::NAME, ".claude", include_str!("../../data/agents/claude-code.toml")),
    ("codex", ".codex", include_str!("../../data/agents/codex.toml")),
    ("gemini-cli", ".gemini", include_str!("../../data/agents/gemini-cli.toml")),
    ("copilot-cli", ".github", include_str!("../../data/agents/copilot-cli.toml")),
    ("qwen-code", ".qwen", include_str!("../../data/agents/qwen-code.toml")),
];

/// A host with hooks whose rules exitproof does not apply.
pub struct Unjudged {
    pub name: &'static str,
    pub why: &'static str,
}

impl Unjudged {
    pub const CURSOR: Self = Self {
        name: "cursor",
        why: "Cursor does not run without an account, so its rules could not be checked",
    };
    pub const VS_CODE: Self = Self {
        name: "vscode",
        why: "VS Code has several sets of rules for hooks, and none could be checked",
    };
}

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
            AGENTS.map(|(name, _, text)| {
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

    fn entry(&self) -> &'static (&'static str, &'static str, &'static str) {
        let own = AGENTS.iter().find(|(name, ..)| *name == self.name);
        own.expect("a host is made only from the name of an agent")
    }

    /// The folder of its own settings within a project, such as `.claude`.
    pub fn folder(&self) -> &'static Path {
        Path::new(self.entry().1)
    }

    /// The text of its file in `data/agents`.
    pub fn description(&self) -> &'static str {
        self.entry().2
    }

    /// The agent in whose folder `file` lies, and the project that holds that folder.
    pub fn owning(file: &Path) -> Option<(&'static Self, &Path)> {
        let mut folder = file.parent()?;
        if folder.ends_with(".github/hooks") || folder.ends_with(".github/copilot") {
            folder = folder.parent()?;
        }
        let host = Self::all().iter().find(|host| folder.ends_with(host.folder()))?;
        Some((host, folder.parent()?))
    }

    /// The files of `project` that it reads, as far as they exist.
    pub fn files(&self, project: &Path) -> Vec<PathBuf> {
        #[derive(Deserialize)]
        struct Description {
            settings: Files,
        }
        #[derive(Deserialize)]
        struct Files {
            files: Vec<String>,
        }

        let own: Description =
            toml::from_str(self.description()).expect("a built-in agent is valid");
        own.settings.files.iter().flat_map(|pattern| existing(project, pattern)).collect()
    }

    /// The project that `file` stands for, if it is one that an agent finds by itself. A local
    /// file of Claude Code's stands only for itself.
    pub fn project_named_by(file: &Path) -> Option<PathBuf> {
        let absolute = path::absolute(file).ok()?;
        let (owner, project) = Self::owning(file).or_else(|| Self::owning(&absolute))?;
        let is_named = |own: &PathBuf| path::absolute(own).is_ok_and(|own| own == absolute);
        let is_found = match owner.name {
            Self::NAME => file.ends_with("settings.json") && file.exists(),
            _ => owner.files(project).iter().any(is_named),
        };
        is_found.then(|| project.to_owned())
    }

    pub fn via(&self) -> String {
        format!("{}@{}", self.name, self.version.text)
    }
}

/// The files under `folder` that `pattern` names: one file, or `*.json` in one folder.
pub fn existing(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let Some(inner) = pattern.strip_suffix("/*.json") else {
        return Some(folder.join(pattern)).filter(|file| file.exists()).into_iter().collect();
    };
    let entries = folder.join(inner).read_dir().into_iter().flatten().flatten();
    let is_json =
        |file: &PathBuf| file.extension().is_some_and(|own| own == "json") && file.is_file();
    let mut files: Vec<_> = entries.map(|entry| entry.path()).filter(is_json).collect();
    files.sort();
    files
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
            let name = text.split('@').next().unwrap_or_default().replace('-', "").to_lowercase();
            let unjudged = [Unjudged::CURSOR, Unjudged::VS_CODE];
            if let Some(host) = unjudged.iter().find(|host| host.name == name) {
                return host.why.to_owned();
            }
            let names = AGENTS.map(|(name, ..)| name).join(", ");
            let example = Self::default().via();
            format!("unknown host `{text}`: write {example}, or just a name: {names}")
        };
        let Some((name, version)) = text.split_once('@') else {
            return Self::newest(text).cloned().ok_or_else(unknown);
        };
        let known = AGENTS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name));
        match (known, semver::Version::parse(version)) {
            (Some(&(name, ..)), Ok(_)) => Ok(Self { name, version: Version::new(version) }),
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
    /// The event. With a `tool`, the default is the one before a tool call.
    pub event: Option<String>,
    /// The tool that the event is about. `shell` and `write` mean each agent's own.
    pub tool: Option<String>,
    /// Fields of the tool's input, or of an event that has no tool.
    #[serde(default)]
    pub input: BTreeMap<String, Value>,
    /// The fields of an input that the guard must let through. A guard that blocks `input`
    /// runs once more with it, which shows that it is not dead.
    pub harmless: Option<BTreeMap<String, Value>>,
    /// The agents and versions to check. The default is the newest known of the agent whose
    /// file `settings` is, or else of Claude Code.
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

/// An agent at any version, such as `codex`.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(try_from = "String")]
pub struct AgentName(String);

impl TryFrom<String> for AgentName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.contains('@') {
            return Err(format!("`{text}`: a rule names only the agent, and has `version`"));
        }
        text.parse().map(|host: Host| Self(host.name.to_owned()))
    }
}

/// The verdict claimed for some hosts and versions.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct HookRule {
    /// Selects by the agent's name.
    #[serde(default)]
    pub host: List<AgentName>,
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

    /// The host of a row that names none: the agent whose file it names.
    pub fn default_host(&self) -> Host {
        let owner = self.settings.as_ref().and_then(|path| Host::owning(Path::new(&path.value)));
        owner.map(|(host, _)| host.clone()).unwrap_or_default()
    }

    /// The project's other files that its hosts read beside `settings`.
    pub fn companions(&self) -> BTreeSet<PathBuf> {
        let Some(Origin::Disk(file)) = &self.settings_origin else { return BTreeSet::new() };
        let Some(project) = Host::project_named_by(file) else { return BTreeSet::new() };
        let files = self.host.iter().flat_map(|host| host.files(&project));
        files.filter(|own| path::absolute(own).ok() != path::absolute(file).ok()).collect()
    }

    /// The verdict claimed for `host` on `os`, and the byte at which the claim stands.
    pub fn expected(&self, host: &Host, os: Os) -> Option<(Verdict, usize)> {
        match &self.expect.value {
            ShortOrFull::Short(verdict) => Some((*verdict, self.expect.offset)),
            ShortOrFull::Full(rules) => rules
                .iter()
                .rev()
                .filter(|rule| rule.host.admits(|own| own.0 == host.name))
                .filter(|rule| rule.os.admits(|own| own.covers(os)))
                .find(|rule| {
                    rule.version.iter().all(|range| range.holds(&host.version) == Some(true))
                })
                .map(|rule| (rule.verdict, rule.offset)),
        }
    }
}
