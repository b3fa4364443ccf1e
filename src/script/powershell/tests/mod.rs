//! Tests on the real pwsh. One process serves each table, since a start takes long.

mod constructs;
mod harmless;
mod mending;
mod random;
mod reading;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

use crate::script::{Goal, Script, Skeleton, SyntaxError};

/// As much of the probe as a skeleton uses. A test's executable cannot be the probe.
const PROBE: &str = "#!/bin/sh\n[ \"$2\" = --out ] && echo \"$3\"\nexit \"$1\"\n";

fn pwsh(folder: &Path, file: &str) -> String {
    let shell = which::which("pwsh").unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let command = duct::cmd!(&shell, "-NoProfile", "-NonInteractive", "-File", file);
    command.dir(folder).env("PATH", path).env("EXITPROOF_SHELL", shell).stdin_null().read().unwrap()
}

fn parse(texts: &[&str], goal: Goal) -> Vec<Result<Script, SyntaxError>> {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("parse.ps1"), super::PARSER).unwrap();
    fs::write(folder.path().join("request.json"), super::request(texts)).unwrap();
    pwsh(folder.path(), "parse.ps1");
    let answer = fs::read_to_string(folder.path().join("answer.json")).unwrap();
    super::scripts(texts, &answer, goal).unwrap()
}

fn read(texts: &[&str], goal: Goal) -> Vec<Script> {
    let scripts = parse(texts, goal).into_iter().zip(texts);
    scripts.map(|(script, text)| script.unwrap_or_else(|e| panic!("{text}: {e:?}"))).collect()
}

/// What GitHub Actions puts around a step.
fn as_github(text: &str) -> String {
    format!(
        "$ErrorActionPreference = 'stop'\n{text}\nif (Test-Path variable:LASTEXITCODE) {{ exit $LASTEXITCODE }}"
    )
}

/// Runs to be made in one folder.
struct Bench {
    folder: TempDir,
    runs: Vec<String>,
}

#[derive(Debug, PartialEq)]
struct Ran {
    /// `ok`, `threw` or `exit N`.
    ending: String,
    events: Vec<String>,
}

impl Bench {
    fn new() -> Self {
        let bench = Self { folder: TempDir::new().unwrap(), runs: Vec::new() };
        bench.write("exitwith", PROBE);
        bench.write("driver.ps1", include_str!("driver.ps1"));
        bench
    }

    fn write(&self, name: &str, content: &str) {
        let path = self.folder.path().join(name);
        fs::write(&path, content).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// `settings` are the protocol's call, pass, fault and flips, between bars.
    fn add(&mut self, text: &str, settings: &str) {
        let name = format!("run{}.ps1", self.runs.len());
        self.write(&name, text);
        self.runs.push(format!("{name}|{settings}"));
    }

    fn add_skeleton(&mut self, skeleton: &Skeleton, launch: fn(&str) -> String, settings: &str) {
        assert!(
            skeleton.text.is_ascii() && !skeleton.text.contains(['"', '\n']),
            "{}",
            skeleton.text
        );
        skeleton.files.iter().for_each(|(name, content)| self.write(name, content));
        self.add(&launch(&skeleton.text), settings);
    }

    fn run(&self) -> Vec<Ran> {
        self.write("runs.txt", &self.runs.join("\n"));
        let ran = |line: &str| {
            let (ending, events) = line.split_once('|')?;
            let events = events.split_terminator(',').map(str::to_owned).collect();
            Some(Ran { ending: ending.to_owned(), events })
        };
        let all: Vec<_> = pwsh(self.folder.path(), "driver.ps1").lines().filter_map(ran).collect();
        assert_eq!(all.len(), self.runs.len(), "a run ended the driver");
        all
    }
}
