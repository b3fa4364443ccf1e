//! The table of verdicts, with no process. `tests/agents.rs` checks it against the real builds.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use super::*;
use crate::outcome::Verdict::{Allow, Ask, Block, Unknown};
use crate::process::capture::{Captured, KEPT};

/// A run is its traits, each a word: how it ended, the event, the version, and the rest.
fn decision(traits: &str, stdout: &str) -> Decision {
    let has = |word: &str| traits.split(' ').any(|own| own == word);
    let version = traits.split(' ').find(|word| word.starts_with("2.1.")).unwrap_or("2.1.358");
    let agent = Agent::load(&format!("claude-code@{version}").parse().unwrap());
    let name = agent.events().find(|name| has(name)).unwrap_or("PreToolUse");
    let tool = agent.has_tool(name).then_some("Write");
    let input =
        BTreeMap::from_iter(has("managed").then(|| ("source".into(), "policy_settings".into())));
    let event = Event::new(&agent, Some(name), tool, &input).unwrap();
    let handler = Handler {
        on_failure: has("closed").then(|| "block".into()),
        async_rewake: has("rewake"),
        ..Handler::default()
    };
    let captured = |text: &str| {
        let mut captured = Captured::default();
        captured.write_all(text.as_bytes()).unwrap();
        captured
    };
    let code = traits.split(' ').find_map(|word| word.parse().ok());
    let finished = Finished {
        outcome: code.map_or(Outcome::TimedOut, |code| Outcome::Exit(Code(code))),
        stdout: captured(stdout),
        stderr: captured(if has("enoent") { "x: No such file or directory" } else { "" }),
        left_open: has("open"),
    };
    let ending = match has("refused") {
        true => Ending::Refused(Refusal::NotExecutable("guard".into())),
        false => Ending::Finished(finished),
    };
    let form = if has("no-git") { Form::PowerShellAlone } else { Form::Posix };
    decide(&agent, &event, &handler, form, &ending)
}

