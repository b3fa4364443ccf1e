//! What becomes of a fault, and who decides that.

use std::fmt;

use super::Fault;
use crate::error::Error;
use crate::outcome::{Code, Outcome};
use crate::process::Finished;

/// How a host takes the end of a step.
pub trait Caller: Sync {
    /// Whether the host goes on, as it must after a control.
    fn succeeds(&self, finished: &Finished) -> bool {
        finished.outcome == Outcome::SUCCESS
    }

    /// Whether the host reacts to `fault` as the step's author wants.
    fn notices(&self, finished: &Finished, fault: Fault) -> bool;
}

/// A host that asks only whether the step failed, as a CI system does.
pub struct AnyFailure;

impl Caller for AnyFailure {
    fn notices(&self, finished: &Finished, _: Fault) -> bool {
        !self.succeeds(finished)
    }
}

/// A host that needs this code.
impl Caller for Code {
    fn notices(&self, finished: &Finished, _: Fault) -> bool {
        finished.outcome == Outcome::Exit(*self)
    }
}

/// What becomes of a call's fault.
#[derive(Clone, Debug)]
pub enum Fate {
    Arrives(Outcome),
    Lost(Outcome),
    CannotTell(Doubt),
}

#[derive(Clone, Debug)]
pub enum Doubt {
    /// The step fails even when none of its calls does.
    NoControl,
    NotReached,
    /// It is lost or not according to a test whose operands are unknown.
    Depends,
    /// The skeleton loses it, but leaves out something that may not, for this reason.
    Unfollowed(&'static str),
    /// The step then repeats the call for ever.
    Endless,
    /// The work on the step has passed its limit.
    TooMuchWork,
    /// A failure of exitproof's own.
    Failed(Error),
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoControl => f.write_str("the step fails even when every program in it succeeds"),
            Self::NotReached => f.write_str("no successful run of the step reaches that call"),
            Self::Depends => f.write_str("that depends on a test whose value is not known"),
            Self::Unfollowed(why) => f.write_str(why),
            Self::Endless => f.write_str("the step then tries again for ever"),
            Self::TooMuchWork => f.write_str("the step takes more runs than the limit allows"),
            Self::Failed(error) => error.fmt(f),
        }
    }
}
