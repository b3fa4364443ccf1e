//! The programs and scripts that a hook may start.
//!
//! A guard can be in any language, so this takes each word that names a program or a script, in
//! the command and in the scripts that it leads to. That is too many: a run shows which are real.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use super::cover::{Source, Syntax};
use super::modules;
use crate::agent::profile::regex_matches;
use crate::agent::settings::Handler;
use crate::agent::verdict::Form;
use crate::agent::{HookContext, command};
use crate::file::{self, MIB};
use crate::script::Word;
use crate::text::find_word;
use crate::workspace::probe;

/// How many scripts are read.
const SCRIPT_LIMIT: usize = 64;

/// The utilities of POSIX.1-2024 that a script may start, and the builtins that are programs too.
#[rustfmt::skip]
const STANDARD: &[&str] = &[
    "[", "alias", "ar", "at", "awk", "basename", "batch", "bc", "cal", "cat", "cd", "chgrp", "chmod",
    "chown", "cksum", "cmp", "comm", "command", "compress", "cp", "crontab", "csplit", "cut", "date",
    "dd", "df", "diff", "dirname", "du", "echo", "ed", "env", "ex", "expand", "expr", "false", "file",
    "find", "fold", "fuser", "getconf", "gettext", "grep", "head", "iconv", "id", "join", "kill",
    "link", "ln", "locale", "logger", "logname", "ls", "man", "mkdir", "mkfifo", "more", "mv", "nice",
    "nl", "nohup", "od", "paste", "patch", "pathchk", "pr", "printf", "ps", "pwd", "read", "readlink",
    "realpath", "renice", "rm", "rmdir", "sed", "sh", "sleep", "sort", "split", "strings", "stty",
    "tabs", "tail", "tee", "test", "time", "timeout", "touch", "tput", "tr", "true", "tsort", "tty",
    "uname", "unexpand", "uniq", "unlink", "vi", "wc", "who", "write", "xargs",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// It is found on PATH.
    Program,
    /// One of POSIX's own utilities, which every system has.
    Standard,
    /// It is named by its path.
    File,
}

#[derive(Clone)]
pub struct Part {
    /// As the hook spells it, if the command itself names it.
    pub spelling: Option<String>,
    /// Absolute, with its links as they are.
    pub path: PathBuf,
    pub kind: Kind,
    /// A command starts it, or gives it to an interpreter. Otherwise a text only mentions it.
    pub is_called: bool,
    /// What it holds, if it is a script.
    pub text: Option<String>,
    /// `text` is no longer what the file holds.
    pub is_edited: bool,
    /// A script loads it as a module.
    pub is_imported: bool,
}

#[derive(Clone, Default)]
pub struct Parts {
    pub all: Vec<Part>,
    /// The scripts that are called and are nowhere to be found.
    pub missing: Vec<String>,
    /// The words of the command that start a program or script by a variable of unknown value.
    pub unknown: Vec<String>,
    /// The same within its scripts, each with the name of the script.
    pub unknown_within: Vec<String>,
}

impl Part {
    pub fn is_called_by_command(&self) -> bool {
        self.is_called && self.spelling.is_some()
    }

    pub fn name(&self) -> String {
        probe::program_name(&self.path)
    }
}

impl Parts {
    pub fn of(context: &HookContext<'_>, handler: &Handler) -> Self {
        let mut finder = Finder {
            context,
            handler,
            parts: Self::default(),
            folders: handler
                .dir()
                .map(|dir| context.project.join(dir))
                .into_iter()
                .chain([context.project.clone()])
                .collect(),
            seen: HashSet::new(),
        };
        let commands = match context.shells.form(handler) {
            Form::Direct | Form::Posix => Some(command::commands(context, handler)),
            Form::PowerShell | Form::PowerShellAlone => None,
        };
        finder.read(&handler.title(), commands.as_deref(), None);
        for (name, value) in context.env.iter().chain(&context.settings.env) {
            if find_word(&handler.title(), name).next().is_some() {
                finder.add(value, false, None);
            }
        }
        finder.parts.unknown = finder.unresolved(commands.as_deref().unwrap_or_default(), None);
        let mut next = 0;
        while let Some(part) = finder.parts.all.get(next) {
            next += 1;
            let Some(text) = part.text.clone() else { continue };
            let is_shell = regex_matches(r"^#!.*\b(ba|da|k|z)?sh\b", "", &text)
                || part.path.extension().is_some_and(|own| own == "sh" || own == "bash");
            let commands = if is_shell { command::nested_commands(&text) } else { Vec::new() };
            let name = part.name();
            let folder = part.path.parent().map(Path::to_owned);
            // The kernel starts the first word of a `#!` line, where nothing can stand in for it.
            let text = text.strip_prefix("#!").map_or(&*text, |rest| {
                rest.trim_start().trim_start_matches(|c: char| !c.is_whitespace())
            });
            finder.import(text, folder.as_deref());
            for (spawn, _) in (Source { text, syntax: Syntax::Other }).spawns() {
                finder.read(spawn, None, folder.as_deref());
            }
            finder.read(text, Some(&commands), folder.as_deref());
            for word in finder.unresolved(&commands, folder.as_deref()) {
                let place = format!("{word} in {name}");
                if !finder.is_set_to_part(&word, text)
                    && !finder.parts.unknown_within.contains(&place)
                {
                    finder.parts.unknown_within.push(place);
                }
            }
        }
        finder.parts
    }

