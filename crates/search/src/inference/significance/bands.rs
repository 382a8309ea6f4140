//! The model's columns and residuals, split into bands of frequency.
//!
//! The columns' products within each band are all that is kept, so no later step depends on the number
//! of rows.

use std::ops::Range;

use metrics_core::Backend;
use nalgebra::{DMatrix, DVector};
use rustdct::DctPlanner;

use super::Term;
use crate::inference::cosines::Cosines;
use crate::problem::Order;

/// A band is wider than one cosine by this share of its first, so a spectrum varies little in it.
const WIDENING: f64 = 0.3;
/// From this cosine on, bands are wide enough to show their own level of noise.
const WIDE_FROM: usize = 128;
/// The cosines that it takes to show a level, to about 15%.
const WIDE: usize = 96;
/// Added to the unit diagonal, so that columns which repeat others can be inverted with them.
const RIDGE: f64 = 1e-11;
/// A column that varies by less than this share of its size is a constant and rounding.
const ROUNDING: f64 = 1e-14;

pub(super) struct Bands {
    /// The cosines of each band. Cosine `k` has `k` half cycles over the record.
    pub ranges: Vec<Range<usize>>,
    /// How many of the first bands are too narrow to show their own level.
    pub narrow: usize,
    /// For each band, the products of the columns, each divided by its norm. The residuals are last.
    products: Vec<DMatrix<f64>>,
    total: DMatrix<f64>,
    norms: Vec<f64>,
}

/// A linear fit of some of the columns.
pub(super) struct LinearFit<'b> {
    bands: &'b Bands,
    /// The inverse of those columns' products, and zero for the others.
    inverse: DMatrix<f64>,
    /// What was fitted, as a combination of the columns.
    target: DVector<f64>,
    /// What is left of it.
    left: DVector<f64>,
    /// The sum of squares that is left in each band.
    pub squares: Vec<f64>,
    /// Each band's cosines, less what the columns take up.
    pub freedom: Vec<f64>,
}

/// What one term explains that the other columns cannot.
pub(super) struct Share {
    pub squares: f64,
    /// The part of it that lies in each band. They add up to 1.
    pub by_band: Vec<f64>,
}

impl Bands {
    /// Splits the `columns`, which end with a constant and the residuals, after summing each `block` of rows.
    pub fn new(backend: Backend, columns: &[&[f64]], order: &Order, block: usize) -> Self {
        let (mut cosines, count) = (cosine_transforms(columns, order, block), columns.len());
        let (model, rest) = cosines.split_at_mut(count - 2);
        model.iter_mut().for_each(|column| centre(backend, column, &rest[0]));
        let norms = Vec::from_iter(
            cosines
                .iter()
                .map(|own| backend.dot(own, own).sqrt())
                .map(|norm| if norm > 0.0 { norm } else { 1.0 }),
        );
        let (ranges, narrow) = ranges(cosines[0].len());
        let products = Vec::from_iter(ranges.iter().map(|range| {
            let mut products = DMatrix::zeros(count, count);
            let within = Vec::from_iter(cosines.iter().map(|own| &own[range.clone()]));
            backend.gram(&within, products.as_mut_slice());
            products.map_with_location(|row, column, value| value / norms[row] / norms[column])
        }));
        let total = products.iter().sum();
        Self { ranges, narrow, products, total, norms }
    }

    /// How many cosines there are.
    pub fn len(&self) -> usize {
        self.ranges.last().map_or(0, |last| last.end)
    }

