//! Makes a step of each line of a recipe, or under `.ONESHELL` of each recipe.

use std::collections::HashSet;
use std::sync::Arc;

use super::super::Read;
use super::super::command::{self, Command};
use super::super::file::{File, Spot};
use super::super::leg::{Leg, Start};
use super::super::step::{Host, Step};
use super::super::text::{Bare, Text, unset};
use super::expand::{Variable, made};
use super::parse::{Makefile, Rule};
use super::settings::Settings;
use super::syntax::logical_lines;
use super::{inherit, unchecked};
use crate::error::Result;
use crate::os::Os;

/// `file` is the one that make is given, and `about` starts the sentence of each leg.
pub fn read(
    makefile: &mut Makefile<'_>,
    file: &Arc<File>,
    about: &str,
    read: &mut Read,
) -> Result<()> {
    let settings = Settings::of(makefile, file);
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
        read.skip(line.spot(0), unchecked::SHELL);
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
        let flags_ignore = makefile
            .expander
            .variable("MAKEFLAGS", place)?
            .is_some_and(|flags| flags.split_whitespace().any(unchecked::ignores_errors));
        let mut lines = lines(makefile, rule, one_shell)?.into_iter().peekable();
        while let Some(Line { spot, text, dash, windows }) = lines.next() {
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
            unchecked::list_shells(&mut makefile.expander, &spot, &text, read);
            let mut step =
                Step::new(Host::Make, spot, text, Leg::new(start.clone(), Os::Linux, about));
            step.names.extend(rule.targets.iter().take(8).cloned());
            step.folder = file.folder().to_owned();
            let excuses = [(dash, "-"), (ignored, ".IGNORE"), (flags_ignore, "MAKEFLAGS")];
            step.tolerated = excuses.into_iter().find(|(holds, _)| *holds).map(|(_, name)| name);
            if let Some(settings) = &settings {
                step.host_edits = settings.edits(&step, start, &flags);
            }
            let check = lines.peek().filter(|next| unchecked::reads_status(&next.text));
            if let Some(check) =
                check.filter(|next| dash && !next.dash && !ignored && !flags_ignore)
            {
                read.steps.push(unchecked::with_check(&step, &check.text));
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
    let finds_bash = |word: &str| word.split(['_', '}']).any(|part| part == "bash");
    let word = |word| if str::starts_with(word, "${") && finds_bash(word) { "bash" } else { word };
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

/// The length of what make takes off the start of `line`. A variable such as `$(AM_V_at)` or `$(Q)`
/// stands for `@` or a banner, even where its value is not known.
fn prefix(line: &str) -> usize {
    let rest = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
    let unknown = rest.strip_prefix("${").and_then(|name| name.strip_prefix(unset::PREFIX));
    let silences = |(name, _): &(&str, &str)| {
        let name = name.to_lowercase();
        name == "q" || ["am_v_", "am__v_", "quiet", "silent"].iter().any(|it| name.starts_with(it))
    };
    match unknown.and_then(|name| name.split_once('}')).filter(silences) {
        Some((_, rest)) => line.len() - rest.trim_start().len(),
        None => line.len() - rest.len(),
    }
}

fn lines(makefile: &mut Makefile<'_>, rule: &Rule, one_shell: bool) -> Result<Vec<Line>> {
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
