//! What an agent does to a hook's command before the shell sees it.

use std::path::Path;

use serde::Deserialize;

use super::command;
use super::launch::Site;
use super::profile::Agent;
use super::settings::Handler;
use super::verdict::Form;
use crate::file::{self, MIB};
use crate::quote;
use crate::script::Word;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rewrite {
    /// `$NAME` and `${NAME}` of the agent's own environment, even within single quotes.
    Variables,
    /// The same, and `${NAME:-default}` too.
    VariablesAndDefaults,
    /// `$NAME` of a project variable becomes the path, quoted for the shell.
    QuotedProject,
    /// The agent makes a script executable if the command starts with it.
    ExecuteBit,
}

/// The command of `handler`, as the shell that starts in `dir` gets it.
pub fn command(agent: &Agent, handler: &Handler, form: Form, site: &Site, dir: &Path) -> String {
    let variable = |name: &str| {
        let set = site.env.get(name).filter(|_| !handler.env.contains_key(name));
        set.cloned().or_else(|| std::env::var(name).ok())
    };
    let apply = |text: String, rewrite: &Rewrite| match rewrite {
        Rewrite::Variables => expand(&text, r"\$(?:(\w+)|\{([^}]+)\})", &variable),
        Rewrite::VariablesAndDefaults => {
            expand(&text, r"\$(?:(\w+)|\{([^}]+?)(?::-([^}]*))?\})", &variable)
        }
        Rewrite::QuotedProject => {
            let quote = if form.is_powershell() { quote::powershell } else { quoted };
            let project = quote(&site.project.to_string_lossy());
            let names = agent.launch.project_variables.iter();
            names.fold(text, |text, name| text.replace(&format!("${name}"), &project))
        }
        Rewrite::ExecuteBit if form.is_powershell() => text,
        Rewrite::ExecuteBit => match interpreter(&text, dir) {
            Some(interpreter) => format!("{interpreter} {text}"),
            None => text,
        },
    };
    agent.launch.rewrites.iter().fold(handler.command.clone(), apply)
}

/// The groups of `pattern` are a bare name, a name in braces, and a default.
fn expand(text: &str, pattern: &str, variable: &dyn Fn(&str) -> Option<String>) -> String {
    let pattern = regex_lite::Regex::new(pattern).expect("the pattern is valid");
    let replace = |found: &regex_lite::Captures<'_>| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        match (variable(name), found.get(3)) {
            (Some(value), default) if !value.is_empty() || default.is_none() => value,
            (_, Some(default)) => default.as_str().to_owned(),
            (_, None) => found[0].to_owned(),
        }
    };
    pattern.replace_all(text, replace).into_owned()
}

/// As the npm package shell-quote writes it, which leaves a plain path bare.
fn quoted(path: &str) -> String {
    if path.contains(|c: char| c.is_whitespace() || "\"'".contains(c)) {
        return quote::posix(path);
    }
    let escape = |c: char| match "#!$&()*,:;<=>?@[\\]^`{|}".contains(c) {
        true => format!("\\{c}"),
        false => c.to_string(),
    };
    path.chars().map(escape).collect()
}

/// What the system would start for the script that `text` is, once it had the execute bit.
/// exitproof changes no file of the user's, so it starts that itself.
fn interpreter(text: &str, dir: &Path) -> Option<String> {
    let first = command::simple_commands(text)?.into_iter().flatten().find(leads)?;
    let script = dir.join(first.text);
    if which::which(&script).is_ok() {
        return None;
    }
    let bytes = file::read_bytes(&script, MIB).ok()?;
    let first = String::from_utf8_lossy(bytes.split(|&byte| byte == b'\n').next()?);
    let Some(line) = first.strip_prefix("#!") else { return Some("\"$BASH\"".to_owned()) };
    // The system passes all that follows the interpreter as one argument.
    let words = line.trim_matches(' ').splitn(2, ' ');
    Some(words.map(|word| quote::posix(word.trim_matches(' '))).collect::<Vec<_>>().join(" "))
}

/// Whether the agent makes the script `word` of `handler` executable.
pub fn sets_bit(agent: &Agent, handler: &Handler, word: &Word) -> bool {
    agent.launch.rewrites.contains(&Rewrite::ExecuteBit) && handler.args.is_none() && leads(word)
}

/// Whether `word` is a plain path with which the command starts.
fn leads(word: &Word) -> bool {
    word.span.start == 0 && !word.dynamic && word.text.contains('/')
}
