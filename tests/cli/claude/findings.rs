//! Each example of `docs/hook-findings.md`: before its edit it has the finding, and after it none.

use std::fs;

use super::build::offline;
use crate::project::{Project, names, source};

/// Each heading that is the id of a finding, with the lines of its diff.
fn entries() -> Vec<(String, String)> {
    let page = fs::read_to_string(source("docs/hook-findings.md")).unwrap();
    let entry = |text: &str| {
        let diff = text.split("```diff\n").nth(1).expect(text).split("```").next().unwrap();
        (text.lines().next().unwrap().to_owned(), diff.to_owned())
    };
    page.split("\n### ").skip(1).map(entry).collect()
}

/// The causes in a project that has `diff` without the lines that start with `other`.
fn causes(diff: &str, other: char) -> Vec<String> {
    let lines = diff.lines().filter(|line| !line.starts_with(other));
    let events: String = lines.map(|line| &line[1..]).collect();
    let project = Project::new();
    project.write(".claude/settings.json", format!(r#"{{"hooks": {{{events}}}}}"#));
    let guard = "#!/bin/sh\ngrep -q 'rm -rf' || exit 0\nexit 2\n";
    project.script("guard.sh", guard);
    project.write("plain.sh", guard);
    project.write("empty.sh", "");
    project.write("guard.ps1", "exit 2\n");
    let listing = offline(&project, "2.1.358", &[]);
    assert_eq!(listing["faults"].to_string(), "[]", "{diff}");
    let found = listing["hooks"][0]["findings"].as_array().unwrap().iter();
    found.map(|finding| finding["cause"].as_str().unwrap().to_owned()).collect()
}

#[test_with::executable(pwsh, jq)]
#[test]
fn each_example_fails_and_its_fix_holds() {
    let is_dash = fs::canonicalize("/bin/sh").unwrap().ends_with("dash");
    let mut wrong = Vec::new();
    for (id, diff) in entries().iter().filter(|(id, _)| is_dash || id != "bash-syntax-in-sh") {
        let [before, after] = ['+', '-'].map(|other| causes(diff, other));
        if !before.contains(id) || !after.is_empty() {
            wrong.push(format!("{id}: {before:?}, then {after:?}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn each_finding_has_an_entry() {
    let folder = source("src/agent/lint");
    let code: String =
        names(&folder).iter().map(|name| fs::read_to_string(folder.join(name)).unwrap()).collect();
    let ids = code.split("cause(").filter_map(|rest| rest.trim_start().strip_prefix('"'));
    let ids: Vec<_> = ids.map(|rest| rest.split('"').next().unwrap()).collect();
    assert!(ids.len() > 20);
    let entries = entries();
    let missing = ids.into_iter().filter(|id| entries.iter().all(|(own, _)| own != id));
    assert_eq!(Vec::from_iter(missing), [""; 0]);
}
