//! What else a verdict rests on, or where it would not hold. Nothing is run for these.

use std::collections::BTreeSet;
use std::fmt;

use super::check::{EventResult, HandlerRun, Note};
use super::event::Event;
use super::profile::{Call, Dialect};
use super::settings::{Flaw, Handler, Level, Loss, Settings};
use super::verdict::{self, Decision, Form};
use super::what_if::Guard;
use super::{Agent, HookContext, command};
use crate::outcome::Verdict;

/// How shells and the usual languages read a variable.
const READ: &str = concat!(
    r#"(?:\$\{?(?i:env:)?|\benv\.|\bprintenv +|"#,
    r#"(?i:\b(?:env|environ|getenv)(?:\.get|\.fetch)?)[\[({]["']?)([A-Za-z_]\w*)"#,
);

/// Variables that every session has.
const USUAL: [&str; 17] = [
    "APPDATA",
    "HOME",
    "IFS",
    "LANG",
    "LOCALAPPDATA",
    "LOGNAME",
    "OLDPWD",
    "PATH",
    "PWD",
    "SHELL",
    "TEMP",
    "TERM",
    "TMP",
    "TMPDIR",
    "USER",
    "USERPROFILE",
    "_",
];

/// How Copilot departs from Claude Code on Claude Code's own files.
#[derive(Clone)]
pub enum Departure {
    Ignores(Flaw),
    Decides(Decision),
    /// It does not run a hook that blocks.
    Skips,
    /// It ignores this key.
    Key(&'static str),
    Payload,
}

/// The variables that the hooks read and that only exitproof's caller has set.
pub fn callers_variables(context: &HookContext<'_>, result: &EventResult) -> Option<Note> {
    let pattern = regex_lite::Regex::new(READ).expect("the pattern is valid");
    let launch = &context.agent.launch;
    let mut names = BTreeSet::new();
    for run in result.runs.iter().filter(|run| run.ending.is_some()) {
        let is_callers = |name: &String| {
            std::env::var_os(name).is_some()
                && !USUAL.contains(&name.to_uppercase().as_str())
                && !launch.project_variables.contains(name)
                && !launch.env.contains_key(name)
                && !run.handler.env.contains_key(name)
                && command::variable(context, name).is_none()
        };
        let guard = Guard::of(context, &run.handler);
        let found = guard.texts().flat_map(|text| pattern.captures_iter(text));
        names.extend(found.map(|found| found[1].to_owned()).filter(is_callers));
    }
    (!names.is_empty()).then(|| Note::CallersVariables(names.into_iter().collect()))
}

/// Reads Claude Code's files and the endings of its hooks by Copilot's rules.
pub fn copilot(context: &HookContext<'_>, event: &Event, result: &EventResult) -> Option<Note> {
    let (agent, settings) = as_copilot(context)?;
    if event.name != context.agent.before_tool() {
        return None;
    }
    let departure = match settings.flaws.iter().find(|flaw| flaw.loss == Loss::File) {
        Some(_) if context.settings.is_rejected() => return None,
        Some(flaw) => Departure::Ignores(flaw.clone()),
        None => departure(context, event, result, &agent, &settings)?,
    };
    Some(Note::Copilot(departure))
}

/// Says so if Copilot would ignore one of Claude Code's files.
pub fn copilot_ignores(context: &HookContext<'_>) -> Option<Note> {
    let (_, settings) = as_copilot(context).filter(|_| !context.settings.is_rejected())?;
    let flaw = settings.flaws.into_iter().find(|flaw| flaw.loss == Loss::File)?;
    Some(Note::Copilot(Departure::Ignores(flaw)))
}

fn as_copilot(context: &HookContext<'_>) -> Option<(Agent, Settings)> {
    if context.agent.dialect != Dialect::Claude {
        return None;
    }
    let agent = Agent::load(&"copilot-cli".parse().expect("it is a built-in agent"));
    let mut settings = Settings::default();
    for source in context.settings.files.iter().filter(|source| source.level == Level::Project) {
        let path = std::path::absolute(&source.name).ok()?;
        if agent.settings.files.iter().any(|file| path.ends_with(file)) {
            settings.add_source(&agent, source.clone());
        }
    }
    (!settings.files.is_empty()).then_some((agent, settings))
}

fn departure(
    context: &HookContext<'_>,
    event: &Event,
    result: &EventResult,
    agent: &Agent,
    settings: &Settings,
) -> Option<Departure> {
    let name = event.tool.as_deref()?;
    let (own, _) =
        agent.tool.iter().find(|(_, tool)| tool.aliases.iter().any(|own| own == name))?;
    let matcher = agent.event.get(&event.name)?.matcher;
    let is_chosen = |handler: &Handler| {
        handler.event == event.name
            && settings.files.iter().any(|source| source.name == handler.file)
            && matcher.matches(handler.matcher.as_deref().unwrap_or_default(), name, &[own])
    };
    let has_run = |handler: &Handler| result.runs.iter().any(|run| run.handler == *handler);
    for handler in context.settings.handlers.iter().filter(|handler| is_chosen(handler)) {
        if handler.args.is_some() {
            return Some(Departure::Key("args"));
        } else if handler.shell.as_deref() == Some("powershell") {
            return Some(Departure::Key("shell"));
        } else if handler.condition.is_some() && !has_run(handler) {
            return Some(Departure::Key("if"));
        } else if handler.background {
            return Some(Departure::Key("async"));
        }
    }
    let runs = || result.runs.iter().filter(|run| is_chosen(&run.handler));
    let decide = |run: &HandlerRun| {
        Some(verdict::decide(agent, event, &run.handler, Form::Posix, run.ending.as_ref()?))
    };
    let is_shared =
        |run: &HandlerRun| settings.files.iter().any(|own| own.name == run.handler.file);
    let claude =
        result.runs.iter().filter(|run| is_shared(run)).map(|run| run.decision.verdict).max()?;
    let Some(decision) = runs().filter_map(decide).max_by_key(|decision| decision.verdict) else {
        return (claude == Verdict::Block).then_some(Departure::Skips);
    };
    if !decision.meets(claude) && ![decision.verdict, claude].contains(&Verdict::Unknown) {
        return Some(Departure::Decides(decision));
    }
    let reads_path = |run: &HandlerRun| {
        Guard::of(context, &run.handler).texts().any(|text| text.contains("file_path"))
    };
    (event.call != Some(Call::Shell) && runs().any(reads_path)).then_some(Departure::Payload)
}

impl fmt::Display for Departure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Copilot also reads these settings, ")?;
        match self {
            Self::Ignores(Flaw { file, defect, .. }) => write!(f, "and ignores {file}: {defect}"),
            Self::Decides(Decision { verdict, reason, .. }) => {
                write!(f, "and would {verdict} this: {reason}")
            }
            Self::Skips => f.write_str("and would not run the hook that blocks"),
            Self::Key(key) => write!(f, "but ignores `{key}`"),
            Self::Payload => f.write_str("but sends `path` where a guard looks for `file_path`"),
        }?;
        f.write_str(". See: --host copilot-cli")
    }
}
