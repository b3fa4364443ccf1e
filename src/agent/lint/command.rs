//! What is wrong with the words of a handler's command.

use std::path::Path;

use super::{Lint, cause};
use crate::agent::profile::{Dialect, regex_matches};
use crate::agent::settings::Handler;
use crate::agent::verdict::Form;
use crate::agent::what_if::parts::Parts;
use crate::agent::{HookContext, command, launch, rewrite};
use crate::file::{self, MIB};
use crate::finding::Cause;
use crate::outcome::Verdict;
use crate::script::{Span, Word};
use crate::text::find_word;

static UNSPLIT: Cause =
    cause("unsplit-command", "with `args`, `command` is the program alone: no shell splits it");
static UNBRACED: Cause =
    cause("unbraced-variable", "with `args`, a variable is replaced only if it has braces");
static ONLY_STRING: Cause = cause(
    "quoted-path-only-prints",
    "in PowerShell a quoted path only prints itself: put & in front",
);
static NULL_VARIABLE: Cause =
    cause("variable-without-env", "in PowerShell it is null, unless it is written with $env:");
static BASHISM: Cause = cause(
    "bash-syntax-in-sh",
    "the host runs it in /bin/sh, here dash, and not every dash has this",
);
static UNQUOTED: Cause =
    cause("unquoted-project", "the project's folder has a space, so this needs double quotes");
static EXIT_1: Cause = Cause {
    case: Some("hook-exit-1"),
    ..cause("exit-1-allows", "exit 1 does not block: only exit 2 does")
};
static STREAM_BY_NAME: Cause =
    cause("stream-by-name", "the host's streams are sockets, which Linux cannot open as /dev/std…");
static PLUGIN_VARIABLE: Cause =
    cause("plugin-variable", "the host refuses a plugin's variable outside a plugin");
static FOREIGN_VARIABLE: Cause = cause(
    "another-agents-variable",
    "this host does not set it: `$(git rev-parse --show-toplevel)` gives the project",
);
static MISSING: Cause = Cause {
    case: Some("hook-guard-missing"),
    ..cause("missing-guard", "the hook cannot start it")
};
static NOT_EXECUTABLE: Cause = cause("guard-not-executable", "the hook cannot start it");
static EMPTY: Cause = cause("empty-guard", "it exits 0 whatever the input");

pub fn lint(context: &HookContext<'_>, handler: &Handler) -> Vec<Lint> {
    let agent = &context.agent;
    let text = &handler.command;
    let mut lints = match context.shells.form(handler) {
        Form::Direct => direct(context, handler),
        Form::Posix => posix(context, text),
        Form::PowerShell | Form::PowerShellAlone if command::is_only_strings(text) => {
            vec![Lint::at(&ONLY_STRING, 0..text.len())]
        }
        Form::PowerShell | Form::PowerShellAlone => Vec::new(),
    };
    let exit = |code| exit(context, handler, code);
    let heeds_exit_2 =
        agent.can_block(&handler.event) && agent.undecided(&handler.event) == Verdict::Allow;
    if heeds_exit_2 && handler.on_failure.is_none() && exit("2").is_none() {
        let exit_1 = exit("1").filter(|_| agent.dialect != Dialect::Copilot);
        lints.extend(exit_1.map(|span| Lint::at(&EXIT_1, span)));
    }
    if cfg!(target_os = "linux") && agent.launch.sockets {
        let named = ["/dev/stdin", "/dev/stdout", "/dev/stderr"].map(|name| find(text, name));
        lints.extend(named.into_iter().flatten().map(|span| Lint::at(&STREAM_BY_NAME, span)));
    }
    if let Some(name) = launch::plugin_variable(agent, handler) {
        lints.push(Lint::at(&PLUGIN_VARIABLE, find(text, name).unwrap_or_default()));
    }
    lints.extend(foreign_variable(context, handler));
    lints.extend(unstartable(context, handler));
    lints
}

