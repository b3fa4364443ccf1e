//! For each call, the constructs that may lose its status and the edits that may mend them.

pub mod causes;
pub mod flow;
mod rewrite;
mod statement;
mod tested;
mod unchecked;

use std::collections::HashMap;

use indexmap::IndexSet;

use self::flow::Sequel;
use self::rewrite::{Editor, Ending};
use super::binding::{self};
use super::call;
use super::command::Role;
use super::survey::Survey;
use super::tree::{Kind, Node};
use crate::finding::{Cause, Intent};
use crate::script::edit::{Edit, Rewrite};
use crate::script::{Goal, Purpose, Suspect};

/// One rewrite covers at most this many calls, so that rewrites grow no faster than the step.
const SHARED_LIMIT: usize = 50;

pub fn of_calls<'t>(
    survey: &Survey<'t>,
    text: &'t str,
    calls: &[Node<'t>],
    goal: Goal,
) -> Vec<Vec<Suspect>> {
    let editor = Editor { root: survey.root, text, goal, ending: Ending::Exit };
    let reader = Reader { survey, editor };
    let mut suspects: Vec<_> = calls.iter().map(|&call| reader.suspects(call)).collect();
    let mut alike = HashMap::<_, Vec<_>>::new();
    for (&call, suspects) in calls.iter().zip(&mut suspects) {
        let Some(Suspect { cause, rewrites, .. }) = suspects.first_mut() else { continue };
        if cause.intent == Intent::Accident && reader.must_succeed(call) {
            alike.entry((cause.id, rewrites.len())).or_default().push(rewrites);
        }
    }
    alike.values_mut().flat_map(|group| group.chunks_mut(SHARED_LIMIT)).for_each(share);
    suspects
}

/// Offers each call the edits of all before its own, which remain in case another may fail.
fn share(group: &mut [&mut Vec<Rewrite>]) {
    if group.len() == 1 {
        return;
    }
    let shared = group[0].iter().enumerate().map(|(rank, rewrite)| {
        let edits = group.iter().flat_map(|rewrites| rewrites[rank].edits.clone());
        Rewrite { advice: rewrite.advice, edits: Vec::from_iter(IndexSet::<_>::from_iter(edits)) }
    });
    let shared: Vec<_> = shared.collect();
    for rewrites in group {
        rewrites.splice(0..0, shared.clone());
    }
}

#[derive(Clone, Copy)]
struct Reader<'s, 't> {
    survey: &'s Survey<'t>,
    editor: Editor<'t>,
}

fn suspect(cause: &'static Cause, place: Node) -> Suspect {
    Suspect { cause, span: place.span(), rewrites: Vec::new() }
}

