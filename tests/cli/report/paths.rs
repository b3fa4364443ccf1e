//! Which files `report` reads, and where it writes.

use std::fs;

use predicates::str::contains;
use rstest::rstest;

use crate::project::{Project, assert_has, names, source};

fn with_records(paths: &[&str]) -> Project {
    let project = Project::new();
    for path in paths {
        project.write(path, fs::read(source("tests/data/format-1.json")).unwrap());
    }
    project
}

#[test]
fn records_in_a_subfolder_are_named_unless_they_are_read() {
    let project = with_records(&["all/a.json", "all/ci/windows/b.json"]);
    project.write("all/other/package.json", "{}");
    project.run(&["report", "all"]).success().stderr(contains("windows"));
    project.run(&["report", "all", "all/ci/windows"]).success().stderr("");
    project.run(&["report", "all/ci"]).code(2).stderr(contains("windows"));
}

#[test]
fn a_folder_with_no_records_is_refused_beside_one_that_has_some() {
    let project = with_records(&["all/a.json"]);
    fs::create_dir(project.path("empty")).unwrap();
    project.run(&["report", "all", "empty"]).code(2).stderr(contains("empty holds no records"));
}

#[rstest]
#[case(&["report", "a.json", "--out", "new/"], "is a folder")]
#[case(&["report", "a.json", "--out", "new.md/", "--by-topic"], "is a folder")]
#[case(&["report", "a.json", "--out", "-", "--by-topic"], "must name a file")]
#[case(&["report", "a.json", "--out", "q.html", "--by-topic"], "ends in .md")]
#[case(&["record", "own-exit", "--exact", "--out", "-"], "--format json")]
fn an_out_that_cannot_be_meant_writes_nothing(#[case] args: &[&str], #[case] message: &str) {
    let project = with_records(&["a.json"]);
    project.run(args).code(2).stderr(contains(message));
    assert_eq!(names(&project.path("")), ["a.json"]);
}

#[test]
fn a_dash_is_standard_output() {
    let project = with_records(&["a.json"]);
    assert_has(&project.text(&["report", "a.json", "--out", "-"], 0), &["# Exit codes"]);
    assert_eq!(names(&project.path("")), ["a.json"]);
}

#[test]
fn the_folder_of_a_report_is_created() {
    let project = with_records(&["a.json"]);
    project.run(&["report", "a.json", "--out", "site/x/a.md"]).success();
    assert_has(&project.read("site/x/a.md"), &["# Exit codes"]);
}
