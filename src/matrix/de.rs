//! The shapes that a matrix's values take, and where each stands in its file.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, IntoDeserializer};
use serde::{Deserialize, Deserializer};

thread_local! {
    /// Where in its file the text being parsed starts. serde has no way to pass this down.
    pub static PIECE_START: Cell<usize> = const { Cell::new(0) };
}

/// A value, and the byte at which it starts in its file.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(transparent, inline))]
pub struct Located<T> {
    pub value: T,
    #[cfg_attr(feature = "cli", schemars(skip))]
    pub offset: usize,
}

impl<T> From<T> for Located<T> {
    fn from(value: T) -> Self {
        Self { value, offset: 0 }
    }
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Located<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let spanned = toml::Spanned::<T>::deserialize(input)?;
        Ok(Self { offset: PIECE_START.get() + spanned.span().start, value: spanned.into_inner() })
    }
}

/// A single value as shorthand, or the full list or table.
// Not `#[serde(untagged)]`, which loses positions and says only "did not match any variant".
#[derive(Clone, Debug)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(untagged, inline))]
pub enum ShortOrFull<Short, Full> {
    Short(Short),
    Full(Full),
}

impl<Short, Full: Default> Default for ShortOrFull<Short, Full> {
    fn default() -> Self {
        Self::Full(Full::default())
    }
}

impl<'de, S: Deserialize<'de>, F: Deserialize<'de>> Deserialize<'de> for ShortOrFull<S, F> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        struct Visitor<S, F>(PhantomData<(S, F)>);

        impl<'de, S: Deserialize<'de>, F: Deserialize<'de>> de::Visitor<'de> for Visitor<S, F> {
            type Value = ShortOrFull<S, F>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a string, a whole number, a list or a table")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                S::deserialize(text.into_deserializer()).map(ShortOrFull::Short)
            }

            fn visit_i64<E: de::Error>(self, number: i64) -> Result<Self::Value, E> {
                S::deserialize(number.into_deserializer()).map(ShortOrFull::Short)
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<Self::Value, A::Error> {
                F::deserialize(SeqAccessDeserializer::new(list)).map(ShortOrFull::Full)
            }

            fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<Self::Value, A::Error> {
                F::deserialize(MapAccessDeserializer::new(table)).map(ShortOrFull::Full)
            }
        }

        input.deserialize_any(Visitor(PhantomData))
    }
}

/// One value or a list. Empty only when the key is absent.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema), schemars(inline))]
#[serde(try_from = "ShortOrFull<T, Vec<T>>")]
pub struct List<T>(pub Vec<T>);

impl<T> List<T> {
    /// Whether a selector lets something through. An absent one lets everything through.
    pub fn admits(&self, matches: impl Fn(&T) -> bool) -> bool {
        self.0.is_empty() || self.0.iter().any(matches)
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> TryFrom<ShortOrFull<T, Vec<T>>> for List<T> {
    type Error = &'static str;

    fn try_from(form: ShortOrFull<T, Vec<T>>) -> Result<Self, Self::Error> {
        match form {
            ShortOrFull::Short(one) => Ok(Self(vec![one])),
            ShortOrFull::Full(none) if none.is_empty() => {
                Err("an empty list could mean all or none: name something, or remove the key")
            }
            ShortOrFull::Full(many) => Ok(Self(many)),
        }
    }
}

/// Names of shells, dialects or vias.
pub type Names = Located<List<String>>;

impl FromIterator<String> for Names {
    fn from_iter<I: IntoIterator<Item = String>>(names: I) -> Self {
        List(names.into_iter().collect()).into()
    }
}

/// A time limit in seconds, of at most a day.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(feature = "cli", derive(schemars::JsonSchema))]
#[serde(try_from = "f64")]
pub struct Seconds(pub Duration);

impl TryFrom<f64> for Seconds {
    type Error = String;

    fn try_from(seconds: f64) -> Result<Self, String> {
        if seconds > 0.0 && seconds <= 86_400.0 {
            Ok(Self(Duration::from_secs_f64(seconds)))
        } else {
            Err(format!("a timeout of {seconds} is not between 0 and 86400 seconds"))
        }
    }
}
