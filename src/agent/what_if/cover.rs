//! Covers: the places in a guard that can hide its own crash, such as `except` and `2>/dev/null`.
//!
//! A guard can be in any language, so these go by its words. A wrong match does no harm, because
//! the edited text runs only in a confined copy.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::agent::profile::regex_matches;

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    PowerShell,
    /// Every other language. They share a table, since a shell script may hold any of them inline.
    Other,
}

/// Each way to catch an error, and what it becomes so that the error goes on.
#[rustfmt::skip]
const CATCHES: [(Syntax, &str, &str); 10] = [
    // Python.
    (Syntax::Other, r"(?m)^([ \t]*except)\b[^:\n]*?( as \w+)?:", "$1 ()$2:"),
    // JavaScript and PHP.
    (Syntax::Other, r"\}\s*catch\s*\((?:[\w\\|]+ +)?(\$?\w+)[^()]*\)\s*\{", "$0 throw $1;"),
    (Syntax::Other, r"(\}\s*catch)\s*\{", "$1 (e) { throw e;"),
    (Syntax::Other, r"\.catch\(", ".then(null, null, "),
    (Syntax::Other, r"\b(uncaughtException|unhandledRejection)\b", "never"),
    // Ruby and Perl.
    (Syntax::Other, r"(?m)^([ \t]*rescue)\b[\w:, ]*", "$1 NoMemoryError "),
    (Syntax::Other, r"\beval\s*\{", "do {"),
    // POSIX shells.
    (Syntax::Other, r#"\btrap( +('[^']*'|"[^"]*"|\w+)( +\w+)*? +(ERR|EXIT|0)\b)"#, ":$1"),
    (Syntax::PowerShell, r"(?i)\}\s*catch\s*(\[[\w.]+\][\s,]*)*\{", "$0 throw;"),
    (Syntax::PowerShell, r"(?im)^\s*trap\s*(\[[\w.]+\]\s*)?\{", "$0 break;"),
];

static CATCH: LazyLock<[Regex; CATCHES.len()]> = LazyLock::new(|| CATCHES.map(|row| regex(row.1)));

/// A redirection that discards error messages. What it leaves is in the groups.
static MUFFLE: LazyLock<Regex> =
    LazyLock::new(|| regex(r"2> */dev/null|2>&-|2> *\$null|&(> */dev/null)|(> */dev/null) +2>&1"));

/// A test of whether a program is installed. The group is its name, unless a variable holds that.
static LOOKUP: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?m)(?:\bcommand -v |\bGet-Command |\bwhich(?:Sync)?\(|",
        r#"(?:^\s*|[!(;&|] *|\bif )(?:which|hash|type(?: -[pP])?) )["']?(?:([\w.+-]+)["']?|\$\S+)"#,
        r"(?: *[>&|;)]| 2>| -|$)",
    ))
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// A text of a guard.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub text: &'a str,
    pub syntax: Syntax,
}

/// A test for a program.
pub struct Lookup<'a> {
    pub program: Option<&'a str>,
    /// The lines that run if it is absent, where the test is spelt that way round.
    pub otherwise: &'a str,
}

impl<'a> Source<'a> {
    /// The block of each place that catches errors.
    pub fn catches(self) -> impl Iterator<Item = &'a str> {
        let found = self.ways_to_catch().flat_map(move |(regex, _)| regex.find_iter(self.text));
        let of_errors = found.filter(move |own| !self.is_own_signal(own.as_str()));
        of_errors.map(move |own| self.block_at(own.start(), own.end()))
    }

    /// Whether it discards the messages of anything but a test for a program.
    pub fn muffles(self) -> bool {
        self.text.lines().any(|line| MUFFLE.is_match(line) && !LOOKUP.is_match(line))
    }

    pub fn lookups(self) -> impl Iterator<Item = Lookup<'a>> {
        LOOKUP.captures_iter(self.text).map(move |found| {
            let whole = found.get(0).expect("a match has a whole");
            let block = self.block_at(self.line_start(whole.end()), whole.end());
            let is_negative = regex_matches(r"^.*(!|\|\||\bnot |is None)", "", block);
            let otherwise = if is_negative { block } else { "" };
            Lookup { program: found.get(1).map(|name| name.as_str()), otherwise }
        })
    }

    /// The text with no cover, so that an error ends it and says why.
    pub fn uncovered(self) -> String {
        let heard = MUFFLE.replace_all(self.text, "$1$2").into_owned();
        self.ways_to_catch().fold(heard, |text, (regex, bare)| {
            let uncover = |found: &Captures<'_>| {
                let mut replaced = String::new();
                let is_kept = self.is_own_signal(&found[0]);
                found.expand(if is_kept { "$0" } else { bare }, &mut replaced);
                replaced
            };
            regex.replace_all(&text, uncover).into_owned()
        })
    }

    fn ways_to_catch(self) -> impl Iterator<Item = (&'static Regex, &'static str)> {
        let rows = CATCH.iter().zip(CATCHES).filter(move |(_, row)| row.0 == self.syntax);
        rows.map(|(regex, row)| (regex, row.2))
    }

    /// Whether `clause` catches only a class of the guard's own, which it raises to say no.
    fn is_own_signal(self, clause: &str) -> bool {
        let name = clause.split_whitespace().nth(1).unwrap_or_default().trim_end_matches(':');
        regex_matches(r"^\w+$", "", name)
            && regex_matches(&format!(r"^\s*class {name}\b"), "m", self.text)
    }

    fn line_start(self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |newline| newline + 1)
    }

    /// From `start` to the end of the line that holds `end`, and the deeper lines after it.
    fn block_at(self, start: usize, end: usize) -> &'a str {
        let depth = |line: &str| line.len() - line.trim_start().len();
        let line_start = self.line_start(end);
        let mut lines = self.text[line_start..].split_inclusive('\n');
        let first = lines.next().unwrap_or_default();
        let deeper = lines.take_while(|line| line.trim().is_empty() || depth(line) > depth(first));
        &self.text[start..line_start + first.len() + deeper.map(str::len).sum::<usize>()]
    }
}
