//! The recipes in `scripts/`.

mod gate;
mod guard;
mod log;
