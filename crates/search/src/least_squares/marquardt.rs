//! Bounded Levenberg-Marquardt.

use super::factor::{DEPENDENT, Factor};
use super::{List, Solver};
use crate::evaluation::{Evaluator, Halt};
use crate::model::Scale;
use crate::problem::Problem;
use crate::stop::Stop;

/// A point is stationary if no parameter alone promises more than this share of the sum of squares.
/// It leaves room for finite differences.
const STATIONARY: f64 = 1e-6;

/// How far a descent goes.
#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub steps: usize,
    /// It has converged when a full step could gain no more than this share of the sum of squares.
    pub tolerance: f64,
    /// It gives up once it seems unable to get below this sum of squares.
    pub rival: f64,
    /// Whether it goes on to the last digits, where the sum of squares no longer tells steps apart.
    pub precise: bool,
}

impl Effort {
    /// Enough to rank basins.
    pub const ROUGH: Self = Self { steps: 10, tolerance: 1e-3, ..Self::SEARCH };
    /// Enough to tell whether two searches agree.
    pub const SEARCH: Self =
        Self { steps: 200, tolerance: 1e-7, rival: f64::INFINITY, precise: false };
    pub const POLISH: Self =
        Self { steps: 1000, tolerance: 1e-18, rival: f64::INFINITY, precise: true };
}

/// Where a descent ended, and why.
pub(crate) struct Descended {
    pub squares: f64,
    pub stop: Stop,
}

/// The linearized problem in the parameters that may move.
struct Linearized {
    parameters: List<usize>,
    /// What each parameter's column was divided by.
    scales: List<f64>,
    factor: Factor,
}

impl Solver {
    /// Descends from `values`, which end at the best point. Only the enabled terms take part.
    pub fn descend(
        &mut self,
        evaluator: &mut Evaluator,
        values: &mut [f64],
        enabled: &[bool],
        effort: Effort,
    ) -> Result<Descended, Halt> {
        let problem = evaluator.problem;
        let (data, exact) = (problem.data(), problem.model.has_derivatives());
        let tolerance = if exact { effort.tolerance } else { effort.tolerance.max(1e-14) };
        let floor = if effort.precise {
            f64::EPSILON.powi(2) * data.squares
        } else {
            0.01 * data.noise_floor()
        };
        let mut squares = self.project(evaluator, values, enabled, true)?;
        let (mut trial, mut metric) =
            (List::from_slice(values), List::from_elem(0.0, values.len()));
        let (mut damping, mut last_full_gain, mut slow_steps) =
            (if effort.precise { 1e-4 } else { 1e-3 }, f64::INFINITY, 0);
        for iteration in 0..effort.steps {
            let ended = move |stop| Ok(Descended { squares, stop });
            if !squares.is_finite() || squares <= floor {
                return ended(if squares.is_finite() { Stop::Converged } else { Stop::NotFinite });
            }
            let central = effort.precise && last_full_gain < 1e-6 * squares;
            let linear = match self.linearize(evaluator, values, enabled, central)? {
                Ok(linear) => linear,
                Err(stop) => return ended(stop),
            };
            let full_gain = linear.factor.full_gain();
            let rounding = 4.0
                * f64::EPSILON
                * ((squares * data.squares).sqrt() + f64::EPSILON * data.squares);
            let stalled = full_gain < rounding && full_gain >= last_full_gain;
            let optimism = if full_gain < 1e-3 * squares { 2.0 } else { 4.0 };
            let hopeless = squares - optimism * full_gain > effort.rival * (1.0 - 1e-4);
            if full_gain <= tolerance * squares + floor || stalled {
                return ended(self.jacobian.at_rest());
            }
            if hopeless && (iteration > 0 || full_gain < 0.02 * squares) {
                return ended(Stop::Outrun);
            }
            // Steps also cease to help at a minimum that the linear model describes badly.
            let unless_stationary = |stop, values: &[f64], norms: &[f64], metric: &[f64]| {
                let negligible = STATIONARY * squares + data.noise_floor();
                if linear.steepest_gain(values, norms, metric) <= negligible {
                    Stop::Converged
                } else {
                    stop
                }
            };
            last_full_gain = full_gain;
            // A parameter whose effect fades keeps some of its damping, or it would fly off.
            for (at, &index) in linear.parameters.iter().enumerate() {
                metric[index] =
                    (linear.factor.column_norm(at) * linear.scales[at]).max(0.8 * metric[index]);
            }

            let (mut growth, mut obstacle) = (3.0, Stop::Stalled);
            let reached = loop {
                let Some(expected) = linear.step(problem, values, &metric, damping, &mut trial)
                else {
                    return ended(Stop::NotFinite);
                };
                let reached = self.project(evaluator, &mut trial, enabled, true)?;
                if effort.precise && expected < rounding && reached <= squares + 4.0 * rounding {
                    damping *= 0.1;
                    self.settle(evaluator, &trial, reached)?;
                    break reached;
                }
                if reached < squares {
                    let quality = (squares - reached) / expected;
                    damping *= if quality > 0.9 {
                        0.1
                    } else {
                        (1.0 - (2.0 * quality - 1.0).powi(3)).max(0.3)
                    };
                    let slow =
                        squares - reached < tolerance.max(1e-11) * squares && expected >= rounding;
                    slow_steps = if slow { slow_steps + 1 } else { 0 };
                    break reached;
                }
                if trial[..] != *values {
                    obstacle = if reached.is_finite() { Stop::Stalled } else { Stop::NotFinite };
                }
                if expected <= rounding.max(0.1 * tolerance * squares) && damping > 1e-3
                    || damping > 1e20
                {
                    return ended(unless_stationary(
                        obstacle,
                        values,
                        &self.jacobian.norms,
                        &metric,
                    ));
                }
                damping = damping.max(1e-14) * growth;
                growth *= 2.5;
            };
            values.copy_from_slice(&trial);
            if slow_steps >= if effort.precise { 10 } else { 3 } {
                let stop = unless_stationary(Stop::Stalled, values, &self.jacobian.norms, &metric);
                return Ok(Descended { squares: reached, stop });
            }
            squares = reached;
        }
        Ok(Descended { squares, stop: Stop::StepLimit })
    }

