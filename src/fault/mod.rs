//! Asks of each call of a step: if this call fails, what does the host see?
//!
//! A [`Sweep`] first looks for a control, a trial that reaches the call and succeeds. It then
//! repeats that trial with the call's fault. A fault counts only if it was reached, and all else
//! is a named [`Doubt`]. It never predicts a status: the real shell gives it, and a [`Caller`]
//! says what the host makes of it.

mod control;
mod slice;
#[cfg(all(test, unix))]
mod tests;

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use self::control::{Control, Search};
use self::slice::Part;
use crate::error::Error;
use crate::outcome::{Code, Outcome};
use crate::process::Finished;
use crate::script::slice::Slice;
use crate::script::{Goal, Script};
use crate::step::Step;
pub use crate::trial::Fault;
use crate::trial::{Bench, Event, Extent, Injection, Lab, Passes, Switch, Trial, Unread, World};

/// How many of the choices that follow a fault are flipped, to see whether its fate rests on one.
const CHOICES_FLIPPED: usize = 4;
/// How many of the conditions under which a step sets something are flipped for one call.
const SETTINGS_FLIPPED: usize = 12;
/// Of a call that is reached more often than this, only the first and the last pass fail alone.
const PASSES_TRIED: usize = 4;

/// How a host takes the end of a step.
pub trait Caller: Sync {
    /// Whether the host goes on, as it must after a control.
    fn succeeds(&self, finished: &Finished) -> bool {
        finished.outcome == Outcome::SUCCESS
    }

    /// Whether the host reacts to `fault` as the step's author wants.
    fn notices(&self, finished: &Finished, fault: Fault) -> bool;
}

/// A host that asks only whether the step failed, as a CI system does.
pub struct AnyFailure;

impl Caller for AnyFailure {
    fn notices(&self, finished: &Finished, _: Fault) -> bool {
        !self.succeeds(finished)
    }
}

/// A host that needs this code.
impl Caller for Code {
    fn notices(&self, finished: &Finished, _: Fault) -> bool {
        finished.outcome == Outcome::Exit(*self)
    }
}

/// What becomes of a call's fault.
#[derive(Clone, Debug)]
pub enum Fate {
    Arrives(Outcome),
    Lost(Outcome),
    CannotTell(Doubt),
}

#[derive(Clone, Debug)]
pub enum Doubt {
    /// The step fails even when none of its calls does.
    NoControl,
    NotReached,
    /// It is lost or not according to a test whose operands are unknown.
    Depends,
    /// The skeleton loses it, but leaves out something that may not, for this reason.
    Unfollowed(&'static str),
    /// The step then repeats the call for ever.
    Endless,
    /// A failure of exitproof's own.
    Failed(Error),
}

pub struct Sweep<'a> {
    pub lab: &'a Lab<'a>,
    pub step: Step<'a>,
    pub goal: Goal,
    pub script: Arc<Script>,
    pub caller: &'a dyn Caller,
    bench: Arc<Bench>,
    search: Rc<RefCell<Search>>,
    extent: Extent,
    parts: RefCell<HashMap<Slice, Option<Rc<Part>>>>,
}

impl<'a> Sweep<'a> {
    /// Reads `step`. No skeleton runs until a fate is asked for.
    pub fn new(
        lab: &'a Lab<'a>,
        step: Step<'a>,
        goal: Goal,
        caller: &'a dyn Caller,
    ) -> Result<Self, Unread> {
        let script = lab.read(&step, goal)?;
        let bench = lab.bench(&step, &script.skeleton).map_err(Unread::Failed)?;
        Ok(Self {
            lab,
            step,
            goal,
            script,
            caller,
            bench,
            search: Rc::default(),
            extent: lab.extent,
            parts: RefCell::default(),
        })
    }

    pub fn fate(&self, call: usize, fault: Fault) -> Fate {
        self.fate_for(self.caller, call, fault)
    }

    /// The fate as another host would take it.
    pub fn fate_for(&self, caller: &dyn Caller, call: usize, fault: Fault) -> Fate {
        match (self.skeleton_fate(caller, call, fault), self.script.calls[call].unfollowed) {
            (Fate::Lost(_), Some(why)) => Fate::CannotTell(Doubt::Unfollowed(why)),
            (fate, _) => fate,
        }
    }

    fn skeleton_fate(&self, caller: &dyn Caller, call: usize, fault: Fault) -> Fate {
        if let Some(arrives @ Fate::Arrives(_)) = self.local_fate(caller, call, fault) {
            return arrives;
        }
        if let Some((part, call)) = self.narrowed(self.slices_of(call).1, call) {
            return part.fate_for(caller, call, fault);
        }
        let fate = self
            .control(Some(call))
            .and_then(|control| self.worst_fate(caller, &control, call, fault));
        fate.unwrap_or_else(Fate::CannotTell)
    }

    /// The fate of `call` as far as its own statement shows it. That does not show whether a
    /// successful run reaches a call that is lost.
    pub fn local_fate(&self, caller: &dyn Caller, call: usize, fault: Fault) -> Option<Fate> {
        let (alone, own) = self.narrowed(self.slices_of(call).0?, call)?;
        let fate = alone.fate_for(caller, own, fault);
        let is_settled = match fate {
            Fate::Arrives(outcome) => outcome != Outcome::SUCCESS,
            Fate::Lost(_) => self.script.slices.sealed(call).is_some(),
            Fate::CannotTell(_) => false,
        };
        (is_settled && self.check_control().is_ok()).then_some(fate)
    }

