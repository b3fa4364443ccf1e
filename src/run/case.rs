//! Observes and judges one cell of a case.

use std::path::Path;

use super::{Runner, uncopied};
use crate::error::Result;
use crate::judge::complaint::Complaint;
use crate::judge::{Claims, Problem, Status, Written};
use crate::launch::build::Build;
use crate::launch::invocation::Invocation;
use crate::matrix::de::Located;
use crate::matrix::rule::{self, Rule, Target};
use crate::observe::{self, Observation, Reach};
use crate::os::Os;
use crate::outcome::Outcome;
use crate::plan::{CaseCell, PlannedCell};
use crate::quote;
use crate::record::cell::{Answer, Cell, Detail};
use crate::version::Version;
use crate::workspace::probe::TraceEntry;
use crate::workspace::stand_in::Behaviour;

impl<'m> Runner<'m> {
    fn rule(&self, cell: CaseCell<'m>) -> Option<&'m Located<Rule>> {
        let shell = self.plan.candidates[cell.shell].shell;
        let version = &self.present(cell.shell).version;
        let target = Target { shell, version, via: &cell.via.name, os: Os::CURRENT };
        rule::last(&cell.case.rules, target)
    }

    /// What is claimed of a cell whose shell is there.
    pub fn claims(&self, cell: CaseCell<'m>) -> Claims<'m> {
        let rule = self.rule(cell).map(|rule| &rule.value);
        Claims { cell, rule, file: &self.plan.matrix.files[cell.case.file] }
    }

    pub(super) fn case_cell(&self, cell: CaseCell<'m>) -> Cell {
        let build = self.present(cell.shell);
        let mut result = Cell::new(
            &cell.case.id,
            &self.plan.candidates[cell.shell].shell.name,
            &build.version.text,
            &cell.via.name,
        );
        if let Some(why) = self.missing(PlannedCell::Case(cell)) {
            return Cell { status: Status::Skip, problems: vec![why], ..result };
        }
        let ran = self.observe(cell, build);
        let mut problems = Vec::new();
        match &ran {
            Ok((_, observation)) => problems = self.judge(cell, observation, &mut result),
            Err(error) => result.problems.push(error.to_string()),
        }
        if self.detailed || result.is_red() {
            let (file, offset) = match self.rule(cell) {
                Some(rule) => (rule.file, rule.offset),
                None => (cell.case.file, cell.case.id.offset),
            };
            let mut detail = self.detail(&result, Some(cell.shell), file, offset);
            detail.label = cell.launch.label.clone();
            detail.problems = problems;
            if let Ok((invocation, observation)) = &ran {
                self.narrate(cell, invocation, observation, &mut detail);
                if result.status != Status::Pass {
                    detail.complaint = match Complaint::of(&observation.finished) {
                        Complaint::Silent => self.unheard(cell, observation),
                        complaint => complaint,
                    };
                }
            }
            if result.status == Status::Fail && detail.place.is_some() {
                detail.story.extend(self.newer_than_recorded(cell));
            }
            result.detail = Some(Box::new(detail));
        }
        result
    }

    /// Fills in what `result` observed, and how that is judged.
    fn judge(
        &self,
        cell: CaseCell<'m>,
        observation: &Observation,
        result: &mut Cell,
    ) -> Vec<Problem> {
        let claims = self.claims(cell);
        let (status, mut problems) = claims.judge(observation, || self.unheard(cell, observation));
        let is_program = |name: &str| self.scratch.which(name).is_some();
        let uncopied = uncopied::find(self.plan.matrix, cell, &is_program);
        result.status = if uncopied.is_empty() { status } else { Status::Error };
        let uncopied = uncopied.into_iter().map(|path| Problem::NotCopied(path, claims.written()));
        problems.splice(..0, uncopied);
        result.problems = problems.iter().map(ToString::to_string).collect();
        if result.status != Status::Error && has_unjudged_complaint(claims, status, observation) {
            result.problems.push(Problem::Complained.to_string());
        }

        let outcome = observation.finished.outcome;
        result.observed(outcome, &observation.trace);
        match claims.outcome() {
            Some(expected) if expected != outcome => {
                result.expected = Some(Answer::Outcome(expected));
            }
            Some(_) => result.why = claims.rule.and_then(|rule| rule.why.clone()),
            None => {}
        }
        problems
    }

    /// Adds what ran and what it printed to `detail`.
    fn narrate(
        &self,
        cell: CaseCell<'m>,
        invocation: &Invocation,
        observation: &Observation,
        detail: &mut Detail,
    ) {
        let Observation { finished, trace, .. } = observation;
        let shell = &*self.plan.candidates[cell.shell].shell.name;
        let started = if invocation.starts_shell() { shell } else { &invocation.program };
        let last = TraceEntry::new(started.clone(), finished.outcome);
        detail.story.push(TraceEntry::chain(trace.iter().chain([&last])));
        if finished.outcome == Outcome::TimedOut {
            let seconds = observe::timeout(cell.case).as_secs_f64();
            detail.story.push(format!("its time was up after {seconds} s: `timeout` sets that"));
        }
        detail.trace.clone_from(trace);
        detail.stdout = finished.stdout.excerpt();
        detail.stderr = finished.stderr.excerpt();
        if detail.place.is_some() {
            detail.repeat.splice(..0, self.bare_command(cell, invocation));
        }
    }

    fn newer_than_recorded(&self, cell: CaseCell<'m>) -> Option<String> {
        let shell = self.plan.candidates[cell.shell].shell;
        let recorded = shell.recorded.as_deref()?;
        let version = &self.present(cell.shell).version;
        if !version.is_newer_than(&Version::new(recorded)) {
            return None;
        }
        Some(format!(
            "{} {} is newer than any recorded build ({recorded}), so the shell may have changed: \
             `exitproof diff` compares two builds, and `exitproof bless` accepts what this one gives",
            *shell.name, version.text
        ))
    }

    fn observe(&self, cell: CaseCell<'m>, build: &Build) -> Result<(Invocation, Observation)> {
        let invocation = observe::invocation(cell, &self.plan.candidates[cell.shell], build)?;
        let exits = |_: &str, code| Behaviour::Exit(code);
        let observation =
            observe::observe(cell, &invocation, &self.scratch, Reach::AsAsked, exits)?;
        Ok((invocation, observation))
    }

    /// The shell's own command line, if that is all there is to the cell.
    fn bare_command(&self, cell: CaseCell<'m>, invocation: &Invocation) -> Option<String> {
        let (case, shell) = (cell.case, &self.plan.candidates[cell.shell]);
        let bare = invocation.files.is_empty()
            && invocation.stdin.is_none()
            && invocation.raw.is_none()
            && case.inputs().next().is_none()
            && case.stubs.is_empty()
            && case.env.is_empty()
            && !invocation.args.iter().any(|arg| arg.contains(char::is_control));
        let path = Path::new(&invocation.program);
        let program = if shell.has_own_path() { path.to_str() } else { path.file_name()?.to_str() };
        let words: Vec<_> =
            program.into_iter().chain(invocation.args.iter().map(String::as_str)).collect();
        bare.then(|| quote::command_line(Os::CURRENT, &words))
    }
}

/// Whether the shell complained in a cell whose status does not show that. A record holds no
/// output, so `diff` would otherwise take a typo's code for the text's.
fn has_unjudged_complaint(claims: Claims<'_>, status: Status, observation: &Observation) -> bool {
    let is_open = match status {
        Status::Fail => true,
        // A case that was measured on another system need not make sense on this one.
        Status::Unverified => claims.file.measured_on.is_none(),
        _ => false,
    };
    is_open
        && claims.written() == Written::InMatrix
        && Complaint::of(&observation.finished).unforeseen(claims.cell.case, claims.rule).is_some()
}
