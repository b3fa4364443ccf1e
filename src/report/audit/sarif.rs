//! The audit as SARIF 2.1.0, which code scanning reads.

use indexmap::IndexMap;
use serde_json::{Value, json};

use crate::audit::read::file::Spot;
use crate::audit::report::{Loss, Place, Report};

pub fn render(report: &Report) -> Value {
    let causes: IndexMap<_, _> =
        report.losses.iter().map(|loss| (loss.cause.id, loss.cause)).collect();
    let rules = causes.values().map(|cause| {
        let help = cause.case.map_or(cause.label.to_owned(), |case| format!("To see it happen, run: exitproof explain {case}"));
        json!({ "id": cause.id, "shortDescription": { "text": cause.label }, "help": { "text": help } })
    });
    let gaps = report.unjudged.iter().chain(&report.doubts).map(|gap| {
        let place = Place { spot: gap.spot.clone(), end: gap.spot.offset };
        json!({ "level": "warning", "message": text(&gap.why), "locations": [location(&place)] })
    });
    let errors = report
        .errors
        .iter()
        .map(|error| json!({ "level": "error", "message": text(&error.to_string()) }));
    json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "exitproof", "version": env!("CARGO_PKG_VERSION"), "rules": Vec::from_iter(rules) } },
            "columnKind": "unicodeCodePoints",
            "invocations": [{
                "executionSuccessful": report.errors.is_empty() && report.judged > 0,
                "toolExecutionNotifications": Vec::from_iter(errors.chain(gaps)),
            }],
            "results": Vec::from_iter(report.losses.iter().map(result)),
        }],
    })
}

fn result(loss: &Loss) -> Value {
    let others = loss.calls[1..].iter().map(|call| (&call.place, "its failure is lost too"));
    let related = loss.construct.iter().map(|place| (place, loss.cause.label)).chain(others);
    let related = related.enumerate().map(|(id, (place, label))| {
        let mut related = location(place);
        related["id"] = json!(id);
        related["message"] = text(label);
        related
    });
    let mut result = json!({
        "ruleId": loss.cause.id,
        "level": loss.level,
        "message": text(&super::message(loss).join("\n")),
        "locations": [location(&loss.calls[0].place)],
        "relatedLocations": Vec::from_iter(related),
    });
    if loss.is_accepted {
        result["suppressions"] = json!([{ "kind": "inSource" }]);
    }
    result
}

/// In a message, square brackets would start a link, and braces a placeholder.
fn text(plain: &str) -> Value {
    let escaped = plain.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]");
    json!({ "text": escaped.replace('{', "{{").replace('}', "}}") })
}

fn location(place: &Place) -> Value {
    let (start, end) = (&place.spot, Spot::new(&place.spot.file, place.span().end));
    let region = json!({ "startLine": start.line(), "startColumn": start.column(), "endLine": end.line(), "endColumn": end.column() });
    json!({ "physicalLocation": { "artifactLocation": { "uri": uri(&start.file.name) }, "region": region } })
}

fn uri(path: &str) -> String {
    let bytes = path.bytes().map(|byte| match byte {
        b'/' | b'.' | b'-' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    });
    bytes.collect()
}
