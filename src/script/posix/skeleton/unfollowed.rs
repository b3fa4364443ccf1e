//! What a skeleton cannot follow, and must say so: above all, commands that are handed on as text.

use super::Generator;
use super::call::SHELLS;
use crate::script::posix::tree::{Command, PartKind, Pipeline, Redirect, Statement};
use crate::script::{Span, Word, programs};
use crate::text::find_word;

/// Programs that give the word after `-c` to a shell.
const TAKE_COMMAND: [&str; 5] = ["su", "runuser", "flock", "script", "sg"];

const HANDED_ON: &str = "the commands that this gives to another shell are not followed";

const DISPATCHED: &str = "a function that is called through a variable is not followed";

const ALL_STATUSES: &str = "what the step does with `PIPESTATUS` is not followed";

fn is_shell(word: &Word) -> bool {
    SHELLS.contains(&word.program())
}

impl Generator {
    /// `words` are those of a call that `command` makes, without its wrappers.
    pub(super) fn note_handed_on(&mut self, command: &Command, words: &[Word]) {
        let program = words[0].program();
        let has_document = command
            .redirects
            .iter()
            .any(|to| matches!(to, Redirect::HereDocument(_) | Redirect::HereString(_)));
        let has_several = |word: &Word| word.text.trim().contains([';', '|', '\n']);
        let is_remote = program == "ssh";
        let takes_command = words.iter().any(|word| word.text == "-c");
        let runs_variable = (program == "eval" || (takes_command && is_shell(&words[0])))
            && command
                .words()
                .last()
                .and_then(|word| word.sole())
                .is_some_and(|part| matches!(part.kind, PartKind::Parameter(_)));
        let writes_script = command.redirects.iter().any(|to| {
            matches!(to, Redirect::Output(file) if file.shown(&self.frame.text).text.ends_with(".sh"))
        });
        let has_shell = is_remote || TAKE_COMMAND.contains(&program) || words.iter().any(is_shell);
        if (has_document && (has_shell || writes_script))
            || (has_shell && (takes_command || is_remote) && words.iter().any(has_several))
            || (program == "script" && takes_command)
            || runs_variable
        {
            self.leave_out(&command.span, HANDED_ON);
        }
    }

    /// A function of the step that another shell calls, after `export -f`.
    pub(super) fn note_exported(&mut self, command: &Command, text: &Word) {
        if text.text.split_whitespace().any(|word| self.scope.functions.has(word)) {
            self.leave_out(&command.span, HANDED_ON);
        }
    }

    pub(super) fn note_piped_text(&mut self, pipeline: &Pipeline) {
        let [first, .., last] = &pipeline.stages[..] else { return };
        let words: Vec<_> = last.words().iter().map(|word| word.shown(&self.frame.text)).collect();
        let is_written =
            first.name().is_some_and(|name| ["echo", "printf", "cat"].contains(&&*name));
        let reads_input = |words: &[Word]| {
            is_shell(&words[0])
                && words[1..].iter().all(|word| word.text.starts_with('-') && word.text != "-c")
        };
        if is_written && !words.is_empty() && reads_input(programs::unwrap(&words).words) {
            self.leave_out(&last.span, HANDED_ON);
        }
    }

    /// `words` are those of a call, without its wrappers.
    pub(super) fn note_unseen_code(&mut self, command: &Command, words: &[Word]) {
        let is_script = |word: &Word| word.text.ends_with(".sh") || word.text.ends_with(".bash");
        if [".", "source"].contains(&&*words[0].text) && words.get(1).is_some_and(is_script) {
            self.leave_out(&command.span, "what this file sets and defines is not followed");
        }
        if words[0].dynamic && !words[0].text.contains('/') {
            self.scope.computed_names.push(words[0].text.clone());
        }
    }

    /// `reader` reads the status of `calls` at `read`. One item of `PIPESTATUS` is a number that a
    /// skeleton can compute with, but the whole array is only text.
    pub(super) fn note_all_statuses(&mut self, calls: &[usize], reader: &Statement, read: &Span) {
        let (before, after) = (&self.frame.text[..read.start], &self.frame.text[read.end..]);
        let is_whole = after.starts_with("[@]") || after.starts_with("[*]");
        let is_in_arithmetic = after.starts_with('[') && !before.ends_with('{');
        let name = reader.pipelines[0].stages[0].name().unwrap_or_default();
        if (is_whole || is_in_arithmetic) && !["echo", "printf"].contains(&&*name) {
            calls.iter().for_each(|&call| self.calls[call].unfollowed = Some(ALL_STATUSES));
        }
    }

    /// Called when a shell ends, for the functions that only a computed name can have called.
    pub(super) fn note_dispatched_functions(&mut self) {
        let names = std::mem::take(&mut self.scope.computed_names);
        let takes_argument = |name: &String| {
            let mut parameters = name.split('$').skip(1).map(|rest| rest.trim_start_matches('{'));
            parameters.any(|rest| rest.starts_with(['@', '*', '1', '2', '3']))
        };
        for (name, function) in self.scope.functions.uncalled() {
            let is_named = find_word(&function.frame.text, &name).count() > 1;
            if names.iter().any(|computed| is_named || takes_argument(computed)) {
                self.in_frame(&function.frame, |own| {
                    own.leave_out(&function.body.span, DISPATCHED)
                });
            }
        }
    }
}
