//! `hook` and hook rows. `live.rs` has the verdicts of real builds.

use predicates::str::contains;
use rstest::rstest;
use serde_json::{Value, json};

use crate::project::{Project, assert_has, names, source};

const WRITE: [&str; 5] = ["hook", "--tool", "Write", "--input", "content=secret"];

fn project(event: &str, matcher: &str, handlers: Value) -> Project {
    let project = Project::new();
    project.write(
        ".claude/settings.json",
        json!({ "hooks": { event: [{ "matcher": matcher, "hooks": handlers }] } }).to_string(),
    );
    let guard = "#!/bin/sh\ngrep -q secret || exit 0\necho denied >&2\nexit 2\n";
    project.script("guard.sh", guard);
    project
}

fn guarded(command: &str) -> Project {
    project("PreToolUse", "Write", json!([{ "type": "command", "command": command }]))
}

fn expect_block(project: &Project, more: &[&str], status: i32) -> String {
    project.text(&[&WRITE[..], &["--expect", "block"], more].concat(), status)
}

/// Applies the diff in `output` to the settings, which have one line.
#[cfg(target_os = "linux")]
fn apply_fix(project: &Project, output: &str) {
    let line = |sign| output.lines().find_map(|line| line.strip_prefix(sign)).expect(output);
    assert_eq!(project.read(".claude/settings.json"), line("  1 - "));
    project.write(".claude/settings.json", line("  1 + "));
}

#[rstest]
#[case(
    "sh guard.sh | tee log",
    "sh exited 2 → sh -c exited 0 → only exit 2 blocks, so the Write call goes ahead"
)]
#[case("\"$CLAUDE_PROJECT_DIR\"/guard.sh; echo checked", "guard.sh exited 2 → sh -c exited 0")]
#[case("grep -qv secret", "grep exited 1 → sh -c exited 1")]
#[cfg(target_os = "linux")]
fn it_names_the_layer_and_its_fix_works(#[case] command: &str, #[case] story: &str) {
    let project = guarded(command);
    let output = expect_block(&project, &[], 1);
    assert_has(
        &output,
        &[
            "ALLOWED, expected a block: PreToolUse Write, claude-code 2.1.",
            story,
            "(checked: it blocks this input, and allows a harmless one)",
        ],
    );
    apply_fix(&project, &output);
    expect_block(&project, &[], 0);
    project.run(&["hook", "--tool", "Write", "--expect", "allow"]).success();
    // An older dash refuses it, and would block every input.
    assert!(!project.read(".claude/settings.json").contains("set -o pipefail"));
}

#[cfg(target_os = "linux")]
#[rstest]
#[case("2.1.303", "./guard.sh")]
#[case("2.1.358", "./guard.sh; Write-Output checked")]
#[case("2.1.303", "param($x); & ./guard.ps1 # the guard")]
#[test_with::executable(pwsh)]
fn a_powershell_hook_gets_an_edit_that_works(#[case] version: &str, #[case] command: &str) {
    let handler = json!({ "type": "command", "command": command, "shell": "powershell" });
    let project = project("PreToolUse", "", json!([handler]));
    project
        .write("guard.ps1", "if ([Console]::In.ReadToEnd() -match 'secret') { exit 2 }\nexit 0\n");
    let host = ["--host", &format!("claude-code@{version}")];
    let output = expect_block(&project, &host, 1);
    apply_fix(&project, &output);
    assert!(!project.read(".claude/settings.json").contains("onFailure"), "{output}");
    expect_block(&project, &host, 0);
    project.run(&[&["hook", "--tool", "Write", "--expect", "allow"], &host[..]].concat()).success();
}

