//! `hook --drill`.
