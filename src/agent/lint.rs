//! The faults of a handler that reading alone can find.

use super::Question;
use super::model::{MODEL, finds};
use super::settings::Handler;
use super::{select, words};
use crate::error::nearest;

impl Question<'_> {
    pub fn lint(&self, handler: &Handler) -> Vec<String> {
        let mut faults = selection(handler);
        let event = MODEL.event.get(&handler.event);
        let can_block = event.is_some_and(|event| event.blocked.is_some());
        let mut fault = |applies: bool, text: &str| faults.extend(applies.then(|| text.to_owned()));
        fault(
            handler.background && can_block,
            "`async` runs it in the background, so it never blocks",
        );
        let on_failure = &MODEL.since.on_failure;
        if handler.on_failure.is_some() {
            fault(
                !on_failure.holds(&self.host),
                &format!("`onFailure` is ignored before {}", on_failure.from.0),
            );
            fault(handler.event == "Stop", "`onFailure` does nothing on Stop");
        }
        if handler.kind != "command" {
            return faults;
        }
        let (command, powershell) = (&handler.command, self.in_powershell(handler));
        let has = |pattern: &str| finds(pattern, "", command) == Some(true);
        let split = words::split(command, powershell);
        if handler.args.is_some() {
            fault(
                command.contains(' ') && !command.contains(['/', '\\']),
                "with `args`, `command` is the program alone: no shell splits it",
            );
            fault(
                handler.title().contains("$CLAUDE_PROJECT_DIR"),
                "with `args`, only ${CLAUDE_PROJECT_DIR} is replaced, with its braces",
            );
        } else if powershell {
            fault(
                is_only_strings(command),
                "in PowerShell a quoted path only prints itself: put & in front",
            );
            let (last, programs) = (split.commands.last(), self.programs(handler));
            let relayed = has(r"\bexit\b|Exit\(") || programs.is_empty() || !can_block;
            let wrapped = MODEL.since.powershell_wrapper.holds(&self.host);
            fault(
                !relayed && !wrapped,
                "in this version PowerShell turns a program's 2 into 1, which does not block",
            );
            fault(
                !relayed && !split.piped && last != programs.last(),
                "the last statement decides, so it hides the program's code",
            );
        } else {
            let dash = self
                .shells
                .posix
                .as_ref()
                .and_then(|sh| sh.canonicalize().ok())
                .is_some_and(|sh| sh.ends_with("dash"));
            fault(
                dash && has(r"\[\[ |pipefail|<<<") && !has(r"\bbash\b"),
                "the host runs it in /bin/sh, here dash, which lacks [[, <<< and (before 0.5.13) pipefail",
            );
            fault(
                can_block && split.piped && has(r"\|\s*(tee|cat|head|tail)\b") && !has("pipefail"),
                "a pipeline gives only its last program's code",
            );
            fault(
                has(r#"(^|[\s=])\$\{?CLAUDE_PROJECT_DIR"#)
                    && !has("\"")
                    && self.project.to_string_lossy().contains(' '),
                "$CLAUDE_PROJECT_DIR has a space and needs double quotes",
            );
        }
        fault(
            can_block && has(r"\bexit 1\b") && !has(r"\bexit 2\b") && handler.on_failure.is_none(),
            "exit 1 does not block: only 2 does",
        );
        fault(
            cfg!(target_os = "linux") && has("/dev/std(in|out|err)"),
            "the host's streams are sockets, which Linux cannot open as /dev/std…",
        );
        fault(
            has(r"\$\{CLAUDE_PLUGIN_(ROOT|DATA)\}"),
            "the host refuses a plugin's variable outside a plugin",
        );

        faults.extend(self.unstartable(handler));
        faults
    }

    /// Why a program or script of a shell-form handler cannot even start.
    pub fn unstartable(&self, handler: &Handler) -> Vec<String> {
        let powershell = self.in_powershell(handler);
        if powershell && handler.command.contains("$CLAUDE_PROJECT_DIR") {
            let fault = "in PowerShell $CLAUDE_PROJECT_DIR is null: write $env:CLAUDE_PROJECT_DIR";
            return vec![fault.to_owned()];
        }
        let (split, mut faults) = (words::split(&handler.command, powershell), Vec::new());
        // After a cd, a relative path could be anywhere.
        if split.commands.iter().any(|words| words[0].text == "cd") {
            return faults;
        }
        for words in self.programs(handler) {
            let name = &words[0].text;
            match self.file(&words[0]) {
                Some(path) if !path.exists() => faults.push(format!("{name} does not exist")),
                Some(path)
                    if cfg!(unix) && !powershell && which::which(path.as_path()).is_err() =>
                {
                    faults.push(format!("{name} lacks the execute bit"));
                }
                None if self.scratch.which(name).is_none()
                    && !self.settings.env.contains_key("PATH") =>
                {
                    faults.push(format!("{name} is not on PATH"));
                }
                _ => {}
            }
            let script = self.script(&words).filter(|(_, path)| !path.exists());
            faults.extend(script.map(|(word, _)| format!("{} does not exist", word.text)));
        }
        faults
    }

    /// The script that an interpreter is given, as in `node guard.js`.
    pub fn script<'w>(
        &self,
        words: &'w [words::Word],
    ) -> Option<(&'w words::Word, std::path::PathBuf)> {
        let word = words[1..].iter().find(|word| !word.text.starts_with('-'))?;
        let path =
            self.file(word).or_else(|| (!word.dynamic).then(|| self.project.join(&word.text)))?;
        let plain = !word.text.contains(['\n', ';', '(', '*'])
            && !words.iter().any(|word| word.text == "-c");
        (plain && crate::workspace::stand_in::is_script(&word.text)).then_some((word, path))
    }
}

