//! Checks a bot script's expectations, such as `expect.hit = { min = 0.99, per = "fired" }`.
//!
//! An expectation sets bounds on one figure in a group's report. A bot script is a TOML file of instructions for test
//! bots, and a *group* is a set of its bots that behave alike. The report lists each expectation that fails.

use serde::{Deserialize, Serialize};

use crate::mode::SettingError;

/// The inclusive bounds on one figure of a report.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(expecting = "a table such as { min = 0.99, per = \"fired\" }")]
pub(crate) struct Expectation {
    min: Option<f64>,
    max: Option<f64>,
    /// The name of another figure, by which the figure is divided before it is compared with the bounds.
    per: Option<String>,
}

impl Expectation {
    /// Returns an error if the expectation has no bounds, or if its bounds are in the wrong order.
    pub(super) fn check(&self) -> Result<(), SettingError> {
        match (self.min, self.max) {
            (None, None) => Err(SettingError::at(Vec::new(), "needs a min, a max or both")),
            (Some(min), Some(max)) if min > max => Err(SettingError::new("min", format!("is above the max of {max}"))),
            _ => Ok(()),
        }
    }

    /// Returns a message if the figure named `field` fails this expectation. `get` looks up a figure in the group's
    /// report. A missing figure, or a `per` figure of 0, is a failure too.
    pub(super) fn failure(&self, field: &str, get: impl Fn(&str) -> Option<f64>) -> Option<String> {
        let read = |field: &str| get(field).ok_or_else(|| format!("the report has no field {field:?}"));
        let measure = || match &self.per {
            None => Ok((field.to_owned(), read(field)?)),
            Some(per) if read(per)? == 0.0 => Err(format!("{per} is 0, so {field} per {per} shows nothing")),
            Some(per) => Ok((format!("{field} per {per}"), read(field)? / read(per)?)),
        };
        let (label, value) = match measure() {
            Ok(measured) => measured,
            Err(problem) => return Some(problem),
        };
        let bound = match (self.min, self.max) {
            (Some(min), _) if value < min => format!("at least {min}"),
            (_, Some(max)) if value > max => format!("at most {max}"),
            _ => return None,
        };
        Some(format!("{label} is {}, and should be {bound}", (value * 1e6).round() / 1e6))
    }
}
