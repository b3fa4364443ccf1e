//! Notes the failures that the host, and not the shell, is told to ignore.

use super::judge::{FAULT, Judge, goal};
use super::losses::lost_call;
use super::rank::{self, Level};
use super::read::ignores_errors;
use super::read::leg::Leg;
use super::read::step::{Host, Step};
use super::report::Loss;
use crate::fault::{AnyFailure, Sweep};
use crate::script::Call;
use crate::script::posix::causes;

impl Judge<'_> {
    /// A note on the work in `step` whose failure make ignores.
    pub(super) fn excused(&self, step: &Step, leg: &Leg) -> Option<Loss> {
        let setting = step.tolerated.filter(|_| step.host == Host::Make);
        if self.least > Level::Note || (setting.is_none() && !step.text.contains("make")) {
            return None;
        }
        // A line whose status the next one tries to read is judged together with that one.
        if setting == Some("-") && self.read.steps_at(step).any(|other| other.tolerated.is_none()) {
            return None;
        }
        let calls = self.launched(&step.text, leg, |launched| {
            let sweep = Sweep::new(self.lab, launched, goal(step), &AnyFailure).ok()?;
            sweep.limit_work();
            // What the shell loses has a finding of its own.
            let is_excused = |(number, call): &(usize, &Call)| match setting {
                Some(_) => rank::of_call(call) > Level::Note && sweep.arrives(*number, FAULT),
                None => is_lenient_make(call),
            };
            let calls = sweep.script.calls.iter().enumerate().filter(is_excused);
            Some(calls.map(|(_, call)| lost_call(step, call)).collect::<Vec<_>>())
        });
        Some(Loss {
            level: Level::Note,
            is_accepted: false,
            cause: causes::HANDLED,
            step: step.spot.clone(),
            calls: calls.ok()?.filter(|calls| !calls.is_empty())?,
            construct: None,
            notes: vec![format!("`{}` tells make to ignore the failure", setting.unwrap_or("-i"))],
            fix: None,
        })
    }
}

fn is_lenient_make(call: &Call) -> bool {
    ["make", "gmake"].contains(&call.words[0].program())
        && call.words[1..].iter().any(|word| ignores_errors(&word.text))
}
