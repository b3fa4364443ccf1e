//! Checks JSON against the schemas that an agent insists on.
//!
//! A schema gives, for each path, the kinds that are allowed there, joined by `|`. A final `!`
//! means that the key is required.
//!
//! | In a path | Meaning |
//! |---|---|
//! | `a.b` | The key `b` of the object `a`. |
//! | `a.*` | Each key of `a`. |
//! | `a[]` | Each item of the list `a`. |
//! | `a{type=x}.b` | `a.b`, if `a.type` is `"x"`. |
//!
//! A kind is a JSON type (`list` for an array), `strings`, `positive`, `url`, `filled string`,
//! `filled list`, `integer` or `number` with bounds such as `>0 <=1`, a `'word'`, or, in the last
//! place, a `/pattern/`.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde_json::Value;

use super::profile::regex_matches;

#[derive(Deserialize)]
pub struct Schema(BTreeMap<String, String>);

/// A value with its path, in which each `*` and `[]` is filled in.
type Found<'v> = (String, &'v Value);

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
        self.0.iter().find_map(|(path, allowed)| check(value, path, allowed))
    }
}

fn check(root: &Value, path: &str, allowed: &str) -> Option<Mismatch> {
    if allowed.ends_with('!') {
        let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
        let lacks = |(_, value): &Found<'_>| value.is_object() && value.get(key).is_none();
        if let Some((place, _)) = walk(root, parent).into_iter().find(lacks) {
            return Some(Mismatch::Missing(joined(&place, key)));
        }
    }
    let kinds = kinds(allowed.trim_end_matches('!'));
    let is_wrong = |(_, value): &Found<'_>| !kinds.iter().any(|kind| is(value, kind));
    let (path, found) = walk(root, path).into_iter().find(is_wrong)?;
    let kinds = kinds.into_iter().map(str::to_owned).collect();
    Some(Mismatch::Kind { path, kinds, found: found.clone() })
}

fn walk<'v>(root: &'v Value, path: &str) -> Vec<Found<'v>> {
    let mut found = vec![(String::new(), root)];
    for step in path.split_terminator('.') {
        let (step, case) = step.trim_end_matches('}').split_once('{').unwrap_or((step, ""));
        let name = step.trim_end_matches("[]");
        found = found.iter().flat_map(|own| fields(own, name)).collect();
        for _ in step.matches("[]") {
            found = found.iter().flat_map(items).collect();
        }
        if let Some((tag, word)) = case.split_once('=') {
            found.retain(|(_, value)| value[tag] == word);
        }
    }
    found
}

fn fields<'v>((place, value): &Found<'v>, name: &str) -> Vec<Found<'v>> {
    let named = value.as_object().into_iter().flatten().filter(|own| name == "*" || own.0 == name);
    named.map(|(key, value)| (joined(place, key), value)).collect()
}

fn items<'v>((place, value): &Found<'v>) -> Vec<Found<'v>> {
    let items = value.as_array().into_iter().flatten().enumerate();
    items.map(|(index, item)| (format!("{place}[{index}]"), item)).collect()
}

fn joined(place: &str, key: &str) -> String {
    if place.is_empty() { key.to_owned() } else { format!("{place}.{key}") }
}

fn kinds(allowed: &str) -> Vec<&str> {
    // A pattern may hold a `|` of its own.
    let (plain, pattern) = allowed.split_at(allowed.find('/').unwrap_or(allowed.len()));
    plain.split('|').chain([pattern]).filter(|kind| !kind.is_empty()).collect()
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
    let text = value.as_str();
    if let Some(pattern) = kind.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        return text.is_some_and(|text| regex_matches(pattern, "", text));
    }
    let number = value.as_f64().filter(|&number| is_within(number, kind));
    match kind {
        "null" => value.is_null(),
        "string" => value.is_string(),
        "boolean" => value.is_boolean(),
        "object" => value.is_object(),
        "list" => value.is_array(),
        "strings" => value.as_array().is_some_and(|items| items.iter().all(Value::is_string)),
        "positive" => number.is_some_and(|number| number > 0.0),
        "url" => text.is_some_and(|text| regex_matches(r"^\s*[a-z][a-z\d+.-]*:", "i", text)),
        "filled string" => text.is_some_and(|text| !text.is_empty()),
        "filled list" => value.as_array().is_some_and(|items| !items.is_empty()),
        _ if kind.starts_with("number") => number.is_some(),
        _ if kind.starts_with("integer") => number.is_some_and(is_safe_integer),
        word => text == Some(word.trim_matches('\'')),
    }
}

/// As JavaScript has it.
fn is_safe_integer(number: f64) -> bool {
    number.fract() == 0.0 && number.abs() < 2f64.powi(53)
}

fn is_within(number: f64, kind: &str) -> bool {
    let limit = |sign| kind.split(' ').find_map(|own| own.strip_prefix(sign)?.parse::<f64>().ok());
    limit(">").is_none_or(|limit| number > limit)
        && limit(">=").is_none_or(|limit| number >= limit)
        && limit("<=").is_none_or(|limit| number <= limit)
}

fn describe(kind: &str) -> String {
    match kind {
        "null" => kind.to_owned(),
        "strings" => "a list of strings".to_owned(),
        "positive" => "a number above 0".to_owned(),
        "filled string" => "a string that is not empty".to_owned(),
        "filled list" => "a list that is not empty".to_owned(),
        _ if kind.starts_with('/') => format!("a string that fits {kind}"),
        _ if kind.starts_with('\'') => kind.replace('\'', "\""),
        _ if kind.starts_with(['o', 'i']) => format!("an {kind}"),
        _ => format!("a {kind}"),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::{Value, json};

    use super::Schema;

    #[rstest]
    #[case("a.*", "boolean|null", json!({"a": {"x": null, "y": 1}}), "`a.y` must be a boolean or null, not 1")]
    #[case("a[].b", "string!", json!({"a": [{"b": ""}, {}]}), "`a[1].b` is missing")]
    #[case("a.b", "string!", json!({}), "")]
    #[case("a[]{t=x}.b", "list", json!({"a": [{"t": "y", "b": 1}, {"t": "x", "b": 2}]}), "`a[1].b` must be a list, not 2")]
    #[case("a", "integer >0 <=9", json!({"a": 9.0}), "")]
    #[case("a", "integer >0 <=9", json!({"a": 0}), "`a` must be an integer >0 <=9, not 0")]
    #[case("a", "integer >=0", json!({"a": 0.5}), "`a` must be an integer >=0, not 0.5")]
    #[case("a", "object|/^(x|y)$/", json!({"a": "y"}), "")]
    #[case("a", "'on'|/^x$/", json!({"a": "y"}), "`a` must be \"on\" or a string that fits /^x$/, not \"y\"")]
    fn notation(#[case] path: &str, #[case] kinds: &str, #[case] value: Value, #[case] said: &str) {
        let schema = Schema([(path.to_owned(), kinds.to_owned())].into());
        assert_eq!(schema.mismatch(&value).map(|own| own.to_string()).unwrap_or_default(), said);
    }
}
