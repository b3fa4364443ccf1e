//! Each test saves small files in a scratch folder, and reads them as the audit does.

mod edits;
mod hosts;
mod limits;
mod scripts;

use std::fs;

use tempfile::TempDir;

use super::leg::Leg;
use super::{Read, repository};

const WORKFLOW: &str = ".github/workflows/ci.yml";

fn saved(files: &[(&str, impl AsRef<[u8]>)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join(".git")).unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

fn read(files: &[(&str, impl AsRef<[u8]>)]) -> Read {
    repository(&[saved(files).path().to_owned()])
}

/// A workflow with one job, from the job's keys and one step's.
fn workflow(job: &str, step: &str) -> String {
    format!("on: push\njobs:\n  j:\n    {job}\n    steps:\n      - {step}\n")
}

fn start(leg: &Leg) -> String {
    // Every start that a reader gives must have a launch.
    leg.start.launch();
    let flags: String = leg.start.flags.iter().map(|flag| format!(" {flag:?}")).collect();
    format!("{} {}{flags}", leg.start.shell, leg.start.via)
}

/// One line for each leg, each unjudged step and each error.
fn summary(read: &Read) -> Vec<String> {
    let legs = read.steps.iter().flat_map(|step| {
        let tolerated = step.tolerated.map(|key| format!(" ({key})")).unwrap_or_default();
        step.legs.iter().map(move |leg| format!("{}{tolerated}: {}", start(leg), &*step.text))
    });
    let unjudged = read.unjudged.iter().map(|unjudged| unjudged.why.clone());
    legs.chain(unjudged).chain(read.errors.iter().map(ToString::to_string)).collect()
}
