//! The keys by which one of Claude Code's files switches off the hooks of others.

use serde_json::Value;

use super::{Defect, Flaw, Level, Loss, Settings, Source, claude};
use crate::agent::profile::{Agent, Feature, Truth};

const DISABLE: &str = "disableAllHooks";
const MANAGED_ONLY: &str = "allowManagedHooksOnly";
const PLUGINS_ONLY: &str = "strictPluginOnlyCustomization";

const MANAGED: &[Level] = &[Level::Managed, Level::ManagedPlugin];

/// A key that is set, and the levels whose hooks still run.
struct Switch<'a> {
    source: &'a Source,
    key: &'static str,
    spares: &'static [Level],
}

/// Takes away the handlers that do not run, once every file has been added.
pub fn apply(settings: &mut Settings, agent: &Agent) {
    let Settings { files, handlers, flaws, disabled, .. } = settings;
    *disabled = false;
    let Some(Switch { source, key, spares }) = strictest(agent, files) else { return };
    let is_spared =
        |file: &str| files.iter().any(|own| own.name == file && spares.contains(&own.level));
    let count = handlers.iter().filter(|handler| !is_spared(&handler.file)).count();
    if count == handlers.len() && source.level == Level::Project {
        *disabled = true;
    } else if count > 0 {
        handlers.retain(|handler| is_spared(&handler.file));
        let defect = Defect::SwitchedOff { key, count };
        flaws.push(Flaw { file: source.name.clone(), defect, loss: Loss::Hooks });
    }
}

fn strictest<'a>(agent: &Agent, files: &'a [Source]) -> Option<Switch<'a>> {
    let settings = files.iter().filter(|source| !source.level.is_plugin());
    let roots: Vec<_> =
        settings.filter_map(|own| Some((own, claude::loaded(agent, own).ok()?))).collect();
    let managed = |key, is_on: fn(&Value) -> bool, spares| {
        let mut own = roots.iter().filter(|(source, _)| source.level == Level::Managed);
        let (source, root) = own.rfind(|(_, root)| !root[key].is_null())?;
        is_on(&root[key]).then_some(Switch { source, key, spares })
    };
    // A restriction that the agent cannot read is taken to be on.
    let restricts = |value: &Value| value != false && value != "false";
    let locks_hooks = |value: &Value| match value.as_array() {
        Some(parts) => parts.iter().any(|part| part == "hooks"),
        None => value != false && value != "false",
    };
    managed(DISABLE, |value| value == true, &[])
        .or_else(|| managed(MANAGED_ONLY, restricts, MANAGED))
        .or_else(|| disabling(agent, &roots))
        .or_else(|| {
            let spared = &[Level::Managed, Level::ManagedPlugin, Level::Plugin];
            managed(PLUGINS_ONLY, locks_hooks, spared)
        })
}

/// The file whose `disableAllHooks` is true and stands.
fn disabling<'a>(agent: &Agent, roots: &[(&'a Source, Value)]) -> Option<Switch<'a>> {
    let is_overruled = |(source, root): &&(&Source, Value)| {
        root[DISABLE] == false
            && source.level == Level::Project
            && !source.name.ends_with(".local.json")
            && agent.support(Feature::SharedFileCannotEnableHooks) != Truth::No
    };
    let mut choices = roots.iter().filter(|own| own.1[DISABLE].is_boolean() && !is_overruled(own));
    let (source, root) = choices.next_back()?;
    (root[DISABLE] == true).then_some(Switch { source, key: DISABLE, spares: MANAGED })
}
