//! A model whose residuals are the signed roots of another's deviance, so that least squares on it
//! finds the most likely fit.

use metrics_core::AlignedVec;
use rand::Rng;

use crate::model::{Instance, Model, ModelError, Parameter};
use crate::noise::RowLoss;
use crate::problem::{Data, Problem};

pub(super) struct Deviance<'a> {
    problem: &'a Problem<'a>,
    loss: RowLoss,
    /// What stands in for the observations. Any values would give the same residuals; these are
    /// the real ones in units of their noise, from which a descent judges what is rounding error.
    levels: AlignedVec,
}

impl<'a> Deviance<'a> {
    pub fn new(problem: &'a Problem<'a>, loss: RowLoss) -> Self {
        let data = problem.data();
        let level = |(at, &y): (usize, &f64)| {
            y * loss.search_weight(y, y, data.weight(at)).sqrt() / loss.scale
        };
        Self { problem, loss, levels: data.observed.iter().enumerate().map(level).collect() }
    }

    pub fn data(&self) -> Data {
        Data::new(self.problem.data().rows.clone(), self.levels.clone(), None)
    }
}

impl Model for Deviance<'_> {
    fn parameters(&self) -> &[Parameter] {
        self.problem.model.parameters()
    }

    fn has_derivatives(&self) -> bool {
        self.problem.model.has_derivatives()
    }

    fn step_positions(&self) -> Vec<usize> {
        self.problem.model.step_positions()
    }

    fn instance(&self) -> Box<dyn Instance + '_> {
        let (inner, slopes) = (self.problem.model.instance(), vec![0.0; self.levels.len()]);
        Box::new(Roots { deviance: self, inner, at: Vec::new(), slopes })
    }
}

struct Roots<'a> {
    deviance: &'a Deviance<'a>,
    inner: Box<dyn Instance + 'a>,
    /// The values that were predicted last, and each root's slope there.
    at: Vec<f64>,
    slopes: Vec<f64>,
}

impl Instance for Roots<'_> {
    fn predict(&mut self, values: &[f64], out: &mut [f64]) -> Result<(), ModelError> {
        let Deviance { problem, loss, levels } = self.deviance;
        self.at.clear();
        self.inner.predict(values, out)?;
        let data = problem.data();
        for (at, &row) in data.rows.iter().enumerate() {
            let (root, slope) = loss.root(data.observed[at], out[row], data.weight(at));
            // A robust loss would take a row with no finite prediction for an outlier.
            out[row] = if out[row].is_finite() { levels[at] - root } else { f64::NAN };
            self.slopes[at] = slope;
        }
        self.at.extend(values);
        Ok(())
    }

    fn derivative(
        &mut self,
        values: &[f64],
        parameter: usize,
        out: &mut [f64],
    ) -> Result<(), ModelError> {
        if self.at != values {
            self.predict(values, out)?;
        }
        self.inner.derivative(values, parameter, out)?;
        let rows = &self.deviance.problem.data().rows;
        rows.iter().zip(&self.slopes).for_each(|(&row, slope)| out[row] *= -slope);
        Ok(())
    }

    fn jumps(&mut self, values: &[f64], parameter: usize) -> Vec<f64> {
        self.inner.jumps(values, parameter)
    }

    fn suggest(
        &mut self,
        values: &mut [f64],
        parameters: &[usize],
        row: usize,
        rng: &mut dyn Rng,
    ) -> bool {
        self.inner.suggest(values, parameters, row, rng)
    }
}
