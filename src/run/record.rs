//! Puts a run's cells together with what describes them.

use std::collections::{BTreeSet, HashMap};

use super::Runner;
use crate::launch::build::Absence;
use crate::matrix::shell::Shell;
use crate::matrix::via::{Launch, Via};
use crate::os::Os;
use crate::plan::{HOSTS_CHOICE, PlannedCell};
use crate::process;
use crate::record::case::{CaseEntry, hash, hash_case};
use crate::record::cell::Cell;
use crate::record::{Absent, FORMAT, Record, ShellEntry, ViaEntry};

impl<'m> Runner<'m> {
    /// `cells` are the results of `planned`, in the same order.
    pub(super) fn assemble(
        &self,
        wanted: &[usize],
        planned: &[PlannedCell<'m>],
        mut cells: Vec<Cell>,
    ) -> Record {
        let mut shells = Vec::new();
        let mut absent = Vec::new();
        let mut builds = HashMap::new();
        for &index in wanted {
            let mut entry = match self.shell_entry(index) {
                Ok(entry) => entry,
                Err(shell) => {
                    absent.push(shell);
                    continue;
                }
            };
            // A cell is known by its shell's name and version, so two builds cannot share both.
            let twins = builds.entry((entry.name.clone(), entry.version.clone())).or_insert(0);
            *twins += 1;
            if *twins > 1 {
                entry.version += &format!("+{twins}");
                let own =
                    planned.iter().zip(&mut cells).filter(|(cell, _)| cell.shell() == Some(index));
                own.for_each(|(_, cell)| cell.version.clone_from(&entry.version));
            }
            shells.push(entry);
        }
        if cells.iter().any(|cell| cell.shell == HOSTS_CHOICE) {
            shells.push(ShellEntry { name: HOSTS_CHOICE.to_owned(), ..ShellEntry::default() });
        }
        Record {
            format: FORMAT,
            date: jiff::Timestamp::now().strftime("%F").to_string(),
            matrix: None,
            os: Some(Os::CURRENT),
            wine: process::under_wine(),
            strict: self.plan.strict,
            shells,
            absent,
            vias: self.via_entries(&cells),
            cases: self.case_entries(),
            other_cases: BTreeSet::new(),
            cells,
        }
    }

    /// What tells `cell` from one whose text or files were edited.
    pub(super) fn hash(&self, cell: PlannedCell<'m>) -> String {
        match cell {
            PlannedCell::Case(cell) => hash_case(cell.case, [cell.text]),
            PlannedCell::Hook(cell) => CaseEntry::of_hook(self.plan.matrix, cell.row).hash,
        }
    }

    fn shell_entry(&self, index: usize) -> Result<ShellEntry, Absent> {
        let candidate = &self.plan.candidates[index];
        let name = candidate.shell.name.to_string();
        let build = self.build(index).map_err(|absence| Absent {
            name: name.clone(),
            refusal: (!matches!(absence, Absence::NotFound(_))).then(|| absence.to_string()),
        })?;
        let labels = self.plan.matrix.vias.iter().filter_map(|via| {
            let launch = via.launch_for(candidate.shell, Os::CURRENT)?;
            Some((via.name.to_string(), launch.label.clone()?))
        });
        let launches = self.used_vias().filter_map(|via| {
            let launch = via.launch_for(candidate.shell, Os::CURRENT)?;
            Some((via.name.to_string(), hash_launch(launch, candidate.shell)))
        });
        Ok(ShellEntry {
            name,
            version: build.version.text.clone(),
            dialect: candidate.shell.dialect.clone(),
            labels: labels.collect(),
            launches: launches.collect(),
            required: candidate.must_be_checked,
        })
    }

    fn used_vias(&self) -> impl Iterator<Item = &Via> {
        let is_used = |via: &&Via| self.plan.cases.iter().any(|case| case.via.contains(&via.name));
        self.plan.matrix.vias.iter().filter(is_used)
    }

    fn via_entries(&self, cells: &[Cell]) -> Vec<ViaEntry> {
        let plan = &self.plan;
        let mut entries: Vec<_> = self.used_vias().map(describe).collect();
        for (name, members) in &plan.named_vias {
            if cells.iter().any(|cell| members.admit(&cell.via) && cell.was_tried()) {
                continue;
            }
            let required = Some(members.clone());
            match entries.iter_mut().find(|entry| entry.name == *name) {
                Some(entry) => entry.required = required,
                None => {
                    entries.push(ViaEntry { name: name.clone(), required, ..Default::default() })
                }
            }
        }
        entries
    }

    fn case_entries(&self) -> Vec<CaseEntry> {
        let plan = &self.plan;
        let mut missed = HashMap::<_, Vec<String>>::new();
        for &cell in &plan.cells {
            let Some(index) = cell.shell().filter(|_| self.misses_its_shell(cell)) else {
                continue;
            };
            let name = &*plan.candidates[index].shell.name;
            let names = missed.entry(cell.id()).or_default();
            if !names.contains(name) {
                names.push(name.clone());
            }
        }
        let cases = plan.cases.iter().map(|case| CaseEntry::of_case(plan.matrix, case));
        let hooks = plan.hooks.iter().map(|row| CaseEntry::of_hook(plan.matrix, row));
        let entries = cases.chain(hooks).map(|entry| {
            let absent = missed.remove(entry.id.as_str()).unwrap_or_default();
            CaseEntry { absent, ..entry }
        });
        entries.collect()
    }
}

fn describe(via: &Via) -> ViaEntry {
    let templates = via.launch.iter().flat_map(|launch| launch.templates());
    ViaEntry {
        name: via.name.to_string(),
        hash: hash(templates.map(|template| template.text.as_bytes())),
        about: via.about.clone(),
        source: via.source.clone(),
        required: None,
    }
}

/// Stored records hold these, so the method must never change.
fn hash_launch(launch: &Launch, shell: &Shell) -> String {
    let mut parts: Vec<_> = launch.templates().map(|template| template.text.as_str()).collect();
    if parts.contains(&"{args}") {
        parts.extend(shell.args_on(Os::CURRENT).iter().map(String::as_str));
    }
    parts.extend(launch.files.keys().map(String::as_str));
    hash(parts.into_iter().map(str::as_bytes))
}