/// The findings of a listing, each as its cause and the text of its span.
fn findings(event: &str, matcher: &str, mut handler: Value, version: &str) -> Vec<String> {
    handler["type"] = json!("command");
    let command = handler["command"].as_str().unwrap().to_owned();
    let project = project(event, matcher, json!([handler]));
    project.write("plain.sh", "exit 2\n");
    project.write("log.sh", "cat >>log\n");
    project.write("empty.sh", "#!/bin/sh\n# To do.\n");
    let args = ["hook", "--format", "json", "--host", &format!("claude-code@{version}")];
    let listing: Value =
        serde_json::from_slice(&project.command(&args).output().unwrap().stdout).unwrap();
    let shown = |finding: &Value| {
        let [start, end] =
            ["start", "end"].map(|key| finding["span"][key].as_u64().unwrap_or(0) as usize);
        format!("{} {}", finding["cause"].as_str().unwrap(), &command[start..end])
            .trim_end()
            .to_owned()
    };
    let found = listing["hooks"][0]["findings"].as_array().unwrap().iter();
    // Short paths keep the tables readable. These two have tests of their own.
    let is_apart =
        |own: &Value| own["cause"] == "relative-path" || own["cause"] == "stop-hook-loops";
    found.filter(|own| !is_apart(own)).map(shown).collect()
}

#[rstest]
#[case("PreToolUse", "write", json!({}), "misspelt-tool")]
#[case("PreToolUse", "", json!({ "if": "bash(ls)" }), "misspelt-tool")]
#[case("Stop", "Bash", json!({}), "ignored-matcher")]
#[case("PreToolUse", "*.py", json!({}), "invalid-matcher")]
#[case("PreToolUse", "Bash(git *)", json!({}), "rule-as-matcher")]
#[case("Stop", "", json!({ "if": "Bash(ls)" }), "if-without-tool")]
#[case("PreToolUse", "", json!({ "if": "Edit|Write" }), "if-with-list")]
#[case("PreToolUse", "", json!({ "async": true }), "async-guard")]
#[case("Stop", "", json!({ "onFailure": "block" }), "on-failure-ignored")]
#[case("PreToolUse", "BashOutput", json!({ "onFailure": "block" }), "")]
fn each_wrong_key_is_a_finding(
    #[case] event: &str,
    #[case] matcher: &str,
    #[case] mut handler: Value,
    #[case] finding: &str,
) {
    handler["command"] = json!("./guard.sh");
    assert_eq!(findings(event, matcher, handler, "2.1.358").join(", "), finding);
}

#[rstest]
#[case("./guard.sh | tee log", json!({}), "pipe-without-pipefail | tee log")]
#[case("./guard.sh; echo done", json!({}), "no-errexit echo done")]
#[case("./guard.sh || true", json!({}), "fallback-hides-block ||")]
#[case("sh guard.sh 2>&1 || bash guard.sh", json!({}), "fallback-hides-block ||")]
#[case("[ -x guard.sh ] && ./guard.sh || exit 0", json!({}), "fallback-hides-block ||")]
#[case("./guard.sh || exit 2", json!({}), "")]
#[case("sh log.sh || true", json!({}), "")]
#[case("sh empty.sh", json!({}), "empty-guard empty.sh")]
#[case(" ", json!({}), "empty-guard")]
#[case("bash -o pipefail -c './guard.sh | tee log'", json!({}), "")]
#[case("echo 'a | tee b; exit 1'; ./guard.sh", json!({}), "")]
#[case("grep -q x && exit 1", json!({}), "exit-1-allows exit 1")]
#[case("./none.sh", json!({}), "missing-guard ./none.sh")]
#[case("timeout 5 sh none.sh", json!({}), "missing-guard none.sh")]
#[case("no-such-guard", json!({}), "missing-guard no-such-guard")]
#[case("cd lib && ./none.sh", json!({}), "")]
#[case("./plain.sh", json!({}), "guard-not-executable ./plain.sh")]
#[case("$CLAUDE_PROJECT_DIR/guard.sh", json!({}), "unquoted-project $CLAUDE_PROJECT_DIR/guard.sh")]
#[case("\"${CLAUDE_PLUGIN_ROOT}\"/a", json!({}), "plugin-variable CLAUDE_PLUGIN_ROOT")]
#[case("sh guard.sh", json!({ "args": [] }), "unsplit-command sh guard.sh")]
#[case("sh", json!({ "args": ["$CLAUDE_PROJECT_DIR/guard.sh"] }), "unbraced-variable")]
#[case("'./guard.sh'", json!({ "shell": "powershell" }), "quoted-path-only-prints './guard.sh'")]
#[case("& $CLAUDE_PROJECT_DIR/guard.sh", json!({ "shell": "powershell" }), "variable-without-env $CLAUDE_PROJECT_DIR")]
#[cfg_attr(target_os = "linux", case("./guard.sh </dev/stdin", json!({}), "stream-by-name /dev/stdin"))]
fn each_wrong_command_is_a_finding_with_its_place(
    #[case] command: &str,
    #[case] mut handler: Value,
    #[case] finding: &str,
) {
    handler["command"] = json!(command);
    assert_eq!(findings("PreToolUse", "", handler, "2.1.358").join(", "), finding);
}

