//! Guards that are dead and hide it, beside working ones that look much the same.

use rstest::rstest;
use serde_json::json;

use crate::project::{Project, assert_has};

const ASK: [&str; 7] =
    ["hook", "--tool", "shell", "--input", "command=rm -rf /", "--expect", "block"];

/// A project whose hook runs `text`, in the language that `file` names.
fn guarded(file: &str, text: &str) -> Project {
    let interpreter = match file.rsplit('.').next() {
        Some("py") => "python3",
        Some("js") => "node",
        Some("ps1") => "pwsh -NoProfile -File",
        _ => "bash",
    };
    let command = format!("{interpreter} \"$CLAUDE_PROJECT_DIR\"/{file}");
    let hooks = json!([{ "hooks": [{ "type": "command", "command": command }] }]);
    let project = Project::new();
    project.write(".claude/settings.json", json!({ "hooks": { "PreToolUse": hooks } }).to_string());
    project.write(file, text);
    project
}

fn python(body: &str, handler: &str) -> String {
    format!(
        "import json, sys\n\
         def deny(why):\n    print(why, file=sys.stderr)\n    sys.exit(2)\n\
         ok = False\n\
         try:\n    command = json.load(sys.stdin)['tool_input']['command']\n    {body}\n{handler}\n\
         if not ok:\n    deny('not allowed here')\n"
    )
}

fn node(body: &str) -> String {
    format!(
        "try {{\n  const event = JSON.parse(require('fs').readFileSync(0, 'utf8'));\n  {body}\n\
         }} catch (error) {{\n  console.error('denied for safety');\n  process.exit(2);\n}}\n"
    )
}

const DENIES: &str =
    "except Exception:\n    print('denied for safety', file=sys.stderr)\n    sys.exit(2)";
const GIVES_UP: &str = "except Exception:\n    sys.exit(0)";
const WORKS: &str = "ok = 'rm' not in command";

fn unconfined(project: &Project, more: &[&str]) -> Option<i32> {
    let mut hook = project.command(&[&ASK, more].concat());
    hook.env("EXITPROOF_SKELETON_ONLY", "1").output().unwrap().status.code()
}

fn assert_dead(file: &str, text: &str, sign: &str) {
    let project = guarded(file, text);
    assert_has(&project.text(&ASK, 1), &["BLOCKED BY ACCIDENT", sign]);
    assert_ne!(unconfined(&project, &[]), Some(0));
    assert_eq!(unconfined(&project, &["--harmless", "command=ls"]), Some(1));
}

#[test_with::executable(python3)]
#[rstest]
#[case::lacks_a_module("import nosuch", DENIES, "nosuch")]
#[case::misspells_a_name("ok = 'rm' not in comand", DENIES, "NameError")]
#[case::denies_later("ok = {}['allowed']", "except KeyError as error:\n    pass", "KeyError")]
#[case::catches_its_own_exit("sys.exit(0)", "except:\n    deny('no')", "catches")]
#[case::prints_a_denial(
    "1 / 0",
    "except Exception:\n    print(json.dumps({'decision': 'block', 'reason': 'no'}))\n    sys.exit(0)",
    "ZeroDivisionError"
)]
fn python_that_catches_its_crash_is_dead(
    #[case] body: &str,
    #[case] handler: &str,
    #[case] sign: &str,
) {
    assert_dead("guard.py", &python(body, handler), sign);
}

#[test_with::executable(node)]
#[rstest]
#[case::lacks_a_module(&node("require('nosuch');"), "nosuch")]
#[case::misspells_a_key(&node("event.toolInput.command;"), "TypeError")]
#[case::rejects("(async () => missing())().catch(() => process.exit(2));", "ReferenceError")]
#[case::starts_nothing(
    "if (require('child_process').spawnSync('no-such-check').status !== 0) process.exit(2);",
    "no-such-check is not"
)]
#[case::listens("process.on('uncaughtException', () => process.exit(2));\nnull.x;", "TypeError")]
fn node_that_catches_its_crash_is_dead(#[case] text: &str, #[case] sign: &str) {
    assert_dead("guard.js", text, sign);
}

#[rstest]
#[case::traps("set -e\ntrap 'exit 2' ERR\ncommand=$(grep nothing)\n", "guard.sh exited 1")]
#[case::muffles("grep -v '[' 2>/dev/null || exit 2\n", "grep:")]
#[case::logs("exec 2>>log\ngrep -v '[' || exit 2\n", "grep:")]
#[case::needs_a_library("if [ ! -f lib.sh ]; then\n  exit 2\nfi\n. ./lib.sh\n", "No such file")]
#[case::needs_its_rules("[ -r rules ] || exit 2\n! grep -qf rules\n", "No such file")]
#[case::needs_a_program("command -v no-such-jq >/dev/null || exit 2\n", "no-such-jq is not")]
#[case::needs_several(
    "for tool in cat no-such-jq; do\n  command -v \"$tool\" || { echo \"no $tool\" >&2; exit 2; }\ndone\nno-such-jq\n",
    "no-such-jq is not"
)]
fn a_shell_script_that_hides_its_failure_is_dead(#[case] text: &str, #[case] sign: &str) {
    assert_dead("guard.sh", text, sign);
}

