//! Tells, from their skeletons, which statements of a text depend on each other.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::effects::{Effects, Reader, words};
use crate::script::posix::frame::Frame;
use crate::script::posix::tree::{self, End, Kind, Redirect, Statement};
use crate::script::slice::{self, Role, Section, Slices};

/// Each slice repeats the settings, so past this many bytes in all a step is judged whole.
const SIZE_LIMIT: usize = 64 << 20;

/// What was generated for a statement of the step's own text, outside its functions.
#[derive(Clone)]
pub struct Generated {
    pub skeleton: String,
    pub calls: Range<usize>,
}

/// The statements of one line. Each here-document stays with its command that way.
struct Line<'a> {
    statements: &'a [Statement],
    own: Generated,
}

impl Line<'_> {
    fn functions(&self) -> Vec<String> {
        let mut names = Vec::new();
        tree::walk(self.statements, &mut |command| {
            if let Kind::Function { name, .. } = &command.kind {
                names.push(name.clone());
            }
        });
        names
    }
}

struct Slicer<'a> {
    text: &'a str,
    /// By the start of each statement.
    generated: &'a HashMap<usize, Generated>,
    reader: Reader<'a>,
    statements: Vec<slice::Statement>,
    /// The functions that the current line defines.
    functions: Vec<String>,
}

/// `body` and `definitions` are the whole skeleton.
pub fn slices(
    frame: &Frame,
    generated: &HashMap<usize, Generated>,
    body: &str,
    definitions: &[String],
) -> Slices {
    let text = &frame.text;
    let lines = lines(frame, generated);
    let reader = Reader::new(body, definitions);
    let mut slicer =
        Slicer { text, generated, reader, statements: Vec::new(), functions: Vec::new() };
    let effects: Vec<_> = lines.iter().map(|line| slicer.reader.of(&line.own.skeleton)).collect();
    let mut writers = HashMap::<_, usize>::new();
    for state in effects.iter().flat_map(|own| &own.writes) {
        *writers.entry(*state).or_default() += 1;
    }

    let mut sections = Vec::new();
    // A statement alone has only the earlier values of what the settings read.
    let mut read_by_settings = BTreeSet::new();
    for (index, (line, own)) in lines.iter().zip(&effects).enumerate() {
        let skeleton = &line.own.skeleton;
        let next = lines.get(index + 1).map(|next| next.statements[0].span.start);
        let span = line.statements[0].span.start..next.unwrap_or(text.len());
        slicer.functions = line.functions();
        // A function that only its own branch names is no concern of the other lines.
        let is_shared = |name: &String| {
            skeleton == ":" || text[..span.start].contains(name) || text[span.end..].contains(name)
        };
        let role = match slicer.functions.iter().any(is_shared) {
            true => Role::Setting,
            false => role(line, own, own.writes.iter().all(|state| writers[state] == 1)),
        };
        if role == Role::Setting {
            read_by_settings.extend(own.reads.iter().copied());
        } else if own.writes.is_disjoint(&read_by_settings) {
            let after = effects.get(index + 1).map_or(After::Nothing, After::of);
            slicer.descend(line.statements, after);
        }
        sections.push(Section {
            span,
            calls: line.own.calls.clone(),
            role,
            reads: Vec::from_iter(own.reads.iter().copied()),
            writes: Vec::from_iter(own.writes.iter().copied()),
            // `set` and a function's definition give 0 whatever came before.
            reads_status: own.reads_status && !skeleton.starts_with("trap "),
            is_quiet: is_quiet(skeleton),
        });
    }
    let settings = sections.iter().filter(|section| section.role == Role::Setting);
    let each = sections.len() + settings.map(|section| section.span.len()).sum::<usize>();
    if each * sections.len() > SIZE_LIMIT {
        return Slices::default();
    }
    Slices { sections, statements: slicer.statements }
}

/// Whether `skeleton` has no call, and always gives 0.
pub fn is_quiet(skeleton: &str) -> bool {
    skeleton == ":" || (skeleton.starts_with("set ") && !skeleton.contains([';', '&', '|']))
}

