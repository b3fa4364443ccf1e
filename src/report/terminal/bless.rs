//! What `bless` wrote, and what it would not.

use std::collections::{BTreeMap, HashMap};

use super::{BAD, FAINT, GOOD, LOSSES, layout, paint, run, style_of};
use crate::bless::{Accident, Blessing, Refusal};
use crate::record::Record;
use crate::record::cell::{Answer, Cell};
use crate::report::loss::Loss;
use crate::text::{count, printable};

/// In `record`, the blessed cells have passed.
pub fn render(record: &Record, blessings: &BTreeMap<usize, Blessing>, width: usize) -> String {
    let intents: HashMap<_, _> = record.cases.iter().map(|case| (&case.id, case.intent)).collect();
    let mut out = String::new();
    let mut losses = Vec::new();
    for (&index, blessing) in blessings {
        let cell = &record.cells[index];
        let intent = intents[&cell.case];
        match blessing {
            Blessing::Written { file, rule, retired } => {
                let loss = loss(cell, intent);
                losses.push(loss);
                out += &printable(&format!("{file}: {} (was {})", cell.case, was(cell)));
                if let (Some(_), Some(answer)) = (loss, cell.answer()) {
                    out += &paint(style_of(loss), format!(" now {answer}{}", Loss::mark(loss)));
                }
                out += &format!("\n  {}\n", paint(GOOD, format!("+ {}", printable(rule))));
                if let Some(place) = retired {
                    let note =
                        format!("its old rule has no cell left, and is now a comment ({place})");
                    out += &format!("  {}\n", printable(&note));
                }
            }
            Blessing::Already => {
                out += &format!("{}: its rule has just been written\n", cell.heading());
            }
            Blessing::Refused(refusal) => {
                let heading = cell.heading();
                out += &format!("{} {heading}: {}\n", paint(BAD, "NOT BLESSED"), why(refusal));
                let account = cell.account().join("\n");
                out += &layout::verbatim(&account, "  ");
                if let Refusal::Accident { accident, rule } = refusal {
                    if let Accident::NotFound(Some(line)) = accident
                        && !account.contains(line.trim())
                    {
                        out += &format!("  earlier: {}\n", printable(line));
                    }
                    out += &format!("  if that is meant, add the rule {}\n", printable(rule));
                }
            }
        }
    }
    if losses.iter().any(Option::is_some) {
        out += &format!("\n{}\n", paint(FAINT, LOSSES));
    }
    if !out.is_empty() {
        out += "\n";
    }
    out += &format!("Blessed {}.", count(losses.len(), "cell"));
    let hidden = losses.iter().filter(|loss| **loss == Some(Loss::Hidden)).count();
    if hidden > 0 {
        out += &paint(BAD, format!(" In {}, a failure became success.", count(hidden, "cell")));
    }
    format!("{out}\n{}", run::ending(record, width))
}

/// With no `intent` to go by, a failure that was expected and is now a success is still lost.
fn loss(cell: &Cell, intent: Option<Answer>) -> Option<Loss> {
    if intent.is_some() {
        return Loss::of(intent, cell.answer());
    }
    Loss::of(cell.expected, cell.answer()).filter(|loss| *loss == Loss::Hidden)
}

fn was(cell: &Cell) -> String {
    match cell.expected {
        Some(old) => format!("expected {old}"),
        None => "unverified".to_owned(),
    }
}

fn why(refusal: &Refusal) -> &'static str {
    match refusal {
        Refusal::HookRow => "a hook's verdict is a decision: edit its row",
        Refusal::NotJudged => "it could not be run or judged",
        Refusal::TimedOut => "it timed out",
        Refusal::BrokenClaim => "more than its code is wrong",
        Refusal::Accident { accident: Accident::NotFound(_), .. } => {
            "a program was not found, or could not be started"
        }
        Refusal::Accident { accident: Accident::Unparsed, .. } => "the shell found a syntax error",
        Refusal::Accident { accident: Accident::Flooded, .. } => {
            "it printed too much to tell whether its programs were found"
        }
        Refusal::BuildsDisagree => "two builds of this version disagree",
        Refusal::OddVersion => "no rule can name this version: fix the shell's `version` command",
        Refusal::RuleChanged => "its rule changed during the run: run bless again",
    }
}
