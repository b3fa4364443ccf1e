//! Each way in which a run could pass without having checked what it claims.

use predicates::str::contains;
use rstest::rstest;
use serde_json::{Value, json};

use crate::project::{Project, case};

#[rstest]
#[case::shell_is_missing(&["--shell", "nu=./no-such-nu"], "nu is required")]
#[case::filter_matches_nothing(&["no-such-case"], "no case matches `no-such-case`")]
#[case::topic_matches_nothing(&["--topic", "x"], "unknown topic")]
fn cannot_tell_when(#[case] args: &[&str], #[case] message: &str) {
    Project::with(case("a", "exit 0", "expect = 0")).run(args).code(2).stderr(contains(message));
}

#[test]
fn the_environment_requires_shells_too() {
    let project = Project::with(case("a", "exit 0", "expect = 0"));
    project
        .command(&[])
        .env("EXITPROOF_SHELLS", "nu=./no-such-nu")
        .assert()
        .code(2)
        .stderr(contains("nu is required"));
}

#[rstest]
#[case::all_unverified("", &[])]
#[case::all_skipped("needs = 'no-such-tool'\nexpect = 0", &[])]
#[case::no_cell_by_that_via("expect = 0", &["--via", "stdin"])]
fn a_run_that_checks_nothing_is_no_success(#[case] rest: &str, #[case] args: &[&str]) {
    Project::with(case("a", "exit 0", rest))
        .run(args)
        .code(2)
        .stdout(contains("Nothing was checked"));
}

#[test]
fn an_empty_matrix_is_no_success() {
    Project::with("").run(&[]).code(2).stderr(contains("has no cases"));
}

#[rstest]
#[case::never_reached("exit 2; exitwith 2", "", "fail")]
#[case::as_the_case_says("exit 2; exitwith 2", "probe = false", "pass")]
#[case::ran_but_must_not("exitwith 2; exit 2", "probe = false", "fail")]
#[case::required_though_not_named("exit 2", "probe = true", "fail")]
#[case::stub_never_called("exit 2", "stubs.check = 2", "fail")]
#[case::output_is_missing("exit 2", "stdout.has = 'after'", "fail")]
#[case::output_on_other_stream("exitwith 0 --out after; exit 2", "stderr.has = 'after'", "fail")]
#[case::output_is_forbidden("echo after; exit 2", "stdout.lacks = 'after'", "fail")]
fn the_right_code_is_not_enough(#[case] run: &str, #[case] rest: &str, #[case] status: &str) {
    let cell = Project::with(case("a", run, &format!("{rest}\nexpect = 2")))
        .cell(i32::from(status == "fail"));
    assert_eq!((&cell["status"], &cell["code"]), (&json!(status), &json!(2)));
}

#[rstest]
fn a_timeout_fails_and_has_no_code(#[values("expect = 1", "expect = 137", "")] expect: &str) {
    let cell =
        Project::with(case("a", "exitwith 0 --sleep 600", &format!("timeout = 0.5\n{expect}")))
            .cell(1);
    assert_eq!(
        [&cell["status"], &cell["code"], &cell["timed_out"]],
        [&json!("fail"), &Value::Null, &json!(true)]
    );
}

#[cfg(unix)]
mod unix {
    use super::*;

    #[rstest]
    #[case::always_succeeds("exit 0")]
    #[case::only_prints_a_version("echo 5.2.15")]
    #[case::has_a_fixed_code("echo 5.2.15; exit 7")]
    #[case::tells_no_version("bash \"$@\" >/dev/null")]
    fn a_fake_shell_is_refused(#[case] script: &str) {
        let project = Project::with(case("a", "exit 0", "expect = 0"));
        let fake = format!("bash={}", project.script("fake", &format!("#!/bin/sh\n{script}\n")));
        project.run(&["--shell", &fake]).code(2).stderr(contains("is not a working bash"));
    }

    #[rstest]
    fn one_shell_does_not_pass_for_another(
        #[values("dash", "zsh", "ksh", "mksh", "yash", "busybox", "fish", "pwsh")] name: &str,
    ) {
        let project = Project::with("[[case]]\nid = 'a'\nrun = 'exit 0'\nexpect = 0");
        project
            .run(&["--shell", &format!("{name}=bash")])
            .code(2)
            .stderr(contains("is not a working"));
    }

