//! Codex's layout: Claude Code's nesting, in JSON or TOML, where any wrong type voids the file.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::codex_choices::Choices;
use super::{Defect, Fatal, Handler, Quirk, Settings, Source, known_events};
use crate::agent::profile::Agent;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HooksFile {
    #[serde(rename = "description")]
    _description: Option<String>,
    #[serde(default, rename = "hooks")]
    _hooks: Map<String, Value>,
}

#[derive(Deserialize)]
struct Group {
    matcher: Option<String>,
    #[serde(default)]
    hooks: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Entry {
    Command(Command),
    McpTool(IgnoredAny),
    Prompt(IgnoredAny),
    Agent(IgnoredAny),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Command {
    command: String,
    #[serde(alias = "command_windows")]
    command_windows: Option<String>,
    timeout: Option<u32>,
    #[serde(default, rename = "async")]
    background: bool,
    #[serde(rename = "statusMessage")]
    _status_message: Option<String>,
    on_failure: Option<OnFailure>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum OnFailure {
    Continue,
    Block,
}

pub fn add(settings: &mut Settings, agent: &Agent, source: &Source) -> Result<(), Defect> {
    let choices = Choices::find(settings, agent, source);
    if let Some(choices) = choices.as_ref().filter(|own| own.distrusts(source)) {
        return Err(Quirk::Untrusted(choices.file.clone()).into());
    }
    let added = read(settings, agent, source, choices.as_ref());
    match added {
        Err(defect) if source.is_toml() => settings.fatal = Some(Fatal::no_start(source, defect)),
        added => return added,
    }
    Ok(())
}

fn read(
    settings: &mut Settings,
    agent: &Agent,
    source: &Source,
    choices: Option<&Choices>,
) -> Result<(), Defect> {
    let root = super::parse(agent, source)?;
    if source.is_toml() {
        settings.read_switch(agent, source, &root);
    } else {
        HooksFile::deserialize(&root).map_err(|cause| shape("the top level", &cause))?;
    }
    let mut handlers = Vec::new();
    for (event, groups) in known_events(settings, agent, source, &root) {
        let groups = Vec::<Group>::deserialize(groups);
        let groups = groups.map_err(|cause| shape(&format!("hooks.{event}"), &cause))?;
        let choices = choices.filter(|_| event == agent.before_tool());
        for (outer, Group { matcher, hooks }) in groups.into_iter().enumerate() {
            for (inner, entry) in hooks.into_iter().enumerate() {
                if let Some(choices) = choices.filter(|own| own.turns_off(source, outer, inner)) {
                    let place = format!("hooks.{event}[{outer}].hooks[{inner}]");
                    let cause = format!("{} turns it off", choices.file);
                    settings.drop(source, Quirk::dropped(&place, &cause));
                } else if let Some(own) = handler(entry) {
                    handlers.push(Handler {
                        event: event.clone(),
                        matcher: matcher.clone(),
                        ..own
                    });
                }
            }
        }
    }
    settings.handlers.extend(handlers);
    Ok(())
}

/// `None` for what Codex accepts and then skips.
fn handler(entry: Entry) -> Option<Handler> {
    let entry = match entry {
        Entry::Command(entry) if !entry.command.trim().is_empty() => entry,
        Entry::McpTool(_) => {
            return Some(Handler { kind: "mcp_tool".into(), ..Handler::default() });
        }
        Entry::Command(_) | Entry::Prompt(_) | Entry::Agent(_) => return None,
    };
    Some(Handler {
        kind: "command".into(),
        command: entry.command,
        windows: entry.command_windows,
        timeout: entry.timeout.map(|seconds| seconds.max(1).into()),
        background: entry.background,
        on_failure: entry.on_failure.map(|choice| match choice {
            OnFailure::Continue => "continue".into(),
            OnFailure::Block => "block".into(),
        }),
        ..Handler::default()
    })
}

fn shape(place: &str, cause: &serde_json::Error) -> Defect {
    Quirk::Shape { place: place.to_owned(), cause: cause.to_string() }.into()
}
