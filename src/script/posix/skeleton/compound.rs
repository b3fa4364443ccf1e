//! Groups, conditionals and loops.

use std::rc::Rc;

use super::condition::Brackets;
use super::effects::KEPT_STATUS;
use super::value::{Quoting, is_pattern, items_value};
use super::variables::{UNKNOWN, Value, is_number};
use super::{Context, Generator, Hoist};
use crate::script::posix::tree::{Command, Kind, List, PartKind, Word};
use crate::script::protocol::{self, ENDLESS, PASS_LIMIT};

/// A written list of words that is longer than this is taken for an unknown one.
const WORD_LIMIT: usize = 4;

impl Generator {
    pub(super) fn compound(&mut self, command: &Command, context: Context) -> String {
        let inner = Context { piped: false, hoist: None, ..context };
        match &command.kind {
            Kind::Group(list) => format!("{{ {}; }}", self.list(list, inner)),
            Kind::Subshell(list) => format!("( {} )", self.subshell(list, inner).text),
            Kind::If { branches, otherwise } => {
                self.conditional(command, branches, otherwise, context)
            }
            Kind::While { until, condition, body } => {
                self.repeat(command, *until, condition, body, inner)
            }
            Kind::For { name, words, body } => {
                self.for_each(command, name, words.as_deref(), body, context)
            }
            Kind::Case { subject, arms } => {
                self.case(subject, arms, Context { piped: false, ..context })
            }
            Kind::Test(words) => self.test(words, Brackets::Double, context),
            Kind::Arithmetic(parts) => self.arithmetic_test(parts, context),
            Kind::Function { name, body } => {
                // It is generated where it is called, and defined before everything else.
                if self.scope.functions.get(name).is_some_and(|old| !Rc::ptr_eq(&old.body, body)) {
                    self.assume(
                        &command.span,
                        "the step is judged as if this definition always held",
                    );
                }
                self.scope.functions.define(name, body, &self.frame);
                ":".to_owned()
            }
            Kind::Simple { .. } => unreachable!("a simple command is not compound"),
        }
    }

    fn conditional(
        &mut self,
        command: &Command,
        branches: &[(List, List)],
        otherwise: &List,
        context: Context,
    ) -> String {
        let inner = Context { piped: false, hoist: None, ..context };
        let branch = Context { in_branch: true, ..inner };
        let mut text = String::new();
        let mut guards = Vec::new();
        for (index, (condition, body)) in branches.iter().enumerate() {
            let before =
                context.hoist.filter(|hoist| index == 0 && matches!(hoist, Hoist::Statement(_)));
            let start = self.progress();
            let tested = self.piece(|own| {
                own.list(condition, Context { hoist: before, excused: true, ..inner })
            });
            guards.push((start, self.progress()));
            let rest = if index + 1 == branches.len() { &otherwise[..] } else { &[] };
            self.blame_condition(&tested.calls, command, condition, [body, rest], context);
            text += &format!(
                "{} {}; then {}; ",
                if index == 0 { "if" } else { "elif" },
                tested.text,
                self.perhaps(|own| own.list(body, branch))
            );
        }
        if !otherwise.is_empty() {
            text += &format!("else {}; ", self.perhaps(|own| own.list(otherwise, branch)));
        }
        self.note_guards(guards);
        text + "fi"
    }

    fn repeat(
        &mut self,
        command: &Command,
        until: bool,
        condition: &List,
        body: &List,
        context: Context,
    ) -> String {
        let inner = Context { loops: context.loops + 1, ..context };
        let passes = format!("_l{}", command.span.start);
        let passes = self.variables.assign(&passes, Value::Number(Vec::new()));
        let tested = self.piece(|own| own.list(condition, inner));
        let looped = self.perhaps(|own| own.piece(|own| own.list(body, inner)));
        self.blame_while(command, &tested.calls, &looped.calls, context);

        // A switch in the condition would never change its answer, so it allows two passes.
        let is_switch = match &tested.calls[..] {
            [] if tested.text == "true" || tested.text == ":" || tested.text == "! false" => {
                "false".to_owned()
            }
            [] => "[ -n \"$_chose\" ]".to_owned(),
            calls => calls
                .iter()
                .map(|call| format!("[ \"${}\" != {call} ]", protocol::CALL))
                .collect::<Vec<_>>()
                .join(" && "),
        };
        // `_with` puts back the status that the counter's assignment replaces.
        format!(
            "{{ _status={KEPT_STATUS}; {passes}=0; _with $_status && :; {} {}; do {passes}=$(({passes} + 1)); \
             if [ ${passes} -gt 2 ] && {is_switch}; then break; fi; \
             if [ ${passes} -gt {PASS_LIMIT} ] || [ -e {ENDLESS} ]; then _endless; fi; {}; done; }}",
            if until { "until" } else { "while" },
            tested.text,
            looped.text,
        )
    }

