//! The report of `try`: each way in which the text went, and each call whose failure is lost.

use indexmap::IndexMap;

use super::finding::{self, Diagnostic, Weight};
use super::layout::wrap;
use super::{BAD, FAINT, LOSSES, WARY, by_vias, paint, run, style_of};
use crate::fault::Fault;
use crate::finding::Finding;
use crate::judge::{Problem, Status};
use crate::outcome::Outcome;
use crate::record::Record;
use crate::record::cell::{Answer, Cell};
use crate::report::loss::Loss;
use crate::text::{count, printable};
use crate::try_command::{Expectation, Request, Swept};
use crate::workspace::probe::{self, TraceEntry};

const INDENT: &str = "    ";

/// `swept` has an item for each cell of `record`.
pub fn render(request: &Request, record: &Record, swept: &[Swept], width: usize) -> String {
    let cells = || record.cells.iter().zip(swept).filter(|(cell, _)| cell.status != Status::Skip);
    let loss = |cell: &Cell| {
        let intent = request.intent(cell).map(|code| Answer::Outcome(Outcome::Exit(code)));
        Loss::of(intent, cell.answer())
    };
    let mut ways = IndexMap::<_, Vec<&Cell>>::new();
    let mut findings = IndexMap::<_, (_, Vec<&Cell>)>::new();
    for (cell, swept) in cells() {
        let calls = Vec::from_iter(
            trace(cell).iter().map(|entry| (&entry.program, entry.outcome, &entry.args)),
        );
        let way = (cell.answer(), cell.status, calls, lines(request, cell, swept));
        ways.entry(way).or_default().push(cell);
        for found @ (finding, _, outcome) in &swept.findings {
            let spans = Vec::from_iter(finding.calls.iter().map(|call| &call.span));
            let key = (finding.cause.id, spans, outcome, finding.fix.as_ref().map(|fix| &fix.text));
            findings.entry(key).or_insert((found, Vec::new())).1.push(cell);
        }
    }
    ways.sort_by_cached_key(|_, same| {
        (loss(same[0]) != Some(Loss::Hidden), loss(same[0]).is_none())
    });

    let mut out = String::new();
    for ((.., lines), same) in &ways {
        out += &heading(request, same[0], loss(same[0]));
        out.extend(lines.iter().map(|line| wrap(line, INDENT, width)));
        out += &output(same[0]);
        out.extend(
            places(same)
                .iter()
                .map(|line| wrap(line, INDENT, width.saturating_sub(3)).replace("\n ", "\n    ")),
        );
        out.push('\n');
    }
    for ((finding, fault, outcome), cells) in findings.values() {
        out += &diagnosis(request, finding, *fault, *outcome, places(cells), width);
        out.push('\n');
    }
    if record.cells.iter().any(|cell| loss(cell).is_some()) {
        out += &(paint(FAINT, LOSSES) + "\n");
    }
    if record.cells.iter().all(|cell| cell.ran.is_empty()) && request.stubs.is_empty() {
        let hint = "To see where a program's code is lost and get a fix, add --stub PROGRAM=CODE.";
        out += &wrap(hint, "", width);
    }
    if request.expect.is_none() {
        out += "To make this a check, add --expect CODE or --expect nonzero.\n";
    }
    out + &run::ending(record, width)
}

fn trace(cell: &Cell) -> &[TraceEntry] {
    cell.detail.as_ref().map_or(&[], |detail| &detail.trace)
}

