//! The recipes in `scripts/`.
