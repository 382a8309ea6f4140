//! Gathers the reasons to doubt a fit, gravest first.

use metrics_core::Metric;

use super::case::Case;
use super::fit::{Fit, Holdout};
use super::warning::Warning;
use crate::driver::{Account, Found};
use crate::evidence::Doubt;
use crate::model::{Parameter, Scale};
use crate::stop::Stop;

/// A value beyond this, or nearer zero than its inverse, has run into the limits of `f64`.
const EDGE: f64 = 1e270;

/// The warnings of a `fit`. Its `flaws` are those that its errors and false alarms showed.
pub(super) fn warnings(case: &Case, found: &Found, fit: &Fit, flaws: Vec<Warning>) -> Vec<Warning> {
    let (Found { values, unscaled, findings, .. }, problem) = (found, case.working);
    let Fit { train, holdout, leftover, account, .. } = fit;
    let (data, parameters, mut warnings) = (problem.data(), problem.model.parameters(), Vec::new());
    // Data of an extreme size need parameters to match.
    let is_at_edge = |value: f64| {
        let sizes = [value.abs(), (value * data.unit).abs()];
        value != 0.0 && sizes.iter().all(|size| !(EDGE.recip()..EDGE).contains(size))
    };
    let at_edge = problem.space.free.iter().find(|&&index| is_at_edge(values[index]));
    let name = |index: usize| parameters[index].name.clone();
    let has_shapes = !problem.space.nonlinear.is_empty();
    warnings.extend(at_edge.filter(|_| has_shapes).map(|&index| Warning::AtEdge(name(index))));

    warnings.extend(undefined_on_holdout(case, &fit.predicted).map(Warning::UndefinedOnHoldout));
    warnings.extend(holdout.as_ref().and_then(no_skill));
    let is_searched = match &account.check {
        Some(check) => check.is_settled(),
        None => account.agreement.is_some() || findings.is_some() || account.reached_target,
    };
    let is_unchecked = leftover.is_some() && has_shapes && !is_searched;
    warnings.extend(shortfall(account).or(is_unchecked.then_some(Warning::Unchecked)));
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
    warnings.extend(flaws);
    warnings.extend(on_bounds(parameters, values));
    warnings.extend(unscaled.as_ref().map(|_| Warning::Unscaled));
    warnings
}

/// A warning if the training mean predicts the held-out rows as well as the fit does.
pub(crate) fn no_skill(holdout: &Holdout) -> Option<Warning> {
    let [rmse, baseline] =
        [&holdout.scores, &holdout.baseline].map(|own| own.get(Metric::Rmse).ok());
    let (rmse, baseline) = rmse.zip(baseline)?;
    (rmse >= baseline && rmse > 0.0).then_some(Warning::NoSkill { rmse, baseline })
}

/// A warning for each parameter that ended on a bound.
pub(crate) fn on_bounds(parameters: &[Parameter], values: &[f64]) -> Vec<Warning> {
    let is_on_bound = |&(parameter, value): &(&Parameter, &f64)| {
        let tolerance = 1e-9 * value.abs();
        !parameter.is_fixed()
            && parameter.scale != Scale::Periodic
            && (*value <= parameter.lo + tolerance || *value >= parameter.hi - tolerance)
    };
    let found = parameters.iter().zip(values).filter(is_on_bound);
    found.map(|(own, &bound)| Warning::OnBound { name: own.name.clone(), bound }).collect()
}

/// The first held-out row that has no prediction.
pub(super) fn undefined_on_holdout(case: &Case, predicted: &[f64]) -> Option<usize> {
    case.holdout?.rows.iter().copied().find(|&row| !predicted[row].is_finite())
}

/// Why the search may have ended short of the best fit.
pub(super) fn shortfall(account: &Account) -> Option<Warning> {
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