    fn for_each(
        &mut self,
        command: &Command,
        name: &str,
        words: Option<&[Word]>,
        body: &List,
        context: Context,
    ) -> String {
        self.read_files(words.unwrap_or_default());
        let two_items = format!(" w_{UNKNOWN} w_{UNKNOWN}");
        let numbers = words.and_then(numbers);
        let (items, value) = match (words, &numbers) {
            (_, Some(numbers)) => {
                // Within another loop, the first and the last pass will do.
                let skipped =
                    |index: usize| context.loops > 0 && index > 0 && index + 1 < numbers.len();
                let kept = numbers.iter().enumerate().filter(|(index, _)| !skipped(*index));
                (kept.map(|(_, number)| format!(" {number}")).collect(), Value::Number(Vec::new()))
            }
            (Some(words), _) if words.len() <= WORD_LIMIT && !self.is_unknown_list(words) => {
                (self.arguments(words, Quoting::AsWritten, context), items_value(words))
            }
            _ => match self.effects(words.unwrap_or_default(), context) {
                effects if effects.is_empty() => (two_items, Value::Text),
                effects => (format!("{two_items}$(:{effects})"), Value::Text),
            },
        };
        let variable = self.variables.assign(name, value);
        let inner = Context { loops: context.loops + 1, piped: false, hoist: None, ..context };
        let looped = self.perhaps(|own| own.piece(|own| own.list(body, inner)));
        // A number that comes twice does not tell the last pass.
        let last = numbers.and_then(|numbers| {
            let (last, earlier) = numbers.split_last()?;
            (!earlier.contains(last)).then_some((name, *last))
        });
        self.blame_loop(command, body, &looped.calls, last, context);
        format!("for {variable} in{items}; do {}; done", looped.text)
    }

    /// Whether one of `words` stands for any number of items, of which nothing is known.
    fn is_unknown_list(&mut self, words: &[Word]) -> bool {
        words.iter().flat_map(|word| &word.parts).any(|part| match &part.kind {
            PartKind::Parameter(parameter) => {
                let spreads =
                    !part.quoted || parameter.subscript.is_some() || parameter.name == "@";
                let is_status = parameter.name.eq_ignore_ascii_case("PIPESTATUS");
                spreads && !is_status && self.variables.read(&parameter.name).is_none()
            }
            _ => is_pattern(part),
        })
    }
}

/// The numbers of `1 2 3`, `{1..3}` or `$(seq 3)`, if they are few enough to run.
fn numbers(words: &[Word]) -> Option<Vec<i32>> {
    let number = |text: &str| text.parse::<i32>().ok().filter(|_| is_number(text));
    let listed: Option<Vec<_>> = words.iter().map(|word| number(&word.literal()?)).collect();
    if let Some(listed) = listed {
        return Some(listed).filter(|listed| (1..PASS_LIMIT).contains(&listed.len()));
    }
    let [word] = words else { return None };
    let bounds = match (word.literal(), word.sole().map(|part| &part.kind)) {
        (Some(text), _) => {
            let (first, last) = text.strip_prefix('{')?.strip_suffix('}')?.split_once("..")?;
            vec![number(first)?, number(last)?]
        }
        (_, Some(PartKind::Substitution(list))) if list.len() == 1 => {
            let (_, arguments) =
                list[0].sole()?.words().split_first().filter(|(name, _)| name.is("seq"))?;
            arguments.iter().map(|word| number(&word.literal()?)).collect::<Option<_>>()?
        }
        _ => return None,
    };
    let (first, last) = match bounds[..] {
        [last] => (1, last),
        [first, last] => (first, last),
        _ => return None,
    };
    let is_short = i64::from(last) - i64::from(first) < PASS_LIMIT as i64;
    (first <= last).then(|| if is_short { (first..=last).collect() } else { vec![first, last] })
}
