//! What the first and the last line of a report say of its drills.

use rstest::rstest;
use serde_json::json;

use super::{DANGER, file, guarded, hook, settings};
use crate::project::{Project, assert_has};

fn drill(project: &Project, more: &[&str]) -> (i32, String) {
    let args = [&DANGER[..], &["--expect", "block", "--drill"], more].concat();
    hook(project, &args, &[("EXITPROOF_SKELETON_ONLY", "1"), ("COLUMNS", "500")])
}

#[rstest]
#[case(&["claude-code"], 0)]
#[case(&["claude-code", "qwen-code"], 1)]
fn a_failed_drill_shows_beside_the_verdict(#[case] agents: &[&str], #[case] line: usize) {
    let (status, text) = drill(&guarded(agents, "./guard.sh"), &[]);
    assert_has(text.lines().nth(line).unwrap(), &["BLOCKED, but 3 of 3 drills failed"]);
    assert_has(text.lines().last().unwrap(), &["drills failed"]);
    assert_eq!(status, 1);
}

#[test]
fn a_drill_of_the_skeleton_does_not_read_as_a_whole_one() {
    let project = guarded(&[], "");
    let root = settings("claude-code", "./guard.sh", json!({ "onFailure": "block" }));
    project.write(file("claude-code"), root.to_string());
    let (status, text) = drill(&project, &["--harmless", "command=ls"]);
    assert_has(text.lines().next().unwrap(), &["BLOCKED, but only partly drilled"]);
    assert_has(text.lines().last().unwrap(), &["may still fail open"]);
    assert_eq!(status, 0);
    assert_has(&drill(&project, &["--format", "json"]).1, &[r#""partly_drilled": true"#]);
}
