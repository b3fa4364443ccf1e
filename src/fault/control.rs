//! Looks for a control: a way to set the switches so that a call is reached and the step succeeds.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Doubt, Sweep, times_reached};
use crate::script::Skeleton;
use crate::trial::{Event, Switch, Trial, World};

/// How many trials are spent on the step's first success, and on reaching one more call.
const FIRST_ATTEMPTS: usize = 32;
const ATTEMPTS: usize = 10;
/// How many trials one step may take in all, beyond two for each of its calls.
const TRIAL_LIMIT: usize = 48;

#[derive(Clone)]
pub struct Control {
    pub world: World,
    pub trial: Arc<Trial>,
    succeeded: bool,
}

/// The trials without a fault so far.
#[derive(Default)]
pub struct Search {
    tried: Vec<Control>,
    worlds: HashSet<World>,
    /// The calls that have been looked for in vain, and `None` for the step's first success.
    hopeless: HashSet<Option<usize>>,
}

impl Search {
    /// Those in which the step succeeded with no call failing. With a call, the plainest that
    /// comes to it.
    pub fn sound_worlds(&self, call: Option<usize>) -> Vec<World> {
        let has_failure =
            |world: &World| world.flipped.iter().any(|switch| matches!(switch, Switch::Call(_)));
        let sound = self.tried.iter().filter(|control| control.succeeded && control.reaches(call));
        let mut worlds: Vec<_> = sound.map(|control| control.world.clone()).collect();
        worlds.retain(|world| !has_failure(world));
        worlds.sort_by_key(|world| world.flipped.len());
        worlds.truncate(call.map_or(usize::MAX, |_| 1));
        worlds
    }

    /// The world from which most faults will be tried.
    pub fn likeliest_world(&self) -> World {
        self.found(None).map(|control| control.world.clone()).unwrap_or_default()
    }

    /// The plainest success that reaches `call`.
    fn found(&self, call: Option<usize>) -> Option<&Control> {
        let fitting =
            self.tried.iter().filter(|control| control.succeeded && control.reaches(call));
        fitting.min_by_key(|control| {
            let is_flipped =
                call.is_some_and(|call| control.world.flipped.contains(&Switch::Call(call)));
            (is_flipped, control.world.flipped.len())
        })
    }

    /// The untried world that is most likely to do better than those that were tried.
    fn next(&self, skeleton: &Skeleton, call: Option<usize>) -> Option<World> {
        if self.tried.is_empty() {
            return Some(World::default());
        }
        let guards = call.map(|call| guards(skeleton, call)).unwrap_or_default();
        let mut moves = Vec::new();
        for control in &self.tried {
            let is_reached = control.reaches(call);
            let switches = control.switches(skeleton);
            // The innermost guard that the trial came to is the one that turned it away.
            let depth = |switch: &Switch| guards.get(switch).filter(|_| !is_reached);
            let deepest = switches.iter().filter_map(depth).max();
            for (from_end, &switch) in switches
                .iter()
                .rev()
                .enumerate()
                .filter(|(_, switch)| !control.world.flipped.contains(switch))
            {
                let distance = match (call, switch) {
                    // What fails the step is usually the last thing that it decided.
                    _ if is_reached => from_end,
                    (None, _) => from_end,
                    // What keeps it from a call usually stands just before that call.
                    (Some(call), Switch::Choice(choice)) => {
                        distance(skeleton.choices.get(choice).copied().unwrap_or(0), call)
                    }
                    (Some(call), Switch::Call(tested)) => distance(tested + 1, call),
                };
                let progress = if is_reached { Reverse(switches.len()) } else { Reverse(0) };
                let rank = (
                    !is_reached,
                    Reverse(depth(&switch).filter(|&own| Some(own) == deepest)),
                    distance,
                    from_end,
                    progress,
                    !control.succeeded,
                    control.world.flipped.len(),
                );
                moves.push((rank, control, switch));
            }
        }
        moves.sort_by_key(|(rank, ..)| *rank);
        let mut worlds =
            moves.into_iter().map(|(_, control, switch)| control.world.toggled(switch));
        worlds.find(|world| !self.worlds.contains(world))
    }
}

/// The switches in the conditions around `call`, each with a number that grows inwards.
fn guards(skeleton: &Skeleton, call: usize) -> HashMap<Switch, usize> {
    let around = skeleton.guards.iter().filter(|guard| guard.guarded.contains(&call));
    let mut around = Vec::from_iter(around);
    around.sort_by_key(|guard| (guard.guarded.start, Reverse(guard.guarded.end)));
    let switches = around.into_iter().enumerate().flat_map(|(depth, guard)| {
        let choices = guard.choices.iter().copied().map(Switch::Choice);
        choices.chain(guard.calls.iter().copied().map(Switch::Call)).map(move |it| (it, depth))
    });
    switches.collect()
}

/// Anything that comes before the call is nearer than anything after it.
fn distance(calls_before: usize, call: usize) -> usize {
    call.checked_sub(calls_before).unwrap_or(calls_before)
}

impl Control {
    fn reaches(&self, call: Option<usize>) -> bool {
        call.is_none_or(|call| times_reached(&self.trial, call) > 0)
    }

    /// The switches that its trial came to, in that order.
    pub fn switches(&self, skeleton: &Skeleton) -> Vec<Switch> {
        let switches = self.trial.events.iter().filter_map(|event| match *event {
            Event::Chose(choice, _) => Some(Switch::Choice(choice)),
            Event::Called(call) if skeleton.tested.contains(&call) => Some(Switch::Call(call)),
            _ => None,
        });
        Vec::from_iter(switches.collect::<indexmap::IndexSet<_>>())
    }
}

impl Sweep<'_> {
    /// A control that reaches `call`, or with `None` any control.
    pub(super) fn control(&self, call: Option<usize>) -> Result<Control, Doubt> {
        if call.is_some() {
            self.control(None)?;
        }
        let mut search = self.search.borrow_mut();
        let attempts = if call.is_some() { ATTEMPTS } else { FIRST_ATTEMPTS };
        for _ in 0..attempts {
            let is_spent = search.hopeless.contains(&call)
                || search.tried.len() >= TRIAL_LIMIT + 2 * self.script.calls.len();
            if is_spent || search.found(call).is_some() {
                break;
            }
            let Some(world) = search.next(&self.script.skeleton, call) else { break };
            let trial = self.run(&world)?;
            search.worlds.insert(world.clone());
            search.tried.push(Control { succeeded: self.is_success(&trial), world, trial });
        }
        let found = search.found(call).cloned();
        search.hopeless.extend(found.is_none().then_some(call));
        found.ok_or(if call.is_some() { Doubt::NotReached } else { Doubt::NoControl })
    }
}
