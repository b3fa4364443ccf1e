//! Which agents a project has hooks for.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::profile::Dialect;
use super::settings::{Level, Scope, Search, Settings, Source, above_in_repository};
use super::{Agent, unread};
use crate::error::Result;
use crate::matrix::hook::{Host, Unjudged};

/// The keys that only VS Code reads, in a file of hooks and in its own settings.
const VS_CODE_KEYS: [&str; 3] = ["\"windows\"", "\"linux\"", "\"osx\""];
const VS_CODE_SETTINGS: &str = r#""chat\.(useClaudeHooks"\s*:\s*true|hookFilesLocations")"#;

/// A file of hooks that is not judged: its host's rules cannot be checked, or its host never reads it.
#[derive(Serialize)]
pub struct Stranger {
    pub host: &'static str,
    pub file: String,
    pub why: String,
}

/// The agents that have hooks of their own in `project`. That one also reads another's files does
/// not make it one of them.
pub fn agents(project: &Path) -> Result<Vec<Agent>> {
    let mut found = Vec::new();
    for host in Host::all().iter().filter(|host| project.join(host.folder()).is_dir()) {
        let agent = Agent::load(host);
        let is_own = |source: &Source| {
            source.level == Level::Plugin
                || (source.level == Level::Project
                    && Path::new(&source.name).starts_with(project.join(host.folder())))
        };
        let search = Search::new(&agent, project, Scope::All);
        if !search.in_project()?.iter().any(is_own) {
            continue;
        }
        let mut settings = Settings::default();
        let sources = search.sources()?.into_iter().filter(is_own);
        sources.for_each(|source| settings.add_source(&agent, source));
        // A file that its agent cannot read still shows what the project meant.
        let is_flawed = !settings.flaws.is_empty() || settings.fatal.is_some();
        let mentions =
            |source: &Source| source.bytes.contains(&0) || source.text().contains("hooks");
        if !settings.handlers.is_empty() || (is_flawed && settings.files.iter().any(mentions)) {
            found.push(agent);
        }
    }
    Ok(found)
}

/// The folder that `agent` takes for the project when it starts in `folder`.
pub fn root(agent: &Agent, folder: &Path) -> PathBuf {
    let root = above_in_repository(folder).pop().filter(|_| agent.dialect == Dialect::Copilot);
    root.unwrap_or_else(|| folder.to_owned())
}

/// The files of Cursor and VS Code in `project`.
pub fn strangers(project: &Path) -> Vec<Stranger> {
    let mut files = vec![project.join(".cursor/hooks.json"), project.join(".vscode/settings.json")];
    files.extend(crate::matrix::hook::existing(project, ".github/hooks/*.json"));
    files.iter().filter_map(|file| stranger(file)).collect()
}

/// The misnamed files of the agents that are not `asked`, and that seem to have been meant.
pub fn misnamed(project: &Path, asked: &[Agent]) -> Vec<Stranger> {
    let is_left_out = |host: &&Host| {
        project.join(host.folder()).is_dir() && asked.iter().all(|own| own.host.name != host.name)
    };
    let mut strangers = Vec::new();
    for agent in Host::all().iter().filter(is_left_out).map(Agent::load) {
        let (host, usual) = (agent.host.name, &agent.settings.files[0]);
        strangers.extend(unread::misnamed(&agent, project).iter().map(|file| Stranger {
            host,
            file: file.display().to_string(),
            why: format!("{host} never reads it, so move its hooks to {usual}"),
        }));
    }
    strangers
}

pub fn stranger(file: &Path) -> Option<Stranger> {
    let text = Source::read(file, Level::Project).ok()?.text().into_owned();
    let folder = std::path::absolute(file).ok()?.parent().map(PathBuf::from)?;
    let has_key =
        |key: &&str| text.split(key).skip(1).any(|rest| rest.trim_start().starts_with(':'));
    let is_vs_code = (folder.ends_with(".github/hooks") && VS_CODE_KEYS.iter().any(has_key))
        || (folder.ends_with(".vscode")
            && (!file.ends_with("settings.json")
                || super::profile::regex_matches(VS_CODE_SETTINGS, "", &text)));
    let Unjudged { name, why } = match () {
        () if folder.ends_with(".cursor") => Unjudged::CURSOR,
        () if is_vs_code => Unjudged::VS_CODE,
        () => return None,
    };
    Some(Stranger { host: name, file: file.display().to_string(), why: why.to_owned() })
}

impl fmt::Display for Stranger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is not judged: {}", self.file, self.why)
    }
}
