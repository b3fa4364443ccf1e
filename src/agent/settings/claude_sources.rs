//! The files from which Claude Code takes its hooks: the user's, the project's, the
//! administrator's, and those of each plugin that these enable.

use std::path::PathBuf;
use std::{env, fs};

use super::source::is_same;
use super::{Level, Scope, Search, Source, claude_plugins};
use crate::error::Result;

const MANAGED: &str = if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else {
    "/etc/claude-code"
};

pub fn find(search: &Search<'_>) -> Result<Vec<Source>> {
    let project = search.in_project()?;
    if project.is_empty() && search.project.join(claude_plugins::MANIFEST).exists() {
        return claude_plugins::alone(search.agent, search.project);
    }
    if search.scope == Scope::Project {
        return Ok(project);
    }
    let user = user_folder().map(|folder| folder.join("settings.json"));
    // In the home folder, the user's file is the project's too.
    let is_other = |path: &PathBuf| !project.iter().any(|own| is_same(&own.name, path));
    let user = Source::read_all(user.filter(is_other), Level::User)?;
    let settings = [user, project, Source::read_all(managed_files(), Level::Managed)?].concat();
    Ok([claude_plugins::enabled(search, &settings)?, settings].concat())
}

pub fn user_folder() -> Option<PathBuf> {
    let named = env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty());
    named.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".claude")))
}

fn managed_files() -> Vec<PathBuf> {
    let folder = env::var_os("EXITPROOF_MANAGED_SETTINGS").map_or(MANAGED.into(), PathBuf::from);
    let entries = fs::read_dir(folder.join("managed-settings.d")).into_iter().flatten().flatten();
    let is_read = |name: &str| name.ends_with(".json") && !name.starts_with('.');
    let entries = entries.filter(|entry| is_read(&entry.file_name().to_string_lossy()));
    let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    files
}
