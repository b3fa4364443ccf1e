//! `diff`.

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;
use serde_json::{Value, json};

use crate::project::{Project, SHELL, assert_has, case};

fn store(project: &Project, name: &str, matrix: &str) {
    project.write("matrix.toml", matrix);
    project.write(name, project.text(&["--format", "json"], 2));
}

#[test]
fn edits_are_told_apart_from_a_change_of_the_shell() {
    let project = Project::new();
    store(
        &project,
        "old.json",
        &[case("same", "exit 1", ""), case("edited", "exit 1", ""), case("gone", "exit 1", "")]
            .concat(),
    );
    store(
        &project,
        "new.json",
        &[
            case("same", "exit 1", "about = 'Prose.'"),
            case("edited", "exit 2", ""),
            case("new", "exit 1", ""),
        ]
        .concat(),
    );
    let output = project.text(&["diff", "old.json", "new.json"], 0);
    assert_has(&output, &["1 unchanged, 0 changed, 1 edited, 1 added, 1 removed", "1 → 2"]);
    assert!(!output.contains("  same"), "{output}");
    project
        .run(&["diff", "old.json", "new.json", "edited"])
        .code(2)
        .stdout(contains("share no cell"));
    project.run(&["diff", "new.json", *SHELL]).success().stdout(contains("3 unchanged"));
}

#[rstest]
#[case::code(json!({ "code": 0 }), 1, "2 → 0")]
#[case::signal(json!({ "code": null, "signal": 15 }), 1, "2 → SIGTERM")]
#[case::probe_no_longer_runs(json!({ "ran": [] }), 1, "exitwith did not run")]
#[case::only_the_claim(json!({ "status": "fail" }), 0, "2 unchanged")]
#[case::another_program_runs(
    json!({ "ran": [{ "program": "exitwith", "code": 2 }, { "program": "upload", "code": 0 }] }),
    1,
    "2 → 2, upload now ran and exited 0"
)]
#[case::a_program_ends_otherwise(json!({ "ran": [{ "program": "exitwith", "code": 3 }] }), 1, "no longer exited 2")]
#[case::a_new_claim_breaks(json!({ "status": "fail", "problems": ["stdout lacks x"] }), 0, "2 unchanged")]
#[case::a_new_claim_cannot_tell(json!({ "status": "error", "problems": ["cut off"] }), 0, "2 unchanged")]
#[case::now_skipped(json!({ "status": "skip", "code": null, "ran": [], "problems": ["needs jq"] }), 2, "b  command  2 → skip: needs jq")]
#[case::edited_and_now_skipped(json!({ "status": "skip", "code": null, "hash": "1" }), 2, "1 now skipped")]
#[case::error(json!({ "status": "error", "code": null }), 2, "1 unknown")]
fn one_cell_differs(#[case] change: Value, #[case] status: i32, #[case] part: &str) {
    let project = Project::new();
    let cell = |case| json!({ "case": case, "shell": "pwsh", "version": "7", "via": "command", "status": "pass", "code": 2, "ran": [{ "program": "exitwith", "code": 2 }] });
    let mut record = json!({ "format": 1, "cells": [cell("a"), cell("b")] });
    project.write("old.json", record.to_string());
    record["cells"][1].as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
    project.write("new.json", record.to_string());
    project.run(&["diff", "old.json", "new.json"]).code(status).stdout(contains(part));
}

#[test]
fn different_shells_are_compared_only_on_request() {
    let project = Project::new();
    for shell in ["pwsh", "powershell"] {
        let cell = json!({ "case": "a", "shell": shell, "version": "1", "via": "file", "status": "pass", "code": 2 });
        project
            .write(&format!("{shell}.json"), json!({ "format": 1, "cells": [cell] }).to_string());
    }
    project
        .run(&["diff", "pwsh.json", "powershell.json"])
        .code(2)
        .stderr(contains("share no cell"));
    project.run(&["diff", "pwsh.json", "powershell.json", "--across-shells"]).success();
    project
        .run(&["diff", "pwsh.json", "none.json"])
        .code(2)
        .stderr(contains("cannot read none.json").and(contains("shell").not()));
}

#[cfg(target_os = "linux")]
#[rstest]
#[test_with::env(EXITPROOF_BUILDS)]
#[case("pwsh", "pwsh-7.5.1/powershell/pwsh", "pwsh-pswhere  ", "1 → 0")]
#[test_with::env(EXITPROOF_BUILDS)]
#[case("bash", "bash-4.4.18/bin/bash", "bash-wait-names-job  ", "2 → 3")]
fn real_builds_differ(
    #[case] shell: &str,
    #[case] old: &str,
    #[case] id: &str,
    #[case] change: &str,
) {
    let old = format!("{shell}={}/{old}", std::env::var("EXITPROOF_BUILDS").unwrap());
    let project = Project::new();
    assert_has(
        &project.text(&["diff", &old, shell, "--topic", "between builds"], 1),
        &[id, change],
    );
    project.run(&["diff", &old, shell, "program-exits-2"]).success();
}

