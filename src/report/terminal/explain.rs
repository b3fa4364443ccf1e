//! One case as the matrix describes it: its text, its codes by shell, and its cure.

use super::layout::{verbatim, wrap};
use super::{BOLD, FAINT, LOSSES, by_vias, paint, style_of};
use crate::matrix::Matrix;
use crate::matrix::case::{Case, NO_CURE};
use crate::matrix::hook::HookRow;
use crate::matrix::rule::Rule;
use crate::matrix::shell::Shell;
use crate::os::Os;
use crate::record::case::CaseEntry;
use crate::record::cell::Answer;
use crate::report::loss::Loss;
use crate::text::printable;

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
    out.extend(entry.intent.map(|intent| format!("Its author means {intent}.\n")));
    out.extend(entry.source.iter().map(|source| format!("Source: {}\n", printable(source))));
    out += &format!("\n{}\n{}", paint(BOLD, "Text"), texts(&entry));
    out += &format!("\n{}\n", paint(BOLD, "What the matrix claims"));
    out.extend(case.map(|case| codes(matrix, case, entry.intent, width)));
    out.extend(row.map(|row| verdicts(row, entry.intent)));
    if out.contains(" !") {
        out += &format!("  {}\n", paint(FAINT, LOSSES));
    }
    match entry.cure.as_deref().map(|id| (id, self::entry(matrix, id))) {
        Some((NO_CURE, None)) => out += "\nNo cure is known.\n",
        Some((id, Some(cure))) => {
            out += &format!("\n{} {}\n", paint(BOLD, "Cure:"), printable(id));
            out += &(wrap(cure.about.as_deref().unwrap_or_default(), "  ", width) + &texts(&cure));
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

fn marked(intent: Option<Answer>, answer: Answer) -> String {
    let loss = Loss::of(intent, Some(answer));
    paint(style_of(loss).bold(), format!("{answer}{}", Loss::mark(loss)))
}

/// Each rule, with the shells and vias for which no later rule always overrides it.
fn codes(matrix: &Matrix, case: &Case, intent: Option<Answer>, width: usize) -> String {
    let cells = |os: Os| {
        let shells =
            matrix.shells.iter().filter(move |s| s.runs_on(os) && case.text_for(s, os).is_some());
        shells.flat_map(move |shell| {
            let vias =
                case.via.iter().filter(move |via| matrix.via(via).launch_for(shell, os).is_some());
            vias.map(move |via| (shell, via.as_str(), os))
        })
    };
    // Each shell where it is at home: here, or else on Windows or Linux.
    let away = [Os::Windows, Os::Linux].into_iter().flat_map(cells);
    let away = away.filter(|(shell, ..)| !shell.runs_on(Os::CURRENT));
    let at_home: Vec<_> = cells(Os::CURRENT).chain(away).collect();
    let settled = |rules: &[_], &(shell, via, os): &(&Shell, &str, Os)| {
        let always = |rule: &Rule| rule.version.is_none() || shell.cited.is_some();
        rules.iter().any(|rule: &crate::matrix::de::Located<Rule>| {
            rule.reaches(shell, via, os) && always(rule)
        })
    };
    let places = |cells: Vec<&(&Shell, &str, Os)>| -> String {
        let lines =
            by_vias(cells.into_iter().map(|(shell, via, _)| (shell.name.to_string(), *via)));
        lines.iter().map(|line| wrap(line, INDENT, width)).collect()
    };

    let mut out = String::new();
    for (index, rule) in case.rules.iter().enumerate() {
        let elsewhere = rule.os.first().filter(|_| !rule.os.admits(|os| os.covers(Os::CURRENT)));
        let all = elsewhere.map_or_else(|| at_home.clone(), |&os| cells(os).collect());
        let own = all
            .iter()
            .filter(|c| rule.reaches(c.0, c.1, c.2) && !settled(&case.rules[index + 1..], c));
        let own: Vec<_> = own.collect();
        if own.is_empty() {
            continue;
        }
        let claim = rule
            .outcome()
            .map_or_else(|| "unverified".to_owned(), |o| marked(intent, Answer::Outcome(o)));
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
    let open: Vec<_> = at_home
        .iter()
        .filter(|c| !case.rules.iter().any(|rule| rule.reaches(c.0, c.1, c.2)))
        .collect();
    if !open.is_empty() {
        out += &format!("  unverified\n{}", places(open));
    }
    out
}

fn verdicts(row: &HookRow, intent: Option<Answer>) -> String {
    let lines = row.host.iter().map(|host| {
        let claim = row
            .expected(host, Os::CURRENT)
            .map(|(verdict, _)| marked(intent, Answer::Verdict(verdict)));
        format!("  {}  {}\n", host.via(), claim.unwrap_or_else(|| "unverified".to_owned()))
    });
    lines.collect()
}