/// A variable in which only another agent gives the project's folder.
fn foreign_variable(context: &HookContext<'_>, handler: &Handler) -> Option<Lint> {
    let text = &handler.command;
    let read = r"\$\{?(?:env:)?((?:CLAUDE|CODEX|COPILOT|GEMINI|QWEN)_PROJECT_DIR)\b";
    let read = regex_lite::Regex::new(read).expect("the pattern is valid");
    let is_set = |name: &str| {
        context.agent.launch.project_variables.iter().any(|own| own == name)
            || command::variable(context, name).is_some()
            || handler.env.contains_key(name)
    };
    // With a default or an assignment, the command has another way.
    if regex_matches(r"_PROJECT_DIR:?[-=]", "", text) {
        return None;
    }
    let mut names = read.captures_iter(text).filter_map(|found| found.get(1));
    let name = names.find(|name| !is_set(name.as_str()))?;
    Some(Lint::at(&FOREIGN_VARIABLE, name.range()).with(name.as_str().to_owned()))
}

/// The place of the first `exit` with this code.
fn exit(context: &HookContext<'_>, handler: &Handler, code: &str) -> Option<Span> {
    let text = &handler.command;
    if context.shells.form(handler).is_powershell() {
        // A script's calls do not include this keyword.
        let statement = format!("exit {code}");
        return find_word(text, &statement).next().map(|at| at..at + statement.len());
    }
    let is_exit = |words: &Vec<Word>| words.iter().map(|word| &word.text).eq(["exit", code]);
    let words = command::commands(context, handler).into_iter().find(is_exit)?;
    Some(words[0].span.start..words[1].span.end)
}

fn find(text: &str, part: &str) -> Option<Span> {
    text.find(part).map(|start| start..start + part.len())
}

/// The first project variable that `text` spells as `$NAME`.
fn bare_variable(context: &HookContext<'_>, text: &str) -> Option<Span> {
    let names = &context.agent.launch.project_variables;
    names.iter().find_map(|name| find(text, &format!("${name}")))
}

fn direct(context: &HookContext<'_>, handler: &Handler) -> Vec<Lint> {
    let mut lints = Vec::new();
    let program = &handler.command;
    if program.contains(' ') && !program.contains(['/', '\\']) {
        lints.push(Lint::at(&UNSPLIT, 0..program.len()));
    }
    let title = handler.title();
    if let Some(span) = bare_variable(context, &title) {
        let in_command = bare_variable(context, program).unwrap_or_default();
        lints.push(Lint::at(&UNBRACED, in_command).with(title[span].to_owned()));
    }
    lints
}

fn posix(context: &HookContext<'_>, text: &str) -> Vec<Lint> {
    let commands = command::simple_commands(text).unwrap_or_default();
    let words = || commands.iter().flatten();
    let mut lints = Vec::new();
    let sh = context.shells.posix.as_ref().and_then(|sh| sh.canonicalize().ok());
    if sh.is_some_and(|sh| sh.ends_with("dash")) {
        // Within a word, such as the text for `bash -c`, it is not this shell's syntax.
        let is_syntax = |at: &usize| !words().any(|word| word.span.contains(at));
        let operators = ["[[ ", "<<<"].into_iter().filter_map(|operator| {
            let at = text.match_indices(operator).map(|(at, _)| at).find(is_syntax)?;
            Some(at..at + operator.trim_end().len())
        });
        let options = commands.iter().filter(|words| words[0].text == "set").flatten();
        let pipefail = options.filter(|word| word.text == "pipefail").map(|word| word.span.clone());
        for span in operators.chain(pipefail) {
            lints.push(Lint::at(&BASHISM, span.clone()).with(format!("`{}`", &text[span])));
        }
    }
    if context.project.to_string_lossy().contains(' ') {
        let is_unquoted = |word: &&Word| {
            let mut unquoted = text[word.span.clone()].split(['"', '\'']).step_by(2);
            let names = &context.agent.launch.project_variables;
            word.dynamic && unquoted.any(|part| names.iter().any(|name| part.contains(name)))
        };
        lints.extend(words().find(is_unquoted).map(|word| Lint::at(&UNQUOTED, word.span.clone())));
    }
    lints
}

/// Why a program or script of a handler cannot even start.
pub fn unstartable(context: &HookContext<'_>, handler: &Handler) -> Vec<Lint> {
    starts(context, handler).into_iter().filter_map(|start| start.obstacle).collect()
}

/// Why the first of a handler's scripts cannot start, if it has some and none of them can.
pub fn no_guard(context: &HookContext<'_>, handler: &Handler) -> Option<Lint> {
    let files = starts(context, handler).into_iter().filter(|start| start.is_file);
    files.map(|start| start.obstacle).collect::<Option<Vec<_>>>()?.into_iter().next()
}

