//! What a library may do for a script. A skeleton has none of the code that its step sources.

use super::Ranking;
use super::role::Role;
use super::table::{RANKS, has, parts};
use crate::audit::read::step::Host;
use crate::finding::Cause;
use crate::script::posix::{self, causes};
use crate::script::{Call, Word};
use crate::text::find_word;

impl Ranking<'_> {
    /// Whether `call` may be a library's function, which may well end the script by itself, or
    /// whether a library sets the option that `cause` lacks.
    pub(super) fn may_be_caught_by_library(&self, cause: &Cause, call: &Call) -> bool {
        let name = &call.words[0];
        let is_bare = !name.dynamic && !name.text.contains(['/', '.']);
        let is_helper = name.text.contains('_') || has(&RANKS.helper_names, &name.text);
        let may_be_function = || is_bare && (is_helper || self.is_defined(&name.text));
        let earlier = self.script.calls.iter().take_while(|other| other.span != call.span);
        let mut libraries = earlier.filter(|other| sources_library(other));
        libraries
            .any(|library| may_be_function() || self.sets_option(library, cause, Role::of(call)))
            || self.script.calls.iter().any(defines_task)
    }

    /// Whether any script of the repository has a function of this name.
    fn is_defined(&self, name: &str) -> bool {
        let mut scripts = self.read.steps.iter().filter(|step| step.host == Host::Script);
        scripts.any(|script| {
            find_word(&script.text, name).any(|at| {
                script.text[..at].ends_with("function ")
                    || script.text[at + name.len()..].trim_start().starts_with("()")
            })
        })
    }

    fn sets_option(&self, library: &Call, cause: &Cause, role: Role) -> bool {
        let words: Vec<_> = library.words.iter().map(|word| &word.text).collect();
        let Some((script, _)) = self.read.called(&words, self.step, self.leg) else {
            // One that is not here, as in a submodule, may well have `set -e`.
            return cause == causes::NO_ERREXIT && role != Role::Main;
        };
        let is_wanted = |word: &Word| match word.text.strip_prefix('-') {
            _ if cause == causes::PIPE => word.text == "pipefail",
            _ if cause != causes::NO_ERREXIT && cause != causes::LOOP => false,
            Some(letters) => letters.contains('e'),
            None => word.text == "errexit",
        };
        let commands = posix::commands(&self.read.steps[script].text).unwrap_or_default();
        commands.iter().any(|words| words[0].text == "set" && words.iter().any(is_wanted))
    }
}

fn sources_library(call: &Call) -> bool {
    let [name, file, ..] = &call.words[..] else { return false };
    [".", "source"].contains(&name.text.as_str())
        && !parts(&file.text).any(|word| has(&RANKS.environments, word))
}

/// With Invoke-Build and psake, the bare words of a script are functions of that module.
fn defines_task(call: &Call) -> bool {
    let has_block = |word: &Word| word.text.ends_with('}');
    call.words[0].text.eq_ignore_ascii_case("task") && call.words.iter().any(has_block)
}
