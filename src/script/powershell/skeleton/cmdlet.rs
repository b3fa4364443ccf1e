//! The skeleton of cmdlets. A few are kept for their control flow, and helpers stand for the rest.

use super::command::is_piped_into;
use super::{Generator, UNKNOWN, after, member};
use crate::script::powershell::binding;
use crate::script::powershell::command::{self, LISTS, abbreviates};
use crate::script::powershell::tree::{Kind, Node};

impl<'t> Generator<'_, 't> {
    pub(super) fn cmdlet(&mut self, node: Node<'t>, name: &str) -> String {
        self.running_blocks(node, name)
            .or_else(|| self.with_meaning(node, name))
            .unwrap_or_else(|| self.dropped(node, name))
    }

    /// A cmdlet that runs script blocks in this shell.
    fn running_blocks(&mut self, node: Node<'t>, name: &str) -> Option<String> {
        let has_flag = |name, least| command::flag(node, name, least).is_some();
        if has_flag("parallel", 3) || has_flag("computername", 3) || has_flag("session", 4) {
            return None;
        }
        let is_block = |node: &Node| node.is(Kind::BlockLiteral) || self.survey.holds_block(*node);
        let blocks: Vec<_> = node.children().filter(is_block).collect();
        Some(match (name, blocks.as_slice()) {
            ("foreach-object", [_, ..]) => {
                let mut text = "Get-Pass | ForEach-Object".to_owned();
                for element in node.children() {
                    let names = [("begin", " -Begin"), ("process", " -Process"), ("end", " -End")];
                    if let Some((_, flag)) =
                        names.iter().find(|name| abbreviates(element, name.0, 2))
                    {
                        text += flag;
                    } else if blocks.contains(&element) {
                        text += &format!(" {}", self.runnable(element));
                    }
                }
                text
            }
            ("where-object", &[test]) if test.is(Kind::BlockLiteral) => {
                format!("Where-Object {}", self.predicate(test))
            }
            ("invoke-command", &[block]) => {
                let mut text = format!("Invoke-Command {}", self.runnable(block));
                if let Some(given) =
                    command::flag(node, "argumentlist", 1).and_then(command::value_of)
                {
                    text += &format!(" -ArgumentList {}", self.value(given));
                }
                if has_flag("nonewscope", 2) { text + " -NoNewScope" } else { text }
            }
            ("measure-command", &[block]) => format!("Measure-Command {}", self.runnable(block)),
            _ => return None,
        })
    }

    /// A cmdlet that bears on errors, or whose output is known.
    fn with_meaning(&mut self, node: Node<'t>, name: &str) -> Option<String> {
        let arguments = command::elements(node).skip(1).filter(|word| !word.is(Kind::Flag));
        let arguments: Vec<_> = arguments.collect();
        Some(match name {
            "write-error" => {
                let message = after(self.effects_within(node), "'written'");
                let text = format!("Write-Error {message}{}", self.error_action(node));
                if is_piped_into(node) { format!("& {{ {text} }}") } else { text }
            }
            "write-output" if !is_piped_into(node) => {
                let mut values: Vec<_> =
                    arguments.into_iter().map(|word| self.value(word)).collect();
                let effects = self.redirection_effects(node).into_iter();
                values.extend(effects.map(|effect| format!("$null = {effect}")));
                format!("Write-Output @({})", values.join("; "))
            }
            "set-strictmode" if command::flag(node, "off", 1).is_some() => {
                "Set-StrictMode -Off".to_owned()
            }
            // Later versions also refuse properties, and a skeleton's are not the step's.
            "set-strictmode" => "Set-StrictMode -Version 1".to_owned(),
            "select-object" if self.survey.stops_pipeline(node) => {
                format!("Select-Object -First {}", after(self.effects_within(node), "1"))
            }
            "test-path" => self.variable_exists(*arguments.first()?)?,
            "wait-process" => {
                let values = arguments.into_iter().map(|word| format!(" {}", self.value(word)));
                format!("Wait-Input{}", values.collect::<String>())
            }
            "new-object" => {
                format!(
                    "& {{ , {} }}",
                    member::collection(&binding::type_name(*arguments.first()?))?
                )
            }
            _ => return None,
        })
    }

    /// `Test-Path variable:name`. A caller may have set any variable of the step's own.
    fn variable_exists(&mut self, path: Node<'t>) -> Option<String> {
        let path = path.literal()?;
        let name = path.strip_prefix("variable:")?.rsplit([':', '\\', '/']).next()?;
        if name == "lastexitcode" {
            return Some("Test-Path variable:LASTEXITCODE".to_owned());
        }
        let name = self.names.variable(name);
        let unset = format!("($global:{name} = {UNKNOWN})");
        Some(format!("& {{ if (Test-Path variable:{name}) {{ $true }} else {{ {unset} }} }}"))
    }

    fn dropped(&mut self, node: Node<'t>, name: &str) -> String {
        let is_silent = command::is_silent(name) && command::flag(node, "passthru", 4).is_none();
        let helper = match name {
            "measure-object" => "Measure-Input",
            "write-output" | "tee-object" | "sort-object" => "Copy-Input",
            _ if is_silent => "Skip-Output",
            _ if is_piped_into(node) => "ConvertTo-Unknown",
            _ => "Get-Unknown",
        };
        let text = self.standing_in(helper, node);
        let first = command::elements(node).skip(1).find(|word| !word.is(Kind::Flag));
        let is_output = |word: &Node| {
            self.survey.only_value(*word).is_some_and(|value| self.survey.starts_program(value))
        };
        match first.filter(is_output).filter(|_| LISTS.refuse_null.has(name)) {
            Some(variable) => format!("{text} ({}.GetType())", self.value(variable)),
            None => text,
        }
    }
}
