//! One case as the matrix describes it: its text, its codes by shell, and its cure.

mod cure;

use super::layout::{verbatim, wrap};
use super::{BAD, BOLD, FAINT, LOSSES, by_vias, paint, style_of};
use crate::matrix::Matrix;
use crate::matrix::case::{Case, NO_CURE};
use crate::matrix::cells::Slot;
use crate::matrix::de::Located;
use crate::matrix::hook::HookRow;
use crate::matrix::rule::Rule;
use crate::os::Os;
use crate::record::case::CaseEntry;
use crate::record::cell::Answer;
use crate::record::gap::Gap;
use crate::report::loss::Loss;
use crate::text::printable;
use crate::workspace::probe;

const INDENT: &str = "      ";

/// `None` if the matrix has no such id.
pub fn render(matrix: &Matrix, id: &str, width: usize) -> Option<String> {
    let entry = entry(matrix, id)?;
    let case = matrix.cases.iter().find(|case| *case.id == id);
    let row = matrix.hooks.iter().find(|row| *row.id == id);
    let (file, offset) =
        case.map(|c| (c.file, c.id.offset)).or(row.map(|r| (r.file, r.id.offset)))?;
    let place = matrix.files[file].source.place(offset);

    let mut out = format!(
        "{}  {}\n",
        paint(BOLD, printable(id)),
        paint(FAINT, printable(&place.to_string()))
    );
    out += &wrap(entry.about.as_deref().unwrap_or_default(), "", width);
    out.extend(
        entry.intent.map(|intent| format!("Its author wants the caller to get {intent}.\n")),
    );
    out.extend(entry.source.iter().map(|source| format!("Source: {}\n", printable(source))));
    out += &format!("\n{}\n{}", paint(BOLD, "Text"), texts(&entry));
    if entry.texts().iter().any(|(_, text)| text.contains(probe::NAME)) {
        let note = "`exitwith N` stands for your program. It only exits with N.";
        out += &format!("  {}\n", paint(FAINT, note));
    }
    out += &format!("\n{}\n", paint(BOLD, "What the matrix claims"));
    let mut marker = Marker { intent: entry.intent, has_marked_loss: false };
    if let Some(case) = case {
        out += &codes(matrix, case, &mut marker, width);
    }
    if let Some(row) = row {
        out += &verdicts(row, &mut marker);
    }
    for flaw in &entry.flaws {
        out += &format!("  {}\n", paint(BAD, Gap::Flaw(flaw)));
    }
    if marker.has_marked_loss {
        out += &format!("  {}\n", paint(FAINT, LOSSES));
    }
    match entry.cure.as_deref().map(|id| (id, self::entry(matrix, id))) {
        Some((NO_CURE, None)) => out += "\nNo cure is known.\n",
        Some((id, Some(cure))) => {
            out += &format!("\n{} {}\n", paint(BOLD, "Cure:"), printable(id));
            out += &wrap(cure.about.as_deref().unwrap_or_default(), "  ", width);
            out += &cure::render(matrix, &entry, &cure);
        }
        _ => {}
    }
    Some(out)
}

fn entry(matrix: &Matrix, id: &str) -> Option<CaseEntry> {
    let case = matrix
        .cases
        .iter()
        .find(|case| *case.id == id)
        .map(|case| CaseEntry::of_case(matrix, case));
    case.or_else(|| {
        matrix.hooks.iter().find(|row| *row.id == id).map(|row| CaseEntry::of_hook(matrix, row))
    })
}

fn texts(entry: &CaseEntry) -> String {
    let texts = entry.texts().into_iter();
    texts
        .map(|(key, text)| {
            format!("  {}\n{}", paint(FAINT, printable(&key)), verbatim(text, INDENT))
        })
        .collect()
}

/// Shows answers against an intent, and remembers whether the legend is needed.
struct Marker {
    intent: Option<Answer>,
    has_marked_loss: bool,
}

impl Marker {
    fn show(&mut self, answer: Option<Answer>) -> String {
        let Some(answer) = answer else { return "unverified".to_owned() };
        let loss = Loss::of(self.intent, Some(answer));
        self.has_marked_loss |= loss.is_some();
        paint(style_of(loss).bold(), format!("{answer}{}", Loss::mark(loss)))
    }
}

/// Each rule, with the shells and vias to which it applies on at least one version.
fn codes(matrix: &Matrix, case: &Case, marker: &mut Marker, width: usize) -> String {
    // A shell that does not exist on this system is shown as on Windows, or else as on Linux.
    let away = [Os::Windows, Os::Linux].into_iter().flat_map(|os| matrix.cells(case, os));
    let away = away.filter(|slot| !slot.shell.runs_on(Os::CURRENT));
    let usual: Vec<_> = matrix.cells(case, Os::CURRENT).chain(away).collect();
    let settled = |rules: &[Located<Rule>], slot: &Slot<'_>| {
        let always = |rule: &Rule| rule.version.is_none() || slot.shell.cited.is_some();
        rules.iter().any(|rule| slot.is_reached_by(rule) && always(rule))
    };
    let places = |slots: Vec<&Slot<'_>>| -> String {
        let names = slots.iter().map(|slot| (slot.shell.name.to_string(), slot.via.name.as_str()));
        by_vias(names).iter().map(|line| wrap(line, INDENT, width)).collect()
    };

    let mut out = String::new();
    for (index, rule) in case.rules.iter().enumerate() {
        let elsewhere = rule.os.first().filter(|_| !rule.os.admits(|os| os.covers(Os::CURRENT)));
        let all = elsewhere.map_or_else(|| usual.clone(), |&os| matrix.cells(case, os).collect());
        let own = all
            .iter()
            .filter(|slot| slot.is_reached_by(rule) && !settled(&case.rules[index + 1..], slot));
        let own: Vec<_> = own.collect();
        if own.is_empty() {
            continue;
        }
        let claim = marker.show(rule.outcome().map(Answer::Outcome));
        let version = rule.version.iter().map(|range| format!("version {range}"));
        let bounds: Vec<_> = version.chain(rule.os.iter().map(|os| format!("on {os}"))).collect();
        out += format!("  {claim}  {}", printable(&bounds.join(", "))).trim_end();
        out += &format!(
            "\n{}{}",
            places(own),
            wrap(rule.why.as_deref().unwrap_or_default(), INDENT, width)
        );
        let source = rule.source.iter().filter(|source| Some(*source) != case.source.as_ref());
        out.extend(source.map(|source| format!("{INDENT}{}\n", paint(FAINT, printable(source)))));
    }
    let open: Vec<_> = usual
        .iter()
        .filter(|slot| !case.rules.iter().any(|rule| slot.is_reached_by(rule)))
        .collect();
    if !open.is_empty() {
        out += &format!("  unverified\n{}", places(open));
    }
    out
}

fn verdicts(row: &HookRow, marker: &mut Marker) -> String {
    let lines = row.host.iter().map(|host| {
        let claim = row.expected(host, Os::CURRENT).map(|(verdict, _)| Answer::Verdict(verdict));
        format!("  {}  {}\n", host.via(), marker.show(claim))
    });
    lines.collect()
}
