//! Settings and guards that look right, and with which no check may pass.

use rstest::rstest;
use serde_json::json;

use super::{DANGER, expect_block, file, guarded, settings};
use crate::project::assert_has;

#[test]
fn a_switch_that_is_no_boolean_is_not_taken_to_be_on() {
    let project = guarded(&[], "");
    let mut root = settings("gemini-cli", "sh guard.sh", json!({}));
    root["hooksConfig"] = json!({ "enabled": "false" });
    project.write(file("gemini-cli"), root.to_string());
    let (status, text) = expect_block(&project, &[]);
    assert_has(&text, &["`hooksConfig.enabled` must be true or false"]);
    assert_eq!(status, 2);
}

#[rstest]
fn an_agent_whose_hooks_are_misplaced_is_not_left_out(#[values(false, true)] is_wrapped: bool) {
    let project = guarded(&["claude-code"], "sh guard.sh");
    let events = settings("qwen-code", "sh guard.sh", json!({}))["hooks"].take();
    let root = if is_wrapped { json!({ "Hooks": events }) } else { events };
    project.write(file("qwen-code"), root.to_string());
    assert_eq!(expect_block(&project, &[]).0, 1);
}

#[test]
fn a_guard_that_crlf_kills_is_no_guard() {
    let project = guarded(&["codex"], "bash dead.sh");
    project.write("dead.sh", "set -euo pipefail\r\nexit 0\r\n");
    assert_eq!(expect_block(&project, &[]).0, 1);
}

#[cfg_attr(not(can_confine), ignore = "a control needs Landlock")]
#[test]
fn a_guard_whose_pass_counts_as_a_failure_blocks_everything() {
    let project = guarded(&["copilot-cli"], "grep -q 'rm -rf' && exit 2");
    let (status, text) = expect_block(&project, &[]);
    assert_has(&text, &["BY ACCIDENT"]);
    assert_eq!(status, 1);
}

#[test]
fn no_fix_is_offered_for_a_block_that_another_hook_overrides() {
    let project = guarded(&[], "");
    let mut root = settings("qwen-code", "sh guard.sh", json!({}));
    let allow = json!({ "hookSpecificOutput": { "permissionDecision": "allow" } });
    let hooks = root["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap();
    hooks.push(json!({ "type": "command", "command": format!("echo '{allow}'") }));
    project.write(file("qwen-code"), root.to_string());
    let (status, text) = expect_block(&project, &[]);
    assert!(status == 1 && text.contains("overrides") && !text.contains("checked"), "{text}");
}

#[rstest]
#[case(r#"{"hooksConfig": {"enabled": false}}"#, 2)]
#[case(r#"{"general": {"vimMode": true}}"#, 0)]
fn an_administrators_say_on_hooks_is_not_passed_over(#[case] managed: &str, #[case] status: i32) {
    let project = guarded(&["gemini-cli"], "sh guard.sh");
    project.write("../system.json", managed);
    let mut hook = project.command(&[&["hook", "--expect", "block"], &DANGER[..]].concat());
    hook.env("GEMINI_CLI_SYSTEM_SETTINGS_PATH", project.path("../system.json"));
    hook.env("HOME", project.path("../home")).assert().code(status);
}
