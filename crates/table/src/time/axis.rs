//! Finds the time axis, and puts every column of dates on its scale.

use super::values::{holds, holds_whole, in_order, is_headed_as_time, is_monotonic, never_repeats};
use crate::cell::date::{self, DAY, HOUR};
use crate::choice::TimeUnit;
use crate::column::{Column, Role};
use crate::error::Fault;
use crate::kind::Kind;
use crate::options::Options;
use crate::scale::{LIKELY_YEARS, TimeScale, median_step};
use crate::table::Table;

const YEAR: &[&str] = &["year", "years", "yr", "yyyy", "yy"];
const MONTH: &[&str] = &["month", "mon", "mo", "mm", "mn", "mth"];
const DAY_OF_MONTH: &[&str] = &["day", "dd", "dy", "da"];
const DAY_OF_YEAR: &[&str] = &["doy", "yday", "day_of_year"];
const HOUR_OF_DAY: &[&str] = &["hour", "hr", "hh"];
const MINUTE: &[&str] = &["minute", "min", "mm", "mn"];
const SECOND: &[&str] = &["second", "sec", "ss"];

pub fn find_axis(table: &mut Table, options: &Options) {
    table.time = (table.columns.iter().position(|column| column.kind == Kind::Time))
        .or_else(|| packed_dates(table))
        .or_else(|| separate_parts(table))
        .or_else(|| serial_dates(table));
    if let Some(axis) = table.time {
        add_time_of_day(table, axis);
    } else {
        table.time = decimal_years(table);
    }
    let Some(axis) = table.time() else { return };

    let scale = options.time_scale.unwrap_or_else(|| choose_scale(axis, options.time_unit));
    let convert = scale.converter();
    for column in table.columns.iter_mut().filter(|column| column.kind == Kind::Time) {
        column.scale = Some(scale);
        if column.role != Role::DecimalYears {
            column.values.iter_mut().for_each(|value| *value = convert(*value));
        } else if scale != TimeScale::YEARS {
            column.values.iter_mut().for_each(|v| *v = convert(TimeScale::YEARS.seconds(*v)));
        }
    }
}

fn choose_scale(axis: &Column, unit: Option<TimeUnit>) -> TimeScale {
    let first = axis.range().map_or(f64::NAN, |(first, _)| first);
    if axis.role == Role::DecimalYears {
        return TimeScale::new(unit.unwrap_or(TimeUnit::Years), TimeScale::YEARS.seconds(first));
    }
    let by_step = || TimeUnit::for_step(median_step(&in_order(&axis.values)).unwrap_or(DAY));
    TimeScale::new(unit.unwrap_or_else(by_step), first)
}

/// Converts a column of `YYYYMM`, `YYYYMMDD`, `YYYYMMDDhh` or `YYYYMMDDhhmm`.
fn packed_dates(table: &mut Table) -> Option<usize> {
    let index = table.columns.iter().position(|column| {
        let digits = |value: f64| (value as u64).checked_ilog10();
        let length = column.values.iter().find_map(|&value| digits(value));
        // With no telling heading, only a long run with no repeats is unlikely to be dates by chance.
        let by_chance = || column.number > 1 || table.rows < 12 || !never_repeats(&column.values);
        holds(column, |value| digits(value) == length && unpack(value).is_some())
            && (is_headed_as_time(column) || !by_chance())
    })?;
    let column = &mut table.columns[index];
    column.values.iter_mut().for_each(|value| *value = unpack(*value).unwrap_or(f64::NAN));
    column.kind = Kind::Time;
    Some(index)
}

fn unpack(value: f64) -> Option<f64> {
    let packed = value as u64;
    let digits = packed.checked_ilog10().filter(|_| value.fract() == 0.0)? + 1;
    let pair = |end: u32| digits.checked_sub(end).map(|rest| packed / 10_u64.pow(rest) % 100);
    let year = packed / 10_u64.pow(digits.checked_sub(4)?);
    if !matches!(digits, 6 | 8 | 10 | 12) || !LIKELY_YEARS.contains(&(year as f64)) {
        return None;
    }
    let (year, month) = (year as i16, pair(6)? as i8);
    let Some(day) = pair(8) else { return date::mid_month(year, month) };
    let (hour @ 0..=24, minute @ 0..60) = (pair(10).unwrap_or(0), pair(12).unwrap_or(0)) else {
        return None;
    };
    Some(date::midnight(year, month, day as i8)? + (hour * 3600 + minute * 60) as f64)
}

/// Converts a column headed `date` that a spreadsheet saved as its own count of days.
fn serial_dates(table: &mut Table) -> Option<usize> {
    const SERIAL_OF_1970: f64 = 25569.0;
    let index = table.columns.iter().position(|column| {
        ["date", "datetime"].contains(&column.heading.to_lowercase().as_str())
            && holds(column, |serial| (10_000.0..55_000.0).contains(&serial))
    })?;
    let column = &mut table.columns[index];
    column.values.iter_mut().for_each(|value| *value = ((*value - SERIAL_OF_1970) * DAY).round());
    column.kind = Kind::Time;
    Some(index)
}

/// Joins columns of year, month and day into a new column at the table's end.
fn separate_parts(table: &mut Table) -> Option<usize> {
    let (parts, times) = headed_parts(&table.columns).or_else(|| leading_parts(&table.columns))?;
    let is_free = |name: &&str| !table.columns.iter().any(|c| c.heading.eq_ignore_ascii_case(name));
    let name = ["time", "date"].into_iter().find(is_free).unwrap_or("joined_time");
    let mut axis = Column::new(name.into(), table.columns.len() + 1, Kind::Time, times);

    let is_complete = |row: usize| parts.iter().all(|&i| !table.columns[i].values[row].is_nan());
    let impossible = (0..table.rows).find(|&row| axis.values[row].is_nan() && is_complete(row));
    axis.fault = impossible.map(|row| Fault::NoSuchDate { line: table.line(row) });
    for index in parts {
        absorb(&mut axis.fault, &mut table.columns[index]);
    }
    table.columns.push(axis);
    Some(table.columns.len() - 1)
}

