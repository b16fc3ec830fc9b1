//! Names the first value that differs between two states of a Rust game, by comparing the states as JSON. The sync test
//! and the report of a desync both use it.

use serde_json::Value;

/// A value that differs between two simulations of one frame.
#[derive(Default)]
pub(super) struct Difference {
    /// The value's place in the state, such as `.rolls[1]`. It is empty if no single value can be named.
    pub(super) path: String,
    /// The value in the first state, as text.
    pub(super) first: String,
    /// The value in the second state, as text.
    pub(super) second: String,
}

/// Returns the first value that differs between `first` and `second`, which are both at `path` in their states. The
/// order of a map's keys counts as a difference, because the order changes the hash.
pub(super) fn find_difference(path: &str, first: &Value, second: &Value) -> Option<Difference> {
    match (first, second) {
        (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => {
            a.iter().zip(b.values()).find_map(|((key, a), b)| find_difference(&format!("{path}.{key}"), a, b))
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).enumerate().find_map(|(index, (a, b))| find_difference(&format!("{path}[{index}]"), a, b))
        }
        _ => {
            let difference = Difference { path: path.into(), first: first.to_string(), second: second.to_string() };
            (difference.first != difference.second).then_some(difference)
        }
    }
}
