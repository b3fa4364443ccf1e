//! A shell, as data.

use serde::Deserialize;

use super::de::{List, Located};
use crate::os::Os;

/// How to find a shell and tell that it is real.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Shell {
    /// Its name in cases and on the command line. It replaces an earlier shell of this name.
    pub name: Located<String>,
    /// The language that it reads. A new word makes a new dialect.
    pub dialect: String,
    /// The programs to look for on PATH. The default is the name.
    #[serde(default)]
    pub programs: List<String>,
    /// What fills `{args}` in a via: the arguments that keep profiles out.
    #[serde(default)]
    pub args: Vec<String>,
    /// A text for the via `command` that prints the version and exits with `{code}`.
    pub version: Located<String>,
    /// The systems on which it exists. The default is all.
    #[serde(default)]
    pub os: List<Os>,
    /// The version whose cited values reports show when no record observed this shell.
    pub cited: Option<String>,
    /// The newest version of which the catalogue has a record. A cell that fails on a newer
    /// build says so.
    pub recorded: Option<String>,
    /// What differs on Windows.
    #[serde(default)]
    pub windows: OnWindows,

    /// It is not built in, so its versions may have any shape.
    #[serde(skip)]
    pub is_users_own: bool,
}

/// In paths, `%NAME%` is an environment variable, or a registry value such as `%HKLM\Key\Value%`.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct OnWindows {
    /// Replaces `args`.
    pub args: Option<Vec<String>>,
    /// Its name on Windows. Reports show cited values under it until a record observes it there.
    pub cited: Option<String>,
    /// Where to look before PATH.
    pub paths: Vec<String>,
    /// Folders whose program of this name is something else.
    pub avoid: Vec<String>,
    /// Whether Wine has an imitation of it, which must not be taken for the real one.
    pub imitated_by_wine: bool,
}

impl Shell {
    pub fn runs_on(&self, os: Os) -> bool {
        self.os.admits(|own| own.covers(os))
    }

    pub fn args_on(&self, os: Os) -> &[String] {
        self.windows.args.as_ref().filter(|_| os == Os::Windows).unwrap_or(&self.args)
    }
}
