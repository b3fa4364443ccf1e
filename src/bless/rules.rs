//! Works out how the rules of one case change, so that they say what was observed.

use indexmap::IndexMap;
use toml_edit::{Array, InlineTable, Value};

use super::edit::RuleEdit;
use super::{Blessing, Observed, Refusal};
use crate::matrix::Matrix;
use crate::matrix::case::Case;
use crate::matrix::cells::Slot;
use crate::matrix::de::Located;
use crate::matrix::rule::{self, Printed, Rule, Target};
use crate::matrix::source::Origin;
use crate::outcome::Outcome;

/// The edits to each file, by its index in the matrix.
pub type Edits<'m> = IndexMap<usize, Vec<RuleEdit<'m>>>;

/// Blesses cells of one case. `case` is as its files are now, which may be later than the run.
pub fn bless<'m>(
    matrix: &'m Matrix,
    case: &'m Case,
    cells: &[&Observed<'_>],
    edits: &mut Edits<'m>,
) -> Vec<Blessing> {
    let mut blessings = Vec::new();
    let mut added = Vec::new();
    let mut rules = Vec::new();
    for &cell in cells {
        let old = rule::last(&case.rules, cell.target);
        let old_outcome = old.and_then(|old| old.outcome());
        let then = rule::last(&cell.case.rules, cell.target);
        if claims(old).to_string() != claims(then).to_string() {
            blessings.push(Blessing::Refused(Refusal::RuleChanged));
        } else if old_outcome == Some(cell.outcome) {
            blessings.push(Blessing::Already);
        } else if old_outcome != then.and_then(|then| then.outcome()) {
            blessings.push(Blessing::Refused(Refusal::RuleChanged));
        } else {
            let mut rule = cell.rule();
            rule.extend(claims(old));
            let written = rule.to_string();
            let file = match old.filter(|old| is_plain(old) && is_spent(matrix, case, old, &[cell]))
            {
                Some(old) => {
                    let (key, number) = key_of(cell.outcome);
                    let edit = RuleEdit::Rewrite { offset: old.offset, key, number };
                    edits.entry(old.file).or_default().push(edit);
                    old.file
                }
                None => {
                    added.push(cell);
                    rules.push(rule);
                    home(matrix, case)
                }
            };
            let file = matrix.files[file].source.origin.name();
            blessings.push(Blessing::Written { file, rule: written, retired: None });
        }
    }
    if rules.is_empty() {
        return blessings;
    }
    edits.entry(home(matrix, case)).or_default().push(RuleEdit::Append { id: &case.id, rules });
    for rule in case.rules.iter().filter(|rule| is_spent(matrix, case, rule, &added)) {
        edits.entry(rule.file).or_default().push(RuleEdit::Retire { offset: rule.offset });
        for (cell, blessing) in cells.iter().zip(&mut blessings) {
            if let Blessing::Written { retired, .. } = blessing
                && is_last_word(case, rule, cell.target)
            {
                *retired = Some(matrix.files[rule.file].source.place(rule.offset));
            }
        }
    }
    blessings
}

impl Observed<'_> {
    /// The rule for this build, via and system alone.
    pub fn rule(&self) -> InlineTable {
        let mut rule = InlineTable::from_iter([
            ("shell", self.target.shell.name.as_str()),
            ("via", self.target.via),
            ("version", &self.target.version.only()),
            ("os", &self.target.os.to_string()),
        ]);
        let (key, number) = key_of(self.outcome);
        rule.insert(key, number.into());
        rule
    }
}

fn key_of(outcome: Outcome) -> (&'static str, i64) {
    match outcome {
        Outcome::Exit(code) => ("code", code.0.into()),
        Outcome::Signal(signal) => ("signal", signal.0.into()),
        Outcome::TimedOut => unreachable!("a timeout is never blessed"),
    }
}

/// The file in which a rule must stand to come after all of a case's rules.
pub fn home(matrix: &Matrix, case: &Case) -> usize {
    let file = case.rules.last().map_or(case.file, |rule| rule.file);
    match matrix.files[file].source.origin {
        Origin::Builtin(_) => matrix.root,
        Origin::Disk(_) => file,
    }
}

fn is_last_word(case: &Case, rule: &Located<Rule>, target: Target<'_>) -> bool {
    rule::last(&case.rules, target).is_some_and(|last| std::ptr::eq(last, rule))
}

/// What a rule claims besides an outcome, which a rule that overrides it has to claim again.
fn claims(rule: Option<&Located<Rule>>) -> InlineTable {
    let mut claims = InlineTable::new();
    let Some(rule) = rule else { return claims };
    if let Some(probe) = rule.probe {
        claims.insert("probe", probe.into());
    }
    if !rule.unreached.is_empty() {
        claims.insert("unreached", Array::from_iter(rule.unreached.iter().map(one_line)).into());
    }
    for (stream, printed) in [("stdout", &rule.stdout), ("stderr", &rule.stderr)] {
        let Some(Printed { has, lacks }) = printed.as_deref() else { continue };
        let lists = [("has", has), ("lacks", lacks)].into_iter();
        let lists = lists.filter(|(_, texts)| !texts.is_empty());
        let lists = lists.map(|(key, texts)| (key, Array::from_iter(texts.iter().map(one_line))));
        claims.insert(stream, InlineTable::from_iter(lists).into());
    }
    claims
}

/// A string with its line ends escaped, where `toml_edit` would spread it over lines.
fn one_line(text: &String) -> Value {
    // TOML reads JSON's strings, but for a bare DEL.
    let quoted = serde_json::json!(text).to_string().replace('\x7f', "\\u007f");
    quoted.parse().expect("it is a TOML string")
}

/// It has an outcome, and no words that another outcome would make untrue.
fn is_plain(rule: &Rule) -> bool {
    rule.outcome().is_some() && rule.why.is_none() && rule.source.is_none()
}

/// Whether new rules for `cells` would leave a rule of the user's with no cell to speak for.
fn is_spent(matrix: &Matrix, case: &Case, rule: &Located<Rule>, cells: &[&Observed<'_>]) -> bool {
    let Some(taken) = cells.iter().find(|cell| is_last_word(case, rule, cell.target)) else {
        return false;
    };
    // A rule for more than one version always keeps the others.
    let version = taken.target.version;
    let is_pinned = rule.version.iter().any(|range| version.only().parse().as_ref() == Ok(range));
    if !is_pinned || matches!(matrix.files[rule.file].source.origin, Origin::Builtin(_)) {
        return false;
    }
    matrix.cells_anywhere(case).all(|Slot { shell, via, os, .. }| {
        let is_taken = |cell: &&Observed<'_>| {
            let own = cell.target;
            (own.shell.name.as_str(), own.via, own.os) == (&shell.name, &via.name, os)
                && own.version.only() == version.only()
        };
        !is_last_word(case, rule, Target { shell, version, via: &via.name, os })
            || cells.iter().any(is_taken)
    })
}
