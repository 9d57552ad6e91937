//! Values that may be written in a short or a long way: lists of one, and ranges.

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

/// Reads a mapping or a list as itself, and a scalar through `T`. Unlike an untagged enum it keeps errors exact.
trait Shapes<'de>: Sized {
    const EXPECTED: &'static str;
    fn scalar<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error>;
    fn map<A: MapAccess<'de>>(map: A) -> Result<Self, A::Error>;
    fn list<A: SeqAccess<'de>>(_: A) -> Result<Self, A::Error> {
        Err(Error::custom(format!("expected {}, found a list", Self::EXPECTED)))
    }
}

struct ByShape<T>(PhantomData<T>);

impl<'de, T: Shapes<'de>> Visitor<'de> for ByShape<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(T::EXPECTED)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<T, E> {
        T::scalar(value.into_deserializer())
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<T, E> {
        T::scalar(value.into_deserializer())
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<T, E> {
        T::scalar(value.into_deserializer())
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<T, E> {
        T::scalar(value.into_deserializer())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<T, A::Error> {
        T::map(map)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<T, A::Error> {
        T::list(list)
    }
}

/// A list, which may be written as its only item.
#[derive(Clone, Debug, PartialEq)]
pub struct Many<T>(pub Vec<T>);

impl<T> Default for Many<T> {
    fn default() -> Self {
        Many(Vec::new())
    }
}

impl<T> Many<T> {
    /// The item for the `index`th use of a list whose last item repeats.
    pub fn nth_or_last(&self, index: usize) -> Option<&T> {
        self.0.get(index).or(self.0.last())
    }
}

impl<'de, T: Deserialize<'de>> Shapes<'de> for Many<T> {
    const EXPECTED: &'static str = "one item or a list";

    fn scalar<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        Ok(Many(vec![T::deserialize(value)?]))
    }

    fn map<A: MapAccess<'de>>(map: A) -> Result<Self, A::Error> {
        Self::scalar(MapAccessDeserializer::new(map))
    }

    fn list<A: SeqAccess<'de>>(list: A) -> Result<Self, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Many)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Many<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ByShape(PhantomData))
    }
}

impl<T: Serialize> Serialize for Many<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0[..] {
            [only] => only.serialize(serializer),
            items => items.serialize(serializer),
        }
    }
}

impl<T: JsonSchema> JsonSchema for Many<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("Many{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Vec<T>>()]})
    }
}

/// A scalar, or a mapping that says more.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(rename = "{S}Or{L}")]
pub enum Either<S, L> {
    Short(S),
    Long(L),
}

impl<'de, S: Deserialize<'de>, L: Deserialize<'de>> Shapes<'de> for Either<S, L> {
    const EXPECTED: &'static str = "a value or a mapping";

    fn scalar<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        S::deserialize(value).map(Either::Short)
    }

    fn map<A: MapAccess<'de>>(map: A) -> Result<Self, A::Error> {
        L::deserialize(MapAccessDeserializer::new(map)).map(Either::Long)
    }
}

impl<'de, S: Deserialize<'de>, L: Deserialize<'de>> Deserialize<'de> for Either<S, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ByShape(PhantomData))
    }
}

pub type Range<T> = Either<T, Bounds<T>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schemars(rename = "{T}Bounds", extend("minProperties" = 1))]
pub struct Bounds<T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_least: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_most: Option<T>,
}

impl<T: Copy + PartialOrd + fmt::Display> Range<T> {
    fn bounds(&self) -> (Option<T>, Option<T>) {
        match self {
            Either::Short(exact) => (Some(*exact), Some(*exact)),
            Either::Long(bounds) => (bounds.at_least, bounds.at_most),
        }
    }

    pub fn contains(&self, value: T) -> bool {
        let (least, most) = self.bounds();
        least.is_none_or(|least| value >= least) && most.is_none_or(|most| value <= most)
    }

    pub fn is_unbounded(&self) -> bool {
        self.bounds() == (None, None)
    }

    pub fn describe(&self) -> String {
        match self.bounds() {
            (Some(least), Some(most)) if least == most => least.to_string(),
            (Some(least), Some(most)) => format!("from {least} to {most}"),
            (Some(least), None) => format!("at least {least}"),
            (None, Some(most)) => format!("at most {most}"),
            (None, None) => "anything".into(),
        }
    }
}
