//! What is an error, what a warning, and what shows only with `--all`.

use rstest::rstest;

use super::{findings, repository};

#[rstest]
#[case("make check | tee log", "error pipe-without-pipefail 6:make")]
#[case("curl -fsS \"$URL\" | sudo bash", "error pipe-without-pipefail 6:curl")]
#[case("sha256sum -c sums | tee log", "error pipe-without-pipefail 6:sha256sum")]
#[case("installer --version 3 | tee log", "error pipe-without-pipefail 6:installer")]
#[case("make a | tee log; make b | tee log", "error pipe-without-pipefail 6:make 6:make")]
#[case("for i in 1 2; do curl -fO x && break; done; :", "error retries-run-out 6:curl")]
#[case("for i in 1 2; do curl -f x && break; done; :", "warning retries-run-out 6:curl")]
#[case("echo \"v=$(git describe)\" >>$GITHUB_OUTPUT", "warning substitution-in-argument 6:git")]
#[case("git ls-files | xargs shellcheck", "warning pipe-without-pipefail 6:git")]
#[case("git -C src ls-files | sort", "note pipe-without-pipefail 6:git")]
#[case("tar -xzf a.tgz && cd a; make", "warning and-list-midway 6:tar")]
#[case(
    "r() { for i in 1 2; do \"$@\" && return; sleep 1; done; }; r make",
    "error retries-run-out 6:make"
)]
#[case(". lib.sh; start_server | tee log", "warning pipe-without-pipefail 6:start_server")]
#[case(". lib.sh; die now | cat", "warning pipe-without-pipefail 6:die")]
#[case("pip install ruff | cat; ruff check", "warning pipe-without-pipefail 6:pip")]
#[case("cmake -B b | cat; cmake --build b", "warning pipe-without-pipefail 6:cmake")]
#[case("38 | cat", "note pipe-without-pipefail 6:38")]
#[case("make test || echo failed", "warning failure-only-reported 6:make")]
#[case("make test | tee log\n  name: Show the log", "warning pipe-without-pipefail 6:make")]
#[case("pytest && exit 0; echo failed", "warning status-never-fatal 6:pytest")]
#[case("ruff . && ok=1; echo $ok", "warning status-never-fatal 6:ruff")]
#[case("if npm test; then echo fine; fi", "warning status-never-fatal 6:npm")]
#[case("if docker pull a; then echo fine; fi", "note failure-handled 6:docker")]
#[case("`# The toolchain` curl -f \"$URL\" | sh", "error pipe-without-pipefail 6:curl")]
#[case("make test || true", "note failure-handled 6:make")]
#[case("cargo --version | cat", "note pipe-without-pipefail 6:cargo")]
#[case("python -m pip list | sort", "note pipe-without-pipefail 6:python")]
#[case("echo \"at $(git rev-parse HEAD)\"", "note substitution-in-argument 6:git")]
#[case("make -j$(nproc)", "note substitution-in-argument 6:nproc")]
#[case("make | tee log\n  continue-on-error: true", "note pipe-without-pipefail 6:make")]
#[case("make | tee log\n  if: failure()", "note pipe-without-pipefail 6:make")]
fn a_loss_is_ranked_by_what_its_call_is_for(#[case] run: &str, #[case] expected: &str) {
    let (first, rest) = run.split_once('\n').unwrap_or((run, ""));
    let project = repository("ubuntu-latest", &format!("- run: '{first}'\n{rest}"));
    let status = i32::from(expected.starts_with("error"));
    assert_eq!(findings(&project.json(&["audit", "--all"], status)), [expected]);
    assert_eq!(
        findings(&project.json(&["audit"], status)).is_empty(),
        expected.starts_with("note")
    );
}

#[test]
fn a_foreign_folder_counts_once_it_is_named_or_called() {
    let project = repository("ubuntu-latest", "- run: make");
    project.write("vendor/build.sh", "#!/bin/bash\nmake\nmake test\n");
    project.run(&["audit"]).success();
    for path in ["vendor", "vendor/build.sh"] {
        assert_eq!(findings(&project.json(&["audit", path], 1)), ["error no-errexit 2:make"]);
    }
    project.write("Makefile", "all:\n\tvendor/build.sh\n");
    assert_eq!(findings(&project.json(&["audit"], 1)), ["error no-errexit 2:make"]);
}

/// GNU make 4.3 exits 0 for `make ci` with a failing `pytest` where a finding is expected.
#[rstest]
#[case::passed_on("ci: LOG = | tee log", &["error pipe-without-pipefail 5:pytest"])]
#[case::by_pattern("c%: LOG = | tee log", &["error pipe-without-pipefail 5:pytest"])]
#[case::by_two_targets("ci: LOG = | tee a\ncheck: LOG = | tee b", &["error pipe-without-pipefail 5:pytest"])]
#[case::private("ci: private LOG = | tee log", &[])]
#[case::unrelated("docs: LOG = | tee log", &[])]
#[case::outranked("ci: LOG = | tee log\nunit: LOG =", &[])]
fn a_prerequisite_runs_with_the_variables_of_its_target(
    #[case] line: &str,
    #[case] wanted: &[&str],
) {
    let project = repository("ubuntu-latest", "- run: make ci");
    let rules = "ci: check\ncheck: unit\n\nunit:\n\tpytest $(LOG)";
    project.write("Makefile", format!("{rules}\n{line}\n"));
    assert_eq!(findings(&project.json(&["audit"], i32::from(!wanted.is_empty()))), wanted);
}
