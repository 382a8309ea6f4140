//! Each parameter's interval: by Student's t, by its profile, or by a bootstrap.

mod bootstrap;
mod profile;

use profile::{Broken, Profile};

use super::case::{Case, Intervals};
use super::covariance::{Confidence, KNOWN};
use super::fit::Estimate;
use super::flaws::CANCELLING;
use super::uncertainty::Uncertainty;
use crate::evaluation::{Evaluator, Halt, Meter};
use crate::least_squares::{Change, Effort, Refit, Solver};
use crate::model::Scale;
use crate::noise::Likelihood;
use crate::problem::Problem;

/// Profiles are cheap up to this many parameters, and this many rows times their square. They then
/// take less time than the search did. On more rows they mostly agree with Student's t anyway.
const CHEAP: (usize, usize) = (10, 50_000);

const OPEN: (f64, f64) = (f64::NEG_INFINITY, f64::INFINITY);

/// Fills in the estimates' intervals, and returns the way that was taken. If a profile meets a better
/// fit, that is the error. `is_settled` says that the fit is a minimum, as a profile needs.
pub(super) fn fill(
    case: &Case,
    errors: &Uncertainty,
    is_settled: bool,
    estimates: &mut [Estimate],
    meter: &mut Meter,
) -> Result<Intervals, Vec<f64>> {
    let (problem, confidence) = (case.working, case.confidence.clone());
    let (space, values) = (&problem.space, Vec::from_iter(estimates.iter().map(|own| own.value)));
    for &index in &space.free {
        let estimate = &mut estimates[index];
        let ends =
            errors.covariance.error(index).map(|own| confidence.interval(estimate.value, own));
        let is_discrete = estimate.gap.is_some() || space.ranges[index].scale == Scale::Integer;
        estimate.interval =
            ends.map(|ends| confined(problem, index, ends)).or((!is_discrete).then_some(OPEN));
    }
    let (free, is_linear) =
        (space.free.len(), space.ranges.iter().all(|range| range.phase.is_none()));
    let is_linear = is_linear && space.nonlinear.is_empty() && case.loss.is_none();
    let is_cheap = problem.model.has_derivatives()
        && free <= CHEAP.0
        && problem.rows() * free * free <= CHEAP.1;
    // A robust loss levels off before it has risen as far as correlated noise asks.
    let levels_off = case.likelihood() == Likelihood::Robust && errors.scatter.is_some();
    let may_profile = is_settled && case.may_replace && !errors.is_exact && !levels_off;
    let way = match case.intervals {
        Some(Intervals::Bootstrap) if !errors.is_exact => Intervals::Bootstrap,
        _ if !may_profile => Intervals::Linear,
        None if is_cheap && !is_linear => Intervals::Profile,
        asked => asked.unwrap_or(Intervals::Linear),
    };
    // A step's position has no standard error, so nothing but a profile gives it an interval.
    let is_profiled = |&index: &usize| match estimates[index].gap {
        Some(_) => may_profile,
        None => way == Intervals::Profile && estimates[index].stderr > Some(0.0),
    };
    let profiled = Vec::from_iter(space.free.iter().copied().filter(is_profiled));
    // Errors are worth running late for, but refits are not.
    (meter.deadline, meter.cancellable) = (case.deadline, true);
    let profile = |evaluator: &mut Evaluator| {
        profiles(evaluator, errors, estimates, &values, &profiled, &confidence)
    };
    let found = match case.loss {
        _ if profiled.is_empty() => Ok(Vec::new()),
        None => Evaluator::apart(problem, meter, profile),
        Some(loss) => Evaluator::apart(case.plain, meter, |evaluator| {
            Refit::run(evaluator, Change::Loss(loss), |refit| profile(refit.evaluator))
        }),
    };
    match found {
        Ok(found) => {
            (profiled.iter().zip(found)).for_each(|(&at, ends)| estimates[at].interval = Some(ends))
        }
        Err(Broken::Better(better)) => return Err(better),
        Err(Broken::Halted) => return Ok(Intervals::Linear),
    }
    if way != Intervals::Bootstrap {
        return Ok(way);
    }
    let resample = |evaluator: &mut Evaluator| {
        resampled(evaluator, errors, estimates, &values, case.seed, &confidence)
    };
    Ok(Evaluator::apart(problem, meter, resample).map_or(Intervals::Linear, |()| way))
}

