//! The files that a step writes and reads back. A skeleton has none, so it cannot follow a status
//! through one, and must say so.

use std::collections::BTreeSet;

use super::{Context, Generator};
use crate::script::posix::tree::{Command, Kind, Pipeline, Redirect, Word};
use crate::script::{Purpose, programs};

const KEPT: &str = "its status is kept in a file, which is not followed";

/// Commands whose verdict or output can rest on a file.
const READERS: [&str; 13] =
    ["[", "test", "grep", "egrep", "wc", "ls", "find", "sort", "awk", "cmp", "diff", ".", "source"];
/// These only show a file, unless their output is read.
const PRINTERS: [&str; 3] = ["cat", "head", "tail"];
/// A call is told of this many later stages of its pipeline, and of this many files.
const STREAM_LIMIT: usize = 4;
/// A word is compared with this many of the latest marks.
const MARK_LIMIT: usize = 256;

#[derive(Default)]
pub struct Files {
    marks: Vec<Mark>,
    /// What a trap reads, which it does after every write.
    read_last: Vec<String>,
    pub is_in_trap: bool,
    /// The calls whose status the text reads, or sets a variable by.
    pub status_read: BTreeSet<usize>,
}

/// A file that the shell itself writes, perhaps to remember a status.
struct Mark {
    file: String,
    /// Where it is written, in the step.
    at: usize,
    /// The calls that decide whether it is written.
    deciders: Vec<usize>,
    /// How many calls come before it, if what is written may rest on a status that was read.
    calls_before: usize,
    is_read: bool,
}

impl Generator {
    /// Called for each command that has been generated, with the calls within it.
    pub(super) fn follow_files(&mut self, command: &Command, calls: &[usize], context: Context) {
        self.note_streams(command, calls);
        let name = command.name().unwrap_or_default();
        let inputs = command.redirects.iter().filter_map(|redirect| match redirect {
            Redirect::Input(file) => Some(file),
            _ => None,
        });
        let is_reader =
            READERS.contains(&&*name) || (PRINTERS.contains(&&*name) && context.captured);
        let operands = match &command.kind {
            Kind::Test(words) => words,
            _ if is_reader => &command.words()[1..],
            _ => &[],
        };
        if self.read_files(inputs.chain(operands)) && name == "cat" {
            // It gives a status back, and is no source of a value.
            self.repurpose(calls, Purpose::Work, Purpose::Display);
        }
        match &command.kind {
            Kind::Group(_) | Kind::Subshell(_) => self.note_marks_within(command, calls),
            Kind::Simple { .. } if name == "touch" => {
                self.mark(command, self.texts(&command.words()[1..]));
            }
            Kind::Simple { .. } if ["", ":", "echo", "printf"].contains(&&*name) => {
                self.mark(command, self.outputs(command));
            }
            _ => {}
        }
    }

