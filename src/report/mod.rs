//! Reports, with one file for each format.
//!
//! Each turns records, or another command's result, into a string. None runs or judges anything,
//! and none lets a user's text act as markup, a terminal's escape or a runner's command.

pub mod audit;
mod columns;
mod cure;
pub mod github;
pub mod html;
pub mod junit;
mod loss;
pub mod markdown;
pub mod seal;
pub mod select;
mod table;
pub mod terminal;

use crate::record::Record;
use crate::record::gap::Gap;

/// What dropped out of all of `records`, and so has no place in a page's tables.
fn dropped(records: &[Record]) -> Vec<String> {
    let ran = |name: &str| records.iter().flat_map(|r| &r.shells).any(|shell| shell.name == name);
    let absent = records.iter().flat_map(|record| &record.absent).map(|shell| shell.name.as_str());
    let absent: indexmap::IndexSet<_> = absent.filter(|name| !ran(name)).collect();
    let mut gaps = Gap::of_cases(records);
    if !absent.is_empty() {
        gaps.insert(0, Gap::NotFound(absent.into_iter().collect()));
    }
    gaps.retain_mut(|gap| {
        let Gap::NoCell(cases) = gap else { return true };
        // The tables show what is cited of a case.
        cases.retain(|case| case.cited.iter().all(|cited| cited.outcome.is_none()));
        !cases.is_empty()
    });
    gaps.iter().map(|gap| format!("{gap:#}")).collect()
}

/// Whether a `source` may become a link. Other schemes can run code.
fn is_web_address(source: &str) -> bool {
    source.starts_with("https://") || source.starts_with("http://")
}