fn heading(request: &Request, cell: &Cell, loss: Option<Loss>) -> String {
    let answer = cell.answer().map_or_else(|| cell.status.to_string(), |answer| answer.to_string());
    let verdict = match (cell.expected, cell.status) {
        (Some(expected), _) => paint(BAD, format!("  FAIL, expected {expected}")),
        (_, Status::Fail)
            if request.expect == Some(Expectation::Nonzero) && loss == Some(Loss::Hidden) =>
        {
            paint(BAD, "  FAIL, expected nonzero")
        }
        (_, Status::Fail) => paint(BAD, "  FAIL"),
        (_, Status::Error) if cell.answer().is_some() => paint(WARY, "  CANNOT TELL"),
        _ => String::new(),
    };
    let last = cell.outcome().map(|outcome| TraceEntry::new("the shell", outcome));
    let story = TraceEntry::chain(trace(cell).iter().chain(&last));
    let answer = paint(style_of(loss).bold(), format!("{answer}{}", Loss::mark(loss)));
    format!("{answer}{verdict}  {}\n", printable(&story))
}

/// What else is wrong with a cell, and the stubs that did not run.
fn lines(request: &Request, cell: &Cell, swept: &Swept) -> Vec<String> {
    if cell.outcome().is_none() {
        return cell.problems.clone();
    }
    let is_idle = |stub: &&String| {
        !cell
            .ran
            .iter()
            .any(|ran| ran.program == **stub || ran.program == probe::program_name(stub.as_ref()))
    };
    let idle = request.stubs.iter().map(|(stub, _)| stub).filter(is_idle);
    let mut lines: Vec<_> = idle.map(|stub| format!("{stub} did not run")).collect();
    for problem in cell.detail.iter().flat_map(|detail| &detail.problems) {
        match problem {
            Problem::StubDidNotRun(..) => {}
            Problem::ProbeDidNotRun if !request.stubs.is_empty() => {}
            Problem::ProbeDidNotRun => {
                lines.push("exitwith did not run, so the code is not its own".to_owned())
            }
            other => lines.push(other.to_string()),
        }
    }
    if cell.status == Status::Fail
        && cell.expected.is_none()
        && cell.code != Some(crate::Code(0))
        && !swept.findings.is_empty()
    {
        lines.push("when only one call fails, its failure is lost: see below".to_owned());
    }
    lines.extend(swept.remarks.iter().map(ToString::to_string));
    lines
}

fn places(cells: &[&Cell]) -> Vec<String> {
    let places = by_vias(cells.iter().map(|cell| (cell.build(), &*cell.via)));
    places.iter().map(|line| format!("on {line}")).collect()
}

fn diagnosis(
    request: &Request,
    finding: &Finding,
    fault: Fault,
    outcome: Outcome,
    notes: Vec<String>,
    width: usize,
) -> String {
    let program = finding.calls[0].title();
    let title = match outcome {
        Outcome::SUCCESS => format!("the step passes when `{program}` fails"),
        Outcome::Exit(code) => format!("the step exits {code} when `{program}` {fault}"),
        other => format!("the step {} when `{program}` {fault}", other.phrase()),
    };
    let diagnostic = Diagnostic {
        weight: if request.expect.is_some() { Weight::Error } else { Weight::Warning },
        cause: finding.cause,
        title,
        path: None,
        source: &request.text,
        calls: finding
            .calls
            .iter()
            .map(|call| (call.span.clone(), "made to fail alone".to_owned()))
            .collect(),
        construct: finding.construct.clone(),
        notes,
    };
    let proof = match finding.calls.len() {
        1 => "the failure now arrives, and a success stays one".to_owned(),
        calls => format!("the failure of each of the {} now arrives", count(calls, "call")),
    };
    let help = match &finding.fix {
        Some(fix) => finding::help(&fix.advice, &proof, &request.text, &fix.edits),
        None => finding::no_fix(),
    };
    diagnostic.render(width) + &help
}

/// The end of what a cell printed, which shows a typing error at once.
fn output(cell: &Cell) -> String {
    let Some(detail) = &cell.detail else { return String::new() };
    let mut out = String::new();
    for (name, text) in [("stdout", &detail.stdout), ("stderr", &detail.stderr)] {
        for line in text.lines() {
            let line = format!("{} {name}: {line}", cell.shell);
            out += &format!("{INDENT}{}\n", paint(FAINT, printable(&line)));
        }
    }
    out
}
