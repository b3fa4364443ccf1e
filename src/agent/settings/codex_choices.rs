//! What a user has turned off in Codex, which keeps such choices in the user's `config.toml`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::source::{above_in_repository, is_same};
use super::{Level, Settings, Source};
use crate::agent::profile::Agent;

pub struct Choices {
    /// The name of the user's file.
    pub file: String,
    root: Value,
}

impl Choices {
    /// `source` is the file that is being read, which `settings` does not hold yet.
    pub fn find(settings: &Settings, agent: &Agent, source: &Source) -> Option<Self> {
        let mut files = settings.files.iter().chain([source]);
        let own = files.find(|own| own.level == Level::User && own.is_toml())?;
        Some(Self { file: own.name.clone(), root: super::parse(agent, own).ok()? })
    }

    /// Whether `/hooks` has turned off a handler before a tool call, named by its position.
    pub fn turns_off(&self, source: &Source, group: usize, handler: usize) -> bool {
        let position = format!(":pre_tool_use:{group}:{handler}");
        let mut states = self.root["hooks"]["state"].as_object().into_iter().flatten();
        states.any(|(key, state)| {
            let file = key.trim().strip_suffix(&position);
            state["enabled"] == false && file.is_some_and(|file| is_same(file, &source.name))
        })
    }

    /// The choice for the folder of `source` outranks that for its repository.
    pub fn distrusts(&self, source: &Source) -> bool {
        let folder = Path::new(&source.name).parent().and_then(Path::parent);
        let Some(folder) = folder.filter(|_| source.level == Level::Project) else { return false };
        let level = |folder: PathBuf| {
            let mut projects = self.root["projects"].as_object()?.iter();
            projects.find(|(path, _)| is_same(path, &folder))?.1["trust_level"].as_str()
        };
        let mut folders =
            [Path::new(".").join(folder)].into_iter().chain(above_in_repository(folder).pop());
        folders.find_map(level) == Some("untrusted")
    }
}
