//! Tells a program that could not be started from a code that a case set out to show.

use std::sync::LazyLock;

use regress::Regex;

use crate::matrix::case::Case;
use crate::matrix::rule::Rule;
use crate::outcome::{Code, Outcome};
use crate::record::cell::Cell;
use crate::text::find_word;

/// POSIX's codes for a program that is missing or not executable, and that of a batch file.
const CODES: [Code; 3] = [Code(127), Code(126), Code(9009)];

/// How shells say it. Many give 1 or carry on, so their code does not tell.
const COMPLAINTS: [&str; 10] = [
    // bash, zsh and tcsh.
    r"[Cc]ommand not found",
    // dash, ksh, mksh and BusyBox, after their own name or the script's.
    r"\b(da|k|mk|a)?sh[\d.-]*(\[\d+\])?: .*: (inaccessible or )?not found$",
    // bash and dash, for a path.
    r"\b(ba|da)?sh[\d.-]*: (line )?\d+: \S+: (No such file or directory|Permission denied|cannot execute)",
    // zsh, for a path.
    r"^\S+:\d+: (no such file or directory|permission denied): ",
    // yash.
    r"(no such|cannot execute) command [`']",
    // fish.
    r"Unknown command[:.]",
    // nu.
    r"Command `.*` not found|is neither a Nushell built-in",
    // PowerShell and cmd.
    r"is not recognized as (a name|the name|an internal or external)|CommandNotFoundException",
    // dash and Python, which exit 2 when their script is missing.
    r"^\S+: 0: (cannot|Can't) open ",
    r"^\S*[Pp]ython[\w.]*: can't open file",
];

static COMPLAINT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&COMPLAINTS.join("|")).expect("the patterns are valid"));

/// Whether a program of `text` could not be started, in a case that is about something else.
pub fn is_accident(case: &Case, text: &str, rule: Option<&Rule>, cell: &Cell) -> bool {
    (has_complaint(cell) || has_unexplained_code(text, cell)) && !is_meant(case, rule)
}

fn has_complaint(cell: &Cell) -> bool {
    let Some(detail) = &cell.detail else { return false };
    detail.stderr.lines().chain(detail.stdout.lines()).any(is_complaint)
}

fn is_complaint(line: &str) -> bool {
    COMPLAINT.find(line).is_some()
}

/// The code is one of [`CODES`], and neither the text nor a stub asked for it.
fn has_unexplained_code(text: &str, cell: &Cell) -> bool {
    let Some(code) = cell.code.filter(|code| CODES.contains(code)) else { return false };
    find_word(text, &code.to_string()).next().is_none()
        && cell.ran.iter().all(|ran| ran.outcome != Outcome::Exit(code))
}

/// A case is about a missing program if it intends, expects or claims the signs of one.
fn is_meant(case: &Case, rule: Option<&Rule>) -> bool {
    let is_sign = |code: Option<Code>| code.is_some_and(|code| CODES.contains(&code));
    let expects = match rule {
        Some(rule) => is_sign(rule.code),
        // What the other shells are to give says what the case is about.
        None => case.rules.iter().any(|rule| is_sign(rule.code)),
    };
    let streams = case.stderr.iter().chain(rule.and_then(|rule| rule.stderr.as_ref()));
    let mut claims = streams.flat_map(|claims| claims.has.iter());
    is_sign(case.intent)
        || expects
        || claims.any(|claim| is_complaint(claim) || claim.contains("not found"))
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
