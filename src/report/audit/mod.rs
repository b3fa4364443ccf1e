//! An audit for programs: JSON, SARIF, and GitHub's annotations.

pub mod github;
pub mod json;
pub mod sarif;

use crate::audit::report::Loss;

/// All that a format with one message for each finding says of it, as lines.
fn message(loss: &Loss) -> Vec<String> {
    let mut lines = vec![format!("{}: {}.", loss.title(), loss.cause.label)];
    lines.extend(
        loss.calls
            .iter()
            .skip(1)
            .map(|call| format!("Also `{}`, at line {}.", call.title, call.place.spot.line())),
    );
    lines.extend(loss.notes.iter().cloned());
    lines.extend(
        loss.fix
            .iter()
            .map(|fix| format!("help: {} (`exitproof audit --fix` does so)", fix.advice)),
    );
    lines.extend(loss.cause.case.map(|case| format!("why: exitproof explain {case}")));
    lines
}
