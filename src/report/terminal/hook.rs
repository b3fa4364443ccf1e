//! The report of `hook`: the verdict, and the layer that decided it.

use super::finding;
use super::layout::{self, Field, verbatim, wrap};
use super::shortfall::Shortfall;
use super::{BAD, BOLD, FAINT, GOOD, PLAIN, WARY, paint};
use crate::agent::accident::Accident;
use crate::agent::fix::Proof;
use crate::agent::judge::Objection;
use crate::agent::lint::Lint;
use crate::agent::live::Live;
use crate::agent::report::{HandlerReport, HookReport, Listing, Offer};
use crate::agent::settings::Handler;
use crate::agent::what_if::drill::{Drill, Fault};
use crate::outcome::Verdict;
use crate::process::secret::mask;
use crate::text::{count, printable, shorten};

pub(super) fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Allow => "ALLOWED",
        Verdict::Ask => "ASKS",
        Verdict::Unknown => "UNKNOWN",
        Verdict::Block => "BLOCKED",
    }
}

pub(super) fn style_of(objection: &Objection) -> anstyle::Style {
    if objection.is_difference() { BAD } else { WARY }
}

pub fn render(report: &HookReport, width: usize) -> String {
    let mut out = headline(report);
    for (index, own) in report.handlers.iter().enumerate() {
        let effect = report.effect.as_ref().filter(|_| own.verdict == report.verdict);
        out += &handler(own, effect, width);
        let drills = report.drills.iter().flatten().filter(|drill| drill.handler == index);
        out += &self::drills(report, &drills.collect::<Vec<_>>(), own, width);
        if let Some(left_out) = &own.left_out {
            out += &line(WARY, &format!("{left_out}."), "  ", width);
        }
    }
    for note in &report.notes {
        out += &wrap(&mask(&note.to_string()), "  ", width);
    }
    if let Some(effect) = &report.exit_2 {
        out += &line(FAINT, &format!("On {}, exit 2 {effect}.", report.event), "  ", width);
    }
    if let Some(live) = &report.live {
        out += &self::live(report, live);
    }
    if let Some(shortfall) = Shortfall::of(report) {
        out += &line(shortfall.style(), &shortfall.last_line(), "  ", width);
    }
    out
}

fn line(style: anstyle::Style, text: &str, indent: &str, width: usize) -> String {
    paint(style, wrap(&mask(text), indent, width).trim_end()) + "\n"
}

fn headline(report: &HookReport) -> String {
    let accident = if report.accident { " BY ACCIDENT" } else { "" };
    let (style, remark) = match &report.objection {
        Some(Objection::Missed(Verdict::Block)) => (BAD, ", expected a block".to_owned()),
        Some(Objection::Missed(Verdict::Ask)) => (BAD, ", expected it to ask".to_owned()),
        Some(Objection::Missed(_)) => (BAD, ", expected it to be allowed".to_owned()),
        _ if report.accident => (BAD, String::new()),
        Some(Objection::Unknown) => (WARY, String::new()),
        Some(objection) => (style_of(objection), format!(", but {objection}")),
        None => match Shortfall::of(report) {
            Some(shortfall) => (shortfall.style(), format!(", but {shortfall}")),
            None if report.expected.is_some() => (GOOD, String::new()),
            None => (BOLD, String::new()),
        },
    };
    let event = format!("{} {}", report.event, report.tool.as_deref().unwrap_or_default());
    format!(
        "{}: {}, {}\n",
        paint(style, format!("{}{accident}{remark}", word(report.verdict))),
        printable(event.trim_end()),
        report.host.replace('@', " ")
    )
}

fn live(report: &HookReport, live: &Live) -> String {
    let (style, relation) = match live.verdict {
        _ if report.live_disagrees() => (BAD, ", which DISAGREES"),
        Verdict::Unknown => (WARY, ""),
        _ if report.verdict == Verdict::Unknown => (BOLD, ""),
        _ => (GOOD, ", which agrees"),
    };
    let seen = format!("The real host: {}{relation}", word(live.verdict));
    let limits = live.limits().into_iter().map(|limit| format!("  {}\n", printable(&limit)));
    let reason = live.reason.to_string();
    format!("{}: {}\n{}", paint(style, seen), printable(&reason), limits.collect::<String>())
}

fn handler(own: &HandlerReport, effect: Option<&String>, width: usize) -> String {
    let title = format!("hook: {}", self::title(&own.handler));
    let mut out = format!("  {}\n", paint(FAINT, printable(&title)));
    out += &format!("  {}\n", paint(FAINT, printable(&format!("from: {}", own.file))));
    let effect = effect.map(|effect| format!(", so {effect}")).unwrap_or_default();
    out += &verbatim(&format!("{}{effect}", printable(&mask(&own.story.to_string()))), "  ");
    out += &verbatim(&own.stderr, "  stderr: ");
    if let Some(accident) = &own.accident {
        let text = match accident {
            Accident::FalseTwo(_) | Accident::BlocksAll(_) => {
                format!("accident: {accident}, so this blocks every input")
            }
            Accident::AllowsAll(_) => {
                format!("accident: {accident}, so nothing checked this input")
            }
            Accident::Untested(_) => accident.to_string(),
        };
        out += &wrap(&mask(&text), "  ", width);
    }
    out += &lints(&own.lints.0, width);
    if let Some(fixed) = &own.fix {
        out += &fix(fixed, "it blocks this input, and allows a harmless one");
    }
    out
}

