//! `record`.

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;

use crate::project::{Project, SHELL, assert_has, case, names, saved_as, source};

/// Records the matrix, and gives the file's path and text.
fn record(project: &Project, args: &[&str], status: i32) -> (String, String) {
    project.run(&[&["record"], args].concat()).code(status);
    let [name] = &names(&project.path("records"))[..] else { panic!("not one record") };
    assert!(name.starts_with(&format!("{}-", *SHELL)), "{name}");
    (format!("records/{name}"), project.read(&format!("records/{name}")))
}

fn undated(record: &str) -> Vec<&str> {
    record.lines().filter(|line| !line.contains("\"date\"")).collect()
}

#[test]
fn the_same_observations_give_the_same_bytes_and_nothing_private() {
    let matrix = case(
        "a",
        "pwd; echo $HOME; echo $env:TMP; exit 3",
        "via = ['command', 'file']\nexpect = 2",
    );
    let (_, first) = record(&Project::with(&matrix), &[], 1);
    let (_, second) =
        record(&Project::with(format!("# Moves every line.\n{matrix}")), &["--jobs", "1"], 1);
    assert_eq!(undated(&first), undated(&second));
    assert!(!first.contains("프로젝트") && !first.contains("exitproof-"), "{first}");
    assert_eq!(first.lines().filter(|line| line.contains("\"status\"")).count(), 2);
}

#[test]
fn recording_a_selection_keeps_the_other_cells() {
    let project =
        Project::with(case("a", "exit 1", "expect = 1") + &case("b", "exit 2", "expect = 2"));
    record(&project, &[], 0);
    project.write(
        "matrix.toml",
        case("a", "exit 1", "expect = 1") + &case("b", "exit 5", "expect = 5"),
    );
    let (_, partial) = record(&project, &["b"], 0);
    assert_eq!(undated(&partial), undated(&record(&project, &[], 0).1));
}

#[rstest]
fn a_saved_record_reads_the_same(#[values("crlf", "bom", "utf-16le")] form: &str) {
    let project = Project::with(case("한글", "exit 2", "expect = 2"));
    let (path, text) = record(&project, &[], 0);
    project.write("saved.json", saved_as(form, &text));
    assert_eq!(project.text(&["report", "saved.json"], 0), project.text(&["report", &path], 0));
}

#[rstest]
#[case(r#"{"format": 2, "cells": {}}"#, "unknown record format 2")]
#[case("{\"format\": 1,\n\"cells\": [{}]}", "bad.json:2")]
#[case("[[case]]", "is not a record")]
#[case(r#"{"format": 1, "cells": []}"#, "no cells")]
fn a_bad_record_is_refused(#[case] text: &str, #[case] message: &str) {
    let project = Project::new();
    project.write("bad.json", text);
    project.run(&["report", "bad.json"]).code(2).stderr(contains(message));
}

/// Both files are of format 1, and must never be changed.
#[test]
fn a_matrix_and_a_record_of_format_1_still_open() {
    let project = Project::new();
    let [matrix, record] = ["toml", "json"]
        .map(|kind| source(&format!("tests/data/format-1.{kind}")).display().to_string());
    assert_has(
        &project.text(&["report", &record], 0),
        &["every-key", "**0\u{a0}!!**", "SIGTERM", "timeout", "block"],
    );
    let stored: serde_json::Value =
        serde_json::from_slice(&std::fs::read(&record).unwrap()).unwrap();
    let now = project.json(
        &["--matrix", &matrix, "every-key", "--shell", *SHELL],
        if cfg!(target_os = "linux") { 0 } else { 2 },
    );
    assert_eq!(now["cases"][0]["hash"], stored["cases"][0]["hash"]);
}

fn passing(id: &str, code: i32) -> String {
    case(id, &format!("exit {code}"), &format!("expect = {code}"))
}

/// How a stored record tells its matrix: older ones have no `matrix`.
#[derive(Clone, Copy)]
enum Age {
    New,
    Old,
}

fn age(project: &Project, path: &str, age: Age) {
    if let Age::Old = age {
        let text = project.read(path);
        let lines = text.split_inclusive('\n').filter(|line| !line.starts_with("  \"matrix\":"));
        project.write(path, lines.collect::<String>());
    }
}

