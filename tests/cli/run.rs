//! `run` and `shells`, when all is well.

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;
use serde_json::json;

use crate::project::{Project, SHELL, assert_has, case, names};

#[test]
fn json_is_a_record() {
    let project = Project::with(case("a", "exitwith 2; exit 3", "expect = 3"));
    let record = project.json(&[], 0);
    let cell = &record["cells"][0];
    assert_eq!(record["format"], 1);
    assert_eq!(
        [&cell["case"], &cell["shell"], &cell["via"], &cell["status"]],
        ["a", *SHELL, "command", "pass"]
    );
    assert_eq!(
        (&cell["code"], &cell["ran"]),
        (&json!(3), &json!([{ "program": "exitwith", "code": 2 }]))
    );
    assert!(cell["version"].as_str().unwrap().starts_with(|c: char| c.is_ascii_digit()));
    assert_eq!(
        names(&project.temporary()).iter().filter(|name| name.starts_with("exitproof")).count(),
        0
    );
}

#[test]
fn a_failure_says_what_where_and_how_to_repeat_it() {
    let output = Project::with(case("a", "exitwith 2; exit 3", "expect = 1")).text(&[], 1);
    let chain = format!("exitwith exited 2 → {} exited 3", *SHELL);
    let heading = format!("FAIL a · {} ", *SHELL);
    assert_has(
        &output,
        &[
            &heading,
            "expected 1 (matrix.toml:5), got 3",
            &chain,
            "repeat: ",
            " 'exitwith 2; exit 3'\n",
        ],
    );
}

#[test]
fn losses_are_marked_without_colour() {
    let cases = [("kept", 2), ("changed", 1), ("hidden", 0)];
    let cases = cases.map(|(id, code)| {
        case(id, &format!("exit {code}"), &format!("intent = 2\nexpect = {code}"))
    });
    let project = Project::with(cases.concat());
    assert_has(&project.text(&[], 0), &["kept     2\n", "changed  1 !\n", "hidden   0 !!\n"]);
    project.command(&[]).env("CLICOLOR_FORCE", "1").assert().stdout(contains("\x1b["));
    project
        .command(&[])
        .envs([("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")])
        .assert()
        .stdout(contains("\x1b").not());
}

#[test]
fn a_cell_without_a_rule_is_shown_but_neither_passes_nor_fails() {
    let project =
        Project::with(case("known", "exit 2", "expect = 2") + &case("open", "exit 7", ""));
    let open = &project.json(&[], 0)["cells"][1];
    assert_eq!((&open["status"], &open["code"]), (&json!("unverified"), &json!(7)));
}

#[test]
fn a_missing_program_skips_the_cell_with_the_reason() {
    let project = Project::with(
        case("a", "exit 0", "expect = 0")
            + &case("b", "exit 0", "needs = 'no-such-tool'\nexpect = 0"),
    );
    assert_has(&project.text(&[], 0), &["needs no-such-tool", "1 passed, 0 failed, 1 skipped"]);
}

#[test]
fn each_cell_has_a_fresh_folder_with_its_files() {
    let text = "cat lib/a.txt; cat new.txt; echo left > new.txt; exit 0";
    let rest = "via = ['command', 'file']\nfiles.'lib/a.txt' = 'given'\nstdout = { has = 'given', lacks = 'left' }\nexpect = 0";
    Project::with(case("a", text, rest))
        .run(&["--jobs", "1"])
        .success()
        .stdout(contains("2 passed"));
}

#[test]
fn filters_select_cases_and_vias() {
    let project = Project::with(
        ["ab", "abc", "x"]
            .map(|id| case(id, "exit 0", "via = ['command', 'file']\nexpect = 0"))
            .concat(),
    );
    project.run(&["ab", "--via", "file"]).success().stdout(contains("2 passed"));
    project
        .run(&["run", "ab", "--exact"])
        .success()
        .stdout(contains("2 passed").and(contains("abc").not()));
}

