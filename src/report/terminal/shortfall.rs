//! How the drills of a hook fell short, for the first and the last line of its report.

use std::fmt;

use anstyle::Style;

use super::{BAD, WARY};
use crate::agent::report::HookReport;
use crate::outcome::Verdict;
use crate::text::count;

#[derive(Clone, Copy)]
pub enum Shortfall {
    Failed {
        number: usize,
        of: usize,
    },
    Untold {
        number: usize,
        of: usize,
    },
    /// Only skeletons were drilled.
    Partial,
    Nothing,
}

impl Shortfall {
    /// The worst way in which they did.
    pub fn of(report: &HookReport) -> Option<Self> {
        let drills = report.drills.as_ref()?;
        let of = drills.len();
        let failed = drills.iter().filter(|drill| report.fails(drill)).count();
        let untold = drills.iter().filter(|drill| drill.verdict == Verdict::Unknown).count();
        match (failed, untold) {
            (number @ 1.., _) => Some(Self::Failed { number, of }),
            (_, number @ 1..) => Some(Self::Untold { number, of }),
            _ if of == 0 => Some(Self::Nothing),
            _ => report.partly_drilled.then_some(Self::Partial),
        }
    }

    pub fn style(self) -> Style {
        if matches!(self, Self::Failed { .. }) { BAD } else { WARY }
    }

    pub fn last_line(self) -> String {
        match self {
            Self::Failed { .. } => {
                format!("{self}: the verdict does not hold when something goes wrong.")
            }
            Self::Untold { .. } => format!("{self}, so the guard may still fail open."),
            Self::Partial => "Only partly drilled: the guard may still fail open in what was left \
                out. Linux 6.12 or later can drill all of it."
                .to_owned(),
            Self::Nothing => {
                "nothing was drilled: no guard's command starts a program that could break".into()
            }
        }
    }
}

impl fmt::Display for Shortfall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Failed { number, of } => write!(f, "{number} of {} failed", count(of, "drill")),
            Self::Untold { number, of } => {
                write!(f, "{number} of {} gave no answer", count(of, "drill"))
            }
            Self::Partial => f.write_str("only partly drilled"),
            Self::Nothing => f.write_str("nothing was drilled"),
        }
    }
}
