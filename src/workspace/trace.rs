//! The trace: each call of the probe or of a stand-in, in order.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::probe::program;
use crate::outcome::Outcome;

/// One run of the probe or of a stand-in.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct TraceEntry {
    /// The name under which it ran.
    pub program: String,
    /// How it ended.
    #[serde(flatten)]
    pub outcome: Outcome,
    /// What tells one call from another. No record stores it, and no comparison reads it.
    #[serde(skip)]
    pub args: Vec<String>,
}

impl TraceEntry {
    pub fn new(program: impl Into<String>, outcome: Outcome) -> Self {
        Self { program: program.into(), outcome, args: Vec::new() }
    }

    /// "exitwith exited 2 → pwsh exited 1", without the middle of a long loop.
    pub fn chain<'a>(runs: impl IntoIterator<Item = &'a Self>) -> String {
        let runs = runs.into_iter().map(|ran| format!("{} {}", ran.program, ran.outcome.phrase()));
        let mut links: Vec<_> = runs.collect();
        if links.len() > 8 {
            links.splice(4..links.len() - 3, ["…".to_owned()]);
        }
        links.join(" → ")
    }
}

impl Ord for TraceEntry {
    fn cmp(&self, other: &Self) -> Ordering {
        (&self.program, self.outcome).cmp(&(&other.program, other.outcome))
    }
}

impl PartialOrd for TraceEntry {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for TraceEntry {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for TraceEntry {}

/// The calls in the order in which they ended, or `None` if `text` is damaged.
///
/// A call that never ended stands where it began, as [`Outcome::TimedOut`].
pub(super) fn parse(text: &str) -> Option<Vec<TraceEntry>> {
    if !text.is_empty() && !text.ends_with('\n') {
        return None;
    }
    let mut calls = Vec::new();
    let mut running = BTreeMap::new();
    for line in text.split_terminator('\n') {
        let fields = program::fields(line);
        let [kind, first, second, args @ ..] = &fields[..] else { return None };
        let call = |name: &str, outcome| TraceEntry {
            args: args.to_vec(),
            ..TraceEntry::new(name, outcome)
        };
        let call = match kind.as_str() {
            "ran" => call(first, outcome(second)?),
            "began" => {
                running.insert(first.clone(), calls.len());
                call(second, Outcome::TimedOut)
            }
            "ended" => {
                let began = Option::take(&mut calls[running.remove(first)?])?;
                TraceEntry { outcome: outcome(second)?, ..began }
            }
            _ => return None,
        };
        calls.push(Some(call));
    }
    Some(calls.into_iter().flatten().collect())
}

fn outcome(field: &str) -> Option<Outcome> {
    match field.strip_prefix("SIG") {
        Some(number) => number.parse().ok().map(Outcome::Signal),
        None => field.parse().ok().map(Outcome::Exit),
    }
}
