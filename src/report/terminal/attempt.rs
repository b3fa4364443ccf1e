//! The report of `try`: each way in which it went, and where.

use super::layout::{verbatim, wrap};
use super::{BAD, FAINT, GOOD, LOSSES, by_vias, groups, paint, run, style_of};
use crate::attempt::Attempt;
use crate::attempt::remedy;
use crate::judge::Status;
use crate::outcome::Outcome;
use crate::record::Record;
use crate::record::cell::{Answer, Cell, Remedy};
use crate::report::loss::Loss;
use crate::text::printable;
use crate::workspace::probe::{self, TraceEntry};

const INDENT: &str = "    ";

pub fn render(attempt: &Attempt, record: &Record, width: usize) -> String {
    let loss = |cell: &Cell| {
        Loss::of(
            attempt.intent(cell).map(|code| Answer::Outcome(Outcome::Exit(code))),
            cell.answer(),
        )
    };
    let cells = record.cells.iter().filter(|cell| cell.status != Status::Skip);
    let mut ways = groups(cells, |cell| (cell.answer(), cell.status, &cell.ran, &cell.problems));
    ways.sort_by_key(|same| (loss(same[0]) != Some(Loss::Hidden), loss(same[0]).is_none()));

    let mut out = String::new();
    for same in &ways {
        let cell = same[0];
        let answer =
            cell.answer().map_or_else(|| cell.status.to_string(), |answer| answer.to_string());
        out += &paint(style_of(loss(cell)).bold(), format!("{answer}{}", Loss::mark(loss(cell))));
        match cell.expected {
            Some(expected) => out += &paint(BAD, format!("  FAIL, expected {expected}")),
            None if cell.is_red() => out += &paint(BAD, "  FAIL"),
            None => {}
        }
        out += &format!("  {}\n", printable(&story(cell)));
        let idle = attempt.stubs.iter().map(|(stub, _)| stub).filter(|stub| {
            !cell.ran.iter().any(|ran| {
                ran.program == **stub || ran.program == probe::program_name(stub.as_ref())
            })
        });
        let idle = idle.map(|stub| format!("{stub} did not run"));
        // The lines for the stubs say it better.
        let problems = cell
            .problems
            .iter()
            .filter(|_| attempt.stubs.is_empty() || cell.status == Status::Error)
            .cloned();
        out.extend(problems.chain(idle).map(|line| wrap(&line, INDENT, width)));
        out += &output(cell);

        for fixed in groups(same, |cell| &cell.fix) {
            let places = by_vias(fixed.iter().map(|cell| (cell.build(), &*cell.via)));
            out.extend(places.iter().map(|line| {
                wrap(&format!("on {line}"), INDENT, width.saturating_sub(3))
                    .replace("\n ", "\n    ")
            }));
            match fixed[0].fix.as_deref() {
                Some(Remedy { text, failing, missing }) => {
                    let proof = format!(
                        "{failing} if it fails, 0 if it succeeds, {missing} if it is missing"
                    );
                    out +=
                        &format!("{INDENT}  {} ({proof}):\n", paint(GOOD, "fix, checked just now"));
                    out += &verbatim(text, &INDENT.repeat(2));
                }
                None if remedy::lost(attempt, cell).is_some() => {
                    out += &format!("{INDENT}  no fix that exitproof knows held up there\n");
                }
                None => {}
            }
        }
        out.push('\n');
    }
    if record.cells.iter().any(|cell| loss(cell).is_some()) {
        out += &(paint(FAINT, LOSSES) + "\n");
    }
    if record.cells.iter().all(|cell| cell.ran.is_empty()) && attempt.stubs.is_empty() {
        out += &wrap(
            "To see where a program's code is lost and get a fix, add --stub PROGRAM=CODE.",
            "",
            width,
        );
    }
    if attempt.expect.is_none() {
        out += "To make this a check, add --expect CODE.\n";
    }
    out + &run::ending(record, width)
}

/// The cell's own story, with "the shell" for whichever it was.
fn story(cell: &Cell) -> String {
    let last = cell.outcome().map(|outcome| TraceEntry::new("the shell".to_owned(), outcome));
    TraceEntry::chain(cell.detail.iter().flat_map(|detail| &detail.trace).chain(&last))
}

/// The end of what a cell printed, which shows a typing error at once.
fn output(cell: &Cell) -> String {
    let Some(detail) = &cell.detail else {
        return String::new();
    };
    let streams = [("stdout", &detail.stdout), ("stderr", &detail.stderr)];
    let lines =
        streams.into_iter().flat_map(|(name, text)| text.lines().map(move |line| (name, line)));
    lines
        .map(|(name, line)| {
            format!(
                "{INDENT}{}\n",
                paint(FAINT, printable(&format!("{} {name}: {line}", cell.shell)))
            )
        })
        .collect()
}
