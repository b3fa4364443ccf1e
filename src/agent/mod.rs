//! Hooks. A command launched as Claude Code launches it, and that host's rules for
//! reading the result.

pub mod call;
#[cfg(feature = "cli")]
pub mod drill;
#[cfg(feature = "cli")]
pub mod inquiry;
pub mod launch;
mod lint;
#[cfg(feature = "cli")]
pub mod live;
pub mod model;
mod output;
mod reading;
#[cfg(feature = "cli")]
pub mod remedy;
pub mod row;
mod select;
pub mod settings;
mod shape;
mod words;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use self::call::Call;
use self::launch::{Launched, Shells};
use self::model::{Event, MODEL};
use self::reading::Reading;
use self::settings::{Handler, Settings};
use crate::matrix::Matrix;
use crate::matrix::hook::Host;
use crate::outcome::Verdict;
use crate::parallel;
use crate::process::Finished;
use crate::text::shorten;
use crate::workspace::probe::{Behaviour, TraceEntry};
use crate::workspace::scratch::Scratch;

/// What would this host do with this event, under these settings?
pub struct Question<'a> {
    pub host: Host,
    pub settings: Settings,
    /// Absolute. Hooks run in it.
    pub project: PathBuf,
    pub call: Call,
    pub env: BTreeMap<String, String>,
    pub shells: Shells,
    pub matrix: &'a Matrix,
    pub scratch: &'a Scratch,
}

/// The answer.
pub struct Check {
    pub verdict: Verdict,
    /// The handlers that the event selects.
    pub handled: Vec<Handled>,
    /// Why others did not run, and what else bears on the verdict.
    pub notes: Vec<String>,
}

#[derive(Clone)]
pub struct Handled {
    pub handler: Handler,
    /// What the host started for it, such as `pwsh -Command`.
    pub layer: String,
    /// `None` if it was not run.
    pub finished: Option<Finished>,
    /// The programs that its command ran.
    pub trace: Vec<TraceEntry>,
    pub reading: Reading,
}

