//! Asks and judges one cell of a hook row.

use super::Runner;
use crate::agent;
use crate::judge::Status;
use crate::os::Os;
use crate::outcome::Verdict;
use crate::plan::{Cell, HOSTS_CHOICE, HookCell};
use crate::record::case::CaseEntry;
use crate::record::cell::{self as recorded, Answer, Detail};

impl<'m> Runner<'m> {
    pub(super) fn hook_cell(&self, cell: HookCell<'m>) -> recorded::Cell {
        let HookCell { row, shell, host } = cell;
        let chosen = shell.map(|index| (self.plan.candidates[index].shell, self.present(index)));
        let (name, version) =
            chosen.map_or((HOSTS_CHOICE, ""), |(shell, build)| (&shell.name, &build.version.text));
        let hash = CaseEntry::of_hook(self.plan.matrix, row).hash;
        let mut result = recorded::Cell::new(&row.id, name, version, &host.via(), hash);
        if let Some(why) = self.missing(Cell::Hook(cell)) {
            return recorded::Cell { status: Status::Skip, problems: vec![why], ..result };
        }
        let expected = row.expected(host, Os::CURRENT);
        let mut story = Vec::new();
        match agent::row::ask(self.plan.matrix, row, host, chosen, &self.scratch) {
            Ok(check) => {
                result.verdict = Some(check.verdict);
                if let Some(agent::Handled { finished: Some(finished), trace, .. }) =
                    check.decider()
                {
                    result.observed(finished.outcome, trace);
                }
                result.status = match expected {
                    _ if check.verdict == Verdict::Unknown => Status::Error,
                    None => Status::Unverified,
                    Some((verdict, _)) if verdict != check.verdict => {
                        result.expected = Some(Answer::Verdict(verdict));
                        Status::Fail
                    }
                    // As with the probe: the right verdict proves nothing if the guard never ran.
                    Some(_) if check.is_accident() != row.accident => {
                        let problem = match row.accident {
                            true => "the row says `accident`, and this is none",
                            false => "the block is an accident: the guard did not run",
                        };
                        result.problems.push(problem.to_owned());
                        Status::Fail
                    }
                    Some(_) => Status::Pass,
                };
                story = check.story();
            }
            Err(error) => story.extend(error.to_string().lines().map(str::to_owned)),
        }
        if self.detailed || result.is_red() {
            let offset = expected.map_or(row.id.offset, |(_, offset)| offset);
            result.detail =
                Some(Box::new(Detail { story, ..self.detail(&result, shell, row.file, offset) }));
        }
        result
    }
}
