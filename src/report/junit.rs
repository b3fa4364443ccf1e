//! JUnit XML: a suite for each shell build. Only a pass is a success.

use indexmap::{IndexMap, IndexSet};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::error::{Error, Result};
use crate::judge::Status;
use crate::record::Record;
use crate::record::cell::Cell;
use crate::record::gap::Gap;
use crate::text::printable;

pub fn render(records: &[Record]) -> Result<String> {
    let mut report = Report::new("exitproof");
    for record in records {
        for shell in &record.shells {
            let mut suite = TestSuite::new(&*printable(&shell.title()));
            suite.add_test_cases(record.cells.iter().filter(|cell| shell.ran(cell)).map(test_case));
            report.add_test_suite(suite);
        }
    }
    report.add_test_suites(not_checked(records));
    report.to_string().map_err(|error| Error::new(format!("cannot write JUnit XML: {error}")))
}

/// What no cell's test shows: the matrix's flaws, and the shells and cases that dropped out.
fn not_checked(records: &[Record]) -> Option<TestSuite> {
    const NAME: &str = "not checked";
    let mut tests = IndexMap::new();
    let mut notes = IndexSet::new();
    for record in records {
        for gap in record.gaps() {
            let mut status = match gap {
                _ if gap.is_error(record) => TestCaseStatus::non_success(NonSuccessKind::Error),
                Gap::Refused(_) | Gap::NotFound(_) | Gap::WithoutShell(..) => {
                    TestCaseStatus::skipped()
                }
                // Nobody asked for these cells. In one of several records, another may have them.
                Gap::NoCell(_) | Gap::Idle(_) if records.len() == 1 => {
                    notes.insert(format!("{gap:#}"));
                    continue;
                }
                _ => continue,
            };
            status.set_message(gap.to_string()).set_description(format!("{gap:#}"));
            let mut test = TestCase::new(gap.to_string(), status);
            test.set_classname(NAME);
            tests.insert(gap.to_string(), test);
        }
    }
    let unrecorded =
        Gap::of_cases(records).into_iter().filter(|gap| matches!(gap, Gap::Unrecorded(_)));
    notes.extend(unrecorded.map(|gap| format!("{gap:#}")));
    if tests.is_empty() && notes.is_empty() {
        return None;
    }
    let mut suite = TestSuite::new(NAME);
    suite.add_test_cases(tests.into_values());
    if !notes.is_empty() {
        suite.set_system_out(Vec::from_iter(notes).join("\n"));
    }
    Some(suite)
}

fn test_case(cell: &Cell) -> TestCase {
    let mut status = match cell.status {
        Status::Pass => TestCaseStatus::success(),
        Status::Fail => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        Status::Skip | Status::Unverified => TestCaseStatus::skipped(),
    };
    if cell.status != Status::Pass {
        let account = cell.account();
        status
            .set_message(format!("{}: {}", cell.status, account[0]))
            .set_description(account.join("\n"));
    }
    let mut test =
        TestCase::new(&*printable(&format!("{}::{}::{}", cell.case, cell.shell, cell.via)), status);
    test.set_classname(&*printable(&cell.build()));
    test
}
