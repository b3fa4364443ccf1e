//! What is wrong with a settings file, and how much of it is lost.

use std::fmt;

use crate::agent::schema::Mismatch;

#[derive(Clone, Debug)]
pub struct Flaw {
    pub file: String,
    pub defect: Defect,
    pub loss: Loss,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    /// The agent ignores the whole file.
    File,
    /// It drops the hooks at that place.
    Hooks,
}

#[derive(Clone, Debug)]
pub enum Defect {
    BigEndian,
    /// The parser's message.
    Syntax(String),
    /// `place` is empty for the top of the file.
    Mismatch {
        place: String,
        mismatch: Mismatch,
    },
    HooksNoObject,
    /// It keeps a plugin's file from being loaded.
    Plugin(Box<Defect>),
    /// The key keeps this many hooks, of any file, from running.
    SwitchedOff {
        key: &'static str,
        count: usize,
    },
    EventNoList(String),
    EventOutsideHooks(String),
    UnknownEvent {
        name: String,
        near: Option<String>,
    },
    /// A key that seems to hold a guard, where none can stand.
    Stray(String),
    Other(super::Quirk),
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, defect, loss } = self;
        match (loss, defect) {
            (Loss::File, _) => write!(f, "the host ignores all of {file}: {defect}"),
            (_, Defect::Mismatch { .. } | Defect::EventNoList(_)) => {
                write!(f, "{file}: {defect}, so that hook never runs")
            }
            _ => write!(f, "{file}: {defect}"),
        }
    }
}

impl fmt::Display for Defect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::BigEndian => f.write_str("it is saved as big-endian UTF-16"),
            Self::Syntax(cause) => write!(f, "it is not strict JSON: {cause}"),
            Self::Mismatch { place, mismatch } if place.is_empty() => mismatch.fmt(f),
            Self::Mismatch { place, mismatch } => write!(f, "in {place}, {mismatch}"),
            Self::Other(quirk) => quirk.fmt(f),
            Self::Plugin(defect) => write!(f, "the host takes no hooks from it: {defect}"),
            Self::SwitchedOff { key, count } => {
                write!(f, "`{key}` switches off {}", crate::text::count(*count, "hook"))
            }
            Self::HooksNoObject => f.write_str("`hooks` must be an object of events"),
            Self::EventNoList(event) => write!(f, "hooks.{event} must be a list"),
            Self::EventOutsideHooks(event) => {
                write!(f, "`{event}` is ignored, because it is not inside `hooks`")
            }
            Self::UnknownEvent { name, near } => {
                write!(f, "the event `{name}` is unknown, so its hooks never run")?;
                near.iter().try_for_each(|near| write!(f, ": did you mean {near}?"))
            }
            Self::Stray(key) => {
                let place = r#"{"hooks": {EVENT: [{"hooks": [...]}]}}"#;
                write!(f, "`{key}` stands outside its place, which is {place}")
            }
        }
    }
}
