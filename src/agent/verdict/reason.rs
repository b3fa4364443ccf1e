//! Why a handler has its verdict.

use std::fmt;

use crate::agent::schema::Mismatch;
use crate::error::Error;

#[derive(Clone, Debug)]
pub enum Reason {
    /// A row of the agent's table.
    Rule {
        id: String,
        why: Option<String>,
    },
    NoRule,
    Output(Trouble),
    Refused(Refusal),
    FailedClosed(Closure),
    /// Nothing can block the event of this name.
    Unblockable(String),
    Rewake,
    Background,
    NoCommand,
    UnsureCondition,
    OnlyQuoted,
    Race,
    /// exitproof itself failed, which says nothing about the hook.
    Ours(Error),
}

/// Why the agent does not take a decision that a handler printed.
#[derive(Clone, Debug)]
pub enum Trouble {
    AmidText,
    OnStderr,
    BesideAsync,
    AtTheTop,
    /// The parser's message.
    Syntax(String),
    Mismatch(Mismatch),
    /// Why its shape is not the one that the agent takes.
    Refused(String),
    OtherEvent(String),
}

/// Why the agent cannot start a handler.
#[derive(Clone, Debug)]
pub enum Refusal {
    PluginVariable(String),
    NotExecutable(String),
    NoFolder(String),
    /// It has a command only for another system.
    OtherSystem,
}

/// What makes a failure block.
#[derive(Clone, Copy, Debug)]
pub enum Closure {
    OnFailure,
    WithoutGit,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::Rule { id, why } => why.as_ref().unwrap_or(id),
            Self::NoRule => "exitproof knows no rule for this ending",
            Self::Output(trouble) => return trouble.fmt(f),
            Self::Refused(refusal) => return write!(f, "it could not start: {refusal}"),
            Self::FailedClosed(Closure::OnFailure) => "it failed, and `onFailure` is \"block\"",
            Self::FailedClosed(Closure::WithoutGit) => {
                "it failed, and without Git Bash a failure blocks"
            }
            Self::Unblockable(event) => return write!(f, "nothing can block {event}"),
            Self::Rewake => "with `asyncRewake` it decides under -p, but not in a session",
            Self::Background => "the host does not wait for an `async` hook",
            Self::NoCommand => "only a `command` handler has an exit code",
            Self::UnsureCondition => "exitproof cannot tell whether its `if` holds",
            Self::OnlyQuoted => {
                "without Git Bash, the host has a rule of its own for a command that is only quoted"
            }
            Self::Race => "its timeout is so short that chance decides whether it ends in time",
            Self::Ours(error) => return error.fmt(f),
        };
        f.write_str(text)
    }
}

impl fmt::Display for Trouble {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Self::AmidText => "its JSON is lost in other text on standard output",
            Self::OnStderr => "its JSON is on standard error, where the host does not look",
            Self::BesideAsync => "its JSON has `async`, which voids the rest",
            Self::AtTheTop => "`permissionDecision` counts only inside `hookSpecificOutput`",
            Self::Syntax(cause) => return write!(f, "its JSON does not parse: {cause}"),
            Self::Mismatch(mismatch) => return write!(f, "its JSON is void: {mismatch}"),
            Self::Refused(cause) => return write!(f, "its JSON is void: {cause}"),
            Self::OtherEvent(name) => {
                return write!(f, "its JSON is void: it names the event {name}");
            }
        };
        f.write_str(text)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::PluginVariable(name) => {
                write!(f, "the host refuses ${{{name}}} outside a plugin")
            }
            Self::NoFolder(folder) => write!(f, "its `cwd`, `{folder}`, is no folder"),
            Self::OtherSystem => f.write_str("it has no command for this system"),
            Self::NotExecutable(program) => write!(f, "`{program}` is not an executable program"),
        }
    }
}
