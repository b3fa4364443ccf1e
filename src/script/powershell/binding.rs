//! The names of variables, and what gives them values: assignments and a function's arguments.

use super::command;
use super::tree::{Kind, Node};

/// The scope and the name of a variable or a function, in lower case. A drive stays in the name.
pub fn scoped(node: Node) -> (&'static str, String) {
    let path = node.detail().to_lowercase();
    let scopes = ["global:", "script:", "local:", "private:"];
    if let Some(scope) = scopes.into_iter().find(|scope| path.starts_with(scope)) {
        return (scope, path[scope.len()..].to_owned());
    }
    let name = path.strip_prefix("using:").or(path.strip_prefix("variable:")).unwrap_or(&path);
    ("", name.to_owned())
}

pub fn name(node: Node) -> String {
    scoped(node).1
}

pub fn is_variable(node: Node, wanted: &str) -> bool {
    node.is(Kind::Variable) && name(node) == wanted
}

/// The variables that the left of an assignment sets.
pub fn targets(left: Node<'_>) -> Vec<Node<'_>> {
    match left.kind() {
        Kind::Variable => vec![left],
        Kind::Cast | Kind::List | Kind::Other => left.children().flat_map(targets).collect(),
        _ => Vec::new(),
    }
}

/// The parameters of a function or a script block.
pub fn parameters(owner: Node<'_>) -> Vec<Node<'_>> {
    let body = owner.child(Kind::Script).unwrap_or(owner);
    body.child(Kind::Parameters).unwrap_or(owner).all(Kind::Parameter).collect()
}

/// The name of a type without its namespace and its arguments, in lower case.
pub fn type_name(node: Node) -> String {
    let name = node.detail().split(['[', '`']).next().unwrap_or_default();
    name.rsplit('.').next().unwrap_or_default().to_lowercase()
}

pub fn has_type(node: Node, wanted: &[&str]) -> bool {
    node.all(Kind::Constraint).any(|constraint| wanted.contains(&type_name(constraint).as_str()))
}

pub fn is_splatted(command: Node) -> bool {
    command.all(Kind::Variable).any(|variable| variable.source().starts_with('@'))
}

/// Each argument of a use of `function`, with the parameter that takes it. A switch is its own value.
pub fn bind<'t>(command: Node<'t>, function: Node<'t>) -> Vec<(Option<Node<'t>>, Node<'t>)> {
    let mut free = parameters(function);
    let is_switch = |parameter: Node| has_type(parameter, &["switch", "switchparameter"]);
    let mut bound = Vec::new();
    let mut unnamed = Vec::new();
    let mut elements = command::elements(command).skip(1).peekable();
    while let Some(element) = elements.next() {
        if !element.is(Kind::Flag) {
            unnamed.push(element);
            continue;
        }
        let written = element.detail().to_lowercase();
        let named =
            |parameter: &Node| parameter.child(Kind::Variable).map(name).unwrap_or_default();
        let exact = free.iter().position(|parameter| named(parameter) == written);
        let found = exact.or_else(|| free.iter().position(|p| named(p).starts_with(&written)));
        let parameter = found.map(|at| free.remove(at));
        let takes_value = parameter.map_or(written.starts_with("error"), |p| !is_switch(p));
        let value = element.first();
        let value = value.or_else(|| elements.next_if(|next| takes_value && !next.is(Kind::Flag)));
        if parameter.is_some() || value.is_some_and(|value| !value.is(Kind::String)) {
            bound.push((parameter, value.unwrap_or(element)));
        }
    }
    let mut free = free.into_iter().filter(|&parameter| !is_switch(parameter));
    for value in unnamed {
        let is_splat = value.is(Kind::Variable) && value.source().starts_with('@');
        bound.push((if is_splat { None } else { free.next() }, value));
    }
    bound.sort_by_key(|(_, value)| value.index);
    bound
}
