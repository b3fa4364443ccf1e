//! For each call, the constructs that may lose its status and the edits that may mend them.

use std::collections::HashMap;

use super::call;
use super::causes;
use super::command::{self, LISTS, Role};
use super::flow::{self, Sequel};
use super::rewrite::{Editor, Ending};
use super::survey::{self, Survey, is_variable};
use super::tree::{Kind, Node};
use crate::finding::{Cause, Intent};
use crate::script::edit::{Edit, Rewrite};
use crate::script::{Goal, Purpose, Suspect};

/// One rewrite covers at most this many calls, so that rewrites grow no faster than the step.
const SHARED_LIMIT: usize = 50;

const CHECK: &str = "check the code after each program";

pub fn of_calls<'t>(
    survey: &Survey<'t>,
    text: &'t str,
    calls: &[Node<'t>],
    goal: Goal,
) -> Vec<Vec<Suspect>> {
    let editor = Editor { root: survey.root, text, goal, ending: Ending::Exit };
    let reader = Reader { survey, editor };
    let mut suspects: Vec<_> = calls.iter().map(|&call| reader.suspects(call)).collect();
    let mut alike = HashMap::<_, Vec<_>>::new();
    for (&call, suspects) in calls.iter().zip(&mut suspects) {
        let Some(first) = suspects.first_mut().filter(|_| reader.must_succeed(call)) else {
            continue;
        };
        alike.entry((first.cause.id, first.rewrites.len())).or_default().push(&mut first.rewrites);
    }
    for group in alike.values_mut().flat_map(|group| group.chunks_mut(SHARED_LIMIT)) {
        for rank in 0..group[0].len() {
            let edits = group.iter().flat_map(|rewrites| rewrites[rank].edits.clone());
            let edits: Vec<_> = indexmap::IndexSet::<_>::from_iter(edits).into_iter().collect();
            group.iter_mut().for_each(|rewrites| rewrites[rank].edits.clone_from(&edits));
        }
    }
    suspects
}

struct Reader<'s, 't> {
    survey: &'s Survey<'t>,
    editor: Editor<'t>,
}

fn unmended(cause: &'static Cause, place: Node) -> Suspect {
    Suspect { cause, span: place.span(), rewrites: Vec::new() }
}

