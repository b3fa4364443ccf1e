//! The rules of each agent against its real builds, with one test for each row and build.
//!
//! `tools/with-shells --hosts` installs the builds, and the tests of one that is absent are ignored.
//! By default each build gets a sample of the rows. `EXITPROOF_SWEEP=all` runs them all, and a row
//! outside the sample runs alone with `--include-ignored`.

#[cfg(target_os = "linux")]
#[path = "agents/builds.rs"]
mod builds;
#[cfg(target_os = "linux")]
#[path = "cli/project.rs"]
#[allow(dead_code, reason = "the tests of the command line use the rest")]
mod project;
#[cfg(target_os = "linux")]
#[path = "agents/rows.rs"]
mod rows;
#[cfg(target_os = "linux")]
#[path = "agents/sweep.rs"]
mod sweep;

fn main() -> std::process::ExitCode {
    #[cfg(target_os = "linux")]
    let trials = sweep::trials();
    #[cfg(not(target_os = "linux"))]
    let trials = Vec::new();
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
}
