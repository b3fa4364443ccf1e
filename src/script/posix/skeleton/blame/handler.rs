//! What the commands that run after a failure, or after a success, seem to be for.

use crate::script::Span;
use crate::script::posix::skeleton::Generator;
use crate::script::posix::tree::{self, Command, Kind, Statement};

/// The usual names of a library's function that ends the script.
const FAILING: [&str; 4] = ["fail", "die", "abort", "fatal"];

/// Commands that ask a question, so that their failure in a list is an answer.
pub const QUESTIONS: [&str; 7] = ["[", "test", "command", "type", "hash", "which", "grep"];

/// With the strongest last, since that one speaks for a list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handler {
    Nothing,
    /// It prints something.
    Reports,
    /// It sets a variable.
    Saves,
    /// It does other work, or goes on by `true` or `continue`.
    GoesOn,
    /// It leaves a loop, a function or the step with success.
    Finishes,
    /// It exits with a status that is no longer the failure's. This is the command's place.
    ExitsLate(usize, usize),
    Fails,
}

/// Whether it is an `exit` or a `return` without a code.
pub fn leaves_as_it_is(command: &Command) -> bool {
    matches!(command.words(), [name] if name.is("exit") || name.is("return"))
}

impl Generator {
    pub(super) fn after_success(&self, command: &Command) -> Handler {
        match command.name() {
            _ if leaves_as_it_is(command) => Handler::Finishes,
            Some(name) if FAILING.contains(&name.as_str()) => Handler::Fails,
            _ => self.handler_in(command),
        }
    }

    pub(super) fn handler(&self, list: &[Statement]) -> Handler {
        let mut commands = Vec::new();
        tree::walk(list, &mut |command| commands.push(command));
        self.handler_of(&commands, 0)
    }

    pub(super) fn handler_in(&self, command: &Command) -> Handler {
        let mut commands = Vec::new();
        command.walk(&mut |command| commands.push(command));
        self.handler_of(&commands, 0)
    }

    fn handler_of(&self, commands: &[&Command], depth: usize) -> Handler {
        let simple = commands.iter().filter(|command| matches!(command.kind, Kind::Simple { .. }));
        let mut strongest = Handler::Nothing;
        let mut last_name = String::new();
        for (index, command) in simple.enumerate() {
            let code = command.words().get(1);
            let name = command.name().unwrap_or_default();
            strongest = strongest.max(match name.as_str() {
                "" if command.words().is_empty() => Handler::Saves,
                "exit" | "return" if code.is_some_and(|code| code.is("0")) => Handler::Finishes,
                "exit" | "return" => {
                    let is_status = code
                        .is_none_or(|code| code.sole().is_some_and(|part| part.is_parameter("?")));
                    let Span { start, end } = command.span;
                    let beside = self.frame.text[..start].trim_end().strip_suffix("||");
                    let is_test = |text: &str| text.trim_end().ends_with([']', ')']);
                    let guards_work = beside.is_some_and(|text| !is_test(text))
                        && !QUESTIONS.contains(&last_name.as_str());
                    if index == 0 || depth > 0 || (!is_status && !guards_work) {
                        Handler::Fails
                    } else if beside.is_some() {
                        // It passes on the failure of the command beside it.
                        Handler::GoesOn
                    } else {
                        Handler::ExitsLate(start, end)
                    }
                }
                "false" => Handler::Fails,
                "break" => Handler::Finishes,
                "echo" | "printf" | "cat" | "tail" | "journalctl" | "dmesg" => Handler::Reports,
                _ if command.words().iter().take(3).any(|word| word.is("logs")) => Handler::Reports,
                _ => match self.scope.functions.get(&name).filter(|_| depth < 2) {
                    Some(function) => {
                        let mut inner = Vec::new();
                        function.body.walk(&mut |command| inner.push(command));
                        self.handler_of(&inner, depth + 1)
                    }
                    None => Handler::GoesOn,
                },
            });
            last_name = name;
        }
        strongest
    }
}
