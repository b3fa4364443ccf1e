//! Says how much a lost failure matters, by what the call is for.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use super::read::file::File;
use super::read::leg::{Flag, Leg};
use super::read::step::{Host, Step, When};
use crate::finding::{Cause, Intent};
use crate::script::{Call, Language, Purpose, Script, Word};

static RANKS: LazyLock<Ranks> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/ranks.toml")).expect("the built-in ranks are valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The loss is declared or harmless.
    Note,
    /// The call's output is used as a value, or the text seems to tolerate the loss by accident.
    Warning,
    /// Work can fail unseen.
    Error,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ranks {
    may_fail: Patterns,
    harmless: Patterns,
    queries: Patterns,
    work: Patterns,
    polls: Patterns,
    unpacks: Patterns,
    configures: Patterns,
    builds: Patterns,
    helper_names: Vec<String>,
    idle_names: Vec<String>,
    foreign_folders: Vec<String>,
}

/// The words that each entry wants, by its program.
#[derive(Deserialize)]
#[serde(from = "Vec<String>")]
struct Patterns(HashMap<String, Vec<Vec<String>>>);

impl From<Vec<String>> for Patterns {
    fn from(entries: Vec<String>) -> Self {
        let mut patterns: HashMap<_, Vec<_>> = HashMap::new();
        for entry in &entries {
            let mut words = entry.split(' ').map(str::to_owned);
            patterns
                .entry(words.next().unwrap_or_default().to_lowercase())
                .or_default()
                .push(words.collect());
        }
        Self(patterns)
    }
}

impl Patterns {
    fn take(&self, call: &Call) -> bool {
        let mut words: Vec<_> = call.words.iter().map(|word| word.text.as_str()).collect();
        let mut program = call.words[0].program().to_lowercase();
        if program.starts_with("python") && words.get(1) == Some(&"-m") && words.len() > 2 {
            words.drain(..2);
            program = words[0].to_owned();
        }
        while program == "git" && words.len() > 3 && ["-C", "-c"].contains(&words[1]) {
            words.drain(1..3);
        }
        let (options, operands): (Vec<&str>, Vec<&str>) =
            words[1..].iter().partition(|word| word.starts_with('-'));
        let fits = |wanted: &Vec<String>| {
            let (wanted_options, wanted_operands): (Vec<&str>, Vec<&str>) =
                wanted.iter().map(String::as_str).partition(|word| word.starts_with('-'));
            operands.starts_with(&wanted_operands)
                && wanted_options.iter().all(|option| options.contains(option))
        };
        // `tool --version` is a banner, and `installer --version 3` is work.
        let is_all = |wanted: &&Vec<String>| {
            words.last() == wanted.last().map(String::as_str).as_ref() && words.len() <= 3
        };
        self.0.get(&program).into_iter().flatten().any(fits)
            || self.0.get("*").into_iter().flatten().any(|wanted| is_all(&wanted))
    }
}

/// Whether `call` fails in the ordinary course of a step.
pub fn may_fail(call: &Call) -> bool {
    RANKS.may_fail.take(call) && !RANKS.work.take(call)
}

/// The highest level that a loss of `call` can have, whatever its cause.
pub fn of_call(call: &Call) -> Level {
    let is_work = RANKS.work.take(call);
    // `eval "$name=value"` only assigns.
    let is_assignment = call.words[0].text.contains('=');
    // No program has such a name, so the file is data that only looks like a script.
    let is_noise =
        call.words[0].text.contains(char::is_control) || call.words[0].text.parse::<u32>().is_ok();
    if is_assignment
        || is_noise
        || !is_work && (RANKS.may_fail.take(call) || RANKS.harmless.take(call))
    {
        return Level::Note;
    }
    let is_query = !is_work && RANKS.queries.take(call);
    match call.purpose {
        Purpose::Work | Purpose::Condition if !is_query => Level::Error,
        Purpose::Value | Purpose::Export => Level::Warning,
        Purpose::Display if !is_query => Level::Warning,
        Purpose::Work | Purpose::Condition | Purpose::Display => Level::Note,
    }
}

