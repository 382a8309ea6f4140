//! Turns a search's best point into a fit: its canonical form, scores, errors and warnings.

use metrics_core::{Metric, MetricSet, Pairs};
use statrs::distribution::{ContinuousCDF, Normal};

use super::alternatives::{self, Other, settle_rivals};
use super::canonical::canonicalize;
use super::case::Case;
use super::fit::{Estimate, Fit, Holdout};
use super::gaps;
use super::linear::Linear;
use super::scale::restore_scale;
use super::significance;
use super::statistics::{self, Ending};
use super::uncertainty::Residuals;
use super::warning::Warning;
use crate::driver::{Account, Found};
use crate::error::{Error, Failure};
use crate::evaluation::{Evaluator, Meter};
use crate::evidence::{Doubt, Residual, Scanner, Verdict};
use crate::least_squares::Solver;
use crate::model::Scale;
use crate::noise::{BISQUARE, Likelihood, Loss};
use crate::optimizer::Findings;
use crate::problem::{Data, Problem};
use crate::stop::Stop;

/// A value beyond this, or nearer zero than its inverse, has run into the limits of `f64`.
const EDGE: f64 = 1e270;

/// Restores the scale of a point whose goal ignored it, picks the canonical form, and returns the
/// other fits that are as good. Whatever the budget does not cover is left undone.
pub(crate) fn tidy(problem: &Problem, found: &mut Found, meter: &mut Meter) -> Vec<Other> {
    let Found { unscaled, values, findings, .. } = found;
    unscaled.take_if(|goal| {
        Evaluator::apart(problem, meter, |evaluator| restore_scale(evaluator, goal, values))
            == Ok(true)
    });
    let searched = values.clone();
    let forms = Evaluator::apart(problem, meter, |evaluator| canonicalize(evaluator, values));
    let mut others = Vec::from_iter(forms.into_iter().flatten().map(|form| (form, None)));
    // A doubt names a term, and terms may have changed places.
    if let Some(found) =
        findings.as_mut().filter(|f| !f.verdict.doubts.is_empty() && *values != searched)
    {
        examine(problem, values, found, meter);
    }
    if let Some(rivals) = findings.as_ref().map(|found| &found.rivals).filter(|r| !r.is_empty()) {
        let _ = Evaluator::apart(problem, meter, |evaluator| {
            settle_rivals(evaluator, values, rivals, &mut others)
        });
    }
    let _ = Evaluator::apart(problem, meter, |evaluator| gaps::centre(evaluator, values));
    others
}

