//! Reads the text of a step, and gives a [`Script`]: its calls, the constructs that may lose
//! their status, and a skeleton to run in its place.
//!
//! A skeleton is generated from the syntax tree, out of a fixed set of constructs. No word of the
//! step reaches it as code, so what a reader does not know is dropped and never run. Nothing here
//! runs the step, or predicts what a shell will do with a status.

pub mod cause;
pub mod edit;
pub mod posix;
pub mod powershell;
pub mod programs;
pub mod protocol;
pub mod slice;

use self::cause::Cause;
use self::edit::Rewrite;
use self::slice::Slices;
use crate::outcome::Code;
use crate::text::shorten;

/// Bytes of a step's text.
pub type Span = std::ops::Range<usize>;

/// Every cause that a reader can suspect.
pub fn causes() -> impl Iterator<Item = &'static Cause> + Clone {
    posix::causes::ALL.iter().chain(powershell::CAUSES).copied()
}

/// The languages that have a parser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Posix,
    PowerShell,
}

impl Language {
    pub fn of(dialect: &str) -> Option<Self> {
        match dialect {
            "posix" => Some(Self::Posix),
            "ps" => Some(Self::PowerShell),
            _ => None,
        }
    }
}

/// What the rewrites of a script must achieve, and what they may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Goal {
    /// The code that every failure must become, as a hook's 2. `None` passes each code on.
    pub code: Option<Code>,
    /// Other machines run the text too, so it may use nothing that a plain `sh` or Windows
    /// PowerShell 5.1 lacks.
    pub portable: bool,
    /// Only Windows runs the text, so PowerShell's `tee` and `sort` are cmdlets and not programs.
    pub windows_only: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub skeleton: Skeleton,
    /// In the order in which the text comes to them. A call's index is its number in the [`protocol`].
    pub calls: Vec<Call>,
    /// What the skeleton leaves out although it may start a program.
    pub opaque: Vec<Opaque>,
    pub slices: Slices,
}

impl Script {
    /// The calls that are written after `call`.
    pub fn calls_after(&self, call: &Call) -> impl Iterator<Item = &Call> {
        let end = call.span.end;
        self.calls.iter().filter(move |other| other.span.start >= end)
    }
}

/// Steps with the same control flow have equal skeletons, whichever programs they name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Skeleton {
    /// It goes through the host's launch in place of the step's text.
    pub text: String,
    /// Scripts that it calls, by name, to be written beside it.
    pub files: Vec<(String, String)>,
    /// The calls whose status the step tests, so that more of it is reached when they fail.
    pub tested: Vec<usize>,
    /// For each choice, how many calls come before it in the text.
    pub choices: Vec<usize>,
    pub guards: Vec<Guard>,
    /// The choices and the tested calls that decide whether an option, a trap or a flag is set.
    pub deciding_choices: Vec<usize>,
    pub deciding_calls: Vec<usize>,
    /// It ends in a subshell as it does in a shell of its own, and leaves no process behind.
    pub fits_subshell: bool,
    /// It cannot tell one failure from another, so a missing program has the fate of a failed one.
    pub sees_only_failure: bool,
}

/// A condition, and the calls in the branches between which it decides. It only guides a search.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Guard {
    pub choices: Vec<usize>,
    pub calls: Vec<usize>,
    pub guarded: std::ops::Range<usize>,
}

/// One place in a step where a program or a script is started.
#[derive(Clone, Debug)]
pub struct Call {
    pub span: Span,
    /// The program and its arguments, without wrappers such as `sudo` and `Start-Process`.
    pub words: Vec<Word>,
    pub purpose: Purpose,
    /// What may lose its status, with the innermost first. Only a run tells whether one does.
    pub suspects: Vec<Suspect>,
    /// Its reader may close the pipe early, so that a sound run of it can die of SIGPIPE.
    pub may_be_cut_off: bool,
    pub streams: Streams,
    /// Why the step may act on its status although the skeleton does not.
    pub unfollowed: Option<&'static str>,
}

/// Where a POSIX step sends what a call prints.
#[derive(Clone, Debug, Default)]
pub struct Streams {
    /// The words of the next stages of its pipeline.
    pub readers: Vec<Vec<Word>>,
    /// The files that get it, directly or from those stages.
    pub files: Vec<String>,
    /// Its standard error is thrown away.
    pub hides_errors: bool,
}

impl Call {
    /// Its first words, which are enough to know it by: `uv run pytest`.
    pub fn title(&self) -> String {
        let is_plain = |word: &&Word| {
            !word.dynamic && !word.text.starts_with('-') && !word.text.contains(char::is_whitespace)
        };
        let words =
            self.words[..1].iter().chain(self.words[1..].iter().take_while(is_plain).take(2));
        shorten(&words.map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "), 60)
    }

    /// What loses its status, where no proved rewrite shows that. A suspect that has a rewrite
    /// would have been mended by it, so one without comes first.
    pub fn likeliest_suspect(&self) -> Option<&Suspect> {
        self.suspects.iter().find(|suspect| suspect.rewrites.is_empty()).or(self.suspects.first())
    }

    /// Whether it starts the program or the script `name`, as `node guard.js` starts both.
    pub fn starts(&self, name: &str) -> bool {
        let plain = |path: &str| path.replace('\\', "/").trim_start_matches("./").to_owned();
        let script = self.words[1..].iter().find(|word| !word.text.starts_with('-'));
        let script = script.filter(|word| word.text.contains(['.', '/']));
        let is_name = |word: &Word| {
            let word = plain(&word.text);
            word == plain(name) || word.strip_suffix(".exe") == Some(&plain(name))
        };
        is_name(&self.words[0]) || script.is_some_and(is_name)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    /// Without its quotes. An expansion stands as it is written.
    pub text: String,
    pub span: Span,
    /// It holds a variable or a substitution.
    pub dynamic: bool,
}

/// What a step wants of a call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// Its effect.
    Work,
    /// Its output, as a value within the step.
    Value,
    /// Its output, as a value that later steps read, as through `$GITHUB_OUTPUT`.
    Export,
    /// Its output, only to print it.
    Display,
    /// Its status, to choose a branch.
    Condition,
}

/// A construct that may lose the status of a call.
#[derive(Clone, Debug)]
pub struct Suspect {
    pub cause: &'static Cause,
    pub span: Span,
    /// Edits that may mend it, with the plainest first. A declared loss has none.
    pub rewrites: Vec<Rewrite>,
}

/// A part of a step that is not followed.
#[derive(Clone, Debug)]
pub struct Opaque {
    pub span: Span,
    pub why: &'static str,
    /// It may change the fate of any call, and not only of those that it holds.
    pub bears_on_all: bool,
}

/// Why a text has no script.
#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub offset: usize,
    pub message: String,
}
