//! What is wrong with a step: a [`Finding`] has a cause with an id, and places in the step's text.
//!
//! A finding stays typed until a report prints it. This module neither finds nor prints any.

pub use crate::script::cause::{Cause, Intent};
use crate::script::edit::Edit;
use crate::script::{Call, Span};

#[derive(Clone, Debug)]
pub struct Finding {
    pub cause: &'static Cause,
    /// The calls whose fault is lost.
    pub calls: Vec<Call>,
    /// What loses it, if that is a part of the text.
    pub construct: Option<Span>,
    pub fix: Option<Fix>,
}

/// Edits to a step's text that have been proved.
#[derive(Clone, Debug, PartialEq)]
pub struct Fix {
    pub advice: String,
    pub edits: Vec<Edit>,
    /// The step's text with the edits made.
    pub text: String,
}
