//! Versions as shells print them, and the ranges that rules select.
//!
//! A [`Version`] keeps its text, since few shells follow semver. A [`Range`] never guesses: of a
//! version that has no numbers it says that it cannot tell.

use std::collections::BTreeSet;

use semver::{Op, VersionReq};
use serde::Deserialize;

/// A version as printed, such as `5.1.26100.9711`, `7.7.0-preview.2`, `93u+m/1.0.4` or `R59`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub text: String,
    /// The first three numbers. `None` if the shell could not tell.
    numbers: Option<semver::Version>,
    prerelease: bool,
}

impl Version {
    pub fn new(text: &str) -> Self {
        let runs = || text.split(|c: char| !c.is_ascii_digit() && c != '.');
        let numeric = |run: &&str| run.starts_with(|c: char| c.is_ascii_digit());
        let run = runs().filter(numeric).find(|run| run.contains('.')).or(runs().find(numeric));
        let numbers = run.map(|run| {
            let mut parts = run.split('.').map(|part| part.parse().unwrap_or(0));
            let mut next = || parts.next().unwrap_or(0);
            semver::Version::new(next(), next(), next())
        });
        let rest = run.and_then(|run| text.split_once(run)).map_or("", |(_, rest)| rest);
        Self { text: text.to_owned(), numbers, prerelease: rest.starts_with('-') }
    }

    pub fn numbers(&self) -> Option<&semver::Version> {
        self.numbers.as_ref()
    }

    /// What comes before its first digit, such as the `dash-` of `dash-0.5.12`.
    pub fn lead(&self) -> &str {
        self.text.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default()
    }

    /// Whether its numbers are higher. The bash and the dash that may each be `sh` do not compare.
    pub fn is_newer_than(&self, other: &Self) -> bool {
        self.lead() == other.lead() && other.numbers.is_some() && self.numbers > other.numbers
    }

    /// Whether a shell could tell this, as against a range mistyped as `5.2+` or `5.2-5.3`.
    pub fn is_well_formed(&self) -> bool {
        let text = &self.text[self.lead().len()..];
        let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let numbers = &text[..text.len() - suffix.len()];
        let is_complete = numbers.trim_end_matches('.').split('.').count() >= 3;
        // A package's revision, as in `0.5.12-2`, follows all three numbers and has no dot.
        let is_second_bound = !suffix.is_empty()
            && !suffix.contains(char::is_alphabetic)
            && (!is_complete || suffix.contains('.'));
        let is_wildcard = numbers.ends_with('.') && suffix.len() < 2;
        let ends_well = text.ends_with(|c: char| c.is_ascii_alphanumeric());
        ends_well && !text.contains("..") && !is_second_bound && !is_wildcard
    }

    /// The narrowest range that holds this version, as a matrix writes it.
    pub fn only(&self) -> String {
        match (&self.numbers, self.text.parse::<Range>()) {
            // `5.9` would take in 5.9.1 as well.
            (Some(numbers), Ok(Range::Numbers(_))) => numbers.to_string(),
            _ => self.text.clone(),
        }
    }
}

/// What a shell that has no way to tell its version prints instead.
pub const UNVERSIONED: &str = "unversioned";

/// `5.1` (any 5.1.x), `>=7.2, <7.5`, or the full text of one build's version.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(try_from = "String")]
pub enum Range {
    Numbers(VersionReq),
    Build(String),
}

impl Range {
    /// `None` if the version has no numbers to compare.
    pub fn holds(&self, version: &Version) -> Option<bool> {
        match self {
            Self::Build(text) => Some(*text == version.text),
            Self::Numbers(range) => {
                // What holds for the release 7.7.0 is no claim about its previews.
                let is_preview = self.is_one_build() && version.prerelease;
                Some(range.matches(version.numbers()?) && !is_preview)
            }
        }
    }

