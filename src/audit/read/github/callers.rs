//! What the repository's own jobs pass to its reusable workflows, which may choose the runner.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use super::super::walk::joined;
use super::super::yaml::Node;
use super::expression::{Value, fill};
use super::matrix;

/// Past this many different calls of one workflow, its inputs count as unknown.
const LIMIT: usize = 64;

/// The inputs of one call by their names in lower case, each with its value if that is known.
pub type Inputs = BTreeMap<String, Option<String>>;

pub fn inputs(workflows: &[Node]) -> HashMap<PathBuf, BTreeSet<Inputs>> {
    let mut calls: HashMap<PathBuf, BTreeSet<Inputs>> = HashMap::new();
    for (_, job) in workflows.iter().filter_map(|top| top.get("jobs")).flat_map(Node::entries) {
        let Some(path) = job.str_at("uses").and_then(|path| path.strip_prefix("./")) else {
            continue;
        };
        let calls = calls.entry(joined(&job.spot().file.root, path)).or_default();
        for combination in matrix::combinations(job.at(&["strategy", "matrix"])).unwrap_or_default()
        {
            let context = |path: &[&str]| match path {
                ["matrix", rest @ ..] => combination.lookup(rest),
                _ => vec![Value::Unknown],
            };
            let input = |(name, value): (&str, &Node)| {
                let value = match &fill(value.str().unwrap_or_default(), &context)[..] {
                    [Value::Text(only)] => Some(only.clone()),
                    _ => None,
                };
                (name.to_lowercase(), value)
            };
            calls.insert(job.get("with").into_iter().flat_map(Node::entries).map(input).collect());
        }
    }
    calls.retain(|_, calls| calls.len() <= LIMIT);
    calls
}
