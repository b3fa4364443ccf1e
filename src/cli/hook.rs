//! `hook`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum};
use serde_json::json;

use super::args::Plain;
use super::hook_input::{self, Input, Question};
use super::output;
use crate::agent::event::Event;
use crate::agent::judge::Objection;
use crate::agent::launch::Shells;
use crate::agent::live::{Executable, Stage};
use crate::agent::project::{self, Stranger};
use crate::agent::report::{self, HookReport, Request};
use crate::agent::settings::{self, Scope, Settings};
use crate::agent::{Agent, HookContext};
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::matrix::hook::{Host, Unjudged};
use crate::outcome::Verdict;
use crate::record::Conclusion;
use crate::report::terminal;
use crate::text::printable;
use crate::trial::Lab;
use crate::workspace::scratch::Scratch;

#[derive(Args)]
#[command(group = ArgGroup::new("question").multiple(true))]
pub struct Hook {
    /// The settings file [default: every file that the agent reads]
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// The folder in which hooks run [default: the one that holds the agent's folder, or else this one]
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// claude-code, codex, gemini-cli, copilot-cli or qwen-code; repeatable [default: that of
    /// --live, or else each that has hooks here, at the newest version known]
    #[arg(long, value_name = "AGENT[@VERSION]")]
    pub host: Vec<Host>,
    /// PreToolUse, Stop, or another event that can block
    #[arg(long, group = "question")]
    pub event: Option<String>,
    /// `shell`, `write`, or a tool's own name. Alone, it means the event before a tool call
    #[arg(long, group = "question")]
    pub tool: Option<String>,
    /// A field of the tool's input or of an event that has no tool, a JSON object of them, or
    /// @FILE with a whole payload; repeatable
    #[arg(long, value_name = "KEY=VALUE", value_parser = hook_input::parse, group = "question")]
    pub input: Vec<Input>,
    /// An input that the guard must let through, written as for --input. The hooks run once
    /// more with it, for real, which shows that a guard that blocks is not dead
    #[arg(long, value_name = "KEY=VALUE", value_parser = hook_input::parse, requires = "question")]
    pub harmless: Vec<Input>,
    /// The verdict that it must give
    #[arg(long, value_enum, ignore_case = true, requires = "question")]
    pub expect: Option<Expect>,
    /// Also give the verdict when the guard is missing, crashes or hangs, in a confined copy
    #[arg(long, requires = "question")]
    pub drill: bool,
    /// Also ask this executable of an agent, with no account or network
    #[arg(long, value_name = "PATH", requires = "question")]
    pub live: Option<PathBuf>,
    /// With --live, copy only this and the agent's folder into the scratch project; repeatable
    #[arg(long, value_name = "PATH", requires = "live")]
    pub copy: Vec<String>,
    /// Apply the rules of Windows without Git Bash, where every hook runs in PowerShell
    #[arg(long, conflicts_with = "live")]
    pub without_git_bash: bool,
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    pub format: Plain,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Expect {
    Block,
    Allow,
    Ask,
}

pub fn hook(args: &Hook) -> Result<Conclusion> {
    let matrix = &Matrix::launchers()?;
    let scratch = &Scratch::new()?;
    hook_input::refuse_repeats("--input", &args.input)?;
    hook_input::refuse_repeats("--harmless", &args.harmless)?;
    let question = Question::new(args.event.as_deref(), args.tool.as_deref(), &args.input)?;
    let mut executable =
        args.live.as_deref().map(|path| Executable::new(path, scratch)).transpose()?;
    let (agents, strangers) = hosts(args, executable.as_ref().map(|live| &live.host))?;
    let events = if question.is_asked() {
        question.events_with(&agents, &args.harmless)?
    } else {
        Vec::new()
    };
    let contexts = agents.into_iter().map(|agent| context(args, agent, matrix, scratch));
    let contexts = contexts.collect::<Result<Vec<_>>>()?;
    if let [only] = &contexts[..]
        && only.settings.files.is_empty()
        && only.agent.host.name == Host::NAME
    {
        let file = here(args).join(&only.agent.settings.files[0]);
        return Err(Error::new(format!("there is no {}", file.display()))
            .help("run it in the project's folder, or name a file with --settings"));
    }
    if !question.is_asked() {
        return list(&contexts, &strangers, args.format);
    }
    let asked: Vec<_> = contexts.iter().zip(&events).collect();
    let mut reports = Vec::new();
    for (index, &(context, event)) in asked.iter().enumerate() {
        let own = executable.take_if(|own| own.host.name == context.agent.host.name);
        let live = own.map(|own| Stage::new(context, event, own, &args.copy)).transpose()?;
        let peers = &[&asked[..index], &asked[index + 1..]].concat();
        let expected = args.expect.map(Verdict::from);
        let has_input = !args.input.is_empty();
        let request = Request { peers, expected, has_input, drill: args.drill, live };
        reports.push(report::report(context, event, request));
    }
    print(&events[0], &reports, &strangers, args.format)?;
    Ok(worst(reports.iter().map(conclude), &strangers))
}

impl From<Expect> for Verdict {
    fn from(expect: Expect) -> Self {
        match expect {
            Expect::Block => Self::Block,
            Expect::Allow => Self::Allow,
            Expect::Ask => Self::Ask,
        }
    }
}

fn here(args: &Hook) -> &Path {
    args.project.as_deref().unwrap_or(Path::new(""))
}

/// The agents to ask, of which there is at least one, and the hosts that cannot be asked.
fn hosts(args: &Hook, live: Option<&Host>) -> Result<(Vec<Agent>, Vec<Stranger>)> {
    let is_live = |host: &Host| live.is_some_and(|live| live.name == host.name);
    if let Some(live) = live.filter(|_| !args.host.is_empty() && !args.host.iter().any(is_live)) {
        return Err(Error::new(format!("--live is {}, which no --host names", live.via())));
    }
    let named: Vec<_> = match args.host.is_empty() {
        true => live.into_iter().map(Agent::load).collect(),
        false => args.host.iter().map(Agent::load).collect(),
    };
    // Copilot reads the same folder as VS Code, so it may be asked by name.
    let stranger = args.settings.as_deref().and_then(project::stranger);
    if let Some(own) = stranger.filter(|own| named.is_empty() || own.host == Unjudged::CURSOR.name)
    {
        return Err(Error::new(own.to_string()));
    }
    let (mut agents, strangers) = match &args.settings {
        _ if !named.is_empty() => (named, Vec::new()),
        Some(file) => {
            let owner = Host::owning(&settings::absolute(file)?).map(|(host, _)| Agent::load(host));
            (owner.into_iter().collect(), Vec::new())
        }
        None => {
            let agents = project::agents(here(args))?;
            let mut strangers = project::strangers(here(args));
            strangers.extend(project::misnamed(here(args), &agents));
            (agents, strangers)
        }
    };
    match strangers.first() {
        _ if !agents.is_empty() => {}
        Some(stranger) => return Err(Error::new(stranger.to_string())),
        None => agents.push(Agent::load(&Host::default())),
    }
    Ok((agents, strangers))
}

fn context<'a>(
    args: &Hook,
    agent: Agent,
    matrix: &'a Matrix,
    scratch: &'a Scratch,
) -> Result<HookContext<'a>> {
    let here = &project::root(&agent, here(args));
    let mut settings = Settings::read(&agent, args.settings.as_deref(), here, Scope::All)?;
    let project = match (&args.project, &args.settings) {
        (Some(folder), _) if !folder.is_dir() => {
            return Err(Error::new(format!("{} is not a folder", folder.display())));
        }
        (None, Some(file)) => settings::project_of(file, here)?,
        (Some(folder), Some(_)) => settings::absolute(folder)?,
        (_, None) => settings::absolute(&Path::new(".").join(here))?,
    };
    let mut shells = Shells::find(&agent, &settings, matrix);
    if args.without_git_bash {
        shells.posix = None;
    }
    if shells.posix.is_none() {
        settings.choose_windows_commands();
    }
    let (env, lab) = (BTreeMap::new(), Lab::new(scratch));
    Ok(HookContext { agent, settings, project, env, shells, matrix, scratch, lab })
}

