//! Calls whose status chooses a branch: before `&&` and `||`, in `if`, and in loops.

use std::slice::from_ref;

use super::handler::{Handler, leaves_as_it_is};
use crate::script::edit::Edit;
use crate::script::posix::causes;
use crate::script::posix::frame::Frame;
use crate::script::posix::skeleton::{Context, Generator};
use crate::script::posix::tree::{self, Command, Join, Kind, List, Pipeline, Statement};
use crate::script::{Purpose, Span};

impl Generator {
    /// `calls` has those of each pipeline of `statement`.
    pub(in super::super) fn blame_links(
        &mut self,
        statement: &Statement,
        calls: &[Vec<usize>],
        context: Context,
    ) {
        let pipelines = &statement.pipelines;
        self.blame_checking_test(statement, context);
        for (index, (pipeline, own)) in
            pipelines.iter().zip(calls).enumerate().filter(|(_, (_, own))| !own.is_empty())
        {
            let later = &pipelines[index + 1..];
            if pipeline.negated {
                let is_fatal = |next: &Pipeline| {
                    next.join == Join::Or && self.handler_in(&next.stages[0]) == Handler::Fails
                };
                let before = self.frame.text[..statement.span.start].trim_end();
                let is_condition =
                    context.excused || before.ends_with("while") || before.ends_with("until");
                match !is_condition && later.first().is_none_or(is_fatal) {
                    true => self.blame_inverted(own, from_ref(pipeline), &pipeline.span),
                    false => self.mark_tested(own),
                }
                continue;
            }
            let Some(next) = later.first() else { continue };
            self.blame_errexit_off(own, &pipeline.span);
            let on_success = later.iter().take_while(|pipeline| pipeline.join == Join::And);
            let on_success =
                on_success.map(|pipeline| self.after_success(&pipeline.stages[0])).max();
            let or = later
                .iter()
                .position(|pipeline| pipeline.join == Join::Or)
                .map(|at| index + 1 + at);
            match (on_success, or) {
                (Some(Handler::Finishes), _) if context.loops > 0 => {
                    self.blame_attempt(own, &next.span)
                }
                (Some(Handler::Fails), _) => {
                    self.blame_inverted(own, from_ref(pipeline), &next.span)
                }
                (_, Some(or)) => self.blame_or(statement, calls, index, or),
                (Some(Handler::Finishes | Handler::Saves), None) => {
                    self.mark_tested(own);
                    self.blame(own, causes::HANDLED, &next.span, []);
                }
                (_, None) => {
                    let offer =
                        ("end the step when the list fails", self.guard(statement, context));
                    self.blame(
                        own,
                        causes::AND_LIST,
                        &operator_before(&self.frame, pipeline, next),
                        [offer],
                    );
                }
            }
        }
    }

    /// The pipeline at `index` is among those whose failure the one at `or` handles.
    fn blame_or(&mut self, statement: &Statement, calls: &[Vec<usize>], index: usize, or: usize) {
        let pipelines = &statement.pipelines;
        let handling = pipelines[or].span.start..statement.span.end;
        let handlers = pipelines[or..].iter().map(|pipeline| self.handler_in(&pipeline.stages[0]));
        let handler = handlers.max().unwrap_or(Handler::Nothing);
        let beside = &pipelines[or - 1];
        let mut own = calls[index].clone();
        self.tested.extend(&own);
        if matches!(handler, Handler::GoesOn | Handler::Reports | Handler::Finishes)
            && !calls[or - 1].is_empty()
        {
            let advice = "let `||` cover only the command beside it";
            let close = Edit::insert(pipelines[or].span.end, "; }");
            let span = operator_before(&self.frame, beside, &pipelines[or]).start..handling.end;
            if index + 1 < or && handler != Handler::Reports {
                let edits = vec![Edit::insert(beside.span.start, "{ "), close];
                return self.blame(&own, causes::OR_COVERS, &span, [(advice, edits)]);
            }
            if let Some((inner, last)) =
                bracketed_list(beside).filter(|_| handler != Handler::Reports)
            {
                let covered = self.frame.span(inner.span.start..last.span.start);
                let (early, rest) = own.iter().partition::<Vec<usize>, _>(|call| {
                    covered.contains(&self.calls[**call].span.start)
                });
                let edits = vec![
                    Edit::replace(beside.span.start..inner.span.start, ""),
                    Edit::insert(last.span.start, "{ "),
                    Edit::replace(inner.span.end..beside.span.end, ""),
                    close,
                ];
                let suspect = self.suspect(causes::OR_COVERS, &span, [(advice, edits)]);
                self.refine(&early, &[causes::AND_LIST], &suspect);
                own = rest;
            }
        }
        self.blame_handler(&own, &handler, &handling);
    }

