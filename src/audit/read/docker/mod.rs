//! The `RUN` instructions of a Dockerfile, as <https://docs.docker.com/reference/dockerfile/> has them.

mod expanded;
pub mod instruction;

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::value::RawValue;

use self::expanded::expanded;
use self::instruction::{Instruction, next_instruction};
use super::Read;
use super::command::{self, Command, Mode};
use super::file::{File, FileEdit};
use super::image::Image;
use super::leg::{Flag, Leg, Start, system_named};
use super::step::{Host, HostEdit, Reach, Step};
use super::text::{Bare, Text};
use crate::error::Result;
use crate::os::Os;
use crate::script::Language;
use crate::script::edit::Edit;

/// What a stage has set so far. A stage that starts from another keeps it.
#[derive(Clone, Default)]
struct Stage {
    name: Option<String>,
    image: String,
    shell: Option<Vec<String>>,
    shellopts: Option<String>,
}

pub fn read(file: &Arc<File>, read: &mut Read) -> Result<()> {
    let directives = file.text.lines().map_while(|line| line.strip_prefix('#')?.split_once('='));
    let backtick = { directives }
        .any(|(key, value)| key.trim().eq_ignore_ascii_case("escape") && value.trim() == "`");
    let mut stages: HashMap<String, Stage> = HashMap::new();
    // BuildKit sets this one by itself.
    let mut defaults = HashMap::from([("TARGETOS".to_owned(), "linux".to_owned())]);
    let mut stage = Stage::default();
    let mut at = 0;
    while let Some(instruction) =
        next_instruction(file, &mut at, if backtick { '`' } else { '\\' })?
    {
        let words: Vec<_> = instruction.arguments.split_whitespace().collect();
        let mut settings = words.iter().filter_map(|word| word.split_once('='));
        match &*instruction.keyword {
            "ARG" => defaults
                .extend(settings.map(|(name, value)| {
                    (name.to_owned(), value.trim_matches('"').to_lowercase())
                })),
            "ENV" => {
                if let Some((_, value)) = settings.rfind(|(name, _)| *name == "SHELLOPTS") {
                    stage.shellopts = Some(value.trim_matches(['"', '\'']).to_owned());
                }
            }
            "FROM" => {
                stages.extend(stage.name.clone().map(|name| (name, stage)));
                let written = words.first().copied().unwrap_or_default();
                let image = filled(written, &defaults).to_lowercase();
                stage = stages.get(&image).cloned().unwrap_or(Stage { image, ..Stage::default() });
                stage.name = words.get(2).map(|name| name.to_lowercase());
            }
            "SHELL" => {
                let words = serde_json::from_str(&instruction.arguments);
                stage.shell =
                    Some(words.map_err(|_| {
                        instruction.spot.error("SHELL takes a JSON list of strings")
                    })?);
            }
            "RUN" => {
                let windows = backtick || system_named(&stage.image) == Some(Os::Windows);
                match step(&instruction, &stage, if windows { Os::Windows } else { Os::Linux }) {
                    Ok(step) => read.steps.extend(step),
                    Err(why) => read.skip(instruction.spot, why),
                }
            }
            "COPY" | "ADD" => {
                let is_named = words.last().is_some_and(|target| target.ends_with("sh"));
                for (_, lines, _) in &instruction.documents {
                    if is_named
                        || matches!(Command::shebang(&file.text[lines.clone()]), Some(Ok(_)))
                    {
                        let why = "a script that a here-document writes to a file is not judged";
                        read.skip(instruction.spot.clone(), why);
                    }
                }
            }
            // A `SHELL` line would also reach this, which is not judged.
            "CMD" | "ENTRYPOINT" | "HEALTHCHECK" if depends_on_shell(&instruction.arguments) => {
                let own = read.steps.iter_mut().rev();
                let own = own.take_while(|step| Arc::ptr_eq(&step.spot.file, file));
                own.for_each(|step| step.host_edits.clear());
            }
            _ => {}
        }
    }
    Ok(())
}

/// Whether `command` may do something else under bash with `pipefail`.
fn depends_on_shell(command: &str) -> bool {
    !command.ends_with(']') && command.contains(['|', '\\', '{'])
}

/// `written` with the default of each `ARG` that has one.
fn filled(written: &str, defaults: &HashMap<String, String>) -> String {
    let mut parts = written.split('$');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let end = part.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(part.len());
        let braced = part.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let (name, rest) = braced.unwrap_or(part.split_at(end));
        // No image has a longer name, and many uses of a long default would fill the memory.
        match defaults.get(name).filter(|value| text.len() + value.len() < 1024) {
            Some(value) => text.extend([value, rest]),
            None => text.extend(["$", part]),
        }
    }
    text
}