pub fn is_only_strings(command: &str) -> bool {
    finds(r#"^\s*(("[^"]*"|'[^']*')\s*)+$"#, "", command) == Some(true)
}

/// Why a handler might never be selected.
pub fn selection(handler: &Handler) -> Vec<String> {
    let mut faults = Vec::new();
    let has_tool = MODEL.has_tool(&handler.event);
    let misspelt = |name: &str| {
        let near = nearest(name, MODEL.tool.keys().map(String::as_str))
            .filter(|_| !MODEL.tool.contains_key(name));
        // BashOutput is a tool of its own.
        near.filter(|near| !name.starts_with(near)).map(|near| {
            format!(
                "`{name}` is not `{near}`: a tool's name must be whole and in its own letter case"
            )
        })
    };
    match handler.matcher.as_deref().filter(|matcher| !matches!(*matcher, "" | "*")) {
        Some(_) if MODEL.event.get(&handler.event).is_some_and(|event| event.matches.is_none()) => {
            faults.push(format!("{} ignores its matcher", handler.event));
        }
        Some(matcher) => match select::names(matcher) {
            Some(names) => faults.extend(names.filter(|_| has_tool).filter_map(misspelt)),
            None if finds(matcher, "", "").is_none() => faults.push(format!(
                "the matcher `{matcher}` is not a valid regular expression, so it matches nothing"
            )),
            None if finds(r"^\w+\(.*[ *:].*\)$", "", matcher) == Some(true) => faults
                .push(format!("a matcher sees only the tool's name: `{matcher}` belongs in `if`")),
            None => {}
        },
        None => {}
    }
    if let Some(rule) = handler.condition.as_deref().filter(|rule| !rule.is_empty()) {
        let (tool, _) = select::parts(rule);
        if !has_tool {
            faults.push(format!("with `if`, a hook of {} never runs", handler.event));
        } else if tool.contains(['|', ',', ' ']) || rule.contains(")|") {
            faults.push("`if` takes one rule, with no list and no spaces around it".to_owned());
        } else {
            faults.extend(misspelt(tool));
        }
    }
    faults
}
