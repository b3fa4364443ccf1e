//! The plan: which cells a selection makes, and on which shells.
//!
//! A [`Plan`] lists the cells of every shell that might run, whether or not it is installed.
//! Making one starts no process: a shell is looked for only when a cell needs it.

pub mod candidate;
pub mod selection;

use self::candidate::Candidate;
use self::selection::{Selection, Vias};
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::matrix::case::Case;
use crate::matrix::cells::Slot;
use crate::matrix::hook::{HookRow, Host};
use crate::matrix::via::{Launch, Via};
use crate::os::Os;

const CELL_LIMIT: usize = 1_000_000;

pub struct Plan<'m> {
    pub matrix: &'m Matrix,
    pub candidates: Vec<Candidate<'m>>,
    /// The selected cases, also those that have no cell on this system.
    pub cases: Vec<&'m Case>,
    pub hooks: Vec<&'m HookRow>,
    /// The cells of every candidate, whether or not it turns out to be there.
    pub cells: Vec<PlannedCell<'m>>,
    /// The vias that were asked for by name. Each must have a checked cell.
    pub named_vias: Vec<(String, Vias)>,
    /// A cell that is skipped or unverified is an error.
    pub strict: bool,
}

#[derive(Clone, Copy)]
pub enum PlannedCell<'m> {
    Case(CaseCell<'m>),
    Hook(HookCell<'m>),
}

#[derive(Clone, Copy)]
pub struct CaseCell<'m> {
    pub case: &'m Case,
    /// Index of its candidate.
    pub shell: usize,
    pub via: &'m Via,
    pub launch: &'m Launch,
    pub text: &'m str,
}

#[derive(Clone, Copy)]
pub struct HookCell<'m> {
    pub row: &'m HookRow,
    /// Index of its candidate. `None` leaves the choice to the host.
    pub shell: Option<usize>,
    pub host: &'m Host,
}

/// The shell of a hook cell in which the host chooses.
pub const HOSTS_CHOICE: &str = "default";

impl<'m> Plan<'m> {
    pub fn new(matrix: &'m Matrix, selection: &Selection) -> Result<Self> {
        let vias = selection.vias(matrix)?;
        let (cases, hooks) = selection.entries(matrix)?;
        let mut candidates = candidate::list(matrix, &selection.shells)?;
        // A job names its shells once, and cannot know which of them a narrower run will use.
        let is_part_of_a_job =
            !selection.is_whole() && selection.shells.iter().all(|shell| shell.is_from_environment);
        let agents_choose = cases.is_empty() && hooks.iter().all(|row| row.shells.is_empty());
        if is_part_of_a_job || agents_choose {
            candidates.iter_mut().for_each(|candidate| candidate.must_be_checked = false);
        }
        let mut cells = Vec::new();
        for &case in &cases {
            for (shell, candidate) in candidates.iter().enumerate() {
                for Slot { via, launch, text, .. } in
                    matrix.cells_of(case, candidate.shell, Os::CURRENT)
                {
                    if vias.admit(&via.name) {
                        cells.push(PlannedCell::Case(CaseCell { case, shell, via, launch, text }));
                    }
                }
            }
            if cells.len() > CELL_LIMIT {
                return Err(Error::new(format!(
                    "the selection is over the limit of {CELL_LIMIT} cells"
                ))
                .help("narrow it with a filter, --shell or --via"));
            }
        }
        for &row in hooks.iter().filter(|row| row.os.admits(|os| os.covers(Os::CURRENT))) {
            // Whichever shells are named, a team's guards must not drop out unseen.
            let named =
                (0..candidates.len()).filter(|&n| row.shells.contains(&candidates[n].shell.name));
            for shell in named.map(Some).chain(row.shells.is_empty().then_some(None)) {
                let hosts = row.host.iter().filter(|host| vias.admit(&host.via()));
                cells.extend(hosts.map(|host| PlannedCell::Hook(HookCell { row, shell, host })));
            }
        }
        let named_vias = selection.named_vias(matrix)?;
        Ok(Self { matrix, candidates, cases, hooks, cells, named_vias, strict: selection.strict })
    }

    /// `case::shell::via`, which names a cell's test.
    pub fn name(&self, cell: PlannedCell<'_>) -> String {
        let shell = cell.shell().map_or(HOSTS_CHOICE, |shell| &self.candidates[shell].label);
        match cell {
            PlannedCell::Case(cell) => format!("{}::{shell}::{}", *cell.case.id, *cell.via.name),
            PlannedCell::Hook(cell) => format!("{}::{shell}::{}", *cell.row.id, cell.host.via()),
        }
    }
}

impl<'m> PlannedCell<'m> {
    /// The id of its case or hook row.
    pub fn id(self) -> &'m str {
        match self {
            Self::Case(cell) => &cell.case.id,
            Self::Hook(cell) => &cell.row.id,
        }
    }

    /// Index of its candidate.
    pub fn shell(self) -> Option<usize> {
        match self {
            Self::Case(cell) => Some(cell.shell),
            Self::Hook(cell) => cell.shell,
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::matrix::rule::{self, Target};
    use crate::version::Version;

    /// A named shell with no checked cell is an error, so the workflow may name no such shell.
    #[rstest]
    #[case(Os::Windows, "powershell", "5.1.26100.9711")]
    #[case(Os::Windows, "pwsh", "7.6.5")]
    #[case(Os::Windows, "cmd", "10.0.26100")]
    #[case(Os::Windows, "bash", "5.3.15")]
    #[case(Os::Macos, "bash", "3.2.57")]
    #[case(Os::Macos, "zsh", "5.9")]
    #[case(Os::Macos, "pwsh", "7.6.4")]
    fn the_catalogue_checks_each_shell_of_the_workflow(
        #[case] os: Os,
        #[case] name: &str,
        #[case] version: &str,
    ) {
        let workflow = std::fs::read_to_string(".github/workflows/exit-codes.yml").unwrap();
        let (_, leg) = workflow.split_once(&format!("- os: {os}-")).unwrap();
        let named = leg.lines().find_map(|line| line.trim().strip_prefix("shells: ")).unwrap();

        let matrix = Matrix::load(None).unwrap();
        let shell = matrix.shell(name).unwrap();
        let version = &Version::new(version);
        let is_checked = matrix.cases.iter().any(|case| {
            matrix.cells_of(case, shell, os).any(|Slot { via, .. }| {
                rule::select(&case.rules, Target { shell, version, via: &via.name, os }).is_some()
            })
        });
        let is_named = named.split(',').any(|other| other == name);
        assert!(is_checked || !is_named, "give {name} a rule on {os}, or do not name it there");
    }
}
