//! Calls of programs, of functions, and of other shells.

use std::collections::HashMap;
use std::rc::Rc;

use super::value::Quoting;
use super::{Context, Generator};
use crate::quote;
use crate::script::posix::frame::Frame;
use crate::script::posix::options::Options;
use crate::script::posix::tree::{self, Command, Kind, PartKind, Word};
use crate::script::programs::{self, OnEmptyInput};
use crate::script::{self, Call, Opaque, Purpose, Streams};

/// The shells whose `-c` is followed. The skeleton starts the real one of that name.
pub const SHELLS: [&str; 5] = ["bash", "sh", "dash", "zsh", "ksh"];
/// These pass on the status of the shell that they start in a container.
const CONTAINERS: [&str; 3] = ["docker", "podman", "kubectl"];
/// Functions may call each other this deep.
const DEPTH_LIMIT: usize = 16;

#[derive(Default)]
pub struct Functions {
    by_name: HashMap<String, Function>,
    /// Those that are being generated. A skeleton has no recursion.
    open: Vec<String>,
}

#[derive(Clone)]
pub struct Function {
    pub body: Rc<Command>,
    pub frame: Rc<Frame>,
    /// For its ordinary uses and for the excused ones, so that these do not speak for those.
    generated: [Option<Generated>; 2],
    is_called: bool,
}

#[derive(Clone)]
struct Generated {
    name: String,
    calls: Vec<usize>,
    size: usize,
    assumed: Vec<Opaque>,
    settings: usize,
}

impl Functions {
    /// Learns the functions of `frame`, since one may call another that is defined below it.
    pub fn collect(&mut self, frame: &Rc<Frame>) {
        tree::walk(&frame.list, &mut |command| match &command.kind {
            Kind::Function { name, body } if !self.has(name) => self.define(name, body, frame),
            _ => {}
        });
    }

    pub fn define(&mut self, name: &str, body: &Rc<Command>, frame: &Rc<Frame>) {
        let function = Function {
            body: body.clone(),
            frame: frame.clone(),
            generated: [None, None],
            is_called: false,
        };
        self.by_name.insert(name.to_owned(), function);
    }

    /// In the order of the text.
    pub fn uncalled(&self) -> Vec<(String, Function)> {
        let mut uncalled = Vec::from_iter(self.by_name.clone());
        uncalled.retain(|(_, function)| !function.is_called);
        uncalled.sort_by_key(|(_, function)| function.body.span.start);
        uncalled
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }

    pub fn get(&self, name: &str) -> Option<&Function> {
        self.by_name.get(name)
    }
}

fn is_all_arguments(word: &Word) -> bool {
    word.sole().is_some_and(|part| part.is_parameter("@") || part.is_parameter("*"))
}

impl Generator {
    /// A simple command that the shell does not have built in.
    pub(super) fn command(
        &mut self,
        command: &Command,
        words: &[Word],
        effects: &str,
        context: Context,
    ) -> String {
        if let Some(PartKind::Parameter(parameter)) = words[0].sole().map(|part| &part.kind)
            && self.variables.is_boolean(&parameter.name)
        {
            return self.boolean(&words[0], context);
        }
        let shown = self.shown(words);
        let Some(first) = shown.first() else { return ":".to_owned() };
        if self.scope.functions.has(&first.text) {
            let arguments = self.arguments(&words[1..], Quoting::AsWritten, context);
            return format!(
                "{}{arguments}",
                self.invoke(&first.text, &shown[1..], context.excused)
            );
        }
        let effects = format!("{effects}{}", self.effects(words, context));
        let text = self.start(command, &shown, &effects, context);
        if first.text == "exec" { format!("{{ trap - EXIT; {text}; exit; }}") } else { text }
    }

    /// `words` with their places in the step, and with the arguments that `"$@"` stands for.
    fn shown(&self, words: &[Word]) -> Vec<script::Word> {
        let mut shown = Vec::new();
        for word in words {
            match &self.scope.arguments {
                Some(arguments) if is_all_arguments(word) => shown.extend_from_slice(arguments),
                _ => shown.push(script::Word {
                    span: self.frame.span(word.span.clone()),
                    ..word.shown(&self.frame.text)
                }),
            }
        }
        shown
    }

