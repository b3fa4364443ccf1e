//! Tells what a command is from its name, and splits its arguments.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::tree::{Kind, Node};

/// `commands.toml`, which explains each list.
#[derive(Deserialize)]
pub struct Lists {
    verbs: Names,
    programs: Names,
    pub answering: Names,
    silent_verbs: Names,
    starting_verbs: Names,
    silent: Names,
    printing: Names,
    pub unix_programs: Names,
    pub refuse_null: Names,
    aliases: HashMap<String, String>,
}

#[derive(Deserialize)]
pub struct Names(String);

impl Names {
    pub fn has(&self, name: &str) -> bool {
        self.0.split_ascii_whitespace().any(|listed| listed == name)
    }
}

pub static LISTS: LazyLock<Lists> =
    LazyLock::new(|| toml::from_str(include_str!("commands.toml")).expect("the lists are valid"));

#[derive(Clone, PartialEq)]
pub enum Role<'t> {
    Program,
    /// A `.ps1` file.
    Script,
    StartProcess,
    /// Another PowerShell, with the code that it is given.
    Shell(Node<'t>),
    /// `Invoke-Expression`, with the code that it is given.
    Evaluate(Node<'t>),
    /// A function that the step defines.
    Function(Node<'t>),
    /// A script block, or a variable that holds one.
    Block,
    /// A cmdlet, by its full name in lower case.
    Cmdlet(String),
    /// A function from elsewhere, or anything else that may start a program out of sight.
    Foreign,
    /// `exit` and its kin after `||`, where PowerShell looks for a program of that name.
    Keyword,
    /// The programs `true` and `false`.
    Constant(u8),
}

impl Role<'_> {
    pub fn is_call(&self) -> bool {
        matches!(self, Self::Program | Self::Script | Self::StartProcess)
    }

    /// What a name is, unless the step defines it.
    pub fn of_name(written: &str, surroundings: Surroundings) -> Self {
        let name = written.to_lowercase();
        let name = match name.split_once('\\') {
            Some((module, cmdlet)) if module.starts_with("microsoft.powershell.") => cmdlet,
            Some((_, function)) if is_module_function(written, function) => return Self::Foreign,
            _ => &name,
        };
        let name = LISTS.aliases.get(name).map_or(name, String::as_str);
        match name {
            "exit" | "throw" | "return" | "break" | "continue" => return Self::Keyword,
            "true" => return Self::Constant(0),
            "false" => return Self::Constant(1),
            "start-process" => return Self::StartProcess,
            _ if name.ends_with(".ps1") => return Self::Script,
            _ if name.len() == 2 && name.ends_with(':') => {
                return Self::of_name("cd", surroundings);
            }
            _ if name.contains(['/', '\\', '.']) || LISTS.programs.has(name) => {
                return Self::Program;
            }
            _ => {}
        }
        let is_capitalised = written.starts_with(char::is_uppercase);
        let Some((verb, noun)) = name.split_once('-') else {
            let has_humps = written
                .as_bytes()
                .windows(2)
                .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
            if has_humps && surroundings == Surroundings::Imports {
                return Self::Foreign;
            }
            return Self::Program;
        };
        if !LISTS.verbs.has(verb) || (noun.contains('-') && !is_capitalised) {
            let noun_is_capitalised =
                written.split('-').nth(1).is_some_and(|noun| noun.starts_with(char::is_uppercase));
            return if noun_is_capitalised { Self::Foreign } else { Self::Program };
        }
        let is_built_in = LISTS.silent.has(name) || LISTS.printing.has(name);
        if LISTS.starting_verbs.has(verb) && !is_built_in && name != "invoke-command" {
            return Self::Foreign;
        }
        Self::Cmdlet(name.to_owned())
    }
}

/// As in `Module\Get-Thing`.
fn is_module_function(written: &str, function: &str) -> bool {
    let has_verb = function.split_once('-').is_some_and(|(verb, _)| LISTS.verbs.has(verb));
    has_verb && written.starts_with(char::is_uppercase) && !function.contains(['.', '\\', '/'])
}

/// Whether a step can call functions that it does not define.
#[derive(Clone, Copy, PartialEq)]
pub enum Surroundings {
    Alone,
    Imports,
}

pub fn is_silent(cmdlet: &str) -> bool {
    let verb = cmdlet.split('-').next().unwrap_or_default();
    LISTS.silent.has(cmdlet) || (LISTS.silent_verbs.has(verb) && !LISTS.printing.has(cmdlet))
}

/// A program's name without its folder and `.exe`, in lower case.
pub fn stem(program: &str) -> String {
    let name = program.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    name.strip_suffix(".exe").unwrap_or(&name).to_owned()
}

/// A command's name and arguments, without its redirections.
pub fn elements(command: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    command.children().filter(|child| !matches!(child.kind(), Kind::Redirection | Kind::Merge))
}

/// Whether `flag` is `name`, or a start of it with at least `least` letters.
pub fn abbreviates(flag: Node, name: &str, least: usize) -> bool {
    let written = flag.detail().to_lowercase();
    flag.is(Kind::Flag) && written.len() >= least && name.starts_with(&written)
}

pub fn flag<'t>(command: Node<'t>, name: &str, least: usize) -> Option<Node<'t>> {
    command.children().find(|&child| abbreviates(child, name, least))
}

/// Whether a switch is given, and not as `-Name:$false`.
pub fn has_switch(command: Node, name: &str, least: usize) -> bool {
    flag(command, name, least).is_some_and(|flag| {
        flag.first().is_none_or(|value| !value.detail().eq_ignore_ascii_case("false"))
    })
}

/// What follows a flag, after a colon or a space.
pub fn value_of(flag: Node<'_>) -> Option<Node<'_>> {
    flag.first().or_else(|| flag.later_siblings().next().filter(|next| !next.is(Kind::Flag)))
}

/// The arguments that belong to no flag. `switches` are the flags that take no value.
pub fn positional<'t>(command: Node<'t>, switches: &[&str]) -> Vec<Node<'t>> {
    let mut found = Vec::new();
    let mut is_taken = false;
    for element in elements(command).skip(1) {
        if element.is(Kind::Flag) {
            let is_switch = switches.iter().any(|switch| abbreviates(element, switch, 2));
            is_taken = element.first().is_none() && !is_switch;
        } else if !std::mem::take(&mut is_taken) {
            found.push(element);
        }
    }
    found
}

/// The value of `-ErrorAction`.
pub fn error_action(command: Node<'_>) -> Option<Node<'_>> {
    flag(command, "erroraction", 6).or_else(|| flag(command, "ea", 2)).and_then(value_of)
}

/// The program of a `Start-Process`, and its arguments.
pub fn started(command: Node<'_>) -> Option<(Node<'_>, Option<Node<'_>>)> {
    let switches =
        ["wait", "passthru", "nonewwindow", "nnw", "loaduserprofile", "usenewenvironment"];
    let mut unnamed = positional(command, &switches).into_iter();
    let named = |names: [(&str, usize); 2]| {
        names.into_iter().find_map(|(name, least)| flag(command, name, least)).and_then(value_of)
    };
    let program = named([("filepath", 1), ("path", 4)]).or_else(|| unnamed.next())?;
    Some((program, named([("argumentlist", 1), ("args", 4)]).or_else(|| unnamed.next())))
}
