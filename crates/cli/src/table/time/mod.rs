//! A table's time: where it is found, and the scale that it is put on.

mod axis;
mod months;
mod scale;

pub(super) use axis::find_axis;
pub(super) use months::unfold_months;
pub(crate) use scale::median_step;
pub use scale::{TimeScale, TimeUnit};

use std::borrow::Cow;
use std::ops::RangeInclusive;

use super::{Column, Kind};

/// Numbers that can be taken for years with no heading that says so.
const LIKELY_YEARS: RangeInclusive<f64> = 1600.0..=2300.0;

/// Whether `column` has values, and all are whole numbers in `range`.
fn holds_whole(column: &Column, range: RangeInclusive<f64>) -> bool {
    holds(column, |value| range.contains(&value) && value.fract() == 0.0)
}

/// Whether `column` has numbers, and all pass `test`.
fn holds(column: &Column, test: impl Fn(f64) -> bool) -> bool {
    matches!(column.kind, Kind::Number | Kind::Month)
        && column.missing < column.values.len()
        && column.values.iter().all(|&value| value.is_nan() || test(value))
}

/// Whether `values` rise at every step, or fall at every step.
fn is_monotonic(values: &[f64]) -> bool {
    values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b)
}

/// `values` ascending, so that what is judged from them does not depend on the order of the rows.
fn in_order(values: &[f64]) -> Cow<'_, [f64]> {
    let mut values = Cow::from(values);
    if !values.is_sorted() {
        values.to_mut().sort_unstable_by(f64::total_cmp);
    }
    values
}

fn never_repeats(values: &[f64]) -> bool {
    is_monotonic(&in_order(values))
}
