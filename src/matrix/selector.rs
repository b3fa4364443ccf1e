//! What rules and launches select by.

use super::de::{List, Names};
use super::shell::Shell;
use crate::os::Os;

/// The keys that a rule and a launch have in common.
pub struct Selector<'a> {
    pub dialect: &'a Names,
    pub shell: &'a Names,
    pub os: &'a List<Os>,
}

impl Selector<'_> {
    pub fn selects(&self, shell: &Shell, os: Os) -> bool {
        self.dialect.admits(|dialect| *dialect == shell.dialect)
            && self.shell.admits(|name| *name == *shell.name)
            && self.os.admits(|own| own.covers(os))
    }
}
