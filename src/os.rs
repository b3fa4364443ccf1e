//! Operating systems, as rules and records name them.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Os {
    #[serde(alias = "Linux")]
    Linux,
    #[serde(alias = "macOS")]
    Macos,
    #[serde(alias = "Windows")]
    Windows,
    /// In a matrix, everything but Windows. In a record, a Unix other than Linux and macOS.
    #[serde(alias = "Unix")]
    Unix,
}

impl Os {
    pub const CURRENT: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "linux") {
        Self::Linux
    } else if cfg!(target_os = "macos") {
        Self::Macos
    } else {
        Self::Unix
    };

    pub fn covers(self, other: Self) -> bool {
        self == other || (self == Self::Unix && other != Self::Windows)
    }
}

impl fmt::Display for Os {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
