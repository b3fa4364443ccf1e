//! A target's own variables, which make also passes on to all that the target depends on.

use std::collections::{BTreeMap, HashSet};

use super::functions::stem;
use super::parse::{Assignment, Makefile, Rule};
use crate::error::Result;

/// For each rule, the sets of assignments that it can run under. The first is the rule's own.
pub fn assignments(
    makefile: &mut Makefile<'_>,
    rules: &[Rule],
) -> Result<Vec<Vec<Vec<Assignment>>>> {
    let specific = std::mem::take(&mut makefile.specific);
    let of = |targets: &[String]| -> Vec<Assignment> {
        let applying = specific.iter().filter(|(patterns, _)| matches(patterns, targets));
        applying.map(|(_, assignment)| assignment.clone()).collect()
    };
    let mut sets: Vec<_> = rules.iter().map(|rule| vec![of(&rule.targets)]).collect();
    if specific.iter().all(|(_, assignment)| assignment.is_private) {
        return Ok(sets);
    }
    let graph = Graph::new(makefile, rules)?;
    let mut seen = HashSet::new();
    for (targets, _) in specific.iter().filter(|(targets, _)| seen.insert(targets)) {
        let passed: Vec<_> = of(targets).into_iter().filter(|own| !own.is_private).collect();
        if passed.is_empty() {
            continue;
        }
        for heir in graph.below(targets) {
            let set = [&passed[..], &sets[heir][0]].concat();
            sets[heir].push(set);
        }
    }
    Ok(sets)
}

pub fn matches(patterns: &[String], targets: &[String]) -> bool {
    patterns.iter().any(|pattern| targets.iter().any(|target| stem(pattern, target).is_some()))
}

/// A rule is known by its index.
#[derive(Default)]
struct Graph<'r> {
    named: BTreeMap<&'r str, Vec<usize>>,
    patterns: Vec<(&'r str, usize)>,
    prerequisites: Vec<Vec<String>>,
}

impl<'r> Graph<'r> {
    fn new(makefile: &mut Makefile<'_>, rules: &'r [Rule]) -> Result<Self> {
        let mut graph = Self::default();
        for (index, rule) in rules.iter().enumerate() {
            graph.prerequisites.push(makefile.words(&rule.prerequisites)?);
            for target in &rule.targets {
                match target.contains('%') {
                    true => graph.patterns.push((target, index)),
                    false => graph.named.entry(target).or_default().push(index),
                }
            }
        }
        Ok(graph)
    }

    fn making(&self, name: &str) -> impl Iterator<Item = usize> {
        let by_pattern = self.patterns.iter().filter(|(pattern, _)| stem(pattern, name).is_some());
        self.named.get(name).into_iter().flatten().copied().chain(by_pattern.map(|own| own.1))
    }

    /// The rules that make what `targets` depend on, at any depth.
    fn below(&self, targets: &[String]) -> HashSet<usize> {
        let patterns = || targets.iter().filter(|target| target.contains('%'));
        let matched = patterns()
            .flat_map(|pattern| self.named.keys().filter(|name| stem(pattern, name).is_some()));
        let names = targets.iter().map(String::as_str).chain(matched.copied());
        let mut pending: Vec<_> = names.flat_map(|name| self.making(name)).collect();
        let mut reached = HashSet::new();
        while let Some(rule) = pending.pop() {
            let next = self.prerequisites[rule].iter().flat_map(|name| self.making(name));
            pending.extend(next.filter(|&next| reached.insert(next)));
        }
        reached
    }
}
