//! The note on a new build: what changed, what that does to a failure, and what was not compared.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::case::{in_words, texts};
use super::key::PROBE;
use super::syntax::{Slugs, header, row, text};
use crate::diff::{Change, Diff, Kind};
use crate::outcome::{Outcome, Verdict};
use crate::record::case::CaseEntry;
use crate::record::cell::{Answer, Cell};
use crate::record::{Conclusion, Record};
use crate::report::loss::Loss;
use crate::report::terminal::diff::{KINDS, share, sides};
use crate::text::count;

const CHANGED: &str = "What changed";

/// How much of the two sides the user asked to compare.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Everything,
    Selection,
}

/// What a change means for whoever reads the code. The worst comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Effect {
    NowLost,
    /// The case has no intent, so its failure may have been lost or mended.
    NowSucceeds,
    NowTimesOut,
    NowKept,
    StillLost,
    NowIntended,
    NoLongerIntended,
    NowFails,
    OtherResult,
    OtherPrograms,
}

/// A changed cell.
struct Changed<'d> {
    change: &'d Change<'d>,
    cell: &'d Cell,
    case: &'d CaseEntry,
    effect: Effect,
}

pub fn render(diff: &Diff<'_>, old: &Record, new: &Record, scope: Scope) -> String {
    let cases: HashMap<_, _> = new.cases.iter().map(|case| (case.id.as_str(), case)).collect();
    let mut changed = Vec::new();
    for change in diff.changes.iter().filter(|change| change.kind == Kind::Changed) {
        let (Some(before), Some(cell)) = (change.old, change.new) else { continue };
        let case = cases[change.case];
        let effect = Effect::of(case.intent, before.answer(), cell.answer());
        changed.push(Changed { change, cell, case, effect });
    }
    changed.sort_by_key(|changed| changed.effect);

    let builds = diff.builds.iter().map(|(old, new)| format!("{old} → {new}"));
    let title = format!("Exit codes: {}", Vec::from_iter(builds).join(", "));
    let mut out = format!("# {}\n\n{}\n\n", text(&title), summary(diff, &changed));
    out += &format!("The old side ran {}, and the new side {}.\n\n", origin(old), origin(new));
    if !changed.is_empty() {
        out += &what_changed(diff, &title, &changed);
    }
    out + "## What was not compared\n\n" + &not_compared(diff, [old, new], scope)
}

fn summary(diff: &Diff<'_>, changed: &[Changed<'_>]) -> String {
    let compared = diff.compared();
    if compared == 0 {
        return "**No cell could be compared**, so this note says nothing of the new build.".into();
    }
    let cells = count(compared, "cell");
    let result = match diff.conclusion() {
        Conclusion::Differs => {
            format!("**{} of {cells} changed.** {}", changed.len(), failures(changed))
        }
        _ if diff.is_partial() => format!(
            "**{}.** The comparison is incomplete: it found no change in {cells}, and says \
            nothing of the rest.",
            share(diff)
        ),
        _ => format!("**Nothing changed** in {cells}."),
    };
    format!("{result} A cell is one test case, given to the shell in one way (its via).")
}

/// What became of failures, over all the changed cells.
fn failures(changed: &[Changed<'_>]) -> String {
    let number = |effect| changed.iter().filter(|changed| changed.effect == effect).count();
    let mut sentences = Vec::new();
    if number(Effect::NowLost) + number(Effect::NowSucceeds) == 0 {
        sentences.push("No failure is newly lost.".to_owned());
    }
    for (effect, words) in [
        (Effect::NowLost, "A failure is now lost"),
        (Effect::NowSucceeds, "What used to fail now succeeds"),
        (Effect::NowKept, "A failure that was lost is now kept"),
    ] {
        if number(effect) > 0 {
            sentences.push(format!("{words} in {}.", count(number(effect), "cell")));
        }
    }
    sentences.join(" ")
}

fn origin(record: &Record) -> String {
    let place = match record.os {
        _ if record.wine => "under Wine".to_owned(),
        Some(os) => format!("on {os}"),
        None => "on an unknown system".to_owned(),
    };
    if record.date.is_empty() { place } else { format!("{place} ({})", text(&record.date)) }
}

fn what_changed(diff: &Diff<'_>, title: &str, changed: &[Changed<'_>]) -> String {
    let mut slugs = Slugs::default();
    slugs.anchor(title);
    slugs.anchor(CHANGED);
    let mut anchors = HashMap::new();
    let mut sections = String::new();
    let mut table = header(&["Case", "Via", "Old → new", "What it means"]);
    for Changed { change, cell, case, effect } in changed {
        let anchor = anchors.entry(&case.id).or_insert_with(|| {
            sections += &format!("### {}\n\n{}", text(&case.id), texts(case));
            slugs.anchor(&case.id)
        });
        let words = format!("[{}](#{anchor}): {}", text(&case.id), in_words(case));
        let via = match diff.builds.len() {
            1 => change.via.to_owned(),
            _ => format!("{}, on {}", change.via, cell.build()),
        };
        table += &row([&words, &text(&via), &text(&sides(change)), effect.sentence()]);
    }
    if sections.contains("exitwith") {
        table += &format!("\n{PROBE}\n");
    }
    format!("## {CHANGED}\n\n{table}\n{sections}")
}

