//! Finds a last row of totals by its numbers, whatever its label.
//!
//! Small round numbers add up by chance, as 1, 2, 3 and 6 do. So a sum is weighed by its size in
//! the largest unit that divides all of its parts: about one in that many such rows would match.

use super::builder::ColumnBuilder;
use crate::kind::Kind;

/// With fewer rows above it, a sum is too common: 1, 2 and 3 are one.
const FEWEST_PARTS: usize = 3;
/// A sum of fewer units may well be chance. The other columns cannot vouch for it, as they may be
/// in proportion to it.
const SMALL_SUM: f64 = 10.0;
/// A sum of this many units is hardly chance.
const LARGE_SUM: f64 = 50.0;
/// The share by which a total may differ from the sum, as it is written to few digits.
const ROUNDING: f64 = 1e-5;

pub enum LastRow {
    Data,
    /// It adds up, but only in part or perhaps by chance.
    Doubtful,
    Totals,
}

pub fn judge(columns: &[ColumnBuilder], rows: usize) -> LastRow {
    let has_label = columns.iter().any(ColumnBuilder::ends_in_word);
    let (mut least, mut most, mut all_add_up) = (f64::INFINITY, 0.0_f64, true);
    for column in columns {
        let Some((&last, above)) = column.values().split_last() else { continue };
        if last.is_nan() || column.kind() == Kind::Text {
            continue;
        }
        if column.kind() != Kind::Number || (sum(above) - last).abs() > ROUNDING * last.abs() {
            if !has_label {
                return LastRow::Data;
            }
            // Labelled totals may have a mean or a slip among them.
            all_add_up = false;
        } else if last != 0.0 && !above.contains(&last) {
            // Zeros, or one value among zeros, would add up in a row of data too.
            let units = units(last.abs(), above);
            (least, most) = (least.min(units), most.max(units));
        }
    }
    let starts_blank = columns[0].ends_missing();
    let is_large = has_label && most >= LARGE_SUM;
    if most == 0.0 {
        LastRow::Data
    } else if rows <= FEWEST_PARTS || !all_add_up {
        if is_large { LastRow::Doubtful } else { LastRow::Data }
    } else if starts_blank || least >= LARGE_SUM || is_large && least >= SMALL_SUM {
        LastRow::Totals
    } else {
        LastRow::Doubtful
    }
}

/// The sum without NaN. Each lane has its own, so that the loop runs on vectors.
fn sum(values: &[f64]) -> f64 {
    let present = |value: &f64| if value.is_nan() { 0.0 } else { *value };
    let ((chunks, tail), mut lanes) = (values.as_chunks::<8>(), [0.0; 8]);
    for chunk in chunks {
        lanes.iter_mut().zip(chunk).for_each(|(lane, value)| *lane += present(value));
    }
    lanes.into_iter().chain(tail.iter().map(present)).sum()
}

/// `total` over the greatest common divisor of it and its `parts`, by Euclid's method.
fn units(total: f64, parts: &[f64]) -> f64 {
    let divisor = |mut a: f64, mut b: f64| {
        while b > ROUNDING * total {
            (a, b) = (b, a % b);
        }
        a
    };
    (total / parts.iter().fold(total, |common, part| divisor(common, part.abs()))).round()
}
