//! Reads a Makefile's variables and rules.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::super::file::{File, Spot};
use super::super::text::{Bare, Text};
use super::super::walk::{Loader, joined};
use super::branches::{Branch, Untaken};
use super::conditional::Conditional;
use super::expand::{Expander, Variable, known, made};
use super::syntax::{after, find_outside, joined_lines, logical_lines};
use crate::error::Result;

const DEPTH_LIMIT: usize = 32;

#[derive(Default)]
pub struct Rule {
    pub targets: Vec<String>,
    /// As they are written, since few files need them.
    pub prerequisites: Text,
    /// Each line of the recipe, and whether only Windows runs it.
    pub lines: Vec<(Text, bool)>,
}

#[derive(Clone)]
pub struct Assignment {
    pub name: String,
    operator: String,
    pub value: Text,
    /// A target does not pass it on to its prerequisites.
    pub is_private: bool,
}

impl Assignment {
    pub fn sets_shell(&self) -> bool {
        ["SHELL", ".SHELLFLAGS"].contains(&&*self.name)
    }
}

pub struct Makefile<'l> {
    loader: &'l Loader,
    folder: PathBuf,
    pub files: Vec<Arc<File>>,
    paths: HashSet<PathBuf>,
    pub expander: Expander,
    pub rules: Vec<Rule>,
    /// The variables of single targets or patterns.
    pub specific: Vec<(Vec<String>, Assignment)>,
    /// The last line that sets `SHELL` or `.SHELLFLAGS`.
    pub last_setting: Option<Spot>,
    /// A conditional chooses its shell, or it includes a file that was not read.
    pub may_vary: bool,
    pub untaken: Vec<Untaken>,
    /// The branches to take, whatever their conditions say.
    pub forced: Vec<Branch>,
    pub prefix: char,
    pub conditionals: Vec<Conditional>,
    in_rule: bool,
}

impl<'l> Makefile<'l> {
    pub fn new(file: &File, loader: &'l Loader, forced: Vec<Branch>) -> Self {
        Self {
            loader,
            folder: file.folder().to_owned(),
            files: Vec::new(),
            paths: HashSet::new(),
            expander: Expander::default(),
            rules: Vec::new(),
            specific: Vec::new(),
            last_setting: None,
            may_vary: false,
            untaken: Vec::new(),
            forced,
            prefix: '\t',
            conditionals: Vec::new(),
            in_rule: false,
        }
    }

    pub fn add(&mut self, file: &Arc<File>, depth: usize) -> Result<()> {
        if !self.paths.insert(file.path.clone()) {
            return Ok(());
        }
        self.files.push(file.clone());
        self.lines(&Text::bare(file, 0..file.text.len(), Bare::Lines), depth)
    }

    fn lines(&mut self, text: &Text, depth: usize) -> Result<()> {
        if depth > DEPTH_LIMIT && !text.is_empty() {
            return Err(text
                .spot(0)
                .error(format!("includes and `eval` are nested past the limit of {DEPTH_LIMIT}")));
        }
        let mut lines = logical_lines(text).into_iter();
        while let Some(whole) = lines.next() {
            if self.in_rule && whole.starts_with(self.prefix) {
                self.add_recipe(&whole.slice(self.prefix.len_utf8()..whole.len()));
                continue;
            }
            let comment = whole.match_indices('#').find(|(at, _)| {
                !whole[..*at].ends_with('\\') && find_outside(&whole[..=*at], &['#']).is_some()
            });
            let mut line =
                joined_lines(&whole.slice(0..comment.map_or(whole.len(), |(at, _)| at))).trimmed();
            while let Some(rest) =
                ["export", "override", "private"].iter().find_map(|word| after(&line, word))
            {
                line = rest;
            }
            if line.is_empty() || self.conditional(&line)? {
                continue;
            }
            self.in_rule = false;
            if let Some(head) = after(&line, "define") {
                self.define(&head, &mut lines)?;
            } else if let Some(paths) =
                ["include", "-include", "sinclude"].iter().find_map(|word| after(&line, word))
            {
                self.include(&paths, depth)?;
            } else if let Some(assignment) = self.assignment(&line)? {
                self.assign_here(&assignment, &line)?;
            } else {
                self.rule(&line, &whole)?;
            }
            for evaluated in std::mem::take(&mut self.expander.evaluated) {
                self.lines(&evaluated, depth + 1)?;
            }
        }
        self.in_rule = false;
        Ok(())
    }

    fn add_recipe(&mut self, line: &Text) {
        // make drops the tab of a continued line, and leaves the backslash to the shell.
        let mut recipe = Text::default();
        let mut copied = 0;
        for (at, found) in line.match_indices(&format!("\n{}", self.prefix)) {
            recipe.push_part(line, copied..at + 1);
            copied = at + found.len();
        }
        recipe.push_part(line, copied..line.len());
        let windows = self.is_for_windows();
        if let Some(rule) = self.rules.last_mut() {
            rule.lines.push((recipe, windows));
        }
    }

