//! A case as a record describes it, so that a report needs no matrix.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::cell::Answer;
use crate::matrix::Matrix;
use crate::matrix::case::Case;
use crate::matrix::cells::Slot;
use crate::matrix::hook::HookRow;
use crate::matrix::rule::{self, Target};
use crate::matrix::source::Source;
use crate::os::Os;
use crate::outcome::{Code, Outcome};
use crate::text::shorten;
use crate::version::Version;

/// How much of a case's file a report shows.
const SHOWN: usize = 2000;

/// A case or a hook row.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct CaseEntry {
    /// Its id.
    pub id: String,
    /// A hash of its texts, files, stubs and variables, but not of its rules or prose.
    pub hash: String,
    /// The heading of its file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
    /// What happens and why.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub about: Option<String>,
    /// What its author means the caller to see.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub intent: Option<Answer>,
    /// The id of the case that shows the fix, or "none".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cure: Option<String>,
    /// Where this behaviour is documented or reported.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Its texts, each with its dialect or shell, or with "all".
    pub run: Vec<(String, String)>,
    /// The start of each of its `files`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    /// Its stubs, each with the code that it exits with.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub stubs: BTreeMap<String, Code>,
    /// What sources say of the shells that cannot run on this system. Not observations.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cited: Vec<Cited>,
    /// The shells for want of which it lost cells: those that it names, and those for which it has
    /// a text that no other shell ran. It depends on the machine, so `record` does not store it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub absent: Vec<String>,
    /// Its claims that can never be checked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flaws: Vec<FlawEntry>,
    /// No shell of this system could run it, whichever are installed.
    #[serde(skip)]
    pub is_for_other_systems: bool,
    /// The case that `cure` names, kept here when a report's selection leaves that case out.
    #[serde(skip)]
    pub unselected_cure: Option<Box<CaseEntry>>,
}

/// A rule that no cell can select, or a `needs` that nothing can meet.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct FlawEntry {
    /// The matrix file in which it stands.
    pub file: String,
    /// Its line.
    pub line: usize,
    /// What is wrong with it.
    pub problem: String,
}

/// A cell that was not run, and what a source says of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
pub struct Cited {
    /// The name of its shell.
    pub shell: String,
    /// What that shell is called on Windows, if it has a name of its own there: "Git Bash".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_windows: Option<String>,
    /// The version that the source is about. Empty if it is about every version.
    pub version: String,
    /// Its via.
    pub via: String,
    /// What the source says. Absent if there is no source: the value is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    /// The source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl CaseEntry {
    /// What a report shows: each text once, with the dialects that share it, and then the files.
    pub fn texts(&self) -> Vec<(String, &str)> {
        let mut texts: Vec<(String, &str)> = Vec::new();
        for (key, text) in &self.run {
            match texts.iter_mut().find(|(_, other)| other == text) {
                Some((keys, _)) => *keys += &format!(", {key}"),
                None => texts.push((key.clone(), text)),
            }
        }
        texts.extend(self.files.iter().map(|(path, text)| (path.clone(), text.as_str())));
        texts
    }

    /// Whether both show their texts and inline files whole, and these are the same.
    pub fn shows_the_texts_of(&self, other: &Self) -> bool {
        let is_whole = self.files.values().all(|text| text.chars().count() <= SHOWN);
        is_whole && !self.run.is_empty() && self.run == other.run && self.files == other.files
    }

    pub fn of_case(matrix: &Matrix, case: &Case) -> Self {
        let texts = case.texts();
        Self {
            id: case.id.to_string(),
            hash: hash_case(case, texts.iter().flat_map(|(key, text)| [*key, *text])),
            topic: matrix.files[case.file].topic.clone(),
            about: case.about.clone(),
            intent: case.intent.map(|code| Answer::Outcome(Outcome::Exit(code))),
            cure: case.cure.as_deref().cloned(),
            source: case.source.clone(),
            run: texts.iter().map(|&(key, text)| (key.to_owned(), text.to_owned())).collect(),
            files: shown(&case.files),
            stubs: case.stubs.clone(),
            unselected_cure: None,
            cited: cited(matrix, case),
            absent: Vec::new(),
            flaws: flaws(matrix, &case.id),
            is_for_other_systems: !matrix.shells.iter().any(|shell| {
                shell.runs_on(Os::CURRENT)
                    && matrix.cells_of(case, shell, Os::CURRENT).next().is_some()
            }),
        }
    }

