//! The files of Claude Code's plugins: a manifest, `hooks/hooks.json`, and those that the manifest
//! names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::claude_sources::user_folder;
use super::source::is_same;
use super::{Level, Search, Source, absolute, claude};
use crate::agent::profile::Agent;
use crate::error::Result;

pub const MANIFEST: &str = ".claude-plugin/plugin.json";
const HOOKS: &str = "hooks/hooks.json";

/// The file that the user named, with the rest of its plugin if it is a plugin's.
pub fn named(agent: &Agent, file: &Path) -> Result<Vec<Source>> {
    let source = Source::read(file, Level::Project)?;
    let whole = absolute(file)?;
    let is_own = [MANIFEST, HOOKS].iter().any(|own| whole.ends_with(own));
    match file.ancestors().nth(2).or(whole.ancestors().nth(2)) {
        Some(root) if is_own => alone(agent, root),
        _ => Ok(vec![source]),
    }
}

/// The plugin in the folder `root`, as `claude --plugin-dir` loads it.
pub fn alone(agent: &Agent, root: &Path) -> Result<Vec<Source>> {
    let manifest = json(&root.join(MANIFEST));
    let id = format!("{}@inline", manifest["name"].as_str().unwrap_or("plugin"));
    files(agent, root, &id, Level::Plugin)
}

/// The plugins that `settings` enable and that this machine has.
pub fn enabled(search: &Search<'_>, settings: &[Source]) -> Result<Vec<Source>> {
    let mut levels = BTreeMap::new();
    for source in settings {
        let root = claude::loaded(search.agent, source).unwrap_or_default();
        let level =
            if source.level == Level::Managed { Level::ManagedPlugin } else { Level::Plugin };
        for (id, choice) in root["enabledPlugins"].as_object().into_iter().flatten() {
            levels.insert(id.clone(), (choice == true).then_some(level));
        }
    }
    let project = absolute(&Path::new(".").join(search.project))?;
    let mut sources = Vec::new();
    for (id, level) in levels {
        if let (Some(level), Some(root)) = (level, root(&id, &project)) {
            sources.extend(files(search.agent, &root, &id, level)?);
        }
    }
    Ok(sources)
}

fn plugins_folder() -> PathBuf {
    user_folder().unwrap_or_default().join("plugins")
}

/// The folder of the plugin `NAME@MARKETPLACE`, if its marketplace is known and still lists it.
fn root(id: &str, project: &Path) -> Option<PathBuf> {
    let (name, marketplace) = id.rsplit_once('@')?;
    let known = json(&plugins_folder().join("known_marketplaces.json"));
    let folder = Path::new(known[marketplace]["installLocation"].as_str()?);
    let listing = json(&folder.join(".claude-plugin/marketplace.json"));
    let entry = listing["plugins"].as_array()?.iter().find(|entry| entry["name"] == name)?;
    // The plugins of a marketplace on this machine are read where they are.
    if known[marketplace]["source"]["source"] == "directory"
        && let Some(relative) = entry["source"].as_str()
    {
        return Some(folder.join(relative));
    }
    let installed = json(&plugins_folder().join("installed_plugins.json"));
    let installs = installed["plugins"][id].as_array()?;
    let is_here = |own: &&Value| own["projectPath"].as_str().is_some_and(|at| is_same(at, project));
    let is_everywhere = |own: &&Value| own["projectPath"].is_null();
    let install = installs.iter().find(is_here).or(installs.iter().find(is_everywhere))?;
    install["installPath"].as_str().map(PathBuf::from)
}

fn files(agent: &Agent, root: &Path, id: &str, level: Level) -> Result<Vec<Source>> {
    let mut sources = Source::read_all([root.join(MANIFEST)], level)?;
    let manifest = sources.first().map_or(Ok(Value::Null), |own| claude::loaded(agent, own));
    // With a wrong manifest the agent loads nothing, and reading it again gives the reason.
    let Ok(manifest) = manifest else { return Ok(sources) };
    let mut paths = vec![root.join(HOOKS)];
    for path in declared(&manifest).iter().filter_map(Value::as_str).map(|own| root.join(own)) {
        if !paths.iter().any(|known| is_same(known, &path)) {
            paths.push(path);
        }
    }
    sources.extend(Source::read_all(paths, level)?);
    let data = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let folders = [absolute(&Path::new(".").join(root))?, plugins_folder().join("data").join(data)];
    let values = folders.iter().map(|folder| folder.display().to_string());
    let env: BTreeMap<_, _> = agent.launch.plugin_variables.iter().cloned().zip(values).collect();
    Ok(sources.into_iter().map(|source| Source { env: env.clone(), ..source }).collect())
}

/// What a manifest has under `hooks`: paths of files, and objects of events.
pub fn declared(manifest: &Value) -> &[Value] {
    match manifest.get("hooks") {
        Some(Value::Array(items)) => items,
        one => one.map(std::slice::from_ref).unwrap_or_default(),
    }
}

/// Null if the file is not there or is no JSON, as the agent then finds no plugin by it either.
fn json(path: &Path) -> Value {
    let source = Source::read(path, Level::Plugin).ok();
    source.and_then(|source| claude::parse(&source.bytes).ok()).unwrap_or_default()
}
