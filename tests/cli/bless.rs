//! `bless`. It refuses to run under Wine, which `windows.rs` tests.

use predicates::str::contains;
use rstest::rstest;

use crate::project::{Project, SHELL, assert_has, case, saved_as};

/// Blesses, and gives the rule that it printed.
fn bless(project: &Project, args: &[&str]) -> String {
    let output = project.text(&[&["bless"], args].concat(), 0);
    project.run(args).success();
    output.lines().find_map(|line| line.strip_prefix("  + ")).expect("a rule").to_owned()
}

#[rstest]
#[case::absent("# last", "expect = [\n  RULE,\n]\n# last")]
#[case::number("expect = 2 # mine", "expect = [\n  { code = 2 },\n  RULE,\n] # mine")]
#[case::one_line("expect = [{ code = 2 }]", "expect = [{ code = 2 },\n  RULE,\n]")]
#[case::comma(
    "expect = [ # a\n    { code = 2 }, # b\n]",
    "expect = [ # a\n    { code = 2 }, # b\n    RULE,\n]"
)]
#[case::no_comma(
    "expect = [\n  { code = 2 } # b\n]",
    "expect = [\n  { code = 2 }, # b\n  RULE,\n]"
)]
#[test_with::no_env(EXITPROOF_WINE)]
fn comments_and_layout_stay(#[case] before: &str, #[case] after: &str) {
    let matrix = |expect: &str| {
        format!("# top\n\n{}", case("a", "exit 3", &format!("timeout   = 99 # odd\n{expect}")))
    };
    let project = Project::with(matrix(before));
    let rule = bless(&project, &[]);
    assert!(
        rule.starts_with(&format!("{{ shell = \"{}\", via = \"command\", version = \"", *SHELL)),
        "{rule}"
    );
    assert!(rule.contains(", os = \"") && rule.ends_with(", code = 3 }"), "{rule}");
    assert_eq!(project.read("matrix.toml"), matrix(&after.replace("RULE", &rule)));
}

#[rstest]
#[test_with::no_env(EXITPROOF_WINE)]
fn the_encoding_and_line_ends_stay(#[values("crlf", "bom", "utf-16le", "utf-16be")] form: &str) {
    let matrix = case("한글", "exit 3", "about = '''\ntwo\nlines'''\nexpect = 2");
    let (clean, saved) = (Project::with(&matrix), Project::with(saved_as(form, &matrix)));
    assert_eq!(bless(&clean, &[]), bless(&saved, &[]));
    assert_eq!(
        std::fs::read(saved.path("matrix.toml")).unwrap(),
        saved_as(form, &clean.read("matrix.toml"))
    );
}

#[test_with::no_env(EXITPROOF_WINE)]
#[test]
fn its_own_rule_is_rewritten_and_another_builds_is_not() {
    let other =
        format!("{{ shell = \"{}\", via = \"command\", version = \"1.0.0\", code = 9 }}", *SHELL);
    let project = Project::with(case("a", "exit 3", &format!("expect = [{other}]")));
    bless(&project, &[]);
    let blessed = project.read("matrix.toml");
    project.write("matrix.toml", blessed.replace("exit 3", "exit 4"));
    bless(&project, &[]);
    assert_eq!(
        project.read("matrix.toml"),
        blessed.replace("exit 3", "exit 4").replace("code = 3", "code = 4")
    );
    assert!(blessed.contains(&other));
}

#[rstest]
#[case::timeout("exitwith 0 --sleep 600", "timeout = 0.5", 1)]
#[case::probe_did_not_run("exit 2; exitwith 2", "expect = 1", 1)]
#[case::probe_did_not_run_unverified("exit 2; exitwith 2", "", 1)]
#[case::output_is_wrong("exit 2", "stdout.has = 'x'\nexpect = 1", 1)]
#[case::error("exit 2", "files = { a = '', 'a/b' = '' }", 2)]
#[test_with::no_env(EXITPROOF_WINE)]
fn never_blessed(#[case] run: &str, #[case] rest: &str, #[case] status: i32) {
    let project = Project::with(case("a", run, rest));
    project.run(&["bless"]).code(status).stdout(contains("NOT BLESSED"));
    assert_eq!(project.read("matrix.toml"), case("a", run, rest));
}

