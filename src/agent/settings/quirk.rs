//! What agents other than Claude Code refuse in a file, and what stops an agent altogether.

use std::fmt;

use super::{Defect, Flaw, Loss, Source};

#[derive(Clone, Debug)]
pub enum Quirk {
    Bom,
    /// The parser's message.
    Toml(String),
    NoObject,
    Shape {
        place: String,
        cause: String,
    },
    Dropped {
        place: String,
        cause: String,
    },
    MatcherNoText(String),
    /// The key that turns hooks off.
    SwitchNoBoolean(String),
    Version,
    Disabled,
    /// The user's file that says so.
    Untrusted(String),
    Managed,
}

/// A flaw whose harm goes beyond its own file.
#[derive(Clone)]
pub enum Fatal {
    NoStart(Flaw),
    /// No hook runs before a tool call, from any file.
    NoHooks(Flaw),
    /// It is not known whether any hook runs.
    Unclear(Flaw),
}

impl Quirk {
    pub fn dropped(place: &str, cause: &str) -> Defect {
        Self::Dropped { place: place.to_owned(), cause: cause.to_owned() }.into()
    }
}

impl From<Quirk> for Defect {
    fn from(quirk: Quirk) -> Self {
        Self::Other(quirk)
    }
}

impl Fatal {
    pub fn no_start(source: &Source, defect: Defect) -> Self {
        Self::NoStart(Flaw { file: source.name.clone(), defect, loss: Loss::File })
    }
}

impl fmt::Display for Quirk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bom => f.write_str("it starts with a byte order mark: save it as plain UTF-8"),
            Self::Toml(cause) => write!(f, "it is not TOML: {cause}"),
            Self::NoObject => f.write_str("it must hold an object"),
            Self::Shape { place, cause } => write!(f, "in {place}, {cause}"),
            Self::Dropped { place, cause } => write!(f, "{place} never runs: {cause}"),
            Self::MatcherNoText(place) => write!(f, "the matcher of {place} is no text"),
            Self::SwitchNoBoolean(key) => {
                write!(f, "`{key}` must be true or false, without quotes")
            }
            Self::Managed => f.write_str(
                "it is an administrator's file with settings for hooks, which exitproof does not judge",
            ),
            Self::Version => f.write_str("`version` must be the number 1"),
            Self::Disabled => f.write_str("its `disableAllHooks` is true"),
            Self::Untrusted(file) => write!(f, "{file} marks the project as untrusted"),
        }
    }
}

impl fmt::Display for Fatal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoStart(Flaw { file, defect, .. }) => {
                write!(f, "the host will not start with {file}: {defect}")
            }
            Self::Unclear(flaw) => write!(f, "{flaw}, and as it stands it may turn all hooks off"),
            Self::NoHooks(flaw) => write!(f, "{flaw}, so no hook runs before a tool call"),
        }
    }
}
