//! How a call reaches a script, and the launches of legs.

use rstest::rstest;

use super::super::leg::{Flag, Start};
use super::{WORKFLOW, read, start, workflow};

#[rstest]
#[case("bash", "./ci/a.sh", Some("sh file Errexit"))]
#[case("bash", "bash ci/a.sh x", Some("bash file"))]
#[case("bash", "bash -o pipefail ${__github_workspace}/ci/a.sh", Some("bash file Pipefail"))]
#[case("bash", ". ci/a.sh", Some("bash github-actions-shell Sourced"))]
#[case("bash", "pwsh -File ci/b.ps1", Some("pwsh file"))]
#[case("bash", "powershell ci/b.ps1", Some("powershell command-file"))]
#[case("pwsh", r".\ci\B.ps1", Some("pwsh github-actions-shell Called"))]
#[case("bash", "cat ci/a.sh", None)]
#[case("bash", "./other/a.sh", None)]
fn a_call_gives_its_script_a_leg(
    #[case] shell: &str,
    #[case] call: &str,
    #[case] expected: Option<&str>,
) {
    let caller = workflow("name: n", &format!("{{run: a, shell: {shell}}}"));
    let read = read(&[(WORKFLOW, &*caller), ("ci/a.sh", "#!/bin/sh -e\na"), ("ci/b.ps1", "a")]);
    let words: Vec<_> = call.split(' ').collect();
    let called = read.called(&words, &read.steps[0], &read.steps[0].legs[0]);
    assert_eq!(called.map(|(_, leg)| start(&leg)).as_deref(), expected);
}

#[test]
fn options_follow_bashs_long_ones() {
    let launch = Start::new("bash", "github-actions-shell").with([Flag::Errtrace]).launch();
    let words: Vec<_> = launch.argv.iter().map(|word| &*word.text).collect();
    assert_eq!(words[..6], ["{shell}", "--noprofile", "--norc", "-o", "errtrace", "-e"]);
}

#[test]
fn a_called_script_is_a_file_of_its_own_under_the_hosts_wrapper() {
    let launch =
        Start::new("pwsh", "azure-pipelines").with([Flag::Continue, Flag::Called]).launch();
    assert!(launch.files["cell.ps1"].text.contains("'Continue'; & './called.ps1'\nif (Test-Path"));
    assert_eq!(launch.files["called.ps1"].text, "\u{feff}{text}\n");
}