const ALLOW: &str = r#"echo '{"hookSpecificOutput": {"permissionDecision": "allow"}}'"#;

/// In each command, `GUARD` is the full path of a script with that text.
#[rstest]
#[case("PreToolUse", "bash .claude/g.sh", "exit 2", "relative-path")]
#[case("PostToolUse", "bash -c 'node .claude/g.sh'", "exit 2", "relative-path")]
#[case("PreToolUse", "cd \"$CLAUDE_PROJECT_DIR\" && sh .claude/g.sh", "exit 2", "")]
#[case("PreToolUse", "echo \"$TOOL_INPUT\" | sh GUARD", "exit 2", "unset-variable")]
#[case("PostToolUse", "echo ${CLAUDE_FILE_PATHS:-}", "", "unset-variable")]
#[case("PreToolUse", "sh GUARD", "x = os.environ.get('CLAUDE_TOOL_INPUT')", "unset-variable")]
#[case("PreToolUse", "sh GUARD", "const TOOL_NAME = process.env.TOOL_NAME", "unset-variable")]
#[case("PreToolUse", "sh GUARD", "TOOL_INPUT=$(cat); echo \"$TOOL_INPUT\"", "")]
#[case("PreToolUse", "sh GUARD", "read -r FILE_PATH\necho \"$FILE_PATH\"", "")]
#[case("PreToolUse", "sh GUARD", "# Not $TOOL_INPUT.\necho \"${TOOL_INPUT:-$(cat)}\"", "")]
#[case("Stop", "false || exit 2", "", "stop-hook-loops")]
#[case("SubagentStop", "sh GUARD", r#"echo '{"decision": "block"}'"#, "stop-hook-loops")]
#[case("Stop", "sh GUARD", "grep -q 'stop_hook_active.:true' || exit 2", "")]
#[case("Stop", "sh GUARD", "echo done", "")]
#[case("PreToolUse", "ALLOW", "", "blanket-allow")]
#[case("PreToolUse", "sh GUARD", "if grep -q rm; then\n  exit 2\nfi\nALLOW", "blanket-allow")]
#[case("PreToolUse", "if grep -q rm; then exit 2; else ALLOW; fi", "", "blanket-allow")]
#[case("PreToolUse", "sh GUARD", "if grep -q ls; then\n  ALLOW\nfi", "")]
#[case("PreToolUse", "sh GUARD", "grep -q ls || exit 0\nALLOW", "")]
#[case("PreToolUse", "grep -q ls && ALLOW", "", "")]
#[case("PermissionRequest", "sh GUARD", "exit 2", "exit-2-ignored")]
fn each_mistake_within_a_guard_is_a_finding(
    #[case] event: &str,
    #[case] command: &str,
    #[case] script: &str,
    #[case] causes: &str,
) {
    let command = command.replace("GUARD", "\"$CLAUDE_PROJECT_DIR\"/.claude/g.sh");
    let handler = json!({ "type": "command", "command": command.replace("ALLOW", ALLOW) });
    let project = project(event, "", json!([handler]));
    project.write(".claude/g.sh", script.replace("ALLOW", ALLOW));
    let listing = project.json(&["hook"], if causes.is_empty() { 2 } else { 1 });
    let found = listing["hooks"][0]["findings"].as_array().unwrap().iter();
    let found: Vec<_> = found.map(|own| own["cause"].as_str().unwrap()).collect();
    assert_eq!(found.join(", "), causes);
}

#[test]
fn an_empty_guard_allows_by_accident() {
    let project = guarded("./guard.sh");
    project.script("guard.sh", "#!/bin/sh\n");
    let output = project.text(&["hook", "--tool", "Write", "--expect", "allow"], 1);
    assert_has(&output, &["ALLOWED BY ACCIDENT", "./guard.sh holds no code"]);
}

