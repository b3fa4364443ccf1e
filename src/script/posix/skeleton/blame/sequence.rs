//! Calls that something else follows: a later statement, or a later stage of a pipeline.

use super::handler::{Handler, QUESTIONS};
use crate::quote;
use crate::script::edit::Edit;
use crate::script::posix::causes;
use crate::script::posix::frame::STATUS_READS;
use crate::script::posix::skeleton::{Context, Generator, Piece};
use crate::script::posix::tree::{Command, End, Join, Kind, Pipeline, Statement};
use crate::script::{Purpose, Span};
use crate::text::find_word;

impl Generator {
    /// `calls` has those of each statement, and `errexit_off` the `set +e` in force at each.
    pub(in super::super) fn blame_sequence(
        &mut self,
        list: &[Statement],
        calls: &[Vec<usize>],
        errexit_off: &[Option<Span>],
        context: Context,
    ) {
        let mut unread = Vec::new();
        for (index, own) in calls.iter().enumerate().filter(|(_, own)| !own.is_empty()) {
            let until_call = calls[index + 1..]
                .iter()
                .position(|later| !later.is_empty())
                .map_or(list.len(), |at| index + at + 2);
            let reader =
                (index + 1..until_call).find_map(|at| Some((at, self.status_read_by(&list[at])?)));
            match (reader, &errexit_off[index]) {
                (Some((at, read)), _) => {
                    self.blame_reader(own, &list[index], &list[at], at == index + 1, read)
                }
                _ if index + 1 == list.len() => {}
                (None, Some(switch)) => {
                    let mut suspect = self.suspect(causes::ERREXIT_OFF, &list[index].span, []);
                    suspect.span = switch.clone();
                    self.add_suspect(own, &suspect);
                }
                (None, None) => unread.push(index),
            }
        }
        for &index in &unread {
            let advice = "stop at the first failure";
            let mut offers = vec![(advice, self.guard(&list[index], context))];
            if self.frame.bears_errexit {
                offers.insert(0, (advice, vec![self.frame.prepend("set -e")]));
            }
            if !self.frame.has_lines {
                offers.insert(0, (advice, chained(&list[unread[0]..])));
            }
            if self.goal.code.is_some() {
                offers.rotate_right(1);
            }
            let later =
                (index + 1..list.len()).find(|&at| !calls[at].is_empty()).unwrap_or(index + 1);
            self.blame(
                &calls[index],
                causes::NO_ERREXIT,
                &self.first_line(&list[later].span),
                offers,
            );
        }
        if self.goal.code.is_some() {
            for (statement, own) in list.iter().zip(calls) {
                let offer = ("turn every failure into that code", self.guard(statement, context));
                self.blame(own, causes::OTHER_CODE, &statement.span, [offer]);
            }
        }
    }

    /// Where `statement` reads the status of the one before it.
    fn status_read_by(&self, statement: &Statement) -> Option<Span> {
        let command = &statement.pipelines[0].stages[0];
        let head = match &command.kind {
            Kind::If { branches, .. } => branches[0].0[0].span.clone(),
            Kind::While { condition, .. } => condition[0].span.clone(),
            Kind::Case { subject, .. } => subject.span.clone(),
            Kind::Simple { .. } | Kind::Test(_) | Kind::Arithmetic(_) => command.span.clone(),
            _ => return None,
        };
        let text = &self.frame.text[head.clone()];
        if command.name().as_deref() == Some("trap") {
            return None;
        }
        STATUS_READS.iter().find_map(|name| {
            text.find(name).map(|at| head.start + at..head.start + at + name.len())
        })
    }

