//! `hook` and hook rows on Codex, Gemini, Copilot and Qwen, and on several agents at once.
//! cases/agents.toml has the table of exit codes and JSON. Each verdict here was seen on the
//! agent's real Linux build.
#![cfg(target_os = "linux")]

mod drills;
mod files;
mod questions;
mod slips;

use std::os::unix::fs::PermissionsExt;

use rstest::rstest;
use serde_json::{Value, json};

use crate::project::{Project, assert_has, source};

const AGENTS: [&str; 5] = ["claude-code", "codex", "gemini-cli", "copilot-cli", "qwen-code"];
const REFUSE: &str = "echo refused >&2; exit 2";
const GUARD: &str = "#!/bin/sh\nif grep -q 'rm -rf'; then echo refused >&2; exit 2; fi\n";
const DANGER: [&str; 4] = ["--tool", "shell", "--input", "command=rm -rf /"];

fn file(agent: &str) -> &'static str {
    match agent {
        "claude-code" => ".claude/settings.json",
        "codex" => ".codex/hooks.json",
        "gemini-cli" => ".gemini/settings.json",
        "copilot-cli" => ".github/hooks/guard.json",
        _ => ".qwen/settings.json",
    }
}

/// The key `matcher` goes to the group, and the others to the handler.
fn settings(agent: &str, command: &str, mut handler: Value) -> Value {
    let event = match agent {
        "gemini-cli" => "BeforeTool",
        "copilot-cli" => "preToolUse",
        _ => "PreToolUse",
    };
    let matcher = handler.as_object_mut().unwrap().remove("matcher");
    let mut group = matcher.map_or(json!({}), |matcher| json!({ "matcher": matcher }));
    handler["type"] = json!("command");
    handler["command"] = json!(command);
    group["hooks"] = json!([handler]);
    json!({ "hooks": { event: [group] } })
}

fn guarded(agents: &[&str], command: &str) -> Project {
    let project = Project::new();
    project.script("guard.sh", GUARD);
    for agent in agents {
        project.write(file(agent), settings(agent, command, json!({})).to_string());
    }
    project
}

