//! What a text sets under a condition, so that the fate of a later call may rest on that condition.

use std::collections::BTreeSet;
use std::ops::Range;

use super::Generator;
use crate::script::{Opaque, Purpose, Span};

#[derive(Default)]
pub struct Conditions {
    /// Each choice so far, again for each use of it.
    pub asked: Vec<usize>,
    /// How many choices and calls had been met when the current statement started.
    pub statement: (usize, usize),
    /// For each condition around the current command, the calls that were met in it.
    pub enclosing: Vec<Range<usize>>,
    /// How many options, traps and flags have been set so far.
    pub settings: usize,
    pub deciding_choices: BTreeSet<usize>,
    pub deciding_calls: BTreeSet<usize>,
}

impl Generator {
    /// Generates what may not run. All that its statement has asked so far decides whether it does.
    pub(super) fn perhaps<T>(&mut self, generate: impl FnOnce(&mut Self) -> T) -> T {
        let (asked, met) = self.conditions.statement;
        let (asked, met) = (asked..self.conditions.asked.len(), met..self.met.len());
        let (settings, known) = (self.conditions.settings, self.scope.assumed.len());
        self.conditions.enclosing.push(met.clone());
        let result = generate(self);
        self.conditions.enclosing.pop();

        let conditions = &mut self.conditions;
        if conditions.settings > settings {
            conditions.deciding_choices.extend(&conditions.asked[asked]);
            conditions.deciding_calls.extend(self.met.get(met).unwrap_or_default());
        }
        self.opaque.extend(self.scope.assumed.drain(known..));
        result
    }

    /// The calls whose status decides whether the current command runs.
    pub(super) fn deciding_calls(&self) -> Vec<usize> {
        let met = self.conditions.enclosing.iter().filter_map(|met| self.met.get(met.clone()));
        met.flatten().copied().filter(|&call| self.calls[call].purpose != Purpose::Value).collect()
    }

    /// Names `span` as a doubt if it turns out to stand under a condition.
    pub(super) fn assume(&mut self, span: &Span, why: &'static str) {
        let span = self.frame.span(span.clone());
        self.scope.assumed.push(Opaque { span, why, bears_on_all: true });
    }
}
