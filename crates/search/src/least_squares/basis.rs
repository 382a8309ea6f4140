//! The columns that the terms' coefficients multiply, and their dot products. Only those whose
//! shape has changed are computed again.

use metrics_core::AlignedVec;

use super::List;
use super::condensed::{Condensed, Wanted};
use super::factor::bring_into_range;
use crate::error::Failure;
use crate::evaluation::{Evaluator, Halt};
use crate::model::Term;
use crate::problem::Problem;

/// The share of a wave's squared norm below which one of its two directions is not seen.
pub(crate) const UNSEEN: f64 = 1e-5;

/// A shape larger than this, or smaller than its inverse, has no fit. A term that drifts towards a
/// spike thus stops while its coefficient is still an ordinary `f64`.
const LARGEST_SHAPE: f64 = 1e280;

#[derive(Default)]
pub(super) struct Basis {
    /// Every term's columns, then the data minus the remainder.
    pub columns: Vec<AlignedVec>,
    /// What each column was divided by.
    pub scales: Vec<f64>,
    /// Where each term's columns begin, then the last column.
    pub offsets: Vec<usize>,
    /// The columns of the enabled terms, then the last one.
    pub active: Vec<usize>,
    gram: Vec<f64>,
    /// The values that the columns were computed for.
    shapes: Vec<f64>,
    /// Whether each term, then the remainder, was computed for `shapes`.
    current: Vec<bool>,
    stale: Vec<usize>,
    probe: Vec<f64>,
    products: Vec<f64>,
    /// The pass that the columns come from, if they are condensed.
    pub pass: Option<Pass>,
}

/// One pass along a long series. It takes the derivatives too, which cost little more.
pub(super) struct Pass {
    pub condensed: Condensed,
    /// The point that it was made at, and the parameters whose derivatives follow the terms' columns.
    pub values: Vec<f64>,
    pub parameters: List<usize>,
}

impl Basis {
    pub fn forget(&mut self) {
        self.current.fill(false);
    }

    pub fn dot(&self, a: usize, b: usize) -> f64 {
        self.gram[a * self.columns.len() + b]
    }

    /// Brings the enabled terms up to date, and returns whether their columns are finite. With `slopes`
    /// they may be condensed, together with the derivatives by those parameters.
    pub fn update(
        &mut self,
        evaluator: &mut Evaluator,
        values: &[f64],
        enabled: &[bool],
        slopes: Option<&[usize]>,
    ) -> Result<bool, Halt> {
        let (structure, data) = (&*evaluator.problem.structure, evaluator.problem.data());
        let terms = &structure.terms;
        if self.columns.is_empty() {
            self.allocate(terms, values);
        }
        let same = |shape: &[usize]| shape.iter().all(|&index| self.shapes[index] == values[index]);
        for ((current, term), enabled) in self.current.iter_mut().zip(terms).zip(enabled) {
            *current &= *enabled && same(&term.shape);
        }
        self.current[terms.len()] &= same(structure.remainder.as_deref().unwrap_or_default());
        self.shapes.copy_from_slice(values);
        // Condensed columns hold only beside those of their own pass.
        let is_current = self.current[..terms.len()] == *enabled && self.current[terms.len()];
        if self.pass.is_some() && slopes.is_none() || slopes.is_some() && !is_current {
            self.forget();
        }
        self.active.clear();
        self.stale.clear();
        for term in
            (0..=terms.len()).filter(|&term| enabled.get(term).is_none_or(|&enabled| enabled))
        {
            let columns = self.offsets[term]
                ..self.offsets.get(term + 1).copied().unwrap_or(self.columns.len());
            self.stale.extend(columns.clone().filter(|_| !self.current[term]));
            self.active.extend(columns);
        }
        if self.stale.is_empty() {
            return Ok(true);
        }

        self.pass = None;
        if let Some(parameters) = slopes {
            evaluator.meter.charge()?;
            self.pass = self.condense(evaluator.problem, values, enabled, parameters);
        }
        if self.pass.is_none() {
            self.evaluate(evaluator, values, enabled)?;
        }
        self.multiply(evaluator);
        let mut rescaled = false;
        for at in 0..self.stale.len() {
            let (column, is_term) = (self.stale[at], self.stale[at] < self.offsets[terms.len()]);
            let square = self.dot(column, column);
            let scale =
                if is_term { bring_into_range(&mut self.columns[column], square) } else { None };
            self.scales[column] = scale.unwrap_or(1.0);
            rescaled |= scale.is_some();
        }
        if self.drop_unseen_halves(terms) || rescaled {
            self.multiply(evaluator);
        }
        let broken = self.stale.iter().find(|&&column| !self.dot(column, column).is_finite());
        if let Some(&column) = broken {
            evaluator.record.fail(|| {
                let at = self.columns[column].iter().position(|value| !value.is_finite())?;
                Some(Failure::NotFinite { row: data.rows.at(at) })
            });
            return Ok(false);
        }
        let is_extreme = |at: usize| {
            let scale = self.scales[self.offsets[at]];
            scale != 1.0 && !(LARGEST_SHAPE.recip()..LARGEST_SHAPE).contains(&(scale / data.unit))
        };
        if (0..terms.len()).any(|at| enabled[at] && !terms[at].shape.is_empty() && is_extreme(at)) {
            return Ok(false);
        }
        self.current[..terms.len()].copy_from_slice(enabled);
        self.current[terms.len()] = true;
        Ok(true)
    }