#[test]
fn a_matrix_can_override_the_catalogue() {
    let matrix = "include = ['builtin']\n[[override]]\nid = 'own-exit'\nexpect = [{ via = 'file', code = 5 }]";
    let output = Project::with(matrix).text(&["--exact", "own-exit", "--shell", *SHELL], 1);
    assert_has(&output, &["expected 5 (matrix.toml:4), got 2", "1 passed, 1 failed"]);
}

#[test]
fn without_a_matrix_the_catalogue_runs_with_its_scripts() {
    let id = if cfg!(windows) { "ps1-script-relayed" } else { "sh-script-exits-2" };
    Project::new()
        .run(&[id, "--via", "command", "--shell", *SHELL])
        .success()
        .stdout(contains("1 passed"));
}

#[test]
fn shells_lists_versions_and_requires_what_is_named() {
    let project = Project::new();
    assert!(project.json(&["shells", "--shell", *SHELL], 0)["shells"][0]["version"].is_string());
    project
        .run(&["shells", "--shell", "nu=./no-such-nu"])
        .code(2)
        .stderr(contains("nu is required"));
}

#[cfg(unix)]
#[test]
fn a_matrix_adds_a_shell_and_a_via() {
    let matrix = r#"
        [[shell]]
        name = "strict"
        dialect = "posix"
        programs = "bash"
        args = ["-e"]
        version = 'echo "$BASH_VERSION"; exit {code}'

        [[via]]
        name = "logged"
        launch = [{ dialect = "posix", argv = ["{shell}", "-c", "eval {text|posix} | cat"] }]

        [[case]]
        id = "a"
        shells = "strict"
        via = ["file", "logged"]
        run = "exitwith 2; exit 3"
        expect = [{ via = "file", code = 2 }, { via = "logged", code = 0 }]
    "#;
    Project::with(matrix).run(&[]).success().stdout(contains("2 passed"));
}

#[cfg(unix)]
#[test]
fn two_builds_of_one_shell_are_told_apart() {
    let project = Project::with(case("a", "exit ${CODE:-0}", "expect = 0"));
    let other = format!("bash={}", project.script("other", "#!/bin/sh\nCODE=4 exec bash \"$@\"\n"));
    let cells = &project.json(&["--shell", "bash", "--shell", &other], 1)["cells"];
    assert_eq!([&cells[0]["code"], &cells[1]["code"]], [0, 4]);
    assert_ne!(cells[0]["version"], cells[1]["version"]);
}

#[cfg(unix)]
#[test]
fn a_shell_that_no_cell_needs_is_not_started() {
    let project = Project::with(case("a", "exit 0", "expect = 0"));
    project
        .script("bin/zsh", &format!("#!/bin/sh\ntouch '{}'\n", project.path("started").display()));
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    project.command(&[]).env("PATH", &path).assert().success();
    assert!(!project.path("started").exists());
    project.command(&["shells"]).env("PATH", &path).assert().success();
    assert!(project.path("started").exists());
}

#[cfg(target_os = "linux")]
#[rstest]
fn the_grid_fits_the_terminal(#[values(80, 120)] width: usize) {
    let output = Project::new()
        .command(&["last-command-wins"])
        .env("COLUMNS", width.to_string())
        .assert()
        .success();
    let output = String::from_utf8_lossy(&output.get_output().stdout);
    assert!(output.lines().all(|line| line.chars().count() <= width), "{output}");
    assert_has(&output, &["last-command-wins", "0 !!"]);
}

#[rstest]
#[case("program-exits-2", 0, "Cure: relay-with-default")]
#[case("program-exits-2", 0, "-File reports 0 unless the script calls exit.")]
#[case("hook-powershell-program", 0, "claude-code@2.1.303")]
#[case("program-exit-2", 2, "did you mean `program-exits-2`?")]
fn explain(#[case] id: &str, #[case] status: i32, #[case] part: &str) {
    let output = Project::new().run(&["explain", id]).code(status).get_output().clone();
    assert_has(&String::from_utf8_lossy(&[output.stdout, output.stderr].concat()), &[part]);
}
