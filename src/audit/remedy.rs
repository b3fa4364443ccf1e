//! Checks that a proved fix suits the step's host, and harms no other leg or step.

use super::judge::{FAULT, Judge, goal};
use super::rank::{self, Level};
use super::read::leg::Leg;
use super::read::step::{self as read, Host, HostEdit, Reach};
use super::report::FileFix;
use crate::fault::{AnyFailure, Sweep};
use crate::finding::Finding;
use crate::fix::Prover;
use crate::script::Call;
use crate::script::edit::Edit;

impl Judge<'_> {
    /// The finding's own fix, if it harms none of the step's other legs.
    pub(super) fn text_fix(
        &self,
        step: &read::Step,
        leg: &Leg,
        finding: &Finding,
    ) -> Option<FileFix> {
        let fix = finding.fix.as_ref()?;
        let mut others = step.legs.iter().filter(|other| other.start != leg.start);
        if !others.all(|other| self.keeps_verdicts(step, other, &fix.text, other)) {
            return None;
        }
        Some(FileFix {
            advice: fix.advice.clone(),
            edits: step.text.file_edits(&fix.edits).ok()?,
            is_shared: false,
        })
    }

    pub(super) fn host_fix(
        &self,
        step: &read::Step,
        leg: &Leg,
        prover: &Prover<'_>,
        edit: &HostEdit,
        targets: &[usize],
    ) -> Option<FileFix> {
        let is_proved =
            self.launched(&edit.text, &edit.leg, |edited| prover.proves(edited, targets)).ok()?;
        let is_reached = |other: &&read::Step| match edit.reach {
            _ if other.spot.file.path != step.spot.file.path => false,
            Reach::Step => other.spot.offset == step.spot.offset,
            Reach::Later => other.spot.offset >= step.spot.offset,
            Reach::File => true,
        };
        let is_unharmed = |other: &read::Step| {
            let mut legs = other
                .legs
                .iter()
                .filter(|own| !std::ptr::eq(other, step) || own.start != leg.start);
            let text = if other.language() == edit.leg.start.language() {
                &other.text
            } else {
                &edit.text
            };
            // The `echo` of dash reads escapes, and that of bash does not.
            let changes_echo = other.legs.iter().any(|own| own.start.shell != edit.leg.start.shell)
                && other.text.lines().any(|line| {
                    line.contains("echo") && line.trim_end_matches('\\').contains('\\')
                });
            !changes_echo && legs.all(|own| self.keeps_verdicts(other, own, text, &edit.leg))
        };
        let is_safe = is_proved && self.read.steps.iter().filter(is_reached).all(is_unharmed);
        is_safe.then(|| FileFix {
            advice: edit.advice.to_owned(),
            edits: vec![edit.edit.clone()],
            is_shared: edit.reach != Reach::Step,
        })
    }

    /// Whether no call of `step` on `leg` is worse off as `text` on `new_leg`.
    fn keeps_verdicts(&self, step: &read::Step, leg: &Leg, text: &str, new_leg: &Leg) -> bool {
        let compared = self.launched(&step.text, leg, |before| {
            let sweep = &Sweep::new(self.lab, before, goal(step), &AnyFailure).ok()?;
            sweep.limit_work();
            // Nobody asked for this step to change, so a harmless failure must stay harmless.
            let is_harmless = &|call: &Call| rank::of_call(call) == Level::Note;
            let prover = Prover { sweep, fault: &|_| FAULT, is_harmless, fit: &Some };
            self.launched(text, new_leg, |after| prover.proves(after, &[])).ok()
        });
        matches!(compared, Ok(Some(true)))
    }
}

/// `edits` as the host of `step` needs them. `None` if they would reach beyond the step.
pub fn for_host(step: &read::Step, mut edits: Vec<Edit>) -> Option<Vec<Edit>> {
    // An option would stay on in whatever sources the file.
    let may_be_sourced = step.host == Host::Script && !step.spot.file.text.starts_with("#!");
    if may_be_sourced && edits.iter().any(|edit| edit.text.trim_start().starts_with("set -")) {
        return None;
    }
    // npm appends its own arguments to the text, and they must still reach the last command.
    let wraps_end =
        |edit: &&mut Edit| edit.span.end == step.text.len() && edit.text.starts_with("bash -o");
    for edit in edits.iter_mut().filter(wraps_end).filter(|_| step.host == Host::Npm) {
        edit.text = format!("{} \"$@\"' --", edit.text.strip_suffix('\'')?);
    }
    Some(edits)
}
