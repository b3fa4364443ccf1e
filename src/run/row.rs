//! Runs and judges one cell of a hook row.

use std::path::Path;

use super::Runner;
use crate::agent::check::{self, EventResult};
use crate::agent::event::Event;
use crate::agent::judge::{self, Expectation, Objection};
use crate::agent::verdict::Form;
use crate::agent::{HookContext, row, select};
use crate::error::Result;
use crate::judge::Status;
use crate::os::Os;
use crate::plan::{HOSTS_CHOICE, HookCell, PlannedCell};
use crate::record::cell::{Answer, Cell, Detail};
use crate::script::Language;
use crate::workspace::folder::Folder;
use crate::workspace::probe::program_name;

impl<'m> Runner<'m> {
    pub(super) fn hook_cell(&self, cell: HookCell<'m>) -> Cell {
        let HookCell { row, shell, host } = cell;
        let (name, version) = shell.map_or((HOSTS_CHOICE, ""), |index| {
            (&self.plan.candidates[index].shell.name, &self.present(index).version.text)
        });
        let mut result = Cell::new(&row.id, name, version, &host.via());
        if let Some(why) = self.missing(PlannedCell::Hook(cell)) {
            return Cell { status: Status::Skip, problems: vec![why], ..result };
        }
        let story = self
            .send(cell, &mut result)
            .unwrap_or_else(|error| error.to_string().lines().map(str::to_owned).collect());
        if self.detailed || result.is_red() {
            let claim = row.expected(host, Os::CURRENT);
            let offset = claim.map_or(row.id.offset, |(_, offset)| offset);
            let detail = self.detail(&result, shell, row.file, offset);
            result.detail = Some(Box::new(Detail { story, ..detail }));
        }
        result
    }

    /// Fills in `recorded`, and gives the story of the run.
    fn send(&self, cell: HookCell<'m>, recorded: &mut Cell) -> Result<Vec<String>> {
        let HookCell { row, shell, host } = cell;
        let folder = Folder::new(&self.scratch)?;
        let mut context = row::context(self.plan.matrix, row, host, &folder, &self.scratch)?;
        let event = row::event(&context.agent, row)?;
        if let Some(index) = shell
            && !self.hand_over(index, &mut context, &event)
        {
            recorded.status = Status::Skip;
            recorded
                .problems
                .push(format!("the host would not run its hooks in {}", recorded.shell));
            return Ok(Vec::new());
        }
        let result = check::check(&context, &event, row::purpose(row));
        recorded.verdict = Some(result.verdict);
        if let Some(run) = result.deciders().next() {
            if let Some(outcome) = run.outcome() {
                recorded.observed(outcome, &run.trace);
            }
            // The cell keeps the name under which earlier records have it.
            let used = context.shells.of(&run.handler).filter(|_| run.finished().is_some());
            let own = shell.map(|index| Path::new(&self.present(index).path));
            recorded.why = used.filter(|used| Some(*used) != own).map(ran_in);
        }
        let verdict = row.expected(host, Os::CURRENT).map(|(verdict, _)| verdict);
        recorded.status =
            match judge::judge(&result, Expectation { verdict, accident: row.accident }) {
                None if verdict.is_none() => Status::Unverified,
                None => Status::Pass,
                Some(Objection::Unknown) => Status::Error,
                Some(Objection::Missed(verdict)) => {
                    recorded.expected = Some(Answer::Verdict(verdict));
                    Status::Fail
                }
                Some(objection) => {
                    recorded.problems.push(objection.to_string());
                    if objection.is_difference() { Status::Fail } else { Status::Error }
                }
            };
        Ok(story(&result))
    }

    /// Puts the candidate at `index` in place of the agent's own shell of that language. False if
    /// the event's hooks would all run in another shell, for which the cell must not speak.
    fn hand_over(&self, index: usize, context: &mut HookContext<'_>, event: &Event) -> bool {
        let path = Some(self.present(index).path.clone().into());
        let language = Language::of(&self.plan.candidates[index].shell.dialect);
        match language {
            Some(Language::Posix) => context.shells.posix = path,
            Some(Language::PowerShell) => context.shells.powershell = path,
            None => return false,
        }
        let chosen = select::select(context, event).chosen;
        let fits = |handler| match context.shells.form(handler) {
            Form::Direct => true,
            form => form.is_powershell() == (language == Some(Language::PowerShell)),
        };
        chosen.is_empty() || chosen.iter().any(|(handler, _)| fits(handler))
    }
}

/// "The hook ran in sh (dash)."
fn ran_in(shell: &Path) -> String {
    let name = program_name(shell);
    match shell.canonicalize().map(|real| program_name(&real)) {
        Ok(real) if real != name => format!("The hook ran in {name} ({real})."),
        _ => format!("The hook ran in {name}."),
    }
}

fn story(result: &EventResult) -> Vec<String> {
    let mut lines = Vec::new();
    for run in &result.runs {
        lines.push(run.story().to_string());
        lines.extend(run.accident.iter().map(ToString::to_string));
    }
    lines.extend(result.notes.iter().map(ToString::to_string));
    lines
}
