//! The report of `hook`: the verdict, and the layer that decided it.

use super::layout::{self, Field, verbatim, wrap};
use super::{BAD, BOLD, FAINT, GOOD, PLAIN, WARY, paint};
use crate::agent::drill::{Drill, Fault};
use crate::agent::inquiry::{Finding, Inquiry};
use crate::agent::settings::Handler;
use crate::outcome::Verdict;
use crate::text::{printable, shorten};

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Allow => "ALLOWED",
        Verdict::Ask => "ASKS",
        Verdict::Unknown => "UNKNOWN",
        Verdict::Block => "BLOCKED",
    }
}

pub fn render(inquiry: &Inquiry, width: usize) -> String {
    let mut verdict = word(inquiry.verdict).to_owned();
    verdict.extend(inquiry.accident.then_some(" BY ACCIDENT"));
    let missed = inquiry.expected.filter(|&expected| expected != inquiry.verdict);
    verdict.extend(missed.map(|expected| match expected {
        Verdict::Block => ", expected a block",
        Verdict::Ask => ", expected it to ask",
        _ => ", expected it to be allowed",
    }));
    let style = match inquiry.expected {
        _ if missed.is_some() || inquiry.accident => BAD,
        Some(_) => GOOD,
        None => BOLD,
    };
    let call = format!("{} {}", inquiry.event, inquiry.tool.as_deref().unwrap_or_default());
    let mut out = format!(
        "{}: {}, {}\n",
        paint(style, verdict),
        printable(call.trim_end()),
        inquiry.host.replace('@', " ")
    );

    for (index, finding) in inquiry.handlers.iter().enumerate() {
        let effect = inquiry.effect.as_ref().filter(|_| finding.verdict == inquiry.verdict);
        out += &handler(finding, effect, width);
        let drills = inquiry.drills.iter().flatten().filter(|drill| drill.handler == index);
        out += &self::drills(drills.collect(), finding);
    }
    if inquiry.drills.as_ref().is_some_and(Vec::is_empty) {
        out += "  nothing was drilled: no guard's command starts a program that could break\n";
    }
    out.extend(inquiry.notes.iter().map(|note| wrap(note, "  ", width)));
    out.extend(inquiry.exit_2.map(|effect| {
        paint(
            FAINT,
            wrap(&format!("On {}, exit 2 {effect}.", inquiry.event), "  ", width).trim_end(),
        ) + "\n"
    }));
    if let Some(live) = &inquiry.live {
        let (style, relation) = match live.verdict {
            _ if inquiry.live_disagrees() => (BAD, ", which DISAGREES"),
            Verdict::Unknown => (WARY, ""),
            _ if inquiry.verdict == Verdict::Unknown => (BOLD, ""),
            _ => (GOOD, ", which agrees"),
        };
        out += &format!(
            "{}: {}\n",
            paint(style, format!("The real host: {}{relation}", word(live.verdict))),
            live.reason
        );
    }
    out
}

fn handler(finding: &Finding, effect: Option<&String>, width: usize) -> String {
    let mut out = format!(
        "  {}\n",
        paint(FAINT, printable(&format!("hook: {}", shorten(&finding.handler.title(), 200))))
    );
    let effect = effect.map(|effect| format!(", so {effect}")).unwrap_or_default();
    out += &verbatim(&format!("{}{effect}", printable(&finding.story)), "  ");
    out += &verbatim(&finding.stderr, "  stderr: ");
    out.extend(
        finding
            .accident
            .iter()
            .map(|why| wrap(&format!("accident: {why}, so this blocks every input"), "  ", width)),
    );
    out.extend(finding.faults.iter().map(|fault| wrap(&format!("fault: {fault}"), "  ", width)));
    let proof =
        "it blocks this input, allows when the guard succeeds, and blocks when it is missing";
    out.extend(finding.fix.as_ref().map(|fixed| fix(&finding.handler, fixed, proof)));
    out
}

fn drills(drills: Vec<&Drill>, finding: &Finding) -> String {
    let rows = drills.iter().map(|drill| {
        let fault = match drill.fault {
            Fault::Missing => "is missing",
            Fault::Hang => "hangs",
            Fault::Crash | Fault::Succeeds => "crashes",
        };
        let name = drill.program.rsplit(['/', '\\']).next().unwrap_or_default();
        let style = if drill.verdict == Verdict::Block { PLAIN } else { BAD };
        vec![
            Field::plain(&format!("  if {name} {fault}:")),
            Field::new(word(drill.verdict), style),
            Field::new(&drill.story, FAINT),
        ]
    });
    let fix = match &finding.drill_fix {
        Some(fixed) => fix(
            &finding.handler,
            fixed,
            "it blocks in each of these, and allows when the guard succeeds",
        ),
        None if drills.iter().any(|drill| drill.verdict == Verdict::Allow) => {
            "  no fix that exitproof knows blocks in each of these\n".to_owned()
        }
        None => String::new(),
    };
    layout::table(&rows.collect::<Vec<_>>()) + &fix
}

/// The keys that differ, as JSON to paste.
fn fix(old: &Handler, new: &Handler, proof: &str) -> String {
    let command = (new.command != old.command)
        .then(|| format!("\"command\": {}", serde_json::Value::from(&*new.command)));
    let on_failure = new.on_failure.iter().filter(|_| new.on_failure != old.on_failure);
    let keys: Vec<_> = command
        .into_iter()
        .chain(on_failure.map(|value| format!("\"onFailure\": {value}")))
        .collect();
    format!(
        "  {} {proof}\n{}",
        paint(GOOD, "fix, checked just now:"),
        verbatim(&keys.join(",\n"), "    ")
    )
}

/// Every hook with its faults. `faults` are those of the files.
pub fn list(
    hooks: &[(&Handler, Vec<String>)],
    faults: &[String],
    host: &str,
    width: usize,
) -> String {
    let mut out = String::new();
    for (handler, own) in hooks {
        let selectors =
            [Some(&handler.event), handler.matcher.as_ref(), handler.condition.as_ref()];
        let selectors: Vec<_> = selectors.into_iter().flatten().map(String::as_str).collect();
        out += &format!(
            "{}\n{}",
            paint(BOLD, printable(selectors.join(" ").trim_end())),
            verbatim(&handler.title(), "  ")
        );
        out.extend(own.iter().map(|fault| {
            paint(WARY, wrap(&format!("fault: {fault}"), "  ", width).trim_end()) + "\n"
        }));
    }
    out.extend(
        faults
            .iter()
            .map(|fault| paint(BAD, wrap(&format!("fault: {fault}"), "", width).trim_end()) + "\n"),
    );
    let found = hooks.iter().map(|(_, own)| own.len()).sum::<usize>() + faults.len();
    let (hooks, found) =
        (crate::text::count(hooks.len(), "hook"), crate::text::count(found, "fault"));
    format!(
        "{out}\n{hooks} and {found}, read by the rules of {}. None was run, so nothing is proven.\n\
         To run them: exitproof hook --tool Bash --input command='…' --expect block\n",
        host.replace('@', " ")
    )
}
