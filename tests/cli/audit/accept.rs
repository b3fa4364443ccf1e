//! Findings that a team accepts.

use rstest::rstest;

use super::{WORKFLOW, findings, repository};
use crate::project::assert_has;

const OTHER: &str = "- run: go test | tee log";

#[rstest]
#[case("- run: make | tee log # exitproof: ignore[pipe-without-pipefail]")]
#[case("# exitproof: ignore[no-errexit, pipe-without-pipefail]\n- run: make | tee log")]
#[case("- run: |\n    # exitproof: ignore[pipe-without-pipefail]\n    make | tee log")]
fn a_comment_accepts_its_own_finding_alone(#[case] step: &str) {
    let report = repository("ubuntu-latest", &format!("{OTHER}\n{step}")).json(&["audit"], 1);
    assert_eq!(findings(&report), ["error pipe-without-pipefail 6:go"]);
    assert_eq!(report["accepted"], 1);
}

#[rstest]
#[case("set -e\nlint | cat # exitproof: ignore[pipe-without-pipefail]\n\ncheck | cat")]
#[case("true\ncheck\n\nlint # exitproof: ignore[no-errexit]\nother")]
fn a_comment_accepts_no_other_line_and_its_own_stays_lost(#[case] text: &str) {
    let project = repository("ubuntu-latest", "- run: ./ci.sh");
    project.write("ci.sh", format!("#!/bin/bash\n{text}\n"));
    let found = findings(&project.json(&["audit"], 1));
    assert!(matches!(&found[..], [only] if only.ends_with(":check")), "{found:?}");
    project.run(&["audit", "--fix"]).success();
    assert_eq!(project.json(&["audit"], 0)["accepted"], 1);
}

#[test]
fn all_lists_what_is_accepted_as_a_note() {
    let step = "- run: make | tee log # exitproof: ignore[pipe-without-pipefail]";
    let project = repository("ubuntu-latest", &format!("{OTHER}\n{step}"));
    project.write("exitproof.toml", "[[ignore]]\nprogram = 'go'\n");
    let report = project.json(&["audit", "--all"], 0);
    assert_eq!(
        findings(&report),
        ["note pipe-without-pipefail 6:go", "note pipe-without-pipefail 7:make"]
    );
    assert_eq!(report["findings"][0]["accepted"], true);
    assert_has(
        &project.text(&["audit", "--all"], 0),
        &["exitproof.toml accepts this", "in 2 steps. 2 findings were accepted."],
    );
}

#[rstest]
#[case("file = '.github/'", 0)]
#[case("file = 'ci.yml'\ncause = 'pipe-without-pipefail'\nwhy = 'Soon.'", 0)]
#[case("program = 'go'", 0)]
#[case("program = 'make'", 1)]
#[case("file = '*.sh'", 1)]
#[case("file = '*.yml'\ncause = 'no-errexit'", 1)]
fn the_settings_accept_what_they_name(#[case] entry: &str, #[case] status: i32) {
    let project = repository("ubuntu-latest", OTHER);
    project.write("exitproof.toml", format!("[[ignore]]\n{entry}\n"));
    let before = project.read(WORKFLOW);
    project.run(&["audit"]).code(status);
    project.run(&["audit", "--fix"]).success();
    assert_eq!(project.read(WORKFLOW) == before, status == 0);
}

#[rstest]
#[case("cause = 'no-erexit'", "did you mean `no-errexit`?")]
#[case("why = 'All.'", "would accept every finding")]
#[case("path = 'a'", "unknown field `path`")]
fn a_mistake_in_the_settings_is_no_success(#[case] entry: &str, #[case] message: &str) {
    let project = repository("ubuntu-latest", "- run: make");
    project.write("exitproof.toml", format!("[[ignore]]\n{entry}\n"));
    assert_has(&project.text(&["audit"], 2), &["exitproof.toml:", message]);
}
