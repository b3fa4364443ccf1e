//! Checks that a proved fix suits the step's host, and harms no other leg or step.

use super::expected::may_be_expected;
use super::judge::{FAULT, Judge, goal};
use super::rank::{self, Level};
use super::read::image::Image;
use super::read::leg::Leg;
use super::read::step::{self as read, Host, HostEdit, Reach};
use super::report::FileFix;
use crate::fault::{AnyFailure, Sweep};
use crate::finding::{Finding, Fix};
use crate::fix::Prover;
use crate::script::Call;
use crate::script::edit::{self, Edit};

/// How the engine gives a pipeline `pipefail` where the shell may lack it.
const IN_BASH: &str = "bash -o pipefail -c";

impl Judge<'_> {
    /// The finding's own fix, if it harms none of the step's other legs.
    pub(super) fn text_fix(
        &self,
        step: &read::Step,
        leg: &Leg,
        finding: &Finding,
    ) -> Option<FileFix> {
        let fix = finding.fix.as_ref()?;
        let needs_bash = fix.text.matches(IN_BASH).count() > step.text.matches(IN_BASH).count();
        let edits = if needs_bash && !step.has_bash() {
            self.without_bash(step, leg, finding, fix)?
        } else {
            let mut others = step.legs.iter().filter(|other| other.start != leg.start);
            let is_safe = others.all(|other| self.proves(step, other, &fix.text, other, &[]));
            is_safe.then(|| fix.edits.clone())?
        };
        Some(FileFix {
            advice: fix.advice.clone(),
            edits: step.text.file_edits(&edits).ok()?,
            relaunches: Vec::new(),
        })
    }

    /// The edits of `fix` with a subshell for each bash, where the step's own `sh` has `pipefail`.
    fn without_bash(
        &self,
        step: &read::Step,
        leg: &Leg,
        finding: &Finding,
        fix: &Fix,
    ) -> Option<Vec<Edit>> {
        let in_subshell = |edit: &Edit| match edit.text.starts_with(IN_BASH) {
            true => vec![
                Edit::insert(edit.span.start, "(set -o pipefail; "),
                Edit::insert(edit.span.end, ")"),
            ],
            false => vec![edit.clone()],
        };
        let edits: Vec<_> = fix.edits.iter().flat_map(in_subshell).collect();
        let text = edit::apply(&step.text, &edits)?;
        let is_proved = |own: &Leg| {
            let targets = if own.start == leg.start { &finding.calls[..] } else { &[] };
            self.proves(step, own, &text, &own.clone().able_to_run(&text), targets)
        };
        let fits =
            step.image == Image::Busybox && !edits.iter().any(|edit| edit.text.contains(IN_BASH));
        (fits && step.legs.iter().all(is_proved)).then_some(edits)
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
        let is_reached = |other: &&read::Step| match &edit.reach {
            Reach::Files(paths) => paths.contains(&other.spot.file.path),
            _ if other.spot.file.path != step.spot.file.path => false,
            Reach::Step => other.spot.offset == step.spot.offset,
            Reach::Later => other.spot.offset >= step.spot.offset,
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
            !changes_echo && legs.all(|own| self.proves(other, own, text, &edit.leg, &[]))
        };
        let is_safe = is_proved && self.read.steps.iter().filter(is_reached).all(is_unharmed);
        is_safe.then(|| FileFix {
            advice: edit.advice.to_owned(),
            edits: vec![edit.edit.clone()],
            relaunches: match &edit.reach {
                Reach::Step => Vec::new(),
                Reach::Later => vec![step.spot.file.path.clone()],
                Reach::Files(paths) => paths.to_vec(),
            },
        })
    }

    /// Whether `text` on `new_leg` mends `targets`, and leaves no call of `step` on `leg` worse off.
    fn proves(
        &self,
        step: &read::Step,
        leg: &Leg,
        text: &str,
        new_leg: &Leg,
        targets: &[Call],
    ) -> bool {
        let compared = self.launched(&step.text, leg, |before| {
            let sweep = &Sweep::new(self.lab, before, goal(step), &AnyFailure).ok()?;
            sweep.limit_work();
            // Where nobody asked for the step to change, a harmless failure must stay harmless.
            let is_harmless = &|call: &Call| match targets {
                _ if may_be_expected(step, &sweep.script, call) => true,
                [] => rank::of_call(call) == Level::Note,
                _ => rank::may_fail(call),
            };
            let prover = Prover { sweep, fault: &|_| FAULT, is_harmless, fit: &Some };
            let calls = sweep.script.calls.iter().enumerate();
            let mended = calls.filter(|(_, call)| targets.iter().any(|own| own.span == call.span));
            let mended: Vec<_> = mended.map(|(number, _)| number).collect();
            self.launched(text, new_leg, |after| prover.proves(after, &mended)).ok()
        });
        matches!(compared, Ok(Some(true)))
    }
}

/// `edits` as the host of `step` needs them. `None` if they would reach beyond the step.
pub fn for_host(
    step: &read::Step,
    may_be_sourced: bool,
    mut edits: Vec<Edit>,
) -> Option<Vec<Edit>> {
    // An option would stay on in whatever sources the file.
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
