//! Tests of the catalogue's claims. Its cells check them against the shells.

mod edits;
mod records;
mod windows;

use std::sync::LazyLock;

use self::records::RECORDS;
use super::Matrix;
use super::case::{Case, NO_CURE};
use super::rule::{self, Rule, Target};
use super::source::{Origin, Source};
use super::template::Values;
use crate::os::Os;
use crate::outcome::Outcome;
use crate::version::Version;

static MATRIX: LazyLock<Matrix> =
    LazyLock::new(|| Matrix::from_source(Source::read(Origin::catalogue()).unwrap()).unwrap());

/// The builds of GitHub's other runners.
#[rustfmt::skip]
const ELSEWHERE: [(Os, &str, &str); 8] = [
    (Os::Windows, "powershell", "5.1.26100.9711"), (Os::Windows, "pwsh", "7.6.5"),
    (Os::Windows, "cmd", "10.0.26100"), (Os::Windows, "bash", "5.3.15"),
    (Os::Macos, "bash", "3.2.57"), (Os::Macos, "sh", "bash-3.2.57"), (Os::Macos, "zsh", "5.9"),
    (Os::Macos, "pwsh", "7.6.4"),
];

/// Each via by which `case` runs on a build, and the rule for it.
fn cells<'m>(
    case: &'m Case,
    os: Os,
    shell: &str,
    version: &str,
) -> Vec<(&'m str, Option<&'m Rule>)> {
    let (shell, version) = (MATRIX.shell(shell).unwrap(), &Version::new(version));
    let runs = |via: &&String| {
        case.text_for(shell, os).is_some() && MATRIX.via(via).launch_for(shell, os).is_some()
    };
    let rule =
        |via| rule::select(&case.rules, Target { shell, version, via, os }).map(|rule| &rule.value);
    case.via.iter().filter(runs).map(|via| (via.as_str(), rule(via))).collect()
}

#[test]
fn every_case_says_what_happens_what_was_meant_and_where_it_is_shown() {
    assert!(MATRIX.cases.len() >= 120);
    for case in &MATRIX.cases {
        let id = &case.id.value;
        assert!(case.about.as_ref().is_some_and(|about| about.ends_with('.')), "{id}: about");
        assert!(case.intent.is_some() && case.source.is_some(), "{id}: intent and source");
        for source in case.rules.iter().map(|rule| &rule.source).chain([&case.source]).flatten() {
            assert!(source.contains(['/', ' ', '(']), "{id}: `{source}` is not in [sources]");
        }
    }
}

#[test]
fn every_file_is_included() {
    for entry in std::fs::read_dir("cases").unwrap() {
        let name = format!("builtin:cases/{}", entry.unwrap().file_name().display());
        assert!(MATRIX.files.iter().any(|file| file.source.origin.name() == name), "{name}");
    }
}

#[test]
fn every_cure_delivers_the_intent_where_its_trap_loses_it() {
    let recorded = RECORDS.iter().map(|record| (record.os, record.shell(), record.version()));
    let builds = recorded.chain(ELSEWHERE);
    let mut uncured = Vec::new();
    for (trap, (os, shell, version)) in
        builds.flat_map(|build| MATRIX.cases.iter().map(move |case| (case, build)))
    {
        let intent = trap.intent.map(Outcome::Exit);
        let lost = cells(trap, os, shell, version)
            .into_iter()
            .filter(|(_, rule)| rule.is_some_and(|r| r.outcome() != intent));
        for (via, _) in lost.filter(|_| trap.cure.as_ref().is_none_or(|cure| cure.value != NO_CURE))
        {
            let cure =
                MATRIX.cases.iter().find(|case| Some(&case.id.value) == trap.cure.as_deref());
            let mut cured = cure.map(|cure| cells(cure, os, shell, version)).unwrap_or_default();
            // A cure may be to use another via.
            if cured.iter().any(|(own, _)| *own == via) {
                cured.retain(|(own, _)| *own == via);
            }
            // Away from Linux a cure may lack evidence, but must not be known to fail.
            let delivers = |(_, rule): &(&str, Option<&Rule>)| {
                rule.map_or(os != Os::Linux, |r| r.outcome() == intent)
            };
            if cured.is_empty() || !cured.iter().all(delivers) {
                uncured.push(format!("{} on {shell} {version} by {via}", trap.id.value));
            }
        }
    }
    assert_eq!(uncured, [""; 0]);
}

#[test]
fn away_from_linux_a_rule_cites_a_source_and_speaks_for_one_shell() {
    let mut cited = 0;
    for (os, shell, version) in ELSEWHERE {
        for case in &MATRIX.cases {
            for rule in cells(case, os, shell, version).into_iter().filter_map(|(_, rule)| rule) {
                // Git Bash is the only POSIX shell of Windows, so there the dialect names it.
                let named = !rule.shell.is_empty() || (os == Os::Windows && shell == "bash");
                assert!(rule.source.is_some() && named, "{} on {shell} on {os}", case.id.value);
                cited += 1;
            }
        }
    }
    assert!(cited > 100);
}

#[test]
fn every_text_can_be_passed_on_windows_and_needs_no_unix_there() {
    for (case, shell) in
        MATRIX.cases.iter().flat_map(|case| MATRIX.shells.iter().map(move |shell| (case, shell)))
    {
        let Some(text) = case.text_for(shell, Os::Windows).filter(|_| shell.runs_on(Os::Windows))
        else {
            continue;
        };
        let launches =
            case.via.iter().filter_map(|via| MATRIX.via(via).launch_for(shell, Os::Windows));
        for template in launches.flat_map(|launch| launch.templates()) {
            assert!(
                template.fill(Values { shell: "", args: &[], text }).is_ok(),
                "{}",
                case.id.value
            );
        }
        let unix = ["sh -c", "chmod", "/dev/", "kill "].iter().any(|word| text.contains(word));
        assert!(shell.dialect == "posix" || !unix, "{}", case.id.value);
    }
}
