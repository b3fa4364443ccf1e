//! Says how much a lost failure matters: by what the call is for, what follows it, and where it
//! stands. These are guesses from names, so they set only the level and never whether it is lost.

mod botched;
mod callee;
mod follow_up;
mod later;
mod library;
mod place;
mod role;
mod table;

use serde::Serialize;

pub use self::follow_up::is_followed_up;
pub use self::place::{is_excused, is_foreign, of_step};
use self::role::Role;
use self::table::{Line, RANKS, has};
use super::read::Read;
use super::read::leg::Leg;
use super::read::step::Step;
use crate::finding::{Cause, Intent};
use crate::fix::UNEXPLAINED;
use crate::script::posix::causes;
use crate::script::{Call, Purpose, Script, Suspect};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The loss is declared, harmless or accepted.
    Note,
    /// The loss is real, but it is likely to be noticed otherwise or to matter little.
    Warning,
    /// Work can fail unseen.
    Error,
}

/// Ranks the losses of one step on one of its legs.
pub struct Ranking<'a> {
    pub read: &'a Read,
    pub step: &'a Step,
    pub leg: &'a Leg,
    pub script: &'a Script,
    /// Whether a failure of the call with this number fails the step.
    pub arrives: &'a dyn Fn(usize) -> bool,
}

impl Ranking<'_> {
    /// The level of a loss of `call` by `cause`.
    pub fn of(&self, cause: &Cause, call: &Call) -> Level {
        // No program has such a name, so the file is data that only looks like a script.
        if self.script.calls.iter().any(|any| any.words[0].text.contains(char::is_control)) {
            return Level::Note;
        }
        let role = Role::of(call);
        let is_searched = call.suspects.iter().any(|suspect| suspect.cause == causes::FAILS_OPEN);
        let is_judged_by_log = is_searched && role == Role::Main;
        let own = match of_call(call) {
            // Its output is read as a value, but only to give a verdict on the work.
            Level::Warning if is_judged_by_log && !self.is_missed_later(call, role) => Level::Error,
            own => own,
        };
        let is_botched = role == Role::Main && self.is_meant_to_fail(cause, call);
        match own.min(if is_botched { Level::Error } else { of_cause(cause, call) }) {
            Level::Error if self.matters_little(cause, call, role) => Level::Warning,
            level => level,
        }
    }

    fn matters_little(&self, cause: &Cause, call: &Call, role: Role) -> bool {
        let text = &self.step.text;
        let is_run_by_hand = || place::is_run_by_hand(self.read, self.step, self.leg);
        if role == Role::Shows
            || (*cause == UNEXPLAINED && follow_up::must_not_succeed(text, call))
            || self.may_be_caught_by_library(cause, call)
            || self.fails_by_throwing(call, role)
            || (cause == causes::RETRY && follow_up::has_fallback(text, self.script, call))
            || (!is_check(call) && follow_up::is_result_demanded(text, self.script, call))
            || (cause == causes::NO_ERREXIT
                && place::may_get_errexit(self.read, self.step, self.leg))
            || (cause == causes::AND_LIST && self.skips_what_is_needed(call))
        {
            return true;
        }
        if !is_check(call) && is_run_by_hand() {
            return true;
        }
        if role == Role::Main {
            return self.is_build_used(call) || (later::feeds_a_judge(call) && is_run_by_hand());
        }
        // Whoever wrote a check for this call wanted to see it fail.
        if has(&RANKS.botched_checks, cause.id) {
            return false;
        }
        role == Role::Chore
            || (role == Role::Unknown && call.streams.hides_errors)
            || later::feeds_a_judge(call)
            || is_followed_up(text, self.script, call)
            || self.is_missed_later(call, role)
            || self.leads_up_to_work(call, role)
    }
}

/// Whether `call` fails in the ordinary course of a step.
pub fn may_fail(call: &Call) -> bool {
    let line = &Line::new(&call.words);
    RANKS.may_fail.take(line) && !RANKS.is_work(line)
}

/// Whether a code other than 0 may be what `call` has to say.
pub fn may_answer(call: &Call) -> bool {
    let is_value = matches!(call.purpose, Purpose::Value | Purpose::Export)
        || !call.streams.readers.is_empty()
        || !call.streams.files.is_empty();
    let line = &Line::new(&call.words);
    RANKS.answering.take(line) || (!is_value && role::asks_by_verb(line))
}

pub fn tears_down(call: &Call) -> bool {
    RANKS.teardown.take(&Line::new(&call.words))
}

/// Whether `call` is a test or a lint, which nothing that follows can make up for.
pub fn is_check(call: &Call) -> bool {
    Role::of(call) == Role::Main && role::checks(&Line::guessed(&call.words))
}

/// Whether `call` is a check after which `text` provides only for a success. That is no declaration
/// that it may fail.
pub fn is_only_tested(text: &str, call: &Call) -> bool {
    let is_positive = |suspect: &Suspect| {
        let construct = &text[suspect.span.clone()];
        text[..suspect.span.start].trim_end().ends_with("&&")
            || (construct.starts_with("if ") && !construct.starts_with("if !"))
    };
    let first = call.suspects.first().filter(|first| first.cause == causes::HANDLED);
    first.is_some_and(is_positive) && is_check(call) && !call.streams.hides_errors
}

/// The level that a loss of `call` has by its words and its purpose alone.
pub fn of_call(call: &Call) -> Level {
    let line = &Line::new(&call.words);
    let is_work = RANKS.is_work(line);
    // `eval "$name=value"` only assigns.
    let is_assignment = call.words[0].text.contains('=');
    let is_noise = call.words[0].text.parse::<u32>().is_ok();
    if is_assignment
        || is_noise
        || !is_work && (RANKS.may_fail.take(line) || RANKS.harmless.take(line))
    {
        return Level::Note;
    }
    let is_query = !is_work && RANKS.queries.take(line);
    match call.purpose {
        Purpose::Work | Purpose::Condition if !is_query => Level::Error,
        Purpose::Value | Purpose::Export => Level::Warning,
        Purpose::Display if !is_query => Level::Warning,
        Purpose::Work | Purpose::Condition | Purpose::Display => Level::Note,
    }
}

/// The highest level that a loss by `cause` can have.
fn of_cause(cause: &Cause, call: &Call) -> Level {
    let line = &Line::new(&call.words);
    let saves = line.arguments.iter().any(|word| {
        *word == "--output"
            || (word.starts_with('-') && !word.starts_with("--") && word.ends_with(['o', 'O']))
    });
    let discards = line.arguments.iter().any(|word| ["/dev/null", "--spider"].contains(word));
    let asks = line.operands().last().is_some_and(|word| has(&RANKS.showing_verbs, word));
    let is_poll =
        cause == causes::RETRY && (asks || RANKS.polls.take(line) && (!saves || discards));
    // What follows needs the files, so it is likely to fail in its turn.
    let is_preparation = cause == causes::AND_LIST && RANKS.unpacks.take(line);
    match cause.intent {
        Intent::Declared => Level::Note,
        Intent::Doubtful => Level::Warning,
        Intent::Accident if is_poll || is_preparation => Level::Warning,
        Intent::Accident => Level::Error,
    }
}
