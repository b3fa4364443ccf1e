//! `try`.

use predicates::str::contains;
use rstest::rstest;

use crate::project::{Project, SHELL, assert_has, names};

fn run_try(project: &Project, text: &str, more: &[&str], status: i32) -> String {
    project.text(&[&["try", text, "--shell", *SHELL, "--via", "command"], more].concat(), status)
}

#[rstest]
#[case(&["--expect", "3"], 0, "1 passed")]
#[case(&["--expect", "2"], 1, "FAIL, expected 2")]
#[case(&["--expect", "nonzero"], 0, "1 passed")]
#[case(&[], 2, "add --expect")]
#[case(&["--expect", "3", "--stub", "check=3"], 1, "check did not run")]
fn it_is_a_check_only_with_an_expectation(
    #[case] more: &[&str],
    #[case] status: i32,
    #[case] part: &str,
) {
    assert_has(&run_try(&Project::new(), "exit 3", more, status), &[part]);
}

#[test]
fn it_copies_files_in_and_leaves_the_folder_alone() {
    let project = Project::new();
    project.write("data/a.txt", "given");
    let output = run_try(
        &project,
        "cat data/a.txt; rm data/a.txt; echo x > new; exit 0",
        &["--copy", "data", "--expect", "0"],
        0,
    );
    assert_has(&output, &["stdout: given"]);
    assert_eq!(
        (names(&project.path("")), project.read("data/a.txt")),
        (vec!["data".to_owned()], "given".to_owned())
    );
}

#[rstest]
fn a_printed_case_runs_as_it_is(#[values(&["--expect", "0"][..], &[])] expect: &[&str]) {
    let project = Project::new();
    let args = [&["--stub", "check=1", "--as-case"], expect].concat();
    project.write(
        "matrix.toml",
        run_try(
            &project,
            "check\necho \"it's\"; exit 0",
            &args,
            if expect.is_empty() { 2 } else { 0 },
        ),
    );
    project.run(&[]).success().stdout(contains("1 passed"));
}

#[test]
fn printed_cases_can_be_appended_to_any_matrix_and_keep_their_intent() {
    let project = Project::with("# No line feed ends this.");
    for text in ["check; exit 0", "check; exit 1"] {
        let case = run_try(&project, text, &["--stub", "check=3", "--as-case"], 2);
        project.write("matrix.toml", project.read("matrix.toml") + &case);
    }
    assert_has(&project.text(&[], 0), &["0 !!\n", "1 !\n", "2 passed"]);
}

#[rstest]
#[case("exit 0", &[], "FAIL, expected nonzero")]
#[case("exit 3; check", &["--stub", "check=1"], "check did not run")]
fn nonzero_needs_a_failure_for_the_right_reason(
    #[case] text: &str,
    #[case] more: &[&str],
    #[case] part: &str,
) {
    assert_has(
        &run_try(&Project::new(), text, &[more, &["--expect", "nonzero"]].concat(), 1),
        &[part],
    );
}

#[test_with::executable(pwsh)]
#[test]
fn the_fix_for_powershell_also_covers_a_missing_program() {
    let args = ["try", "guard", "--stub", "guard=2", "--shell", "pwsh", "--via", "command"];
    let fix = &Project::new().json(&args, 2)["cells"][0]["fix"];
    assert_eq!(fix["failing"]["code"], 2);
    assert!(fix["missing"]["code"].as_i64().unwrap() > 0, "{fix}");
}

#[cfg(unix)]
mod unix {
    use serde_json::json;

    use super::*;

    const UPLOAD: [&str; 6] = [
        "try",
        "./check.sh | tee gate.log && ./upload.sh",
        "--stub",
        "./check.sh=1",
        "--stub",
        "./upload.sh=0",
    ];

    fn check(project: &Project, text: &str, more: &[&str], status: i32) -> String {
        run_try(project, text, &[&["--stub", "check=1", "--expect", "1"], more].concat(), status)
    }

    #[test]
    fn it_shows_that_the_upload_ran_and_where_it_did_not() {
        let args = [&UPLOAD[..], &["--shell", "bash", "--via", "github", "--expect", "1"]].concat();
        let lost = "./check.sh exited 1 → ./upload.sh exited 0 → the shell exited 0";
        let fix = "1 + set -o pipefail; ./check.sh | tee";
        assert_has(
            &Project::new().text(&args, 1),
            &[lost, fix, "./upload.sh did not run", "1 passed, 1 failed"],
        );
    }

    #[test]
    fn the_finding_and_the_fix_are_in_the_json_too() {
        let record =
            Project::new().json(&[&UPLOAD[..], &["--shell", "bash", "--via", "file"]].concat(), 2);
        let cell = &record["cells"][0];
        assert_eq!(cell["fix"]["text"], format!("set -o pipefail; {}", UPLOAD[1]));
        let calls = json!([{ "line": 1, "program": "./check.sh" }]);
        assert_eq!(cell["findings"], json!([{ "cause": "pipe-without-pipefail", "calls": calls }]));
    }

    #[rstest]
    #[case::an_earlier_call("check a\ncheck b", "1 | check a")]
    #[case::a_later_call("check a || exit\ncheck b | cat", "2 | check b")]
    #[case::an_earlier_pass("for d in a b; do check $d; done", "loop-keeps-last-code")]
    #[case::the_code_is_anothers("check | cat\ncp none .", "1 | check")]
    #[case::within_a_string("sh -c 'check a; check b'", "no-errexit")]
    fn a_call_that_fails_alone_must_fail_the_step(#[case] text: &str, #[case] part: &str) {
        assert_has(&check(&Project::new(), text, &[], 1), &["1  FAIL  check exited 1", part]);
    }

