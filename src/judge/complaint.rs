//! Finds a shell's complaint that it could not start a program.

use std::sync::LazyLock;

use regress::Regex;

use crate::process::{Finished, secret};
use crate::text::{shorten, without_colour};

/// How much of a complaint a message shows.
const COLUMNS: usize = 200;

/// Many shells give 1 or carry on, so their code does not tell.
const COMPLAINTS: [&str; 10] = [
    // bash, zsh and tcsh.
    r"[Cc]ommand not found",
    // dash, ksh, mksh and BusyBox, after their own name or the script's.
    r"\b(da|k|mk|a)?sh[\d.-]*(\[\d+\])?: .{0,1024}: (inaccessible or )?not found$",
    // bash and dash, for a path.
    r"\b(ba|da)?sh[\d.-]*: (line )?\d+: \S+: (No such file or directory|Permission denied|cannot execute)",
    // zsh, for a path.
    r"^\S+:\d+: (no such file or directory|permission denied): ",
    // yash.
    r"(no such|cannot execute) command [`']",
    // fish.
    r"Unknown command[:.]",
    // nu.
    r"Command `.{0,1024}` not found|is neither a Nushell built-in",
    // PowerShell and cmd.
    r"is not recognized as (a name|the name|an internal or external)|CommandNotFoundException",
    // dash and Python, which exit 2 when their script is missing.
    r"^\S+: 0: (cannot|Can't) open ",
    r"^\S*[Pp]ython[\w.]*: can't open file",
];

static COMPLAINT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&COMPLAINTS.join("|")).expect("the patterns are valid"));

/// What a cell's whole output says of programs that could not be started.
#[derive(Clone, Debug, Default)]
pub enum Complaint {
    #[default]
    Silent,
    /// The first line that complains, without the caller's secrets.
    Made(String),
    /// One may have been in the part of a flood that was not kept.
    Flooded,
}

impl Complaint {
    pub fn of(finished: &Finished) -> Self {
        let streams = [&finished.stderr, &finished.stdout];
        if streams.iter().any(|stream| stream.is_cut()) {
            return Self::Flooded;
        }
        for stream in streams {
            let text = without_colour(&secret::mask(&stream.text()));
            if let Some(line) = text.lines().find(|line| is_complaint(line)) {
                return Self::Made(shorten(line, COLUMNS));
            }
        }
        Self::Silent
    }
}

pub fn is_complaint(line: &str) -> bool {
    COMPLAINT.find(line).is_some()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    /// The other shells' complaints are tested by running them.
    #[rstest]
    #[case("'chekc' is not recognized as an internal or external command,", true)]
    #[case("    + FullyQualifiedErrorId : CommandNotFoundException", true)]
    #[case("guard: policy.json: not found", false)]
    #[case("cat: a.txt: No such file or directory", false)]
    #[case("publish: v1: not found", false)]
    #[case("404 Not Found", false)]
    fn a_programs_own_message_is_no_complaint(#[case] line: &str, #[case] complaint: bool) {
        assert_eq!(is_complaint(line), complaint);
    }
}
