//! Confinement on Linux. Landlock, capabilities and seccomp each belong to a thread, and pass to
//! the processes that it starts.

mod filter;

use std::io;
use std::os::fd::OwnedFd;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, PathBeneath, PathFd, Ruleset, RulesetAttr,
    RulesetCreatedAttr, Scope,
};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};

use crate::process::system;

/// The first that keeps signals in. It came with Linux 6.12.
const OLDEST: ABI = ABI::V6;

pub fn restrict_thread(writable: &[&Path]) -> io::Result<()> {
    restrict_writes_and_signals(writable).map_err(io::Error::other)?;
    drop_privileges()?;
    filter::install()
}

fn restrict_writes_and_signals(
    writable: &[&Path],
) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
    let writes = AccessFs::from_write(OLDEST);
    let mut rules = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(writes)?
        .scope(Scope::from_all(OLDEST))?
        .create()?
        .add_rule(PathBeneath::new(
            PathFd::new("/dev/null")?,
            writes & AccessFs::from_file(OLDEST),
        ))?;
    for folder in writable {
        // A device's node would be a way to write outside.
        let access = writes & !(AccessFs::MakeBlock | AccessFs::MakeChar);
        rules = rules.add_rule(PathBeneath::new(PathFd::new(folder)?, access))?;
    }
    let for_children = Option::<OwnedFd>::from(rules.try_clone()?).ok_or("it has no ruleset")?;
    system::confine_children(for_children);
    rules.restrict_self()?;
    Ok(())
}

/// Root could set the clock, load a module or reboot. It keeps only its access to files, which
/// Landlock bounds.
fn drop_privileges() -> io::Result<()> {
    let mut sets = capabilities(None)?;
    for set in [&mut sets.effective, &mut sets.permitted, &mut sets.inheritable] {
        *set &= CapabilitySet::DAC_OVERRIDE;
    }
    Ok(set_capabilities(None, sets)?)
}