    /// `handler`, at `span`, runs when one of `calls` has failed.
    pub(super) fn blame_handler(&mut self, calls: &[usize], handler: &Handler, span: &Span) {
        match *handler {
            Handler::Fails => {}
            Handler::ExitsLate(start, end) => {
                let offer = (
                    "exit with a code that means failure",
                    vec![Edit::replace(start..end, self.failing_exit())],
                );
                self.blame(calls, causes::READ_LATE, &(start..end), [offer]);
            }
            Handler::Reports => self.blame(calls, causes::REPORTED, span, []),
            Handler::Saves => {
                self.files.status_read.extend(calls);
                self.blame(calls, causes::SAVED, span, []);
            }
            Handler::Nothing | Handler::GoesOn | Handler::Finishes => {
                self.blame(calls, causes::HANDLED, span, [])
            }
        }
    }

    /// `branches` run when `condition`, of the `if` that is `command`, holds and when it does not.
    pub(in super::super) fn blame_condition(
        &mut self,
        calls: &[usize],
        command: &Command,
        condition: &List,
        branches: [&[Statement]; 2],
        context: Context,
    ) {
        let Some(last) = condition.last() else { return };
        let span = command.span.start..last.span.end;
        if calls.is_empty() {
            return self.blame_branching_test(&last.pipelines, branches[0], &span);
        }
        self.blame_errexit_off(calls, &last.span);
        self.mark_tested(calls);
        let [mut on_success, mut on_failure] = branches.map(|branch| self.handler(branch));
        if last.pipelines[0].negated {
            std::mem::swap(&mut on_success, &mut on_failure);
        } else if branches[0].last().and_then(Statement::sole).is_some_and(leaves_as_it_is) {
            on_success = Handler::Finishes;
        }
        let says_failure = |statement: &Statement| {
            let text = self.frame.text[statement.span.clone()].to_lowercase();
            text.contains("fail") || text.contains("error")
        };
        let is_alternative = !branches[1].iter().any(says_failure);
        // After `if ! program`, `$?` is that of the negation.
        let first =
            branches[0].first().and_then(Statement::sole).filter(|_| last.pipelines[0].negated);
        if let Some(late) = first.filter(|first| self.frame.text[first.span.clone()].contains("$?"))
        {
            let at =
                late.span.start + self.frame.text[late.span.clone()].find("$?").unwrap_or_default();
            let offer = (
                "use a code that means failure",
                vec![Edit::replace(
                    at..at + 2,
                    self.goal.code.map_or(1, |code| code.0).to_string(),
                )],
            );
            return self.blame(calls, causes::READ_LATE, &(at..at + 2), [offer]);
        }
        match (on_success, &on_failure) {
            (_, Handler::Fails | Handler::ExitsLate(..)) => {
                self.blame_handler(calls, &on_failure, &span)
            }
            (Handler::Finishes, _) if context.loops > 0 => self.blame_attempt(calls, &span),
            (Handler::Fails, _) => self.blame_inverted(calls, &last.pipelines, &span),
            (Handler::GoesOn | Handler::Saves, Handler::Reports) if is_alternative => {
                self.blame(calls, causes::HANDLED, &span, [])
            }
            _ => self.blame_handler(calls, &on_failure, &span),
        }
    }

