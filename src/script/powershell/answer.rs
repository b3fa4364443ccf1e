//! What `parse.ps1` writes.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Deserialize;

/// What `parse.ps1` says of one text.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    Nodes(Vec<Row>),
    Error(usize, Detail),
}

/// A node's kind, start, end, parent and detail.
#[derive(Deserialize)]
pub struct Row(pub Kind, pub usize, pub usize, pub isize, pub Detail);

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Detail(pub String);

impl TryFrom<String> for Detail {
    type Error = base64::DecodeError;

    /// Also restores the keywords that were hidden from the parser.
    fn try_from(encoded: String) -> Result<Self, Self::Error> {
        let bytes = BASE64_STANDARD.decode(encoded)?;
        Ok(Self(String::from_utf8_lossy(&bytes).replace('ǥ', "g").replace('Ǥ', "G")))
    }
}

macro_rules! kinds {
    ($($kind:ident = $class:literal,)*) => {
        /// The classes of `System.Management.Automation.Language` that are told apart.
        #[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
        pub enum Kind {
            $(#[serde(rename = $class)] $kind,)*
            #[serde(other)]
            Other,
        }
    };
}

kinds! {
    Array = "ArrayExpressionAst",
    Assignment = "AssignmentStatementAst",
    Attribute = "AttributeAst",
    Binary = "BinaryExpressionAst",
    Block = "StatementBlockAst",
    BlockLiteral = "ScriptBlockExpressionAst",
    Break = "BreakStatementAst",
    Cast = "ConvertExpressionAst",
    Catch = "CatchClauseAst",
    Chain = "PipelineChainAst",
    Class = "TypeDefinitionAst",
    Command = "CommandAst",
    Constraint = "TypeConstraintAst",
    Continue = "ContinueStatementAst",
    DoUntil = "DoUntilStatementAst",
    DoWhile = "DoWhileStatementAst",
    Exit = "ExitStatementAst",
    Expandable = "ExpandableStringExpressionAst",
    Expression = "CommandExpressionAst",
    Flag = "CommandParameterAst",
    For = "ForStatementAst",
    ForEach = "ForEachStatementAst",
    Function = "FunctionDefinitionAst",
    If = "IfStatementAst",
    Index = "IndexExpressionAst",
    List = "ArrayLiteralAst",
    Member = "MemberExpressionAst",
    Merge = "MergingRedirectionAst",
    Method = "InvokeMemberExpressionAst",
    NamedBlock = "NamedBlockAst",
    Number = "ConstantExpressionAst",
    Parameter = "ParameterAst",
    Parameters = "ParamBlockAst",
    Parentheses = "ParenExpressionAst",
    Pipeline = "PipelineAst",
    Redirection = "FileRedirectionAst",
    Return = "ReturnStatementAst",
    Script = "ScriptBlockAst",
    String = "StringConstantExpressionAst",
    Subexpression = "SubExpressionAst",
    Switch = "SwitchStatementAst",
    Table = "HashtableAst",
    Ternary = "TernaryExpressionAst",
    Throw = "ThrowStatementAst",
    Trap = "TrapStatementAst",
    Try = "TryStatementAst",
    Type = "TypeExpressionAst",
    Unary = "UnaryExpressionAst",
    Variable = "VariableExpressionAst",
    While = "WhileStatementAst",
}
