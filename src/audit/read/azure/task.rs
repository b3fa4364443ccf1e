//! One step of Azure Pipelines: a shorthand such as `bash:`, or a task that runs a script.

use std::collections::HashSet;

use super::super::Read;
use super::super::leg::{Flag, Leg, Start};
use super::super::step::{Host, Step, When};
use super::super::text::unset::{Names, expressions};
use super::super::text::{Relation, Text};
use super::super::walk::joined;
use super::super::yaml::Node;
use super::scope::Scope;
use crate::os::Os;
use crate::script::Span;

const VIA: &str = "azure-pipelines";

#[derive(Clone, Copy, PartialEq)]
enum Interpreter {
    /// cmd on Windows, and bash elsewhere.
    CommandLine,
    Bash,
    Pwsh,
    /// 5.1 on Windows, and pwsh elsewhere.
    PowerShell,
}

pub fn is_step(node: &Node) -> bool {
    ["script", "bash", "pwsh", "powershell", "task"].iter().any(|key| node.str_at(key).is_some())
}

pub fn read(
    node: &Node,
    scope: &Scope,
    job: Option<&str>,
    declared: &HashSet<String>,
    read: &mut Read,
) {
    let spot = node.spot();
    let inputs = node.get("inputs").unwrap_or(node);
    let (shell, written) = match script(node, inputs) {
        Ok(Some(script)) => script,
        Ok(None) => return,
        Err(why) => return read.skip(spot.clone(), why),
    };
    let mut systems: Vec<_> = scope.systems.difference(&scope.excluded).copied().collect();
    let assumed = systems.is_empty();
    if assumed {
        let windows = shell == Interpreter::PowerShell
            || (shell == Interpreter::CommandLine && looks_like_cmd(&written));
        let guesses =
            [if windows { Os::Windows } else { Os::Linux }, Os::Linux, Os::Windows, Os::Macos];
        systems
            .push(guesses.into_iter().find(|os| !scope.excluded.contains(os)).unwrap_or(Os::Linux));
    }
    let input = |names: &[&str]| names.iter().find_map(|name| inputs.get_any_case(name));
    let on = |names: &[&str]| input(names).is_some_and(Node::is_true);
    for os in systems {
        let mut start = match (shell, os) {
            (Interpreter::CommandLine, Os::Windows) => {
                read.skip(spot.clone(), "cmd is not audited");
                continue;
            }
            (Interpreter::CommandLine | Interpreter::Bash, _) => {
                Start::new("bash", VIA).with_shellopts(scope.shellopts.as_deref())
            }
            (Interpreter::PowerShell, Os::Windows) => Start::new("powershell", VIA),
            (Interpreter::PowerShell | Interpreter::Pwsh, _) => Start::new("pwsh", VIA),
        };
        if start.shell != "bash" {
            let action = input(&["errorActionPreference", "powerShellErrorActionPreference"])
                .and_then(Node::str);
            start
                .flags
                .extend(action.and_then(Flag::error_action).filter(|flag| *flag != Flag::Stop));
            if on(&["ignoreLASTEXITCODE", "powerShellIgnoreLASTEXITCODE"]) {
                start.via = "azure-pipelines-unchecked";
            }
        }
        start
            .flags
            .extend(on(&["failOnStderr", "failOnStandardError"]).then_some(Flag::FailOnStderr));
        let text = Names::default().replace(&written, &holes(&written, declared), start.language());
        let (place, assumption) = match os {
            Os::Windows => ("on a Windows agent", "the agent is Windows"),
            Os::Macos => ("on a macOS agent", "the agent is macOS"),
            _ => ("on a Linux agent", "the agent is Linux"),
        };
        let leg = Leg::new(start, os, place).assuming(assumed.then_some(assumption));
        let mut step = Step::new(Host::Azure, spot.clone(), text, leg);
        step.names.extend(
            [node.str_at("displayName"), node.str_at("name"), job]
                .into_iter()
                .flatten()
                .map(str::to_owned),
        );
        step.tolerated = scope.tolerated.then_some("continueOnError");
        let condition = node.str_at("condition").unwrap_or_default().to_lowercase();
        if condition.contains("always()") || condition.contains("succeededorfailed()") {
            step.when = When::Always;
        } else if condition.contains("failed()") && !condition.contains("not(failed") {
            step.when = When::OnFailure;
        }
        if let Some(folder) = input(&["workingDirectory", "cwd"]).and_then(Node::str) {
            step.folder = joined(&step.folder, folder.rsplit([')', '}']).next().unwrap_or(folder));
        }
        read.steps.push(step);
    }
}

