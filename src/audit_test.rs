//! The audit of a crate's own repository, as a test.

use std::path::Path;

use crate::audit::Audit;
use crate::record::Conclusion;
use crate::report::terminal;

/// Defines a test that audits the repository that holds this crate. It needs the feature `audit`.
///
/// The test fails, with the report, where `exitproof audit` would not exit with 0.
///
/// ```no_run
/// exitproof::audit_test!();
/// ```
#[macro_export]
macro_rules! audit_test {
    () => {
        #[test]
        fn no_step_passes_when_a_program_fails() {
            $crate::assert_audit(env!("CARGO_MANIFEST_DIR"));
        }

        // On Windows the probe is this executable, and libtest owns its `main`. The C runtime calls
        // each function of this section first.
        #[cfg(all(test, windows))]
        #[used]
        #[unsafe(link_section = ".CRT$XCU")]
        static SERVE_EXITPROOF_PROBE: extern "C" fn() = {
            extern "C" fn serve() {
                $crate::serve_probe();
            }
            serve
        };
    };
}

/// The body of [`audit_test`].
#[doc(hidden)]
#[track_caller]
pub fn assert_audit(package: &str) {
    crate::serve_probe();
    let package = Path::new(package);
    let top = package.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(package);
    let audit = Audit { paths: vec![top.to_owned()], ..Audit::default() };
    let report = audit.run(|_| {}).unwrap_or_else(|error| panic!("{error}"));
    let text = terminal::audit::render(&report, 100);
    assert!(report.conclusion() == Conclusion::Holds, "\n{}", anstream::adapter::strip_str(&text));
}
