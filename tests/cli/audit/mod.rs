//! `audit`. The readers and the engine have their own tables of cases.

#[cfg(unix)]
mod accept;
#[cfg(unix)]
mod fix;
#[cfg(unix)]
mod formats;
#[cfg(unix)]
mod harmless;
#[cfg(unix)]
mod images;
#[cfg(unix)]
mod kinds;
#[cfg(unix)]
mod levels;
#[cfg(unix)]
mod make;
#[cfg(unix)]
mod manual;
#[cfg(unix)]
mod reached;

use predicates::str::contains;
#[cfg(unix)]
use rstest::rstest;
use serde_json::Value;

use crate::project::{Project, assert_has, case};

const WORKFLOW: &str = ".github/workflows/ci.yml";

/// A workflow whose first step starts on line 6. `steps` is YAML without indentation.
fn workflow(runner: &str, steps: &str) -> String {
    let steps: String = steps.lines().map(|line| format!("      {line}\n")).collect();
    format!("on: push\njobs:\n  test:\n    runs-on: {runner}\n    steps:\n{steps}")
}

fn repository(runner: &str, steps: &str) -> Project {
    let project = Project::new();
    project.write(WORKFLOW, workflow(runner, steps));
    project
}

/// "error pipe-without-pipefail 6:cargo", for each finding.
fn findings(report: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let findings = report["findings"].as_array().unwrap().iter().map(|finding| {
        let calls = finding["calls"].as_array().unwrap().iter();
        let calls: String =
            calls.map(|call| format!(" {}:{}", call["line"], text(&call["program"]))).collect();
        format!("{} {}{calls}", text(&finding["level"]), text(&finding["cause"]))
    });
    findings.collect()
}

#[test_with::executable(pwsh)]
#[test]
fn a_powershell_step_is_judged_and_mended_on_the_real_shell() {
    let project =
        repository("windows-latest", "- run: |\n    uv run pytest\n    uv run coverage report");
    assert_eq!(findings(&project.json(&["audit"], 1)), ["error later-program-replaces-code 7:uv"]);
    project.run(&["audit", "--fix"]).success();
    assert_has(
        &project.read(WORKFLOW),
        &["pytest\n          if ($LASTEXITCODE) { exit $LASTEXITCODE }\n"],
    );
}

#[cfg(unix)]
#[test_with::executable(pwsh)]
#[test]
fn each_leg_of_a_matrix_has_its_own_shell() {
    let project = Project::new();
    let matrix =
        "${{ matrix.os }}\n    strategy: { matrix: { os: [ubuntu-latest, windows-latest] } }";
    project.write(
        WORKFLOW,
        workflow(matrix, "- run: |\n    go vet\n    go test\n- shell: powershell\n  run: a; b"),
    );
    let output = project.text(&["audit"], 1);
    assert_has(
        &output,
        &[
            "on the windows-latest leg",
            "+       - shell: bash",
            "stands in for 5.1",
            "2 errors and 0 warnings in 2 steps",
        ],
    );
}

#[cfg(unix)]
#[test_with::executable(pwsh)]
#[test]
fn a_powershell_function_that_calls_itself_is_judged() {
    let text = "function walk($d) { if (Test-Path $d) { gci | % { walk $_ } } }; walk .; a; b";
    let project = repository("windows-latest", &format!("- run: {text}"));
    assert_eq!(findings(&project.json(&["audit"], 1)), ["error later-program-replaces-code 6:a"]);
}

#[cfg(unix)]
#[test]
fn a_script_is_judged_as_its_step_calls_it() {
    let project =
        repository("ubuntu-latest", "- run: bash ci/a.sh\n- run: bash -e ci/b.sh\n- run: ci/c.sh");
    for (name, first) in [("a", "#!/bin/bash -e"), ("b", "#!/bin/bash"), ("c", "#!/bin/bash -e")] {
        project.write(&format!("ci/{name}.sh"), format!("{first}\nmake\nmake test\n"));
    }
    let report = project.json(&["audit"], 1);
    assert_eq!(findings(&report), ["error no-errexit 2:make"]);
    assert_eq!(report["findings"][0]["file"], "ci/a.sh");
}

#[cfg(unix)]
#[rstest]
#[case::another_language("- shell: python\n  run: print(1)", "python")]
#[case::no_parse("- run: if make; then", "does not parse")]
#[case::no_control("- run: make; exit 1", "fails even when")]
#[case::here_document("- run: \"sudo bash <<E\\na\\nb\\nE\"", "another shell")]
#[case::piped_text("- run: echo 'a; b' | sh", "another shell")]
#[case::coprocess("- run: coproc make test", "a coprocess")]
#[case::remote("- run: ssh host 'a; b'", "another shell")]
#[case::variable("- run: code='a; b'; eval \"$code\"", "another shell")]
#[case::exported("- run: f() { a; b; }; export -f f; bash -c f", "another shell")]
#[case::written("- run: \"cat >x.sh <<E\\na\\nE\"", "another shell")]
#[case::in_a_loop("- run: for x in $A; do set -o pipefail; done; a | b", "always set")]
#[case::dispatched("- run: f() { a | b; }; t=f; $t", "through a variable")]
#[case::defined_twice("- run: if a; then f() { b; }; else f() { c; }; fi; f", "this definition")]
#[case::sourced("- run: . ci/lib.sh; a", "sets and defines")]
#[case::expression("- run: ${{ inputs.command }}", "this expression")]
#[case::computed_options("- run: set $A; a", "a variable holds")]
#[case::only_one_code("- run: rc=0; a || rc=$?; [ $rc != 1 ]", "not for every code")]
#[case::status_in_file("- run: (a || echo $? >rc) | cat; [ ! -e rc ]", "kept in a file")]
#[case::first_job("- run: for i in $A; do ls & wait -n; done; wait", "timing decides")]
#[case::not_reached("- run: exit 0; make | cat", "no successful run")]
fn what_is_not_judged_is_named_and_fails_only_under_strict(#[case] step: &str, #[case] why: &str) {
    let project = repository("ubuntu-latest", &format!("{step}\n- run: make"));
    let output = project.text(&["audit"], 0).split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(&output, &[".github/workflows/ci.yml:", why]);
    project.run(&["audit", "--strict"]).code(2);
}

#[test]
fn judging_nothing_is_no_success() {
    Project::with(case("a", "exit 0", ""))
        .run(&["audit"])
        .code(2)
        .stdout(contains("No step was judged"));
    Project::new().run(&["audit", "none"]).code(2).stdout(contains("none"));
}

#[cfg(unix)]
#[test]
fn a_file_that_cannot_be_read_is_no_success() {
    let project = repository("ubuntu-latest", "- run: make");
    project.write(".github/workflows/bad.yml", "jobs:\n  a: [\n");
    assert_has(&project.text(&["audit"], 2), &[".github/workflows/bad.yml:", "in 1 step"]);
}

#[cfg(unix)]
#[test]
fn a_missing_shell_is_named_with_the_way_to_get_it() {
    let project = repository("ubuntu-latest", "- run: make\n- shell: pwsh\n  run: make");
    std::os::unix::fs::symlink(which::which("bash").unwrap(), project.temporary().join("bash"))
        .unwrap();
    let output = project.command(&["audit"]).env("PATH", project.temporary()).assert().code(2);
    output
        .stdout(contains("need the shell pwsh"))
        .stdout(contains("--shell pwsh=PATH"))
        .stdout(contains("in 1 step"));
}
