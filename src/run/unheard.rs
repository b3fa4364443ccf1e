//! Finds the complaints that a shell keeps to itself, or that the text throws away.

use std::collections::BTreeMap;
use std::path::Path;

use super::Runner;
use crate::judge::complaint::Complaint;
use crate::launch::invocation::{Invocation, RunOptions};
use crate::matrix::case::Case;
use crate::observe::Observation;
use crate::os::Os;
use crate::outcome::{Code, Outcome};
use crate::plan::CaseCell;
use crate::process::{DEFAULT_TIMEOUT, Streams};
use crate::script::{Call, Goal, Language};
use crate::step::Step;
use crate::text::find_word;
use crate::trial::{Lab, Unread};
use crate::workspace::folder::Folder;
use crate::workspace::probe;

impl<'m> Runner<'m> {
    pub fn step<'a>(&'a self, cell: CaseCell<'a>) -> Step<'a> {
        Step {
            text: cell.text.to_owned(),
            shell: self.plan.candidates[cell.shell].shell,
            path: &self.present(cell.shell).path,
            launch: cell.launch,
        }
    }

    /// What the shell would have said of a cell in whose output no complaint stands.
    pub(super) fn unheard(&self, cell: CaseCell<'m>, observation: &Observation) -> Complaint {
        let Observation { finished, trace } = observation;
        let language = Language::of(&self.plan.candidates[cell.shell].shell.dialect);
        let may_hide = match language {
            Some(Language::Posix) => cell.text.contains("2>") || cell.text.contains("&>"),
            // Under -Command, a text that breaks off exits 1 without a word.
            Some(Language::PowerShell) => {
                finished.outcome == Outcome::Exit(Code(1))
                    && trace.is_empty()
                    && finished.stderr.text().is_empty()
            }
            None => false,
        };
        if !may_hide {
            return Complaint::Silent;
        }
        let step = self.step(cell);
        match (Lab::new(&self.scratch).read(&step, Goal::default()), language) {
            (Ok(script), Some(Language::Posix)) => self.missing_program(cell, &step, &script.calls),
            (Err(Unread::Syntax(error)), Some(Language::PowerShell)) => {
                Complaint::Unparsed(error.message)
            }
            _ => Complaint::Silent,
        }
    }

    fn missing_program(&self, cell: CaseCell<'m>, step: &Step<'_>, calls: &[Call]) -> Complaint {
        let CaseCell { case, text, .. } = cell;
        let is_stand_in =
            |call: &Call| call.starts(probe::NAME) || case.stubs.keys().any(|it| call.starts(it));
        let moves = ["PATH", "cd", "pushd"].iter().any(|it| find_word(text, it).next().is_some());
        if moves || case.env.contains_key("PATH") {
            return Complaint::Silent;
        }
        let mut real = calls.iter().filter(|call| !is_stand_in(call)).enumerate();
        let missing = real.find(|(index, call)| {
            let word = &call.words[0];
            let file = word.text.rsplit('/').next().unwrap_or_default();
            // A text that names it again may test for it, or make it.
            if word.dynamic || text.matches(file).count() > 1 {
                return false;
            }
            match word.text.strip_prefix("./") {
                // An earlier program may have written it.
                Some(_) => *index == 0 && !is_given(case, call),
                None => !word.text.contains('/') && !self.shell_knows(step, &word.text),
            }
        });
        missing.map_or(Complaint::Silent, |(_, call)| {
            Complaint::Made(format!("{}: command not found", call.words[0].text))
        })
    }

    /// Whether `name` is a program, or something that the shell has built in.
    fn shell_knows(&self, step: &Step<'_>, name: &str) -> bool {
        let ask = || {
            let folder = Folder::new(&self.scratch)?;
            let mut args = step.shell.args_on(Os::CURRENT).to_vec();
            args.extend(["-c", "command -v \"$0\"", name].map(String::from));
            let options = RunOptions {
                program: Path::new(step.path),
                dir: folder.path(),
                env: &BTreeMap::new(),
                timeout: DEFAULT_TIMEOUT,
                streams: Streams::default(),
            };
            Invocation::direct(step.path.to_owned(), args).run(&folder, options)
        };
        self.scratch.which(name).is_some()
            || ask().is_ok_and(|(finished, _)| finished.outcome == Outcome::SUCCESS)
    }
}

fn is_given(case: &Case, call: &Call) -> bool {
    case.inputs().any(|(path, ..)| call.starts(path))
}