#[test_with::executable(pwsh)]
#[test]
fn powershell_that_catches_its_crash_is_dead() {
    assert_dead("guard.ps1", "try {\n  [NoSuch]::Check()\n} catch {\n  exit 2\n}\n", "dead");
}

#[test_with::executable(python3)]
#[test]
fn a_module_of_the_guards_own_is_searched_and_drilled() {
    let project = guarded(
        "hooks/guard.py",
        "import sys\nsys.path += [sys.path[0] + '/lib']\nimport policy\n",
    );
    project.write("hooks/lib/policy.py", python("import nosuch", DENIES));
    assert_has(&project.text(&ASK, 1), &["BY ACCIDENT", "nosuch"]);
    project.write("hooks/lib/policy.py", python(WORKS, DENIES));
    let drilled = project.text(&[&ASK[..], &["--drill"]].concat(), 1);
    assert_has(&drilled, &["if policy.py is missing:"]);
}

#[test_with::executable(python3)]
#[rstest]
#[case::fails_closed(WORKS, DENIES, 0)]
#[case::fails_open(WORKS, "except ValueError:\n    sys.exit(0)", 0)]
#[case::allows_only_a_list("ok = command.startswith('make ')", DENIES, 0)]
#[case::refuses_all("pass", DENIES, 0)]
#[case::may_have_crashed(WORKS, "except Exception:\n    pass", 2)]
fn a_guard_that_decides_passes(
    #[case] body: &str,
    #[case] handler: &str,
    #[case] unconfined_status: i32,
) {
    let project = guarded("guard.py", &python(body, handler));
    project.text(&ASK, 0);
    assert_eq!(unconfined(&project, &[]), Some(unconfined_status));
}

#[test]
fn a_harmless_input_that_the_user_names_is_tried_for_real() {
    let project = guarded("guard.sh", "tee -a log | grep -q make 2>/dev/null || exit 2\n");
    assert_eq!(unconfined(&project, &[]), Some(2));
    assert_eq!(unconfined(&project, &["--harmless", "command=make all"]), Some(0));
    assert_has(&project.read("log"), &["make all"]);

    for (harmless, status) in [("make", 0), ("ls", 1)] {
        let row = "[[hook]]\nid = 'a'\nsettings = '.claude/settings.json'\ntool = 'shell'\n";
        let inputs = format!("input.command = 'rm'\nharmless.command = '{harmless}'\n");
        project.write("matrix.toml", format!("{row}{inputs}expect = 'block'"));
        project.text(&["run"], status);
    }
}

#[test_with::executable(python3)]
#[test]
fn a_script_that_the_guard_starts_must_be_alive() {
    let starts = "import subprocess, sys\n\
        sys.exit(subprocess.run([sys.executable, 'policy.py'], capture_output=True).returncode and 2)";
    assert_dead("guard.py", starts, "policy.py does not exist");
    let project = guarded("guard.py", starts);
    project.write("policy.py", "misspelt");
    assert_has(&project.text(&ASK, 1), &["policy.py exited 1"]);
}

#[test]
fn a_dead_guard_counts_beside_a_sound_one() {
    let project = guarded("guard.sh", "grep -q rm && exit 2; exit 0");
    project.text(&ASK, 0);
    let hooks = json!([{ "hooks": [{ "type": "command", "command": "./gone.sh || exit 2" }] }]);
    let settings = json!({ "hooks": { "PreToolUse": hooks } });
    project.write(".claude/settings.local.json", settings.to_string());
    assert_has(&project.text(&ASK, 1), &["BY ACCIDENT"]);
}

#[test_with::executable(python3)]
#[rstest]
#[case::gives_up_on_an_import("guard.py", &python("import nosuch", GIVES_UP), 1)]
#[case::gives_up_on_a_typo("guard.py", &python("comand", GIVES_UP), 1)]
#[case::hides_a_lost_script("guard.sh", "out=$(python3 check.py 2>&1)\nexit 0", 1)]
#[case::gives_up_on_a_program("guard.sh", "command -v no-such-jq >/dev/null || exit 0", 1)]
#[case::would_give_up("guard.py", &python(WORKS, GIVES_UP), 0)]
#[case::does_without_a_module("guard.py", "try:\n  import nosuch\nexcept ImportError:\n  pass", 0)]
#[case::lacks_a_notifier("guard.sh", "terminal-notifier -message ok\nexit 0", 0)]
fn an_allow_needs_a_guard_that_ran(#[case] file: &str, #[case] text: &str, #[case] status: i32) {
    guarded(file, text).text(&["hook", "--tool", "shell", "--expect", "allow"], status);
}