#[test_with::no_env(EXITPROOF_WINE)]
#[test]
fn a_rule_goes_where_it_has_the_last_word() {
    let project = Project::with("include = ['more.toml']\n\n[[override]]\nid = 'b'\nexpect = 1\n");
    project.write(
        "more.toml",
        case("a", "exit 3", "[[case.expect]]\ncode = 1") + &case("b", "exit 4", ""),
    );
    bless(&project, &[]);
    assert!(
        project.read("more.toml").contains("code = 3")
            && project.read("matrix.toml").contains("code = 4")
    );
}

#[test_with::no_env(EXITPROOF_WINE)]
#[test]
fn the_catalogue_is_blessed_through_an_override() {
    let project = Project::new();
    project.run(&["bless"]).code(2).stderr(contains("include = [\"builtin\"]"));
    // With another launch for `file`, the catalogue's claim no longer holds.
    let launch =
        "{ dialect = ['posix', 'ps'], argv = ['{shell}', '{args}', '-c', 'exit 7 # {text}'] }";
    project.write(
        "matrix.toml",
        format!("include = ['builtin']\n[[via]]\nname = 'file'\nlaunch = [{launch}]\n"),
    );
    let rule = bless(&project, &["--exact", "own-exit", "--shell", *SHELL]);
    assert!(
        project
            .read("matrix.toml")
            .ends_with(&format!("[[override]]\nid = \"own-exit\"\nexpect = [\n  {rule},\n]\n"))
    );
}

/// The selectors that `bless` writes for the one cell of a case.
fn scope() -> String {
    let rule = bless(&Project::with(case("a", "exit 3", "")), &[]);
    rule.strip_prefix("{ ").unwrap().strip_suffix(", code = 3 }").unwrap().to_owned()
}

/// Each template is the matrix after `bless`, with what it inserted between « and ».
#[rstest]
#[case::dotted_keys(
    "[[case]]\nid = 'ok'\nrun.posix = 'exit 2'\nexpect = 2\nrun.ps = 'exit 2'\n\
     [[case]]\nrun.posix = 'exit 3'\nid = 'a'\nrun.ps = 'exit 3' # c«\nexpect = [\n  { SCOPE, code = 3 },\n]»\n"
)]
#[case::mixed_line_ends(
    "# a\n[[case]]\r\nid = 'a'\r\nrun = 'exit 3'«\r\nexpect = [\r\n  { SCOPE, code = 3 },\r\n]»\r\n# b\n\
     [[case]]\nid = 'b'\nrun = 'exit 4'«\nexpect = [\n  { SCOPE, code = 4 },\n]»"
)]
#[case::sub_table(
    "[[ case ]]\n'id' = 'a'«\nexpect = [\n  { SCOPE, code = 3 },\n]»\n[case.run]\nposix = 'exit 3'\nps = 'exit 3'\n"
)]
#[case::inline_case(
    "case = [{ id = 'a'«, expect = [\n  { SCOPE, code = 3 },\n]», run.posix = 'exit 3', run.ps = 'exit 3' }]"
)]
#[case::hex_code(
    "[[case]]\nid = 'a'\nrun = 'exit 3'\nexpect=«[\n  { code = »0x02« },\n  { SCOPE, code = 3 },\n]»\n"
)]
#[case::empty_list("[[case]]\nid = 'a'\nrun = 'exit 3'\nexpect = [«\n  { SCOPE, code = 3 },\n»]\n")]
#[case::claims_are_carried_over(
    "[[case]]\nid = 'a'\nrun = 'exit 3'\nexpect = [\n\t{ code = 2, probe = false, stdout.lacks = \"a\\nb\" },\n\
     «\t{ SCOPE, code = 3, probe = false, stdout = { lacks = [\"a\\nb\"] } },\n»]\n"
)]
#[case::unreached_is_carried_over(
    "[[case]]\nid = 'a'\nrun = 'exitwith 0; exit 3'\nstubs.b = 0\nexpect = [\n  { code = 2, unreached = 'b' },\n\
     «  { SCOPE, code = 3, unreached = [\"b\"] },\n»]\n"
)]
#[case::headed_rules(
    "[[case]]\nid = 'a'\nrun = 'exit 3'\n[[case.expect]]\ncode = 2\n[case.expect.stdout]\nlacks = 'x' # c\
     «\n\n[[case.expect]]\nKEYS\ncode = 3\nstdout = { lacks = [\"x\"] }»\n\n# Next.\n"
)]
#[case::a_rule_with_a_reason_becomes_a_comment(
    "[[case]]\nid = 'a'\nrun = 'exit 3'\nexpect = [\n  «# »{ SCOPE, code = 2, why = 'Once.' }, # c\n«  { SCOPE, code = 3 },\n»]\n"
)]
#[case::also_within_a_line(
    "[[case]]\nid = 'a'\nrun = 'exit 3'\nexpect = [{ code = 1 }, «# »{ SCOPE, unverified = true }«\n\n  { SCOPE, code = 3 },\n»]\n"
)]
#[case::also_under_a_header(
    "[[case]]\nid = 'a'\nrun = 'exit 3'\n«# »[[case.expect]]\nHIDDEN\n«# »code = 2\n«# »why = 'Once.'«\n\n[[case.expect]]\nKEYS\ncode = 3»\n"
)]
#[test_with::no_env(EXITPROOF_WINE)]
fn only_a_rule_is_inserted(#[case] template: &str) {
    let scope = scope();
    let template = template
        .replace("SCOPE", &scope)
        .replace("KEYS", &scope.replace(", ", "\n"))
        .replace("HIDDEN", &format!("«# »{}", scope.replace(", ", "\n«# »")));
    let project = Project::with(template.split(['«', '»']).step_by(2).collect::<String>());
    bless(&project, &["--shell", *SHELL]);
    assert_eq!(project.read("matrix.toml"), template.replace(['«', '»'], ""));
}

