//! The skeleton of variables, as they are read and set.

use super::expression::{self, operation, step_of};
use super::{Generator, UNKNOWN, helper, passing_status_on};
use crate::script::powershell::binding::{self, has_type};
use crate::script::powershell::tree::{Kind, Node};

/// Variables that keep their names, since PowerShell gives them their meaning.
const AUTOMATIC: [&str; 8] = [
    "?",
    "_",
    "ErrorActionPreference",
    "false",
    "LASTEXITCODE",
    "null",
    "PSNativeCommandUseErrorActionPreference",
    "true",
];

fn automatic(name: &str) -> Option<&'static str> {
    AUTOMATIC.into_iter().find(|automatic| automatic.eq_ignore_ascii_case(name))
}

impl<'t> Generator<'_, 't> {
    pub(super) fn variable(&mut self, node: Node<'t>) -> String {
        let name = binding::name(node);
        let is_in_block =
            || node.ancestors().any(|n| matches!(n.kind(), Kind::Function | Kind::BlockLiteral));
        match name.as_str() {
            "psitem" => "$_".to_owned(),
            "args" if is_in_block() => "$args".to_owned(),
            _ if automatic(&name).is_some() => self.target(node),
            _ if self.survey.setters(&name).is_empty() => UNKNOWN.to_owned(),
            _ if name.contains(':') && !name.starts_with("env:") => UNKNOWN.to_owned(),
            _ => self.target(node),
        }
    }

    /// A variable as it is set. One on a drive, such as `${C:\file}`, is an ordinary one here.
    pub(super) fn target(&mut self, variable: Node) -> String {
        let (scope, name) = binding::scoped(variable);
        match automatic(&name) {
            Some("?") => "$?".to_owned(),
            Some(automatic) => format!("${scope}{automatic}"),
            None if name.starts_with("env:") => self.names.environment_variable(&name),
            None => format!("${scope}{}", self.names.variable(&name)),
        }
    }

    /// `++` or `--` as a statement.
    pub(super) fn count(&mut self, node: Node<'t>) -> String {
        let step = step_of(node).unwrap_or("0");
        self.store(node.first().unwrap_or(node), true, |_, old| operation("Plus", old, step))
    }

    pub(super) fn assignment(&mut self, node: Node<'t>) -> String {
        let (Some(left), Some(right)) = (node.first(), node.last()) else { return String::new() };
        let is_part = matches!(left.kind(), Kind::Member | Kind::Index);
        let is_preference = binding::is_variable(left, "erroractionpreference");
        if node.detail() == "Equals" && !is_part && !is_preference {
            let targets: Vec<_> =
                binding::targets(left).into_iter().map(|v| self.target(v)).collect();
            let targets = if targets.is_empty() { "$null".to_owned() } else { targets.join(", ") };
            let value = self.statement(right);
            let is_list = has_type(left, &["array"]) || left.source().contains("[]]");
            if has_type(left, &["arraylist", "list"]) {
                return format!("{targets} = [Collections.ArrayList] @({value})");
            }
            // What a loop collects is a list whose length is known, even if its items are not.
            if is_list || matches!(right.kind(), Kind::ForEach | Kind::For) {
                return format!("{targets} = @({value})");
            }
            return format!("{targets} = {}", if value.is_empty() { "$null" } else { &value });
        }
        let operator = node.detail().trim_end_matches("Equals").to_owned();
        self.store(left, expression::sets_status(right), |generator, old| {
            let new = generator.value(right);
            match operator.as_str() {
                "" if is_preference => helper("Preference", &[&new, "$ErrorActionPreference"]),
                "" => new,
                operator => operation(operator, old, &new),
            }
        })
    }

    /// Sets a variable or a part of one to what `new` makes of its old value.
    fn store(
        &mut self,
        place: Node<'t>,
        sets_status: bool,
        new: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        let ending = |value: String| if sets_status { value } else { passing_status_on(&value) };
        if let Some(&variable) = binding::targets(place).first() {
            let old = self.value(variable);
            return format!("{} = {}", self.target(variable), ending(new(self, &old)));
        }
        let [whole, key] = self.part(place);
        let new = new(self, &helper("Part", &[&whole, &key]));
        format!("$null = {}", ending(helper("SetPart", &[&whole, &key, &new])))
    }
}
