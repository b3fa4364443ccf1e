//! JUnit XML: a suite for each shell build. Only a pass is a success.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::error::{Error, Result};
use crate::judge::Status;
use crate::record::Record;
use crate::record::cell::Cell;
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
    report.to_string().map_err(|error| Error::new(format!("cannot write JUnit XML: {error}")))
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