/// `None` for a task that runs no script of the user's.
fn script(node: &Node, inputs: &Node) -> Result<Option<(Interpreter, Text)>, &'static str> {
    let shorthands = [
        ("script", Interpreter::CommandLine),
        ("bash", Interpreter::Bash),
        ("pwsh", Interpreter::Pwsh),
        ("powershell", Interpreter::PowerShell),
    ];
    let Some(task) = node.str_at("task").map(str::to_lowercase) else {
        return Ok(shorthands
            .into_iter()
            .find_map(|(key, shell)| Some((shell, Text::yaml(node.get(key)?)?))));
    };
    let input = |name| inputs.get_any_case(name);
    let word = |name| input(name).and_then(Node::str).unwrap_or_default().to_lowercase();
    let inline = word("targetType") == "inline" || word("scriptLocation") == "inlinescript";
    let (shell, inline) = match (&*task, &*word("scriptType")) {
        ("cmdline@2", _) => (Interpreter::CommandLine, true),
        ("bash@3" | "shellscript@2", _) | ("azurecli@2", "bash") => (Interpreter::Bash, inline),
        ("powershell@2", _) if input("pwsh").is_some_and(Node::is_true) => {
            (Interpreter::Pwsh, inline)
        }
        ("powershell@2", _) | ("azurecli@2", "ps") => (Interpreter::PowerShell, inline),
        ("azurecli@2", "pscore") => (Interpreter::Pwsh, inline),
        ("batchscript@1", _) | ("azurecli@2", "batch") => return Err("cmd is not audited"),
        ("pythonscript@0", _) => return Err("python is not audited"),
        _ if ["azurepowershell@", "azurecli@", "powershell@"]
            .iter()
            .any(|name| task.starts_with(name)) =>
        {
            return Err("the launch of this task is not known");
        }
        _ => return Ok(None),
    };
    let missing = "an expression gives this task's script";
    if inline {
        return Ok(Some((
            shell,
            input("script").or(input("inlineScript")).and_then(Text::yaml).ok_or(missing)?,
        )));
    }
    let path = input("filePath").or(input("scriptPath")).and_then(Text::yaml).ok_or(missing)?;
    let mut call = Text::default();
    call.push_for(
        if shell == Interpreter::Bash { "exec bash '" } else { ". '" },
        Relation::Added,
        &path,
        0..0,
    );
    call.push(&path.trimmed());
    call.push_added("'");
    Ok(Some((shell, call.locked())))
}

fn looks_like_cmd(text: &str) -> bool {
    let lower = text.to_lowercase();
    let is_name =
        |name: &str| name.len() > 2 && name.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    let parts: Vec<_> = lower.split('%').collect();
    parts.iter().skip(1).rev().skip(1).any(|name| is_name(name))
        || [".cmd", ".bat ", ".exe ", ")\\", " .\\"].iter().any(|mark| lower.contains(mark))
        || lower.lines().any(|line| {
            ["call ", "@echo", "rem ", "if exist", "xcopy ", ".\\"]
                .iter()
                .any(|start| line.trim_start().starts_with(start))
        })
}

/// The template expressions and the macros of `text`. Azure leaves `$(name)` to the shell if it has
/// no such variable, but variables also come from outside the repository.
fn holes(text: &str, declared: &HashSet<String>) -> Vec<Span> {
    const PROGRAMS: [&str; 12] = [
        "pwd", "date", "nproc", "uname", "hostname", "whoami", "mktemp", "ls", "cat", "arch",
        "env", "id",
    ];
    let mut spans = expressions(text, "${{", "}}");
    for (start, _) in text.match_indices("$(") {
        let rest = &text[start + 2..];
        let name = &rest[..rest
            .find(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c))
            .unwrap_or(rest.len())];
        if !name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            || !rest[name.len()..].starts_with(')')
        {
            continue;
        }
        let is_call = PROGRAMS.contains(&name)
            || [".sh", ".ps1", ".exe"].iter().any(|end| name.ends_with(end))
            || (name.contains('-') && !name.contains('.'))
            || [format!("{name}()"), format!("{name} ()"), format!("function {name}")]
                .iter()
                .any(|definition| text.contains(definition));
        if !is_call || declared.contains(&name.to_lowercase()) {
            spans.push(start..start + name.len() + 3);
        }
    }
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|later, earlier| later.start < earlier.end);
    spans
}
