//! `hook`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum};
use serde_json::json;

use super::args::Plain;
use super::output;
use crate::agent::call::Call;
use crate::agent::inquiry::Inquiry;
use crate::agent::launch::Shells;
use crate::agent::live::Executable;
use crate::agent::settings::Settings;
use crate::agent::{Question, row};
use crate::error::{Error, Result};
use crate::matrix::Matrix;
use crate::matrix::hook::Host;
use crate::outcome::Verdict;
use crate::record::Conclusion;
use crate::report::terminal;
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
    /// Also give the verdict when the guard is missing, crashes or hangs
    #[arg(long, requires = "question")]
    pub drill: bool,
    /// Also ask this Claude Code executable, with no account or network
    #[arg(long, value_name = "PATH", requires = "question")]
    pub live: Option<PathBuf>,
    /// With --live, copy only this and .claude into the scratch project; repeatable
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
    let (matrix, scratch) = (&Matrix::launchers()?, &Scratch::new()?);
    let listing = args.event.is_none() && args.tool.is_none();
    let input = args.input.iter().map(|(key, value)| (key.clone(), json!(value))).collect();
    // A listing needs no event, and any will do to build the question.
    let call = Call::new(
        args.event.as_deref().or(listing.then_some("Stop")),
        args.tool.as_deref(),
        &input,
    )?;
    let executable = args.live.as_deref().map(|path| Executable::new(path, scratch)).transpose()?;
    let host =
        args.host.clone().or(executable.as_ref().map(|live| live.host.clone())).unwrap_or_default();
    let (settings, project) = read_settings(args, &host)?;
    let mut shells = Shells::find(matrix);
    shells.posix = shells.posix.filter(|_| !args.without_git_bash);

    let question =
        Question { host, settings, project, call, env: BTreeMap::new(), shells, matrix, scratch };
    if listing {
        return list(&question, args.format);
    }
    let expected = args.expect.map(|expect| match expect {
        Expect::Block => Verdict::Block,
        Expect::Allow => Verdict::Allow,
        Expect::Ask => Verdict::Ask,
    });
    // The real host goes first, because it may refuse the question.
    let live =
        executable.map(|executable| question.ask_live(&executable, &args.copy)).transpose()?;
    let inquiry = question.inquire(expected, args.drill, live);
    match args.format {
        Plain::Human => output::human(&terminal::hook::render(&inquiry, output::width()))?,
        Plain::Json => output::json(&inquiry)?,
    }
    Ok(conclude(&inquiry))
}

fn read_settings(args: &Hook, host: &Host) -> Result<(Settings, PathBuf)> {
    let here = args.project.as_deref().unwrap_or(Path::new(""));
    let mut files = ["settings.json", "settings.local.json"]
        .map(|name| here.join(".claude").join(name))
        .to_vec();
    files.retain(|file| file.exists());
    let files = args.settings.clone().map_or(files, |file| vec![file]);
    let Some(first) = files.first() else {
        return Err(Error::new(format!(
            "there is no {}",
            here.join(".claude/settings.json").display()
        ))
        .help("run it in the project's folder, or name a file with --settings"));
    };
    let project = match &args.project {
        Some(folder) if !folder.is_dir() => {
            return Err(Error::new(format!("{} is not a folder", folder.display())));
        }
        Some(folder) => row::absolute(folder)?,
        None => row::project_of(first, Path::new("."))?,
    };
    let mut settings = Settings::default();
    files.iter().try_for_each(|file| settings.read(file, host))?;
    Ok((settings, project))
}

fn list(question: &Question<'_>, format: Plain) -> Result<Conclusion> {
    let Settings { handlers, faults, disabled, .. } = &question.settings;
    let hooks: Vec<_> = handlers.iter().map(|handler| (handler, question.lint(handler))).collect();
    let mut faults = faults.clone();
    faults.extend(disabled.then(|| "`disableAllHooks` is true, so none of them runs".to_owned()));
    let host = question.host.via();
    match format {
        Plain::Human => {
            output::human(&terminal::hook::list(&hooks, &faults, &host, output::width()))?
        }
        Plain::Json => {
            let hooks = Vec::from_iter(
                hooks
                    .iter()
                    .map(|(handler, faults)| json!({ "handler": handler, "faults": faults })),
            );
            output::json(
                &json!({ "verdict": Verdict::Unknown, "host": host, "hooks": hooks, "faults": faults }),
            )?;
        }
    }
    let clean = faults.is_empty() && hooks.iter().all(|(_, faults)| faults.is_empty());
    Ok(if clean { Conclusion::CannotTell } else { Conclusion::Differs })
}

fn conclude(inquiry: &Inquiry) -> Conclusion {
    let known = inquiry.verdict != Verdict::Unknown;
    let drills = || inquiry.drills.iter().flatten().map(|drill| drill.verdict);
    let missed = known && inquiry.expected.is_some_and(|expected| expected != inquiry.verdict);
    let unsound = inquiry.accident || drills().any(|verdict| verdict == Verdict::Allow);
    let mut others = drills().chain(inquiry.live.iter().map(|live| live.verdict));
    let nothing_drilled = inquiry.drills.as_ref().is_some_and(Vec::is_empty);
    if missed || inquiry.live_disagrees() || (unsound && inquiry.expected == Some(Verdict::Block)) {
        Conclusion::Differs
    } else if !known
        || inquiry.settings_ignored
        || nothing_drilled
        || others.any(|v| v == Verdict::Unknown)
    {
        Conclusion::CannotTell
    } else {
        Conclusion::Holds
    }
}
