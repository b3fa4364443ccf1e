//! Questions that the proof of a fix asks of a step and its edit.

use super::Sweep;
use crate::script::slice::Slice;
use crate::trial::Switch;

impl Sweep<'_> {
    /// Whether `call` was reached only with one of `others` failing.
    pub fn needs_failure_of(&self, call: usize, others: &[usize]) -> bool {
        if let Some(part) = self.part(self.slices_of(call).1)
            && let Some(own) = part.number(call)
        {
            let others = Vec::from_iter(others.iter().filter_map(|&other| part.number(other)));
            return !others.is_empty() && self.of_part(&part).needs_failure_of(own, &others);
        }
        let flipped =
            self.control(Some(call)).map(|control| control.world.flipped).unwrap_or_default();
        others.iter().any(|&other| flipped.contains(&Switch::Call(other)))
    }

    /// Whether `edited` succeeds wherever this step has been seen to, with no call failing.
    /// `changed` has each call whose skeleton the edit changes, with its number in `edited`.
    pub fn stays_sound(&self, edited: &Sweep<'_>, changed: &[(usize, usize)]) -> bool {
        let holds = |before: &Sweep<'_>, after: &Sweep<'_>, call: Option<usize>| {
            // Choices keep their numbers unless the edit adds one.
            let worlds = before.search.borrow().sound_worlds(call);
            before.script.skeleton.choices.len() != after.script.skeleton.choices.len()
                || worlds.iter().all(|world| after.succeeds_in(world))
        };
        let part_holds = |before: Slice, after: Slice, call: usize| {
            let before = self.parts.borrow().get(&before).cloned().flatten();
            before.filter(|part| part.is_searched()).is_none_or(|before| {
                let after = edited.part(after).map(|part| edited.of_part(&part));
                holds(&self.of_part(&before), after.as_ref().unwrap_or(edited), before.number(call))
            })
        };
        let settings = |sweep: &Sweep<'_>| sweep.part(Slice::Shared).map(|part| part.identity());
        let has_same_settings = settings(self) == settings(edited);
        let call_holds = |&(call, number): &(usize, usize)| {
            let (before, after) = (self.slices_of(call), edited.slices_of(number));
            let is_sealed =
                self.script.slices.sealed(call).and(edited.script.slices.sealed(number));
            before.0.zip(after.0).is_none_or(|(before, after)| part_holds(before, after, call))
                && ((has_same_settings && is_sealed.is_some())
                    || part_holds(before.1, after.1, call))
        };
        holds(self, edited, None) && changed.iter().all(call_holds)
    }
}
