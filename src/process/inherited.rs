//! The variables that many processes share.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::Arc;

/// They are laid out once, because under `cargo test` that is the largest cost of a cell.
#[derive(Clone, Default)]
pub struct Inherited {
    /// In order of name, with each name once.
    pub(super) variables: Arc<[(OsString, OsString)]>,
    /// Each as `NAME=value` and a NUL, in the same order.
    #[cfg(unix)]
    _strings: Arc<[Vec<u8>]>,
    /// Where each of those strings is.
    #[cfg(unix)]
    pub(super) addresses: Arc<[usize]>,
}

impl Inherited {
    /// A later variable replaces an earlier one. None may hold a NUL.
    pub fn new(given: Vec<(OsString, OsString)>) -> Self {
        let mut by_name = BTreeMap::new();
        by_name.extend(given);
        #[cfg(unix)]
        let strings: Arc<[Vec<u8>]> = by_name
            .iter()
            .map(|(name, value): (&OsString, &OsString)| {
                [name.as_encoded_bytes(), b"=", value.as_encoded_bytes(), b"\0"].concat()
            })
            .collect();
        Self {
            #[cfg(unix)]
            addresses: strings.iter().map(|own| own.as_ptr().expose_provenance()).collect(),
            #[cfg(unix)]
            _strings: strings,
            variables: by_name.into_iter().collect(),
        }
    }

    #[cfg(unix)]
    pub(super) fn position(&self, name: &std::ffi::OsStr) -> Option<usize> {
        self.variables.binary_search_by_key(&name, |(name, _)| name).ok()
    }
}
