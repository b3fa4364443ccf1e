//! How a process ends, and what a host makes of it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, de};

/// An exit code. Windows keeps all 32 bits, so -196608 and 0xFFFD0000 are one code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Code(pub i32);

/// A Unix signal, by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Signal(pub i32);

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It exited with a code.
    #[serde(rename = "code")]
    Exit(Code),
    /// A signal killed it. This is never folded into 128 + N.
    Signal(Signal),
    /// It was still running when its time was up, by exitproof's own clock.
    TimedOut,
}

/// What a host does with an action once its hooks have run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
// Ordered so that, of several handlers' verdicts, the greatest stands.
pub enum Verdict {
    /// The action goes ahead.
    Allow,
    /// The user is asked.
    Ask,
    /// exitproof cannot judge it.
    Unknown,
    /// The action is stopped.
    Block,
}

/// The signals whose numbers are the same on every Unix.
const SIGNALS: [(i32, &str); 11] = [
    (1, "HUP"),
    (2, "INT"),
    (3, "QUIT"),
    (4, "ILL"),
    (6, "ABRT"),
    (8, "FPE"),
    (9, "KILL"),
    (11, "SEGV"),
    (13, "PIPE"),
    (14, "ALRM"),
    (15, "TERM"),
];

impl Outcome {
    pub(crate) const SUCCESS: Self = Self::Exit(Code(0));

    /// "exited 2", to follow a program's name.
    pub(crate) fn phrase(self) -> String {
        match self {
            Self::Exit(code) => format!("exited {code}"),
            Self::Signal(signal) => format!("died of {signal}"),
            Self::TimedOut => "timed out".to_owned(),
        }
    }
}

impl FromStr for Code {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_ascii_lowercase();
        let number = match lower.strip_prefix("0x") {
            Some(hex) => i64::from_str_radix(hex, 16),
            None => lower.parse(),
        };
        number
            .ok()
            .filter(|number| (i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(number))
            .map(|number| Self(number as i32))
            .ok_or_else(|| {
                format!("`{text}` is not an exit code: write a 32-bit number, such as 2")
            })
    }
}

impl FromStr for Signal {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let upper = text.to_ascii_uppercase();
        let name = upper.strip_prefix("SIG").unwrap_or(&upper);
        let named = SIGNALS.iter().find(|(_, known)| *known == name).map(|(number, _)| *number);
        named
            .or_else(|| text.parse().ok().filter(|number| (1..=127).contains(number)))
            .map(Self)
            .ok_or_else(|| {
                format!("`{text}` is not a signal: write a name such as TERM, or a number")
            })
    }
}

/// Reads a number, or a string that spells one.
struct Spelled<T>(&'static str, std::marker::PhantomData<T>);

impl<T: FromStr<Err = String>> de::Visitor<'_> for Spelled<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        self.visit_str(&number.to_string())
    }
}

macro_rules! spelled {
    ($type:ident, $what:literal) => {
        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                input.deserialize_any(Spelled($what, std::marker::PhantomData))
            }
        }

        #[cfg(feature = "cli")]
        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "description": $what, "type": ["integer", "string"] })
            }
        }
    };
}
spelled!(Code, "an exit code, such as 2 or 0xFFFD0000");
spelled!(Signal, "a signal, such as \"TERM\" or 15");

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match SIGNALS.iter().find(|(number, _)| *number == self.0) {
            Some((_, name)) => write!(f, "SIG{name}"),
            None => write!(f, "signal {}", self.0),
        }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exit(code) => code.fmt(f),
            Self::Signal(signal) => signal.fmt(f),
            Self::TimedOut => f.write_str("timeout"),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn signed_unsigned_and_hex_spell_one_code(code: i32) {
            for spelling in [code.to_string(), (code as u32).to_string(), format!("0x{code:X}")] {
                prop_assert_eq!(spelling.parse(), Ok(Code(code)));
            }
        }
    }

    #[test]
    fn a_code_has_32_bits() {
        assert!("4294967296".parse::<Code>().is_err());
        assert!("-2147483649".parse::<Code>().is_err());
    }
}