/// A record of the cell `a` on each shell, with the keys of `last` put into the last.
fn record_of(shells: &[&str], last: &Value) -> String {
    let cell = |shell| json!({ "case": "a", "shell": shell, "version": "1", "via": "file", "status": "pass", "code": 2 });
    let mut cells: Vec<_> = shells.iter().map(cell).collect();
    let keys = last.as_object().unwrap().clone();
    cells.last_mut().unwrap().as_object_mut().unwrap().extend(keys);
    json!({ "format": 1, "cells": cells }).to_string()
}

#[test]
fn a_shell_that_vanished_is_named() {
    let project = Project::new();
    project.write("both.json", record_of(&["bash", "zsh"], &json!({})));
    project.write("one.json", record_of(&["bash"], &json!({})));
    assert_has(
        &project.text(&["diff", "both.json", "one.json"], 2),
        &["Vanished", "zsh 1  1 cell"],
    );
    assert_eq!(
        project.json(&["diff", "both.json", "one.json"], 2)["changes"][0]["kind"],
        "vanished"
    );
    project.run(&["diff", "one.json", "both.json"]).success();
}

#[test]
fn a_cell_that_was_skipped_before_is_no_loss() {
    let project = Project::new();
    project
        .write("old.json", record_of(&["bash", "zsh"], &json!({ "status": "skip", "code": null })));
    project.write("new.json", record_of(&["bash", "zsh"], &json!({})));
    project.write("again.json", project.read("old.json"));
    for new in ["again.json", "new.json"] {
        project.run(&["diff", "old.json", new]).success().stdout(contains("1 skipped"));
        project.run(&["diff", "old.json", new, "--strict"]).code(2);
    }
}

/// The launches of a via `own` are `ours`, for the shell under test, and `theirs`, for fish.
fn with_launches(ours: &str, theirs: &str) -> String {
    let launch = |shell, after| {
        format!(
            "{{ shell = '{shell}', argv = ['{{shell}}', '{{args}}', '-c', '{{text}}{after}'] }}"
        )
    };
    let launches = [launch(*SHELL, ours), launch("fish", theirs)].join(", ");
    let cases = case("a", "exitwith 0", "via = ['command', 'own']");
    format!("{cases}[[via]]\nname = 'own'\nlaunch = [{launches}]\n")
}

#[rstest]
#[case::its_own_launch("; exit 3", "", 0, "1 unchanged, 0 changed, 1 edited")]
#[case::another_shells_launch("", "; exit 3", 1, "1 unchanged, 1 changed")]
fn only_an_edit_to_its_own_launch_excuses_a_change(
    #[case] ours: &str,
    #[case] theirs: &str,
    #[case] status: i32,
    #[case] counts: &str,
) {
    let project = Project::with(with_launches("", ""));
    let mut old = project.json(&[], 2);
    project.write("same.json", old.to_string());
    old["cells"][1]["code"] = json!(9);
    project.write("old.json", old.to_string());
    old["shells"][0].as_object_mut().unwrap().remove("launches").unwrap();
    project.write("older.json", old.to_string());

    project.write("matrix.toml", with_launches(ours, theirs));
    project.run(&["diff", "old.json", *SHELL]).code(status).stdout(contains(counts));
    project.run(&["diff", "older.json", *SHELL]).code(1);
    project.run(&["diff", "same.json", *SHELL]).success().stdout(contains("0 changed"));
}

#[rstest]
#[case::copied_file("exit 1", "copy = ['old.txt']", "copy = ['new.txt']", "2 unchanged")]
#[case::variable("exit 1", "env.A = '1'", "env.A = '2'", "2 unchanged")]
#[case::stub_that_never_runs("exitwith 1; exit 1", "stubs.x = 0", "stubs.y = 0", "2 unchanged")]
#[case::stub_that_matters("check; exit 1", "stubs.check = 1", "stubs.check = 2", "1 edited")]
#[case::inline_file("exit 1", "files.x = '1'", "files.x = '2'", "1 edited")]
#[case::unshown_end_of_a_file("exit 1", "files.x = 'LONG1'", "files.x = 'LONG2'", "1 edited")]
fn what_a_text_runs_with_is_an_edit_only_if_it_shows(
    #[case] run: &str,
    #[case] old: &str,
    #[case] new: &str,
    #[case] counts: &str,
) {
    let project = Project::new();
    project.write("old.txt", "old");
    project.write("new.txt", "new");
    for (name, rest) in [("old.json", old), ("new.json", new)] {
        let rest = rest.replace("LONG", &"x".repeat(3000));
        store(&project, name, &(case("same", "exit 1", "") + &case("a", run, &rest)));
    }
    assert_has(&project.text(&["diff", "old.json", "new.json"], 0), &[counts]);
}

