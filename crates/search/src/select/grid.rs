//! Ranges of values, and their products.
//!
//! ```
//! use search::select::grid;
//!
//! let penalties = grid::logarithmic(0.01..=10.0, 4)?;
//! let settings = grid::pairs(&penalties, &["linear", "rbf"])?;
//! assert_eq!(settings[..3], [(0.01, "linear"), (0.01, "rbf"), (0.1, "linear")]);
//! # Ok::<(), search::select::SelectError>(())
//! ```

use std::ops::RangeInclusive;

use super::SelectError;

/// The most values in a range, and settings in a product.
pub const MAX_SETTINGS: usize = 1_000_000;

/// `count` evenly spaced values, with both ends. A single value is the start.
pub fn linear(range: RangeInclusive<f64>, count: usize) -> Result<Vec<f64>, SelectError> {
    let (start, end) = range.into_inner();
    size([count])?;
    if !((end - start) * count as f64).is_finite() {
        return Err(SelectError::BadRange { start, end, reason: "the span is not finite" });
    }
    Ok(between(start, end, count, |step, steps| start + (end - start) * step / steps))
}

/// `count` values in a constant ratio, with both ends. A single value is the start.
pub fn logarithmic(range: RangeInclusive<f64>, count: usize) -> Result<Vec<f64>, SelectError> {
    let (start, end) = range.into_inner();
    size([count])?;
    if ![start, end].iter().all(|x| x.is_finite() && *x > 0.0) {
        let reason = "both ends must be positive and finite";
        return Err(SelectError::BadRange { start, end, reason });
    }
    // Working in the base that the ends were written in keeps the values between them round.
    let (base, low, high): (f64, _, _) = match (start.log2(), end.log2()) {
        (low, high) if low.fract() == 0.0 && high.fract() == 0.0 => (2.0, low, high),
        _ => (10.0, start.log10(), end.log10()),
    };
    Ok(between(start, end, count, |step, steps| base.powf(low + (high - low) * step / steps)))
}

/// Every whole number in `range`.
pub fn integers(range: RangeInclusive<i64>) -> Result<Vec<i64>, SelectError> {
    let (count, _) = range.size_hint();
    size([count])?;
    Ok(range.collect())
}

/// Every pair of one value from each list. The second varies fastest, and pairs may be paired again.
pub fn pairs<A: Clone, B: Clone>(first: &[A], second: &[B]) -> Result<Vec<(A, B)>, SelectError> {
    size([first.len(), second.len()])?;
    Ok(first.iter().flat_map(|a| second.iter().map(|b| (a.clone(), b.clone()))).collect())
}

/// Every way to take one value from each list. The last varies fastest.
pub fn product<T: Clone>(lists: &[impl AsRef<[T]>]) -> Result<Vec<Vec<T>>, SelectError> {
    let count = size(lists.iter().map(|list| list.as_ref().len()))?;
    let setting = |index: usize| {
        let mut stride = count;
        let value = |list: &[T]| {
            stride /= list.len();
            list[index / stride % list.len()].clone()
        };
        lists.iter().map(AsRef::as_ref).map(value).collect()
    };
    Ok((0..count).map(setting).collect())
}

/// The size of a product of lists of these lengths, if it is from 1 to [`MAX_SETTINGS`].
pub fn size(lengths: impl IntoIterator<Item = usize>) -> Result<usize, SelectError> {
    match lengths.into_iter().fold(1, usize::saturating_mul) {
        0 => Err(SelectError::NoSettings),
        size @ 1..=MAX_SETTINGS => Ok(size),
        _ => Err(SelectError::GridTooLarge),
    }
}

/// The ends as given, and `inner(step, steps)` between them.
fn between(start: f64, end: f64, count: usize, inner: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    let value = |step| match step {
        0 => start,
        _ if step == count - 1 => end,
        _ => inner(step as f64, (count - 1) as f64),
    };
    (0..count).map(value).collect()
}
