//! Finds fill values, such as -99.99, that stand for "no value".

use crate::cell::number;
use crate::choice::DecimalMark;
use crate::column::{Column, range};
use crate::error::Fault;
use crate::kind::Kind;
use crate::note::{Note, fill_value};
use crate::options::Options;
use crate::place::RowLines;

/// Customary with either sign.
const NINES: [f64; 17] = [
    99.0, 99.9, 99.99, 99.999, 999.0, 999.9, 999.99, 999.999, 9999.0, 9999.9, 9999.99, 99999.0,
    99999.9, 99999.99, 999999.0, 9999999.0, 99999999.0,
];
/// From 16-bit integers, netCDF and narrow fields.
const OTHERS: [f64; 6] = [-32768.0, -32767.0, 9.96921e36, -9.96921e36, -9.99, -9.999];
/// Customary too, but so often real that they are never dropped unasked.
const WEAK: [f64; 8] = [-1.0, -0.99, -9.0, -9.9, 1e20, 1e30, -1e20, -1e30];

#[derive(PartialEq)]
enum Verdict {
    Data,
    Doubtful,
    Missing,
}

/// Turns the user's and the customary fill values into NaN. A doubtful one faults the column.
pub fn mark_missing(column: &mut Column, options: &Options, lines: &RowLines) {
    if column.kind != Kind::Number {
        return;
    }
    for word in &options.missing {
        let read = |mark| number::parse(word.as_bytes(), mark);
        if let Some(value) = read(None).or_else(|| read(Some(DecimalMark::Comma))) {
            remove(column, value);
        }
    }
    let at_an_end = |(low, high)| is_customary(low) || is_customary(high);
    if !options.finds_sentinels() || !column.range().is_some_and(at_an_end) {
        return;
    }
    for value in suspects(&column.values) {
        match judge(value, &column.values) {
            Verdict::Missing => remove(column, value),
            Verdict::Doubtful => {
                let line = lines.line(column.values.iter().take_while(|&&v| v != value).count());
                column.fault.get_or_insert(Fault::Sentinel { line, value: fill_value(value) });
            }
            Verdict::Data => {}
        }
    }
}

/// The customary values that lie outside all the rest.
fn suspects(values: &[f64]) -> Vec<f64> {
    let rest = range(values.iter().copied().filter(|&value| !is_customary(value)));
    let mut suspects = Vec::new();
    for &value in values {
        let outside = rest.is_none_or(|(low, high)| value < low || value > high);
        if outside && is_customary(value) && !suspects.contains(&value) {
            suspects.push(value);
        }
    }
    suspects
}

fn is_customary(value: f64) -> bool {
    NINES.contains(&value.abs()) || OTHERS.contains(&value) || WEAK.contains(&value)
}

/// Judges a customary `value` by how far it lies outside the column's other values.
fn judge(value: f64, values: &[f64]) -> Verdict {
    let count = |wanted: f64| values.iter().filter(|&&v| v == wanted).count();
    // A file can have several fill values, as -999 and -9999, and they must not vouch for each other.
    let is_kin = |v: f64| v == value || v * value > 0.0 && v.abs() >= 999.0 && is_customary(v);
    let others = || values.iter().copied().filter(|&v| !v.is_nan() && !is_kin(v));
    let ordinary = others().count();
    let Some((low, high)) = range(others()) else {
        return if value <= -99.0 { Verdict::Missing } else { Verdict::Data };
    };
    let gap = (low - value).max(value - high);
    let span = high - low;
    let only_negative = value < 0.0 && low >= 0.0;
    let (missing, doubtful) = if gap < 0.1 * value.abs() {
        (false, false)
    } else if WEAK.contains(&value) && value.abs() < 10.0 {
        // Labels such as -1, 0 and 1 are data. A heap of -1 below a count is likely not.
        let heaped = only_negative && count(value) > 2 * count(low);
        (false, heaped && span > 0.0 && (high > 1.0 || value != -1.0))
    } else if WEAK.contains(&value) || (0.0..999.0).contains(&value) {
        (false, gap > 3.0 * span && ordinary >= 5)
    } else if value > 0.0 {
        (gap > 10.0 * span && gap > 0.5 * value && ordinary >= 5, gap > 2.0 * span)
    } else if value > -99.0 {
        (gap > 3.0 * span && only_negative, gap > span || only_negative && count(value) > 2)
    } else {
        let far = gap > 3.0 * span && gap > -0.5 * value;
        let apart = gap > 0.5 * span || gap > 0.1 * span && count(value) > 2;
        (far || only_negative && value <= -999.0, apart || only_negative)
    };
    match (missing, doubtful) {
        (true, _) => Verdict::Missing,
        (false, true) => Verdict::Doubtful,
        (false, false) => Verdict::Data,
    }
}

fn remove(column: &mut Column, sentinel: f64) {
    let before = column.missing;
    for value in column.values.iter_mut().filter(|value| **value == sentinel) {
        *value = f64::NAN;
        column.missing += 1;
    }
    if column.missing > before {
        column.notes.push(Note::FillValue { column: column.name(), value: sentinel });
    }
}
