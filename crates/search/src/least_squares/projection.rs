//! Solves for the terms' coefficients, within their bounds.

use super::factor::{DEPENDENT, Factor};
use super::marquardt::movable;
use super::{List, Solver};
use crate::evaluation::{Evaluator, Halt};
use crate::model::Term;
use crate::problem::{Problem, Space};

/// Below this Cholesky pivot, the coefficients get a step of iterative refinement.
const REFINE_BELOW: f64 = 1e-4;

/// Each pass along a long series mends about ten digits of the coefficients that it began with.
const MOST_PASSES: usize = 4;
/// Derivatives serve until a term's coefficients have moved by this share of its size.
const MOVED: f64 = 0.02;

impl Solver {
    /// Sets the coefficients of the enabled terms to their best values for the shapes in `values`,
    /// and the others to zero. Returns the sum of squared residuals, or infinity.
    ///
    /// With `hold`, a coefficient that is on a bound stays there: the descent releases it.
    pub fn project(
        &mut self,
        evaluator: &mut Evaluator,
        values: &mut [f64],
        enabled: &[bool],
        hold: bool,
    ) -> Result<f64, Halt> {
        let problem = evaluator.problem;
        let mut rates = problem.structure.frequencies.iter().zip(&self.ceilings);
        if rates.any(|(frequency, &ceiling)| frequency.rate(values).abs() > ceiling) {
            return Ok(f64::INFINITY);
        }
        let Some(mut squares) = self.fit_terms(evaluator, values, enabled, hold)? else {
            return Ok(f64::INFINITY);
        };
        let terms = problem.structure.terms.iter().zip(enabled);
        let feasible = terms
            .filter(|(_, enabled)| !**enabled)
            .all(|(term, _)| problem.space.ranges[term.size()].contains(0.0));
        if feasible && evaluator.is_best(squares) {
            if problem.probed {
                squares = self.verify(evaluator, values, squares)?;
            }
            self.settle(evaluator, values, squares)?;
        }
        Ok(squares)
    }

    fn fit_terms(
        &mut self,
        evaluator: &mut Evaluator,
        values: &mut [f64],
        enabled: &[bool],
        hold: bool,
    ) -> Result<Option<f64>, Halt> {
        let problem = evaluator.problem;
        let has_windows = problem.has_windows() && !problem.probed;
        if has_windows && !hold {
            // These may be the coefficients of quite other shapes.
            problem.structure.terms.iter().for_each(|term| values[term.size()] = 0.0);
        }
        for _ in 0..MOST_PASSES {
            let slopes = || if hold { movable(problem, values, enabled) } else { List::new() };
            if !self.basis.update(
                evaluator,
                values,
                enabled,
                has_windows.then(slopes).as_deref(),
            )? {
                return Ok(None);
            }
            let squares = self.solve_coefficients(evaluator, values, enabled, hold);
            let (Some(squares), Some(pass)) = (squares, &self.basis.pass) else {
                return Ok(squares);
            };
            if squares + problem.data().noise_floor() >= pass.condensed.resolution {
                self.projected = values.to_vec();
                return Ok(Some(squares));
            }
            self.basis.forget();
        }
        Ok(None)
    }

    /// Whether the last pass holds the derivatives by `parameters` at `values`, or near enough.
    pub(super) fn has_slopes(
        &self,
        problem: &Problem,
        values: &[f64],
        parameters: &[usize],
    ) -> bool {
        let Some(pass) = &self.basis.pass else { return false };
        let is_near = |term: &Term| {
            let [then, now] = [&pass.values, values].map(|at| cartesian(&problem.space, term, at));
            then.zip(now).all(|(then, now)| (then - now).abs() <= MOVED * values[term.size()].abs())
        };
        let mut shaped = problem.structure.terms.iter().filter(|term| !term.shape.is_empty());
        pass.parameters[..] == *parameters && shaped.all(is_near)
    }