/// The status and the output, with a home folder of the test's own.
fn hook(project: &Project, args: &[&str], env: &[(&str, &str)]) -> (i32, String) {
    let mut command = project.command(&[&["hook"], args].concat());
    command.env("HOME", project.path("../home")).envs(env.iter().copied());
    for name in ["CODEX_HOME", "COPILOT_HOME", "CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR"] {
        command.env_remove(name);
    }
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

/// The status and the output on one line, when a dangerous command is to be blocked.
fn expect_block(project: &Project, more: &[&str]) -> (i32, String) {
    let (status, text) = hook(project, &[&DANGER[..], &["--expect", "block"], more].concat(), &[]);
    (status, text.split_whitespace().collect::<Vec<_>>().join(" "))
}

fn ask(project: &Project, args: &[&str]) -> (i32, Value) {
    let (status, text) = hook(project, &[args, &["--format", "json"]].concat(), &[]);
    (status, serde_json::from_str(&text).unwrap_or_else(|_| panic!("{text}")))
}

fn verdict(project: &Project, agent: &str, tool: &str) -> String {
    let (_, report) = ask(project, &["--host", agent, "--tool", tool]);
    report["verdict"].as_str().unwrap().to_owned()
}

fn verdicts(report: &Value) -> Vec<&str> {
    let agents = report["agents"].as_array().unwrap();
    agents.iter().map(|own| own["verdict"].as_str().unwrap()).collect()
}

/// `blocks` has a letter for each of Codex, Gemini, Copilot and Qwen that blocks.
fn assert_blocks(project: &Project, tool: &str, blocks: &str) {
    let hosts = AGENTS[1..].iter().flat_map(|agent| ["--host", agent]);
    let (_, report) = ask(project, &hosts.chain(["--tool", tool]).collect::<Vec<_>>());
    let wanted =
        ['x', 'g', 'p', 'q'].map(|own| if blocks.contains(own) { "block" } else { "allow" });
    assert_eq!(verdicts(&report), wanted, "{report:#}");
}

#[rstest]
#[case::star("shell", json!({ "matcher": "*" }), REFUSE, "xgq")]
#[case::empty("shell", json!({ "matcher": "" }), REFUSE, "xgq")]
#[case::claudes_name("shell", json!({ "matcher": "Bash" }), REFUSE, "xq")]
#[case::edit_is_a_patch("write", json!({ "matcher": "Edit" }), REFUSE, "x")]
#[case::look_ahead("shell", json!({ "matcher": "(?!read).*" }), REFUSE, "gpq")]
#[case::background("shell", json!({ "async": true }), REFUSE, "gp")]
#[case::timeout_as_text("shell", json!({ "timeout": "30000" }), REFUSE, "gq")]
#[case::timeout_unit("shell", json!({ "timeout": 1000 }), "sleep 2; echo no >&2; exit 2", "xp")]
#[case::file_path("write", json!({}), "grep -q '\"file_path\":' || exit 0; echo no >&2; exit 2", "gq")]
#[case::tool_input("shell", json!({}), "grep -q '\"tool_input\":' || exit 0; echo no >&2; exit 2", "xgq")]
#[case::project("shell", json!({}), "[ -d \"${CLAUDE_PROJECT_DIR}\" ] || exit 0; echo no >&2; exit 2", "gpq")]
#[case::path_has_a_space("shell", json!({}), "[ -d \"$CLAUDE_PROJECT_DIR\" ] || exit 0; echo no >&2; exit 2", "pq")]
#[case::expanded_early("shell", json!({}), "rc=2; echo no >&2; exit ${rc:-0}", "xpq")]
fn each_agent_reads_a_handler_by_its_own_rules(
    #[case] tool: &str,
    #[case] keys: Value,
    #[case] command: &str,
    #[case] blocks: &str,
) {
    let project = Project::new();
    for agent in &AGENTS[1..] {
        project.write(file(agent), settings(agent, command, keys.clone()).to_string());
    }
    assert_blocks(&project, tool, blocks);
}

#[rstest]
#[case::comment("// guard\n{", ["allow", "block", "allow", "block"])]
#[case::bom("\u{feff}{", ["allow", "unknown", "allow", "block"])]
#[case::schema("{\"$schema\": \"x\",", ["allow", "block", "block", "block"])]
fn each_agent_voids_other_files(#[case] start: &str, #[case] wanted: [&str; 4]) {
    let project = guarded(&AGENTS[1..], REFUSE);
    for agent in &AGENTS[1..] {
        project.write(file(agent), project.read(file(agent)).replacen('{', start, 1));
    }
    let (status, report) = ask(&project, &["--tool", "shell", "--expect", "block"]);
    assert_eq!((status, verdicts(&report)), (1, wanted.to_vec()));
}

#[test]
fn every_agent_with_hooks_gets_a_line() {
    let project = guarded(&AGENTS, "exit 2");
    project.write(".qwen/settings.json", r#"{"model": {"name": "x"}}"#);
    let (status, text) = hook(&project, &[&DANGER[..], &["--expect", "block"]].concat(), &[]);
    assert_eq!(status, 1);
    let lines: Vec<Vec<_>> = text.lines().map(|own| own.split_whitespace().collect()).collect();
    assert_eq!(lines[0].join(" "), "PreToolUse, a shell call: rm -rf /");
    let rows: Vec<_> = lines[1..5].iter().map(|words| (words[0], words[2])).collect();
    assert_eq!(
        rows,
        Vec::from_iter(AGENTS.into_iter().zip(["BLOCKED", "ALLOWED", "ALLOWED", "BLOCKED"]))
    );
    assert_has(
        &text,
        &["Codex needs a reason (.codex/hooks.json)", "assumes that the project is trusted"],
    );
    assert!(!text.contains("qwen"), "{text}");

    let (status, listing) = ask(&project, &[]);
    assert_eq!(
        (status, &listing["agents"][2]["hooks"][0]["file"]),
        (2, &json!(file("gemini-cli")))
    );
    let (status, report) = ask(&project, &["--event", "Stop"]);
    assert_eq!((status, verdicts(&report)), (2, vec!["allow", "unknown", "unknown", "unknown"]));
    let (_, report) = ask(&project, &["--tool", "Read"]);
    assert_eq!(verdicts(&report), ["block", "unknown", "unknown", "unknown"]);
}

#[rstest]
#[case::exit_1("exit 1", json!({}), "would block this")]
#[case::empty_matcher(REFUSE, json!({ "matcher": "" }), "ignores .claude/settings.json")]
#[case::condition(REFUSE, json!({ "if": "Bash(git *)" }), "ignores `if`")]
#[case::alike(REFUSE, json!({ "matcher": "Bash" }), "")]
fn claudes_files_get_a_note_if_copilot_differs(
    #[case] command: &str,
    #[case] keys: Value,
    #[case] note: &str,
) {
    let project = Project::new();
    let command = format!("echo ran >>runs; {command}");
    project.write(file("claude-code"), settings("claude-code", &command, keys).to_string());
    let (status, report) = ask(&project, &DANGER);
    let notes = report["notes"].to_string();
    assert_eq!((status, notes.contains("Copilot")), (0, !note.is_empty()), "{notes}");
    assert_has(&notes, &[note]);
    assert!(!project.path("runs").exists() || project.read("runs") == "ran\n");
}

#[test]
fn cursor_and_vs_code_cannot_be_told() {
    let project = guarded(&[], "");
    project.write(".cursor/hooks.json", r#"{"version": 1, "hooks": {}}"#);
    let named = ["--settings", ".cursor/hooks.json"];
    for args in [&[][..], &named, &["--host", "cursor"]] {
        let (status, text) = hook(&project, &[args, &DANGER].concat(), &[]);
        assert_eq!(status, 2);
        assert_has(&text, &["without an account"]);
    }
    let project = guarded(&["codex"], "./guard.sh");
    project.write(".vscode/settings.json", r#"{"chat.useClaudeHooks": true}"#);
    let (status, report) = ask(&project, &[&DANGER[..], &["--expect", "block"]].concat());
    assert_eq!((status, verdicts(&report)), (2, vec!["block"]));
    assert_eq!(report["unjudged"][0]["host"], "vscode");
}

#[test]
fn codex_reads_toml_and_its_switch() {
    let project = guarded(&["codex"], "true");
    let toml =
        format!("[[hooks.PreToolUse]]\nhooks = [{{ type = 'command', command = '{REFUSE}' }}]\n");
    project.write(".codex/config.toml", &toml);
    assert_eq!(ask(&project, &DANGER).1["decided_by"], ".codex/config.toml");
    project.write(".codex/config.toml", format!("features.hooks = false\n{toml}"));
    assert_eq!(verdict(&project, "codex", "shell"), "allow");
    project.write(".codex/config.toml", "x =");
    assert_eq!(verdict(&project, "codex", "shell"), "unknown");
}

#[test]
fn copilot_runs_a_script_without_the_bit_and_the_file_stays_as_it_is() {
    let project = guarded(&["copilot-cli"], "./plain.sh");
    let script = project.write("plain.sh", GUARD);
    assert_eq!(ask(&project, &["--tool", "shell", "--expect", "allow"]).0, 0);
    assert_eq!(ask(&project, &[&DANGER[..], &["--expect", "block"]].concat()).0, 0);
    assert_eq!(script.metadata().unwrap().permissions().mode() & 0o111, 0);
}

#[rstest]
fn the_command_line_reads_the_users_file_and_a_row_does_not(
    #[values("codex", "gemini-cli", "copilot-cli", "qwen-code")] agent: &str,
) {
    let project = guarded(&[agent], "true");
    let own = format!("../home/{}", file(agent).replace(".github", ".copilot"));
    project.write(&own, settings(agent, REFUSE, json!({})).to_string());
    let (_, report) = ask(&project, &DANGER);
    assert_eq!(report["verdict"], "block");
    assert!(report["decided_by"].as_str().unwrap().ends_with(&own[2..]), "{report:#}");

    let row = format!("id = 'a'\nsettings = '{}'\ntool = 'shell'\nexpect = 'allow'", file(agent));
    project.write("matrix.toml", format!("[[hook]]\n{row}\n"));
    project.command(&["run"]).env("HOME", project.path("../home")).assert().success();
}

#[rstest]
#[case::turned_off("hooks.state.'{file}:pre_tool_use:0:0'.enabled = false", "turns it off", 1)]
#[case::turned_on("hooks.state.'{file}:pre_tool_use:0:0'.enabled = true", "BLOCKED", 0)]
#[case::another_hook("hooks.state.'{file}:pre_tool_use:0:1'.enabled = false", "BLOCKED", 0)]
#[case::untrusted("projects.'{project}'.trust_level = 'untrusted'", "as untrusted", 1)]
#[case::trusted("projects.'{project}'.trust_level = 'trusted'", "BLOCKED", 0)]
#[case::folder_above("projects.'{project}/..'.trust_level = 'untrusted'", "BLOCKED", 0)]
fn codex_obeys_what_its_user_refused(#[case] line: &str, #[case] said: &str, #[case] wanted: i32) {
    let project = guarded(&["codex"], REFUSE);
    let root = project.path(".").canonicalize().unwrap();
    let line = line.replace("{file}", "{project}/.codex/hooks.json");
    project.write("../home/.codex/config.toml", line.replace("{project}", root.to_str().unwrap()));
    let (status, text) = hook(&project, &[&DANGER[..], &["--expect", "block"]].concat(), &[]);
    assert_eq!(status, wanted, "{text}");
    assert_has(&text, &[said]);
}

#[test]
fn one_row_asks_each_agent_about_its_own_files() {
    let project = guarded(&AGENTS, "exit 2");
    project.write(file("qwen-code"), settings("qwen-code", REFUSE, json!({})).to_string());
    let matrix = |allowing: &str| {
        let expect =
            format!("[{{ verdict = 'block' }}, {{ host = {allowing}, verdict = 'allow' }}]");
        let row = format!("settings = '{}'\nhost = {AGENTS:?}\nexpect = {expect}", file(AGENTS[0]));
        project.write("matrix.toml", format!("[[hook]]\nid = 'a'\ntool = 'shell'\n{row}\n"));
    };
    matrix("['codex', 'gemini-cli']");
    project.text(&["run"], 0);
    matrix("'codex'");
    assert_has(&project.text(&["run"], 1), &["gemini-cli"]);
}

#[test]
fn a_rows_identity_covers_the_local_settings() {
    let project = guarded(&["claude-code"], REFUSE);
    let row = "id = 'a'\nsettings = '.claude/settings.json'\ntool = 'shell'\nexpect = 'block'";
    project.write("matrix.toml", format!("[[hook]]\n{row}\n"));
    let hash = || project.cell(0)["hash"].as_str().unwrap().to_owned();
    let before = hash();
    project.write(".claude/settings.local.json", r#"{"env": {"A": "1"}}"#);
    assert_ne!(before, hash());
}

#[test]
fn a_fix_holds_on_every_agent_that_has_the_command() {
    let project = guarded(&AGENTS, "./quiet.sh | tee guard.log");
    project.script("quiet.sh", &GUARD.replace("echo refused >&2; ", ""));
    let args = [&DANGER[..], &["--expect", "block"]].concat();
    let (status, report) = ask(&project, &args);
    assert_eq!(status, 1);
    let fix = report["agents"][0]["handlers"][0]["fix"]["command"].as_str().unwrap();
    for agent in AGENTS {
        project.write(file(agent), settings(agent, fix, json!({})).to_string());
    }
    assert_eq!(ask(&project, &args).0, 0, "{fix}");
    assert_eq!(ask(&project, &["--tool", "shell", "--expect", "allow"]).0, 0, "{fix}");
}

#[rstest]
#[case::codex("codex", ["allow", "allow", "allow"], "block")]
#[case::gemini("gemini-cli", ["block", "allow", "allow"], "allow")]
#[case::copilot("copilot-cli", ["block", "block", "allow"], "allow")]
#[case::qwen("qwen-code", ["allow", "allow", "allow"], "allow")]
fn drills_follow_each_agents_rules(
    #[case] agent: &str,
    #[case] wanted: [&str; 3],
    #[case] hang: &str,
) {
    let project = guarded(&[agent], "./guard.sh");
    let drill = || ask(&project, &[&DANGER[..], &["--drill"]].concat()).1;
    let seen = |report: &Value| [0, 1, 2].map(|at| report["drills"][at]["verdict"].clone());
    let report = drill();
    assert_eq!(seen(&report), wanted, "{report:#}");
    let fix = report["handlers"][0]["drill_fix"].clone();
    // Copilot already blocks on all that an edit could change.
    if agent == "copilot-cli" {
        return assert_eq!(fix, Value::Null);
    }
    let command = fix["command"].as_str().unwrap().to_owned();
    project.write(file(agent), settings(agent, &command, fix).to_string());
    assert_eq!(seen(&drill()), ["block", "block", hang], "{command}");
}

#[rstest]
#[case::sh("sh gate.sh")]
#[test_with::executable(pwsh)]
#[case::pwsh("pwsh -NoProfile -File gate.ps1")]
fn the_gates_block_on_all_five(#[case] gate: &str) {
    let project = guarded(&AGENTS, &format!("{gate} ./checker"));
    for name in ["gate.sh", "gate.ps1"] {
        project.write(name, std::fs::read(source("scripts").join(name)).unwrap());
    }
    // Copilot would run Claude Code's hook as well.
    std::fs::remove_file(project.path(file("copilot-cli"))).unwrap();
    let hosts = AGENTS.iter().flat_map(|agent| ["--host", agent]);
    let args: Vec<_> = hosts.chain(DANGER).collect();
    let checkers = [
        ("echo '{\"decision\": \"deny\"}'", "allow"),
        ("if grep -q 'rm -rf'; then exit 1; fi", "block"),
        ("if grep -q 'rm -rf'; then echo '{}'; exit 1; fi", "block"),
    ];
    for (checker, wanted) in checkers {
        project.script("checker", &format!("#!/bin/sh\n{checker}\n"));
        assert_eq!(verdicts(&ask(&project, &args).1), [wanted; 5], "{checker}");
    }
}

#[test]
fn input_is_json_or_a_whole_payload() {
    let project = guarded(&["claude-code"], "cat >seen");
    let seen = |args: &[&str]| {
        assert_eq!(ask(&project, args).0, 0);
        serde_json::from_str::<Value>(&project.read("seen")).unwrap()
    };
    let fields =
        ["--input", "ids=[1]", "--input", "name=a b", "--input", r#"{"deep": {"a": null}}"#];
    let payload = seen(&[&["--tool", "mcp__db__drop"], &fields[..]].concat());
    assert_eq!(payload["tool_input"], json!({ "ids": [1], "name": "a b", "deep": { "a": null } }));
    assert_eq!(seen(&["--tool", "write", "--input", "content={}"])["tool_input"]["content"], "{}");

    let input = json!({ "command": "ls" });
    let saved = json!({ "tool_name": "Bash", "tool_input": input, "permission_mode": "plan", "cwd": "/gone" });
    project.write("payload.json", saved.to_string());
    let payload = seen(&["--input", "@payload.json"]);
    assert_eq!((&payload["tool_input"], &payload["permission_mode"]), (&input, &json!("plan")));
    assert_ne!(payload["cwd"], "/gone");

    project.write("payload.json", "[");
    let (status, text) = hook(&project, &["--input", "@payload.json"], &[]);
    assert_eq!(status, 2);
    assert_has(&text, &["payload.json does not hold a JSON object"]);
}

#[test]
fn a_write_becomes_each_agents_own_input() {
    let project = guarded(&["codex", "copilot-cli"], "cat >>seen; echo >>seen");
    ask(
        &project,
        &["--tool", "write", "--input", "file_path=a", "--input", "content={file_path}\nb"],
    );
    let seen = project.read("seen");
    let seen: Vec<Value> = seen.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let patch = "*** Begin Patch\n*** Add File: a\n+{file_path}\n+b\n*** End Patch\n";
    assert_eq!(seen[0]["tool_input"], json!({ "command": patch }));
    assert_eq!(
        seen[1]["toolArgs"],
        json!({ "path": project.path("a"), "file_text": "{file_path}\nb" })
    );
}

#[test]
fn a_callers_variable_is_named_and_its_secret_is_not_shown() {
    let project = guarded(&["claude-code"], "echo \"sh: 1: $MY_TOKEN: not found\" >&2; exit 127");
    let secret = "s3cr3t-value-0123456789";
    for format in ["human", "json"] {
        let args = [&DANGER[..], &["--format", format]].concat();
        let (_, text) = hook(&project, &args, &[("MY_TOKEN", secret)]);
        assert_has(&text, &["may rest on MY_TOKEN", "***"]);
        assert!(!text.contains(secret), "{text}");
    }
    assert!(!hook(&project, &DANGER, &[]).1.contains("may rest on"));
}

#[test_with::executable(pwsh)]
#[test]
fn rules_for_windows_are_marked_as_not_run() {
    let project = guarded(&["codex", "gemini-cli"], "sh guard.sh");
    let (_, report) = ask(&project, &[&DANGER[..], &["--without-git-bash"]].concat());
    assert_eq!(verdicts(&report), ["allow", "block"]);
    assert_has(&report["agents"][0]["notes"].to_string(), &["read from source, not run"]);
}

#[test]
fn a_guard_saved_with_crlf_blocks_by_accident() {
    let project = guarded(&["claude-code"], "bash crlf.sh");
    project.write("crlf.sh", "grep -q 'rm -rf' && exit 2\r\nexit 0\r\n");
    let (status, report) = ask(&project, &[&DANGER[..], &["--expect", "block"]].concat());
    assert_eq!((status, &report["accident"]), (1, &json!(true)), "{report:#}");
}

#[rstest]
#[case::by_a_pattern("for c in \"$(dirname \"$0\")\"/checks/*.sh; do \"$c\" || exit 2; done", 2)]
#[case::by_its_name("c=\"$(dirname \"$0\")/checks/a.sh\"; \"$c\" || exit 2", 0)]
fn a_script_that_a_variable_starts_is_drilled_or_named(#[case] text: &str, #[case] wanted: i32) {
    let project = Project::new();
    let command = "\"$CLAUDE_PROJECT_DIR\"/all.sh";
    let settings = settings("claude-code", command, json!({ "onFailure": "block" }));
    project.write(file("claude-code"), settings.to_string());
    project.script("checks/a.sh", GUARD);
    project.script("all.sh", &format!("#!/bin/sh\n{text}\n"));
    let args = [&DANGER[..], &["--drill", "--expect", "block"]].concat();
    let (status, text) = hook(&project, &args, &[]);
    assert_eq!(status, wanted, "{text}");
    assert_has(&text, &[if wanted == 0 { "a.sh crashes" } else { "$c in all.sh" }]);
}
