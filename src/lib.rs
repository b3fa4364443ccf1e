//! Drives real shells and asserts which exit code reaches the caller.
//!
//! To get one test for each cell of your own `matrix.toml`, add this to `Cargo.toml`:
//!
//! ```toml
//! [dev-dependencies]
//! exitproof = { version = "0.1", default-features = false }
//!
//! [[test]]
//! name = "matrix"
//! harness = false
//! ```
//!
//! and call [`test_main`] from `tests/matrix.rs`. To read the results yourself, use [`Run`].

// Shared types have parts that only the command line reads.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

// Each group imports only from itself and from the groups above it.
mod error;
mod file;
mod os;
mod outcome;
mod parallel;
mod quote;
#[cfg(feature = "cli")]
mod save;
mod secret;
mod text;
mod version;

mod matrix;

mod process;

mod workspace;

mod launch;

// The engine: what does the host see if this call fails?
mod script;

mod finding;
mod step;

mod trial;

mod fault;

mod fix;

mod plan;

mod agent;

mod observe;

mod judge;

mod record;

mod run;

#[cfg(all(test, target_os = "linux"))]
mod cures;

// What is done with a run.
#[cfg(feature = "cli")]
mod audit;
#[cfg(feature = "cli")]
mod bless;
#[cfg(feature = "cli")]
mod diff;
#[cfg(feature = "cli")]
mod try_command;

#[cfg(feature = "cli")]
mod report;

// The ways in.
#[cfg(feature = "audit")]
mod audit_test;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod harness;

#[cfg(feature = "audit")]
pub use self::audit_test::assert_audit;
pub use self::error::Error;
pub use self::harness::test_main;
pub use self::judge::Status;
pub use self::outcome::{Code, Outcome, Signal, Verdict};
pub use self::record::cell::Cell;
pub use self::record::{Conclusion, Record};
pub use self::run::Run;
pub use self::workspace::probe::serve_probe;

/// The seeded, quick settings of every property test.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(2),
        failure_persistence: None,
        ..Default::default()
    }
}
