//! A claim that can never be checked. Its matrix opens and runs, but cannot be green.

use std::fmt;

use crate::error::Place;

#[derive(Clone, Debug)]
pub struct Flaw {
    pub kind: FlawKind,
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq)]
pub enum FlawKind {
    SelectsNoCell,
    /// It would select a cell, but for its file's `measured_on`.
    MeasuredElsewhere,
    /// Later rules of the same list select each of its cells.
    Shadowed,
    /// A `version` that no shell would tell.
    NotABuild(String),
    /// A `version` whose bounds leave nothing between them.
    EmptyRange(String),
    /// A `needs` that no program could be called.
    NotAProgram(String),
    /// A key of `run` whose text no cell gets.
    UnusedText(String),
    /// An entry of `via` that none of the case's shells takes.
    UnusedVia(String),
    /// A via that starts a shell of its own choice, whichever one the cell is for.
    OtherShell(String),
    /// An `unreached` stub that the text never names, though it has a word much like it.
    NeverCalled {
        stub: String,
        word: String,
    },
    /// A path for which the case gives two contents.
    GivenTwice(String),
    /// A key of the case that stands below a header such as `[case.env]`.
    Misplaced {
        key: String,
        table: &'static str,
    },
}

impl fmt::Display for FlawKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SelectsNoCell => {
                f.write_str("this rule selects no cell on any system, so it is never checked")
            }
            Self::MeasuredElsewhere => f.write_str(
                "this rule selects no cell where its file was `measured_on`, so it is never \
                 checked: give it an `os` or a `source`",
            ),
            Self::Shadowed => f.write_str(
                "later rules override this one for each of its cells, so it is never checked: \
                 put the narrower rule last",
            ),
            Self::NotABuild(text) => write!(
                f,
                "the version `{text}` is neither a range nor a build: write \"5.2\", \">=5.2\" \
                 or \">=5.2, <5.4\", or a version just as `exitproof shells` shows it"
            ),
            Self::EmptyRange(range) => write!(
                f,
                "no version is in the range `{range}`: a comma joins bounds that must all hold"
            ),
            Self::UnusedText(key) => write!(
                f,
                "no shell of this case runs `run.{key}`, so it is never checked: \
                 add one to `shells`, or remove the text"
            ),
            Self::UnusedVia(via) => write!(
                f,
                "no shell of this case takes the via `{via}`, so it is never checked: \
                 add one to `shells`, or remove the via"
            ),
            Self::OtherShell(via) => write!(
                f,
                "a launch of the via `{via}` has no {{shell}}, so the shell that a cell names is \
                 never checked: write {{shell}} in place of the shell's name"
            ),
            Self::NeverCalled { stub, word } => write!(
                f,
                "the text has `{word}`, which is not the stub `{stub}`, so `unreached` can never \
                 fail: spell the two alike"
            ),
            Self::GivenTwice(path) => write!(
                f,
                "`files`, `copy` and `stubs` give `{path}` twice, so one of the two is never \
                 checked: remove it"
            ),
            Self::Misplaced { key, table } => write!(
                f,
                "`{key}` is a key of a case, but here it is an entry of `{table}`: \
                 move it above the line `[case.{table}]`"
            ),
            Self::NotAProgram(name) => write!(
                f,
                "`needs` has `{name}`, which cannot be a program's name: \
                 write a list of bare names, such as [\"node\", \"jq\"]"
            ),
        }
    }
}
