//! What each event makes of a hook's exit code and of each key of its JSON.

use rstest::rstest;
use serde_json::json;

use super::build::{hooks, offline, session, write};
use crate::project::Project;

/// An event, a hook, and the verdict. A hook that starts with `{` is JSON to print, in which `OWN`
/// opens the event's own object. After `!`, it has `"onFailure": "block"`.
#[rustfmt::skip]
const ROWS: &[(&str, &str, &str)] = &[
    ("PreToolUse", r#"{OWN, "permissionDecision": "deny"}, "terminalSequence": "x"}"#, "block"),
    ("PreToolUse", r#"{OWN, "permissionDecision": "deny"}, "terminalSequence": 5}"#, "allow"),
    ("PreToolUse", r#"{OWN, "permissionDecision": "deny"}, "suppressOutput": "no"}"#, "allow"),
    ("PreToolUse", r#"{OWN, "permissionDecision": "deny"}, "systemMessage": null}"#, "allow"),
    ("PreToolUse", r#"{OWN, "permissionDecision": "deny", "additionalContext": []}}"#, "allow"),
    ("PreToolUse", r#"{OWN, "permissionDecision": "deny", "sessionTitle": 1, "permissionDisplay": 1}}"#, "block"),
    ("UserPromptSubmit", r#"{OWN, "permissionDecision": 1}, "decision": "block"}"#, "block"),
    ("UserPromptSubmit", r#"{OWN, "sessionTitle": 1}, "decision": "block"}"#, "allow"),
    ("UserPromptSubmit", r#"{OWN, "suppressOriginalPrompt": 1}, "decision": "block"}"#, "allow"),
    ("PermissionRequest", "exit 0", "ask"),
    ("PermissionRequest", "exit 2", "ask"),
    ("PermissionRequest", r#"{"decision": "block"}"#, "ask"),
    ("PermissionRequest", r#"{OWN, "permissionDecision": "deny"}}"#, "ask"),
    ("PermissionRequest", r#"{OWN, "decision": {"behavior": "deny", "message": "no"}}}"#, "block"),
    ("PermissionRequest", r#"{OWN, "decision": {"behavior": "deny", "interrupt": 1}}}"#, "ask"),
    ("PermissionRequest", r#"{OWN, "decision": {"behavior": "allow"}}}; exit 2"#, "allow"),
    ("PermissionRequest", r#"!{OWN, "decision": {"behavior": "allow"}}}; exit 1"#, "block"),
    ("PermissionRequest", "!exit 2", "ask"),
    ("SubagentStop", "exit 1", "allow"),
    ("SubagentStop", "exit 2", "block"),
    ("SubagentStop", "sh ./none.sh", "allow"),
    ("SubagentStop", r#"{OWN, "additionalContext": "more"}}"#, "block"),
    ("SubagentStop", r#"{"decision": "block", "reason": "no", "continue": false}"#, "allow"),
    ("UserPromptExpansion", "exit 1", "allow"),
    ("UserPromptExpansion", "exit 2", "block"),
    ("UserPromptExpansion", r#"{"continue": false}"#, "block"),
    ("PostToolBatch", "exit 1", "allow"),
    ("PostToolBatch", "!exit 1", "block"),
    ("PostToolBatch", r#"{"decision": "block"}"#, "block"),
    ("TaskCreated", "exit 2", "block"),
    ("TaskCreated", r#"{OWN}, "decision": "block"}"#, "allow"),
    ("TaskCompleted", "!exit 1", "allow"),
    ("TaskCompleted", r#"{"decision": "block", "reason": "no"}"#, "block"),
    ("PreCompact", "exit 2", "block"),
    ("PreCompact", r#"{"continue": false}"#, "allow"),
    ("PreModelSwitch", "exit 1", "allow"),
    ("PreModelSwitch", r#"{OWN, "permissionDecision": "deny"}}"#, "block"),
    ("WorktreeCreate", "mkdir -p ../tree; cd ../tree; pwd", "allow"),
    ("WorktreeCreate", "mkdir -p ../tree; cd ../tree; pwd; exit 1", "block"),
    ("WorktreeCreate", "exit 0", "block"),
];

/// The rows that this version can take, for which `verdict` gives another.
fn wrong(version: &str, verdict: impl Fn(&Project, &str) -> String) -> Vec<String> {
    let mut wrong = Vec::new();
    for (event, hook, expected) in ROWS {
        let own = format!(r#""hookSpecificOutput": {{"hookEventName": "{event}""#);
        let text = hook.trim_start_matches('!').replace("OWN", &own);
        let (json, rest) = text.split_at(text.rfind('}').map_or(0, |at| at + 1));
        let print = if json.is_empty() { String::new() } else { format!("echo '{json}'") };
        let mut settings = hooks(event, &[&format!("touch ran; {print}{rest}")]);
        if hook.starts_with('!') {
            if version < "2.1.295" {
                continue;
            }
            settings["hooks"][event][0]["hooks"][0]["onFailure"] = "block".into();
        }
        let project = Project::new();
        project.write(".claude/settings.json", settings.to_string());
        project.write(".claude/commands/hello.md", "Say hello.");
        let found = verdict(&project, event);
        if found != *expected || !project.path("ran").exists() {
            wrong.push(format!("{event} {hook}: {found}"));
        }
    }
    wrong
}

#[rstest]
fn hook_says_what_the_builds_did(#[values("2.1.281", "2.1.358")] version: &str) {
    let verdict = |project: &Project, event: &str| {
        let has_tool = matches!(event, "PreToolUse" | "PermissionRequest");
        let args = ["--event", event, "--tool=Write"];
        let report = offline(project, version, &args[..2 + usize::from(has_tool)]);
        report["verdict"].as_str().unwrap().to_owned()
    };
    assert_eq!(wrong(version, verdict), [""; 0]);
}

#[rstest]
#[ignore = "tools/test-agents runs it"]
#[case("2.1.281")]
#[ignore = "tools/test-agents runs it"]
#[case("2.1.303")]
#[ignore = "tools/test-agents runs it"]
#[case("2.1.309")]
#[test_with::env(EXITPROOF_HOSTS)]
#[case("2.1.358")]
fn the_build_still_does(#[case] version: &str) {
    assert_eq!(wrong(version, |project, event| raise(project, version, event).into()), [""; 0]);
}

/// Makes the build raise `event`, and gives what came of it.
fn raise(project: &Project, version: &str, event: &str) -> &'static str {
    let run = |args: &[&str], prompts: &[&str], calls: &[_]| {
        session(project, version, args, prompts, calls)
    };
    let edits = ["--permission-mode=acceptEdits"];
    let write = [write(project, "out.txt")];
    let create = ("TaskCreate", json!({ "subject": "s", "description": "d" }));
    let complete = ("TaskUpdate", json!({ "taskId": "1", "status": "completed" }));
    let delegate = json!({
        "description": "d", "prompt": "p", "subagent_type": "general-purpose", "run_in_background": false,
    });
    let goes_ahead = match event {
        "PreToolUse" | "UserPromptSubmit" | "UserPromptExpansion" => {
            run(&edits, &["/hello"], &write);
            project.path("out.txt").exists()
        }
        "PermissionRequest" => {
            let said = run(&["--permission-mode=default"], &["go"], &write).said;
            if said.contains("Claude requested permissions") {
                return "ask";
            }
            project.path("out.txt").exists()
        }
        "SubagentStop" => run(&edits, &["go"], &[("Agent", delegate)]).turns == 3,
        "PostToolBatch" => run(&edits, &["go"], &write).turns == 2,
        "TaskCreated" => run(&edits, &["go"], &[create]).said.contains("created successfully"),
        "TaskCompleted" => run(&edits, &["go"], &[create, complete]).said.contains("Updated task"),
        "PreCompact" => run(&[], &["go", "/compact"], &[]).said.contains("compact_boundary"),
        "PreModelSwitch" => run(&[], &["/model haiku"], &[]).said.contains("Set model to"),
        "WorktreeCreate" => run(&["--worktree=tree"], &["go"], &[]).turns == 1,
        _ => panic!("nothing raises {event}"),
    };
    if goes_ahead { "allow" } else { "block" }
}

#[rstest]
#[case::none_is_set(&[], "ask")]
#[case::one_answers(&["allow", "neither"], "allow")]
#[case::the_quickest_decides(&["allow", "deny"], "unknown")]
fn a_request_gets_the_first_answer(#[case] answers: &[&str], #[case] verdict: &str) {
    let prints = |word| {
        let own = json!({ "hookEventName": "PermissionRequest", "decision": { "behavior": word } });
        format!("echo '{}'", json!({ "hookSpecificOutput": own }))
    };
    let commands: Vec<_> = answers.iter().map(prints).collect();
    let commands: Vec<_> = commands.iter().map(String::as_str).collect();
    let project = Project::new();
    project.write(".claude/settings.json", hooks("PermissionRequest", &commands).to_string());
    let args = ["--event=PermissionRequest", "--tool=Write"];
    assert_eq!(offline(&project, "2.1.358", &args)["verdict"], verdict);
}
