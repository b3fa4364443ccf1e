//! What a process finds around it: its folder, its environment, the probe and the stand-ins.
//!
//! The main type is [`folder::Folder`], which one cell has to itself. Nothing that a cell leaves
//! in it reaches another cell. This module never chooses what to run, and never judges a result.

pub mod confine;
mod environment;
pub mod folder;
mod job_files;
mod lane;
pub mod probe;
pub mod scratch;
pub mod stand_in;
mod trace;

#[cfg(all(test, unix))]
mod tests;
