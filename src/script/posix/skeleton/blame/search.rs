//! Calls whose output is searched for a problem. One that crashes prints nothing, and so passes.

use super::handler::Handler;
use crate::script::posix::causes;
use crate::script::posix::skeleton::{Context, Generator};
use crate::script::posix::tree::{Command, Join, Kind, List, Pipeline, Redirect, Statement, Word};
use crate::script::{Purpose, Span, programs};

impl Generator {
    /// The step fails when `tests` succeed, as with `if lint | grep -q error`.
    pub(super) fn blame_inverted(&mut self, calls: &[usize], tests: &[Pipeline], span: &Span) {
        self.mark_tested(calls);
        let read = self.blamed_on(calls, &[causes::PIPE]);
        let suspect = self.suspect(causes::FAILS_OPEN, span, []);
        self.refine(&read, &[causes::PIPE], &suspect);
        self.repurpose(&read, Purpose::Condition, Purpose::Value);
        let mut logged = self.searched_by(tests);
        logged.retain(|call| !calls.contains(call));
        self.blame_logged(&logged, span);
        let tested = calls.iter().filter(|call| self.calls[**call].purpose == Purpose::Condition);
        self.blame(&Vec::from_iter(tested.copied()), causes::HANDLED, span, []);
    }

    /// The same for `tests` that start no program, and that lead to `branch`.
    pub(super) fn blame_branching_test(
        &mut self,
        tests: &[Pipeline],
        branch: &[Statement],
        span: &Span,
    ) {
        let logged = self.searched_by(tests);
        if !logged.is_empty() && self.handler(branch) == Handler::Fails {
            self.blame_logged(&logged, span);
        }
    }

    /// `[ -s report ] && exit 1`, and `test -z "$problems"` with or without `|| exit 1`.
    pub(super) fn blame_checking_test(&mut self, statement: &Statement, context: Context) {
        let (test, later) = statement.pipelines.split_at(1);
        let Some(words) = operands(&test[0].stages[0]).filter(|_| !context.excused) else { return };
        let wants_nothing = words.first().is_some_and(|word| word.is("-z"));
        let is_check = later.first().map_or(wants_nothing, |next| {
            (next.join == Join::Or) == wants_nothing
                && self.handler_in(&next.stages[0]) == Handler::Fails
        });
        if is_check {
            self.blame_logged(&self.searched_by(test), &test[0].span);
        }
    }

    pub(in super::super) fn blame_case(&mut self, subject: &Word, arms: &[(Vec<Word>, List)]) {
        let fails = |(patterns, body): &(Vec<Word>, List)| {
            !patterns[0].is("*") && self.handler(body) == Handler::Fails
        };
        if arms.iter().any(fails) {
            self.blame_logged(&self.sources(&subject.parts), &subject.span);
        }
    }

    /// A failure of `calls` that the text lets pass was left for the search at `span` to find.
    fn blame_logged(&mut self, calls: &[usize], span: &Span) {
        let suspect = self.suspect(causes::FAILS_OPEN, span, []);
        let excuses = [causes::HANDLED, causes::REPORTED, causes::ERREXIT_OFF, causes::SAVED];
        let excused = self.blamed_on(calls, &excuses);
        self.refine(&excused, &excuses, &suspect);
        // A handler that seemed to fail the step may do so only by this search.
        let is_handled =
            |call: &usize| self.tested.contains(call) && self.calls[*call].suspects.is_empty();
        let handled = Vec::from_iter(calls.iter().copied().filter(is_handled));
        self.add_suspect(&handled, &suspect);
        let all = [excused, handled].concat();
        self.repurpose(&all, Purpose::Work, Purpose::Value);
        self.repurpose(&all, Purpose::Condition, Purpose::Value);
    }

    /// The earlier calls whose output `pipelines` look through, in a file or in a variable.
    fn searched_by(&self, pipelines: &[Pipeline]) -> Vec<usize> {
        let (mut files, mut sources) = (Vec::new(), Vec::new());
        for pipeline in pipelines {
            let mut is_searched = false;
            let mut words = Vec::new();
            let mut note = |command| {
                let test = operands(command).unwrap_or_default();
                sources.extend(test.iter().flat_map(|word| self.sources(&word.parts)));
                if let [option, file] = test
                    && option.is("-s")
                {
                    files.extend(self.texts([file]));
                }
                let name = command.words().first().map(|name| name.shown(&self.frame.text));
                is_searched |= programs::is_search(name.as_slice());
                words.extend(inputs(command));
            };
            pipeline.stages.iter().for_each(|stage| stage.walk(&mut note));
            if is_searched {
                sources.extend(words.iter().flat_map(|word| self.sources(&word.parts)));
                files.extend(self.texts(words));
            }
        }
        // A count of matches speaks for the file in which they were counted.
        let (counts, mut sources): (Vec<_>, Vec<_>) =
            sources.into_iter().partition(|&call| programs::is_search(&self.calls[call].words));
        let counted = counts.iter().flat_map(|&call| self.calls[call].words.last());
        files.extend(counted.map(|file| file.text.clone()));
        if !files.is_empty() {
            sources.extend((0..self.calls.len()).filter(|&call| self.writes(call, &files)));
        }
        sources
    }

    /// Whether `call` writes one of `files`, by a redirection or by an option such as `--report=`.
    fn writes(&self, call: usize, files: &[String]) -> bool {
        let call = &self.calls[call];
        let options = call.words.iter().filter(|word| word.text.starts_with("--"));
        let named = options.filter_map(|word| Some(word.text.split_once('=')?.1));
        let mut own = call.streams.files.iter().map(String::as_str).chain(named);
        own.any(|own| files.iter().any(|file| file == own))
    }
}

/// The words within `[ ]` or `[[ ]]`, or after `test`.
fn operands(command: &Command) -> Option<&[Word]> {
    match (&command.kind, command.words()) {
        (Kind::Test(words), _) => Some(words),
        (_, [name, words @ .., _]) if name.is("[") => Some(words),
        (_, [name, words @ ..]) if name.is("test") => Some(words),
        _ => None,
    }
}

fn inputs(command: &Command) -> impl Iterator<Item = &Word> {
    let read = command.redirects.iter().filter(|to| !matches!(to, Redirect::Output(_)));
    command.words().iter().chain(read.filter_map(Redirect::word))
}
