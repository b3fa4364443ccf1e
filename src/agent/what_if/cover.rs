//! Covers: the places in a guard that can hide its own crash, such as `except` and `2>/dev/null`.
//!
//! A guard can be in any language, so these go by its words. A wrong match does no harm, because
//! the edited text runs only in a confined copy.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::agent::lint::exits_2;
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

/// A redirection that takes error messages out of sight. What it leaves is in the group.
static MUFFLE: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"(?m)[ \t]2>(?:&[1-]|>? *(?:"[^"\n]*"|[^\s;&|()'"]+))|&(>>?)"#));

/// Each way to ask whether a file is absent, and what it becomes so that the file seems there.
const ABSENCES: [(&str, &str); 4] = [
    (r"((?:\[|\btest) +! +|! +(?:\[\[?|test) +)-[efrsx] ", "${1}-n "),
    (r"((?:\[|\btest) +)-[efrsx]( [^|&\n]*\|\|)", "${1}-n$2"),
    (r"\bnot (?:os\.path\.(?:exists|isfile)\(|([\w.]+)\.(?:exists|is_file)\()", "not str($1"),
    (r"!(?:\w+\.)?existsSync\(", "!String("),
];

static ABSENCE: LazyLock<[Regex; ABSENCES.len()]> =
    LazyLock::new(|| ABSENCES.map(|row| regex(row.0)));

/// The start of a program from Python or JavaScript. The group is its name, if that is spelt out.
static SPAWN: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"\b(?:subprocess\.(?:run|call|check_\w+|Popen)|(?:spawn|execFile)(?:Sync)?|execSync)",
        r#"\(\s*\[?\s*(?:["'`]([\w.+-]+)["'` ])?"#,
    ))
});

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

/// Which covers are taken out.
#[derive(Clone, Copy, PartialEq)]
pub enum Covers {
    All,
    /// Those after which the guard does no more. Others are for parts that it can do without.
    Final,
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

    /// Whether it keeps the messages of some program out of sight.
    pub fn muffles(self) -> bool {
        let mut lines = self.text.lines();
        SPAWN.is_match(self.text) || lines.any(|own| MUFFLE.is_match(own) && !LOOKUP.is_match(own))
    }

    /// Whether it refuses everything while some file is absent.
    pub fn needs_a_file(self) -> bool {
        let mut tests = ABSENCE.iter().flat_map(|regex| regex.find_iter(self.text));
        tests.any(|own| refuses(self.block_at(own.start(), own.end())))
    }

    /// Each place that starts a program other than from a shell, with its name if that is known.
    pub fn spawns(self) -> impl Iterator<Item = (&'a str, Option<&'a str>)> {
        SPAWN.captures_iter(self.text).map(move |found| {
            let whole = found.get(0).expect("a match has a whole");
            (self.block_at(whole.start(), whole.end()), found.get(1).map(|name| name.as_str()))
        })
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

    /// The text without `covers`, so that an error ends it and says why.
    pub fn uncovered(self, covers: Covers) -> String {
        let mut text = MUFFLE.replace_all(self.text, "$1").into_owned();
        for (regex, bare) in self.ways_to_catch() {
            text = Source { text: &text, ..self }.replace(regex, bare, |clause, block| {
                !self.is_own_signal(clause) && (covers == Covers::All || ends(block))
            });
        }
        for (regex, (_, bare)) in ABSENCE.iter().zip(ABSENCES).filter(|_| covers == Covers::All) {
            text = Source { text: &text, ..self }.replace(regex, bare, |_, block| refuses(block));
        }
        text
    }

    /// Replaces each match of `regex` for which `is_wanted` holds, given that match and its block.
    fn replace(self, regex: &Regex, with: &str, is_wanted: impl Fn(&str, &str) -> bool) -> String {
        let replace = |found: &Captures<'_>| {
            let whole = found.get(0).expect("a match has a whole");
            let is_wanted = is_wanted(whole.as_str(), self.block_at(whole.start(), whole.end()));
            let mut replaced = String::new();
            found.expand(if is_wanted { with } else { "$0" }, &mut replaced);
            replaced
        };
        regex.replace_all(self.text, replace).into_owned()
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

pub fn ends(code: &str) -> bool {
    regex_matches(r"\b(exit|throw|raise)\b", "i", code)
}

pub fn refuses(code: &str) -> bool {
    exits_2(code) || regex_matches(r"\b(deny|block|die)\b", "i", code)
}
