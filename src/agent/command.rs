//! The programs and files that a handler's command names.

use std::path::{Path, PathBuf};

use super::HookContext;
use super::engine::Hooked;
use super::event::Event;
use super::profile::regex_matches;
use super::settings::Handler;
use super::verdict::Form;
use crate::script::Word;
use crate::workspace::probe;

/// Programs that run the command after their own arguments.
const WRAPPERS: [&str; 9] =
    ["sudo", "env", "timeout", "time", "nohup", "command", "nice", "exec", "xargs"];

/// Words in a command's first place that are no part of a guard's decision.
#[rustfmt::skip]
const PLUMBING: &[&str] = &[
    ":", ".", "[", "[[", "break", "cat", "cd", "continue", "declare", "echo", "eval", "exit",
    "export", "false", "getopts", "hash", "kill", "local", "printf", "pwd", "read", "readonly",
    "return", "set", "shift", "shopt", "sleep", "source", "tee", "test", "trap", "true", "type",
    "umask", "unset", "wait",
];

/// How a hook finds its project when the agent sets no variable for that.
pub const GIT_ROOT: &str = "$(git rev-parse --show-toplevel)";

const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];

/// Every simple command of a POSIX text. `None` if it does not parse.
pub fn simple_commands(text: &str) -> Option<Vec<Vec<Word>>> {
    crate::script::posix::commands(text).ok()
}

/// The commands of a POSIX text without their wrappers, and those inside each `bash -c`.
pub fn nested_commands(text: &str) -> Vec<Vec<Word>> {
    let mut commands = Vec::new();
    for words in simple_commands(text).unwrap_or_default() {
        let words = unwrapped(&words);
        if !words.is_empty() {
            commands.push(words.to_vec());
            commands.extend(inner_commands(words));
        }
    }
    commands
}

/// The words of these have the span of the whole text that the shell is given.
fn inner_commands(words: &[Word]) -> Vec<Vec<Word>> {
    let is_shell = SHELLS.contains(&name(&words[0]).as_str());
    let flag = words.iter().position(|word| regex_matches("^-[a-z]*c$", "", &word.text));
    let Some(text) = flag.filter(|_| is_shell).and_then(|at| words.get(at + 1)) else {
        return Vec::new();
    };
    let mut commands = nested_commands(&text.text);
    commands.iter_mut().flatten().for_each(|word| word.span = text.span.clone());
    commands
}

/// Every command of a handler. For PowerShell that takes a start of it, and has no cmdlets.
pub fn commands(context: &HookContext<'_>, handler: &Handler) -> Vec<Vec<Word>> {
    match context.shells.form(handler) {
        _ if !handler.is_command() => Vec::new(),
        Form::Direct => {
            let word = |text: &String| Word { text: text.clone(), span: 0..0, dynamic: false };
            let words = std::iter::once(&handler.command).chain(handler.args.iter().flatten());
            let words: Vec<_> = words.map(word).collect();
            [inner_commands(&words), vec![words]].concat()
        }
        Form::Posix => nested_commands(&handler.command),
        Form::PowerShell | Form::PowerShellAlone => {
            let event = Event::any(&handler.event);
            let hooked = Hooked::new(context, &event, handler).ok();
            let script = hooked.and_then(|hooked| Some(hooked.sweep().ok()?.script));
            script.iter().flat_map(|script| &script.calls).map(|call| call.words.clone()).collect()
        }
    }
}

pub fn is_plumbing(name: &str) -> bool {
    PLUMBING.contains(&name)
}

/// Whether the program `name` runs a script that it is given.
pub fn is_interpreter(name: &str) -> bool {
    let others = r"^(node|deno|bun|tsx|npx|uv|python[\d.]*|py|ruby|perl|php|pwsh|powershell)$";
    SHELLS.contains(&name) || regex_matches(others, "", name)
}

/// The name of the program that `word` starts, without its folder.
pub fn name(word: &Word) -> String {
    probe::program_name(Path::new(&word.text))
}

/// Where the wrapped command starts, if no option of the wrapper takes a word as its value.
pub fn unwrapped(mut words: &[Word]) -> &[Word] {
    while words.first().is_some_and(|word| WRAPPERS.contains(&word.text.as_str())) {
        let own = |word: &&Word| regex_matches(r"^(-|\d|\w+=)", "", &word.text);
        words = &words[1 + words[1..].iter().take_while(own).count()..];
    }
    words
}

/// Each stretch of `text` that could be a name or a path, in whichever language it is written.
pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let bare = text.split(|c: char| c.is_whitespace() || "\"'`;|&()<>=,[]".contains(c));
    let quoted = text.split(['"', '\'', '\n']).filter(|piece| piece.contains(' '));
    bare.chain(quoted).filter(|token| (1..=255).contains(&token.len()))
}

/// The file that `word` names by a path, if that does not depend on an unknown variable.
pub fn file(context: &HookContext<'_>, word: &Word) -> Option<PathBuf> {
    let mut path = word.text.replace(GIT_ROOT, "\0");
    for name in &context.agent.launch.project_variables {
        let spellings = ["${env:NAME}", "$env:NAME", "${NAME}", "$NAME"];
        path =
            spellings.iter().fold(path, |path, own| path.replace(&own.replace("NAME", name), "\0"));
    }
    if let Some(rest) = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|own| path.strip_prefix(own)) {
        path = home(context)?.join(rest).to_string_lossy().into_owned();
    }
    let known = path.contains(['/', '\\']) && !path.contains(['$', '`', '*', '~']);
    known.then(|| context.project.join(path.replace('\0', &context.project.to_string_lossy())))
}

/// The script that an interpreter is given, as in `node guard.js`.
pub fn script<'w>(context: &HookContext<'_>, words: &'w [Word]) -> Option<(&'w Word, PathBuf)> {
    if !is_interpreter(&name(&words[0])) || words.iter().any(|word| word.text == "-c") {
        return None;
    }
    let word = words[1..].iter().find(|word| !word.text.starts_with('-') && word.text != "run")?;
    if !is_script(Path::new(&word.text)) || word.text.contains(['\n', ';', '(', '*']) {
        return None;
    }
    let beside = || (!word.dynamic).then(|| context.project.join(&word.text));
    Some((word, file(context, word).or_else(beside)?))
}

pub fn is_script(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    regex_matches("^(sh|bash|zsh|ps1|cmd|bat|[cm]?[jt]s|py|rb|pl|php)$", "i", &extension)
}

/// The value of a variable that the project or the row sets for its hooks.
pub fn variable<'c>(context: &'c HookContext<'_>, name: &str) -> Option<&'c String> {
    context.settings.env.get(name).or(context.env.get(name))
}

pub fn home(context: &HookContext<'_>) -> Option<PathBuf> {
    variable(context, "HOME").map(PathBuf::from).or_else(std::env::home_dir)
}

/// Where a hook finds the program `name`.
pub fn which(context: &HookContext<'_>, name: &str) -> Option<PathBuf> {
    match variable(context, "PATH") {
        Some(path) => which::which_in(name, Some(path), &context.project).ok(),
        None => context.scratch.which(name),
    }
}

/// Whether a PowerShell command is nothing but quoted strings, which only print themselves.
pub fn is_only_strings(command: &str) -> bool {
    regex_matches(r#"^\s*(("[^"]*"|'[^']*')\s*)+$"#, "", command)
}
