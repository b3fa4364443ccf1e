//! Asks the question of a matrix's hook row.

use std::path::{self, Path, PathBuf};

use serde_json::json;

use super::call::Call;
use super::launch::Shells;
use super::settings::Settings;
use super::{Check, Question};
use crate::error::{Error, Result};
use crate::launch::build::Build;
use crate::matrix::Matrix;
use crate::matrix::hook::{HookRow, Host};
use crate::matrix::shell::Shell;
use crate::matrix::source::{self, Origin};
use crate::workspace::folder::Folder;
use crate::workspace::scratch::Scratch;

pub fn call(row: &HookRow) -> Result<Call> {
    Call::new(row.event.as_deref(), row.tool.as_deref(), &row.input)
}

/// `chosen` stands in for the host's own shell of that dialect.
pub fn ask(
    matrix: &Matrix,
    row: &HookRow,
    host: &Host,
    chosen: Option<(&Shell, &Build)>,
    scratch: &Scratch,
) -> Result<Check> {
    let (call, mut settings) = (call(row)?, Settings::default());
    let folder = Folder::new(scratch)?;
    folder.fill(row.inputs())?;
    let mut project = folder.path().to_owned();
    match &row.settings_origin {
        Some(Origin::Disk(path)) => {
            settings.read(path, host)?;
            if row.inputs().next().is_none() {
                let Origin::Disk(beside) = matrix.files[row.file].source.origin.sibling(".") else {
                    unreachable!("a file on disk is named by a matrix on disk")
                };
                project = project_of(path, &beside)?;
            }
        }
        Some(origin @ Origin::Builtin(path)) => {
            settings.add(origin.name(), source::builtin(path)?.to_vec(), host)
        }
        None => {
            let group = json!({ "matcher": row.matcher.as_deref().unwrap_or_default(), "hooks": row.handlers });
            settings.add(
                "`handlers`".to_owned(),
                json!({ "hooks": { call.event: [group] } }).to_string().into(),
                host,
            );
        }
    }
    if settings.rejected {
        // Every verdict would be "allow", so a row that expects that would pass in vain.
        return Err(Error::new(settings.faults.join("; ")));
    }
    let mut shells = Shells::find(matrix);
    if let Some((shell, build)) = chosen {
        *(if shell.dialect == "ps" { &mut shells.powershell } else { &mut shells.posix }) =
            Some(build.path.clone().into());
    }
    Ok(Question {
        host: host.clone(),
        settings,
        project,
        call,
        env: row.env.clone(),
        shells,
        matrix,
        scratch,
    }
    .ask())
}

/// The folder that holds the `.claude` that holds `settings`, or else `otherwise`.
pub fn project_of(settings: &Path, otherwise: &Path) -> Result<PathBuf> {
    let settings = absolute(settings)?;
    let claude = settings.parent().filter(|folder| folder.ends_with(".claude"));
    absolute(claude.and_then(Path::parent).unwrap_or(otherwise))
}

/// With no `.` or final separator, as the host writes it.
pub fn absolute(path: &Path) -> Result<PathBuf> {
    let path = path::absolute(path).map_err(|cause| Error::io("find", path, cause))?;
    Ok(path.components().collect())
}
