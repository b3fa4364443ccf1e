//! Starts a handler as its agent does.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::event::Event;
use super::git_bash::Places;
use super::profile::{Agent, Dialect, Feature, TimeoutUnit, regex_matches};
use super::settings::{Handler, Settings};
use super::verdict::{Ending, Form, Refusal};
use super::{HookContext, command, rewrite};
use crate::error::{Error, Result};
use crate::launch::find;
use crate::launch::invocation::{Invocation, RunOptions};
use crate::matrix::Matrix;
use crate::matrix::shell::Shell;
use crate::matrix::template::{Hole, Values};
use crate::matrix::via::{COMMAND, Launch};
use crate::os::Os;
use crate::process::{Attempt, Streams};
use crate::workspace::folder::Folder;
use crate::workspace::probe::{self, Behaviour, TraceEntry};

/// The shells that the agent would use.
#[derive(Clone)]
pub struct Shells {
    /// `None` on Windows without Git Bash.
    pub posix: Option<PathBuf>,
    pub powershell: Option<PathBuf>,
}

impl Shells {
    pub fn find(agent: &Agent, settings: &Settings, matrix: &Matrix) -> Self {
        let locate = |name| find::locate(matrix.shell(name).ok()?, None).ok();
        // An agent that has no such variable uses PowerShell on Windows.
        let git_bash = || {
            let name = agent.launch.git_bash_variable.as_ref()?;
            let named = settings.env.get(name).map(Into::into).or_else(|| std::env::var_os(name));
            Places::here(named.map(PathBuf::from)).find()
        };
        Self {
            posix: if cfg!(windows) { git_bash() } else { Some(agent.launch.posix.clone()) },
            powershell: locate("pwsh").or_else(|| locate("powershell")),
        }
    }

    pub fn form(&self, handler: &Handler) -> Form {
        match (handler.shell.as_deref(), &self.posix) {
            _ if handler.args.is_some() => Form::Direct,
            (Some("powershell"), Some(_)) => Form::PowerShell,
            (Some("powershell") | None, None) => Form::PowerShellAlone,
            _ => Form::Posix,
        }
    }

    /// The shell that runs `handler`, if it has one and that was found.
    pub fn of(&self, handler: &Handler) -> Option<&Path> {
        match self.form(handler) {
            Form::Direct => None,
            Form::Posix => self.posix.as_deref(),
            Form::PowerShell | Form::PowerShellAlone => self.powershell.as_deref(),
        }
    }

    /// What the agent starts, as a report names it.
    pub fn layer(&self, handler: &Handler) -> String {
        let shell = self.of(handler).map(probe::program_name).unwrap_or_default();
        match self.form(handler) {
            Form::Direct => probe::program_name(Path::new(&handler.command)),
            Form::Posix => format!("{shell} -c"),
            Form::PowerShell | Form::PowerShellAlone => format!("{shell} -Command"),
        }
    }
}

/// Where a handler runs: in the user's project, or in a copy of it.
pub struct Site {
    pub project: PathBuf,
    /// The agent's current folder.
    pub dir: PathBuf,
    pub env: BTreeMap<String, String>,
    pub timeout: Duration,
}

impl Site {
    pub fn real(context: &HookContext<'_>, handler: &Handler) -> Self {
        let mut env = context.env.clone();
        env.extend(context.settings.env.clone());
        env.extend(handler.env.clone());
        let project = context.project.clone();
        Self { dir: project.clone(), project, env, timeout: timeout(&context.agent, handler) }
    }
}

/// How long the agent waits for `handler`.
pub fn timeout(agent: &Agent, handler: &Handler) -> Duration {
    let default = || agent.event.get(&handler.event).map(|rules| rules.timeout);
    let in_seconds = |number: f64| match agent.launch.timeout_unit {
        TimeoutUnit::SecondsBelow1000 if number <= 0.0 => None,
        TimeoutUnit::SecondsBelow1000 if number < 1000.0 => Some(number),
        TimeoutUnit::SecondsBelow1000 | TimeoutUnit::Milliseconds => Some(number / 1000.0),
        TimeoutUnit::Seconds => Some(number),
    };
    let seconds = handler.timeout.and_then(in_seconds).or_else(default).unwrap_or_default();
    Duration::try_from_secs_f64(seconds.min(86_400.0)).unwrap_or_default()
}

