//! Resolves names as people type them: `PowerShell`, `pwsh.exe`, `-Command`.

use super::Matrix;
use super::shell::Shell;
use super::via::Via;
use crate::error::{Error, Result};

impl Matrix {
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        let cases = self.cases.iter().map(|case| case.id.as_str());
        cases.chain(self.hooks.iter().map(|row| row.id.as_str()))
    }

    pub fn shell(&self, name: &str) -> Result<&Shell> {
        let lower = name.trim().to_lowercase();
        let bare = lower.strip_suffix(".exe").unwrap_or(&lower);
        self.shells
            .iter()
            .find(|shell| shell.name.eq_ignore_ascii_case(bare) || *shell.name == name)
            .ok_or_else(|| {
                let error = Error::unknown(
                    "shell",
                    name,
                    self.shells.iter().map(|shell| shell.name.as_str()),
                );
                if name.contains(',') { error.help("name each shell on its own") } else { error }
            })
    }

    pub fn dialect(&self, name: &str) -> Result<&str> {
        let mut dialects: Vec<_> = self.shells.iter().map(|shell| shell.dialect.as_str()).collect();
        dialects.dedup();
        let found = dialects.iter().copied().find(|dialect| dialect.eq_ignore_ascii_case(name));
        found.ok_or_else(|| Error::unknown("dialect", name, dialects))
    }

    /// The via of this name, or else every via that has it as an alias.
    pub fn vias_named(&self, name: &str) -> Result<Vec<&Via>> {
        let bare = name.trim().trim_start_matches(['-', '/']);
        let same = |known: &String| known.eq_ignore_ascii_case(bare);
        let found: Vec<_> = match self.vias.iter().find(|via| same(&via.name)) {
            Some(via) => vec![via],
            None => self.vias.iter().filter(|via| via.aliases.iter().any(same)).collect(),
        };
        if found.is_empty() {
            return Err(Error::unknown("via", name, self.vias.iter().map(|via| via.name.as_str())));
        }
        Ok(found)
    }

    /// The via that a checked matrix names.
    pub fn via(&self, name: &str) -> &Via {
        self.vias.iter().find(|via| *via.name == name).expect("loading checked the name")
    }
}
