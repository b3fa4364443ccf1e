//! Cuts a step down to the lines that can bear on a call.
//!
//! Most lines of a step only succeed and go on. Without them, the calls of a whole repository come
//! down to a few hundred skeletons, and a fix of one line is proved without running the others again.

use std::ops::Range;

use super::Span;

/// The parts of a step, in order. A step without any is judged whole.
#[derive(Clone, Debug, Default)]
pub struct Slices(pub Vec<Section>);

/// Whole lines of a step.
#[derive(Clone, Debug)]
pub struct Section {
    pub span: Span,
    /// The calls that the text first comes to here.
    pub calls: Range<usize>,
    pub slice: Slice,
    /// It has no call, and its status is always 0.
    pub is_quiet: bool,
}

/// Sections that depend on each other, through a variable or a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slice {
    /// What can change the fate of any call, such as `set -e`, a trap or `exit 0`.
    Shared,
    Own(usize),
}

impl Slices {
    pub fn of_call(&self, call: usize) -> Slice {
        let index = self.0.partition_point(|section| section.calls.end <= call);
        self.0.get(index).map_or(Slice::Shared, |section| section.slice)
    }

    /// What is left of `text` with only `slice` and what is shared, and the calls that it still has.
    pub fn cut(&self, text: &str, slice: Slice) -> (String, Vec<usize>) {
        let mut kept = text[..self.0.first().map_or(0, |first| first.span.start)].to_owned();
        let mut calls = Vec::new();
        let mut may_have_failed = false;
        for section in &self.0 {
            if [Slice::Shared, slice].contains(&section.slice) {
                kept += &text[section.span.clone()];
                calls.extend(section.calls.clone());
                may_have_failed = !section.is_quiet;
            } else if may_have_failed {
                // What is left out succeeds, and so still replaces the status.
                kept += ":\n";
                may_have_failed = false;
            }
        }
        (kept, calls)
    }
}
