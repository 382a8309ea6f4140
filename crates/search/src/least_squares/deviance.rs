//! A model whose residuals are the signed roots of another's deviance, so that least squares on it
//! finds the most likely fit.

use std::ops::Range;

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

    fn has_windows(&self) -> bool {
        self.problem.model.has_windows()
    }

    fn step_positions(&self) -> Vec<usize> {
        self.problem.model.step_positions()
    }

    fn instance(&self) -> Box<dyn Instance + '_> {
        let (inner, packed) = (self.problem.model.instance(), 0..self.levels.len());
        let (at, slopes) = Default::default();
        Box::new(Roots { deviance: self, inner, first: 0, packed, at, slopes })
    }
}

struct Roots<'a> {
    deviance: &'a Deviance<'a>,
    inner: Box<dyn Instance + 'a>,
    /// The first row that is written, and the packed rows among those.
    first: usize,
    packed: Range<usize>,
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
        self.slopes.clear();
        for at in self.packed.clone() {
            let out = &mut out[data.rows.at(at) - self.first];
            let (root, slope) = loss.root(data.observed[at], *out, data.weight(at));
            // A robust loss would take a row with no finite prediction for an outlier.
            *out = if out.is_finite() { levels[at] - root } else { f64::NAN };
            self.slopes.push(slope);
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
        let rows = self.packed.clone().map(|at| self.deviance.problem.data().rows.at(at));
        rows.zip(&self.slopes).for_each(|(row, slope)| out[row - self.first] *= -slope);
        Ok(())
    }

    fn window(&mut self, rows: Range<usize>) {
        (self.first, self.packed) = (rows.start, self.deviance.problem.data().packed(&rows));
        self.at.clear();
        self.inner.window(rows);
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