/// `Err` is exitproof's own failure, not the hook's.
pub fn start(
    context: &HookContext<'_>,
    event: &Event,
    handler: &Handler,
    site: &Site,
    folder: &Folder<'_>,
) -> Result<(Ending, Vec<TraceEntry>)> {
    let agent = &context.agent;
    let refused = |refusal| Ok((Ending::Refused(refusal), Vec::new()));
    if let Some(name) = plugin_variable(agent, handler) {
        return refused(Refusal::PluginVariable(name.to_owned()));
    }
    let dir = &handler.dir().map_or_else(|| site.dir.clone(), |dir| site.project.join(dir));
    if let Some(name) = handler.dir().filter(|_| !dir.is_dir()) {
        return refused(Refusal::NoFolder(name.to_owned()));
    }
    if handler.command.is_empty() && agent.dialect == Dialect::Copilot {
        return refused(Refusal::OtherSystem);
    }
    let mut project = site.project.to_string_lossy();
    if cfg!(windows) && context.shells.form(handler) == Form::Posix {
        project = project.replace('\\', "/").into();
    }
    let mut env = site.env.clone();
    env.extend(agent.launch.env.clone());
    env.extend(
        agent.launch.project_variables.iter().map(|name| (name.clone(), project.to_string())),
    );

    let mut invocation = match &handler.args {
        None => through_shell(context, handler, site, dir)?,
        Some(args) => {
            let fill =
                |text: &String| replace_variables(agent, text, |name| env.get(name).cloned());
            let program = fill(&handler.command);
            let path = env.get("PATH").map_or_else(|| folder.search_path(), Into::into);
            let found = which::which_in(&program, Some(path), dir);
            let Some(found) = found.ok().filter(|path| is_native(path)) else {
                return refused(Refusal::NotExecutable(program));
            };
            Invocation::direct(found.to_string_lossy().into(), args.iter().map(fill).collect())
        }
    };
    let payload = event.for_handler(agent, handler).payload(agent, &site.project, &site.dir);
    let end = agent.launch.ends_payload.as_deref().unwrap_or("\n");
    invocation.stdin = Some(format!("{payload}{end}"));

    // Without the feature, the agent waits for as long as a child holds the output.
    let linger = Duration::from_millis(if agent.has(Feature::ShortLinger) { 500 } else { 10_000 });
    let options = RunOptions {
        program: Path::new(&invocation.program),
        dir,
        env: &env,
        timeout: site.timeout,
        streams: Streams { sockets: agent.launch.sockets, linger: linger.min(site.timeout) },
    };
    match invocation.attempt(folder, options)? {
        Attempt::Ran((finished, trace)) => Ok((Ending::Finished(finished), trace)),
        Attempt::Refused(_) if handler.args.is_some() => {
            refused(Refusal::NotExecutable(handler.command.clone()))
        }
        // The shell was there a moment ago, so this says nothing about the hook.
        Attempt::Refused(error) => Err(error),
    }
}

/// A variable of plugins that `handler` uses outside one.
pub fn plugin_variable<'a>(agent: &'a Agent, handler: &Handler) -> Option<&'a str> {
    let title = handler.title();
    let mut names = agent.launch.plugin_variables.iter().map(String::as_str);
    names.find(|name| !handler.env.contains_key(*name) && title.contains(&format!("${{{name}}}")))
}

