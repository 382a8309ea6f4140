//! Turns a search's best point into a fit: its canonical form, scores, errors and warnings.

use std::time::Instant;

use metrics_core::{Metric, MetricSet, Pairs};

use super::canonical::canonicalize;
use super::imitate::restore_scale;
use super::{Account, Estimate, Fit, Holdout, Noise, Warning, uncertainty};
use crate::engine::{Data, Evaluator, Judge, Monitor, Outcome, Problem, Record, Worker};

use crate::{Error, Scale, Stop};

/// How far the work after a search may go.
#[derive(Clone, Copy)]
pub(crate) struct Budget {
    /// Evaluations in all, the search's included.
    pub evaluations: u64,
    pub deadline: Option<Instant>,
}

/// Runs `work` outside any stage, counting its evaluations into `account` up to `budget`.
fn metered<R>(
    problem: &Problem,
    budget: Budget,
    account: &mut Account,
    work: impl FnOnce(&mut Evaluator) -> R,
) -> R {
    let (mut worker, judge, monitor) =
        (Worker::new(problem), Judge::idle(), Monitor::new(None, None));
    let mut record = Record { evaluations: account.evaluations, ..Record::default() };
    let result = work(&mut Evaluator {
        problem,
        judge: &judge,
        monitor: &monitor,
        worker: &mut worker,
        record: &mut record,
        allowance: budget.evaluations,
        deadline: budget.deadline,
        grace: false,
    });
    account.evaluations = record.evaluations;
    result
}

/// Restores the scale of a point whose goal ignored it, and picks the canonical form. Whatever the
/// budget does not cover is left undone.
pub(crate) fn tidy(
    problem: &Problem,
    outcome: &mut Outcome,
    budget: Budget,
    account: &mut Account,
) {
    let Outcome { unscaled, values, .. } = outcome;
    unscaled.take_if(|stage| {
        metered(problem, budget, account, |evaluator| restore_scale(evaluator, stage, values))
            == Ok(true)
    });
    let _ = metered(problem.shortest(), budget, account, |evaluator| {
        canonicalize(evaluator, &mut outcome.values)
    });
}

/// Scores `values` by the model's own output. That takes one evaluation, and the standard errors
/// take what more the `budget` allows.
pub(crate) fn assess(
    problem: &Problem,
    holdout: Option<&Data>,
    noise: Noise,
    values: &[f64],
    budget: Budget,
    mut account: Account,
) -> Result<Fit, Error> {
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
    let score = |data: &Data, predicted: &[f64]| -> Result<_, Error> {
        let mut packed = vec![0.0; data.len()];
        data.pack(predicted, &mut packed);
        let pairs = Pairs::new(&packed, &data.observed).backend(problem.backend);
        Ok(data
            .weights
            .as_ref()
            .map_or(pairs, |weights| pairs.weights(weights))
            .scores(MetricSet::ALL)?)
    };
    account.evaluations += 1;
    let evaluations = account.evaluations;
    let failed = |reason: &dyn ToString| Error::NoFiniteCost {
        evaluations,
        reason: Some(reason.to_string()),
    };
    let mut doubts = Vec::new();
    let (train, statistics) = metered(problem, budget, &mut account, |evaluator| {
        evaluator
            .worker
            .instance
            .predict(values, &mut predicted)
            .map_err(|error| failed(&error))?;
        let train = score(data, &predicted).map_err(|error| failed(&error))?;
        let mut residual = Vec::from_iter(
            data.rows.iter().zip(data.observed.iter()).map(|(&row, y)| y - predicted[row]),
        );
        evaluator.weigh(&mut residual);
        let statistics =
            uncertainty::estimate(evaluator, &residual, noise, &mut estimates, &mut doubts);
        Ok::<_, Error>((train, statistics.ok().flatten()))
    })?;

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
    warnings.extend(account.shortfall());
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
    Ok(Fit { parameters: estimates, predicted, train, holdout, statistics, warnings, account })
}

impl Account {
    /// The limit or cancellation that cut the search short. A scouting stage is meant to be cut.
    pub(crate) fn interruption(&self) -> Option<Stop> {
        let searching = self.stages.first().filter(|_| self.agreement.is_some());
        let stops = [self.stages.last(), searching].into_iter().flatten().map(|stage| stage.stop);
        stops
            .into_iter()
            .find(|stop| matches!(stop, Stop::Evaluations | Stop::Time | Stop::Cancelled))
    }

    fn shortfall(&self) -> Option<Warning> {
        let disagreement =
            self.agreement.filter(|agreement| !agreement.is_enough() && !self.reached_target);
        self.interruption().map(Warning::CutShort).or(disagreement.map(Warning::Disagreement))
    }
}
