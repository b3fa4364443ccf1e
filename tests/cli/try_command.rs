//! `try`.

use predicates::str::contains;
use rstest::rstest;

use crate::project::{Project, SHELL, assert_has, names};

fn attempt(project: &Project, text: &str, more: &[&str], status: i32) -> String {
    project.text(&[&["try", text, "--shell", *SHELL, "--via", "command"], more].concat(), status)
}

#[rstest]
#[case(&["--expect", "3"], 0, "1 passed")]
#[case(&["--expect", "2"], 1, "FAIL, expected 2")]
#[case(&[], 2, "add --expect")]
#[case(&["--expect", "3", "--stub", "check=3"], 1, "check did not run")]
fn it_is_a_check_only_with_an_expectation(
    #[case] more: &[&str],
    #[case] status: i32,
    #[case] part: &str,
) {
    assert_has(&attempt(&Project::new(), "exit 3", more, status), &[part]);
}

#[test]
fn it_copies_files_in_and_leaves_the_folder_alone() {
    let project = Project::new();
    project.write("data/a.txt", "given");
    let output = attempt(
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
        attempt(
            &project,
            "check\necho \"it's\"; exit 0",
            &args,
            if expect.is_empty() { 2 } else { 0 },
        ),
    );
    project.run(&[]).success().stdout(contains("1 passed"));
}

#[test_with::executable(pwsh)]
#[test]
fn the_fix_for_powershell_also_covers_a_missing_program() {
    let output = Project::new()
        .text(&["try", "guard", "--stub", "guard=2", "--shell", "pwsh", "--via", "command"], 2);
    let fix = "(2 if it fails, 0 if it succeeds, 2 if it is missing):\n        $global:LASTEXITCODE = 2; guard; exit $LASTEXITCODE\n";
    assert_has(&output, &["1 !  guard exited 2 → the shell exited 1", fix]);
}

#[cfg(unix)]
mod unix {
    use super::*;

    const UPLOAD: [&str; 6] = [
        "try",
        "./check.sh | tee gate.log && ./upload.sh",
        "--stub",
        "./check.sh=1",
        "--stub",
        "./upload.sh=0",
    ];

    #[test]
    fn it_shows_that_the_upload_ran_and_where_it_did_not() {
        let output = Project::new().text(
            &[&UPLOAD[..], &["--shell", "bash", "--via", "github", "--expect", "1"]].concat(),
            1,
        );
        let lost = "./check.sh exited 1 → ./upload.sh exited 0 → the shell exited 0";
        assert_has(
            &output,
            &[
                lost,
                "set -o pipefail; ./check.sh | tee",
                "./upload.sh did not run",
                "1 passed, 1 failed",
            ],
        );
    }

    #[test]
    fn the_fix_is_in_the_json_too() {
        let record =
            Project::new().json(&[&UPLOAD[..], &["--shell", "bash", "--via", "file"]].concat(), 2);
        assert_eq!(record["cells"][0]["fix"]["text"], format!("set -o pipefail; {}", UPLOAD[1]));
    }

    #[rstest]
    #[case::would_block_success("check; exit 5", "1")]
    #[case::would_pass_a_missing_program("command -v check || exit 0; check; :", "1")]
    fn a_fix_that_fails_one_of_the_three_runs_is_not_offered(
        #[case] text: &str,
        #[case] code: &str,
    ) {
        let output = attempt(&Project::new(), text, &["--stub", "check=1", "--expect", code], 1);
        assert_has(&output, &["no fix"]);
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
        let output = attempt(
            &Project::new(),
            text,
            &["--stub", &format!("{program}=7"), "--expect", "7"],
            0,
        );
        assert_has(&output, &[&format!("{program} exited 7").replace("./check ", "check ")]);
    }
}
