//! Every claim is checked, or is named as unchecked.

use rstest::rstest;

use crate::project::{Project, SHELL, assert_has, case};

/// A case that passes, so that a run is not status 2 merely for having checked nothing.
fn sound() -> String {
    case("sound", "exit 0", "expect = 0")
}

#[rstest]
#[case("exitwith 0 --out secret", "stdout.lacks = 'secret'", 1)]
#[case("exitwith 0", "stderr.has = 'done'", 1)]
#[case("exitwith 0", "probe = false", 1)]
#[case("exit 0; exitwith 0", "", 1)]
#[case("exitwith 0 --out secret", "expect = [{ unverified = true, stdout.lacks = 'secret' }]", 1)]
#[case("exitwith 0 --out done", "stdout.has = 'done'", 0)]
fn a_claim_is_checked_where_no_rule_gives_a_code(
    #[case] run: &str,
    #[case] claim: &str,
    #[case] status: i32,
) {
    let record = Project::with(case("a", run, claim) + &sound()).json(&[], status);
    assert_eq!(record["cells"][0]["status"], if status == 0 { "unverified" } else { "fail" });
}

#[test]
fn a_claim_that_was_measured_on_another_system_fails_no_cell_that_has_no_code() {
    let other = if cfg!(windows) { "linux" } else { "windows" };
    let broken = case("a", "exitwith 0 --out x", "stdout.lacks = 'x'");
    let cell = Project::with(format!("measured_on = '{other}'\n{broken}")).cell(2);
    assert_eq!(cell["status"], "unverified");
    assert_eq!(cell["problems"][0], "stdout has \"x\", and must not");
}

#[rstest]
#[case::both_must_hold("stdout.has = 'done'", 1)]
#[case::the_opposite_withdraws("stdout.has = 'secret'", 0)]
fn a_rules_claims_add_to_the_cases(#[case] claim: &str, #[case] status: i32) {
    let rest = format!("stdout.lacks = 'secret'\nexpect = [{{ code = 0, {claim} }}]");
    Project::with(case("a", "exitwith 0 --out 'secret done'", &rest)).cell(status);
}

#[rstest]
#[case("lint; exit 2", "", 1, "the stub guard is to fail, but did not run")]
#[case("lint; exit 2", "probe = true", 1, "say `unreached = \"guard\"`")]
#[case("lint; exit 2", "unreached = 'guard'", 0, "1 passed")]
#[case("lint; guard; exit 2", "unreached = 'guard'", 1, "the stub guard ran")]
#[case("lint; guard; exit 2", "", 0, "1 passed")]
#[case("exit 2", "probe = false", 0, "1 passed")]
fn each_failing_stub_must_run(
    #[case] run: &str,
    #[case] rest: &str,
    #[case] status: i32,
    #[case] part: &str,
) {
    let rest = format!("stubs = {{ lint = 1, guard = 2, idle = 0 }}\n{rest}\nexpect = 2");
    assert_has(&Project::with(case("a", run, &rest)).text(&[], status), &[part]);
}

#[rstest]
#[case::beside_its_own_file("more/guard.txt")]
#[case::beside_the_including_file("guard.txt")]
fn a_file_that_was_not_copied_in_is_an_error(#[case] path: &str) {
    let project = Project::with("include = 'more/cases.toml'");
    project.write("more/cases.toml", case("a", "cat guard.txt; exit 2", "expect = 2"));
    project.run(&[]).success();
    project.write(path, "");
    assert_has(&project.text(&[], 2), &["ERROR a", "names guard.txt", "`copy`"]);
}

#[test]
fn try_must_be_given_the_files_that_its_text_names() {
    let project = Project::new();
    project.write("guard.txt", "");
    let args =
        ["try", "cat guard.txt; exit 2", "--shell", *SHELL, "--via", "command", "--expect=2"];
    assert_has(&project.text(&args, 2), &["names guard.txt"]);
    project.run(&[&args[..], &["--copy", "guard.txt"]].concat()).success();
}

