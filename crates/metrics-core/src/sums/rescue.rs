//! What to do when sums are not sound: name the bad row, confirm a true zero, or sum again in
//! numbers that cannot overflow.

use super::{Sums, Zeros, tree, uses};
use crate::kernel::{Rows, sum, terms};
use crate::number::Float;
use crate::scores::Totals;
use crate::{Error, MetricSet, Pairs, Scores, Series};

/// Finds out why `sums` over `pairs` are not sound, and returns scores that can be trusted.
#[cold]
#[inline(never)]
pub(crate) fn rescue<T: Float>(
    pairs: &Pairs<T>,
    metrics: MetricSet,
    sums: Sums<f64>,
) -> Result<Scores, Error> {
    refuse_bad_rows(pairs, &sums)?;
    let (totals, zeros) = trusted(pairs, metrics, sums);
    Ok(Scores { metrics, totals, zeros, epsilon: T::EPSILON })
}

fn refuse_bad_rows<T: Float>(pairs: &Pairs<T>, sums: &Sums<f64>) -> Result<(), Error> {
    let Rows { x, y, weights } = pairs.rows;
    if let Some(weights) = weights.filter(|_| !sums.weight.is_finite()) {
        let bad = |weight: f64| !(0.0..f64::INFINITY).contains(&weight);
        let skipped = |row: usize| pairs.skip.missing && weights[row].into().is_nan();
        match first_row(weights, bad, |row| !skipped(row)) {
            Some(row) if weights[row] < T::default() => return Err(Error::NegativeWeight { row }),
            Some(row) => return Err(Error::NotFinite { series: Series::Weights, row }),
            None => {}
        }
    }
    for (series, values) in [(Series::Model, x), (Series::Data, y)] {
        if let Some(row) = first_row(values, |value| !value.is_finite(), |row| pairs.counts(row)) {
            return Err(Error::NotFinite { series, row });
        }
    }
    Ok(())
}

fn trusted<T: Float>(
    pairs: &Pairs<T>,
    mut metrics: MetricSet,
    mut sums: Sums<f64>,
) -> (Totals, Zeros) {
    let mut zeros = Zeros::default();
    if sums.rows == 0 {
        return (Totals::Plain(sums), zeros);
    }

    if metrics.intersects(uses::RELATIVE) {
        zeros.first_observation =
            first_row(pairs.rows.y, |value| value == 0.0, |row| pairs.counts(row));
    }
    if zeros.first_observation.is_some() {
        metrics = metrics.without(uses::RELATIVE);
        sums.relative = 0.0;
        if sums.are_sound::<T>(metrics) {
            return (Totals::Plain(sums), zeros);
        }
    }

    // Exact zeros are common, as from a constant model or a perfect one, and need no slow path.
    let model = extremes(pairs, |rows| Some(rows.x));
    let data = extremes(pairs, |rows| Some(rows.y));
    let weights = extremes(pairs, |rows| rows.weights);
    (zeros.whole_model, zeros.whole_data) = (model[0] == 0.0, data[0] == 0.0);
    let tame = [model, data, weights].as_flattened().iter().all(|&bound| bound <= T::TAME);
    (if tame { Totals::Plain(sums) } else { Totals::Extended(pairs.sums(metrics)) }, zeros)
}

/// Upper bounds on a series' largest size and on the reciprocal of its smallest nonzero size.
fn extremes<T: Float>(
    pairs: &Pairs<T>,
    series: for<'a> fn(Rows<'a, T>) -> Option<&'a [T]>,
) -> [f64; 2] {
    let block = |rows: Rows<T>, _| match series(rows) {
        Some(x) => sum(terms::Extremes, pairs.backend, Rows { x, ..rows }, [1.0]),
        None => [0.0; 2],
    };
    pairs.reduce([0.0; 2], block, tree::add)
}

/// The first row that `counts` and whose value `matches`.
fn first_row<T: Float>(
    values: &[T],
    matches: impl Fn(f64) -> bool,
    counts: impl Fn(usize) -> bool,
) -> Option<usize> {
    // A run is tested without an early exit, which lets the compiler vectorize the test.
    const RUN: usize = 32;
    (values.chunks(RUN).zip((0..).step_by(RUN)))
        .filter(|(run, _)| run.iter().fold(false, |any, &value| any | matches(value.into())))
        .flat_map(|(run, start)| start..start + run.len())
        .find(|&row| matches(values[row].into()) && counts(row))
}
