//! What must be known of a whole step before any part of it is read: its functions, its
//! variables, and the role of each command.

use std::collections::{HashMap, HashSet};

use super::binding::{bind, has_type, is_splatted, name, targets};
use super::command::{self, LISTS, Role, Surroundings};
use super::tree::{Kind, Node};
use crate::script::Goal;

pub struct Survey<'t> {
    pub root: Node<'t>,
    pub surroundings: Surroundings,
    /// For each variable, the assignments, parameters and loops that set it.
    setters: HashMap<String, Vec<Node<'t>>>,
    /// For each variable, every place that names it.
    mentions: HashMap<String, Vec<Node<'t>>>,
    functions: HashMap<String, Node<'t>>,
    /// The variables that may hold a script block.
    blocks: HashSet<String>,
    roles: HashMap<usize, Role<'t>>,
    /// For each function, the commands that call it.
    uses: HashMap<usize, Vec<Node<'t>>>,
    /// The indices of the commands that may start a program, in order.
    starts: Vec<usize>,
    traps: Vec<Node<'t>>,
}

impl<'t> Survey<'t> {
    pub fn new(root: Node<'t>, goal: Goal) -> Self {
        let mut survey = Self {
            root,
            surroundings: Surroundings::Alone,
            setters: HashMap::new(),
            mentions: HashMap::new(),
            functions: HashMap::new(),
            blocks: HashSet::new(),
            roles: HashMap::new(),
            uses: HashMap::new(),
            starts: Vec::new(),
            traps: Vec::new(),
        };
        root.descendants().for_each(|node| survey.note(node));
        let commands = || root.descendants().filter(|node| node.is(Kind::Command));
        commands().for_each(|command| survey.note_blocks_passed(command));
        for command in commands() {
            let role = survey.classify(command, goal);
            if let Role::Function(function) = role {
                survey.uses.entry(function.index).or_default().push(command);
            }
            if role.is_call() {
                survey.starts.push(command.index);
            }
            survey.roles.insert(command.index, role);
        }
        survey.note_starting_functions();
        survey
    }

    fn note(&mut self, node: Node<'t>) {
        let set = match node.kind() {
            Kind::Assignment => node.first().map(targets).unwrap_or_default(),
            Kind::Parameter | Kind::ForEach => node.child(Kind::Variable).into_iter().collect(),
            Kind::Unary if node.detail().ends_with("PlusPlus") => {
                node.all(Kind::Variable).collect()
            }
            Kind::Variable => return self.mentions.entry(name(node)).or_default().push(node),
            Kind::Trap => return self.traps.push(node),
            Kind::Function => {
                self.functions.insert(name(node), node);
                return;
            }
            Kind::Command => {
                let name = node.first().and_then(Node::literal).unwrap_or_default();
                if node.detail() == "Dot" || ["import-module", "ipmo"].contains(&name.as_str()) {
                    self.surroundings = Surroundings::Imports;
                }
                return;
            }
            _ => return,
        };
        let is_block = |value: Node| value.bare().is(Kind::BlockLiteral);
        let holds_block = has_type(node, &["scriptblock"])
            || node.last().is_some_and(is_block)
            || (node.is(Kind::ForEach) && self.lists_blocks(node));
        for variable in set {
            self.setters.entry(name(variable)).or_default().push(node);
            if holds_block {
                self.blocks.insert(name(variable));
            }
        }
    }

    fn lists_blocks(&self, foreach: Node<'t>) -> bool {
        let Some(list) = foreach.child(Kind::Pipeline) else { return false };
        let list = self.only_value(list.bare()).unwrap_or(list);
        let is_item = |node: Node| node.ancestors().all(|above| !above.is(Kind::Command));
        list.descendants().any(|node| node.is(Kind::BlockLiteral) && is_item(node))
    }

    fn note_blocks_passed(&mut self, command: Node<'t>) {
        let Some(function) = self.function_called(command) else { return };
        for (parameter, value) in bind(command, function) {
            if value.bare().is(Kind::BlockLiteral) {
                let variable = parameter.and_then(|parameter| parameter.child(Kind::Variable));
                self.blocks.insert(variable.map_or("args".to_owned(), name));
            }
        }
    }

    /// A use of a function that starts a program starts one too.
    fn note_starting_functions(&mut self) {
        let mut pending: Vec<_> = self.root.descendants().filter(|&n| self.is_call(n)).collect();
        let mut seen = HashSet::new();
        while let Some(command) = pending.pop() {
            let Some(function) = command.ancestors().find(|n| n.is(Kind::Function)) else {
                continue;
            };
            if seen.insert(function.index) {
                let uses = self.uses(function).to_vec();
                self.starts.extend(uses.iter().map(|command| command.index));
                pending.extend(uses);
            }
        }
        self.starts.sort_unstable();
    }

