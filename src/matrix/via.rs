//! A way for text to reach a shell, as data.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::de::{List, Located, Names};
use super::selector::Selector;
use super::shell::Shell;
use super::template::Template;
use crate::os::Os;

/// The via of a case that names none, and of the text that identifies a build.
pub const COMMAND: &str = "command";

/// How text reaches a shell: directly, or through a host's wrapper.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Via {
    /// Its name. An entry with the name of an earlier via adds launches to that one.
    pub name: Located<String>,
    /// Other names for it. Several vias may share one, which then names them all.
    #[serde(default)]
    pub aliases: List<String>,
    /// What it is, in a sentence.
    pub about: Option<String>,
    /// Where the host's way of launching is shown.
    pub source: Option<String>,
    /// How each shell is started. A later launch overrides an earlier one.
    pub launch: Vec<Located<Launch>>,
}

/// How a via starts the shells that it selects.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Launch {
    /// Selects by dialect.
    #[serde(default)]
    pub dialect: Names,
    /// Selects by shell.
    #[serde(default)]
    pub shell: Names,
    /// Selects by operating system.
    #[serde(default)]
    pub os: List<Os>,
    /// The column's heading, such as `-Command`. The default is the via's name.
    pub label: Option<String>,
    /// The program, as `{shell}` or a name on PATH, and its arguments.
    pub argv: List<Template>,
    /// Windows only: the end of the command line, passed with no further quoting.
    pub raw: Option<Template>,
    /// Files to write in the cell's folder.
    #[serde(default)]
    pub files: BTreeMap<String, Template>,
    /// What the program reads from standard input. The default is nothing.
    pub stdin: Option<Template>,
}

impl Via {
    pub fn launch_for(&self, shell: &Shell, os: Os) -> Option<&Launch> {
        let mut launches = self.launch.iter().rev().map(|launch| &launch.value);
        launches.find(|Launch { dialect, shell: name, os: systems, .. }| {
            Selector { dialect, shell: name, os: systems }.selects(shell, os)
        })
    }
}

impl Launch {
    pub fn templates(&self) -> impl Iterator<Item = &Template> {
        self.argv.iter().chain(&self.raw).chain(self.files.values()).chain(&self.stdin)
    }
}
