//! Background jobs, and the `wait` that may bring their status back.

use std::rc::Rc;

use super::value::Quoting;
use super::{Context, Generator};
use crate::script::Span;
use crate::script::edit::Edit;
use crate::script::posix::causes;
use crate::script::posix::frame::Frame;
use crate::script::posix::tree::{Command, PartKind, Statement, Word};
use crate::text::find_word;

pub struct Job {
    calls: Vec<usize>,
    frame: Rc<Frame>,
    statement: Span,
    ampersand: usize,
    in_loop: bool,
    is_awaited: bool,
}

/// Whether its words say that it ends by itself. Nothing may be made to wait for a server.
fn ends(job: &Job) -> bool {
    const WORK: [&str; 9] =
        ["test", "lint", "check", "build", "compile", "tsc", "jest", "format", "make"];
    const ENDLESS: [&str; 5] = ["watch", "serve", "start", "dev", " -w"];
    let text = job.frame.text[job.statement.clone()].to_lowercase();
    WORK.iter().any(|word| text.contains(word)) && !ENDLESS.iter().any(|word| text.contains(word))
}

impl Generator {
    pub(super) fn start_job(
        &mut self,
        calls: Vec<usize>,
        statement: &Statement,
        ampersand: usize,
        context: Context,
    ) {
        let frame = self.frame.clone();
        let job = Job {
            calls,
            frame,
            statement: statement.span.clone(),
            ampersand,
            in_loop: context.loops > 0,
            is_awaited: false,
        };
        self.scope.jobs.push(job);
        self.needs_own_shell = true;
    }

    pub(super) fn wait(&mut self, command: &Command, args: &[Word], context: Context) -> String {
        let (options, jobs): (Vec<_>, Vec<_>) = args.iter().partition(|word| word.is("-n"));
        let substitutes = |word: &&Word| {
            word.parts.iter().any(|part| matches!(part.kind, PartKind::Substitution(_)))
        };
        let is_list = jobs.iter().flat_map(|word| &word.parts).any(|part| match &part.kind {
            PartKind::Parameter(parameter) => {
                !self.is_numeric(std::slice::from_ref(part))
                    && parameter
                        .subscript
                        .as_ref()
                        .is_none_or(|index| index.iter().all(|part| part.literal().is_some()))
                    && context.loops == 0
            }
            _ => false,
        });
        if args.is_empty() && self.frame.text[..command.span.start].contains("wait -n") {
            let why =
                "timing decides which jobs `wait -n` leaves for this, which drops their codes";
            self.leave_out(&command.span, why);
        }
        if jobs.is_empty() || jobs.iter().any(substitutes) {
            self.blame_bare_wait(command, context);
        } else if jobs.len() > 1 || is_list {
            let each = format!(
                "for pid in {}; do wait \"$pid\"{}; done",
                &self.frame.text[jobs[0].span.start..jobs[jobs.len() - 1].span.end],
                self.or_leave(context)
            );
            let calls: Vec<_> = self.scope.jobs.iter().flat_map(|job| job.calls.clone()).collect();
            let rewrite = (
                "wait for each job by its number",
                vec![Edit::replace(command.span.clone(), each)],
            );
            self.blame(&calls, causes::BARE_WAIT, &command.span, [rewrite]);
        }
        for job in &mut self.scope.jobs {
            job.is_awaited = true;
            self.met.extend(&job.calls);
        }
        let option = if options.is_empty() { "" } else { " -n" };
        // `%1` names a job without its number.
        let numbered = jobs.into_iter().filter(|word| word.literal().is_none());
        format!("wait{option}{}", self.arguments(numbered, Quoting::AsWritten, context))
    }

    fn blame_bare_wait(&mut self, command: &Command, context: Context) {
        let is_open = |job: &&Job| !job.is_awaited && Rc::ptr_eq(&job.frame, &self.frame);
        let jobs: Vec<_> = self.scope.jobs.iter().filter(is_open).collect();
        let calls: Vec<_> = jobs.iter().flat_map(|job| job.calls.clone()).collect();
        let after = |job: &Job, statement: &str| {
            let separator = self.frame.separator(job.statement.start);
            let rest = self.frame.text[job.ampersand + 1..].trim_start_matches([' ', '\t']);
            let text = match (rest.starts_with(['\n', '#']), separator.starts_with('\n')) {
                (true, true) => format!("{separator}{statement}"),
                (true, false) => format!(" {statement}"),
                (false, _) => format!(" {statement};"),
            };
            Edit::insert(job.ampersand + 1, text)
        };
        let (pid, pids) = (self.fresh_name("pid"), self.fresh_name("pids"));
        let mut edits = Vec::new();
        match jobs[..] {
            [job] if !job.in_loop => {
                edits.push(after(job, &format!("{pid}=$!")));
                edits.push(Edit::replace(command.span.clone(), format!("wait \"${pid}\"")));
            }
            _ => {
                edits.push(self.frame.prepend(&format!("{pids}=")));
                edits.extend(jobs.iter().map(|job| after(job, &format!("{pids}=\"${pids} $!\""))));
                let each = format!(
                    "for {pid} in ${pids}; do wait \"${pid}\"{}; done",
                    self.or_leave(context)
                );
                edits.push(Edit::replace(command.span.clone(), each));
            }
        }
        // A job that is killed, or that is gone, would then fail the step.
        let has = |words: &&str| find_word(&self.frame.text, words).next().is_some();
        if ["kill", "pkill", "wait -n"].iter().any(has) {
            edits.clear();
        }
        self.blame(
            &calls,
            causes::BARE_WAIT,
            &command.span,
            [("wait for each job by its number", edits)],
        );
    }

    /// Called when a shell ends.
    pub(super) fn blame_forgotten_jobs(&mut self) {
        for job in std::mem::take(&mut self.scope.jobs).into_iter().filter(|job| !job.is_awaited) {
            let ampersand = job.ampersand..job.ampersand + 1;
            let is_last = job.frame.text[ampersand.end..].trim().is_empty();
            self.in_frame(&job.frame, |own| {
                if job.frame.text.contains("$!") {
                    // It is stopped later, as a server is.
                    own.blame(&job.calls, causes::HANDLED, &ampersand, []);
                } else if job.frame.has_lines || job.in_loop || is_last || !ends(&job) {
                    own.blame(&job.calls, causes::FORGOTTEN_JOB, &ampersand, []);
                } else {
                    let rewrite =
                        ("run them one after the other", vec![Edit::insert(ampersand.end, "&")]);
                    own.blame(&job.calls, causes::SIDE_BY_SIDE, &ampersand, [rewrite]);
                }
            });
        }
    }
}
