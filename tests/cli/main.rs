//! The command line, tested as a user runs it.

mod agents;
mod audit;
#[cfg(unix)]
mod bad_days;
mod bless;
mod claims;
#[cfg(target_os = "linux")]
mod claude;
#[cfg(target_os = "linux")]
mod dead;
mod diff;
#[cfg(unix)]
mod drill;
mod false_green;
#[cfg(unix)]
mod hook;
mod input;
#[cfg(unix)]
mod isolation;
#[cfg(target_os = "linux")]
mod live;
#[cfg(target_os = "linux")]
mod manual;
mod project;
mod quoting;
#[cfg(unix)]
mod recipes;
mod record;
mod report;
mod run;
#[cfg(unix)]
mod slips;
mod starter;
#[cfg(unix)]
mod sweep;
mod try_command;
mod try_powershell;
#[cfg(windows)]
mod windows;

// `test_with` decides at compile time which tests are ignored. Naming what it reads makes cargo
// compile these tests again when that changes.
const _: [Option<&str>; 4] = [
    option_env!("PATH"),
    option_env!("EXITPROOF_BUILDS"),
    option_env!("EXITPROOF_HOSTS"),
    option_env!("EXITPROOF_WINE"),
];