    /// Linearizes at the point projected last, with the free coefficients solved for. If nothing
    /// can move, gives the reason.
    fn linearize(
        &mut self,
        evaluator: &mut Evaluator,
        values: &[f64],
        enabled: &[bool],
        central: bool,
    ) -> Result<Result<Linearized, Stop>, Halt> {
        let problem = evaluator.problem;
        let parameters = movable(problem, values, enabled);
        if parameters.is_empty() {
            return Ok(Err(Stop::Converged));
        }
        if self.basis.pass.is_some() && !self.has_slopes(problem, values, &parameters) {
            self.basis.forget();
            if !self.project(evaluator, &mut values.to_vec(), enabled, true)?.is_finite() {
                return Ok(Err(Stop::NotFinite));
            }
        }
        let Self { basis, jacobian, residual, is_rough, .. } = self;
        let Problem { space, structure, backend, .. } = problem;
        match &basis.pass {
            None => jacobian.update(evaluator, values, residual, &parameters, central)?,
            Some(pass) if pass.parameters != parameters => return Ok(Err(Stop::Stalled)),
            Some(pass) => {
                let places = (basis.active.len() - 1..).take(parameters.len());
                let columns = places.map(|at| pass.condensed.column(at));
                jacobian.adopt(evaluator, columns, residual, &parameters);
            }
        }
        let mut solved = List::new();
        for (at, term) in structure.terms.iter().enumerate().filter(|&(at, _)| enabled[at]) {
            let column = basis.offsets[at];
            if !space.ranges[term.size()].at_wall(values[term.size()]) {
                solved.extend(column..basis.offsets[at + 1]);
            }
            jacobian.norms[term.size()] =
                (basis.dot(column, column).sqrt() * basis.scales[column]).min(f64::MAX);
        }

        // A parameter on a bound stays there while the gradient presses it against the bound.
        let count = parameters.len();
        let mut kept = List::from_iter(0..=count);
        kept.retain(|&mut at| {
            let Some(&index) = parameters.get(at) else { return true };
            let ((lo, hi), pull) =
                (space.ranges[index].walls(), jacobian.gram[at * (count + 1) + count]);
            pull > 0.0 && values[index] < hi
                || pull < 0.0 && values[index] > lo
                || pull == 0.0 && jacobian.norms[index] > 0.0
        });
        let moving = kept
            .iter()
            .map(|&at| if at < count { &jacobian.columns[at][..] } else { &residual[..] });
        let columns =
            List::from_iter(solved.iter().map(|&column| &basis.columns[column][..]).chain(moving));
        let first = solved.len();
        let mut cross = List::from_elem(0.0, first * kept.len());
        backend.cross_products(&columns[..first], &columns[first..], &mut cross);
        let dot = |i: usize, j: usize| match (i.min(j), i.max(j)) {
            (i, j) if j < first => basis.dot(solved[i], solved[j]),
            (i, j) if i < first => cross[i * kept.len() + j - first],
            (i, j) => jacobian.gram[kept[i - first] * (count + 1) + kept[j - first]],
        };
        // A redundant parameter's column is only noise once the others are projected out of it.
        let noise = if evaluator.problem.model.has_derivatives() { 1e-11 } else { 1e-7 };
        let noise = |j: usize| if j < first { DEPENDENT } else { noise };
        let rough = is_rough.then(|| Factor::rough(columns.len() - 1, dot)).flatten();
        let factor = rough.or_else(|| Factor::new(*backend, &columns, dot, noise));
        kept.pop();
        if kept.is_empty() {
            return Ok(Err(jacobian.at_rest()));
        }
        Ok(factor.ok_or(Stop::NotFinite).map(|factor| Linearized {
            parameters: kept.iter().map(|&at| parameters[at]).collect(),
            scales: kept.iter().map(|&at| jacobian.scales[at]).collect(),
            factor: factor.after(first),
        }))
    }
}

