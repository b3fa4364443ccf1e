//! Accepts a shell once it has told its version and returned a code that it was asked for.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use super::invocation::{Invocation, RunOptions};
use crate::error::Error;
use crate::matrix::Matrix;
use crate::matrix::shell::Shell;
use crate::matrix::template::Values;
use crate::matrix::via::COMMAND;
use crate::os::Os;
use crate::outcome::{Code, Outcome};
use crate::process::{self, Attempt, DEFAULT_TIMEOUT, Streams};
use crate::secret;
use crate::text::shorten;
use crate::version::{UNVERSIONED, Version};
use crate::workspace::folder::Folder;
use crate::workspace::scratch::Scratch;

/// One build of a shell, shown to be real.
#[derive(Clone, Debug)]
pub struct Build {
    pub path: String,
    pub version: Version,
}

/// Why a shell has no build.
#[derive(Clone, Debug)]
pub enum Absence {
    NotFound(String),
    /// A program was found, and did not act as that shell.
    Refused(String),
    /// A failure of our own, which says nothing about the shell.
    Unknown(Error),
}

impl fmt::Display for Absence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFound(why) | Self::Refused(why) => f.write_str(why),
            Self::Unknown(error) => error.fmt(f),
        }
    }
}

impl Build {
    /// The build at `path`, or why it is not one of `shell`.
    pub fn identify(
        matrix: &Matrix,
        shell: &Shell,
        path: &Path,
        scratch: &Scratch,
    ) -> Result<Self, Absence> {
        let refused = |why: &str| {
            Absence::Refused(format!("{} is not a working {}: {why}", path.display(), *shell.name))
        };
        if shell.windows.imitated_by_wine && process::under_wine() {
            return Err(refused("it is Wine's imitation"));
        }
        let program = path.to_str().ok_or_else(|| refused("its path is not Unicode"))?;
        let launch = matrix.via(COMMAND).launch_for(shell, Os::CURRENT);
        let launch = launch.ok_or_else(|| refused("the via `command` has no launch for it"))?;

        // The code varies, so that no fixed one passes, and no shell gives it for an error.
        let code = Code(20 + (std::process::id() % 40) as i32);
        let text = &shell.version.replace("{code}", &code.to_string());
        let run = || {
            let values = Values { shell: program, args: shell.args_on(Os::CURRENT), text };
            let folder = Folder::new(scratch)?;
            let (dir, env) = (folder.path(), &BTreeMap::new());
            let setting = RunOptions {
                program: path,
                dir,
                env,
                timeout: DEFAULT_TIMEOUT,
                streams: Streams::default(),
            };
            Invocation::new(launch, values)?.attempt(&folder, setting)
        };
        let finished = match run().map_err(Absence::Unknown)? {
            Attempt::Ran((finished, _)) => finished,
            Attempt::Refused(error) => return Err(refused(&error.to_string())),
        };

        if finished.outcome != Outcome::Exit(code) {
            let mut why = format!("asked to exit {code}, it {}", finished.outcome.phrase());
            let stderr = finished.stderr.text();
            if let Some(line) = secret::mask(&stderr).lines().find(|line| !line.trim().is_empty()) {
                why += &format!(" ({})", shorten(line.trim(), 120));
            }
            return Err(refused(&why));
        }
        match version_in(&secret::mask(&finished.stdout.text())) {
            Some(version) => Ok(Self { path: program.to_owned(), version: Version::new(version) }),
            None => Err(refused("it did not tell its version")),
        }
    }
}

/// The first word with a digit in the last line, which comes after anything that a shim prints.
fn version_in(output: &str) -> Option<&str> {
    let words = output.trim_end().lines().last()?.split_whitespace();
    let mut words = words.map(|word| word.trim_matches(|c: char| !c.is_ascii_alphanumeric()));
    words.find(|word| *word == UNVERSIONED || word.contains(|c: char| c.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case("\r\nMicrosoft Windows [Version 10.0.26100.9711]\r\n", Some("10.0.26100.9711"))]
    #[case("@(#)MIRBSD KSH R59 2023/04/29 +Debian\n", Some("R59"))]
    #[case("shim: using 1 of 2\n7.7.0-preview.2\n", Some("7.7.0-preview.2"))]
    #[case("\n", None)]
    fn reads_the_version(#[case] output: &str, #[case] version: Option<&str>) {
        assert_eq!(super::version_in(output), version);
    }
}
