//! The scripts of package.json. npm gives each to `sh -c`, or to the `script-shell` of `.npmrc`.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::value::RawValue;

use super::Read;
use super::command::Command;
use super::file::{File, Spot};
use super::leg::Leg;
use super::step::{Host, Step};
use super::text::Text;
use super::walk::Loader;
use crate::error::{Error, Result};
use crate::os::Os;

type Object<'t> = BTreeMap<String, &'t RawValue>;

pub fn read(file: &Arc<File>, loader: &Loader, read: &mut Read) -> Result<()> {
    let package: Object = serde_json::from_str(&file.text).map_err(|error| {
        Error::new(format!("invalid JSON: {error}")).at(&file.name, &file.text, error.line())
    })?;
    let scripts = package
        .get("scripts")
        .and_then(|scripts| serde_json::from_str::<Object>(scripts.get()).ok());
    let Some(scripts) = scripts else { return Ok(()) };
    let shell = script_shell(file, loader)?;
    let start = Command::parse(&[shell.as_deref().unwrap_or("sh"), "-c"])
        .and_then(|command| command.taking_text());
    for (name, raw) in scripts {
        // A key such as `//` is how people write a comment there.
        let value = serde_json::from_str(raw.get()).ok().filter(|_| !name.starts_with(['/', '#']));
        let Some(value) = value else { continue };
        let spot = Spot::new(file, raw.get().as_ptr().addr() - file.text.as_ptr().addr());
        let start = match &start {
            Ok(start) => start.clone(),
            Err(why) => {
                read.skip(spot, why);
                continue;
            }
        };
        let assumed = shell.is_none().then_some("it is not run on Windows, where npm uses cmd");
        let leg = Leg::new(start, Os::Linux, "under npm run").assuming(assumed);
        let text = Text::json(file, spot.offset, value);
        let step = Step::new(Host::Npm, spot, text, leg);
        read.steps.push(Step { names: vec![name], folder: file.folder().to_owned(), ..step });
    }
    Ok(())
}

fn script_shell(file: &Arc<File>, loader: &Loader) -> Result<Option<String>> {
    for folder in [file.folder(), &file.root] {
        let Some(settings) = loader.include(&Spot::new(file, 0), &folder.join(".npmrc"))? else {
            continue;
        };
        let mut pairs = settings.text.lines().filter_map(|line| line.split_once('='));
        if let Some((_, shell)) = pairs.rfind(|(key, _)| key.trim() == "script-shell") {
            return Ok(Some(shell.trim().trim_matches(['"', '\'']).to_owned()));
        }
    }
    Ok(None)
}
