//! Turns a search's best point into a fit: its canonical form, scores, errors and warnings.

use metrics_core::{Metric, MetricSet, Pairs};

use super::canonical::canonicalize;
use super::fit::{Estimate, Fit, Holdout};
use super::scale::restore_scale;
use super::uncertainty;
use super::warning::Warning;
use crate::driver::{Account, Found};
use crate::error::{Error, Failure};
use crate::evaluation::{Evaluator, Meter};
use crate::model::Scale;
use crate::noise::Loss;
use crate::problem::{Data, Problem};
use crate::stop::Stop;

/// Restores the scale of a point whose goal ignored it, and picks the canonical form. Whatever the
/// budget does not cover is left undone.
pub(crate) fn tidy(problem: &Problem, found: &mut Found, meter: &mut Meter) {
    let Found { unscaled, values, .. } = found;
    unscaled.take_if(|goal| {
        Evaluator::apart(problem, meter, |evaluator| restore_scale(evaluator, goal, values))
            == Ok(true)
    });
    let _ =
        Evaluator::apart(problem.shortest(), meter, |evaluator| canonicalize(evaluator, values));
}

/// Scores the point by the model's own output. That takes one evaluation, and the standard errors
/// take what more the `meter` allows.
pub(crate) fn assess(
    problem: &Problem,
    holdout: Option<&Data>,
    found: Found,
    mut meter: Meter,
) -> Result<Fit, Error> {
    let Found { ref values, mut account, unscaled, .. } = found;
    let (data, parameters) = (problem.data(), problem.model.parameters());
    let estimate = |(index, &value): (usize, &f64)| {
        let frequency =
            problem.structure.frequencies.iter().find(|frequency| frequency.parameter == index);
        let period = frequency
            .map(|frequency| frequency.rate(values).abs().recip())
            .filter(|period| period.is_finite());
        Estimate {
            name: parameters[index].name.clone(),
            value,
            stderr: None,
            stderr_independent: None,
            period,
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
    let loss = account.stages.last().and_then(|stage| stage.goal.loss()).unwrap_or(Loss::Squared);
    let assessed = Evaluator::apart(problem, &mut meter, |evaluator| {
        let result = evaluator.runner.instance.predict(values, &mut predicted);
        evaluator.absorb(result, &mut predicted);
        let train = score(data, &predicted).map_err(|error| {
            let reason =
                evaluator.record.failure.take().unwrap_or(Failure::of_scoring(error, &data.rows));
            Error::NoFiniteCost { evaluations, reason: Some(reason) }
        })?;
        let mut residual = Vec::from_iter(
            data.rows.iter().zip(data.observed.iter()).map(|(&row, y)| y - predicted[row]),
        );
        evaluator.problem.weigh(&mut residual);
        let statistics =
            uncertainty::estimate(evaluator, &residual, loss, &mut estimates, &mut doubts);
        Ok::<_, Error>((train, statistics.ok().flatten()))
    });
    meter.monitor.check_model()?;
    let (train, statistics) = assessed?;
    account.evaluations = meter.spent;

    let undefined =
        holdout.and_then(|held| held.rows.iter().copied().find(|&row| !predicted[row].is_finite()));
    warnings.extend(undefined.map(Warning::UndefinedOnHoldout));
    let holdout = match holdout.filter(|_| undefined.is_none()) {
        Some(held) => Some(Holdout {
            scores: score(held, &predicted)?,
            baseline: score(held, &vec![data.mean; problem.outputs])?,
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
    warnings.extend(shortfall(&account));
    // Another goal may give up some squared error on purpose.
    let is_least_squares =
        account.stages.last().is_some_and(|stage| stage.optimizer.needs_residuals());
    if is_least_squares && train.get(Metric::Nse).is_ok_and(|nse| nse < -1e-6) {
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
    warnings.extend(unscaled.map(|_| Warning::Unscaled));
    account.seconds = meter.monitor.began.elapsed().as_secs_f64();
    Ok(Fit { parameters: estimates, predicted, train, holdout, statistics, warnings, account })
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
