//! The message of a cell that failed: what was expected and where, what happened, and how to
//! see it again.

use super::cell::Cell;
use crate::judge::{Problem, Status};
use crate::text::printable;

impl Cell {
    pub(crate) fn failure(&self) -> String {
        format!("{}\n  {}", self.headline(), self.account().join("\n  "))
    }

    pub(crate) fn headline(&self) -> String {
        let word = if self.status == Status::Error { "ERROR" } else { "FAIL" };
        format!("{word} {}", self.heading())
    }

    pub(crate) fn heading(&self) -> String {
        let label = self.detail.as_ref().and_then(|detail| detail.label.as_ref());
        let heading = format!("{} · {} · {}", self.case, self.build(), label.unwrap_or(&self.via));
        printable(&heading).into_owned()
    }

    /// The lines under the heading, each safe to print.
    pub(crate) fn account(&self) -> Vec<String> {
        let detail = self.detail.as_deref().cloned().unwrap_or_default();
        let place = detail.place.map(|place| format!(" ({place})")).unwrap_or_default();
        let mut lines = vec![match (self.expected, self.answer()) {
            (Some(expected), Some(got)) => format!("expected {expected}{place}, got {got}"),
            (None, Some(got)) if self.is_red() && !self.timed_out && !self.problems.is_empty() => {
                format!("got {got}{place}, but:")
            }
            (None, Some(got)) => format!("got {got}{place}"),
            (_, None) => format!("did not run{place}"),
        }];
        // A missing file explains whatever else went wrong, so the rest would only mislead.
        let uncopied = detail.problems.iter().filter(|p| matches!(p, Problem::NotCopied(..)));
        lines.extend(uncopied.map(ToString::to_string));
        if lines.len() == 1 {
            lines.extend(self.problems.iter().cloned());
        }
        lines.extend(detail.story);
        for (stream, output) in [("stdout", &detail.stdout), ("stderr", &detail.stderr)] {
            lines.extend(output.lines().map(|line| format!("{stream}: {line}")));
        }
        lines.extend(self.fix.iter().map(|fix| format!("fix, checked just now: {}", fix.text)));
        let labels = ["repeat:", "    or:"].into_iter().zip(&detail.repeat);
        lines.extend(labels.map(|(label, command)| format!("{label} {command}")));
        lines.iter().map(|line| printable(line).into_owned()).collect()
    }
}
