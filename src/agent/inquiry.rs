//! All that `exitproof hook` finds out about one event.

use serde::Serialize;

use super::drill::Drill;
use super::live::Live;
use super::model::MODEL;
use super::settings::Handler;
use super::{Check, Question};
use crate::matrix::hook::Host;
use crate::outcome::{Outcome, Verdict};
use crate::workspace::probe::TraceEntry;

#[derive(Serialize)]
pub struct Inquiry {
    pub verdict: Verdict,
    pub expected: Option<Verdict>,
    /// The block is not the guard's own decision.
    pub accident: bool,
    pub host: String,
    pub event: &'static str,
    pub tool: Option<String>,
    /// What exit 2 does on this event.
    pub exit_2: Option<&'static str>,
    /// What becomes of the action.
    pub effect: Option<String>,
    pub handlers: Vec<Finding>,
    pub notes: Vec<String>,
    /// The host would ignore a whole settings file.
    pub settings_ignored: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub drills: Option<Vec<Drill>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub live: Option<Live>,
}

/// One handler that the event selects.
#[derive(Serialize)]
pub struct Finding {
    pub handler: Handler,
    pub verdict: Verdict,
    pub outcome: Option<Outcome>,
    pub ran: Vec<TraceEntry>,
    pub story: String,
    pub accident: Option<String>,
    pub faults: Vec<String>,
    pub stderr: String,
    /// A handler to put in its place, which keeps the code that it lost.
    pub fix: Option<Handler>,
    /// A handler to put in its place, which blocks in every drill.
    pub drill_fix: Option<Handler>,
}

impl Question<'_> {
    pub fn inquire(&self, expected: Option<Verdict>, drill: bool, live: Option<Live>) -> Inquiry {
        let mut check = self.ask();
        let event = MODEL.event.get(self.call.event);
        let can_block = event.is_some_and(|event| event.blocked.is_some());
        let missed =
            can_block && check.verdict == Verdict::Allow && expected == Some(Verdict::Block);
        if missed {
            check.handled.iter_mut().for_each(|handled| self.look_closer(handled));
        }
        let drills = drill.then(|| self.drill(&check));
        let wants_fix =
            can_block && check.verdict == Verdict::Allow && expected != Some(Verdict::Allow);
        let handlers = check.handled.iter().enumerate().map(|(index, handled)| {
            let fails_open =
                drills.iter().flatten().any(|d| d.handler == index && d.verdict == Verdict::Allow);
            let fix = (wants_fix && (missed || handled.lost_a_block()))
                .then(|| self.remedy(handled))
                .flatten();
            // A fix has just been seen to block.
            let verdict = if fix.is_some() { Verdict::Block } else { handled.reading.verdict };
            let drill_fix = fails_open.then(|| self.hardened(&handled.handler, verdict));
            let blocks = check.verdict == Verdict::Block && handled.reading.accident.is_none();
            Finding {
                handler: handled.handler.clone(),
                verdict: handled.reading.verdict,
                outcome: handled.finished.as_ref().map(|finished| finished.outcome),
                ran: handled.trace.clone(),
                story: handled.story(),
                accident: handled.reading.accident.clone(),
                // A hook that fails closed also blocks when its guard is gone, and that must show.
                faults: if blocks {
                    self.unstartable(&handled.handler)
                } else {
                    self.lint(&handled.handler)
                },
                stderr: handled
                    .finished
                    .as_ref()
                    .map(|finished| finished.stderr.excerpt())
                    .unwrap_or_default(),
                fix,
                drill_fix: drill_fix.flatten(),
            }
        });
        let effect = event.and_then(|event| match check.verdict {
            Verdict::Allow => Some(event.allowed.as_str()),
            Verdict::Block => event.blocked.as_deref(),
            Verdict::Ask => Some("the user is asked"),
            Verdict::Unknown => None,
        });
        Inquiry {
            verdict: check.verdict,
            expected,
            accident: check.is_accident(),
            host: self.host.via(),
            event: self.call.event,
            tool: self.call.tool.clone(),
            exit_2: event.map(|event| event.exit_2.as_str()),
            effect: effect.map(|effect| {
                effect.replace("{tool}", self.call.tool.as_deref().unwrap_or_default())
            }),
            handlers: handlers.collect(),
            notes: self.notes(&check),
            settings_ignored: self.settings.rejected,
            drills,
            live,
        }
    }

    fn notes(&self, check: &Check) -> Vec<String> {
        let newest = Host::default();
        let newer = (self.host.version.numbers() > newest.version.numbers()).then(|| {
            format!(
                "these are the rules of {}, the newest build that exitproof was checked against",
                Host::NEWEST
            )
        });
        let no_bash = (self.shells.posix.is_none() && self.call.tool.as_deref() == Some("Bash"))
            .then(|| {
                "without Git Bash there is no Bash tool: commands go through the tool PowerShell"
                    .to_owned()
            });
        check.notes.iter().cloned().chain(newer).chain(no_bash).collect()
    }
}

impl Inquiry {
    /// Whether the real host did something else. Under -p nobody can answer, so an ask blocks.
    pub fn live_disagrees(&self) -> bool {
        let offline = if self.verdict == Verdict::Ask { Verdict::Block } else { self.verdict };
        self.live.as_ref().is_some_and(|live| {
            ![live.verdict, offline].contains(&Verdict::Unknown) && live.verdict != offline
        })
    }
}
