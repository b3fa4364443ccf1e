//! What Codex, Gemini and Copilot make of a handler's output.

use serde::Deserialize;
use serde_json::Value;

use super::output::{Output, trim, without_json};
use super::reason::Trouble;
use crate::agent::profile::Agent;
use crate::outcome::{Code, Outcome};
use crate::process::Finished;

/// How an agent of the Gemini dialect departs from Gemini.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OutputRules {
    /// With this code, standard output is not read.
    only_stderr_on: Option<i32>,
    /// Any other JSON is plain text.
    only_objects: bool,
}

/// All that Codex takes. The table of verdicts reads the values.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[expect(dead_code, reason = "only its shape is checked")]
struct CodexAnswer {
    #[serde(default)]
    r#continue: bool,
    #[serde(default)]
    suppress_output: bool,
    stop_reason: Option<String>,
    system_message: Option<String>,
    decision: Option<String>,
    reason: Option<String>,
    hook_specific_output: Option<CodexSpecific>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[expect(dead_code, reason = "only its shape is checked")]
struct CodexSpecific {
    hook_event_name: String,
    permission_decision: Option<String>,
    permission_decision_reason: Option<String>,
    updated_input: Option<Value>,
    additional_context: Option<String>,
}

pub fn codex(agent: &Agent, finished: &Finished) -> Output {
    let stdout = finished.stdout.text();
    let text = stdout.trim();
    if !text.starts_with(['{', '[']) {
        return without_json(text, finished);
    }
    if finished.stdout.is_cut() {
        return Output::Cut;
    }
    let void = |cause: String| Output::Void(Trouble::Syntax(cause));
    let json = match serde_json::from_str::<Value>(text) {
        Ok(json) if json.is_object() => json,
        Ok(_) => return void("it is no object".into()),
        Err(cause) => return void(cause.to_string()),
    };
    let answer = match CodexAnswer::deserialize(&json) {
        Ok(answer) => answer,
        Err(cause) => return Output::Void(Trouble::Refused(cause.to_string())),
    };
    if let Some(word) = answer.decision.filter(|word| word != "block" && word != "approve") {
        return Output::Void(Trouble::Refused(format!("`decision` cannot be `{word}`")));
    }
    match answer.hook_specific_output.map(|specific| specific.hook_event_name) {
        Some(name) if !agent.is_event(&name) => Output::Void(Trouble::OtherEvent(name)),
        _ => Output::Json(json),
    }
}

pub fn gemini(agent: &Agent, finished: &Finished) -> Output {
    let OutputRules { only_stderr_on, only_objects } = agent.output;
    let is_unread =
        only_stderr_on.is_some_and(|code| finished.outcome == Outcome::Exit(Code(code)));
    let stream = match is_unread || trim(&finished.stdout.text()).is_empty() {
        true => &finished.stderr,
        false => &finished.stdout,
    };
    let whole = stream.text();
    let text = trim(&whole);
    if text.is_empty() {
        return Output::Silent;
    }
    if stream.is_cut() && text.starts_with(['{', '[', '"']) {
        return Output::Cut;
    }
    let json = serde_json::from_str(text).and_then(|json| match json {
        Value::String(inner) => serde_json::from_str(&inner),
        json => Ok(json),
    });
    match json {
        Ok(json) if json.is_object() || !only_objects => Output::Json(json),
        _ => Output::Plain,
    }
}

pub fn copilot(finished: &Finished) -> Output {
    let stdout = finished.stdout.text();
    let parse = |text: &str| serde_json::from_str::<Value>(trim(text));
    let is_progress = |line: &&str| parse(line).is_ok_and(|json| json["type"] == "progress");
    let text = stdout.lines().filter(|line| !is_progress(line)).collect::<Vec<_>>().join("\n");
    match parse(&text) {
        _ if finished.stdout.is_cut() && text.trim_start().starts_with('{') => Output::Cut,
        Ok(json) => Output::Json(json),
        Err(_) => without_json(&text, finished),
    }
}