    fn function_called(&self, command: Node<'t>) -> Option<Node<'t>> {
        self.functions.get(&command.first()?.literal()?).copied()
    }

    /// Whether `stage` is a `Select-Object` that stops its pipeline once it has enough.
    pub fn stops_pipeline(&self, stage: Node<'t>) -> bool {
        let has = |name, least| command::flag(stage, name, least).is_some();
        matches!(self.role(stage), Some(Role::Cmdlet(name)) if name == "select-object")
            && (has("first", 1) || has("index", 3))
            && !(has("wait", 1) || has("last", 1))
    }

    fn classify(&self, command: Node<'t>, goal: Goal) -> Role<'t> {
        if let Some(function) = self.function_called(command) {
            return Role::Function(function);
        }
        let Some(head) = command.first().map(Node::bare) else { return Role::Foreign };
        if !head.is(Kind::String) {
            return self.classify_computed(head);
        }
        // A pipe that may run on either system gets the reading that loses more.
        let is_piped_into = command.parent().and_then(Node::first) != Some(command);
        if !goal.windows_only && is_piped_into && LISTS.unix_programs.has(head.detail()) {
            return Role::Program;
        }
        let last = command::elements(command).last().filter(|&last| last != head);
        let code = last.and_then(|last| last.child(Kind::Script));
        match (command::stem(head.detail()).as_str(), code) {
            ("iex" | "invoke-expression", Some(code)) if !starts_with_expansion(code) => {
                return Role::Evaluate(code);
            }
            ("pwsh" | "powershell", Some(code)) => {
                return Role::Shell(code);
            }
            _ => {}
        }
        match Role::of_name(head.detail(), self.surroundings) {
            Role::Program if command.child(Kind::BlockLiteral).is_some() => Role::Foreign,
            Role::StartProcess if is_splatted(command) || command::started(command).is_none() => {
                Role::Foreign
            }
            role => role,
        }
    }

    fn classify_computed(&self, head: Node<'t>) -> Role<'t> {
        let holder = if head.is(Kind::Index) { head.first().unwrap_or(head) } else { head };
        if head.is(Kind::BlockLiteral) || self.holds_block(holder) {
            return Role::Block;
        }
        let value = self.only_value(head).unwrap_or(head);
        let source = value.source().to_lowercase();
        if source.contains("scriptblock]") {
            return Role::Foreign;
        }
        let is_dot_sourced = head.ancestors().find(|n| n.is(Kind::Command)).map(Node::detail);
        if source.contains(".ps1") || is_dot_sourced == Some("Dot") {
            return Role::Script;
        }
        Role::Program
    }

    pub fn holds_block(&self, node: Node) -> bool {
        node.is(Kind::Variable) && self.blocks.contains(&name(node))
    }

    pub fn role(&self, node: Node) -> Option<&Role<'t>> {
        self.roles.get(&node.index)
    }

    pub fn is_call(&self, node: Node) -> bool {
        self.role(node).is_some_and(Role::is_call)
    }

    pub fn is_cmdlet(&self, node: Node, wanted: &str) -> bool {
        matches!(self.role(node), Some(Role::Cmdlet(name)) if name == wanted)
    }

    /// Whether a program starts within it, also by way of a function.
    pub fn starts_program(&self, node: Node) -> bool {
        let first = self.starts.partition_point(|&index| index < node.index);
        self.starts.get(first).is_some_and(|&index| index < node.end())
    }

    /// The innermost `trap` whose list of statements holds a node.
    pub fn trap_around(&self, node: Node) -> Option<Node<'t>> {
        let covers = |trap: &Node| trap.parent().is_some_and(|list| list.holds(node));
        self.traps.iter().copied().filter(covers).max_by_key(|trap| trap.ancestors().count())
    }

    pub fn uses(&self, function: Node) -> &[Node<'t>] {
        self.uses.get(&function.index).map_or(&[], Vec::as_slice)
    }

    pub fn setters(&self, variable: &str) -> &[Node<'t>] {
        self.setters.get(variable).map_or(&[], Vec::as_slice)
    }

    pub fn mentions(&self, variable: &str) -> &[Node<'t>] {
        self.mentions.get(variable).map_or(&[], Vec::as_slice)
    }

    /// What a variable is set to, if that happens in one place only.
    pub fn only_value(&self, variable: Node) -> Option<Node<'t>> {
        match self.setters(&name(variable)) {
            [only] if variable.is(Kind::Variable) && only.is(Kind::Assignment) => {
                only.last().map(Node::bare)
            }
            _ => None,
        }
    }

    /// The variable in `$x` or `$x.ExitCode`, if nothing can have set it.
    pub fn never_set(&self, value: Node<'t>) -> Option<Node<'t>> {
        let value = value.bare();
        let variable = if value.is(Kind::Member) { value.first()? } else { value };
        let name = name(variable);
        let automatic = ["?", "_", "args", "error", "false", "lastexitcode", "psitem", "true"];
        let is_unset = variable.is(Kind::Variable)
            && self.surroundings == Surroundings::Alone
            && self.setters(&name).is_empty()
            && !name.contains(':')
            && !automatic.contains(&name.as_str())
            // As in `-OutVariable name`.
            && !self.root.descendants().any(|node| node.literal().as_ref() == Some(&name));
        is_unset.then_some(variable)
    }
}

/// `"$command"` is code that is only known when it runs.
fn starts_with_expansion(code: Node) -> bool {
    code.parent().is_some_and(|text| text.is(Kind::Expandable) && text.detail().starts_with('$'))
}
