//! Finds the guards of a command whose exit 2 would not block, by a sweep of its skeleton.

use super::{Lint, cause, guard};
use crate::agent::engine::{self, Hooked};
use crate::agent::event::Event;
use crate::agent::profile::regex_matches;
use crate::agent::settings::Handler;
use crate::agent::verdict::NO;
use crate::agent::what_if::parts::{self, Part, Parts};
use crate::agent::{HookContext, command};
use crate::fault::{Fate, Fault};
use crate::finding::{Cause, Finding, Intent};
use crate::fix::UNEXPLAINED;
use crate::script::{Call, Purpose, Span};

static FALLBACK: Cause = cause(
    "fallback-hides-block",
    "`||` takes the guard's no for a failure, and the code of what follows replaces it",
);

pub fn lost_blocks(context: &HookContext<'_>, handler: &Handler) -> Vec<Lint> {
    let is_swept = handler.is_command() && handler.args.is_none() && !handler.background;
    if !is_swept || !context.agent.can_block(&handler.event) || engine::prints_decision(handler) {
        return Vec::new();
    }
    let event = Event::any(&handler.event);
    let Ok(hooked) = Hooked::new(context, &event, handler) else { return Vec::new() };
    let Ok(sweep) = hooked.sweep() else { return Vec::new() };
    let mut lints = Vec::new();
    let guards = guards(context, handler, &sweep.script.calls);
    for (number, call) in sweep.script.calls.iter().enumerate() {
        let is_lost = || matches!(sweep.fate(number, Fault::Fails(NO)), Fate::Lost(_));
        if let Some(span) = fallback(context, handler, call).filter(|_| is_lost()) {
            lints.push(Lint::at(&FALLBACK, span));
            continue;
        }
        let suspect = call.likeliest_suspect();
        let cause = suspect.map_or(&UNEXPLAINED, |suspect| suspect.cause);
        if guards.contains(&number) && cause.intent == Intent::Accident && is_lost() {
            let construct = suspect.map(|suspect| suspect.span.clone());
            let finding = Finding { cause, calls: vec![call.clone()], construct, fix: None };
            let detail = format!("an exit 2 of {} does not block", command::name(&call.words[0]));
            lints.push(Lint { finding, detail: Some(detail) });
        }
    }
    lints
}

/// The `||` that follows a call of a script that can say no. After a logger, it is meant.
fn fallback(context: &HookContext<'_>, handler: &Handler, call: &Call) -> Option<Span> {
    let rest = handler.command.get(call.span.end..)?;
    let at = rest.find("||").filter(|&at| !regex_matches(r"[;\n]|&&|\|", "", &rest[..at]))?;
    let parts = Parts::of(context, handler);
    let is_called = |part: &&Part| call.words.iter().any(|word| word.text.ends_with(&part.name()));
    let mut texts = parts.files().filter(is_called).filter_map(|part| part.text.as_deref());
    texts.any(guard::exits_2).then_some(call.span.end + at..call.span.end + at + 2)
}

/// The calls that may mean to block: the scripts, or else the one program that is no filter.
fn guards(context: &HookContext<'_>, handler: &Handler, calls: &[Call]) -> Vec<usize> {
    let numbers = |wanted: &dyn Fn(&Call) -> bool| -> Vec<usize> {
        (0..calls.len()).filter(|&number| wanted(&calls[number])).collect()
    };
    let is_own = |call: &Call| {
        let name = command::name(&call.words[0]);
        !parts::is_standard(&name) && name != "jq"
    };
    let is_script = |call: &Call| {
        let is_file = call.words[0].text.contains(['/', '\\']) && is_own(call);
        is_file || command::script(context, &call.words).is_some()
    };
    let scripts = numbers(&|call| is_script(call) && call.purpose != Purpose::Condition);
    let programs = numbers(&|call| is_own(call) && call.purpose == Purpose::Work);
    let is_lone = programs.len() == 1 && context.agent.judges_input(&handler.event);
    if scripts.is_empty() && is_lone { programs } else { scripts }
}
