//! The shells and vias by which a case runs.

use super::Matrix;
use super::case::Case;
use super::rule::Rule;
use super::shell::Shell;
use super::via::{Launch, Via};
use crate::os::Os;

/// A cell before any build is chosen for it: one shell and one via of a case, on one system.
#[derive(Clone, Copy)]
pub struct Slot<'m> {
    pub shell: &'m Shell,
    pub via: &'m Via,
    pub os: Os,
    pub launch: &'m Launch,
    pub text: &'m str,
}

impl Slot<'_> {
    /// Whether `rule` selects it on some version of its shell.
    pub fn is_reached_by(&self, rule: &Rule) -> bool {
        rule.reaches(self.shell, &self.via.name, self.os)
    }
}

impl Matrix {
    /// Each shell and via of `case` on `os`.
    pub fn cells<'m>(&'m self, case: &'m Case, os: Os) -> impl Iterator<Item = Slot<'m>> {
        let shells = self.shells.iter().filter(move |shell| shell.runs_on(os));
        shells.flat_map(move |shell| self.cells_of(case, shell, os))
    }

    /// Each shell and via of `case`, on every system.
    pub fn cells_anywhere<'m>(&'m self, case: &'m Case) -> impl Iterator<Item = Slot<'m>> {
        SYSTEMS.into_iter().flat_map(move |os| self.cells(case, os))
    }

    /// Each via by which `shell` would run `case` on `os`, whether or not it exists there.
    pub fn cells_of<'m>(
        &'m self,
        case: &'m Case,
        shell: &'m Shell,
        os: Os,
    ) -> impl Iterator<Item = Slot<'m>> {
        let text = case.text_for(shell, os);
        case.via.iter().filter_map(move |name| {
            let text = text?;
            let via = self.via(name);
            Some(Slot { shell, via, os, launch: via.launch_for(shell, os)?, text })
        })
    }
}

/// Every system on which a matrix can run. `Unix` stands for those that have no name of their own.
pub const SYSTEMS: [Os; 4] = [Os::Linux, Os::Windows, Os::Macos, Os::Unix];
