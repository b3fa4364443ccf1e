//! The skeleton of statements and blocks.

use super::expression::{self, Test};
use super::{Generator, UNKNOWN, after, helper};
use crate::script::powershell::binding::{self, has_type, type_name};
use crate::script::powershell::tree::{Kind, Node};
use crate::script::protocol::PASS_LIMIT;

impl<'t> Generator<'_, 't> {
    /// A script whose text follows other text, so that it can have no `param` and no named blocks.
    pub(super) fn inline_script(&mut self, script: Node<'t>) -> String {
        let mut parts = Vec::new();
        for parameter in binding::parameters(script) {
            let Some(variable) = parameter.child(Kind::Variable) else { continue };
            let default = variable.later_siblings().next();
            // A default such as 3 is a count of tries, which must really run out.
            let value = match default {
                Some(count) if count.detail().parse::<u8>().is_ok_and(|count| count > 1) => {
                    self.value(count)
                }
                _ => after(default.map(|d| self.effects(d)).unwrap_or_default(), UNKNOWN),
            };
            parts.push(format!("{} = {value}", self.target(variable)));
        }
        parts.extend(script.all(Kind::NamedBlock).map(|block| self.statements(block)));
        parts.join("; ")
    }

    /// A function or a script block, with its braces.
    pub(super) fn body(&mut self, owner: Node<'t>) -> String {
        let mut text = "{ ".to_owned();
        let parameters = binding::parameters(owner).into_iter();
        let parameters: Vec<_> = parameters.filter_map(|p| self.parameter(p)).collect();
        if !parameters.is_empty() {
            text += &format!("param({}) ", parameters.join(", "));
        }
        let script = owner.child(Kind::Script).unwrap_or(owner);
        let is_named = script.all(Kind::NamedBlock).any(|block| block.detail() != "End");
        for block in script.all(Kind::NamedBlock) {
            let name = match block.detail() {
                "Begin" => "begin",
                "Process" => "process",
                "End" => "end",
                _ => {
                    self.drop_unfollowed(block, "this kind of block is not followed");
                    continue;
                }
            };
            let statements = self.statements(block);
            text += &if is_named { format!("{name} {{ {statements} }} ") } else { statements };
        }
        text + " }"
    }

    fn parameter(&mut self, parameter: Node<'t>) -> Option<String> {
        let variable = parameter.child(Kind::Variable)?;
        let is_given_unseen = parameter.all(Kind::Attribute).any(|attribute| {
            let source = attribute.source().to_lowercase();
            source.contains("valuefrompipeline") || source.starts_with("[alias")
        });
        let default = match variable.later_siblings().next() {
            Some(default) => self.value(default),
            None if is_given_unseen => UNKNOWN.to_owned(),
            None if has_type(parameter, &["int", "int32"]) => "0".to_owned(),
            None if has_type(parameter, &["switch", "bool"]) => "$false".to_owned(),
            None => "$null".to_owned(),
        };
        Some(format!("${} = {default}", self.names.variable(&binding::name(variable))))
    }

    pub(super) fn statements(&mut self, block: Node<'t>) -> String {
        let statements = block.children().map(|statement| self.statement(statement));
        statements.filter(|text| !text.is_empty()).collect::<Vec<_>>().join("; ")
    }

    fn block(&mut self, block: Option<Node<'t>>) -> String {
        format!("{{ {} }}", block.map(|block| self.statements(block)).unwrap_or_default())
    }

    pub(super) fn statement(&mut self, node: Node<'t>) -> String {
        match node.kind() {
            Kind::Pipeline => self.pipeline(node),
            Kind::Expression => self.stage(node),
            Kind::Chain => {
                let operator = if node.detail() == "AndAnd" { " && " } else { " || " };
                node.children().map(|side| self.statement(side)).collect::<Vec<_>>().join(operator)
            }
            Kind::Assignment => self.assignment(node),
            Kind::If => self.branches(node),
            Kind::Switch => self.label(node) + &self.switch(node),
            Kind::ForEach | Kind::For | Kind::While | Kind::DoWhile | Kind::DoUntil => {
                self.label(node) + &self.repetition(node)
            }
            Kind::Try => self.attempt(node),
            Kind::Trap => match self.caught_types(node) {
                Some(types) => format!("trap {types}{}", self.block(node.child(Kind::Block))),
                None => String::new(),
            },
            Kind::Function => {
                let (scope, name) = binding::scoped(node);
                format!("function {scope}{} {}", self.names.function(&name), self.body(node))
            }
            Kind::Throw if node.first().is_none() => "throw".to_owned(),
            Kind::Throw => format!("throw {}", after(self.effects_within(node), "'thrown'")),
            Kind::Exit => format!("exit {}", self.exit_code(node.first())),
            Kind::Return => {
                format!("return {}", node.first().map(|v| self.statement(v)).unwrap_or_default())
            }
            Kind::Break | Kind::Continue => {
                let keyword = if node.is(Kind::Break) { "break" } else { "continue" };
                let label = node.first().and_then(Node::literal);
                format!("{keyword} {}", label.map(|l| self.names.label(&l)).unwrap_or_default())
            }
            Kind::Class => {
                self.drop_unfollowed(node, "the methods of a class are not followed");
                String::new()
            }
            _ => {
                self.drop_unfollowed(node, "this kind of statement is not followed");
                String::new()
            }
        }
    }

    pub(super) fn exit_code(&mut self, code: Option<Node<'t>>) -> String {
        let Some(code) = code else { return String::new() };
        if let Some(variable) = self.survey.never_set(code) {
            // It is really read, since strict mode refuses that.
            return format!("${}", self.names.variable(&binding::name(variable)));
        }
        let value = self.value(code);
        if expression::is_known(code) {
            return value;
        }
        helper("Code", &[&value, &self.choice().to_string()])
    }

    fn label(&mut self, node: Node) -> String {
        let Some(rest) = node.source().strip_prefix(':') else { return String::new() };
        format!(":{} ", self.names.label(rest.split_whitespace().next().unwrap_or_default()))
    }

    fn branches(&mut self, node: Node<'t>) -> String {
        let mut clauses = Vec::new();
        let mut children = node.children();
        while let Some(child) = children.next() {
            if child.is(Kind::Block) {
                clauses.push(format!(" {}", self.block(Some(child))));
                break;
            }
            let block = children.next();
            let condition = self.test(child, Test::once(!self.gives_up(block)));
            clauses.push(format!("if ({condition}) {}", self.block(block)));
        }
        clauses.join(" else")
    }

    /// A branch that only gives up is not taken unless its choice is flipped, which saves runs.
    fn gives_up(&self, block: Option<Node<'t>>) -> bool {
        let Some(block) = block.filter(|&block| !self.survey.starts_program(block)) else {
            return false;
        };
        block.children().any(|statement| {
            matches!(statement.kind(), Kind::Throw | Kind::Exit | Kind::Return | Kind::Continue)
                || self.survey.is_cmdlet(statement.bare(), "write-error")
        })
    }

    fn switch(&mut self, node: Node<'t>) -> String {
        let mut children = node.children();
        let Some(subject) = children.next() else { return String::new() };
        let is_exact = !["Regex", "Wildcard", "File"].iter().any(|f| node.detail().contains(f));
        let mut text = format!("switch ({}) {{", self.value(subject));
        while let Some(pattern) = children.next() {
            if pattern.is(Kind::Block) {
                text += &format!(" default {}", self.block(Some(pattern)));
                continue;
            }
            let body = children.next();
            if pattern.is(Kind::BlockLiteral) {
                text += &format!(" {} {}", self.predicate(pattern), self.block(body));
                continue;
            }
            let value = self.value(pattern);
            if is_exact && expression::is_known(subject) && expression::is_known(pattern) {
                text += &format!(" {value} {}", self.block(body));
                continue;
            }
            let matches = match is_exact {
                true => helper("Compute", &["$_", &value, "{ $A -eq $B }"]),
                false => helper("Match", &["$_", &value, "$false"]),
            };
            let test = self.choose(&matches, Test::once(!self.gives_up(body)));
            // An unknown value must not match every clause at once.
            let statements = body.map(|body| self.statements(body)).unwrap_or_default();
            text += &format!(" {{ {test} }} {{ {statements}; continue }}");
        }
        text + " }"
    }

    /// A script block whose output is tested.
    pub(super) fn predicate(&mut self, literal: Node<'t>) -> String {
        let block = literal.first().and_then(|script| script.child(Kind::NamedBlock));
        match block.map(|block| block.children().collect::<Vec<_>>()).as_deref() {
            Some(&[only]) if only.is(Kind::Pipeline) => {
                format!("{{ {} }}", self.test(only, Test::once(true)))
            }
            _ => {
                let output = format!("(. {})", self.body(literal));
                format!("{{ {} }}", self.choose(&output, Test::once(true)))
            }
        }
    }

    fn repetition(&mut self, node: Node<'t>) -> String {
        let body = node.child(Kind::Block);
        let mut head = node.children().filter(|child| !child.is(Kind::Block));
        match node.kind() {
            Kind::ForEach => {
                let variable = head.next().map(|v| self.target(v)).unwrap_or_default();
                let list = head.last().map(|list| self.value(list)).unwrap_or_default();
                format!(
                    "foreach ({variable} in {}) {}",
                    helper("Items", &[&list]),
                    self.block(body)
                )
            }
            Kind::For => {
                let mut present = node.detail().chars().map(|flag| flag == '1');
                let [start, condition, step] =
                    [(); 3].map(|()| present.next().filter(|&is| is).and_then(|_| head.next()));
                let start = start.map(|start| self.statement(start)).unwrap_or_default();
                // A long count that starts nothing is cut short, since it is no endless retry.
                let is_idle = condition.is_some() && !self.survey.starts_program(node);
                let condition =
                    self.goes_on(condition, true, if is_idle { "IdlePass" } else { "Pass" });
                let step = step.map(|step| self.statement(step)).unwrap_or_default();
                format!("for ({start}; {condition}; {step}) {}", self.block(body))
            }
            Kind::While => {
                format!("while ({}) {}", self.goes_on(head.next(), true, "Pass"), self.block(body))
            }
            kind => {
                let body = self.block(body);
                format!(
                    "do {body} while ({})",
                    self.goes_on(head.next(), kind == Kind::DoWhile, "Pass")
                )
            }
        }
    }

    /// Whether a loop makes another pass, which it does while `condition` is `wanted`.
    fn goes_on(&mut self, condition: Option<Node<'t>>, wanted: bool, counter: &str) -> String {
        self.loops += 1;
        let pass = helper(counter, &[&self.loops.to_string(), &PASS_LIMIT.to_string()]);
        let Some(condition) = condition else { return pass };
        let test = self.test(condition, Test::in_loop(wanted));
        format!("{}{test} -and {pass}", if wanted { "" } else { "-not " })
    }

    fn attempt(&mut self, node: Node<'t>) -> String {
        let mut blocks = node.all(Kind::Block);
        let mut text = format!("try {}", self.block(blocks.next()));
        let mut catches_all = false;
        for catch in node.all(Kind::Catch) {
            if catches_all {
                self.drop_unfollowed(catch, "an earlier `catch` is taken to catch every error");
            } else if let Some(types) = self.caught_types(catch) {
                catches_all = types.is_empty();
                text += &format!(" catch {types}{}", self.block(catch.child(Kind::Block)));
            }
        }
        format!("{text} finally {}", self.block(blocks.next()))
    }

    /// The types of a `catch` or a `trap`, or `None` if a skeleton raises none of them.
    fn caught_types(&mut self, handler: Node<'t>) -> Option<&'static str> {
        let is_thrown = |name: String| {
            let mut throws = self.survey.root.descendants().filter(|node| node.is(Kind::Throw));
            throws.any(|throw| throw.source().to_lowercase().contains(&name))
        };
        let general = ["exception", "systemexception", "runtimeexception"];
        let mut types = handler.all(Kind::Constraint).map(type_name).peekable();
        if types.peek().is_none() || has_type(handler, &general) || types.any(is_thrown) {
            return Some("");
        }
        if has_type(handler, &["nativecommandexitexception"]) {
            return Some("[Management.Automation.NativeCommandExitException] ");
        }
        if has_type(handler, &["commandnotfoundexception"]) {
            return Some("[Management.Automation.CommandNotFoundException] ");
        }
        self.drop_unfollowed(handler, "no call raises an error of this type");
        None
    }
}
