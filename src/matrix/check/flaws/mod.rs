//! Finds the rules that no cell can select, the `needs` that nothing can meet, and the parts of a
//! case that can have no effect.

mod parts;

use std::collections::HashSet;

use super::Checker;
use crate::matrix::case::Case;
use crate::matrix::cells::{SYSTEMS, Slot};
use crate::matrix::de::{Located, ShortOrFull};
use crate::matrix::flaw::{Flaw, FlawKind};
use crate::matrix::hook::{HookRow, HookRule};
use crate::matrix::rule::Rule;
use crate::matrix::source::Origin;
use crate::version::{Range, UNVERSIONED, Version};

impl Checker<'_> {
    /// Looks at one `expect` alone, since an override is meant to replace what came before it.
    pub(super) fn rule_flaws(&self, case: &Case, rules: &[Located<Rule>]) -> Vec<Flaw> {
        let is_trivial = match rules {
            [] => true,
            [only] => only.selects_everything(),
            _ => false,
        };
        if is_trivial || self.is_builtin() {
            return Vec::new();
        }
        let slots: Vec<_> = self.matrix.cells_anywhere(case).collect();
        let mut alive = vec![false; rules.len()];
        for slot in &slots {
            mark_alive(rules, slot, &mut alive);
        }
        let flaws = rules.iter().zip(alive).filter_map(|(rule, is_alive)| {
            let reached: Vec<_> = slots.iter().filter(|slot| slot.is_reached_by(rule)).collect();
            let kind = match &rule.version {
                _ if reached.is_empty() => self.why_unreached(rule, &slots),
                Some(range) if range.is_empty() => FlawKind::EmptyRange(range.to_string()),
                Some(Range::Build(text)) if !reached.iter().any(|s| self.could_tell(s, text)) => {
                    FlawKind::NotABuild(text.clone())
                }
                _ if is_alive => return None,
                _ => FlawKind::Shadowed,
            };
            Some(self.flaw(kind, rule.offset))
        });
        flaws.collect()
    }

    fn why_unreached(&self, rule: &Rule, slots: &[Slot<'_>]) -> FlawKind {
        let measured_on = self.matrix.files[self.file].measured_on;
        let anywhere = Rule { os: Default::default(), ..rule.clone() };
        let is_implied = rule.source.is_none() && *rule.os == *measured_on.as_slice();
        if is_implied && slots.iter().any(|slot| slot.is_reached_by(&anywhere)) {
            return FlawKind::MeasuredElsewhere;
        }
        FlawKind::SelectsNoCell
    }

    /// Whether `text` has the shape of a version that the slot's shell tells.
    fn could_tell(&self, slot: &Slot<'_>, text: &str) -> bool {
        let version = Version::new(text);
        if text.ends_with(UNVERSIONED) {
            return true;
        }
        let lead = version.lead();
        // mksh tells `R59`, and `sh` tells which other shell it is, as in `dash-0.5.12`.
        let names_another =
            |name: &str| name != *slot.shell.name && self.matrix.shell(name).is_ok();
        let lead_is_known =
            matches!(lead, "" | "R") || lead.strip_suffix('-').is_some_and(names_another);
        version.is_well_formed() && (lead_is_known || slot.shell.is_users_own)
    }

    pub(super) fn hook_flaws(&self, row: &HookRow) -> Vec<Flaw> {
        let mut flaws = self.needs_flaws(&row.needs, row.id.offset);
        let ShortOrFull::Full(rules) = &row.expect.value else { return flaws };
        if self.is_builtin() {
            return flaws;
        }
        let systems = SYSTEMS.into_iter().filter(|&os| row.os.admits(|own| own.covers(os)));
        let cells: Vec<_> =
            systems.flat_map(|os| row.host.iter().map(move |host| (host, os))).collect();
        let chosen = cells.iter().filter_map(|&(host, os)| row.expected(host, os));
        let chosen: HashSet<_> = chosen.map(|(_, offset)| offset).collect();
        let selects_a_cell = |rule: &HookRule| {
            cells.iter().any(|&(host, os)| {
                rule.os.admits(|own| own.covers(os))
                    && rule.version.iter().all(|range| range.holds(&host.version) == Some(true))
            })
        };
        for rule in rules.iter().filter(|rule| !chosen.contains(&rule.offset)) {
            let kind = match &rule.version {
                _ if selects_a_cell(rule) => FlawKind::Shadowed,
                Some(range) if range.is_empty() => FlawKind::EmptyRange(range.to_string()),
                Some(Range::Build(text)) => FlawKind::NotABuild(text.clone()),
                _ => FlawKind::SelectsNoCell,
            };
            flaws.push(self.flaw(kind, rule.offset));
        }
        flaws
    }

    /// `needs` stands at `offset`, or further on in the same entry.
    pub(super) fn needs_flaws(&self, needs: &[String], offset: usize) -> Vec<Flaw> {
        let flaws = needs.iter().filter(|name| !could_be_program(name)).map(|name| {
            let quoted = [format!("\"{name}\""), format!("'{name}'")];
            let offsets = quoted.iter().filter_map(|word| self.source.find_word(offset, word));
            self.flaw(FlawKind::NotAProgram(name.clone()), offsets.min().unwrap_or(offset))
        });
        flaws.collect()
    }

    /// A user cannot mend the catalogue, so is never told of its flaws.
    fn is_builtin(&self) -> bool {
        matches!(self.source.origin, Origin::Builtin(_))
    }

    fn flaw(&self, kind: FlawKind, offset: usize) -> Flaw {
        Flaw { kind, place: self.source.place(offset) }
    }
}

/// Marks each rule that is the last to select some version of the slot's shell.
fn mark_alive(rules: &[Located<Rule>], slot: &Slot<'_>, alive: &mut [bool]) {
    let reaching: Vec<_> = (0..rules.len()).filter(|&n| slot.is_reached_by(&rules[n])).collect();
    let ranges = reaching.iter().filter_map(|&n| rules[n].version.as_ref());
    for version in Range::samples(ranges) {
        for &index in reaching.iter().rev() {
            let rule = &rules[index];
            if rule.version.iter().all(|range| range.holds(&version) == Some(true)) {
                alive[index] = true;
                // What `bless` writes is meant to replace a claim, and keeps it for its reasons.
                if !rule.is_for_one_cell() {
                    break;
                }
            }
        }
    }
}

/// A path may hold spaces and brackets, as `C:\Program Files (x86)` does. A bare name does not.
fn could_be_program(name: &str) -> bool {
    let is_path = name.contains(['/', '\\']);
    let is_foreign = |c: char| {
        c.is_control() || ",;|<>=*?\"`".contains(c) || (!is_path && " &$'()@:".contains(c))
    };
    let has_option = name.starts_with('-') || name.contains(" -");
    !name.is_empty() && name == name.trim() && !name.contains(is_foreign) && !has_option
}

#[cfg(test)]
mod tests;
