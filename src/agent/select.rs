//! Which handlers an event starts.

use std::fmt;

use super::event::Event;
use super::profile::{Dialect, Truth, regex_matches};
use super::settings::Handler;
use super::{HookContext, condition};

#[derive(Default)]
pub struct Selection<'a> {
    /// The handlers that may run, each with whether its `if` is known to hold.
    pub chosen: Vec<(&'a Handler, Truth)>,
    pub skipped: Vec<(&'a Handler, Skip)>,
}

/// Why a handler of the event does not run.
#[derive(Clone)]
pub enum Skip {
    Matcher { matcher: String, subject: String },
    Condition(String),
}

pub fn select<'a>(context: &'a HookContext<'_>, event: &Event) -> Selection<'a> {
    let HookContext { agent, settings, project, .. } = context;
    let payload = event.payload(agent, project, project);
    let field = agent.event.get(&event.name).and_then(|rules| rules.matches.as_ref());
    let subject = field.and_then(|field| payload[field].as_str());
    let mut selection = Selection::default();
    for handler in settings.handlers.iter().filter(|handler| handler.event == event.name) {
        let matcher = handler.matcher.as_deref().unwrap_or_default();
        if let Some(subject) = subject.filter(|subject| !matches(agent.dialect, matcher, subject)) {
            let skip = Skip::Matcher { matcher: matcher.to_owned(), subject: subject.to_owned() };
            selection.skipped.push((handler, skip));
            continue;
        }
        let rule = handler.condition.as_deref().unwrap_or_default();
        let holds = match &event.tool {
            _ if rule.is_empty() => Truth::Yes,
            Some(tool) => condition::holds(agent, rule, tool, &payload["tool_input"], project),
            None => Truth::No,
        };
        if holds == Truth::No {
            selection.skipped.push((handler, Skip::Condition(rule.to_owned())));
            continue;
        }
        if handler.is_command() {
            selection.chosen.retain(|(other, _)| other.identity() != handler.identity());
        }
        selection.chosen.push((handler, holds));
    }
    selection
}

/// The names of a matcher that is a plain list. Any other is a regular expression.
pub fn names(matcher: &str) -> Option<impl Iterator<Item = &str>> {
    let plain = matcher.chars().all(|c| c.is_ascii_alphanumeric() || "_- ,|".contains(c));
    plain.then(|| matcher.split(['|', ',']).map(str::trim).filter(|name| !name.is_empty()))
}

fn matches(dialect: Dialect, matcher: &str, subject: &str) -> bool {
    match dialect {
        Dialect::Claude => match names(matcher) {
            _ if matches!(matcher, "" | "*") => true,
            Some(mut names) => names.any(|name| name == subject),
            None => regex_matches(matcher, "", subject),
        },
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Matcher { matcher, subject } => {
                write!(f, "its matcher `{matcher}` does not match {subject}")
            }
            Self::Condition(rule) => write!(f, "its `if`, `{rule}`, does not hold"),
        }
    }
}
