//! Annotations and SARIF, with users' text within them.

use serde_json::{Value, json};

use super::workflow;
use crate::project::{Project, assert_has};

/// A name with control characters gives only a note, so the first step is there for an error.
fn hostile() -> Project {
    let project = Project::new();
    project.write(
        ".github/workflows/a b,#.yml",
        workflow(
            "ubuntu-latest",
            "- run: \"'[x](y){0}' | cat\"\n- run: \"'[x](y)\\e[2J\\n::error::{0}' | cat\"",
        ),
    );
    project
}

#[test]
fn github_gets_one_annotation_on_the_calls_line() {
    let output = hostile().text(&["audit", "--all", "--format", "github"], 1);
    let lines: Vec<_> = output.lines().collect();
    assert!(
        lines[0].starts_with("::error file=.github/workflows/a b%2C#.yml,line=6,title="),
        "{output}"
    );
    assert!(lines[1].starts_with("::notice file="), "{output}");
    assert!(lines[2].starts_with("1 error and 0 warnings in 2 steps."), "{output}");
    assert_eq!(lines.len(), 3, "{output}");
    assert!(!output.contains('\x1b'));
}

#[test]
fn the_terminal_gets_no_control_character() {
    let output =
        hostile().command(&["audit", "--all"]).env("CLICOLOR_FORCE", "1").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.contains("::error::") && !text.contains("\x1b[2J"), "{text}");
}

#[test]
fn sarif_has_the_rule_and_the_place() {
    let log: Value =
        serde_json::from_str(&hostile().text(&["audit", "--format", "sarif"], 1)).unwrap();
    let run = &log["runs"][0];
    let result = &run["results"][0];
    assert_eq!([&log["version"], &result["level"]], ["2.1.0", "error"]);
    assert_eq!(result["ruleId"], run["tool"]["driver"]["rules"][0]["id"]);
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"], json!({ "uri": ".github/workflows/a%20b%2C%23.yml" }));
    assert_eq!(place["region"]["startLine"], 6);
    assert_has(result["message"]["text"].as_str().unwrap(), &[r"\[x\](y)", "{{0}}"]);
}