    pub fn of_hook(matrix: &Matrix, row: &HookRow) -> Self {
        let handlers = row.handlers.iter().map(|handler| serde_json::json!(handler).to_string());
        let texts = handlers.map(|handler| ("handler".to_owned(), handler));
        let settings = row.settings.iter().map(|path| ("settings".to_owned(), path.to_string()));
        let input = (!row.input.is_empty()).then(|| serde_json::json!(row.input).to_string());
        let parts = [
            ("event", &row.event),
            ("tool", &row.tool),
            ("matcher", &row.matcher),
            ("input", &input),
        ];
        let parts =
            parts.into_iter().filter_map(|(key, text)| Some((key.to_owned(), text.clone()?)));
        let run: Vec<_> = parts.chain(settings).chain(texts).collect();
        let words = run.iter().map(|(key, text)| (key, text)).chain(&row.env);
        // A file that cannot be read makes the cell an error, whatever its hash.
        let settings =
            row.settings_origin.as_ref().and_then(|origin| Source::read(origin.clone()).ok());
        let companions: Vec<_> =
            row.companions().iter().filter_map(|path| std::fs::read(path).ok()).collect();
        let words = words.flat_map(|(key, text)| [key.as_bytes(), text.as_bytes()]);
        let words = words.chain(settings.iter().map(|file| file.text.as_bytes()));
        let words = words.chain(companions.iter().map(Vec::as_slice));
        Self {
            id: row.id.to_string(),
            hash: hash(
                words.chain(row.inputs().flat_map(|(path, bytes, _)| [path.as_bytes(), bytes])),
            ),
            topic: matrix.files[row.file].topic.clone(),
            about: row.about.clone(),
            intent: row.intent.map(Answer::Verdict),
            cure: row.cure.as_deref().cloned(),
            source: row.source.clone(),
            files: shown(&row.files),
            stubs: BTreeMap::new(),
            unselected_cure: None,
            cited: Vec::new(),
            absent: Vec::new(),
            flaws: flaws(matrix, &row.id),
            is_for_other_systems: false,
            run,
        }
    }
}

fn flaws(matrix: &Matrix, id: &str) -> Vec<FlawEntry> {
    let flaws = matrix.flaws.get(id).into_iter().flatten().map(|flaw| FlawEntry {
        file: flaw.place.file.clone(),
        line: flaw.place.line,
        problem: flaw.kind.to_string(),
    });
    flaws.collect()
}

fn shown(files: &BTreeMap<String, String>) -> BTreeMap<String, String> {
    files.iter().map(|(path, text)| (path.clone(), shorten(text, SHOWN))).collect()
}

fn cited(matrix: &Matrix, case: &Case) -> Vec<Cited> {
    let mut cited = Vec::new();
    for shell in &matrix.shells {
        let on_windows = shell.windows.cited.as_ref().filter(|_| Os::CURRENT != Os::Windows);
        let (version, os) = match (&shell.cited, shell.os.first()) {
            _ if on_windows.is_some() => ("", Os::Windows),
            (Some(version), Some(&os)) if !shell.runs_on(Os::CURRENT) => (version.as_str(), os),
            _ => continue,
        };
        for Slot { via, .. } in matrix.cells_of(case, shell, os) {
            let target = Target { shell, version: &Version::new(version), via: &via.name, os };
            let rule = rule::select(&case.rules, target).filter(|rule| rule.source.is_some());
            cited.push(Cited {
                shell: shell.name.to_string(),
                on_windows: on_windows.cloned(),
                version: version.to_owned(),
                via: via.name.to_string(),
                outcome: rule.and_then(|rule| rule.outcome()),
                source: rule.and_then(|rule| rule.source.clone()),
            });
        }
    }
    cited
}

/// A hash of `texts` and of what `case` runs them with.
pub fn hash_case<'a>(case: &'a Case, texts: impl IntoIterator<Item = &'a str>) -> String {
    let stubs = case.stubs.iter().map(|(program, code)| format!("stub {program}={code}"));
    let env = case.env.iter().map(|(name, value)| format!("env {name}={value}"));
    let settings: Vec<_> = stubs.chain(env).collect();
    let files = case.inputs().flat_map(|(path, bytes, _)| [path.as_bytes(), bytes]);
    let parts = texts.into_iter().map(str::as_bytes).chain(files).collect::<Vec<_>>();
    hash(parts.into_iter().chain(settings.iter().map(String::as_bytes)))
}

/// Stored records hold these, so the method must never change.
pub fn hash<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hasher.finalize()[..6].iter().map(|byte| format!("{byte:02x}")).collect()
}
