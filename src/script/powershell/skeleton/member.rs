//! The skeleton of properties, indices and methods. Only a fixed few reach .NET.

use super::expression::Test;
use super::{Generator, UNKNOWN, after, helper};
use crate::script::powershell::binding::{self, type_name};
use crate::script::powershell::tree::{Kind, Node};

/// The type of a static member or else nothing, and the member's name, in lower case.
fn signature(node: Node) -> (String, String) {
    let owner = node.first().filter(|owner| owner.is(Kind::Type)).map(type_name);
    let name = node.children().nth(1).and_then(Node::literal);
    (owner.unwrap_or_default(), name.unwrap_or_default())
}

/// An empty collection, if the type is one that steps gather failures in.
pub fn collection(type_name: &str) -> Option<&'static str> {
    match type_name {
        "arraylist" | "list" | "hashset" => Some("([Collections.ArrayList]::new())"),
        "hashtable" | "dictionary" => Some("(@{})"),
        _ => None,
    }
}

impl<'t> Generator<'_, 't> {
    /// What `$a.b` or `$a[b]` reads from, and its key.
    pub(super) fn part(&mut self, node: Node<'t>) -> [String; 2] {
        let mut children = node.children();
        [(); 2].map(|()| children.next().map_or(UNKNOWN.to_owned(), |child| self.value(child)))
    }

    pub(super) fn member(&mut self, node: Node<'t>) -> String {
        let (owner, name) = signature(node);
        if owner == "actionpreference" {
            return self.names.string(&name);
        }
        if owner == "string" && name == "empty" {
            return "''".to_owned();
        }
        let [whole, key] = self.part(node);
        if whole == UNKNOWN && !key.starts_with(['(', '$']) {
            return whole;
        }
        helper("Part", &[&whole, &key])
    }

    /// The operand of `[string]::IsNullOrEmpty` and its kin.
    pub(super) fn tested_for_emptiness(&self, node: Node<'t>) -> Option<Node<'t>> {
        let (owner, name) = signature(node);
        let is_test = node.is(Kind::Method) && owner == "string" && name.starts_with("isnullor");
        node.children().nth(2).filter(|_| is_test)
    }

    pub(super) fn method_has_effect(&self, node: Node<'t>) -> bool {
        let (_, name) = signature(node);
        let acts = ["add", "exit", "invoke", "setshouldexit", "start", "waitforexit"];
        // A method of what a failed call printed raises an error.
        let value = node.first().and_then(|owner| self.survey.only_value(owner));
        acts.contains(&name.as_str())
            || value.is_some_and(|value| self.survey.starts_program(value))
    }

    pub(super) fn method(&mut self, node: Node<'t>) -> String {
        let Some(receiver) = node.first() else { return UNKNOWN.to_owned() };
        let arguments: Vec<_> = node.children().skip(2).collect();
        let (owner, name) = signature(node);
        match (owner.as_str(), name.as_str(), arguments.as_slice()) {
            ("environment", "exit", &[code]) => {
                format!("([Environment]::Exit({}))", self.exit_code(Some(code)))
            }
            ("", "setshouldexit", &[code]) => {
                format!("($host.SetShouldExit({}))", self.exit_code(Some(code)))
            }
            ("", "throwterminatingerror", _) => {
                format!("$(throw {})", after(self.effects_within(node), "'thrown'"))
            }
            _ if self.tested_for_emptiness(node).is_some() => self.test(node, Test::once(false)),
            ("math", "max" | "min", &[a, b]) => {
                let pick = if name == "max" { "Max" } else { "Min" };
                let compute = format!("{{ [Math]::{pick}([long] $A, [long] $B) }}");
                helper("Compute", &[&self.value(a), &self.value(b), &compute])
            }
            ("math", "abs", &[a]) => {
                helper("Compute", &[&self.value(a), "0", "{ [Math]::Abs([long] $A) }"])
            }
            (owner, "new", []) if let Some(empty) = collection(owner) => empty.to_owned(),
            ("process" | "", "start" | "invokescript" | "shellexecute", _) => {
                if owner == "process" || receiver.source().to_lowercase().contains('p') {
                    self.leave_out(node, "a process that .NET starts is not followed");
                }
                self.unknown(node)
            }
            ("", "invoke" | "invokereturnasis", _)
                if receiver.bare().is(Kind::BlockLiteral) || self.survey.holds_block(receiver) =>
            {
                let block = helper("Block", &[&self.value(receiver)]);
                let arguments: Vec<_> = arguments.iter().map(|&a| self.value(a)).collect();
                format!("({block}.Invoke({}))", arguments.join(", "))
            }
            ("", "where", &[test]) if test.is(Kind::BlockLiteral) => {
                let items = self.value(receiver);
                helper("List", &[&format!("@({items} | Where-Object {})", self.predicate(test))])
            }
            ("", "foreach", &[body]) if body.is(Kind::BlockLiteral) => {
                format!(
                    "@({} | Get-Pass | ForEach-Object {})",
                    self.value(receiver),
                    self.body(body)
                )
            }
            ("", "getnewclosure", []) => self.value(receiver),
            ("", "getenumerator", []) => helper("Pairs", &[&self.value(receiver)]),
            ("", "waitforexit", []) => {
                format!("$($null = {})", helper("Wait", &[&self.value(receiver)]))
            }
            ("", "waitforexit", _) => helper("Wait", &[&self.value(receiver)]),
            ("", "add", [_] | [_, _]) => {
                let operands = [receiver].into_iter().chain(arguments);
                let operands: Vec<_> = operands.map(|operand| self.value(operand)).collect();
                format!("$($null = {})", helper("Append", &[&operands.join(", ")]))
            }
            ("console", ..) => format!("$($null = {})", self.unknown(node)),
            ("", ..) if !binding::is_variable(receiver, "_") => self.other_method(node, receiver),
            _ => self.unknown(node),
        }
    }

    /// It gives an unknown value, but raises an error on null as any method does.
    fn other_method(&mut self, node: Node<'t>, receiver: Node<'t>) -> String {
        let is_console = receiver.source().to_lowercase().contains("console]");
        let is_null_safe = node.source().contains("?.");
        let value = self.value(receiver);
        let mut effects = Vec::new();
        if value != UNKNOWN {
            effects.push(if is_null_safe { value } else { format!("({value}).GetType()") });
        }
        effects.extend(receiver.later_siblings().flat_map(|argument| self.effects(argument)));
        let result = after(effects, UNKNOWN);
        if is_console { format!("$($null = {result})") } else { result }
    }
}