    /// The fit with these terms taken out of the model, and so left in the residuals.
    pub fn without(&self, terms: &[&Term]) -> Option<LinearFit<'_>> {
        let last = self.norms.len() - 1;
        let mut is_in = vec![true; last + 1];
        terms.iter().flat_map(|term| &term.own).chain([&last]).for_each(|&at| is_in[at] = false);
        let kept = |row: usize, column: usize, value| {
            if is_in[row] && is_in[column] { value } else { 0.0 }
        };
        let ridged = self.total.map_with_location(|row, column, value| {
            kept(row, column, value) + if row == column { RIDGE } else { 0.0 }
        });
        let inverse = ridged.cholesky()?.inverse().map_with_location(kept);
        let mut target = DVector::zeros(last + 1);
        // Residuals of exactly zero have a norm of 1 and a column of zeros.
        target[last] = self.norms[last];
        terms.iter().for_each(|term| target += self.curve(term));
        let left = &target - &inverse * (&self.total * &target);
        let freedom = self.ranges.iter().zip(&self.products);
        Some(LinearFit {
            bands: self,
            squares: self.squares(&left),
            freedom: freedom
                .map(|(range, own)| (range.len() as f64 - own.dot(&inverse)).max(0.0))
                .collect(),
            inverse,
            target,
            left,
        })
    }

    fn curve(&self, term: &Term) -> DVector<f64> {
        let mut curve = DVector::zeros(self.norms.len());
        term.multiples.iter().for_each(|&(at, multiple)| curve[at] = multiple * self.norms[at]);
        curve
    }

    /// The sum of squares, in each band, of a combination of the columns.
    fn squares(&self, combination: &DVector<f64>) -> Vec<f64> {
        let outer = combination * combination.transpose();
        self.products.iter().map(|products| products.dot(&outer).max(0.0)).collect()
    }
}

impl LinearFit<'_> {
    /// What a term explains in the bands from `first` on, with the `held` columns left out of the
    /// fit. Those include the columns of its curve. `None` if it explains nothing.
    pub fn share(&self, term: &Term, held: &[usize], first: usize) -> Option<Share> {
        let (Bands { products, total, .. }, curve) = (self.bands, self.bands.curve(term));
        // These columns of the inverse span what is left of the held ones after fitting the rest.
        let duals = self.inverse.select_columns(held);
        let distinct = &duals * duals.select_rows(held).lu().solve(&curve.select_rows(held))?;
        let mut by_band = self.bands.squares(&distinct);
        let multiple = 1.0 + distinct.dot(&(total * &self.target)) / by_band.iter().sum::<f64>();
        by_band.get_mut(..first)?.fill(0.0);
        let norm = by_band.iter().sum::<f64>().sqrt();
        by_band.iter_mut().for_each(|part| *part = *part / norm / norm);
        // Over all bands, the residuals have nothing in common with the term.
        let skipped: f64 =
            products[..first].iter().map(|own| distinct.dot(&(own * &self.left))).sum();
        let overlap = multiple * norm - skipped / norm;
        // Where terms nearly cancel, the ridge leaves this much of them unfitted.
        let resolved = overlap.abs() - RIDGE.sqrt() * curve.norm().max(self.target.norm());
        (resolved > 0.0).then_some(Share { squares: resolved * resolved, by_band })
    }
}

/// Takes the constant out of a column. A very slow wave or wide peak is nearly all constant, and its
/// products would keep nothing of the rest.
fn centre(backend: Backend, column: &mut [f64], constant: &[f64]) {
    let before = backend.dot(column, column);
    let level = backend.dot(column, constant) / backend.dot(constant, constant);
    column.iter_mut().zip(constant).for_each(|(value, constant)| *value -= level * constant);
    if backend.dot(column, column) < ROUNDING * ROUNDING * before {
        column.fill(0.0);
    }
}

/// The bands of `count` cosines, and how many of them are narrow.
fn ranges(count: usize) -> (Vec<Range<usize>>, usize) {
    let (mut ranges, mut narrow, mut start) = (Vec::new(), 0, 0);
    while start < count {
        let is_wide = start >= WIDE_FROM && count - start >= WIDE;
        let least = if is_wide { WIDE } else { 1 };
        let end = start + least.max((WIDENING * start as f64) as usize);
        let end = if end + least > count { count } else { end };
        narrow += usize::from(!is_wide);
        ranges.push(std::mem::replace(&mut start, end)..end);
    }
    (ranges, narrow)
}

/// Each column's cosine transform, after summing each `block` of rows.
fn cosine_transforms(columns: &[&[f64]], order: &Order, block: usize) -> Vec<Vec<f64>> {
    let (rows, share) = (columns[0].len(), (block as f64).sqrt().recip());
    let (cosines, mut scratch) =
        (Cosines::new(&mut DctPlanner::new(), rows.div_ceil(block)), Vec::new());
    let transform = |column: &&[f64]| {
        let sum = |first: usize| {
            (first..rows.min(first + block)).map(|at| column[order.row(at)]).sum::<f64>()
        };
        let mut sums = Vec::from_iter((0..rows).step_by(block).map(|first| share * sum(first)));
        cosines.forward(&mut sums, &mut scratch);
        sums
    };
    columns.iter().map(transform).collect()
}
