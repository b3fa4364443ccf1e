//! A cure, as a diff against the case that it cures.

use indexmap::{IndexMap, IndexSet};

use super::INDENT;
use crate::matrix::Matrix;
use crate::matrix::case::Case;
use crate::record::case::CaseEntry;
use crate::report::terminal::finding::diff;
use crate::report::terminal::{FAINT, paint};
use crate::script::edit::Edit;
use crate::text::printable;

/// One part of a case, such as a text or a file, before and after. An absent one is empty.
struct Change<'a> {
    name: &'a str,
    old: &'a str,
    new: &'a str,
}

pub fn render(matrix: &Matrix, case: &CaseEntry, cure: &CaseEntry) -> String {
    let find = |id: &str| matrix.cases.iter().find(|case| *case.id == id);
    let cases = find(&case.id).zip(find(&cure.id));
    let mut changes = cases.map(|(case, cure)| texts(matrix, case, cure)).unwrap_or_default();
    // Hook rows have no shells by which to pair their parts, and two cases may have none in common.
    if changes.is_empty() {
        changes = by_name(&parts(case), &parts(cure));
    }
    changes.extend(by_name(&files(case), &files(cure)));

    let mut names: IndexMap<_, IndexSet<_>> = IndexMap::new();
    for Change { name, old, new } in changes.into_iter().filter(|it| it.old != it.new) {
        names.entry((old, new)).or_default().insert(name);
    }
    let mut out = String::new();
    for ((old, new), names) in names {
        let names = Vec::from_iter(names).join(", ");
        out += &format!("  {}\n{}", paint(FAINT, printable(&names)), indented_diff(old, new));
    }
    if let Some((case, cure)) = cases
        && !cure.via.iter().any(|via| case.via.0.contains(via))
    {
        out += &format!("  Run it by another via: {}.\n", printable(&cure.via.0.join(" or ")));
    }
    out
}

/// The texts of each shell that runs both, under the more specific of their two keys.
fn texts<'m>(matrix: &'m Matrix, case: &'m Case, cure: &'m Case) -> Vec<Change<'m>> {
    let mut changes = Vec::new();
    for slot in matrix.cells_anywhere(case) {
        let Some(new) = cure.text_for(slot.shell, slot.os) else { continue };
        let is_key = |name: &&str| {
            [case, cure].iter().flat_map(|case| case.texts()).any(|(key, _)| key == *name)
        };
        let name = [slot.shell.name.as_str(), &slot.shell.dialect].into_iter().find(is_key);
        changes.push(Change { name: name.unwrap_or("all"), old: slot.text, new });
    }
    changes
}

fn parts(entry: &CaseEntry) -> Vec<(&str, &str)> {
    entry.run.iter().map(|(name, text)| (&**name, &**text)).collect()
}

fn files(entry: &CaseEntry) -> Vec<(&str, &str)> {
    entry.files.iter().map(|(name, text)| (&**name, &**text)).collect()
}

/// Pairs the parts that have the same name, in order, as a row may have several handlers.
fn by_name<'a>(old: &[(&'a str, &'a str)], new: &[(&'a str, &'a str)]) -> Vec<Change<'a>> {
    let mut unpaired = new.to_vec();
    let mut changes = Vec::new();
    for &(name, old) in old {
        let index = unpaired.iter().position(|(other, _)| *other == name);
        changes.push(Change { name, old, new: index.map_or("", |at| unpaired.remove(at).1) });
    }
    changes.extend(unpaired.into_iter().map(|(name, new)| Change { name, old: "", new }));
    changes
}

fn indented_diff(old: &str, new: &str) -> String {
    // A cure may only remove a carriage return or add a blank last line, and both must show.
    let is_file = [old, new].iter().all(|text| text.is_empty() || text.ends_with('\n'));
    let visible = |text: &str| {
        let end = if is_file || text.is_empty() { "" } else { "\n" };
        text.replace('\r', "\\r") + end
    };
    let old = visible(old);
    let lines = diff(&old, &[Edit::replace(0..old.len(), visible(new))]);
    lines.lines().map(|line| format!("{INDENT}{line}\n")).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::super::entry;
    use super::*;
    use crate::matrix::source::{Origin, Source};
    use crate::text::without_colour;

    fn shown(matrix: &Matrix, id: &str) -> Option<String> {
        let case = entry(matrix, id)?;
        let cure = entry(matrix, case.cure.as_deref()?)?;
        Some(without_colour(&render(matrix, &case, &cure)).replace(INDENT, "  "))
    }

    fn catalogue() -> Matrix {
        Matrix::from_source(Source::read(Origin::catalogue()).unwrap()).unwrap()
    }

    #[rstest]
    #[case::text_for_one_shell(
        "step-pipes-to-tee",
        "  posix
  1 - exitwith 2 | tee run.log
  1 + set -o pipefail; exitwith 2 | tee run.log
  sh
  1 - exitwith 2 | tee run.log
  1 + bash -o pipefail -c 'exitwith 2 | tee run.log'
"
    )]
    #[case::carriage_return(
        "shebang-with-crlf",
        "  guard.sh\n  1 - #!/bin/sh\\r\n  1 + #!/bin/sh\n"
    )]
    #[case::blank_line("ps-stdin-unfinished-block", "  ps\n  3 + \n")]
    #[case::via("ps-bare-argument", "  Run it by another via: command or file.\n")]
    #[case::hook_row("hook-after-tool-exit-2", "  event\n  1 - PostToolUse\n")]
    fn a_cure_shows_only_what_it_changes(#[case] id: &str, #[case] expected: &str) {
        assert_eq!(shown(&catalogue(), id).unwrap(), expected);
    }

    #[test]
    fn every_cure_of_the_catalogue_shows_a_change() {
        let matrix = catalogue();
        let empty = matrix.ids().filter(|id| shown(&matrix, id).is_some_and(|it| it.is_empty()));
        assert_eq!(empty.collect::<Vec<_>>(), [""; 0]);
    }
}
