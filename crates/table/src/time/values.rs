//! Tests of a column's name and values, by which time is recognized.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use crate::column::Column;
use crate::kind::Kind;

pub fn is_headed_as_time(column: &Column) -> bool {
    let heading = column.heading.to_lowercase();
    ["date", "time", "year", "month", "yyyy"].iter().any(|word| heading.contains(word))
}

/// Whether `column` has values, and all are whole numbers in `range`.
pub fn holds_whole(column: &Column, range: RangeInclusive<f64>) -> bool {
    holds(column, |value| range.contains(&value) && value.fract() == 0.0)
}

/// Whether `column` has numbers, and all pass `test`.
pub fn holds(column: &Column, test: impl Fn(f64) -> bool) -> bool {
    matches!(column.kind, Kind::Number | Kind::Month)
        && column.missing < column.values.len()
        && column.values.iter().all(|&value| value.is_nan() || test(value))
}

/// Whether `values` rise at every step, or fall at every step.
pub fn is_monotonic(values: &[f64]) -> bool {
    values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b)
}

/// `values` ascending, so that what is judged from them does not depend on the order of the rows.
pub fn in_order(values: &[f64]) -> Cow<'_, [f64]> {
    let mut values = Cow::from(values);
    if !values.is_sorted() {
        values.to_mut().sort_unstable_by(f64::total_cmp);
    }
    values
}

pub fn never_repeats(values: &[f64]) -> bool {
    is_monotonic(&in_order(values))
}
