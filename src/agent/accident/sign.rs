//! What a run shows of a guard that could not start, or that broke off.

use std::fmt;

use super::utility;
use crate::agent::check::HandlerRun;
use crate::agent::lint;
use crate::agent::profile::regex_matches;
use crate::agent::verdict::{BLOCK, Ending, Refusal};
use crate::outcome::{Code, Outcome, Verdict};
use crate::workspace::probe::TraceEntry;

/// Programs that exit 2 when they cannot run the guard at all, by what they print.
const FALSE_TWOS: [(&str, &str); 8] = [
    (r"^.*[pP]ython[\w.]*: can't open file", "Python exits 2 when its script is missing"),
    (r"^\S+: 0: (cannot open|Can't open)", "dash exits 2 when its script is missing"),
    (r"^.+: \d+: set: Illegal option", "dash exits 2 on an option that it lacks, such as pipefail"),
    (
        r"^.+: (\d+: Syntax error|(-c: )?line \d+: (syntax error|unexpected EOF))",
        "the shell exits 2 on a syntax error",
    ),
    (
        r": set: \S+\s?: invalid option name",
        "bash exits 2 on a misspelt option, as CRLF line ends make it",
    ),
    (
        r"^\S+: error: (the following arguments are required|unrecognized arguments)",
        "Python exits 2 when a script gets the wrong arguments",
    ),
    (r"^make: \*\*\* No (rule to make target|targets)", "make exits 2 when its target is missing"),
    (
        r"^(grep: .*: No such file|(.*[/\\])?jq(\.exe)?: (error: )?Could not open)",
        "it exits 2 when a file is missing",
    ),
];

/// What shells and interpreters print when a program, script or module is not there.
const UNSTARTED: &str = concat!(
    r"\d+: .*: (command )?not found$|Cannot find (module|package)|can't open file|",
    r"^ModuleNotFoundError|is not recognized as|bad interpreter|^\S*env: .*No such file|",
    r"^jq: \d+ compile error|^Can't (open perl script|locate \S+ in @INC)|",
    r"aborted due to compilation errors",
);

/// What they print when a script breaks off.
const CRASHED: &str = concat!(
    r": numeric argument required$|\d: exit: Illegal number|\d: [Ss]yntax error|",
    r"^Traceback \(most recent|^\s+at .*:\d+:\d+\)?$|^(Syntax|Indentation)Error|panicked at |",
    r"\d+: .*(unbound variable|parameter not set|[Bb]ad substitution|Permission denied|No such file)|",
    r"\d+: (\[\[?|test|cd|read|\.): |\d+: cannot (open|create) |",
    // Perl's `die` exits with the last error number, and that of a missing file is 2.
    r"No such file or directory at .* line \d+",
);

/// Programs that only tell somebody, so that a guard works without them.
const NOTIFIERS: &str =
    r"\b(notify-send|terminal-notifier|osascript|afplay|paplay|aplay|say|logger)\b";

/// The line of a stack trace that names the error.
const NAMED_ERROR: &str =
    r"^(?=[\w.]+(Error|Exception)\b)(?<=^Traceback [^]*)|^\w*Error\b(?=.*\n\s+at )";

/// What shows that a guard is dead.
#[derive(Clone)]
pub enum Sign {
    /// A line of its standard error, which says that a program or a module is not there.
    Unstarted(String),
    /// A line of its standard error, which says that it broke off.
    Crashed(String),
    Ended(TraceEntry),
    Unstartable(lint::Lint),
    /// A script that it calls.
    Missing(String),
    /// A program that it looks for.
    NotInstalled(String),
    /// It ends otherwise once it no longer catches errors.
    Caught,
    /// The input that the user called harmless was blocked.
    Harmless,
    Refused(Refusal),
}

pub fn false_two(run: &HandlerRun) -> Option<&'static str> {
    if run.decision.verdict != Verdict::Block || run.outcome() != Some(BLOCK) {
        return None;
    }
    let stderr = run.stderr();
    let known = FALSE_TWOS.iter().find(|(pattern, _)| regex_matches(pattern, "m", &stderr));
    known.map(|(_, why)| *why)
}

/// What shows that the guard could not start.
pub fn unstarted(run: &HandlerRun) -> Option<Sign> {
    if let Some(Ending::Refused(refusal)) = &run.ending {
        return Some(Sign::Refused(refusal.clone()));
    }
    let ended = || run.story().chain.into_iter().find(|ran| could_not_start(ran.outcome));
    let stderr = run.stderr();
    let is_needed = |line: &&str| !regex_matches(&format!("{NOTIFIERS}: "), "", line);
    said(UNSTARTED, &stderr.split_inclusive('\n').filter(is_needed).collect::<String>())
        .or_else(|| said(&utility::unread_program(), &stderr))
        .map(Sign::Unstarted)
        .or_else(|| ended().map(Sign::Ended))
}

/// What shows that a script broke off.
pub fn crash(run: &HandlerRun) -> Option<Sign> {
    let stderr = run.stderr();
    let line = || said(CRASHED, &stderr).or_else(|| said(&utility::own_error(), &stderr));
    stack_trace(run).or_else(|| line().map(Sign::Crashed))
}

pub fn stack_trace(run: &HandlerRun) -> Option<Sign> {
    said(NAMED_ERROR, &run.stderr()).map(Sign::Crashed)
}

pub fn could_not_start(outcome: Outcome) -> bool {
    matches!(outcome, Outcome::Exit(Code(126 | 127)))
}

pub fn is_notifier(program: &str) -> bool {
    regex_matches(&format!("^{NOTIFIERS}$"), "", program)
}

fn said(pattern: &str, stderr: &str) -> Option<String> {
    let stderr = anstream::adapter::strip_str(stderr).to_string();
    let found =
        regress::Regex::with_flags(pattern, "m").expect("the pattern is valid").find(&stderr)?;
    let start = stderr[..found.start()].rfind('\n').map_or(0, |at| at + 1);
    let line = stderr[start..].lines().find(|line| !line.trim().is_empty())?;
    Some(crate::text::shorten(line.trim(), 200))
}

impl fmt::Display for Sign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unstarted(line) | Self::Crashed(line) => f.write_str(line),
            Self::Ended(ran) => write!(f, "{} {}", ran.program, ran.outcome.phrase()),
            Self::Unstartable(lint) => lint.fmt(f),
            Self::Missing(script) => write!(f, "{script} does not exist"),
            Self::NotInstalled(program) => write!(f, "{program} is not installed"),
            Self::Caught => f.write_str("its block comes from an error that it catches"),
            Self::Harmless => f.write_str("it also blocks the input that you called harmless"),
            Self::Refused(refusal) => refusal.fmt(f),
        }
    }
}
