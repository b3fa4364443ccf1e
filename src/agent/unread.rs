//! Files that hold hooks, and that their agent does not read.

use std::path::{self, Path, PathBuf};

use super::check::Note;
use super::profile::{Dialect, regex_matches};
use super::settings::{Level, Scope, Search, Source, is_same};
use super::{Agent, HookContext};
use crate::matrix::hook::existing;

/// What some agent calls its file of hooks. A file of any other name may be a draft or an example.
const STEMS: [&str; 4] = ["settings", "settings.local", "hooks", "config"];

/// A note for the file that the user named, and for each misnamed one of the project.
pub fn notes(context: &HookContext<'_>) -> Vec<Note> {
    let HookContext { agent, project, settings, .. } = context;
    let own = settings.files.iter().filter(|file| file.level == Level::Project);
    let mut files: Vec<_> = own.map(|file| PathBuf::from(&file.name)).collect();
    files.retain(|file| !is_read(agent, file));
    for file in misnamed(agent, project) {
        if !files.iter().any(|known| is_same(known, &file)) {
            files.push(file.strip_prefix(project).unwrap_or(&file).to_owned());
        }
    }
    let usual = &agent.settings.files[0];
    files.iter().map(|file| Note::Unread(file.display().to_string(), usual.clone())).collect()
}

/// The files with hooks in the agent's folder whose name is wrong, or is another agent's.
pub fn misnamed(agent: &Agent, project: &Path) -> Vec<PathBuf> {
    let own = agent.settings.files.iter().filter_map(|file| Path::new(file).parent());
    let mut folders: Vec<_> = own.filter(|folder| folder.starts_with(agent.folder())).collect();
    folders.push(agent.folder());
    let entries = folders.iter().flat_map(|folder| project.join(folder).read_dir()).flatten();
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.sort();
    files.dedup();
    files.retain(|file| has_likely_name(file) && !is_read(agent, file) && has_hooks(file));
    files
}

fn has_likely_name(file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let extension = file.extension().unwrap_or_default().to_string_lossy();
    regex_matches("^(json[c5]?|toml|ya?ml)$", "i", &extension)
        && STEMS.iter().any(|known| strsim::osa_distance(&stem, known) <= 1)
}

fn has_hooks(file: &Path) -> bool {
    let event = r"\b(PreToolUse|BeforeTool|PermissionRequest)\b";
    Source::read(file, Level::Project).is_ok_and(|own| regex_matches(event, "i", &own.text()))
}

/// Whether the agent finds `file` by itself, in a project or among the files of a machine.
fn is_read(agent: &Agent, file: &Path) -> bool {
    let Ok(file) = path::absolute(file) else { return true };
    let rules = &agent.settings;
    let holds = |folder: &Path, pattern: &str| {
        existing(folder, pattern).iter().any(|found| is_same(found, &file))
    };
    let in_project = |folder| rules.files.iter().any(|pattern| holds(folder, pattern));
    let home = Search::new(agent, &file, Scope::All).user_folder();
    let is_users = |pattern: &str| home.as_ref().is_some_and(|home| holds(home, pattern));
    if file.ancestors().take(4).any(in_project) {
        return true;
    }
    if agent.dialect == Dialect::Claude {
        let managed = r"[/\\]managed-settings(\.d[/\\][^/\\]+)?\.json$";
        return is_users("settings.json") || regex_matches(managed, "", &file.to_string_lossy());
    }
    rules.user_files.iter().any(|pattern| is_users(pattern))
        || rules.managed_files.iter().any(|managed| is_same(managed, &file))
}
