//! What the stages, jobs and templates around a step say about it.

use std::collections::{BTreeMap, BTreeSet};

use super::super::leg::system_named;
use super::super::yaml::Node;
use crate::os::Os;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    /// Empty if the pool is unknown.
    pub systems: BTreeSet<Os>,
    /// The systems that a condition rules out.
    pub excluded: BTreeSet<Os>,
    pub shellopts: Option<String>,
    pub tolerated: bool,
    /// The variables and parameters whose values name a system, in lower case.
    naming: BTreeMap<String, BTreeSet<Os>>,
}

impl Scope {
    pub fn set(&mut self, name: &str, value: &Node) {
        if name.eq_ignore_ascii_case("SHELLOPTS") {
            self.shellopts = value.str().map(str::to_owned);
        }
        let systems = self.named_by(value);
        if !systems.is_empty() {
            self.naming.insert(name.to_lowercase(), systems);
        }
    }

    /// The scope of a template that is given `parameters`.
    pub fn passing(&self, parameters: Option<&Node>) -> Self {
        let mut inner = self.clone();
        for (name, value) in
            parameters.into_iter().flat_map(Node::entries).filter(|(_, value)| !value.is_list())
        {
            inner.set(name, value);
        }
        inner
    }

    pub fn add_defaults(&mut self, parameters: Option<&Node>) {
        let Some(parameters) = parameters else { return };
        let listed = parameters
            .items()
            .iter()
            .filter_map(|item| item.str_at("name").zip(item.get("default")));
        for (name, value) in listed.chain(parameters.entries()) {
            if !self.naming.contains_key(&name.to_lowercase()) {
                self.set(name, value);
            }
        }
    }

    /// Takes in the settings of a pipeline, a stage, a job or a step.
    pub fn enter(&mut self, node: &Node) {
        let mut of_matrix: BTreeMap<String, BTreeSet<Os>> = BTreeMap::new();
        let rows = node.at(&["strategy", "matrix"]).into_iter().flat_map(Node::entries);
        for (name, value) in rows.flat_map(|(_, row)| row.entries()) {
            of_matrix.entry(name.to_lowercase()).or_default().extend(self.named_by(value));
        }
        self.naming.extend(of_matrix.into_iter().filter(|(_, systems)| !systems.is_empty()));
        let chosen =
            node.entries().filter(|(key, _)| key.starts_with("${{")).map(|(_, branch)| branch);
        let pools: Vec<_> = chosen.chain([node]).filter_map(|holder| holder.get("pool")).collect();
        if !pools.is_empty() {
            self.systems = pools.iter().flat_map(|pool| self.named_by(pool)).collect();
        }
        if let Some(value) = node.at(&["env", "SHELLOPTS"]) {
            self.set("SHELLOPTS", value);
        }
        self.tolerated |= node.get("continueOnError").is_some_and(Node::is_true);
        if let Some(condition) = node.str_at("condition") {
            *self = std::mem::take(self).narrowed(condition);
        }
    }

    /// Follows the tests of `Agent.OS` in a condition that has no `or` and no `not`.
    pub fn narrowed(mut self, condition: &str) -> Self {
        let condition = condition.to_lowercase().replace(' ', "");
        if condition.contains("or(") || condition.contains("not(") {
            return self;
        }
        for (operator, equal) in [("eq(", true), ("ne(", false)] {
            let tests = condition.split(operator).skip(1).filter_map(|rest| rest.split(')').next());
            for named in tests.filter(|test| test.contains("agent.os")).filter_map(system_named) {
                self.excluded.extend(
                    [Os::Linux, Os::Macos, Os::Windows]
                        .into_iter()
                        .filter(|os| (*os == named) != equal),
                );
            }
        }
        self
    }

    fn named_by(&self, value: &Node) -> BTreeSet<Os> {
        let mut systems = BTreeSet::new();
        for leaf in value.leaves() {
            let lower = leaf.to_lowercase();
            let words = lower
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|_| leaf.contains('$'));
            let referred: Vec<_> =
                words.filter_map(|word| self.naming.get(word)).flatten().collect();
            systems.extend(system_named(leaf).filter(|_| referred.is_empty()));
            systems.extend(referred);
        }
        systems
    }
}
