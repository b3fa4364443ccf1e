//! Which handlers an event starts.

use std::fmt;

use super::event::Event;
use super::profile::{Dialect, Truth};
use super::settings::{Handler, Level};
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
    Muted,
}

pub fn select<'a>(context: &'a HookContext<'_>, event: &Event) -> Selection<'a> {
    let HookContext { agent, settings, project, .. } = context;
    let payload = event.payload(agent, project, project);
    let mut selection = Selection::default();
    let is_own = |handler: &&Handler| agent.canonical(&handler.event) == event.name;
    let mut handlers: Vec<_> = settings.handlers.iter().filter(is_own).collect();
    if agent.dialect == Dialect::Gemini {
        let file = |handler: &Handler| settings.files.iter().find(|own| own.name == handler.file);
        handlers
            .sort_by_key(|handler| file(handler).is_some_and(|own| own.level != Level::Project));
    }
    for handler in handlers {
        let is_muted =
            settings.muted.iter().any(|own| own == handler.name().unwrap_or(&handler.command));
        if let Some(skip) = mismatch(context, event, handler).or(is_muted.then_some(Skip::Muted)) {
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
        let is_repeat = |(other, _): &(&Handler, Truth)| {
            (other.name(), other.title()) == (handler.name(), handler.title())
        };
        match agent.dialect {
            _ if !handler.is_command() => {}
            Dialect::Claude => {
                selection.chosen.retain(|(other, _)| other.identity() != handler.identity());
            }
            Dialect::Gemini if selection.chosen.iter().any(is_repeat) => continue,
            Dialect::Gemini | Dialect::Codex | Dialect::Copilot => {}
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

fn mismatch(context: &HookContext<'_>, event: &Event, handler: &Handler) -> Option<Skip> {
    let HookContext { agent, project, .. } = context;
    let rules = agent.event.get(&handler.event)?;
    let matcher = handler.matcher.as_ref()?;
    let payload = event.for_handler(agent, handler).payload(agent, project, project);
    let subject = payload[rules.matches.as_ref()?].as_str()?;
    let tool = event.tool.as_ref().and_then(|tool| agent.tool.get_key_value(tool));
    let aliases = tool.into_iter().flat_map(|(name, tool)| tool.aliases.iter().chain([name]));
    let aliases: Vec<_> = aliases.map(String::as_str).collect();
    let skip = Skip::Matcher { matcher: matcher.clone(), subject: subject.to_owned() };
    (!rules.matcher.matches(matcher, subject, &aliases)).then_some(skip)
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Matcher { matcher, subject } => {
                write!(f, "its matcher `{matcher}` does not match {subject}")
            }
            Self::Muted => f.write_str("the settings turn it off by name"),
            Self::Condition(rule) => write!(f, "its `if`, `{rule}`, does not hold"),
        }
    }
}
