//! What a text sets under a condition, so that the fate of a later call may rest on that condition.

use std::collections::BTreeSet;

use super::Generator;
use crate::script::{Opaque, Span};

#[derive(Default)]
pub struct Conditions {
    /// Each choice so far, again for each use of it.
    pub asked: Vec<usize>,
    /// How many choices and calls had been met when the current statement started.
    pub statement: (usize, usize),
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
        let result = generate(self);

        let conditions = &mut self.conditions;
        if conditions.settings > settings {
            conditions.deciding_choices.extend(&conditions.asked[asked]);
            conditions.deciding_calls.extend(self.met.get(met).unwrap_or_default());
        }
        self.opaque.extend(self.scope.assumed.drain(known..));
        result
    }

    /// Names `span` as a doubt if it turns out to stand under a condition.
    pub(super) fn assume(&mut self, span: &Span, why: &'static str) {
        let span = self.frame.span(span.clone());
        self.scope.assumed.push(Opaque { span, why, bears_on_all: true });
    }
}
