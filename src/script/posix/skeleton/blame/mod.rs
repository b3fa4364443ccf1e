//! Says which constructs may lose the status of a call, and how each could be rewritten.
//!
//! These are only suspects. The real shell shows whether a status is lost, and a rewrite counts
//! only once it is proved, so a guess here can at worst name the wrong cause.

mod branch;
mod handler;
mod search;
mod sequence;
mod words;

use super::{Context, Generator};
use crate::script::cause::Cause;
use crate::script::edit::{Edit, Rewrite};
use crate::script::{Purpose, Span, Suspect};
use crate::text::find_word;

/// Advice, and the edits to the current frame that follow it.
type Offer = (&'static str, Vec<Edit>);

impl Generator {
    /// `span` and the edits are in the current frame.
    pub(super) fn blame(
        &mut self,
        calls: &[usize],
        cause: &'static Cause,
        span: &Span,
        offers: impl IntoIterator<Item = Offer>,
    ) {
        if !calls.is_empty() {
            let suspect = self.suspect(cause, span, offers);
            self.add_suspect(calls, &suspect);
        }
    }

    fn suspect(
        &self,
        cause: &'static Cause,
        span: &Span,
        offers: impl IntoIterator<Item = Offer>,
    ) -> Suspect {
        let rewrites = offers.into_iter().filter_map(|(advice, edits)| {
            let edits =
                edits.into_iter().map(|edit| self.frame.edit(edit)).collect::<Option<Vec<_>>>()?;
            (!edits.is_empty()).then_some(Rewrite { advice, edits })
        });
        Suspect { cause, span: self.frame.span(span.clone()), rewrites: rewrites.collect() }
    }

    pub(super) fn add_suspect(&mut self, calls: &[usize], suspect: &Suspect) {
        /// A function that is called from everywhere would otherwise collect them without end.
        const LIMIT: usize = 24;
        for &call in calls {
            let suspects = &mut self.calls[call].suspects;
            let is_known =
                suspects.iter().any(|old| old.cause == suspect.cause && old.span == suspect.span);
            if !is_known && suspects.len() < LIMIT {
                suspects.push(suspect.clone());
            }
        }
    }

    /// Those of `calls` that one of `causes` is suspected of losing.
    fn blamed_on(&self, calls: &[usize], causes: &[&Cause]) -> Vec<usize> {
        let is_blamed = |call: &&usize| {
            self.calls[**call].suspects.iter().any(|suspect| causes.contains(&suspect.cause))
        };
        calls.iter().filter(is_blamed).copied().collect()
    }

    /// Puts `suspect` in place of the suspects of `calls` that have one of `causes`.
    fn refine(&mut self, calls: &[usize], causes: &[&Cause], suspect: &Suspect) {
        for &call in calls {
            let vague =
                self.calls[call].suspects.iter_mut().filter(|old| causes.contains(&old.cause));
            vague.for_each(|old| old.clone_from(suspect));
        }
    }

    pub(super) fn repurpose(&mut self, calls: &[usize], from: Purpose, to: Purpose) {
        for &call in calls {
            if self.calls[call].purpose == from {
                self.calls[call].purpose = to;
            }
        }
    }

    /// What ends the step, or the function, after a failure.
    pub(super) fn or_leave(&self, context: Context) -> String {
        match self.goal.code {
            Some(code) => format!(" || exit {code}"),
            None if context.in_function => " || return".to_owned(),
            None => " || exit".to_owned(),
        }
    }

    /// What ends the step, or the function, when a loop has failed.
    fn failing_leave(&self, context: Context) -> String {
        match self.goal.code {
            None if context.in_function => "return 1".to_owned(),
            _ => self.failing_exit(),
        }
    }

    /// An `exit` for a failure whose own code is gone.
    fn failing_exit(&self) -> String {
        format!("exit {}", self.goal.code.map_or(1, |code| code.0))
    }

    /// `wanted`, or a name like it, that the text does not use.
    pub(super) fn fresh_name(&self, wanted: &str) -> String {
        let is_used = |name: &String| {
            find_word(&self.frame.text, name).any(|at| {
                let (before, after) = (&self.frame.text[..at], &self.frame.text[at + name.len()..]);
                before.ends_with(['$', '{'])
                    || before.ends_with("for ")
                    || (after.starts_with('=') && !before.ends_with(['"', '\'', '-']))
            })
        };
        let numbered = (2..).map(|number| format!("{wanted}{number}"));
        std::iter::once(wanted.to_owned())
            .chain(numbered)
            .find(|name| !is_used(name))
            .unwrap_or_default()
    }
}