#[rstest]
#[case::another_case("other.toml", passing("b", 2))]
#[case::the_same_text("other.toml", passing("b", 1))]
#[case::the_same_id("other.toml", passing("a", 2))]
#[case::a_shared_case("other.toml", passing("shared", 9) + &passing("b", 2))]
#[case::another_folder("sub/matrix.toml", passing("b", 1))]
#[case::a_shared_file("sub/matrix.toml", format!("include = '../shared.toml'\n{}", passing("b", 2)))]
fn the_cells_of_another_matrix_are_not_dropped(
    #[case] other: &str,
    #[case] text: String,
    #[values(Age::New, Age::Old)] stored_age: Age,
    #[values("", "--via=command")] part: &str,
) {
    let project = Project::with(format!("include = 'shared.toml'\n{}", passing("a", 1)));
    project.write("shared.toml", passing("shared", 9));
    project.write(other, text);
    let (path, _) = record(&project, &[], 0);
    age(&project, &path, stored_age);
    let stored = project.read(&path);

    let mut args = vec!["record", "--matrix", other];
    args.extend(part.split_whitespace());
    project.run(&args).code(2).stderr(contains("another matrix").and(contains("--replace")));
    assert_eq!(project.read(&path), stored);
    args.push("--replace");
    project.run(&args).success().stderr(contains("dropped"));
}

#[rstest]
#[case::removed(passing("a", 1), "dropped 1 cell, of b")]
#[case::renamed(passing("c", 1) + &passing("d", 2), "dropped 2 cells, of a, b")]
fn a_case_that_is_gone_is_dropped_by_name(
    #[case] edited: String,
    #[case] message: &str,
    #[values(Age::New, Age::Old)] stored_age: Age,
    #[values("matrix.toml", "./other.toml")] matrix: &str,
) {
    let project = Project::new();
    project.write(matrix, passing("a", 1) + &passing("b", 2));
    let (path, _) = record(&project, &["--matrix", matrix], 0);
    age(&project, &path, stored_age);
    project.write(matrix, edited);
    let absolute = project.path(matrix).display().to_string();
    project.run(&["record", "--matrix", &absolute]).success().stderr(contains(message));
    let stored = project.read(&path);
    assert!(!stored.contains("\"b\"") && !stored.contains("프로젝트"), "{stored}");
}

#[rstest]
fn a_file_that_is_no_record_is_not_replaced(
    #[values("[[case]]\n", "{\"format\": 2}", "{\"format\": 1, \"cells\": [\n<<<<<<<")] text: &str,
) {
    let project = Project::with(passing("a", 1));
    let (path, _) = record(&project, &[], 0);
    project.write(&path, text);
    project.run(&["record", "--replace"]).code(2).stderr(contains("move that file away"));
    assert_eq!(project.read(&path), text);
}

#[rstest]
fn a_report_overwrites_only_a_report(#[values("markdown", "html", "junit")] first: &str) {
    let project = Project::with(passing("a", 1));
    let (path, _) = record(&project, &[], 0);
    project.write("notes.md", "# Exit codes by shell\n\nMy notes.\n");
    project.write("index.html", "<!doctype html>\n<title>Mine</title>\n");
    project.write("empty.toml", "");
    project.write("picture", [0xff, 0, 1]);
    std::fs::hard_link(project.path("matrix.toml"), project.path("link.md")).unwrap();
    for name in ["matrix.toml", "empty.toml", "link.md", "notes.md", "index.html", "picture", &path]
    {
        let before = std::fs::read(project.path(name)).unwrap();
        let args = ["report", "records", "--format", first, "--out", name];
        project.run(&args).code(2).stderr(contains("is not a report"));
        assert_eq!(std::fs::read(project.path(name)).unwrap(), before);
    }

    project.write("page", "");
    for format in [first, "markdown"] {
        project.run(&["report", "records", "--format", format, "--out", "page"]).success();
    }
    assert_eq!(project.read("page"), project.text(&["report", "records"], 0));
}

#[rstest]
fn matrices_of_one_name_are_told_apart(#[values(Age::New, Age::Old)] stored_age: Age) {
    let project = Project::new();
    project.write("one/matrix.toml", passing("a", 1) + &passing("b", 2));
    project.write("two/matrix.toml", passing("a", 1));
    let (path, _) = record(&project, &["--matrix", "one/matrix.toml"], 0);
    age(&project, &path, stored_age);
    let (_, stored) = record(&project, &["--matrix", "two/matrix.toml"], 2);
    assert!(stored.contains("\"case\": \"b\""), "{stored}");
}

