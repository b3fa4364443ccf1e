//! Every way in which a cell can fall short, but for its outcome.

use std::fmt;

use crate::process::capture::KEPT;

/// How each problem starts that is only a claim on output which could not be settled.
pub const UNSETTLED: &str = "cannot tell whether";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    /// A syntax error or a missing program can give the expected code by accident.
    ProbeDidNotRun,
    ProbeRan,
    /// Likewise, for one stub that is to fail.
    StubDidNotRun(String, Written),
    StubRan(String),
    Lacks(Stream, String),
    Has(Stream, String),
    /// The text may have been in the part of a flood that was not kept.
    Flooded(Stream, String),
    /// The text may have been yet to come from a child that the sweep killed.
    CutOff(Stream, String),
    /// The text names a file of the user's, and ran without it.
    NotCopied(String, Written),
    /// Every claim holds, but the shell said that part of the text never ran. Its words are left
    /// out, since a record holds no output.
    Complained,
    /// Likewise, with what the shell would have said if it had been heard.
    Unheard(String),
    /// Likewise, of the text that `try` was given.
    DoesNotParse,
    /// The output has too many lines that look like a complaint to keep them all.
    Unsearched,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Where the user wrote a case, which decides whether advice names a key or an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Written {
    InMatrix,
    AsArguments,
}

impl Problem {
    /// Whether it means that a claim cannot be judged, rather than that it is broken.
    pub fn leaves_doubt(&self) -> bool {
        matches!(
            self,
            Self::Flooded(..)
                | Self::CutOff(..)
                | Self::NotCopied(..)
                | Self::Complained
                | Self::Unheard(_)
                | Self::DoesNotParse
                | Self::Unsearched
        )
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ProbeDidNotRun => f.write_str(
                "the probe did not run, so the code is not its own; \
                 if that is meant, say `probe = false`",
            ),
            Self::ProbeRan => f.write_str("the probe ran, and the matrix says that it must not"),
            Self::StubDidNotRun(stub, written) => {
                write!(f, "the stub {stub} is to fail, but did not run; if that is meant, ")?;
                match written {
                    Written::InMatrix => write!(f, "say `unreached = {stub:?}`"),
                    Written::AsArguments => write!(f, "write `--stub {stub}=0`"),
                }
            }
            Self::StubRan(stub) => {
                write!(f, "the stub {stub} ran, and the matrix says that it is unreached")
            }
            Self::Lacks(stream, text) => write!(f, "{stream} lacks {text:?}"),
            Self::Has(stream, text) => write!(f, "{stream} has {text:?}, and must not"),
            Self::Flooded(stream, text) => write!(
                f,
                "{UNSETTLED} {stream} has {text:?}: only its first and last {} KiB are kept",
                KEPT / 1024
            ),
            Self::CutOff(stream, text) => write!(
                f,
                "{UNSETTLED} {stream} has {text:?}: a child still held the output when \
                 the shell ended, and was killed; make the text wait for it"
            ),
            Self::Complained => f.write_str(
                "the shell could not start a program or parse a script, so the code may be an \
                 accident; if that is meant, claim its message with `stderr.has`, or give the \
                 rule a `why`",
            ),
            Self::Unsearched => f.write_str(
                "cannot tell whether a program was missing, since too much of the output looks \
                 like that; print less, or give the rule a `why`",
            ),
            Self::Unheard(complaint) => write!(
                f,
                "the code may be an accident, since the output hides an error ({complaint}); \
                 if that is meant, give the rule a `why`"
            ),
            Self::DoesNotParse => f.write_str(
                "the shell could not parse a script, so the code may be that of the syntax error",
            ),
            Self::NotCopied(path, Written::InMatrix) => write!(
                f,
                "the text names {path}, which is beside the matrix but not in the cell's folder: \
                 add it to the case's `copy`"
            ),
            Self::NotCopied(path, Written::AsArguments) => write!(
                f,
                "the text names {path}, which is in the current folder but not in the cell's: \
                 add `--copy {path}`"
            ),
        }
    }
}

impl fmt::Display for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Stdout => "stdout",
            Self::Stderr => "stderr",
        })
    }
}
