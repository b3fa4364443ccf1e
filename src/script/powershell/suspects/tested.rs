//! What loses the status of a call although the step reads it.

use super::{Reader, causes, flow, suspect, unchecked};
use crate::finding::Cause;
use crate::script::Suspect;
use crate::script::powershell::binding::{self, is_variable};
use crate::script::powershell::tree::{Kind, Node};

impl<'t> Reader<'_, 't> {
    pub(super) fn stale(self, read: Node<'t>) -> Suspect {
        let advice = "test `$LASTEXITCODE`, which cmdlets leave alone";
        self.mend(suspect(causes::READ_LATE, read), advice, |editor| {
            editor.replace(read, "($LASTEXITCODE -eq 0)")
        })
    }

    /// `None` if the step seems to pass the status on, so that a loss is never taken as declared.
    pub(super) fn tested(self, call: Node<'t>, read: Node<'t>) -> Option<Suspect> {
        let statement = read.statement()?;
        let repetition = flow::enclosing(call).find(|&above| flow::is_loop(self.survey, above));
        let Some(&test) = flow::tests(self.survey, read).first() else {
            return Some(self.only_saved(call, statement));
        };
        if let Some(repetition) = repetition {
            if self.decides_on_retry(test, read, repetition) {
                return Some(self.retried(call, repetition, read));
            }
            if repetition.holds(read) && !repetition.holds(test) && overwrites(statement) {
                return Some(self.checked(call, suspect(causes::LOOP, repetition)));
            }
        }
        if test.is(Kind::Return) && self.is_unread(test) {
            return Some(self.ends_with(causes::RETURN, test, read));
        }
        if test.is(Kind::Return) && self.is_checked_by_caller(test) {
            return Some(suspect(causes::RETURN, test));
        }
        if flow::is_failure(test) {
            if self.wants_code() {
                return Some(self.checked(call, suspect(causes::OTHER_CODE, test)));
            }
            return None;
        }
        let last = flow::failure_branch(test, read).and_then(Node::last);
        if let Some(slip) = last.and_then(|last| self.slip(last, read)) {
            return Some(slip);
        }
        let is_fallback = self.survey.starts_program(test);
        let fails = last.is_some_and(flow::is_failure) && !is_fallback && !is_partial(test);
        let must_map = self.wants_code() && !is_fallback && !self.answers(call);
        if fails || (must_map && self.fails(test)) {
            return self.relayed(call, test);
        }
        Some(suspect(causes::TESTED, read))
    }

    /// A status that goes into a variable, and no further.
    fn only_saved(self, call: Node<'t>, assignment: Node<'t>) -> Suspect {
        let name = assignment.first().map(binding::name).unwrap_or_default();
        let later = self.survey.setters(&name).iter().find(|later| later.index > assignment.index);
        match later {
            Some(&later) => self.checked(call, suspect(causes::LATER_PROGRAM, later)),
            None => self.checked(call, suspect(causes::NEVER_FATAL, assignment)),
        }
    }

    /// A `handler` that fails the step, though perhaps with the wrong code or into a `catch`.
    pub(super) fn relayed(self, call: Node<'t>, handler: Node<'t>) -> Option<Suspect> {
        if self.wants_code() {
            return Some(self.other_code(handler));
        }
        let throws = handler.descendants().any(|node| node.is(Kind::Throw));
        let catch = self.handler(call).filter(|&catch| throws && !self.fails(catch))?;
        if self.survey.starts_program(catch) {
            return Some(suspect(causes::TESTED, catch));
        }
        let repetition = flow::enclosing(catch).find(|&above| flow::is_loop(self.survey, above));
        let body = catch.parent().and_then(Node::first)?;
        match repetition {
            Some(repetition) if body.children().any(flow::leaves) => {
                Some(self.retried(call, repetition, handler))
            }
            _ => Some(unchecked::swallowed(catch)),
        }
    }

    /// Makes each failure that `handler` sees or lets through give the goal's code.
    fn other_code(self, handler: Node<'t>) -> Suspect {
        let advice = "end every failure with the same code";
        self.mend(suspect(causes::OTHER_CODE, handler), advice, |editor| {
            let stop = editor.stop("1");
            let exits = handler.descendants().filter(|&n| n.is(Kind::Exit) && flow::is_failure(n));
            let changed = exits.filter(|exit| exit.source() != stop);
            let rest = editor.check_code(handler).filter(|_| is_partial(handler));
            Some(
                changed
                    .filter_map(|exit| editor.replace(exit, &stop))
                    .chain(rest)
                    .flatten()
                    .collect(),
            )
        })
    }

    /// Whether `test` ends the loop once the call has succeeded.
    fn decides_on_retry(self, test: Node<'t>, read: Node<'t>, repetition: Node<'t>) -> bool {
        if test == repetition || flow::leaves_on_success(test, read) {
            return true;
        }
        let conditions: Vec<_> = repetition.all(Kind::Pipeline).collect();
        let is_in_condition = |variable: Node| {
            let mentions = self.survey.mentions(&binding::name(variable)).iter();
            mentions.copied().any(|mention| conditions.iter().any(|part| part.holds(mention)))
        };
        let assignments = test.descendants().filter(|node| node.is(Kind::Assignment));
        let sets_condition = assignments.filter_map(Node::first).any(is_in_condition);
        let last = flow::failure_branch(test, read).and_then(Node::last);
        let tries_again = last.is_some_and(|last| last.is(Kind::Continue));
        sets_condition || (tries_again && test.later_siblings().any(flow::leaves))
    }

    fn retried(self, call: Node<'t>, repetition: Node<'t>, read: Node<'t>) -> Suspect {
        let code = if read.is(Kind::Member) { read.source() } else { "$LASTEXITCODE" };
        let retries = suspect(causes::RETRIES, repetition);
        let endings = self.endings(if repetition.holds(call) { repetition } else { call });
        self.mend_by(endings, retries, "fail once the last try has failed", |editor| {
            editor.check(repetition, code)
        })
    }

    /// The last statement of a branch, if it is meant to fail the step and may not.
    fn slip(self, last: Node<'t>, read: Node<'t>) -> Option<Suspect> {
        let value = last.first().map(Node::bare);
        match (last.kind(), value) {
            (Kind::Exit, None) => Some(self.ends_with(causes::EMPTY_EXIT, last, read)),
            (Kind::Exit, Some(code)) if self.survey.never_set(code).is_some() => {
                Some(self.ends_with(causes::EMPTY_EXIT, last, read))
            }
            (Kind::Exit, Some(code)) if is_variable(code, "lastexitcode") => {
                let is_replaced = self.survey.starts_program(last.parent()?);
                (is_replaced || read.is(Kind::Member))
                    .then(|| self.ends_with(causes::READ_LATE, last, read))
            }
            (Kind::Return, Some(code)) if !flow::is_zero(code) && self.is_unread(last) => {
                Some(self.ends_with(causes::RETURN, last, read))
            }
            _ if self.survey.is_cmdlet(last.bare(), "write-error") => {
                let printed = suspect(causes::WRITE_ERROR, last);
                let advice = "exit after the message";
                Some(self.mend(printed, advice, |editor| editor.after(last, &editor.stop("1"))))
            }
            _ => last.parent()?.children().find_map(|statement| self.local_flag(statement)),
        }
    }

    /// `$failed = $true` within a function, where the script reads a `$failed` of its own.
    fn local_flag(self, statement: Node<'t>) -> Option<Suspect> {
        let setter = statement.bare();
        let flag =
            setter.first().filter(|_| matches!(setter.kind(), Kind::Assignment | Kind::Unary))?;
        let function = flag.ancestors().find(|above| above.is(Kind::Function))?;
        let (scope, name) = binding::scoped(flag);
        let mentions = self.survey.mentions(&name);
        let is_read_within = |n: &Node| {
            function.holds(*n) && !n.parent().is_some_and(|set| set.kind() == setter.kind())
        };
        let is_outer = mentions.iter().any(|&mention| !function.holds(mention));
        if !flag.is(Kind::Variable)
            || !scope.is_empty()
            || !is_outer
            || mentions.iter().any(is_read_within)
        {
            return None;
        }
        Some(self.mend(
            suspect(causes::LOCAL_FLAG, setter),
            "set the script's variable",
            |editor| editor.replace(flag, format!("$script:{}", flag.detail())),
        ))
    }

    /// Whether nothing takes the value of a `return`.
    fn is_unread(self, statement: Node<'t>) -> bool {
        let mut owners = statement.ancestors();
        match owners.find(|above| matches!(above.kind(), Kind::Function | Kind::BlockLiteral)) {
            None => true,
            Some(owner) => {
                let is_alone = |&used: &Node| {
                    let is_in_function = used.ancestors().any(|above| above.is(Kind::Function));
                    !is_in_function && used.statement().map(Node::bare) == Some(used)
                };
                owner.is(Kind::Function) && self.survey.uses(owner).iter().all(is_alone)
            }
        }
    }

    /// Whether the step fails by the value of a `return`, which anything else that is printed spoils.
    fn is_checked_by_caller(self, statement: Node<'t>) -> bool {
        let function = statement.ancestors().find(|above| above.is(Kind::Function));
        let is_checked = |used: &Node<'t>| {
            let test = used.ancestors().find(|above| above.is(Kind::If));
            let is_condition = |test: &Node| test.first().is_some_and(|first| first.holds(*used));
            test.filter(is_condition).is_some_and(|test| self.fails(test))
        };
        function.is_some_and(|function| self.survey.uses(function).iter().any(is_checked))
    }

    /// Puts an `exit` with the status in place of `statement`.
    fn ends_with(self, cause: &'static Cause, statement: Node<'t>, read: Node<'t>) -> Suspect {
        let branch = statement.parent().filter(|list| list.is(Kind::Block));
        let is_replaced = branch.is_some_and(|branch| self.survey.starts_program(branch));
        let is_gone = is_variable(read, "?") || (is_replaced && !read.is(Kind::Member));
        let code = if is_gone { "1" } else { read.source() };
        self.mend(suspect(cause, statement), "exit with a code that says it failed", |editor| {
            let stop = editor.stop(code);
            // A `return` that every run reaches must not end a step that is going well.
            let is_always = statement.holds(read) && statement.is(Kind::Return);
            editor.replace(statement, if is_always { editor.stop_on(code) } else { stop })
        })
    }
}

/// Whether an assignment forgets the variable's earlier value.
fn overwrites(assignment: Node) -> bool {
    let Some(left) = assignment.first().filter(|left| left.is(Kind::Variable)) else {
        return false;
    };
    let name = binding::name(left);
    let mentions = assignment.descendants().filter(|&node| is_variable(node, &name));
    assignment.detail() == "Equals" && mentions.count() == 1
}

/// Whether a test looks for particular codes or at something else too, and so lets failures through.
fn is_partial(test: Node) -> bool {
    let mut condition = test.first().into_iter().flat_map(Node::descendants);
    let is_particular = |node: Node| match node.kind() {
        Kind::Number => !flow::is_zero(node),
        Kind::Binary => {
            matches!(node.detail(), "And" | "Iin" | "Inotin" | "Icontains" | "Inotcontains")
        }
        _ => false,
    };
    test.is(Kind::Switch) || (test.is(Kind::If) && condition.any(is_particular))
}
