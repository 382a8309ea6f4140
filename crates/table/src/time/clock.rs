//! Puts times of day on their scale. The rows' clock runs on past midnight, while times that are
//! data, such as sunrise, stay as written.

use super::values::{is_headed_as_time, is_monotonic};
use crate::column::{Column, range};
use crate::error::Fault;
use crate::kind::Kind;
use crate::note::Note;
use crate::options::Options;
use crate::scale::{DAY_HOURS, DayScale};
use crate::table::Table;

/// A fall of this many hours is nearer to the next day than to the same one.
const HALF_DAY: f64 = DAY_HOURS / 2.0;
/// The most hours in a short step. Shuffled times are typically six apart.
const SHORT_STEP: f64 = 4.0;
/// The share of a clock's steps that go one way. It lets a long log have a few rows out of order.
const ONE_WAY: f64 = 0.9;

pub fn scale_times_of_day(table: &mut Table, options: &Options) {
    // Beside dates, the unit is that of the dates.
    let unit = options.time_unit.filter(|_| table.time.is_none()).unwrap_or(DayScale::HOURS.unit);
    let given = options.day_scale.unwrap_or(DayScale { unit, span: None });
    let clock = find_clock(table, options);
    for column in table.columns.iter_mut().filter(|column| column.kind == Kind::TimeOfDay) {
        let hours = &column.values;
        let days = match given.span {
            _ if clock != Some(column.number) => None,
            None => own_days(hours),
            Some(_) => days_on_scale(hours, given).or_else(|| {
                column.fault.get_or_insert(Fault::WhichDay { unit: given.unit });
                None
            }),
        };
        let (name, line) = (column.name(), |row| table.row_lines.line(row));
        column.notes.extend(match &days {
            Some(days) => (days.iter().position(|&day| day > 0.0))
                .map(|row| Note::PastMidnight { column: name, line: line(row) }),
            None if table.time.is_some() || options.day_scale.is_some() => None,
            None => (hours.windows(2).position(|pair| pair[0] - pair[1] >= HALF_DAY))
                .map(|row| Note::TimesAsWritten { column: name, line: line(row + 1) }),
        });
        let mut scale = DayScale { span: None, ..given };
        if let Some(days) = days {
            column.values = run_on(hours, &days).collect();
            scale.span = given.span.or(column.range());
        }
        column.values.iter_mut().for_each(|hours| *hours = scale.value(*hours));
        column.day_scale = Some(scale);
    }
}

/// The number of the column that may be the rows' clock.
fn find_clock(table: &Table, options: &Options) -> Option<usize> {
    let times = || table.columns.iter().filter(|column| column.kind == Kind::TimeOfDay);
    if let Some(scale) = options.day_scale {
        let named = times().find(|column| Some(column.name()) == options.clock);
        return scale.span.and(named.or_else(|| times().next())).map(Column::number);
    }
    let is_named = |column: &&Column| {
        is_headed_as_time(column) || ["", "t", "hour", "clock"].contains(&column.keyword().as_str())
    };
    // Rows that a first column counts, as it may count days, need no clock of another name.
    let is_counted = |first: &Column| first.kind == Kind::Number && is_monotonic(&first.values);
    let unnamed = || times().next().filter(|_| !is_counted(&table.columns[0]));
    times().find(is_named).or_else(unnamed).filter(|_| table.time.is_none()).map(Column::number)
}

/// Each row's day, from 0, if `hours` are the readings of a clock.
fn own_days(hours: &[f64]) -> Option<Vec<f64>> {
    let is_one_day = hours.iter().filter(|hour| !hour.is_nan()).is_sorted();
    if is_one_day { Some(vec![0.0; hours.len()]) } else { steady_days(hours) }
}

/// Each row's day on the scale of an earlier read, if that can be told.
fn days_on_scale(hours: &[f64], scale: DayScale) -> Option<Vec<f64>> {
    let earliest = |days: &[f64]| range(run_on(hours, days)).map(|(earliest, _)| earliest);
    // Rows that begin where the earlier ones did are read as those were.
    let start = scale.span.map(|(first, _)| first);
    if let Some(days) = own_days(hours).filter(|days| earliest(days) == start) {
        return Some(days);
    }
    let Some(days) = steady_days(hours) else {
        return hours.iter().map(|&hour| scale.day_of(hour)).collect();
    };
    let shift = scale.day_of(earliest(&days)?)?;
    Some(days.iter().map(|day| day + shift).collect())
}

/// Each row's day, from 0, if the times go steadily round the dial: forwards, or backwards in a log
/// with its newest row first.
fn steady_days(hours: &[f64]) -> Option<Vec<f64>> {
    let present = || hours.iter().copied().filter(|hour| !hour.is_nan());
    let shorter_way =
        |(from, to): (f64, f64)| HALF_DAY - (HALF_DAY - to + from).rem_euclid(DAY_HOURS);
    let steps = present().zip(present().skip(1)).map(shorter_way);
    let mut steps = Vec::from_iter(steps.filter(|step| step.abs() > 1e-9));
    let middle = steps.len().checked_sub(1)? / 2;
    let usual = *steps.select_nth_unstable_by(middle, f64::total_cmp).1;
    let onward = steps.iter().filter(|&step| step * usual > 0.0).count();
    let is_even = steps.len() > 1 && steps.iter().all(|step| (step / usual - 1.0).abs() < 0.1);
    if (onward as f64) < ONE_WAY * steps.len() as f64 || usual.abs() > SHORT_STEP && !is_even {
        return None;
    }

    let (direction, mut day, mut before) = (usual.signum(), 0.0, present().next()?);
    let mut days = Vec::with_capacity(hours.len());
    for &hour in hours {
        let step = direction * (hour - before);
        if step <= -HALF_DAY {
            day += direction;
        } else if step >= DAY_HOURS - SHORT_STEP {
            // A row out of order has stepped back over midnight.
            day -= direction;
        }
        before = if hour.is_nan() { before } else { hour };
        days.push(day);
    }
    let (first, _) = range(days.iter().copied())?;
    Some(days.into_iter().map(|day| day - first).collect())
}

fn run_on(hours: &[f64], days: &[f64]) -> impl Iterator<Item = f64> {
    hours.iter().zip(days).map(|(hour, day)| hour + DAY_HOURS * day)
}
