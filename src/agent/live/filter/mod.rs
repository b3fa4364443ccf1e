//! Makes a settings file safe to hand to a real agent, and leaves its flaws in it.
//!
//! Nothing is taken out, since one key of the wrong type can make an agent ignore the whole file.
//! A text that could start a program or name a host is replaced by a harmless text, and a key that
//! the agent must not act on gets another name. Comments, commas and the encoding stay.

use std::ops::Range;

use jsonc_parser::ast::{Object, ObjectProp, ObjectPropName, StringLit, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use super::recipe::FileRules;
use super::replay::Replay;
use crate::file::{Saved, Splice};

/// A command that does nothing in any shell.
const NOTHING: &str = "exit 0";
/// What a withheld key's name starts with.
const WITHHELD: &str = "withheld_";

/// The keys that hold a handler's command.
const COMMANDS: [&str; 3] = ["command", "bash", "powershell"];
/// Under a key whose name holds one of these, even a single word may be a program.
const PROGRAMS: [&str; 10] = [
    "command",
    "bash",
    "powershell",
    "exec",
    "args",
    "helper",
    "script",
    "wrapper",
    "refresh",
    "export",
];
/// The keys of a hook whose texts start nothing.
const INERT: [&str; 2] = ["matcher", "cwd"];
/// How the variables start that lead any agent to other settings, code or hosts.
const REDIRECTS: [&str; 5] = ["OTEL_", "XDG_", "NODE_OPTIONS", "BUN_OPTIONS", "USERPROFILE"];

/// What becomes of the keys that may stop the call by themselves.
#[derive(Clone, Copy, PartialEq)]
pub enum Hindrances {
    Shown,
    Renamed,
}

pub struct Filter<'a> {
    pub hindrances: Hindrances,
    pub rules: &'a FileRules,
    pub own_variables: &'a [String],
    /// The event whose hooks stay.
    pub event: &'a str,
    /// What stands in for its hooks, if they are not to run themselves.
    pub replay: Option<&'a Replay<'a>>,
    /// What stands in for every address.
    pub url: &'a str,
    /// Whether the rules say that the agent would ignore a file with this text.
    pub is_void: &'a dyn Fn(&str) -> bool,
}

pub struct Filtered {
    pub bytes: Vec<u8>,
    pub keys: Keys,
}

/// The keys of a file that are not simply handed over.
#[derive(Default)]
pub struct Keys {
    pub withheld: Vec<String>,
    pub hindering: Vec<String>,
}

impl Filter<'_> {
    /// `None` if it cannot be parsed even loosely, so that nobody can say what it holds.
    pub fn json(&self, file: &Saved) -> Option<Filtered> {
        let text = file.content();
        let Edit { splices, keys, .. } = self.edit(&text)?;
        Some(Filtered { bytes: file.spliced(splices).bytes(), keys })
    }

    /// It is filtered as the JSON that has the same values.
    pub fn toml(&self, file: &Saved) -> Option<Filtered> {
        let text = toml::from_str::<serde_json::Value>(&file.content()).ok()?.to_string();
        let Edit { mut splices, keys, .. } = self.edit(&text)?;
        splices.sort_by_key(|splice| splice.range.start);
        let mut edited = text.clone();
        for splice in splices.into_iter().rev() {
            edited.replace_range(splice.range, &splice.text);
        }
        let table: serde_json::Value = serde_json::from_str(&edited).ok()?;
        Some(Filtered { bytes: toml::to_string(&table).ok()?.into(), keys })
    }

    fn edit<'e>(&'e self, text: &'e str) -> Option<Edit<'e>> {
        let options = ParseOptions::default();
        let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).ok()?;
        let mut edit = Edit { filter: self, text, splices: Vec::new(), keys: Keys::default() };
        match &parsed.value {
            Some(Value::Object(root)) => edit.object("", root),
            Some(other) => edit.defuse("", other),
            None => {}
        }
        Some(edit)
    }
}

struct Edit<'a> {
    filter: &'a Filter<'a>,
    text: &'a str,
    splices: Vec<Splice>,
    keys: Keys,
}