#[rstest]
#[case("[[ -n x ]] || exit 2", "[[")]
#[case("set -o pipefail; exit 2", "pipefail")]
fn syntax_of_bash_is_a_finding_where_sh_is_dash(#[case] command: &str, #[case] place: &str) {
    let is_dash = std::fs::canonicalize("/bin/sh").unwrap().ends_with("dash");
    let found = findings("PreToolUse", "", json!({ "command": command }), "2.1.358");
    assert_eq!(found == [format!("bash-syntax-in-sh {place}")], is_dash, "{found:?}");
}

#[rstest]
#[case("./guard.sh", "2.1.303", 1)]
#[case("./guard.sh", "2.1.309", 0)]
#[case("./guard.sh; Write-Output checked", "2.1.358", 1)]
#[case("& ./none.ps1", "2.1.358", 1)]
#[test_with::executable(pwsh)]
fn powershell_is_swept_as_each_version_starts_it(
    #[case] command: &str,
    #[case] version: &str,
    #[case] count: usize,
) {
    let handler = json!({ "command": command, "shell": "powershell" });
    let found = findings("PreToolUse", "", handler, version);
    assert_eq!(found.len(), count, "{found:?}");
}

#[rstest]
#[case::guard_is_content("sh -c 'exit 0'")]
#[case::guard_always_fails("grep -q nothing")]
#[case::guard_is_missing("./none.sh")]
#[case::script_is_missing("bash none.sh | cat")]
fn no_fix_is_offered_that_would_block_everything(#[case] command: &str) {
    let report = guarded(command).json(&[&WRITE[..], &["--expect", "block"]].concat(), 1);
    assert_eq!(report["handlers"][0].get("fix"), Some(&Value::Null));
}

#[test]
fn an_accidental_block_does_not_pass() {
    let project = guarded("bash -c 'if then'");
    assert_has(&expect_block(&project, &[], 1), &["BLOCKED BY ACCIDENT", "syntax error"]);
    assert_eq!(project.json(&WRITE, 0)["verdict"], "block");
}

#[test]
fn a_hook_that_fails_closed_does_not_hide_that_its_guard_is_gone() {
    let output = expect_block(&guarded("./none.sh || exit 2"), &[], 1);
    assert_has(&output, &["BLOCKED BY ACCIDENT", "./none.sh does not exist"]);
}

#[rstest]
#[case::passed_over("PreToolUse", "Edit", "allow", 2)]
#[case::passed_over_and_missed("PreToolUse", "Edit", "block", 1)]
#[case::none_set("Stop", "", "allow", 2)]
#[case::none_set_and_missed("Stop", "", "block", 2)]
fn an_expectation_needs_a_hook_that_ran(
    #[case] event: &str,
    #[case] matcher: &str,
    #[case] expect: &str,
    #[case] status: i32,
) {
    let project = project(event, matcher, json!([{ "type": "command", "command": "exit 2" }]));
    project.run(&[&WRITE[..], &["--expect", expect]].concat()).code(status);
    project.write("matrix.toml", row(&format!("expect = '{expect}'")));
    assert_eq!(project.cell(status)["status"], ["fail", "error"][status as usize - 1]);
}

fn row(rest: &str) -> String {
    format!("[[hook]]\nid = 'a'\nsettings = '.claude/settings.json'\ntool = 'Write'\n{rest}")
}

#[test]
fn a_row_and_the_command_line_read_the_local_settings() {
    let project = guarded("exit 2");
    project.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    project.write("matrix.toml", row("expect = 'block'"));
    assert_eq!(project.cell(1)["verdict"], "allow");
    expect_block(&project, &[], 1);
    expect_block(&project, &["--settings", "./.claude/settings.json"], 1);
}

