//! Asks of each call of a step: if this call fails, what does the host see?
//!
//! A [`Sweep`] first looks for a control, a trial that reaches the call and succeeds. It then
//! repeats that trial with the call's fault. A fault counts only if it was reached, and all else
//! is a named [`Doubt`]. It never predicts a status: the real shell gives it, and a [`Caller`]
//! says what the host makes of it.

mod allowance;
mod control;
mod edited;
mod fate;
mod slice;
#[cfg(all(test, unix))]
mod tests;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use self::allowance::Allowance;
use self::control::{Control, Search};
pub use self::fate::{AnyFailure, Caller, Doubt, Fate};
use self::slice::Part;
use crate::outcome::Outcome;
use crate::script::posix::causes::FAILS_OPEN;
use crate::script::slice::Slice;
use crate::script::{Goal, Script, programs};
use crate::step::Step;
pub use crate::trial::Fault;
use crate::trial::{
    Bench, Event, Extent, Injection, Lab, Passes, Switch, Trial, Unread, Wish, World,
};

/// How many of the choices that follow a fault are flipped, to see whether its fate rests on one.
const CHOICES_FLIPPED: usize = 4;
/// How many of the conditions under which a step sets something are flipped for one call.
const SETTINGS_FLIPPED: usize = 12;
/// Of a call that is reached more often than this, only the first and the last pass fail alone.
const PASSES_TRIED: usize = 4;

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
    allowance: Rc<Allowance>,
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
            allowance: Rc::new(Allowance::unlimited(step.language())),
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

    /// From now on, the sweep gives up where its work would outgrow the step.
    pub fn limit_work(&self) {
        self.allowance.limit_to(&self.script);
    }

    pub fn is_given_up(&self) -> bool {
        self.allowance.is_spent()
    }

    /// The sweep of an edit or a slice of this step, whose work counts as this one's.
    pub fn related<'s>(&self, step: Step<'s>) -> Option<Sweep<'s>>
    where
        'a: 's,
    {
        if self.is_given_up() {
            return None;
        }
        self.allowance.count_reading(&step.text, &self.script);
        let sweep = Sweep::new(self.lab, step, self.goal, self.caller).ok()?;
        Some(Sweep { allowance: self.allowance.clone(), ..sweep })
    }

    /// Lets idle threads begin with these faults. A step that has slices is quick without that.
    pub fn foresee(&self, faults: impl Iterator<Item = (usize, Fault)>) -> Wish {
        let world = self.search.borrow().likeliest_world();
        let faults = faults.take_while(|_| self.script.slices.sections.is_empty());
        let injections = faults.map(|(call, fault)| Injection { call, fault, passes: Passes::All });
        self.lab.wish(&self.bench, injections.map(|injection| world.with(Some(injection))))
    }

    pub fn fate(&self, call: usize, fault: Fault) -> Fate {
        self.fate_for(self.caller, call, fault)
    }

    /// The fate as another host would take it.
    pub fn fate_for(&self, caller: &dyn Caller, call: usize, fault: Fault) -> Fate {
        if self.is_given_up() {
            return Fate::CannotTell(Doubt::TooMuchWork);
        }
        match (self.skeleton_fate(caller, call, fault), self.script.calls[call].unfollowed) {
            // A trial that was refused on the way might have changed it.
            _ if self.is_given_up() => Fate::CannotTell(Doubt::TooMuchWork),
            (Fate::Lost(_), Some(why)) => Fate::CannotTell(Doubt::Unfollowed(why)),
            (fate, _) => fate,
        }
    }

    fn skeleton_fate(&self, caller: &dyn Caller, call: usize, fault: Fault) -> Fate {
        let local = self.local_fate(caller, call, fault);
        if let Some(arrives @ Fate::Arrives(_)) = local {
            return arrives;
        }
        if let Some((part, call)) = self.narrowed(self.slices_of(call).1, call) {
            return match local.filter(|_| part.script.skeleton.fits_subshell) {
                // No trap or job can see the fault, so it only remains to reach the call.
                Some(lost) => part.control(Some(call)).map_or_else(Fate::CannotTell, |_| lost),
                None => part.fate_for(caller, call, fault),
            };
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

    /// Whether the fate of `call` is to arrive. This takes fewer trials where it is not.
    pub fn arrives(&self, call: usize, fault: Fault) -> bool {
        let is_lost = self.script.skeleton.fits_subshell
            && matches!(self.local_fate(self.caller, call, fault), Some(Fate::Lost(_)));
        !is_lost && matches!(self.fate(call, fault), Fate::Arrives(_))
    }

    /// Whether the step can succeed at all.
    pub fn check_control(&self) -> Result<(), Doubt> {
        match self.part(Slice::Shared) {
            Some(part) => self.of_part(&part).check_control(),
            None => self.control(None).map(drop),
        }
    }

    fn succeeds_in(&self, world: &World) -> bool {
        self.run(world).is_ok_and(|trial| self.is_success(&trial))
    }

    fn run(&self, world: &World) -> Result<Arc<Trial>, Doubt> {
        if self.is_given_up() {
            return Err(Doubt::TooMuchWork);
        }
        let trial = self.lab.run(&self.bench, world).map_err(Doubt::Failed)?;
        self.allowance.count_trial(&trial, &self.script);
        Ok(trial)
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

    /// The loss where only a search of the call's output fails the step in `trial`. It finds
    /// nothing after a crash.
    fn lost_in_search(
        &self,
        caller: &dyn Caller,
        control: &Control,
        injection: Injection,
        trial: &Trial,
    ) -> Result<Option<Fate>, Doubt> {
        let calls = &self.script.calls;
        if !calls[injection.call].suspects.iter().any(|suspect| suspect.cause == FAILS_OPEN) {
            return Ok(None);
        }
        let is_search = |&call: &usize| {
            programs::is_search(&calls[call].words) && times_reached(&control.trial, call) == 0
        };
        let Some(search) = trial.events.iter().filter_map(Event::call).find(is_search) else {
            return Ok(None);
        };
        let other = self.run(&control.world.toggled(Switch::Call(search)).with(Some(injection)))?;
        let is_lost = !caller.notices(&other.finished, injection.fault);
        Ok(is_lost.then_some(Fate::Lost(other.finished.outcome)))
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
        if is_noticed && let Some(lost) = self.lost_in_search(caller, control, injection, &trial)? {
            return Ok(lost);
        }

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
