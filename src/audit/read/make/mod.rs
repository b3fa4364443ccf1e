//! Makefiles, as GNU make's manual has them. Each line of a recipe is a step, or under `.ONESHELL`
//! each recipe. make itself is never run, as it would run `$(shell)` even under `-n`.

mod branches;
mod conditional;
mod expand;
mod functions;
mod inherit;
mod parse;
mod recipes;
mod settings;
mod syntax;
mod unchecked;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use self::expand::has_operator;
use self::parse::Makefile;
pub use self::unchecked::{after_switches, ignores_errors};
use super::Read;
use super::file::{File, Spot};
use super::step::Step;
use super::walk::Loader;
use crate::error::Result;

/// How often one Makefile is read again with other branches.
const BRANCH_LIMIT: usize = 32;

pub fn read(files: &[Arc<File>], loader: &Loader, read: &mut Read) {
    // A `.mk` file is read by itself only if no Makefile includes it.
    let (parts, wholes): (Vec<_>, Vec<_>) =
        files.iter().partition(|file| file.path.extension().is_some());
    let first = read.steps.len();
    // How many Makefiles hold each file.
    let mut holders = HashMap::<PathBuf, usize>::new();
    for file in wholes.into_iter().chain(parts) {
        if holders.contains_key(&file.path) {
            continue;
        }
        if file
            .text
            .lines()
            .any(|line| line.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("!if")))
        {
            read.skip(Spot::new(file, 0), "nmake runs its recipes in cmd, which is not audited");
            continue;
        }
        let mut makefile = Makefile::new(file, loader, Vec::new());
        let outcome = read_whole(&mut makefile, file, loader, read);
        read.errors.extend(outcome.err());
        for file in &makefile.files {
            *holders.entry(file.path.clone()).or_default() += 1;
        }
        read.files.extend(makefile.files);
    }
    // A setting that two Makefiles read would be proved for only one of them.
    for step in &mut read.steps[first..] {
        step.host_edits.retain(|offer| holders.get(&offer.edit.file.path) == Some(&1));
    }
}

/// Reads `file` as a plain `make` does, and then with each branch that may change a recipe's fate.
fn read_whole(
    makefile: &mut Makefile<'_>,
    file: &Arc<File>,
    loader: &Loader,
    read: &mut Read,
) -> Result<()> {
    let first = read.steps.len();
    makefile.add(file, 0)?;
    recipes::read(makefile, file, "under make", read)?;
    let key = |step: &Step| (step.spot.key(), step.text.to_string());
    let mut seen: HashSet<_> = read.steps[first..].iter().map(key).collect();
    let with_operators: HashSet<_> = read.steps[first..]
        .iter()
        .filter(|step| has_operator(&step.text))
        .map(|step| step.spot.key())
        .collect();
    for (number, choice) in branches::worth_taking(makefile).into_iter().enumerate() {
        let Some(spot) = choice.last().map(|branch| branch.spot.clone()) else { continue };
        if number >= BRANCH_LIMIT {
            read.skip(
                spot,
                format!("this branch is past the limit of {BRANCH_LIMIT} that are tried"),
            );
            continue;
        }
        let about = format!("under make with the branch at {}:{}", spot.file.name, spot.line());
        let (mut other, mut own) = (Makefile::new(file, loader, choice), Read::default());
        other.add(file, 0)?;
        recipes::read(&mut other, file, &about, &mut own)?;
        let is_new = |step: &Step| {
            (has_operator(&step.text) || with_operators.contains(&step.spot.key()))
                && seen.insert(key(step))
        };
        read.steps.extend(own.steps.into_iter().filter(is_new));
        read.unjudged.extend(own.unjudged);
        read.files.extend(other.files);
    }
    Ok(())
}
