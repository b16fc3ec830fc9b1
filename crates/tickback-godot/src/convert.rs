//! Converts tickback's values to the plain values that GDScript receives: numbers, vectors, arrays and dictionaries.
//!
//! Every native class of this crate builds its results with these helpers. GDScript's typed properties cannot be null
//! unless they hold objects, so a missing number becomes -1 and a missing name becomes an empty string.

use std::time::Duration;

use godot::prelude::*;
use serde_json::Value;
use tickback::geometry::{Aim, Level};
use tickback::protocol::{Player, PlayerId};

/// A value that can be passed to GDScript.
pub(crate) trait ToScript {
    /// Returns the value as a plain Godot value, which holds no object.
    fn to_script(&self) -> Variant;
}

/// Builds a dictionary from `key: value` pairs, where each value implements [`ToScript`]. The add-on copies such a
/// *record* into one of its data classes, which must have a property for each key.
macro_rules! record {
    ($($key:ident: $value:expr),* $(,)?) => {{
        let mut record = godot::builtin::VarDictionary::new();
        $(record.set(stringify!($key), &$crate::convert::ToScript::to_script(&$value));)*
        godot::meta::ToGodot::to_variant(&record)
    }};
}
pub(crate) use record;

/// Returns an untyped Godot array of the `items`.
pub(crate) fn to_array<T: ToScript>(items: impl IntoIterator<Item = T>) -> Variant {
    items.into_iter().map(|item| item.to_script()).collect::<VarArray>().to_variant()
}

/// Returns a Godot dictionary of the `entries`, which are pairs of a key and a value.
pub(crate) fn to_dictionary(entries: impl IntoIterator<Item = (impl ToScript, impl ToScript)>) -> Variant {
    let mut dictionary = VarDictionary::new();
    for (key, value) in entries {
        dictionary.set(&key.to_script(), &value.to_script());
    }
    dictionary.to_variant()
}

/// Converts `value`, or returns null for `None`.
pub(crate) fn or_null(value: Option<impl ToScript>) -> Variant {
    value.map(|value| value.to_script()).unwrap_or_default()
}

/// Converts `value` to the dictionaries and arrays of its JSON form. Returns null if `value` has no JSON form.
pub(crate) fn via_json(value: &impl serde::Serialize) -> Variant {
    serde_json::to_value(value).unwrap_or_default().to_script()
}

/// Returns the transform of a body whose feet are at `position`. `yaw` is in 65,536ths of a turn.
pub(crate) fn body_transform(position: [f32; 3], yaw: u16) -> Transform3D {
    let (yaw_radians, _) = Aim { yaw, pitch: 0 }.radians();
    Transform3D::new(Basis::from_axis_angle(Vector3::UP, yaw_radians), Vector3::from_array(position))
}

/// Returns the text of the error in `result`, or an empty string on success. The native methods report failures in
/// this way.
pub(crate) fn error_text(result: Result<(), impl ToString>) -> GString {
    result.err().map(|error| GString::from(&error.to_string())).unwrap_or_default()
}

/// Implements [`ToScript`] from lines of the form `Type, OtherType => |value| expression;`. The expression gives the
/// Godot value for a `value` of any of those types.
macro_rules! impl_to_script {
    ($($($source:ty),+ => |$value:ident| $converted:expr;)*) => {
        $($(impl ToScript for $source {
            fn to_script(&self) -> Variant {
                let $value = self;
                $converted.to_variant()
            }
        })+)*
    };
}

impl_to_script! {
    Variant, bool, f32, f64, i64, Transform3D, Vector2, Aabb, String => |value| value;
    u8, u16, u32, u64, usize, i32 => |number| *number as i64;
    str => |text| GString::from(text);
    Duration => |duration| duration.as_secs_f64();
    PlayerId => |id| id.0;
    [f32; 3] => |vector| Vector3::from_array(*vector);
    [i32; 4], [i32; 8] => |numbers| PackedInt32Array::from(numbers.as_slice());
    [i32] => |numbers| PackedInt32Array::from(numbers);
    [u8] => |bytes| PackedByteArray::from(bytes);
    Option<u8>, Option<u16>, Option<u32> => |number| number.map_or(-1, i64::from);
    Option<PlayerId> => |player| player.map_or(-1, |id| i64::from(id.0));
    Option<&str> => |name| GString::from(name.unwrap_or_default());
    Level => |level| level.triangles().flatten().map(Vector3::from_array).collect::<PackedVector3Array>();
    Player => |player| record! { id: player.id, name: player.name, team: player.team, is_bot: player.is_bot };
}

impl<T: ToScript + ?Sized> ToScript for &T {
    fn to_script(&self) -> Variant {
        T::to_script(self)
    }
}

/// Converts JSON to dictionaries and arrays. Integers stay integers, whereas Godot's own JSON parser would turn them
/// into floats.
impl ToScript for Value {
    fn to_script(&self) -> Variant {
        match self {
            Value::Null => Variant::nil(),
            Value::Bool(flag) => flag.to_script(),
            Value::Number(number) => match number.as_i64() {
                Some(integer) => integer.to_script(),
                None => or_null(number.as_f64()),
            },
            Value::String(text) => text.to_script(),
            Value::Array(items) => to_array(items),
            Value::Object(entries) => to_dictionary(entries),
        }
    }
}
