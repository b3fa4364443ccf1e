//! `--fix`: writes proved edits into the files.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use super::rank::Level;
use super::report::Loss;
use crate::error::{Error, Result};
use crate::save::{self, Lock};
use crate::script::edit::{self, Edit};

/// Applies the fixes that were proved apart from each other, and gives the losses that they cure.
///
/// Two fixes of one step were not proved together, so the second waits for the next audit.
pub fn apply(losses: &[Loss]) -> Result<Vec<Loss>> {
    let mut by_file = BTreeMap::<_, (_, Vec<Edit>)>::new();
    let mut steps = HashSet::new();
    let mut relaunched = HashSet::new();
    let mut cured = Vec::new();
    let mut losses: Vec<_> = losses.iter().filter(|loss| loss.level > Level::Note).collect();
    losses.sort_by_key(|loss| loss.fix.as_ref().is_none_or(|fix| fix.relaunches.is_empty()));
    for loss in losses {
        let Some(fix) = &loss.fix else { continue };
        let fits = fix.edits.iter().all(|new| {
            let old = by_file.get(&new.file.path).into_iter().flat_map(|(_, edits)| edits);
            !old.clone().any(|old| *old == new.edit)
                && edit::apply(&new.file.text, old.chain([&new.edit])).is_some()
        });
        if !fits || relaunched.contains(&loss.step.file.path) || !steps.insert(loss.step.key()) {
            continue;
        }
        relaunched.extend(&fix.relaunches);
        for new in &fix.edits {
            by_file
                .entry(&new.file.path)
                .or_insert((&new.file, Vec::new()))
                .1
                .push(new.edit.clone());
        }
        cured.push(loss.clone());
    }

    let _lock = Lock::for_files(by_file.keys().map(|path| path.as_path()))?;
    let mut files = Vec::new();
    for (path, (file, edits)) in by_file {
        let saved = fs::read(path).map_err(|cause| Error::io("read", path, cause))?;
        if saved != file.edited([])? {
            return Err(
                Error::new(format!("{} changed during the audit", file.name)).help("run it again")
            );
        }
        files.push((path.clone(), file.edited(&edits)?));
    }
    save::all(&files)?;
    Ok(cured)
}
