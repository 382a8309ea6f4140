//! How many digits the parameters need. Far from the origin, as on an axis of epoch seconds, a
//! rounded frequency or slope gives quite another curve.

use search::Metric;

use super::fitted::Fitted;
use crate::text::rounded;

/// Enough for any number to read back as itself.
const ALL: usize = 17;
/// Enough for all but a curve far from its origin.
pub(crate) const USUAL: usize = 7;

/// The significant digits at which the printed values give the fitted curve, well within its error.
pub(super) fn needed(Fitted { model, fit, .. }: &Fitted) -> usize {
    let score = |metric| fit.train.get(metric).unwrap_or(f64::NAN);
    let spread = score(Metric::Rmse) / score(Metric::Nrmse);
    let tolerance = f64::max(0.01 * score(Metric::Rmse), 1e-5 * spread);
    let suffices = |&digits: &usize| {
        let values = Vec::from_iter(fit.parameters.iter().map(|p| rounded(p.value, digits)));
        let is_close =
            |(new, old): (&f64, &f64)| !old.is_finite() || (new - old).abs() <= tolerance;
        model.predict(&values).is_ok_and(|curve| curve.iter().zip(&fit.predicted).all(is_close))
    };
    [USUAL, 9, 11, 13, 15].into_iter().find(suffices).unwrap_or(ALL)
}