fn list(contexts: &[HookContext<'_>], strangers: &[Stranger], format: Plain) -> Result<Conclusion> {
    let listings: Vec<_> = contexts.iter().map(report::list).collect();
    match (format, &listings[..]) {
        (Plain::Json, [only]) if strangers.is_empty() => output::json(only)?,
        (Plain::Json, all) => {
            output::json(&json!({ "verdict": "unknown", "agents": all, "unjudged": strangers }))?;
        }
        (Plain::Human, all) => {
            let mut parts: Vec<_> =
                all.iter().map(|own| terminal::hook::list(own, output::width())).collect();
            parts.extend(strangers.iter().map(|own| format!("{}\n", printable(&own.to_string()))));
            output::human(&parts.join("\n"))?;
        }
    }
    let is_clean = listings.iter().all(|listing| listing.count() == 0);
    Ok(if is_clean { Conclusion::CannotTell } else { Conclusion::Differs })
}

fn print(
    event: &Event,
    reports: &[HookReport],
    strangers: &[Stranger],
    format: Plain,
) -> Result<()> {
    let width = output::width();
    match (format, reports) {
        (Plain::Human, [only]) if strangers.is_empty() => {
            output::human(&terminal::hook::render(only, width))
        }
        (Plain::Json, [only]) if strangers.is_empty() => output::json(only),
        (Plain::Human, all) => {
            output::human(&terminal::agents::render(event, all, strangers, width))
        }
        (Plain::Json, all) => {
            let unknown = strangers.iter().map(|_| Verdict::Unknown);
            let weakest = all.iter().map(|own| own.verdict).chain(unknown).min();
            output::json(&json!({ "verdict": weakest, "agents": all, "unjudged": strangers }))
        }
    }
}

fn worst(conclusions: impl Iterator<Item = Conclusion>, strangers: &[Stranger]) -> Conclusion {
    let untold = strangers.iter().map(|_| Conclusion::CannotTell);
    let weight = |conclusion: &Conclusion| match conclusion {
        Conclusion::Holds => 0,
        Conclusion::CannotTell => 1,
        Conclusion::Differs => 2,
    };
    conclusions.chain(untold).max_by_key(weight).unwrap_or(Conclusion::CannotTell)
}

fn conclude(report: &HookReport) -> Conclusion {
    let drills = || report.drills.iter().flatten();
    let differs = report.objection.as_ref().is_some_and(Objection::is_difference);
    if differs || report.live_disagrees() || drills().any(|drill| report.fails(drill)) {
        return Conclusion::Differs;
    }
    let live = report.live.iter().map(|live| live.verdict);
    let untold = drills().map(|drill| drill.verdict).chain(live).any(|own| own == Verdict::Unknown);
    let nothing_drilled = report.drills.as_ref().is_some_and(Vec::is_empty);
    if report.objection.is_some() || untold || nothing_drilled {
        return Conclusion::CannotTell;
    }
    Conclusion::Holds
}
