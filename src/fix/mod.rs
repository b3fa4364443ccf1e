//! Turns lost faults into findings, each with its cause and, where one can be proved, a fix.
//!
//! The [`Prover`] takes the rewrites that a script offers for a call's suspects, and sweeps each
//! edited text as it swept the original. It offers no edit that it has not proved, and it writes
//! no file.

use std::cell::OnceCell;
use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

use crate::fault::{AnyFailure, Fate, Fault, Sweep};
use crate::finding::{Cause, Finding, Fix, Intent};
use crate::script::edit::{self, Edit, Rewrite};
use crate::script::{Call, Purpose, Script, Suspect, Word, posix, programs};
use crate::step::Step;

/// How many causes of one loss are mended together, and how many ways are tried for each number.
const CAUSES_COMBINED: usize = 3;
const CANDIDATES_OF_A_SIZE: usize = 8;

/// For a loss that no construct is suspected of.
pub const UNEXPLAINED: Cause = Cause {
    id: "code-lost",
    label: "its code does not reach the host",
    case: Some("last-command-wins"),
    intent: Intent::Accident,
};

pub struct Prover<'a> {
    /// The step as it is.
    pub sweep: &'a Sweep<'a>,
    /// What is done to each call.
    pub fault: &'a dyn Fn(&Call) -> Fault,
    /// The calls whose failure must not become fatal, beside those whose text says so.
    pub is_harmless: &'a dyn Fn(&Call) -> bool,
    /// Puts edits in a form that the step's file can hold, if there is one.
    pub fit: &'a dyn Fn(Vec<Edit>) -> Option<Vec<Edit>>,
}

/// A rewrite for each of some suspects, with the innermost first.
type Candidate<'s> = Vec<(&'s Suspect, &'s Rewrite)>;

/// A finding that may still gain calls.
struct Draft<'s> {
    finding: Finding,
    calls: Vec<usize>,
    /// What [`Prover::compare`] gives for its fix.
    edited: OnceCell<Option<(Sweep<'s>, Vec<usize>)>>,
}