    /// Whether the step can succeed at all.
    pub fn check_control(&self) -> Result<(), Doubt> {
        match self.part(Slice::Shared) {
            Some(part) => self.of_part(&part).check_control(),
            None => self.control(None).map(drop),
        }
    }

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

    fn succeeds_in(&self, world: &World) -> bool {
        self.run(world).is_ok_and(|trial| self.is_success(&trial))
    }

    fn run(&self, world: &World) -> Result<Arc<Trial>, Doubt> {
        self.lab.run(&self.bench, world).map_err(Doubt::Failed)
    }

    fn is_success(&self, trial: &Trial) -> bool {
        self.caller.succeeds(&trial.finished) && !trial.events.contains(&Event::Endless)
    }

    fn worst_fate(
        &self,
        caller: &dyn Caller,
        control: &Control,
        call: usize,
        fault: Fault,
    ) -> Result<Fate, Doubt> {
        let reached = times_reached(&control.trial, call);
        // In a loop, a later pass can hide an earlier one. A missing program is missing in all.
        let alone =
            (1..=reached).filter(|&pass| reached <= PASSES_TRIED || pass == 1 || pass == reached);
        for pass in alone.filter(|_| reached > 1 && matches!(fault, Fault::Fails(_))) {
            let injection = Injection { call, fault, passes: Passes::Only(pass) };
            let trial = self.run(&control.world.with(Some(injection)))?;
            let is_retried = times_reached(&trial, call) > reached;
            match self.judge(caller, control, injection)? {
                Fate::Lost(_) if is_retried => {}
                lost @ Fate::Lost(_) => return Ok(lost),
                _ => {}
            }
        }
        let injection = Injection { call, fault, passes: Passes::All };
        let fate = self.judge(caller, control, injection)?;
        if matches!(fate, Fate::Arrives(_)) {
            return Ok(self.lost_otherwise(caller, control, injection)?.unwrap_or(fate));
        }
        Ok(fate)
    }

    /// The loss on a path that sets another option, trap or flag than the control's does.
    fn lost_otherwise(
        &self,
        caller: &dyn Caller,
        control: &Control,
        injection: Injection,
    ) -> Result<Option<Fate>, Doubt> {
        let skeleton = &self.script.skeleton;
        let decides = |switch: &Switch| match *switch {
            Switch::Choice(choice) => skeleton.deciding_choices.contains(&choice),
            Switch::Call(call) => call != injection.call && skeleton.deciding_calls.contains(&call),
        };
        for switch in control.switches(skeleton).into_iter().filter(decides).take(SETTINGS_FLIPPED)
        {
            let world = control.world.toggled(switch);
            let trial = self.run(&world.with(Some(injection)))?;
            let is_lost = trial.events.contains(&Event::Faulted(injection.call))
                && !trial.events.contains(&Event::Endless)
                && !caller.notices(&trial.finished, injection.fault);
            if is_lost && self.succeeds_in(&world) {
                return Ok(Some(Fate::Lost(trial.finished.outcome)));
            }
        }
        Ok(None)
    }

    fn judge(
        &self,
        caller: &dyn Caller,
        control: &Control,
        injection: Injection,
    ) -> Result<Fate, Doubt> {
        let world = control.world.with(Some(injection));
        let trial = self.run(&world)?;
        let faulted = Event::Faulted(injection.call);
        let start =
            trial.events.iter().position(|event| *event == faulted).ok_or(Doubt::NotReached)?;
        if trial.events.contains(&Event::Endless) {
            return Err(Doubt::Endless);
        }
        let is_noticed = caller.notices(&trial.finished, injection.fault);

        let later = trial.events[start..].iter().filter_map(|event| match event {
            Event::Chose(choice, _) => {
                Some((Switch::Choice(*choice), !control.trial.events.contains(event)))
            }
            _ => None,
        });
        // A choice that the fault did not lead to cannot save it, but it may still lose it.
        let later =
            later.filter(|(_, is_new)| *is_new || is_noticed).collect::<indexmap::IndexSet<_>>();
        for (switch, is_new) in later.into_iter().take(CHOICES_FLIPPED) {
            let other = self.run(&world.toggled(switch))?;
            let differs = other.events.contains(&faulted)
                && caller.notices(&other.finished, injection.fault) != is_noticed;
            if differs && (is_new || self.succeeds_in(&control.world.toggled(switch))) {
                return Err(Doubt::Depends);
            }
        }
        let outcome = trial.finished.outcome;
        Ok(if is_noticed { Fate::Arrives(outcome) } else { Fate::Lost(outcome) })
    }
}

fn times_reached(trial: &Trial, call: usize) -> usize {
    trial.events.iter().filter(|event| event.call() == Some(call)).count()
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoControl => f.write_str("the step fails even when every program in it succeeds"),
            Self::NotReached => f.write_str("no successful run of the step reaches that call"),
            Self::Depends => f.write_str("that depends on a test whose value is not known"),
            Self::Unfollowed(why) => f.write_str(why),
            Self::Endless => f.write_str("the step then tries again for ever"),
            Self::Failed(error) => error.fmt(f),
        }
    }
}