/// The interval within the parameter's bounds. One that goes all round a phase is open.
fn confined(problem: &Problem, parameter: usize, (low, high): (f64, f64)) -> (f64, f64) {
    let range = &problem.space.ranges[parameter];
    match range.scale {
        Scale::Periodic if high - low >= range.width() => OPEN,
        Scale::Periodic => (low, high),
        _ => (
            low.max(if range.phase.is_some() { range.lo.max(0.0) } else { range.lo }),
            high.min(range.hi),
        ),
    }
}

fn profiles(
    evaluator: &mut Evaluator,
    errors: &Uncertainty,
    estimates: &[Estimate],
    values: &[f64],
    parameters: &[usize],
    confidence: &Confidence,
) -> Result<Vec<(f64, f64)>, Broken> {
    let (all, classical) = (evaluator.problem.all_terms(), &errors.classical);
    let solver = &mut Solver::default();
    let least = solver.project(evaluator, &mut values.to_vec(), &all, true)?;
    let inflation =
        |at| Some((errors.covariance.error(at)?.size / classical.error(at)?.size).powi(2));
    let mut intervals = Vec::new();
    for &parameter in parameters {
        let (wanted, reach, inflation) =
            match errors.covariance.error(parameter).zip(inflation(parameter)) {
                Some((error, inflation)) => {
                    let wanted = confidence.quantile(error.freedom);
                    (wanted, wanted * error.size, inflation)
                }
                // The χ² of a jump's position is the larger of two exponential ones (Siegmund, 1988).
                _ => {
                    let widening = confidence.quantile(errors.freedom) / confidence.quantile(KNOWN);
                    let wanted = widening * (-2.0 * (1.0 - confidence.level().sqrt()).ln()).sqrt();
                    let gap = estimates[parameter].gap.map_or(0.0, |(low, high)| high - low);
                    (wanted, gap, (0..values.len()).filter_map(inflation).fold(1.0, f64::max))
                }
            };
        let slope = |other: usize| {
            let ratio = classical.error(other)?.size / classical.error(parameter)?.size;
            Some(classical.correlation(other, parameter)? * ratio).filter(|slope| slope.is_finite())
        };
        let slopes = (0..values.len()).map(|other| slope(other).unwrap_or(0.0)).collect();
        let unit = errors.chi_square_unit * inflation;
        let mut profile =
            Profile { parameter, values, least, unit, wanted, reach, slopes, heeds_better: true };
        intervals.push(match profile.interval(evaluator) {
            Err(Broken::Better(mut better)) => {
                solver.descend(evaluator, &mut better, &all, Effort::POLISH)?;
                solver.project(evaluator, &mut better, &all, true)?;
                // A valley that falls for ever, as terms grow and cancel, holds no fit worth having.
                let sizes = solver.term_sizes(evaluator.problem, &better);
                if sizes
                    .iter()
                    .all(|size| size.squares <= CANCELLING * evaluator.problem.data().squares)
                {
                    return Err(Broken::Better(better));
                }
                profile.heeds_better = false;
                profile.interval(evaluator)?
            }
            found => found?,
        });
    }
    Ok(intervals)
}

fn resampled(
    evaluator: &mut Evaluator,
    errors: &Uncertainty,
    estimates: &mut [Estimate],
    values: &[f64],
    seed: u64,
    confidence: &Confidence,
) -> Result<(), Halt> {
    let moves =
        bootstrap::moves(evaluator, values, errors.draws(), |white| errors.colour(white), seed)?;
    for (index, moves) in moves.iter().enumerate() {
        let Some(error) = errors.covariance.error(index) else { continue };
        // The refits take the noise's size as known, which it is not.
        let widening = confidence.quantile(error.freedom) / confidence.quantile(KNOWN);
        let tail = (0.5 * (1.0 - confidence.level()) * moves.len() as f64) as usize;
        let ends = [tail, moves.len() - 1 - tail].map(|at| values[index] + widening * moves[at]);
        estimates[index].interval = Some(confined(evaluator.problem, index, ends.into()));
    }
    Ok(())
}
