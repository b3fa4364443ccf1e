//! Hooks in a file that their agent does not read, and the manual's example of each agent's file.

use rstest::rstest;
use serde_json::json;

use super::{AGENTS, ask, expect_block, file, guarded, hook, settings};
use crate::project::{assert_has, source};

#[rstest]
#[case("codex", ".codex/settings.json", true)]
#[case("claude-code", ".claude/setting.json", true)]
#[case("claude-code", "settings.json", true)]
#[case("claude-code", ".claude/settings.json", false)]
#[case("claude-code", ".claude/settings.local.json", false)]
#[case("claude-code", "etc/managed-settings.json", false)]
#[case("copilot-cli", ".github/hooks/any.json", false)]
fn a_named_file_that_the_agent_never_reads_gets_a_note(
    #[case] agent: &str,
    #[case] path: &str,
    #[case] is_unread: bool,
) {
    let project = guarded(&[], "");
    project.write(path, settings(agent, "sh guard.sh", json!({})).to_string());
    let (status, asked) = expect_block(&project, &["--settings", path]);
    assert_eq!(status, 0, "{asked}");
    for text in [asked, hook(&project, &["--settings", path], &[]).1] {
        assert_eq!(
            text.matches(&format!("never reads {path}")).count(),
            usize::from(is_unread),
            "{text}"
        );
    }
}

#[rstest]
#[case(".codex/settings.json", 2)]
#[case(".gemini/hooks.json", 2)]
#[case(".github/hooks.json", 2)]
#[case(".claude/hooks.json", 0)]
fn hooks_in_a_misnamed_file_are_not_passed_over(#[case] path: &str, #[case] status: i32) {
    let project = guarded(&["claude-code"], "sh guard.sh");
    project.write(path, project.read(file("claude-code")));
    let (own, text) = expect_block(&project, &[]);
    assert_has(&text, &[path, "never reads"]);
    assert_eq!(own, status);
    assert_eq!(expect_block(&project, &["--host", "claude-code"]).0, 0);
}

#[rstest]
#[case("\"$CLAUDE_PROJECT_DIR\"/guard.sh", "codex", true)]
#[case("\"$GEMINI_PROJECT_DIR\"/guard.sh", "claude-code", true)]
#[case("\"${CLAUDE_PROJECT_DIR:-.}\"/guard.sh", "codex", false)]
#[case("\"$CLAUDE_PROJECT_DIR\"/guard.sh", "copilot-cli", false)]
fn another_agents_variable_is_a_finding(
    #[case] command: &str,
    #[case] agent: &str,
    #[case] is_found: bool,
) {
    let (_, listing) = ask(&guarded(&[agent], command), &[]);
    assert_eq!(listing.to_string().contains("another-agents-variable"), is_found, "{listing:#}");
}

#[test_with::executable(git)]
#[test]
fn each_file_of_the_manual_blocks() {
    let page = std::fs::read_to_string(source("docs/agents.md")).unwrap();
    for agent in &AGENTS[1..] {
        let project = guarded(&[], "");
        let (_, rest) = page.split_once(&format!("`{}`:\n\n```json\n", file(agent))).expect(agent);
        project.write(file(agent), rest.split("```").next().unwrap());
        assert!(project.program("git").args(["init", "-q"]).status().unwrap().success());
        let (status, text) = expect_block(&project, &["--harmless", "command=ls"]);
        assert!(status == 0 && text.contains(agent) && !text.contains("finding"), "{text}");
    }
}
