//! What the scratch project gets of the user's own, and what it lacks.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::recipe::Recipe;
use crate::agent::HookContext;
use crate::agent::check::HandlerRun;
use crate::agent::settings::{self, Level, Source};
use crate::agent::what_if::Guard;
use crate::error::{Error, Result};
use crate::matrix::copy::{Copied, Copier};
use crate::matrix::source::Origin;
use crate::text::find_word;
use crate::workspace::folder::Folder;

/// Folders that are large, and that a guard seldom needs.
const NOT_COPIED: [&str; 5] = [".git", ".tools", ".venv", "node_modules", "target"];

pub struct ProjectCopy {
    /// The name of its folder.
    pub name: String,
    files: Vec<Arc<Copied>>,
    /// The settings files that the agent is handed: the path in the copy, and the real one.
    pub settings: Vec<(String, String)>,
    /// The names of the settings files that have no place in it.
    pub unseen: Vec<String>,
    /// What the user's project has and this has not.
    left_out: Vec<String>,
    is_repository: bool,
}

impl ProjectCopy {
    /// `only` names what the hooks need of the project. Empty, it is all of it.
    pub fn read(context: &HookContext<'_>, recipe: &Recipe, only: &[String]) -> Result<Self> {
        let project = &context.project;
        let own = context.agent.folder().to_string_lossy();
        let mut entries: Vec<_> = only.iter().map(String::as_str).collect();
        let mut left_out = Vec::new();
        if only.is_empty() {
            entries.push(".");
        } else {
            entries.extend(project.join(&*own).is_dir().then_some(&*own));
            left_out.push("what --copy does not name".to_owned());
        }
        let beside = Origin::Disk(project.join("settings"));
        let mut copier = Copier::skipping(&NOT_COPIED);
        let mut files = Vec::new();
        for entry in entries {
            let hint = "name what the hooks need of the project with --copy";
            files.extend(copier.files(&beside, entry).map_err(|error| error.help(hint))?);
        }
        let is_lacking = |name: &str| {
            project.join(name).exists()
                && !only.iter().any(|entry| Path::new(entry).ends_with(name))
        };
        left_out.extend(NOT_COPIED.into_iter().filter(|name| is_lacking(name)).map(str::to_owned));
        let (refused, files): (Vec<_>, _) =
            files.into_iter().partition(|file| recipe.is_never_copied(&file.path));
        let refused = refused.iter().filter(|file| recipe.rules_for(&file.path).is_none());
        left_out.extend(refused.map(|file| file.path.clone()));

        let mut copy = Self {
            name: folder_name(project),
            files,
            settings: Vec::new(),
            unseen: Vec::new(),
            left_out,
            is_repository: project.join(".git").exists(),
        };
        for source in &context.settings.files {
            match place(project, recipe, source)? {
                Some(path) if copy.settings.iter().all(|(taken, _)| *taken != path) => {
                    copy.settings.push((path, source.name.clone()));
                }
                _ => copy.unseen.push(source.name.clone()),
            }
        }
        Ok(copy)
    }

    /// Writes all but the settings and `target`, which the call must be the one to create.
    pub fn write(&self, folder: &Folder<'_>, target: &Path) -> Result<()> {
        let name = &self.name;
        // An agent takes its settings from the top of the repository, which must be the copy.
        if self.is_repository || is_in_repository(folder.path()) {
            folder.write(&format!("{name}/.git/HEAD"), b"ref: refs/heads/scratch\n", false)?;
            for empty in ["objects/info/.keep", "refs/.keep"] {
                folder.write(&format!("{name}/.git/{empty}"), b"", false)?;
            }
        }
        for file in self.files.iter().filter(|file| Path::new(&file.path) != target) {
            folder.write(&format!("{name}/{}", file.path), &file.bytes, file.executable)?;
        }
        Ok(())
    }

    /// What the hooks had in their real `runs`, and may miss here.
    pub fn lacks(&self, context: &HookContext<'_>, runs: &[HandlerRun]) -> Vec<String> {
        let guards: Vec<_> = runs.iter().map(|run| Guard::of(context, &run.handler)).collect();
        let texts = || guards.iter().flat_map(Guard::texts);
        let mentions = |word: &str| texts().any(|text| find_word(text, word).next().is_some());
        let mut lacks = self.left_out.clone();
        let is_in_repository = is_in_repository(&context.project) && !self.is_repository;
        if is_in_repository || texts().any(|text| text.contains("../")) {
            lacks.push("the folders above the project".to_owned());
        }
        if ["HOME", "home", "homedir"].into_iter().any(mentions)
            || texts().any(|text| text.contains("~/"))
        {
            lacks.push("your home folder".to_owned());
        }
        let variables = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let variables = variables.filter(|name| !["HOME", "PATH", "PWD", "_"].contains(&&**name));
        lacks.extend(variables.filter(|name| mentions(name)).map(|name| format!("${name}")));
        if texts().any(|text| text.contains(&*context.project.to_string_lossy())) {
            lacks.push("the project's own path".to_owned());
        }
        lacks
    }
}

fn is_in_repository(folder: &Path) -> bool {
    folder.ancestors().any(|above| above.join(".git").exists())
}

/// Where in the copy the agent would read `source`.
fn place(project: &Path, recipe: &Recipe, source: &Source) -> Result<Option<String>> {
    if source.level != Level::Project {
        return Ok(None);
    }
    let path = settings::absolute(Path::new(&source.name))?;
    let relative = path.strip_prefix(project).map(|path| path.to_string_lossy().replace('\\', "/"));
    let own = relative.ok().filter(|path| recipe.rules_for(path).is_some());
    Ok(Some(own.unwrap_or_else(|| recipe.usual_file())))
}

/// A name with a space if the real path has one, since that breaks a hook that lacks its quotes.
fn folder_name(project: &Path) -> String {
    let has_space = project.to_string_lossy().contains(' ');
    if has_space { "my project" } else { "project" }.to_owned()
}

/// The file `given`, relative to `project`.
pub fn within(project: &Path, given: &Path) -> Result<PathBuf> {
    let parts = given.strip_prefix(project).unwrap_or(given).components();
    let relative: PathBuf = parts.filter(|part| *part != Component::CurDir).collect();
    // In a patch, a line break would start another file.
    let is_plain = !relative.to_string_lossy().contains(char::is_control);
    let stays_inside = relative.components().all(|part| matches!(part, Component::Normal(_)));
    if relative.file_name().is_some() && is_plain && stays_inside {
        return Ok(relative);
    }
    Err(Error::new(format!(
        "--live writes only inside its scratch project, not to {}",
        given.display()
    )))
}
