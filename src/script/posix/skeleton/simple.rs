//! Simple commands that are no call: assignments, and what the shell has built in.

use std::rc::Rc;

use super::condition::Brackets;
use super::value::{Quoting, Values};
use super::variables::{UNKNOWN, Value};
use super::{Context, Generator};
use crate::script::posix::frame::Frame;
use crate::script::posix::options::Options;
use crate::script::posix::tree::{Command, PartKind, Word, is_name};
use crate::script::{Opaque, Purpose};

/// Commands that start no program, or none whose failure could matter.
#[rustfmt::skip]
const INERT: &[&str] = &[
    "alias", "bg", "bind", "caller", "cd", "compgen", "complete", "dirs", "disown", "emulate", "fg",
    "kill", "popd", "pushd", "pwd", "setopt", "sleep", "times", "ulimit", "umask", "unalias",
    "unsetopt",
];

impl Generator {
    /// `effects` are the arguments that do what the command's redirections expand.
    pub(super) fn simple(
        &mut self,
        command: &Command,
        assignments: &[Word],
        words: &[Word],
        effects: &str,
        context: Context,
    ) -> String {
        // A Dockerfile has no other way to hold a comment than an empty substitution.
        let is_comment = |word: &&Word| {
            word.sole().is_some_and(
                |part| matches!(&part.kind, PartKind::Substitution(list) if list.is_empty()),
            )
        };
        let words = &words[words.iter().take_while(is_comment).count()..];
        if words.is_empty() {
            return self.assignments(assignments, effects, context);
        }
        let effects = format!("{effects}{}", self.effects(assignments, context));
        let name = words[0].literal().unwrap_or_default();
        if !self.scope.functions.has(&name)
            && let Some(text) = self.builtin(command, &name, &words[1..], context)
        {
            return if effects.is_empty() { text } else { format!("{{ :{effects}; {text}; }}") };
        }
        self.command(command, words, &effects, context)
    }

    fn assignments(&mut self, assignments: &[Word], effects: &str, context: Context) -> String {
        let mut out = Values::default();
        for assignment in assignments.iter().filter_map(Word::assignment) {
            self.assignment(&assignment, context, &mut out);
            out.text.push(' ');
        }
        // The command's status is that of its last substitution.
        out.substitutions.pop();
        self.blame_substitutions(&out.substitutions, context);
        if assignments.is_empty() { format!(":{effects}") } else { out.text.trim_end().to_owned() }
    }

    /// `None` if the shell would look for a program.
    fn builtin(
        &mut self,
        command: &Command,
        name: &str,
        args: &[Word],
        context: Context,
    ) -> Option<String> {
        let is_asked = args.first().is_some_and(|word| word.is("-v") || word.is("-V"));
        Some(match name {
            ":" | "true" | "false" => format!("{name}{}", self.effects(args, context)),
            "[" => self.test(
                args.split_last().map_or(args, |(_, inner)| inner),
                Brackets::Single,
                context,
            ),
            "test" => self.test(args, Brackets::Single, context),
            "let" => self.arithmetic_test(&args.last()?.parts, context),
            "echo" | "printf" | "print" => self.print(name, args, context),
            "exit" | "return" => self.leave(name, args.first(), context),
            "break" | "continue" | "shift" => self.step_over(name, args, context),
            "local" | "export" | "declare" | "typeset" | "readonly" => {
                self.declare(command, name, args, context)
            }
            "read" | "mapfile" | "readarray" | "getopts" => self.read(name, args, context),
            "unset" => {
                let names = args.iter().filter_map(Word::literal).filter(|name| is_name(name));
                let cleared: String = names
                    .filter_map(|name| self.variables.read(&name))
                    .map(|name| name + "= ")
                    .collect();
                format!("{cleared}_status=")
            }
            "set" | "shopt" => self.set(command, name, args, context),
            "trap" => self.trap(command, args, context),
            "eval" => return self.eval(args, context),
            "wait" => self.wait(command, args, context),
            "coproc" => {
                self.leave_out(&command.span, "a coprocess is not followed");
                format!(":{}", self.effects(args, context))
            }
            "jobs" => "jobs -p".to_owned(),
            "type" | "hash" | "command" if name != "command" || is_asked => {
                let exists = self.exists("-x", args.last()?);
                self.define(&format!("if {exists}; then echo {UNKNOWN} || :; else return 1; fi"))
            }
            "exec" if args.is_empty() => ":".to_owned(),
            _ if INERT.contains(&name) => match context.captured {
                true => printing(&format!(" {UNKNOWN}{}", self.effects(args, context))),
                false => format!(":{}", self.effects(args, context)),
            },
            _ => return None,
        })
    }

