//! What `data/ranks.toml` says, and how its entries match a command.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::script::Word;

pub static RANKS: LazyLock<Ranks> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../data/ranks.toml")).expect("the built-in ranks are valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ranks {
    pub may_fail: Patterns,
    pub answering: Patterns,
    pub teardown: Patterns,
    pub harmless: Patterns,
    pub queries: Patterns,
    pub work: Patterns,
    pub polls: Patterns,
    pub main_work: Patterns,
    pub checkers: Patterns,
    pub main_words: Vec<String>,
    pub compilers: Patterns,
    pub runners: Patterns,
    pub downloads: Patterns,
    pub unpacks: Patterns,
    pub prepares: Patterns,
    pub preparing_words: Vec<String>,
    pub chores: Patterns,
    pub shows: Patterns,
    pub showing_verbs: Vec<String>,
    pub showing_options: Vec<String>,
    pub verifiers: Patterns,
    pub summaries: Patterns,
    pub output_options: Vec<String>,
    pub making_verbs: Vec<String>,
    pub naming_options: Vec<String>,
    pub botched_checks: Vec<String>,
    pub helper_names: Vec<String>,
    pub environments: Vec<String>,
    pub idle_names: Vec<String>,
    pub idle_endings: Vec<String>,
    pub ci_folders: Vec<String>,
    pub copied_scripts: Vec<String>,
    pub foreign_folders: Vec<String>,
}

impl Ranks {
    /// Whether it does work, although the lists of trivial calls may match it.
    pub fn is_work(&self, line: &Line<'_>) -> bool {
        // In `make clean all`, only the first goal tidies up.
        let is_goal = |word: &str| !word.contains("clean") && !word.contains(['=', '$']);
        self.work.take(line) || (line.program == "make" && line.verbs().skip(1).any(is_goal))
    }

    pub fn is_trivial(&self, line: &Line<'_>) -> bool {
        let lists = [&self.may_fail, &self.harmless, &self.queries];
        lists.iter().any(|list| list.take(line)) && !self.is_work(line)
    }
}

/// A program with its arguments, as the table spells it.
pub struct Line<'w> {
    /// In lower case, and without its folder. That of `python3 -m pip` is `pip`.
    pub program: String,
    pub arguments: Vec<&'w str>,
}

impl<'w> Line<'w> {
    pub fn new(words: &'w [Word]) -> Self {
        Self::of(words[0].program(), words)
    }

    /// Takes a variable for the program that it is named after, as `$SED` for `sed`.
    pub fn guessed(words: &'w [Word]) -> Self {
        Self::of(words[0].program().trim_matches(['$', '{', '}', '(', ')']), words)
    }

    fn of(program: &str, words: &'w [Word]) -> Self {
        let mut program = program.to_lowercase();
        let mut arguments: Vec<_> = words[1..].iter().map(|word| word.text.as_str()).collect();
        // PowerShell's steps do not follow a text into another shell.
        if let ("sh" | "bash" | "dash" | "cmd", ["-c" | "-lc" | "/c", text]) =
            (&*program, &arguments[..])
            && !text.contains([';', '&', '|'])
            && let Some((first, rest)) = text.split_once(' ')
        {
            program = file_name(first).to_lowercase();
            arguments = rest.split_whitespace().collect();
        }
        let unversioned = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        if ["python", "pip"].contains(&unversioned) {
            program.truncate(unversioned.len());
        }
        if program == "py" && arguments.first().is_some_and(|version| version.starts_with("-3")) {
            arguments.remove(0);
        }
        if let ("python" | "py", ["-m", module, ..]) = (program.as_str(), &arguments[..]) {
            program = (*module).to_owned();
            arguments.drain(..2);
        }
        while program == "git" && matches!(arguments[..], ["-C" | "-c", _, _, ..]) {
            arguments.drain(..2);
        }
        // `script/test` is the project's own, and not the utility of that name.
        let path = &words[0].text;
        let is_own = path.contains(['/', '\\']) && !path.starts_with('/') && !path.contains("usr");
        if is_own && RANKS.harmless.takes_any_use(&program) && !program.starts_with("activate") {
            program.insert_str(0, "./");
        }
        Self { program, arguments }
    }

    pub fn operands(&self) -> impl Iterator<Item = &'w str> {
        self.arguments.iter().copied().filter(|word| !word.starts_with('-'))
    }

    /// Its subcommands: `run` and `list` of `gh run list --limit 5`.
    pub fn verbs(&self) -> impl Iterator<Item = &'w str> {
        let is_plain =
            |word: &&str| !word.starts_with('-') && !word.contains(['/', '\\', '.', '$']);
        self.arguments.iter().copied().take_while(is_plain).take(3)
    }
}

/// The words that each entry wants, by its program.
#[derive(Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Patterns(HashMap<String, Vec<Vec<String>>>);

impl From<Vec<String>> for Patterns {
    fn from(entries: Vec<String>) -> Self {
        let mut patterns: HashMap<_, Vec<_>> = HashMap::new();
        for entry in &entries {
            let mut words = entry.split(' ').map(str::to_owned);
            patterns
                .entry(words.next().unwrap_or_default().to_lowercase())
                .or_default()
                .push(words.collect());
        }
        Self(patterns)
    }
}

impl Patterns {
    fn takes_any_use(&self, program: &str) -> bool {
        self.0.get(program).is_some_and(|entries| entries.iter().any(Vec::is_empty))
    }

    pub fn take(&self, line: &Line<'_>) -> bool {
        let fits = |wanted: &Vec<String>| {
            let mut operands = line.operands();
            wanted.iter().all(|word| match word.starts_with('-') {
                true => line.arguments.contains(&word.as_str()),
                false => operands.next() == Some(word),
            })
        };
        // `tool --version` is a banner, and `installer --version 3` is work.
        let is_all = |wanted: &Vec<String>| {
            line.arguments.last().copied() == wanted.last().map(String::as_str)
                && line.arguments.len() <= 2
        };
        self.0.get(&line.program).into_iter().flatten().any(fits)
            || self.0.get("*").into_iter().flatten().any(is_all)
    }
}

pub fn has(list: &[String], word: &str) -> bool {
    list.iter().any(|entry| entry.eq_ignore_ascii_case(word))
}

/// The words of a name: `run` and `tests` of `run-tests`.
pub fn parts(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty())
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches(['/', '\\']).rsplit(['/', '\\']).next().unwrap_or_default()
}
