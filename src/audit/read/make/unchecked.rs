//! The statuses that make itself drops: of `$(shell)`, of a line before a `$?`, and under `-i`.

use super::super::Read;
use super::super::file::Spot;
use super::super::leg::Flag;
use super::super::step::Step;
use super::super::text::{Relation, Text};
use super::expand::Expander;
use crate::audit::rank::{self, Level};
use crate::script::cause::Intent;
use crate::script::{Call, Goal, Purpose, posix};

pub const SHELL: &str = "make ignores the status of `$(shell)`, whose command is not judged";

/// Lists each `$(shell)` that does work and whose output reaches `text`, a recipe's `line`.
pub fn list_shells(expander: &mut Expander, line: &Spot, text: &str, read: &mut Read) {
    for (_, (spot, command)) in expander.commands.extract_if(.., |name, _| text.contains(name)) {
        // One that is written in the recipe is listed whatever it runs.
        let is_in_line = spot.file.path == line.file.path
            && spot.offset >= line.offset
            && !spot.file.text[line.offset..spot.offset].replace("\\\n", "").contains('\n');
        if !is_in_line && does_work(&command) {
            read.skip(spot, SHELL);
        }
    }
}

fn does_work(command: &str) -> bool {
    let matters = |call: Call| {
        let is_expected = call.streams.hides_errors
            || call.suspects.iter().any(|suspect| {
                suspect.cause.intent == Intent::Declared || suspect.cause == posix::causes::REPORTED
            });
        !is_expected && rank::of_call(&Call { purpose: Purpose::Value, ..call }) > Level::Note
    };
    let script = posix::script(command, Goal::default());
    script.map_or(true, |script| script.calls.into_iter().any(matters))
}

/// Whether `line` reads `$?` before it has run anything.
pub fn reads_status(line: &str) -> bool {
    let first = ["$?", "${?}"].iter().filter_map(|name| line.find(name)).min();
    first.is_some_and(|at| !line[..at].contains([';', '|', '&', '`']) && !line[..at].contains("$("))
}

/// The line `ignored`, and then the line `check` as a new shell runs it, with a `$?` of 0.
pub fn with_check(ignored: &Step, check: &Text) -> Step {
    let mut text = Text::default();
    text.push_for("( ", Relation::Added, &ignored.text, 0..0);
    text.push(&ignored.text);
    text.push_added("\n)\necho\n");
    text.push(check);
    let mut leg = ignored.legs[0].clone();
    leg.start.flags.remove(&Flag::Errexit);
    leg.about += ", and each line has a new shell in which `$?` starts as 0";
    // No edit of this text would mean the same in two shells.
    let text = text.locked();
    Step { text, legs: vec![leg], tolerated: None, host_edits: Vec::new(), ..ignored.clone() }
}

/// Whether `word`, on make's command line or in `MAKEFLAGS`, is or holds the option `-i`.
pub fn ignores_errors(word: &str) -> bool {
    let switches = &word[..word.len() - after_switches(word).len()];
    word == "--ignore-errors" || (word.starts_with('-') && switches.contains('i'))
}

/// What follows the options of `word` that take no value: `fx` of `-sfx`.
pub fn after_switches(word: &str) -> &str {
    let letters = word.strip_prefix('-').unwrap_or_default();
    letters.trim_start_matches(|letter| "bBdeikLmnpqrRsStvw".contains(letter))
}