/// The command on one line, and short enough to read.
fn title(handler: &Handler) -> String {
    shorten(&mask(&handler.title()).lines().map(str::trim).collect::<Vec<_>>().join(" ⏎ "), 200)
}

fn lints(lints: &[Lint], width: usize) -> String {
    let mut out = String::new();
    for lint in lints {
        let cause = lint.finding.cause;
        out += &line(WARY, &format!("finding[{}]: {lint}", cause.id), "  ", width);
        if let Some(case) = cause.case {
            out += &line(FAINT, &format!("why: exitproof explain {case}"), "    ", width);
        }
    }
    out
}

fn drills(report: &HookReport, drills: &[&Drill], own: &HandlerReport, width: usize) -> String {
    let row = |drill: &&Drill| {
        let name = drill.program.rsplit(['/', '\\']).next().unwrap_or_default();
        let fault = match drill.fault {
            Fault::Missing => format!("  if {name} is missing:"),
            Fault::Crash => format!("  if {name} crashes:"),
            Fault::Hang => format!("  if {name} hangs:"),
            Fault::Subfolder => "  from a subfolder:".to_owned(),
        };
        let style = match drill.verdict {
            Verdict::Unknown => WARY,
            verdict if verdict == report.expected.unwrap_or(Verdict::Block) => PLAIN,
            _ => BAD,
        };
        let story = Field::new(&mask(&drill.story.to_string()), FAINT);
        vec![Field::plain(&fault), Field::new(word(drill.verdict), style), story]
    };
    let mut out = layout::table(&drills.iter().map(row).collect::<Vec<_>>());
    let wants_block = matches!(report.expected, None | Some(Verdict::Block));
    if let Some(fixed) = &own.drill_fix {
        let but = if fixed.fix.leaves_hang { " but a hang" } else { "" };
        out +=
            &fix(fixed, &format!("it blocks in each of these{but}, and allows a harmless input"));
    } else if let Some(open) = drills.iter().find(|drill| drill.verdict == Verdict::Allow)
        && wants_block
    {
        let (cause, case) = match open.fault {
            Fault::Hang if !report.can_fail_closed => (
                "on this host no setting makes a timeout block, so the guard needs a timer of its own",
                "agent-timeout",
            ),
            Fault::Hang => {
                ("only `onFailure` makes a timeout block", "hook-guard-missing-on-failure")
            }
            _ => (
                "the hook or its guard goes on without the part that broke",
                "missing-parser-allows",
            ),
        };
        let text = format!("no edit was proved: {cause}. See: exitproof explain {case}");
        out += &line(WARY, &text, "  ", width);
    }
    out
}

/// `proof` is what was seen with the real guard.
fn fix(offer: &Offer, proof: &str) -> String {
    let Offer { fix, patch } = offer;
    let proof = if fix.proof == Proof::Skeleton { "on the command's skeleton" } else { proof };
    let proof = &match fix.also_on.is_empty() {
        true => proof.to_owned(),
        false => format!("{proof}, also on {}", fix.also_on.join(", ")),
    };
    let place = patch.file.as_ref().map(|file| format!("in {}, ", printable(file)));
    let advice = format!("{}{}", place.unwrap_or_default(), fix.advice.join("; "));
    let help = finding::help(&advice, proof, &patch.source, &patch.edits);
    help.lines().map(|line| format!("  {line}\n")).collect()
}

pub fn list(listing: &Listing<'_>, width: usize) -> String {
    let mut out = String::new();
    let is_from_many = listing.hooks.iter().any(|hook| hook.file != listing.hooks[0].file);
    for hook in &listing.hooks {
        let Handler { event, matcher, condition, .. } = hook.handler;
        let selectors = [Some(event), matcher.as_ref(), condition.as_ref()];
        let selectors: Vec<_> = selectors.into_iter().flatten().map(String::as_str).collect();
        out += &format!("{}\n", paint(BOLD, printable(selectors.join(" ").trim_end())));
        out += &verbatim(&title(hook.handler), "  ");
        if is_from_many {
            out += &format!("  {}\n", paint(FAINT, printable(&format!("from: {}", hook.file))));
        }
        out += &lints(&hook.lints.0, width);
    }
    for note in &listing.notes {
        out += &line(BAD, &format!("finding: {note}"), "", width);
    }
    for note in &listing.asides {
        out += &line(FAINT, &format!("note: {note}"), "", width);
    }
    format!(
        "{out}\n{} and {}, read by the rules of {}. None was run, so nothing is proven.\n\
         To run them: exitproof hook --tool Bash --input command='…' --expect block\n",
        count(listing.hooks.len(), "hook"),
        count(listing.count(), "finding"),
        listing.host.replace('@', " ")
    )
}
