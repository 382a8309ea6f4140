//! Gives the estimates their errors and intervals, and gathers the figures about the fit.

use super::case::{Case, Errors};
use super::dispersion::are_counts;
use super::fit::{Estimate, Statistics};
use super::linear::Linear;
use super::scatter::{Layout, NORMAL_MEDIAN};
use super::uncertainty::{Residuals, Uncertainty};
use super::warning::Warning;
use super::{flaws, intervals};
use crate::evaluation::Meter;
use crate::noise::{Likelihood, Loss};
use crate::stop::Stop;

/// A descent that was stopped while it promised more χ² than this is short of the minimum.
const PROMISING: f64 = 6.0;
/// A point that is within this χ² of the least squares is that fit, to a tenth of its errors.
const SETTLED: f64 = 0.01;
/// Noise whose variance goes as a power of the prediction between these is that of counts, and above
/// them it is proportional.
const POWERS_OF_COUNTS: (f64, f64) = (0.6, 1.45);
/// A residual of this many times the noise is an outlier, or more where few rows show the noise.
const OUTLYING: f64 = 5.0;

/// How the search ended.
pub(super) struct Ending {
    /// Whether the goal's own errors can be worked out. If not, those of least squares hold only where
    /// the fits are the same.
    pub has_errors: bool,
    /// Whether a limit or a target ended it.
    pub is_early: bool,
    /// What stopped the last descent, if it was no minimum and the searches agreed there all the same.
    pub blocked: Option<Stop>,
}

/// The error is a better fit, which a profile met.
pub(super) fn gather(
    case: &Case,
    linear: &Linear,
    residuals: &Residuals,
    ending: &Ending,
    estimates: &mut [Estimate],
    warnings: &mut Vec<Warning>,
    meter: &mut Meter,
) -> Result<Statistics, Vec<f64>> {
    let (problem, data) = (case.working, case.working.data());
    let squares = problem.backend.dot(&residuals.values, &residuals.values);
    // Studying a long series' noise takes longer than fitting it, and here would give no errors.
    let is_futile = problem.has_windows()
        && !ending.has_errors
        && linear.promise(&residuals.values, None) * problem.spare_rows() > SETTLED * squares;
    let is_studied = case.errors == Errors::Auto && !is_futile;
    let layouts = if is_studied { Layout::all(problem) } else { Vec::new() };
    let errors = Uncertainty::new(case, linear, residuals, &layouts);
    let Uncertainty { covariance, classical, scatter, shown, variance, .. } = &errors;
    for (index, estimate) in estimates.iter_mut().enumerate() {
        estimate.stderr = covariance.error(index).map(|error| error.size);
        estimate.stderr_independent = classical.error(index).map(|error| error.size);
    }

    let degrees_of_freedom = data.len().saturating_sub(linear.rank());
    let spare = degrees_of_freedom as f64;
    if is_overdispersed(shown / variance, spare) && case.loss.is_none() && scatter.is_none() {
        warnings.push(Warning::Overdispersed((shown / variance).sqrt()));
    }
    // Pulls have the gradient of the fit's own loss, which is zero at its minimum.
    let pulls = (case.likelihood() == Likelihood::Robust).then_some(&errors.pulls[..]);
    let promise = linear.promise(&residuals.values, pulls);
    let is_above = |chi_square: f64| promise > chi_square * shown + data.noise_floor();
    let is_at_wall = |&index: &usize| problem.space.ranges[index].at_wall(estimates[index].value);
    let is_walled = linear.free.iter().any(is_at_wall);
    warnings.extend(
        ending.blocked.filter(|_| is_above(PROMISING) && !is_walled).map(Warning::Unconverged),
    );
    warnings.extend(flaws::undetermined(linear, estimates, *variance));
    warnings.extend(flaws::odd_terms(linear, estimates, *shown));

    // Where rounding is coarser than the noise, the least absolute errors stick to its grid.
    let is_stuck = residuals.loss == Loss::Absolute
        && data.resolution().is_some_and(|step| data.rmse(squares) < step);
    let has_errors = !is_stuck && (ending.has_errors || !is_above(SETTLED));
    // Terms that cancel lie on their way down a valley with no floor.
    let cancels = warnings.iter().any(|warning| matches!(warning, Warning::Cancelling(_)));
    let is_drifting = cancels && linear.undetermined.contains(&true);
    let is_minimum = !is_drifting && (!is_above(SETTLED) || is_walled || case.loss.is_some());
    let is_settled =
        ending.has_errors && residuals.loss == Loss::Squared && !ending.is_early && is_minimum;
    let intervals =
        has_errors.then(|| intervals::fill(case, &errors, is_settled, estimates, meter));

    let chi_square = data.known_errors.then(|| squares / data.unit.powi(2));
    let deviance = case
        .loss
        .filter(|loss| loss.likelihood != Likelihood::Robust)
        .map(|loss| case.plain.data().deviance_under(loss, &residuals.predicted));
    let misfit = match case.likelihood() {
        Likelihood::Robust => None,
        of_counts if of_counts.is_of_counts() => deviance,
        _ => Some(chi_square.unwrap_or_else(|| data.deviance(squares))),
    };
    let [aic, aicc, bic] = criteria(misfit, data.len(), problem.space.free.len());
    let correlations = |a| (0..estimates.len()).map(|b| covariance.correlation(a, b)).collect();
    Ok(Statistics {
        correlations: (0..estimates.len()).map(correlations).collect(),
        covariance: has_errors.then(|| covariance.clone()),
        spread: errors.spread(case, residuals, spare),
        level: case.confidence.level(),
        intervals: intervals.transpose()?,
        degrees_of_freedom,
        chi_square,
        deviance,
        aic,
        aicc,
        bic,
        uneven: errors.uneven(case, residuals),
        shared: scatter.as_ref().and_then(|scatter| scatter.shared()),
        serial: scatter.as_ref().and_then(|scatter| scatter.serial()),
        dispersion: errors.dispersion,
        better_noise: better_noise(case, &errors, residuals, spare),
    })
}

