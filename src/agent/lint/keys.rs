//! What is wrong with the keys beside a handler's command.

use super::{Lint, cause};
use crate::agent::profile::{Agent, Feature, regex_matches};
use crate::agent::settings::Handler;
use crate::agent::{condition, select};
use crate::error::nearest;
use crate::finding::Cause;

static MISSPELT_TOOL: Cause =
    cause("misspelt-tool", "a tool's name must be whole and in its own letter case");
static IGNORED_MATCHER: Cause = cause("ignored-matcher", "this event ignores its matcher");
static INVALID_MATCHER: Cause = cause(
    "invalid-matcher",
    "the matcher is not a valid regular expression, so it matches nothing",
);
static RULE_AS_MATCHER: Cause =
    cause("rule-as-matcher", "a matcher sees only the tool's name, so this belongs in `if`");
static IF_WITHOUT_TOOL: Cause =
    cause("if-without-tool", "with `if`, a hook of an event that has no tool never runs");
static IF_WITH_LIST: Cause =
    cause("if-with-list", "`if` takes one rule, with no list and no spaces around it");
static ASYNC: Cause = cause("async-guard", "`async` runs it in the background, so it never blocks");
static ON_FAILURE_IGNORED: Cause = cause("on-failure-ignored", "`onFailure` does nothing");

/// Why a handler might never be selected.
pub fn selection(agent: &Agent, handler: &Handler) -> Vec<Lint> {
    let mut lints = matcher(agent, handler);
    let Some(rule) = handler.condition.as_deref().filter(|rule| !rule.is_empty()) else {
        return lints;
    };
    let (tool, _) = condition::parts(rule);
    if !agent.has_tool(&handler.event) {
        lints.push(Lint::new(&IF_WITHOUT_TOOL));
    } else if tool.contains(['|', ',', ' ']) || rule.contains(")|") {
        lints.push(Lint::new(&IF_WITH_LIST));
    } else {
        lints.extend(misspelt(agent, tool));
    }
    lints
}

fn matcher(agent: &Agent, handler: &Handler) -> Vec<Lint> {
    let rule = agent.event.get(&handler.event).map(|event| event.matcher).unwrap_or_default();
    let is_all =
        |own: &str| own.is_empty() || (matches!(own, "*" | "**") && rule.matches(own, "x", &[]));
    let Some(matcher) = handler.matcher.as_deref().filter(|own| !is_all(own)) else {
        return Vec::new();
    };
    let finds_a_tool = |name: &str| {
        agent.tool.iter().any(|(own, tool)| {
            let aliases: Vec<_> = tool.aliases.iter().map(String::as_str).collect();
            rule.matches(name, own, &aliases)
        })
    };
    if agent.event.get(&handler.event).is_some_and(|event| event.matches.is_none()) {
        return vec![Lint::new(&IGNORED_MATCHER)];
    }
    let cause = match select::names(matcher) {
        Some(names) if agent.has_tool(&handler.event) => {
            let lost = names.filter(|name| !finds_a_tool(name));
            return lost.filter_map(|name| misspelt(agent, name)).collect();
        }
        None if finds_a_tool(matcher) => return Vec::new(),
        None if regress::Regex::new(matcher).is_err() => &INVALID_MATCHER,
        None if regex_matches(r"^\w+\(.*[ *:].*\)$", "", matcher) => &RULE_AS_MATCHER,
        _ => return Vec::new(),
    };
    vec![Lint::new(cause).with(format!("`{matcher}`"))]
}

fn misspelt(agent: &Agent, name: &str) -> Option<Lint> {
    let near = nearest(name, agent.tool.keys().map(String::as_str))?;
    // BashOutput is a tool of its own.
    if name.starts_with(near) {
        return None;
    }
    Some(Lint::new(&MISSPELT_TOOL).with(format!("`{name}` is not `{near}`")))
}

/// The options that keep a handler from blocking, or that do nothing.
pub fn options(agent: &Agent, handler: &Handler) -> Vec<Lint> {
    let mut lints = Vec::new();
    let can_block = agent.can_block(&handler.event);
    if handler.background && can_block {
        lints.push(Lint::new(&ASYNC));
    }
    if handler.on_failure.is_none() {
        return lints;
    }
    let ignored = Lint::new(&ON_FAILURE_IGNORED);
    match agent.first_with(Feature::OnFailure) {
        Some(first) if agent.version() < first => {
            lints.push(ignored.with(format!("before {first}")))
        }
        _ if can_block && !agent.can_fail_closed(&handler.event) => {
            lints.push(ignored.with(format!("on {}", handler.event)));
        }
        _ => {}
    }
    lints
}