#[test]
fn a_flaw_is_stored_without_the_machines_path() {
    let project =
        Project::with(case("a", "exit 1", "expect = [{ code = 1 }, { via = 'file', code = 2 }]"));
    let (_, relative) = record(&project, &[], 2);
    let (_, absolute) =
        record(&project, &["--matrix", project.path("matrix.toml").to_str().unwrap()], 2);
    assert_has(&relative, &["selects no cell"]);
    assert_eq!(undated(&relative), undated(&absolute));
}

#[test]
fn a_selection_drops_the_cells_of_a_launch_that_was_edited() {
    let matrix = |after| {
        let argv = format!("['{{shell}}', '{{args}}', '-c', '{{text}}{after}']");
        let via = format!("[[via]]\nname = 'command'\nlaunch = [{{ argv = {argv} }}]\n");
        passing("a", 1) + &passing("b", 2) + &via
    };
    let project = Project::with(matrix(""));
    record(&project, &[], 0);
    project.write("matrix.toml", matrix(" "));
    project.run(&["record", "a"]).success().stderr(contains("dropped 1 cell, of b"));
}

/// The shell `other` is a second name of bash on one machine, and is missing on the next.
#[cfg(unix)]
#[test]
fn a_case_that_dropped_out_is_reported_and_changes_no_record() {
    let project = Project::with(
        "[[shell]]\nname = 'other'\ndialect = 'posix'\nversion = 'echo 1.0; exit {code}'\n\
         [[case]]\nid = 'on-both'\nshells = ['bash', 'other']\nrun = 'exit 1'\nexpect = 1\n\
         [[case]]\nid = 'on-other'\nshells = ['other']\nrun = 'exit 1'\nexpect = 1\n\
         [[case]]\nid = 'cited'\nshells = ['other', 'cmd']\nrun = 'exit 1'\nexpect = 1\n",
    );
    let (path, without) = record(&project, &[], 0);
    for format in ["markdown", "html", "junit"] {
        let page = project.text(&["report", "records", "--format", format], 0);
        assert_has(&page.replace('\\', ""), &["Not run on any recorded build: cited, on-other"]);
    }

    project.script("bin/other", "#!/bin/sh\nexec bash \"$@\"\n");
    let search = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    project.command(&["record"]).env("PATH", search).assert().success();
    assert_eq!(undated(&project.read(&path)), undated(&without));
    assert!(!project.text(&["report", "records"], 0).contains("Not run"));
}

#[test]
fn the_flaw_of_a_case_with_no_cell_is_stored() {
    let flawed = "[[case]]\nid = 'b'\nshells = ['other']\nrun = 'exit 1'\n\
                  expect = [{ code = 1 }, { via = 'file', code = 2 }]\n\
                  [[shell]]\nname = 'other'\ndialect = 'posix'\nversion = 'exit {code}'\n";
    let project = Project::with(passing("a", 1) + flawed);
    record(&project, &[], 2);
    assert_has(&project.text(&["report", "records"], 0), &["selects no cell"]);
}

#[rstest]
#[case::siblings("one", "two")]
#[case::first_above(".", "two")]
#[case::second_above("one", ".")]
#[case::cousins("one/tests", "two/tests")]
#[case::far_apart("one/1/2/3/p", "two/1/2/3/p")]
fn matrices_recorded_from_their_own_folders_are_told_apart(
    #[case] first: &str,
    #[case] second: &str,
    #[values(passing("a", 1), passing("a", 3) + &passing("b", 2))] other: String,
) {
    let project = Project::new();
    let out = project.path("records").display().to_string();
    let record_in = |folder: &str, matrix: &str| {
        project.write(&format!("{folder}/matrix.toml"), matrix);
        project.command(&["record", "--out", &out]).current_dir(project.path(folder)).assert()
    };
    record_in(first, &(passing("a", 1) + &passing("b", 2))).success();
    let path = format!("records/{}", names(&project.path("records"))[0]);
    let stored = project.read(&path);
    record_in(second, &other).code(2).stderr(contains("another matrix"));
    assert_eq!(project.read(&path), stored);

    // An edit of the first matrix is known for one only if the records lie within its project.
    let edited = passing("a", 1) + &passing("b", 5);
    std::fs::remove_file(project.path(&format!("{second}/matrix.toml"))).unwrap();
    match first {
        "." => record_in(first, &edited).success().stderr(contains("replaced 1 cell, of b")),
        _ => record_in(first, &edited).code(2).stderr(contains("--replace")),
    };
}