impl Question<'_> {
    pub fn ask(&self) -> Check {
        let mut check = Check {
            verdict: Verdict::Unknown,
            handled: Vec::new(),
            notes: self.settings.faults.clone(),
        };
        if !MODEL.oldest.reached_by(&self.host) {
            check.notes.push(format!("exitproof knows the rules of {} and later", MODEL.oldest.0));
            return check;
        }
        if !MODEL.event.contains_key(self.call.event) {
            let judged: Vec<_> = MODEL.event.keys().map(String::as_str).collect();
            check.notes.push(format!("exitproof judges only {}", judged.join(", ")));
            return check;
        }
        let selected = self.select(&mut check.notes);
        // The host runs them all at once, and one may wait for another.
        check.handled =
            parallel::map(&selected, NonZero::new(selected.len()), |&(handler, certain)| {
                if certain {
                    self.handle(handler)
                } else {
                    self.unrun(
                        handler,
                        Verdict::Unknown,
                        "exitproof cannot tell whether its `if` holds",
                    )
                }
            });
        check.verdict =
            check.handled.iter().map(|h| h.reading.verdict).max().unwrap_or(Verdict::Allow);
        if self.call.event == "Stop" && check.handled.iter().any(|handled| handled.reading.halts) {
            check.notes.push("`continue: false` ends the run, whatever else blocks".to_owned());
            check.verdict = Verdict::Allow;
        }
        check
    }

    fn event(&self) -> &'static Event {
        &MODEL.event[self.call.event]
    }

    /// The handlers that may run, each with whether it certainly does.
    fn select(&self, notes: &mut Vec<String>) -> Vec<(&Handler, bool)> {
        let own = self.settings.handlers.iter().filter(|handler| handler.event == self.call.event);
        if self.settings.disabled || own.clone().next().is_none() {
            let why = if self.settings.disabled {
                "`disableAllHooks` is true"
            } else {
                "none is set for this event"
            };
            notes.push(format!("no hook ran: {why}"));
            return Vec::new();
        }
        let payload = self.call.payload(&self.project);
        let subject = self.event().matches.as_ref().and_then(|field| payload[field].as_str());
        let mut selected: Vec<(&Handler, bool)> = Vec::new();
        for handler in own {
            let (matcher, rule) = (
                handler.matcher.as_deref().unwrap_or_default(),
                handler.condition.as_deref().unwrap_or_default(),
            );
            let holds = match &self.call.tool {
                _ if rule.is_empty() => Some(true),
                Some(tool) => {
                    select::holds(rule, tool, &payload["tool_input"], &self.project, &self.host)
                }
                None => Some(false),
            };
            let title = shorten(&handler.title(), 60);
            let why = match subject.filter(|subject| !select::matches(matcher, subject)) {
                Some(subject) => format!("its matcher `{matcher}` does not match {subject}"),
                None if holds == Some(false) => format!("its `if`, `{rule}`, does not hold"),
                None => {
                    selected.retain(|(other, _)| {
                        handler.kind != "command" || other.identity() != handler.identity()
                    });
                    selected.push((handler, holds.is_some()));
                    continue;
                }
            };
            let faults = lint::selection(handler).into_iter().map(|fault| format!("; {fault}"));
            notes.push(format!("`{title}` did not run: {why}{}", faults.collect::<String>()));
        }
        selected
    }

    pub fn handle(&self, handler: &Handler) -> Handled {
        self.handle_with(handler, &[], self.timeout(handler))
    }

    fn timeout(&self, handler: &Handler) -> Duration {
        Duration::from_secs_f64(handler.timeout.unwrap_or(self.event().timeout).min(86_400.0))
    }

    fn handle_with(
        &self,
        handler: &Handler,
        roles: &[(String, Behaviour)],
        timeout: Duration,
    ) -> Handled {
        let refused = MODEL.since.quoted_command_refused_without_git.holds(&self.host)
            && self.shells.posix.is_none();
        if handler.background && handler.kind == "command" {
            return self.unrun(
                handler,
                Verdict::Allow,
                "the host does not wait for an `async` hook",
            );
        } else if handler.kind != "command" {
            return self.unrun(
                handler,
                Verdict::Unknown,
                "only a `command` handler has an exit code",
            );
        } else if refused && self.in_powershell(handler) && lint::is_only_strings(&handler.command)
        {
            return self.unrun(handler, Verdict::Unknown, "without Git Bash, the host has a rule of its own for a command that is only quoted");
        }
        let launched = match self.launch(handler, roles, timeout) {
            Ok(launched) => launched,
            Err(error) => return self.unrun(handler, Verdict::Unknown, &error.to_string()),
        };
        let handled = Handled {
            reading: self.read(handler, &launched),
            ..self.unrun(handler, Verdict::Unknown, "")
        };
        match launched {
            Launched::Ended(finished, trace) => {
                Handled { finished: Some(finished), trace, ..handled }
            }
            Launched::Failed(_) => handled,
        }
    }

    fn unrun(&self, handler: &Handler, verdict: Verdict, reason: &str) -> Handled {
        let reading = Reading::new(verdict, reason);
        Handled {
            handler: handler.clone(),
            layer: self.layer(handler),
            finished: None,
            trace: Vec::new(),
            reading,
        }
    }
}

impl Check {
    /// The handler whose verdict stands.
    pub fn decider(&self) -> Option<&Handled> {
        self.handled.iter().find(|handled| handled.reading.verdict == self.verdict)
    }

    /// Whether it blocks, and only by accident.
    pub fn is_accident(&self) -> bool {
        let mut blocks =
            self.handled.iter().filter(|handled| handled.reading.verdict == Verdict::Block);
        self.verdict == Verdict::Block && blocks.all(|handled| handled.reading.accident.is_some())
    }

    pub fn story(&self) -> Vec<String> {
        self.handled.iter().map(Handled::story).chain(self.notes.iter().cloned()).collect()
    }
}

impl Handled {
    /// "node exited 2 → pwsh -Command exited 1 → only 2 blocks".
    pub fn story(&self) -> String {
        let Some(finished) = &self.finished else { return self.reading.reason.clone() };
        let last = TraceEntry::new(self.layer.clone(), finished.outcome);
        format!("{} → {}", TraceEntry::chain(self.trace.iter().chain([&last])), self.reading.reason)
    }
}
