//! What a script expects of a field of its report.

use serde::{Deserialize, Serialize};

use crate::mode::SettingError;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(expecting = "a table such as { min = 0.99, per = \"fired\" }")]
pub(crate) struct Expectation {
    min: Option<f64>,
    max: Option<f64>,
    /// Another field to divide by.
    per: Option<String>,
}

impl Expectation {
    pub(super) fn check(&self) -> Result<(), SettingError> {
        match (self.min, self.max) {
            (None, None) => Err(SettingError::at(Vec::new(), "needs a min, a max or both")),
            (Some(min), Some(max)) if min > max => Err(SettingError::new("min", format!("is above the max of {max}"))),
            _ => Ok(()),
        }
    }

    /// How `field` fails this, if it does. `get` reads the group's report.
    pub(super) fn failure(&self, field: &str, get: impl Fn(&str) -> Option<f64>) -> Option<String> {
        let read = |field: &str| get(field).ok_or_else(|| format!("the report has no field {field:?}"));
        let measure = || match &self.per {
            None => Ok((field.to_owned(), read(field)?)),
            Some(per) if read(per)? == 0.0 => Err(format!("{per} is 0, so {field} per {per} shows nothing")),
            Some(per) => Ok((format!("{field} per {per}"), read(field)? / read(per)?)),
        };
        let (what, value) = match measure() {
            Ok(measured) => measured,
            Err(problem) => return Some(problem),
        };
        let low = self.min.filter(|&min| value < min).map(|min| format!("at least {min}"));
        let bound = low.or(self.max.filter(|&max| value > max).map(|max| format!("at most {max}")))?;
        Some(format!("{what} is {}, and should be {bound}", (value * 1e6).round() / 1e6))
    }
}