#[test]
fn each_ending_has_its_verdict_and_each_rule_its_row() {
    let own = |event: &str, fields: &str| {
        format!(r#"{{"hookSpecificOutput": {{"hookEventName": "{event}", {fields}}}}}"#)
    };
    let says = |word: &str| own("PreToolUse", &format!(r#""permissionDecision": "{word}""#));
    let updates = |input: &str| own("PreToolUse", &format!(r#""updatedInput": {input}"#));
    let answers =
        |word: &str| own("PermissionRequest", &format!(r#""decision": {{"behavior": "{word}"}}"#));
    let beside = r#"{"decision": "block", "hookSpecificOutput": {"hookEventName": "Stop"}}"#;
    let rows: &[(&str, &str, Verdict, &str)] = &[
        ("0", "", Allow, "only exit 2 blocks"),
        ("1", "", Allow, "only exit 2 blocks"),
        ("2", &says("allow"), Block, "exit 2 blocks"),
        ("1 closed", &says("allow"), Block, "`onFailure` is"),
        ("1 closed 2.1.294", "", Allow, "only exit 2"),
        ("1 closed Stop", "", Allow, "only exit 2"),
        ("-196608 closed", "", Allow, "only exit 2"),
        ("1 no-git 2.1.298", "", Allow, "only exit 2"),
        ("1 no-git 2.1.299", "", Block, "without Git Bash"),
        ("timeout", &says("deny"), Allow, "a timeout"),
        ("timeout closed", "", Block, "`onFailure` is"),
        ("refused", "", Allow, "could not start"),
        ("refused closed", "", Block, "`onFailure` is"),
        ("2 open 2.1.284", "", Unknown, "this version waits"),
        ("2", "{\"async\": true}\n", Allow, "background"),
        ("2 Stop enoent", "", Allow, "missing file"),
        ("2 Stop enoent", "why", Block, "exit 2 blocks"),
        ("2 PostToolUse", "", Allow, "nothing can block"),
        ("2 rewake", "", Unknown, "asyncRewake"),
        ("0", &format!("{{{}}}", " ".repeat(3 * KEPT)), Unknown, "longer"),
        ("0", "{oops}", Allow, "does not parse"),
        ("0 closed", r#"{"decision": "deny"}"#, Block, "`onFailure` is"),
        ("0", beside, Block, "its JSON blocks"),
        ("0 2.1.330", beside, Unknown, "read differently"),
        ("0 2.1.309", beside, Allow, "names the event Stop"),
        ("1", r#"{"decision": "block"}"#, Block, "its JSON blocks"),
        ("0", &says("deny"), Block, "denies"),
        ("0", &says("defer"), Unknown, "defers"),
        ("0", &says("ask"), Ask, "asks"),
        ("0", &says("allow"), Allow, "allows"),
        ("0", r#"{"decision": "approve"}"#, Allow, "allows"),
        ("0 open", &says("allow"), Block, "does not count"),
        ("0 open", r#"{"decision": "approve"}"#, Block, "does not count"),
        ("0 UserPromptSubmit", r#"{"continue": false}"#, Block, "ends the run"),
        ("0", r#"{"continue": false}"#, Allow, "only afterwards"),
        ("0 Stop", &own("Stop", r#""additionalContext": "go on""#), Block, "more to read"),
        ("0", &updates(r#"{"content": ""}"#), Block, "lacks a field"),
        ("0", &updates(r#"{"content": "", "file_path": "a"}"#), Allow, "changes the input"),
        ("0", &updates(r#"{"content": "", "file_path": "a", "b": 1}"#), Unknown, "cannot tell"),
        ("0", "{}", Allow, "does not block"),
        ("2 ConfigChange", "", Block, "exit 2 blocks"),
        ("2 ConfigChange managed", "", Allow, "managed settings"),
        ("1 WorktreeRemove", "", Block, "every failure"),
        ("0 WorktreeRemove", "", Allow, "succeeded"),
        ("0 WorktreeCreate", "", Block, "no folder"),
        ("0 WorktreeCreate", "made it\n/tmp/a\n", Allow, "a folder"),
        ("0 WorktreeCreate", "/tmp/../a", Unknown, "no plain absolute path"),
        ("timeout PreModelSwitch", "", Block, "a timeout blocks"),
        ("2 PermissionRequest", "", Ask, "answers the request"),
        ("timeout PermissionRequest", "", Ask, "a timeout"),
        ("0 PermissionRequest", &format!("{{{}}}", " ".repeat(3 * KEPT)), Unknown, "longer"),
        ("2 PermissionRequest", &answers("allow"), Allow, "allows"),
        ("0 PermissionRequest", &answers("deny"), Block, "denies"),
        ("0 TaskCreated", &own("TaskCreated", r#""a": 1"#), Allow, "takes no"),
        ("0 TeammateIdle", r#"{"decision": "block"}"#, Unknown, "does not say"),
        ("0 Elicitation 2.1.281", r#"{"decision": "block"}"#, Allow, "ignores `decision`"),
        ("0 Elicitation", &own("Elicitation", r#""action": "decline""#), Block, "declines"),
        ("0 Elicitation", &own("Elicitation", r#""action": "cancel""#), Block, "cancels"),
        ("0", &format!("hello\n{}", says("deny")), Allow, "lost in other text"),
        ("0", r#"{"permissionDecision": "deny"}"#, Allow, "counts only inside"),
    ];
    let mut used = BTreeSet::new();
    for &(traits, stdout, verdict, reason) in rows {
        let decision = decision(traits, stdout);
        assert_eq!(decision.verdict, verdict, "{traits}: {decision:?}");
        assert!(decision.reason.to_string().contains(reason), "{traits}: {decision:?}");
        if let Reason::Rule { id, .. } = decision.reason {
            used.insert(id);
        }
    }
    for rule in Agent::load(&Default::default()).verdict {
        assert!(rule.why.is_none() || used.contains(&rule.id), "no row shows {}", rule.id);
    }
}
