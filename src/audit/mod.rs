//! Finds the steps of a repository that can pass while a program in them fails.
//!
//! [`read::Read`] holds the steps. Nothing of the repository is ever run.

pub mod read;