impl Prover<'_> {
    /// One finding for each cause by which the `lost` calls lose their fault.
    pub fn findings(&self, lost: &[usize]) -> Vec<Finding> {
        let mut drafts: Vec<Draft<'_>> = Vec::new();
        for &call in lost {
            if let Some(draft) = drafts.iter_mut().find(|draft| self.also_mends(draft, call)) {
                draft.finding.calls.push(self.call(call).clone());
                draft.calls.push(call);
                continue;
            }
            let finding = self.finding(call);
            if !drafts.iter_mut().any(|old| self.merge(old, &finding, call)) {
                drafts.push(Draft { finding, calls: vec![call], edited: OnceCell::new() });
            }
        }
        drafts.into_iter().map(|draft| draft.finding).collect()
    }

    fn call(&self, call: usize) -> &Call {
        &self.sweep.script.calls[call]
    }

    fn also_mends<'s>(&'s self, draft: &Draft<'s>, call: usize) -> bool {
        let finding = &draft.finding;
        let is_suspected =
            self.call(call).suspects.iter().any(|suspect| suspect.cause == finding.cause);
        let Some(fix) = finding.fix.as_ref().filter(|_| is_suspected) else { return false };
        let edited =
            draft.edited.get_or_init(|| self.compare(self.sweep.step.with_text(fix.text.clone())));
        edited.as_ref().is_some_and(|(after, numbers)| self.arrives(after, numbers, call))
    }

    /// Adds `new`, which is about `call`, to `old` if they have one cause and one fix can serve both.
    fn merge(&self, old: &mut Draft<'_>, new: &Finding, call: usize) -> bool {
        let Draft { finding: old, calls, edited } = old;
        if old.cause != new.cause {
            return false;
        }
        match (&old.fix, &new.fix) {
            (None, None) => {}
            (Some(first), Some(second)) => {
                let all = [&calls[..], &[call]].concat();
                let edits = [&first.edits[..], &second.edits].concat();
                let Some(both) = self
                    .fix(first.advice.clone(), edits)
                    .filter(|fix| self.proves_text(&fix.text, &all))
                else {
                    return false;
                };
                old.fix = Some(both);
                edited.take();
            }
            _ => return false,
        }
        old.calls.extend_from_slice(&new.calls);
        calls.push(call);
        true
    }

    fn finding(&self, number: usize) -> Finding {
        let call = self.call(number);
        let candidates = if self.sweep.is_given_up() { Vec::new() } else { combinations(call) };
        let fixes = || candidates.iter().filter_map(|one| Some((one, self.fix_of(one)?)));
        let texts = fixes().map(|(_, fix)| fix.text);
        self.sweep.lab.read_ahead(&self.sweep.step, texts, self.sweep.goal);

        let proved = fixes().find(|(_, fix)| self.proves_text(&fix.text, &[number]));
        let (suspect, fix) =
            match proved.map(|(candidate, fix)| self.smallest(candidate.clone(), fix, number)) {
                Some((suspect, fix)) => (Some(suspect), Some(fix)),
                // No proof has cleared the innermost.
                None if self.sweep.is_given_up() => (call.suspects.first(), None),
                None => (call.likeliest_suspect(), None),
            };
        Finding {
            cause: suspect.map_or(&UNEXPLAINED, |suspect| suspect.cause),
            calls: vec![call.clone()],
            construct: suspect.map(|suspect| suspect.span.clone()),
            fix,
        }
    }

    /// The proved `fix` of `candidate` without the rewrites that it does not need, and the first
    /// suspect that is left.
    fn smallest<'s>(
        &self,
        mut candidate: Candidate<'s>,
        mut fix: Fix,
        call: usize,
    ) -> (&'s Suspect, Fix) {
        for index in (0..candidate.len()).rev() {
            let mut fewer = candidate.clone();
            fewer.remove(index);
            let smaller = self
                .fix_of(&fewer)
                .filter(|fix| !fewer.is_empty() && self.proves_text(&fix.text, &[call]));
            if let Some(smaller) = smaller {
                candidate = fewer;
                fix = smaller;
            }
        }
        (candidate[0].0, fix)
    }

    fn fix_of(&self, candidate: &Candidate<'_>) -> Option<Fix> {
        let advice: IndexSet<_> = candidate.iter().map(|(_, rewrite)| rewrite.advice).collect();
        let edits = candidate.iter().flat_map(|(_, rewrite)| rewrite.edits.clone()).collect();
        self.fix(Vec::from_iter(advice).join(", and "), edits)
    }

    fn fix(&self, advice: String, edits: Vec<Edit>) -> Option<Fix> {
        let edits = (self.fit)(Vec::from_iter(edits.into_iter().collect::<IndexSet<_>>()))?;
        Some(Fix { advice, text: edit::apply(&self.sweep.step.text, &edits)?, edits })
    }

    fn proves_text(&self, text: &str, targets: &[usize]) -> bool {
        self.proves(self.sweep.step.with_text(text.to_owned()), targets)
    }

    /// Whether `edited`, which has another text or another launch, is a fix: its control still
    /// succeeds, the fault of each of `targets` now arrives, and no other call is worse off.
    pub fn proves(&self, edited: Step<'_>, targets: &[usize]) -> bool {
        let Some((after, numbers)) = self.compare(edited) else { return false };
        let before = self.sweep;
        if self.misuses_pipefail(&after.step, targets) {
            return false;
        }
        let faults = before.script.calls.iter().map(self.fault);
        let missing = targets.iter().map(|&call| (numbers[call], Fault::Missing));
        let missing = missing.filter(|_| !after.script.skeleton.sees_only_failure);
        let _wish = after.foresee(numbers.iter().copied().zip(faults).chain(missing));
        if !targets.iter().all(|&call| self.arrives(&after, &numbers, call)) {
            return false;
        }
        let mut changed: Vec<_> = numbers.iter().copied().enumerate().collect();
        changed.retain(|&(call, number)| !before.is_unchanged(call, &after, number));
        // Most edits that fail do so by making one of these fatal.
        changed.sort_by_key(|&(call, _)| !self.must_stay_lost(self.call(call)));
        let is_kept = |&(call, number): &(usize, usize)| match targets.contains(&call) {
            true => keeps_missing(before, call, &after, number),
            // What runs only after a target has failed is now part of a step that fails.
            false => {
                self.keeps_fate(&after, &numbers, call) || before.needs_failure_of(call, targets)
            }
        };
        changed.iter().all(is_kept)
            && after.check_control().is_ok() == before.check_control().is_ok()
            && before.stays_sound(&after, &changed)
            && !before.is_given_up()
    }

    /// Whether `edited` brings `pipefail` to a call that fails in a sound run: one that may be cut
    /// off, a harmless one in a target's own pipeline, one whose pipeline the text tests, or any in
    /// a file that is sourced.
    fn misuses_pipefail(&self, edited: &Step<'_>, targets: &[usize]) -> bool {
        let gains = |words| mentions(edited, words) - mentions(&self.sweep.step, words);
        let (all, own) =
            (gains("pipefail"), gains("(set -o pipefail;") + gains("bash -o pipefail -c"));
        let is_beside_target = |call: &Call| {
            let pipe = call.suspects.first().filter(|first| first.cause == posix::causes::PIPE);
            let mut theirs = targets.iter().flat_map(|&target| &self.call(target).suspects);
            pipe.is_some_and(|pipe| theirs.any(|it| it.cause == pipe.cause && it.span == pipe.span))
        };
        // What it looks for may be the message of a failure.
        let checks = |words: &Vec<Word>| programs::is_search(words) && !programs::is_filter(words);
        let is_tested = |number: usize, call: &Call| {
            let readers = &call.streams.readers;
            (!readers.is_empty() && self.sweep.script.skeleton.tested.contains(&number))
                || (call.purpose == Purpose::Work && readers.iter().any(checks))
        };
        let sources = |call: &Call| {
            [".", "source"].contains(&call.words[0].text.as_str())
                && !call.words.get(1).is_some_and(|file| file.text.ends_with("/activate"))
        };
        let mut calls = self.sweep.script.calls.iter().enumerate();
        all > 0
            && calls.any(|(number, call)| match targets.contains(&number) {
                true => call.may_be_cut_off,
                false => {
                    ((call.may_be_cut_off || is_tested(number, call) || sources(call)) && all > own)
                        || (is_beside_target(call) && (self.is_harmless)(call))
                }
            })
    }

    /// Whether `call`, which the edit is not for, has the fate in `after` that it had or should have.
    fn keeps_fate(&self, after: &Sweep<'_>, numbers: &[usize], call: usize) -> bool {
        let (before, number) = (self.sweep, numbers[call]);
        let fault = (self.fault)(self.call(call));
        let may_arrive = !self.must_stay_lost(self.call(call));
        let seen_in = |sweep: &Sweep<'_>, call| {
            let local = sweep.local_fate(&AnyFailure, call, fault);
            local.unwrap_or_else(|| sweep.fate_for(&AnyFailure, call, fault))
        };
        let seen = || seen_in(after, number);
        match seen_in(before, call) {
            Fate::Lost(_) => may_arrive || matches!(seen(), Fate::Lost(_)),
            Fate::CannotTell(_) => true,
            Fate::Arrives(_) if matches!(before.fate(call, fault), Fate::Arrives(_)) => {
                self.arrives(after, numbers, call)
            }
            Fate::Arrives(_) => matches!(seen(), Fate::Arrives(_)),
        }
    }

    /// The sweep of `edited`, and the number that each call has in it.
    pub fn compare<'s>(&'s self, edited: Step<'s>) -> Option<(Sweep<'s>, Vec<usize>)> {
        let after = self.sweep.related(edited)?;
        let numbers = renumbered(&self.sweep.script, &after.script)?;
        Some((after, numbers))
    }

    fn arrives(&self, after: &Sweep<'_>, numbers: &[usize], call: usize) -> bool {
        after.arrives(numbers[call], (self.fault)(self.call(call)))
    }

    fn must_stay_lost(&self, call: &Call) -> bool {
        let is_meant =
            call.suspects.first().is_some_and(|suspect| suspect.cause.intent != Intent::Accident);
        is_meant || (self.is_harmless)(call)
    }
}

