//! A closed pipe, a full disk, a folder that cannot be used, and two runs at once.

use std::process::Stdio;

use assert_cmd::assert::OutputAssertExt;
use predicates::str::contains;
use rstest::rstest;

use crate::project::{BINARY, Project, case, names};

#[rstest]
#[case(&[], 1)]
#[case(&["--format", "json"], 1)]
#[case(&["completions", "bash"], 0)]
fn a_closed_pipe_keeps_the_status_and_says_nothing(#[case] args: &[&str], #[case] status: i32) {
    let project = Project::with(case("a", "exit 1", "expect = 0"));
    let (_, closed) = std::io::pipe().unwrap();
    project
        .program(BINARY)
        .args(args)
        .stdout(closed)
        .output()
        .unwrap()
        .assert()
        .code(status)
        .stderr("");
}

#[cfg(target_os = "linux")]
#[rstest]
fn output_that_cannot_be_written_is_no_success(#[values("human", "json", "junit")] format: &str) {
    let project = Project::with(case("a", "exit 0", "expect = 0"));
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = project.program(BINARY).args(["--format", format]).stdout(full).output().unwrap();
    output.assert().code(2).stderr(contains("No space left"));
}

#[rstest]
#[test_with::executable(prlimit)]
fn a_write_that_fails_leaves_the_old_file_whole(#[values("bless", "record")] command: &str) {
    // A limit on the size of files fails a write halfway, as a full disk does. The cell sets it,
    // because the probe has been copied by then.
    let text = r#"[ -z "$LIMITED" ] || prlimit --pid "$LIMITED" --fsize=1024; exit 3"#;
    let matrix = case("a", text, &format!("about = '{}'\nexpect = 2", "long ".repeat(2000)));
    let project = Project::with(&matrix);
    project.run(&["record"]).code(1);
    let record = format!("records/{}", names(&project.path("records"))[0]);
    let stored = project.read(&record);

    let limited = ["-c", r#"trap '' XFSZ; export LIMITED=$$; exec "$0" "$1""#, BINARY, command];
    project
        .program("sh")
        .args(limited)
        .output()
        .unwrap()
        .assert()
        .code(2)
        .stderr(contains("cannot write"));
    assert_eq!((project.read("matrix.toml"), project.read(&record)), (matrix, stored));
    assert_eq!((names(&project.path("")).len(), names(&project.path("records")).len()), (2, 1));
}

#[test]
fn a_read_only_matrix_is_not_replaced() {
    let project = Project::with(case("a", "exit 3", "expect = 2"));
    assert!(project.program("chmod").args(["a-w", "matrix.toml"]).status().unwrap().success());
    project.run(&["bless"]).code(2).stderr(contains("read-only"));
}

#[test]
fn a_matrix_edited_during_bless_is_left_alone() {
    let project = Project::new();
    let edit = format!("echo '# edited' >>'{}'; exit 3", project.path("matrix.toml").display());
    project.write("matrix.toml", case("a", &edit, "expect = 2"));
    project.run(&["bless"]).code(2).stderr(contains("changed during the run"));
    assert!(project.read("matrix.toml").ends_with("expect = 2\n# edited\n"));
}

#[test]
fn an_unusable_temporary_folder_is_named() {
    let project = Project::with(case("a", "exit 0", "expect = 0"));
    project
        .command(&[])
        .env("TMPDIR", project.path("matrix.toml"))
        .assert()
        .code(2)
        .stderr(contains("set TMPDIR"));
}

#[test]
fn a_cell_that_locks_its_folder_is_still_cleaned_up() {
    let project = Project::with(case(
        "a",
        "mkdir -p a/b; touch a/b/c \"$TMPDIR/d\"; chmod 0 a/b a .",
        "expect = 0",
    ));
    project.run(&[]).success();
    assert_eq!(names(&project.temporary()), [""; 0]);
}

#[test]
fn runs_at_once_do_not_disturb_each_other() {
    let cases = (0..40).map(|code| {
        case(&code.to_string(), &format!("exitwith {code}"), &format!("expect = {code}"))
    });
    let project = Project::with(cases.collect::<String>());
    let start = || {
        project
            .program(BINARY)
            .arg("record")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut run in [start(), start(), start()] {
        assert!(run.wait().unwrap().success());
    }
    let [record] = &names(&project.path("records"))[..] else { panic!("not one record") };
    project
        .run(&["diff", &format!("records/{record}"), "bash"])
        .success()
        .stdout(contains("40 unchanged"));
    assert_eq!(names(&project.temporary()), [""; 0]);
}

/// A text that ends only once `runs` cells have started, so that their runs finish together.
fn meeting(project: &Project, runs: usize) -> String {
    let place = project.path("met");
    std::fs::create_dir(&place).unwrap();
    let place = place.display();
    format!(
        "mktemp '{place}/XXXXXX'; until set -- '{place}'/*; [ $# -ge {runs} ]; do sleep 0.01; done"
    )
}

/// Starts `command` once for each filter, all at once, and gives the exit statuses in order.
fn at_once(project: &Project, command: &str, filters: &[&str]) -> Vec<Option<i32>> {
    let start = |filter: &&str| {
        let mut run = project.program(BINARY);
        run.args([command, filter]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    };
    let runs: Vec<_> = filters.iter().map(start).collect();
    let mut statuses: Vec<_> = runs.into_iter().map(|mut run| run.wait().unwrap().code()).collect();
    statuses.sort();
    statuses
}

#[test]
fn blessings_at_once_are_all_kept() {
    let project = Project::new();
    let text = format!("{}; exit 3", meeting(&project, 5));
    project.write("matrix.toml", ["a", "b", "c", "d"].map(|id| case(id, &text, "")).concat());
    assert_eq!(at_once(&project, "bless", &["a", "b", "c", "d", "d"]), [Some(0); 5]);
    assert_eq!(project.read("matrix.toml").matches("code = 3").count(), 4);
    assert_eq!(names(&project.path("")), ["matrix.toml", "met"]);
}

#[test]
fn of_two_blessings_that_conflict_the_later_is_refused() {
    let project = Project::new();
    let first = project.path("first");
    let text = format!("{}; mkdir '{}'", meeting(&project, 2), first.display());
    project.write("matrix.toml", case("a", &text, ""));
    assert_eq!(at_once(&project, "bless", &["a", "a"]), [Some(0), Some(2)]);
    assert_eq!(project.read("matrix.toml").matches("code = ").count(), 1);
}

#[test]
fn recordings_at_once_are_all_kept() {
    let project = Project::new();
    let ids = ["a", "b", "c", "d", "e", "f"];
    let text = meeting(&project, ids.len());
    project.write("matrix.toml", ids.map(|id| case(id, &text, "expect = 0")).concat());
    assert_eq!(at_once(&project, "record", &ids), [Some(0); 6]);
    let [record] = &names(&project.path("records"))[..] else { panic!("not one record") };
    assert_eq!(project.read(&format!("records/{record}")).matches("\"case\":").count(), ids.len());
}
