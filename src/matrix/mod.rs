//! The matrix: cases, hook rows, shells and vias, read and checked.
//!
//! [`Matrix`] is one file with all that it includes. Loading refuses what could not run as its
//! author meant, and notes as a [`Flaw`] what runs but can never be checked. It never starts a
//! process, and never looks at which shells this machine has.

pub mod case;
#[cfg(test)]
mod catalogue;
pub mod cells;
mod check;
pub mod copy;
pub mod de;
pub mod flaw;
pub mod hook;
mod load;
mod names;
mod parse;
pub mod rule;
mod selector;
pub mod shell;
pub mod source;
pub mod template;
pub mod via;

use std::collections::BTreeMap;

use serde::Deserialize;

use self::case::{Case, Override};
use self::de::{Located, Names};
use self::flaw::Flaw;
use self::hook::HookRow;
pub use self::load::DEFAULT_PATH;
use self::shell::Shell;
use self::source::Source;
use self::via::Via;
use crate::os::Os;

/// One file of an exitproof matrix.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(title = "exitproof matrix"))]
#[serde(default, deny_unknown_fields)]
pub struct Document {
    /// The version of the matrix format: 1.
    pub format: Option<Located<u32>>,
    /// Other matrix files, relative to this one, or "builtin" for the catalogue.
    pub include: Names,
    /// The heading under which reports show this file's cases.
    pub topic: Option<String>,
    /// Where this file's rules were measured. A rule with neither `os` nor `source` holds
    /// only there. Elsewhere, a case's other claims fail only the cells that a rule gives a code.
    pub measured_on: Option<Os>,
    /// Short names for long sources: a `source` in this file that is one of them stands for it.
    pub sources: BTreeMap<String, String>,
    /// Shells to add or replace.
    pub shell: Vec<Shell>,
    /// Vias to add or extend.
    pub via: Vec<Via>,
    /// The cases.
    pub case: Vec<Case>,
    /// The hook rows.
    pub hook: Vec<HookRow>,
    /// More rules for the cases of included files.
    #[serde(rename = "override")]
    pub overrides: Vec<Override>,
}

/// A matrix with everything that it includes. Every name in it is known and in its usual spelling.
#[derive(Debug, Default)]
pub struct Matrix {
    pub files: Vec<File>,
    /// Index of the file that was asked for.
    pub root: usize,
    pub shells: Vec<Shell>,
    pub vias: Vec<Via>,
    pub cases: Vec<Case>,
    pub hooks: Vec<HookRow>,
    /// By the id of their case or hook row.
    pub flaws: BTreeMap<String, Vec<Flaw>>,
}

#[derive(Debug)]
pub struct File {
    pub source: Source,
    pub topic: Option<String>,
    pub measured_on: Option<Os>,
}