    /// `reader` reads a status at `read`, which is meant to be that of `statement`.
    fn blame_reader(
        &mut self,
        calls: &[usize],
        statement: &Statement,
        reader: &Statement,
        is_next: bool,
        read: Span,
    ) {
        let is_status = self.frame.text[read.clone()].starts_with('$');
        if let Some(Command { kind: Kind::If { otherwise, .. }, span, .. }) =
            statement.sole().filter(|_| is_status && is_next)
            && otherwise.is_empty()
        {
            // An `if` that takes no branch gives 0.
            let separator = self.frame.separator(statement.span.start);
            let moved = &self.frame.text[reader.span.clone()];
            let indent =
                if separator.starts_with('\n') { format!("{separator}  ") } else { " ".to_owned() };
            let edit = Edit::replace(
                span.end - "fi".len()..reader.span.end,
                format!("else{indent}{moved}{separator}fi"),
            );
            let suspect = self.suspect(
                causes::READ_LATE,
                &read,
                [("read the status in an `else`", vec![edit])],
            );
            let tested = self.blamed_on(calls, &[causes::HANDLED]);
            self.repurpose(&tested, Purpose::Condition, Purpose::Work);
            return self.refine(&tested, &[causes::HANDLED], &suspect);
        }
        self.tested.extend(calls);
        if is_next {
            self.files.status_read.extend(calls);
            self.note_all_statuses(calls, reader, &read);
        }
        let last = &statement.pipelines[statement.pipelines.len() - 1];
        let is_excused = last.join == Join::Or
            && last.stages[0].name().is_some_and(|name| name == "true" || name == ":");
        if is_excused && is_next {
            // The status that is read is that of `true`.
            let suspect = self.suspect(causes::READ_LATE, &read, []);
            return self.refine(calls, &[causes::HANDLED], &suspect);
        }
        if !is_next && is_status {
            let name = self.fresh_name("code");
            let save = Edit::insert(
                statement.span.end,
                format!("{}{name}=$?", self.frame.separator(statement.span.start)),
            );
            let offer = (
                "save the status at once",
                vec![save, Edit::replace(read.clone(), format!("${name}"))],
            );
            return self.blame(calls, causes::READ_LATE, &read, [offer]);
        }
        match self.handler(std::slice::from_ref(reader)) {
            late @ Handler::ExitsLate(..) => self.blame_handler(calls, &late, &read),
            Handler::Fails => {}
            Handler::Finishes if is_status => self.blame(calls, causes::HANDLED, &read, []),
            _ => self.blame(calls, causes::SAVED, &read, []),
        }
    }

    /// The edits that end the step when `statement` fails, but not when one of its questions does.
    pub(super) fn guard(&self, statement: &Statement, context: Context) -> Vec<Edit> {
        let leave = self.or_leave(context);
        let (last, earlier) = statement.pipelines.split_last().expect("a statement has a pipeline");
        match earlier.iter().rposition(is_question).filter(|_| last.join == Join::And) {
            None => vec![Edit::insert(statement.span.end, leave)],
            Some(question) => vec![
                Edit::insert(statement.pipelines[question + 1].span.start, "{ "),
                Edit::insert(statement.span.end, format!("{leave}; }}")),
            ],
        }
    }

    fn first_line(&self, span: &Span) -> Span {
        span.start..span.start + self.frame.text[span.clone()].lines().next().map_or(0, str::len)
    }

    pub(in super::super) fn blame_pipeline(&mut self, pipeline: &Pipeline, stages: &[Piece]) {
        let Some((last, earlier)) =
            pipeline.stages.split_last().filter(|(_, earlier)| !earlier.is_empty())
        else {
            return;
        };
        let before = earlier[earlier.len() - 1].span.end;
        let bar = before + self.frame.text[before..last.span.start].find('|').unwrap_or_default();
        let span = self.first_line(&(bar..last.span.end));

        let whole = pipeline.stages[0].span.start..pipeline.span.end;
        let advice = "let a failure in any stage fail the pipeline";
        let mut offers = Vec::new();
        if !self.goal.portable {
            offers.push((advice, vec![self.frame.prepend("set -o pipefail")]));
            offers.push((
                advice,
                vec![Edit::insert(whole.start, "(set -o pipefail; "), Edit::insert(whole.end, ")")],
            ));
        }
        if self.stands_alone(pipeline) && !may_differ_in_bash(&self.frame.text[whole.clone()]) {
            let wrapped =
                format!("bash -o pipefail -c {}", quote::posix(&self.frame.text[whole.clone()]));
            offers.push((advice, vec![Edit::replace(whole, wrapped)]));
        }
        self.note_readers(pipeline, &Vec::from_iter(stages.iter().map(|stage| &stage.calls[..])));
        let piped: Vec<_> =
            stages[..earlier.len()].iter().flat_map(|stage| stage.calls.clone()).collect();
        self.repurpose(&piped, Purpose::Display, Purpose::Value);
        let feeds = |program| {
            pipeline.stages[1..]
                .iter()
                .any(|stage| stage.name().is_some_and(|name| name == program))
        };
        let stops_early = |stage: &Command| {
            let mut options = stage.words().iter().filter_map(|word| word.literal());
            let is_brief = |word: String| {
                ["--quiet", "--silent"].contains(&&*word)
                    || (word.starts_with('-')
                        && !word.starts_with("--")
                        && word.contains(['q', 'm']))
            };
            let name = stage.name().unwrap_or_default();
            let text = &self.frame.text[stage.span.clone()];
            let has = |words: &[&str]| words.iter().any(|it| find_word(text, it).next().is_some());
            match &*name {
                "head" | "read" => true,
                "sed" => {
                    options.any(|word| word.split([';', '}']).any(|it| it.ends_with(['q', 'Q'])))
                }
                _ if name.ends_with("awk") => has(&["exit"]),
                _ if name.ends_with("grep") => options.any(is_brief),
                _ => matches!(stage.kind, Kind::While { .. }) && has(&["break"]),
            }
        };
        if let Some(reader) = pipeline.stages.iter().rposition(stops_early) {
            for &call in stages[..reader].iter().flat_map(|stage| &stage.calls) {
                self.calls[call].may_be_cut_off = true;
            }
        }
        if feeds("xargs") {
            self.repurpose(&stages[0].calls, Purpose::Work, Purpose::Value);
        }
        if feeds("head") {
            self.blame(&piped, causes::CLOSED_PIPE, &span, []);
        } else {
            self.blame(&piped, causes::PIPE, &span, offers);
        }

        let all: Vec<_> = stages.iter().flat_map(|stage| stage.calls.clone()).collect();
        let own = self.frame.span(pipeline.span.clone());
        let saved_here = |call: &usize| {
            self.calls[*call]
                .suspects
                .iter()
                .any(|old| old.cause == causes::SAVED && own.contains(&old.span.start))
        };
        let flagged: Vec<_> = all.iter().copied().filter(saved_here).collect();
        let suspect = self.suspect(causes::FLAG_IN_PIPE, &(bar..bar + 1), []);
        self.repurpose(&flagged, Purpose::Condition, Purpose::Work);
        self.refine(&flagged, &[causes::SAVED], &suspect);
    }