impl<'t> Reader<'_, 't> {
    /// From the call outwards, through each shell that it is nested in.
    fn suspects(self, call: Node<'t>) -> Vec<Suspect> {
        let is_shell = |above: &Node| matches!(self.survey.role(*above), Some(Role::Shell(_)));
        let commands = [call].into_iter().chain(call.ancestors().filter(is_shell));
        commands.flat_map(|command| self.suspects_in_shell(command)).collect()
    }

    fn suspects_in_shell(self, call: Node<'t>) -> Vec<Suspect> {
        if let Some(chain) = flow::excusing_chain(call) {
            return Vec::from_iter(self.excused(call, chain));
        }
        if self.is_library(call) {
            return vec![suspect(causes::LIBRARY, call)];
        }
        let sequel = flow::sequel(self.survey, call);
        let own = self.within_statement(call, sequel).or_else(|| match sequel {
            Sequel::Read(read) => self.tested(call, read),
            Sequel::StaleRead(read) => Some(self.stale(read)),
            _ => Some(self.unchecked(call, sequel)),
        });
        let mut suspects = Vec::from_iter(own);
        if suspects.iter().all(|own| own.cause.intent != Intent::Declared) {
            suspects.splice(0..0, self.stopped(call));
        }
        if suspects.iter().all(|own| own.cause.intent == Intent::Accident) {
            suspects.extend(self.shadow(call));
        }
        suspects
    }

    /// Gives `suspect` a rewrite that ends the step with `exit`.
    fn mend(
        self,
        suspect: Suspect,
        advice: &'static str,
        edits: impl Fn(Editor<'t>) -> Option<Vec<Edit>>,
    ) -> Suspect {
        self.mend_by(&[Ending::Exit], suspect, advice, edits)
    }

    /// Gives `suspect` a rewrite for each of `endings`, unless the goal needs others.
    fn mend_by(
        self,
        endings: &[Ending],
        suspect: Suspect,
        advice: &'static str,
        edits: impl Fn(Editor<'t>) -> Option<Vec<Edit>>,
    ) -> Suspect {
        let endings = if self.wants_code() { &[Ending::Exit, Ending::Process] } else { endings };
        let rewrites = endings.iter().filter_map(|&ending| {
            let editor = Editor { ending, ..self.editor };
            let trap = editor.trap_errors().filter(|_| self.wants_code());
            Some(Rewrite { advice, edits: trap.into_iter().chain(edits(editor)?).collect() })
        });
        Suspect { rewrites: rewrites.collect(), ..suspect }
    }

    fn wants_code(self) -> bool {
        self.editor.goal.code.is_some()
    }

    /// A `catch` that fails the step gets its turn, since it says what the author wants done.
    fn endings(self, call: Node<'t>) -> &'static [Ending] {
        let is_nested = call.ancestors().any(|above| above.is(Kind::String));
        match self.handler(call) {
            Some(handler) if self.fails(handler) && !is_nested => &[Ending::Throw, Ending::Exit],
            _ => &[Ending::Exit],
        }
    }

    /// The `catch` or the `trap` that an error at this node would reach.
    fn handler(self, node: Node<'t>) -> Option<Node<'t>> {
        let around = |node| {
            let catch = flow::guarding_try(node).and_then(|guard| guard.all(Kind::Catch).last());
            catch.or_else(|| self.survey.trap_around(node))
        };
        let function = node.ancestors().find(|above| above.is(Kind::Function));
        let uses = function.map_or(&[][..], |function| self.survey.uses(function));
        around(node).or_else(|| uses.iter().copied().find_map(around))
    }

    /// Whether it holds a statement that may be meant to fail the step.
    fn fails(self, node: Node<'t>) -> bool {
        let ends = |node: Node| matches!(node.kind(), Kind::Throw | Kind::Exit);
        node.descendants().any(|node| match self.survey.role(node) {
            Some(Role::Function(function)) => function.descendants().any(ends),
            Some(Role::Cmdlet(name)) => name == "write-error",
            Some(Role::Foreign) => true,
            _ => flow::is_failure(node),
        })
    }

    /// Whether another call's rewrite may add a check to this one. A clean-up often may fail.
    fn must_succeed(self, call: Node<'t>) -> bool {
        let is_clean_up = flow::enclosing(call).any(|above| {
            above.is(Kind::Try) && above.first().is_some_and(|body| !body.holds(call))
        });
        let asks_version = call.source().ends_with("-version");
        let is_shown = call::purpose(self.survey, call) == Purpose::Display;
        !(is_clean_up || asks_version || is_shown)
    }

    fn is_library(self, call: Node<'t>) -> bool {
        let is_last = call.statement().is_none_or(|statement| {
            let is_top = statement.parent().is_some_and(|list| list.is(Kind::NamedBlock));
            is_top && statement.later_siblings().next().is_none()
        });
        let is_bare = call.detail() == "Dot" && call.children().count() == 1;
        is_bare && !is_last && !self.wants_code() && self.survey.role(call) == Some(&Role::Script)
    }

    /// An earlier `$LASTEXITCODE = 0` in the same function or script.
    fn shadow(self, call: Node<'t>) -> Option<Suspect> {
        let is_local = |left: &Node| {
            let owner = left.ancestors().find(|above| above.is(Kind::Script));
            let is_before = left.index < call.index && owner.is_some_and(|owner| owner.holds(call));
            is_before && binding::scoped(*left).0 != "global:"
        };
        let set = self.survey.setters("lastexitcode").iter().filter_map(|setter| setter.first());
        let local: Vec<_> = set.filter(is_local).take(SHARED_LIMIT).collect();
        let shadow = suspect(causes::SHADOWED, *local.first()?);
        Some(self.mend(shadow, "set `$global:LASTEXITCODE`", |editor| {
            let edits = local.iter().map(|&left| editor.replace(left, "$global:LASTEXITCODE"));
            Some(edits.collect::<Option<Vec<_>>>()?.concat())
        }))
    }
}
