use proptest::prelude::*;
use rstest::rstest;
use serde_json::json;

use super::super::recipe::RECIPES;
use super::{Filter, Filtered, Hindrances};
use crate::file::{MIB, Saved};

fn filtered(agent: &str, path: &str, bytes: &[u8]) -> Option<Filtered> {
    let recipe = &RECIPES[agent];
    let filter = Filter {
        hindrances: Hindrances::Renamed,
        rules: recipe.rules_for(path).unwrap(),
        own_variables: &recipe.own_variables,
        event: "PreToolUse",
        replay: None,
        url: "http://loopback",
        is_void: &|text| text.contains("void"),
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let file = Saved::read(file.path(), MIB).unwrap();
    if path.ends_with(".toml") { filter.toml(&file) } else { filter.json(&file) }
}

fn for_claude(text: &str) -> Option<String> {
    let filtered = filtered("claude-code", ".claude/settings.json", text.as_bytes())?;
    Some(String::from_utf8(filtered.bytes).unwrap())
}

#[rstest]
#[case::wrong_type(r#"{"showTurnDuration": "false"}"#)]
#[case::blemishes("\u{feff}// 주석\r\n{'verbose': true, a: 1,}")]
#[case::own_event(r#"{"hooks": {"PreToolUse": [{"hooks": [{"command": "./guard a"}]}]}}"#)]
#[case::void_key(r#"{"enabledPlugins": {"a": "void"}}"#)]
#[case::plain_variable(r#"{"env": {"RULES": "/etc/my rules"}}"#)]
#[case::empty("")]
fn stays_as_it_is(#[case] text: &str) {
    assert_eq!(for_claude(text).as_deref(), Some(text));
}

#[rstest]
#[case::program(
    r#"{"statusLine": {"type": "command", "command": "prog"}}"#,
    r#"{"statusLine": {"type": "command", "command": "exit 0"}}"#
)]
#[case::behind_a_comment("//\r\n{\"new\": \"./é\",}", "//\r\n{\"new\": \"exit 0\",}")]
#[case::address(r#"{"new": ["https://x/"]}"#, r#"{"new": ["http://loopback"]}"#)]
#[case::escaped_key(
    r#"{"\u0061piKeyHelper": "prog"}"#,
    r#"{"withheld_\u0061piKeyHelper": "exit 0"}"#
)]
#[case::twice(
    r#"{"model": "a", "model": "b"}"#,
    r#"{"withheld_model": "a", "withheld_model": "b"}"#
)]
#[case::variable(r#"{"env": {"https_proxy": "x"}}"#, r#"{"env": {"withheld_https_proxy": "x"}}"#)]
#[case::other_event(
    r#"{"hooks": {"Stop": [{"matcher": "a|b", "hooks": [{"command": "rm", "args": ["x"]}]}]}}"#,
    r#"{"hooks": {"Stop": [{"matcher": "a|b", "hooks": [{"command": "exit 0", "withheld_args": ["exit 0"]}]}]}}"#
)]
fn is_made_harmless(#[case] text: &str, #[case] handed: &str) {
    assert_eq!(for_claude(text).as_deref(), Some(handed));
}

#[test]
fn what_cannot_be_parsed_is_not_handed_over() {
    assert_eq!(for_claude(r#"{"apiKeyHelper": "prog""#), None);
    assert!(filtered("codex", ".codex/config.toml", b"notify = ").is_none());
}

#[test]
fn toml_keeps_only_what_bears_on_hooks() {
    let text = b"notify = ['a b']\n[features]\nhooks = false\nplugins = true\n";
    let filtered = filtered("codex", ".codex/config.toml", text).unwrap();
    assert_eq!(
        toml::from_slice::<serde_json::Value>(&filtered.bytes).unwrap(),
        json!({ "withheld_notify": ["exit 0"], "features": { "hooks": false, "withheld_plugins": true } })
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_command_of_another_key_is_left(key in "k\\PC{0,8}", command in "\\PC{0,12}") {
        let text = json!({ &key: { "command": format!("x{command}") } }).to_string();
        let handed: serde_json::Value = serde_json::from_str(&for_claude(&text).unwrap()).unwrap();
        prop_assert_eq!(handed, json!({ &key: { "command": "exit 0" } }));
    }
}