#[test_with::no_env(EXITPROOF_WINE)]
#[test]
fn a_rewritten_rule_keeps_its_other_claims() {
    let rule = format!("expect = [{{ {}, signal  =  9, stdout.has = 'x' }}]", scope());
    let project = Project::with(case("a", "echo x; exit 3", &rule));
    bless(&project, &[]);
    let rule = rule.replace("signal  =  9", "code  =  3");
    assert_eq!(project.read("matrix.toml"), case("a", "echo x; exit 3", &rule));
}

#[test_with::no_env(EXITPROOF_WINE)]
#[test]
fn a_rule_is_retired_only_with_its_last_cell() {
    let both = scope().replace("\"command\"", "['command', 'file']");
    let rest = format!("via = ['command', 'file']\nexpect = [\n  {{ {both}, code = 2 }},\n]");
    let project = Project::with(case("a", "exit 3", &rest));
    bless(&project, &["--via", "file"]);
    assert!(project.read("matrix.toml").contains(&format!("\n  {{ {both}, code = 2 }}")));

    let project = Project::with(case("a", "exit 3", &rest));
    assert_has(&project.text(&["bless"], 0), &["is now a comment"]);
    assert!(project.read("matrix.toml").contains(&format!("\n  # {{ {both}, code = 2 }}")));
    project.run(&[]).success();
}

#[rstest]
#[case::hidden("exit 0", "intent = 2\nexpect = 2", "(was expected 2) now 0 !!\n")]
#[case::changed("exit 1", "intent = 2", "(was unverified) now 1 !\n")]
#[case::no_intent("exit 0", "expect = 2", "(was expected 2) now 0 !!\n")]
#[case::as_intended("exit 2", "intent = 2\nexpect = 1", "(was expected 1)\n")]
#[test_with::no_env(EXITPROOF_WINE)]
fn a_loss_is_marked(#[case] run: &str, #[case] rest: &str, #[case] line: &str) {
    assert_has(&Project::with(case("a", run, rest)).text(&["bless"], 0), &[line]);
}

#[cfg(unix)]
#[rstest]
#[case("bash")]
#[test_with::executable(dash)]
#[case("dash")]
#[test_with::executable(zsh)]
#[case("zsh")]
#[test_with::executable(ksh)]
#[case("ksh")]
#[test_with::executable(mksh)]
#[case("mksh")]
#[test_with::executable(yash)]
#[case("yash")]
#[test_with::executable(busybox)]
#[case("busybox")]
#[test_with::executable(fish)]
#[case("fish")]
#[test_with::executable(tcsh)]
#[case("tcsh")]
#[test_with::executable(nu)]
#[case("nu")]
#[test_with::executable(pwsh)]
#[case("pwsh")]
fn a_missing_program_is_not_blessed(#[case] shell: &str) {
    let texts = ["chekc", "./chekc.sh", "chekc; exit 3", "./chekc.sh; exit 3"];
    let matrix = texts.map(|text| {
        format!("[[case]]\nid = '{text}'\nintent = 2\nvia = ['command', 'file']\nrun = '{text}'\n")
    });
    let project = Project::with(matrix.concat());
    let output = project.text(&["bless", "--shell", shell], 2);
    assert_eq!(output.matches("a program was not found").count(), 8, "{output}");
    assert_eq!(project.read("matrix.toml"), matrix.concat());
}

