//! The audit as JSON. docs/audit.md describes the keys.

use serde_json::{Value, json};

use crate::audit::read::step::Unjudged;
use crate::audit::report::{Loss, Report};

pub fn render(report: &Report) -> Value {
    let gaps = |gaps: &[Unjudged]| {
        Vec::from_iter(gaps.iter().map(
            |gap| json!({ "file": gap.spot.file.name, "line": gap.spot.line(), "why": gap.why }),
        ))
    };
    json!({
        "findings": Vec::from_iter(report.losses.iter().map(finding)),
        "fixed": Vec::from_iter(report.cured.iter().map(finding)),
        "accepted": report.accepted,
        "steps": { "judged": report.judged, "unjudged": gaps(&report.unjudged), "doubts": gaps(&report.doubts) },
        "errors": Vec::from_iter(report.errors.iter().map(ToString::to_string)),
    })
}

fn finding(loss: &Loss) -> Value {
    let calls = loss.calls.iter().map(|call| {
        let spot = &call.place.spot;
        json!({ "file": spot.file.name, "line": spot.line(), "column": spot.column(), "program": call.program })
    });
    json!({
        "file": loss.spot().file.name,
        "level": loss.level,
        "accepted": loss.is_accepted,
        "cause": loss.cause,
        "message": format!("{}: {}", loss.title(), loss.cause.label),
        "case": loss.cause.case,
        "calls": Vec::from_iter(calls),
        "construct": loss.construct.as_ref().map(|place| json!({ "file": place.spot.file.name, "line": place.spot.line(), "column": place.spot.column() })),
        "notes": loss.notes,
        "fix": loss.fix.as_ref().map(|fix| &fix.advice),
    })
}
