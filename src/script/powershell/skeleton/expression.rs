//! The skeleton of values and tests. Each is a literal, a variable, or in parentheses.

use super::{Generator, UNKNOWN, helper, passing_status_on};
use crate::script::powershell::binding::{self, type_name};
use crate::script::powershell::tree::{Kind, Node};
use crate::script::protocol::PASS_LIMIT;

/// How the choices within a test answer.
#[derive(Clone, Copy)]
pub struct Test {
    /// The answer unless the choice is flipped.
    usual: bool,
    operation: &'static str,
}

impl Test {
    pub fn once(usual: bool) -> Self {
        Self { usual, operation: "Test" }
    }

    pub fn in_loop(usual: bool) -> Self {
        Self { usual, operation: "TestInLoop" }
    }

    fn negated(self) -> Self {
        Self { usual: !self.usual, ..self }
    }
}

/// The operators that give the same answer for tokens as for the step's own strings.
fn exact_operator(name: &str) -> Option<&'static str> {
    Some(match name {
        "Ieq" | "Ceq" => "-eq",
        "Ine" | "Cne" => "-ne",
        "Igt" | "Cgt" => "-gt",
        "Ige" | "Cge" => "-ge",
        "Ilt" | "Clt" => "-lt",
        "Ile" | "Cle" => "-le",
        "Iin" | "Cin" => "-in",
        "Inotin" | "Cnotin" => "-notin",
        "Icontains" | "Ccontains" => "-contains",
        "Inotcontains" | "Cnotcontains" => "-notcontains",
        "Band" => "-band",
        "Bor" => "-bor",
        "Bxor" => "-bxor",
        "Minus" => "-",
        "Divide" => "/",
        "Rem" | "Remainder" => "%",
        _ => return None,
    })
}

fn logical_operator(node: Node) -> Option<&'static str> {
    match node.detail() {
        "And" if node.is(Kind::Binary) => Some("-and"),
        "Or" if node.is(Kind::Binary) => Some("-or"),
        "Xor" if node.is(Kind::Binary) => Some("-xor"),
        _ => None,
    }
}

fn is_negation(node: Node) -> bool {
    node.is(Kind::Unary) && matches!(node.detail(), "Not" | "Exclaim")
}

/// What `++` or `--` adds.
pub fn step_of(node: Node) -> Option<&'static str> {
    match node.detail() {
        "PlusPlus" | "PostfixPlusPlus" if node.is(Kind::Unary) => Some("1"),
        "MinusMinus" | "PostfixMinusMinus" if node.is(Kind::Unary) => Some("(-1)"),
        _ => None,
    }
}

/// Whether it is made of statuses and literals alone, and so needs no helper.
pub fn is_known(node: Node) -> bool {
    node.descendants().all(|node| match node.kind() {
        Kind::Variable => {
            ["?", "lastexitcode", "true", "false", "null"].contains(&binding::name(node).as_str())
        }
        Kind::Binary => exact_operator(node.detail()).or(logical_operator(node)).is_some(),
        Kind::Unary => is_negation(node),
        Kind::Number | Kind::String | Kind::List => true,
        Kind::Parentheses | Kind::Pipeline | Kind::Expression | Kind::Array | Kind::Block => true,
        _ => false,
    })
}

/// Whether a statement is an expression that sets `$?` by itself. Brackets may pass it on instead.
pub fn sets_status(statement: Node) -> bool {
    let passes_on = [Kind::Command, Kind::Pipeline, Kind::Chain, Kind::Subexpression, Kind::Array];
    !passes_on.contains(&statement.bare().kind())
}

