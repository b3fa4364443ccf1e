//! One row of an agent's table of verdicts.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::Ending;
use super::output::{Kind, Output};
use crate::agent::event::Event;
use crate::agent::profile::{Agent, regex_matches};
use crate::outcome::{Code, Outcome};
use crate::version::Range;

/// It fits a run that meets each condition that it has.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    version: Option<Range>,
    events: Option<Vec<String>>,
    /// The value of each of these fields of the event.
    #[serde(default)]
    input: BTreeMap<String, Value>,
    /// The run ended in one of these ways.
    end: Option<Vec<End>>,
    #[serde(default)]
    not_end: Vec<End>,
    /// A child held the output open.
    left_open: Option<bool>,
    fails_closed: Option<bool>,
    /// JavaScript regular expressions, in any letter case.
    stdout: Option<String>,
    stderr: Option<String>,
    output: Option<Kind>,
    /// The value at each of these JSON pointers.
    #[serde(default)]
    json: BTreeMap<String, Value>,
    /// JSON pointers at which there is a text that is not empty.
    #[serde(default)]
    filled: Vec<String>,
    /// JSON pointers at which there is a text that is not blank.
    #[serde(default)]
    worded: Vec<String>,
    /// JSON pointers at which there is anything but null.
    #[serde(default)]
    present: Vec<String>,
    update: Option<Update>,
    #[serde(default)]
    pub standing: Standing,
    pub is: Ruling,
    pub why: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ruling {
    Block,
    Allow,
    Ask,
    Unknown,
    /// The action goes ahead, unless the handler fails closed.
    Failure,
    /// It asks, and the agent was only run where nobody can answer, so the action is refused.
    Unanswered,
}

/// How a ruling counts beside those of other handlers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// The strictest of these stands.
    #[default]
    Ordinary,
    /// The last of these stands, over every ordinary one.
    Overrides,
    Final,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum End {
    Refused,
    Timeout,
    Signal,
    #[serde(untagged)]
    Exit(i32),
}

/// What the tool makes of an `updatedInput`.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Update {
    Valid,
    Incomplete,
    Unchecked,
}

/// All that a rule may ask about.
pub struct Facts<'a> {
    pub agent: &'a Agent,
    pub event: &'a Event,
    pub ending: &'a Ending,
    pub output: &'a Output,
    pub fails_closed: bool,
}

impl Rule {
    pub fn fits(&self, facts: &Facts<'_>) -> bool {
        let version = &facts.agent.host.version;
        self.version.iter().all(|range| range.holds(version) == Some(true))
            && self.events.iter().all(|events| events.contains(&facts.event.name))
            && self.input.iter().all(|(key, value)| facts.event.input.get(key) == Some(value))
            && self.fails_closed.is_none_or(|wanted| wanted == facts.fails_closed)
            && self.fits_end(facts.ending)
            && self.fits_output(facts)
    }

    fn fits_end(&self, ending: &Ending) -> bool {
        let finished = match ending {
            Ending::Finished(finished) => Some(finished),
            Ending::Refused(_) => None,
        };
        let end = match finished.map(|finished| finished.outcome) {
            None => End::Refused,
            Some(Outcome::TimedOut) => End::Timeout,
            Some(Outcome::Signal(_)) => End::Signal,
            Some(Outcome::Exit(Code(code))) => End::Exit(code),
        };
        let stdout = || finished.map(|finished| finished.stdout.text()).unwrap_or_default();
        let stderr = || finished.map(|finished| finished.stderr.text()).unwrap_or_default();
        self.end.iter().all(|ends| ends.contains(&end))
            && !self.not_end.contains(&end)
            && self.left_open.is_none_or(|open| open == finished.is_some_and(|run| run.left_open))
            && self.stdout.iter().all(|pattern| regex_matches(pattern, "i", &stdout()))
            && self.stderr.iter().all(|pattern| regex_matches(pattern, "i", &stderr()))
    }

    fn fits_output(&self, facts: &Facts<'_>) -> bool {
        let at = |pointer: &str| facts.output.json()?.pointer(pointer);
        let is_filled = |value: &Value| value.as_str().is_some_and(|text| !text.is_empty());
        let is_worded = |value: &Value| value.as_str().is_some_and(|text| !text.trim().is_empty());
        self.output.is_none_or(|kind| kind == facts.output.kind())
            && self.json.iter().all(|(pointer, value)| at(pointer) == Some(value))
            && self.filled.iter().all(|pointer| at(pointer).is_some_and(is_filled))
            && self.worded.iter().all(|pointer| at(pointer).is_some_and(is_worded))
            && self.present.iter().all(|pointer| at(pointer).is_some_and(|own| !own.is_null()))
            && self.update.is_none_or(|wanted| update(facts) == Some(wanted))
    }
}

fn update(facts: &Facts<'_>) -> Option<Update> {
    let input = facts.output.json()?.pointer("/hookSpecificOutput/updatedInput")?.as_object()?;
    let Some(tool) = facts.event.tool_rules(facts.agent) else { return Some(Update::Unchecked) };
    if !tool.required.keys().all(|key| input.get(key).is_some_and(Value::is_string)) {
        return Some(Update::Incomplete);
    }
    let is_known =
        |key: &String| tool.required.contains_key(key) || tool.optional.contains_key(key);
    Some(if input.keys().all(is_known) { Update::Valid } else { Update::Unchecked })
}
