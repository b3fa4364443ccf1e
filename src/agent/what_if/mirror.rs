//! A cheap copy of the file system, in which files can be changed.
//!
//! It starts as links to the real entries, which a confined run can read and not write. A folder
//! is opened, that is, made a real folder of links, only where something in it must change. So
//! the cost does not grow with the size of a project.

use std::collections::VecDeque;
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Component, Path, PathBuf};

use crate::agent::command::is_script;
use crate::process::system;

/// How much of a project is copied, from the top down. The rest stays linked.
const ENTRY_LIMIT: usize = 200;
const SIZE_LIMIT: u64 = 8 * crate::file::MIB;

/// Folders that are large, and that a guard only reads.
const LINKED: [&str; 5] = [".git", ".tools", ".venv", "node_modules", "target"];

pub struct Mirror {
    root: PathBuf,
}

impl Mirror {
    pub fn new(root: PathBuf) -> Self {
        Self { root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where the absolute path `real` is in the mirror.
    pub fn of(&self, real: &Path) -> PathBuf {
        let names = real.components().filter(|part| matches!(part, Component::Normal(_)));
        names.fold(self.root.clone(), |path, name| path.join(name))
    }

    fn is_open(&self, real: &Path) -> bool {
        // Each folder above counts, since through a link this would look at the real one.
        real.ancestors()
            .all(|folder| fs::symlink_metadata(self.of(folder)).is_ok_and(|own| own.is_dir()))
    }

    /// Makes the folder `real` one whose entries can be replaced.
    pub fn open(&self, real: &Path) -> io::Result<()> {
        if self.is_open(real) {
            return Ok(());
        }
        self.make_empty(real)?;
        for entry in entries(real) {
            link(&entry.path(), &self.of(&entry.path()))?;
        }
        Ok(())
    }

    fn make_empty(&self, real: &Path) -> io::Result<()> {
        self.remove(real)?;
        fs::create_dir(self.of(real))
    }

    /// Takes the file or link `real` out of the mirror.
    pub fn remove(&self, real: &Path) -> io::Result<()> {
        if let Some(parent) = real.parent() {
            self.open(parent)?;
        }
        match fs::remove_file(self.of(real)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        }
    }

    /// Gives the file `real` a content of its own.
    pub fn write(&self, real: &Path, bytes: &[u8]) -> io::Result<()> {
        self.remove(real)?;
        self.create(real, bytes)
    }

    fn create(&self, real: &Path, bytes: &[u8]) -> io::Result<()> {
        match which::which(real) {
            Ok(_) => system::write_executable(&self.of(real), bytes),
            Err(_) => io::Write::write_all(&mut fs::File::create_new(self.of(real))?, bytes),
        }
    }

    /// Copies the top of `project`, so that a hook can write there as it does for real. The
    /// folder `first` comes before the others. Call it before anything else is opened.
    pub fn copy(&self, project: &Path, first: &Path) -> io::Result<()> {
        self.make_empty(project)?;
        let canonical = project.canonicalize()?;
        let mut folders = VecDeque::from([project.to_owned()]);
        let mut count = 0;
        let mut size = 0;
        while let Some(folder) = folders.pop_front() {
            for entry in entries(&folder) {
                count += 1;
                let path = entry.path();
                let Ok(metadata) = entry.metadata() else { continue };
                let has_room = count <= ENTRY_LIMIT || path == first;
                if metadata.is_symlink() {
                    let target = path.canonicalize().unwrap_or_else(|_| path.clone());
                    let inside = target.strip_prefix(&canonical).ok().filter(|_| path.exists());
                    let inside = inside.map(|rest| self.of(&project.join(rest)));
                    link(inside.as_ref().unwrap_or(&target), &self.of(&path))?;
                } else if metadata.is_dir() && has_room && self.is_worth_copying(&path) {
                    fs::create_dir(self.of(&path))?;
                    match path.starts_with(first) {
                        true => folders.push_front(path),
                        false => folders.push_back(path),
                    }
                } else if metadata.is_file()
                    && has_room
                    && size + metadata.len() <= SIZE_LIMIT
                    && let Ok(bytes) = fs::read(&path)
                {
                    size += metadata.len();
                    self.create(&path, &bytes)?;
                } else {
                    link(&path, &self.of(&path))?;
                }
            }
            if count > ENTRY_LIMIT {
                // What still waits is empty, and can as well be one link.
                let (kept, linked): (_, VecDeque<_>) =
                    folders.into_iter().partition(|folder| folder == first);
                folders = kept;
                for folder in linked {
                    fs::remove_dir(self.of(&folder))?;
                    link(&folder, &self.of(&folder))?;
                }
            }
        }
        Ok(())
    }

    /// Lets a hook add to the logs in `folder`, which it may well have made in its real run. Their
    /// copies start empty.
    pub fn copy_logs(&self, folder: &Path) -> io::Result<()> {
        let is_log = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy().to_lowercase();
            name.split(['.', '-', '_']).any(|word| word == "log" || word == "logs")
        };
        for path in entries(folder).filter(is_log).map(|entry| entry.path()) {
            let mut files = vec![path.clone()];
            if path.is_dir() && !self.is_open(&path) {
                self.open(&path)?;
                files = entries(&path).take(ENTRY_LIMIT).map(|entry| entry.path()).collect();
            }
            // A script that writes the log is no log.
            files.retain(|file| file.is_file() && which::which(file).is_err() && !is_script(file));
            files.iter().try_for_each(|file| self.write(file, b""))?;
        }
        Ok(())
    }

    fn is_worth_copying(&self, folder: &Path) -> bool {
        let is_linked = LINKED.iter().any(|name| folder.ends_with(name));
        // The temporary folder may be within the project.
        !is_linked && !self.root.starts_with(folder) && entries(folder).nth(ENTRY_LIMIT).is_none()
    }
}

/// The entries of a folder, but for pipes, sockets and devices. One that is unreadable has none.
fn entries(folder: &Path) -> impl Iterator<Item = DirEntry> + use<> {
    let is_plain = |kind: fs::FileType| kind.is_file() || kind.is_dir() || kind.is_symlink();
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(move |entry| entry.file_type().is_ok_and(is_plain))
}

#[cfg(unix)]
fn link(target: &Path, path: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, path)
}

#[cfg(not(unix))]
fn link(_target: &Path, _path: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
