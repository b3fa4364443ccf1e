//! Checks JSON against the schemas that an agent insists on.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;

/// For each path, the kinds or words allowed there.
#[derive(Deserialize)]
pub struct Schema(BTreeMap<String, String>);

impl Schema {
    /// Whether `value` has one of the keys.
    pub fn touches(&self, value: &Value) -> bool {
        self.0.keys().any(|key| value.get(key).is_some())
    }

    /// The first thing wrong with `value`.
    pub fn mismatch(&self, value: &Value) -> Option<Mismatch> {
        if !value.is_object() {
            return Some(Mismatch::NoObject);
        }
        self.0.iter().find_map(|(path, allowed)| {
            let (parent, key) = match path.split_once('.') {
                Some((parent, key)) => (value.get(parent)?.as_object()?, key),
                None => (value.as_object()?, path.as_str()),
            };
            if allowed.ends_with('!') && !parent.contains_key(key) {
                return Some(Mismatch::Missing(path.clone()));
            }
            let kinds = || allowed.trim_end_matches('!').split('|');
            let mut found = parent.iter().filter(|(name, _)| key == "*" || *name == key);
            let (_, wrong) = found.find(|(_, value)| !kinds().any(|kind| is(value, kind)))?;
            let kinds = kinds().map(str::to_owned).collect();
            Some(Mismatch::Kind { path: path.clone(), kinds, found: wrong.clone() })
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Mismatch {
    NoObject,
    Missing(String),
    Kind { path: String, kinds: Vec<String>, found: Value },
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoObject => f.write_str("it must be an object"),
            Self::Missing(path) => write!(f, "`{path}` is missing"),
            Self::Kind { path, kinds, found } => {
                let wanted: Vec<_> = kinds.iter().map(|kind| describe(kind)).collect();
                let found = crate::text::shorten(&found.to_string(), 40);
                write!(f, "`{path}` must be {}, not {found}", wanted.join(" or "))
            }
        }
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
