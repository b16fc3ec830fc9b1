//! Explains why a table of settings does not fit a Rust type, in the words of a config file.
//!
//! serde_json's errors are only text, and name Rust types such as `u32`. So when serde_json has refused a table,
//! [`explain`] reads the table again through a deserializer whose error type keeps the facts: the value that was found,
//! the type that was expected, or the key that is missing. Only serde_json decides whether a table is accepted.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer, UnitDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, Expected, IntoDeserializer, Unexpected, Visitor};
use serde_json::Value;
use serde_path_to_error::Path;

/// Returns what is wrong at `path`, which is where serde_json failed to read `given` as a `T`.
///
/// Returns `None` if the second reading does not fail at the same place. That happens for a type that depends on a
/// special ability of serde_json's, such as a map with numbers for keys.
pub(super) fn explain<T: DeserializeOwned>(given: &Value, path: &Path) -> Option<String> {
    let error = serde_path_to_error::deserialize::<_, T>(ValueDeserializer(given)).err()?;
    (error.path().to_string() == path.to_string()).then(|| error.inner().to_string())
}

/// The reason that one value could not be deserialised.
#[derive(Debug, thiserror::Error)]
enum Problem {
    /// The value has the wrong type, length or range. `expected` is the Rust type's own description of itself.
    #[error("expected {}, found {found}", in_plain_words(.expected))]
    Mismatch { expected: String, found: String },
    /// Any other problem, as a finished message.
    #[error("{0}")]
    Other(String),
}

impl de::Error for Problem {
    fn custom<T: Display>(message: T) -> Problem {
        Problem::Other(message.to_string())
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Problem {
        let found = match found {
            Unexpected::Map => "a table".into(),
            Unexpected::Seq => "a list".into(),
            Unexpected::Unit => "null".into(),
            other => other.to_string(),
        };
        Problem::Mismatch { expected: expected.to_string(), found }
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Problem {
        Problem::invalid_type(found, expected)
    }

    fn invalid_length(length: usize, expected: &dyn Expected) -> Problem {
        Problem::Mismatch { expected: expected.to_string(), found: format!("a list of {length}") }
    }

    fn unknown_variant(value: &str, allowed: &'static [&'static str]) -> Problem {
        Problem::Other(format!("unknown value `{value}`, expected {}", list_choices(allowed)))
    }

    fn unknown_field(key: &str, allowed: &'static [&'static str]) -> Problem {
        Problem::Other(format!("unknown key `{key}`, expected {}", list_choices(allowed)))
    }

    fn missing_field(key: &'static str) -> Problem {
        Problem::Other(format!("missing key `{key}`"))
    }
}

/// Joins `choices` into a phrase that can follow "expected".
fn list_choices(choices: &[&str]) -> String {
    match choices {
        [] => "none".into(),
        [only] => format!("`{only}`"),
        [first, second] => format!("`{first}` or `{second}`"),
        _ => format!("one of `{}`", choices.join("`, `")),
    }
}

/// Returns a config file's words for the standard type that describes itself as `expected`. The description of any
/// other type is returned as it is.
fn in_plain_words(expected: &str) -> &str {
    let standard_types = [
        (description_of::<u8>(), "a whole number from 0 to 255"),
        (description_of::<u16>(), "a whole number from 0 to 65535"),
        (description_of::<u32>(), "a whole number from 0 to 4294967295"),
        (description_of::<u64>(), "a whole number, 0 or more"),
        (description_of::<usize>(), "a whole number, 0 or more"),
        (description_of::<i8>(), "a whole number"),
        (description_of::<i16>(), "a whole number"),
        (description_of::<i32>(), "a whole number"),
        (description_of::<i64>(), "a whole number"),
        (description_of::<f32>(), "a number"),
        (description_of::<f64>(), "a number"),
        (description_of::<bool>(), "true or false"),
        (description_of::<Vec<()>>(), "a list"),
        (description_of::<BTreeMap<(), ()>>(), "a table"),
        (description_of::<PathBuf>(), "a path in quotes"),
    ];
    let standard_type = standard_types.into_iter().find(|(description, _)| description.as_deref() == Some(expected));
    standard_type.map_or(expected, |(_, plain_words)| plain_words)
}

/// Asks `T` how it describes itself, by offering it a null. This way nothing here depends on serde's wording.
fn description_of<T: DeserializeOwned>() -> Option<String> {
    match T::deserialize(UnitDeserializer::new()) {
        Err(Problem::Mismatch { expected, .. }) => Some(expected),
        _ => None,
    }
}

/// Deserialises from a JSON value as serde_json does, but fails with a [`Problem`].
struct ValueDeserializer<'de>(&'de Value);

