//! Puts a run's cells together with what describes them.

use std::collections::{BTreeMap, HashMap};

use super::Runner;
use crate::matrix::via::Via;
use crate::os::Os;
use crate::plan::{Cell, HOSTS_CHOICE};
use crate::process;
use crate::record::case::{CaseEntry, hash};
use crate::record::{Absent, FORMAT, Record, ShellEntry, ViaEntry, cell as recorded};

impl<'m> Runner<'m> {
    pub(super) fn assemble(
        &self,
        wanted: &[usize],
        planned: &[Cell<'m>],
        mut cells: Vec<recorded::Cell>,
    ) -> Record {
        let (plan, matrix) = (&self.plan, self.plan.matrix);
        let (mut shells, mut absent) = (Vec::new(), Vec::new());
        let mut builds = HashMap::new();
        for &index in wanted {
            let shell = plan.candidates[index].shell;
            let name = shell.name.to_string();
            let mut version = match self.build(index) {
                Ok(build) => build.version.text.clone(),
                Err(why) => {
                    let refusal = plan.candidates[index].locate().is_ok().then(|| why.to_owned());
                    absent.push(Absent { name, refusal });
                    continue;
                }
            };
            // A cell is known by its shell's name and version, so two builds cannot share both.
            let twins =
                builds.entry((name.clone(), version.clone())).and_modify(|n| *n += 1).or_insert(1);
            if *twins > 1 {
                version += &format!("+{twins}");
                let own =
                    planned.iter().zip(&mut cells).filter(|(cell, _)| cell.shell() == Some(index));
                own.for_each(|(_, cell)| cell.version.clone_from(&version));
            }
            let labels = matrix.vias.iter().filter_map(|via| {
                Some((via.name.to_string(), via.launch_for(shell, Os::CURRENT)?.label.clone()?))
            });
            shells.push(ShellEntry {
                name,
                version,
                dialect: shell.dialect.clone(),
                labels: labels.collect(),
            });
        }
        if planned.iter().any(|cell| cell.shell().is_none()) {
            let (version, dialect, labels) = (String::new(), String::new(), BTreeMap::new());
            shells.push(ShellEntry { name: HOSTS_CHOICE.to_owned(), version, dialect, labels });
        }

        let named = |via: &&Via| plan.cases.iter().any(|case| case.via.contains(&via.name));
        let cases = plan.cases.iter().map(|case| CaseEntry::of_case(matrix, case));
        let hooks = plan.hooks.iter().map(|row| CaseEntry::of_hook(matrix, row));
        Record {
            format: FORMAT,
            date: jiff::Timestamp::now().strftime("%F").to_string(),
            os: Some(Os::CURRENT),
            wine: process::under_wine(),
            shells,
            absent,
            vias: matrix.vias.iter().filter(named).map(describe).collect(),
            cases: cases.chain(hooks).collect(),
            cells,
        }
    }
}

fn describe(via: &Via) -> ViaEntry {
    let templates = via.launch.iter().flat_map(|launch| launch.templates());
    ViaEntry {
        name: via.name.to_string(),
        hash: hash(templates.map(|template| template.text.as_bytes())),
        about: via.about.clone(),
        source: via.source.clone(),
    }
}
