//! The words of a call, and what the step wants of it.

use super::binding::{self};
use super::command::{self, Role};
use super::survey::Survey;
use super::tree::{Kind, Node};
use crate::script::{Call, Purpose, Streams, Suspect, Word};

/// A value that is written near one of these reaches later steps.
const EXPORTS: [&str; 4] = ["github_output", "github_env", "github_path", "##vso[task.setvariable"];

pub fn describe<'t>(survey: &Survey<'t>, command: Node<'t>, suspects: Vec<Suspect>) -> Call {
    let (words, purpose) = (words(survey, command), purpose(survey, command));
    Call {
        span: command.span(),
        words,
        purpose,
        suspects,
        may_be_cut_off: false,
        streams: Streams::default(),
        unfollowed: None,
    }
}

pub fn words<'t>(survey: &Survey<'t>, command: Node<'t>) -> Vec<Word> {
    let started =
        command::started(command).filter(|_| survey.role(command) == Some(&Role::StartProcess));
    let mut words = Vec::new();
    match started {
        Some((program, arguments)) => {
            words.push(program_word(survey, program));
            let list = arguments.iter().flat_map(|arguments| arguments.descendants());
            let items = list.filter(|item| {
                let is_text =
                    matches!(item.kind(), Kind::String | Kind::Expandable | Kind::Variable);
                is_text && item.parent().is_none_or(|above| !above.is(Kind::Expandable))
            });
            words.extend(items.map(word).flat_map(split));
        }
        None => {
            let mut elements = command::elements(command);
            words.extend(elements.next().map(|program| program_word(survey, program)));
            words.extend(elements.map(word));
        }
    }
    unwrapped(words)
}

fn word(node: Node) -> Word {
    let is_text = matches!(node.kind(), Kind::String | Kind::Expandable);
    let text = if is_text { node.detail() } else { node.source() };
    let is_dynamic = |node: Node| matches!(node.kind(), Kind::Variable | Kind::Command);
    let dynamic = !node.is(Kind::String) && node.descendants().any(is_dynamic);
    Word { text: text.to_owned(), span: node.span(), dynamic }
}

/// A variable that is set once, to a path or by `Get-Command`, gives way to the program's name.
fn program_word<'t>(survey: &Survey<'t>, program: Node<'t>) -> Word {
    let value = survey.only_value(program).unwrap_or(program).bare();
    let value =
        if value.is(Kind::Member) { value.first().map_or(value, Node::bare) } else { value };
    let name = match value.kind() {
        Kind::String | Kind::Expandable => Some(value),
        _ if survey.is_cmdlet(value, "get-command") => {
            command::positional(value, &[]).first().copied()
        }
        _ if survey.is_cmdlet(value, "join-path") => command::elements(value).last(),
        _ => None,
    };
    Word { text: word(name.unwrap_or(program)).text, ..word(program) }
}

/// The words of a command line that is given as one string.
fn split(line: Word) -> Vec<Word> {
    let words = line.text.split_whitespace().map(|text| text.trim_matches('"').to_owned());
    words.map(|text| Word { dynamic: text.contains('$'), text, span: line.span.clone() }).collect()
}

fn unwrapped(mut words: Vec<Word>) -> Vec<Word> {
    loop {
        let Some(first) = words.first() else { return words };
        let find = |flags: &[&str]| {
            let is_flag =
                |word: &Word| flags.iter().any(|flag| word.text.eq_ignore_ascii_case(flag));
            words.iter().position(is_flag).map(|at| at + 1)
        };
        let program = command::stem(&first.text);
        let start = match program.as_str() {
            "sudo" | "gsudo" | "call" => {
                words.iter().skip(1).position(|word| !word.text.starts_with('-')).map(|at| at + 1)
            }
            "cmd" => find(&["/c"]),
            "pwsh" | "powershell" => find(&["-file", "-f"]),
            _ => None,
        };
        let Some(start) = start.filter(|&start| start < words.len()) else { return words };
        let mut inner = words.split_off(start);
        if program == "cmd" && inner.len() == 1 {
            inner = split(inner.remove(0));
        }
        if inner.is_empty() {
            return words;
        }
        words = inner;
    }
}

pub fn purpose<'t>(survey: &Survey<'t>, command: Node<'t>) -> Purpose {
    if survey.role(command) == Some(&Role::StartProcess) {
        return Purpose::Work;
    }
    let mut purpose = Purpose::Work;
    let mut inner = command;
    for above in command.ancestors() {
        match above.kind() {
            Kind::Block if above.parent().is_some_and(Node::is_bracket) => {}
            Kind::Block | Kind::NamedBlock => break,
            Kind::Assignment => {
                let is_discarded =
                    above.first().is_some_and(|left| binding::is_variable(left, "null"));
                if is_discarded {
                    return purpose;
                }
                return if is_exported_later(survey, above) {
                    Purpose::Export
                } else {
                    Purpose::Value
                };
            }
            Kind::Cast if binding::has_type(above, &["void"]) => return purpose,
            Kind::Command if purpose != Purpose::Value && prints(survey, above) => {
                purpose = Purpose::Display;
            }
            Kind::Command | Kind::Method => purpose = Purpose::Value,
            Kind::Expandable if is_statement(above) => purpose = Purpose::Display,
            Kind::If | Kind::While | Kind::DoWhile | Kind::DoUntil | Kind::For | Kind::Switch => {
                return Purpose::Value;
            }
            Kind::ForEach | Kind::Return => return Purpose::Value,
            _ => {}
        }
        inner = above;
    }
    if exports(inner) {
        return Purpose::Export;
    }
    // What is printed into a file or a pipe is not only shown.
    let is_kept = inner.children().count() > 1
        || inner.first().is_some_and(|stage| stage.child(Kind::Redirection).is_some());
    if purpose == Purpose::Display && is_kept { Purpose::Value } else { purpose }
}

fn is_statement(expression: Node) -> bool {
    expression.parent().is_some_and(|above| above.is(Kind::Expression))
}

pub fn prints(survey: &Survey, command: Node) -> bool {
    let printers = ["host", "output", "verbose", "debug", "information", "warning"];
    matches!(survey.role(command), Some(Role::Cmdlet(name))
        if name.strip_prefix("write-").is_some_and(|noun| printers.contains(&noun)))
}

fn exports(statement: Node) -> bool {
    let source = statement.source().to_lowercase();
    EXPORTS.iter().any(|export| source.contains(export))
}

fn is_exported_later(survey: &Survey, assignment: Node) -> bool {
    let variables = assignment.first().map(binding::targets).unwrap_or_default();
    let mentions = variables.into_iter().flat_map(|set| survey.mentions(&binding::name(set)));
    let later = mentions.filter(|mention| mention.index > assignment.index).take(20);
    later
        .filter_map(|&mention| mention.statement())
        .any(|statement| statement.is(Kind::Pipeline) && exports(statement))
}
