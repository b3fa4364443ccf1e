//! Generates the skeleton of a step.
//!
//! Every piece of a skeleton is a constant of this module or a number. A word of the step only
//! chooses between constants, or gets a number from [`Names`].

mod cmdlet;
mod command;
mod expression;
mod member;
mod names;
mod statement;
mod variable;

use std::collections::HashSet;

use self::names::Names;
use super::command::Role;
use super::survey::Survey;
use super::tree::{Kind, Node};
use crate::script::{Opaque, Skeleton};

/// The marker of `helpers.ps1`, as a literal.
const UNKNOWN: &str = "'_unknown_'";
/// Read as text, so that no execution policy can refuse it.
const LOAD_HELPERS: &str = ". ([scriptblock]::Create([IO.File]::ReadAllText('helpers.ps1')))";

pub struct Generated<'t> {
    pub skeleton: Skeleton,
    /// The commands that are calls, by number.
    pub calls: Vec<Node<'t>>,
    pub opaque: Vec<Opaque>,
}

struct Generator<'s, 't> {
    survey: &'s Survey<'t>,
    names: Names,
    calls: Vec<Node<'t>>,
    choices: Vec<usize>,
    loops: usize,
    opaque: Vec<Opaque>,
}

pub fn generate<'t>(survey: &Survey<'t>) -> Generated<'t> {
    let mut generator = Generator {
        survey,
        names: Names::default(),
        calls: Vec::new(),
        choices: Vec::new(),
        loops: 0,
        opaque: Vec::new(),
    };
    let text = generator.program(survey.root);
    generator.name_dropped_calls();
    let Generator { calls, choices, opaque, .. } = generator;
    let mut files = vec![("helpers.ps1".to_owned(), include_str!("helpers.ps1").to_owned())];
    if calls.iter().any(|&call| survey.role(call) == Some(&Role::Script)) {
        files.push(("script.ps1".to_owned(), include_str!("script.ps1").to_owned()));
    }
    Generated { skeleton: Skeleton { text, files, choices, ..Skeleton::default() }, calls, opaque }
}

impl<'t> Generator<'_, 't> {
    /// All that one process runs.
    fn program(&mut self, script: Node<'t>) -> String {
        let body = self.inline_script(script);
        let mut parts = vec![LOAD_HELPERS.to_owned()];
        parts.extend(self.names.environment().map(|variable| format!("{variable} = {UNKNOWN}")));
        parts.push(body);
        parts.join("; ")
    }

    fn leave_out(&mut self, node: Node, why: &'static str) {
        self.opaque.push(Opaque { span: node.span(), why, bears_on_all: false });
    }

    /// Any call that no part of the generator came to is named, so that none is missed in silence.
    fn name_dropped_calls(&mut self) {
        let kept: HashSet<_> = self.calls.iter().map(|call| call.span()).collect();
        for node in self.survey.root.descendants().filter(|&node| self.survey.is_call(node)) {
            let covers = |opaque: &Opaque| opaque.span.contains(&node.span().start);
            if !kept.contains(&node.span()) && !self.opaque.iter().any(covers) {
                self.leave_out(node, "a call in this place is not followed");
            }
        }
    }

    /// Drops a node, and says so if a program may start within it.
    fn drop_unfollowed(&mut self, node: Node, why: &'static str) {
        let is_foreign = |node| self.survey.role(node) == Some(&Role::Foreign);
        if self.survey.starts_program(node) || node.descendants().any(is_foreign) {
            self.leave_out(node, why);
        }
    }

    /// The parts of a dropped node that must still be evaluated.
    fn effects(&mut self, node: Node<'t>) -> Vec<String> {
        match node.kind() {
            Kind::BlockLiteral => {
                self.drop_unfollowed(node, "this script block is run by code that is not followed");
                Vec::new()
            }
            Kind::Script => Vec::new(),
            Kind::Parentheses | Kind::Subexpression | Kind::Array | Kind::Table | Kind::Method => {
                if node.descendants().any(|inner| self.has_effect(inner)) {
                    return vec![self.value(node)];
                }
                Vec::new()
            }
            _ => self.effects_within(node),
        }
    }

    fn effects_within(&mut self, node: Node<'t>) -> Vec<String> {
        node.children().flat_map(|child| self.effects(child)).collect()
    }

    fn has_effect(&self, node: Node<'t>) -> bool {
        match node.kind() {
            Kind::Command => match self.survey.role(node) {
                Some(Role::Cmdlet(name)) => name == "write-error",
                _ => true,
            },
            Kind::Method => self.method_has_effect(node),
            Kind::Assignment | Kind::Exit | Kind::Throw => true,
            Kind::Unary => expression::step_of(node).is_some(),
            _ => false,
        }
    }

    /// An unknown value in place of `node`.
    fn unknown(&mut self, node: Node<'t>) -> String {
        after(self.effects_within(node), UNKNOWN)
    }

    fn choice(&mut self) -> usize {
        self.choices.push(self.calls.len());
        self.choices.len() - 1
    }
}

/// `value`, once `effects` have been evaluated.
fn after(effects: Vec<String>, value: &str) -> String {
    if effects.is_empty() {
        return value.to_owned();
    }
    format!("(({}, {value})[-1])", effects.join(", "))
}

/// One of the operations of `Get-Value` in `helpers.ps1`. It is called as a method, since a
/// condition that holds a command sets `$?`.
fn helper(operation: &str, operands: &[&str]) -> String {
    format!("($Operate.InvokeReturnAsIs('{operation}', {}, $?))", operands.join(", "))
}

/// `value`, in a form that leaves `$?` as the commands within it set it, even as a statement.
fn passing_status_on(value: &str) -> String {
    format!("(Get-Value Same {value} -Ok $?)")
}