#[rstest]
#[case("expect = [{ code = 0 },\n{ via = 'file', code = 2 }]", 6, "selects no cell")]
#[case("expect = [{ code = 2 },\n{ code = 0 }]", 5, "later rules override")]
#[case("expect = [{ code = 0 },\n{ version = '5.2+', code = 2 }]", 6, "neither a range")]
#[case("expect = 0\nneeds = 'node jq'", 6, "cannot be a program")]
fn a_claim_that_can_never_be_checked_is_named_at_its_line(
    #[case] rest: &str,
    #[case] line: usize,
    #[case] part: &str,
    #[values("human", "json", "junit", "github")] format: &str,
) {
    let project = Project::with(case("a", "exit 0", rest) + &sound());
    let place = match format {
        "json" => format!("\"line\": {line}"),
        "github" => format!("::error file=matrix.toml,line={line},"),
        _ => format!("matrix.toml:{line}: "),
    };
    let ran = if matches!(format, "json" | "junit") { "sound" } else { "passed, 0 failed" };
    assert_has(&project.text(&["--format", format], 2), &[&place, part, ran]);
}

#[test_with::no_env(EXITPROOF_WINE)]
#[test]
fn what_bless_writes_is_no_flaw() {
    let project = Project::with(case("a", "exit 3", "expect = 0"));
    project.run(&["bless", "--shell", *SHELL, "--via", "command"]).success();
    project.run(&[]).success();
}

#[rstest]
#[case::has_no_cell("stdin", "The via stdin was named")]
#[case::is_unverified("file", "The via file was named")]
#[case::a_group("hosts", "The via hosts was named")]
#[case::an_agent("claude-code", "The via claude-code was named")]
fn a_named_via_needs_a_checked_cell(#[case] via: &str, #[case] part: &str) {
    let rest = "via = ['command', 'file']\nexpect = [{ via = 'command', code = 0 }]";
    let project = Project::with(case("a", "exit 0", rest));
    assert_has(&project.text(&["--via", "command", "--via", via], 2), &[part, "1 passed"]);
    project.run(&["--via", "plain"]).success();
}

#[rstest]
fn strict_allows_no_cell_to_go_unchecked(
    #[values("", "needs = 'no-such-tool'\nexpect = 0")] rest: &str,
    #[values("run", "record")] command: &str,
) {
    let project = Project::with(case("open", "exit 0", rest) + &sound());
    project.run(&[command]).success();
    assert_has(&project.text(&[command, "--strict"], 2), &["error: ", "open"]);
    project.command(&[command]).env("EXITPROOF_STRICT", "1").assert().code(2);
    project.run(&[command, "sound", "--strict"]).success();
}

#[test]
fn github_gets_no_more_than_it_keeps() {
    let claim = format!("stdout.has = {:?}\nexpect = 0", vec!["%".repeat(900); 9]);
    let cases: String = (0..12).map(|id| case(&format!("c{id}"), "exit 1", &claim)).collect();
    let output = Project::with(cases).text(&["--format", "github"], 1);
    let errors: Vec<_> = output.lines().filter_map(|line| line.strip_prefix("::error ")).collect();
    assert_eq!(errors.len(), 10);
    assert!(errors.iter().all(|line| line.split_once("::").unwrap().1.len() <= 4096));
    assert_has(errors[9], &["3 more", "c9 ", "c11 "]);
}

#[cfg(unix)]
mod unix {
    use std::path::PathBuf;
    use std::sync::LazyLock;

    use assert_cmd::assert::{Assert, OutputAssertExt};
    use predicates::prelude::*;
    use predicates::str::contains;

    use super::*;
    use crate::project::BINARY;

    /// A second name for bash, so that a test has two shells on any machine.
    const OTHER: &str = "[[shell]]\nname = 'other'\ndialect = 'posix'\nprograms = 'bash'\n\
        version = 'echo 9.1; exit {code}'\nrecorded = '9.0'\n";

    fn on(shell: &str, id: &str, rest: &str) -> String {
        format!("[[case]]\nid = '{id}'\nshells = '{shell}'\nrun = 'exit 0'\n{rest}\n")
    }

