//! The host's verdict on how one handler ended.

use serde::Serialize;
use serde_json::Value;

use super::Question;
use super::launch::Launched;
use super::model::{MODEL, finds};
use super::output::{self, Output};
use super::settings::Handler;
use crate::outcome::{Code, Outcome, Verdict};
use crate::process::Finished;

pub const BLOCK: Outcome = Outcome::Exit(Code(2));

/// What `powershell -File` gives for a missing script. The host is reported to read it as 0.
const MISREAD: Outcome = Outcome::Exit(Code(-196_608));

#[derive(Clone, Debug, Serialize)]
pub struct Reading {
    pub verdict: Verdict,
    pub reason: String,
    /// Why a block is not the guard's own decision.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accident: Option<String>,
    /// It printed `"continue": false`.
    #[serde(skip)]
    pub halts: bool,
}

impl Reading {
    pub fn new(verdict: Verdict, reason: impl Into<String>) -> Self {
        Self { verdict, reason: reason.into(), accident: None, halts: false }
    }
}

impl Question<'_> {
    pub(super) fn read(&self, handler: &Handler, launched: &Launched) -> Reading {
        let reading = match launched {
            Launched::Failed(why) => self.failure(handler, &format!("it could not start: {why}")),
            Launched::Ended(finished, _) => self.read_end(handler, finished),
        };
        match reading.verdict {
            Verdict::Allow => reading,
            _ if self.event().blocked.is_none() => {
                Reading::new(Verdict::Allow, format!("nothing can block {}", self.call.event))
            }
            _ if handler.async_rewake => Reading::new(
                Verdict::Unknown,
                "with `asyncRewake` it decides under -p, but not in a session",
            ),
            _ => reading,
        }
    }

    fn read_end(&self, handler: &Handler, finished: &Finished) -> Reading {
        let (stdout, stderr) = (finished.stdout.text(), finished.stderr.text());
        if finished.outcome == Outcome::TimedOut {
            return self.failure(handler, "a timeout does not block");
        }
        if finished.left_open && !MODEL.since.short_linger.holds(&self.host) {
            return Reading::new(
                Verdict::Unknown,
                "a child holds its output open, and this version waits for that",
            );
        }
        if finished.stdout.is_cut()
            && finished.outcome != BLOCK
            && stdout.trim_start().starts_with('{')
        {
            return Reading::new(Verdict::Unknown, "its JSON is longer than exitproof keeps");
        }
        let output = output::read(&stdout, &stderr);
        let halts = matches!(&output, Output::Json(json) if json["continue"] == false);
        let failed = ![Outcome::SUCCESS, MISREAD].contains(&finished.outcome);
        let reading = match output {
            Output::Async => {
                Reading::new(Verdict::Allow, "its first line sends it to the background")
            }
            _ if finished.outcome == BLOCK => self.exit_2(&stdout, &stderr),
            Output::Invalid(why) => self.failure(handler, &why),
            Output::Json(json) => match self.decision(handler, &json, finished.left_open) {
                reading
                    if failed
                        && reading.verdict != Verdict::Block
                        && self.fails_closed(handler).is_some() =>
                {
                    self.failure(handler, "")
                }
                reading => reading,
            },
            Output::Plain(hidden) if failed => {
                self.failure(handler, hidden.unwrap_or("only 2 blocks"))
            }
            Output::Plain(hidden) => {
                Reading::new(Verdict::Allow, hidden.unwrap_or("only 2 blocks"))
            }
        };
        Reading { halts, ..reading }
    }

    fn exit_2(&self, stdout: &str, stderr: &str) -> Reading {
        let missing_file = finds("no such file|can't open", "i", stderr) == Some(true);
        if self.call.event == "Stop" && missing_file && stdout.trim().is_empty() {
            return Reading::new(
                Verdict::Allow,
                "on Stop, a 2 that reports a missing file does not block",
            );
        }
        let accident = MODEL
            .accident
            .iter()
            .find(|accident| finds(&accident.stderr, "m", stderr) == Some(true));
        Reading {
            accident: accident.map(|accident| accident.why.clone()),
            ..Reading::new(Verdict::Block, "2 blocks")
        }
    }

    fn decision(&self, handler: &Handler, json: &Value, left_open: bool) -> Reading {
        let (event, mut own) = (self.call.event, &json["hookSpecificOutput"]);
        if let Some(named) = own["hookEventName"].as_str().filter(|named| *named != event) {
            let tolerated = MODEL.since.decision_beside_other_event.holds(&self.host);
            match tolerated.filter(|_| json["decision"] == "block" && MODEL.is_event(named)) {
                Some(true) => own = &Value::Null,
                None if json["decision"] == "block" && MODEL.is_event(named) => {
                    return Reading::new(
                        Verdict::Unknown,
                        "its JSON names another event, which builds read differently",
                    );
                }
                _ => {
                    return self.failure(
                        handler,
                        &format!("its JSON is void: it names the event {named}"),
                    );
                }
            }
        }
        let permission = own["permissionDecision"].as_str().filter(|_| event == "PreToolUse");
        let allows =
            event == "PreToolUse" && (permission == Some("allow") || json["decision"] == "approve");
        let (verdict, reason) = match (event, permission) {
            _ if json["decision"] == "block" => (Verdict::Block, "its JSON blocks"),
            (_, Some("deny")) => (Verdict::Block, "its JSON denies"),
            (_, Some("defer")) => {
                (Verdict::Unknown, "its JSON defers, which depends on how the host was started")
            }
            (_, Some("ask")) => (Verdict::Ask, "its JSON asks"),
            ("UserPromptSubmit", _) if json["continue"] == false => {
                (Verdict::Block, "its JSON ends the run")
            }
            ("Stop", _)
                if own["additionalContext"].as_str().is_some_and(|text| !text.is_empty()) =>
            {
                (Verdict::Block, "its JSON gives the model more to read")
            }
            _ if allows && left_open => {
                (Verdict::Block, "an allow does not count while a child holds the output open")
            }
            ("PreToolUse", _) if own["updatedInput"].is_object() => {
                self.updated(&own["updatedInput"])
            }
            _ if json["continue"] == false => {
                (Verdict::Allow, "`continue: false` ends the run only afterwards")
            }
            _ if allows => (Verdict::Allow, "its JSON allows"),
            _ => (Verdict::Allow, "its JSON does not block"),
        };
        Reading::new(verdict, reason)
    }

    fn updated(&self, input: &Value) -> (Verdict, &'static str) {
        let tool = self.call.tool.as_ref().and_then(|tool| MODEL.tool.get(tool));
        let mut keys = input.as_object().into_iter().flat_map(|fields| fields.keys());
        match tool {
            Some(tool) if !tool.required.keys().all(|key| input[key].is_string()) => {
                (Verdict::Block, "its `updatedInput` lacks a field that the tool needs")
            }
            Some(tool)
                if keys.all(|key| {
                    tool.required.contains_key(key) || tool.optional.contains_key(key)
                }) =>
            {
                (Verdict::Allow, "its JSON only changes the input")
            }
            _ => (
                Verdict::Unknown,
                "exitproof cannot tell whether the tool takes its `updatedInput`",
            ),
        }
    }

    /// The verdict on a handler that went wrong. `why` is the reason if the action goes ahead.
    fn failure(&self, handler: &Handler, why: &str) -> Reading {
        match self.fails_closed(handler) {
            Some(rule) => Reading::new(Verdict::Block, format!("it failed, and {rule}")),
            None => Reading::new(Verdict::Allow, why),
        }
    }

    /// The rule by which a failure of `handler` blocks.
    fn fails_closed(&self, handler: &Handler) -> Option<&'static str> {
        let (rules, host) = (&MODEL.since, &self.host);
        if let Some(choice) = handler.on_failure.as_ref().filter(|_| rules.on_failure.holds(host)) {
            return (choice == "block" && self.event().on_failure)
                .then_some("`onFailure` is \"block\"");
        }
        let rule = match handler.shell {
            None => &rules.fails_closed_without_git,
            Some(_) => &rules.powershell_fails_closed_without_git,
        };
        let applies = self.shells.posix.is_none()
            && self.in_powershell(handler)
            && self.call.event == "PreToolUse";
        (applies && rule.holds(host)).then_some("without Git Bash a failure blocks")
    }
}
