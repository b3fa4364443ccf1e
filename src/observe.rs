//! Runs one cell of a case, and says what happened.
//!
//! The main type is [`Observation`]. This module never reads what the case expects.

use std::time::Duration;

use crate::error::Result;
use crate::launch::build::Build;
use crate::launch::invocation::{Invocation, RunOptions};
use crate::launch::stubs::Question;
use crate::matrix::case::Case;
use crate::matrix::template::Values;
use crate::outcome::Code;
use crate::plan::CaseCell;
use crate::plan::candidate::Candidate;
use crate::process::{DEFAULT_TIMEOUT, Finished, Streams};
use crate::workspace::confine;
use crate::workspace::folder::Folder;
use crate::workspace::probe::TraceEntry;
use crate::workspace::scratch::Scratch;
use crate::workspace::stand_in::Behaviour;

pub struct Observation {
    pub finished: Finished,
    /// The runs of the probe and of stand-ins, as they ended.
    pub trace: Vec<TraceEntry>,
}

pub fn invocation(cell: CaseCell<'_>, shell: &Candidate<'_>, build: &Build) -> Result<Invocation> {
    let values = Values { shell: &build.path, args: shell.args(), text: cell.text };
    let mut invocation = Invocation::new(cell.launch, values)?;
    invocation.stubs = Question::new(shell.shell, build, cell.launch, cell.case.stubs.keys())?;
    Ok(invocation)
}

pub fn timeout(case: &Case) -> Duration {
    case.timeout.map_or(DEFAULT_TIMEOUT, |seconds| seconds.0)
}

/// ksh can end just before the first stage of its pipeline does, which must not cut the output off.
/// A background job gets no such time, since its calls would then be in the trace.
fn linger(text: &str) -> Duration {
    let has_pipe = || text.replace("||", "").contains('|');
    let has_job = || text.replace("&&", "").replace(">&", "").contains('&');
    let may_leave_stage = text.contains('|') && has_pipe() && !has_job();
    if may_leave_stage { Duration::from_millis(250) } else { Duration::ZERO }
}

/// What a run of a cell's text can touch.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// The run that the user asked for.
    AsAsked,
    /// A what-if, which the OS keeps within the cell's own folders.
    Confined,
}

/// `behaviour` says what the stand-in for each stub does, given that stub's name and code.
pub fn observe(
    cell: CaseCell<'_>,
    invocation: &Invocation,
    scratch: &Scratch,
    reach: Reach,
    behaviour: impl Fn(&str, Code) -> Behaviour,
) -> Result<Observation> {
    let case = cell.case;
    if let Some(question) = &invocation.stubs {
        question.ask(scratch)?;
    }
    let mut folder = Folder::new(scratch)?;
    folder.job_files(&cell.via.name)?;
    folder.fill(case.inputs())?;
    for (program, code) in &case.stubs {
        folder.stand_in(program, behaviour(program, *code))?;
    }
    if reach == Reach::Confined {
        folder.own_home()?;
    }
    let options = RunOptions {
        program: &invocation.locate(scratch),
        dir: folder.path(),
        env: &case.env,
        timeout: timeout(case),
        streams: Streams { linger: linger(cell.text), ..Streams::default() },
    };
    let run = || invocation.run(&folder, options);
    let (finished, trace) = match reach {
        Reach::AsAsked => run()?,
        Reach::Confined => confine::within(&folder, run)??,
    };
    Ok(Observation { finished, trace })
}