    #[rstest]
    #[case(r"printf 'Error: \033[31;1mboom\033[0m'", "stdout.lacks = 'Error: boom'", 1)]
    #[case(r"printf 'Error: \033[31;1mboom\033[0m'", "stdout.has = 'Error: boom'", 0)]
    #[case(r"printf '\033[31mboom'", "stdout.lacks = '31'", 0)]
    #[case(r"printf '\033[31mboom'", r#"stdout.lacks = "\u001b[""#, 1)]
    #[case(r"printf '\033]never ends\nboom'", "stdout.lacks = 'boom'", 1)]
    #[case("(sleep 600; echo late) & exit 0", "stdout.lacks = 'late'", 2)]
    #[case("echo early; sleep 600 & exit 0", "stdout.has = 'early'", 0)]
    fn output_is_what_a_person_would_see(
        #[case] run: &str,
        #[case] claim: &str,
        #[case] status: i32,
    ) {
        Project::with(case("a", run, &format!("{claim}\nexpect = 0"))).cell(status);
    }

    #[rstest]
    #[case("check; b/check", 0)]
    #[case("check", 1)]
    #[case("b/check", 1)]
    fn a_stub_does_not_vouch_for_another_of_the_same_name(#[case] run: &str, #[case] status: i32) {
        Project::with(case("a", run, "stubs = { check = 2, 'b/check' = 2 }\nexpect = 2"))
            .cell(status);
    }

    #[test]
    fn junit_is_well_formed_for_any_output() {
        let run = r"printf '\357\277\276 \357\277\277 \001 \355\240\200 ]]>'; exit 1";
        let xml = Project::with(case("a\u{ffff}", run, "expect = 0")).text(&["--format=junit"], 1);
        roxmltree::Document::parse(&xml).unwrap();
    }

    #[rstest]
    fn a_named_shell_needs_a_checked_cell(#[values("", "needs = 'no-such-tool'")] rest: &str) {
        let project = Project::with(OTHER.to_owned() + &sound() + &on("other", "open", rest));
        let both = ["--shell", "bash", "--shell", "other"];
        assert_has(&project.text(&both, 2), &["The shell other 9.1 was named"]);
        project.run(&[&both[..], &["sound"]].concat()).code(2);
        project.command(&[]).env("EXITPROOF_SHELLS", "bash,other").assert().code(2);
        project.command(&["sound"]).env("EXITPROOF_SHELLS", "bash,other").assert().success();
    }

    #[rstest]
    fn every_format_names_what_dropped_out(#[values("none", "true")] program: &str) {
        let gone = OTHER.replace("'bash'", &format!("'{program}'"));
        let project = Project::with(gone + &sound() + &on("other", "lost-gate", "expect = 2"));
        let line = "Not run, for want of other: lost-gate";
        let summary = project.write("summary.md", "");
        for format in ["human", "junit", "github"] {
            let mut command = project.command(&["--format", format]);
            command.env("GITHUB_STEP_SUMMARY", &summary).assert().success().stdout(contains(line));
        }
        assert_has(&project.read("summary.md"), &[line]);
        let record = project.json(&[], 0);
        assert_eq!([&record["absent"][0], &record["cases"][1]["absent"][0]], ["other"; 2]);
        project.write("run.json", record.to_string());
        for page in ["markdown", "html", "junit"] {
            assert_has(&project.text(&["report", "run.json", "--format", page], 0), &[line]);
        }
        project.run(&["--strict"]).code(2);
        assert_has(&project.text(&["--shell", "bash"], 0), &["and vias: lost-gate"]);
    }

    #[test]
    fn strict_asks_for_a_dialect_and_not_for_each_of_its_shells() {
        let gone = OTHER.replace("'bash'", "'none'");
        let project = Project::with(gone + "[[case]]\nid = 'a'\nrun.posix = 'exit 0'\nexpect = 0");
        project.run(&["--strict"]).success();
    }

    #[rstest]
    #[case("9.0", true)]
    #[case("9.1", false)]
    #[case("dash-9.0", false)]
    fn a_failure_on_a_build_newer_than_any_recorded_says_so(
        #[case] recorded: &str,
        #[case] says: bool,
    ) {
        let matrix = OTHER.replace("9.0", recorded) + &on("other", "a", "expect = 1");
        let output = Project::with(matrix).text(&[], 1);
        assert_eq!(output.contains("newer than any recorded build"), says, "{output}");
    }

