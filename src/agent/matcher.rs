//! The rules by which agents test a matcher against a tool's name.

use serde::Deserialize;

use super::profile::regex_matches;
use super::select::names;

/// Each is case-sensitive. A regular expression is JavaScript's, unless the name says otherwise.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Matcher {
    /// A list of names with `|` or `,`, or else a regular expression.
    #[default]
    ListOrRegex,
    NamesOrRustRegex,
    Regex,
    WholeRegex,
    NamesOrWholeRegex,
    NamesThenRegex,
}

impl Matcher {
    /// `aliases` are the other names under which the agent knows the tool `name`.
    pub fn matches(self, matcher: &str, name: &str, aliases: &[&str]) -> bool {
        let is_own = |entry: &str| entry == name || aliases.contains(&entry);
        let is_plain = matcher.chars().all(|c| c.is_ascii_alphanumeric() || "_|".contains(c));
        let is_whole = || regex_matches(&format!("^(?:{matcher})$"), "", name);
        match self {
            _ if matcher.is_empty() => true,
            Self::WholeRegex => is_whole(),
            _ if matcher == "*" => true,
            Self::ListOrRegex => match names(matcher) {
                Some(mut names) => names.any(is_own),
                None => regex_matches(matcher, "", name),
            },
            Self::NamesOrRustRegex | Self::NamesOrWholeRegex if is_plain => {
                matcher.split('|').any(is_own)
            }
            Self::NamesOrRustRegex => regex_lite::Regex::new(matcher)
                .is_ok_and(|regex| aliases.iter().chain([&name]).any(|own| regex.is_match(own))),
            Self::NamesOrWholeRegex => matcher == "**" || is_whole(),
            Self::Regex => matcher.trim() == "*" || regex_matches(matcher.trim(), "", name),
            Self::NamesThenRegex => {
                let matcher = matcher.trim();
                let entries: Vec<_> = match matcher.contains('|')
                    && !matcher.starts_with(['^', '('])
                {
                    true => {
                        matcher.split('|').map(str::trim).filter(|own| !own.is_empty()).collect()
                    }
                    false => vec![matcher],
                };
                entries.iter().any(|entry| matches!(*entry, "*" | ".*") || is_own(entry))
                    || (!entries.is_empty() && regex_matches(&entries.join("|"), "", name))
            }
        }
    }
}
