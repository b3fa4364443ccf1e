//! Claude Code's layout: events hold groups, and a group holds a matcher and handlers.

use std::path::Path;

use encoding_rs::{UTF_8, UTF_16BE};
use serde::Deserialize;
use serde_json::Value;

use super::{Defect, Flaw, Handler, Level, Loss, Settings, Source, claude_keys, claude_plugins};
use crate::agent::profile::{Agent, Feature};
use crate::error::nearest;

/// Keys that hold names of the user's choice, so that the agent looks for no guard in them.
#[rustfmt::skip]
const UNSEARCHED: [&str; 9] = [
    "enabledPlugins", "env", "extraKnownMarketplaces", "lspServers", "managedMcpServers",
    "mcpServers", "modelSettings", "pluginConfigs", "skillOverrides",
];

/// How deep the agent looks for a guard that is out of its place.
const SEARCH_DEPTH: usize = 3;

/// `Err` is why the agent ignores the whole file, which then leaves `settings` as it was.
pub fn add(settings: &mut Settings, agent: &Agent, source: &Source) -> Result<(), Defect> {
    let flaw = |defect| Flaw { file: source.name.clone(), defect, loss: Loss::Hooks };
    let (root, reader) = match read(agent, source) {
        Ok(read) => read,
        // The project's own guards are no less proven for it.
        Err(defect) if source.level.is_plugin() => {
            settings.flaws.push(flaw(Defect::Plugin(Box::new(defect))));
            return Ok(());
        }
        Err(defect) => return Err(defect),
    };
    settings.handlers.extend(reader.handlers);
    settings.flaws.extend(reader.dropped.into_iter().map(flaw));
    if source.level.is_plugin() {
        return Ok(());
    }
    settings.disabled = root["disableAllHooks"].as_bool().unwrap_or(settings.disabled);
    for (name, value) in root["env"].as_object().into_iter().flatten() {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        settings.env.insert(name.clone(), value);
    }
    Ok(())
}

/// What a file holds, or why the agent ignores it.
pub fn loaded(agent: &Agent, source: &Source) -> Result<Value, Defect> {
    read(agent, source).map(|(root, _)| root)
}

fn read<'a>(agent: &'a Agent, source: &Source) -> Result<(Value, Reader<'a>), Defect> {
    let root = parse(&source.bytes)?;
    let mut reader = Reader { agent, handlers: Vec::new(), dropped: Vec::new() };
    match source.level {
        Level::Project | Level::User => reader.settings(&root),
        // The agent forgives an administrator every wrong key outside the hooks.
        Level::Managed => reader.root(&root),
        _ if Path::new(&source.name).ends_with(claude_plugins::MANIFEST) => reader.manifest(&root),
        _ => reader.check("plugin_hooks", &root).and_then(|()| reader.root(&root)),
    }?;
    Ok((root, reader))
}

pub fn parse(bytes: &[u8]) -> Result<Value, Defect> {
    let (text, encoding, _) = UTF_8.decode(bytes);
    if encoding == UTF_16BE {
        return Err(Defect::BigEndian);
    }
    if text.trim().is_empty() {
        return Ok(Value::Object(serde_json::Map::new()));
    }
    serde_json::from_str(&text).map_err(|cause| Defect::Syntax(cause.to_string()))
}

struct Reader<'a> {
    agent: &'a Agent,
    handlers: Vec<Handler>,
    dropped: Vec<Defect>,
}

/// What counts as a guard that is out of its place.
#[derive(Clone, Copy, PartialEq)]
enum Sought {
    /// A key that is the event of a guard.
    Guards,
    /// That, or a group of handlers with no event.
    Groups,
}

