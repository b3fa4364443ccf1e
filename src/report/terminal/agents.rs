//! The report of `hook` for several agents: a line for each, and then what needs attention.

use super::hook::{self, style_of, word};
use super::layout::{self, Field, wrap};
use super::shortfall::Shortfall;
use super::{BOLD, FAINT, GOOD, WARY, paint};
use crate::agent::Call;
use crate::agent::check::Note;
use crate::agent::event::Event;
use crate::agent::judge::Objection;
use crate::agent::project::Stranger;
use crate::agent::report::HookReport;
use crate::outcome::Verdict;
use crate::process::secret::mask;
use crate::text::{printable, shorten};

pub fn render(
    event: &Event,
    reports: &[HookReport],
    strangers: &[Stranger],
    width: usize,
) -> String {
    let mut rows: Vec<_> = reports.iter().map(row).collect();
    rows.extend(strangers.iter().map(|stranger| {
        let name = Field::plain(&format!("  {}", stranger.host));
        vec![name, Field::new(word(Verdict::Unknown), WARY), Field::plain(&stranger.to_string())]
    }));
    let title = paint(BOLD, printable(&shorten(&mask(&title(event)), 200)));
    let mut out = format!("{title}\n{}", layout::table(&rows));
    for report in reports.iter().filter(|report| !needs_attention(report)) {
        let name = report.host.split('@').next().unwrap_or_default();
        for note in report.notes.iter().filter(|note| is_caveat(note)) {
            let text = wrap(&mask(&format!("{name}: {note}")), "", width);
            out += &format!("{}\n", paint(FAINT, text.trim_end()));
        }
    }
    for report in reports.iter().filter(|report| needs_attention(report)) {
        out += &format!("\n{}", hook::render(report, width));
    }
    // The last report would otherwise seem to speak for all.
    let mut gap = "\n";
    for report in reports {
        let Some(shortfall) = Shortfall::of(report) else { continue };
        let line = format!("{}: {shortfall}", report.host.replace('@', " "));
        out += &format!("{}{}\n", std::mem::take(&mut gap), paint(shortfall.style(), line));
    }
    out
}

fn title(event: &Event) -> String {
    let field = |key| event.input.get(key).and_then(|value| value.as_str()).unwrap_or_default();
    match event.call {
        Some(Call::Shell) => format!("{}, a shell call: {}", event.name, field("command")),
        Some(Call::Write) => format!("{}, a write: {}", event.name, field("file_path")),
        None => event.title(),
    }
}

fn row(report: &HookReport) -> Vec<Field> {
    let (style, remark) = match (&report.objection, Shortfall::of(report)) {
        (Some(own @ Objection::Harmless(_)), _) => (style_of(own), format!(", but {own}")),
        (Some(objection), _) => (style_of(objection), String::new()),
        (None, Some(shortfall)) => (shortfall.style(), format!(", but {shortfall}")),
        (None, None) if report.expected.is_some() => (GOOD, String::new()),
        (None, None) => (BOLD, String::new()),
    };
    let decider = report.handlers.iter().find(|own| own.verdict == report.verdict);
    let why = match (decider, report.notes.iter().rfind(|note| !is_caveat(note))) {
        (Some(own), _) => format!("{} ({})", own.story, own.file),
        (None, note) => note.map(ToString::to_string).unwrap_or_default(),
    };
    let accident = if report.accident { " BY ACCIDENT" } else { "" };
    vec![
        Field::plain(&format!("  {}", report.host.replace('@', " "))),
        Field::new(&format!("{}{accident}{remark}", word(report.verdict)), style),
        Field::plain(&mask(&why)),
    ]
}

fn is_caveat(note: &Note) -> bool {
    matches!(
        note,
        Note::Assumes(_)
            | Note::CallersVariables(_)
            | Note::Example(_)
            | Note::TooNew(_)
            | Note::Unread(..)
            | Note::Windows
    )
}

/// Whether the report has more to say than its line does.
fn needs_attention(report: &HookReport) -> bool {
    let is_explained = matches!(report.objection, None | Some(Objection::Unknown));
    let has_advice = report
        .handlers
        .iter()
        .any(|own| own.fix.is_some() || own.accident.is_some() || !own.lints.0.is_empty());
    !is_explained
        || has_advice
        || report.drills.is_some()
        || report.live.is_some()
        || report.notes.iter().any(|note| matches!(note, Note::Flaw(_) | Note::Overridden))
}
