//! The files of `records/` agree with the catalogue. Its cells hold the real shells to the same
//! rules, so no second run is needed to show that a record is current.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{MATRIX, cells};
use crate::os::Os;
use crate::outcome::{Code, Outcome, Signal, Verdict};
use crate::record::case::CaseEntry;
use crate::version::Version;

/// A record of one build, read without the code that wrote it.
#[derive(Deserialize)]
pub struct Stored {
    pub os: Os,
    #[serde(default)]
    pub wine: bool,
    shells: [Build; 1],
    cases: Vec<Value>,
    pub cells: Vec<Seen>,
}

#[derive(Deserialize)]
struct Build {
    name: String,
    version: String,
}

#[derive(Deserialize)]
pub struct Seen {
    pub case: String,
    pub via: String,
    status: String,
    code: Option<Code>,
    signal: Option<Signal>,
    verdict: Option<Verdict>,
}

impl Stored {
    pub fn shell(&self) -> &str {
        &self.shells[0].name
    }

    pub fn version(&self) -> &str {
        &self.shells[0].version
    }

    fn title(&self) -> String {
        format!("{} {} on {}", self.shell(), self.version(), self.os)
    }

    /// `tools/refresh` cannot repeat a record from real Windows or macOS, so that may lag behind.
    fn is_refreshed(&self) -> bool {
        self.os == Os::Linux || self.wine
    }
}

impl Seen {
    pub fn outcome(&self) -> Option<Outcome> {
        self.code.map(Outcome::Exit).or(self.signal.map(Outcome::Signal))
    }
}

pub static RECORDS: LazyLock<Vec<Stored>> = LazyLock::new(|| {
    let paths = fs::read_dir("records").unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| serde_json::from_slice(&fs::read(path).unwrap()).unwrap()).collect()
});

const ADVICE: &str = "run tools/refresh";

/// What the catalogue says of a cell.
#[derive(Debug, PartialEq)]
enum Claim {
    Outcome(Outcome),
    Verdict(Verdict),
    Unverified,
}

/// The cells that the catalogue makes on a record's build, by case and via.
fn claims(record: &Stored) -> BTreeMap<(String, String), Claim> {
    let mut claims = BTreeMap::new();
    for case in &MATRIX.cases {
        for (via, rule) in cells(case, record.os, record.shell(), record.version()) {
            let claim =
                rule.and_then(|rule| rule.outcome()).map_or(Claim::Unverified, Claim::Outcome);
            claims.insert((case.id.to_string(), via.to_owned()), claim);
        }
    }
    for row in &MATRIX.hooks {
        let on_shell = row.shells.iter().any(|shell| shell == record.shell());
        if !on_shell || !row.os.admits(|os| os.covers(record.os)) {
            continue;
        }
        for host in row.host.iter() {
            let expected = row.expected(host, record.os);
            let claim = expected.map_or(Claim::Unverified, |(verdict, _)| Claim::Verdict(verdict));
            claims.insert((row.id.to_string(), host.via()), claim);
        }
    }
    claims
}

#[test]
fn each_record_holds_every_cell_with_the_value_that_its_rule_gives() {
    let mut stale = Vec::new();
    for record in RECORDS.iter() {
        let mut claims = claims(record);
        for seen in &record.cells {
            let claim = claims.remove(&(seen.case.clone(), seen.via.clone()));
            let observed = seen.verdict.map(Claim::Verdict).or(seen.outcome().map(Claim::Outcome));
            let agrees = match seen.status.as_str() {
                "pass" => claim == observed,
                "unverified" => claim == Some(Claim::Unverified),
                // Linux has every program, and Wine does not.
                "skip" => claim.is_some() && record.os != Os::Linux,
                _ => false,
            };
            let uncontradicted = matches!(claim, None | Some(Claim::Unverified))
                || observed.is_none()
                || claim == observed;
            if !(agrees || (uncontradicted && !record.is_refreshed())) {
                stale.push(format!("{}: {} by {}", record.title(), seen.case, seen.via));
            }
        }
        if record.is_refreshed() {
            let missing = claims.into_keys();
            stale.extend(missing.map(|(id, via)| format!("{}: no {id} by {via}", record.title())));
        }
    }
    assert_eq!(stale, [""; 0], "{ADVICE}");
}

#[test]
fn the_records_describe_each_case_as_it_is_now() {
    let cases = MATRIX.cases.iter().map(|case| CaseEntry::of_case(&MATRIX, case));
    let rows = MATRIX.hooks.iter().map(|row| CaseEntry::of_hook(&MATRIX, row));
    let current: BTreeMap<_, _> =
        cases.chain(rows).map(|entry| (entry.id.clone(), json!(entry))).collect();

    // Which shells were absent, and what is cited, depend on the system that wrote a record.
    let comparable = |entry: &Value, os: Os| {
        let mut entry = entry.clone();
        entry["absent"] = Value::Null;
        if os != Os::CURRENT {
            entry["cited"] = Value::Null;
        }
        entry
    };
    let mut stale = BTreeSet::new();
    let mut undescribed: BTreeSet<_> = current.keys().map(String::as_str).collect();
    for record in RECORDS.iter().filter(|record| record.is_refreshed()) {
        for entry in &record.cases {
            let id = entry["id"].as_str().unwrap();
            undescribed.remove(id);
            let now = current.get(id).map(|now| comparable(now, record.os));
            if now != Some(comparable(entry, record.os)) {
                stale.insert(id);
            }
        }
    }
    // A case that no recorded build runs is listed only for what is cited of it.
    stale.extend(undescribed.into_iter().filter(|id| current[*id].get("cited").is_some()));
    assert_eq!(stale, BTreeSet::new(), "{ADVICE}");
}

#[test]
fn each_shell_names_its_newest_record() {
    for shell in &MATRIX.shells {
        let own = RECORDS.iter().filter(|record| record.shell() == *shell.name);
        let newest =
            own.map(Stored::version).max_by_key(|text| Version::new(text).numbers().cloned());
        assert_eq!(shell.recorded.as_deref(), newest, "`recorded` of {}", *shell.name);
    }
}
