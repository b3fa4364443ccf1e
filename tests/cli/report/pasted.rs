//! What a team pastes: a selection of the tables, their pages, and the note on a new build.

use predicates::str::contains;
use rstest::rstest;
use serde_json::{Value, json};

use crate::project::{Project, assert_has, case, names};

fn cell(case: &str, shell: &str, version: &str, via: &str, code: i32) -> Value {
    json!({ "case": case, "shell": shell, "version": version, "via": via, "status": "pass", "code": code })
}

fn record(cases: Value, cells: Vec<Value>) -> String {
    json!({ "format": 1, "os": "linux", "date": "2026-01-02", "cases": cases, "cells": cells })
        .to_string()
}

/// A trap and its cure under two topics, and a case of which nothing is known.
fn recorded() -> Project {
    let unknown = json!({ "shell": "cmd", "version": "10.0", "via": "command" });
    let git_bash = json!({
        "shell": "bash", "on_windows": "Git Bash", "version": "", "via": "command",
        "outcome": { "code": 0 }, "source": "https://example.org/manual",
    });
    let cases = json!([
        {
            "id": "piped", "topic": "Pipes", "about": "`tee` hides it.", "intent": { "code": 2 },
            "cure": "guarded", "run": [["posix", "./check | tee log"]], "stubs": { "./check": 2 },
            "cited": [unknown, git_bash],
        },
        {
            "id": "guarded", "topic": "Options: $?", "intent": { "code": 2 },
            "run": [["posix", "set -o pipefail\n./check | tee log"]],
        },
        { "id": "mystery", "topic": "Batch", "run": [["cmd", "rem"]], "cited": [unknown] },
    ]);
    let cells = vec![
        cell("piped", "bash", "5.2.1", "command", 0),
        cell("piped", "bash", "5.3.1", "command", 0),
        cell("piped", "bash", "5.2.1", "gitlab", 2),
        cell("piped", "bash", "5.3.1", "gitlab", 2),
        cell("guarded", "bash", "5.2.1", "command", 2),
        cell("guarded", "bash", "5.3.1", "command", 3),
        cell("guarded", "zsh", "5.9", "command", 2),
    ];
    let project = Project::new();
    project.write("records/all.json", record(cases, cells));
    project
}

fn report(args: &[&str]) -> String {
    recorded().text(&[&["report", "records"], args].concat(), 0).replace('\u{a0}', " ")
}

#[test]
fn a_row_says_what_happens_and_leads_to_its_cure_as_a_diff() {
    let page = report(&["--filter", "piped"]);
    let table = "| Case | Via | bash 5.2.1, 5.3.1 | Git Bash (cited) |\n|---|---|---|---|\n\
        | [piped](#piped): `tee` hides it. The stub `./check` exits 2. Intended: 2. \
        [Cure](#cure-for-piped). | command | **0 !!** | *(0 !!)* |\n| | gitlab | 2 | |\n";
    let cure = "#### Cure for piped\n\nThis is the case guarded.\n\nIn POSIX shells:\n\n\
        ```diff\n+set -o pipefail\n ./check | tee log\n```\n";
    let citation = "Cited for Git Bash: [example.org](https://example.org/manual)";
    assert_has(&page, &[table, cure, citation]);
}

#[test]
fn builds_that_disagree_keep_their_own_columns() {
    assert_has(&report(&["--topic", "options"]), &["| bash 5.2.1 | bash 5.3.1 | zsh 5.9 |"]);
}

#[test]
fn what_is_wholly_unknown_has_no_row_or_column_but_is_named() {
    let page = report(&[]);
    assert_has(&page, &["## Not checked\n\n- No cell on these shells and vias: mystery\n"]);
    for absent in ["| ?", "cmd", "Batch"] {
        assert!(!page.contains(absent), "{absent} is in:\n{page}");
    }
}

#[test]
fn a_page_with_no_cited_value_speaks_of_none() {
    let page = report(&["--shell", "zsh"]).to_lowercase();
    assert!(!page.contains("cited") && !page.contains("not checked"), "{page}");
}

#[test]
fn an_observation_on_windows_replaces_what_is_cited_of_git_bash() {
    let project = recorded();
    let cells = vec![cell("piped", "bash", "5.2.37", "command", 0)];
    project.write("records/win.json", record(json!([]), cells).replace("linux", "windows"));
    let page = project.text(&["report", "records"], 0);
    assert!(page.contains("bash 5.2.37 (windows)") && !page.contains("Git Bash"), "{page}");
}

#[test]
fn a_recorded_case_keeps_its_stubs() {
    let project = Project::with(case("a", "my-check", "stubs.my-check = 1\nexpect = 1"));
    project.run(&["record"]).success();
    assert_has(&project.text(&["report", "records"], 0), &["The stub `my-check` exits 1."]);
}

#[rstest]
#[case(&["--filter", "guard"], "guarded", "piped")]
#[case(&["--topic", "OPTIONS"], "guarded", "piped")]
#[case(&["--shell", "ZSH"], "5.9", "5.2.1")]
#[case(&["--shell", "bash@5.3"], "5.3.1", "5.2.1")]
#[case(&["--via", "hosts"], "piped", "5.9")]
fn a_selection_applies_to_every_format(
    #[case] selection: &[&str],
    #[case] shown: &str,
    #[case] left_out: &str,
    #[values("markdown", "html", "junit")] format: &str,
) {
    let page = report(&[selection, &["--format", format]].concat());
    assert!(page.contains(shown) && !page.contains(left_out), "{page}");
}