    /// The name of the skeleton's function for the text's function `name`.
    fn invoke(&mut self, name: &str, arguments: &[script::Word], excused: bool) -> String {
        let functions = &mut self.scope.functions;
        functions.by_name.entry(name.to_owned()).and_modify(|function| function.is_called = true);
        let function = functions.by_name[name].clone();
        if functions.open.len() == DEPTH_LIMIT || functions.open.iter().any(|open| open == name) {
            self.in_frame(&function.frame, |own| {
                own.leave_out(&function.body.span, "a function that calls itself is not followed")
            });
            return ":".to_owned();
        }
        if let Some(generated) = function.generated[usize::from(excused)].clone() {
            self.size += generated.size;
            self.met.extend(generated.calls);
            self.scope.assumed.extend(generated.assumed);
            self.conditions.settings += generated.settings;
            return generated.name;
        }
        // A wrapper such as `retry make test` has other calls wherever it is used.
        let mut wraps = false;
        function.body.walk(&mut |command| wraps |= self.runs_arguments(command));
        let outer = std::mem::replace(&mut self.scope.arguments, wraps.then(|| arguments.to_vec()));
        self.scope.functions.open.push(name.to_owned());
        let size = self.size;
        let (assumed, settings) = (self.scope.assumed.len(), self.conditions.settings);
        let context = Context { captured: true, in_function: true, excused, ..Context::default() };
        let body = self.in_frame(&function.frame, |own| {
            own.piece(|own| own.redirected(&function.body, context))
        });
        self.scope.functions.open.pop();
        self.scope.arguments = outer;

        let generated = Generated {
            name: self.define(&body.text),
            calls: body.calls,
            size: self.size - size,
            assumed: self.scope.assumed[assumed..].to_vec(),
            settings: self.conditions.settings - settings,
        };
        if let Some(function) = self.scope.functions.by_name.get_mut(name).filter(|_| !wraps) {
            function.generated[usize::from(excused)] = Some(generated.clone());
        }
        generated.name
    }

    /// Whether `command` runs `"$@"`, or passes it to a function that may.
    fn runs_arguments(&self, command: &Command) -> bool {
        let words = command.words();
        let Some(at) = words.iter().position(is_all_arguments) else { return false };
        let shown: Vec<_> = words[..=at]
            .iter()
            .map(|word| script::Word {
                text: word.literal().unwrap_or_default(),
                span: 0..0,
                dynamic: false,
            })
            .collect();
        programs::unwrap(&shown).words.len() == 1 || self.scope.functions.has(&shown[0].text)
    }

    /// What starts the program that `words` name, through whatever wraps it.
    fn start(
        &mut self,
        command: &Command,
        words: &[script::Word],
        effects: &str,
        context: Context,
    ) -> String {
        let unwrapped = programs::unwrap(words);
        let status = unwrapped.status.unwrap_or("own");
        let whole = match unwrapped.words[0].program() {
            "find" => self.find(command, unwrapped.words, context),
            program if CONTAINERS.contains(&program) => {
                let at = unwrapped.words.iter().position(|word| SHELLS.contains(&word.program()));
                let is_detached = |word: &script::Word| ["-d", "--detach"].contains(&&*word.text);
                at.filter(|&at| !unwrapped.words[..at].iter().any(is_detached))
                    .and_then(|at| self.in_container(command, unwrapped.words, at))
            }
            _ => self.nested_shell(command, unwrapped.words, status),
        };
        if let Some(body) = whole {
            return format!("{}{effects}", self.define(&body));
        }
        self.note_handed_on(command, unwrapped.words);
        self.note_unseen_code(command, unwrapped.words);
        let input = match programs::on_empty_input(unwrapped.words) {
            _ if !context.piped => "alone",
            OnEmptyInput::Fails if status == "own" => "fails",
            OnEmptyInput::Counts if status == "own" => "counts",
            OnEmptyInput::Prints => "prints",
            _ => "silent",
        };
        format!("_call {} {input} {status}{effects}", self.add_call(command, unwrapped.words))
    }

