//! Cuts a step down to what can bear on a call.
//!
//! Most lines of a step only succeed and go on. Without them, the calls of a whole repository come
//! down to a few hundred skeletons, and a fix of one line is proved without running the others again.

use std::collections::HashSet;
use std::ops::Range;

use super::Span;

/// The parts of a step, in order. A step without any is judged whole.
#[derive(Clone, Debug, Default)]
pub struct Slices {
    pub sections: Vec<Section>,
    /// Each comes before those within it.
    pub statements: Vec<Statement>,
}

/// Whole lines of a step.
#[derive(Clone, Debug)]
pub struct Section {
    pub span: Span,
    /// The calls that the text first comes to here.
    pub calls: Range<usize>,
    pub role: Role,
    /// The state that it takes from other sections, and that it leaves to them, by number.
    pub reads: Vec<usize>,
    pub writes: Vec<usize>,
    /// It may read the status of the section before it.
    pub reads_status: bool,
    /// It has no call, and its status is always 0.
    pub is_quiet: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Plain,
    /// All that it does is to give a variable a value that is not known, as it is without it.
    Source,
    /// It may end the step with 0.
    Leaves,
    /// It ends the step, whatever else happens.
    Ends,
    /// It can change the fate of any call, as `set -e` or a trap does.
    Setting,
}

/// A statement, at any depth of branches and loops, that a shell ends in the same way without them.
#[derive(Clone, Debug)]
pub struct Statement {
    pub span: Span,
    pub calls: Range<usize>,
    /// Its status is the step's.
    pub is_last: bool,
    /// If the shell goes on after it, nothing shows what its calls did.
    pub leaves_no_trace: bool,
}

/// What answers for a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slice {
    /// What every call depends on.
    Shared,
    /// A section, with all that it depends on and all that depends on it.
    Section(usize),
    /// A statement, with only the settings before it. A fault that ends the shell there arrives,
    /// whatever follows. Of any other it tells nothing.
    Statement(usize),
}

/// The text of a slice, and the calls that it has.
pub struct Cut {
    pub text: String,
    pub calls: Vec<usize>,
}

impl Slices {
    pub fn section_of(&self, call: usize) -> Slice {
        let index = self.sections.partition_point(|section| section.calls.end <= call);
        if index < self.sections.len() { Slice::Section(index) } else { Slice::Shared }
    }

    /// The innermost statement that has `call`.
    pub fn statement_of(&self, call: usize) -> Option<usize> {
        let Slice::Section(section) = self.section_of(call) else { return None };
        let span = &self.sections[section].span;
        let end = self.statements.partition_point(|own| own.span.start < span.end);
        let within =
            (0..end).rev().take_while(|&own| self.statements[own].span.start >= span.start);
        within.into_iter().find(|&own| self.statements[own].calls.contains(&call))
    }

    /// The statement of `call`, if nothing after it depends on what the call did.
    pub fn sealed(&self, call: usize) -> Option<Slice> {
        let own = self.statement_of(call).filter(|&own| self.statements[own].leaves_no_trace);
        own.map(Slice::Statement)
    }

    pub fn cut(&self, text: &str, slice: Slice) -> Cut {
        match slice {
            Slice::Shared => self.joined(text, &self.kept(None)),
            Slice::Section(own) => self.joined(text, &self.kept(Some(own))),
            Slice::Statement(own) => {
                let Statement { span, calls, is_last, .. } = &self.statements[own];
                let before = self.sections.iter().take_while(|other| other.span.end <= span.start);
                let mut settings: Vec<_> =
                    before.map(|other| other.role == Role::Setting).collect();
                self.add_needed(&mut settings);
                let mut cut = self.joined(text, &settings);
                cut.text += &text[span.clone()];
                cut.text += if *is_last { "" } else { "\n:" };
                cut.calls.extend(calls.clone());
                cut
            }
        }
    }

    /// For each section, whether the slice of `own` has it.
    fn kept(&self, own: Option<usize>) -> Vec<bool> {
        let mut kept = self.affected(own);
        let has_say = |index: usize| {
            let Section { role, is_quiet, .. } = self.sections[index];
            kept[index] || role == Role::Ends || (role == Role::Setting && !is_quiet)
        };
        let last_say = (0..kept.len()).rfind(|&index| has_say(index)).unwrap_or(0);
        for (index, section) in self.sections.iter().enumerate() {
            kept[index] |= match section.role {
                Role::Setting | Role::Ends => true,
                // It matters only if it can keep the shell from what would fail the step.
                Role::Leaves => own.is_none_or(|own| own < index) && index < last_say,
                Role::Plain | Role::Source => false,
            };
        }
        self.add_needed(&mut kept);
        kept
    }

    /// Keeps also the sections that those in `kept` depend on.
    fn add_needed(&self, kept: &mut [bool]) {
        let sections = &self.sections[..kept.len()];
        // A trap reads its variables last.
        let settings = sections.iter().filter(|section| section.role == Role::Setting);
        let mut needed: HashSet<_> = settings.flat_map(|section| &section.reads).collect();
        let mut is_status_read = false;
        for (section, is_kept) in sections.iter().zip(kept).rev() {
            let is_needed = section.writes.iter().any(|state| needed.contains(state));
            *is_kept |= is_status_read || (is_needed && section.role != Role::Source);
            is_status_read = *is_kept && section.reads_status;
            needed.extend(section.reads.iter().filter(|_| *is_kept));
        }
    }

    /// For each section, whether a fault in `own` can change what it does.
    fn affected(&self, own: Option<usize>) -> Vec<bool> {
        let mut changed = HashSet::<usize>::new();
        let mut is_affected = false;
        let affected = self.sections.iter().enumerate().map(|(index, section)| {
            is_affected = Some(index) == own
                || (is_affected && section.reads_status)
                || section.reads.iter().any(|state| changed.contains(state));
            changed.extend(section.writes.iter().filter(|_| is_affected));
            is_affected
        });
        affected.collect()
    }

    fn joined(&self, text: &str, kept: &[bool]) -> Cut {
        let mut cut = Cut { text: String::new(), calls: Vec::new() };
        let mut may_have_failed = false;
        for (section, &is_kept) in self.sections.iter().zip(kept) {
            if is_kept {
                cut.text += &text[section.span.clone()];
                cut.calls.extend(section.calls.clone());
                may_have_failed = !section.is_quiet;
            } else if may_have_failed {
                // What is left out succeeds, and so still replaces the status.
                cut.text += ":\n";
                may_have_failed = false;
            }
        }
        cut
    }
}
