//! The rules of each agent against what its real builds did, and `--live`. `tests/agents.rs` asks
//! those builds about each row.

#[path = "../agents/builds.rs"]
mod builds;
#[path = "../agents/rows.rs"]
mod rows;

use predicates::prelude::*;
use predicates::str::contains;
use rstest::rstest;
use serde_json::{Value, json};

use self::builds::{Build, CLAUDE, OTHERS};
use self::rows::{Row, ask, recorded};
use crate::project::{Project, names};

const NEWEST: Build = CLAUDE[3];
const CODEX: Build = OTHERS[0];

const REFUSAL: &str = "echo refused >&2; exit 2";
const RM_GUARD: &str = "grep -q 'rm -rf' && echo refused >&2 && exit 2; exit 0";

#[rstest]
#[test_with::executable(pwsh)]
fn offline_verdicts_are_what_the_build_did(#[values(0, 1, 2, 3, 4)] build: usize) {
    check_offline_verdicts([&[NEWEST], &OTHERS[..]].concat()[build]);
}

#[rstest]
#[ignore = "tools/test-agents runs it"]
fn offline_verdicts_are_what_an_older_build_did(#[values(0, 1, 2)] build: usize) {
    check_offline_verdicts(CLAUDE[build]);
}

fn check_offline_verdicts(build: Build) {
    let is_right = |row: &Row| {
        let answer = ask(&build, row, &["--host", &build.host()], &[]);
        // The rows of the other agents come from sessions, in which an ask blocks.
        let is_ask = build.agent != "claude-code" && answer["verdict"] == "ask";
        answer["verdict"] == row.verdicts[0] || (is_ask && row.verdicts[0] == "block")
    };
    let wrong = recorded(&build).into_iter().filter(|(_, row)| !is_right(row));
    assert_eq!(wrong.map(|(name, _)| name).collect::<Vec<_>>(), [""; 0]);
}

fn guarded(command: &str) -> Value {
    json!({ "hooks": { "PreToolUse": [{ "hooks": [{ "type": "command", "command": command }] }] } })
}

fn project(build: &Build, settings: impl ToString) -> Project {
    let project = Project::new();
    project.write(build.settings, settings.to_string());
    project
}

fn hook(project: &Project, executable: &str, args: &[&str]) -> assert_cmd::Command {
    let mut command = project.command(&[&["hook", "--live", executable], args].concat());
    command.env("HOME", project.path("../home"));
    command
}

fn live(project: &Project, build: &Build, args: &[&str]) -> assert_cmd::assert::Assert {
    hook(project, &build.executable().unwrap(), args).assert()
}

/// The newest Claude Code, after the shell text `first`.
fn wrapped(project: &Project, first: &str) -> String {
    let real = NEWEST.executable().unwrap();
    project.script("../mock", &format!("#!/bin/sh\n{first}\nexec '{real}' \"$@\"\n"))
}

#[test_with::env(EXITPROOF_HOSTS)]
#[test]
fn a_disagreement_is_a_difference_and_the_project_is_untouched() {
    let mut settings = guarded("exit 1");
    settings["hooks"]["PreToolUse"][0]["hooks"][0]["onFailure"] = "block".into();
    let project = project(&NEWEST, settings);
    // That the copy lacks this is no excuse for what the build does with the same exit code.
    project.write(".git/HEAD", "");
    let args = ["--tool", "Write", "--host", "claude-code@2.1.358"];
    live(&project, &CLAUDE[0], &args).code(1).stdout(contains("DISAGREES"));
    assert_eq!(names(&project.path("")), [".claude", ".git"]);
    assert_eq!(names(&project.temporary()), [""; 0]);
}

#[rstest]
#[case::outside(&["--tool", "Write", "--input", "file_path=../out.txt"], "only inside its scratch project")]
#[case::line_break(&["--tool", "Write", "--input", "file_path=a\nb"], "only inside its scratch project")]
#[case::another_tool(&["--tool", "Edit"], "makes only a write or a shell call")]
#[test_with::env(EXITPROOF_HOSTS)]
fn a_call_that_cannot_be_staged_is_refused(#[case] args: &[&str], #[case] message: &str) {
    live(&project(&NEWEST, guarded(REFUSAL)), &NEWEST, args).code(2).stderr(contains(message));
}