    pub fn is_one_build(&self) -> bool {
        let Self::Numbers(range) = self else { return true };
        matches!(&range.comparators[..], [only] if only.op == Op::Exact && only.patch.is_some())
    }

    pub fn is_empty(&self) -> bool {
        !Self::samples([self]).iter().any(|version| self.holds(version) == Some(true))
    }

    /// A version from each of the stretches into which the bounds of `ranges` cut all versions.
    pub fn samples<'a>(ranges: impl IntoIterator<Item = &'a Self>) -> Vec<Version> {
        let mut texts = BTreeSet::from(["0.0.0".to_owned()]);
        for range in ranges {
            let bounds = match range {
                Self::Numbers(range) => &range.comparators,
                Self::Build(text) => {
                    texts.insert(text.clone());
                    continue;
                }
            };
            for bound in bounds {
                let major = bound.major;
                let minor = bound.minor.unwrap_or(0);
                let patch = bound.patch.unwrap_or(0);
                texts.extend([
                    format!("{major}.{minor}.{patch}"),
                    format!("{major}.{minor}.{}", patch.saturating_add(1)),
                    format!("{major}.{}.0", minor.saturating_add(1)),
                    format!("{}.0.0", major.saturating_add(1)),
                ]);
            }
        }
        texts.iter().map(|text| Version::new(text)).collect()
    }
}

impl std::str::FromStr for Range {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let bare = text.starts_with(|c: char| c.is_ascii_digit());
        let range = VersionReq::parse(&if bare { format!("={text}") } else { text.to_owned() });
        let build = text.strip_prefix('=').unwrap_or(text);
        let names_build = build.starts_with(char::is_alphanumeric)
            && !build.contains([' ', ','])
            && (build.contains(|c: char| c.is_ascii_digit()) || build == UNVERSIONED);
        match range {
            Ok(range) if range.comparators.iter().all(|bound| bound.pre.is_empty()) => {
                Ok(Self::Numbers(range))
            }
            _ if names_build => Ok(Self::Build(build.to_owned())),
            _ => Err(format!("`{text}` is not a version range: write \"5.1\" or \">=7.2, <7.5\"")),
        }
    }
}

impl std::fmt::Display for Range {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Numbers(range) => f.write_str(range.to_string().trim_start_matches('=')),
            Self::Build(text) => f.write_str(text),
        }
    }
}

impl TryFrom<String> for Range {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case("5.1", "5.1.26100.9711", Some(true))]
    #[case("5.1", "5.2.15", Some(false))]
    #[case("<=7.5", "7.5.1", Some(true))]
    #[case(">=7.2, <7.5", "7.5.1", Some(false))]
    #[case(">=7.6", "7.6.0-preview.4", Some(true))]
    #[case("7.6.0", "7.6.0-preview.4", Some(false))]
    #[case("7.6.0-preview.4", "7.6.0", Some(false))]
    #[case("1.0", "93u+m/1.0.4", Some(true))]
    #[case(">=59", "R59", Some(true))]
    #[case("0.5", "dash-0.5.12", Some(true))]
    #[case("0.5", UNVERSIONED, None)]
    fn ranges(#[case] range: Range, #[case] version: &str, #[case] holds: Option<bool>) {
        assert_eq!(range.holds(&Version::new(version)), holds);
    }

    #[rstest]
    fn bad_ranges(#[values("seven", ">=7.2 <7.5", "", ">=5.1.26100.1")] text: &str) {
        assert!(text.parse::<Range>().is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn only_holds_its_own_build(a in VERSION, b in VERSION) {
            let (a, b) = (Version::new(&a), Version::new(&b));
            let range: Range = a.only().parse().unwrap();
            prop_assert_eq!(range.holds(&a), Some(true));
            if a.numbers != b.numbers || a.prerelease != b.prerelease {
                prop_assert_eq!(range.holds(&b), Some(false));
            }
        }
    }

    const VERSION: &str = r"(dash-)?[12](\.[01]){1,3}(-preview\.[12])?";
}