/// Puts the probe in front of each program on PATH that the command names, to see its code.
/// The command itself is not changed.
pub fn watch(context: &HookContext<'_>, handler: &Handler, folder: &mut Folder<'_>) -> Result<()> {
    let names: BTreeSet<String> = match context.shells.form(handler) {
        Form::Direct => return Ok(()),
        // A program that the project's own PATH lacks must not come back.
        _ if command::variable(context, "PATH").is_some() => return Ok(()),
        Form::Posix => {
            let commands = command::simple_commands(&handler.command).unwrap_or_default();
            let firsts = commands.iter().filter_map(|words| command::unwrapped(words).first());
            firsts.map(|word| word.text.clone()).collect()
        }
        // To parse it would take a second PowerShell, and watching a mere word does no harm.
        _ => command::tokens(&handler.command).map(str::to_owned).collect(),
    };
    for name in names {
        if name.contains(['/', '\\']) || name == probe::NAME || command::is_plumbing(&name) {
            continue;
        }
        // On Windows a .cmd shim has rules of its own, which a program in front would change.
        if let Some(real) = context.scratch.which(&name).filter(|path| is_native(path)) {
            folder.stand_in(&name, Behaviour::Watch(real))?;
        }
    }
    Ok(())
}

fn is_native(program: &Path) -> bool {
    cfg!(unix) || program.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exe"))
}

fn through_shell(
    context: &HookContext<'_>,
    handler: &Handler,
    site: &Site,
    dir: &Path,
) -> Result<Invocation> {
    let agent = &context.agent;
    let (_, path, launch) = shell(context, handler)?;
    let form = context.shells.form(handler);
    if agent.dialect != Dialect::Claude || !form.is_powershell() {
        let text = &rewrite::command(agent, handler, form, site, dir);
        return Invocation::new(&launch, Values { shell: &path, args: &[], text });
    }
    let text = &replace_variables(agent, &handler.command, |name| Some(format!("${{env:{name}}}")));
    Invocation::new(&launch, Values { shell: &path, args: &agent.launch.powershell.args, text })
}

/// The shell of a handler that has one, the path of its build, and the agent's launch of it.
pub fn shell<'m>(
    context: &HookContext<'m>,
    handler: &Handler,
) -> Result<(&'m Shell, String, Launch)> {
    let HookContext { agent, shells, matrix, .. } = context;
    let is_powershell = shells.form(handler).is_powershell();
    let name = match is_powershell {
        true => "pwsh",
        false if cfg!(windows) || agent.launch.posix.ends_with("bash") => "bash",
        false => "sh",
    };
    let path = shells.of(handler);
    let path = path.ok_or_else(|| Error::new(format!("it needs {name}, which was not found")))?;
    let shell = matrix.shell(name)?;
    let mut vias = agent.launch.via.as_deref().into_iter().chain([COMMAND]);
    let launch = vias.find_map(|via| matrix.via(via).launch_for(shell, Os::CURRENT)).cloned();
    let mut launch =
        launch.ok_or_else(|| Error::new(format!("{name} has no launch by `command`")))?;
    if is_powershell && is_wrapped(agent, &handler.command) {
        for template in launch.argv.0.iter_mut().filter(|template| template.is(Hole::Text)) {
            let wrapped = format!("{}{}", template.text, agent.launch.powershell.wrapper);
            *template = wrapped.try_into().map_err(Error::new)?;
        }
    }
    Ok((shell, path.to_string_lossy().into_owned(), launch))
}

/// Whether the agent appends its wrapper to the PowerShell `command`.
fn is_wrapped(agent: &Agent, command: &str) -> bool {
    let powershell = &agent.launch.powershell;
    let starts = |pattern: &str| regex_matches(pattern, "i", command);
    agent.has(Feature::PowershellWrapper)
        && !starts(&powershell.named_block)
        && (agent.has(Feature::WrapperAfterDeclarations) || !starts(&powershell.declaration))
}

/// Replaces each `${NAME}` of a project's or a plugin's variable that has a value.
fn replace_variables(agent: &Agent, text: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let names = agent.launch.project_variables.iter().chain(&agent.launch.plugin_variables);
    names.fold(text.to_owned(), |text, name| match value(name) {
        Some(value) => text.replace(&format!("${{{name}}}"), &value),
        None => text,
    })
}