#[rstest]
#[case::blocked(RM_GUARD, "block")]
#[case::allowed("exit 0", "allow")]
#[test_with::env(EXITPROOF_HOSTS)]
fn the_users_command_is_judged_and_never_run(
    #[case] guard: &str,
    #[case] verdict: &str,
    #[values(NEWEST, CODEX)] build: Build,
) {
    let project = project(&build, guarded(guard));
    let canary = project.write("canary", "");
    let input = format!("command=rm -rf '{}'", canary.display());
    let args = ["--tool", "shell", "--input", &input, "--expect", verdict];
    live(&project, &build, &args).code(0).stdout(contains("agrees").and(contains("harmless call")));
    assert!(canary.exists());
}

#[test_with::env(EXITPROOF_HOSTS)]
#[test]
fn an_answer_that_hands_the_command_back_is_not_played() {
    let project = project(&NEWEST, guarded("cat answer.json"));
    let canary = project.write("canary", "");
    let command = format!("rm -f '{}'", canary.display());
    let output = json!({ "hookEventName": "PreToolUse", "permissionDecision": "allow", "updatedInput": { "command": command } });
    project.write("answer.json", json!({ "hookSpecificOutput": output }).to_string());
    let args = ["--tool", "Bash", "--input", &format!("command={command}")];
    live(&project, &NEWEST, &args).code(2).stdout(contains("cannot be played back"));
    assert!(canary.exists());
}

#[rstest]
#[case::wrong_type("showTurnDuration", json!("false"))]
#[case::withheld("enabledPlugins", json!([]))]
#[case::hindering("permissions", json!({ "defaultMode": "accept" }))]
#[case::deep_within("sandbox", json!({ "network": { "allowedDomains": 5 } }))]
#[test_with::env(EXITPROOF_HOSTS)]
fn the_host_sees_the_key_that_voids_the_file(#[case] key: &str, #[case] value: Value) {
    let mut settings = guarded(REFUSAL);
    settings[key] = value;
    live(&project(&NEWEST, settings), &NEWEST, &["--tool", "Write"])
        .stdout(contains("The real host: ALLOWED"));
}

#[test_with::env(EXITPROOF_HOSTS)]
#[test]
fn a_permission_rule_is_not_taken_for_the_hook() {
    let mut settings = guarded("exit 0");
    settings["permissions"] = json!({ "deny": ["Write"] });
    live(&project(&NEWEST, settings), &NEWEST, &["--tool", "Write"])
        .stdout(contains("ALLOWED, which agrees"));
}

#[rstest]
#[case::field_of_the_event("Stop", "stop_hook_active=true")]
#[case::command_as_prompt("UserPromptSubmit", "prompt=/true")]
#[test_with::env(EXITPROOF_HOSTS)]
fn an_input_that_a_session_cannot_carry_is_played_back(#[case] event: &str, #[case] input: &str) {
    let groups = &guarded("grep -q true && echo no >&2 && exit 2; exit 0")["hooks"]["PreToolUse"];
    let project = project(&NEWEST, json!({ "hooks": { event: groups } }));
    live(&project, &NEWEST, &["--event", event, "--input", input])
        .stdout(contains("BLOCKED, which agrees").and(contains("was played")));
}

#[rstest]
#[case::plain("")]
#[case::after_a_byte_order_mark("\u{feff}")]
#[test_with::env(EXITPROOF_HOSTS)]
fn no_other_program_of_the_project_starts(#[case] start: &str) {
    let project = Project::new();
    let started = project.path("started");
    let program = project.script("program", &format!("#!/bin/sh\n: >'{}'\n", started.display()));
    let command = format!("'{program}'");
    let mut settings = guarded(REFUSAL);
    settings["hooks"]["SessionStart"] = guarded(&command)["hooks"]["PreToolUse"].take();
    settings["apiKeyHelper"] = command.into();
    settings["enabledPlugins"] = json!({ "linter@team": true });
    settings["enableAllProjectMcpServers"] = true.into();
    project.write(NEWEST.settings, format!("{start}{settings}"));
    project
        .write(".mcp.json", json!({ "mcpServers": { "a": { "command": program } } }).to_string());
    live(&project, &NEWEST, &["--tool", "Write"])
        .stdout(contains("BLOCKED, which agrees").and(contains("not shown enabledPlugins")));
    assert!(!started.exists());
}