fn not_compared(diff: &Diff<'_>, records: [&Record; 2], scope: Scope) -> String {
    let mut out = String::new();
    for (kind, _, heading) in KINDS.into_iter().filter(|(kind, ..)| *kind != Kind::Changed) {
        let mut names = IndexMap::<_, IndexSet<_>>::new();
        for change in diff.changes.iter().filter(|change| change.kind == kind) {
            match change.old {
                Some(cell) if kind == Kind::Vanished => _ = names.entry(cell.build()).or_default(),
                _ => _ = names.entry(change.case.to_owned()).or_default().insert(change.via),
            }
        }
        if names.is_empty() {
            continue;
        }
        let name = |(name, vias): (String, IndexSet<&str>)| match vias.len() {
            0 => name,
            _ => format!("{name} ({})", Vec::from_iter(vias).join(", ")),
        };
        let names = text(&Vec::from_iter(names.into_iter().map(name)).join(", "));
        out +=
            &format!("- {heading}. This affects {}: {names}.\n", count(diff.count(kind), "cell"));
    }
    let idle = idle_cases(records);
    if scope == Scope::Selection {
        out += "- The command selected only some cases or vias, and the rest were left out.\n";
    } else if idle > 0 {
        out += &format!("- Neither side has a cell for {} of the matrix.\n", count(idle, "case"));
    }
    out + "- What the shells printed is never compared, because records do not hold it.\n"
}

fn idle_cases(records: [&Record; 2]) -> usize {
    let mut idle = HashSet::new();
    for record in records {
        idle.extend(record.cases.iter().map(|case| &case.id).chain(&record.other_cases));
    }
    for cell in records.iter().flat_map(|record| &record.cells) {
        idle.remove(&cell.case);
    }
    idle.len()
}

impl Effect {
    fn of(intent: Option<Answer>, old: Option<Answer>, new: Option<Answer>) -> Self {
        let passes = |answer| {
            matches!(
                answer,
                Some(Answer::Outcome(Outcome::SUCCESS) | Answer::Verdict(Verdict::Allow))
            )
        };
        let is_lost = |answer| Loss::of(intent, answer) == Some(Loss::Hidden);
        if old == new {
            return if is_lost(new) { Self::StillLost } else { Self::OtherPrograms };
        }
        match new {
            Some(Answer::Outcome(Outcome::TimedOut)) => Self::NowTimesOut,
            _ if is_lost(new) => Self::NowLost,
            _ if is_lost(old) => Self::NowKept,
            _ if new == intent => Self::NowIntended,
            _ if old == intent => Self::NoLongerIntended,
            _ if passes(new) => Self::NowSucceeds,
            _ if passes(old) => Self::NowFails,
            _ => Self::OtherResult,
        }
    }

    fn sentence(self) -> &'static str {
        match self {
            Self::NowLost => "**The failure is now lost:** the caller sees success.",
            Self::NowTimesOut => "**It now runs until it times out.**",
            Self::NowKept => "The failure is now kept: the caller used to see success.",
            Self::StillLost => "The failure is still lost, but the programs ran differently.",
            Self::NowIntended => "The intended result now arrives.",
            Self::NoLongerIntended => "It now fails with a result other than the intended one.",
            Self::NowSucceeds => "**It used to fail, and now succeeds.**",
            Self::NowFails => "It used to succeed, and now fails.",
            Self::OtherResult => "It still fails, with another result.",
            Self::OtherPrograms => "The result is the same, but the programs ran differently.",
        }
    }
}
