//! Replaces files whole or not at all.
//!
//! A command that reads a file in order to write it again holds a [`Lock`] from the one to the
//! other. A file is never left half written, and no file of our own stays beside it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use tempfile::TempPath;

use crate::error::{Error, Result};

/// How long a lock is waited for. No cell runs while one is held, so this is ample.
const PATIENCE: Duration = Duration::from_secs(60);

/// Keeps every other exitproof from updating files in some folders, until it is dropped.
pub struct Lock {
    _held: Vec<File>,
}

impl Lock {
    /// Locks the folders of `files`. A lock on a file itself would not outlast its replacement.
    pub fn for_files<'a>(files: impl IntoIterator<Item = &'a Path>) -> Result<Self> {
        // Everyone takes them in one order, so that no two runs wait for each other.
        let mut folders = BTreeSet::new();
        for file in files {
            let target = target(file).map_err(|cause| Error::io("write", file, cause))?;
            folders.insert(folder_of(&target).to_owned());
        }
        let held = folders.iter().map(|folder| wait_for(folder));
        Ok(Self { _held: held.collect::<Result<_>>()? })
    }
}

fn wait_for(folder: &Path) -> Result<File> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        match try_lock(folder) {
            Ok(held) => return Ok(held),
            Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {
                thread::sleep(Duration::from_millis(10));
            }
            Err(cause) => return Err(Error::io("lock", folder, cause)),
        }
    }
    Err(Error::io("write to", folder, "another program has locked it, or it is not writable"))
}

#[cfg(unix)]
fn try_lock(folder: &Path) -> io::Result<File> {
    let folder = File::open(folder)?;
    folder.try_lock()?;
    Ok(folder)
}

/// Windows cannot lock a folder, but it can open a file for one process and delete it after.
#[cfg(windows)]
fn try_lock(folder: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;

    use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};

    const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;

    let mut options = File::options();
    options.write(true).create(true).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    options.open(folder.join(".exitproof-lock")).map_err(|cause| {
        // Access is denied while the last holder's file is being deleted.
        match cause.raw_os_error().map(i32::cast_unsigned) {
            Some(ERROR_SHARING_VIOLATION | ERROR_ACCESS_DENIED) => io::ErrorKind::WouldBlock.into(),
            _ => cause,
        }
    })
}

pub fn bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    // A device or a pipe must not be replaced by a file.
    let written = if fs::metadata(path).is_ok_and(|old| !old.is_file()) {
        fs::write(path, bytes)
    } else {
        Staged::new(path, bytes).and_then(Staged::commit)
    };
    written.map_err(|cause| Error::io("write", path, cause))
}

/// Replaces every file, or else none.
pub fn all(files: &[(PathBuf, Vec<u8>)]) -> Result<()> {
    // A full disk or a read-only file shows here, before anything has changed.
    let mut staged = Vec::new();
    for (path, bytes) in files {
        let failed = |cause| Error::io("write", path, cause);
        let new = Staged::new(path, bytes).map_err(failed)?;
        staged.push((path.as_path(), new, Undo::new(path).map_err(failed)?));
    }
    commit_all(staged)
}

fn commit_all(staged: Vec<(&Path, Staged, Undo)>) -> Result<()> {
    let mut done = Vec::new();
    for (path, new, undo) in staged {
        // This can still fail: on Windows, for one, while another program has the file open.
        if let Err(cause) = new.commit() {
            let error = Error::io("write", path, cause);
            return Err(match done.into_iter().map(Undo::apply).fold(Ok(()), io::Result::and) {
                Ok(()) => error,
                Err(cause) => error.help(format!("an earlier file could not be put back: {cause}")),
            });
        }
        done.push(undo);
    }
    Ok(())
}

/// A file's next content, written beside it.
struct Staged {
    content: TempPath,
    target: PathBuf,
}

impl Staged {
    fn new(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        let target = target(path)?;
        // Created like any other file, where tempfile's own would be private to the user.
        let mut new = tempfile::Builder::new()
            .prefix(".exitproof-")
            .make_in(folder_of(&target), |path| File::create_new(path))?;
        if let Ok(old) = fs::metadata(&target) {
            if !old.is_file() {
                return Err(io::Error::other("it is not a file"));
            }
            if old.permissions().readonly() {
                return Err(io::Error::other("it is read-only"));
            }
            new.as_file().set_permissions(old.permissions())?;
        }
        new.as_file_mut().write_all(bytes)?;
        new.as_file().sync_all()?;
        Ok(Self { content: new.into_temp_path(), target })
    }

    fn commit(self) -> io::Result<()> {
        self.content.persist(&self.target).map_err(|failed| failed.error)
    }
}

/// How to take back the replacement of a file.
enum Undo {
    Restore(PathBuf, Vec<u8>),
    Remove(PathBuf),
}

impl Undo {
    fn new(path: &Path) -> io::Result<Self> {
        match fs::read(path) {
            Ok(old) => Ok(Self::Restore(path.to_owned(), old)),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                Ok(Self::Remove(path.to_owned()))
            }
            Err(cause) => Err(cause),
        }
    }

    fn apply(self) -> io::Result<()> {
        match self {
            Self::Restore(path, old) => Staged::new(&path, &old)?.commit(),
            Self::Remove(path) => fs::remove_file(path),
        }
    }
}

/// The file that a write to `path` replaces, so that a link stays a link.
fn target(path: &Path) -> io::Result<PathBuf> {
    if path.exists() {
        return path.canonicalize();
    }
    let path = std::path::absolute(path)?;
    Ok(folder_of(&path).canonicalize()?.join(path.file_name().unwrap_or_default()))
}

fn folder_of(absolute: &Path) -> &Path {
    absolute.parent().unwrap_or(absolute)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replacement_that_fails_takes_back_the_earlier_ones() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["old", "new", "last"].map(|name| folder.path().join(name));
        fs::write(&paths[0], "before").unwrap();
        let staged = paths.each_ref().map(|path| {
            (path.as_path(), Staged::new(path, b"after").unwrap(), Undo::new(path).unwrap())
        });
        fs::remove_file(&staged[2].1.content).unwrap();

        assert!(commit_all(staged.into()).is_err());
        assert_eq!(fs::read_to_string(&paths[0]).unwrap(), "before");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