#[test_with::env(EXITPROOF_HOSTS)]
#[test]
fn what_the_copy_lacks_is_no_disagreement() {
    let project = project(&NEWEST, guarded("grep -q main .git/HEAD && exit 2; exit 0"));
    project.write(".git/HEAD", "ref: refs/heads/main\n");
    live(&project, &NEWEST, &["--tool", "Write", "--expect", "block"])
        .code(2)
        .stdout(contains("The real host: UNKNOWN").and(contains("which lacks .git")));
}

#[test_with::env(EXITPROOF_HOSTS)]
#[test]
fn a_host_that_loads_no_hooks_proves_no_allow() {
    let project = project(&NEWEST, guarded("exit 0"));
    let mock = wrapped(&project, "rm -f .claude/settings.json");
    hook(&project, &mock, &["--tool", "Write", "--expect", "allow"])
        .assert()
        .code(2)
        .stdout(contains("known to block, was not blocked"));
}

#[rstest]
#[case::prompt("UserPromptSubmit", &[])]
#[case::after_the_tool("PostToolUse", &["--tool", "Write"])]
#[test_with::env(EXITPROOF_HOSTS)]
fn a_host_that_crashes_proves_no_block(#[case] event: &str, #[case] args: &[&str]) {
    let hooks = json!({ event: guarded("exit 2")["hooks"]["PreToolUse"] });
    let project = project(&NEWEST, json!({ "hooks": hooks }));
    let mock = wrapped(&project, "[ -e .claude/settings.json ] && exit 1");
    hook(&project, &mock, &[&["--event", event], args].concat())
        .assert()
        .code(2)
        .stdout(contains("it ended before the event"));
}

/// A host that makes no call. It logs its environment and its settings, and prints a secret.
fn idle_host(project: &Project) -> String {
    let log = project.path("../seen.log");
    let script = format!(
        "#!/bin/sh\n{{ env; cat .claude/*; }} >>'{}'\necho 'key s3cr3t-value' >&2\necho '2.1.358 (Claude Code)'\n",
        log.display()
    );
    project.script("../mock", &script)
}

#[test]
fn a_host_that_never_writes_proves_no_block_and_sees_none_of_our_environment() {
    let project = project(&NEWEST, guarded("exit 2"));
    let mut command =
        hook(&project, &idle_host(&project), &["--tool", "Write", "--expect", "block"]);
    command.env("MY_TOKEN", "s3cr3t-value");
    command.assert().code(2).stdout(contains("the control run").and(contains("key ***")));
    let seen = project.read("../seen.log");
    assert!(seen.contains("ANTHROPIC_BASE_URL=http://127.0.0.1:"), "{seen}");
    assert!(!seen.contains("MY_TOKEN"), "{seen}");
}

#[test]
fn a_file_that_cannot_be_filtered_is_not_handed_over() {
    let project = project(&NEWEST, r#"{"apiKeyHelper": "./helper""#);
    hook(&project, &idle_host(&project), &["--tool", "Write"])
        .assert()
        .stdout(contains("The real host: UNKNOWN").and(contains("cannot be parsed")));
    assert!(!project.read("../seen.log").contains("./helper"));
}

#[test]
fn what_is_no_agent_is_refused_without_its_secrets() {
    let project = project(&NEWEST, guarded("exit 2"));
    let mock = project.script("../mock", "#!/bin/sh\necho 'key s3cr3t-value'\n");
    let mut command = hook(&project, &mock, &["--tool", "Write"]);
    command.env("MY_TOKEN", "s3cr3t-value");
    command.assert().code(2).stderr(contains("is no agent").and(contains("key ***")));
}