fn lines<'a>(frame: &'a Frame, generated: &HashMap<usize, Generated>) -> Vec<Line<'a>> {
    let lines = frame.list.chunk_by(|_, next| {
        let before = frame.text[..next.span.start].trim_end_matches([' ', '\t']);
        !before.ends_with('\n') || before.ends_with("\\\n")
    });
    let line = |statements: &'a [Statement]| {
        let parts: Vec<_> = statements.iter().map(|own| &generated[&own.span.start]).collect();
        let skeleton = Vec::from_iter(parts.iter().map(|part| &*part.skeleton)).join("; ");
        let calls = parts[0].calls.start..parts[parts.len() - 1].calls.end;
        Line { statements, own: Generated { skeleton, calls } }
    };
    lines.map(line).collect()
}

fn role(line: &Line<'_>, effects: &Effects, is_only_writer: bool) -> Role {
    let skeleton = &line.own.skeleton;
    let is_plain = !["&&", "||", "if ", "case "].iter().any(|mark| skeleton.contains(mark));
    let ends = |word| word == "return" || (is_plain && ["exit", "false"].contains(&word));
    let takes_output = skeleton.split_once('=').is_some_and(|(name, value)| {
        name.starts_with("_v") && value.starts_with("\"$( _call ") && !value.contains([';', '='])
    });
    match () {
        () if effects.sets => Role::Setting,
        () if words(skeleton).any(ends) => Role::Ends,
        () if effects.leaves => Role::Leaves,
        () if takes_output && is_plain && is_only_writer => Role::Source,
        () => Role::Plain,
    }
}

/// What follows a statement.
#[derive(Clone, Copy, PartialEq)]
enum After {
    Nothing,
    ReadsStatus,
    ReplacesStatus,
}

impl After {
    fn of(next: &Effects) -> Self {
        if next.reads_status { Self::ReadsStatus } else { Self::ReplacesStatus }
    }
}

impl Slicer<'_> {
    /// Notes each statement of `list` and of its branches that can be run alone.
    fn descend(&mut self, list: &[Statement], after_list: After) {
        let generated = self.generated;
        let parts = list.iter().filter_map(|own| Some((own, generated.get(&own.span.start)?)));
        let parts: Vec<_> =
            parts.map(|(it, own)| (it, own, self.reader.of(&own.skeleton))).collect();
        for (index, (statement, own, effects)) in parts.iter().enumerate() {
            let after = parts.get(index + 1).map_or(after_list, |(.., next)| After::of(next));
            if own.calls.is_empty() || matches!(statement.end, End::Ampersand(_)) {
                continue;
            }
            if self.stands_alone(statement, &own.skeleton, effects) {
                self.statements.push(slice::Statement {
                    span: statement.span.clone(),
                    calls: own.calls.clone(),
                    is_last: after == After::Nothing,
                    leaves_no_trace: effects.writes.is_empty()
                        && !effects.leaves
                        && after != After::ReadsStatus,
                });
            }
            self.descend_into(statement, after);
        }
    }

    /// A branch has the same options, and the same exemptions from them, as the command around it.
    fn descend_into(&mut self, statement: &Statement, after: After) {
        let Some(command) = statement.sole() else { return };
        let feeds = |to: &Redirect| {
            !matches!(to, Redirect::Output(_) | Redirect::Merge | Redirect::Other(_))
        };
        if statement.pipelines[0].negated || command.redirects.iter().any(feeds) {
            return;
        }
        match &command.kind {
            Kind::Group(list) => self.descend(list, after),
            Kind::If { branches, otherwise } => {
                branches.iter().for_each(|(_, body)| self.descend(body, after));
                self.descend(otherwise, after);
            }
            Kind::Case { arms, .. } => arms.iter().for_each(|(_, body)| self.descend(body, after)),
            Kind::For { body, .. } | Kind::While { body, .. } => {
                self.descend(body, After::ReadsStatus);
            }
            _ => {}
        }
    }

    /// Whether it does the same where the variables that others set are not known.
    fn stands_alone(&self, statement: &Statement, skeleton: &str, effects: &Effects) -> bool {
        let text = &self.text[statement.span.clone()];
        if self.functions.iter().any(|name| text.contains(name)) {
            return false;
        }
        let has_document = text.replace("<<<", "").contains("<<");
        let jumps = words(skeleton).any(|word| ["break", "continue", "return"].contains(&word));
        let has_state = !effects.reads.is_empty() || !effects.writes.is_empty();
        let is_tied =
            has_document || jumps || effects.reads_status || (effects.chooses && has_state);
        let exits_with_state = effects.leaves && !effects.reads.is_empty();
        !is_tied && !exits_with_state && effects.reads.is_disjoint(&effects.writes)
    }
}
