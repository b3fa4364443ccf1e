//! Checks JSON against the shapes that the host insists on.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

/// For each path, the kinds or words allowed there.
#[derive(Deserialize)]
pub struct Shape(BTreeMap<String, String>);

impl Shape {
    /// Whether `value` has one of the keys.
    pub fn touches(&self, value: &Value) -> bool {
        self.0.keys().any(|key| value.get(key).is_some())
    }

    /// The first thing wrong with `value`.
    pub fn fault(&self, value: &Value) -> Option<String> {
        if !value.is_object() {
            return Some("it must be an object".to_owned());
        }
        self.0.iter().find_map(|(path, allowed)| {
            let (parent, key) = match path.split_once('.') {
                Some((parent, key)) => (value.get(parent)?.as_object()?, key),
                None => (value.as_object()?, path.as_str()),
            };
            if allowed.ends_with('!') && !parent.contains_key(key) {
                return Some(format!("`{path}` is missing"));
            }
            let kinds = || allowed.trim_end_matches('!').split('|');
            let mut found = parent.iter().filter(|(name, _)| key == "*" || *name == key);
            let (_, wrong) = found.find(|(_, value)| !kinds().any(|kind| is(value, kind)))?;
            let wanted: Vec<_> = kinds().map(describe).collect();
            let wrong = crate::text::shorten(&wrong.to_string(), 40);
            Some(format!("`{path}` must be {}, not {wrong}", wanted.join(" or ")))
        })
    }
}

fn is(value: &Value, kind: &str) -> bool {
    match kind {
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "object" => value.is_object(),
        "list" => value.is_array(),
        "strings" => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
        "positive" => value.as_f64().is_some_and(|number| number > 0.0),
        "url" => value.as_str().is_some_and(|text| text.contains(':')),
        word => value.as_str() == Some(word.trim_matches('\'')),
    }
}

fn describe(kind: &str) -> String {
    match kind {
        "object" => "an object".to_owned(),
        "strings" => "a list of strings".to_owned(),
        "positive" => "a number above 0".to_owned(),
        word if word.starts_with('\'') => word.replace('\'', "\""),
        kind => format!("a {kind}"),
    }
}