    fn add_call(&mut self, command: &Command, words: &[script::Word]) -> usize {
        // In a function, some words may be the arguments of its caller, which stand elsewhere.
        let own = self.frame.span(command.span.clone());
        let is_own = |word: &script::Word| own.contains(&word.span.start);
        let together = words.iter().take_while(|word| {
            is_own(word) == is_own(&words[0]) && word.span.start >= words[0].span.start
        });
        let span = words[0].span.start..together.last().unwrap_or(&words[0]).span.end;
        let number = self.calls.len();
        self.calls.push(Call {
            span,
            words: words.to_vec(),
            purpose: Purpose::Work,
            suspects: Vec::new(),
            may_be_cut_off: false,
            streams: Streams::default(),
            unfollowed: None,
        });
        self.met.push(number);
        number
    }

    /// The body of a function for `bash -c TEXT`. `None` for any other command.
    fn nested_shell(
        &mut self,
        command: &Command,
        words: &[script::Word],
        status: &str,
    ) -> Option<String> {
        let shell = SHELLS.iter().find(|shell| **shell == words[0].program())?;
        let options = Options::read(&Vec::from_iter(words[1..].iter().map(|word| &word.text)));
        let shown = words.get(1 + options.length).filter(|_| options.has_command)?;
        let word =
            command.words().iter().find(|word| self.frame.span(word.span.clone()) == shown.span)?;
        let frame = self.frame_of(word).filter(|_| word.sole().is_none())?;
        self.note_exported(command, shown);
        let skeleton = quote::posix(&self.shell(&frame, self.scope.depth + 1));
        let run = format!("{shell} {} -c {skeleton}", options.flags.join(" "));
        Some(match status {
            "own" => format!("{run} || return"),
            "timeout" => format!("_timed=1 {run} || return"),
            code => format!("{run} || return {code}"),
        })
    }

    /// The body of a function for `docker run IMAGE sh -c TEXT`, whose shell is word `at`.
    fn in_container(
        &mut self,
        command: &Command,
        words: &[script::Word],
        at: usize,
    ) -> Option<String> {
        let inner = self.nested_shell(command, &words[at..], "own")?;
        Some(format!("_call {} alone own || return; {inner}", self.add_call(command, &words[..at])))
    }

    /// The body of a function for `find` with `-exec`. `None` if it has none.
    fn find(
        &mut self,
        command: &Command,
        words: &[script::Word],
        context: Context,
    ) -> Option<String> {
        let is_exec = |word: &script::Word| ["-exec", "-execdir"].contains(&word.text.as_str());
        let mut at = words.iter().position(is_exec)?;
        let mut body =
            format!("_call {} alone own || return; _found=0", self.add_call(command, &words[..at]));
        while at < words.len() {
            let inner = &words[at + 1..];
            let length = inner
                .iter()
                .position(|word| word.text == ";" || word.text == "+")
                .filter(|length| *length > 0)?;
            let (inner, after) = inner.split_at(length);
            let texts: Vec<_> = after.iter().take(6).map(|word| word.text.as_str()).collect();
            let is_checked = texts == [";", "-o", "-exec", "false", "{}", "+"];
            let piece = self
                .piece(|own| own.start(command, inner, "", Context { piped: false, ..context }));
            if is_checked || texts[0] == "+" {
                body += &format!("; {} || _found=1", piece.text);
            } else {
                body += &format!("; {} || :", piece.text);
                self.blame_find(&piece.calls, &words[at].span, &after[0].span, after.len() == 1);
            }
            at += 1 + length + if is_checked { texts.len() } else { 1 };
            at += words[at..].iter().position(is_exec).unwrap_or(words.len());
        }
        Some(body + "; return $_found")
    }
}