    fn solve_coefficients(
        &mut self,
        evaluator: &Evaluator,
        values: &mut [f64],
        enabled: &[bool],
        hold: bool,
    ) -> Option<f64> {
        let Self { basis, residual, is_rough, .. } = self;
        let (problem, backend) = (evaluator.problem, evaluator.problem.backend);
        let (space, active) = (&problem.space, &basis.active);
        let columns = List::from_iter(active.iter().map(|&column| &basis.columns[column][..]));
        let (rest, shapes) = columns.split_last()?;
        residual.resize(rest.len());
        let dot = |i: usize, j: usize| basis.dot(active[i], active[j]);
        let rough = is_rough.then(|| Factor::rough(shapes.len(), dot)).flatten();
        let factor = rough.or_else(|| Factor::new(backend, &columns, dot, |_| DEPENDENT))?;
        let scale = |at: usize| basis.scales[active[at]];
        // Each enabled term, with its first place among the active columns.
        let placed = || {
            let terms =
                problem.structure.terms.iter().zip(enabled).filter(|(_, enabled)| **enabled);
            terms.scan(0, |next, (term, _)| {
                Some((term, std::mem::replace(next, *next + term.coefficients().count())))
            })
        };
        let mut fixed = List::from_elem(None, shapes.len());
        let fix = |fixed: &mut [Option<f64>], term: &Term, at: usize, values: &[f64]| {
            for (part, value) in cartesian(space, term, values).enumerate() {
                fixed[at + part] = Some(value * scale(at + part));
            }
        };
        for (term, at) in placed()
            .filter(|(term, _)| hold && space.ranges[term.size()].at_wall(values[term.size()]))
        {
            fix(&mut fixed, term, at, values);
        }
        let write_residual = |x: &[f64], residual: &mut [f64]| {
            let fitted = x.iter().zip(shapes).map(|(x, shape)| (-x, *shape));
            backend.combine(0.0, std::iter::once((1.0, *rest)).chain(fitted), residual);
        };
        let mut x = factor.solve(backend, &fixed, &[])?;
        if factor.weakest < REFINE_BELOW
            && factor.weakest > 0.0
            && fixed.iter().all(Option::is_none)
        {
            write_residual(&x, residual);
            let correction =
                factor.resolve(shapes.iter().map(|shape| backend.dot(shape, residual)).collect());
            x.iter_mut().zip(correction).for_each(|(x, correction)| *x += correction);
        }
        loop {
            // Fix the term that is furthest out of bounds on its bound, and solve the rest again.
            let mut worst: Option<(f64, &Term, usize)> = None;
            for (term, at) in placed().filter(|&(_, at)| fixed[at].is_none()) {
                let (range, first) = (&space.ranges[term.size()], x[at] / scale(at));
                let size = term.phase().map_or(first, |phase| {
                    let second = x[at + 1] / scale(at + 1);
                    values[phase] =
                        space.ranges[phase].confine(second.atan2(first) / space.radians(phase));
                    first.hypot(second)
                });
                if !size.is_finite() {
                    return None;
                }
                values[term.size()] = size.clamp(range.lo, range.hi);
                let excess = (size - values[term.size()]).abs()
                    * scale(at)
                    * basis.dot(active[at], active[at]).sqrt();
                if size != values[term.size()] && worst.is_none_or(|(most, ..)| excess > most) {
                    worst = Some((excess, term, at));
                }
            }
            let Some((_, term, at)) = worst else { break };
            fix(&mut fixed, term, at, values);
            x = factor.solve(backend, &fixed, &[])?;
        }
        for (term, _) in
            problem.structure.terms.iter().zip(enabled).filter(|(_, enabled)| !**enabled)
        {
            values[term.size()] = 0.0;
        }
        write_residual(&x, residual);
        Some(backend.dot(residual, residual)).filter(|squares| squares.is_finite())
    }

    /// Checks a projection against the model itself, and returns the true sum of squares.
    fn verify(
        &mut self,
        evaluator: &mut Evaluator,
        values: &[f64],
        squares: f64,
    ) -> Result<f64, Halt> {
        let data = evaluator.problem.data();
        evaluator.weighed_prediction(values, &mut self.residual)?;
        self.residual.iter_mut().zip(data.scaled()).for_each(|(value, y)| *value = y - *value);
        let truth = evaluator.problem.backend.dot(&self.residual, &self.residual);
        if (truth - squares).abs() <= 1e-3 * squares + 1e-12 * data.squares {
            Ok(truth)
        } else {
            Err(Halt::Misled)
        }
    }
}

/// The multiples of a term's columns that its parameters stand for.
pub(super) fn cartesian(
    space: &Space,
    term: &Term,
    values: &[f64],
) -> impl Iterator<Item = f64> + use<> {
    let (sin, cos) =
        term.phase().map_or((0.0, 1.0), |phase| (values[phase] * space.radians(phase)).sin_cos());
    [values[term.size()] * cos, values[term.size()] * sin]
        .into_iter()
        .take(term.coefficients().count())
}
