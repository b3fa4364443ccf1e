//! What loses the status of a call that nothing reads.

use super::flow::Sequel;
use super::{Reader, causes, suspect};
use crate::finding::Intent;
use crate::script::Suspect;
use crate::script::powershell::binding::is_variable;
use crate::script::powershell::call;
use crate::script::powershell::command::{self, LISTS, Role};
use crate::script::powershell::tree::{Kind, Node};

impl<'t> Reader<'_, 't> {
    pub(super) fn unchecked(self, call: Node<'t>, sequel: Sequel<'t>) -> Suspect {
        let suspect = self.cause(call, sequel);
        if suspect.cause.intent == Intent::Declared {
            return suspect;
        }
        self.checked(call, suspect)
    }

    /// Gives `suspect` the rewrite that checks the code straight after the call.
    pub(super) fn checked(self, call: Node<'t>, suspect: Suspect) -> Suspect {
        if self.answers(call) {
            return suspect;
        }
        let advice = "check the code after each program";
        self.mend_by(self.endings(call), suspect, advice, |editor| editor.check_code(call))
    }

    /// Whether its code is an answer, which no rewrite may treat as a failure.
    pub(super) fn answers(self, call: Node<'t>) -> bool {
        let words = call::words(self.survey, call);
        words.first().is_some_and(|program| LISTS.answering.has(&command::stem(&program.text)))
    }

    pub(super) fn cause(self, call: Node<'t>, sequel: Sequel<'t>) -> Suspect {
        let next = call.statement().and_then(|own| own.later_siblings().next());
        if let Sequel::Reset(reset) = sequel
            && next == Some(reset)
        {
            return suspect(causes::TOLERATED, reset);
        }
        if self.survey.role(call) == Some(&Role::Script)
            && let [preference, ..] = self.survey.setters("psnativecommanduseerroractionpreference")
        {
            return suspect(causes::SCRIPT_EXIT, *preference);
        }
        match self.handler(call) {
            Some(trap) if trap.is(Kind::Trap) => return suspect(causes::TRAP_MISSES, trap),
            Some(catch) if self.fails(catch) => return suspect(causes::CATCH_MISSES, catch),
            Some(catch) => return swallowed(catch),
            None => {}
        }
        let is_null = |target: Node| is_variable(target, "null");
        let is_silencer = |to: &Node| to.detail() != "Output" && to.last().is_some_and(is_null);
        if let Some(silencer) = call.all(Kind::Redirection).find(is_silencer) {
            return suspect(causes::SILENCED, silencer);
        }
        match sequel {
            Sequel::Program(later) | Sequel::Reset(later) => suspect(causes::LATER_PROGRAM, later),
            Sequel::NextPass(repetition) => suspect(causes::LOOP, repetition),
            Sequel::ExitZero(exit) if next == Some(exit) => suspect(causes::EXIT_ZERO_NEXT, exit),
            Sequel::ExitZero(exit) => suspect(causes::EXIT_ZERO, exit),
            _ => suspect(causes::NEVER_RELAYED, call),
        }
    }
}

/// A `catch` or a `trap` that lets the step go on.
pub fn swallowed(handler: Node) -> Suspect {
    let is_empty = handler.last().and_then(Node::first).is_none();
    suspect(if is_empty { causes::TOLERATED } else { causes::CATCH_PRINTS }, handler)
}
