//! How the runner starts a step for each value of `shell:`.

use super::super::command::{self, Command, Mode};
use super::super::leg::{Flag, Start};
use crate::os::Os;
use crate::script::Language;

pub const NAMED: &str = "github-actions-shell";
const UNSET: &str = "github-actions";

pub fn default(os: Os, in_container: bool) -> Start {
    match os {
        Os::Windows => Start::new("pwsh", UNSET),
        _ if in_container => Start::new("sh", UNSET),
        _ => Start::new("bash", UNSET),
    }
}

pub const ASSUMED: &str = "the expression names `sh`, or another shell with `-e` and no pipefail";

/// For a shell that only the run knows. Of the POSIX shells that GitHub names, `sh` loses the most.
pub fn assumed(os: Os, text: &str) -> Result<Start, String> {
    if os == Os::Windows || command::looks_like_powershell(text) {
        return Err("an expression names its shell".to_owned());
    }
    named("sh")
}

pub fn named(template: &str) -> Result<Start, String> {
    let template = template.trim();
    let built_in = ["bash", "sh", "pwsh", "powershell"];
    if let Some(shell) = built_in.into_iter().find(|shell| template.eq_ignore_ascii_case(shell)) {
        return Ok(Start::new(shell, NAMED));
    }
    let mut words = command::split(template)?;
    let first = words.first().map(|word| command::program(word)).unwrap_or_default();
    // setup-msys2 writes this wrapper, which starts `bash -leo pipefail`.
    if first == "msys2" || first == "msys2.cmd" {
        words.splice(..1, ["bash", "-eo", "pipefail"].map(str::to_owned));
    }
    let command = Command::parse(&words)?;
    let rest = command.rest.join(" ").replace(['\'', '"'], "");
    let unknown = || "its `shell:` template is not understood".to_owned();
    let (before, rest) = rest.rsplit_once(';').unwrap_or(("", &rest));
    let start = command.start("file").with(command::preferences(before).ok_or_else(unknown)?);
    // The runner adds its two lines only if the first word is just the shell's name.
    let wrapped = words[0].eq_ignore_ascii_case(command.shell);
    let via = match (start.language(), command.mode, rest.trim()) {
        (_, Mode::File, "{0}") if !wrapped || start.language() == Language::Posix => "file",
        (Language::PowerShell, Mode::File, "{0}") => "github-actions-file",
        (Language::PowerShell, Mode::Command, "{0}" | ". {0}" | "& {0}") if wrapped => NAMED,
        (Language::PowerShell, Mode::Command, "{0}" | ". {0}" | "& {0}") => "command-file",
        (Language::Posix, Mode::Command, ". {0}" | "source {0}") => {
            return Ok(start.with([Flag::Sourced]));
        }
        _ => return Err(unknown()),
    };
    Ok(Start { via, ..start })
}
