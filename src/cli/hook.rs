//! `hook`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum};
use serde_json::json;

use super::args::Plain;
use super::output;
use crate::agent::event::Event;
use crate::agent::judge::Objection;
use crate::agent::launch::Shells;
use crate::agent::live::{Executable, Stage};
use crate::agent::report::{self, HookReport, Request};
use crate::agent::settings::{self, Scope, Settings};
use crate::agent::{Agent, HookContext};
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::matrix::hook::Host;
use crate::outcome::Verdict;
use crate::record::Conclusion;
use crate::report::terminal;
use crate::trial::Lab;
use crate::workspace::scratch::Scratch;

#[derive(Args)]
#[command(group = ArgGroup::new("question").multiple(true))]
pub struct Hook {
    /// The settings file [default: .claude/settings.json and settings.local.json]
    #[arg(long, value_name = "FILE")]
    pub settings: Option<PathBuf>,
    /// The folder in which hooks run [default: the one that holds .claude, or else this one]
    #[arg(long, value_name = "DIR")]
    pub project: Option<PathBuf>,
    /// The version whose rules apply [default: that of --live, or else the newest known]
    #[arg(long, value_name = "claude-code@VERSION")]
    pub host: Option<Host>,
    /// PreToolUse, PostToolUse, UserPromptSubmit, Stop or Notification
    #[arg(long, group = "question")]
    pub event: Option<String>,
    /// The tool, such as Bash or Write. Alone, it means PreToolUse
    #[arg(long, group = "question")]
    pub tool: Option<String>,
    /// A field of the tool's input, or of an event that has no tool; repeatable
    #[arg(long = "input", value_name = "KEY=VALUE", value_parser = pair, requires = "question")]
    pub input: Vec<(String, String)>,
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

fn pair(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        text.split_once('=').filter(|(key, _)| !key.is_empty()).ok_or("write KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

pub fn hook(args: &Hook) -> Result<Conclusion> {
    let matrix = &Matrix::launchers()?;
    let scratch = &Scratch::new()?;
    let executable = args.live.as_deref().map(|path| Executable::new(path, scratch)).transpose()?;
    let host = args.host.as_ref().or(executable.as_ref().map(|live| &live.host));
    let agent = Agent::load(&host.cloned().unwrap_or_default());
    if args.event.is_none() && args.tool.is_none() {
        return list(&context(args, agent, matrix, scratch)?, args.format);
    }
    let input = args.input.iter().map(|(key, value)| (key.clone(), json!(value))).collect();
    let event = Event::new(&agent, args.event.as_deref(), args.tool.as_deref(), &input)?;
    let context = context(args, agent, matrix, scratch)?;
    let expected = args.expect.map(|expect| match expect {
        Expect::Block => Verdict::Block,
        Expect::Allow => Verdict::Allow,
        Expect::Ask => Verdict::Ask,
    });
    let live = executable.map(|own| Stage::new(&context, &event, own, &args.copy)).transpose()?;
    let report = report::report(&context, &event, Request { expected, drill: args.drill, live });
    match args.format {
        Plain::Human => output::human(&terminal::hook::render(&report, output::width()))?,
        Plain::Json => output::json(&report)?,
    }
    Ok(conclude(&report))
}

fn context<'a>(
    args: &Hook,
    agent: Agent,
    matrix: &'a Matrix,
    scratch: &'a Scratch,
) -> Result<HookContext<'a>> {
    let here = args.project.as_deref().unwrap_or(Path::new(""));
    let settings = Settings::read(&agent, args.settings.as_deref(), here, Scope::All)?;
    let project = match (&args.project, &args.settings) {
        (Some(folder), _) if !folder.is_dir() => {
            return Err(Error::new(format!("{} is not a folder", folder.display())));
        }
        (Some(folder), _) => settings::absolute(folder)?,
        (None, Some(file)) => settings::project_of(&agent, file, here)?,
        (None, None) => settings::absolute(Path::new("."))?,
    };
    let mut shells = Shells::find(&agent, matrix);
    if args.without_git_bash {
        shells.posix = None;
    }
    Ok(HookContext {
        agent,
        settings,
        project,
        env: BTreeMap::new(),
        shells,
        matrix,
        scratch,
        lab: Lab::new(scratch),
    })
}

fn list(context: &HookContext<'_>, format: Plain) -> Result<Conclusion> {
    let listing = report::list(context);
    match format {
        Plain::Human => output::human(&terminal::hook::list(&listing, output::width()))?,
        Plain::Json => output::json(&listing)?,
    }
    Ok(if listing.count() == 0 { Conclusion::CannotTell } else { Conclusion::Differs })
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
