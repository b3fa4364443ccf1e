//! Tests that the catalogue's cures are safe to copy.
//!
//! A cure's own cells show one situation. Here each of its programs in turn succeeds, fails and is
//! missing, on the real shell. Only the catalogue's own texts run, so they need no skeleton.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regress::Regex;
use rstest::rstest;

use crate::matrix::Matrix;
use crate::matrix::case::Case;
use crate::matrix::de::{List, ShortOrFull};
use crate::matrix::hook::HookRow;
use crate::matrix::source::{Origin, Source};
use crate::os::Os;
use crate::outcome::{Outcome, Verdict};
use crate::plan::selection::Selection;
use crate::record::Record;
use crate::run::Runner;
use crate::script::edit::{self, Edit};

/// In these the program's success is not enough: its log cannot be opened, or it is meant to fail.
const NEVER_SUCCEED: [&str; 3] =
    ["pipefail-to-two", "failed-redirection-to-two", "errexit-negation-tested"];

/// Scripts to call in place of a cure's own.
const SCRIPTS: [(&str, &str); 2] = [("exits-0.ps1", "exit 0\n"), ("exits-2.ps1", "exit 2\n")];

/// The ways in which the catalogue writes the user's program.
static PROGRAM: LazyLock<Regex> = LazyLock::new(|| {
    let spellings = [
        r#"exitwith(?<gap>['", ]+)(?:\d+|\$code)"#,
        r"(?<script>\./[\w/-]+\.ps1)",
        r"no-such-guard(?!\.)|no-such-jq -r \.command|node scripts/exit2\.js|sleep 30",
        r"sh -c '[^']*(?:exit 2|\$\$)'|sh \./guard\.sh",
    ];
    Regex::new(&spellings.join("|")).unwrap()
});

#[derive(Clone, Copy, Debug, PartialEq)]
enum Program {
    Succeeds,
    Fails,
    IsMissing,
}

impl Program {
    /// The edit that makes the call at `found` behave so.
    fn at(self, text: &str, found: &regress::Match) -> Edit {
        let group = |name| found.named_group(name).map(|span: Range<usize>| &text[span]);
        let gap = group("gap").unwrap_or(" ");
        let call = match (self, group("script")) {
            (Self::Succeeds, Some(_)) => "./exits-0.ps1".to_owned(),
            (Self::Fails, Some(_)) => "./exits-2.ps1".to_owned(),
            (Self::IsMissing, Some(_)) => "./no-such-script.ps1".to_owned(),
            (Self::Succeeds, None) => format!("exitwith{gap}0"),
            (Self::Fails, None) => format!("exitwith{gap}2"),
            (Self::IsMissing, None) => format!("no-such-program{gap}2"),
        };
        Edit::replace(found.range(), call)
    }

    /// Whether a cure's `about` tells the reader that it does not cover this.
    fn is_disclaimed(self, about: Option<&str>) -> bool {
        let limit = about.and_then(|about| about.split_once("does not cover"));
        limit.is_some_and(|(_, limit)| match self {
            Self::Succeeds => false,
            Self::Fails => limit.contains("fails"),
            Self::IsMissing => limit.contains("missing"),
        })
    }
}

/// `text` with every program succeeding, and then with each one alone failing and missing.
fn variants(text: &str) -> Vec<(Program, String)> {
    let calls: Vec<_> = PROGRAM.find_iter(text).collect();
    let with = |faulted: usize, program: Program| {
        let edits = calls.iter().enumerate().map(|(index, call)| {
            if index == faulted { program } else { Program::Succeeds }.at(text, call)
        });
        (program, edit::apply(text, &edits.collect::<Vec<_>>()).unwrap())
    };
    let control = calls.first().map(|_| with(0, Program::Succeeds));
    let faults = (0..calls.len())
        .flat_map(|call| [with(call, Program::Fails), with(call, Program::IsMissing)]);
    control.into_iter().chain(faults).collect()
}

/// The variants of a cure's text and of its files, less those that its own cells already run.
fn variants_of_case(cure: &Case, text: &str) -> Vec<(Program, Case)> {
    let mut plain = Case {
        run: ShortOrFull::Short(text.to_owned()),
        via: cure.via.clone(),
        files: cure.files.clone(),
        copied: cure.copied.clone(),
        file: cure.file,
        ..Case::default()
    };
    plain.files.extend(SCRIPTS.map(|(name, text)| (name.to_owned(), text.to_owned())));

    let mut all = Vec::new();
    for (program, varied) in variants(text).into_iter().filter(|(_, varied)| varied != text) {
        all.push((program, Case { run: ShortOrFull::Short(varied), ..plain.clone() }));
    }
    for (name, content) in &cure.files {
        for (program, varied) in variants(content).into_iter().filter(|(_, new)| new != content) {
            let mut case = plain.clone();
            case.files.insert(name.clone(), varied);
            all.push((program, case));
        }
    }
    all
}

/// npm and pwsh are slow to start. So npm is left out, and pwsh gets the via that hides the most.
fn affordable_vias(case: &Case, shell: &str) -> List<String> {
    let vias = case.via.iter().filter(|via| *via != "npm").cloned();
    if shell != "pwsh" {
        return List(vias.collect());
    }
    List(vias.min_by_key(|via| via != "file" && via != "gitlab").into_iter().collect())
}