fn headed_parts(columns: &[Column]) -> Option<(Vec<usize>, Vec<f64>)> {
    let year = find_part(columns, YEAR, 1000.0, 9999.0)?;
    let month = find_part(columns, MONTH, 1.0, 12.0)
        .or_else(|| columns.iter().position(|column| column.kind == Kind::Month));
    let Some(month) = month else {
        let day = find_part(columns, DAY_OF_YEAR, 1.0, 366.0)?;
        let join = |(&year, day): (&f64, &f64)| {
            let new_year = date::midnight(year as i16, 1, 1).filter(|_| !year.is_nan());
            new_year.map_or(f64::NAN, |new_year| new_year + (day - 1.0) * DAY)
        };
        let times = columns[year].values.iter().zip(&columns[day].values).map(join).collect();
        return Some((vec![year, day], times));
    };
    let day = find_part(columns, DAY_OF_MONTH, 1.0, 31.0);
    let parts: Vec<usize> = [year, month].into_iter().chain(day).collect();
    let times = join(columns, &parts);
    Some((parts, times))
}

/// Without headings, the first columns are a date if together they run in order.
fn leading_parts(columns: &[Column]) -> Option<(Vec<usize>, Vec<f64>)> {
    let [year, month, rest @ ..] = columns else { return None };
    if !year.heading.is_empty()
        || !holds_whole(year, LIKELY_YEARS)
        || !holds_whole(month, 1.0..=12.0)
        || is_monotonic(&year.values)
        || rest.is_empty()
    {
        return None;
    }
    let has_days = rest.len() > 1 && holds_whole(&rest[0], 1.0..=31.0);
    [vec![0, 1]].into_iter().chain(has_days.then(|| vec![0, 1, 2])).find_map(|parts| {
        let times = join(columns, &parts);
        is_monotonic(&times).then_some((parts, times))
    })
}

/// The seconds since 1970 of each row's year, month and, if `parts` has one, day.
fn join(columns: &[Column], parts: &[usize]) -> Vec<f64> {
    let time = |row: usize| {
        let part = |index: usize| Some(columns[parts[index]].values[row]).filter(|v| !v.is_nan());
        let (year, month) = (part(0)? as i16, part(1)? as i8);
        match parts.len() {
            2 => date::mid_month(year, month),
            _ => date::midnight(year, month, part(2)? as i8),
        }
    };
    (0..columns[parts[0]].values.len()).map(|row| time(row).unwrap_or(f64::NAN)).collect()
}

fn find_part(columns: &[Column], names: &[&str], low: f64, high: f64) -> Option<usize> {
    columns.iter().position(|column| {
        column.role == Role::Other
            && names.contains(&column.keyword().as_str())
            && holds_whole(column, low..=high)
    })
}

/// Adds a column of times of day, or of hours, minutes and seconds, to an axis of whole days.
fn add_time_of_day(table: &mut Table, axis: usize) {
    let columns = &mut table.columns;
    if columns[axis].values.iter().any(|seconds| (seconds / DAY).fract().abs() > 0.0) {
        return;
    }
    let mut parts = Vec::new();
    if let Some(clock) = columns.iter().position(|column| column.kind == Kind::TimeOfDay) {
        // Daily rows can carry times that are data, such as sunrise. Those are not a part of time.
        if is_headed_as_time(&columns[clock])
            || ["", "hour"].contains(&columns[clock].keyword().as_str())
            || !is_monotonic(&columns[axis].values)
        {
            parts.push((clock, HOUR));
        }
    } else if let Some(hour) = find_part(columns, HOUR_OF_DAY, 0.0, 24.0) {
        parts.push((hour, HOUR));
        // `min` and `mm` have other meanings, so they count only right after the hour.
        for (index, (names, unit)) in (hour + 1..columns.len()).zip([(MINUTE, 60.0), (SECOND, 1.0)])
        {
            if find_part(&columns[index..=index], names, 0.0, 60.0).is_none() {
                break;
            }
            parts.push((index, unit));
        }
    }
    for (index, unit) in parts {
        let Ok([axis, part]) = columns.get_disjoint_mut([axis, index]) else { continue };
        axis.values.iter_mut().zip(&part.values).for_each(|(time, count)| *time += count * unit);
        axis.missing = axis.values.iter().filter(|time| time.is_nan()).count();
        absorb(&mut axis.fault, part);
    }
}

fn absorb(axis_fault: &mut Option<Fault>, part: &mut Column) {
    part.role = Role::TimePart;
    *axis_fault = axis_fault.take().or_else(|| part.fault.clone());
}

/// Marks a column of years, whose numbers are already on a time scale.
fn decimal_years(table: &mut Table) -> Option<usize> {
    let index = table.columns.iter().position(|column| {
        let by_heading = YEAR.contains(&column.keyword().as_str());
        let by_place = is_headed_as_time(column) || column.number == 1 && column.heading.is_empty();
        // Years that repeat are only a part of the time, unless the table has nothing else.
        (by_heading || by_place)
            && holds(column, |v| LIKELY_YEARS.contains(&v) || by_heading && (1e3..3e3).contains(&v))
            && (never_repeats(&column.values) || by_heading && table.columns.len() == 2)
    })?;
    let column = &mut table.columns[index];
    (column.kind, column.role) = (Kind::Time, Role::DecimalYears);
    Some(index)
}
