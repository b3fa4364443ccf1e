//! What bears on a verdict, beside the runs of the hooks.

use std::fmt;

use super::HookContext;
use super::lint::Lint;
use super::select::Skip;
use super::settings::{Fatal, Flaw};
use crate::outcome::Verdict;
use crate::process::secret::mask;
use crate::text::shorten;

#[derive(Clone)]
pub enum Note {
    Flaw(Flaw),
    /// The oldest version whose rules are known.
    TooOld(String),
    /// The newest version whose rules are known.
    TooNew(String),
    /// The events that are judged.
    Unjudged(Vec<String>),
    /// The setting, with its value.
    Disabled(String),
    Fatal(Fatal),
    /// A tool of Claude Code's that this agent lacks.
    ForeignTool(String),
    Assumes(String),
    Windows,
    Overridden,
    CallersVariables(Vec<String>),
    #[cfg(feature = "cli")]
    Copilot(super::aside::Departure),
    NoneSet,
    Skipped {
        title: String,
        skip: Skip,
        lints: Vec<Lint>,
    },
    Halted,
    Race,
    NoBashTool,
    /// A file that the agent would not find, and one that it would.
    #[cfg(feature = "cli")]
    Unread(String, String),
    /// The input, as JSON, that was sent because the user gave none.
    #[cfg(feature = "cli")]
    Example(String),
    /// A hook that did not let the user's harmless input through.
    Harmless {
        title: String,
        verdict: Verdict,
    },
}

impl Note {
    /// Why the agent runs none of the hooks, if that is so.
    pub fn no_hook_runs(context: &HookContext<'_>) -> Option<Self> {
        let setting = match &context.agent.settings.switch {
            Some(switch) => format!("`{}` is {}", switch.at[1..].replace('/', "."), switch.off),
            None => "`disableAllHooks` is true".to_owned(),
        };
        let disabled = context.settings.disabled.then_some(Self::Disabled(setting));
        context.settings.fatal.clone().map(Self::Fatal).or(disabled)
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flaw(flaw) => flaw.fmt(f),
            Self::TooOld(oldest) => write!(f, "exitproof knows the rules of {oldest} and later"),
            Self::TooNew(newest) => write!(
                f,
                "these are the rules of {newest}, the newest build that exitproof was checked against"
            ),
            Self::Unjudged(judged) => write!(f, "exitproof judges only {}", judged.join(", ")),
            Self::Disabled(setting) => write!(f, "{setting}, so no hook runs"),
            Self::Fatal(fatal) => fatal.fmt(f),
            Self::ForeignTool(tool) => {
                write!(f, "this host has no tool {tool}: name its own, or `shell` or `write`")
            }
            Self::Assumes(condition) => write!(f, "this assumes that {condition}"),
            Self::Windows => f.write_str("its rules for Windows were read from source, not run"),
            Self::Overridden => f.write_str("a hook's `allow` overrides the block of another"),
            Self::CallersVariables(names) => write!(
                f,
                "the verdict may rest on {} from this shell, which the host may not be started with",
                names.join(", ")
            ),
            #[cfg(feature = "cli")]
            Self::Copilot(departure) => departure.fmt(f),
            Self::NoneSet => f.write_str("no hook ran: none is set for this event"),
            Self::Skipped { title, skip, lints } => {
                write!(f, "`{}` did not run: {skip}", shorten(&mask(title), 60))?;
                lints.iter().try_for_each(|lint| write!(f, "; {lint}"))
            }
            Self::Race => f.write_str("the hooks may answer differently, and the quickest decides"),
            Self::Halted => f.write_str("`continue: false` ends the run, whatever else blocks"),
            Self::Harmless { title, verdict } => {
                let does = if *verdict == Verdict::Block { "blocks" } else { "may block" };
                let title = shorten(&mask(title), 60);
                write!(f, "`{title}` {does} the input that you called harmless")
            }
            #[cfg(feature = "cli")]
            Self::Example(input) => {
                write!(f, "no --input was given, so this is only about the example {input}")
            }
            #[cfg(feature = "cli")]
            Self::Unread(file, usual) => {
                write!(
                    f,
                    "the host never reads {file} by itself: its hooks run once they are in {usual}"
                )
            }
            Self::NoBashTool => f.write_str(
                "without Git Bash there is no Bash tool: commands go through the tool PowerShell",
            ),
        }
    }
}