    fn print(&mut self, name: &str, args: &[Word], context: Context) -> String {
        if let [option, variable, rest @ ..] = args
            && name == "printf"
            && option.is("-v")
        {
            let variable =
                self.variables.assign(&variable.literal().unwrap_or_default(), Value::Text);
            return format!("{{ :{}; {variable}={UNKNOWN}; }}", self.effects(rest, context));
        }
        let is_option = |word: &&Word| word.literal().is_some_and(|text| text.starts_with('-'));
        let is_format = name == "printf" && args.len() > 1;
        let printed = args.iter().skip_while(is_option).skip(usize::from(is_format));
        let piece = self.piece(|own| match context.captured {
            true => printing(&own.arguments(printed, Quoting::Whole, context)),
            false => format!(":{}", own.effects(args, context)),
        });
        if !context.captured || context.in_function {
            self.repurpose(&piece.calls, Purpose::Value, Purpose::Display);
        }
        piece.text
    }

    fn leave(&mut self, name: &str, code: Option<&Word>, context: Context) -> String {
        self.needs_own_shell |= name == "return" && !context.in_function;
        match code {
            None => name.to_owned(),
            Some(code) if self.is_numeric(&code.parts) => {
                format!("{name}{}", self.arguments([code], Quoting::AsWritten, context))
            }
            Some(code) => {
                let choice = self.choice(None);
                format!(
                    "{name} $(_number {choice}{})",
                    self.arguments([code], Quoting::Whole, context)
                )
            }
        }
    }

    fn step_over(&mut self, name: &str, args: &[Word], context: Context) -> String {
        let count = args
            .first()
            .and_then(Word::literal)
            .and_then(|text| text.parse::<u8>().ok())
            .unwrap_or(1);
        if name != "shift" {
            return format!("{name} {count}");
        }
        if let Some(arguments) = &mut self.scope.arguments {
            arguments.drain(..arguments.len().min(count.into()));
        }
        if context.in_function {
            format!("if [ $# -ge {count} ]; then shift {count}; fi")
        } else {
            ":".to_owned()
        }
    }

    fn declare(
        &mut self,
        command: &Command,
        name: &str,
        args: &[Word],
        context: Context,
    ) -> String {
        let mut out = Values::default();
        for word in args {
            out.text.push(' ');
            match (word.assignment(), word.literal().filter(|name| is_name(name))) {
                (Some(assignment), _) => self.assignment(&assignment, context, &mut out),
                (None, Some(variable)) if name == "local" => {
                    out.text +=
                        &(self.variables.assign(&variable, Value::Number(Vec::new())) + "=");
                }
                (None, _) => {
                    out.text += "_status=";
                    self.parts(&word.parts, Quoting::Whole, context, &mut out);
                }
            }
        }
        self.blame_declaration(command, &out.substitutions, context);
        // All of them hide a status alike, and only `local` has a scope that a skeleton needs.
        format!("{} _status={}", if name == "local" { name } else { "export" }, out.text)
    }

    fn read(&mut self, name: &str, args: &[Word], context: Context) -> String {
        let mut names: Vec<_> =
            args.iter().filter_map(Word::literal).filter(|name| is_name(name)).collect();
        names.push(if name == "getopts" { "OPTARG" } else { "REPLY" }.to_owned());
        let variables: Vec<_> =
            names.iter().map(|name| self.variables.assign(name, Value::Text)).collect();
        let set_to = |value: &str| {
            variables.iter().map(|name| format!("{name}={value}; ")).collect::<String>()
        };
        let body = match name {
            "read" if context.fed => {
                format!(
                    "_chose=; if read -r _line; then {}else {}return 1; fi",
                    set_to("$_line"),
                    set_to("")
                )
            }
            "read" | "getopts" => {
                let choice = self.choice(None);
                format!(
                    "if _choose {choice}; then {}else {}return 1; fi",
                    set_to(&format!("w_{UNKNOWN}")),
                    set_to("")
                )
            }
            _ if context.fed => format!(
                "_input=; while read -r _line; do _input=\"$_input $_line\"; done; {}:",
                set_to("$_input")
            ),
            _ => format!("{}:", set_to(&format!("\"{UNKNOWN} {UNKNOWN}\""))),
        };
        self.define(&body)
    }

