//! The part that a call plays in its step, as far as its own words tell.

use super::table::{Line, RANKS, file_name, has, parts};
use crate::script::Call;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// It tests, builds, lints or publishes: what a step is there for.
    Main,
    Downloads,
    /// It installs, unpacks or configures what other calls need.
    Prepares,
    /// It moves files about, or keeps the machine in order.
    Chore,
    /// It asks for something, or serves a developer at a desk.
    Shows,
    Unknown,
}

impl Role {
    pub fn of(call: &Call) -> Self {
        let line = &Line::guessed(&call.words);
        // The tables come first, since `cp build dist` builds nothing.
        match () {
            () if RANKS.chores.take(line) || adds_package_source(call) => Self::Chore,
            () if line.program.starts_with("update-") && !line.program.contains('.') => Self::Chore,
            () if RANKS.is_work(line) => Self::Main,
            () if asks_by_verb(line) => Self::Shows,
            () if RANKS.downloads.take(line) && !uploads(line) => Self::Downloads,
            () if RANKS.prepares.take(line) || RANKS.unpacks.take(line) => Self::Prepares,
            () if line.program.starts_with("configur") || configures_cmake(line) => Self::Prepares,
            () if asks_by_option(line) || RANKS.shows.take(line) => Self::Shows,
            () if RANKS.is_trivial(line) && !names_main_work(&line.program) => Self::Chore,
            () if is_main(line) => Self::Main,
            () if names_set_up(line) => Self::Prepares,
            () => Self::Unknown,
        }
    }
}

/// Without the source or its key, the next install fails.
fn adds_package_source(call: &Call) -> bool {
    let is_source = |file: &String| file.starts_with("/etc/apt/") || file.contains("/keyrings/");
    call.streams.files.iter().chain(call.words.iter().map(|word| &word.text)).any(is_source)
}

fn uploads(line: &Line<'_>) -> bool {
    let sends = |word: &&str| match word.strip_prefix('-') {
        Some(letters) if !letters.starts_with('-') => letters.ends_with(['T', 'F']),
        _ => ["--upload-file", "--form", "--data-binary", "POST", "PUT"].contains(word),
    };
    line.program == "curl" && line.arguments.iter().any(sends)
}

fn configures_cmake(line: &Line<'_>) -> bool {
    let modes = ["--build", "--install", "--workflow", "--version", "-E", "-P"];
    line.program == "cmake" && !line.arguments.iter().any(|word| modes.contains(word))
}

fn asks_by_option(line: &Line<'_>) -> bool {
    let is_named = |option: &str| {
        let name = parts(option).next().filter(|_| option.starts_with('-'));
        name.is_some_and(|name| has(&RANKS.showing_verbs, name))
    };
    match line.arguments[..] {
        [only] if is_named(only) => true,
        [.., last] if last.starts_with("--print-") || last.starts_with("-print-") => true,
        [.., last] => RANKS.showing_options.iter().any(|option| option == last),
        [] => false,
    }
}

pub fn asks_by_verb(line: &Line<'_>) -> bool {
    let asks = |verb: &str| {
        parts(verb).next().is_some_and(|word| has(&RANKS.showing_verbs, word))
            || verb.ends_with("clean")
    };
    let works = |verb: &str| names_main_work(verb) || ["install", "add"].contains(&verb);
    // A build tool takes several goals, as in `mvn clean site`.
    let has_other_goal = RANKS.main_work.take(line) && !line.operands().all(asks);
    !has_other_goal && line.verbs().any(asks) && !line.verbs().any(works)
}

fn is_main(line: &Line<'_>) -> bool {
    let script = line.operands().next().filter(|_| RANKS.runners.take(line));
    RANKS.main_work.take(line)
        || RANKS.checkers.take(line)
        || uploads(line)
        || names_main_work(&line.program)
        || line.verbs().chain(script.map(file_name)).any(names_main_work)
        || line.operands().take(2).any(|word| has(&RANKS.main_words, word) || word == "test")
}

/// As `./download-data.sh` and `bash ci/install_deps.sh` do.
fn names_set_up(line: &Line<'_>) -> bool {
    let script = line.operands().next().filter(|_| RANKS.runners.take(line));
    let name = script.map_or(&*line.program, file_name);
    let mut words = parts(name);
    words.next().is_some_and(|word| has(&RANKS.preparing_words, word)) && words.count() > 1
}

/// Whether main work is a test or a lint.
pub fn checks(line: &Line<'_>) -> bool {
    let words = [line.program.as_str()].into_iter().chain(line.operands().take(3));
    let mut words = words.map(file_name).flat_map(singular_parts);
    RANKS.checkers.take(line) || words.any(|word| ends_as_check(&word))
}

/// As `run-tests.sh`, `pytest` and `eslint` do.
pub fn names_main_work(name: &str) -> bool {
    singular_parts(name).any(|word| {
        has(&RANKS.main_words, &word) || word.ends_with("build") || ends_as_check(&word)
    })
}

fn singular_parts(name: &str) -> impl Iterator<Item = String> {
    parts(name).map(|word| word.strip_suffix(['s', 'S']).unwrap_or(word).to_lowercase())
}

fn ends_as_check(word: &str) -> bool {
    ["test", "lint", "check"].iter().any(|end| word.ends_with(end)) && word != "latest"
}
