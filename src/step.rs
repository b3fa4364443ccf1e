//! A [`Step`]: a text that some host runs, and the way in which that host starts it.
//!
//! A cell's text, the argument of `try`, a hook's command and a CI step are all steps to the
//! engine. A step does not know where it was written: its spans are bytes of its own text.

use crate::error::Result;
use crate::launch::invocation::Invocation;
use crate::matrix::shell::Shell;
use crate::matrix::template::Values;
use crate::matrix::via::Launch;
use crate::os::Os;
use crate::script::Language;

#[derive(Clone)]
pub struct Step<'a> {
    pub text: String,
    pub shell: &'a Shell,
    /// Where the shell's build is.
    pub path: &'a str,
    pub launch: &'a Launch,
}

impl Step<'_> {
    pub fn language(&self) -> Option<Language> {
        Language::of(&self.shell.dialect)
    }

    /// Whether make runs it, one line at a time.
    pub fn is_recipe(&self) -> bool {
        self.launch.templates().any(|template| template.text.contains("|recipe"))
    }

    /// The same launch with another text.
    pub fn with_text(&self, text: String) -> Self {
        Self { text, shell: self.shell, path: self.path, launch: self.launch }
    }

    /// How the host would start `text` in place of the step's own.
    pub fn invocation(&self, text: &str) -> Result<Invocation> {
        let args = self.shell.args_on(Os::CURRENT);
        Invocation::new(self.launch, Values { shell: self.path, args, text })
    }
}
