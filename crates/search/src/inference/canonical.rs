//! Picks one form among fits that predict the same: positive widths and frequencies, no aliases,
//! and terms in order.
//!
//! Nothing here reads the model's algebra. A change of shape is proposed, the coefficients are
//! solved for the original prediction, and the change stands if they reproduce it.

use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Change, Refit};
use crate::model::{Parameter, Scale};

/// A change stands if it moves the prediction by less than this share of its misfit or spread.
const SAME: f64 = 1e-5;

struct Forms<'f, 'r, 'e, 'a> {
    refit: &'f mut Refit<'r, 'e, 'a>,
    values: &'f mut Vec<f64>,
    /// The RMS change of prediction that counts as none.
    tolerance: f64,
}

/// Rewrites `values` in canonical form, as far as the budget allows.
pub(super) fn canonicalize(outer: &mut Evaluator, values: &mut Vec<f64>) -> Result<(), Halt> {
    let (problem, data) = (outer.problem, outer.problem.data());
    let groups = problem.groups();
    let negative = |index: &usize| values[*index] < 0.0;
    let suspects = problem.space.nonlinear.iter().any(negative)
        || problem
            .structure
            .terms
            .iter()
            .any(|term| !term.shape.is_empty() && negative(&term.size()));
    if problem.structure.terms.is_empty()
        || !(suspects || groups.len() > 1 || !problem.structure.frequencies.is_empty())
    {
        return Ok(());
    }
    let mut predicted = vec![0.0; problem.rows()];
    outer.meter.charge()?;
    outer.predict(values, &mut predicted);
    let mut weighed = predicted.clone();
    outer.problem.weigh(&mut weighed);
    let misfit: f64 = weighed.iter().zip(data.scaled.iter()).map(|(x, y)| (x - y).powi(2)).sum();
    Refit::run(outer, Change::Curve(&predicted), |refit| {
        // A goal that ignores scale can leave a prediction far larger or smaller than its misfit.
        let own = refit.evaluator.problem.data();
        let tolerance =
            SAME * data.rmse(misfit).min(own.rmse(own.variation)) + 1e-13 * own.rmse(own.squares);
        let mut forms = Forms { refit, values, tolerance };
        forms.fold_aliases()?;
        groups.iter().try_for_each(|group| forms.make_positive(group))?;
        forms.order_terms(&groups)
    })
}

impl Forms<'_, '_, '_, '_> {
    /// Takes the changed shape if it predicts the same and passes `better`.
    fn attempt(
        &mut self,
        change: impl FnOnce(&mut [f64]),
        better: impl FnOnce(&[f64]) -> bool,
    ) -> Result<bool, Halt> {
        let problem = self.refit.evaluator.problem;
        let mut trial = self.values.clone();
        change(&mut trial);
        if !problem
            .space
            .nonlinear
            .iter()
            .all(|&index| problem.space.ranges[index].contains(trial[index]))
        {
            return Ok(false);
        }
        problem.space.confine(&mut trial);
        let squares = self.refit.solve(&mut trial)?;
        let same = problem.data().rmse(squares) <= self.tolerance && better(&trial);
        if same {
            *self.values = trial;
        }
        Ok(same)
    }

    fn fold_aliases(&mut self) -> Result<(), Halt> {
        let problem = self.refit.evaluator.problem;
        for (frequency, sampling) in problem.structure.frequencies.iter().zip(&problem.samplings) {
            let (rate, Some(step)) = (frequency.rate(self.values), sampling.step) else { continue };
            // The lowest alias, unless the user's start lies nearer to another.
            let start = problem.model.parameters()[frequency.parameter].start;
            let aim = start.map_or(0.0, |start| frequency.rate_at(start, self.values));
            let [same, mirrored] =
                [rate, -rate].map(|rate| rate - ((rate - aim) * step).round() / step);
            let folded = if (mirrored - aim).abs() < (same - aim).abs() { mirrored } else { same };
            if folded.abs() != rate.abs() && folded.is_finite() {
                self.attempt(
                    |trial| trial[frequency.parameter] = frequency.value_for(folded, trial),
                    |_| true,
                )?;
            }
        }
        Ok(())
    }