    /// Whether any of `words` may name a file that the shell has written.
    pub(super) fn read_files<'w>(&mut self, words: impl IntoIterator<Item = &'w Word>) -> bool {
        let read = self.texts(words);
        if read.is_empty() {
            return false;
        }
        let mut is_marked = false;
        for mark in self.files.marks.iter_mut().rev().take(MARK_LIMIT) {
            let is_read = read.iter().any(|word| may_name(word, &mark.file));
            mark.is_read |= is_read;
            is_marked |= is_read && mark.calls_before > 0;
        }
        if self.files.is_in_trap {
            self.files.read_last.extend(read);
        }
        is_marked
    }

    /// Called when the whole text has been generated.
    pub(super) fn note_kept_statuses(&mut self) {
        let read = || self.files.marks.iter().filter(|mark| mark.is_read);
        let end = read().map(|mark| mark.calls_before).max().unwrap_or(0);
        for &call in
            read().flat_map(|mark| &mark.deciders).chain(self.files.status_read.range(..end))
        {
            self.calls[call].unfollowed = Some(KEPT);
        }
    }

    fn mark(&mut self, command: &Command, files: Vec<String>) {
        let has_status = command.words().iter().flat_map(|word| &word.parts).any(|part| {
            let is_number = part.literal().is_none() && self.is_numeric(std::slice::from_ref(part));
            is_number || part.is_parameter("PIPESTATUS")
        });
        let is_conditional = !self.conditions.enclosing.is_empty();
        if !has_status
            && !is_conditional
            && !command.words().first().is_some_and(|it| it.is("touch"))
        {
            return;
        }
        for file in files {
            self.files.marks.push(Mark {
                at: self.frame.span(command.span.clone()).start,
                deciders: self.deciding_calls(),
                calls_before: if has_status || is_conditional { self.calls.len() } else { 0 },
                is_read: self.files.read_last.iter().any(|word| may_name(word, &file)),
                file,
            });
        }
    }

    /// Under `set -e`, only a success gets to the end of `{ work; touch done; }`.
    fn note_marks_within(&mut self, group: &Command, calls: &[usize]) {
        let span = self.frame.span(group.span.clone());
        let within = self.files.marks.iter_mut().rev().take_while(|mark| span.contains(&mark.at));
        for mark in within.filter(|mark| mark.calls_before == 0) {
            mark.deciders
                .extend(calls.iter().filter(|&&call| self.calls[call].span.start < mark.at));
        }
    }

    fn note_streams(&mut self, command: &Command, calls: &[usize]) {
        let is_null = |file: &Word| file.is("/dev/null");
        let hides_errors = match &command.redirects[..] {
            [.., Redirect::Output(file), Redirect::Merge] => is_null(file),
            all => all.iter().any(|to| matches!(to, Redirect::Other(file) if is_null(file))),
        };
        let span = self.frame.span(command.span.clone());
        for &call in calls.iter().filter(|_| hides_errors) {
            let call = &mut self.calls[call];
            // A function's calls are also those of its other uses.
            call.streams.hides_errors |= span.contains(&call.span.start);
        }
        self.send_to(calls, &self.outputs(command));
    }

    /// Tells the calls of each stage of `pipeline` where their output goes.
    pub(super) fn note_readers(&mut self, pipeline: &Pipeline, calls: &[&[usize]]) {
        for (index, own) in calls.iter().enumerate() {
            for stage in pipeline.stages.iter().skip(index + 1).take(STREAM_LIMIT) {
                let words = match &stage.kind {
                    Kind::While { condition, .. } => condition[0].pipelines[0].stages[0].words(),
                    _ => stage.words(),
                };
                let mut files = self.outputs(stage);
                let words = Vec::from_iter(words.iter().map(|word| word.shown(&self.frame.text)));
                let words = programs::unwrap(&words).words;
                let Some(program) = words.first() else { continue };
                if program.program() == "tee" {
                    files.extend(words.last().map(|word| word.text.clone()));
                }
                self.send_to(own, &files);
                for &call in *own {
                    let readers = &mut self.calls[call].streams.readers;
                    readers.extend((readers.len() < STREAM_LIMIT).then(|| words.to_vec()));
                }
            }
        }
    }

    fn send_to(&mut self, calls: &[usize], files: &[String]) {
        for &call in calls {
            let own = &mut self.calls[call].streams.files;
            own.extend(files.iter().take(STREAM_LIMIT.saturating_sub(own.len())).cloned());
        }
    }

    /// The files to which `command` redirects its output or its errors.
    fn outputs(&self, command: &Command) -> Vec<String> {
        let mut files =
            self.texts(command.redirects.iter().filter_map(|redirect| match redirect {
                Redirect::Output(file) | Redirect::Other(file) => Some(file),
                _ => None,
            }));
        files.retain(|file| file.parse::<u8>().is_err() && !file.starts_with("/dev/"));
        files
    }

    pub(super) fn texts<'w>(&self, words: impl IntoIterator<Item = &'w Word>) -> Vec<String> {
        let texts = words.into_iter().map(|word| word.shown(&self.frame.text).text);
        texts.filter(|text| !text.starts_with('-')).collect()
    }
}

/// Whether `word` may name `file`, or its folder, however each is spelt.
fn may_name(word: &str, file: &str) -> bool {
    fn last(path: &str) -> &str {
        path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
    }
    fn pieces(path: &str) -> impl Iterator<Item = &str> {
        path.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|piece| !piece.is_empty())
    }
    let is_same = |path: &str| pieces(last(word)).eq(pieces(last(path)));
    let is_open = word.contains(['*', '?']) || last(file).contains('$');
    let shares_piece = || pieces(word).any(|piece| pieces(file).any(|own| own == piece));
    pieces(word).next().is_some()
        && (is_same(file)
            || file.rsplit_once('/').is_some_and(|(folder, _)| is_same(folder))
            || (is_open && shares_piece()))
}