/// A binary operator, on operands that may be unknown.
pub fn operation(operator: &str, left: &str, right: &str) -> String {
    if let Some(exact) = exact_operator(operator) {
        return helper("Compute", &[left, right, &format!("{{ $A {exact} $B }}")]);
    }
    match operator {
        "Plus" => helper("Add", &[left, right]),
        "Multiply" => helper("Multiply", &[left, right]),
        "DotDot" => helper("Range", &[left, right, &PASS_LIMIT.to_string()]),
        "QuestionQuestion" => format!("({left} ?? {right})"),
        "Imatch" | "Cmatch" | "Ilike" | "Clike" => helper("Match", &[left, right, "$false"]),
        "Inotmatch" | "Cnotmatch" | "Inotlike" | "Cnotlike" => {
            helper("Match", &[left, right, "$true"])
        }
        _ => helper("Derive", &[left, right]),
    }
}

impl<'t> Generator<'_, 't> {
    pub(super) fn value(&mut self, node: Node<'t>) -> String {
        let inner = node.first();
        match node.kind() {
            Kind::Number => match node.detail().parse::<f64>() {
                Ok(number) if number.is_finite() => format!("({number})"),
                _ => "(1)".to_owned(),
            },
            Kind::String => self.names.string(node.detail()),
            Kind::Expandable => self.expandable(node),
            Kind::Variable => self.variable(node),
            Kind::Parentheses => {
                format!("({})", inner.map(|i| self.statement(i)).unwrap_or_default())
            }
            Kind::Subexpression => {
                format!("$({})", inner.map(|block| self.statements(block)).unwrap_or_default())
            }
            Kind::Array => inner.map_or("@()".to_owned(), |block| self.array(block)),
            Kind::List => {
                let items: Vec<_> = node.children().map(|item| self.value(item)).collect();
                format!("({}{})", if items.len() == 1 { ", " } else { "" }, items.join(", "))
            }
            Kind::Table => self.table(node),
            Kind::BlockLiteral => self.body(node),
            Kind::Binary if logical_operator(node).is_some() => self.test(node, Test::once(true)),
            Kind::Binary => self.binary(node),
            Kind::Unary => self.unary(node),
            Kind::Ternary => self.ternary(node),
            Kind::Cast => self.cast(node),
            Kind::Member | Kind::Index => self.member(node),
            Kind::Method => self.method(node),
            Kind::Pipeline | Kind::Expression if node.bare() != node && sets_status(node) => {
                self.value(node.bare())
            }
            Kind::Pipeline | Kind::Expression | Kind::Chain | Kind::Assignment => {
                format!("({})", self.statement(node))
            }
            Kind::If | Kind::Switch | Kind::Try | Kind::ForEach | Kind::For | Kind::While => {
                format!("$({})", self.statement(node))
            }
            Kind::DoWhile | Kind::DoUntil | Kind::Throw | Kind::Exit => {
                format!("$({})", self.statement(node))
            }
            _ => self.unknown(node),
        }
    }

    /// The truth of a value. Each unknown operand of `-and`, `-or` and `-not` is a choice.
    pub(super) fn test(&mut self, node: Node<'t>, test: Test) -> String {
        let bare = node.bare();
        if let Some(operator) = logical_operator(bare) {
            let sides: Vec<_> = bare.children().map(|side| self.test(side, test)).collect();
            return format!("({})", sides.join(&format!(" {operator} ")));
        }
        let negated =
            if is_negation(bare) { bare.first() } else { self.tested_for_emptiness(bare) };
        if let Some(operand) = negated {
            return format!("(-not {})", self.test(operand, test.negated()));
        }
        let value = self.value(node);
        if is_known(node) {
            return value;
        }
        // A variable that the step fills, as with the name of what failed, is taken to be full.
        let setters = self.survey.setters(&binding::name(bare));
        if bare.is(Kind::Variable) && setters.len() > 1 {
            return self.choose(&value, Test { usual: true, ..test });
        }
        self.choose(&value, test)
    }

    pub(super) fn choose(&mut self, value: &str, test: Test) -> String {
        helper(test.operation, &[value, &self.choice().to_string(), &format!("${}", test.usual)])
    }

    fn expandable(&mut self, node: Node<'t>) -> String {
        let parts: Vec<_> = node.children().filter(|part| !part.is(Kind::Script)).collect();
        let expanded: usize = parts.iter().map(|part| part.source().len()).sum();
        let start = if node.detail().len() > expanded { "'text'" } else { "''" };
        let values: Vec<_> = parts.into_iter().map(|part| self.value(part)).collect();
        let joined = format!("('' + {})", values.join(" + "));
        match values.len() {
            0 => start.to_owned(),
            _ if start == "''" => helper("Add", &[start, &joined]),
            // The text around the values is gone, so the whole equals nothing for certain.
            _ => helper("Add", &[&format!("({start} + {UNKNOWN})"), &joined]),
        }
    }

    fn array(&mut self, block: Node<'t>) -> String {
        let array = format!("@({})", self.statements(block));
        let only =
            block.first().filter(|only| only.end() == block.end() && only.is(Kind::Pipeline));
        let Some(source) = only.and_then(Node::last) else { return array };
        if source.bare().is(Kind::List) || self.survey.is_cmdlet(source, "foreach-object") {
            return array;
        }
        // One unknown value may stand for any number of them.
        let list = helper("List", &[&array]);
        let has_command = block.descendants().any(|node| node.is(Kind::Command));
        if has_command { passing_status_on(&list) } else { list }
    }

    fn table(&mut self, node: Node<'t>) -> String {
        let mut entries = indexmap::IndexMap::new();
        let mut children = node.children();
        while let (Some(key), Some(value)) = (children.next(), children.next()) {
            entries.insert(self.value(key), self.value(value));
        }
        let entries: Vec<_> =
            entries.iter().map(|(key, value)| format!("{key} = {value}")).collect();
        format!("(@{{ {} }})", entries.join("; "))
    }

    fn binary(&mut self, node: Node<'t>) -> String {
        let sides: Vec<_> = node.children().map(|side| self.value(side)).collect();
        let [left, right] = sides.as_slice() else { return UNKNOWN.to_owned() };
        match exact_operator(node.detail()) {
            Some(operator) if is_known(node) => format!("({left} {operator} {right})"),
            _ if node.detail() == "Format" => {
                format!("(({left}, {right}, ('text' + {UNKNOWN}))[-1])")
            }
            _ => operation(node.detail(), left, right),
        }
    }

    fn unary(&mut self, node: Node<'t>) -> String {
        let Some(operand) = node.first() else { return UNKNOWN.to_owned() };
        if is_negation(node) {
            return self.test(node, Test::once(true));
        }
        if let Some(step) = step_of(node) {
            let new = format!("({})", self.count(node));
            let is_postfix = node.detail().starts_with("Postfix");
            return if is_postfix { operation("Minus", &new, step) } else { new };
        }
        let value = self.value(operand);
        match node.detail() {
            "Minus" => operation("Minus", "0", &value),
            _ => helper("Derive", &[&value]),
        }
    }

    fn ternary(&mut self, node: Node<'t>) -> String {
        let [condition, yes, no] = node.children().collect::<Vec<_>>()[..] else {
            return self.unknown(node);
        };
        let condition = self.test(condition, Test::once(true));
        format!("({condition} ? {} : {})", self.value(yes), self.value(no))
    }

    fn cast(&mut self, node: Node<'t>) -> String {
        let (Some(to), Some(operand)) = (node.first(), node.last()) else {
            return UNKNOWN.to_owned();
        };
        let name = type_name(to);
        if name == "bool" || name == "boolean" {
            return format!("([bool]{})", self.test(operand, Test::once(true)));
        }
        let value = self.value(operand);
        match name.as_str() {
            "arraylist" | "list" => format!("([Collections.ArrayList] @({value}))"),
            _ if to.detail().ends_with("[]") => value,
            "void" => format!("$($null = {value})"),
            "int" | "int32" | "int64" | "long" => {
                helper("Compute", &[&value, "0", "{ [long] $A }"])
            }
            "string" => helper("Add", &["''", &value]),
            "array" | "hashtable" | "ordered" | "pscustomobject" | "psobject" | "scriptblock" => {
                value
            }
            "actionpreference" => value,
            _ => helper("Derive", &[&value]),
        }
    }
}
