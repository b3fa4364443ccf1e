//! What a real agent was seen to do, or why nothing was seen.

use std::fmt;

use crate::outcome::Verdict;

#[derive(Clone, Debug, PartialEq)]
pub enum Sight {
    Written,
    NotWritten,
    WentOn,
    Stopped,
    TimedOut,
    /// With the last line that it printed on stderr.
    EndedEarly(String),
    /// With what was seen of the control without hooks.
    NeverWrites(Box<Self>),
    NeverBlocks,
    /// The file that cannot be parsed.
    Unfiltered(String),
    /// The file that bears on the verdict, and has no place in the scratch project.
    Unseen(String),
    Unplayable,
    /// What the scratch copy lacks.
    HooksDiffer(Vec<String>),
    /// An error of our own.
    Failed(String),
}

impl Sight {
    pub fn verdict(&self) -> Verdict {
        match self {
            Self::WentOn | Self::NotWritten => Verdict::Block,
            Self::Stopped | Self::Written => Verdict::Allow,
            _ => Verdict::Unknown,
        }
    }
}

impl fmt::Display for Sight {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Written => f.write_str("the file was written"),
            Self::NotWritten => f.write_str("the file was not written, and without hooks it was"),
            Self::WentOn => f.write_str("it asked the model for another turn"),
            Self::Stopped => f.write_str("it stopped"),
            Self::TimedOut => f.write_str("it did not finish in time"),
            Self::EndedEarly(said) if said.is_empty() => f.write_str("it ended before the event"),
            Self::EndedEarly(said) => write!(f, "it ended before the event, saying `{said}`"),
            Self::NeverWrites(seen) => {
                f.write_str("the control run, without hooks, did not write the file")?;
                match seen.verdict() {
                    Verdict::Unknown => write!(f, ": {seen}"),
                    _ => Ok(()),
                }
            }
            Self::NeverBlocks => {
                f.write_str("the control run, with a hook that is known to block, was not blocked")
            }
            Self::Unfiltered(file) => write!(
                f,
                "it was not asked, because {file} cannot be parsed, and so cannot be made safe to hand over"
            ),
            Self::Unseen(file) => write!(
                f,
                "the verdict rests on {file}, and it is handed only the project's files"
            ),
            Self::Failed(error) => f.write_str(error),
            Self::Unplayable => f.write_str(
                "it is never asked to make your call, and what the hooks answered to it cannot be played back",
            ),
            Self::HooksDiffer(lacks) => write!(
                f,
                "the hooks answered differently in the scratch copy, which lacks {}",
                lacks.join(", ")
            ),
        }
    }
}
