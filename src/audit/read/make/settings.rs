//! The host edit that gives a whole Makefile `pipefail`, and where it is safe.

use std::path::PathBuf;
use std::sync::Arc;

use super::super::file::{File, FileEdit, Spot};
use super::super::leg::{Flag, Leg, Start};
use super::super::step::{HostEdit, Reach, Step};
use super::parse::Makefile;
use crate::os::Os;
use crate::script::Language;
use crate::script::edit::Edit;

/// Where new settings go, and whose recipes they change.
pub struct Settings {
    top: Arc<File>,
    /// The last line that sets `SHELL` or `.SHELLFLAGS`.
    last: Option<Spot>,
    files: Arc<[PathBuf]>,
}

impl Settings {
    /// `None` if they could reach a recipe that was not read, or a shell that they do not suit.
    pub fn of(makefile: &Makefile<'_>, top: &Arc<File>) -> Option<Self> {
        // Whatever includes a part may lie outside what was read.
        let is_part = top.path.extension().is_some();
        let has_other_shell = makefile.specific.iter().any(|(_, own)| own.sets_shell());
        // The settings also reach `$(shell)` and `!=`, which are not proved.
        let would_change = |line: &str| {
            let command = line.split_once("$(shell ").or(line.split_once("!= "));
            !line.starts_with('\t') && command.is_some_and(|(_, text)| text.contains([';', '\\']))
        };
        let has_values = makefile.files.iter().any(|file| file.text.lines().any(would_change));
        (!is_part && !has_other_shell && !has_values && !makefile.may_vary).then(|| Self {
            top: top.clone(),
            last: makefile.last_setting.clone(),
            files: makefile.files.iter().map(|file| file.path.clone()).collect(),
        })
    }

    /// pipefail, and then errexit too.
    pub fn edits(&self, step: &Step, start: &Start, flags: &str) -> Vec<HostEdit> {
        let file = &self.top;
        if start.language() != Language::Posix
            || !matches!(start.shell, "sh" | "bash")
            || flags.contains('$')
        {
            return Vec::new();
        }
        // `.POSIX:` must stay the first line that is not a comment.
        let is_heading = |line: &&str| line.starts_with('#') || line.starts_with(".POSIX:");
        let top = Spot::new(
            file,
            file.text.split_inclusive('\n').take_while(is_heading).map(str::len).sum(),
        );
        let shell = if start.shell == "sh" { "SHELL := bash\n" } else { "" };
        let choices = [
            ("give every recipe pipefail", &[Flag::Pipefail][..]),
            ("stop every recipe at its first failure", &[Flag::Errexit, Flag::Pipefail][..]),
        ];
        let edit = |(advice, wanted): (&'static str, &[Flag])| {
            let lacking = wanted.iter().filter(|flag| !start.flags.contains(flag));
            let added: Vec<_> = lacking.flat_map(|flag| flag.arguments()).copied().collect();
            let lines = format!("{shell}.SHELLFLAGS := {} {flags}", added.join(" "));
            let (file, edit) = match &self.last {
                _ if added.is_empty() || flags.starts_with("--") => return None,
                Some(last) => (
                    &last.file,
                    Edit::insert(last.file.line_end(last.offset), format!("\n{lines}")),
                ),
                None => (file, Edit::insert(top.offset, format!("{lines}\n"))),
            };
            let start = Start { shell: "bash", ..start.clone() }.with(wanted.iter().copied());
            let leg = Leg::new(start, Os::Linux, "under make")
                .assuming(["make is GNU make 3.82 or later"]);
            Some(HostEdit {
                advice,
                leg,
                text: step.text.clone(),
                edit: FileEdit { file: file.clone(), edit },
                reach: Reach::Files(self.files.clone()),
            })
        };
        choices.into_iter().filter_map(edit).collect()
    }
}