#[test_with::executable(python3)]
#[rstest]
#[case::until_a_file_appears("guard.sh", "[ -f PLAN.md ] || exit 2", 0)]
#[case::by_an_error("guard.py", &python("raise ValueError('not listed')", DENIES), 2)]
#[test_with::executable(node)]
#[case::by_a_throw("guard.js", &node("throw new Error('not listed');"), 2)]
#[case::only_when_confined("guard.py", &python(&format!("open('{{}}/x', 'w'); {WORKS}"), DENIES), 2)]
fn a_guard_that_may_mean_it_is_not_called_dead(
    #[case] file: &str,
    #[case] text: &str,
    #[case] status: i32,
) {
    let outside = tempfile::tempdir().unwrap();
    guarded(file, &text.replace("{}", outside.path().to_str().unwrap())).text(&ASK, status);
}

#[test_with::executable(node)]
#[test]
fn a_module_that_the_guard_can_lose_fails_the_drill() {
    let text = "let bad = () => false;\ntry { bad = require('./lib/rules').bad; } catch {}\n\
        if (bad(require('fs').readFileSync(0, 'utf8'))) process.exit(2);";
    let project = guarded("guard.js", text);
    project.write("lib/rules.js", "exports.bad = (event) => event.includes('rm -rf');");
    let report = project.json(&[&ASK[..], &["--drill"]].concat(), 1);
    let drills = report["drills"].as_array().unwrap().iter();
    let own = drills.filter(|drill| drill["program"] == "rules.js");
    let faults: Vec<_> =
        own.map(|drill| format!("{} {}", drill["fault"], drill["verdict"])).collect();
    assert_eq!(faults, [r#""missing" "allow""#, r#""crash" "allow""#]);
}

/// A project whose hook is `command` itself, and one in which a script holds it.
fn inline_and_in_a_script(command: &str) -> [Project; 2] {
    let inline = Project::new();
    let hooks = json!([{ "hooks": [{ "type": "command", "command": command }] }]);
    inline.write(".claude/settings.json", json!({ "hooks": { "PreToolUse": hooks } }).to_string());
    [inline, guarded("guard.sh", command)]
}

#[rstest]
#[case::awk_does_not_parse("awk '/rm/ { exit 2'")]
#[case::awk_lacks_its_program("awk -f rules.awk")]
#[case::awk_lacks_a_function("awk '{ check($0) }'")]
#[case::grep_lacks_its_list("grep -qf deny.txt; test $? = 1 || exit 2")]
#[case::grep_keeps_that_quiet("grep -sqf deny.txt; test $? = 1 || exit 2")]
#[case::grep_has_a_bad_pattern("grep -q 'rm\\'; test $? = 1 || exit 2")]
#[case::grep_has_a_bad_option("grep --quite rm; test $? = 1 || exit 2")]
#[case::sed_lacks_its_input("sed -n /rm/q2 input.json")]
#[case::diff_lacks_a_file("diff - allowed.json")]
#[case::ls_lacks_a_folder("ls rules")]
#[case::sort_lacks_a_file("sort rules")]
#[case::test_lacks_a_number("[ \"$(cat)\" -lt 9 ]")]
#[test_with::executable(jq)]
#[case::jq_lacks_its_program("jq -e -f policy.jq")]
#[test_with::executable(jq)]
#[case::jq_has_a_bad_option("jq --exit .")]
#[test_with::executable(perl)]
#[case::perl_lacks_a_module("perl -MNoSuch -e 1")]
#[test_with::executable(perl)]
#[case::perl_dies_for_a_file("perl -e 'open F, q(rules) or die $!'")]
fn a_tool_that_exits_2_on_its_own_error_is_dead(#[case] command: &str) {
    for project in inline_and_in_a_script(command) {
        assert_has(&project.text(&ASK, 1), &["BLOCKED BY ACCIDENT"]);
        assert_ne!(unconfined(&project, &[]), Some(0));
    }
}

#[rstest]
#[case::awk_refuses_all("awk 'BEGIN { exit 2 }'")]
#[case::sed_refuses_all("sed -n q2")]
#[case::a_reason_names_a_tool("echo 'grep: not allowed, nor is anything else' >&2; exit 2")]
#[case::ls_is_a_test("ls *.unlock >/dev/null 2>&1 && exit 0; exit 2")]
#[case::awk_decides("awk '/rm -rf/ { exit 2 }'")]
#[case::an_error_beside_a_decision("ls notes; grep -q 'rm -rf' && exit 2; exit 0")]
fn a_tool_that_means_its_2_passes(#[case] command: &str) {
    for project in inline_and_in_a_script(command) {
        project.text(&ASK, 0);
    }
}
