//! Turns a repository's files into steps.
//!
//! [`repository`] gives a [`Read`]. Each reader only reads: none starts a program, and none follows
//! an include out of the repository.

mod azure;
mod command;
mod docker;
pub mod file;
mod github;
mod gitlab;
pub mod ignores;
pub mod image;
mod kind;
pub mod leg;
mod make;
mod named;
mod npm;
mod script;
pub mod step;
#[cfg(test)]
mod tests;
pub mod text;
mod walk;
mod yaml;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use indexmap::map::Entry::{Occupied, Vacant};

use self::file::{File, Spot};
use self::ignores::Ignore;
use self::kind::Kind;
pub use self::make::ignores_errors;
use self::step::{Host, Step, Unjudged};
use self::walk::{Entry, Loader};
use self::yaml::Node;
use crate::error::{Error, Result};
use crate::parallel;

/// All that was read. Each list is in the order of file names and then of lines.
#[derive(Debug, Default)]
pub struct Read {
    /// The files that a reader took for its own.
    pub files: Vec<Arc<File>>,
    pub steps: Vec<Step>,
    /// Steps, or legs of steps, that have no launch here.
    pub unjudged: Vec<Unjudged>,
    pub ignores: Vec<Ignore>,
    /// Files that could not be read, or not to their end.
    pub errors: Vec<Error>,
    /// The steps that are script files, by path.
    scripts: BTreeMap<PathBuf, usize>,
}

/// A file that may include others or be included, and so is read with all of its kind.
enum Linked {
    Workflow(Node),
    Gitlab(Node),
    Azure(Node),
    Make(Arc<File>),
}

/// Reads the files and folders at `paths`.
pub fn repository(paths: &[PathBuf]) -> Read {
    let mut read = Read::default();
    let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
    let mut entries: Vec<_> =
        paths.iter().flat_map(|path| walk::entries(path, &here, &mut read.errors)).collect();
    let mut seen = HashSet::new();
    entries.retain(|entry| seen.insert(entry.path.clone()));

    let loader = Loader::new(here);
    let mut workflows = Vec::new();
    let mut gitlab = Vec::new();
    let mut azure = Vec::new();
    let mut make = Vec::new();
    for (part, linked) in parallel::map(&entries, None, |entry| read_entry(entry, &loader)) {
        read.take_in(part);
        match linked {
            Some(Linked::Workflow(top)) => workflows.push(top),
            Some(Linked::Gitlab(top)) => gitlab.push(top),
            Some(Linked::Azure(top)) => azure.push(top),
            Some(Linked::Make(file)) => make.push(file),
            None => {}
        }
    }
    github::workflows(&workflows, &mut read);
    gitlab::read(&gitlab, &loader, &mut read);
    azure::read(&azure, &loader, &mut read);
    let taken: HashSet<_> = read.files.iter().map(|file| &file.path).collect();
    let unread = entries.iter().filter(|entry| !taken.contains(&entry.path));
    let unread = unread.map(|entry| (entry.path.clone(), entry)).collect();
    named::read(make, unread, &loader, &mut read);
    read.tidy();
    image::pass_on(&mut read);
    read
}

fn read_entry(entry: &Entry, loader: &Loader) -> (Read, Option<Linked>) {
    let mut read = Read::default();
    let Some(kind) = kind::by_path(entry) else { return (read, None) };
    let fixture = kind::is_fixture(entry);
    if kind == Kind::Yaml && fixture {
        return (read, None);
    }
    match read_file(entry, kind, loader, &mut read) {
        Ok(linked) => return (read, linked),
        // If it is ours after all, the file that includes it reports the error.
        Err(_) if kind == Kind::Yaml && !entry.named => {}
        Err(error) if fixture => match loader.load(&entry.path, &entry.root) {
            Ok(file) => {
                read.skip(Spot::new(&file, 0), "this file among the tests cannot be parsed")
            }
            Err(_) => read.errors.push(error),
        },
        Err(error) => read.errors.push(error),
    }
    (read, None)
}

fn read_file(
    entry: &Entry,
    kind: Kind,
    loader: &Loader,
    read: &mut Read,
) -> Result<Option<Linked>> {
    let file = loader.load(&entry.path, &entry.root)?;
    let mut linked = None;
    match kind {
        Kind::Script => script::read(&file, read),
        Kind::Dockerfile => docker::read(&file, read)?,
        Kind::Package => npm::read(&file, loader, read)?,
        Kind::Makefile => linked = Some(Linked::Make(file.clone())),
        Kind::Yaml if !kind::may_hold_steps(&file.text) => return Ok(None),
        _ => {
            let Some(top) = yaml::parse(&file)? else { return Ok(None) };
            let kind = if kind == Kind::Yaml { kind::by_content(entry, &top) } else { Some(kind) };
            match kind {
                Some(Kind::Workflow) => linked = Some(Linked::Workflow(top)),
                Some(Kind::Action) => github::action(&top, read),
                Some(Kind::Gitlab) => linked = Some(Linked::Gitlab(top)),
                Some(Kind::Azure) => linked = Some(Linked::Azure(top)),
                _ => return Ok(None),
            }
        }
    }
    read.files.push(file);
    Ok(linked)
}

impl Read {
    /// `step`, and the other readings of the same text.
    pub fn steps_at(&self, step: &Step) -> impl Iterator<Item = &Step> {
        let first = self.steps.partition_point(|other| other.spot.key() < step.spot.key());
        self.steps[first..].iter().take_while(|other| other.spot.key() == step.spot.key())
    }

    fn skip(&mut self, spot: Spot, why: impl Into<String>) {
        self.unjudged.push(Unjudged { spot, why: why.into() });
    }

    fn take_in(&mut self, part: Self) {
        self.files.extend(part.files);
        self.steps.extend(part.steps);
        self.unjudged.extend(part.unjudged);
        self.errors.extend(part.errors);
    }

    /// Joins what several legs, jobs or includes gave for one place, and puts all in order.
    fn tidy(&mut self) {
        let mut steps = IndexMap::new();
        for step in self.steps.drain(..).filter(|step| !step.text.trim().is_empty()) {
            match steps.entry((step.spot.key(), step.text.to_string(), step.language())) {
                Vacant(entry) => drop(entry.insert(step)),
                Occupied(mut entry) => {
                    let first = entry.get_mut();
                    first.tolerated = first.tolerated.and(step.tolerated);
                    first.image = first.image.and(step.image);
                    for leg in step.legs {
                        if first.legs.iter().all(|known| known.start != leg.start) {
                            first.legs.push(leg);
                        }
                    }
                }
            }
        }
        steps.sort_by(|a, _, b, _| a.0.cmp(&b.0));
        self.steps = steps.into_values().collect();
        let scripts = self.steps.iter().enumerate().filter(|(_, step)| step.host == Host::Script);
        self.scripts = scripts.map(|(index, step)| (step.spot.file.path.clone(), index)).collect();

        self.unjudged.sort_by_cached_key(|unjudged| (unjudged.spot.key(), unjudged.why.clone()));
        self.unjudged.dedup_by(|a, b| a.spot.key() == b.spot.key() && a.why == b.why);
        self.files.sort_by(|a, b| a.name.cmp(&b.name));
        self.files.dedup_by(|a, b| a.path == b.path);
        let mut seen = HashSet::new();
        self.errors.retain(|error| seen.insert(error.to_string()));
        self.ignores = self.files.iter().flat_map(ignores::read).collect();
    }
}
