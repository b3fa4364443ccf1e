//! Shells. Finds them, starts them by a via, and accepts only real ones.

pub mod build;
pub mod find;
pub mod invocation;
