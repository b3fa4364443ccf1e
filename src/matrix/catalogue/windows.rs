//! How much a run on Windows asserts, and on what evidence.

use super::records::{RECORDS, Stored};
use super::{ELSEWHERE, MATRIX, cells};
use crate::matrix::case::Case;
use crate::matrix::rule::Rule;
use crate::os::Os;
use crate::outcome::Outcome;

/// Each cell of GitHub's Windows runner, as its case, shell, via and rule.
fn runner_cells() -> Vec<(&'static Case, &'static str, &'static str, Option<&'static Rule>)> {
    let mut all = Vec::new();
    for (os, shell, version) in ELSEWHERE.into_iter().filter(|(os, ..)| *os == Os::Windows) {
        for case in &MATRIX.cases {
            let own = cells(case, os, shell, version).into_iter();
            all.extend(own.map(|(via, rule)| (case, shell, via, rule)));
        }
    }
    all
}

fn cites(rule: &Rule, words: &str) -> bool {
    rule.source.as_ref().is_some_and(|source| source.contains(words))
}

#[test]
fn each_shell_has_its_share_of_asserted_cells() {
    let asserted = |shell: &str| {
        runner_cells().iter().filter(|(_, own, _, rule)| *own == shell && rule.is_some()).count()
    };
    for (shell, least) in [("pwsh", 210), ("bash", 160), ("powershell", 70), ("cmd", 25)] {
        assert!(asserted(shell) >= least, "{shell} has {}", asserted(shell));
    }
}

#[test]
fn every_founding_cell_is_asserted() {
    let founding = |case: &Case| case.file == MATRIX.root;
    let cells = runner_cells().into_iter().filter(|(case, ..)| founding(case));
    let open = cells.filter(|(.., rule)| rule.is_none());
    let open: Vec<_> = open.map(|(case, shell, via, _)| (&*case.id, shell, via)).collect();
    assert_eq!(open, []);
}

#[test]
fn a_rule_that_cites_wine_gives_what_both_wine_and_linux_gave() {
    let wine = RECORDS.iter().find(|record| record.wine).unwrap();
    let linux = RECORDS.iter().find(|record| {
        record.os == Os::Linux && record.shell() == "pwsh" && record.version().starts_with("7.5.")
    });
    let seen = |record: &Stored, case: &Case, via: &str| -> Option<Outcome> {
        record.cells.iter().find(|seen| seen.case == *case.id && seen.via == via)?.outcome()
    };
    for (case, shell, via, rule) in runner_cells() {
        let Some(rule) = rule.filter(|rule| cites(rule, "under Wine")) else { continue };
        let cell = format!("{} on {shell} by {via}", *case.id);
        assert_eq!(shell, "pwsh", "{cell}");
        assert_eq!(seen(wine, case, via), rule.outcome(), "{cell}");
        assert_eq!(seen(linux.unwrap(), case, via), rule.outcome(), "{cell}");
    }
}

#[test]
fn git_bash_is_held_to_the_manual_only_where_windows_plays_no_part() {
    let linux = |case, via| {
        let mut own = cells(case, Os::Linux, "bash", "5.3.15").into_iter();
        own.find(|(own, _)| *own == via)?.1?.outcome()
    };
    for (case, shell, via, rule) in runner_cells() {
        let from_manual = |rule: &&Rule| cites(rule, "bash(1)") || cites(rule, "Bash Reference");
        let Some(rule) = rule.filter(from_manual) else { continue };
        let cell = format!("{} on {shell} by {via}", *case.id);
        assert_eq!(shell, "bash", "{cell}");
        assert_eq!(rule.outcome(), linux(case, via), "{cell}");

        let text = case.text_for(MATRIX.shell(shell).unwrap(), Os::Windows).unwrap();
        for text in case.files.values().map(String::as_str).chain([text]) {
            assert!(!["kill ", "chmod", "#!"].iter().any(|word| text.contains(word)), "{cell}");
        }
    }
}
