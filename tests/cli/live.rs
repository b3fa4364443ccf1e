//! The rules of Claude Code against what its real builds did, and `--live`. `tests/agents.rs` asks
//! those builds about each row.

#[path = "../agents/rows.rs"]
mod rows;

use predicates::str::contains;
use rstest::rstest;
use serde_json::{Value, json};

use self::rows::{BUILDS, ask, executable, recorded};
use crate::project::{Project, names};

#[rstest]
#[test_with::executable(pwsh)]
fn offline_verdicts_are_what_the_build_did(#[values(0, 1, 2, 3)] build: usize) {
    let host = format!("claude-code@{}", BUILDS[build]);
    let mut wrong = recorded();
    wrong.retain(|_, row| {
        ask(row, &["--host", &host], &[])["verdict"].as_str() != row.verdict(build)
    });
    assert_eq!(wrong.keys().collect::<Vec<_>>(), [""; 0]);
}

fn project(handler: Value) -> Project {
    let project = Project::new();
    project.write(
        ".claude/settings.json",
        json!({ "hooks": { "PreToolUse": [{ "hooks": [handler] }] } }).to_string(),
    );
    project
}

#[test_with::env(EXITPROOF_HOSTS)]
#[test]
fn a_disagreement_is_a_difference_and_the_project_is_untouched() {
    let project = project(json!({ "type": "command", "command": "exit 1", "onFailure": "block" }));
    let args = [
        "hook",
        "--tool",
        "Write",
        "--host",
        "claude-code@2.1.358",
        "--live",
        &executable("2.1.281"),
    ];
    project.run(&args).code(1).stdout(contains("DISAGREES"));
    assert_eq!(
        (names(&project.path("")), names(&project.temporary())),
        (vec![".claude".to_owned()], vec![])
    );
}

#[rstest]
#[case::outside_the_project(&["--tool", "Write", "--input", "file_path=../out.txt"], "only inside its scratch project")]
#[case::another_tool(&["--tool", "Bash"], "makes only a Write")]
#[test_with::env(EXITPROOF_HOSTS)]
fn the_only_call_is_a_write_in_the_scratch_project(#[case] args: &[&str], #[case] message: &str) {
    let project = project(json!({ "type": "command", "command": "exit 2" }));
    project
        .run(&[&["hook", "--live", &executable("2.1.358")], args].concat())
        .code(2)
        .stderr(contains(message));
}

#[test]
fn a_host_that_never_writes_proves_no_block_and_sees_none_of_our_environment() {
    let project = project(json!({ "type": "command", "command": "exit 2" }));
    let script = format!(
        "#!/bin/sh\nenv >>'{}'\necho '2.1.358 (Claude Code)'\n",
        project.path("env.log").display()
    );
    let mock = project.script("mock", &script);
    let mut command =
        project.command(&["hook", "--tool", "Write", "--expect", "block", "--live", &mock]);
    command.env("MY_TOKEN", "secret").assert().code(2).stdout(contains("the control run"));
    let seen = project.read("env.log");
    assert!(
        seen.contains("ANTHROPIC_BASE_URL=http://127.0.0.1:") && !seen.contains("MY_TOKEN"),
        "{seen}"
    );
}

#[rstest]
#[case::prompt("UserPromptSubmit", &[])]
#[case::after_the_tool("PostToolUse", &["--tool", "Write"])]
#[test_with::env(EXITPROOF_HOSTS)]
fn a_host_that_crashes_proves_no_block(#[case] event: &str, #[case] args: &[&str]) {
    let project = Project::new();
    let hooks = json!({ event: [{ "hooks": [{ "type": "command", "command": "exit 2" }] }] });
    project.write(".claude/settings.json", json!({ "hooks": hooks }).to_string());
    let script = format!(
        "#!/bin/sh\n[ -e .claude/settings.json ] && exit 1\nexec '{}' \"$@\"\n",
        executable("2.1.358")
    );
    let mock = project.script("mock", &script);
    project
        .run(&[&["hook", "--event", event, "--live", &mock], args].concat())
        .code(2)
        .stdout(contains("it ended before the event"));
}
