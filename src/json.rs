//! Two small operations on JSON tables, which configs and the headers of recordings both need.

use serde_json::Value;

/// Returns the value of `key`, which is a dotted path such as `webhook.url`, if `table` has one that is not null.
pub(crate) fn given_value<'a>(table: &'a Value, key: &str) -> Option<&'a Value> {
    key.split('.').try_fold(table, |table, step| table.get(step)).filter(|value| !value.is_null())
}

/// Copies into `table` each key that only `fallback` has. Nested tables are filled in the same way.
pub(crate) fn fill_missing_keys(table: &mut Value, fallback: &Value) {
    let (Some(table), Some(fallback)) = (table.as_object_mut(), fallback.as_object()) else { return };
    for (key, value) in fallback {
        fill_missing_keys(table.entry(key).or_insert_with(|| value.clone()), value);
    }
}
