//! The recipes in `scripts/`.

mod guard;
