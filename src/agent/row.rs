//! The context and the event of a matrix's hook row.

use serde_json::json;

use super::check::Purpose;
use super::event::Event;
use super::launch::Shells;
use super::settings::{self, Scope, Settings};
use super::{Agent, HookContext};
use crate::error::Result;
use crate::matrix::Matrix;
use crate::matrix::hook::{HookRow, Host};
use crate::matrix::source::{self, Origin};
use crate::trial::Lab;
use crate::workspace::folder::Folder;
use crate::workspace::scratch::Scratch;

/// Refuses a row whose event one of its hosts does not have.
pub fn call(row: &HookRow) -> Result<()> {
    row.host.iter().try_for_each(|host| event(&Agent::load(host), row).map(drop))
}

pub fn event(agent: &Agent, row: &HookRow) -> Result<Event> {
    let with = |input| Event::new(agent, row.event.as_deref(), row.tool.as_deref(), input);
    let harmless = row.harmless.as_ref().map(with).transpose()?.map(|event| event.input);
    Ok(Event { harmless, ..with(&row.input)? })
}

pub fn purpose(row: &HookRow) -> Purpose {
    if row.settings.is_some() { Purpose::Guard } else { Purpose::Demonstration }
}

/// `folder` becomes the project of a row that has files of its own, or no project.
pub fn context<'a>(
    matrix: &'a Matrix,
    row: &HookRow,
    host: &Host,
    folder: &Folder<'_>,
    scratch: &'a Scratch,
) -> Result<HookContext<'a>> {
    let agent = Agent::load(host);
    folder.fill(row.inputs())?;
    let mut project = folder.path().to_owned();
    let mut settings = Settings::default();
    match &row.settings_origin {
        Some(Origin::Disk(path)) => {
            let Origin::Disk(beside) = matrix.files[row.file].source.origin.sibling(".") else {
                unreachable!("a file on disk is named by a matrix on disk")
            };
            settings = Settings::read(&agent, Some(path), &beside, Scope::Project)?;
            if row.inputs().next().is_none() {
                project = settings::project_of(path, &beside)?;
            }
        }
        Some(origin @ Origin::Builtin(path)) => {
            settings.add(&agent, origin.name(), source::builtin(path)?.to_vec());
        }
        None => {
            let mut group = json!({ "hooks": row.handlers });
            if let Some(matcher) = &row.matcher {
                group["matcher"] = json!(matcher);
            }
            let root = json!({ "hooks": { event(&agent, row)?.name: [group] } });
            settings.add(&agent, "`handlers`".to_owned(), root.to_string().into());
        }
    }
    let shells = Shells::find(&agent, &settings, matrix);
    if cfg!(windows) {
        settings.choose_windows_commands();
    }
    Ok(HookContext {
        agent,
        settings,
        project,
        env: row.env.clone(),
        shells,
        matrix,
        scratch,
        lab: Lab::new(scratch),
    })
}
