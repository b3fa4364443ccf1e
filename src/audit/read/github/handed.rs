//! Shell text that a step hands to an action, whose launch only that action knows.

use super::super::Read;
use super::super::yaml::Node;
use crate::text::shorten;

const INPUTS: [&str; 7] =
    ["run", "command", "commands", "cmd", "script", "inlinescript", "prepare"];

pub fn list(step: &Node, read: &mut Read) {
    let Some(uses) = step.str_at("uses") else { return };
    let action = uses.split('@').next().unwrap_or(uses);
    // Its script is JavaScript.
    if action.eq_ignore_ascii_case("actions/github-script") {
        return;
    }
    for (key, value) in step.get("with").into_iter().flat_map(Node::entries) {
        // One bare word is a subcommand or a switch, and has no status to lose.
        let is_word = |text: &str| text.trim().chars().all(|c| c.is_alphanumeric() || c == '-');
        if INPUTS.contains(&&*key.to_lowercase()) && !value.str().is_none_or(is_word) {
            let action = shorten(action, 60);
            read.skip(value.spot().clone(), format!("how {action} runs its `{key}:` is not known"));
        }
    }
}
