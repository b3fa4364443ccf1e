//! Rewrites that may bring a lost code back. Whoever offers one has run it first.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::matrix::template::{Template, Values};
use crate::outcome::Code;

/// A name that no program has. It takes a guard's place to show what happens without the guard.
pub const MISSING: &str = "exitproof-missing";

static FIXES: LazyLock<HashMap<String, Vec<String>>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/fixes.toml")).expect("the built-in fixes are valid")
});

/// Rewrites of `text` that aim at `code`, the plainest first.
pub fn candidates(dialect: &str, text: &str, code: Code) -> Vec<String> {
    let values = Values { shell: "", args: &[], text: text.trim_end() };
    let fixes = FIXES.get(dialect).into_iter().flatten();
    fixes
        .filter_map(|fix| Template::try_from(fix.replace("{code}", &code.to_string())).ok())
        .filter_map(|template| template.fill(values).ok())
        .collect()
}