impl<'de> IntoDeserializer<'de, Problem> for ValueDeserializer<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// Returns the keys and values of `table`, in the form that serde's `MapDeserializer` reads.
fn entries(table: &serde_json::Map<String, Value>) -> impl Iterator<Item = (&str, ValueDeserializer<'_>)> {
    table.iter().map(|(key, value)| (key.as_str(), ValueDeserializer(value)))
}

impl<'de> Deserializer<'de> for ValueDeserializer<'de> {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(flag) => visitor.visit_bool(*flag),
            Value::Number(number) => match (number.as_u64(), number.as_i64()) {
                (Some(unsigned), _) => visitor.visit_u64(unsigned),
                (_, Some(signed)) => visitor.visit_i64(signed),
                _ => visitor.visit_f64(number.as_f64().unwrap_or_default()),
            },
            Value::String(text) => visitor.visit_borrowed_str(text),
            Value::Array(items) => SeqDeserializer::new(items.iter().map(ValueDeserializer)).deserialize_any(visitor),
            Value::Object(table) => MapDeserializer::new(entries(table)).deserialize_any(visitor),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, Problem> {
        match self.0 {
            Value::Array(items) if items.len() > length => Err(de::Error::invalid_length(items.len(), &visitor)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let is_table = self.0.is_object();
        match self.deserialize_any(visitor) {
            // A struct describes itself by its Rust name, unless it has a `#[serde(expecting)]` for users to read.
            Err(Problem::Mismatch { expected, found }) if !is_table && expected.contains(name) => {
                Err(Problem::Mismatch { expected: "a table".into(), found })
            }
            outcome => outcome,
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        match self.0 {
            Value::String(variant) => visitor.visit_enum(variant.as_str().into_deserializer()),
            Value::Object(table) => {
                visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(entries(table))))
            }
            _ => self.deserialize_any(visitor).map_err(|problem| match problem {
                Problem::Mismatch { found, .. } => Problem::Mismatch { expected: list_choices(variants), found },
                other => other,
            }),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq
        tuple_struct map identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use serde::{Deserialize, Serialize};
    use serde_json::json;

    use super::*;
    use crate::mode::Table;

    #[derive(Default, Serialize, Deserialize)]
    #[serde(default)]
    struct Settings {
        lives: u8,
        file: PathBuf,
        tags: Vec<String>,
        point: [f32; 3],
        side: Option<Side>,
        door: Option<Door>,
        by_team: BTreeMap<u8, u8>,
        #[serde(flatten)]
        flattened: Flattened,
    }

    #[derive(Default, Serialize, Deserialize)]
    #[serde(default)]
    struct Flattened {
        is_dark: bool,
    }

    #[derive(Serialize, Deserialize)]
    enum Side {
        Red,
        Blue,
    }

    #[derive(Serialize, Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Door {
        width: f32,
    }

    fn error(given: Value) -> String {
        Table::new(given).read::<Settings>().err().unwrap().to_string()
    }

    #[test]
    fn a_value_that_does_not_fit_is_described_without_rusts_type_names() {
        for (given, message) in [
            (json!({"lives": 300}), "lives: expected a whole number from 0 to 255, found integer `300`"),
            (
                json!({"lives": "a, expected b"}),
                "lives: expected a whole number from 0 to 255, found string \"a, expected b\"",
            ),
            (json!({"file": true}), "file: expected a path in quotes, found boolean `true`"),
            (json!({"tags": {}}), "tags: expected a list, found a table"),
            (json!({"point": [1, "2", 3]}), "point.1: expected a number, found string \"2\""),
            (json!({"point": [1, 2]}), "point: expected an array of length 3, found a list of 2"),
            (json!({"point": [1, 2, 3, 4]}), "point: expected an array of length 3, found a list of 4"),
            (json!({"side": "Green"}), "side: unknown value `Green`, expected `Red` or `Blue`"),
            (json!({"side": 1}), "side: expected `Red` or `Blue`, found integer `1`"),
            (json!({"door": 1.5}), "door: expected a table, found floating point `1.5`"),
            (json!({"door": {}}), "door: missing key `width`"),
            (json!({"door": {"with": 1}}), "door.with: unknown key `with`, expected `width`"),
            (json!({"by_team": []}), "by_team: expected a table, found a list"),
            (json!({"is_dark": 1}), ": expected true or false, found integer `1`"),
        ] {
            assert_eq!(error(given), message);
        }
    }

    #[test]
    fn a_map_with_numbers_for_keys_is_accepted_and_is_not_blamed_for_another_keys_error() {
        assert_eq!(Table::new(json!({"by_team": {"1": 2}})).read::<Settings>().unwrap().by_team[&1], 2);
        assert!(error(json!({"by_team": {"1": 2}, "lives": -1})).starts_with("lives: "));
    }
}