/// Whether residuals with this `ratio` to their known variance, on so many `spare` rows, are too large:
/// by five standard deviations of the reduced χ², and at least a doubling.
pub(crate) fn is_overdispersed(ratio: f64, spare: f64) -> bool {
    spare > 0.0 && ratio > 1.0 + (50.0 / spare).sqrt().max(1.0)
}

/// AIC, AICc and BIC, from minus twice the log-likelihood.
pub(crate) fn criteria(misfit: Option<f64>, rows: usize, parameters: usize) -> [Option<f64>; 3] {
    let (rows, count) = (rows as f64, parameters as f64);
    [2.0, 2.0 * rows / (rows - count - 1.0).max(0.0), rows.ln()]
        .map(|penalty| Some(misfit? + penalty * count).filter(|value| value.is_finite()))
}

/// A likelihood that suits a least-squares fit's residuals better.
fn better_noise(
    case: &Case,
    errors: &Uncertainty,
    residuals: &Residuals,
    spare: f64,
) -> Option<Likelihood> {
    let data = case.plain.data();
    let is_plain = case.loss.is_none() && residuals.loss == Loss::Squared && !data.known_errors;
    (is_plain && case.errors == Errors::Auto && !errors.is_exact).then_some(())?;
    let all = |test: fn(f64) -> bool| data.observed.iter().all(|&y| test(y));
    if all(|y| (0.0..=1.0).contains(&y)) && are_counts(case) {
        return Some(Likelihood::Binomial);
    }
    let scatter = errors.scatter.as_ref();
    let power = scatter.and_then(|own| own.uneven()).map_or(0.0, |uneven| uneven.power);
    if power > POWERS_OF_COUNTS.1 && (all(|y| y > 0.0) || all(|y| y < 0.0)) {
        return Some(Likelihood::Proportional);
    } else if power > POWERS_OF_COUNTS.0 {
        return are_counts(case).then_some(Likelihood::Poisson);
    }
    // The largest residual is an outlier if over half of the others are small beside it.
    let largest =
        residuals.values.iter().fold(0.0, |most, v| if v.abs() > most { v.abs() } else { most });
    let small = NORMAL_MEDIAN * largest / (OUTLYING * (1.0 + 5.0 / spare));
    let has_outlier = residuals.values.iter().filter(|v| v.abs() < small).count() > data.len() / 2;
    let is_smooth = scatter.and_then(|own| own.serial()).is_some();
    (!is_smooth && has_outlier).then_some(Likelihood::Robust)
}