#[rstest]
#[case(&["--filter", "pipd"], "did you mean `piped`?")]
#[case(&["--filter", "pipe", "--exact"], "no case")]
#[case(&["--filter", "mystery"], "no case")]
#[case(&["--topic", "signals"], "unknown topic")]
#[case(&["--shell", "bash", "--shell", "fish"], "choose from: bash, zsh")]
#[case(&["--shell", "bash@4"], "choose from: bash@5.2.1, bash@5.3.1")]
#[case(&["--shell", "bash=/bin/bash"], "takes no path")]
#[case(&["--shell", "zsh", "--filter", "piped"], "no value for the shell zsh")]
#[case(&["--via", "command", "--via", "jenkins"], "no value for the via jenkins")]
#[case(&["--via", "gitlb"], "did you mean `gitlab`?")]
#[case(&["piped"], "write --filter piped")]
fn a_selection_that_matches_nothing_is_refused(#[case] selection: &[&str], #[case] why: &str) {
    let project = recorded();
    let args = [&["report", "records", "--out", "page.md"], selection].concat();
    project.run(&args).code(2).stderr(contains(why));
    assert!(!project.path("page.md").exists());
}

#[test]
fn each_topic_gets_a_page_and_none_replaces_other_data() {
    let project = recorded();
    let args = ["report", "records", "--by-topic", "--out", "my tables.md"];
    project.write("my tables/pipes.md", "Mine.\n");
    project.run(&args).code(2).stderr(contains("is not a report"));
    assert_eq!(names(&project.path("my tables")), ["pipes.md"]);
    assert_eq!(project.read("my tables/pipes.md"), "Mine.\n");

    std::fs::remove_file(project.path("my tables/pipes.md")).unwrap();
    project.run(&args).success();
    project.run(&args).success();
    assert_eq!(names(&project.path("my tables")), ["options.md", "pipes.md"]);
    assert_has(&project.read("my tables.md"), &["| [Pipes](my%20tables/pipes.md) | 1 | 1 |"]);
    assert_has(
        &project.read("my tables/pipes.md"),
        &["(../my%20tables.md)", "[guarded](options.md#guarded)"],
    );
}

/// The note on one case that is meant to give 2, beside one that only the old side has.
fn note(old: i32, new: i32, status: i32) -> String {
    let project = Project::new();
    let cases = json!([{ "id": "a", "about": "It may fail.", "intent": { "code": 2 } }]);
    let gone = cell("gone", "pwsh", "7.5", "file", 0);
    let old = vec![cell("a", "pwsh", "7.5", "command", old), gone];
    project.write("old.json", record(cases.clone(), old));
    project.write("new.json", record(cases, vec![cell("a", "pwsh", "7.6", "command", new)]));
    project.text(&["diff", "old.json", "new.json", "--format", "markdown"], status)
}

#[rstest]
#[case(2, 0, "| 2 → 0 | **The failure is now lost:**", "** A failure is now lost in 1 cell.")]
#[case(0, 1, "| 0 → 1 | The failure is now kept", "is now kept in 1 cell.")]
#[case(1, 2, "| 1 → 2 | The intended result now arrives.", "No failure is newly lost.")]
#[case(2, 1, "| 2 → 1 | It now fails with a result other than", "No failure is newly lost.")]
fn the_note_says_what_became_of_a_failure(
    #[case] old: i32,
    #[case] new: i32,
    #[case] row: &str,
    #[case] summary: &str,
) {
    let title = "# Exit codes: pwsh 7.5 → pwsh 7.6\n";
    assert_has(&note(old, new, 1), &[title, summary, "[a](#a): It may fail.", row]);
}

#[test]
fn a_note_of_no_change_still_says_what_was_not_compared() {
    assert_has(
        &note(2, 2, 0),
        &["**Only 1 of 2 cells could be compared.**", "1 cell: gone (file)."],
    );
}

#[test]
fn a_folder_is_no_side_of_a_diff() {
    recorded().run(&["diff", "records", "bash"]).code(2).stderr(contains("records is a folder"));
}

#[test]
fn a_case_with_no_intent_that_now_succeeds_is_not_called_safe() {
    let project = Project::new();
    for (file, code) in [("old.json", 1), ("new.json", 0)] {
        project.write(file, record(json!([]), vec![cell("a", "pwsh", file, "command", code)]));
    }
    let note = project.text(&["diff", "old.json", "new.json", "--format", "markdown"], 1);
    assert_has(&note, &["changed.** What used to fail now succeeds in 1 cell."]);
}

#[rstest]
fn records_of_one_build_that_disagree_are_both_shown(
    #[values(["pass.json", "fail.json"], ["fail.json", "pass.json"])] files: [&str; 2],
) {
    let project = Project::new();
    let run = |code| record(json!([]), vec![cell("a", "bash", "5.2", "command", code)]);
    project.write("pass.json", run(0));
    project.write("fail.json", run(1).replace("pass", "fail"));
    let page = project.text(&["report", files[0], files[1], files[0]], 0);
    assert_has(&page, &["| Via | bash 5.2 | bash 5.2 (run 2) |\n", "| 0 |", "| 1\u{a0}FAIL |"]);
}

#[rstest]
fn notes_after_a_report_are_not_overwritten(#[values("markdown", "html", "junit")] format: &str) {
    let project = recorded();
    let args = ["report", "records", "--format", format, "--out", "page"];
    project.run(&args).success();
    project.write("page", project.read("page") + "Mine.\n");
    project.run(&args).code(2);
    assert!(project.read("page").ends_with("Mine.\n"));
}
