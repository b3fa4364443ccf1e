//! The combinations of a job's `strategy.matrix`, with `exclude` and `include`.

use super::super::yaml::Node;
use super::expression::{Value, Values};
use crate::error::Result;

/// GitHub allows 256, counted after `exclude`.
const LIMIT: usize = 1024;

#[derive(Clone, Default)]
pub struct Combination<'n> {
    values: Vec<(&'n str, &'n Node)>,
    /// An expression gives a part of the matrix, so a key that is absent here may have a value.
    open: bool,
}

impl<'n> Combination<'n> {
    pub fn lookup(&self, path: &[&str]) -> Values {
        let Some((key, rest)) = path.split_first() else { return vec![Value::Unknown] };
        let Some(mut node) = self.get(key) else {
            return vec![if self.open { Value::Unknown } else { Value::Text(String::new()) }];
        };
        for key in rest {
            match node.get_any_case(key) {
                Some(inner) => node = inner,
                None if node.is_map() => return vec![Value::Text(String::new())],
                None => return vec![Value::Unknown],
            }
        }
        Value::of(node)
    }

    fn get(&self, key: &str) -> Option<&'n Node> {
        self.values.iter().rfind(|(name, _)| name.eq_ignore_ascii_case(key)).map(|(_, node)| *node)
    }
}

pub fn combinations<'n>(matrix: Option<&'n Node>) -> Result<Vec<Combination<'n>>> {
    let Some(matrix) = matrix.filter(|matrix| matrix.is_map()) else {
        return Ok(vec![Combination { values: Vec::new(), open: true }]);
    };
    let too_many =
        || matrix.spot().error(format!("the matrix is past the limit of {LIMIT} combinations"));
    let rules = |key| matrix.get(key).map_or(&[][..], Node::items);
    let open = matrix.entries().any(|(_, values)| !values.is_list());
    let is_axis =
        |(key, values): &(&str, &Node)| !matches!(*key, "include" | "exclude") && values.is_list();
    let axes: Vec<_> = matrix.entries().filter(is_axis).collect();
    let empty = Combination { values: Vec::new(), open };
    let mut all = vec![empty.clone(); usize::from(!axes.is_empty())];
    for (key, values) in &axes {
        if (all.len() * values.items().len()).max(axes.len()) > LIMIT {
            return Err(too_many());
        }
        let with = |(mut known, value): (Combination<'n>, &'n Node)| {
            known.values.push((*key, value));
            known
        };
        all = all
            .iter()
            .flat_map(|known| values.items().iter().map(|value| (known.clone(), value)))
            .map(with)
            .collect();
    }
    if rules("include").len().max(rules("exclude").len()) > LIMIT {
        return Err(too_many());
    }
    let agrees = |known: &Combination<'_>, (key, value): (&str, &Node)| {
        known.get(key).is_some_and(|own| matches(own, value))
    };
    all.retain(|known| {
        !rules("exclude")
            .iter()
            .any(|rule| rule.is_map() && rule.entries().all(|entry| agrees(known, entry)))
    });

    let original = all.len();
    for added in rules("include") {
        let mut joined = false;
        for known in &mut all[..original] {
            let mut on_axes =
                added.entries().filter(|(key, _)| axes.iter().any(|(axis, _)| axis == key));
            if on_axes.all(|entry| agrees(known, entry)) {
                known.values.extend(
                    added.entries().filter(|(key, _)| axes.iter().all(|(axis, _)| axis != key)),
                );
                joined = true;
            }
        }
        if !joined {
            all.push(Combination {
                values: added.entries().collect(),
                open: open || !added.is_map(),
            });
        }
    }
    if all.is_empty() {
        all.push(Combination { open: true, ..empty });
    }
    Ok(all)
}

/// A rule's map may name only some keys of a value.
fn matches(value: &Node, rule: &Node) -> bool {
    if rule.is_map() {
        return rule
            .entries()
            .all(|(key, part)| value.get(key).is_some_and(|own| matches(own, part)));
    }
    value.leaves() == rule.leaves()
}
