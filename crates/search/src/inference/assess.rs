//! Turns a search's best point into a fit: its scores, errors and warnings.

use statrs::distribution::{ContinuousCDF, Normal};

use super::alternatives::{self, Other};
use super::case::Case;
use super::doubts::{self, shortfall, undefined_on_holdout};
use super::fit::{Estimate, Fit, Holdout};
use super::linear::Linear;
use super::statistics::{self, Ending};
use super::uncertainty::Residuals;
use super::{gaps, significance};
use crate::driver::Found;
use crate::error::{Error, Failure};
use crate::evaluation::{Evaluator, Meter};
use crate::evidence::{Depth, Residual, Scanner};
use crate::least_squares::Solver;
use crate::noise::{BISQUARE, Likelihood, Loss};
use crate::problem::Data;
use crate::stop::Stop;

pub(crate) enum Assessed {
    Fit(Box<Fit>),
    /// A profile met this point, which is better.
    Better(Vec<f64>),
}

/// Scores the point by the model's own output. That takes one evaluation, and the standard errors
/// and intervals take what more the `meter` allows.
pub(crate) fn assess(
    case: &Case,
    found: &Found,
    others: Vec<Other>,
    meter: &mut Meter,
) -> Result<Assessed, Error> {
    let Found { values, findings, .. } = found;
    let (problem, holdout, mut account) = (case.working, case.holdout, found.account.clone());
    let (data, parameters) = (problem.data(), problem.model.parameters());
    let estimate = |(index, &value): (usize, &f64)| {
        let at = problem.frequencies_among(&[index]).next();
        let period = at
            .map(|at| problem.structure.frequencies[at].rate(values).abs().recip())
            .filter(|period| period.is_finite());
        let band =
            at.zip(findings.as_ref()).map(|(at, f)| problem.band_to(at, values, f.reach[at]));
        Estimate {
            name: parameters[index].name.clone(),
            value,
            stderr: None,
            stderr_independent: None,
            interval: None,
            false_alarm: None,
            gap: None,
            period,
            periods_searched: band.map(|(slowest, fastest)| (fastest.recip(), slowest.recip())),
        }
    };
    let mut estimates: Vec<Estimate> = values.iter().enumerate().map(estimate).collect();
    let mut predicted = vec![0.0; problem.outputs];
    let score = |data: &Data, predicted: &[f64]| data.all_scores(predicted, problem.backend);
    meter.spent += 1;
    let (evaluations, mut flaws) = (meter.spent, Vec::new());
    let loss = account.stages.last().and_then(|stage| stage.goal.loss());
    // Another goal may give up some squared error on purpose.
    let is_least_squares = account.stages.last().is_some_and(|stage| stage.goal.is_squared_error());
    // Finite differences of a noisy model promise gains that are not there.
    let blocked = account.stages.last().map(|stage| stage.stop).filter(|stop| {
        matches!(stop, Stop::Stalled | Stop::NotFinite)
            && problem.model.has_derivatives()
            && shortfall(&account).is_none()
    });
    let is_early = account.interruption().is_some() || account.reached_target;
    let (ending, scored) = (Ending { has_errors: loss.is_some(), is_early, blocked }, case.scored);
    let assessed = Evaluator::apart(problem, meter, |evaluator| {
        if data.len() == problem.outputs {
            evaluator.predict(values, &mut predicted);
        } else {
            let result = evaluator.runner.instance.predict(values, &mut predicted);
            evaluator.absorb(result, &mut predicted);
        }
        let train = score(scored, &predicted).map_err(|error| {
            let reason =
                evaluator.record.failure.take().unwrap_or(Failure::of_scoring(error, &scored.rows));
            Error::NoFiniteCost { evaluations, reason: Some(reason) }
        })?;
        let packed = data.among(&predicted);
        let mut residual =
            Vec::from_iter(data.observed.iter().zip(&*packed).map(|(y, own)| y - own));
        problem.weigh(&mut residual);
        let residuals =
            Residuals { values: residual, predicted: packed, loss: loss.unwrap_or(Loss::Squared) };
        let residual = &residuals.values;
        let mut drifts = Vec::new();
        for position in problem.model.step_positions() {
            let gap = gaps::gap(evaluator, values, position).ok().flatten();
            estimates[position].gap = gap.as_ref().map(|gap| gap.ends);
            drifts.extend(gap.map(|gap| gap.drift).filter(|drift| !drift.is_empty()));
        }
        let mut solver = Solver::default();
        let linear = Linear::at(evaluator, &mut solver, &estimates, residual).ok().flatten();
        significance::judge(evaluator, linear.as_ref(), residual, &mut estimates, &mut flaws);
        let statistics = linear.map(|mut linear| {
            linear.drifts = drifts;
            let (estimates, meter) = (&mut estimates, &mut evaluator.meter);
            statistics::gather(case, &linear, &residuals, &ending, estimates, &mut flaws, meter)
        });
        let leftover = match &findings {
            Some(findings) => findings.verdict.leftover,
            None if is_least_squares && account.interruption().is_none() => {
                Residual::new(problem, residual)
                    .test(&mut Scanner::default(), Depth::Glance, &mut Vec::new())
                    .0
            }
            None => None,
        };
        Ok::<_, Error>((train, statistics.transpose(), leftover))
    });
    meter.monitor.check_model()?;
    let (train, statistics, leftover) = assessed?;
    let statistics = match statistics {
        Ok(statistics) => statistics,
        Err(better) => return Ok(Assessed::Better(better)),
    };
    account.evaluations = meter.spent;

    let holdout = match holdout.filter(|_| undefined_on_holdout(case, &predicted).is_none()) {
        Some(held) => Some(Holdout {
            scores: score(held, &predicted)?,
            baseline: score(held, &vec![scored.mean; problem.outputs])?,
        }),
        None => None,
    };
    account.seconds = meter.monitor.began.elapsed().as_secs_f64();
    let alternatives = alternatives::list(&problem.space, &estimates, others);
    if statistics.as_ref().is_some_and(|statistics| statistics.covariance.is_none()) {
        estimates.iter_mut().for_each(|own| (own.stderr, own.stderr_independent) = (None, None));
    }
    let fit = Fit {
        parameters: estimates,
        likelihood: case.likelihood(),
        outliers: outliers(case, &predicted),
        is_from_profile: false,
        predicted,
        train,
        holdout,
        statistics,
        leftover,
        alternatives,
        warnings: Vec::new(),
        account,
    };
    let warnings = doubts::warnings(case, found, &fit, flaws);
    Ok(Assessed::Fit(Box::new(Fit { warnings, ..fit })))
}

/// The rows that a robust fit misses by more than normal noise would on any row, nine times in ten.
fn outliers(case: &Case, predicted: &[f64]) -> Vec<usize> {
    let Some(loss) = case.loss.filter(|loss| loss.likelihood == Likelihood::Robust) else {
        return Vec::new();
    };
    let data = case.plain.data();
    let limit = (-Normal::standard().inverse_cdf(0.05 / data.len() as f64)).clamp(3.0, BISQUARE);
    let miss = |at: usize| {
        (data.observed[at] - predicted[data.rows.at(at)]).abs() * data.weight(at).sqrt()
    };
    (0..data.len())
        .filter(|&at| miss(at) >= limit * loss.scale)
        .map(|at| data.rows.at(at))
        .collect()
}
