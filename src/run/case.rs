//! Observes and judges one cell of a case.

use std::path::{Path, PathBuf};

use super::Runner;
use crate::error::Result;
use crate::judge::{self, Status};
use crate::launch::build::Build;
use crate::launch::invocation::Invocation;
use crate::matrix::de::Located;
use crate::matrix::rule::{self, Rule, Target};
use crate::observe::{self, Observation};
use crate::os::Os;
use crate::outcome::Outcome;
use crate::plan::{CaseCell, Cell};
use crate::quote;
use crate::record::case::hash_case;
use crate::record::cell::{self as recorded, Answer};
use crate::workspace::probe::TraceEntry;

impl<'m> Runner<'m> {
    pub(super) fn rule(&self, cell: CaseCell<'m>) -> Option<&'m Located<Rule>> {
        let (shell, version) =
            (self.plan.candidates[cell.shell].shell, &self.present(cell.shell).version);
        rule::select(
            &cell.case.rules,
            Target { shell, version, via: &cell.via.name, os: Os::CURRENT },
        )
    }

    pub(super) fn case_cell(&self, cell: CaseCell<'m>) -> recorded::Cell {
        let (case, shell, build) =
            (cell.case, &self.plan.candidates[cell.shell], self.present(cell.shell));
        let hash = hash_case(case, [cell.text]);
        let mut result = recorded::Cell::new(
            &case.id,
            &shell.shell.name,
            &build.version.text,
            &cell.via.name,
            hash,
        );
        if let Some(why) = self.missing(Cell::Case(cell)) {
            return recorded::Cell { status: Status::Skip, problems: vec![why], ..result };
        }
        let rule = self.rule(cell);
        let ran = self.observe(cell, build);
        match &ran {
            Ok((_, observation)) => {
                let outcome = observation.finished.outcome;
                let (status, problems) =
                    judge::judge(cell, rule.map(|rule| &rule.value), observation);
                result.status = status;
                result.problems = problems.iter().map(ToString::to_string).collect();
                result.observed(outcome, &observation.trace);
                match rule.and_then(|rule| rule.outcome()) {
                    Some(expected) if expected != outcome => {
                        result.expected = Some(Answer::Outcome(expected))
                    }
                    _ => result.why = rule.and_then(|rule| rule.why.clone()),
                }
            }
            Err(error) => result.problems.push(error.to_string()),
        }
        if self.detailed || result.is_red() {
            let (file, offset) =
                rule.map_or((case.file, case.id.offset), |rule| (rule.file, rule.offset));
            let mut detail = self.detail(&result, Some(cell.shell), file, offset);
            detail.label = cell.launch.label.clone();
            if let Ok((invocation, Observation { finished, trace })) = &ran {
                let started =
                    if invocation.starts_shell() { &result.shell } else { &invocation.program };
                let last = TraceEntry { program: started.clone(), outcome: finished.outcome };
                detail.story.push(TraceEntry::chain(trace.iter().chain([&last])));
                if finished.outcome == Outcome::TimedOut {
                    let seconds = observe::timeout(case).as_secs_f64();
                    detail
                        .story
                        .push(format!("its time was up after {seconds} s: `timeout` sets that"));
                }
                detail.trace.clone_from(trace);
                detail.stdout = finished.stdout.excerpt();
                detail.stderr = finished.stderr.excerpt();
                if detail.place.is_some() {
                    detail.repeat.splice(..0, self.bare_command(cell, invocation));
                }
            }
            result.detail = Some(Box::new(detail));
        }
        result
    }

    fn observe(&self, cell: CaseCell<'m>, build: &Build) -> Result<(Invocation, Observation)> {
        let invocation = observe::invocation(cell, &self.plan.candidates[cell.shell], build)?;
        let launcher =
            (!invocation.starts_shell()).then(|| self.scratch.which(&invocation.program));
        let program = launcher.flatten().unwrap_or_else(|| PathBuf::from(&invocation.program));
        let observation = observe::observe(cell, &invocation, &program, &self.scratch)?;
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
