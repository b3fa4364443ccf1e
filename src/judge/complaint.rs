//! Finds a shell's complaint that it could not start a program, or could not parse a script.

use std::sync::LazyLock;

use regress::Regex;

use crate::matrix::case::Case;
use crate::matrix::rule::Rule;
use crate::outcome::Code;
use crate::process::Finished;
use crate::secret;
use crate::text::{shorten, without_colour};

/// How much of a complaint a message shows.
const COLUMNS: usize = 200;

/// POSIX's codes for a program that is missing or not executable, and that of a batch file.
pub const CODES: [Code; 3] = [Code(127), Code(126), Code(9009)];

/// Many shells give 1 or carry on, so their code does not tell.
const COMPLAINTS: [&str; 12] = [
    // bash, zsh and tcsh.
    r"[Cc]ommand not found",
    // dash, ksh, mksh and BusyBox, after their own name or the script's.
    r"\b(da|k|mk|a)?sh[\d.-]*(\[\d+\])?: .{0,1024}: (inaccessible or )?not found$",
    // bash and dash, for a path.
    r"\b(ba|da)?sh[\d.-]*: (line )?\d+: \S+: (No such file or directory|Permission denied|cannot execute)",
    // bash and node, for the script that they are given.
    r"^(\S*/)?bash: \S+\.(ba)?sh: No such file or directory",
    r"^Error: Cannot find module '",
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

/// A syntax error gives 1 or 2, which are also the codes that a guard means to give.
const SYNTAX_ERRORS: [&str; 4] = [
    // bash.
    r": line \d+: (syntax error( near unexpected token|: unexpected end of file)|unexpected EOF while|set: \S+: invalid option name)",
    // dash.
    r"^\S+: \d+: Syntax error: ",
    // zsh.
    r"^\S+:\d+: (parse error|unmatched )",
    // PowerShell.
    r"^ParserError:|CategoryInfo +: ParserError",
];

static SYNTAX_ERROR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&SYNTAX_ERRORS.join("|")).expect("the patterns are valid"));

/// What a cell's whole output says of programs and scripts that could not be started.
#[derive(Clone, Debug, Default)]
pub enum Complaint {
    #[default]
    Silent,
    /// The first line that complains, without the caller's secrets.
    Made(String),
    /// Likewise, of a syntax error.
    Unparsed(String),
    /// One may have been in the part of a flood that was not kept.
    Flooded,
}

impl Complaint {
    pub fn of(finished: &Finished) -> Self {
        let streams = [&finished.stderr, &finished.stdout];
        for text in streams.iter().map(|it| it.whole_lines()).filter(|text| !text.is_empty()) {
            let text = without_colour(&secret::mask(&text));
            if let Some(line) = text.lines().find(|line| is_complaint(line)) {
                return Self::Made(shorten(line, COLUMNS));
            }
            if let Some(line) = text.lines().find(|line| SYNTAX_ERROR.find(line).is_some()) {
                return Self::Unparsed(shorten(line, COLUMNS));
            }
        }
        if streams.iter().any(|stream| stream.is_cut()) { Self::Flooded } else { Self::Silent }
    }

    /// The line that complains, unless the matrix shows that its author knows of it.
    pub fn unforeseen(&self, case: &Case, rule: Option<&Rule>) -> Option<&str> {
        let line = match self {
            Self::Made(_) if is_about_missing_program(case, rule) => return None,
            Self::Made(line) | Self::Unparsed(line) => line,
            Self::Silent | Self::Flooded => return None,
        };
        let of_rule = rule.into_iter().flat_map(|rule| [&rule.stdout, &rule.stderr]);
        let streams = [&case.stdout, &case.stderr].into_iter().chain(of_rule).flatten();
        let is_claimed = streams.flat_map(|it| it.has.iter()).any(|text| line.contains(text));
        if is_explained(case, rule) || is_claimed {
            return None;
        }
        Some(line)
    }
}

/// Whether the matrix gives a reason for whatever the shell may complain of.
pub fn is_explained(case: &Case, rule: Option<&Rule>) -> bool {
    case.is_documented
        || rule.is_some_and(|rule| rule.why.is_some() || rule.source.is_some())
        || rule.and_then(|rule| rule.probe).or(case.probe) == Some(false)
}

/// A case is about a missing program if it intends, expects or claims the signs of one.
pub fn is_about_missing_program(case: &Case, rule: Option<&Rule>) -> bool {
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

fn is_complaint(line: &str) -> bool {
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
