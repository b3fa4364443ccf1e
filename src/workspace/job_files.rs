//! The files by which a step changes the rest of its job, as `data/job-files.toml` lists them.

use std::sync::LazyLock;

use serde::Deserialize;

pub static JOB_FILES: LazyLock<JobFiles> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/job-files.toml")).expect("it is built in")
});

/// Each string but a via's is the name of a variable.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct JobFiles {
    pub withheld: Vec<String>,
    pub temporary: Vec<String>,
    pub host: Vec<Host>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Host {
    pub vias: Vec<String>,
    pub files: Vec<String>,
    pub temporary: Vec<String>,
}