impl Reader<'_> {
    fn settings(&mut self, root: &Value) -> Result<(), Defect> {
        match claude_keys::mismatch(self.agent, root) {
            Some(mismatch) => Err(Defect::Mismatch { place: String::new(), mismatch }),
            None => self.root(root),
        }
    }

    fn manifest(&mut self, root: &Value) -> Result<(), Defect> {
        self.check("manifest", root)?;
        if !self.agent.has(Feature::ForgivesManifestDetails) {
            self.check("manifest_details", root)?;
        }
        let mut inline = claude_plugins::declared(root).iter().filter(|own| own.is_object());
        inline.try_for_each(|hooks| self.hooks(hooks))
    }

    fn root(&mut self, root: &Value) -> Result<(), Defect> {
        self.refuse_stray(root, 0, Sought::Guards)?;
        let others = root.as_object().into_iter().flatten().filter(|(key, _)| *key != "hooks");
        for (key, value) in others {
            if self.agent.is_event(key) {
                self.dropped.push(Defect::EventOutsideHooks(key.clone()));
            }
            self.refuse_under(key, value, SEARCH_DEPTH, Sought::Groups)?;
        }
        root.get("hooks").map_or(Ok(()), |hooks| self.hooks(hooks))
    }

    fn hooks(&mut self, hooks: &Value) -> Result<(), Defect> {
        let events = hooks.as_object().ok_or(Defect::HooksNoObject)?;
        if self.is_group(hooks) {
            return Err(Defect::Stray("hooks".to_owned()));
        }
        events.iter().try_for_each(|(event, groups)| self.event(event, groups))
    }

    fn event(&mut self, event: &str, groups: &Value) -> Result<(), Defect> {
        if !self.agent.is_event(event) {
            let near = nearest(event, self.agent.events()).map(str::to_owned);
            self.dropped.push(Defect::UnknownEvent { name: event.to_owned(), near });
            let sought = if groups.is_array() { Sought::Guards } else { Sought::Groups };
            return self.refuse_stray(groups, SEARCH_DEPTH, sought);
        }
        match groups {
            Value::Null => Ok(()),
            Value::Array(groups) => {
                groups.iter().enumerate().try_for_each(|(at, group)| self.group(event, at, group))
            }
            _ => {
                self.refuse_stray(groups, SEARCH_DEPTH, Sought::Guards)?;
                self.drop(event, Defect::EventNoList(event.to_owned()))
            }
        }
    }

    fn group(&mut self, event: &str, index: usize, group: &Value) -> Result<(), Defect> {
        let place = format!("hooks.{event}[{index}]");
        self.refuse_stray(group, SEARCH_DEPTH, Sought::Guards)?;
        if let Some(defect) = self.mismatch("group", &place, group) {
            return self.drop(event, defect);
        }
        for (index, handler) in group["hooks"].as_array().into_iter().flatten().enumerate() {
            let place = format!("{place}.hooks[{index}]");
            let kind = handler["type"].as_str().unwrap_or_default();
            let mut schemas = vec!["handler", kind];
            let fails_closed = match kind {
                "command" | "http" => self.agent.has(Feature::OnFailure),
                "mcp_tool" => self.agent.has(Feature::McpOnFailure),
                _ => false,
            };
            if fails_closed {
                schemas.push("on_failure");
            }
            match schemas.iter().find_map(|schema| self.mismatch(schema, &place, handler)) {
                Some(defect) => self.drop(event, defect)?,
                None => self.handlers.push(Handler {
                    event: event.to_owned(),
                    matcher: group["matcher"].as_str().map(str::to_owned),
                    // Only another kind of handler can have keys of the wrong kind left.
                    ..Handler::deserialize(handler)
                        .unwrap_or(Handler { kind: kind.to_owned(), ..Handler::default() })
                }),
            }
        }
        Ok(())
    }

    fn mismatch(&self, schema: &str, place: &str, value: &Value) -> Option<Defect> {
        let mismatch = self.agent.schema.get(schema)?.mismatch(value)?;
        Some(Defect::Mismatch { place: place.to_owned(), mismatch })
    }

    fn check(&self, schema: &str, root: &Value) -> Result<(), Defect> {
        self.mismatch(schema, "", root).map_or(Ok(()), Err)
    }

    fn drop(&mut self, event: &str, defect: Defect) -> Result<(), Defect> {
        if self.agent.is_guard(event) {
            return Err(defect);
        }
        self.dropped.push(defect);
        Ok(())
    }

    /// The agent will not load a file in which a guard seems to be in the wrong place.
    fn refuse_stray(&self, value: &Value, depth: usize, sought: Sought) -> Result<(), Defect> {
        let fields = || value.as_object().into_iter().flatten();
        let is_filled =
            |own: &Value| !own.is_null() && own.as_array().is_none_or(|a| !a.is_empty());
        if let Some((key, _)) = fields().find(|own| self.agent.is_guard(own.0) && is_filled(own.1))
        {
            return Err(Defect::Stray(key.clone()));
        }
        if sought == Sought::Groups && self.is_group(value) {
            return Err(Defect::Stray("hooks".to_owned()));
        }
        let Some(depth) = depth.checked_sub(1) else { return Ok(()) };
        let mut items = value.as_array().into_iter().flatten();
        items.try_for_each(|item| self.refuse_stray(item, depth, sought))?;
        fields().try_for_each(|(key, value)| self.refuse_under(key, value, depth, sought))
    }

    fn refuse_under(
        &self,
        key: &str,
        value: &Value,
        depth: usize,
        sought: Sought,
    ) -> Result<(), Defect> {
        if UNSEARCHED.contains(&key) {
            return Ok(());
        }
        let sought = if self.agent.is_event(key) { Sought::Guards } else { sought };
        self.refuse_stray(value, depth, sought)
    }

    fn is_group(&self, value: &Value) -> bool {
        let has_matcher = value.get("matcher").is_some();
        let mut keys = value.as_object().into_iter().flat_map(|fields| fields.keys());
        if !has_matcher && keys.any(|key| self.agent.is_event(key)) {
            return false;
        }
        match &value["hooks"] {
            Value::Array(handlers) => !handlers.is_empty(),
            hooks => hooks.is_object() && (has_matcher || hooks["type"].is_string()),
        }
    }
}