    pub(super) fn mark_tested(&mut self, calls: &[usize]) {
        self.tested.extend(calls);
        self.repurpose(calls, Purpose::Work, Purpose::Condition);
    }

    /// A success ends the loop. The loop says later how that could be mended.
    fn blame_attempt(&mut self, calls: &[usize], span: &Span) {
        self.tested.extend(calls);
        self.repurpose(calls, Purpose::Condition, Purpose::Work);
        self.blame(calls, causes::RETRY, span, []);
    }

    /// `set -e` does not hold within what is tested, which matters if that has several commands.
    fn blame_errexit_off(&mut self, calls: &[usize], tested: &Span) {
        let span = self.frame.span(tested.clone());
        for &call in calls {
            let is_value = self.calls[call].purpose == Purpose::Value;
            let inner = self.calls[call]
                .suspects
                .iter_mut()
                .filter(|suspect| suspect.cause == causes::NO_ERREXIT && !is_value);
            for suspect in inner {
                suspect.cause = causes::IN_CONDITION;
                suspect.span = span.clone();
            }
        }
    }

    pub(in super::super) fn blame_while(
        &mut self,
        command: &Command,
        tested: &[usize],
        looped: &[usize],
        context: Context,
    ) {
        let Kind::While { until, condition, body } = &command.kind else { return };
        let negated = condition
            .iter()
            .flat_map(|statement| &statement.pipelines)
            .any(|pipeline| pipeline.negated);
        let span =
            command.span.start..condition.last().map_or(command.span.end, |last| last.span.end);
        self.tested.extend(tested);
        if *until == negated {
            self.mark_tested(tested);
            self.blame(tested, causes::HANDLED, &span, []);
        } else {
            let exit = self.failing_leave(context);
            let edits = breaks(body).into_iter().map(|span| Edit::replace(span, &exit));
            self.repurpose(tested, Purpose::Condition, Purpose::Work);
            let offer = ("fail when the attempts run out", edits.collect());
            let suspect = self.suspect(causes::RETRY, &span, [offer]);
            // In `until work || [ $n = 3 ]`, the test counts the attempts and handles nothing.
            let mut links = condition.iter().flat_map(|statement| &statement.pipelines);
            if links.any(|link| link.join == Join::Or && link.stages[0].is_test()) {
                self.refine(tested, &[causes::HANDLED], &suspect);
            }
            self.add_suspect(tested, &suspect);
        }
        self.blame_loop(command, body, looped, None, context);
    }

    /// `last` is the loop's variable and its last value, if that is a known number.
    pub(in super::super) fn blame_loop(
        &mut self,
        command: &Command,
        body: &List,
        calls: &[usize],
        last: Option<(&str, i32)>,
        context: Context,
    ) {
        let Some(end) = body.last() else { return };
        let head = command.span.start
            ..self.frame.text[..body[0].span.start]
                .rfind("do")
                .map_or(command.span.end, |at| at + 2)
                .max(command.span.start);
        let advice = "fail when the attempts run out";
        let exit = self.failing_leave(context);
        let mut offers = Vec::new();
        if let Some((name, last)) = last {
            let check = format!(
                "{}[ \"${name}\" != {last} ] || {exit}",
                self.frame.separator(end.span.start)
            );
            offers.push((advice, vec![Edit::insert(end.span.end, check)]));
        }
        if let [success] = &breaks(body)[..] {
            let (flag, separator) =
                (self.fresh_name("succeeded"), self.frame.separator(command.span.start));
            offers.push((
                advice,
                vec![
                    Edit::insert(command.span.start, format!("{flag}={separator}")),
                    Edit::replace(success.clone(), format!("{{ {flag}=1; break; }}")),
                    Edit::insert(
                        command.span.end,
                        format!("{separator}[ -n \"${flag}\" ] || {exit}"),
                    ),
                ],
            ));
        }
        let attempts = self.blamed_on(calls, &[causes::RETRY]);
        let own = self.frame.span(command.span.clone());
        let unmended = attempts.iter().copied().filter(|&call| {
            let suspects = &self.calls[call].suspects;
            suspects.iter().any(|old| {
                old.cause == causes::RETRY
                    && old.rewrites.is_empty()
                    && own.contains(&old.span.start)
            })
        });
        let unmended: Vec<_> = unmended.collect();
        let suspect = self.suspect(causes::RETRY, &head, offers);
        self.refine(&unmended, &[causes::RETRY], &suspect);

        let at_end = self.frame.span(end.span.clone());
        let is_inner = |call: &usize| {
            !at_end.contains(&self.calls[*call].span.start)
                && own.contains(&self.calls[*call].span.start)
        };
        let rest: Vec<_> = calls
            .iter()
            .copied()
            .filter(|call| !attempts.contains(call) && !is_inner(call))
            .collect();
        if self.scope.errexit_off.is_none() {
            let offer = ("stop at the first failure", self.guard(end, context));
            self.blame(&rest, causes::LOOP, &head, [offer]);
        }
    }