    fn set(&mut self, command: &Command, name: &str, args: &[Word], context: Context) -> String {
        let words: Vec<_> = args.iter().map(|word| word.literal().unwrap_or_default()).collect();
        if words.first().is_some_and(String::is_empty) {
            let span = self.frame.span(command.span.clone());
            let why = "options that a variable holds are not followed";
            self.opaque.push(Opaque { span, why, bears_on_all: true });
        }
        let (name, options) = match words.split_first() {
            Some((first, names))
                if name == "shopt" && ["-so", "-os", "-uo", "-ou"].contains(&&**first) =>
            {
                let switch = if first.contains('s') { "-o" } else { "+o" };
                ("set", Options::read(&Vec::from_iter(names.iter().flat_map(|it| [switch, it]))))
            }
            _ if name == "shopt" => (name, Options::of_shopt(&words)),
            _ => (name, Options::read(&words)),
        };
        self.conditions.settings += usize::from(!options.flags.is_empty());
        match options.errexit {
            Some(true) => self.scope.errexit_off = None,
            Some(false) => self.scope.errexit_off = Some(self.frame.span(command.span.clone())),
            None => {}
        }
        if options.flags.iter().any(|flag| ["-o", "-s"].contains(flag)) {
            self.assume(&command.span, "the step is judged as if these options were always set");
        }
        match options.flags.is_empty() {
            true => format!(":{}", self.effects(args, context)),
            false => format!("{name} {}", options.flags.join(" ")),
        }
    }

    fn trap(&mut self, command: &Command, args: &[Word], context: Context) -> String {
        let args = &args[usize::from(args.first().is_some_and(|word| word.is("--")))..];
        let Some((action, events)) = args.split_first() else { return ":".to_owned() };
        let events =
            events.iter().filter_map(|event| match event.literal()?.to_uppercase().as_str() {
                "EXIT" | "0" => Some(" EXIT"),
                "ERR" => Some(" ERR"),
                // No signal comes in a skeleton.
                _ => None,
            });
        let events: String = events.collect();
        if events.is_empty() {
            return ":".to_owned();
        }
        self.conditions.settings += 1;
        if action.sole().is_some() {
            self.leave_out(&action.span, "a trap that a variable holds is not followed");
        }
        if action.is("-") {
            return format!("trap -{events}");
        }
        let Some(frame) = self.frame_of(action) else { return ":".to_owned() };
        let start = self.met.len();
        self.files.is_in_trap = true;
        let piece = self.piece(|own| own.within(&frame, Context { hoist: None, ..context }));
        self.files.is_in_trap = false;
        self.met.truncate(start);
        self.needs_own_shell = true;
        self.blame_trap(command, &frame, &piece.calls);
        format!("trap {}{events}", crate::quote::posix(&piece.text))
    }

    /// `None` if what it runs is held in a variable, which then counts as a call.
    fn eval(&mut self, args: &[Word], context: Context) -> Option<String> {
        let substitutes = |word: &Word| {
            word.parts.iter().any(|part| matches!(part.kind, PartKind::Substitution(_)))
        };
        if args.iter().any(substitutes) {
            self.leave_out(
                &args[0].span,
                "the code that `eval` gets from a program is not followed",
            );
            return Some(format!(":{}", self.effects(args, context)));
        }
        let [word] = args else { return None };
        let frame = self.frame_of(word).filter(|_| word.sole().is_none())?;
        Some(format!(
            "eval {}",
            crate::quote::posix(&self.within(&frame, Context { hoist: None, ..context }))
        ))
    }

    /// The text that `word` holds. `None` if it cannot be followed.
    pub(super) fn frame_of(&mut self, word: &Word) -> Option<Rc<Frame>> {
        let frame = Frame::of_word(&self.frame, word).ok().filter(|frame| frame.depth() <= 3);
        if frame.is_none() {
            self.leave_out(&word.span, "this string could not be read as commands");
        }
        frame.map(Rc::new)
    }
}

/// An `echo` that does not fail when its reader has gone, which is a matter of timing.
fn printing(arguments: &str) -> String {
    format!("{{ echo{arguments} 2>/dev/null || :; }}")
}
