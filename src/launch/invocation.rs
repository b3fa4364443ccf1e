//! The command line, files and input by which a text reaches a shell.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::stubs::Question;
use crate::error::{Error, Result};
use crate::matrix::template::{Hole, Template, Values};
use crate::matrix::via::Launch;
use crate::process::dialogue::Dialogue;
use crate::process::{Attempt, Finished, Inherited, Job, Streams};
use crate::workspace::folder::Folder;
use crate::workspace::probe::TraceEntry;
use crate::workspace::scratch::Scratch;

/// The path of the shell under test, for a case that starts it again.
const SHELL: &str = "EXITPROOF_SHELL";

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Invocation {
    /// The shell's path, or the name of the program that starts it.
    pub program: String,
    pub args: Vec<String>,
    pub raw: Option<String>,
    pub files: Vec<(String, String)>,
    pub stdin: Option<String>,
    /// What the shell must be asked first, if the text relies on stubs.
    pub stubs: Option<Question>,
    shell: String,
}

/// What an invocation is run with.
pub struct RunOptions<'a> {
    /// Where its program is.
    pub program: &'a Path,
    pub dir: &'a Path,
    pub env: &'a BTreeMap<String, String>,
    pub timeout: Duration,
    pub streams: Streams,
}

impl Invocation {
    /// Pure, so that what Windows will be given can be tested anywhere.
    pub fn new(launch: &Launch, values: Values<'_>) -> Result<Self> {
        let fill = |template: &Template| {
            template.fill(values).map_err(|why| {
                Error::new(format!("this via cannot pass the text unchanged: {why}"))
            })
        };
        let mut argv = Vec::new();
        for template in launch.argv.iter() {
            if template.is(Hole::Args) {
                argv.extend_from_slice(values.args);
            } else {
                argv.push(fill(template)?);
            }
        }
        let files = launch.files.iter().map(|(name, content)| Ok((name.clone(), fill(content)?)));
        let mut argv = argv.into_iter();
        Ok(Self {
            program: argv.next().unwrap_or_default(),
            args: argv.collect(),
            raw: launch.raw.as_ref().map(fill).transpose()?,
            files: files.collect::<Result<_>>()?,
            stdin: launch.stdin.as_ref().map(fill).transpose()?,
            stubs: None,
            shell: values.shell.to_owned(),
        })
    }

    /// A program started with no shell around it.
    pub fn direct(program: String, args: Vec<String>) -> Self {
        Self {
            shell: program.clone(),
            program,
            args,
            raw: None,
            files: Vec::new(),
            stdin: None,
            stubs: None,
        }
    }

    /// Where its program is: the shell, or on PATH the one that starts the shell.
    pub fn locate(&self, scratch: &Scratch) -> PathBuf {
        let launcher = if self.starts_shell() { None } else { scratch.which(&self.program) };
        launcher.unwrap_or_else(|| PathBuf::from(&self.program))
    }

    pub fn starts_shell(&self) -> bool {
        self.program == self.shell
    }

    pub fn run(
        &self,
        folder: &Folder<'_>,
        setting: RunOptions<'_>,
    ) -> Result<(Finished, Vec<TraceEntry>)> {
        folder.run(self.prepare(folder, setting)?)
    }

    /// As [`Self::run`], for a caller to whom a program that cannot start is a result.
    pub fn attempt(
        &self,
        folder: &Folder<'_>,
        setting: RunOptions<'_>,
    ) -> Result<Attempt<(Finished, Vec<TraceEntry>)>> {
        folder.attempt(self.prepare(folder, setting)?)
    }

    /// Starts it, and leaves it running.
    pub fn converse(&self, folder: &Folder<'_>, setting: RunOptions<'_>) -> Result<Dialogue> {
        folder.converse(self.prepare(folder, setting)?)
    }

    /// Writes its files, and gives the process that is left to start.
    fn prepare<'a>(&'a self, folder: &Folder<'_>, setting: RunOptions<'a>) -> Result<Job<'a>> {
        for (name, content) in &self.files {
            if folder.path().join(name).exists() {
                return Err(Error::new(format!("the case and its via both write {name}")));
            }
            folder.write(name, content.as_bytes(), false)?;
        }
        let env = setting.env.iter().map(|(name, value)| (&**name, &**value));
        let env = env.chain([(SHELL, &*self.shell)]);
        Ok(Job {
            program: setting.program,
            args: &self.args,
            raw: self.raw.as_deref(),
            stdin: self.stdin.as_deref(),
            dir: setting.dir,
            inherited: Inherited::default(),
            env: env.map(|(name, value)| (OsStr::new(name), OsStr::new(value))).collect(),
            timeout: setting.timeout,
            streams: setting.streams,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;

    use super::*;
    use crate::matrix::Matrix;
    use crate::os::Os;
    use crate::quote;

    static MATRIX: LazyLock<Matrix> = LazyLock::new(|| Matrix::launchers().unwrap());

    fn on_windows(shell: &str, via: &str, text: &str) -> Result<Invocation> {
        let shell = MATRIX.shell(shell).unwrap();
        let values = Values { shell: r"C:\a b\x.exe", args: shell.args_on(Os::Windows), text };
        Invocation::new(MATRIX.via(via).launch_for(shell, Os::Windows).unwrap(), values)
    }

    const LINE: &str = r#"[a \\"'%$^&한]{1,12}"#;
    const LINES: &str = r#"[a \\"'%$^&\n]{1,12}"#;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn cmd_gets_one_outer_pair_of_quotes(text in LINE) {
            let invocation = on_windows("cmd", "command", &text).unwrap();
            prop_assert_eq!(invocation.args, ["/d", "/s", "/c"]);
            prop_assert_eq!(invocation.raw, Some(format!("\"{text}\"")));
        }

        #[test]
        fn a_batch_file_has_crlf(text in LINES) {
            let script = &on_windows("cmd", "file", &text).unwrap().files[0].1;
            prop_assert_eq!(script, &format!("{text}\n").replace('\n', "\r\n"));
        }

        #[test]
        fn git_bash_gets_its_own_quoting(text in LINES) {
            let invocation = on_windows("bash", "command", &text).unwrap();
            prop_assert_eq!(invocation.raw, Some(quote::msys(&text)));
        }

        #[test]
        fn windows_powershell_gets_a_bom_and_no_policy(text in LINE) {
            let invocation = on_windows("powershell", "file", &text).unwrap();
            prop_assert_eq!(&invocation.files[0].1, &format!("\u{feff}{text}\n"));
            prop_assert_eq!(&invocation.args[2..5], ["-ExecutionPolicy", "Bypass", "-File"]);
        }
    }
}
