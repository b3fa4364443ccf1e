//! Generates the skeleton of a text, and finds its calls on the way.
//!
//! Each function gives the skeleton of one construct, made only of this module's own words and of
//! numbers. `blame` then says, for the calls within that construct, how it may lose their status.

mod arithmetic;
mod blame;
mod call;
mod compound;
mod condition;
mod conditional;
mod effects;
mod files;
mod guards;
mod jobs;
mod list;
mod liveness;
mod sections;
mod simple;
mod spare;
mod unfollowed;
mod value;
mod variables;

use std::collections::HashMap;
use std::rc::Rc;

use indexmap::IndexSet;

use self::call::Functions;
use self::conditional::Conditions;
use self::files::Files;
use self::jobs::Job;
use self::variables::Variables;
use super::frame::Frame;
use super::prelude;
use crate::script::slice::Slices;
use crate::script::{
    Call, Goal, Guard, Opaque, Script, Skeleton, Span, Suspect, SyntaxError, Word,
};

/// The most commands that a text may have, with each function counted wherever it is called.
const SIZE_LIMIT: usize = 200_000;

/// Each of `frames` is run by a shell of its own, and gets one line.
pub fn generate(frames: &[(&str, Rc<Frame>)], goal: Goal) -> Result<Script, SyntaxError> {
    // How a variable is read depends on every assignment to it, so a first pass learns those.
    let (mut generator, mut text) = Generator::run(frames, goal, Variables::default())?;
    if generator.has_variables() {
        (generator, text) = Generator::run(frames, goal, generator.variables.settled())?;
    }
    let Generator {
        calls,
        opaque,
        tested,
        choices,
        slices,
        needs_own_shell,
        reads_code,
        conditions,
        guards,
        ..
    } = generator;
    // A recipe's lines do not run in one shell.
    let is_whole = matches!(frames, [("", frame)] if frame.starts_step());
    let slices = if is_whole { slices } else { Slices::default() };
    let choices = choices.iter().map(|choice| choice.calls_before).collect();
    let skeleton = Skeleton {
        text,
        files: Vec::new(),
        deciding_choices: Vec::from_iter(conditions.deciding_choices),
        deciding_calls: conditions
            .deciding_calls
            .into_iter()
            .filter(|call| tested.contains(call))
            .collect(),
        tested: Vec::from_iter(tested),
        choices,
        guards,
        fits_subshell: is_whole && !needs_own_shell,
        sees_only_failure: !reads_code,
    };
    Ok(Script { skeleton, calls, opaque, slices })
}

struct Generator {
    goal: Goal,
    frame: Rc<Frame>,
    calls: Vec<Call>,
    opaque: Vec<Opaque>,
    tested: IndexSet<usize>,
    choices: Vec<Choice>,
    conditions: Conditions,
    guards: Vec<Guard>,
    variables: Variables,
    files: Files,
    /// The calls met so far, again for each use of their function. A construct's are a range.
    met: Vec<usize>,
    size: usize,
    /// The statements of the step's own text, by their start.
    statements: HashMap<usize, sections::Generated>,
    slices: Slices,
    /// It has a job, a trap, or a way to end that a subshell takes otherwise.
    needs_own_shell: bool,
    /// It reads a status as a number, or asks whether a program exists.
    reads_code: bool,
    scope: Scope,
}

/// What belongs to one shell process.
#[derive(Default)]
struct Scope {
    functions: Functions,
    /// The generated functions that its skeleton defines first.
    definitions: Vec<String>,
    /// The arguments of the function that is being generated, if it runs them as a command.
    arguments: Option<Vec<Word>>,
    jobs: Vec<Job>,
    /// The `set +e` that is in force.
    errexit_off: Option<Span>,
    /// What the skeleton takes to have happened, unless that is known to be under a condition.
    assumed: Vec<Opaque>,
    /// The commands whose name is held in a variable.
    computed_names: Vec<String>,
    /// Traps that may replace the code of any call.
    traps: Vec<Suspect>,
    /// How many rewrites want each name for a new variable.
    hoisted: HashMap<String, usize>,
    /// How many shells stand around this one.
    depth: usize,
}

struct Choice {
    calls_before: usize,
    /// The test as it is written. Equal tests share a choice.
    key: Option<String>,
    /// The file or program whose existence it asks for.
    subject: Option<String>,
}

