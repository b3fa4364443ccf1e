//! A process that runs only exitproof's own code, in a bare folder to which the OS confines it.

use std::collections::BTreeMap;
use std::time::Duration;

use super::HANG;
use crate::error::{Error, Result};
use crate::launch::invocation::{Invocation, RunOptions};
use crate::process::{Finished, Streams};
use crate::workspace::confine;
use crate::workspace::folder::Folder;
use crate::workspace::scratch::Scratch;

pub struct Errand<'a> {
    pub invocation: &'a Invocation,
    pub files: &'a [(String, String)],
    pub env: BTreeMap<String, String>,
    pub timeout: Duration,
}

impl Errand<'_> {
    /// Gives how it ended, and what it wrote to the file `result`.
    pub fn run(&self, scratch: &Scratch, result: &str) -> Result<(Finished, String)> {
        let folder = self.folder(scratch, result)?;
        let (finished, _) =
            self.confined(scratch, &folder, |options| self.invocation.run(&folder, options))?;
        let written = std::fs::read(folder.path().join(result));
        let written = written.map_err(|cause| Error::io("read", result.as_ref(), cause))?;
        Ok((finished, String::from_utf8_lossy(&written).into_owned()))
    }

    /// A folder with its files, and with the empty file `result`.
    pub fn folder<'s>(&self, scratch: &'s Scratch, result: &str) -> Result<Folder<'s>> {
        let mut folder = Folder::new(scratch)?;
        folder.bare_environment()?;
        folder.fill(self.files.iter().map(|(name, text)| (&**name, text.as_bytes(), false)))?;
        folder.write(result, b"", false)?;
        Ok(folder)
    }

    pub fn confined<T: Send>(
        &self,
        scratch: &Scratch,
        folder: &Folder<'_>,
        start: impl FnOnce(RunOptions<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        let options = RunOptions {
            program: &self.invocation.locate(scratch),
            dir: folder.path(),
            env: &self.env,
            timeout: self.timeout,
            // A background job may reach its call after the shell has ended.
            streams: Streams { linger: HANG, ..Streams::default() },
        };
        if confine::is_available() {
            confine::within(folder, || start(options))?
        } else {
            start(options)
        }
    }
}