    #[test]
    fn running_out_of_descriptors_is_never_an_absent_shell() {
        let project = Project::with(sound());
        let mut messages = String::new();
        for limit in 4..32 {
            let text = format!("ulimit -n {limit}; exec \"$0\" --jobs 1");
            let output = project.program("sh").args(["-c", &text, BINARY]).output().unwrap();
            messages += &String::from_utf8_lossy(&[output.stdout, output.stderr].concat());
        }
        assert_has(&messages, &["cannot tell whether the shell bash works", "1 passed"]);
        assert!(!messages.contains("Refused") && !messages.contains("Not found"), "{messages}");
    }

    /// The test target `matrix`, which reads the `matrix.toml` of the folder in which it runs.
    static HARNESS: LazyLock<PathBuf> = LazyLock::new(|| {
        let args = ["test", "--test", "matrix", "--no-run", "--message-format=json"];
        let output = std::process::Command::new(env!("CARGO")).args(args).output().unwrap();
        let messages = serde_json::Deserializer::from_slice(&output.stdout);
        let mut messages = messages.into_iter::<serde_json::Value>().map(Result::unwrap);
        let built = messages.find(|m| m["target"]["kind"][0] == "test").expect("it builds");
        built["executable"].as_str().unwrap().into()
    });

    fn cargo_test(project: &Project, args: &[&str], env: &[(&str, &str)]) -> Assert {
        let mut command = project.program(&*HARNESS);
        command.env_remove("NEXTEST").args(args).envs(env.iter().copied()).assert()
    }

    #[rstest]
    #[case("stdout.has = 'x'", 101)]
    #[case("stdout.lacks = 'x'", 0)]
    fn a_claim_without_a_code_is_tested(#[case] claim: &str, #[case] status: i32) {
        let project =
            Project::with(sound() + &on("bash", "claim", claim) + &on("bash", "open", ""));
        cargo_test(&project, &[], &[]).code(status);
        // nextest runs what is not listed as ignored, each in a process of its own.
        let nextest = [("NEXTEST", "1")];
        cargo_test(&project, &["--list", "--ignored"], &nextest)
            .stdout(contains("open::").and(contains("claim::").not()));
        cargo_test(&project, &["--exact", "claim::bash::command"], &nextest).code(status);
    }

    #[test]
    fn a_flaw_is_a_test_that_fails() {
        let dead = "expect = [{ code = 0 }, { via = 'file', code = 2 }]";
        let project = Project::with(on("bash", "a", dead));
        cargo_test(&project, &[], &[])
            .code(2)
            .stdout(contains("matrix.toml:5: ").and(contains("1 passed")));
        cargo_test(&project, &["--list"], &[]).success().stdout(contains("a::matrix"));
    }

    #[rstest]
    #[case("more::", 2)]
    #[case("open::", 0)]
    fn a_skip_excuses_only_the_shells_that_it_leaves_out(#[case] skip: &str, #[case] status: i32) {
        let cases = sound() + &on("bash", "more", "") + &on("other", "open", "");
        let project = Project::with(OTHER.to_owned() + &cases);
        cargo_test(&project, &["--skip", skip], &[("EXITPROOF_SHELLS", "bash,other")]).code(status);
    }

    #[rstest]
    #[case(&[], &[], 0)]
    #[case(&["elsewhere"], &[], 0)]
    #[case(&["--skip", "open"], &[], 0)]
    #[case(&["--skip", "sound"], &[], 2)]
    #[case(&["sound", "--skip", "bash"], &[], 2)]
    #[case(&[], &[("EXITPROOF_STRICT", "1")], 2)]
    #[case(&[], &[("EXITPROOF_STRICT", "0")], 0)]
    #[case(&["sound"], &[("EXITPROOF_STRICT", "1")], 0)]
    #[case(&[], &[("EXITPROOF_SHELLS", "bash,other")], 2)]
    #[case(&["--list"], &[("EXITPROOF_SHELLS", "bash,other")], 2)]
    #[case(&["sound"], &[("EXITPROOF_SHELLS", "bash,other")], 0)]
    fn cargo_test_makes_the_same_demands(
        #[case] args: &[&str],
        #[case] env: &[(&str, &str)],
        #[case] status: i32,
    ) {
        let project = Project::with(OTHER.to_owned() + &sound() + &on("other", "open", ""));
        cargo_test(&project, args, env).code(status);
    }
}
