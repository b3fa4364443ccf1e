//! Checks cases, rules and hook rows, and fills in what they leave to defaults.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Checker, paths};
use crate::error::{Error, Result};
use crate::matrix::case::Case;
use crate::matrix::cells::SYSTEMS;
use crate::matrix::copy::{Copied, Copier};
use crate::matrix::de::{Located, Names, ShortOrFull};
use crate::matrix::hook::HookRow;
use crate::matrix::rule::{self, Expect, Printed, Rule};
use crate::matrix::source::Origin;
use crate::matrix::via::COMMAND;

impl Checker<'_> {
    pub(super) fn case(&self, case: &mut Case, copier: &mut Copier) -> Result<()> {
        let offset = case.id.offset;
        case.file = self.file;
        self.cite(&mut case.source);
        let is_measured = self.matrix.files[self.file].measured_on.is_some();
        case.is_documented = is_measured && case.source.is_some();
        case.vias_as_written.clone_from(&case.via.0);
        if case.via.is_empty() {
            case.via.0.push(COMMAND.to_owned());
        }
        self.shells(&mut case.shells)?;
        self.vias(&mut case.via)?;
        if let ShortOrFull::Full(texts) = &mut case.run {
            *texts = self.texts(std::mem::take(texts), offset)?;
        }
        for (_, text) in case.texts() {
            self.paths_in_text(text, offset)?;
        }
        self.inside_cell(case.files.keys().chain(case.stubs.keys()), offset)?;
        self.printed([&case.stdout, &case.stderr], offset)?;
        case.copied = self.copy(&case.copy, copier)?;
        self.unreached(&case.unreached, case)?;
        let expect = std::mem::take(&mut case.expect);
        case.rules = self.rules(expect, case)?;
        self.has_cells(case)
    }

    fn texts(
        &self,
        texts: BTreeMap<String, String>,
        offset: usize,
    ) -> Result<BTreeMap<String, String>> {
        let mut resolved = BTreeMap::new();
        for (key, text) in texts {
            let shell = || self.matrix.shell(&key).map(|shell| shell.name.as_str());
            let Ok(name) = self.matrix.dialect(&key).or_else(|_| shell()) else {
                let known = self.matrix.shells.iter().flat_map(|s| [&*s.dialect, &**s.name]);
                let known: std::collections::BTreeSet<_> = known.collect();
                let error = Error::unknown("dialect or shell", &key, known);
                return Err(self.source.blame_word(error, offset, &format!("{key} =")));
            };
            if resolved.insert(name.to_owned(), text).is_some() {
                return self.refuse(format!("`run` has two texts for {name}"), offset);
            }
        }
        Ok(resolved)
    }

    /// A case or a named shell that could run nowhere would go unchecked without a word.
    fn has_cells(&self, case: &Case) -> Result<()> {
        for name in case.shells.iter() {
            let shell = self.matrix.shell(name)?;
            if SYSTEMS.iter().all(|&os| case.text_for(shell, os).is_none()) {
                let error = Error::new(format!("`run` has no text for {name}"))
                    .help(format!("add `run.{}`", shell.dialect));
                return Err(self.source.blame_word(error, case.shells.offset, name));
            }
        }
        if self.matrix.cells_anywhere(case).next().is_some() {
            return Ok(());
        }
        let (id, vias) = (&case.id.value, case.via.join(" or "));
        self.refuse(format!("`{id}` has no cell: none of its shells takes {vias}"), case.id.offset)
    }

    pub(super) fn rules(&self, expect: Expect, case: &Case) -> Result<Vec<Located<Rule>>> {
        let mut rules = rule::expand(expect);
        for rule in &mut rules {
            rule.file = self.file;
            self.cite(&mut rule.source);
            self.shells(&mut rule.shell)?;
            self.dialects(&mut rule.dialect)?;
            self.vias(&mut rule.via)?;
            self.printed([&rule.stdout, &rule.stderr], rule.offset)?;
            self.unreached(&rule.unreached, case)?;
            let claims = [rule.code.is_some(), rule.signal.is_some(), rule.unverified];
            if claims.into_iter().filter(|&made| made).count() != 1 {
                let message =
                    "a rule needs exactly one of `code`, `signal` and `unverified = true`";
                return self.refuse(message, rule.offset);
            }
            if rule.os.is_empty() && rule.source.is_none() && !rule.unverified {
                rule.os.0.extend(self.matrix.files[self.file].measured_on);
            }
        }
        Ok(rules)
    }

    fn unreached(&self, names: &Names, case: &Case) -> Result<()> {
        let Some(name) = names.iter().find(|name| !case.stubs.contains_key(*name)) else {
            return Ok(());
        };
        let error = Error::unknown("stub", name, case.stubs.keys().map(String::as_str));
        Err(self.source.blame_word(error, names.offset, name))
    }

    fn printed(&self, streams: [&Option<Box<Printed>>; 2], offset: usize) -> Result<()> {
        let mut texts = streams.into_iter().flatten().flat_map(|p| p.has.iter().chain(&*p.lacks));
        if texts.any(String::is_empty) {
            return self
                .refuse("every output holds the empty text, so this checks nothing", offset);
        }
        Ok(())
    }

    fn copy(&self, entries: &Names, copier: &mut Copier) -> Result<Vec<Arc<Copied>>> {
        let mut copied = Vec::new();
        for entry in entries.iter() {
            let files =
                paths::typed_path(entry).and_then(|()| copier.files(&self.source.origin, entry));
            copied.extend(files.map_err(|e| self.source.blame_word(e, entries.offset, entry))?);
        }
        Ok(copied)
    }

    pub(super) fn hook(&self, row: &mut HookRow, copier: &mut Copier) -> Result<()> {
        let offset = row.id.offset;
        row.file = self.file;
        self.cite(&mut row.source);
        if row.host.is_empty() {
            row.host.0.push(row.default_host());
        }
        self.shells(&mut row.shells)?;
        self.inside_cell(row.files.keys(), offset)?;
        row.copied = self.copy(&row.copy, copier)?;
        if row.settings.is_some() != row.handlers.is_empty() {
            return self
                .refuse("a hook row needs exactly one of `settings` and `handlers`", offset);
        }
        if row.settings.is_some() && row.matcher.is_some() {
            return self
                .refuse("`matcher` goes with `handlers`: a settings file has its own", offset);
        }
        if row.event.is_none() && row.tool.is_none() {
            return self.refuse("a hook row needs an `event` or a `tool`", offset);
        }
        if let Some(path) = &row.settings {
            let origin = self.source.origin.sibling(path);
            let found = paths::typed_path(path).and_then(|()| match &origin {
                Origin::Disk(path) => {
                    path.metadata().map(drop).map_err(|e| Error::io("read", path, e))
                }
                Origin::Builtin(_) => Ok(()),
            });
            found.map_err(|error| self.source.blame(error, path.offset))?;
            row.settings_origin = Some(origin);
        }
        Ok(())
    }
}