#[cfg(unix)]
#[rstest]
#[case::silenced("chekc 2>/dev/null", "expect = 2", 1)]
#[case::not_executable("./a.sh 2>/dev/null", "files.'a.sh' = ''\nexpect = 2", 1)]
#[case::intended("chekc", "intent = 127", 0)]
#[case::expected_of_another_shell(
    "chekc",
    "expect = [{ os = 'macos', via = 'command', version = '1', code = 127 }]",
    0
)]
#[case::claimed("chekc; exit 3", "stderr.has = 'not found'", 0)]
#[case::written_out("exit 127", "", 0)]
#[case::from_a_stub("check", "stubs.check = 127", 0)]
fn a_missing_program_is_blessed_only_where_it_is_meant(
    #[case] run: &str,
    #[case] rest: &str,
    #[case] status: i32,
) {
    let project = Project::with(case("a", run, rest));
    project.run(&["bless"]).code(status);
    assert_eq!(project.read("matrix.toml") == case("a", run, rest), status != 0);
}

#[cfg(unix)]
#[rstest]
#[case::on_stderr("chekc; seq 50 >&2", "chekc: command not found")]
#[case::on_stdout("chekc 2>&1; seq 50", "chekc: command not found")]
#[case::after_a_long_line("printf %0300d 0 >&2; chekc; true", "a program was not found")]
#[case::in_a_flood("seq 50000; chekc 2>&1; seq 50000", "chekc: command not found")]
#[case::perhaps_in_a_flood("seq 100000", "printed too much")]
fn other_output_does_not_bury_a_missing_program(#[case] run: &str, #[case] part: &str) {
    let matrix = case("a", run, "expect = 2");
    let project = Project::with(&matrix);
    assert_has(&project.text(&["bless"], 1), &["NOT BLESSED", part, "add the rule"]);
    assert_eq!(project.read("matrix.toml"), matrix);
}

#[cfg(unix)]
#[test]
fn two_builds_of_one_version_share_one_rule() {
    let project = Project::with(case("a", "exit 3", ""));
    let twin = format!("bash={}", project.script("twin/bash", "#!/bin/sh\nexec bash \"$@\"\n"));
    bless(&project, &["--shell", "bash", "--shell", &twin]);
    assert_eq!(project.read("matrix.toml").matches("code = 3").count(), 1);
}

#[cfg(unix)]
#[rstest]
fn several_files_are_written_all_or_none(#[values("a.toml", "b.toml")] read_only: &str) {
    let project = Project::with("include = ['a.toml', 'b.toml']");
    for id in ["a", "b"] {
        project.write(&format!("{id}.toml"), case(id, "exit 3", ""));
    }
    assert!(project.program("chmod").args(["a-w", read_only]).status().unwrap().success());
    project.run(&["bless"]).code(2).stderr(contains("read-only"));
    for id in ["a", "b"] {
        assert_eq!(project.read(&format!("{id}.toml")), case(id, "exit 3", ""));
    }
    assert_eq!(crate::project::names(&project.path("")), ["a.toml", "b.toml", "matrix.toml"]);
}

#[cfg(unix)]
#[rstest]
#[case("1.2", 0)]
#[case("1.2.3-rc.1", 0)]
#[case("unversioned", 0)]
#[case("1.2-3", 2)]
fn a_version_that_no_rule_can_name_is_not_blessed(#[case] version: &str, #[case] status: i32) {
    let matrix = format!(
        "[[shell]]\nname = 'own'\ndialect = 'posix'\nversion = 'echo {version}; exit {{code}}'\n\
         [[case]]\nid = 'a'\nrun = 'exit 3'\n"
    );
    let project = Project::with(&matrix);
    let shell = format!("own={}", which::which("sh").unwrap().display());
    project.run(&["bless", "--shell", &shell]).code(status);
    project.run(&["--shell", &shell]).code(status);
    assert_eq!(project.read("matrix.toml") == matrix, status != 0);
}
