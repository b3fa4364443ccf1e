//! Makefiles, as GNU make's manual has them. Each line of a recipe is a step, or under `.ONESHELL`
//! each recipe. make itself is never run, as it would run `$(shell)` even under `-n`.

mod expand;
mod functions;
mod inherit;
mod parse;
mod syntax;

use std::collections::HashSet;
use std::sync::Arc;

use self::expand::{Variable, made};
use self::parse::{Makefile, Rule};
use self::syntax::logical_lines;
use super::Read;
use super::command::{self, Command};
use super::file::{File, FileEdit, Spot};
use super::leg::{Flag, Leg, Start};
use super::step::{Host, HostEdit, Reach, Step};
use super::text::{Bare, Text};
use super::walk::Loader;
use crate::error::Result;
use crate::os::Os;
use crate::script::Language;
use crate::script::edit::Edit;

pub fn read(files: &[Arc<File>], loader: &Loader, read: &mut Read) {
    // A `.mk` file is read by itself only if no Makefile includes it.
    let (parts, wholes): (Vec<_>, Vec<_>) =
        files.iter().partition(|file| file.path.extension().is_some());
    let mut covered = HashSet::new();
    for file in wholes.into_iter().chain(parts) {
        if covered.contains(&file.path) {
            continue;
        }
        if file
            .text
            .lines()
            .any(|line| line.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("!if")))
        {
            read.skip(Spot::new(file, 0), "nmake runs its recipes in cmd, which is not audited");
            continue;
        }
        let mut makefile = Makefile::new(file, loader);
        let outcome = makefile.add(file, 0).and_then(|()| recipes(&mut makefile, file, read));
        read.errors.extend(outcome.err());
        covered.extend(makefile.files.iter().map(|file| file.path.clone()));
        read.files.extend(makefile.files);
    }
}

fn recipes(makefile: &mut Makefile<'_>, file: &Arc<File>, read: &mut Read) -> Result<()> {
    let rules = std::mem::take(&mut makefile.rules);
    let special = |name: &'static str| {
        rules.iter().filter(move |rule| rule.targets.iter().any(|target| target == name))
    };
    let one_shell = special(".ONESHELL").next().is_some();
    let default_flags = if special(".POSIX").next().is_some() { "-ec" } else { "-c" };
    let ignoring = special(".IGNORE").map(|rule| makefile.words(&rule.prerequisites));
    let ignoring = ignoring.collect::<Result<Vec<_>>>()?;
    let written = rules.iter().flat_map(|rule| &rule.lines);
    for (line, _) in written.filter(|(line, _)| line.contains("$(shell ")) {
        read.skip(
            line.spot(0),
            "make ignores the status of `$(shell)`, whose command is not judged",
        );
    }
    let sets = inherit::assignments(makefile, &rules)?;
    let variants = rules.iter().zip(&sets).filter(|(rule, _)| !rule.lines.is_empty());
    let mut seen = HashSet::new();
    for (rule, own) in variants.flat_map(|(rule, sets)| sets.iter().map(move |own| (rule, own))) {
        let place = &rule.lines[0].0;
        let names = own.iter().map(|assignment| &*assignment.name).chain(["@"]);
        let before = names
            .map(|name| (name.to_owned(), makefile.expander.variables.get(name).cloned()))
            .collect();
        own.iter().try_for_each(|assignment| makefile.assign(assignment))?;
        if let [only] = &rule.targets[..]
            && !only.contains('%')
        {
            makefile.expander.variables.insert("@".to_owned(), Variable::Simple(made(only, place)));
        }

        let shell = makefile
            .expander
            .variable("SHELL", place)?
            .map_or("/bin/sh".to_owned(), |shell| shell_line(&shell));
        let flags = makefile
            .expander
            .variable(".SHELLFLAGS", place)?
            .map_or(default_flags.to_owned(), |flags| flags.to_string());
        let start = command::split(&format!("{shell} {flags}"))
            .and_then(|words| Command::parse(&words)?.taking_text());
        let ignored =
            ignoring.iter().any(|named| named.is_empty() || inherit::matches(named, &rule.targets));
        let has_own_shell = own.iter().any(|assignment| assignment.name.contains("SHELL"));
        let flags_ignore = makefile.expander.variable("MAKEFLAGS", place)?.is_some_and(|flags| {
            flags.split_whitespace().any(|flag| ["-i", "--ignore-errors"].contains(&flag))
        });
        for Line { spot, text, dash, windows } in lines(makefile, rule, one_shell)? {
            let start = match &start {
                _ if windows => {
                    Err("only Windows runs it, where make's shell depends on the machine")
                }
                Ok(start) => Ok(start),
                Err(why) => Err(why.as_str()),
            };
            let Ok(start) = start.map_err(|why| read.skip(spot.clone(), why)) else { continue };
            // Most inherited variables leave a line as it is.
            let variant = Variant {
                rule,
                offset: spot.offset,
                text: text.to_string(),
                start: start.clone(),
                dash,
            };
            if !seen.insert(variant) {
                continue;
            }
            let mut step =
                Step::new(Host::Make, spot, text, Leg::new(start.clone(), Os::Linux, "under make"));
            step.names.extend(rule.targets.iter().take(8).cloned());
            step.folder = file.folder().to_owned();
            let excuses = [(dash, "-"), (ignored, ".IGNORE"), (flags_ignore, "MAKEFLAGS")];
            step.tolerated = excuses.into_iter().find(|(holds, _)| *holds).map(|(_, name)| name);
            if !has_own_shell {
                step.host_edits = host_edits(makefile, file, &step, start, &flags);
            }
            read.steps.push(step);
        }
        makefile.expander.restore(before);
        makefile.expander.evaluated.clear();
    }
    Ok(())
}

