//! Gives each script the legs on which the repository's steps call it.

use indexmap::IndexMap;

use super::judge::{Judge, goal};
use super::rank;
use super::read::leg::Leg;
use super::read::step::Host;
use crate::parallel;
use crate::script::Language;

/// One script is judged on at most this many legs.
const LEG_LIMIT: usize = 4;

impl Judge<'_> {
    /// Each step, by its index, with each leg on which it is to be judged.
    pub fn legs(&self) -> Vec<(usize, Leg)> {
        let steps = &self.read.steps;
        self.read_powershell();
        let own_legs = |index: usize| steps[index].legs.iter().map(move |leg| (index, leg.clone()));
        let (scripts, hosted): (Vec<_>, Vec<_>) =
            (0..steps.len()).partition(|&index| steps[index].host == Host::Script);
        let mut legs: Vec<_> = hosted.into_iter().flat_map(own_legs).collect();
        if scripts.is_empty() {
            return legs;
        }
        let mut called = IndexMap::<usize, Vec<Leg>>::new();
        let mut callers = legs.clone();
        callers.retain(|&(index, _)| {
            !rank::is_foreign(&steps[index].spot.file, self.audited)
                && !rank::is_excused(&steps[index])
        });
        while !callers.is_empty() {
            let found =
                parallel::map(&callers, None, |(index, leg)| self.scripts_called(*index, leg));
            callers.clear();
            for (script, leg) in found.into_iter().flatten() {
                let known = called.entry(script).or_default();
                if known.len() < LEG_LIMIT && known.iter().all(|old| old.start != leg.start) {
                    known.push(leg.clone());
                    callers.push((script, leg));
                }
            }
        }
        for script in scripts {
            match called.swap_remove(&script) {
                Some(own) => legs.extend(own.into_iter().map(|leg| (script, leg))),
                None => legs.extend(own_legs(script)),
            }
        }
        legs
    }

    /// Parses every PowerShell text in one start for each build and goal.
    fn read_powershell(&self) {
        let mut batches = IndexMap::<_, (_, Vec<&str>)>::new();
        for step in self.read.steps.iter().filter(|step| step.language() == Language::PowerShell) {
            for leg in &step.legs {
                if let Ok(found) = self.shells.find(leg.start.shell) {
                    let batch = batches.entry((&found.build.path, goal(step)));
                    batch.or_insert((leg, Vec::new())).1.push(&step.text);
                }
            }
        }
        parallel::map(&Vec::from_iter(batches), None, |((_, goal), (leg, texts))| {
            let texts = texts.iter().map(|&text| text.to_owned());
            // A missing shell is reported where its steps are judged.
            let _ = self.launched("", leg, |launched| self.lab.read_ahead(&launched, texts, *goal));
        });
    }

    fn scripts_called(&self, index: usize, leg: &Leg) -> Vec<(usize, Leg)> {
        let step = &self.read.steps[index];
        let Ok(Ok(script)) =
            self.launched(&step.text, leg, |launched| self.lab.read(&launched, goal(step)))
        else {
            return Vec::new();
        };
        let called = script.calls.iter().filter_map(|call| {
            let words: Vec<_> = call.words.iter().map(|word| &word.text).collect();
            let before = &step.text[..call.span.start];
            self.read.called(&words, step, &leg.clone().with_options_set_in(before))
        });
        called.collect()
    }
}
