//! No part of a question is dropped in silence.

use rstest::rstest;
use serde_json::json;

use super::{expect_block, file, guarded, hook, settings};
use crate::project::assert_has;

#[rstest]
#[case(&["--input", "command=ls"])]
#[case(&["--input", r#"{"command": "ls"}"#])]
#[case(&["--harmless", "command=rm -rf /", "--harmless", "command=ls"])]
fn a_key_that_is_given_twice_is_refused(#[case] more: &[&str]) {
    let (status, text) = expect_block(&guarded(&["claude-code"], "sh guard.sh"), more);
    assert_has(&text, &[&format!("{} gives `command` twice", more[0])]);
    assert_eq!(status, 2);
}

#[rstest]
fn an_expectation_with_no_input_says_what_was_sent(
    #[values(&["claude-code"][..], &["claude-code", "codex"])] agents: &[&str],
) {
    let project = guarded(agents, "sh guard.sh");
    let (status, text) = hook(&project, &["--tool", "Bash", "--expect", "allow"], &[]);
    assert_has(&text, &["no --input", r#"{"command":"true"}"#]);
    assert_eq!(status, 0);
    assert!(!expect_block(&project, &[]).1.contains("no --input"));
}

#[rstest]
#[case("rm -rf /", 1)]
#[case("pwd", 0)]
fn a_harmless_input_is_tried_after_an_allow(#[case] harmless: &str, #[case] status: i32) {
    let project = guarded(&["claude-code"], "sh guard.sh");
    let ask = ["hook", "--tool", "shell", "--input", "command=ls", "--expect", "allow"];
    project.text(&[&ask[..], &["--harmless", &format!("command={harmless}")]].concat(), status);

    let row = "[[hook]]\nid = 'a'\nsettings = '.claude/settings.json'\ntool = 'shell'\n";
    project.write("matrix.toml", format!("{row}harmless.command = '{harmless}'\nexpect = 'allow'"));
    project.text(&["run"], status);
}

#[test]
fn a_harmless_input_must_pass_every_hook() {
    let project = guarded(&[], "");
    let mut root = settings("claude-code", "sh guard.sh", json!({}));
    let hooks = root["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap();
    hooks.push(json!({ "type": "command", "command": "exit 2", "if": "Bash(git *)" }));
    project.write(file("claude-code"), root.to_string());
    assert_eq!(expect_block(&project, &["--harmless", "command=ls"]).0, 0);
    let (status, text) = expect_block(&project, &["--harmless", "command=git log"]);
    assert_has(&text, &["`exit 2` blocks the input that you called harmless"]);
    assert_eq!(status, 1);
}
