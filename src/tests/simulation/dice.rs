//! The simulation's random choices, and the writing of what was chosen as TOML.

use std::ops::Range;

use glam::Vec3;
use serde_json::{Value, json};

use crate::Rng;

/// A seeded source of choices. Each number has at most two decimal places, so that a written config is easy to read.
pub(super) struct Dice(Rng);

impl Dice {
    pub(super) fn new(seed: u64) -> Dice {
        Dice(Rng::new(seed))
    }

    pub(super) fn chance(&mut self, probability: f32) -> bool {
        self.0.unit() < probability
    }

    pub(super) fn number(&mut self, range: Range<f32>) -> f32 {
        ((range.start + self.0.unit() * (range.end - range.start)) * 100.0).round() / 100.0
    }

    pub(super) fn whole(&mut self, range: Range<u32>) -> u32 {
        range.start + self.0.below(range.end - range.start)
    }

    pub(super) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.0.below(choices.len() as u32) as usize].clone()
    }

    /// Removes one of `choices` and returns it.
    pub(super) fn take<T>(&mut self, choices: &mut Vec<T>) -> T {
        choices.swap_remove(self.0.below(choices.len() as u32) as usize)
    }

    /// Returns what `draw` returns with this `probability`, and otherwise `None`.
    pub(super) fn maybe<T>(&mut self, probability: f32, draw: impl FnOnce(&mut Dice) -> T) -> Option<T> {
        self.chance(probability).then(|| draw(self))
    }

    /// Returns a horizontal vector whose X and Z are each at most `reach` from 0.
    pub(super) fn offset(&mut self, reach: f32) -> Vec3 {
        Vec3::new(self.number(-reach..reach), 0.0, self.number(-reach..reach))
    }
}

pub(super) fn vector(vector: Vec3) -> Value {
    json!(vector.to_array())
}

/// Returns a line of TOML for each key of the JSON object `table`. A key whose value is null is left out.
pub(super) fn to_toml(table: &Value) -> String {
    let line = |(key, value): (&String, &Value)| match value {
        Value::Array(items) if items.iter().any(Value::is_object) => {
            format!("{key} = [\n{}]\n", String::from_iter(items.iter().map(|item| format!("    {},\n", inline(item)))))
        }
        Value::Object(tables) if !tables.is_empty() && tables.values().all(Value::is_object) => {
            String::from_iter(tables.iter().map(|(name, table)| format!("{key}.{name} = {}\n", inline(table))))
        }
        _ => format!("{key} = {}\n", inline(value)),
    };
    table.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()).map(line).collect()
}

fn inline(value: &Value) -> String {
    match value {
        Value::Object(table) => {
            let given = table.iter().filter(|(_, value)| !value.is_null());
            format!(
                "{{ {} }}",
                Vec::from_iter(given.map(|(key, value)| format!("{key} = {}", inline(value)))).join(", ")
            )
        }
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        Value::Number(number) if number.is_f64() => {
            format!("{:?}", (number.as_f64().unwrap() * 1000.0).round() / 1000.0)
        }
        other => other.to_string(),
    }
}