    /// Tries to make a group's shape positive, and then its coefficients.
    fn make_positive(&mut self, group: &[usize]) -> Result<(), Halt> {
        let problem = self.refit.evaluator.problem;
        let ranges = &problem.space.ranges;
        let (turning, signed): (Vec<usize>, Vec<usize>) =
            group.iter().partition(|&&index| ranges[index].scale == Scale::Periodic);
        let negate = |trial: &mut [f64], which: &[usize]| {
            which.iter().for_each(|&index| trial[index] = -trial[index])
        };
        // A user's negative start says which sign they want.
        let unwanted = |values: &[f64], index: usize| {
            values[index] < 0.0
                && problem.model.parameters()[index].start.is_none_or(|start| start >= 0.0)
        };
        if signed.first().is_some_and(|&first| unwanted(self.values, first)) && group.len() > 1 {
            self.attempt(|trial| negate(trial, group), |_| true)?;
        }
        for &index in &signed {
            if unwanted(self.values, index)
                && !self.attempt(|trial| negate(trial, &[index]), |_| true)?
                && !turning.is_empty()
            {
                self.attempt(
                    |trial| {
                        [&[index][..], &turning].into_iter().for_each(|which| negate(trial, which))
                    },
                    |_| true,
                )?;
            }
        }
        for term in problem
            .structure
            .terms
            .iter()
            .filter(|term| group.iter().all(|index| term.shape.contains(index)))
        {
            // Half a turn of a phase, or half a period of a time of origin, changes a sine's sign.
            let frequency = problem
                .structure
                .frequencies
                .iter()
                .find(|frequency| group.contains(&frequency.parameter));
            for &index in group {
                let half = match frequency {
                    _ if turning.contains(&index) => 0.5 * ranges[index].width(),
                    Some(frequency) if frequency.parameter != index => {
                        0.5 / frequency.rate(self.values)
                    }
                    _ => continue,
                };
                if self.values[term.size()] < 0.0 {
                    self.attempt(|trial| trial[index] += half, |trial| trial[term.size()] > 0.0)?;
                }
            }
        }
        Ok(())
    }

    /// Sorts groups of the same form by frequency, or else by their first parameter. If the user
    /// gave starts, the groups keep the order of those.
    fn order_terms(&mut self, groups: &[Vec<usize>]) -> Result<(), Halt> {
        let problem = self.refit.evaluator.problem;
        let parameters = problem.model.parameters();
        let key = |group: &[usize], values: &[f64]| {
            let frequency = problem
                .structure
                .frequencies
                .iter()
                .find(|frequency| group.contains(&frequency.parameter));
            frequency.map_or(values[group[0]], |frequency| frequency.rate(values).abs())
        };
        let starts = Vec::from_iter(
            parameters.iter().map(|parameter: &Parameter| parameter.start.unwrap_or(f64::NAN)),
        );
        let mut places = Vec::from_iter(groups);
        places.sort_by_key(|group| group[0]);
        if places.iter().any(|group| !starts[group[0]].is_nan()) {
            places.sort_by(|a, b| key(a, &starts).total_cmp(&key(b, &starts)));
        }
        let started = |group: &[usize]| !key(group, &starts).is_nan();
        for (at, here) in places.iter().enumerate() {
            // Towards its start if it has one that the others lack, and otherwise to the least key.
            let aim = if started(here) && !places.iter().all(|group| started(group)) {
                key(here, &starts)
            } else {
                f64::NEG_INFINITY
            };
            let distance = |group: &[usize], values: &[f64]| {
                if aim.is_finite() { (key(group, values) - aim).abs() } else { key(group, values) }
            };
            let mut rivals = places[at + 1..].to_vec();
            rivals.retain(|other| {
                other.len() == here.len()
                    && distance(other, self.values) < distance(here, self.values)
            });
            rivals.sort_by(|a, b| distance(a, self.values).total_cmp(&distance(b, self.values)));
            // Groups of one size are seldom of more than a few forms.
            for other in rivals.into_iter().take(4) {
                if self.attempt(
                    |trial| here.iter().zip(other).for_each(|(&a, &b)| trial.swap(a, b)),
                    |_| true,
                )? {
                    break;
                }
            }
        }
        Ok(())
    }
}
