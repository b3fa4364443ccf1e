//! What a reader gives: steps, and what it could not make a step of.

use std::path::PathBuf;
use std::sync::Arc;

use super::file::{FileEdit, Spot};
use super::image::Image;
use super::leg::Leg;
use super::text::Text;
use crate::script::Language;

/// A text that a host runs. What the file writes as one step is two of these if its legs have two
/// languages. Both then have the same `spot`.
#[derive(Clone, Debug)]
pub struct Step {
    pub host: Host,
    /// Where it starts in its file.
    pub spot: Spot,
    /// As the shell gets it. It derefs to `str`, and maps offsets and edits to the files.
    pub text: Text,
    /// At least one, all of one language, and no two with the same start.
    pub legs: Vec<Leg>,
    /// The names of the step, and of its job, target or script: those that it has.
    pub names: Vec<String>,
    /// The setting by which the host lets the step fail, as the file spells it.
    pub tolerated: Option<&'static str>,
    pub when: When,
    /// What it runs in, as far as a fix needs to know.
    pub image: Image,
    /// Its working folder, as an absolute path. Nothing is ever run there.
    pub folder: PathBuf,
    /// Changes to the host's settings that may mend it, with the least first.
    pub host_edits: Vec<HostEdit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Host {
    Github,
    Gitlab,
    Azure,
    Npm,
    Make,
    Docker,
    /// A script file. Its one leg holds if nothing calls it: see [`super::Read::called`].
    Script,
}

/// When a step runs. The last two suggest cleanup or diagnosis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum When {
    OnSuccess,
    Always,
    OnFailure,
}

#[derive(Clone, Debug)]
pub struct HostEdit {
    /// As advice: "name the shell, which turns on pipefail".
    pub advice: &'static str,
    /// The step's leg after the edit.
    pub leg: Leg,
    /// The step's text after the edit, which differs only if the language does.
    pub text: Text,
    pub edit: FileEdit,
    pub reach: Reach,
}

/// Which steps a host edit changes.
#[derive(Clone, Debug, PartialEq)]
pub enum Reach {
    /// This one, on all its legs.
    Step,
    /// This one and the later ones of its Dockerfile stage.
    Later,
    /// Every recipe of these files, which are a Makefile and all that it includes.
    Files(Arc<[PathBuf]>),
}

#[derive(Clone, Debug)]
pub struct Unjudged {
    pub spot: Spot,
    pub why: String,
}

impl Step {
    pub(super) fn new(host: Host, spot: Spot, text: Text, leg: Leg) -> Self {
        Self {
            host,
            folder: spot.file.root.clone(),
            spot,
            legs: vec![leg.able_to_run(&text)],
            text,
            names: Vec::new(),
            tolerated: None,
            when: When::OnSuccess,
            image: Image::WithBash,
            host_edits: Vec::new(),
        }
    }

    pub fn language(&self) -> Language {
        self.legs[0].start.language()
    }
}
