//! What is wrong with a handler, found without running any of its programs.

mod command;
mod guard;
mod keys;
#[cfg(feature = "cli")]
mod lost;

use std::fmt;

use serde::{Serialize, Serializer};

pub use self::command::no_guard;
#[cfg(feature = "cli")]
pub use self::command::unstartable;
pub use self::guard::exits_2;
pub use self::keys::selection;
#[cfg(feature = "cli")]
pub use self::lost::lost_blocks;
use super::HookContext;
use super::settings::Handler;
use crate::finding::{Cause, Finding, Intent};
use crate::script::Span;

/// A finding about a handler. One that is about another key than the command has no place.
#[derive(Clone, Debug)]
pub struct Lint {
    pub finding: Finding,
    /// What is particular to this handler.
    pub detail: Option<String>,
}

const fn cause(id: &'static str, label: &'static str) -> Cause {
    Cause { id, label, case: None, intent: Intent::Accident }
}

/// What reading alone finds. [`lost_blocks`] adds what takes runs of the skeleton.
pub fn lint(context: &HookContext<'_>, handler: &Handler) -> Vec<Lint> {
    let mut lints = selection(&context.agent, handler);
    lints.extend(keys::options(&context.agent, handler));
    if handler.is_command() {
        lints.extend(command::lint(context, handler));
        lints.extend(guard::lint(context, handler));
    }
    lints
}

impl Lint {
    fn new(cause: &'static Cause) -> Self {
        Self::at(cause, 0..0)
    }

    fn at(cause: &'static Cause, span: Span) -> Self {
        // A word of `args` has no place in the command.
        let construct = Some(span).filter(|span| !span.is_empty());
        Self { finding: Finding { cause, calls: Vec::new(), construct, fix: None }, detail: None }
    }

    fn with(self, detail: String) -> Self {
        Self { detail: Some(detail), ..self }
    }
}

impl fmt::Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.detail {
            Some(detail) => write!(f, "{detail}: {}", self.finding.cause.label),
            None => f.write_str(self.finding.cause.label),
        }
    }
}

impl Serialize for Lint {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Finding { cause, calls, construct, .. } = &self.finding;
        let span = construct.as_ref().or(calls.first().map(|call| &call.span));
        let message = self.to_string();
        serde_json::json!({ "cause": cause.id, "span": span, "message": message }).serialize(out)
    }
}
