//! One start of a shell that serves many trials, each in a subshell.
//!
//! A subshell has the options that the host's launch gave the shell, and costs a quarter of a
//! start. A skeleton for which the two could differ gets a start of its own.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use super::{Errand, Event, Passes, World};
use crate::error::{Error, Result};
use crate::launch::invocation::Invocation;
use crate::matrix::template::Hole;
use crate::outcome::{Code, Outcome};
use crate::process::DEFAULT_TIMEOUT;
use crate::process::dialogue::Dialogue;
use crate::script::posix::prelude;
use crate::script::protocol;
use crate::step::Step;
use crate::workspace::scratch::Scratch;

const REQUEST: &str = "request";

/// The shells whose subshells a test compares with their starts.
const SHELLS: [&str; 3] = ["bash", "dash", "sh"];

pub struct Resident {
    dialogue: Dialogue,
    request: File,
    events: File,
    folder: PathBuf,
}

/// How a resident is started for `step`. `None` unless its launch gives the shell the text alone.
pub fn invocation(step: &Step<'_>) -> Option<Invocation> {
    let launch = step.launch;
    let mut holders = launch.templates().filter(|template| template.has(Hole::Text));
    let is_bare = launch.argv[0].is(Hole::Shell)
        && launch.stdin.is_none()
        && launch.files.len() <= 1
        && holders.all(|template| template.text.trim_end() == "{text}");
    if !is_bare || !cfg!(unix) || !SHELLS.contains(&step.shell.name.as_str()) {
        return None;
    }
    let lines = include_str!("resident.sh").lines().map(str::trim);
    let lines: Vec<_> = lines.filter(|line| !line.starts_with('#')).collect();
    step.invocation(&(prelude::whole() + &lines.join(" "))).ok()
}

impl Resident {
    pub fn start(invocation: &Invocation, scratch: &Scratch) -> Result<Self> {
        let files = [(REQUEST.to_owned(), String::new())];
        let errand =
            Errand { invocation, files: &files, env: BTreeMap::new(), timeout: DEFAULT_TIMEOUT };
        let folder = errand.folder(scratch, protocol::EVENTS)?;
        let open = |name: &str| {
            let file = File::options().read(true).write(true).open(folder.path().join(name));
            file.map_err(|cause| Error::io("open", Path::new(name), cause))
        };
        let (request, events) = (open(REQUEST)?, open(protocol::EVENTS)?);
        let dialogue =
            errand.confined(scratch, &folder, |options| invocation.converse(&folder, options))?;
        let resident = Self { dialogue, request, events, folder: folder.path().to_owned() };
        folder.keep();
        Ok(resident)
    }

    /// How `skeleton` ends in `world`, and its events.
    pub fn run(&mut self, skeleton: &str, world: &World) -> io::Result<(Outcome, String)> {
        let variables = world.variables().into_iter();
        let variables: String =
            variables.map(|(name, value)| format!(" {name}='{value}'")).collect();
        let request = format!("export{variables}; {}\n", prelude::rest(skeleton));
        self.request.rewind()?;
        self.request.write_all(request.as_bytes())?;
        self.request.set_len(request.len() as u64)?;
        let code = self.dialogue.ask()?.parse().map_err(io::Error::other)?;
        if let Some(Passes::Only(last)) = world.injection.map(|injection| injection.passes) {
            self.forget_passes(last)?;
        }
        let events = io::read_to_string(&self.events)?;
        if events.lines().any(|line| Event::read(line) == Some(Event::Endless)) {
            fs::remove_file(self.folder.join(protocol::ENDLESS))?;
        }
        Ok((Outcome::Exit(Code(code)), events))
    }

    /// A skeleton counts passes with a file for each, up to the one that has the fault.
    fn forget_passes(&self, last: usize) -> io::Result<()> {
        let files = (1..=last).map(|pass| self.folder.join(format!("pass{pass}")));
        files.take_while(|file| file.exists()).try_for_each(fs::remove_file)
    }
}
