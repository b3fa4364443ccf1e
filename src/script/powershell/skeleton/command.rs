//! The skeleton of pipelines and commands.

use super::{Generator, UNKNOWN, expression, helper, member};
use crate::script::powershell::command::{self, Role, has_switch};
use crate::script::powershell::survey;
use crate::script::powershell::tree::{Kind, Node};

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
        // A helper in parentheses would pass `$?` on, where the step's expression sets it.
        if expression::sets_status(inner) && value.starts_with(['(', '@']) {
            return format!("[object]{value}");
        }
        value
    }

    fn redirection_effects(&mut self, node: Node<'t>) -> Vec<String> {
        node.all(Kind::Redirection).flat_map(|to| self.effects(to)).collect()
    }

    /// `name`, with what must be evaluated of the command's words as arguments.
    fn standing_in(&mut self, name: &str, node: Node<'t>) -> String {
        [name.to_owned()].into_iter().chain(self.effects_within(node)).collect::<Vec<_>>().join(" ")
    }

    /// Numbers a call, and gives the expression that names what to start.
    fn call(&mut self, node: Node<'t>, program: &str) -> String {
        self.calls.push(node);
        let start = format!("Get-Program {} {program}", self.calls.len() - 1);
        format!("({}) $Skeleton.Arguments", self.standing_in(&start, node))
    }

    fn command(&mut self, node: Node<'t>, role: &Role<'t>) -> String {
        let operator = if node.detail() == "Dot" { "." } else { "&" };
        match role {
            Role::Program => {
                if hides_programs(node) {
                    self.leave_out(node, "what cmd does with several commands is not followed");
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
    fn runnable(&mut self, block: Node<'t>) -> String {
        let value = self.value(block);
        if block.is(Kind::BlockLiteral) { value } else { helper("Block", &[&value]) }
    }

    fn error_action(&mut self, node: Node<'t>) -> String {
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
        let mut text = format!("{operator} {}", self.names.function(&survey::name(function)));
        let bound = survey::bind(node, function);
        let mut rest = String::new();
        for &(parameter, value) in &bound {
            let value = if value.is(Kind::Flag) { "$true".to_owned() } else { self.value(value) };
            match parameter.and_then(|parameter| parameter.child(Kind::Variable)) {
                Some(name) => {
                    text += &format!(" -{}:{value}", self.names.variable(&survey::name(name)))
                }
                None => rest += &format!(" {value}"),
            }
        }
        if survey::is_splatted(node) {
            for parameter in survey::parameters(function) {
                let Some(name) = parameter.child(Kind::Variable) else { continue };
                if bound.iter().all(|(taken, _)| *taken != Some(parameter)) {
                    text += &format!(" -{}:{UNKNOWN}", self.names.variable(&survey::name(name)));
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

    fn cmdlet(&mut self, node: Node<'t>, name: &str) -> String {
        let arguments: Vec<_> =
            command::elements(node).skip(1).filter(|a| !a.is(Kind::Flag)).collect();
        let is_block = |node: &Node| node.is(Kind::BlockLiteral) || self.survey.holds_block(*node);
        let blocks: Vec<_> = arguments.iter().copied().filter(is_block).collect();
        let has_flag = |name, least| command::flag(node, name, least).is_some();
        let is_elsewhere =
            has_flag("parallel", 3) || has_flag("computername", 3) || has_flag("session", 4);
        let source = node.source().to_lowercase();
        match (name, blocks.as_slice()) {
            ("foreach-object", [_, ..]) if !is_elsewhere => {
                let blocks: Vec<_> = blocks.iter().map(|&block| self.runnable(block)).collect();
                format!("Get-Pass | ForEach-Object {}", blocks.join(" "))
            }
            ("where-object", &[test]) if test.is(Kind::BlockLiteral) => {
                format!("Where-Object {}", self.predicate(test))
            }
            ("invoke-command", &[block]) if !is_elsewhere => {
                let mut text = format!("Invoke-Command {}", self.runnable(block));
                if let Some(given) =
                    command::flag(node, "argumentlist", 1).and_then(command::value_of)
                {
                    text += &format!(" -ArgumentList {}", self.value(given));
                }
                if has_flag("nonewscope", 2) { text + " -NoNewScope" } else { text }
            }
            ("measure-command", &[block]) => format!("Measure-Command {}", self.runnable(block)),
            ("write-error", _) => {
                let message = super::after(self.effects_within(node), "'written'");
                let start = if is_piped_into(node) { "Skip-Output | & { " } else { "" };
                let end = if is_piped_into(node) { " }" } else { "" };
                format!("{start}Write-Error {message}{}{end}", self.error_action(node))
            }
            ("write-output", _) if !is_piped_into(node) && !arguments.is_empty() => {
                let values: Vec<_> = arguments.into_iter().map(|value| self.value(value)).collect();
                let effects = self.redirection_effects(node).into_iter();
                let effects: String = effects.map(|effect| format!("; $null = {effect}")).collect();
                format!("Write-Output $({}{effects})", values.join("; "))
            }
            ("set-strictmode", _) if has_flag("off", 1) => "Set-StrictMode -Off".to_owned(),
            // Later versions also refuse properties, and a skeleton's are not the step's.
            ("set-strictmode", _) => "Set-StrictMode -Version 1".to_owned(),
            ("test-path", _) if source.contains("variable:") && source.contains("lastexitcode") => {
                "Test-Path variable:LASTEXITCODE".to_owned()
            }
            ("wait-process", _) => {
                let values = arguments.into_iter().map(|value| format!(" {}", self.value(value)));
                format!("Wait-Input{}", values.collect::<String>())
            }
            ("new-object", _)
                if let Some(empty) = arguments
                    .first()
                    .and_then(|&made| member::collection(&survey::type_name(made))) =>
            {
                format!("& {{ , {empty} }}")
            }
            ("measure-object", _) => self.standing_in("Measure-Input", node),
            ("write-output" | "tee-object" | "sort-object", _) => {
                self.standing_in("Copy-Input", node)
            }
            _ if command::is_silent(name) && !has_flag("passthru", 4) => {
                self.standing_in("Skip-Output", node)
            }
            _ if is_piped_into(node) => self.standing_in("ConvertTo-Unknown", node),
            _ => self.standing_in("Get-Unknown", node),
        }
    }
}

fn is_piped_into(command: Node) -> bool {
    command.parent().and_then(Node::first) != Some(command)
}

/// Whether it is `cmd /c` with a `&` or a `|`, after which cmd gives only one of the codes.
fn hides_programs(command: Node) -> bool {
    let is_cmd = command.first().is_some_and(|name| command::stem(name.detail()) == "cmd");
    let mut words = command::elements(command).skip(1);
    is_cmd
        && words.any(|word| word.detail().replace("&&", "").replace(">&", "").contains(['&', '|']))
}