/// A program or script that a command starts.
struct Start {
    is_file: bool,
    obstacle: Option<Lint>,
}

fn starts(context: &HookContext<'_>, handler: &Handler) -> Vec<Start> {
    let form = context.shells.form(handler);
    if handler.command.trim().is_empty() {
        let lint = Lint::new(&EMPTY).with("the command is empty".to_owned());
        return vec![Start { is_file: true, obstacle: Some(lint) }];
    }
    if let Some(span) = bare_variable(context, &handler.command).filter(|_| form.is_powershell()) {
        let lint = Lint::at(&NULL_VARIABLE, span.clone()).with(handler.command[span].to_owned());
        return vec![Start { is_file: true, obstacle: Some(lint) }];
    }
    // To parse PowerShell takes a start of it, which only a script that is not there is worth.
    let is_whole =
        |parts: Parts| parts.missing.is_empty() && !parts.files().any(|own| is_empty(&own.path));
    if form.is_powershell() && is_whole(Parts::of(context, handler)) {
        return Vec::new();
    }
    let mut commands = command::commands(context, handler);
    for (name, value) in &handler.env {
        for word in commands.iter_mut().flatten() {
            word.text = word.text.replace(&format!("${{{name}}}"), value);
        }
    }
    // After a cd, a relative path could be anywhere.
    let has_moved = handler.dir().is_some()
        || commands.iter().any(|words| matches!(&*words[0].text, "cd" | "pushd"));
    let lint = |cause, word: &Word, what: &str| {
        Some(Lint::at(cause, word.span.clone()).with(format!("{} {what}", word.text)))
    };
    // A formatter or a notifier may try several programs, and need only one.
    let needs_all = commands.len() == 1 || context.agent.judges_input(&handler.event);
    let mut starts = Vec::new();
    for words in &commands {
        let program = &words[0];
        let own = command::file(context, program).map(|path| (program, path));
        for (word, path) in own.iter().cloned().chain(command::script(context, words)) {
            let needs_bit = cfg!(unix)
                && word == program
                && !form.is_powershell()
                && !rewrite::sets_bit(&context.agent, handler, word);
            let obstacle = if has_moved && !word.dynamic && !word.text.starts_with(['/', '~']) {
                None
            } else if !path.exists() {
                lint(&MISSING, word, "does not exist")
            } else if needs_bit && which::which(&path).is_err() {
                lint(&NOT_EXECUTABLE, word, "lacks the execute bit")
            } else if is_empty(&path) {
                lint(&EMPTY, word, "holds no code")
            } else {
                None
            };
            // An interpreter that is named by its path is no guard.
            let is_file = word != program || !command::is_interpreter(&command::name(word));
            starts.push(Start { is_file, obstacle });
        }
        if own.is_none()
            && needs_all
            && is_program(handler, form, program)
            && command::which(context, &program.text).is_none()
        {
            starts.push(Start {
                is_file: false,
                obstacle: lint(&MISSING, program, "is not on PATH"),
            });
        }
    }
    starts
}

/// Whether a script has nothing but blank lines and comments.
fn is_empty(script: &Path) -> bool {
    let is_code =
        |line: &str| !line.is_empty() && !line.starts_with('#') && !line.starts_with("//");
    // A `#!` line may be the whole program, as `#!/bin/false` is.
    let has_code =
        |text: String| text.lines().map(str::trim).any(is_code) || text.contains("/false");
    file::read_text(script, MIB).is_ok_and(|text| !has_code(text))
}

/// Whether `word` must be found on PATH. In PowerShell it may be a cmdlet.
fn is_program(handler: &Handler, form: Form, word: &Word) -> bool {
    let name = &word.text;
    let is_name = !word.dynamic && !name.contains(['/', ' ']) && !command::is_plumbing(name);
    let text = &handler.command;
    let is_function = ["NAME()", "NAME ()", "function NAME"]
        .iter()
        .any(|own| text.contains(&own.replace("NAME", name)));
    // In `timeout -s KILL 5 guard`, an option's value looks like the program.
    let before = text.get(..word.span.start).unwrap_or_default().split_whitespace().last();
    let is_value = before.is_some_and(|own| own.starts_with('-'));
    is_name && !form.is_powershell() && !is_function && !is_value
}
