//! What loses a status before the call's own statement has ended.

use super::flow::{self, Sequel};
use super::{Reader, causes, suspect};
use crate::script::Suspect;
use crate::script::edit::Edit;
use crate::script::powershell::binding::{self, is_variable};
use crate::script::powershell::call;
use crate::script::powershell::command::{self, LISTS, Role};
use crate::script::powershell::tree::{Kind, Node};

impl<'t> Reader<'_, 't> {
    /// A call on the left of the `||` of `chain`.
    pub(super) fn excused(self, call: Node<'t>, chain: Node<'t>) -> Option<Suspect> {
        let (left, right) = (chain.first()?, chain.last()?.bare());
        if self.survey.role(right) == Some(&Role::Keyword) {
            let keyword = suspect(causes::KEYWORD_AFTER_OR, right);
            return Some(self.mend(keyword, "put the statement in `$( )`", |editor| {
                let statement = if self.wants_code() { &editor.stop("1") } else { right.source() };
                editor.replace(right, format!("$({statement})"))
            }));
        }
        if right.descendants().any(flow::is_failure) && !self.survey.starts_program(right) {
            return self.relayed(call, right);
        }
        if call::prints(self.survey, right) || right.is(Kind::String) {
            return Some(suspect(causes::OR_PRINTS, right));
        }
        let is_beside = !left.is(Kind::Chain) || left.last()?.holds(call);
        let is_fallback = self.survey.starts_program(right) || self.fails(right);
        let cause = if is_beside || is_fallback { causes::TOLERATED } else { causes::OR_COVERS };
        Some(suspect(cause, right))
    }

    pub(super) fn within_statement(self, call: Node<'t>, sequel: Sequel<'t>) -> Option<Suspect> {
        if self.survey.role(call) == Some(&Role::StartProcess) {
            return self.started(call, sequel);
        }
        let statement = call.statement()?;
        let conditions = [Kind::If, Kind::While, Kind::DoWhile, Kind::DoUntil, Kind::Switch];
        if conditions.contains(&statement.kind()) && !matches!(sequel, Sequel::Read(_)) {
            let condition = statement.children().find(|part| part.holds(call))?;
            return Some(suspect(causes::OUTPUT_TESTED, condition));
        }
        self.in_argument(call, statement).or_else(|| self.piped(call, sequel))
    }

    pub(super) fn stopped(self, call: Node<'t>) -> Option<Suspect> {
        let stage = call.later_siblings().find(|&stage| self.survey.stops_pipeline(stage))?;
        let edit = Edit::insert(stage.span().end, " -Wait");
        let advice = "let the program run to its end";
        Some(self.mend(suspect(causes::STOPPED, stage), advice, |_| Some(vec![edit.clone()])))
    }

    fn started(self, call: Node<'t>, sequel: Sequel<'t>) -> Option<Suspect> {
        let is_read = matches!(sequel, Sequel::Read(_));
        let wait = if command::has_switch(call, "wait", 3) { Some(call) } else { self.wait(call) };
        let dropped = suspect(causes::START_PROCESS, call);
        let Some(wait) = wait else {
            if !is_read {
                return Some(suspect(causes::NOT_AWAITED, call));
            }
            let edit = Edit::insert(call.span().end, " -Wait");
            return Some(self.mend(dropped, "wait for the process", |_| Some(vec![edit.clone()])));
        };
        if is_read {
            return None;
        }
        let advice = "keep the process with `-PassThru`, and check its `ExitCode`";
        Some(self.mend_by(self.endings(call), dropped, advice, |editor| {
            editor.check_process(call, wait, &self.fresh("process", 0))
        }))
    }

    /// The later statement that waits for the process of a `Start-Process`.
    fn wait(self, call: Node<'t>) -> Option<Node<'t>> {
        let holder = flow::holder(call).map(binding::name).unwrap_or_default();
        let later = self.survey.mentions(&holder).iter().filter(|node| node.index > call.index);
        let mut statements = [&call].into_iter().chain(later).filter_map(|&n| n.statement());
        statements.find(|statement| {
            let source = statement.source().to_lowercase();
            ["waitforexit", "wait-process", "hasexited"].iter().any(|wait| source.contains(wait))
        })
    }

    fn in_argument(self, call: Node<'t>, statement: Node<'t>) -> Option<Suspect> {
        let mut around = call.ancestors().take_while(|&above| statement.holds(above));
        let taker = around.find(|&above| self.survey.is_call(above))?;
        let earlier = taker.descendants().skip(1).take_while(|node| node.index < call.index);
        let fresh = self.fresh("output", earlier.filter(|&node| self.survey.is_call(node)).count());
        let advice = "run it on a line of its own, and check its code";
        let argument = suspect(causes::ARGUMENT, taker);
        Some(
            self.mend_by(self.endings(call), argument, advice, |editor| editor.hoist(call, &fresh)),
        )
    }

    fn piped(self, call: Node<'t>, sequel: Sequel<'t>) -> Option<Suspect> {
        if matches!(sequel, Sequel::Read(read) if is_variable(read, "?")) {
            return None;
        }
        // `tee` is a cmdlet on Windows and a program elsewhere, and `$?` is right for both.
        let may_be_program = |stage: Node| {
            LISTS.unix_programs.has(stage.source().split(' ').next().unwrap_or_default())
        };
        let piped = match call.later_siblings().find(|&stage| self.survey.is_call(stage)) {
            Some(stage) => suspect(causes::PIPE, stage),
            None if matches!(sequel, Sequel::Read(_)) => return None,
            None if call.later_siblings().any(may_be_program) => self.cause(call, sequel),
            None => return None,
        };
        let advice = "test `$?`, which is false if any program of the pipeline failed";
        Some(self.mend_by(self.endings(call), piped, advice, |editor| editor.check_pipeline(call)))
    }

    /// A variable that the step does not have.
    fn fresh(self, name: &str, skipped: usize) -> String {
        let numbered = (2..).map(|number| format!("{name}{number}"));
        let names = [name.to_owned()].into_iter().chain(numbered);
        let mut free = names.filter(|name| self.survey.mentions(name).is_empty());
        format!("${}", free.nth(skipped).unwrap_or_default())
    }
}
