//! Derivatives by the parameters that a descent moves: the model's own, or finite differences.

use metrics_core::AlignedVec;

use super::List;
use super::triangle::rescale;
use crate::Scale;
use crate::engine::{Evaluator, Halt};

/// A difference should move the prediction by this share of the data's spread. It is larger than
/// the usual root of epsilon, because simulators are often noisier than `f64`.
const MOVEMENT: f64 = 2e-5;

#[derive(Default)]
pub(super) struct Jacobian {
    pub columns: Vec<AlignedVec>,
    /// What each column was divided by.
    pub scales: Vec<f64>,
    /// The dot products of the columns and, last, the residual.
    pub gram: Vec<f64>,
    /// The norm of each parameter's column, or zero if it has had none.
    pub norms: Vec<f64>,
    /// Each parameter's last finite-difference step, or zero.
    steps: Vec<f64>,
    behind: AlignedVec,
}

impl Jacobian {
    pub fn forget(&mut self) {
        self.norms.fill(0.0);
        self.steps.fill(0.0);
    }

    /// Differentiates at `values`, where the residual is `residual`. `central` differences cost
    /// twice as much, and are needed only for the last digits.
    pub fn update(
        &mut self,
        evaluator: &mut Evaluator,
        values: &[f64],
        residual: &[f64],
        parameters: &[usize],
        central: bool,
    ) -> Result<(), Halt> {
        let (problem, count) = (evaluator.problem, parameters.len());
        self.columns
            .resize_with(count.max(self.columns.len()), || AlignedVec::zeroed(problem.rows()));
        self.norms.resize(values.len(), 0.0);
        if problem.model.has_derivatives() {
            evaluator.charge()?;
            for (&parameter, column) in parameters.iter().zip(&mut self.columns) {
                evaluator.derivative(values, parameter, column);
                evaluator.weigh(column);
            }
        } else {
            self.steps.resize(values.len(), 0.0);
            let mut moved = values.to_vec();
            for (at, &parameter) in parameters.iter().enumerate() {
                self.difference(evaluator, &mut moved, residual, parameter, at, central)?;
            }
        }
        self.gram.resize((count + 1).pow(2), 0.0);
        self.scales.clear();
        self.scales.resize(count, 1.0);
        self.multiply(evaluator, count, residual);
        let mut mended = false;
        for (at, column) in self.columns[..count].iter_mut().enumerate() {
            let mut square = self.gram[at * (count + 2)];
            if !square.is_finite() {
                // Where the model is finite and its derivative is not, as for 0·ln 0, the limit is
                // nearly always zero.
                column.iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
                (square, mended) = (problem.backend.dot(column, column), true);
            }
            if let Some(scale) = rescale(column, square) {
                (self.scales[at], mended) = (scale, true);
            }
        }
        if mended {
            self.multiply(evaluator, count, residual);
        }
        for (at, &parameter) in parameters.iter().enumerate() {
            self.norms[parameter] =
                (self.gram[at * (count + 2)].sqrt() * self.scales[at]).min(f64::MAX);
        }
        Ok(())
    }

    fn multiply(&mut self, evaluator: &Evaluator, count: usize, residual: &[f64]) {
        let columns = List::from_iter(
            self.columns[..count].iter().map(|column| &column[..]).chain([residual]),
        );
        evaluator.problem.backend.gram(&columns, &mut self.gram);
    }

    /// Fills one column by differences that stay within the bounds, and adapts the step for next time.
    fn difference(
        &mut self,
        evaluator: &mut Evaluator,
        values: &mut [f64],
        residual: &[f64],
        parameter: usize,
        at: usize,
        central: bool,
    ) -> Result<(), Halt> {
        let (data, range) = (evaluator.problem.data(), &evaluator.problem.space.ranges[parameter]);
        let value = values[parameter];
        let floor = if range.scale == Scale::Log {
            0.0
        } else if range.width().is_finite() {
            0.01 * range.width()
        } else {
            0.0
        };
        let size = Some(value.abs().max(floor))
            .filter(|size| size.is_normal())
            .unwrap_or(1.0)
            .min(range.width());
        let longest = (0.03 * size.max(if range.width().is_finite() { 0.0 } else { 1.0 }))
            .min(0.4 * range.width());
        let mut step =
            if self.steps[parameter] > 0.0 { self.steps[parameter] } else { 1e-5 * size }
                .min(longest);
        let wanted = MOVEMENT * data.variation.max(1e-6 * data.squares).sqrt();
        let column = &mut self.columns[at];
        for retry in [true, false] {
            let (ahead, behind) = if value + step <= range.hi {
                (value + step, value - step)
            } else {
                (value - step, value + step)
            };
            values[parameter] = ahead;
            evaluator.weighed_prediction(values, column)?;
            self.behind.resize(column.len());
            values[parameter] =
                if central && (range.lo..=range.hi).contains(&behind) { behind } else { value };
            if values[parameter] == value {
                evaluator.problem.backend.combine(
                    0.0,
                    [(1.0, &data.scaled[..]), (-1.0, residual)],
                    &mut self.behind,
                );
            } else {
                evaluator.weighed_prediction(values, &mut self.behind)?;
            }
            let run = ahead - std::mem::replace(&mut values[parameter], value);
            column
                .iter_mut()
                .zip(self.behind.iter())
                .for_each(|(ahead, behind)| *ahead = (*ahead - behind) / run);
            let movement = evaluator.problem.backend.dot(column, column).sqrt() * step;
            let better = (step * wanted / movement).max(1e-13 * value.abs()).min(longest);
            let far_off = !(1e-3..1e3).contains(&(better / step));
            step = if better.is_normal() { better } else { step };
            if !(retry && far_off) {
                break;
            }
        }
        self.steps[parameter] = step;
        Ok(())
    }
}
