//! How a run tells a skeleton what to do, and how the skeleton tells what it did.
//!
//! A call succeeds and prints a value that counts as unknown. A call that fails prints nothing.
//! A test that depends on something unknown is a choice, which is true unless it is flipped.
//! Within a loop's condition a choice changes its answer after two passes.

/// The flipped switches, each between spaces: `t1` makes choice 1 false, and `c3` makes the tested
/// call 3 exit with 1.
pub const FLIPPED: &str = "EXITPROOF_FLIPPED";
/// The number of the call that has the fault, or `none`.
pub const CALL: &str = "EXITPROOF_CALL";
/// The time that this call is reached at which it has the fault, from 1. With 0 it has it always.
pub const PASS: &str = "EXITPROOF_PASS";
/// The fault: an exit code, `missing` or `hang`.
pub const FAULT: &str = "EXITPROOF_FAULT";

/// The file, in the current folder, to which a skeleton appends one line for each event:
///
/// | Line | Event |
/// |---|---|
/// | `c 3` | Call 3 was reached. |
/// | `f 3` | Call 3 was reached, and had the fault. |
/// | `t 1 TEXT` | Choice 1 was made. TEXT is what is known of the test's operands. |
/// | `endless` | A loop passed [`PASS_LIMIT`] times, and the skeleton gave up. |
pub const EVENTS: &str = "events";

/// The file that a POSIX skeleton makes when it gives up.
pub const ENDLESS: &str = "endless";

pub const PASS_LIMIT: usize = 200;
