//! Drills where the OS cannot confine a run. No program of the hook runs: only the skeleton of
//! its command does, so what happens within a script is left out.

use std::fmt;

use super::Guard;
use super::drill::{Account, Drill, Extent, Fault};
use super::parts::{self, Kind};
use crate::agent::check::Story;
use crate::agent::command;
use crate::agent::engine::{self, Hooked};
use crate::agent::event::Event;
use crate::agent::verdict::{Ending, Refusal};
use crate::fault::{self, Fate, Sweep};
use crate::outcome::{Code, Outcome};
use crate::text::find_word;
use crate::workspace::probe::TraceEntry;

/// The scripts and programs that were not drilled as themselves.
#[derive(Clone)]
pub struct LeftOut(Vec<String>);

pub fn drill(guard: &Guard<'_>, event: &Event, extent: Extent) -> Vec<Drill> {
    let faults = match extent {
        Extent::All => &[Fault::Missing, Fault::Crash, Fault::Hang][..],
        Extent::Quick => &[Fault::Missing, Fault::Crash],
    };
    let program = &guard.handler.command;
    if guard.handler.args.is_some() {
        let ending = |fault| match fault {
            Fault::Crash => Ending::silent(Outcome::Exit(Code(1))),
            Fault::Hang => Ending::silent(Outcome::TimedOut),
            _ => Ending::Refused(Refusal::NotExecutable(program.clone())),
        };
        return faults
            .iter()
            .map(|&fault| read(guard, event, program, fault, &ending(fault)))
            .collect();
    }
    let hooked = match Hooked::new(guard.context, event, guard.handler) {
        Ok(hooked) => hooked,
        Err(error) => return Drill::untold(&guard.handler.title(), &Account::Ours(error)),
    };
    let sweep = match hooked.sweep() {
        Ok(sweep) => sweep,
        Err(unread) => return Drill::untold(&guard.handler.title(), &Account::Unread(unread)),
    };
    let calls = &sweep.script.calls;
    let name = |number: usize| command::name(&calls[number].words[0]);
    let is_guard = |&number: &usize| {
        !parts::is_standard(&name(number))
            || command::script(guard.context, &calls[number].words).is_some()
    };
    let mut numbers: Vec<_> = (0..calls.len()).filter(is_guard).collect();
    if numbers.is_empty() {
        numbers.extend((0..calls.len()).filter(|&number| !command::is_plumbing(&name(number))));
    }
    let mut drills = Vec::new();
    for number in numbers {
        drills.extend(faults.iter().map(|&fault| one(guard, event, &sweep, number, fault)));
    }
    drills
}

fn one(guard: &Guard<'_>, event: &Event, sweep: &Sweep<'_>, number: usize, fault: Fault) -> Drill {
    let words = &sweep.script.calls[number].words;
    let program = &words[0].text;
    let untold = |account| Drill::new(program, fault, Err(account));
    let text = &guard.handler.command;
    let script = command::script(guard.context, words).map(|(word, _)| word);
    let is_looked_for = |word| find_word(text, &command::name(word)).count() > 1;
    let injected = match fault {
        // A skeleton has no files, so a test for the guard would not see that it is gone.
        Fault::Missing if [&words[0]].into_iter().chain(script).any(is_looked_for) => {
            return untold(Account::Beyond);
        }
        Fault::Hang if super::drill::has_timer(text) => return untold(Account::Beyond),
        Fault::Missing => fault::Fault::Missing,
        Fault::Hang => fault::Fault::Hangs,
        Fault::Crash | Fault::Subfolder => fault::Fault::Fails(Code(1)),
    };
    match sweep.fate(number, injected) {
        Fate::CannotTell(doubt) => untold(Account::Doubt(doubt)),
        Fate::Lost(outcome)
            if outcome != Outcome::TimedOut && engine::prints_decision(guard.handler) =>
        {
            untold(Account::Beyond)
        }
        Fate::Arrives(outcome) | Fate::Lost(outcome) => {
            read(guard, event, program, fault, &Ending::silent(outcome))
        }
    }
}

fn read(guard: &Guard<'_>, event: &Event, program: &str, fault: Fault, ending: &Ending) -> Drill {
    let decision = engine::decide(guard.context, event, guard.handler, ending);
    let chain = match ending {
        Ending::Finished(finished) => {
            let spoken = Ending::Finished(engine::with_reason(finished));
            if engine::decide(guard.context, event, guard.handler, &spoken).verdict
                != decision.verdict
            {
                return Drill::new(program, fault, Err(Account::Beyond));
            }
            vec![TraceEntry::new(guard.context.shells.layer(guard.handler), finished.outcome)]
        }
        Ending::Refused(_) => Vec::new(),
    };
    let story = Account::Ran(Story { chain, reason: decision.reason });
    Drill { handler: 0, program: program.to_owned(), fault, verdict: decision.verdict, story }
}

impl LeftOut {
    pub fn of(guard: &Guard<'_>) -> Self {
        let inner = guard.parts.all.iter().filter(|part| match part.kind {
            Kind::File => true,
            Kind::Program => part.is_called && part.spelling.is_none(),
            Kind::Standard => false,
        });
        Self(inner.map(|part| part.name()).collect())
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "this system cannot confine a run, so only the skeleton of the command was drilled. ",
        )?;
        match self.0.is_empty() {
            true => f.write_str("Left out: a start from a subfolder"),
            false => write!(
                f,
                "Left out: a start from a subfolder, and all that depends on the real {}",
                self.0.join(", ")
            ),
        }
    }
}
