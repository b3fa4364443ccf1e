//! Hands a question about a call to the sweep of one of that call's slices.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::Sweep;
use super::control::Search;
use crate::script::Script;
use crate::script::slice::{Cut, Slice};
use crate::trial::{Bench, Extent};

/// What is kept of the sweep of one slice.
pub struct Part {
    text: String,
    script: Arc<Script>,
    bench: Arc<Bench>,
    search: Rc<RefCell<Search>>,
    /// The number that each of its calls has in the whole step.
    calls: Vec<usize>,
}

impl Part {
    /// The number that a call of the whole step has here.
    pub fn number(&self, call: usize) -> Option<usize> {
        self.calls.binary_search(&call).ok()
    }

    /// Equal for parts that have the same skeleton and launch.
    pub fn identity(&self) -> *const Bench {
        Arc::as_ptr(&self.bench)
    }

    pub fn is_searched(&self) -> bool {
        !self.search.borrow().sound_worlds(None).is_empty()
    }
}

impl<'a> Sweep<'a> {
    /// The sweep that runs all of the step in each trial.
    pub fn whole(&self) -> Self {
        Self {
            step: self.step.clone(),
            script: self.script.clone(),
            bench: self.bench.clone(),
            search: self.search.clone(),
            extent: Extent::Whole,
            parts: RefCell::default(),
            allowance: self.allowance.clone(),
            ..*self
        }
    }

    pub(super) fn of_part(&self, part: &Part) -> Self {
        Self {
            step: self.step.with_text(part.text.clone()),
            script: part.script.clone(),
            bench: part.bench.clone(),
            search: part.search.clone(),
            extent: Extent::Whole,
            parts: RefCell::default(),
            allowance: self.allowance.clone(),
            ..*self
        }
    }

    /// The sweep of `slice`, and the number that `call` has in it. `None` if this sweep answers.
    pub(super) fn narrowed(&self, slice: Slice, call: usize) -> Option<(Self, usize)> {
        let part = self.part(slice)?;
        Some((self.of_part(&part), part.number(call)?))
    }

    /// The slices that may answer for `call`: that of its statement, and that of its section.
    pub(super) fn slices_of(&self, call: usize) -> (Option<Slice>, Slice) {
        let slices = &self.script.slices;
        (slices.statement_of(call).map(Slice::Statement), slices.section_of(call))
    }

    /// Whether the fate of `call` may depend on which code it fails with.
    pub fn tells_codes_apart(&self, call: usize) -> bool {
        let slices = &self.script.slices;
        let part = self.part(slices.sealed(call).unwrap_or(slices.section_of(call)));
        !part.as_ref().map_or(&self.script, |part| &part.script).skeleton.sees_only_failure
    }

    /// Whether a fault of `call` meets the same skeleton as one of `number` does in `edited`.
    pub fn is_unchanged(&self, call: usize, edited: &Sweep<'_>, number: usize) -> bool {
        let place = |sweep: &Sweep<'_>, call| {
            let slices = &sweep.script.slices;
            let part = sweep.part(slices.sealed(call).unwrap_or(slices.section_of(call)))?;
            Some((part.identity(), part.number(call)?))
        };
        place(self, call).is_some_and(|before| Some(before) == place(edited, number))
    }

    pub(super) fn part(&self, slice: Slice) -> Option<Rc<Part>> {
        if self.extent == Extent::Whole
            || self.script.slices.sections.is_empty()
            || self.is_given_up()
        {
            return None;
        }
        self.parts.borrow_mut().entry(slice).or_insert_with(|| self.cut(slice)).clone()
    }

    fn cut(&self, slice: Slice) -> Option<Rc<Part>> {
        let Cut { text, calls } = self.script.slices.cut(&self.step.text, slice);
        let Sweep { step, script, bench, search, .. } = self.related(self.step.with_text(text))?;
        let own = script.calls.iter().map(|call| &call.words[0].text);
        let has_calls = own.eq(calls.iter().map(|&call| &self.script.calls[call].words[0].text));
        has_calls.then(|| Rc::new(Part { text: step.text, script, bench, search, calls }))
    }
}
