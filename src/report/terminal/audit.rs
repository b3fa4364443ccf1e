//! The report of `audit`: each finding with its fix, then what was not judged.

use indexmap::IndexMap;

use super::finding::{self, Diagnostic, Weight};
use super::layout::wrap;
use super::{BAD, GOOD, WARY, paint};
use crate::audit::rank::Level;
use crate::audit::read::step::Unjudged;
use crate::audit::report::{FileFix, Loss, Place, Report};
use crate::record::Conclusion;
use crate::text::{count, printable};

/// How many calls of a finding are drawn, and how many places of a reason are listed.
const CALLS_SHOWN: usize = 6;
const PLACES_SHOWN: usize = 3;

pub fn render(report: &Report, width: usize) -> String {
    let mut out = String::new();
    for loss in &report.cured {
        let (spot, advice) = (loss.spot(), loss.fix.as_ref().map_or("", |fix| &fix.advice));
        let line = format!("{}:{}: {advice} [{}]", spot.file.name, spot.line(), loss.cause.id);
        out += &format!("{} {}\n", paint(GOOD, "fixed"), printable(&line));
    }
    if !out.is_empty() {
        out.push('\n');
    }
    for loss in &report.losses {
        out += &diagnostic(loss).render(width);
        out.extend(loss.fix.iter().map(|fix| help(loss, fix)));
        out.push('\n');
    }
    out.extend(report.errors.iter().map(|error| format!("{} {error}\n\n", paint(BAD, "error:"))));
    out += &gaps("Not judged", &report.unjudged, report.strict, width);
    out += &gaps("Not known", &report.doubts, report.strict, width);
    let style = match report.conclusion() {
        Conclusion::Holds => GOOD,
        Conclusion::Differs => BAD,
        Conclusion::CannotTell => WARY,
    };
    out += &paint(style, report.summary());
    if report.losses.iter().any(|loss| loss.fix.is_some()) {
        let fixes = report.losses.iter().filter(|loss| loss.fix.is_some()).count();
        out += &format!(" `exitproof audit --fix` mends {fixes}.");
    }
    out + "\n"
}

fn diagnostic(loss: &Loss) -> Diagnostic<'_> {
    let file = &loss.spot().file;
    let is_here = |place: &&Place| place.spot.file.path == file.path;
    let calls = loss.calls.iter().map(|call| &call.place).filter(is_here).take(CALLS_SHOWN);
    Diagnostic {
        weight: match loss.level {
            Level::Error => Weight::Error,
            Level::Warning => Weight::Warning,
            Level::Note => Weight::Note,
        },
        cause: loss.cause,
        title: loss.title(),
        path: Some(&file.name),
        source: &file.text,
        calls: calls.map(|place| (place.span(), "made to exit 1".to_owned())).collect(),
        construct: loss
            .construct
            .as_ref()
            .filter(is_here)
            .map(Place::span)
            .filter(|span| !span.is_empty()),
        notes: loss.notes.clone(),
    }
}

fn help(loss: &Loss, fix: &FileFix) -> String {
    let proof = match loss.calls.len() {
        1 => "the call now fails the step".to_owned(),
        calls => format!("each of the {} now fails the step", count(calls, "call")),
    };
    let mut by_file = IndexMap::<_, (_, Vec<_>)>::new();
    for edit in &fix.edits {
        by_file
            .entry(&edit.file.path)
            .or_insert((&edit.file, Vec::new()))
            .1
            .push(edit.edit.clone());
    }
    let mut out = finding::help(&fix.advice, &proof, "", &[]);
    for (file, edits) in by_file.values() {
        if file.path != loss.spot().file.path {
            out += &format!("in {}:\n", printable(&file.name));
        }
        out += &finding::diff(&file.text, edits);
    }
    out
}

/// One line for each reason, with its first places, or with `all` of them.
fn gaps(heading: &str, gaps: &[Unjudged], all: bool, width: usize) -> String {
    let mut by_reason = IndexMap::<_, Vec<_>>::new();
    for gap in gaps {
        by_reason.entry(&gap.why).or_default().push(format!(
            "{}:{}",
            gap.spot.file.name,
            gap.spot.line()
        ));
    }
    let mut out = String::new();
    for (why, places) in by_reason {
        let shown = if all { places.len() } else { places.len().min(PLACES_SHOWN) };
        let more = if shown < places.len() {
            format!(" and {} more", places.len() - shown)
        } else {
            String::new()
        };
        out += &wrap(&format!("{heading}: {}{more}: {why}", places[..shown].join(", ")), "", width)
            .replace('\n', "\n  ");
        out.truncate(out.len() - "  ".len());
    }
    out
}