/// `None` for a program that is started with no shell.
fn step(run: &Instruction, stage: &Stage, os: Os) -> Result<Option<Step>, String> {
    let file = &run.spot.file;
    let (text, start, of_stage) = match own_shell(run)? {
        Some((text, start)) => (text, start, false),
        None if serde_json::from_str::<Vec<String>>(&run.arguments).is_ok() => return Ok(None),
        None => {
            let default = if os == Os::Windows { ["cmd", "/C"] } else { ["/bin/sh", "-c"] };
            let words = stage.shell.clone().unwrap_or_else(|| default.map(str::to_owned).to_vec());
            (shell_text(run), Command::parse(&words)?.taking_text()?, true)
        }
    };
    let start = start.with_shellopts(stage.shellopts.as_deref());
    let assumed = (of_stage && stage.shell.is_none()).then_some("the base image sets no SHELL");
    let leg = Leg::new(start.clone(), os, "in docker build").assuming(assumed);
    let mut step = Step::new(Host::Docker, run.spot.clone(), text, leg);
    step.names.extend(stage.name.clone());
    step.folder = file.folder().to_owned();
    step.image = Image::named(&stage.image);
    if of_stage && start.language() == Language::Posix && !start.flags.contains(&Flag::Pipefail) {
        step.host_edits.extend(with_pipefail(&step, stage, start));
    }
    Ok(Some(step))
}

/// The text that the stage's shell gets.
fn shell_text(run: &Instruction) -> Text {
    let file = &run.spot.file;
    match &run.documents[..] {
        [] => run.arguments.clone(),
        [(only, lines, _)] if only.span.len() == run.arguments.len() => {
            Text::bare(file, lines.clone(), Bare::Lines)
        }
        [(_, first, _), ..] => {
            let end = run.documents.last().map_or(first.end, |(.., end)| *end);
            let mut text = run.arguments.clone();
            text.push(&Text::bare(file, first.start - 1..end, Bare::Lines).locked());
            text
        }
    }
}

/// A text for which the instruction itself names the shell: in a JSON list, by the `#!` line of a
/// here-document, or as the one program that reads a here-document.
fn own_shell(run: &Instruction) -> Result<Option<(Text, Start)>, String> {
    let file = &run.spot.file;
    if let Ok(raw) = serde_json::from_str::<Vec<&RawValue>>(&run.arguments) {
        let words: Vec<String> = serde_json::from_str(&run.arguments).unwrap_or_default();
        let Ok(command) = Command::parse(&words) else { return Ok(None) };
        let (Mode::Command, Some(value)) = (command.mode, command.rest.first()) else {
            return Ok(None);
        };
        let raw = raw[words.len() - command.rest.len()].get();
        let start = run.arguments.spot(raw.as_ptr().addr() - run.arguments.as_ptr().addr()).offset;
        if !file.text[start..].starts_with(raw) {
            return Err("a JSON string that is continued on another line is not read".to_owned());
        }
        return Ok(Some((Text::json(file, start, value.clone()), command.start("command"))));
    }
    let [(document, lines, _)] = &run.documents[..] else { return Ok(None) };
    let text = Text::bare(file, lines.clone(), Bare::Lines);
    let others = format!(
        "{} {}",
        &run.arguments[..document.span.start],
        &run.arguments[document.span.end..]
    );
    if others.trim().is_empty() {
        let command = Command::shebang(text.trim_start_matches('\t')).transpose()?;
        return Ok(command.map(|command| (text, command.start("file"))));
    }
    let command = command::split(&others).and_then(|words| Command::parse(&words)).ok();
    let reads_it = command.filter(|command| command.rest.is_empty() && command.mode == Mode::File);
    let is_quoted = run.arguments[document.span.clone()].contains(['\'', '"', '\\']);
    let text = match is_quoted {
        true => Some(text),
        false => expanded(&Text::bare(file, lines.clone(), Bare::Expanded)),
    };
    Ok(text.zip(reads_it.map(|command| command.start("stdin"))))
}

/// A `SHELL` line before the step. Alpine has no bash, but its ash has the option.
fn with_pipefail(step: &Step, stage: &Stage, start: Start) -> Option<HostEdit> {
    let (path, shell) = match start.shell {
        "sh" if step.image == Image::Busybox => ("/bin/ash", "sh"),
        "sh" if step.image == Image::WithBash => ("/bin/bash", "bash"),
        "bash" => {
            (stage.shell.as_ref()?.first().filter(|path| path.ends_with("bash"))?.as_str(), "bash")
        }
        _ => return None,
    };
    let file = &step.spot.file;
    if !file.text[step.spot.offset..].starts_with(['R', 'r']) {
        return None;
    }
    let start = Start { shell, ..start }.with([Flag::Pipefail]);
    // A login shell, for one, must stay one.
    let own = stage.shell.iter().flatten().skip(1).map(String::as_str);
    let own: Vec<_> = if stage.shell.is_some() { own.collect() } else { vec!["-c"] };
    let long = own.iter().take_while(|word| word.starts_with("--")).count();
    let words = [&[path], &own[..long], &["-o", "pipefail"], &own[long..]].concat();
    let words: Vec<_> =
        words.into_iter().map(|word| serde_json::Value::from(word).to_string()).collect();
    // The comments above an instruction are its own.
    let mut at = file.line_start(step.spot.offset);
    while at > 0 && file.text[file.line_start(at - 1)..at].trim_start().starts_with('#') {
        at = file.line_start(at - 1);
    }
    Some(HostEdit {
        advice: "give the stage a shell with pipefail",
        leg: Leg::new(start, step.legs[0].os, "in docker build").able_to_run(&step.text),
        text: step.text.clone(),
        edit: FileEdit {
            file: file.clone(),
            edit: Edit::insert(at, format!("SHELL [{}]\n", words.join(", "))),
        },
        reach: Reach::Later,
    })
}
