//! Finds the steps of a repository that can pass while a program in them fails.
//!
//! An [`Audit`] reads the files into steps, has the engine fail each call in a skeleton, and ranks
//! what is lost in a [`Report`]. It runs nothing of the repository, and it writes to it only when
//! asked to fix it.

mod accept;
mod callers;
mod cure;
mod excused;
mod expected;
mod judge;
mod losses;
pub mod rank;
pub mod read;
mod remedy;
pub mod report;
mod shells;

use std::collections::HashSet;
use std::num::NonZero;
use std::path::PathBuf;
use std::{iter, thread};

use self::accept::Accepted;
use self::judge::Judge;
use self::rank::Level;
use self::report::Report;
use self::shells::Shells;
use crate::error::Result;
use crate::matrix::Matrix;
use crate::parallel;
use crate::plan::selection::Named;
use crate::trial::Lab;
use crate::workspace::scratch::Scratch;

/// How often `--fix` audits again, for the steps that need several fixes.
const FIX_ROUNDS: usize = 12;

/// A thread often waits for a shell to wake, or for a trial that another thread is running.
const SPARE_THREADS: usize = 2;

#[derive(Default)]
pub struct Audit {
    /// Files or folders. With none, it is the current folder.
    pub paths: Vec<PathBuf>,
    pub shells: Vec<Named>,
    /// Also report the losses that are declared or harmless.
    pub all: bool,
    pub fix: bool,
    pub strict: bool,
    pub jobs: Option<NonZero<usize>>,
}

impl Audit {
    /// After each step, `progress` is told how many there are.
    pub fn run(&self, progress: impl Fn(usize) + Sync) -> Result<Report> {
        let matrix = Matrix::launchers()?;
        let scratch = Scratch::new()?;
        let shells = Shells::new(&matrix, &self.shells, &scratch)?;
        let lab = Lab::slicing(&scratch);
        let mut report = self.round(&shells, &lab, &progress);
        for _ in (0..FIX_ROUNDS).filter(|_| self.fix) {
            let cured = cure::apply(&report.losses)?;
            if cured.is_empty() {
                break;
            }
            let cured = [report.cured, cured].concat();
            report = Report { cured, ..self.round(&shells, &lab, &|_| {}) };
        }
        Ok(report)
    }

    fn round(
        &self,
        shells: &Shells<'_>,
        lab: &Lab<'_>,
        progress: &(impl Fn(usize) + Sync),
    ) -> Report {
        let here = [PathBuf::from(".")];
        let paths = if self.paths.is_empty() { &here[..] } else { &self.paths };
        let read = read::repository(paths);
        let audited = &Vec::from_iter(paths.iter().filter_map(|path| path.canonicalize().ok()));
        let mut report = Report {
            errors: read.errors.clone(),
            unjudged: read.unjudged.clone(),
            strict: self.strict,
            ..Report::default()
        };
        let accepted = &Accepted::new(&read, &mut report.errors);
        let least = if self.all { Level::Note } else { Level::Warning };
        let judge = Judge { read: &read, shells, lab, accepted, audited, least };

        let mut legs = judge.legs();
        // The longest come first, so that no core is left alone with one at the end.
        legs.sort_by_key(|(index, leg)| {
            std::cmp::Reverse((
                leg.start.language() == crate::script::Language::PowerShell,
                read.steps[*index].text.len(),
            ))
        });
        let cores =
            self.jobs.or(thread::available_parallelism().ok()).unwrap_or(NonZero::<usize>::MIN);
        let jobs = self.jobs.or(cores.checked_add(SPARE_THREADS));
        // A thread that finds no leg left runs trials for those that are still at work.
        let idle = iter::repeat_n(None, cores.get() - 1);
        let tasks: Vec<_> = legs.iter().map(Some).chain(idle).collect();
        let parts = parallel::map(&tasks, jobs, |task| {
            let Some((index, leg)) = task else {
                lab.grant_wishes();
                return Report::default();
            };
            let _busy = lab.busy();
            let mut part = judge.judge(&read.steps[*index], leg);
            part.losses.extend(judge.excused(&read.steps[*index], leg));
            progress(legs.len());
            part
        });
        let mut judged = HashSet::new();
        for ((index, _), part) in legs.iter().zip(parts) {
            judged.extend((part.judged > 0).then(|| read.steps[*index].spot.key()));
            report.losses.extend(part.losses);
            report.unjudged.extend(part.unjudged);
            report.doubts.extend(part.doubts);
            report.errors.extend(part.errors);
        }
        report.judged = judged.len();
        report.tidy(least);
        report
    }
}