impl Edit<'_> {
    /// `above` is the path of `object`, with a final dot.
    fn object(&mut self, above: &str, object: &Object<'_>) {
        let FileRules { passed, withheld, hindering, .. } = self.filter.rules;
        for property in &object.properties {
            let key = property.name.as_str();
            let path = format!("{above}{key}");
            let is_passed = passed.contains(&path) && !key.contains('.');
            let below = format!("{path}.");
            match &property.value {
                Value::Object(variables) if is_passed && path == "env" => self.env(variables),
                _ if is_passed => {}
                Value::Object(events) if path == "hooks" => self.events(events),
                Value::Object(inner) if passed.iter().any(|own| own.starts_with(&below)) => {
                    self.object(&below, inner);
                }
                value => {
                    self.defuse(key, value);
                    let is_named = withheld.iter().any(|own| own == "*" || *own == path);
                    if is_named && path != "hooks" && !self.is_void(property) {
                        self.rename(property);
                        self.keys.withheld.push(path);
                    } else if hindering.contains(&path) {
                        if self.filter.hindrances == Hindrances::Renamed {
                            self.rename(property);
                        }
                        self.keys.hindering.push(path);
                    }
                }
            }
        }
    }

    fn is_void(&self, property: &ObjectProp<'_>) -> bool {
        let range = property.name.start()..property.value.end();
        (self.filter.is_void)(&format!("{{{}}}", &self.text[range]))
    }

    fn env(&mut self, variables: &Object<'_>) {
        for variable in &variables.properties {
            let name = variable.name.as_str().to_uppercase();
            let own = self.filter.own_variables.iter().map(String::as_str);
            let redirects = own.chain(REDIRECTS).any(|start| name.starts_with(start));
            // A name with `=` in it would set another variable.
            if redirects || name.ends_with("_PROXY") || name == "HOME" || name.contains('=') {
                self.rename(variable);
                self.defuse("", &variable.value);
                self.keys.withheld.push(format!("env.{}", variable.name.as_str()));
            }
        }
    }

    fn events(&mut self, events: &Object<'_>) {
        for event in &events.properties {
            let name = event.name.as_str();
            if name.eq_ignore_ascii_case(self.filter.event) {
                if let Some(replay) = self.filter.replay {
                    self.replay(replay, &event.value);
                }
            } else if !self.filter.rules.passed.contains(&format!("hooks.{name}")) {
                self.defuse(name, &event.value);
            }
        }
    }

    /// Keeps the type of `value` and of all within it, and each single word that is no program.
    fn defuse(&mut self, key: &str, value: &Value<'_>) {
        match value {
            Value::Object(object) => {
                self.drop_args(object);
                for property in &object.properties {
                    self.defuse(property.name.as_str(), &property.value);
                }
            }
            Value::Array(list) => list.elements.iter().for_each(|item| self.defuse(key, item)),
            Value::StringLit(text) if text.value.trim().is_empty() || INERT.contains(&key) => {}
            Value::StringLit(text) => {
                let is_program = PROGRAMS.iter().any(|word| key.to_lowercase().contains(word));
                let is_word = text.value.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
                if !is_program && text.value.contains("://") {
                    self.replace(text, self.filter.url);
                } else if is_program || !is_word {
                    self.replace(text, NOTHING);
                }
            }
            _ => {}
        }
    }

    /// Puts a recording in the place of each handler under `value` that has one.
    fn replay(&mut self, replay: &Replay<'_>, value: &Value<'_>) {
        let handler = match value {
            Value::Array(list) => {
                return list.elements.iter().for_each(|item| self.replay(replay, item));
            }
            Value::Object(object) => object,
            _ => return,
        };
        if let Some(group) = handler.get("hooks") {
            self.replay(replay, &group.value);
        }
        let args = strings(handler, "args");
        let condition = handler.get_string("if").map(|rule| &*rule.value);
        for command in COMMANDS.iter().filter_map(|key| handler.get_string(key)) {
            match replay.command_for(&command.value, args.as_deref(), condition) {
                Some(recording) => {
                    self.replace(command, recording);
                    // The rules have judged its `if` on the real input, and a recording is for sh.
                    let moot = ["if", "shell"].iter().filter_map(|key| handler.get(key));
                    moot.for_each(|property| self.rename(property));
                }
                // Its `if` does not hold for the real input, but it might for the harmless one.
                None if condition.is_some() => self.replace(command, NOTHING),
                None => continue,
            }
            self.drop_args(handler);
        }
    }

    /// With `args`, a command would be taken for the name of a program.
    fn drop_args(&mut self, handler: &Object<'_>) {
        if let Some(args) = handler.get("args").filter(|_| strings(handler, "args").is_some()) {
            self.rename(args);
        }
    }

    fn rename(&mut self, property: &ObjectProp<'_>) {
        let quote = usize::from(matches!(property.name, ObjectPropName::String(_)));
        let start = property.name.start() + quote;
        self.splice(start..start, WITHHELD.to_owned());
    }

    /// The quotes stay, since the wrong kind is a flaw.
    fn replace(&mut self, literal: &StringLit<'_>, text: &str) {
        let quoted = serde_json::Value::from(text).to_string();
        self.splice(literal.start() + 1..literal.end() - 1, quoted[1..quoted.len() - 1].to_owned());
    }

    fn splice(&mut self, range: Range<usize>, text: String) {
        self.splices.push(Splice { range, text });
    }
}

/// The list under `key`, if it holds only texts.
fn strings<'o>(object: &'o Object<'_>, key: &str) -> Option<Vec<&'o str>> {
    let items = object.get_array(key)?.elements.iter();
    items.map(|item| item.as_string_lit().map(|text| &*text.value)).collect()
}

#[cfg(test)]
mod tests;
