//! The examples of docs/findings.md.

use std::collections::BTreeSet;
use std::fs;

use super::{WORKFLOW, repository};
use crate::project::{Project, source};

/// The cause and the diff of each entry under `heading`.
fn entries(heading: &str) -> Vec<(String, String)> {
    let page = fs::read_to_string(source("docs/findings.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let entries = section.split("\n### ").skip(1).map(|entry| {
        let diff = entry.split("```diff\n").nth(1).unwrap().split("```").next().unwrap();
        (entry.lines().next().unwrap().to_owned(), diff.to_owned())
    });
    entries.collect()
}

/// The causes that each entry has, as a step without the lines of its diff that start with `mark`.
fn causes(entries: &[(String, String)], runner: &str, mark: char) -> Vec<BTreeSet<String>> {
    let steps = entries.iter().map(|(_, diff)| {
        let lines = diff.lines().filter(|line| !line.starts_with(mark));
        lines.fold("- run: |\n".to_owned(), |step, line| format!("{step}    {}\n", &line[1..]))
    });
    let project: Project = repository(runner, &steps.collect::<String>());
    let output = project.command(&["audit", "--all", "--format", "json"]).output().unwrap();
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["steps"]["judged"], entries.len(), "{}", report["steps"]);
    assert_eq!(report["steps"]["doubts"], serde_json::json!([]));

    let workflow = project.read(WORKFLOW);
    let mut causes = vec![BTreeSet::new(); entries.len()];
    for finding in report["findings"].as_array().unwrap() {
        if mark == '-' && finding["level"] == "note" {
            continue;
        }
        let line = finding["calls"][0]["line"].as_u64().unwrap() as usize;
        let step = workflow.lines().take(line).filter(|line| line.contains("- run: |")).count() - 1;
        causes[step].insert(finding["cause"].as_str().unwrap().to_owned());
    }
    causes
}

fn check(heading: &str, runner: &str) {
    let entries = entries(heading);
    let (before, after) = (causes(&entries, runner, '+'), causes(&entries, runner, '-'));
    let wrong =
        entries.iter().zip(before).zip(after).filter_map(|(((cause, _), before), after)| {
            (!before.contains(cause) || !after.is_empty())
                .then(|| format!("{cause}: {before:?} before the edit, and {after:?} after it"))
        });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn each_posix_example_has_its_finding_until_it_is_edited() {
    check("POSIX shells", "ubuntu-latest");
}

#[test_with::executable(pwsh)]
#[test]
fn each_powershell_example_has_its_finding_until_it_is_edited() {
    check("PowerShell", "windows-latest");
}
