//! All that Claude Code reads. Each table holds what its real builds did, and has two tests: that
//! `hook` says the same, and, where the builds are installed, that they still do it.

mod build;
mod events;
mod findings;
mod paths;
mod sources;