impl<'t> Reader<'_, 't> {
    /// Whether another call's rewrite may add a check to this one. A clean-up often may fail.
    fn must_succeed(&self, call: Node<'t>) -> bool {
        let is_clean_up = flow::enclosing(call).any(|above| {
            above.is(Kind::Try) && above.first().is_some_and(|body| !body.holds(call))
        });
        !is_clean_up && call::purpose(self.survey, call) != Purpose::Display && !self.answers(call)
    }

    fn answers(&self, call: Node<'t>) -> bool {
        let words = call::words(self.survey, call);
        words.first().is_some_and(|program| LISTS.answering.has(&command::stem(&program.text)))
    }

    /// A suspect with the rewrites that `edits` gives, once for each way to end the step.
    fn suspect(
        &self,
        (cause, place): (&'static Cause, Node<'t>),
        advice: &'static str,
        endings: &[Ending],
        edits: impl Fn(Editor<'t>) -> Option<Vec<Edit>>,
    ) -> Suspect {
        let has_code = self.editor.goal.code.is_some();
        let endings = if has_code { &[Ending::Exit, Ending::Process] } else { endings };
        let rewrites = endings.iter().filter_map(|&ending| {
            let editor = Editor { ending, ..self.editor };
            let mut edits = edits(editor)?;
            if has_code {
                edits.splice(0..0, editor.trap_errors());
            }
            Some(Rewrite { advice, edits })
        });
        Suspect { cause, span: place.span(), rewrites: rewrites.collect() }
    }

    /// From the call outwards, through each shell that it is nested in.
    fn suspects(&self, call: Node<'t>) -> Vec<Suspect> {
        let is_shell = |above: &Node| matches!(self.survey.role(*above), Some(Role::Shell(_)));
        let mut suspects = Vec::new();
        for command in [call].into_iter().chain(call.ancestors().filter(is_shell)) {
            suspects.extend(self.suspects_in_shell(command));
            if suspects.last().is_some_and(|last| last.cause.intent == Intent::Declared) {
                break;
            }
        }
        suspects
    }

    fn suspects_in_shell(&self, call: Node<'t>) -> Vec<Suspect> {
        if let Some(chain) = flow::excusing_chain(call) {
            return vec![self.excused(call, chain)];
        }
        if self.is_library(call) {
            return vec![unmended(causes::LIBRARY, call)];
        }
        let sequel = flow::sequel(self.survey, call);
        let mut suspects = Vec::from_iter(self.within_statement(call, sequel));
        if suspects.is_empty() {
            suspects.push(match sequel {
                Sequel::Read(read) => self.tested(call, read),
                Sequel::StaleRead(read) => {
                    let advice = "test `$LASTEXITCODE`, which cmdlets leave alone";
                    self.suspect((causes::READ_LATE, read), advice, &[Ending::Exit], |editor| {
                        editor.replace(read, "($LASTEXITCODE -eq 0)")
                    })
                }
                Sequel::Reset(reset) if self.is_next(call, reset) => {
                    unmended(causes::TOLERATED, reset)
                }
                _ => self.unchecked(call, sequel),
            });
        }
        if let Some(shadow) =
            self.shadow(call).filter(|_| suspects[0].cause.intent == Intent::Accident)
        {
            suspects.push(shadow);
        } else if matches!(sequel, Sequel::Read(_)) && suspects[0].cause == causes::TESTED {
            suspects.splice(0..0, self.shadow(call));
        }
        suspects
    }

    fn is_next(&self, call: Node<'t>, statement: Node<'t>) -> bool {
        flow::statement_of(call).and_then(|own| own.later_siblings().next()) == Some(statement)
    }

    fn is_library(&self, call: Node<'t>) -> bool {
        let is_last =
            || flow::statement_of(call).is_none_or(|s| s.later_siblings().next().is_none());
        call.detail() == "Dot"
            && self.survey.role(call) == Some(&Role::Script)
            && self.editor.goal.code.is_none()
            && call.children().count() == 1
            && (!is_last() || flow::enclosing(call).any(|above| above.is(Kind::Block)))
    }

    /// An earlier `$LASTEXITCODE = 0` in the same function or script.
    fn shadow(&self, call: Node<'t>) -> Option<Suspect> {
        let owner = |node: Node<'t>| node.ancestors().find(|above| above.is(Kind::Script));
        let setters =
            self.survey.setters("lastexitcode").iter().filter_map(|setter| setter.first());
        let local =
            setters.filter(|left| left.index < call.index && survey::scoped(*left).0 != "global:");
        let local: Vec<_> =
            local.filter(|left| owner(*left).is_some_and(|o| o.holds(call))).collect();
        let advice = "set `$global:LASTEXITCODE`";
        Some(self.suspect((causes::SHADOWED, *local.first()?), advice, &[Ending::Exit], |editor| {
            let edits = local.iter().map(|&left| editor.replace(left, "$global:LASTEXITCODE"));
            Some(edits.collect::<Option<Vec<_>>>()?.concat())
        }))
    }

    fn excused(&self, call: Node<'t>, chain: Node<'t>) -> Suspect {
        let right = chain.last().map_or(chain, Node::bare);
        if self.survey.role(right) == Some(&Role::Keyword) {
            let advice = "put the statement in `$( )`";
            return self.suspect(
                (causes::KEYWORD_AFTER_OR, right),
                advice,
                &[Ending::Exit],
                |editor| {
                    let statement =
                        editor.goal.code.map_or(right.source().to_owned(), |_| editor.stop("1"));
                    editor.replace(right, format!("$({statement})"))
                },
            );
        }
        if self.editor.goal.code.is_some() && self.fails(right) {
            return self.other_code(right, |_| Some(Vec::new()));
        }
        let is_beside = chain.first().is_some_and(|left| {
            !left.is(Kind::Chain) || left.last().is_some_and(|last| last.holds(call))
        });
        if call::prints(self.survey, right) || right.is(Kind::String) {
            return unmended(causes::OR_PRINTS, right);
        }
        let is_fallback = self.survey.starts_program(right) || self.fails(right);
        unmended(
            if is_beside || is_fallback { causes::TOLERATED } else { causes::OR_COVERS },
            right,
        )
    }

    /// Whether it holds a statement that means to fail the step.
    fn fails(&self, node: Node<'t>) -> bool {
        node.descendants().any(|node| match node.kind() {
            Kind::Throw => true,
            Kind::Exit => node.first().is_some_and(|code| !flow::is_zero(code)),
            Kind::Method => node.source().to_lowercase().contains("exit("),
            _ => match self.survey.role(node) {
                Some(Role::Function(function)) => {
                    function.descendants().any(|n| matches!(n.kind(), Kind::Throw | Kind::Exit))
                }
                Some(Role::Cmdlet(name)) => name == "write-error",
                role => role == Some(&Role::Foreign),
            },
        })
    }

    /// Makes each failing `exit` within `handler` give the goal's code.
    fn other_code(
        &self,
        handler: Node<'t>,
        more: impl Fn(Editor<'t>) -> Option<Vec<Edit>>,
    ) -> Suspect {
        let advice = "end every failure with the same code";
        self.suspect((causes::OTHER_CODE, handler), advice, &[], |editor| {
            let exits =
                handler.descendants().filter(|&node| node.is(Kind::Exit) && self.fails(node));
            let changed = exits.filter(|exit| exit.source() != editor.stop("1"));
            let edits = changed.filter_map(|exit| editor.replace(exit, editor.stop("1")));
            Some(edits.flatten().chain(more(editor).unwrap_or_default()).collect())
        })
    }

    /// What loses the status before the call's own statement has ended.
    fn within_statement(&self, call: Node<'t>, sequel: Sequel<'t>) -> Option<Suspect> {
        let statement = flow::statement_of(call)?;
        let endings = self.endings(call);
        if self.survey.role(call) == Some(&Role::StartProcess) {
            if matches!(sequel, Sequel::Read(_)) {
                return None;
            }
            if !command::has_switch(call, "wait", 3) {
                return Some(unmended(causes::NOT_AWAITED, call));
            }
            let advice = "keep the process with `-PassThru`, and check its `ExitCode`";
            return Some(self.suspect((causes::START_PROCESS, call), advice, endings, |editor| {
                editor.check_process(call, &self.fresh("process", 0))
            }));
        }
        let around = || call.ancestors().take_while(|&above| statement.holds(above));
        if let Some(taker) = around().find(|&above| self.survey.is_call(above)) {
            let earlier =
                statement.descendants().filter(|n| n.index < call.index && n.is(Kind::Command));
            let fresh = self.fresh("output", earlier.count().saturating_sub(1));
            let advice = "run it on a line of its own, and check its code";
            return Some(self.suspect((causes::ARGUMENT, taker), advice, endings, |editor| {
                editor.hoist(call, &fresh)
            }));
        }
        let reads_ok = matches!(sequel, Sequel::Read(read) if is_variable(read, "?"));
        let is_program = |stage: &Node| {
            self.survey.is_call(*stage)
                || stage.first().is_some_and(|n| LISTS.unix_programs.has(n.detail()))
        };
        let mut stages = call.later_siblings().filter(|_| !reads_ok);
        if let Some(stage) = stages
            .find(is_program)
            .filter(|&stage| self.survey.is_call(stage) || !matches!(sequel, Sequel::Read(_)))
        {
            let advice = "test `$?`, which is false if any program of the pipeline failed";
            let cause =
                if self.survey.is_call(stage) { causes::PIPE } else { self.cause(call, sequel).0 };
            return Some(
                self.suspect((cause, stage), advice, endings, |editor| editor.check_pipeline(call)),
            );
        }
        let is_condition = [Kind::If, Kind::While, Kind::DoWhile, Kind::DoUntil, Kind::Switch];
        (is_condition.contains(&statement.kind()) && !matches!(sequel, Sequel::Read(_))).then(
            || {
                unmended(
                    causes::OUTPUT_TESTED,
                    statement.children().find(|c| c.holds(call)).unwrap_or(call),
                )
            },
        )
    }

    /// A variable that the step does not have.
    fn fresh(&self, name: &str, skipped: usize) -> String {
        let names =
            [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}{number}")));
        let mut free = names.filter(|name| self.survey.mentions(name).is_empty());
        format!("${}", free.nth(skipped).unwrap_or_default())
    }

    /// A `catch` that fails the step gets its turn, since it says what the author wants done.
    fn endings(&self, call: Node<'t>) -> &'static [Ending] {
        let is_nested = call.ancestors().any(|above| above.is(Kind::String));
        match self.handler(call) {
            Some(handler) if self.fails(handler) && !is_nested => &[Ending::Throw, Ending::Exit],
            _ => &[Ending::Exit],
        }
    }

    /// The `catch` or the `trap` that an error of this call would reach.
    fn handler(&self, call: Node<'t>) -> Option<Node<'t>> {
        let catch = flow::guarding_try(call).and_then(|attempt| attempt.all(Kind::Catch).last());
        catch.or_else(|| flow::enclosing(call).find_map(|list| list.child(Kind::Trap)))
    }

    fn cause(&self, call: Node<'t>, sequel: Sequel<'t>) -> (&'static Cause, Node<'t>) {
        let preference = self.survey.setters("psnativecommanduseerroractionpreference").first();
        if let Some(&preference) =
            preference.filter(|_| self.survey.role(call) == Some(&Role::Script))
        {
            return (causes::SCRIPT_EXIT, preference);
        }
        match self.handler(call) {
            Some(trap) if trap.is(Kind::Trap) => return (causes::TRAP_MISSES, trap),
            Some(catch) if self.fails(catch) => return (causes::CATCH_MISSES, catch),
            Some(catch) if catch.last().and_then(Node::first).is_none() => {
                return (causes::TOLERATED, catch);
            }
            Some(catch) => return (causes::CATCH_PRINTS, catch),
            None => {}
        }
        let is_silencer = |to: &Node| {
            to.detail() != "Output" && to.last().is_some_and(|n| is_variable(n, "null"))
        };
        if let Some(silencer) = call.all(Kind::Redirection).find(is_silencer) {
            return (causes::SILENCED, silencer);
        }
        match sequel {
            Sequel::Program(later) | Sequel::Reset(later) => (causes::LATER_PROGRAM, later),
            Sequel::NextPass(repetition) => (causes::LOOP, repetition),
            Sequel::ExitZero(exit) if self.is_next(call, exit) => (causes::EXIT_ZERO_NEXT, exit),
            Sequel::ExitZero(exit) => (causes::EXIT_ZERO, exit),
            _ => (causes::NEVER_RELAYED, call),
        }
    }

    fn unchecked(&self, call: Node<'t>, sequel: Sequel<'t>) -> Suspect {
        let (cause, place) = self.cause(call, sequel);
        if cause.intent == Intent::Declared || self.answers(call) {
            return unmended(cause, place);
        }
        self.suspect((cause, place), CHECK, self.endings(call), |editor| editor.check_code(call))
    }

    /// A call whose status the step reads.
    fn tested(&self, call: Node<'t>, read: Node<'t>) -> Suspect {
        let tests = flow::tests(self.survey, read);
        let repetition = flow::enclosing(call).find(|&above| flow::is_loop(self.survey, above));
        let Some(&test) = tests.first() else {
            // It is saved, and then at most printed.
            return unmended(causes::TESTED, read);
        };
        let is_relay =
            |test: Node| test.is(Kind::Exit) || (test.is(Kind::Pipeline) && self.fails(test));
        if let Some(repetition) = repetition {
            if test == repetition || flow::leaves_on_success(test, read).is_some() {
                return self.retried(call, repetition, read);
            }
            if !repetition.holds(test)
                && repetition.holds(read)
                && !read.parent().is_some_and(is_summed)
            {
                return self.suspect((causes::LOOP, repetition), CHECK, &[Ending::Exit], |e| {
                    e.check_code(call)
                });
            }
        }
        if is_relay(test) && self.editor.goal.code.is_some() {
            return self
                .suspect((causes::OTHER_CODE, test), CHECK, &[], |editor| editor.check_code(call));
        }
        if test.is(Kind::Return) && !test.ancestors().any(|above| above.is(Kind::Function)) {
            return self.ends_with(causes::RETURN, test, read);
        }
        let Some(branch) = flow::failure_branch(test, read) else {
            if self.editor.goal.code.is_some() && !self.survey.starts_program(test) {
                return self.other_code(test, |editor| editor.check_code(test));
            }
            return unmended(causes::TESTED, read);
        };
        self.handled(test, branch, read).unwrap_or_else(|| unmended(causes::TESTED, read))
    }

    fn retried(&self, call: Node<'t>, repetition: Node<'t>, read: Node<'t>) -> Suspect {
        let advice = "fail once the last try has failed";
        self.suspect((causes::RETRIES, repetition), advice, self.endings(call), |editor| {
            if read.is(Kind::Member) {
                let code = read.source();
                return editor
                    .after(repetition, &format!("if ({code}) {{ {} }}", editor.stop(code)));
            }
            editor.check_code(repetition)
        })
    }

    /// A branch that means to fail the step, and does not.
    fn handled(&self, test: Node<'t>, branch: Node<'t>, read: Node<'t>) -> Option<Suspect> {
        let last = branch.last()?;
        let code = last.first().map(Node::bare);
        let is_top =
            !last.ancestors().any(|n| matches!(n.kind(), Kind::Function | Kind::BlockLiteral));
        match last.kind() {
            Kind::Exit if code.is_none_or(|code| self.survey.never_set(code).is_some()) => {
                return Some(self.ends_with(causes::EMPTY_EXIT, last, read));
            }
            Kind::Exit if code.is_some_and(|code| is_variable(code, "lastexitcode")) => {
                let is_replaced = self.survey.starts_program(branch);
                if is_replaced || read.is(Kind::Member) {
                    let advice = "exit with a code that nothing has replaced";
                    return Some(self.suspect(
                        (causes::READ_LATE, last),
                        advice,
                        &[Ending::Exit],
                        |editor| editor.replace(last, editor.stop("1")),
                    ));
                }
            }
            Kind::Return if is_top && code.is_some_and(|code| !flow::is_zero(code)) => {
                return Some(self.ends_with(causes::RETURN, last, read));
            }
            _ if self.survey.is_cmdlet(last.bare(), "write-error") => {
                let advice = "exit after the message";
                return Some(self.suspect(
                    (causes::WRITE_ERROR, last),
                    advice,
                    &[Ending::Exit],
                    |editor| editor.after(last, &editor.stop("1")),
                ));
            }
            _ => {}
        }
        (self.editor.goal.code.is_some() && self.fails(branch)).then(|| {
            self.other_code(test, |editor| editor.check_code(test).filter(|_| is_partial(test)))
        })
    }

    /// Puts an `exit` with the status in place of `statement`.
    fn ends_with(&self, cause: &'static Cause, statement: Node<'t>, read: Node<'t>) -> Suspect {
        let is_replaced = statement
            .parent()
            .is_some_and(|list| list.is(Kind::Block) && self.survey.starts_program(list));
        let code = if is_variable(read, "?") || is_replaced { "1" } else { read.source() };
        self.suspect(
            (cause, statement),
            "exit with the program's code",
            &[Ending::Exit],
            |editor| editor.replace(statement, editor.stop(code)),
        )
    }
}

/// Whether a status goes into a total, as in `$failures += $LASTEXITCODE`.
fn is_summed(above: Node) -> bool {
    let assignment = flow::statement_of(above).filter(|statement| statement.is(Kind::Assignment));
    assignment.is_none_or(|set| {
        set.detail() != "Equals" || set.last().is_some_and(|v| !v.bare().is(Kind::Variable))
    })
}

/// Whether an `if` looks for particular codes, and so lets the others through.
fn is_partial(test: Node) -> bool {
    let mut numbers = test.first().into_iter().flat_map(Node::descendants);
    numbers.any(|node| node.is(Kind::Number) && !flow::is_zero(node))
}
