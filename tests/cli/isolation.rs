//! Cells cannot change each other, exitproof, or the job that runs them.