/// Where a construct stands.
#[derive(Clone, Copy, Default)]
struct Context {
    /// Its output may be read.
    captured: bool,
    /// Its input is the output of something in the skeleton.
    fed: bool,
    /// It is itself a later stage of a pipeline.
    piped: bool,
    in_function: bool,
    /// It is within a branch of an `if`.
    in_branch: bool,
    /// The text tolerates its failure, with `|| true` or as a condition.
    excused: bool,
    loops: usize,
    /// Where a statement can be put so that it runs just before.
    hoist: Option<Hoist>,
}

#[derive(Clone, Copy)]
enum Hoist {
    Statement(usize),
    /// Within a list that is joined by `&&`.
    Link(usize),
}

/// The skeleton of a construct, and the calls within it.
struct Piece {
    text: String,
    calls: Vec<usize>,
}

impl Generator {
    fn run(
        frames: &[(&str, Rc<Frame>)],
        goal: Goal,
        variables: Variables,
    ) -> Result<(Self, String), SyntaxError> {
        let mut generator = Self {
            goal,
            frame: frames[0].1.clone(),
            calls: Vec::new(),
            opaque: Vec::new(),
            tested: IndexSet::new(),
            choices: Vec::new(),
            conditions: Conditions::default(),
            guards: Vec::new(),
            variables,
            files: Files::default(),
            met: Vec::new(),
            size: 0,
            statements: HashMap::new(),
            slices: Slices::default(),
            needs_own_shell: false,
            reads_code: false,
            scope: Scope::default(),
        };
        let lines =
            frames.iter().map(|(prefix, frame)| format!("{prefix}{}", generator.shell(frame, 0)));
        let text = lines.collect::<Vec<_>>().join("\n");
        if generator.size > SIZE_LIMIT {
            let message = format!("it runs more than the limit of {SIZE_LIMIT} commands");
            return Err(SyntaxError { offset: 0, message });
        }
        generator.note_kept_statuses();
        let text = generator.link_subjects(&text);
        Ok((generator, text))
    }

    fn has_variables(&self) -> bool {
        !self.variables.initial_values().is_empty()
    }

    /// The whole skeleton for one shell process, on one line.
    fn shell(&mut self, frame: &Rc<Frame>, depth: usize) -> String {
        let outer = std::mem::replace(&mut self.scope, Scope { depth, ..Scope::default() });
        let body = self
            .piece(|own| own.within(frame, Context { captured: depth > 0, ..Context::default() }));
        self.blame_forgotten_jobs();
        self.note_dispatched_functions();
        let scope = std::mem::replace(&mut self.scope, outer);
        for trap in scope.traps {
            self.add_suspect(&body.calls, &trap);
        }
        if depth == 0 && frame.starts_step() && (self.variables.is_settled || !self.has_variables())
        {
            self.slices = sections::slices(frame, &self.statements, &body.text, &scope.definitions);
        }
        let own = format!(
            "{}{}{}",
            self.variables.initial_values(),
            scope.definitions.concat(),
            // The status is 0 here anyway, and more steps share a skeleton without this.
            body.text.strip_prefix(":; ").unwrap_or(&body.text)
        );
        // A stand-in whose reader has gone must not die of that.
        format!("{}trap '' PIPE; _chose=; {own}", prelude::used_by(&own))
    }

    /// The skeleton of another text that the same shell runs.
    fn within(&mut self, frame: &Rc<Frame>, context: Context) -> String {
        self.scope.functions.collect(frame);
        self.in_frame(frame, |own| own.list(&frame.list, context))
    }

    fn in_frame<T>(&mut self, frame: &Rc<Frame>, generate: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame.clone());
        let result = generate(self);
        self.frame = outer;
        result
    }

    fn piece(&mut self, generate: impl FnOnce(&mut Self) -> String) -> Piece {
        let start = self.met.len();
        let text = generate(self);
        let calls: IndexSet<_> = self.met[start..].iter().copied().collect();
        Piece { text, calls: Vec::from_iter(calls) }
    }

    /// Defines a function of the skeleton, and gives its name.
    fn define(&mut self, body: &str) -> String {
        let name = format!("_f{}", self.scope.definitions.len());
        self.scope.definitions.push(format!("{name}() {{ {body}; }}; "));
        name
    }

    fn leave_out(&mut self, span: &Span, why: &'static str) {
        self.opaque.push(Opaque { span: self.frame.span(span.clone()), why, bears_on_all: false });
    }
}
