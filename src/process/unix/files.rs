//! Modes and dates of files on Unix.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::PoisonError;
use std::time::SystemTime;

use rustix::fs::Timespec;

use super::NO_SPAWN;

/// A file's type, mode, owner and group.
pub type Access = [u32; 3];

pub fn access(metadata: &fs::Metadata) -> Access {
    [metadata.mode(), metadata.uid(), metadata.gid()]
}

/// Sets when a file or a folder was last changed.
pub fn set_date(path: &Path, date: SystemTime) -> io::Result<()> {
    let since = date.duration_since(SystemTime::UNIX_EPOCH).map_err(io::Error::other)?;
    let time = Timespec::try_from(since).map_err(io::Error::other)?;
    let times = rustix::fs::Timestamps { last_access: time, last_modification: time };
    Ok(rustix::fs::utimensat(rustix::fs::CWD, path, &times, rustix::fs::AtFlags::empty())?)
}

pub fn write_executable(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A script that a child holds open for writing is "busy" for all.
    let _no_spawn = NO_SPAWN.write().unwrap_or_else(PoisonError::into_inner);
    fs::File::options().write(true).create_new(true).mode(0o755).open(path)?.write_all(bytes)
}

/// Closes a scratch folder to other users, and refuses one in which no script could run.
pub fn prepare_scratch(folder: &Path) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if rustix::fs::statvfs(folder)?.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC) {
        return Err(io::Error::other("it is mounted noexec, so scripts would fail with 126"));
    }
    unlock(folder)
}

/// Gives the owner, and nobody else, full access to a folder.
pub fn unlock(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, fs::Permissions::from_mode(0o700))
}