    #[rstest]
    #[case("check a && check b", &[])]
    #[case("set -e; check; lint", &["--stub", "lint=1"])]
    #[case("for i in 1 2; do check && exit; done; exit 1", &[])]
    fn a_sound_step_passes(#[case] text: &str, #[case] more: &[&str]) {
        check(&Project::new(), text, more, 0);
    }

    #[test]
    fn a_step_that_cannot_succeed_proves_nothing() {
        assert_has(
            &check(&Project::new(), "check; exit 1", &[], 2),
            &["CANNOT TELL", "fails even when"],
        );
    }

    #[test]
    fn a_deliberate_or_is_not_fixed() {
        assert_has(
            &check(&Project::new(), "check || true", &[], 1),
            &["failure-handled", "no fix"],
        );
    }

    #[rstest]
    #[case("check || exit 1; ACTION", "bash", 0)]
    #[case("check | cat; ACTION", "bash", 1)]
    #[case("c=check; $c || exit 1; ACTION; exit 0", "bash", if cfg!(target_os = "linux") { 0 } else { 2 })]
    #[test_with::executable(fish)]
    #[case("check; or exit 1; ACTION; exit 0", "fish", if cfg!(target_os = "linux") { 0 } else { 2 })]
    fn a_real_action_runs_only_as_written(
        #[case] text: &str,
        #[case] shell: &str,
        #[case] status: i32,
    ) {
        let project = Project::new();
        let log = project.write("deploys.log", "");
        let text = text.replace("ACTION", &format!("echo deployed | tee -a '{}'", log.display()));
        let args = [
            "try", &text, "--stub", "check=1", "--expect", "1", "--shell", shell, "--via",
            "command",
        ];
        project.run(&args).code(status);
        assert_eq!(project.read("deploys.log"), ["", "deployed\n", ""][status as usize]);
    }

    #[cfg(target_os = "linux")]
    #[rstest]
    #[case("check a; check b", 1, "when only call 1 of check fails (`check a`), the step exited 0")]
    #[case("check a && check b", 0, "1 passed")]
    fn calls_within_a_copied_script_are_swept_too(
        #[case] script: &str,
        #[case] status: i32,
        #[case] part: &str,
    ) {
        let project = Project::new();
        project.write("ci.sh", script);
        assert_has(&check(&project, "sh ci.sh", &["--copy", "ci.sh"], status), &[part]);
    }

    #[rstest]
    #[case("~/bin/x=0", "command", "outside the cell's folder")]
    #[case("git push=0", "command", "leave out the arguments")]
    #[case("echo=0", "command", "echo")]
    #[test_with::executable(make)]
    #[case("x=0", "make", "`$$d` is spelt as in a Makefile")]
    fn what_would_be_misread_is_refused_before_anything_runs(
        #[case] stub: &str,
        #[case] via: &str,
        #[case] message: &str,
    ) {
        let project = Project::new();
        let text = format!("touch '{}'; x $$d", project.path("ran").display());
        let args = ["try", &text, "--stub", stub, "--shell", "bash", "--via", "file", "--via", via];
        project.run(&args).code(2).stdout("").stderr(contains(message));
        assert!(!project.path("ran").exists());
    }

    #[test]
    fn cells_with_different_traces_are_shown_apart() {
        let args =
            ["try", "check; case $- in *c*) check ;; esac", "--stub", "check=0", "--shell", "bash"];
        let output =
            Project::new().text(&[&args[..], &["--via", "command", "--via", "file"]].concat(), 2);
        assert_has(
            &output,
            &["0  check exited 0 → the shell", "0  check exited 0 → check exited 0 → the"],
        );
    }

    #[rstest]
    #[case("sh scripts/check.sh", "scripts/check.sh")]
    #[case("./check", "./check")]
    #[case("git push", "git")]
    #[test_with::executable(node)]
    #[case("node guard.js", "guard.js")]
    #[test_with::executable(python3)]
    #[case("python3 guard.py", "guard.py")]
    #[test_with::executable(pwsh)]
    #[case("pwsh -NoProfile -File guard.ps1", "guard.ps1")]
    fn a_stub_stands_in_for(#[case] text: &str, #[case] program: &str) {
        let output = run_try(
            &Project::new(),
            text,
            &["--stub", &format!("{program}=7"), "--expect", "7"],
            0,
        );
        assert_has(&output, &[&format!("{program} exited 7").replace("./check ", "check ")]);
    }
}

#[cfg(unix)]
#[rstest]
#[case("if [ -n \"$UNSET\" ]; then set -e; fi")]
#[case("[ -n \"$UNSET\" ] && set -e")]
#[case("case $UNSET in yes) set -e ;; esac")]
fn an_option_under_a_condition_is_not_taken_to_be_set(#[case] first: &str) {
    let text = format!("{first}\ncheck a\ncheck b");
    let options = ["--stub", "check=1", "--shell", "bash", "--via", "file", "--expect", "nonzero"];
    let output = Project::new().run(&[&["try", &text][..], &options].concat()).code(1);
    output.stdout(predicates::str::contains("when `check a` fails"));
}
