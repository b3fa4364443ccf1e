//! Losses that could be meant, where the rest of the text shows that they are not.

use super::Ranking;
use crate::finding::Cause;
use crate::script::Call;
use crate::script::posix::causes;
use crate::text::find_word;

/// Through these, a later step can act on a status.
const HANDOVERS: [&str; 3] = ["GITHUB_OUTPUT", "GITHUB_ENV", "task.setvariable"];

impl Ranking<'_> {
    pub(super) fn is_meant_to_fail(&self, cause: &Cause, call: &Call) -> bool {
        let Some(suspect) = call.suspects.iter().find(|suspect| suspect.cause == cause) else {
            return false;
        };
        let (construct, rest) =
            (&self.step.text[suspect.span.clone()], &self.step.text[call.span.end..]);
        if cause == causes::SAVED {
            // It saves the status and has an `exit` for it, and the two never meet.
            let fails = |at: usize| !rest[at + "exit".len()..].trim_start().starts_with('0');
            let before = self.step.text[..suspect.span.start].trim_end_matches(['(', '"']);
            let is_only_tested = construct == "$?" && !before.ends_with('=');
            return !is_only_tested
                && find_word(rest, "exit").any(fails)
                && !HANDOVERS.iter().any(|name| rest.contains(name));
        }
        // Nobody prints the log of a failure that does not matter.
        let has = |word: &&str| find_word(construct, word).next().is_some();
        cause == causes::REPORTED && ["cat", "tail", "logs", "journalctl"].iter().any(has)
    }
}
