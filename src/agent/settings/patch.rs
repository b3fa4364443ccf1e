//! The edits to a settings file that turn one handler into another.

use serde_json::Value;

use super::{Handler, Settings, Source};
use crate::script::edit::Edit;

pub struct Patch {
    /// `None` if the handler's place is in doubt. `source` is then only its keys.
    pub file: Option<String>,
    pub source: String,
    pub edits: Vec<Edit>,
}

impl Patch {
    pub fn new(settings: &Settings, old: &Handler, new: &Handler) -> Self {
        let [before, after] = [old, new].map(|own| Value::from(&*own.command).to_string());
        let key = |own: &Handler| {
            own.on_failure.as_ref().map(|value| format!(", \"onFailure\": {value}"))
        };
        let added = key(new).filter(|_| new.on_failure != old.on_failure).unwrap_or_default();
        let mut places = Vec::new();
        for Source { name, bytes, .. } in settings.files.iter().filter(|own| own.name == old.file) {
            let text = String::from_utf8_lossy(bytes);
            places.extend(text.match_indices(&before).map(|(at, _)| (name, bytes, at)));
        }
        // An `onFailure` that is there would have to be found too.
        if let [(name, bytes, at)] = places[..]
            && (added.is_empty() || !name.ends_with(".toml"))
            && (old.on_failure.is_none() || added.is_empty())
        {
            let edits = vec![Edit::replace(at..at + before.len(), after + &added)];
            return Self {
                file: Some(name.clone()),
                source: String::from_utf8_lossy(bytes).into(),
                edits,
            };
        }
        let keys = |command, own| format!("\"command\": {command}{}", key(own).unwrap_or_default());
        let source = keys(before, old);
        Self { file: None, edits: vec![Edit::replace(0..source.len(), keys(after, new))], source }
    }
}
