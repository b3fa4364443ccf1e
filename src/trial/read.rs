//! Reads steps into scripts. PowerShell's are parsed by PowerShell, many in one start.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexSet;

use super::memo::Memo;
use super::{Errand, Lab};
use crate::error::{Error, Result};
use crate::launch::invocation::Invocation;
use crate::os::Os;
use crate::outcome::Outcome;
use crate::process::DEFAULT_TIMEOUT;
use crate::script::{Goal, Language, Script, SyntaxError, posix, powershell};
use crate::step::Step;

/// The longest text that is read.
const SIZE_LIMIT: usize = 1 << 20;

/// A longer POSIX text is not kept for good, since every edit of it would stay in memory.
const KEPT_LIMIT: usize = 2048;
/// Of those up to this length, so many are kept. A proof comes back to its texts soon.
const RECENT_LIMIT: usize = 16 << 10;
const RECENT_COUNT: usize = 48;

/// Why a step has no script.
#[derive(Clone, Debug)]
pub enum Unread {
    /// Its dialect has no parser.
    Dialect(String),
    Syntax(SyntaxError),
    /// A failure of exitproof's own.
    Failed(Error),
}

type Read = Result<Arc<Script>, Unread>;

/// The shell's path, the text and the goal.
type Key = (String, String, Goal);

pub(super) type Scripts = Memo<Key, Read>;
/// The keys of the long texts among them, with the oldest first.
pub(super) type Recent = Mutex<IndexSet<Key>>;

impl Lab<'_> {
    pub fn read(&self, step: &Step<'_>, goal: Goal) -> Read {
        if step.text.len() > SIZE_LIMIT {
            let message = format!("it is longer than the limit of {} MiB", SIZE_LIMIT >> 20);
            return Err(Unread::Syntax(SyntaxError { offset: 0, message }));
        }
        let posix = |read: fn(&str, Goal) -> _| {
            let script: Result<Script, _> = read(&step.text, goal);
            script.map(Arc::new).map_err(Unread::Syntax)
        };
        let key = || (step.path.to_owned(), step.text.clone(), goal);
        match step.language() {
            None => Err(Unread::Dialect(step.shell.dialect.clone())),
            Some(Language::Posix) if step.is_recipe() => posix(posix::recipe),
            Some(Language::Posix) if step.text.len() > RECENT_LIMIT => posix(posix::script),
            Some(Language::Posix) => {
                let script = self.scripts.get(&key(), || posix(posix::script));
                if step.text.len() > KEPT_LIMIT {
                    self.keep_briefly(key());
                }
                script
            }
            Some(Language::PowerShell) => {
                self.scripts.get(&key(), || self.parse(step, &[&step.text], goal).remove(0))
            }
        }
    }

    fn keep_briefly(&self, key: Key) {
        let mut recent = self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        recent.shift_remove(&key);
        recent.insert(key);
        if recent.len() > RECENT_COUNT
            && let Some(oldest) = recent.shift_remove_index(0)
        {
            self.scripts.forget(&oldest);
        }
    }

    /// Has the PowerShell of `step` parse `texts` in one start, so that reading them needs none.
    pub fn read_ahead(&self, step: &Step<'_>, texts: impl Iterator<Item = String>, goal: Goal) {
        if step.language() != Some(Language::PowerShell) {
            return;
        }
        let key = |text: &str| (step.path.to_owned(), text.to_owned(), goal);
        let new: IndexSet<_> = texts
            .filter(|text| text.len() <= SIZE_LIMIT && !self.scripts.has(&key(text)))
            .collect();
        let new: Vec<_> = new.iter().map(String::as_str).collect();
        if !new.is_empty() {
            for (text, script) in new.iter().zip(self.parse(step, &new, goal)) {
                let _ = self.scripts.get(&key(text), || script);
            }
        }
    }

    fn parse(&self, step: &Step<'_>, texts: &[&str], goal: Goal) -> Vec<Read> {
        match self.answer(step, texts).and_then(|answer| powershell::scripts(texts, &answer, goal))
        {
            Ok(scripts) => scripts
                .into_iter()
                .map(|script| script.map(Arc::new).map_err(Unread::Syntax))
                .collect(),
            Err(error) => vec![Err(Unread::Failed(error)); texts.len()],
        }
    }

    fn answer(&self, step: &Step<'_>, texts: &[&str]) -> Result<String> {
        let mut args = step.shell.args_on(Os::CURRENT).to_vec();
        args.extend(["-File", "./parse.ps1"].map(String::from));
        let files = [
            ("parse.ps1".to_owned(), powershell::PARSER.to_owned()),
            ("request.json".to_owned(), powershell::request(texts)),
        ];
        let invocation = &Invocation::direct(step.path.to_owned(), args);
        let errand =
            Errand { invocation, files: &files, env: BTreeMap::new(), timeout: DEFAULT_TIMEOUT };
        let (finished, answer) = errand.run(self.scratch, "answer.json")?;
        if finished.outcome != Outcome::SUCCESS {
            let (ending, said) = (finished.outcome.phrase(), finished.stderr.excerpt());
            return Err(Error::new(format!("PowerShell's parser {ending}: {said}")));
        }
        Ok(answer)
    }
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dialect(dialect) => write!(f, "exitproof has no parser for {dialect}"),
            Self::Syntax(error) => write!(f, "the text does not parse: {}", error.message),
            Self::Failed(error) => error.fmt(f),
        }
    }
}
