//! Understands a command line that starts a shell: a `shell:` template, a `#!` line, Docker's
//! `SHELL`, make's `.SHELLFLAGS`, or a step's call of a script.

use std::collections::BTreeSet;

use super::leg::{Flag, Start};
use crate::text::shorten;

pub struct Command {
    pub shell: &'static str,
    pub flags: BTreeSet<Flag>,
    pub mode: Mode,
    /// The words after the options: a script and its arguments, or a command.
    pub rest: Vec<String>,
}

/// What the shell takes the first word after its options for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    File,
    Command,
}

impl Command {
    /// The error is why a step that is launched so cannot be judged.
    pub fn parse<S: AsRef<str>>(words: &[S]) -> Result<Self, String> {
        let mut words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        let mut shellopts = None;
        let wrappers = words.iter().take_while(|word| {
            shellopts = word.strip_prefix("SHELLOPTS=").or(shellopts);
            matches!(&*program(word), "env" | "exec" | "sudo" | "busybox" | "-s" | "-e" | "-i")
                || word.contains('=')
        });
        let skipped = wrappers.count();
        words.drain(..skipped);
        let name = program(words.first().ok_or("no shell is named")?);
        let known = ["bash", "sh", "dash", "zsh", "ksh", "mksh", "yash", "pwsh", "powershell"];
        let shell = match known.into_iter().find(|known| *known == name) {
            Some(shell) => shell,
            None if name == "ash" => "sh",
            None => return Err(format!("{} is not audited", shorten(&name, 40))),
        };
        let mut command =
            Self { shell, flags: BTreeSet::new(), mode: Mode::File, rest: Vec::new() };
        let used = match shell {
            "pwsh" | "powershell" => command.powershell_options(&words[1..]),
            _ => command.posix_options(&words[1..]),
        };
        let used = used.map_err(|word| {
            format!("{shell}'s option `{}` is not understood", shorten(word, 40))
        })?;
        command.rest = words.iter().skip(1 + used).map(|word| (*word).to_owned()).collect();
        command.flags =
            Start::new(shell, "file").with(command.flags).with_shellopts(shellopts).flags;
        Ok(command)
    }

    /// The command of a `#!` line, if `text` starts with one.
    pub fn shebang(text: &str) -> Option<Result<Self, String>> {
        let line = text.strip_prefix("#!")?.lines().next().unwrap_or_default();
        Some(Self::parse(&line.split_whitespace().collect::<Vec<_>>()))
    }

    pub fn start(&self, via: &'static str) -> Start {
        Start::new(self.shell, via).with(self.flags.iter().copied())
    }

    /// The start of a shell that gets the text as one more argument.
    pub fn taking_text(&self) -> Result<Start, String> {
        // PowerShell joins its arguments, and Windows images use that to set preferences.
        let flags = preferences(&self.rest.join(" ")).filter(|_| self.mode == Mode::Command);
        Ok(self.start("command").with(flags.ok_or("the shell's arguments are not understood")?))
    }

    /// How many words are options, or the one that is not understood.
    fn posix_options<'w>(&mut self, words: &[&'w str]) -> Result<usize, &'w str> {
        let mut used = 0;
        while let Some(&word) = words.get(used).filter(|word| word.starts_with(['-', '+'])) {
            used += 1;
            let mut set = |flag: Option<Flag>| match flag {
                Some(flag) if word.starts_with('-') => drop(self.flags.insert(flag)),
                Some(flag) => drop(self.flags.remove(&flag)),
                None => {}
            };
            match word {
                "-" | "--" => break,
                "--login" | "--noprofile" | "--norc" | "--verbose" | "--noediting" | "--no-rcs" => {
                }
                "--posix" => set(Some(Flag::Posix)),
                "--rcfile" | "--init-file" => used += 1,
                _ => {
                    for letter in word.chars().skip(1) {
                        match letter {
                            'e' => set(Some(Flag::Errexit)),
                            'E' => set(Some(Flag::Errtrace)),
                            'c' => self.mode = Mode::Command,
                            'o' | 'O' => {
                                let name = *words
                                    .get(used)
                                    .filter(|name| **name != "noexec")
                                    .ok_or(word)?;
                                set(Flag::named(name));
                                used += 1;
                            }
                            'a' | 'b' | 'f' | 'h' | 'i' | 'l' | 'm' | 'p' | 's' | 'u' | 'v'
                            | 'x' => {}
                            'B' | 'C' | 'H' | 'P' | 'T' => {}
                            _ => return Err(word),
                        }
                    }
                }
            }
        }
        Ok(used)
    }

    fn powershell_options<'w>(&mut self, words: &[&'w str]) -> Result<usize, &'w str> {
        // With no switch, Windows PowerShell reads a command and pwsh a file.
        self.mode = if self.shell == "pwsh" { Mode::File } else { Mode::Command };
        let mut used = 0;
        while let Some(&word) = words.get(used).filter(|word| word.starts_with('-')) {
            used += 1;
            let given = word.trim_start_matches('-').to_lowercase();
            let is =
                |name: &str, shortest: usize| given.len() >= shortest && name.starts_with(&given);
            if is("command", 1) || is("file", 1) {
                self.mode = if is("file", 1) { Mode::File } else { Mode::Command };
                break;
            }
            let with_value = [
                ("executionpolicy", 2),
                ("ep", 2),
                ("inputformat", 3),
                ("outputformat", 1),
                ("windowstyle", 1),
            ];
            let alone = [
                ("noprofile", 3),
                ("nologo", 3),
                ("noninteractive", 4),
                ("login", 1),
                ("sta", 3),
                ("mta", 3),
            ];
            if with_value.iter().any(|&(name, shortest)| is(name, shortest)) {
                used += 1;
            } else if !alone.iter().any(|&(name, shortest)| is(name, shortest)) {
                return Err(word);
            }
        }
        Ok(used)
    }
}

/// `bash` for `C:\Git\bin\Bash.exe`.
pub fn program(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word).to_lowercase();
    name.strip_suffix(".exe").unwrap_or(&name).to_owned()
}

/// The words of a command line in which a backslash is part of a Windows path.
pub fn split(line: &str) -> Result<Vec<String>, String> {
    shlex::split(&line.replace('\\', "/"))
        .ok_or_else(|| "the shell's quotes do not match".to_owned())
}

/// Whether `text` is PowerShell itself, and does not only start it.
pub fn looks_like_powershell(text: &str) -> bool {
    let marks = [
        "$env:",
        "$Env:",
        "Write-Host ",
        "Write-Output ",
        "$LASTEXITCODE",
        "$ErrorActionPreference",
    ];
    marks.iter().any(|mark| text.contains(mark)) && !text.contains("pwsh")
}

/// The flags for PowerShell `statements`, if they do nothing but set preferences.
pub fn preferences(statements: &str) -> Option<Vec<Flag>> {
    let mut flags = Vec::new();
    for statement in statements.to_lowercase().split(';').filter(|text| !text.trim().is_empty()) {
        let (name, value) = statement.split_once('=')?;
        match (name.trim(), value.trim_matches([' ', '\'', '"'])) {
            ("$erroractionpreference", value) => flags.push(Flag::error_action(value)?),
            ("$psnativecommanduseerroractionpreference", "$true") => flags.push(Flag::NativeErrors),
            ("$progresspreference" | "$verbosepreference" | "$warningpreference", _) => {}
            _ => return None,
        }
    }
    Some(flags)
}