/// A line of a recipe, as one set of its target's variables makes it.
#[derive(PartialEq, Eq, Hash)]
struct Variant {
    rule: *const Rule,
    offset: usize,
    text: String,
    start: Start,
    dash: bool,
}

/// `SHELL`, with the usual `$(shell which bash)` understood.
fn shell_line(value: &str) -> String {
    let word = |word| {
        if str::starts_with(word, "${") && str::ends_with(word, "_bash}") { "bash" } else { word }
    };
    value.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}

/// What one shell is given.
struct Line {
    spot: Spot,
    text: Text,
    /// It has the prefix `-`.
    dash: bool,
    windows: bool,
}

fn lines(makefile: &mut Makefile<'_>, rule: &Rule, one_shell: bool) -> Result<Vec<Line>> {
    let prefix =
        |text: &str| text.len() - text.trim_start_matches(['@', '-', '+', ' ', '\t']).len();
    let form =
        if one_shell { Bare::WholeRecipe(makefile.prefix) } else { Bare::Recipe(makefile.prefix) };
    let mut lines: Vec<Line> = Vec::new();
    for (written, windows) in rule.lines.iter().filter(|(line, _)| !line.trim().is_empty()) {
        // A prefix before a variable holds for each of its lines.
        let outer = written[..prefix(written)].contains('-');
        for line in logical_lines(&makefile.expander.expand(written)?) {
            let text = line.slice(prefix(&line)..line.len());
            match lines.last_mut() {
                _ if text.is_empty() || (text.starts_with('#') && !one_shell) => {}
                Some(first) if one_shell && first.windows == *windows => {
                    first.text.push_added("\n");
                    first.text.push(&text);
                }
                _ => {
                    let dash = outer || line[..prefix(&line)].contains('-');
                    lines.push(Line { spot: written.spot(0), text, dash, windows: *windows });
                }
            }
        }
    }
    Ok(lines.into_iter().map(|line| Line { text: line.text.written_as(form), ..line }).collect())
}

/// Settings for the whole file: pipefail, and then errexit too.
fn host_edits(
    makefile: &Makefile<'_>,
    file: &Arc<File>,
    step: &Step,
    start: &Start,
    flags: &str,
) -> Vec<HostEdit> {
    if start.language() != Language::Posix
        || !matches!(start.shell, "sh" | "bash")
        || flags.contains('$')
    {
        return Vec::new();
    }
    // `.POSIX:` must stay the first line that is not a comment.
    let is_heading = |line: &&str| line.starts_with('#') || line.starts_with(".POSIX:");
    let top =
        Spot::new(file, file.text.split_inclusive('\n').take_while(is_heading).map(str::len).sum());
    let shell = if start.shell == "sh" { "SHELL := bash\n" } else { "" };
    let choices = [
        ("give every recipe pipefail", &[Flag::Pipefail][..]),
        ("stop every recipe at its first failure", &[Flag::Errexit, Flag::Pipefail][..]),
    ];
    let edit = |(advice, wanted): (&'static str, &[Flag])| {
        let lacking = wanted.iter().filter(|flag| !start.flags.contains(flag));
        let added: Vec<_> = lacking.flat_map(|flag| flag.arguments()).copied().collect();
        let lines = format!("{shell}.SHELLFLAGS := {} {flags}", added.join(" "));
        let (file, edit) = match &makefile.last_setting {
            _ if added.is_empty() || flags.starts_with("--") => return None,
            Some(last) => {
                (&last.file, Edit::insert(last.file.line_end(last.offset), format!("\n{lines}")))
            }
            None => (file, Edit::insert(top.offset, format!("{lines}\n"))),
        };
        let start = Start { shell: "bash", ..start.clone() }.with(wanted.iter().copied());
        let leg =
            Leg::new(start, Os::Linux, "under make").assuming(["make is GNU make 3.82 or later"]);
        Some(HostEdit {
            advice,
            leg,
            text: step.text.clone(),
            edit: FileEdit { file: file.clone(), edit },
            reach: Reach::File,
        })
    };
    choices.into_iter().filter_map(edit).collect()
}
