//! tickback's values as Godot's plain ones: numbers, vectors, arrays and dictionaries.

use std::time::Duration;

use godot::prelude::*;
use serde_json::Value;
use tickback::geometry::{Aim, Level};
use tickback::protocol::{Player, PlayerId};

pub(crate) trait Plain {
    fn plain(&self) -> Variant;
}

/// A dictionary of plain values. The add-on's data classes have a property for each key.
macro_rules! record {
    ($($key:ident: $value:expr),* $(,)?) => {{
        let mut record = godot::builtin::VarDictionary::new();
        $(record.set(stringify!($key), &$crate::plain::Plain::plain(&$value));)*
        godot::meta::ToGodot::to_variant(&record)
    }};
}
pub(crate) use record;

pub(crate) fn list<T: Plain>(items: impl IntoIterator<Item = T>) -> Variant {
    items.into_iter().map(|item| item.plain()).collect::<VarArray>().to_variant()
}

/// Nothing at all is `null`. A missing number is -1, and a missing name is empty.
pub(crate) fn or_null(value: Option<impl Plain>) -> Variant {
    value.map(|value| value.plain()).unwrap_or_default()
}

/// A body's: at its feet, and turned by its yaw alone.
pub(crate) fn placed(position: [f32; 3], yaw: u16) -> Transform3D {
    let (yaw, _) = Aim { yaw, pitch: 0 }.radians();
    Transform3D::new(Basis::from_axis_angle(Vector3::UP, yaw), Vector3::from_array(position))
}

/// The text of an error, or nothing.
pub(crate) fn problem(outcome: Result<(), impl ToString>) -> GString {
    outcome.err().map(|error| GString::from(&error.to_string())).unwrap_or_default()
}

macro_rules! plain {
    ($($($kind:ty),+ => |$it:ident| $value:expr;)*) => {
        $($(impl Plain for $kind {
            fn plain(&self) -> Variant {
                let $it = self;
                $value.to_variant()
            }
        })+)*
    };
}

plain! {
    Variant, bool, f32, f64, i64, Transform3D, Vector2, Aabb, String => |it| it;
    u8, u16, u32, u64, usize, i32 => |it| *it as i64;
    str => |it| GString::from(it);
    Duration => |it| it.as_secs_f64();
    PlayerId => |it| it.0;
    [f32; 3] => |it| Vector3::from_array(*it);
    [i32; 4], [i32; 8] => |it| PackedInt32Array::from(it.as_slice());
    [i32] => |it| PackedInt32Array::from(it);
    [u8] => |it| PackedByteArray::from(it);
    Option<u8>, Option<u16>, Option<u32> => |it| it.map_or(-1, i64::from);
    Option<PlayerId> => |it| it.map_or(-1, |id| i64::from(id.0));
    Option<&str> => |it| GString::from(it.unwrap_or_default());
    Level => |it| it.triangles().flatten().map(Vector3::from_array).collect::<PackedVector3Array>();
    Player => |it| record! { id: it.id, name: it.name, team: it.team, is_bot: it.is_bot };
}

impl<T: Plain + ?Sized> Plain for &T {
    fn plain(&self) -> Variant {
        T::plain(self)
    }
}

/// Whole numbers stay whole, which they would not through Godot's own JSON.
impl Plain for Value {
    fn plain(&self) -> Variant {
        match self {
            Value::Null => Variant::nil(),
            Value::Bool(flag) => flag.plain(),
            Value::Number(number) => number.as_i64().map_or_else(|| or_null(number.as_f64()), |whole| whole.plain()),
            Value::String(text) => text.plain(),
            Value::Array(items) => list(items),
            Value::Object(entries) => table(entries),
        }
    }
}

pub(crate) fn table(entries: impl IntoIterator<Item = (impl Plain, impl Plain)>) -> Variant {
    let mut table = VarDictionary::new();
    for (key, value) in entries {
        table.set(&key.plain(), &value.plain());
    }
    table.to_variant()
}

pub(crate) fn json(value: &impl serde::Serialize) -> Variant {
    serde_json::to_value(value).unwrap_or_default().plain()
}
