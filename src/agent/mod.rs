//! Hooks. An [`Agent`] is the rules of one coding agent at one version, and a [`HookContext`] is a
//! project with its settings as that agent sees it.
//!
//! An event selects handlers ([`select`]), each is started as the agent starts it ([`launch`]),
//! and a pure table reads how it ended ([`verdict`]). A `[[hook]]` row and the command line both
//! go through [`check`] and [`judge`]. A hook runs for real only there, once for each input that
//! the user gave, and the tool never does. Every other run is in [`what_if`], where it cannot touch the user's world.

pub mod accident;
#[cfg(feature = "cli")]
mod aside;
pub mod check;
mod command;
mod condition;
mod engine;
pub mod event;
#[cfg(feature = "cli")]
pub mod fix;
mod git_bash;
pub mod judge;
pub mod launch;
pub mod lint;
#[cfg(feature = "cli")]
pub mod live;
mod matcher;
mod note;
mod profile;
#[cfg(feature = "cli")]
pub mod project;
#[cfg(feature = "cli")]
pub mod report;
mod rewrite;
pub mod row;
mod schema;
pub mod select;
pub mod settings;
#[cfg(feature = "cli")]
mod unread;
pub mod verdict;
pub mod what_if;

use std::collections::BTreeMap;
use std::path::PathBuf;

use self::launch::Shells;
pub use self::profile::Agent;
#[cfg(feature = "cli")]
pub use self::profile::Call;
use self::settings::Settings;
use crate::matrix::Matrix;
use crate::trial::Lab;
use crate::workspace::scratch::Scratch;

/// All that decides what becomes of an event.
pub struct HookContext<'a> {
    pub agent: Agent,
    pub settings: Settings,
    /// Absolute. Hooks run in it.
    pub project: PathBuf,
    /// Variables that the agent is taken to have been started with.
    pub env: BTreeMap<String, String>,
    pub shells: Shells,
    pub matrix: &'a Matrix,
    pub scratch: &'a Scratch,
    pub lab: Lab<'a>,
}

/// Writes values of these types to JSON as the sentence that a report prints.
macro_rules! serialize_as_text {
    ($($kind:ty),+) => {$(
        impl serde::Serialize for $kind {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.serialize_str(&crate::process::secret::mask(&self.to_string()))
            }
        }
    )+};
}

serialize_as_text!(accident::Accident, check::Note, check::Story, settings::Flaw);
#[cfg(feature = "cli")]
serialize_as_text!(live::Sight, what_if::drill::Account, what_if::skeleton::LeftOut);