    pub(in super::super) fn blame_trap(
        &mut self,
        command: &Command,
        action: &Frame,
        calls: &[usize],
    ) {
        self.blame(calls, causes::HANDLED, &command.span, []);
        let mut exits = Vec::new();
        let mut note = |frame: &Frame, inner: &Command| {
            let is_kept = inner
                .words()
                .get(1)
                .is_some_and(|code| code.literal().is_some_and(|code| code != "0"));
            if inner.name().as_deref() == Some("exit") && !is_kept {
                exits.push(frame.edit(Edit::replace(inner.span.clone(), "exit \"$status\"")));
            }
        };
        let mut first = action
            .list
            .first()
            .map(|first| action.edit(Edit::insert(first.span.start, "status=$?; ")));
        tree::walk(&action.list, &mut |inner| {
            note(action, inner);
            if let Some(function) = inner.name().and_then(|name| self.scope.functions.get(&name)) {
                function.body.walk(&mut |inner| note(&function.frame, inner));
                if let (Kind::Group(list), 1) = (&function.body.kind, action.list.len()) {
                    let at = list[0].span.start;
                    first = Some(function.frame.edit(Edit::insert(
                        at,
                        format!("status=$?{}", function.frame.separator(at)),
                    )));
                }
            }
        });
        if exits.is_empty() {
            return;
        }
        let mut suspect = self.suspect(causes::TRAP, &command.span, []);
        let edits: Option<Vec<_>> = first.into_iter().chain(exits).collect();
        suspect.rewrites.extend(edits.map(|edits| crate::script::edit::Rewrite {
            advice: "let the trap keep the code",
            edits,
        }));
        self.scope.traps.push(suspect);
    }
}

/// The `&&` or `||` between two pipelines.
fn operator_before(frame: &Frame, left: &Pipeline, right: &Pipeline) -> Span {
    let at = left.span.end
        + frame.text[left.span.end..right.span.start].find(['&', '|']).unwrap_or_default();
    at..at + 2
}

/// The statement of `(a && b)`, and its last pipeline.
fn bracketed_list(pipeline: &Pipeline) -> Option<(&Statement, &Pipeline)> {
    let [Command { kind: Kind::Subshell(list) | Kind::Group(list), redirects, .. }] =
        &pipeline.stages[..]
    else {
        return None;
    };
    match &list[..] {
        [inner] if inner.pipelines.len() > 1 && redirects.is_empty() => {
            Some((inner, inner.pipelines.last()?))
        }
        _ => None,
    }
}

fn breaks(body: &List) -> Vec<Span> {
    let mut spans = Vec::new();
    tree::walk(body, &mut |command| {
        spans.extend(command.name().filter(|name| name == "break").map(|_| command.span.clone()))
    });
    spans
}
