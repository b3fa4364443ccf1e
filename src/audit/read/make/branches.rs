//! The branches that a plain `make` does not take, but that may put a pipe or a list in a recipe.

use indexmap::IndexMap;

use super::super::file::Spot;
use super::super::text::Text;
use super::expand::has_operator;
use super::parse::Makefile;

/// One branch of a conditional.
#[derive(Clone)]
pub struct Branch {
    /// The conditional's first line, and the branch's number in it.
    pub id: ((String, usize), usize),
    pub spot: Spot,
}

/// Something that was passed over, with the branches around it from the outermost on.
pub struct Untaken {
    pub branches: Vec<Branch>,
    /// The name and the value of a variable. `None` for an `include`.
    pub assigned: Option<(String, Text)>,
}

/// The choices of branches that are worth another reading of `makefile`.
pub fn worth_taking(makefile: &mut Makefile<'_>) -> Vec<Vec<Branch>> {
    let mut choices = IndexMap::new();
    for Untaken { branches, assigned } in std::mem::take(&mut makefile.untaken) {
        // A branch can also take away what the usual value checks, as with `|| exit 1`.
        let matters = assigned.is_none_or(|(name, value)| {
            let usual = makefile.expander.variable(&name, &value).ok().flatten();
            let other = makefile.expander.expand(&value).ok();
            usual.iter().chain(&other).any(|value| has_operator(value))
        });
        if let Some(last) = branches.last().filter(|_| matters) {
            choices.entry(last.id.clone()).or_insert(branches);
        }
    }
    choices.into_values().collect()
}
