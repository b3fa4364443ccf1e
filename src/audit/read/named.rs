//! Reads the files that only a step shows to be Makefiles or scripts: `make -f FILE`, `bash FILE`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::command::{Command, Mode};
use super::file::{File, Spot};
use super::kind::{self, Kind};
use super::step::Step;
use super::walk::{Entry, Loader};
use super::{Read, make, script};
use crate::parallel;
use crate::script::{Language, posix, programs};

/// Reads `makefiles`, and each of the `unread` files that some step runs.
pub fn read(
    mut makefiles: Vec<Arc<File>>,
    mut unread: BTreeMap<PathBuf, &Entry>,
    loader: &Loader,
    read: &mut Read,
) {
    let mut made = Read::default();
    make::read(&makefiles, loader, &mut made);
    let mut pending = files_run_by(read.steps.iter().chain(&made.steps), &unread);
    while !pending.is_empty() {
        let (first, known) = (read.steps.len(), makefiles.len());
        for (kind, path, caller) in pending {
            let Some(entry) = unread.remove(&path) else { continue };
            match loader.load(&entry.path, &entry.root) {
                Ok(file) if kind == Kind::Makefile => makefiles.push(file),
                Ok(file) => {
                    script::read(&file, read);
                    read.files.push(file);
                }
                // An installer is often a script with an archive at its end.
                Err(_) => read.skip(caller, "a file that it runs cannot be read as text"),
            }
        }
        // Makefiles include each other, so they are read together.
        let is_remade = makefiles.len() > known;
        if is_remade {
            made = Read::default();
            make::read(&makefiles, loader, &mut made);
        }
        let recipes = made.steps.iter().filter(|_| is_remade);
        pending = files_run_by(read.steps[first..].iter().chain(recipes), &unread);
    }
    read.take_in(made);
}

/// Each file with what it is run as, and the step that runs it.
fn files_run_by<'s>(
    steps: impl Iterator<Item = &'s Step>,
    unread: &BTreeMap<PathBuf, &Entry>,
) -> Vec<(Kind, PathBuf, Spot)> {
    let of_step = |step: &&Step| -> Vec<_> {
        // A plain call reads the same in PowerShell.
        let commands = posix::commands(&step.text).unwrap_or_default();
        let named = commands.iter().flat_map(|words| {
            let words = programs::unwrap(words).words;
            let texts: Vec<_> = words.iter().map(|word| &*word.text).collect();
            match words[0].program() {
                "make" | "gmake" => makefiles(&texts[1..]),
                _ => Vec::from_iter(script(&texts)),
            }
        });
        let found = named.filter_map(|(kind, path)| {
            let entry = script::file_at(unread, &path, step)?;
            (!kind::is_template(entry)).then(|| (kind, entry.path.clone(), step.spot.clone()))
        });
        found.collect()
    };
    parallel::map(&Vec::from_iter(steps), None, of_step).concat()
}

fn script(words: &[&str]) -> Option<(Kind, String)> {
    let command = Command::parse(words).ok()?;
    let is_script =
        command.mode == Mode::File && command.start("file").language() == Language::Posix;
    Some((Kind::Script, command.rest.into_iter().next().filter(|_| is_script)?))
}

/// The files that make's `arguments` name, from the folder in which make is started.
fn makefiles(arguments: &[&str]) -> Vec<(Kind, String)> {
    let (mut folder, mut files) = (String::new(), Vec::new());
    let mut words = arguments.iter().copied();
    while let Some(word) = words.next() {
        let (option, value) = match word.strip_prefix("--") {
            Some(long) => long.split_once('=').unwrap_or((long, "")),
            None => make::after_switches(word).split_at_checked(1).unwrap_or_default(),
        };
        let mut value = || Some(value).filter(|value| !value.is_empty()).or_else(|| words.next());
        match option {
            "f" | "file" | "makefile" => files.extend(value()),
            "C" | "directory" => folder.extend([value().unwrap_or("."), "/"]),
            _ => {}
        }
    }
    let path =
        |file: &str| if file.starts_with('$') { file.to_owned() } else { folder.clone() + file };
    files.into_iter().map(|file| (Kind::Makefile, path(file))).collect()
}
