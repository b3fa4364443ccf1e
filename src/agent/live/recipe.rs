//! How to run one agent with no account, as `data/live/NAME.toml` describes it.
//!
//! In its texts, `{url}` is the scripted model's address, `{project}`, `{home}` and `{temporary}`
//! are scratch folders, and `{cache}` is one that lasts for all the sessions of a question.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use glob::{MatchOptions, Pattern};
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::Value;

use super::protocol::Protocol;
use crate::agent::Call;

static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/data/live");

/// Each recipe, by the name of its agent.
pub static RECIPES: LazyLock<BTreeMap<&str, Recipe>> = LazyLock::new(|| {
    let read = |file: &'static include_dir::File<'_>| {
        Some((file.path().file_stem()?.to_str()?, toml::from_slice(file.contents()).ok()?))
    };
    FILES.files().map(|file| read(file).expect("a built-in recipe is valid")).collect()
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Recipe {
    pub protocol: Protocol,
    /// Matches the first line of `--version`, and captures the version.
    pub version: String,
    /// What `--help` must hold, if `--version` does not name the agent.
    pub help: Option<String>,
    /// The events that a session raises. The first is the one before a tool call.
    pub events: Vec<String>,
    /// `{approval}` stands for the call's own arguments, and `{prompt}` for the prompt.
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The JSON or TOML files of the scratch home folder.
    #[serde(default)]
    pub home: BTreeMap<String, Value>,
    /// It loads a project's hooks only after a consent that the session gives for the user.
    #[serde(default)]
    pub needs_trust: bool,
    /// How the variables start with which a project's `env` could steer the agent itself.
    #[serde(default)]
    pub own_variables: Vec<String>,
    /// The files of a project from which it would start programs or take settings.
    never_copied: Vec<String>,
    pub call: BTreeMap<Call, ScriptedCall>,
    file: Vec<FileRules>,
}

/// What the scripted model asks for.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptedCall {
    /// As the model names it, which hooks may not.
    pub tool: String,
    /// It may use `{command}`, `{path}`, `{relative}`, `{content}`, and `{added}`, which is the
    /// content as lines of a patch.
    pub input: Value,
    /// The arguments that let the tool run with nobody to ask.
    pub approval: Vec<String>,
}

/// What becomes of the keys beside `hooks` in a settings file. One that is in no list is
/// handed over with its texts made harmless.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileRules {
    paths: Vec<String>,
    /// The keys, with dots between their levels, that are handed over as they are.
    #[serde(default)]
    pub passed: Vec<String>,
    /// The keys that the agent must not act on. `*` is each that is not passed.
    #[serde(default)]
    pub withheld: Vec<String>,
    /// The keys that do no harm, but may stop the call by themselves.
    #[serde(default)]
    pub hindering: Vec<String>,
}

impl Recipe {
    /// `path` is relative to the project, with forward slashes.
    pub fn is_never_copied(&self, path: &str) -> bool {
        matches_any(&self.never_copied, path)
    }

    /// `None` if the agent reads no hooks from `path`.
    pub fn rules_for(&self, path: &str) -> Option<&FileRules> {
        self.file.iter().find(|rules| matches_any(&rules.paths, path))
    }

    /// Where hooks go that have no place of their own in the project.
    pub fn usual_file(&self) -> String {
        self.file[0].paths[0].replace('*', "exitproof")
    }
}

fn matches_any(patterns: &[String], path: &str) -> bool {
    // On macOS and Windows, the agent finds a file under any letter case.
    let options = MatchOptions { case_sensitive: false, ..MatchOptions::new() };
    let parse = |pattern: &String| Pattern::new(pattern).expect("a built-in pattern is valid");
    patterns.iter().any(|pattern| parse(pattern).matches_with(path, options))
}

/// The values of placeholders, by their names.
pub struct Blanks<'a>(pub Vec<(&'a str, &'a str)>);

impl Blanks<'_> {
    /// A value is never searched for placeholders itself, since it may be the user's.
    pub fn fill(&self, text: &str) -> String {
        let mut pieces = text.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let known = piece.split_once('}').and_then(|(name, rest)| {
                Some((self.0.iter().find(|(own, _)| *own == name)?.1, rest))
            });
            let (value, rest) = known.unwrap_or(("{", piece));
            filled.extend([value, rest]);
        }
        filled
    }

    pub fn fill_json(&self, value: &Value) -> Value {
        match value {
            Value::String(text) => self.fill(text).into(),
            Value::Object(fields) => {
                fields.iter().map(|(key, value)| (self.fill(key), self.fill_json(value))).collect()
            }
            _ => value.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::hook::Host;

    #[test]
    fn each_agent_has_a_recipe_that_never_copies_an_unfiltered_file() {
        for host in Host::all() {
            let recipe = &RECIPES[host.name];
            assert_eq!(recipe.call.len(), 2, "{}", host.name);
            for path in recipe.file.iter().flat_map(|rules| &rules.paths) {
                assert!(recipe.is_never_copied(&path.replace('*', "x").to_uppercase()), "{path}");
            }
        }
    }

    #[test]
    fn a_value_is_not_filled_again() {
        let blanks = Blanks(vec![("a", "{b}"), ("b", "2")]);
        assert_eq!(blanks.fill("{a}{b} {c} {"), "{b}2 {c} {");
    }
}
