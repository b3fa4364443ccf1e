//! A case: one scenario, with a text for each dialect that can express it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use super::copy::Copied;
use super::de::{List, Located, Names, Seconds, ShortOrFull};
use super::rule::{Expect, Printed, Rule};
use super::shell::Shell;
use crate::os::Os;
use crate::outcome::Code;

/// The `cure` of a trap for which none is known.
pub const NO_CURE: &str = "none";

/// One scenario. It makes a cell for each of its shells and vias.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// Its name, unique in the matrix.
    pub id: Located<String>,
    /// What happens and why, in a sentence.
    pub about: Option<String>,
    /// The code that its author means the caller to see. Any other is marked as a loss.
    pub intent: Option<Code>,
    /// The id of the case that shows the fix, or "none" if no fix is known.
    pub cure: Option<Located<String>>,
    /// Where this behaviour is documented or reported.
    pub source: Option<String>,
    /// The shells that run it. The default is every shell for which it has a text.
    #[serde(default)]
    pub shells: Names,
    /// How the text reaches the shell. The default is "command".
    #[serde(default)]
    pub via: Names,
    /// The systems on which it runs. The default is all.
    #[serde(default)]
    pub os: List<Os>,
    /// The text for every shell, or a table of texts by dialect or shell.
    pub run: ShortOrFull<String, BTreeMap<String, String>>,
    /// A code, or a list of rules. A cell that no rule covers is unverified.
    #[serde(default)]
    pub expect: Expect,
    /// Whether `exitwith` or a stub must run (true) or must not (false).
    /// The default is true if the text names `exitwith` or the case has stubs.
    /// Unless it is false, each stub whose code is not 0 must run.
    pub probe: Option<bool>,
    /// Stubs that must not run.
    #[serde(default)]
    pub unreached: Names,
    /// Claims about standard output.
    pub stdout: Option<Box<Printed>>,
    /// Claims about standard error.
    pub stderr: Option<Box<Printed>>,
    /// Seconds after which a cell fails. The default is 60, or 120 on Windows.
    pub timeout: Option<Seconds>,
    /// Programs that must be on PATH. Without them its cells are skipped.
    #[serde(default)]
    pub needs: Names,
    /// Files to write in the cell's folder, byte for byte and without the execute bit.
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// Files or folders to copy in, relative to this file. Each keeps its path, less any `../`.
    #[serde(default)]
    pub copy: Names,
    /// Stand-ins for programs, by name or relative path, each with the code that it exits with.
    #[serde(default)]
    pub stubs: BTreeMap<String, Code>,
    /// Environment variables to set.
    #[serde(default)]
    pub env: BTreeMap<String, String>,

    /// It has a `source`, and stands in a file of measurements, which is no place for a typo.
    #[serde(skip)]
    pub is_documented: bool,
    /// `via` with its groups and aliases still in it.
    #[serde(skip)]
    pub vias_as_written: Vec<String>,
    /// Index of the file in which the case stands.
    #[serde(skip)]
    pub file: usize,
    /// `expect`, then the rules of any overrides.
    #[serde(skip)]
    pub rules: Vec<Located<Rule>>,
    /// What `copy` named.
    #[serde(skip)]
    pub copied: Vec<Arc<Copied>>,
}

/// More rules for a case that another file defines.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Override {
    /// The id of the case.
    pub id: Located<String>,
    /// Rules that come after the case's own.
    pub expect: Expect,
}

impl Case {
    /// A case that gives `text` to every shell, with every other key left out.
    pub fn new(id: &str, text: &str) -> Self {
        Self {
            id: id.to_owned().into(),
            run: ShortOrFull::Short(text.to_owned()),
            ..Self::default()
        }
    }

    /// The text that `shell` runs on `os`, if the case is for it at all.
    pub fn text_for(&self, shell: &Shell, os: Os) -> Option<&str> {
        if !self.shells.admits(|name| *name == *shell.name) || !self.os.admits(|own| own.covers(os))
        {
            return None;
        }
        match &self.run {
            ShortOrFull::Short(text) => Some(text),
            ShortOrFull::Full(texts) => {
                texts.get(&*shell.name).or(texts.get(&shell.dialect)).map(String::as_str)
            }
        }
    }

    /// Each text with its dialect or shell, or with "all".
    pub fn texts(&self) -> Vec<(&str, &str)> {
        match &self.run {
            ShortOrFull::Short(text) => vec![("all", text)],
            ShortOrFull::Full(texts) => texts.iter().map(|(key, text)| (&**key, &**text)).collect(),
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = (&str, &[u8], bool)> {
        super::copy::inputs(&self.copied, &self.files)
    }
}
