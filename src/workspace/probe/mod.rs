//! The probe, `exitwith`: how it gets into a cell, and how the running executable serves as it.

pub(super) mod program;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs, io};

pub use self::program::{CELL, NAME};
pub use super::stand_in::Behaviour;
pub use super::trace::TraceEntry;
use crate::process::system;

/// `program.rs` as build.rs compiled it. It is empty where the running executable must serve.
const COMPILED: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/exitwith"));

/// A unit test has no `main` of its own from which to call [`serve_probe`].
static INSTALLED: AtomicBool = AtomicBool::new(cfg!(test) && !COMPILED.is_empty());

pub fn is_installed() -> bool {
    INSTALLED.load(Ordering::Relaxed)
}

/// Acts as the probe and exits, if this process was started under the probe's name.
///
/// On Windows every cell's `exitwith` is a copy of the running executable, so a program that calls
/// [`Run::start`] calls this first in its `main`. [`test_main`] does so itself.
///
/// [`Run::start`]: crate::Run::start
/// [`test_main`]: crate::test_main
pub fn serve_probe() {
    let started_as = PathBuf::from(env::args_os().next().unwrap_or_default());
    if program_name(&started_as) == NAME || program::is_stand_in() {
        program::run();
    }
    INSTALLED.store(true, Ordering::Relaxed);
}

/// A program's name as a shell would find it.
pub fn program_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = if cfg!(windows) { name.to_lowercase() } else { name.into_owned() };
    name.strip_suffix(env::consts::EXE_SUFFIX).unwrap_or(&name).to_owned()
}

/// Where the probe is in the folder `bin`.
pub(super) fn path_in(bin: &Path) -> PathBuf {
    bin.join(NAME).with_extension(env::consts::EXE_EXTENSION)
}

/// Makes the folder `bin`, with a probe that shares nothing with any other file.
pub(super) fn install(bin: &Path) -> io::Result<()> {
    fs::create_dir(bin)?;
    if COMPILED.is_empty() {
        return system::write_executable(&path_in(bin), &fs::read(env::current_exe()?)?);
    }
    system::write_executable(&path_in(bin), COMPILED)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::program::{fields, line, parse_code};
    use crate::outcome::Code;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_fields_fit_in_one_line(given in prop::collection::vec("[%ptn\t\n\r 한]{0,6}", 1..5)) {
            let line = line(given.iter().map(String::as_str));
            let (line, rest) = line.split_once('\n').unwrap();
            prop_assert_eq!((fields(line), rest), (given, ""));
        }

        #[test]
        fn the_probe_reads_a_code_as_a_matrix_does(text in " ?(-|0x|0X)?[0-9]{0,11}[fF]?") {
            prop_assert_eq!(parse_code(&text).map(Code), text.parse().ok());
        }
    }
}
