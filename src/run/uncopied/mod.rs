//! Finds the user's files that a text names, and that its cell was not given.
//!
//! A cell runs in a scratch folder, so `python3 guard.py` exits 2 there whatever the guard would
//! do. A word counts only if such a file really lies beside the matrix.

mod names;
mod words;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use self::names::*;
use self::words::Token;
use crate::matrix::Matrix;
use crate::matrix::source::Origin;
use crate::plan::CaseCell;
use crate::workspace::probe;

/// How deep commands within quotes within commands are followed.
const DEPTH_LIMIT: usize = 4;

/// The paths that `cell` reads from beside its matrix, and lacks.
pub fn find(matrix: &Matrix, cell: CaseCell<'_>, is_program: &dyn Fn(&str) -> bool) -> Vec<String> {
    let folder = |file: usize| match &matrix.files[file].source.origin {
        Origin::Disk(path) => Some(path.with_file_name("")),
        Origin::Builtin(_) => None,
    };
    let Some(own) = folder(cell.case.file) else { return Vec::new() };
    let mut folders = vec![own];
    folders.extend(folder(matrix.root).filter(|root| *root != folders[0]));

    let case = cell.case;
    let mut search = Search {
        folders,
        stubs: case.stubs.keys().map(|stub| normal(stub)).collect(),
        given: HashSet::new(),
        current: Some(String::new()),
        is_program,
        found: Vec::new(),
    };
    let inputs = case.inputs().map(|(path, ..)| path);
    let named = case.stubs.keys().chain(cell.launch.files.keys()).map(String::as_str);
    for path in inputs.chain(named) {
        search.give(path);
    }
    search.text(cell.text, 0);
    for (path, text) in &case.files {
        if is_among(SHELL_SCRIPTS, extension(path)) {
            search.text(text, 0);
        }
    }
    search.found
}

struct Search<'a> {
    /// Where the user's files are.
    folders: Vec<PathBuf>,
    stubs: HashSet<String>,
    /// The files and folders that the cell starts with, or that the text has written so far.
    given: HashSet<String>,
    /// The folder that the text has entered. `None` once it has left the cell's.
    current: Option<String>,
    is_program: &'a dyn Fn(&str) -> bool,
    found: Vec<String>,
}