    fn define(&mut self, head: &Text, lines: &mut impl Iterator<Item = Text>) -> Result<()> {
        let mut value = Text::default();
        let mut depth = 1;
        for line in lines {
            let first = line.split_whitespace().next();
            depth += i32::from(first == Some("define")) - i32::from(first == Some("endef"));
            if depth == 0 {
                break;
            }
            value.push_added("\n");
            value.push(&joined_lines(&line));
        }
        let plain = Assignment {
            name: self.expander.expand(head)?.to_string(),
            operator: "=".to_owned(),
            value: Text::default(),
            is_private: false,
        };
        let assignment = Assignment { value, ..self.assignment(head)?.unwrap_or(plain) };
        self.assign_here(&assignment, head)
    }

    fn include(&mut self, paths: &Text, depth: usize) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let from = paths.spot(0);
        for path in self.words(paths)? {
            // An unknown start, such as `$(CURDIR)`, is most often the Makefile's folder or the top.
            let found = [&self.folder, &from.file.root].into_iter().find_map(|folder| {
                self.loader.include(&from, &joined(folder, &known(&path))).transpose()
            });
            match found {
                Some(file) if self.is_active() => self.add(&file?, depth + 1)?,
                Some(Ok(file)) if file.text.contains(['|', ';', '&']) => self.pass_over(None),
                _ => self.may_vary = true,
            }
        }
        Ok(())
    }

    fn assignment(&mut self, line: &Text) -> Result<Option<Assignment>> {
        let Some(at) = find_outside(line, &['=', ':', ';']) else { return Ok(None) };
        let end = line.len() - line[at..].trim_start_matches(':').len();
        if !line[end..].starts_with('=') {
            return Ok(None);
        }
        let start = line[..at].strip_suffix(['+', '?', '!']).map_or(at, str::len);
        Ok(Some(Assignment {
            name: self.expander.expand(&line.slice(0..start))?.trim().to_owned(),
            operator: line[start..=end].to_owned(),
            value: line.slice(end + 1..line.len()).trimmed(),
            is_private: false,
        }))
    }

    fn assign_here(&mut self, assignment: &Assignment, line: &Text) -> Result<()> {
        if !self.is_active() {
            self.pass_over(Some(assignment));
            return Ok(());
        }
        self.may_vary |= assignment.sets_shell() && !self.conditionals.is_empty();
        match &*assignment.name {
            ".RECIPEPREFIX" => self.prefix = assignment.value.chars().next().unwrap_or('\t'),
            "SHELL" | ".SHELLFLAGS" => self.last_setting = Some(line.spot(line.len() - 1)),
            _ => {}
        }
        self.assign(assignment)
    }

    pub fn assign(&mut self, Assignment { name, operator, value, .. }: &Assignment) -> Result<()> {
        let appended = |mut old: Text, new: &Text| {
            old.push_added(" ");
            old.push(new);
            old
        };
        let variable = match (&**operator, self.expander.variables.get(name).cloned()) {
            // make has given these two a value already.
            ("?=", old) if old.is_some() || name == "SHELL" || name == ".SHELLFLAGS" => {
                return Ok(());
            }
            ("!=", _) => Variable::Simple(made(&self.expander.output_of(name, value), value)),
            ("+=", Some(Variable::Recursive(old))) => Variable::Recursive(appended(old, value)),
            ("+=", Some(Variable::Simple(old))) => {
                Variable::Simple(appended(old, &self.expander.expand(value)?))
            }
            ("=" | "?=" | "+=", _) => Variable::Recursive(value.clone()),
            _ => Variable::Simple(self.expander.expand(value)?),
        };
        self.expander.variables.insert(name.clone(), variable);
        Ok(())
    }

    pub fn words(&mut self, text: &Text) -> Result<Vec<String>> {
        Ok(self.expander.expand(text)?.split_whitespace().map(str::to_owned).collect())
    }

    fn rule(&mut self, line: &Text, whole: &Text) -> Result<()> {
        let Some(colon) = find_outside(line, &[':']) else {
            return self.expander.expand(line).map(drop);
        };
        let targets = self.words(&line.slice(0..colon))?;
        let mut rest = line
            .slice(line.len() - line[colon..].trim_start_matches(':').len()..line.len())
            .trimmed();
        let semicolon = find_outside(&rest, &[';']);
        let prerequisites = rest.slice(0..semicolon.unwrap_or(rest.len()));
        let mut is_private = false;
        while let Some(bare) =
            ["export", "override", "private"].iter().find_map(|word| after(&rest, word))
        {
            is_private |= rest.starts_with("private");
            rest = bare;
        }
        if let Some(assignment) = self.assignment(&rest)? {
            let assignment = Assignment { is_private, ..assignment };
            match self.is_active() {
                true => self.specific.push((targets, assignment)),
                false => self.pass_over(Some(&assignment)),
            }
            return Ok(());
        }
        self.rules.push(Rule { targets, prerequisites, lines: Vec::new() });
        self.in_rule = true;
        if let Some(at) = semicolon.and(find_outside(whole, &[';'])) {
            self.add_recipe(&whole.slice(at + 1..whole.len()));
        }
        Ok(())
    }
}