/// Passing a program's code on must not turn a missing program into a success.
fn keeps_missing(before: &Sweep<'_>, call: usize, after: &Sweep<'_>, number: usize) -> bool {
    let is_seen = |sweep: &Sweep<'_>, call| {
        matches!(sweep.fate_for(&AnyFailure, call, Fault::Missing), Fate::Arrives(_))
    };
    after.script.skeleton.sees_only_failure || is_seen(after, number) || !is_seen(before, call)
}

/// How often the text and the launch of `step` hold `words`.
fn mentions(step: &Step<'_>, words: &str) -> isize {
    let texts = step.launch.templates().map(|template| &template.text).chain([&step.text]);
    texts.map(|text| text.matches(words).count().cast_signed()).sum()
}

/// The ways to rewrite `call`'s suspects, with the smallest first.
fn combinations(call: &Call) -> Vec<Candidate<'_>> {
    let undeclared =
        call.suspects.iter().take_while(|suspect| suspect.cause.intent != Intent::Declared);
    // A call in a function has a suspect of one cause wherever the function is used.
    let mut by_cause = IndexMap::<_, Vec<_>>::new();
    for suspect in undeclared.filter(|suspect| !suspect.rewrites.is_empty()) {
        by_cause.entry(suspect.cause.id).or_default().push(suspect);
    }
    let mut combinations: Vec<Vec<Candidate<'_>>> = vec![Vec::new()];
    for same in by_cause.values().take(CAUSES_COMBINED + 1) {
        let ways = same.iter().map(|suspect| suspect.rewrites.len()).max().unwrap_or(0);
        let way = |index: usize| -> Candidate<'_> {
            same.iter()
                .map(|&suspect| (suspect, &suspect.rewrites[index.min(suspect.rewrites.len() - 1)]))
                .collect()
        };
        let shorter =
            combinations.clone().into_iter().filter(|causes| causes.len() < CAUSES_COMBINED);
        combinations.extend(shorter.flat_map(|causes| {
            (0..ways).map(move |index| [causes.clone(), vec![way(index)]].concat())
        }));
    }
    combinations.sort_by_key(Vec::len);
    // Each size gets its share, so that the many small candidates do not crowd the others out.
    let sizes = combinations[1..].chunk_by(|a, b| a.len() == b.len());
    sizes
        .flat_map(|same| same.iter().take(CANDIDATES_OF_A_SIZE).map(|causes| causes.concat()))
        .collect()
}

/// The number in `after` of each call of `before`. An edit may move a call, but it must keep all.
fn renumbered(before: &Script, after: &Script) -> Option<Vec<usize>> {
    let mut by_program: HashMap<&str, Vec<usize>> = HashMap::new();
    for (number, call) in after.calls.iter().enumerate().rev() {
        by_program.entry(&call.words[0].text).or_default().push(number);
    }
    let numbers = before.calls.iter().map(|call| by_program.get_mut(&*call.words[0].text)?.pop());
    numbers.collect::<Option<_>>().filter(|_| before.calls.len() == after.calls.len())
}
