//! The words of every dialect that say what becomes of the paths after them.

/// After each of these words comes a program's name.
#[rustfmt::skip]
pub const KEYWORDS: &[&str] = &[
    "!", "do", "elif", "else", "exec", "if", "not", "then", "time", "until", "while", "and", "or",
];
/// Commands that only print, match or declare their arguments.
#[rustfmt::skip]
pub const PRINTERS: &[&str] = &[
    "echo", "printf", "print", "write-output", "write-host", "write-error", "write-warning",
    "throw", "exit", "return", "rem", "::", ":", "case", "function", "export", "local", "unset",
    "read",
];
/// Commands that create or remove their arguments.
#[rustfmt::skip]
pub const WRITERS: &[&str] = &[
    "tee", "touch", "mkdir", "md", "mkfifo", "rm", "rmdir", "rd", "del", "save", "tee-object",
    "out-file", "set-content", "add-content", "new-item", "remove-item",
];
/// Commands that create their last argument.
#[rustfmt::skip]
pub const COPIERS: &[&str] = &[
    "cp", "mv", "ln", "copy", "move", "copy-item", "move-item",
];
pub const ENTERS_FOLDER: &[&str] = &["cd", "chdir", "pushd", "set-location", "push-location"];
pub const LEAVES_FOLDER: &[&str] = &["popd", "pop-location"];
/// Commands whose argument is a file, even if a program has the same name.
#[rustfmt::skip]
pub const INTERPRETERS: &[&str] = &[
    ".", "source", "call", "sh", "bash", "dash", "zsh", "ksh", "fish", "nu", "pwsh", "powershell",
    "python", "python3", "py", "node", "perl", "ruby", "-file",
];
/// After each of these words comes a command in quotes.
#[rustfmt::skip]
pub const EVALUATORS: &[&str] = &[
    "-c", "-ec", "-lc", "-xc", "-euc", "-e", "-command", "/c", "eval", "iex", "invoke-expression",
    "trap",
];
pub const SHELL_SCRIPTS: &[&str] = &["sh", "bash", "zsh", "fish", "nu", "ps1", "cmd", "bat"];
pub const OTHER_SCRIPTS: &[&str] = &["py", "js", "cjs", "mjs", "ts", "rb", "pl"];
/// The ways to spell the cell's folder at the start of a path.
pub const HERE: [&str; 9] = [
    "${pwd}/",
    "$pwd/",
    "$(pwd)/",
    "$psscriptroot/",
    "$env.pwd/",
    "$cwd/",
    "%cd%/",
    "%~dp0/",
    "%~dp0",
];

pub fn is_among(list: &[&str], word: &str) -> bool {
    list.iter().any(|known| known.len() == word.len() && known.eq_ignore_ascii_case(word))
}

/// Whether `option` is one such as `-o`, `--out-file` or `--junitxml`.
pub fn names_output(option: &str) -> bool {
    let Some(name) = option.strip_prefix('-') else { return false };
    let name = name.trim_start_matches('-').to_lowercase();
    let starts = ["out", "log", "report", "junit", "dest", "redirectstandard"];
    name == "o" || starts.iter().any(|start| name.starts_with(start))
}