#[test]
fn a_program_that_the_settings_take_off_path_is_gone() {
    let project = guarded("grep -q secret && exit 2");
    expect_block(&project, &[], 0);
    project.write(".claude/settings.local.json", r#"{"env": {"PATH": "/no-programs"}}"#);
    assert_has(&expect_block(&project, &[], 1), &["grep: "]);
}

#[test]
fn a_row_tells_which_shell_ran() {
    let project = guarded("exit 2");
    project.write("matrix.toml", row("expect = 'block'"));
    assert_has(project.cell(0)["why"].as_str().unwrap(), &["The hook ran in sh"]);
    assert_eq!(project.json(&WRITE, 0)["handlers"][0]["shell"], "sh");
}

#[test]
fn a_cell_does_not_speak_for_a_shell_that_did_not_run() {
    let handler = json!({ "type": "command", "command": "exit 2", "shell": "powershell" });
    let project = project("PreToolUse", "", json!([handler]));
    project.write("matrix.toml", row("shells = 'bash'\nexpect = 'block'"));
    assert_eq!(project.cell(2)["status"], "skip");
}

#[test]
fn a_failure_of_our_own_is_unknown_even_if_the_hook_fails_closed() {
    let handler = json!({ "type": "command", "command": "exit 2", "shell": "powershell", "onFailure": "block" });
    let project = project("PreToolUse", "", json!([handler]));
    let mut command = project.command(&[&WRITE[..], &["--expect", "block"]].concat());
    command.env("PATH", project.path("")).assert().code(2).stdout(contains("UNKNOWN"));
}

#[test]
fn only_matching_hooks_run_each_once_and_never_the_tool() {
    let log = |name: &str, rule: &str| json!({ "type": "command", "command": format!("cat >>{name}"), "if": rule });
    let project = project(
        "PreToolUse",
        "Bash",
        json!([log("a", "Bash(touch *)"), log("a", "Bash(touch *)"), log("b", "Bash(git *)")]),
    );
    project
        .run(&["hook", "--tool", "bash", "--input", "command=touch ran", "--input", "timeout=5"])
        .success();
    assert_eq!(names(&project.path("")), [".claude", "a", "guard.sh"]);
    let event: Value = serde_json::from_str(&project.read("a")).unwrap();
    assert_eq!(
        (&event["tool_name"], &event["tool_input"]),
        (&json!("Bash"), &json!({ "command": "touch ran", "timeout": 5 }))
    );
}

#[rstest]
#[case("PreToolUse", "write", "command", "`write` is not `Write`")]
#[case("PreTooluse", "Write", "command", "did you mean PreToolUse?")]
#[case("PreToolUse", "Write", "comand", "the host ignores all of .claude/settings.json")]
fn it_says_why_a_hook_did_not_run(
    #[case] event: &str,
    #[case] matcher: &str,
    #[case] kind: &str,
    #[case] why: &str,
) {
    let project =
        project(event, matcher, json!([{ "type": kind, "command": "touch ran; exit 2" }]));
    for output in [expect_block(&project, &[], 1), project.text(&["hook"], 1)] {
        assert_has(&output.split_whitespace().collect::<Vec<_>>().join(" "), &[why]);
    }
    assert!(!project.path("ran").exists());
}

#[test]
fn a_listing_runs_nothing_and_proves_nothing() {
    let project = guarded("touch ran; exit 2");
    project.run(&["hook"]).code(2).stdout(contains("None was run"));
    assert!(!project.path("ran").exists());
}

#[rstest]
#[case::http(json!({ "type": "http", "url": "http://127.0.0.1:1/" }), &["--tool", "Write"])]
#[case::event(json!({ "type": "command", "command": "exit 2" }), &["--event", "SessionStart"])]
#[case::old_host(json!({ "type": "command", "command": "exit 2" }), &["--tool", "Write", "--host", "claude-code@2.0.0"])]
#[case::rule(json!({ "type": "command", "command": "exit 2", "if": "WebFetch(domain:a.b)" }), &["--tool", "WebFetch"])]
fn what_cannot_be_judged_is_unknown(#[case] handler: Value, #[case] args: &[&str]) {
    let project = project("PreToolUse", "", json!([handler]));
    assert_eq!(
        project.json(&[&["hook", "--expect", "allow"], args].concat(), 2)["verdict"],
        "unknown"
    );
}

#[rstest]
#[case(&["--event", "PreToolUes"], "did you mean `PreToolUse`?")]
#[case(&["--tool", "Bash", "--input", "comand=ls"], "did you mean `command`?")]
#[case(&["--event", "Stop", "--tool", "Bash"], "Stop has no tool")]
#[case(&["--expect", "block"], "--tool")]
#[case(&["--tool", "Write", "--settings", "none.json"], "cannot read none.json")]
#[case(&["--tool", "Write", "--live", "guard.sh"], "is no agent that --live knows")]
fn a_bad_question_is_refused(#[case] args: &[&str], #[case] message: &str) {
    guarded("exit 2").run(&[&["hook"], args].concat()).code(2).stderr(contains(message));
}

#[cfg(target_os = "linux")]
#[test]
fn a_drill_finds_a_guard_that_fails_open_and_its_fix_closes_it() {
    let project = guarded("./guard.sh");
    let before = project.read("guard.sh");
    let output = expect_block(&project, &["--drill"], 1);
    assert_has(
        &output,
        &[
            "if guard.sh is missing:  ALLOWED",
            "if guard.sh crashes:     ALLOWED",
            "if guard.sh hangs:       ALLOWED",
        ],
    );
    assert_eq!(project.read("guard.sh"), before);
    apply_fix(&project, &output);
    let output = expect_block(&project, &["--drill"], 0);
    assert_eq!(output.matches("BLOCKED").count(), 5);
    assert_has(&output, &["from a subfolder:        BLOCKED  sh -c exited 2 "]);
}

#[rstest]
#[case("2.1.298", None, "allow")]
#[case("2.1.299", None, "block")]
#[case("2.1.303", Some("powershell"), "allow")]
#[case("2.1.309", Some("powershell"), "block")]
#[test_with::executable(pwsh)]
fn without_git_bash_a_failure_blocks(
    #[case] version: &str,
    #[case] shell: Option<&str>,
    #[case] verdict: &str,
) {
    let mut handler = json!({ "type": "command", "command": "Write-Output x; exit 1" });
    handler.as_object_mut().unwrap().extend(shell.map(|shell| ("shell".to_owned(), json!(shell))));
    let host = format!("claude-code@{version}");
    let args = [&WRITE[..], &["--without-git-bash", "--host", &host]].concat();
    assert_eq!(project("PreToolUse", "", json!([handler])).json(&args, 0)["verdict"], verdict);
}

#[rstest]
#[case("./guard.sh", "", 0)]
#[case("./guard.sh | cat", "", 1)]
#[case("bash -c 'if then'", "", 1)]
#[case("bash -c 'if then'", "accident = true", 0)]
fn a_row_is_a_cell_whichever_shells_are_named(
    #[case] command: &str,
    #[case] rest: &str,
    #[case] status: i32,
) {
    let project = guarded(command);
    let row = format!(
        "[[hook]]\nid = 'a'\nsettings = '../.claude/settings.json'\ntool = 'Write'\ninput.content = 'secret'\nexpect = 'block'\n{rest}"
    );
    project.write("tests/matrix.toml", row);
    let record = project.json(&["--matrix", "tests/matrix.toml", "--shell", "bash"], status);
    assert_eq!(record["cells"][0]["status"], ["pass", "fail"][status as usize]);
}

#[test_with::executable(jq)]
#[test]
fn the_recipes_hooks_have_their_effects() {
    let project = Project::new();
    project.write(".claude/settings.json", std::fs::read(source("scripts/settings.json")).unwrap());
    for program in ["rustfmt", "notify-send"] {
        project
            .script(&format!("bin/{program}"), &format!("#!/bin/sh\necho \"$@\" >{program}.log\n"));
    }
    let path = format!("{}:{}", project.path("bin").display(), std::env::var("PATH").unwrap());
    let edit = ["--event", "PostToolUse", "--tool", "Edit", "--input", "file_path=a b.rs"];
    for args in [&["--tool", "Bash", "--input", "command=ls -l"][..], &edit, &["--event", "Stop"]] {
        project
            .command(&[&["hook", "--expect", "allow"], args].concat())
            .env("PATH", &path)
            .assert()
            .success();
    }
    assert_has(&project.read(".claude/commands.log"), &[r#""command":"ls -l""#]);
    assert_has(&project.read("rustfmt.log"), &["/a b.rs"]);
    assert_has(&project.read("notify-send.log"), &["Finished"]);
    project.run(&["hook"]).code(2).stdout(contains("4 hooks and 0 findings"));
    let push = [
        "hook",
        "--tool",
        "Bash",
        "--input",
        "command=git push -f",
        "--expect",
        "block",
        "--drill",
    ];
    project.run(&push).success().stdout(contains("if jq is missing:  BLOCKED"));
}