/// Tests the residuals afresh, as `values` are not those that the `findings` were made at.
pub(crate) fn examine(
    problem: &Problem,
    values: &mut [f64],
    findings: &mut Findings,
    meter: &mut Meter,
) {
    let examine = |evaluator: &mut Evaluator| {
        Verdict::at(values, evaluator, &mut Solver::default(), &mut Scanner::default())
    };
    if let Ok(verdict) = Evaluator::apart(problem, meter, examine) {
        findings.verdict = verdict;
    }
}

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
    let Found { values, unscaled, findings, .. } = found;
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
    let (mut predicted, mut warnings) = (vec![0.0; problem.outputs], Vec::new());
    let score = |data: &Data, predicted: &[f64]| {
        let mut packed = vec![0.0; data.len()];
        data.pack(predicted, &mut packed);
        let pairs = Pairs::new(&packed, &data.observed).backend(problem.backend);
        data.weights.as_ref().map_or(pairs, |weights| pairs.weights(weights)).scores(MetricSet::ALL)
    };
    meter.spent += 1;
    let (evaluations, mut doubts) = (meter.spent, Vec::new());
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
        let result = evaluator.runner.instance.predict(values, &mut predicted);
        evaluator.absorb(result, &mut predicted);
        let train = score(scored, &predicted).map_err(|error| {
            let reason =
                evaluator.record.failure.take().unwrap_or(Failure::of_scoring(error, &scored.rows));
            Error::NoFiniteCost { evaluations, reason: Some(reason) }
        })?;
        let packed = Vec::from_iter(data.rows.iter().map(|&row| predicted[row]));
        let mut residual =
            Vec::from_iter(data.observed.iter().zip(&packed).map(|(y, own)| y - own));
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
        significance::judge(evaluator, residual, &mut estimates, &mut doubts);
        let statistics = linear.map(|linear| {
            let linear = Linear { drifts, ..linear };
            let (estimates, meter) = (&mut estimates, &mut evaluator.meter);
            statistics::gather(case, &linear, &residuals, &ending, estimates, &mut doubts, meter)
        });
        let leftover = match &findings {
            Some(findings) => findings.verdict.leftover,
            None if is_least_squares && account.interruption().is_none() => {
                Residual::new(problem, residual)
                    .test(&mut Scanner::default(), false, &mut Vec::new())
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

    // Data of an extreme size need parameters to match.
    let is_at_edge = |value: f64| {
        let sizes = [value.abs(), (value * data.unit).abs()];
        value != 0.0 && sizes.iter().all(|size| !(EDGE.recip()..EDGE).contains(size))
    };
    let at_edge = problem.space.free.iter().find(|&&index| is_at_edge(values[index]));
    let name = |index: usize| parameters[index].name.clone();
    let has_shapes = !problem.space.nonlinear.is_empty();
    warnings.extend(at_edge.filter(|_| has_shapes).map(|&index| Warning::AtEdge(name(index))));

    let undefined =
        holdout.and_then(|held| held.rows.iter().copied().find(|&row| !predicted[row].is_finite()));
    warnings.extend(undefined.map(Warning::UndefinedOnHoldout));
    let holdout = match holdout.filter(|_| undefined.is_none()) {
        Some(held) => Some(Holdout {
            scores: score(held, &predicted)?,
            baseline: score(held, &vec![scored.mean; problem.outputs])?,
        }),
        None => None,
    };
    if let Some((Ok(rmse), Ok(baseline))) = holdout
        .as_ref()
        .map(|held| (held.scores.get(Metric::Rmse), held.baseline.get(Metric::Rmse)))
        && rmse >= baseline
        && rmse > 0.0
    {
        warnings.push(Warning::NoSkill { rmse, baseline });
    }
    let is_searched = match &account.check {
        Some(check) => check.is_settled(),
        None => account.agreement.is_some() || findings.is_some() || account.reached_target,
    };
    let is_unchecked = leftover.is_some() && has_shapes && !is_searched;
    warnings.extend(shortfall(&account).or(is_unchecked.then_some(Warning::Unchecked)));
    for doubt in findings.iter().flat_map(|findings| &findings.verdict.doubts) {
        warnings.extend(match *doubt {
            Doubt::Rugged(index) => Some(Warning::Rugged(name(index))),
            Doubt::Outweighed(index, pattern) => {
                Some(Warning::Outweighed { name: name(index), pattern })
            }
        });
    }
    let descended = account.stages.last().is_some_and(|stage| stage.optimizer.needs_residuals());
    if descended && case.loss.is_none() && train.get(Metric::Nse).is_ok_and(|nse| nse < -1e-6) {
        warnings.push(Warning::WorseThanMean);
    }
    if data.len() <= problem.space.free.len() {
        warnings.push(Warning::TooFewRows);
    }
    warnings.extend(doubts);
    for (parameter, &bound) in parameters.iter().zip(values) {
        let tolerance = 1e-9 * bound.abs();
        if !parameter.is_fixed()
            && parameter.scale != Scale::Periodic
            && (bound <= parameter.lo + tolerance || bound >= parameter.hi - tolerance)
        {
            warnings.push(Warning::OnBound { name: parameter.name.clone(), bound });
        }
    }
    warnings.extend(unscaled.as_ref().map(|_| Warning::Unscaled));
    account.seconds = meter.monitor.began.elapsed().as_secs_f64();
    let alternatives = alternatives::list(problem, &estimates, others);
    if statistics.as_ref().is_some_and(|statistics| statistics.covariance.is_none()) {
        estimates.iter_mut().for_each(|own| (own.stderr, own.stderr_independent) = (None, None));
    }
    Ok(Assessed::Fit(Box::new(Fit {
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
        warnings,
        account,
    })))
}

/// The rows that a robust fit misses by more than normal noise would on any row, nine times in ten.
fn outliers(case: &Case, predicted: &[f64]) -> Vec<usize> {
    let Some(loss) = case.loss.filter(|loss| loss.likelihood == Likelihood::Robust) else {
        return Vec::new();
    };
    let data = case.plain.data();
    let limit = (-Normal::standard().inverse_cdf(0.05 / data.len() as f64)).clamp(3.0, BISQUARE);
    let miss =
        |at: usize| (data.observed[at] - predicted[data.rows[at]]).abs() * data.weight(at).sqrt();
    (0..data.len()).filter(|&at| miss(at) >= limit * loss.scale).map(|at| data.rows[at]).collect()
}

/// Why the search may have ended short of the best fit.
fn shortfall(account: &Account) -> Option<Warning> {
    let disagreement =
        account.agreement.filter(|agreement| !agreement.is_enough() && !account.reached_target);
    // Where independent searches stall at one value, it is a minimum at a kink or in noise.
    let is_short = |stop: &Stop| match stop {
        Stop::StepLimit => true,
        Stop::Stalled | Stop::NotFinite => account.agreement.is_none(),
        _ => false,
    };
    let unconverged = account.stages.last().map(|stage| stage.stop).filter(is_short);
    (account.interruption().map(Warning::CutShort))
        .or(disagreement.map(Warning::Disagreement))
        .or(unconverged.map(Warning::Unconverged))
}