    /// Empties the weaker column of a wave that the rows meet at only one phase and its opposite,
    /// as monthly rows do a period of two months. That column is rounding error, and solving for it
    /// would give a huge amplitude. Returns whether there was one.
    fn drop_unseen_halves(&mut self, terms: &[Term]) -> bool {
        let mut dropped = false;
        for (at, _) in terms
            .iter()
            .enumerate()
            .filter(|(_, term)| term.shape.is_empty() && term.phase().is_some())
        {
            let (sin, cos) = (self.offsets[at], self.offsets[at] + 1);
            let [a, b] = [sin, cos].map(|column| self.dot(column, column));
            if !self.current[at] && a * b - self.dot(sin, cos).powi(2) < UNSEEN * (a + b).powi(2) {
                self.columns[if a < b { sin } else { cos }].fill(0.0);
                dropped = true;
            }
        }
        dropped
    }

    fn allocate(&mut self, terms: &[Term], values: &[f64]) {
        let ends = terms.iter().scan(0, |end, term| {
            *end += term.coefficients().count();
            Some(*end)
        });
        self.offsets = std::iter::once(0).chain(ends).collect();
        let count = self.offsets[terms.len()] + 1;
        self.columns = vec![AlignedVec::default(); count];
        (self.scales, self.gram) = (vec![1.0; count], vec![0.0; count * count]);
        (self.shapes, self.probe, self.current) =
            (values.to_vec(), values.to_vec(), vec![false; terms.len() + 1]);
    }

    /// Fills the active columns with short ones, unless that takes whole ones.
    fn condense(
        &mut self,
        problem: &Problem,
        values: &[f64],
        enabled: &[bool],
        parameters: &[usize],
    ) -> Option<Pass> {
        let (mut coefficients, mut crowded, mut multiples) = (Vec::new(), Vec::new(), Vec::new());
        let mut values = values.to_vec();
        self.probe.copy_from_slice(&values);
        for (term, &enabled) in problem.structure.terms.iter().zip(enabled) {
            aim_probe(problem, term, &mut self.probe);
            if enabled {
                crowded.extend((!term.shape.is_empty()).then_some(coefficients.len()));
                coefficients.extend(term.coefficients());
                multiples.extend(super::projection::cartesian(&problem.space, term, &values));
            } else {
                values[term.size()] = 0.0;
            }
        }
        let (coefficients, crowded) = (&coefficients[..], &crowded[..]);
        let wanted =
            Wanted { coefficients, probe: &self.probe, parameters, values: &values, crowded };
        let condensed = wanted.condense(problem)?;
        let (&rest, terms) = self.active.split_last()?;
        for (at, &column) in terms.iter().enumerate() {
            self.columns[column] = condensed.column(at).into();
        }
        // The data less the remainder are the residual plus the terms.
        let len = condensed.factor.ncols();
        let parts = multiples.into_iter().enumerate().chain([(len - 1, 1.0)]);
        self.columns[rest].resize(len);
        let parts = parts.map(|(at, multiple)| (multiple, condensed.column(at)));
        problem.backend.combine(0.0, parts, &mut self.columns[rest]);
        Some(Pass { condensed, values, parameters: parameters.into() })
    }

