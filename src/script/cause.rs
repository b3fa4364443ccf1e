//! The [`Cause`] of a finding: one way in which a step goes wrong.

use serde::{Serialize, Serializer};

/// One way in which a step goes wrong. Each is a constant beside the code that looks for it.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Cause {
    /// Its name in reports and in `ignore[…]`, such as `pipe-without-pipefail`.
    pub id: &'static str,
    /// What the construct does, as a clause: "a pipeline gives only its last program's code".
    pub label: &'static str,
    /// The case of the catalogue that shows it.
    pub case: Option<&'static str>,
    pub intent: Intent,
}

/// Whether the author of such a construct means to lose the status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Intent {
    /// The text says so, as `|| true` and `if` do.
    Declared,
    /// The text tolerates the failure, perhaps by accident, as `|| echo failed` does.
    Doubtful,
    Accident,
}

/// Defines a constant for each cause of a language, and `ALL` for the list of them.
macro_rules! causes {
    ($($name:ident = $id:literal, $intent:ident, $case:literal, $label:literal;)*) => {
        $(pub const $name: &Cause =
            &Cause { id: $id, label: $label, case: Some($case), intent: Intent::$intent };)*

        pub const ALL: &[&Cause] = &[$($name),*];
    };
}
pub(super) use causes;

impl Serialize for Cause {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self.id)
    }
}
