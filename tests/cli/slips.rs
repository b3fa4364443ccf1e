//! A newcomer's slips, none of which may pass or show a secret.

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;

use crate::project::{Project, assert_has, case};

const SECRET: &str = "hunter2hunter2";

#[rstest]
#[case::misspelt_probe("exitwth 2 | cat", 0)]
#[case::misspelt_path("./chek.sh 2>&1 | cat", 0)]
#[case::not_executable("./a.sh | cat", 0)]
#[case::misspelt_script("bash chek.sh | cat", 0)]
#[case::misspelt_option("set -o pipefial; false | cat", 0)]
#[case::message_discarded("chek 2>/dev/null || exit 2", 2)]
#[case::message_of_a_path_discarded("{ ./chek.sh; } &>/dev/null; exit 0", 0)]
#[case::syntax_error("if true; then exit 2", 2)]
#[case::syntax_error_in_a_file("bash a.sh", 2)]
fn a_code_that_came_with_a_complaint_is_no_pass(#[case] run: &str, #[case] code: i32) {
    let with = |rest: &str| {
        Project::with(case("a", run, &format!("files.'a.sh' = 'if exitwith 2'\n{rest}")))
    };
    assert_has(
        &with(&format!("source = 'our wiki'\nexpect = {code}")).text(&[], 2),
        &["ERROR a", "an accident"],
    );
    with(&format!("expect = [{{ code = {code}, why = 'It is meant.' }}]")).run(&[]).success();
}

#[rstest]
#[case("chek; exit 0", "stderr.has = 'chek'\nexpect = 0")]
#[case("chek", "expect = 127")]
#[case("command -v chek >/dev/null 2>&1 && chek; history 2>/dev/null; exit 0", "expect = 0")]
#[case("echo 'lint: syntax error in a.c' >&2; exit 2", "expect = 2")]
fn a_complaint_that_is_meant_passes(#[case] run: &str, #[case] rest: &str) {
    Project::with(case("a", run, rest)).run(&[]).success();
}

#[rstest]
#[case("if ($true) { exit 1", 2)]
#[case("if ($true) { exit 1 }", 0)]
#[test_with::executable(pwsh)]
fn a_text_that_breaks_off_in_powershell_is_no_pass(#[case] run: &str, #[case] status: i32) {
    let matrix = format!("[[case]]\nid = 'a'\nshells = 'pwsh'\nrun = '{run}'\nexpect = 1");
    Project::with(matrix).run(&[]).code(status);
}

#[rstest]
fn try_does_not_take_a_syntax_error_for_the_code(#[values("2", "nonzero")] expect: &str) {
    let args = ["try", "if true; then exit 2", "--shell", "bash", "--via", "command", "--expect"];
    assert_has(&Project::new().text(&[&args[..], &[expect]].concat(), 2), &["could not parse"]);
}

#[rstest]
fn bless_refuses_a_syntax_error_and_offers_a_rule_that_passes(#[values("bash", "sh")] shell: &str) {
    let matrix = format!("[[case]]\nid = 'a'\nshells = '{shell}'\nrun = 'if true; then exit 2'\n");
    let project = Project::with(&matrix);
    let output = project.text(&["bless"], 2);
    assert_eq!(project.read("matrix.toml"), matrix);
    let rule = output.split_once("add the rule ").unwrap().1.lines().next().unwrap();
    project.write("matrix.toml", format!("{matrix}expect = [{rule}]"));
    project.run(&[]).success();
}

#[rstest]
#[case("false && uplod", "stubs.upload = 0\nunreached = 'upload'", "the text has `uplod`")]
#[case("false && ./upload", "stubs.upload = 0\nunreached = 'upload'", "the text has `./upload`")]
#[case("true", "files = { a = '1', './a' = '2' }", "give `a` twice")]
#[case("true", "files.'g.sh' = ''\ncopy = 'g.sh'", "give `g.sh` twice")]
#[case("./g.sh", "stubs.'./g.sh' = 0\ncopy = 'g.sh'", "give `g.sh` twice")]
#[case("true", "via = ['command', 'encoded']", "takes the via `encoded`")]
#[case("true", "[case.env]\nneeds = 'jq'", "above the line `[case.env]`")]
fn a_part_that_can_have_no_effect_is_named(
    #[case] run: &str,
    #[case] rest: &str,
    #[case] part: &str,
) {
    let project =
        Project::with(case("a", &format!("{run}; exit 0"), &format!("expect = 0\n{rest}")));
    project.write("g.sh", "exit 1");
    assert_has(&project.text(&[], 2), &["matrix.toml:2: ", part, "1 passed"]);
}