#[test]
fn an_edited_text_is_an_edit_even_if_it_gives_the_same() {
    let project = Project::new();
    store(&project, "old.json", &case("a", "exit 1", ""));
    store(&project, "new.json", &case("a", "echo a; exit 1", ""));
    assert_has(&project.text(&["diff", "old.json", "new.json"], 2), &["0 unchanged", "1 edited"]);
}

/// Stores a run of `matrix`, whatever its status.
fn store_any(project: &Project, name: &str, matrix: &str) {
    project.write("matrix.toml", matrix);
    project.write(name, project.command(&["--format", "json"]).output().unwrap().stdout);
}

#[rstest]
#[case::not_copied("./build.ps1", "expect = 0", "add it to the case's `copy`")]
#[case::mistyped_and_as_claimed("exitwiht 2; exit 2", "expect = 2", "could not start")]
#[case::mistyped_and_not_as_claimed("exitwiht 2; exit 3", "expect = 2", "could not start")]
#[case::mistyped_with_no_claim("exitwiht 2; exit 3", "", "could not start")]
fn a_text_that_ran_on_neither_side_is_unknown(
    #[case] run: &str,
    #[case] rest: &str,
    #[case] cause: &str,
) {
    let project = Project::new();
    project.write("build.ps1", "exit 0");
    let matrix = case("same", "exit 1", "") + &case("a", run, rest);
    store_any(&project, "old.json", &matrix);
    project.write("new.json", project.read("old.json"));
    for new in ["new.json", *SHELL] {
        assert_has(&project.text(&["diff", "old.json", new], 2), &["1 unknown", cause]);
    }
}

#[test]
fn a_claim_that_neither_side_could_settle_changes_nothing() {
    let project = Project::new();
    let problem = "cannot tell whether stdout has \"x\": a child still held the output";
    let record = record_of(&["bash"], &json!({ "status": "error", "problems": [problem] }));
    project.write("old.json", &record);
    project.write("new.json", &record);
    project.run(&["diff", "old.json", "new.json", "--strict"]).success();
}

#[test]
fn a_partial_comparison_is_no_all_clear() {
    let project = Project::new();
    store(&project, "old.json", &(case("a", "exit 1", "") + &case("b", "exit 1", "")));
    let cases = [("a", "exit 1"), ("b", "exit 0"), ("c", "exit 0")];
    store(&project, "new.json", &cases.map(|(id, run)| case(id, run, "")).concat());
    for format in ["human", "markdown"] {
        let diff = ["diff", "old.json", "new.json", "--format", format];
        for (more, status) in [(&[][..], 0), (&["--strict"], 2)] {
            let text = project.text(&[&diff, more].concat(), status);
            assert_has(&text, &["Only 1 of 3 cells"]);
            assert!(!text.contains("**Nothing changed"), "{text}");
        }
    }
    let whole = project.text(&["diff", "new.json", *SHELL, "--strict", "--format", "md"], 0);
    assert_has(&whole, &["**Nothing changed** in 3 cells"]);
}

#[test]
fn a_side_is_not_compared_with_itself() {
    let project = Project::new();
    store(&project, "a.json", &case("a", "exit 1", ""));
    project.run(&["diff", "a.json", "./a.json"]).code(2).stderr(contains("same file"));
    let by_path = format!("{}={}", *SHELL, which::which(*SHELL).unwrap().display());
    project.run(&["diff", &by_path, *SHELL]).code(2).stderr(contains("same program"));
}

#[test]
fn a_side_with_an_empty_path_says_so() {
    let project = Project::with(case("a", "exit 1", ""));
    let empty = format!("{}=", *SHELL);
    project.run(&["diff", *SHELL, &empty]).code(2).stderr(contains("no path after"));
}

#[rstest]
#[case(&["--topic", "builds"])]
#[case(&["pwsh-pswhere"])]
fn a_selection_from_the_catalogue_names_the_matrix_that_was_read(#[case] narrow: &[&str]) {
    let project = Project::with(case("a", "exit 1", ""));
    let names_both = contains("in matrix.toml").and(contains(r#"include = ["builtin"]"#));
    project.run(&[&["diff", *SHELL, "pwsh"], narrow].concat()).code(2).stderr(names_both);
}
