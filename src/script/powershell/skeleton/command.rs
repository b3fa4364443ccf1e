//! The skeleton of pipelines and commands.

use super::{Generator, UNKNOWN, expression, helper};
use crate::script::powershell::binding;
use crate::script::powershell::command::{self, Role, has_switch};
use crate::script::powershell::tree::{Kind, Node};
use crate::script::protocol::PASS_LIMIT;

impl<'t> Generator<'_, 't> {
    pub(super) fn pipeline(&mut self, node: Node<'t>) -> String {
        if node.detail() == "True" {
            self.drop_unfollowed(node, "a background job is not followed");
            return "Get-Unknown".to_owned();
        }
        node.children().map(|stage| self.stage(stage)).collect::<Vec<_>>().join(" | ")
    }

    pub(super) fn stage(&mut self, node: Node<'t>) -> String {
        let text = match self.survey.role(node) {
            Some(role) => self.command(node, role),
            None => self.expression_stage(node),
        };
        let redirects = |stream| node.all(Kind::Redirection).any(|to| to.detail() == stream);
        if redirects("Output") || redirects("All") { text + " >$null" } else { text }
    }

    fn expression_stage(&mut self, node: Node<'t>) -> String {
        let Some(inner) = node.first() else { return "$null".to_owned() };
        let is_alone = node.parent().is_none_or(|p| !p.is(Kind::Pipeline) || p.bare() == inner);
        let above = node.ancestors().find(|above| !above.is(Kind::Pipeline));
        let is_statement = above.is_some_and(|above| {
            matches!(above.kind(), Kind::Block | Kind::NamedBlock | Kind::For)
        });
        if expression::step_of(inner).is_some() && is_alone && is_statement && node.bare() == inner
        {
            return self.count(inner);
        }
        let value = self.value(inner);
        let mut effects = self.redirection_effects(node);
        if !effects.is_empty() {
            effects.insert(0, value);
            return format!("({})[0]", effects.join(", "));
        }
        if value.starts_with("$($null") {
            return format!("[void]{value}");
        }
        // Brackets would pass `$?` on, where the step's expression sets it.
        if expression::sets_status(inner) && value.starts_with(['@', '$']) && value.ends_with(')') {
            return format!("[object]{value}");
        }
        value
    }

    pub(super) fn redirection_effects(&mut self, node: Node<'t>) -> Vec<String> {
        node.all(Kind::Redirection).flat_map(|to| self.effects(to)).collect()
    }

    /// `name`, with what must be evaluated of the command's words as arguments.
    pub(super) fn standing_in(&mut self, name: &str, node: Node<'t>) -> String {
        [name.to_owned()].into_iter().chain(self.effects_within(node)).collect::<Vec<_>>().join(" ")
    }

    /// Numbers a call, and gives the expression that names what to start.
    fn call(&mut self, node: Node<'t>, program: &str) -> String {
        self.calls.push(node);
        let is_cut_short = node.later_siblings().any(|stage| self.survey.stops_pipeline(stage));
        let helper = if is_cut_short { "Get-PrintingProgram" } else { "Get-Program" };
        let start = format!("{helper} {} {program}", self.calls.len() - 1);
        format!("({}) $Skeleton.Arguments", self.standing_in(&start, node))
    }

    fn command(&mut self, node: Node<'t>, role: &Role<'t>) -> String {
        let operator = if node.detail() == "Dot" { "." } else { "&" };
        match role {
            Role::Program => {
                if hides_programs(node) {
                    self.leave_out(
                        node,
                        "the commands that this gives to another shell are not followed",
                    );
                }
                format!("& {}", self.call(node, "exitwith"))
            }
            Role::Script => format!("{operator} {}", self.call(node, "./script.ps1")),
            Role::StartProcess => {
                let mut text = format!("Start-Process {}", self.call(node, "exitwith"));
                let shares_window =
                    has_switch(node, "nonewwindow", 2) || has_switch(node, "nnw", 3);
                text += if shares_window { " -NoNewWindow" } else { " @Hidden" };
                for (name, switch) in [("wait", " -Wait"), ("passthru", " -PassThru")] {
                    if has_switch(node, name, 3) {
                        text += switch;
                    }
                }
                text + &self.error_action(node)
            }
            Role::Shell(code) => {
                let code = self.program(*code).replace('\'', "''");
                format!("& $env:EXITPROOF_SHELL -NoProfile -NonInteractive -Command '{code}'")
            }
            Role::Evaluate(code) => {
                // A substitution in the string is in the code as well, and is followed there.
                format!("Invoke-Expression ' {}'", self.inline_script(*code).replace('\'', "''"))
            }
            Role::Function(function) => self.function_use(node, *function, operator),
            Role::Block => {
                let mut elements = command::elements(node);
                let block = elements.next().map(|block| self.runnable(block)).unwrap_or_default();
                let arguments = elements.map(|argument| format!(" {}", self.value(argument)));
                format!("{operator} {block}{}", arguments.collect::<String>())
            }
            Role::Cmdlet(name) => self.cmdlet(node, name),
            Role::Foreign => {
                let known = self.opaque.len();
                let text = self.standing_in("Get-Opaque", node);
                if self.opaque.len() == known {
                    self.leave_out(
                        node,
                        "this may start a program, by code that the step does not show",
                    );
                }
                text
            }
            Role::Keyword => self.standing_in("./missing", node),
            Role::Constant(code) => format!("exitwith {code}"),
        }
    }

    /// A script block to run. A variable that holds anything else is never run.
    pub(super) fn runnable(&mut self, block: Node<'t>) -> String {
        let value = self.value(block);
        if block.is(Kind::BlockLiteral) {
            return value;
        }
        let names_program = |setter: &Node| {
            let value = setter.last().map(Node::bare).filter(|_| setter.is(Kind::Assignment));
            value.is_some_and(|value| matches!(value.kind(), Kind::String | Kind::Expandable))
        };
        if self.survey.setters(&binding::name(block)).iter().any(names_program) {
            self.leave_out(block, "this holds a script block at times, and a program at others");
        }
        helper("Block", &[&value])
    }

    pub(super) fn error_action(&mut self, node: Node<'t>) -> String {
        let Some(action) = command::error_action(node) else { return String::new() };
        let written = action.source().to_lowercase();
        let action = match action.kind() {
            Kind::Variable => {
                helper("Preference", &[&self.value(action), "$ErrorActionPreference"])
            }
            _ if written.contains("stop") || written == "1" => "Stop".to_owned(),
            _ if written.contains("silent") || written.contains("ignore") || written == "0" => {
                "SilentlyContinue".to_owned()
            }
            _ => "Continue".to_owned(),
        };
        format!(" -ErrorAction {action}")
    }

    fn function_use(&mut self, node: Node<'t>, function: Node<'t>, operator: &str) -> String {
        let name = self.names.function(&binding::name(function));
        // Every recursion has a use of a function that is defined no earlier than its user.
        let user = node.ancestors().find(|above| above.is(Kind::Function));
        let mut text = match user.is_some_and(|user| user.index <= function.index) {
            true => format!("{operator} (Step-Recursion {name} {PASS_LIMIT})"),
            false => format!("{operator} {name}"),
        };
        let bound = binding::bind(node, function);
        let mut rest = String::new();
        for &(parameter, value) in &bound {
            let value = if value.is(Kind::Flag) { "$true".to_owned() } else { self.value(value) };
            match parameter.and_then(|parameter| parameter.child(Kind::Variable)) {
                Some(name) => {
                    text += &format!(" -{}:{value}", self.names.variable(&binding::name(name)))
                }
                None => rest += &format!(" {value}"),
            }
        }
        if binding::is_splatted(node) {
            for parameter in binding::parameters(function) {
                let Some(name) = parameter.child(Kind::Variable) else { continue };
                if bound.iter().all(|(taken, _)| *taken != Some(parameter)) {
                    text += &format!(" -{}:{UNKNOWN}", self.names.variable(&binding::name(name)));
                }
            }
        }
        text += &rest;
        match self.error_action(node).strip_prefix(" -ErrorAction ") {
            Some(action) if !action.starts_with('(') => {
                let input = if is_piped_into(node) { "$input | " } else { "" };
                format!("& {{ $ErrorActionPreference = '{action}'; {input}{text} }}")
            }
            _ => text,
        }
    }
}

pub fn is_piped_into(command: Node) -> bool {
    command.parent().and_then(Node::first) != Some(command)
}

/// Whether it gives another shell several commands in one word, so that only one code comes back.
fn hides_programs(command: Node) -> bool {
    let shells = ["bash", "cmd", "powershell", "pwsh", "sh"];
    let is_shell =
        command.first().is_some_and(|name| shells.contains(&&*command::stem(name.detail())));
    let has_several = |word: Node| {
        let is_text = matches!(word.kind(), Kind::String | Kind::Expandable);
        is_text
            && word
                .detail()
                .replace("&&", "")
                .replace(">&", "")
                .trim()
                .contains(['&', '|', ';', '\n'])
    };
    is_shell && command::elements(command).skip(1).any(has_several)
}