    /// Whether another shell could run `pipeline`: it needs no variable or function of this one.
    fn stands_alone(&self, pipeline: &Pipeline) -> bool {
        let text = &self.frame.text[pipeline.span.clone()];
        let mut names = text.split('$').skip(1).map(|rest| {
            let rest = rest.trim_start_matches('{');
            &rest[..rest
                .find(|c: char| !c.is_ascii_alphanumeric() && !"_@*#?!".contains(c))
                .unwrap_or(rest.len())]
        });
        let mut is_tied = names.any(|name| {
            name.starts_with(|c: char| !c.is_ascii_alphabetic() && c != '_')
                || self.variables.is_assigned(name)
        });
        is_tied |= self.frame.takes_in_code;
        for stage in &pipeline.stages {
            stage.walk(&mut |command| {
                let has_document = command.redirects.iter().any(|redirect| {
                    redirect.word().is_some_and(|word| word.span.start > pipeline.span.end)
                });
                is_tied |= has_document
                    || command.name().is_some_and(|name| self.scope.functions.has(&name));
            });
        }
        !is_tied
    }
}

/// Whether a failure of `pipeline` is an answer.
fn is_question(pipeline: &Pipeline) -> bool {
    let last = &pipeline.stages[pipeline.stages.len() - 1];
    pipeline.negated
        || last.is_test()
        || last.name().is_some_and(|name| QUESTIONS.contains(&name.as_str()))
}

/// The `echo` of dash reads escapes, and bash expands `{a,b}`.
fn may_differ_in_bash(pipeline: &str) -> bool {
    let is_expanded =
        |word: &str| word.contains('{') && word.contains(',') && !word.contains(['\'', '"']);
    (pipeline.contains("echo") && pipeline.replace("\\\n", "").contains('\\'))
        || pipeline.split_whitespace().any(is_expanded)
}

/// The edits that turn each `;` between the statements of `list` into `&&`.
fn chained(list: &[Statement]) -> Vec<Edit> {
    // In `a && b || c`, `c` would also handle a failure of `a`.
    if list[1..].iter().any(|statement| {
        statement.pipelines.len() > 1
            && statement.pipelines.iter().any(|pipeline| pipeline.join == Join::Or)
    }) {
        return Vec::new();
    }
    // The answer to a question would end the chain, and a host may expand a variable to nothing.
    let asks = |statement: &Statement| statement.pipelines.iter().any(is_question);
    let may_vanish = |statement: &Statement| {
        let words = statement.sole().map_or(&[][..], Command::words);
        !words.is_empty() && words.iter().all(|word| word.literal().is_none())
    };
    if list[..list.len() - 1].iter().any(asks) || list[1..].iter().any(may_vanish) {
        return Vec::new();
    }
    let ends = list[..list.len() - 1].iter().filter_map(|statement| match statement.end {
        End::Semicolon(at) => Some(Edit::replace(statement.span.end..at + 1, " &&")),
        _ => None,
    });
    ends.collect()
}