/// The parameters that a descent moves: the enabled terms' shapes, and any coefficients on a bound.
pub(super) fn movable(problem: &Problem, values: &[f64], enabled: &[bool]) -> List<usize> {
    let Problem { space, structure, .. } = problem;
    let terms = || structure.terms.iter().zip(enabled).filter(|(_, on)| **on).map(|(term, _)| term);
    let mut parameters = List::from_slice(&space.nonlinear);
    if enabled.contains(&false) {
        let mut is_used = vec![false; values.len()];
        let shapes = terms().map(|term| &term.shape).chain(&structure.remainder);
        shapes.flatten().for_each(|&index| is_used[index] = true);
        parameters.retain(|index| is_used[*index]);
    }
    for term in terms().filter(|term| space.ranges[term.size()].at_wall(values[term.size()])) {
        parameters.extend(term.coefficients().filter(|&index| space.ranges[index].width() > 0.0));
    }
    parameters.retain(|&mut index| space.ranges[index].scale != Scale::Integer);
    parameters
}

impl Linearized {
    /// The most that one parameter alone promises to gain, beyond its own rounding. `norms` are those
    /// of the derivatives, and `metric` what they lately were: a derivative that has just vanished
    /// promises nothing.
    fn steepest_gain(&self, values: &[f64], norms: &[f64], metric: &[f64]) -> f64 {
        let gain = |(at, &index): (usize, &usize)| {
            let movement = self.factor.pull(at) * self.scales[at] / norms[index].max(metric[index]);
            movement.powi(2) - (4.0 * f64::EPSILON * values[index] * norms[index]).powi(2)
        };
        self.parameters.iter().enumerate().map(gain).fold(0.0, f64::max)
    }

    /// Writes the point that a damped step reaches into `trial`, and returns the gain expected.
    fn step(
        &self,
        problem: &Problem,
        values: &[f64],
        metric: &[f64],
        damping: f64,
        trial: &mut [f64],
    ) -> Option<f64> {
        let (space, Self { parameters, scales, factor }) = (&problem.space, self);
        let weight = |(&index, scale): (&usize, &f64)| damping.sqrt() * metric[index] / scale;
        let weights = if damping < 1e-2 * factor.weakest {
            List::new()
        } else {
            parameters.iter().zip(scales).map(weight).collect()
        };
        // How far each parameter can go, down and up. One on a log scale falls by a factor, and
        // rises by a sum, which overshoots less.
        let room = |at: usize| {
            let (range, value) = (&space.ranges[parameters[at]], values[parameters[at]]);
            let (lo, hi) = range.walls();
            [lo, hi].map(|wall| {
                scales[at]
                    * if range.scale == Scale::Log && wall < value {
                        value * (wall / value).ln()
                    } else {
                        wall - value
                    }
            })
        };
        let mut fixed = List::from_elem(None, parameters.len());
        let step = loop {
            // The parameter that meets a bound first stops there, and the rest make up for it.
            let step = factor.solve(problem.backend, &fixed, &weights)?;
            let hits = (0..step.len()).filter(|&at| fixed[at].is_none()).filter_map(|at| {
                let [down, up] = room(at);
                (step[at] < down || step[at] > up).then(|| (at, step[at].clamp(down, up)))
            });
            match hits.min_by(|a, b| (a.1 / step[a.0]).total_cmp(&(b.1 / step[b.0]))) {
                Some((at, limit)) => {
                    // A bound often switches a part of the model off, and the gradient with it. So
                    // a distant one is approached in stages.
                    let distant =
                        (limit / scales[at]).abs() > 0.02 * space.ranges[parameters[at]].width();
                    fixed[at] = Some(if distant { 0.6 * limit } else { limit });
                }
                None => break step,
            }
        };
        trial.copy_from_slice(values);
        for (at, &index) in parameters.iter().enumerate() {
            let (range, change) = (&space.ranges[index], step[at] / scales[at]);
            trial[index] = match fixed[at] {
                Some(limit) if limit == room(at)[0] => range.walls().0,
                Some(limit) if limit == room(at)[1] => range.walls().1,
                _ if range.scale == Scale::Log && change < 0.0 => {
                    values[index] * (change / values[index]).exp()
                }
                _ => values[index] + change,
            };
        }
        // The model is linear in a sinusoid's sine and cosine, so step straight in those.
        for &amplitude in parameters {
            let Some(phase) = space.ranges[amplitude].phase else { continue };
            let (along, across) = (
                trial[amplitude],
                values[amplitude] * (trial[phase] - values[phase]) * space.radians(phase),
            );
            trial[amplitude] = along.hypot(across);
            trial[phase] = values[phase] + across.atan2(along) / space.radians(phase);
        }
        space.confine(trial);
        trial.iter().all(|value| value.is_finite()).then(|| factor.gain(&step))
    }
}