    /// The same parts, each with the text that `edit` gives it.
    pub fn edited(&self, edit: impl Fn(&Part) -> Option<String>) -> Self {
        let mut parts = self.clone();
        for part in &mut parts.all {
            if let Some(text) = edit(part).filter(|text| Some(text) != part.text.as_ref()) {
                part.text = Some(text);
                part.is_edited = true;
            }
        }
        parts
    }

    pub fn files(&self) -> impl Iterator<Item = &Part> {
        self.all.iter().filter(|part| part.kind == Kind::File)
    }
}

struct Finder<'a> {
    context: &'a HookContext<'a>,
    handler: &'a Handler,
    parts: Parts,
    /// Where a relative path may start: the project, and each of its folders that is named.
    folders: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
}

impl Finder<'_> {
    /// `beside` is the folder of the script that holds `text`, and `None` for the hook's command.
    /// Without `commands`, each file that `text` names is taken to be called.
    fn read(&mut self, text: &str, commands: Option<&[Vec<Word>]>, beside: Option<&Path>) {
        for words in commands.into_iter().flatten() {
            if let [cd, folder] = &words[..]
                && cd.text == "cd"
            {
                self.file(&folder.text, beside);
            }
            let script = command::is_interpreter(&command::name(&words[0]))
                .then(|| words[1..].iter().find(|word| command::is_script(word.text.as_ref())));
            for word in [&words[0]].into_iter().chain(script.flatten()) {
                let is_file = regex_matches(r"^[^\n;]*[^\s$}]$", "", &word.text)
                    && command::is_script(word.text.as_ref());
                if !self.add(&word.text, true, beside) && is_file {
                    self.parts.missing.push(word.text.clone());
                }
            }
        }
        // A folder's name may hold a space or a bracket, which would end a word.
        let project = self.context.project.to_string_lossy();
        let text = text.replace(&format!("{project}/"), "$PROJECT/");
        let mut tried = HashSet::new();
        for token in command::tokens(&text).filter(|token| tried.insert(*token)) {
            let is_found = self.add(token, commands.is_none(), beside);
            let is_script = command::is_script(token.as_ref()) && !token.contains([' ', '*']);
            if commands.is_none() && is_script && !is_found {
                self.parts.missing.push(token.to_owned());
            }
        }
    }

    /// Adds the project's own modules that the Python or JavaScript `text` loads.
    fn import(&mut self, text: &str, beside: Option<&Path>) {
        let known = self.parts.all.len();
        for file in modules::files(text, beside) {
            self.add(&file, false, beside);
        }
        self.parts.all[known..].iter_mut().for_each(|part| part.is_imported = true);
    }

    /// The words that start a program or a script by a variable, and name no file.
    fn unresolved(&mut self, commands: &[Vec<Word>], beside: Option<&Path>) -> Vec<String> {
        let mut unresolved = Vec::new();
        for words in commands {
            let is_inline = words.iter().any(|word| regex_matches("^-[a-z]*[ce]$", "", &word.text));
            let takes_script = command::is_interpreter(&command::name(&words[0])) && !is_inline;
            let script = words[1..].iter().find(|word| takes_script && !word.text.starts_with('-'));
            for word in [&words[0]].into_iter().chain(script) {
                if word.dynamic && self.file(&word.text, beside).is_none() {
                    unresolved.push(word.text.clone());
                }
            }
        }
        unresolved
    }

    /// Whether the variable `word` is an argument of the script `text`, or is given a known part.
    fn is_set_to_part(&self, word: &str, text: &str) -> bool {
        let name = word.trim_matches(['$', '{', '}']);
        if regex_matches(r"^[@*\d]$", "", name) {
            return true;
        }
        let is_part = |part: &Part, value: &str| {
            part.kind != Kind::Standard && find_word(value, &part.name()).next().is_some()
        };
        let starts = [format!("{name}="), format!("for {name} in ")];
        let statements = text.split(['\n', ';']);
        let mut values = statements
            .flat_map(|own| starts.iter().filter_map(|start| own.split_once(start.as_str())));
        values.any(|(_, value)| {
            !value.contains('*') && self.parts.all.iter().any(|part| is_part(part, value))
        })
    }

    /// Whether `word` names anything.
    fn add(&mut self, word: &str, is_called: bool, beside: Option<&Path>) -> bool {
        let is_bare = !word.contains(['/', '\\']);
        let file = (!is_bare || command::is_script(word.as_ref())).then(|| self.file(word, beside));
        let (path, kind) = match file.flatten() {
            Some(path) => (path, Kind::File),
            None if is_bare && word != probe::NAME && regex_matches(r"^[\w.+-]+$", "", word) => {
                let Some(path) = command::which(self.context, word) else { return false };
                (path, Kind::Program)
            }
            None => return false,
        };
        if !self.seen.insert(path.clone()) {
            let known = self.parts.all.iter_mut().filter(|part| part.path == path);
            known.for_each(|part| part.is_called |= is_called);
            return true;
        }
        let is_own = path.starts_with(&self.context.project);
        let is_standard = is_standard(&probe::program_name(&path)) && !is_own;
        if is_standard && kind == Kind::File {
            return true;
        }
        let kind = if is_standard { Kind::Standard } else { kind };
        // A guard may be installed on PATH. A version manager's shim or a package is none.
        let is_followed = kind == Kind::File
            || (kind == Kind::Program && is_called && beside.is_none() && !is_installed(&path));
        let text = is_followed.then(|| self.script(&path)).flatten();
        let spelling = beside.is_none().then(|| word.to_owned());
        self.parts.all.push(Part {
            spelling,
            path,
            kind,
            is_called,
            text,
            is_edited: false,
            is_imported: false,
        });
        true
    }

    /// The script or executable that `word` may name, whatever its leading variable holds.
    fn file(&mut self, word: &str, beside: Option<&Path>) -> Option<PathBuf> {
        let expand = |word: String, (name, value): (&String, &String)| {
            word.replace(&format!("${{{name}}}"), value).replace(&format!("${name}"), value)
        };
        let word = self.handler.env.iter().fold(word.to_owned(), expand).replace('\\', "/");
        let in_home = ["~/", "$HOME/", "${HOME}/"].iter().find_map(|own| word.strip_prefix(own));
        let paths: Vec<_> = match in_home {
            Some(rest) => vec![command::home(self.context)?.join(rest)],
            None => {
                let known = word
                    .rfind(['$', ')', '}'])
                    .map_or(0, |at| word[at..].find('/').map_or(word.len(), |slash| at + slash));
                let relative = word[known..].trim_start_matches('/');
                let folders = beside.into_iter().chain(self.folders.iter().map(|own| &**own));
                let absolute = Path::new(&word).is_absolute().then(|| PathBuf::from(&word));
                absolute.into_iter().chain(folders.map(|folder| folder.join(relative))).collect()
            }
        };
        for path in paths.iter().map(|path| normal(path)) {
            if path.is_dir() && path.starts_with(&self.context.project) {
                if !self.folders.contains(&path) && self.folders.len() < SCRIPT_LIMIT {
                    self.folders.push(path);
                }
            } else if path.is_file() && (command::is_script(&path) || which::which(&path).is_ok()) {
                return Some(path);
            }
        }
        None
    }

    fn script(&self, path: &Path) -> Option<String> {
        if self.parts.all.iter().filter(|part| part.text.is_some()).count() >= SCRIPT_LIMIT {
            return None;
        }
        let text = file::read_text(path, MIB).ok()?;
        (!text.contains('\0')).then_some(text)
    }
}

pub fn is_standard(name: &str) -> bool {
    STANDARD.contains(&name)
}

fn is_installed(program: &Path) -> bool {
    let real = program.canonicalize().unwrap_or_default();
    let managed = r"^/(usr/)?s?bin/|/(shims|node_modules|nix|Cellar|\.?venv)/";
    regex_matches(managed, "", &real.to_string_lossy())
}

/// `path` without `.` and `..`.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(normal.pop()),
            _ => normal.push(part),
        }
    }
    normal
}
