//! Azure Pipelines. A template is read where it is used, and by itself if nothing here uses it.

mod scope;
mod task;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use self::scope::Scope;
use super::Read;
use super::walk::{Loader, joined};
use super::yaml::{self, Node};
use crate::error::Result;

const DEPTH_LIMIT: usize = 300;
/// How many nodes may be visited, counting a template once for each different use.
const VISIT_LIMIT: usize = 2_000_000;

pub fn read(tops: &[Node], loader: &Loader, read: &mut Read) {
    let parsed = tops.iter().map(|top| (top.spot().file.path.clone(), Some(top.clone()))).collect();
    let mut reader = Reader {
        loader,
        read,
        parsed,
        seen: HashSet::new(),
        reached: HashSet::new(),
        declared: HashSet::new(),
        visits: 0,
    };
    // Pipelines come first, then the templates that may use others.
    let rank = |top: &&Node| match ["stages", "jobs", "steps"]
        .iter()
        .position(|key| top.get(key).is_some())
    {
        _ if ["trigger", "pr", "pool", "extends"].iter().any(|key| top.get(key).is_some()) => 0,
        level => 1 + level.unwrap_or(0),
    };
    let mut tops: Vec<_> = tops.iter().collect();
    tops.sort_by_key(rank);
    for top in tops {
        if !reader.reached.contains(&top.spot().file.path)
            && let Err(error) = reader.file(top, Scope::default(), 0)
        {
            reader.read.errors.push(error);
        }
    }
}

struct Reader<'r> {
    loader: &'r Loader,
    read: &'r mut Read,
    parsed: HashMap<PathBuf, Option<Node>>,
    seen: HashSet<(PathBuf, Scope)>,
    reached: HashSet<PathBuf>,
    /// The names of the variables met so far, in lower case.
    declared: HashSet<String>,
    visits: usize,
}

impl Reader<'_> {
    fn file(&mut self, top: &Node, mut scope: Scope, depth: usize) -> Result<()> {
        let file = &top.spot().file;
        if !self.seen.insert((file.path.clone(), scope.clone())) {
            return Ok(());
        }
        self.reached.insert(file.path.clone());
        self.read.files.push(file.clone());
        scope.add_defaults(top.get("parameters"));
        self.visit(top, &scope, None, depth)
    }

    /// Steps also stand under `${{ if }}`, in deployments and in parameters, so all is searched.
    fn visit(&mut self, node: &Node, outer: &Scope, job: Option<&str>, depth: usize) -> Result<()> {
        self.visits += 1;
        if depth > DEPTH_LIMIT || self.visits > VISIT_LIMIT {
            let message = format!(
                "templates expand past the limit of {DEPTH_LIMIT} levels or {VISIT_LIMIT} nodes"
            );
            return Err(node.spot().error(message));
        }
        if !node.is_map() {
            return node
                .items()
                .iter()
                .try_for_each(|item| self.visit(item, outer, job, depth + 1));
        }
        let mut scope = outer.clone();
        if let Some(variables) = node.get("variables") {
            self.variables(variables, &mut scope, depth)?;
        }
        scope.enter(node);
        let job = node.str_at("job").or(node.str_at("deployment")).or(job);
        if task::is_step(node) {
            task::read(node, &scope, job, &self.declared, self.read);
            return Ok(());
        }
        if let Some(top) = self.template(node)? {
            self.file(&top, scope.passing(node.get("parameters")), depth + 1)?;
        }
        for (key, value) in node
            .entries()
            .filter(|(key, _)| !matches!(*key, "variables" | "matrix" | "resources" | "env"))
        {
            let narrowed = key.starts_with("${{").then(|| scope.clone().narrowed(key));
            // A parameter's map may have a key `script` without being a step.
            if !task::is_step(value) || key.starts_with("${{") {
                self.visit(value, narrowed.as_ref().unwrap_or(&scope), job, depth + 1)?;
            }
        }
        Ok(())
    }

    fn variables(&mut self, node: &Node, scope: &mut Scope, depth: usize) -> Result<()> {
        self.visits += 1;
        if depth > DEPTH_LIMIT || self.visits > VISIT_LIMIT {
            return Err(node
                .spot()
                .error(format!("templates are nested past the limit of {DEPTH_LIMIT}")));
        }
        if let Some(top) = self.template(node)? {
            return top
                .get("variables")
                .map_or(Ok(()), |variables| self.variables(variables, scope, depth + 1));
        }
        let named = node.str_at("name").zip(node.get("value"));
        for (name, value) in named.into_iter().chain(node.entries().filter(|_| named.is_none())) {
            if name.starts_with("${{") {
                self.variables(value, scope, depth + 1)?;
            } else {
                self.declared.insert(name.to_lowercase());
                scope.set(name, value);
            }
        }
        node.items().iter().try_for_each(|item| self.variables(item, scope, depth + 1))
    }

    /// The template that `node` names, if it is in this repository.
    fn template(&mut self, node: &Node) -> Result<Option<Node>> {
        let Some(name) = node.str_at("template") else { return Ok(None) };
        let name = name.strip_suffix("@self").unwrap_or(name);
        let from = node.spot();
        let folder =
            if name.starts_with(['/', '\\']) { &from.file.root } else { from.file.folder() };
        let Some(file) = self.loader.include(from, &joined(folder, name))? else { return Ok(None) };
        if !self.parsed.contains_key(&file.path) {
            let top = yaml::parse(&file).map_err(|error| self.read.errors.push(error));
            self.parsed.insert(file.path.clone(), top.ok().flatten());
        }
        Ok(self.parsed[&file.path].clone())
    }
}
