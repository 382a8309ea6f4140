//! Derivatives by the parameters that a descent moves: the model's own, or finite differences.

use metrics_core::AlignedVec;

use super::List;
use super::factor::bring_into_range;
use crate::evaluation::{Evaluator, Halt};
use crate::model::Scale;
use crate::problem::Range;
use crate::stop::Stop;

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
    /// Whether some derivative had no finite value but zero, so that its parameter cannot move.
    is_blind: bool,
    /// Each parameter's last finite-difference step, or zero.
    steps: Vec<f64>,
}

impl Jacobian {
    pub fn forget(&mut self) {
        self.norms.fill(0.0);
        self.steps.fill(0.0);
    }

    /// What it means that these derivatives promise no gain.
    pub fn at_rest(&self) -> Stop {
        if self.is_blind { Stop::NotFinite } else { Stop::Converged }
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
        let problem = evaluator.problem;
        self.make_room(parameters.len(), problem.rows());
        if problem.model.has_derivatives() {
            evaluator.meter.charge()?;
            for (&parameter, column) in parameters.iter().zip(&mut self.columns) {
                evaluator.derivative(values, parameter, column);
                evaluator.problem.weigh(column);
            }
        } else {
            self.steps.resize(values.len(), 0.0);
            self.differences(evaluator, values, residual, parameters, central)?;
        }
        self.measure(evaluator, residual, parameters);
        Ok(())
    }

    /// Takes these condensed `columns` for the derivatives by `parameters`.
    pub fn adopt<'c>(
        &mut self,
        evaluator: &Evaluator,
        columns: impl Iterator<Item = &'c [f64]>,
        residual: &[f64],
        parameters: &[usize],
    ) {
        self.make_room(parameters.len(), residual.len());
        self.columns.iter_mut().zip(columns).for_each(|(own, short)| own.copy_from_slice(short));
        self.measure(evaluator, residual, parameters);
    }

    fn make_room(&mut self, count: usize, rows: usize) {
        self.columns.resize_with(count.max(self.columns.len()), AlignedVec::default);
        self.columns[..count].iter_mut().for_each(|column| column.resize(rows));
    }

    /// Mends and scales the columns, and takes their dot products.
    fn measure(&mut self, evaluator: &Evaluator, residual: &[f64], parameters: &[usize]) {
        let (problem, count) = (evaluator.problem, parameters.len());
        self.norms.resize(problem.space.ranges.len(), 0.0);
        self.gram.resize((count + 1).pow(2), 0.0);
        self.scales.clear();
        self.scales.resize(count, 1.0);
        self.multiply(evaluator, count, residual);
        let mut mended = false;
        self.is_blind = false;
        for (at, column) in self.columns[..count].iter_mut().enumerate() {
            let mut square = self.gram[at * (count + 2)];
            if !square.is_finite() {
                mend(column);
                (square, mended) = (problem.backend.dot(column, column), true);
                self.is_blind |= square == 0.0;
            }
            if let Some(scale) = bring_into_range(column, square) {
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
    }

    fn multiply(&mut self, evaluator: &Evaluator, count: usize, residual: &[f64]) {
        let columns = List::from_iter(
            self.columns[..count].iter().map(|column| &column[..]).chain([residual]),
        );
        evaluator.problem.backend.gram(&columns, &mut self.gram);
    }

    /// Fills the columns by differences that stay within the bounds, all in one batch, and adapts
    /// the steps for next time. A column whose step proves far off is done once more.
    fn differences(
        &mut self,
        evaluator: &mut Evaluator,
        values: &[f64],
        residual: &[f64],
        parameters: &[usize],
        central: bool,
    ) -> Result<(), Halt> {
        let (problem, data) = (evaluator.problem, evaluator.problem.data());
        let wanted = MOVEMENT * data.variation.max(1e-6 * data.squares).sqrt();
        let mut pending = Vec::from_iter(parameters.iter().copied().enumerate());
        for _ in 0..2 {
            let plan = |&(_, index): &(usize, usize)| {
                Difference::new(
                    &problem.space.ranges[index],
                    values[index],
                    self.steps[index],
                    central,
                )
            };
            let differences = Vec::from_iter(pending.iter().map(plan));
            let (mut points, mut uses) = (Vec::new(), Vec::new());
            for (&(at, index), difference) in pending.iter().zip(&differences) {
                for (value, is_ahead) in
                    [(Some(difference.ahead), true), (difference.behind, false)]
                {
                    let Some(value) = value else { continue };
                    let mut point = values.to_vec();
                    point[index] = value;
                    points.push(point);
                    uses.push((at, is_ahead));
                }
            }
            evaluator.predict_each(&points, |_, point, predicted| {
                problem.weigh(predicted);
                let (column, is_ahead) = (&mut self.columns[uses[point].0], uses[point].1);
                if is_ahead {
                    column.copy_from_slice(predicted);
                } else {
                    column.iter_mut().zip(predicted).for_each(|(ahead, behind)| *ahead -= *behind);
                }
                Ok(())
            })?;
            let mut far_off = Vec::new();
            for ((at, index), Difference { step, longest, ahead, behind }) in
                pending.into_iter().zip(differences)
            {
                let column = &mut self.columns[at];
                if behind.is_none() {
                    let here = data.scaled().iter().zip(residual).map(|(y, residual)| y - residual);
                    column.iter_mut().zip(here).for_each(|(ahead, here)| *ahead -= here);
                }
                let run = ahead - behind.unwrap_or(values[index]);
                column.iter_mut().for_each(|rise| *rise /= run);
                let movement = problem.backend.dot(column, column).sqrt() * step;
                let better =
                    (step * wanted / movement).max(1e-13 * values[index].abs()).min(longest);
                self.steps[index] = if better.is_normal() { better } else { step };
                far_off.extend((!(1e-3..1e3).contains(&(better / step))).then_some((at, index)));
            }
            pending = far_off;
        }
        Ok(())
    }
}

/// Where the model is finite and its derivative is not, as for 0·ln 0, the limit is nearly always zero.
pub(crate) fn mend(derivative: &mut [f64]) {
    derivative.iter_mut().for_each(|value| *value = if value.is_finite() { *value } else { 0.0 });
}

/// The values of one parameter at which a difference is taken.
struct Difference {
    step: f64,
    longest: f64,
    ahead: f64,
    /// `None` for a one-sided difference.
    behind: Option<f64>,
}

impl Difference {
    /// `last` is the step that suited the parameter last time, or zero.
    fn new(range: &Range, value: f64, last: f64, central: bool) -> Self {
        let (width, bounded) = (range.width(), range.width().is_finite());
        let floor = if bounded && range.scale != Scale::Log { 0.01 * width } else { 0.0 };
        let size =
            Some(value.abs().max(floor)).filter(|size| size.is_normal()).unwrap_or(1.0).min(width);
        let longest = (0.03 * size.max(if bounded { 0.0 } else { 1.0 })).min(0.4 * width);
        let step = if last > 0.0 { last } else { 1e-5 * size }.min(longest);
        let signed = if value + step <= range.hi { step } else { -step };
        let behind = Some(value - signed).filter(|&behind| {
            central && behind != value && (range.lo..=range.hi).contains(&behind)
        });
        Self { step, longest, ahead: value + signed, behind }
    }
}
