//! Reads from a piece of a skeleton what it takes from the rest, and what it leaves to it.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexSet;

use super::liveness::live_variables;

/// How a skeleton saves the status for the text's own use. The text's own reads are spelt otherwise.
pub const KEPT_STATUS: &str = "${?}";

/// The state that background jobs are.
const JOBS: &str = "jobs";

/// Variables, jobs and the calls of a shared function are all state, and each has a number.
#[derive(Clone, Default)]
pub struct Effects {
    pub reads: BTreeSet<usize>,
    pub writes: BTreeSet<usize>,
    pub reads_status: bool,
    /// It changes an option or a trap.
    pub sets: bool,
    /// It has an `exit` that may give 0.
    pub leaves: bool,
    pub chooses: bool,
    pub calls: bool,
}

pub struct Reader<'a> {
    states: IndexSet<&'a str>,
    functions: HashMap<&'a str, Effects>,
    /// The functions that are called from several places.
    shared: HashSet<&'a str>,
    /// No other variable counts as state.
    live: HashSet<&'a str>,
}

impl<'a> Reader<'a> {
    /// Each of `definitions` starts with its function's name, and follows those that it calls.
    pub fn new(body: &'a str, definitions: &'a [String]) -> Self {
        let bodies = definitions.iter().flat_map(|definition| words(definition).skip(1));
        let called = words(body).chain(bodies).filter(|word| word.starts_with("_f"));
        let mut once = HashSet::new();
        let shared = called.filter(|name| !once.insert(*name)).collect();
        let live = live_variables(definitions.iter().map(String::as_str).chain([body]));
        let mut reader = Self { states: IndexSet::new(), functions: HashMap::new(), shared, live };
        for (name, body) in definitions.iter().filter_map(|definition| definition.split_once("()"))
        {
            // Variables, options and exits all end with a shell that it starts.
            let effects = match body.contains(" -c '") {
                true => {
                    Effects { calls: true, chooses: body.contains("_choose"), ..Effects::default() }
                }
                false => reader.of(body),
            };
            reader.functions.insert(name, effects);
        }
        reader
    }

    pub fn of(&mut self, skeleton: &'a str) -> Effects {
        let mut effects = Effects::default();
        // A process substitution waits for its own job.
        let outside = skeleton.replace(" & wait)", "").replace(KEPT_STATUS, "");
        effects.reads_status = outside.contains("$?") || outside.contains("${?");
        let has_jobs = words(&outside).any(|word| word == "wait" || word == JOBS);
        if has_jobs || outside.contains("$!") || outside.contains("${!") {
            effects.reads.insert(self.state(JOBS));
        }
        if has_jobs || outside.contains(" & ") {
            effects.writes.insert(self.state(JOBS));
        }
        let (mut subshells, mut read) = (0, 0);
        for (at, word) in placed_words(skeleton) {
            subshells += skeleton[read..at].matches('(').count();
            subshells -= skeleton[read..at].matches(')').count();
            read = at;
            let Effects { sets, leaves, .. } = effects;
            self.add(&mut effects, word, &skeleton[..at], &skeleton[at + word.len()..]);
            if subshells > 0 {
                effects = Effects { sets, leaves, ..effects };
            }
        }
        effects
    }

    fn add(&mut self, effects: &mut Effects, word: &'a str, before: &str, after: &str) {
        match word {
            "set" | "shopt" | "trap" => effects.sets = true,
            "PIPESTATUS" | "pipestatus" => effects.reads_status = true,
            "_test" | "_choose" | "_exists" | "_number" => effects.chooses = true,
            "_call" => effects.calls = true,
            "exit" | "return" => {
                let code = after.strip_prefix(' ').filter(|code| code.starts_with(['"', '$']));
                let is_bare = code.is_none() && !after.trim_start().starts_with(char::is_numeric);
                // After `||`, the status is the failure of the statement's own command.
                if is_bare && before.ends_with("|| ") {
                    return;
                }
                effects.reads_status |= is_bare;
                let code = words(after).next().and_then(|code| code.parse::<u8>().ok());
                effects.leaves |= word == "exit" && (is_bare || code.is_none_or(|code| code == 0));
            }
            _ if self.live.contains(word) => {
                let state = self.state(word);
                let is_set = before.ends_with("for ") || after.starts_with('=');
                // Arithmetic and `${name:=value}` can assign too.
                let is_read = before.ends_with(['$', '{']) && !after.starts_with(":=");
                effects.writes.extend((is_set || !is_read).then_some(state));
                let is_only_set = is_set && !is_read && !after.starts_with("==");
                effects.reads.extend((!is_only_set).then_some(state));
            }
            _ => {
                let Some(called) = self.functions.get(word).cloned() else { return };
                if called.calls && self.shared.contains(word) {
                    let state = self.state(word);
                    effects.reads.insert(state);
                    effects.writes.insert(state);
                }
                effects.include(called);
            }
        }
    }

    fn state(&mut self, name: &'a str) -> usize {
        self.states.insert_full(name).0
    }
}

impl Effects {
    fn include(&mut self, other: Self) {
        self.reads.extend(other.reads);
        self.writes.extend(other.writes);
        self.reads_status |= other.reads_status;
        self.sets |= other.sets;
        self.leaves |= other.leaves;
        self.chooses |= other.chooses;
        self.calls |= other.calls;
    }
}

/// Each word with its offset.
pub fn placed_words(skeleton: &str) -> impl Iterator<Item = (usize, &str)> {
    words(skeleton).map(|word| (word.as_ptr().addr() - skeleton.as_ptr().addr(), word))
}

pub fn words(skeleton: &str) -> impl Iterator<Item = &str> {
    skeleton.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}
