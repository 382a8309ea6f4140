//! Whether counts scatter as much as counts should.

use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::case::Case;
use super::uncertainty::Residuals;

/// A row with less variance than this, in counts, is nearly always empty and says little.
const LEAST_VARIANCE: f64 = 0.5;
/// With less variance than this, a row's residual is too skewed to show correlation. This share of the
/// rows may be so.
const SPARSE: (f64, f64) = (0.1, 0.25);
/// The chances below which counts are taken to scatter more, and less, than they should.
const CHANCES: (f64, f64) = (0.02, 0.002);
/// How far from a whole number a count may be, as shares are written with few digits.
const ROUNDING: f64 = 0.05;

/// Whether the fitted rows' observations, times their weights, are whole numbers.
pub(super) fn are_counts(case: &Case) -> bool {
    let data = case.plain.data();
    let mut counts = data.observed.iter().enumerate().map(|(row, y)| y * data.weight(row));
    counts.all(|count| count >= 0.0 && (count - count.round()).abs() <= ROUNDING * count.min(1.0))
}

/// Whether the rows can show uneven noise, and whether they can show correlation. A row that is all but
/// certain to be empty has a residual of nearly zero, whatever the noise is like.
pub(super) fn can_show(case: &Case, residuals: &Residuals) -> (bool, bool) {
    let (likelihood, data) = (case.likelihood(), case.plain.data());
    if !likelihood.is_of_counts() {
        return (true, true);
    }
    let variances = residuals.predicted.iter().enumerate();
    let variances = variances.map(|(row, &own)| data.weight(row) * likelihood.variance(own));
    let sparse = variances.clone().filter(|&variance| variance < SPARSE.0).count();
    (
        variances.clone().all(|own| own >= LEAST_VARIANCE),
        (sparse as f64) < SPARSE.1 * data.len() as f64,
    )
}

/// For a likelihood of counts: how many times its variance the residuals show, and the degrees of
/// freedom of that, if it is clearly not once.
pub(super) fn dispersion(case: &Case, residuals: &Residuals, spare: f64) -> Option<(f64, f64)> {
    let likelihood = Some(case.likelihood()).filter(|own| own.is_of_counts())?;
    let (data, are_counts) = (case.plain.data(), are_counts(case));
    let (mut rows, mut squares, mut doubt) = (0.0, 0.0, 0.0);
    for (row, (residual, &predicted)) in
        residuals.values.iter().zip(&*residuals.predicted).enumerate()
    {
        let variance = data.weight(row) * likelihood.variance(predicted);
        if variance >= LEAST_VARIANCE || !are_counts {
            rows += 1.0;
            squares += (residual / case.working.data().unit).powi(2);
            doubt += 2.0 + variance.max(LEAST_VARIANCE).recip();
        }
    }
    let share = spare / data.len() as f64;
    let (ratio, freedom) = (squares / (share * rows), 2.0 * share * rows * rows / doubt);
    let below = ChiSquared::new(freedom).ok().filter(|_| ratio.is_normal())?.cdf(ratio * freedom);
    (1.0 - below < CHANCES.0 || below < CHANCES.1).then_some((ratio, freedom.max(1.0)))
}
