//! What PowerShell runs in its own process. An error that is thrown there needs no exit code.

use super::Ranking;
use super::role::Role;
use crate::script::{Call, Language};
use crate::text::find_word;

impl Ranking<'_> {
    /// Whether `call` is likely a script block, or a script that throws and never exits.
    pub(super) fn fails_by_throwing(&self, call: &Call, role: Role) -> bool {
        let name = &call.words[0];
        let before = self.step.text.get(call.span.start..name.span.start).unwrap_or_default();
        if self.step.language() != Language::PowerShell || !["", "&", "."].contains(&before.trim())
        {
            return false;
        }
        let words: Vec<_> = call.words.iter().map(|word| &word.text).collect();
        let Some((script, _)) = self.read.called(&words, self.step, self.leg) else {
            let is_variable = name.text.starts_with('$') && !name.text.contains(['/', '\\', '.']);
            return is_variable && role == Role::Unknown;
        };
        let script = &self.read.steps[script];
        let code = script.text.lines().filter(|line| !line.trim_start().starts_with('#'));
        let code = code.collect::<Vec<_>>().join("\n").to_lowercase();
        let has = |word| find_word(&code, word).next().is_some();
        name.text.ends_with(".ps1") && has("throw") && !has("exit")
    }
}