    #[rstest]
    #[case("kill -TERM $$", "expect = 143", 1)]
    #[case("exit 143", "expect = [{ signal = 'TERM' }]", 1)]
    #[case("kill -TERM $$", "expect = [{ signal = 'TERM' }]", 0)]
    fn a_signal_is_not_a_code(#[case] run: &str, #[case] expect: &str, #[case] status: i32) {
        let cell = Project::with(case("a", run, expect)).cell(status);
        assert_eq!(cell["code"].is_null(), run.starts_with("kill"));
    }

    #[test]
    fn a_claim_about_the_cut_part_of_a_flood_cannot_be_told() {
        let run = "seq 99999; echo needle; seq 99999";
        assert_eq!(
            Project::with(case("a", run, "stdout.lacks = 'needle'\nexpect = 0")).cell(2)["status"],
            "error"
        );
    }

    #[rstest]
    #[case("BASH_ENV", "start.sh")]
    #[case("SHELLOPTS", "errexit")]
    #[case("BASH_FUNC_exitwith%%", "() { exit 9; }")]
    #[case("POSIXLY_CORRECT", "1")]
    fn the_callers_environment_changes_nothing(#[case] name: &str, #[case] value: &str) {
        let claims = "stderr.has = './none'\nexpect = 3";
        let project = Project::with(case("a", "exitwith 2; . ./none; exit 3", claims));
        let start = project.write("start.sh", "exit 0\n").display().to_string();
        project
            .command(&[])
            .env(name, if value == "start.sh" { &start } else { value })
            .assert()
            .success();
    }

    #[rstest]
    #[test_with::executable(zsh)]
    #[case("zsh", ".zshenv")]
    #[test_with::executable(tcsh)]
    #[case("tcsh", ".tcshrc")]
    #[test_with::executable(fish)]
    #[case("fish", ".config/fish/config.fish")]
    #[test_with::executable(pwsh)]
    #[case("pwsh", ".config/powershell/profile.ps1")]
    fn profiles_change_nothing(#[case] shell: &str, #[case] profile: &str) {
        let project = Project::with(
            "[[case]]\nid = 'a'\nrun = 'exit 3'\nstdout.lacks = 'profile'\nexpect = 3",
        );
        project.write(profile, "echo profile\n");
        project
            .command(&["--shell", shell])
            .env("HOME", project.path(""))
            .env_remove("XDG_CONFIG_HOME")
            .assert()
            .success();
    }

    #[test]
    fn a_shim_keeps_its_home_and_variables() {
        let project = Project::with(case("a", "tool", "needs = 'tool'\nexpect = 6"));
        project.script("shims/tool", "#!/bin/sh\nexit \"$(cat \"$HOME/$TOOL_VERSION\")\"\n");
        project.write("v1", "6");
        let path =
            format!("{}:{}", project.path("shims").display(), std::env::var("PATH").unwrap());
        project
            .command(&[])
            .env("PATH", path)
            .env("HOME", project.path(""))
            .env("TOOL_VERSION", "v1")
            .assert()
            .success();
    }
}

#[cfg(unix)]
#[rstest]
#[case::in_the_middle("seq 40000 >&2; ./chek.sh | cat; seq 40000 >&2", 2)]
#[case::at_the_start("cd .; chek | cat; seq 80000", 2)]
#[case::among_the_like("seq -f \"%g not found\" 80000; chek 2>&1; cd .; seq 40000", 2)]
#[case::nowhere("seq 80000 >&2", 0)]
fn a_flood_does_not_hide_a_missing_program(#[case] run: &str, #[case] status: i32) {
    let matrix = format!("[[case]]\nid = 'a'\nshells = 'bash'\nrun = '{run}'\nexpect = 0");
    Project::with(matrix).run(&[]).code(status);
}

#[cfg(unix)]
#[rstest]
#[case("early", 0)]
#[case("late", 1)]
#[test_with::executable(ksh)]
fn a_stage_that_is_about_to_end_is_heard(#[case] lacks: &str, #[case] status: i32) {
    let case = "[[case]]\nid = 'a'\nshells = 'ksh'\nrun = 'echo late >&2 | exit 0'\nexpect = 0";
    Project::with(format!("{case}\nstderr.lacks = '{lacks}'")).run(&[]).code(status);
}
