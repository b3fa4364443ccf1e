//! Shells. Finds them, starts them by a via, and accepts only real ones.
//!
//! The main type is [`invocation::Invocation`]: the command line, files and input by which a text
//! reaches a shell. This module never changes a text to make it fit, and never judges a result.

pub mod build;
pub mod find;
pub mod invocation;
pub mod stubs;
