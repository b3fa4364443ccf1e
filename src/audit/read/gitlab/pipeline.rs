//! A GitLab pipeline with its local includes, `extends` and `!reference`.

use std::collections::HashSet;
use std::path::PathBuf;

use indexmap::IndexMap;

use super::super::Read;
use super::super::walk::{self, Loader, joined};
use super::super::yaml::{self, Node};
use crate::error::Result;

/// These three are GitLab's own limits.
const INCLUDE_LIMIT: usize = 150;
const EXTENDS_LIMIT: usize = 11;
const NESTING_LIMIT: usize = 10;
/// How many lists, references and items one script may take to write out.
const ITEM_LIMIT: usize = 10_000;

#[derive(Default)]
pub struct Pipeline {
    /// Each top-level key's values. Files merge, and a later value wins.
    pub keys: IndexMap<String, Vec<Node>>,
    pub paths: HashSet<PathBuf>,
}

/// A job's own maps and those that it extends, with the one that wins first.
pub struct Job<'p>(pub Vec<&'p Node>);

impl<'p> Job<'p> {
    pub fn at(&self, path: &[&str]) -> Option<&'p Node> {
        self.0.iter().find_map(|layer| layer.at(path))
    }
}

impl Pipeline {
    pub fn add(&mut self, top: &Node, loader: &Loader, read: &mut Read) {
        self.paths.insert(top.spot().file.path.clone());
        read.files.push(top.spot().file.clone());
        for include in top.get("include").map_or(&[][..], Node::one_or_many) {
            if let Err(error) = self.include(include, loader, read) {
                read.errors.push(error);
            }
        }
        for (key, value) in top.entries() {
            self.keys.entry(key.to_owned()).or_default().push(value.clone());
        }
    }

    /// The pipeline that a job's `trigger: include:` starts. It has nothing of its parent's.
    pub fn child(includes: &Node, loader: &Loader, read: &mut Read) -> Self {
        let mut child = Self::default();
        for include in includes.one_or_many() {
            if include.get("artifact").is_some() {
                read.skip(include.spot().clone(), "a job generates this child pipeline");
            } else if let Err(error) = child.include(include, loader, read) {
                read.errors.push(error);
            }
        }
        child
    }

    /// What each job that starts a child pipeline includes in it.
    pub fn triggers(&self) -> impl Iterator<Item = &Node> {
        self.keys.keys().filter_map(|name| self.job(name).ok()?.at(&["trigger", "include"]))
    }

    fn include(&mut self, include: &Node, loader: &Loader, read: &mut Read) -> Result<()> {
        let local = include.str().or(include.str_at("local")).filter(|path| !path.contains("://"));
        let Some(local) = local else { return Ok(()) };
        let from = include.spot();
        let root = &from.file.root;
        let mut paths = vec![joined(root, local), joined(from.file.folder(), local)];
        paths.retain(|path| path.starts_with(root) && path.exists());
        paths.truncate(1);
        if let Some((fixed, _)) = local.split_once('*') {
            let folder = joined(root, fixed.rsplit_once('/').map_or("", |(folder, _)| folder));
            // Only `**` crosses folders, and it may stand within a name.
            let options = glob::MatchOptions {
                require_literal_separator: !local.contains("**"),
                ..Default::default()
            };
            let pattern = glob::Pattern::new(&local.trim_start_matches(['/']).replace("**", "*"))
                .unwrap_or_default();
            if folder.canonicalize().is_ok_and(|real| real.starts_with(root)) {
                paths = walk::files_under(&folder, root, &mut read.errors);
                paths.retain(|path| {
                    path.strip_prefix(root)
                        .is_ok_and(|path| pattern.matches_path_with(path, options))
                });
            }
        } else if paths.is_empty() && !local.contains('$') {
            read.skip(from.clone(), "the repository lacks this included file");
        }
        for path in paths {
            let Some(file) = loader.include(from, &path)? else { continue };
            if !self.paths.insert(file.path.clone()) {
                continue;
            }
            if self.paths.len() > INCLUDE_LIMIT + 1 {
                return Err(
                    from.error(format!("includes are past the limit of {INCLUDE_LIMIT} files"))
                );
            }
            if let Some(top) = yaml::parse(&file)? {
                self.add(&top, loader, read);
            }
        }
        Ok(())
    }

    pub fn job(&self, name: &str) -> Result<Job<'_>> {
        let mut job = Job(Vec::new());
        self.add_layers(name, 0, &mut HashSet::new(), &mut job)?;
        Ok(job)
    }

    fn add_layers<'p>(
        &'p self,
        name: &str,
        depth: usize,
        seen: &mut HashSet<String>,
        job: &mut Job<'p>,
    ) -> Result<()> {
        let Some(own) = self.keys.get(name).filter(|_| seen.insert(name.to_owned())) else {
            return Ok(());
        };
        job.0.extend(own.iter().rev());
        let Some(extends) = own.iter().rev().find_map(|layer| layer.get("extends")) else {
            return Ok(());
        };
        if depth >= EXTENDS_LIMIT {
            return Err(extends
                .spot()
                .error(format!("`extends` is nested past the limit of {EXTENDS_LIMIT}")));
        }
        let mut parents = extends.one_or_many().iter().rev().filter_map(Node::str);
        parents.try_for_each(|parent| self.add_layers(parent, depth + 1, seen, job))
    }

    /// The scalars of a list, with nested lists and references written out. A reference to what
    /// no local file defines stays as it is.
    pub fn items<'p>(&'p self, list: &'p Node) -> Result<Vec<&'p Node>> {
        let mut items = Vec::new();
        let mut pending = vec![(list, 0)];
        for _ in 0..ITEM_LIMIT {
            let Some((node, depth)) = pending.pop() else { return Ok(items) };
            if depth > 2 * NESTING_LIMIT {
                return Err(list
                    .spot()
                    .error(format!("`!reference` is nested past the limit of {NESTING_LIMIT}")));
            }
            if node.is_reference() {
                let path: Vec<_> = node.items().iter().filter_map(Node::str).collect();
                let (name, path) = path.split_first().unwrap_or((&"", &[]));
                match self.job(name)?.at(path) {
                    Some(found) => pending.push((found, depth + 1)),
                    None => items.push(node),
                }
            } else if node.is_list() {
                pending.extend(node.items().iter().rev().map(|item| (item, depth + 1)));
            } else {
                items.push(node);
            }
        }
        Err(list.spot().error(format!("this list expands past the limit of {ITEM_LIMIT} items")))
    }
}
