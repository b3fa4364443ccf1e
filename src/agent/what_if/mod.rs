//! Runs of a hook that the user did not ask for: a control, a drill, a closer look, the trial of
//! a fix. A [`Guard`] makes each in a [`World`](world::World) of its own, which is a scratch copy
//! that the OS confines it to. Where the OS cannot, the hook's programs do not run.

pub mod cover;
#[cfg(feature = "cli")]
pub mod drill;
mod mirror;
mod modules;
pub mod parts;
#[cfg(feature = "cli")]
pub mod skeleton;
mod unseen;
mod world;

use self::cover::{Covers, Source, Syntax};
use self::parts::{Kind, Part, Parts};
pub use self::unseen::unseen;
use self::world::{Change, World};
use super::HookContext;
use super::check::HandlerRun;
use super::event::Event;
use super::profile::regex_matches;
use super::settings::Handler;
use crate::error::Result;
use crate::workspace::confine;
use crate::workspace::probe::TraceEntry;

/// Whether the real guard can run as a what-if. The variable shows what other systems get.
pub fn can_confine() -> bool {
    std::env::var_os("EXITPROOF_SKELETON_ONLY").is_none() && confine::is_available()
}

/// A handler, with the programs and scripts that it may start.
pub struct Guard<'a> {
    pub context: &'a HookContext<'a>,
    pub handler: &'a Handler,
    pub parts: Parts,
}

/// One run of a part of a guard.
pub struct Watched {
    pub entry: TraceEntry,
    pub kind: Kind,
}

impl<'a> Guard<'a> {
    pub fn of(context: &'a HookContext<'a>, handler: &'a Handler) -> Self {
        Self { context, handler, parts: Parts::of(context, handler) }
    }

    /// Its command, and the text of each of its scripts.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let args = self.handler.args.iter().flatten();
        let scripts = self.parts.all.iter().filter_map(|part| part.text.as_ref());
        [&self.handler.command].into_iter().chain(args).chain(scripts).map(String::as_str)
    }

    /// The same texts, each with its syntax.
    pub fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        let texts = [&self.handler.command].into_iter().chain(self.handler.args.iter().flatten());
        texts.map(|text| self.in_command(text)).chain(self.scripts())
    }

    pub fn scripts(&self) -> impl Iterator<Item = Source<'_>> {
        self.parts.all.iter().filter_map(source)
    }

    fn in_command<'t>(&self, text: &'t str) -> Source<'t> {
        let is_powershell = self.context.shells.form(self.handler).is_powershell()
            || regex_matches(r"\b(pwsh|powershell)\b", "i", &self.handler.command);
        Source { text, syntax: if is_powershell { Syntax::PowerShell } else { Syntax::Other } }
    }

    /// Gives `then` the same guard without `covers`.
    pub fn uncovered<T>(&self, covers: Covers, then: impl FnOnce(&Guard<'_>) -> T) -> T {
        let mut handler = self.handler.clone();
        for text in handler.args.iter_mut().flatten().chain([&mut handler.command]) {
            *text = self.in_command(text).uncovered(covers);
        }
        let parts = self.parts.edited(|part| Some(source(part)?.uncovered(covers)));
        then(&Guard { context: self.context, handler: &handler, parts })
    }

    /// A confined run with no fault.
    pub fn run(&self, event: &Event) -> Result<HandlerRun> {
        World::new(self)?.run(event, None)
    }

    /// A confined run that shows how each program and each script that is called ended.
    pub fn watch(&self, event: &Event) -> Result<Vec<Watched>> {
        let mut world = World::new(self)?;
        for part in self.parts.all.iter().filter(|part| part.is_called || part.kind != Kind::File) {
            world.change(part, Change::Watch)?;
        }
        let trace = world.run(event, None)?.trace;
        let watched = |entry: TraceEntry| {
            let part = self.parts.all.iter().find(|part| part.name() == entry.program)?;
            Some(Watched { kind: part.kind, entry })
        };
        Ok(trace.into_iter().filter_map(watched).collect())
    }
}

fn source(part: &Part) -> Option<Source<'_>> {
    let is_powershell = part.path.extension().is_some_and(|own| own.eq_ignore_ascii_case("ps1"));
    let syntax = if is_powershell { Syntax::PowerShell } else { Syntax::Other };
    Some(Source { text: part.text.as_ref()?, syntax })
}
