//! Which files an `if` such as `Write(src/**)` holds for.

use std::fs;

use rstest::rstest;
use serde_json::json;

use super::build::{offline, session, write};
use crate::project::Project;

const FILES: [&str; 7] = ["a.rs", ".env", "src/a.rs", "lib/src/b.rs", "#x", "{x}", "../o.env"];

/// `ROOT` is the project's absolute path.
const ROWS: &[(&str, &str)] = &[
    (".ENV", ".env"),
    ("*.env", ".env ../o.env"),
    ("*.ENV", ".env"),
    ("src", "src/a.rs lib/src/b.rs"),
    ("src/", "src/a.rs lib/src/b.rs"),
    ("src/**", "src/a.rs"),
    ("/src", "src/a.rs"),
    ("lib/*", "lib/src/b.rs"),
    ("lib/*.rs", ""),
    ("lib/**/b.rs", "lib/src/b.rs"),
    ("**/src/**", "src/a.rs lib/src/b.rs"),
    ("src/a.rs/**", "src/a.rs"),
    ("*/a.rs", "a.rs src/a.rs"),
    ("./a.rs", "a.rs src/a.rs"),
    ("a.rs ", "a.rs src/a.rs"),
    ("src//a.rs", "src/a.rs"),
    ("s**c", "src/a.rs lib/src/b.rs"),
    ("?.rs", "a.rs src/a.rs lib/src/b.rs"),
    ("[!a].rs", "a.rs src/a.rs"),
    ("[^a].rs", "a.rs src/a.rs"),
    ("[b-c].rs", "lib/src/b.rs"),
    ("a[", ""),
    ("*.{rs,env}", ""),
    ("{x}", "{x}"),
    ("!a.rs", ""),
    ("#x", ""),
    (r"\#x", "#x"),
    ("../o.env", ""),
    ("ROOT/a.rs", "a.rs"),
    ("ROOT/*.rs", ""),
    ("/ROOT/*.rs", "a.rs"),
];

/// Each row's hook adds the event to a file of its own, and `ask` sends an event for each file.
fn check(ask: impl Fn(&Project)) {
    let project = Project::new();
    let root = project.path("").canonicalize().unwrap();
    let handler = |(index, (pattern, _)): (usize, &(&str, _))| {
        let rule = format!("Write({})", pattern.replace("ROOT", root.to_str().unwrap()));
        json!({ "type": "command", "command": format!("cat >>log-{index}"), "if": rule })
    };
    let handlers: Vec<_> = ROWS.iter().enumerate().map(handler).collect();
    let settings = json!({ "hooks": { "PreToolUse": [{ "hooks": handlers }] } });
    project.write(".claude/settings.json", settings.to_string());
    ask(&project);
    let mut wrong = Vec::new();
    for (index, (pattern, expected)) in ROWS.iter().enumerate() {
        let log = fs::read_to_string(project.path(&format!("log-{index}"))).unwrap_or_default();
        let is_logged = |file: &&str| match file.strip_prefix("..") {
            Some(outside) => log.contains(outside),
            None => log.contains(&format!("/project/{file}\"")),
        };
        let found = Vec::from_iter(FILES.into_iter().filter(is_logged)).join(" ");
        if found != *expected {
            wrong.push(format!("{pattern}: {found}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn hook_says_what_the_builds_did() {
    check(|project| {
        for file in FILES {
            offline(project, "2.1.358", &["--tool=Write", &format!("--input=file_path={file}")]);
        }
    });
}

#[rstest]
#[ignore = "tools/test-agents runs it"]
#[case("2.1.281")]
#[ignore = "tools/test-agents runs it"]
#[case("2.1.303")]
#[ignore = "tools/test-agents runs it"]
#[case("2.1.309")]
#[test_with::env(EXITPROOF_HOSTS)]
#[case("2.1.358")]
fn the_build_still_does(#[case] version: &str) {
    check(|project| {
        let calls = FILES.map(|file| write(project, file));
        session(project, version, &["--permission-mode=acceptEdits"], &["go"], &calls);
    });
}
