//! Finds the texts, files and stubs of a case that cannot do what their author meant.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::matrix::case::Case;
use crate::matrix::cells::Slot;
use crate::matrix::check::Checker;
use crate::matrix::copy::destination;
use crate::matrix::de::ShortOrFull;
use crate::matrix::flaw::{Flaw, FlawKind};
use crate::matrix::template::{Hole, Template};
use crate::matrix::via::Launch;
use crate::text::find_word;

/// The keys of a case that check something, and whose values would also fit one of its tables.
const KEYS: [&str; 8] =
    ["expect", "intent", "needs", "probe", "shells", "timeout", "unreached", "via"];

/// Among shorter names, two that differ by one letter are seldom a typo.
const SHORTEST_TYPO: usize = 5;

impl Checker<'_> {
    pub(in crate::matrix::check) fn part_flaws(&self, case: &Case) -> Vec<Flaw> {
        // The options of `try` are no claims that somebody keeps.
        if self.is_builtin() || self.source.is_arguments() {
            return Vec::new();
        }
        let kinds = [
            self.unused_texts(case),
            self.via_flaws(case),
            never_called(case),
            given_twice(case),
            misplaced(case),
        ];
        kinds.into_iter().flatten().map(|kind| self.flaw(kind, case.id.offset)).collect()
    }

    fn unused_texts(&self, case: &Case) -> Vec<FlawKind> {
        let ShortOrFull::Full(texts) = &case.run else { return Vec::new() };
        // Two keys are two texts, even if they are spelt alike.
        let is_run =
            |text: &str| self.matrix.cells_anywhere(case).any(|slot| std::ptr::eq(slot.text, text));
        let unused = texts.iter().filter(|(_, text)| !is_run(text));
        unused.map(|(key, _)| FlawKind::UnusedText(key.clone())).collect()
    }

    fn via_flaws(&self, case: &Case) -> Vec<FlawKind> {
        let mut flaws = Vec::new();
        for name in &case.vias_as_written {
            let named = self.matrix.vias_named(name).unwrap_or_default();
            let is_named = |slot: &Slot<'_>| named.iter().any(|via| *via.name == *slot.via.name);
            let slots: Vec<_> = self.matrix.cells_anywhere(case).filter(is_named).collect();
            if slots.is_empty() {
                flaws.push(FlawKind::UnusedVia(name.clone()));
            }
            let other = slots.iter().find(|slot| self.starts_other_shell(slot.launch));
            flaws.extend(other.map(|slot| FlawKind::OtherShell(slot.via.name.to_string())));
        }
        flaws
    }

    /// Another program, such as a task runner, may be the only way to the one shell that it is for.
    fn starts_other_shell(&self, launch: &Launch) -> bool {
        let names_it = |it: &Template| it.has(Hole::Shell) || it.text.contains("EXITPROOF_SHELL");
        let program = file_name(&launch.argv[0].text);
        !launch.templates().any(names_it)
            && (launch.shell.len() != 1 || self.matrix.shell(program).is_ok())
    }
}

/// All that may start a program in a cell: the texts, and the files that are text.
fn scripts(case: &Case) -> impl Iterator<Item = &str> {
    let files = case.inputs().filter_map(|(_, bytes, _)| str::from_utf8(bytes).ok());
    case.texts().into_iter().map(|(_, text)| text).chain(files)
}

/// A stub that no word resembles may be started by some real program, and so is no flaw.
fn never_called(case: &Case) -> Vec<FlawKind> {
    let of_rules = case.rules.iter().flat_map(|rule| rule.unreached.iter());
    let stubs: BTreeSet<_> = case.unreached.iter().chain(of_rules).collect();
    let words = || {
        let ends_word = |c: char| !c.is_alphanumeric() && !r"_-+./\".contains(c);
        scripts(case).flat_map(move |script| script.split(ends_word))
    };
    let flaws = stubs.into_iter().filter_map(|stub| {
        if words().any(|word| calls(word, stub)) {
            return None;
        }
        let is_other_stub = |word: &str| case.stubs.keys().any(|other| calls(word, other));
        let word = words().find(|word| resembles(word, stub) && !is_other_stub(word))?;
        Some(FlawKind::NeverCalled { stub: stub.clone(), word: word.to_owned() })
    });
    flaws.collect()
}

/// Whether `word` may start the stub on some system.
fn calls(word: &str, stub: &str) -> bool {
    // A script with a bare name is put both on PATH and in the cell's folder.
    if !stub.contains(['/', '\\', '.']) {
        return word.eq_ignore_ascii_case(stub);
    }
    // The path may follow a variable or a `cd`.
    file_name(word).eq_ignore_ascii_case(file_name(stub))
}

fn resembles(word: &str, stub: &str) -> bool {
    let [word, stub] = [word, stub].map(file_name);
    word == stub || (stub.len() >= SHORTEST_TYPO && strsim::osa_distance(word, stub) == 1)
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// To replace one file of a copied folder is no flaw, since the folder has other files to give.
fn given_twice(case: &Case) -> Vec<FlawKind> {
    let mut twice = BTreeSet::new();
    let mut copied = HashMap::new();
    for file in &case.copied {
        if copied.insert(&file.path, &file.bytes).is_some_and(|other| *other != file.bytes) {
            twice.insert(file.path.clone());
        }
    }
    let mut given: HashSet<_> = case.copy.iter().map(|entry| destination(entry)).collect();
    let stubs = case.stubs.keys().filter(|stub| stub.contains(['/', '\\']));
    for path in case.files.keys().chain(stubs) {
        twice.extend(given.replace(destination(path)));
    }
    twice.into_iter().map(FlawKind::GivenTwice).collect()
}

/// In TOML, every key below `[case.env]` belongs to that table.
fn misplaced(case: &Case) -> Vec<FlawKind> {
    let stubs = case.stubs.keys().map(|key| (key, "stubs"));
    let env = case.env.keys().map(|key| (key, "env"));
    let files = case.files.keys().map(|key| (key, "files"));
    let is_used = |key: &str| scripts(case).any(|script| find_word(script, key).next().is_some());
    let keys = stubs.chain(env).chain(files);
    keys.filter(|(key, _)| KEYS.contains(&key.as_str()) && !is_used(key))
        .map(|(key, table)| FlawKind::Misplaced { key: key.clone(), table })
        .collect()
}
