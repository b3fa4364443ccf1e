//! Merges and checks the shells and vias of every file.

use super::{Checker, Defaults, paths};
use crate::error::Result;
use crate::matrix::shell::Shell;
use crate::matrix::source::Origin;
use crate::matrix::template::{Hole, Template};
use crate::matrix::via::{Launch, Via};
use crate::matrix::{Document, Matrix};

pub fn merge(matrix: &mut Matrix, documents: &mut [Document], order: &[usize]) -> Result<()> {
    for &file in order {
        for mut shell in std::mem::take(&mut documents[file].shell) {
            Checker::new(matrix, file, &Defaults::default()).shell(&shell)?;
            shell.is_users_own = matches!(matrix.files[file].source.origin, Origin::Disk(_));
            match matrix.shells.iter_mut().find(|known| *known.name == *shell.name) {
                Some(known) => *known = shell,
                None => matrix.shells.push(shell),
            }
        }
    }
    for &file in order {
        for mut via in std::mem::take(&mut documents[file].via) {
            Checker::new(matrix, file, &Defaults::default()).via(&mut via)?;
            match matrix.vias.iter_mut().find(|known| *known.name == *via.name) {
                Some(known) => known.launch.append(&mut via.launch),
                None => matrix.vias.push(via),
            }
        }
    }
    Ok(())
}

/// The file that alone holds the text, if the shell would start with no script and so exit 0.
///
/// Another program, such as make, may find its file without being told.
fn unread_script(launch: &Launch) -> Option<&str> {
    let is_bare = |word: &Template| {
        word.is(Hole::Shell) || word.is(Hole::Args) || word.literal().is_some_and(is_flag)
    };
    let has_no_script =
        launch.argv.iter().all(is_bare) && launch.raw.is_none() && launch.stdin.is_none();
    let (name, _) = launch.files.iter().find(|(_, content)| content.has(Hole::Text))?;
    has_no_script.then_some(name)
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-') && !word.contains(['=', '.'])
}

impl Checker<'_> {
    fn shell(&self, shell: &Shell) -> Result<()> {
        self.name(&shell.name, shell.name.offset)?;
        if !shell.version.contains("{code}") {
            let message = "`version` must exit with {code}, to show that the shell is real";
            return self.refuse(message, shell.version.offset);
        }
        let mut paths =
            shell.programs.iter().chain(&shell.windows.paths).chain(&shell.windows.avoid);
        paths
            .try_for_each(|path| paths::typed_path(path))
            .map_err(|e| self.source.blame(e, shell.name.offset))
    }

    fn via(&self, via: &mut Via) -> Result<()> {
        self.name(&via.name, via.name.offset)?;
        for launch in &mut via.launch {
            self.shells(&mut launch.shell)?;
            self.dialects(&mut launch.dialect)?;
            self.inside_cell(launch.files.keys(), launch.offset)?;
            if !launch.templates().any(|template| template.has(Hole::Text)) {
                return self.refuse("this launch never passes {text} on", launch.offset);
            }
            if let Some(name) = unread_script(launch) {
                let message = format!(
                    "this launch writes {{text}} to {name}, but never gives it to the shell"
                );
                return self.refuse(message, launch.offset);
            }
        }
        Ok(())
    }

    /// These names become parts of file names, test names and options.
    fn name(&self, name: &str, offset: usize) -> Result<()> {
        let plain = |c: char| c.is_alphanumeric() || "-_.+".contains(c);
        if name.starts_with(char::is_alphanumeric) && name.chars().all(plain) {
            return Ok(());
        }
        self.refuse(format!("the name `{name}` may hold only letters, digits and - _ . +"), offset)
    }
}