impl Search<'_> {
    fn text(&mut self, text: &str, depth: usize) {
        if depth > DEPTH_LIMIT {
            return;
        }
        let mut outer = Vec::new();
        for command in words::commands(text) {
            let mut words = Vec::new();
            let mut before = None;
            for token in &command {
                match (before.replace(token), token) {
                    (_, Token::Open) => outer.push(self.current.clone()),
                    (_, Token::Close) => self.current = outer.pop().unwrap_or(self.current.take()),
                    (Some(Token::To), Token::Word(path)) => self.give(path),
                    (Some(Token::From), Token::Word(path)) => self.read(path),
                    (_, Token::Word(word)) => words.push(word.as_str()),
                    _ => {}
                }
            }
            for (_, substituted) in words.iter().filter_map(|word| word.split_once("$(")) {
                let end = substituted.rfind(')').unwrap_or(substituted.len());
                self.text(&substituted[..end], depth + 1);
            }
            self.command(&words, depth);
        }
    }

    fn command(&mut self, words: &[&str], depth: usize) {
        let is_prefix = |word: &str| is_among(KEYWORDS, word) || word.contains('=');
        let (prefixes, words) = words.split_at(words.iter().take_while(|w| is_prefix(w)).count());
        for assignment in prefixes {
            self.assigned(assignment);
        }
        let Some((program, args)) = words.split_first() else { return };
        let program = program.trim_start_matches(['@', '^']);
        if self.is_stand_in(program) || is_among(PRINTERS, program) {
            return;
        }
        // PowerShell's `$guard = 'guard.py'`, and `set` in fish, tcsh and cmd.
        if args.first() == Some(&"=") || program.eq_ignore_ascii_case("set") {
            return match args {
                ["=", called @ ..] if called.len() > 1 => self.command(called, depth),
                _ => args.iter().for_each(|word| self.assigned(word)),
            };
        }
        if is_among(WRITERS, program) {
            return args.iter().for_each(|path| self.give(path));
        }
        if is_among(LEAVES_FOLDER, program) || (program == "cd" && args == ["-"]) {
            self.current = Some(String::new());
            return;
        }
        if let (true, Some(folder)) = (is_among(ENTERS_FOLDER, program), args.last()) {
            let folder = format!("{folder}/");
            self.read(&folder);
            self.current = self.resolve(&folder);
            return;
        }
        if let (true, Some(target)) = (is_among(COPIERS, program), args.last()) {
            self.give(target);
        }
        self.program(program);
        for (&before, &word) in words.iter().zip(args) {
            // A stub reads none of its arguments, also behind a wrapper such as `timeout`.
            if self.is_stand_in(word) {
                return;
            }
            self.argument(before, word, depth);
        }
    }

    fn program(&mut self, program: &str) {
        if program.contains(['/', '\\']) {
            // PowerShell and cmd add the extension themselves.
            for extension in ["", ".ps1", ".cmd", ".bat", ".exe"] {
                self.read(&format!("{program}{extension}"));
            }
        } else if program.contains('.') && !(self.is_program)(program) {
            self.read(program);
        }
    }

    fn argument(&mut self, before: &str, word: &str, depth: usize) {
        if is_among(EVALUATORS, before) {
            self.text(word, depth + 1);
        }
        if let Some((name, value)) = word.split_once('=').filter(|(name, _)| !name.contains(' ')) {
            return match name.starts_with('-') {
                true => self.argument(name, value, depth),
                false => self.assigned(value),
            };
        }
        if names_output(before) {
            return self.give(word);
        }
        match before {
            "-m" => self.read(&format!("{}.py", word.replace('.', "/"))),
            "node" => self.read(&format!("{word}.js")),
            "-C" => self.read(&format!("{word}/")),
            _ => {}
        }
        let is_bare = !word.contains(['/', '\\']);
        // The `test` of `cargo test`, and the `make` of `env make`, are not the user's files.
        let may_be_program = is_bare && !is_among(INTERPRETERS, before);
        if self.lacks(word).is_some() && !(may_be_program && (self.is_program)(word)) {
            self.read(word);
        }
    }

    /// A variable may as well name a log, so only a script counts.
    fn assigned(&mut self, word: &str) {
        let value = word.rsplit('=').next().unwrap_or(word);
        if is_among(SHELL_SCRIPTS, extension(value)) || is_among(OTHER_SCRIPTS, extension(value)) {
            self.read(value);
        }
    }

    fn is_stand_in(&self, word: &str) -> bool {
        word.eq_ignore_ascii_case(probe::NAME) || self.stubs.contains(&normal(word))
    }

    fn give(&mut self, word: &str) {
        let Some(path) = self.resolve(word) else { return };
        let folders = path.match_indices('/').map(|(end, _)| path[..end].to_owned());
        self.given.extend(folders);
        self.given.insert(path);
    }

    fn read(&mut self, word: &str) {
        if let Some(path) = self.lacks(word) {
            self.given.insert(path.clone());
            self.found.push(path);
        }
    }

    /// The path that `word` names, if the user has it and the cell does not.
    fn lacks(&self, word: &str) -> Option<String> {
        // A pattern needs the folder in which it looks.
        let word = match word.split_once('*') {
            Some((start, _)) => start.trim_end_matches(|c| c != '/' && c != '\\'),
            None => word,
        };
        let path =
            self.resolve(word).filter(|path| !path.is_empty() && !self.given.contains(path))?;
        // Without a slash, the name of a folder is as likely to be an ordinary word.
        let may_be_folder = word.contains(['/', '\\']) && !path.ends_with("..");
        let exists = |full: PathBuf| full.is_file() || (may_be_folder && full.is_dir());
        self.folders.iter().any(|folder| exists(folder.join(&path))).then_some(path)
    }

    /// The path from the cell's folder. `None` if it is not relative to that.
    fn resolve(&self, word: &str) -> Option<String> {
        if word.starts_with(['/', '\\', '~']) || word.contains(':') {
            return None;
        }
        Some(normal(&format!("{}/{}", self.current.as_ref()?, normal(word))))
    }
}

/// One spelling for each relative path: with forward slashes, and with no `.` or needless `..`.
fn normal(path: &str) -> String {
    let path = path.replace('\\', "/");
    let starts_with =
        |start: &&str| path.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    let skipped = HERE.into_iter().find(starts_with).map_or(0, str::len);
    let mut parts = Vec::new();
    for part in path[skipped..].split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}

fn extension(path: &str) -> &str {
    Path::new(path).extension().and_then(|extension| extension.to_str()).unwrap_or_default()
}

#[cfg(test)]
mod tests;
