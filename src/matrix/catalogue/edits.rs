//! A cure is an edit of its own case, and not another case with a similar moral.

use std::collections::BTreeSet;

use super::MATRIX;
use crate::matrix::case::Case;

/// Words that only steer a script, so that a cure may drop them and still do the same work.
const SYNTAX: &str = "if then fi end not set pipefail exit return true catch break ne LASTEXITCODE";

/// The words that are themselves a case's mistake, so that its cure has to replace them.
#[rustfmt::skip]
const REPLACED: &[(&str, &str)] = &[
    ("bare-wait", "wait"), ("cmd-exit-inside-block", "echo after"),
    ("cmd-set-clears-errorlevel", "cmd"), ("cmd-subroutine-then-goto", "goto eof"),
    ("exit-takes-a-pipeline", "Out Host"), ("exit-with-a-word", "denied"),
    ("exit-with-empty-variable", "cdoe"), ("exit-with-function-output", "Output"),
    ("nu-ignore-drops-failure", "ignore"), ("pipestatus-in-zsh", "PIPESTATUS"),
    ("ps-file-other-extension", "txt"), ("ps-reason-ends-script", "Write"),
    ("pwsh-pswhere", "PSWhere"), ("python-os-system", "os system"), ("tee-hides-failure", "tee"),
    ("zsh-status-is-read-only", "status"),
];

/// The names in `text` and in the files of `case`. Numbers and single letters are left out.
fn words<'a>(case: &'a Case, text: &'a str) -> BTreeSet<&'a str> {
    let texts = case.files.values().map(String::as_str).chain([text]);
    let words = texts.flat_map(|text| text.split(|c: char| !c.is_ascii_alphabetic()));
    words.filter(|word| word.len() > 1).collect()
}

#[test]
fn a_cure_keeps_every_word_of_its_case_but_the_trap() {
    let mut dropped = BTreeSet::new();
    for case in &MATRIX.cases {
        let cure = MATRIX.cases.iter().find(|cure| case.cure.as_deref() == Some(&cure.id.value));
        let Some(cure) = cure else { continue };
        for slot in MATRIX.cells_anywhere(case) {
            let Some(cured) = cure.text_for(slot.shell, slot.os) else { continue };
            let mut kept = words(cure, cured);
            kept.extend(SYNTAX.split(' '));
            let lost = words(case, slot.text).into_iter().filter(|word| !kept.contains(word));
            dropped.extend(lost.map(|word| (case.id.as_str(), word)));
        }
    }
    let replaced =
        REPLACED.iter().flat_map(|&(id, words)| words.split(' ').map(move |it| (id, it)));
    let replaced: BTreeSet<_> = replaced.collect();
    let unexplained: Vec<_> = dropped.symmetric_difference(&replaced).collect();
    assert!(unexplained.is_empty(), "REPLACED and the cures disagree on {unexplained:?}");
}

#[test]
fn a_cured_hook_keeps_the_programs_of_its_row() {
    for row in &MATRIX.hooks {
        let cure = MATRIX.hooks.iter().find(|cure| row.cure.as_deref() == Some(&cure.id.value));
        for (old, new) in row.handlers.iter().zip(cure.iter().flat_map(|cure| &cure.handlers)) {
            let cured = new["command"].as_str().unwrap();
            let words = old["command"].as_str().unwrap().split([' ', ';']);
            for word in words.filter(|word| word.len() > 1) {
                assert!(cured.contains(word), "the cure of {} drops {word}", *row.id);
            }
        }
    }
}
