//! An agent's executable, run with none of its user's settings or credentials.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::recipe::{Blanks, RECIPES, Recipe};
use super::server::Model;
use crate::error::{Error, Result};
use crate::matrix::hook::Host;
use crate::outcome::Outcome;
use crate::process::{self, DEFAULT_TIMEOUT, Finished, Job, Streams, secret};
use crate::text::shorten;
use crate::workspace::folder::Folder;
use crate::workspace::probe;
use crate::workspace::scratch::Scratch;

/// With `HOST=PATH` here, the caller vouches that it has identified that executable and run its
/// controls. A sweep of many hooks does that once.
const CONTROLLED: &str = "EXITPROOF_CONTROLLED";

pub struct Executable {
    path: PathBuf,
    pub host: Host,
    pub(super) is_vouched_for: bool,
}

/// The scratch folders and the model of one run.
pub struct Surroundings<'a> {
    pub scratch: &'a Scratch,
    pub folder: &'a Folder<'a>,
    pub project: &'a Path,
    pub cache: &'a Path,
    pub url: &'a str,
}

impl Executable {
    pub fn new(path: &Path, scratch: &Scratch) -> Result<Self> {
        let path =
            std::path::absolute(path).ok().filter(|path| path.is_file()).ok_or_else(|| {
                Error::new(format!("{} is not a file", path.display()))
                    .help("--live takes the path of the executable")
            })?;
        if let Some(host) = vouched_host(&path) {
            return Ok(Self { path, host, is_vouched_for: true });
        }
        Ok(Self { host: identify(&path, scratch)?, path, is_vouched_for: false })
    }

    pub(super) fn recipe(&self) -> &'static Recipe {
        &RECIPES[self.host.name]
    }

    pub(super) fn run(
        &self,
        around: &Surroundings<'_>,
        args: &[String],
        timeout: Duration,
    ) -> Result<Finished> {
        run(&self.path, &[self.recipe()], around, args, timeout)
    }
}

fn vouched_host(path: &Path) -> Option<Host> {
    let value = std::env::var(CONTROLLED).ok()?;
    let (host, vouched) = value.split_once('=')?;
    host.parse().ok().filter(|_| Path::new(vouched) == path)
}

fn identify(path: &Path, scratch: &Scratch) -> Result<Host> {
    let folder = Folder::new(scratch)?;
    let project = folder.path().join("project");
    let model = Model::listen()?;
    let around = Surroundings {
        scratch,
        folder: &folder,
        project: &project,
        cache: folder.path(),
        url: &model.url,
    };
    // Whichever agent it is, its telemetry and its updates must be off already.
    let recipes: Vec<_> = RECIPES.values().collect();
    let ask = |flag: &str| run(path, &recipes, &around, &[flag.to_owned()], DEFAULT_TIMEOUT);

    let finished = ask("--version")?;
    let told = finished.stdout.text();
    let line = told.lines().next().filter(|_| finished.outcome == Outcome::SUCCESS);
    let mut help = None;
    for (name, recipe) in RECIPES.iter() {
        let Some(version) = line.and_then(|line| captured(&recipe.version, line)) else { continue };
        if let Some(words) = &recipe.help {
            if help.is_none() {
                help = Some(ask("--help")?.stdout.text().into_owned());
            }
            if !help.as_ref().is_some_and(|help| help.contains(words)) {
                continue;
            }
        }
        if let Ok(host) = format!("{name}@{version}").parse() {
            return Ok(host);
        }
    }
    let said = if told.trim().is_empty() { finished.stderr.text() } else { told };
    let names: Vec<_> = RECIPES.keys().copied().collect();
    Err(Error::new(format!(
        "{} is no agent that --live knows: --version gave {:?}",
        path.display(),
        shorten(secret::mask(&said).trim(), 60)
    ))
    .help(format!("it knows {}", names.join(", "))))
}

fn captured<'t>(pattern: &str, text: &'t str) -> Option<&'t str> {
    let regex = regress::Regex::new(pattern).expect("a built-in pattern is valid");
    Some(&text[regex.find(text)?.group(1)?])
}

/// Runs `program` with nothing of the caller's environment but PATH.
fn run(
    program: &Path,
    recipes: &[&Recipe],
    around: &Surroundings<'_>,
    args: &[String],
    timeout: Duration,
) -> Result<Finished> {
    let Surroundings { scratch, folder, project, cache, url } = *around;
    let [home, temporary] = ["home", "tmp"].map(|name| folder.path().join(name));
    for path in [&home, project, &temporary] {
        fs::create_dir_all(path).map_err(|cause| Error::io("create", path, cause))?;
    }
    // An agent that looks upwards for this file stops here.
    folder.write(".env", b"", false)?;
    // An agent knows its trusted project by the path that the OS gives it.
    let real = if cfg!(unix) { project.canonicalize().ok() } else { None };
    let paths = [real.as_deref().unwrap_or(project), &home, &temporary, cache];
    let paths = paths.map(Path::to_string_lossy);
    let names = ["project", "home", "temporary", "cache"];
    let mut blanks = Blanks(names.into_iter().zip(paths.iter().map(|path| &**path)).collect());
    blanks.0.push(("url", url));

    let mut env: Vec<(&str, OsString)> =
        vec![("PATH", scratch.search_path().to_owned()), (probe::CELL, folder.path().into())];
    env.extend(["HOME", "USERPROFILE"].map(|name| (name, home.clone().into())));
    env.extend(["TMPDIR", "TEMP"].map(|name| (name, temporary.clone().into())));
    let proxies = ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
    env.extend(proxies.map(|name| (name, url.into())));
    env.extend(["NO_PROXY", "no_proxy"].map(|name| (name, "127.0.0.1,localhost".into())));
    if cfg!(windows) {
        // Nothing starts without these.
        let system = ["SystemRoot", "ComSpec", "PATHEXT", "ProgramFiles"];
        env.extend(system.iter().filter_map(|&name| Some((name, std::env::var_os(name)?))));
    }
    for recipe in recipes {
        env.extend(recipe.env.iter().map(|(name, value)| (&**name, blanks.fill(value).into())));
        for (name, content) in &recipe.home {
            let content = blanks.fill_json(content);
            let text = match name.ends_with(".toml") {
                true => toml::to_string(&content).expect("it was read from TOML"),
                false => content.to_string(),
            };
            folder.write(&format!("home/{name}"), text.as_bytes(), false)?;
        }
    }
    process::run(Job {
        program,
        args,
        raw: None,
        stdin: None,
        dir: project,
        inherited: process::Inherited::default(),
        env: env.iter().map(|(name, value)| (OsStr::new(name), &**value)).collect(),
        timeout,
        streams: Streams::default(),
    })
}
