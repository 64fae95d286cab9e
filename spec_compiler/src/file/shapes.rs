//! The shapes that a YAML value may have, read so that each scalar keeps its place in the file.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Text;
use super::schema::Constant;

/// A value that may be written as a scalar, a list or a mapping.
pub(crate) enum Loose<Mapping> {
    Scalar(Text),
    List(Vec<Text>),
    Mapping(Mapping),
}

impl<Mapping> Loose<Mapping> {
    /// Its scalars. A mapping has none.
    pub fn texts(&self) -> &[Text] {
        match self {
            Self::Scalar(text) => std::slice::from_ref(text),
            Self::List(list) => list,
            Self::Mapping(_) => &[],
        }
    }
}

/// A list, of which one entry may be written without brackets.
pub(crate) struct OneOrMany(pub Vec<Text>);

/// A mapping in the order of the file.
pub(crate) struct Entries<T>(pub Vec<(Text, T)>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Collect<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Collect<T> {
            type Value = Entries<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("`name: value` entries")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Entries)
            }
        }
        deserializer.deserialize_map(Collect(PhantomData))
    }
}

/// A [`Loose`] value whose scalar has no place yet. `#[serde(untagged)]` would lose the places within it.
struct Unplaced<M>(Loose<M>);

impl<'de, M: Deserialize<'de>> Deserialize<'de> for Unplaced<M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Shape<M>(PhantomData<M>);
        fn scalar<M, E>(value: impl ToString) -> Result<Loose<M>, E> {
            Ok(Loose::Scalar(Text { value: value.to_string(), span: 0..0 }))
        }
        impl<'de, M: Deserialize<'de>> Visitor<'de> for Shape<M> {
            type Value = Loose<M>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a value or a list")
            }

            fn visit_bool<E>(self, value: bool) -> Result<Loose<M>, E> {
                scalar(value)
            }

            fn visit_i64<E>(self, value: i64) -> Result<Loose<M>, E> {
                scalar(value)
            }

            fn visit_u64<E>(self, value: u64) -> Result<Loose<M>, E> {
                scalar(value)
            }

            fn visit_f64<E>(self, value: f64) -> Result<Loose<M>, E> {
                scalar(value)
            }

            fn visit_str<E>(self, value: &str) -> Result<Loose<M>, E> {
                scalar(value)
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Loose<M>, A::Error> {
                Deserialize::deserialize(SeqAccessDeserializer::new(list)).map(Loose::List)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Loose<M>, A::Error> {
                Deserialize::deserialize(MapAccessDeserializer::new(map)).map(Loose::Mapping)
            }
        }
        deserializer.deserialize_any(Shape(PhantomData)).map(Self)
    }
}

impl<'de, M: Deserialize<'de>> Deserialize<'de> for Loose<M> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = serde_saphyr::Spanned::<Unplaced<M>>::deserialize(deserializer)?;
        Ok(match spanned.value.0 {
            Self::Scalar(text) => Self::Scalar(Text { span: super::text::bytes(spanned.defined), ..text }),
            other => other,
        })
    }
}

impl<'de> Deserialize<'de> for OneOrMany {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Constant::deserialize(deserializer)? {
            Constant::Scalar(text) => Ok(Self(vec![text])),
            Constant::List(list) => Ok(Self(list)),
            Constant::Mapping(_) => Err(serde::de::Error::custom("expected a list, as in `[a, b]`")),
        }
    }
}