    /// About how many rows share the squares of a column, if all terms are enabled.
    pub fn rows_sharing(&self, column: usize) -> f64 {
        match &self.pass {
            Some(pass) => self.dot(column, column).powi(2) / pass.condensed.fourths[column],
            None => super::rows_sharing(&self.columns[column], self.dot(column, column)),
        }
    }

    /// Fills the stale columns, from derivatives if the model has them, or else from predictions
    /// with one coefficient at a time switched on.
    fn evaluate(
        &mut self,
        evaluator: &mut Evaluator,
        values: &[f64],
        enabled: &[bool],
    ) -> Result<(), Halt> {
        let problem = evaluator.problem;
        let (terms, data, backend) = (&problem.structure.terms, problem.data(), problem.backend);
        let exact = problem.model.has_derivatives();
        self.stale.iter().for_each(|&column| self.columns[column].resize(data.len()));
        let (columns, [rest]) = self.columns.split_at_mut(self.offsets[terms.len()]) else {
            return Ok(());
        };
        self.probe.copy_from_slice(values);
        terms.iter().for_each(|term| self.probe[term.size()] = 0.0);
        if exact {
            evaluator.meter.charge()?;
        }
        if !self.current[terms.len()] && problem.structure.remainder.is_none() {
            rest.copy_from_slice(data.scaled());
        } else if !self.current[terms.len()] {
            if !exact {
                evaluator.meter.charge()?;
            }
            evaluator.predict(&self.probe, rest);
            evaluator.problem.weigh(rest);
            backend.vectorize(
                #[inline(always)]
                || rest.iter_mut().zip(data.scaled()).for_each(|(rest, y)| *rest = y - *rest),
            );
        }
        for (at, term) in
            terms.iter().enumerate().filter(|&(at, _)| enabled[at] && !self.current[at])
        {
            let range = &problem.space.ranges[term.size()];
            let far = if range.hi >= -range.lo { range.hi } else { range.lo };
            let by_difference = if far.is_normal() {
                far
            } else {
                values[term.size()].abs().max(1.0).copysign(far)
            };
            for (part, (parameter, column)) in
                term.coefficients().zip(&mut columns[self.offsets[at]..]).enumerate()
            {
                if exact {
                    aim_probe(problem, term, &mut self.probe);
                    evaluator.derivative(&self.probe, parameter, column);
                    evaluator.problem.weigh(column);
                } else {
                    self.probe[term.size()] = by_difference;
                    if let Some(phase) = term.phase() {
                        let range = &problem.space.ranges[phase];
                        self.probe[phase] = range.confine(0.25 * part as f64 * range.width());
                    }
                    evaluator.weighed_prediction(&self.probe, column)?;
                    for ((value, y), rest) in column.iter_mut().zip(data.scaled()).zip(rest.iter())
                    {
                        *value = (*value - (y - rest)) / by_difference;
                    }
                }
            }
            self.probe[term.size()] = 0.0;
        }
        Ok(())
    }

    fn multiply(&mut self, evaluator: &Evaluator) {
        let slices = |columns: &[usize]| {
            List::from_iter(columns.iter().map(|&column| &self.columns[column][..]))
        };
        let mostly_stale = 2 * self.stale.len() > self.active.len() + 1;
        let (left, width) =
            (if mostly_stale { &self.active } else { &self.stale }, self.columns.len());
        self.products.resize(left.len() * self.active.len(), 0.0);
        if mostly_stale {
            evaluator.problem.backend.gram(&slices(left), &mut self.products);
        } else {
            evaluator.problem.backend.cross_products(
                &slices(left),
                &slices(&self.active),
                &mut self.products,
            );
        }
        for (&a, products) in left.iter().zip(self.products.chunks(self.active.len())) {
            for (&b, &product) in self.active.iter().zip(products) {
                (self.gram[a * width + b], self.gram[b * width + a]) = (product, product);
            }
        }
    }
}

/// Sets a term's coefficients so that the derivatives by them are its columns. At this amplitude, that
/// by the phase is the plain cosine.
fn aim_probe(problem: &Problem, term: &Term, probe: &mut [f64]) {
    if let Some(phase) = term.phase() {
        (probe[term.size()], probe[phase]) = (problem.space.radians(phase).recip(), 0.0);
    }
}