fn catalogue() -> Matrix {
    Matrix::from_source(Source::read(Origin::catalogue()).unwrap()).unwrap()
}

fn run(matrix: &Matrix, shell: &str) -> Record {
    let selection = Selection { shells: vec![shell.into()], ..Selection::default() };
    Runner::new(matrix, &selection, None).unwrap().record(|_| {}).unwrap()
}

#[rstest]
#[case::bash("bash", 50)]
#[test_with::executable(dash)]
#[case::dash("dash", 40)]
#[test_with::executable(zsh)]
#[case::zsh("zsh", 40)]
#[test_with::executable(fish)]
#[case::fish("fish", 15)]
#[test_with::executable(tcsh)]
#[case::tcsh("tcsh", 8)]
#[test_with::executable(nu)]
#[case::nu("nu", 8)]
#[test_with::executable(pwsh)]
#[case::pwsh("pwsh", 40)]
fn a_cure_succeeds_only_if_its_programs_do(#[case] name: &str, #[case] least: usize) {
    let known = catalogue();
    let shell = known.shell(name).unwrap();
    let ids: BTreeSet<_> = known.cases.iter().filter_map(|case| case.cure.as_deref()).collect();
    let cures = known.cases.iter().filter(|case| ids.contains(&case.id.value));
    let cures = cures.filter(|cure| !NEVER_SUCCEED.contains(&cure.id.as_str()));
    let cures = cures.filter(|cure| cure.needs.iter().all(|need| which::which(need).is_ok()));

    // Cures that differ only in their program have the same variants, and each runs once.
    let mut cases = IndexMap::new();
    let mut claims = Vec::new();
    for cure in cures {
        let Some(text) = cure.text_for(shell, Os::CURRENT) else { continue };
        for (program, mut case) in variants_of_case(cure, text) {
            if program.is_disclaimed(cure.about.as_deref()) {
                continue;
            }
            case.via.value = affordable_vias(&case, name);
            let entry = cases.entry(format!("{:?}", (&case.run, &case.files, &case.via.value)));
            case.id = entry.index().to_string().into();
            claims.push((cure.id.as_str(), program, entry.index()));
            entry.or_insert(case);
        }
    }
    let cases = cases.into_values().collect();
    let matrix = Matrix { cases, hooks: Vec::new(), ..catalogue() };
    let record = run(&matrix, name);

    let mut tried = BTreeSet::new();
    let mut unsafe_cures = Vec::new();
    for (id, program, index) in claims {
        let case = &matrix.cases[index];
        for cell in record.cells().iter().filter(|cell| cell.case == *case.id) {
            tried.insert(id);
            let holds = match cell.outcome() {
                None | Some(Outcome::TimedOut) => false,
                Some(outcome) => (outcome == Outcome::SUCCESS) == (program == Program::Succeeds),
            };
            if !holds {
                let (value, text) = (cell.value(), case.texts()[0].1);
                unsafe_cures.push(format!("{id}, {program:?}: {value} by {}: {text}", cell.via));
            }
        }
    }
    assert!(unsafe_cures.is_empty(), "{unsafe_cures:#?}");
    assert!(tried.len() >= least, "only {} cures were tried", tried.len());
}

#[rstest]
#[case::sh("sh")]
#[test_with::executable(pwsh)]
#[case::pwsh("pwsh")]
fn a_cured_hook_allows_only_if_its_guard_succeeds(#[case] shell: &str) {
    let known = catalogue();
    let ids: BTreeSet<_> = known.hooks.iter().filter_map(|row| row.cure.as_deref()).collect();
    let cures = known.hooks.iter().filter(|row| ids.contains(&row.id.value));

    let mut hooks = Vec::new();
    let mut verdicts = Vec::new();
    for cure in cures.filter(|cure| cure.shells.iter().any(|own| own == shell)) {
        let command = cure.handlers[0]["command"].as_str().unwrap();
        for (program, varied) in variants(command) {
            if program.is_disclaimed(cure.about.as_deref()) {
                continue;
            }
            // A crash gives 1, which unlike 2 does not block by itself.
            let varied = varied.replace("exitwith 0", "true").replace("exitwith 2", "false");
            let id = format!("{} {program:?}", *cure.id).into();
            let mut row = HookRow { id, needs: List::default(), ..cure.clone() };
            row.host.0.truncate(1);
            row.handlers[0].insert("command".to_owned(), varied.into());
            hooks.push(row);
            verdicts.push(if program == Program::Succeeds {
                Verdict::Allow
            } else {
                Verdict::Block
            });
        }
    }
    let matrix = Matrix { cases: Vec::new(), hooks, ..catalogue() };
    let record = run(&matrix, shell);

    let seen = record.cells().iter().map(|cell| (cell.case.as_str(), cell.verdict));
    let wanted = matrix.hooks.iter().zip(verdicts).map(|(row, it)| (row.id.as_str(), Some(it)));
    assert_eq!(seen.collect::<Vec<_>>(), wanted.collect::<Vec<_>>());
    assert!(matrix.hooks.len() >= 6);
}
