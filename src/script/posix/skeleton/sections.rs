//! Tells, from their skeletons, which top-level statements of a text depend on each other.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::script::slice::{Section, Slice, Slices};

/// Each slice repeats the shared text, so past this many bytes in all a step is judged whole.
const SIZE_LIMIT: usize = 64 << 20;

/// A statement that nothing stands around.
pub struct TopStatement {
    pub start: usize,
    pub skeleton: String,
    pub calls: Range<usize>,
    /// It is in the background, or defines a function.
    pub is_shared: bool,
}

/// `definitions` are the skeleton's functions, each of which starts with its name.
pub fn slices(text: &str, statements: Vec<TopStatement>, definitions: &[String]) -> Slices {
    let lines = by_line(text, statements);
    let skeletons: Vec<_> = lines.iter().map(|line| &line.skeleton).chain(definitions).collect();
    let groups = groups(&skeletons);
    let is_shared = |index: usize| match lines.get(index) {
        Some(line) => line.is_shared || ends_text(&line.skeleton) || reaches_out(&line.skeleton),
        None => reaches_out(skeletons[index]),
    };
    let shared: HashSet<_> =
        (0..groups.len()).filter(|&index| is_shared(index)).map(|index| groups[index]).collect();

    let sections = lines.iter().enumerate().map(|(index, line)| Section {
        span: line.start..lines.get(index + 1).map_or(text.len(), |next| next.start),
        calls: line.calls.clone(),
        slice: match groups[index] {
            group if shared.contains(&group) => Slice::Shared,
            group => Slice::Own(group),
        },
        is_quiet: line.skeleton == ":"
            || (line.skeleton.starts_with("set ") && !line.skeleton.contains([';', '&', '|'])),
    });
    let sections: Vec<_> = sections.collect();
    let shared = sections.iter().filter(|section| section.slice == Slice::Shared);
    let each = sections.len() + shared.map(|section| section.span.len()).sum::<usize>();
    if each * sections.len() > SIZE_LIMIT { Slices::default() } else { Slices(sections) }
}

/// Joins the statements of one line, so that each here-document stays with its command.
fn by_line(text: &str, statements: Vec<TopStatement>) -> Vec<TopStatement> {
    let mut lines: Vec<TopStatement> = Vec::new();
    for statement in statements {
        let before = text[..statement.start].trim_end_matches([' ', '\t']);
        let starts_line = before.ends_with('\n') && !before.ends_with("\\\n");
        match lines.last_mut().filter(|_| !starts_line) {
            Some(line) => {
                line.skeleton += &format!("; {}", statement.skeleton);
                line.calls.end = statement.calls.end;
                line.is_shared |= statement.is_shared;
            }
            None => lines.push(statement),
        }
    }
    lines
}

fn words(skeleton: &str) -> impl Iterator<Item = &str> {
    skeleton.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// For each skeleton, the first one to which variables and functions connect it.
fn groups(skeletons: &[&String]) -> Vec<usize> {
    let names = |index: usize| {
        words(skeletons[index]).filter(|word| word.starts_with("_v") || word.starts_with("_f"))
    };
    let mut users = HashMap::<_, Vec<_>>::new();
    for index in 0..skeletons.len() {
        names(index).for_each(|name| users.entry(name).or_default().push(index));
    }
    let mut groups = Vec::from_iter(0..skeletons.len());
    for first in 0..skeletons.len() {
        let mut open = vec![first];
        while let Some(index) = open.pop() {
            for user in names(index).filter_map(|name| users.remove(name)).flatten() {
                groups[user] = first;
                open.push(user);
            }
        }
    }
    groups
}

/// Whether it may change how the shell goes on, or reads what another statement has left.
fn reaches_out(skeleton: &str) -> bool {
    let shared = ["set", "shopt", "trap", "wait", "jobs", "PIPESTATUS", "pipestatus"];
    let words: Vec<_> = words(skeleton).collect();
    // An `exit 1` that no call's failure leads to cannot hide one.
    let may_hide = |(index, word): (usize, &&str)| {
        let code = words.get(index + 1).and_then(|code| code.parse::<u8>().ok());
        *word == "exit" && code.is_none_or(|code| code == 0)
    };
    words.iter().any(|word| shared.contains(word))
        || words.iter().enumerate().any(may_hide)
        || ["$?", "${?", "$!", "${!", " & "].iter().any(|mark| skeleton.contains(mark))
}

/// Whether a top-level statement may be the text's last, whatever else happens.
fn ends_text(skeleton: &str) -> bool {
    let is_plain =
        !skeleton.contains("&&") && !skeleton.contains("||") && !skeleton.contains("if ");
    words(skeleton).any(|word| word == "return" || (is_plain && ["exit", "false"].contains(&word)))
}
