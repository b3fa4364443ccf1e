//! The edits that mend a step, written as a reviewer would write them.

use super::flow;
use crate::script::Goal;
use crate::script::edit::Edit;
use crate::script::powershell::command;
use crate::script::powershell::tree::{Kind, Node};

/// How a rewrite ends the step.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Exit,
    /// By an error, which the step's own `catch` or `trap` handles.
    Throw,
    /// By `[Environment]::Exit`, whose code also passes a host that dot-sources the step.
    Process,
}

#[derive(Clone, Copy)]
pub struct Editor<'t> {
    pub root: Node<'t>,
    pub text: &'t str,
    pub goal: Goal,
    pub ending: Ending,
}

impl<'t> Editor<'t> {
    /// A statement that ends the step with `code`, or with the goal's.
    pub fn stop(self, code: &str) -> String {
        let given = self.goal.code.map_or(code.to_owned(), |wanted| wanted.0.to_string());
        match self.ending {
            Ending::Exit => format!("exit {given}"),
            Ending::Process => format!("[Environment]::Exit({given})"),
            Ending::Throw if code.contains('.') => format!("throw \"exit code $({code})\""),
            Ending::Throw if code.starts_with('$') => format!("throw \"exit code {code}\""),
            Ending::Throw => "throw \"a program failed\"".to_owned(),
        }
    }

    /// Null is not equal to 0, so `-ne 0` would stop a step in which no program has run.
    pub fn check_code(self, node: Node<'t>) -> Option<Vec<Edit>> {
        self.check(node, "$LASTEXITCODE")
    }

    /// Ends the step after `node`, if `code` is not 0.
    pub fn check(self, node: Node<'t>, code: &str) -> Option<Vec<Edit>> {
        self.after(node, &self.stop_on(code))
    }

    pub fn stop_on(self, code: &str) -> String {
        format!("if ({code}) {{ {} }}", self.stop(code))
    }

    /// `$?` is false if any program of a pipeline failed.
    pub fn check_pipeline(self, node: Node<'t>) -> Option<Vec<Edit>> {
        self.after(node, &format!("if (-not $?) {{ {} }}", self.stop("1")))
    }

    /// Keeps the process that a `Start-Process` starts, and checks its code after `wait`.
    pub fn check_process(
        self,
        command: Node<'t>,
        wait: Node<'t>,
        fresh: &str,
    ) -> Option<Vec<Edit>> {
        let statement = command.statement()?;
        let mut edits = Vec::new();
        let holder = flow::holder(command).filter(|holder| holder.detail() != "null");
        let variable = holder.map_or(fresh, Node::source);
        if holder.is_none() {
            let pipeline = command.parent()?;
            let is_discarded = |stage: Node| stage.source().eq_ignore_ascii_case("out-null");
            let is_plain = statement == pipeline || flow::holder(command).is_some();
            if !is_plain || !command.later_siblings().all(is_discarded) {
                return None;
            }
            let start = statement.span().start..command.span().start;
            edits.push(Edit::replace(start, format!("{variable} = ")));
        }
        let end = command.span().end;
        let added = if command::flag(command, "passthru", 3).is_none() { " -PassThru" } else { "" };
        let rest = if holder.is_none() { end..command.parent()?.span().end } else { end..end };
        if !added.is_empty() || !rest.is_empty() {
            edits.push(Edit::replace(rest, added));
        }
        edits.extend(self.check(wait, &format!("{variable}.ExitCode"))?);
        Some(edits)
    }

    /// Moves a call out of the arguments of another, into a variable that is checked first.
    pub fn hoist(self, call: Node<'t>, fresh: &str) -> Option<Vec<Edit>> {
        let statement = call.statement()?;
        let is_bracket = |n: &Node| matches!(n.kind(), Kind::Parentheses | Kind::Subexpression);
        let brackets = call.ancestors().find(is_bracket).filter(|&b| statement.holds(b))?;
        let is_plain = matches!(statement.kind(), Kind::Pipeline | Kind::Assignment);
        let inner = brackets.source().strip_prefix('$').unwrap_or(brackets.source());
        let inner = inner.strip_prefix('(')?.strip_suffix(')')?.trim();
        if !is_plain || inner.contains(['\n', '#', ';']) || !call.is_editable() {
            return None;
        }
        let is_in_string = brackets.parent().is_some_and(|above| above.is(Kind::Expandable));
        let name = if is_in_string { format!("${{{}}}", &fresh[1..]) } else { fresh.to_owned() };
        let check = self.stop_on("$LASTEXITCODE");
        let first = self.before(statement, &[&format!("{fresh} = {inner}"), &check]);
        Some(vec![first, Edit::replace(brackets.span(), name)])
    }

    pub fn replace(self, node: Node<'t>, text: impl Into<String>) -> Option<Vec<Edit>> {
        node.is_editable().then(|| vec![Edit::replace(node.span(), text)])
    }

    /// Makes an error, such as that of a missing program, end the step with the goal's code.
    pub fn trap_errors(self) -> Option<Edit> {
        let stop = self.stop("1");
        let trap = format!("trap {{ [Console]::Error.WriteLine($_); {stop} }}");
        self.at_start(&["$ErrorActionPreference = 'Stop'", &trap])
    }

    /// Puts statements before the first, which is after any `using`, `#requires` and `param()`.
    pub fn at_start(self, statements: &[&str]) -> Option<Edit> {
        let first = self.root.all(Kind::NamedBlock).last()?.children().next()?;
        Some(self.before(first, statements))
    }

    fn before(self, statement: Node<'t>, statements: &[&str]) -> Edit {
        let separator = self.new_line(statement).unwrap_or_else(|| "; ".to_owned());
        Edit::insert(statement.span().start, statements.join(&separator) + &separator)
    }

    /// Puts a statement after the one that holds `node`.
    pub fn after(self, node: Node<'t>, added: &str) -> Option<Vec<Edit>> {
        let statement = node.statement()?;
        if !statement.is_editable() {
            return self.after(statement.parent()?, added);
        }
        if matches!(statement.kind(), Kind::Return | Kind::Exit | Kind::Throw) {
            return None;
        }
        let end = statement.span().end;
        let rest = &self.text[end..];
        let rest = &rest[..rest.find(['\r', '\n']).unwrap_or(rest.len())];
        let tail = rest.trim_start_matches([' ', '\t', ';']);
        let ends_line = tail.is_empty() || tail.starts_with('#');
        // After `--%` the rest of the line belongs to the program.
        let verbatim = statement.source().contains("--%").then(|| self.line_end().to_owned());
        let edit = match self.new_line(statement).or(verbatim).filter(|_| ends_line) {
            Some(new_line) => Edit::insert(end + rest.len(), new_line + added),
            None => Edit::insert(end, format!("; {added}")),
        };
        Some(vec![edit])
    }

    /// A line end and the indentation of a statement, if it starts one of several lines.
    fn new_line(self, statement: Node<'t>) -> Option<String> {
        let before = &self.text[..statement.span().start];
        let start = before.trim_end_matches([' ', '\t']);
        let starts_line = start.ends_with('\n') || matches!(start, "" | "\u{feff}");
        let indentation = &before[start.len()..];
        (starts_line && self.text.trim().contains('\n'))
            .then(|| self.line_end().to_owned() + indentation)
    }

    fn line_end(self) -> &'static str {
        let first = self.text.find('\n').map(|at| &self.text[..at]);
        if first.is_some_and(|line| line.ends_with('\r')) { "\r\n" } else { "\n" }
    }
}
