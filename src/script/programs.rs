//! What `data/programs.toml` knows of wrappers, and of programs that read a pipe.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Word;

static PROGRAMS: LazyLock<Programs> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/programs.toml")).expect("the built-in table is valid")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Programs {
    fail_on_empty_input: Vec<String>,
    print_on_empty_input: Vec<String>,
    wrappers: HashMap<String, Wrapper>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Wrapper {
    values: Vec<String>,
    operands: usize,
    status: Option<String>,
}

/// What a program does when the pipe that it reads is empty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnEmptyInput {
    Fails,
    /// It fails, but first it prints 0.
    Counts,
    Prints,
    StaysSilent,
}

/// A command without the wrappers in front of it.
pub struct Unwrapped<'w> {
    pub words: &'w [Word],
    /// The `status` of the outermost wrapper that has one.
    pub status: Option<&'static str>,
}

impl Word {
    /// The name of the program that this word starts, without its folder or `.exe`.
    pub fn program(&self) -> &str {
        let name = self.text.rsplit(['/', '\\']).next().unwrap_or_default();
        name.strip_suffix(".exe").unwrap_or(name)
    }
}

pub fn unwrap(words: &[Word]) -> Unwrapped<'_> {
    let mut unwrapped = Unwrapped { words, status: None };
    while let [first, rest @ ..] = unwrapped.words
        && let Some(wrapper) = PROGRAMS.wrappers.get(wrapper_name(first))
    {
        let mut own = 0;
        while let Some(word) = rest.get(own).filter(|word| is_option(word)) {
            own += if wrapper.values.contains(&word.text) { 2 } else { 1 };
        }
        match rest.get(own + wrapper.operands..) {
            Some(inner @ [_, ..]) => unwrapped.words = inner,
            _ => break,
        }
        unwrapped.status = unwrapped.status.or(wrapper.status.as_deref());
    }
    unwrapped
}

/// A variable that is named after `sudo` holds that or nothing.
fn wrapper_name(word: &Word) -> &str {
    let name = word.text.trim_matches(['$', '{', '}']);
    if name.eq_ignore_ascii_case("sudo") { "sudo" } else { word.program() }
}

fn is_option(word: &Word) -> bool {
    let sets_variable = word.text.split_once('=').is_some_and(|(name, _)| !name.contains('/'));
    word.text.starts_with('-') || sets_variable
}

pub fn on_empty_input(words: &[Word]) -> OnEmptyInput {
    let matches = |entry: &String| {
        let mut options = entry.split(' ');
        options.next() == Some(words[0].program())
            && (!entry.contains(' ') || options.any(|option| has_option(words, option)))
    };
    if is_filter(words) {
        OnEmptyInput::StaysSilent
    } else if is_search(words) && (has_option(words, "-c") || has_option(words, "--count")) {
        OnEmptyInput::Counts
    } else if PROGRAMS.fail_on_empty_input.iter().any(matches) {
        OnEmptyInput::Fails
    } else if PROGRAMS.print_on_empty_input.iter().any(matches) {
        OnEmptyInput::Prints
    } else {
        OnEmptyInput::StaysSilent
    }
}

pub fn is_search(words: &[Word]) -> bool {
    words.first().is_some_and(|name| name.program().ends_with("grep") || name.program() == "rg")
}

/// Whether it is a search that only thins out a log. What a failing program prints passes it too,
/// so it checks nothing.
pub fn is_filter(words: &[Word]) -> bool {
    if !is_search(words) {
        return false;
    }
    let patterns = words[1..].iter().map(|word| word.text.to_lowercase());
    let patterns = Vec::from_iter(patterns.filter(|word| !word.starts_with('-')));
    let choices = patterns.iter().flat_map(|pattern| pattern.split('|'));
    let choices = Vec::from_iter(choices.map(|choice| choice.trim_end_matches('\\')));
    let takes_all = |choice: &&str| ["", ".", ".*", "^", "$"].contains(choice);
    let takes_failures = |choice: &&str| choice.contains("fail") || choice.contains("error");
    let takes_both = choices.len() > 1 && choices.iter().any(takes_failures);
    let is_quiet = has_option(words, "-q") || has_option(words, "--quiet");
    has_option(words, "-v") || (!is_quiet && (takes_both || choices.iter().any(takes_all)))
}

fn has_option(words: &[Word], wanted: &str) -> bool {
    words[1..].iter().any(|word| match wanted.strip_prefix('-') {
        Some(letter) if letter.len() == 1 && !word.text.starts_with("--") => {
            word.text.starts_with('-') && word.text.contains(letter)
        }
        _ => word.text == wanted,
    })
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::process::{Command, Output, Stdio};

    use rstest::rstest;

    use super::*;
    use crate::script::posix;

    fn run(line: &str) -> (Vec<Word>, Output) {
        let words = posix::commands(line).unwrap().remove(0);
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new(&words[0].text);
        command.args(words[1..].iter().map(|word| &word.text)).current_dir(&folder);
        let output = command.env("GNUPGHOME", folder.path()).stdin(Stdio::null()).output();
        (words, output.unwrap())
    }

    #[rstest]
    #[case("grep -q a")]
    #[case("grep -c a")]
    #[case("tar -xz")]
    #[case("gunzip")]
    #[case("gzip -dc")]
    #[case("sha256sum -c")]
    #[case("md5sum --check")]
    #[case("sha256sum")]
    #[case("wc -l")]
    #[case("tee log")]
    #[case("sed s/a/b/")]
    #[case("sh")]
    #[case("head -n 1")]
    #[test_with::executable(jq)]
    #[case("jq -r .a")]
    #[test_with::executable(xz)]
    #[case("xz -d")]
    #[test_with::executable(bzip2)]
    #[case("bzip2 -d")]
    #[test_with::executable(gpg)]
    #[case("gpg --dearmor")]
    fn a_reader_does_with_empty_input_what_the_table_says(#[case] line: &str) {
        let (words, output) = run(line);
        let real = match output {
            Output { status, stdout, .. } if !status.success() && stdout == b"0\n" => {
                OnEmptyInput::Counts
            }
            Output { status, .. } if !status.success() => OnEmptyInput::Fails,
            Output { stdout, .. } if stdout.is_empty() => OnEmptyInput::StaysSilent,
            _ => OnEmptyInput::Prints,
        };
        assert_eq!(on_empty_input(&words), real);
    }

    #[rstest]
    fn a_wrapper_runs_the_command_and_gives_the_status_that_the_table_says(
        #[values(
            "env -u A B=1",
            "nice -n 1 nohup",
            "stdbuf -o L",
            "timeout -s KILL 50",
            "xargs -n 1 env"
        )]
        wrapper: &str,
    ) {
        let (words, output) = run(&format!("{wrapper} sh -c 'exit 7'"));
        let unwrapped = unwrap(&words);
        let code = unwrapped.status.and_then(|status| status.parse().ok()).unwrap_or(7);
        assert_eq!((&*unwrapped.words[0].text, output.status.code()), ("sh", Some(code)));
    }
}
