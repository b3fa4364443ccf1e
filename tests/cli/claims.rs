//! Every claim is checked, or is named as unchecked.
