//! Hands a question about a call to the sweep of that call's slice.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use super::Sweep;
use super::control::Search;
use crate::script::Script;
use crate::script::slice::Slice;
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

impl<'a> Sweep<'a> {
    /// The sweep that answers for `call`. `None` if this one does.
    pub(super) fn narrowed(&self, call: Option<usize>) -> Option<Self> {
        let part = self.part(call)?;
        Some(Self {
            step: self.step.with_text(part.text.clone()),
            script: part.script.clone(),
            bench: part.bench.clone(),
            search: part.search.clone(),
            extent: Extent::Whole,
            parts: RefCell::default(),
            ..*self
        })
    }

    /// The number of `other` in the sweep that answers for `call`, if it is there.
    pub(super) fn number_beside(&self, call: usize, other: usize) -> Option<usize> {
        self.part(Some(call))?.calls.binary_search(&other).ok()
    }

    fn part(&self, call: Option<usize>) -> Option<Rc<Part>> {
        let slices = &self.script.slices;
        if self.extent == Extent::Whole || slices.0.len() < 2 {
            return None;
        }
        let slice = call.map_or(Slice::Shared, |call| slices.of_call(call));
        self.parts.borrow_mut().entry(slice).or_insert_with(|| self.cut(slice)).clone()
    }

    fn cut(&self, slice: Slice) -> Option<Rc<Part>> {
        let (text, calls) = self.script.slices.cut(&self.step.text, slice);
        let step = self.step.with_text(text);
        let Sweep { step, script, bench, search, .. } =
            Sweep::new(self.lab, step, self.goal, self.caller).ok()?;
        let own = script.calls.iter().map(|call| &call.words[0].text);
        let has_calls = own.eq(calls.iter().map(|&call| &self.script.calls[call].words[0].text));
        has_calls.then(|| Rc::new(Part { text: step.text, script, bench, search, calls }))
    }
}
