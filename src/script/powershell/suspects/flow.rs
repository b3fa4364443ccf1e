//! What the text does after a call. It only names suspects, and a run decides between them.

use crate::script::powershell::binding::{self, is_variable};
use crate::script::powershell::call;
use crate::script::powershell::command::{self, Role};
use crate::script::powershell::survey::Survey;
use crate::script::powershell::tree::{Kind, Node};

/// How far a search follows functions out to their uses.
const USES_FOLLOWED: usize = 3;

/// The first thing after a call that reads its status or replaces it.
#[derive(Clone, Copy)]
pub enum Sequel<'t> {
    /// A mention of `$LASTEXITCODE`, of `$?` or of a process's `ExitCode`.
    Read(Node<'t>),
    /// A `$?` that speaks of another command by then.
    StaleRead(Node<'t>),
    /// An assignment to `$LASTEXITCODE`.
    Reset(Node<'t>),
    Program(Node<'t>),
    NextPass(Node<'t>),
    ExitZero(Node<'t>),
    End,
}

/// What is around a node, up to the function that holds it.
pub fn enclosing(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.ancestors().take_while(|above| !above.is(Kind::Function))
}

pub fn is_loop(survey: &Survey, node: Node) -> bool {
    let kinds = [Kind::For, Kind::ForEach, Kind::While, Kind::DoWhile, Kind::DoUntil];
    kinds.contains(&node.kind()) || survey.is_cmdlet(node, "foreach-object")
}

pub fn is_zero(code: Node) -> bool {
    code.bare().is(Kind::Number) && code.bare().detail() == "0"
}

/// Whether a statement ends the step as a failure, by the look of it.
pub fn is_failure(statement: Node) -> bool {
    let statement = statement.bare();
    let ends_process = ["exit", "setshouldexit", "throwterminatingerror"];
    match statement.kind() {
        Kind::Throw => true,
        Kind::Exit => statement.first().is_some_and(|code| !is_zero(code)),
        Kind::Method => {
            let name = statement.children().nth(1).and_then(Node::literal).unwrap_or_default();
            ends_process.contains(&name.as_str()) && !statement.last().is_some_and(is_zero)
        }
        _ => false,
    }
}

pub fn leaves(statement: Node) -> bool {
    matches!(statement.kind(), Kind::Break | Kind::Return | Kind::Exit)
}

fn is_status(node: Node) -> bool {
    is_variable(node, "lastexitcode") || is_variable(node, "?")
}

pub fn sequel<'t>(survey: &Survey<'t>, call: Node<'t>) -> Sequel<'t> {
    if survey.role(call) == Some(&Role::StartProcess) {
        return process_sequel(survey, call);
    }
    Search { survey, is_fresh: true }.after(call, USES_FOLLOWED)
}

fn process_sequel<'t>(survey: &Survey<'t>, call: Node<'t>) -> Sequel<'t> {
    let reads_code = |node: &Node| {
        node.is(Kind::Member) && node.last().and_then(Node::literal).as_deref() == Some("exitcode")
    };
    if command::flag(call, "passthru", 3).is_none() {
        return Sequel::End;
    }
    if let Some(member) = call.ancestors().take(3).find(reads_code) {
        return Sequel::Read(member);
    }
    let Some(variable) = holder(call) else { return Sequel::End };
    let mentions = survey.mentions(&binding::name(variable)).iter();
    let later = mentions.filter(|mention| mention.index > call.index).filter_map(|m| m.parent());
    let mut reads = later.take_while(|above| !above.is(Kind::Assignment)).filter(reads_code);
    reads.find(|&read| !is_printed(survey, read)).map_or(Sequel::End, Sequel::Read)
}

/// The variable that a command's output is assigned to.
pub fn holder(command: Node<'_>) -> Option<Node<'_>> {
    let assignment = command.ancestors().find(|above| above.bare() != command)?;
    assignment.first().filter(|left| assignment.is(Kind::Assignment) && left.is(Kind::Variable))
}

fn is_printed(survey: &Survey, read: Node) -> bool {
    read.statement().is_some_and(|statement| {
        let first = statement.first().map(Node::bare);
        let shows = |first: Node| call::prints(survey, first) || first.is(Kind::Expandable);
        statement.is(Kind::Pipeline) && first.is_some_and(shows)
    })
}

struct Search<'s, 't> {
    survey: &'s Survey<'t>,
    /// No other command has run since the call.
    is_fresh: bool,
}

impl<'t> Search<'_, 't> {
    fn after(&mut self, start: Node<'t>, uses_left: usize) -> Sequel<'t> {
        let mut inner = start;
        for above in start.ancestors() {
            if above.is(Kind::Function) {
                return self.after_uses(above, uses_left);
            }
            if matches!(self.survey.role(above), Some(Role::Shell(_))) {
                break;
            }
            if let Some(found) = self.on_leaving(inner, above) {
                return found;
            }
            inner = above;
        }
        Sequel::End
    }

    /// What `above` does once its child `inner` has ended.
    fn on_leaving(&mut self, inner: Node<'t>, above: Node<'t>) -> Option<Sequel<'t>> {
        let is_body = matches!(inner.kind(), Kind::Block | Kind::BlockLiteral);
        let reads = |node: &Node| is_status(*node) && !is_set(*node);
        match above.kind() {
            Kind::If if is_body => None,
            Kind::Block | Kind::NamedBlock | Kind::Script | Kind::Chain | Kind::If | Kind::Try => {
                inner.later_siblings().find_map(|later| self.within(later, 0))
            }
            _ if is_body && is_loop(self.survey, above) => {
                let read = above.all(Kind::Pipeline).flat_map(Node::descendants).find(reads);
                Some(read.map_or(Sequel::NextPass(above), Sequel::Read))
            }
            Kind::Command if inner.bare().is(Kind::BlockLiteral) => {
                self.is_fresh = false;
                // A wrapper such as `exec { }` runs the block, and then reads its status.
                let Some(Role::Function(wrapper)) = self.survey.role(above) else { return None };
                wrapper.descendants().find(reads).map(Sequel::Read)
            }
            _ => None,
        }
    }

    fn after_uses(&mut self, function: Node<'t>, uses_left: usize) -> Sequel<'t> {
        let uses = self.survey.uses(function).iter().take(if uses_left == 0 { 0 } else { 4 });
        let sequels = uses.map(|&used| {
            Search { survey: self.survey, is_fresh: false }.after(used, uses_left - 1)
        });
        // If any use reads the status, a check within the function would defeat it.
        let rank = |sequel: &Sequel| match sequel {
            Sequel::Read(_) => 0,
            Sequel::End => 2,
            _ => 1,
        };
        sequels.min_by_key(rank).unwrap_or(Sequel::End)
    }

    /// A function from elsewhere whose name says that it looks at the status.
    fn is_foreign_check(&self, command: Node) -> bool {
        let name = command.first().and_then(Node::literal).unwrap_or_default();
        matches!(self.survey.role(command), Some(Role::Foreign | Role::Cmdlet(_)))
            && ["exitcode", "lastexit", "lastcommand", "iffail", "onerror"]
                .iter()
                .any(|hint| name.contains(hint))
    }

    fn within(&mut self, node: Node<'t>, depth: usize) -> Option<Sequel<'t>> {
        match node.kind() {
            Kind::Function | Kind::Trap | Kind::Class | Kind::Catch => return None,
            Kind::Command if matches!(self.survey.role(node), Some(Role::Shell(_))) => {
                return Some(Sequel::Program(node));
            }
            Kind::Command if self.is_foreign_check(node) => return Some(Sequel::Read(node)),
            Kind::Variable if is_status(node) && is_set(node) => {
                return node.parent().map(Sequel::Reset);
            }
            Kind::Variable if is_status(node) && !is_printed(self.survey, node) => {
                let is_stale = is_variable(node, "?") && !self.is_fresh;
                return Some(if is_stale { Sequel::StaleRead(node) } else { Sequel::Read(node) });
            }
            Kind::Exit if node.first().is_none_or(is_zero) => {
                let is_certain = node.parent().is_some_and(|list| list.is(Kind::NamedBlock));
                return (is_certain && depth == 0).then_some(Sequel::ExitZero(node));
            }
            _ => {}
        }
        if let Some(found) = node.children().find_map(|child| self.within(child, depth)) {
            return Some(found);
        }
        match self.survey.role(node) {
            Some(Role::Program | Role::Script | Role::Constant(_)) => {
                return Some(Sequel::Program(node));
            }
            Some(&Role::Function(function)) if depth < 2 => {
                let found = function.last().and_then(|body| self.within(body, depth + 1));
                match found {
                    Some(Sequel::Program(_) | Sequel::Reset(_)) => {
                        return Some(Sequel::Program(node));
                    }
                    Some(found) => return Some(found),
                    None => {}
                }
            }
            _ => {}
        }
        self.is_fresh &= !node.is(Kind::Command) && !node.is_statement();
        None
    }
}

fn is_set(variable: Node) -> bool {
    variable
        .parent()
        .is_some_and(|above| above.is(Kind::Assignment) && above.first() == Some(variable))
}

/// The statements that act on a status that was read: the one that reads it, or else those that
/// read the variable in which it was saved.
pub fn tests<'t>(survey: &Survey<'t>, read: Node<'t>) -> Vec<Node<'t>> {
    let Some(statement) = read.statement() else { return Vec::new() };
    let saved = statement.first().filter(|_| statement.is(Kind::Assignment));
    let Some(&variable) = saved.map(binding::targets).unwrap_or_default().first() else {
        return vec![statement];
    };
    let mentions = survey.mentions(&binding::name(variable)).iter();
    let later = mentions.filter(|mention| mention.index >= statement.end());
    let reads = later.take_while(|&&mention| !is_set(mention)).take(8);
    reads.filter(|&&read| !is_printed(survey, read)).filter_map(|&read| read.statement()).collect()
}

/// The `||` that has a call on its left.
pub fn excusing_chain(call: Node<'_>) -> Option<Node<'_>> {
    let mut chains = enclosing(call).filter(|above| above.is(Kind::Chain));
    let statement = call.statement()?;
    chains.find(|chain| {
        let is_left = chain.first().is_some_and(|left| left.holds(call));
        chain.detail() == "OrOr" && is_left && statement.holds(*chain)
    })
}

/// The `try` that has a node in its body, and a `catch`.
pub fn guarding_try(node: Node<'_>) -> Option<Node<'_>> {
    enclosing(node).find(|above| {
        let is_in_body = above.first().is_some_and(|body| body.holds(node));
        above.is(Kind::Try) && is_in_body && above.child(Kind::Catch).is_some()
    })
}

/// Whether the step has calls that it reaches only when this one fails.
pub fn opens_more<'t>(survey: &Survey<'t>, call: Node<'t>) -> bool {
    if let Some(chain) = excusing_chain(call) {
        return chain.last().is_some_and(|right| survey.starts_program(right));
    }
    let catches = guarding_try(call).into_iter().flat_map(|attempt| attempt.all(Kind::Catch));
    if catches.into_iter().any(|catch| survey.starts_program(catch)) {
        return true;
    }
    let Sequel::Read(read) = sequel(survey, call) else { return false };
    tests(survey, read).into_iter().any(|test| {
        // What follows `if ($?) { return }` is the other branch.
        let leaves = leaves_on_success(test, read);
        survey.starts_program(test)
            || (leaves && test.later_siblings().any(|later| survey.starts_program(later)))
    })
}

/// Whether the first condition of an `if` is true when the call succeeded, by the look of it.
fn is_true_on_success(test: Node, read: Node) -> bool {
    let Some(condition) = test.first() else { return false };
    let is_named = |node: Node| node.source().eq_ignore_ascii_case(read.source());
    let subject = condition.descendants().find(|&node| is_named(node));
    let subject = subject.or_else(|| condition.descendants().find(|node| node.is(Kind::Variable)));
    let Some(subject) = subject else { return false };
    let mut is_success = is_variable(read, "?");
    for above in subject.ancestors().take_while(|&above| above != test) {
        let has = |wanted: &dyn Fn(Node) -> bool| above.children().any(wanted);
        let is_falsy = has(&|side| is_zero(side) || is_variable(side, "false"));
        match above.detail() {
            "Not" | "Exclaim" | "Ilt" | "Ile" => is_success = !is_success,
            "Ieq" if is_falsy => is_success = !is_success,
            "Ine" if !is_falsy => is_success = !is_success,
            _ => {}
        }
    }
    is_success
}

/// The block of an `if` that runs when the call failed.
pub fn failure_branch<'t>(test: Node<'t>, read: Node<'t>) -> Option<Node<'t>> {
    let mut blocks = test.all(Kind::Block).filter(|_| test.is(Kind::If));
    if is_true_on_success(test, read) { blocks.skip(1).last() } else { blocks.next() }
}

/// Whether an `if` has a `break`, a `return` or an `exit` for when the call has succeeded.
pub fn leaves_on_success(test: Node, read: Node) -> bool {
    let block = test.child(Kind::Block).filter(|_| test.is(Kind::If));
    block.is_some_and(|block| block.children().any(leaves)) && is_true_on_success(test, read)
}
