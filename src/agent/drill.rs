//! What if the guard breaks? Runs a handler with its program swapped, and changes no file.

use std::num::NonZero;
use std::time::Duration;

use serde::Serialize;

use super::remedy::Rewrite;
use super::settings::Handler;
use super::words::Word;
use super::{Check, Handled, Question};
use crate::fix::MISSING;
use crate::outcome::Verdict;
use crate::parallel;
use crate::workspace::probe;

/// A hang that lasts this long is taken to last until the host's timeout.
const HANG: Duration = Duration::from_secs(3);
/// The same, for a command that has a `timeout` of its own.
const GUARDED_HANG: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Fault {
    Missing,
    Crash,
    Hang,
    /// No fault: the program exits 0. A fix must still let that through.
    #[serde(skip)]
    Succeeds,
}

#[derive(Serialize)]
pub struct Drill {
    /// Index of the handler in the check.
    pub handler: usize,
    pub program: String,
    pub fault: Fault,
    pub verdict: Verdict,
    pub story: String,
}

impl Check {
    /// When one handler blocks, those that do not are taken for loggers and the like.
    pub fn is_guard(&self, handled: &Handled) -> bool {
        self.verdict != Verdict::Block || handled.reading.verdict == Verdict::Block
    }
}

impl Question<'_> {
    /// Each fault of each program of each guard, judged as if it were the only handler.
    pub fn drill(&self, check: &Check) -> Vec<Drill> {
        let mut plans = Vec::new();
        for (index, handled) in check.handled.iter().enumerate() {
            if !check.is_guard(handled) {
                continue;
            }
            let handler = &handled.handler;
            plans.extend(
                self.faults(handler)
                    .into_iter()
                    .map(|(program, fault)| (index, handler, program, fault)),
            );
        }
        parallel::map(
            &plans,
            NonZero::new(plans.len().min(8)),
            |(index, handler, program, fault)| {
                let mut handled = self.broken(handler, &[program], *fault, Rewrite::default());
                handled
                    .trace
                    .iter_mut()
                    .filter(|ran| ran.program == probe::NAME)
                    .for_each(|ran| ran.program.clone_from(program));
                handled.layer = self.layer(handler);
                let story = handled.story().replace(MISSING, program);
                Drill {
                    handler: *index,
                    program: program.clone(),
                    fault: *fault,
                    verdict: handled.reading.verdict,
                    story,
                }
            },
        )
    }

    /// What can befall the programs of a handler, and the scripts that they are given.
    pub(super) fn faults(&self, handler: &Handler) -> Vec<(String, Fault)> {
        let mut faults = Vec::new();
        for words in self.commands(handler) {
            let own = [Fault::Missing, Fault::Crash, Fault::Hang]
                .map(|fault| (words[0].text.clone(), fault));
            let script = self.script(&words).map(|(word, _)| (word.text.clone(), Fault::Missing));
            for fault in own.into_iter().chain(script) {
                if !faults.contains(&fault) {
                    faults.push(fault);
                }
            }
        }
        faults
    }

    fn commands(&self, handler: &Handler) -> Vec<Vec<Word>> {
        match &handler.args {
            _ if handler.kind != "command" => Vec::new(),
            None => self.programs(handler),
            Some(args) => {
                let word = |text: &String| Word { text: text.clone(), ..Word::default() };
                vec![std::iter::once(&handler.command).chain(args).map(word).collect()]
            }
        }
    }

    /// Runs `handler` with each of `programs` swapped for a stand-in that has `fault`, and then rewritten.
    pub(super) fn broken(
        &self,
        handler: &Handler,
        programs: &[&String],
        fault: Fault,
        rewrite: Rewrite,
    ) -> Handled {
        let stand_in: &[&str] = match fault {
            Fault::Missing => &[MISSING],
            Fault::Crash => &[probe::NAME, "1"],
            Fault::Hang => &[probe::NAME, "0", "--sleep", "86400"],
            Fault::Succeeds => &[probe::NAME, "0"],
        };
        let mut broken = handler.clone();
        match &mut broken.args {
            Some(args) if programs.contains(&&handler.command) => {
                broken.command = stand_in[0].to_owned();
                *args = stand_in[1..].iter().map(ToString::to_string).collect();
            }
            Some(args) => args
                .iter_mut()
                .filter(|arg| programs.contains(&&**arg))
                .for_each(|arg| MISSING.clone_into(arg)),
            None => {
                let commands = self.programs(handler);
                let words = commands.iter().flat_map(|words| {
                    [&words[0]].into_iter().chain(self.script(words).map(|(word, _)| word))
                });
                let mut spans: Vec<_> = words
                    .filter(|word| programs.contains(&&word.text))
                    .map(|word| word.span.clone())
                    .collect();
                // From the end, so that the other spans stay where they are.
                spans.sort_by_key(|span| std::cmp::Reverse(span.start));
                spans
                    .into_iter()
                    .for_each(|span| broken.command.replace_range(span, &stand_in.join(" ")));
            }
        }
        let patience = match fault {
            Fault::Hang if handler.title().to_lowercase().contains("timeout") => GUARDED_HANG,
            Fault::Hang => HANG,
            _ => Duration::MAX,
        };
        self.handle_with(
            &self.rewritten(&broken, rewrite),
            &[],
            self.timeout(handler).min(patience),
        )
    }
}
