//! What is wrong with a handler, found without running any of its programs.

mod command;
mod keys;

use std::fmt;

use serde::Serialize;

pub use self::command::{no_guard, unstartable};
pub use self::keys::selection;
use super::HookContext;
use super::settings::Handler;
use crate::finding::{Cause, Intent};
use crate::script::Span;

#[derive(Clone, Debug, Serialize)]
pub struct Lint {
    pub cause: &'static Cause,
    /// Bytes of the command. `None` if it is about another key.
    pub span: Option<Span>,
    /// What is particular to this handler.
    pub detail: Option<String>,
}

const fn cause(id: &'static str, label: &'static str) -> Cause {
    Cause { id, label, case: None, intent: Intent::Accident }
}

pub fn lint(context: &HookContext<'_>, handler: &Handler) -> Vec<Lint> {
    let mut lints = selection(&context.agent, handler);
    lints.extend(keys::options(&context.agent, handler));
    if handler.is_command() {
        lints.extend(command::lint(context, handler));
    }
    lints
}

impl Lint {
    fn new(cause: &'static Cause) -> Self {
        Self { cause, span: None, detail: None }
    }

    fn at(cause: &'static Cause, span: Span) -> Self {
        // A word of `args` has no place in the command.
        Self { span: Some(span).filter(|span| !span.is_empty()), ..Self::new(cause) }
    }

    fn with(self, detail: String) -> Self {
        Self { detail: Some(detail), ..self }
    }
}

impl fmt::Display for Lint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.detail {
            Some(detail) => write!(f, "{detail}: {}", self.cause.label),
            None => f.write_str(self.cause.label),
        }
    }
}
