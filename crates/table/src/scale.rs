//! Dates and times of day as numbers on a uniform scale.

use std::fmt;
use std::ops::RangeInclusive;

use jiff::civil::{Date, Time, date};
use serde::{Deserialize, Serialize};

use crate::cell::date::{self, DAY, HOUR};
use crate::choice::TimeUnit;

/// Numbers that can be taken for years with no heading that says so.
pub const LIKELY_YEARS: RangeInclusive<f64> = 1600.0..=2300.0;

/// The hours in a day.
pub const DAY_HOURS: f64 = 24.0;

impl TimeUnit {
    /// The unit that suits rows `step` seconds apart.
    pub(crate) fn for_step(step: f64) -> Self {
        match step {
            _ if step >= 27.0 * DAY => Self::Years,
            _ if step >= DAY => Self::Days,
            _ if step >= 60.0 => Self::Hours,
            _ => Self::Seconds,
        }
    }

    fn seconds(self) -> f64 {
        match self {
            Self::Years => 365.2422 * DAY,
            Self::Days => DAY,
            Self::Hours => HOUR,
            Self::Minutes => 60.0,
            Self::Seconds => 1.0,
        }
    }
}

/// Counts equal units from an origin, so that a period keeps its phase across leap years.
///
/// The count is 0 at the origin, except that years count on from the origin's year and so read
/// like decimal years.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimeScale {
    /// What is counted.
    pub unit: TimeUnit,
    /// The day whose first instant the count starts from.
    pub origin: Date,
}

impl TimeScale {
    /// The scale of decimal years.
    pub const YEARS: Self = Self { unit: TimeUnit::Years, origin: date(2000, 1, 1) };

    /// The scale for a record that begins at `first` seconds since 1970.
    pub(crate) fn new(unit: TimeUnit, first: f64) -> Self {
        match date::from_seconds(first) {
            Some(first) if unit != TimeUnit::Years => Self { unit, origin: first.date() },
            _ => Self { unit, ..Self::YEARS },
        }
    }

    /// The date at `value`, as `2024-01-31` or `2024-01-31T06:30:00`, if the calendar has one.
    pub fn date(self, value: f64) -> Option<String> {
        let time = date::from_seconds(self.seconds(value))?;
        Some(if time.time() == Time::midnight() {
            time.date().to_string()
        } else {
            time.to_string()
        })
    }

    /// Whether its values read like decimal years.
    pub fn in_years(self) -> bool {
        self.unit == TimeUnit::Years
    }

    /// The count at `seconds` since 1970.
    pub(crate) fn value(self, seconds: f64) -> f64 {
        self.converter()(seconds)
    }

    /// [`value`](Self::value), with the calendar work done once.
    pub(crate) fn converter(self) -> impl Fn(f64) -> f64 {
        let origin = date::to_seconds(self.origin.into());
        let (unit, start) = (self.unit.seconds(), self.start());
        move |seconds| start + (seconds - origin) / unit
    }

    /// The seconds since 1970 at `value`.
    pub(crate) fn seconds(self, value: f64) -> f64 {
        date::to_seconds(self.origin.into()) + (value - self.start()) * self.unit.seconds()
    }

    fn start(self) -> f64 {
        if self.in_years() { f64::from(self.origin.year()) } else { 0.0 }
    }
}

impl fmt::Display for TimeScale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.in_years() {
            write!(f, "years of 365.2422 days ({} is {})", self.origin, self.origin.year())
        } else {
            write!(f, "{} since {}", self.unit, self.origin)
        }
    }
}

/// Counts times of day from midnight. A clock counts on through later midnights.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DayScale {
    /// What is counted.
    pub unit: TimeUnit,
    /// If the column is the rows' clock, its earliest and latest time, in hours whatever the unit.
    /// `None` for times that are data, which stay as written.
    pub span: Option<(f64, f64)>,
}

impl DayScale {
    /// Hours, as written.
    pub const HOURS: Self = Self { unit: TimeUnit::Hours, span: None };

    /// The count at `hours` since the first midnight.
    pub(crate) fn value(self, hours: f64) -> f64 {
        // Rounding to microseconds gives back whole seconds, which hours cannot hold exactly.
        let seconds = (hours * HOUR * 1e6).round() / 1e6;
        if self.unit == TimeUnit::Hours { hours } else { seconds / self.unit.seconds() }
    }

    /// The day, 0 or 1, that puts a time of day nearest to the span. `None` if the span is so long
    /// that a later day is as likely.
    pub(crate) fn day_of(self, hours: f64) -> Option<f64> {
        let Some((first, last)) = self.span else { return Some(0.0) };
        let is_next_day = hours < first.midpoint(last) - DAY_HOURS / 2.0;
        (last - first < DAY_HOURS).then_some(f64::from(is_next_day))
    }

    /// The one day on which the span holds a time of day, if there is just one.
    pub(crate) fn only_day_of(self, hours: f64) -> Option<f64> {
        let (first, last) = self.span?;
        let day = ((first - hours) / DAY_HOURS).ceil();
        (day == ((last - hours) / DAY_HOURS).floor()).then_some(day)
    }
}

impl fmt::Display for DayScale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} since midnight", self.unit)
    }
}

/// The median distance between neighbours that differ, from an even sample of the rows.
pub fn median_step(values: &[f64]) -> Option<f64> {
    const SAMPLE: usize = 10_000;
    let distance = |pair: &[f64]| Some((pair[1] - pair[0]).abs()).filter(|&step| step > 0.0);
    let sample = values.windows(2).step_by(values.len() / SAMPLE + 1);
    let mut steps: Vec<f64> = sample.filter_map(distance).collect();
    if steps.is_empty() {
        steps.extend(values.windows(2).find_map(distance));
    }
    let middle = steps.len().checked_sub(1)? / 2;
    Some(*steps.select_nth_unstable_by(middle, f64::total_cmp).1)
}
