//! The files from which Claude Code takes its hooks.

use super::{Search, Source};
use crate::error::Result;

pub fn find(search: &Search<'_>) -> Result<Vec<Source>> {
    search.in_project()
}