#[rstest]
#[case("false && upload", "stubs.upload = 0\nunreached = 'upload'")]
#[case("false && ./upload.sh", "stubs.'upload.sh' = 0\nunreached = 'upload.sh'")]
#[case("true", "stubs.curl = 0\nunreached = 'curl'")]
#[case("true", "copy = 'ci'\nfiles.'ci/g.sh' = ''")]
#[case("echo $timeout", "env.timeout = '5'")]
fn a_part_that_has_an_effect_is_no_flaw(#[case] run: &str, #[case] rest: &str) {
    let project =
        Project::with(case("a", &format!("{run}; exit 0"), &format!("expect = 0\n{rest}")));
    project.write("ci/g.sh", "exit 1");
    project.run(&[]).success();
}

#[test]
fn a_text_that_no_shell_runs_is_named() {
    let run = "run = { bash = 'exit 0', dash = 'exit 1' }";
    let project = Project::with(format!("[[case]]\nid = 'a'\nshells = 'bash'\n{run}\nexpect = 0"));
    assert_has(&project.text(&[], 2), &["`run.dash`"]);
}

#[rstest]
#[case("'{shell}', '-e'", 2)]
#[case("'sh', '-e', 'step.sh'", 2)]
#[case("'{shell}', '-e', 'step.sh'", 0)]
fn a_launch_must_give_the_shell_its_script(#[case] argv: &str, #[case] status: i32) {
    let launch = format!("{{ argv = [{argv}], files.'step.sh' = '{{text}}' }}");
    let via = format!("[[via]]\nname = 'ours'\nlaunch = [{launch}]");
    Project::with(case("a", "exit 0", "via = 'ours'\nexpect = 0") + &via).run(&[]).code(status);
}

#[test]
fn the_catalogue_does_not_stand_in_for_a_misnamed_matrix() {
    let project = Project::new();
    project.write("Matrix.toml.txt", case("a", "exit 1", "expect = 0"));
    let args = ["program-exits-2", "--shell", "bash"];
    project.run(&args).code(2).stderr(contains("Matrix.toml.txt"));
}

#[rstest]
#[case::a_refused_shell(&["--format", "junit"])]
#[case::a_line_of_the_wrong_matrix(&["--matrix", ".env"])]
#[case::a_line_of_the_wrong_record(&["report", ".env"])]
fn an_error_shows_no_secret(#[case] args: &[&str]) {
    let project = Project::new();
    let shim = project.script("shim", "#!/bin/sh\necho \"bad $MY_TOKEN\" >&2; exit 1\n");
    let shell = format!(
        "[[shell]]\nname = 'other'\ndialect = 'posix'\nprograms = '{shim}'\nversion = 'exit {{code}}'\n"
    );
    project.write("matrix.toml", shell + "[[case]]\nid = 'a'\nshells = 'other'\nrun = 'true'");
    project.write(".env", format!("MY_TOKEN={SECRET}\n"));
    let output = project.command(args).env("MY_TOKEN", SECRET).output().unwrap();
    let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(contains("***").and(contains(SECRET).not()).eval(&shown), "{shown}");
}

#[rstest]
#[case(&["--strict", "audit"], "`audit` is a command")]
#[case(&["audti"], "did you mean `exitproof audit`?")]
#[case(&["matrix.toml"], "--matrix matrix.toml")]
#[case(&["diff", "/bin/sh", "sh"], "is a program")]
#[case(&["--shell", "bash,dash"], "each shell on its own")]
fn a_misplaced_word_is_named(#[case] args: &[&str], #[case] message: &str) {
    let project = Project::with(case("audit-log", "exit 0", "expect = 0"));
    project.run(args).code(2).stderr(contains(message));
    project.run(&["run", "audit"]).success();
}

#[rstest]
fn a_report_that_was_edited_is_not_overwritten(#[values("a.md", "a.html")] name: &str) {
    let project = Project::with(case("a", "exit 0", "expect = 0"));
    project.run(&["record", "--out", "records"]).success();
    let args = ["report", "records", "--out", name];
    project.run(&args).success();
    let written = project.read(name);
    assert_eq!(written.starts_with("<!doctype"), name == "a.html");
    project.write(name, written.replace('\n', "\r\n"));
    project.run(&args).success();
    let edited = written.replacen('\n', "\nA note.\n", 1);
    project.write(name, &edited);
    project.run(&args).code(2);
    assert_eq!(project.read(name), edited);
}

#[test]
fn a_cause_is_explained_by_its_case() {
    assert_has(&Project::new().text(&["explain", "pipe-without-pipefail"], 0), &["tee"]);
}
