//! Expectations, and which of them speaks for a cell.

use serde::Deserialize;

use super::de::{List, Located, Names, ShortOrFull};
use super::selector::Selector;
use super::shell::Shell;
use crate::os::Os;
use crate::outcome::{Code, Outcome, Signal};
use crate::version::{Range, Version};

/// One code for every cell, or a list of rules in which a later one overrides an earlier one.
pub type Expect = Located<ShortOrFull<Code, Vec<Located<Rule>>>>;

/// What the matrix claims about the cells that this rule selects.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// Selects by dialect.
    pub dialect: Names,
    /// Selects by shell.
    pub shell: Names,
    /// Selects by via.
    pub via: Names,
    /// Selects by operating system.
    pub os: List<Os>,
    /// Selects by the shell's version.
    pub version: Option<Range>,
    /// The exit code that arrives.
    pub code: Option<Code>,
    /// The signal that kills the shell.
    pub signal: Option<Signal>,
    /// Withdraws the claims of earlier rules.
    pub unverified: bool,
    /// Replaces the case's `probe`.
    pub probe: Option<bool>,
    /// Adds to the case's `unreached`.
    pub unreached: Names,
    /// Adds to the case's `stdout`.
    pub stdout: Option<Box<Printed>>,
    /// Adds to the case's `stderr`.
    pub stderr: Option<Box<Printed>>,
    /// The reason for this outcome.
    pub why: Option<String>,
    /// The document or published run that shows it.
    pub source: Option<String>,
    /// Index of the file in which the rule stands.
    #[serde(skip)]
    pub file: usize,
}

/// Claims about one output stream.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Printed {
    /// Texts that must appear in it.
    pub has: List<String>,
    /// Texts that must not.
    pub lacks: List<String>,
}

/// A cell, as far as rules can see it.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub shell: &'a Shell,
    pub version: &'a Version,
    pub via: &'a str,
    pub os: Os,
}

impl Rule {
    pub fn outcome(&self) -> Option<Outcome> {
        self.code.map(Outcome::Exit).or(self.signal.map(Outcome::Signal))
    }

    pub fn selects_everything(&self) -> bool {
        let names = [&self.dialect, &self.shell, &self.via];
        names.iter().all(|names| names.is_empty()) && self.os.is_empty() && self.version.is_none()
    }

    /// Whether it names one shell, via, system and build, as the rules that `bless` writes do.
    pub fn is_for_one_cell(&self) -> bool {
        let names_one = self.shell.len() == 1 && self.via.len() == 1 && self.os.len() == 1;
        names_one && self.version.as_ref().is_some_and(Range::is_one_build)
    }

    /// Whether it selects some version of `shell`.
    pub fn reaches(&self, shell: &Shell, via: &str, os: Os) -> bool {
        let selector = Selector { dialect: &self.dialect, shell: &self.shell, os: &self.os };
        selector.selects(shell, os) && self.via.admits(|own| own == via)
    }

    /// `None` if it depends on a version that the shell could not tell.
    fn selects(&self, target: Target<'_>) -> Option<bool> {
        if !self.reaches(target.shell, target.via, target.os) {
            return Some(false);
        }
        self.version.as_ref().map_or(Some(true), |range| range.holds(target.version))
    }
}

/// The last rule that selects `target`. It may be one that withdraws the outcome.
pub fn last<'a>(rules: &'a [Located<Rule>], target: Target<'_>) -> Option<&'a Located<Rule>> {
    for rule in rules.iter().rev() {
        if rule.selects(target)? {
            return Some(rule);
        }
    }
    None
}

/// The rule that claims an outcome for `target`. With none, the cell is unverified.
pub fn select<'a>(rules: &'a [Located<Rule>], target: Target<'_>) -> Option<&'a Located<Rule>> {
    last(rules, target).filter(|rule| rule.outcome().is_some())
}

/// The rules that `expect` stands for.
pub fn expand(expect: Expect) -> Vec<Located<Rule>> {
    match expect.value {
        ShortOrFull::Short(code) => {
            vec![Located {
                value: Rule { code: Some(code), ..Rule::default() },
                offset: expect.offset,
            }]
        }
        ShortOrFull::Full(rules) => rules,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SHELL: &str = "name = 'bash'\ndialect = 'posix'\nversion = ''";

    /// Selectors, each with whether it takes in bash 5.2 by `command` on Linux.
    const SELECTORS: [[(&str, bool); 3]; 5] = [
        [("", true), ("shell = ['zsh', 'bash']", true), ("shell = 'zsh'", false)],
        [("", true), ("dialect = 'posix'", true), ("dialect = 'ps'", false)],
        [("", true), ("via = 'command'", true), ("via = 'file'", false)],
        [("", true), ("os = 'unix'", true), ("os = 'macos'", false)],
        [("", true), ("version = '>=5'", true), ("version = '5.1'", false)],
    ];

    fn claimed(rules: &[String], version: &str) -> Option<Code> {
        let rules: Vec<Located<Rule>> =
            rules.iter().map(|rule| toml::from_str::<Rule>(rule).unwrap().into()).collect();
        let (shell, version) = (&toml::from_str(SHELL).unwrap(), &Version::new(version));
        select(&rules, Target { shell, version, via: "command", os: Os::Linux })?.code
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_last_rule_that_selects_the_cell_wins(
            picks in prop::collection::vec(prop::array::uniform5(0..3_usize), 0..12),
        ) {
            let (mut rules, mut expected) = (Vec::new(), None);
            for (code, pick) in (0..).zip(picks) {
                let keys: Vec<_> = SELECTORS.iter().zip(pick).map(|(row, n)| row[n]).collect();
                let lines: Vec<_> = keys.iter().map(|(line, _)| *line).collect();
                rules.push(format!("{}\ncode = {code}", lines.join("\n")));
                if keys.iter().all(|(_, selects)| *selects) {
                    expected = Some(Code(code));
                }
            }
            prop_assert_eq!(claimed(&rules, "5.2.15"), expected);
        }
    }

    #[test]
    fn an_unknown_version_claims_nothing_where_the_version_matters() {
        let rules = ["code = 0".to_owned(), "version = '>=5'\ncode = 2".to_owned()];
        assert_eq!(claimed(&rules, "4.4"), Some(Code(0)));
        assert_eq!(claimed(&rules, "unversioned"), None);
    }
}
