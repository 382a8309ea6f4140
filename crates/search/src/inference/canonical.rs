//! Picks one form among fits that predict the same: positive widths and frequencies, no aliases,
//! and terms in order.
//!
//! Nothing here reads the model's algebra. A change of shape is proposed, the coefficients are
//! solved for the original prediction, and the change stands if they reproduce it.

use super::sample::standing_sample;
use crate::evaluation::{Evaluator, Halt};
use crate::least_squares::{Change, Refit};
use crate::model::{Parameter, Scale};

/// A change stands if it moves the prediction by less than this share of its misfit or spread.
const SAME: f64 = 1e-5;

pub(super) struct Forms<'f, 'r, 'e, 'a> {
    pub refit: &'f mut Refit<'r, 'e, 'a>,
    pub values: &'f mut Vec<f64>,
    /// The RMS change of prediction that counts as none.
    tolerance: f64,
}

/// Rewrites `values` in canonical form, as far as the budget allows. Returns the other forms that are
/// worth listing.
pub(super) fn canonicalize(
    outer: &mut Evaluator,
    values: &mut Vec<f64>,
) -> Result<Vec<Vec<f64>>, Halt> {
    let (problem, data) = (outer.problem, outer.problem.data());
    let (groups, structure) = (problem.groups(), &problem.structure);
    let negative = |index: &usize| values[*index] < 0.0;
    let suspects = problem.space.nonlinear.iter().any(negative)
        || structure.terms.iter().any(|term| !term.shape.is_empty() && negative(&term.size()))
        || problem.space.nonlinear.len() > 1
        || !structure.frequencies.is_empty();
    // Each run of a black box counts, and with no terms nothing is known of its form.
    if !suspects || structure.terms.is_empty() && !problem.model.has_derivatives() {
        return Ok(Vec::new());
    }
    if let Some(sample) = standing_sample(outer, values) {
        return Evaluator::apart(sample, &mut outer.meter, |own| canonicalize(own, values));
    }
    let mut predicted = vec![0.0; problem.rows()];
    outer.meter.charge()?;
    outer.predict(values, &mut predicted);
    let mut weighed = predicted.clone();
    outer.problem.weigh(&mut weighed);
    let misfit: f64 = weighed.iter().zip(data.scaled()).map(|(x, y)| (x - y).powi(2)).sum();
    Refit::run(outer, Change::Curve(&predicted), |refit| {
        // A goal that ignores scale can leave a prediction far larger or smaller than its misfit.
        let own = refit.evaluator.problem.data();
        let tolerance =
            SAME * data.rmse(misfit).min(own.rmse(own.variation)) + 1e-13 * own.rmse(own.squares);
        let mut forms = Forms { refit, values, tolerance };
        forms.fold_aliases()?;
        groups.iter().try_for_each(|group| forms.make_positive(group))?;
        groups.iter().try_for_each(|group| forms.turn_inner_waves(group))?;
        forms.order_terms(&groups)?;
        groups.iter().try_for_each(|group| forms.first_cycle(group))?;
        if problem.model.has_derivatives() { forms.choose() } else { Ok(Vec::new()) }
    })
}

impl Forms<'_, '_, '_, '_> {
    /// Takes the changed shape if it predicts the same and passes `better`.
    fn attempt(
        &mut self,
        change: impl FnOnce(&mut [f64]),
        better: impl FnOnce(&[f64]) -> bool,
    ) -> Result<bool, Halt> {
        let mut trial = self.values.clone();
        change(&mut trial);
        let same = self.predicts_the_same(&mut trial)? && better(&trial);
        if same {
            *self.values = trial;
        }
        Ok(same)
    }

    /// Whether a shape is allowed and predicts the same, once its coefficients are solved.
    pub fn predicts_the_same(&mut self, trial: &mut [f64]) -> Result<bool, Halt> {
        let problem = self.refit.evaluator.problem;
        let space = &problem.space;
        if !space.nonlinear.iter().all(|&index| space.ranges[index].contains(trial[index])) {
            return Ok(false);
        }
        space.confine(trial);
        Ok(problem.data().rmse(self.refit.solve(trial)?) <= self.tolerance)
    }

    /// Negating all the waves inside a sine may change nothing. The first then gets a phase of less
    /// than half a turn.
    fn turn_inner_waves(&mut self, group: &[usize]) -> Result<(), Halt> {
        let ranges = &self.refit.evaluator.problem.space.ranges;
        let phases = Vec::from_iter(group.iter().filter_map(|&index| ranges[index].phase));
        let half = |phase: usize| 0.5 * ranges[phase].width();
        if phases.first().is_some_and(|&at| self.values[at].rem_euclid(2.0 * half(at)) >= half(at))
        {
            self.attempt(|trial| phases.iter().for_each(|&at| trial[at] += half(at)), |_| true)?;
        }
        Ok(())
    }

    /// Moves a time of origin, such as `t0` in `sin(2π(x − t0)/P)`, by whole cycles: to the first
    /// among the rows, or the nearest to its start.
    fn first_cycle(&mut self, group: &[usize]) -> Result<(), Halt> {
        let problem = self.refit.evaluator.problem;
        let Some(at) = problem.frequencies_among(group).next() else { return Ok(()) };
        let frequency = &problem.structure.frequencies[at];
        let is_time = |index: &&usize| {
            **index != frequency.parameter && problem.space.ranges[**index].scale == Scale::Linear
        };
        for &index in group.iter().filter(is_time) {
            let signs = |values: &[f64]| {
                Vec::from_iter(problem.structure.terms.iter().map(|term| values[term.size()] < 0.0))
            };
            let (value, before) = (self.values[index], signs(self.values));
            // A squared sine repeats in half a cycle, which only turns a plain one over.
            for step in [0.5, 1.0].map(|turns| turns / frequency.rate(self.values).abs()) {
                let start = problem.model.parameters()[index].start;
                let first = start.map_or(problem.samplings[at].origin, |start| start - 0.5 * step);
                let moved = first + (value - first).rem_euclid(step);
                if (moved - value).abs() < 0.5 * step
                    || self.attempt(|trial| trial[index] = moved, |trial| signs(trial) == before)?
                {
                    break;
                }
            }
        }
        Ok(())
    }

    fn fold_aliases(&mut self) -> Result<(), Halt> {
        let problem = self.refit.evaluator.problem;
        for (frequency, sampling) in problem.structure.frequencies.iter().zip(&problem.samplings) {
            let (rate, Some(step)) = (frequency.rate(self.values), sampling.step()) else {
                continue;
            };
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
