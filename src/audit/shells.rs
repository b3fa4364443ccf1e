//! The builds on which skeletons run. Only a shell that some step needs is started.

use crate::error::{Error, Result};
use crate::launch::build::Build;
use crate::matrix::Matrix;
use crate::matrix::shell::Shell;
use crate::plan::candidate::{self, Candidate};
use crate::plan::selection::Named;
use crate::workspace::scratch::Scratch;

/// What runs a step where its own shell is absent.
const STAND_INS: [(&str, &str); 4] =
    [("powershell", "pwsh"), ("sh", "bash"), ("dash", "sh"), ("busybox", "sh")];

pub struct Shells<'m> {
    /// Those that the user named come first, and so take the place of those on PATH.
    candidates: Vec<Candidate<'m>>,
    scratch: &'m Scratch,
}

#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub shell: &'a Shell,
    pub build: &'a Build,
}

impl<'m> Shells<'m> {
    pub fn new(matrix: &'m Matrix, named: &[Named], scratch: &'m Scratch) -> Result<Self> {
        let mut candidates =
            if named.is_empty() { Vec::new() } else { candidate::list(matrix, named)? };
        candidates.iter().try_for_each(|named| named.require(scratch))?;
        candidates.extend(candidate::list(matrix, &[])?);
        Ok(Self { candidates, scratch })
    }

    /// The shell `name`, or what stands in for it. The error says how to get it.
    pub fn find(&self, name: &str) -> Result<Found<'_>> {
        let candidate = self.candidates.iter().find(|candidate| *candidate.shell.name == name);
        let candidate = candidate.expect("readers name built-in shells");
        candidate.require(self.scratch)?;
        let why = match candidate.build(self.scratch) {
            Ok(build) => return Ok(Found { shell: candidate.shell, build }),
            Err(why) => why,
        };
        if let Some((_, other)) = STAND_INS.iter().find(|(absent, _)| *absent == name) {
            return self.find(other);
        }
        let how = match name {
            "pwsh" => "install PowerShell from https://aka.ms/powershell".to_owned(),
            "bash" if cfg!(windows) => {
                "install Git for Windows from https://gitforwindows.org".to_owned()
            }
            _ => format!("install {name} with your system's package manager"),
        };
        Err(Error::new(format!("some steps need the shell {name}: {why}"))
            .help(format!("{how}, or give its path with --shell {name}=PATH")))
    }
}

impl Found<'_> {
    /// "run on pwsh 7.6.6, which stands in for powershell".
    pub fn about(self, wanted: &str) -> String {
        let (name, version) = (&*self.shell.name, &self.build.version.text);
        match wanted {
            _ if name == wanted => format!("run on {name} {version}"),
            "powershell" => format!("run on {name} {version}, which stands in for 5.1"),
            _ => format!("run on {name} {version}, which stands in for {wanted}"),
        }
    }
}