/// The highest level that a loss of `call` can have in `script`.
pub fn in_script(script: &Script, call: &Call) -> Level {
    let name = &call.words[0];
    let is_helper = name.text.contains('_') || RANKS.helper_names.contains(&name.text);
    let may_be_function = !name.dynamic && is_helper && !name.text.contains(['/', '.']);
    let sources = |other: &Call| [".", "source"].contains(&other.words[0].text.as_str());
    // A library's function may well end the script by itself when it fails.
    let is_librarys = may_be_function && script.calls.iter().any(sources);
    if is_librarys || is_used_at_once(script, call) || script.calls.iter().any(defines_task) {
        return Level::Warning;
    }
    Level::Error
}

/// Whether `call` installs a tool or configures a build that a later call cannot do without.
fn is_used_at_once(script: &Script, call: &Call) -> bool {
    let installs = |word: &&Word| ["install", "add"].contains(&word.text.as_str());
    let operands = call.words.iter().skip_while(|word| !installs(word)).skip(1);
    let later = || script.calls.iter().filter(|other| other.span.start >= call.span.end);
    let starts = |other: &Call, name: &str| {
        other.words.iter().filter(|it| it.text != "-m").take(2).any(|it| it.text == name)
    };
    if RANKS.configures.take(call) && later().any(|other| RANKS.builds.take(other)) {
        return true;
    }
    let mut names = operands.take_while(|name| !name.text.starts_with('-')).peekable();
    names.peek().is_some() && names.all(|name| later().any(|other| starts(other, &name.text)))
}

/// With Invoke-Build and psake, the bare words of a script are functions of that module.
fn defines_task(call: &Call) -> bool {
    let is_block = |word: &Word| word.text.starts_with('{');
    call.words[0].text.eq_ignore_ascii_case("task") && call.words.iter().any(is_block)
}

/// The highest level that a loss by `cause` can have.
pub fn of_cause(cause: &Cause, call: &Call) -> Level {
    let saves = || {
        call.words.iter().any(|word| {
            ["-o", "-O", "--output"].contains(&word.text.as_str())
                || word.text.starts_with("-")
                    && !word.text.starts_with("--")
                    && word.text.ends_with(['o', 'O'])
        })
    };
    let discards =
        || call.words.iter().any(|word| ["/dev/null", "--spider"].contains(&word.text.as_str()));
    let is_poll =
        cause.id == "retries-run-out" && RANKS.polls.take(call) && (!saves() || discards());
    // What follows needs the files, so it is likely to fail in its turn.
    let is_preparation = cause.id == "and-list-midway" && RANKS.unpacks.take(call);
    match cause.intent {
        Intent::Declared => Level::Note,
        Intent::Doubtful => Level::Warning,
        Intent::Accident if is_poll || is_preparation => Level::Warning,
        Intent::Accident => Level::Error,
    }
}

/// Whether `file` lies in a folder of others' code or of examples, below all the `audited` paths.
pub fn is_foreign(file: &File, audited: &[PathBuf]) -> bool {
    let is_foreign =
        |folder: &OsStr| RANKS.foreign_folders.iter().any(|name| folder.eq_ignore_ascii_case(name));
    let below = audited.iter().filter_map(|path| file.path.strip_prefix(path).ok());
    let nearest = below.min_by_key(|rest| rest.iter().count());
    nearest.and_then(Path::parent).is_some_and(|folders| folders.iter().any(is_foreign))
}

/// The highest level that a loss in `step` can have.
pub fn of_step(step: &Step, leg: &Leg) -> Level {
    let is_idle = |name: &String| {
        let first = name.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
        first.is_some_and(|word| RANKS.idle_names.contains(&word.to_lowercase()))
    };
    // With no `#!` and no caller, it may be a library or no script at all.
    let is_unknown_script = step.host == Host::Script
        && step.language() == Language::Posix
        && step.legs.contains(leg)
        && !step.spot.file.text.starts_with("#!");
    if step.tolerated.is_some() || step.when == When::OnFailure {
        Level::Note
    } else if (step.host != Host::Script && step.names.first().is_some_and(is_idle))
        || is_unknown_script
        || leg.start.flags.contains(&Flag::FailOnStderr)
    {
        Level::Warning
    } else {
        Level::Error
    }
}
