//! Stands a few short columns in for those of a long series.
//!
//! Least squares needs only the columns' dot products. The columns of their triangular factor have
//! the same ones, and that factor is built window by window. So nothing as long as the series is kept.

use metrics_core::AlignedVec;
use nalgebra::DMatrix;

use super::orthogonal::orthogonal_factor;
use super::{List, mend};
use crate::problem::{Problem, Window};

/// Dot products give the factor to ten digits while each column keeps this share of its squared norm.
const TRUSTED_PIVOT: f64 = 1e-6;
/// Columns whose squared norms leave this range need rescaling, which takes whole ones.
const ORDINARY: std::ops::Range<f64> = 1e-100..1e100;

/// The columns to condense: each term's, then the derivatives by some parameters, then the residual.
pub(super) struct Wanted<'w> {
    /// The coefficients whose derivatives at `probe` are the terms' columns.
    pub coefficients: &'w [usize],
    pub probe: &'w [f64],
    pub parameters: &'w [usize],
    pub values: &'w [f64],
    /// The places of the columns whose fourth powers are summed too.
    pub crowded: &'w [usize],
}

pub(super) struct Condensed {
    /// The short columns.
    pub factor: DMatrix<f64>,
    /// The sum of each long column's fourth powers, or zero if it was not wanted.
    pub fourths: Vec<f64>,
    /// A fit that leaves fewer squares than this has lost their digits to cancellation.
    pub resolution: f64,
}

impl Wanted<'_> {
    /// `None` if some column is not finite, or of an extreme size.
    pub fn condense(&self, problem: &Problem) -> Option<Condensed> {
        let (count, last) = (self.count(), self.count() - 1);
        let (mut gram, mut fourths) = (DMatrix::zeros(count, count), vec![0.0; count]);
        for (products, powers) in problem.each_part(|window| self.sums(problem, window)) {
            gram += products;
            fourths.iter_mut().zip(powers).for_each(|(total, part)| *total += part);
        }
        let squares = gram.diagonal();
        let is_ordinary = (0..last).all(|at| ORDINARY.contains(&squares[at]));
        (is_ordinary && squares[last] < ORDINARY.end).then_some(())?;
        // The residual gets spare length, so that an exact fit does not leave it a pivot of zero.
        let spare = squares[last].max(f64::MIN_POSITIVE);
        gram[(last, last)] += spare;
        let quick =
            gram.cholesky().map(|lower| lower.unpack().transpose()).and_then(|mut factor| {
                factor[(last, last)] = (factor[(last, last)].powi(2) - spare).max(0.0).sqrt();
                let kept = (0..last).map(|at| factor[(at, at)].powi(2) / squares[at]);
                Some((kept.fold(1.0, f64::min), factor)).filter(|(kept, _)| *kept > TRUSTED_PIVOT)
            });
        let (weakest, factor) = quick.unwrap_or_else(|| (1.0, self.orthogonal(problem)));
        let resolution = squares[last] * (TRUSTED_PIVOT / weakest).min(0.5);
        Some(Condensed { factor, fourths, resolution })
    }

    fn count(&self) -> usize {
        self.coefficients.len() + self.parameters.len() + 1
    }

    /// One part's dot products and fourth powers.
    fn sums(&self, problem: &Problem, window: Window) -> (DMatrix<f64>, Vec<f64>) {
        let (backend, count) = (problem.backend, self.count());
        let (mut total, mut fourths) = (DMatrix::zeros(count, count), vec![0.0; count]);
        let mut squares = AlignedVec::default();
        self.visit(problem, window, |columns, products| {
            total += products;
            squares.resize(columns[0].len());
            for &at in self.crowded {
                backend.vectorize(
                    #[inline(always)]
                    || squares.iter_mut().zip(columns[at]).for_each(|(out, v)| *out = v * v),
                );
                fourths[at] += backend.dot(&squares, &squares);
            }
        });
        (total, fourths)
    }

    /// The factor of nearly dependent columns, from those of the windows.
    fn orthogonal(&self, problem: &Problem) -> DMatrix<f64> {
        let (backend, count) = (problem.backend, self.count());
        let merged = |factors: Vec<DMatrix<f64>>| {
            let entry = |row: usize, column: usize| factors[row / count][(row % count, column)];
            let stack = DMatrix::from_fn(factors.len() * count, count, entry);
            orthogonal_factor(backend, &Vec::from_iter(stack.as_slice().chunks(stack.nrows())))
        };
        merged(problem.each_part(|window| {
            let mut factors = Vec::new();
            self.visit(problem, window, |own, _| factors.push(orthogonal_factor(backend, own)));
            merged(factors)
        }))
    }

    /// Hands `take` the columns in each window, and their dot products.
    fn visit(
        &self,
        problem: &Problem,
        mut window: Window,
        mut take: impl FnMut(&[&[f64]], &DMatrix<f64>),
    ) {
        let (count, first) = (self.count(), self.coefficients.len());
        let mut columns = vec![AlignedVec::default(); count];
        let mut products = DMatrix::zeros(count, count);
        let multiply = |columns: &[AlignedVec], products: &mut DMatrix<f64>| {
            problem.backend.gram(&slices(columns), products.as_mut_slice());
        };
        while window.advance() {
            columns.iter_mut().for_each(|column| column.resize(window.packed.len()));
            for (&coefficient, column) in self.coefficients.iter().zip(&mut columns) {
                window.slope(self.probe, coefficient, column);
            }
            window.residual(self.values, &mut columns[count - 1]);
            for (&parameter, column) in self.parameters.iter().zip(&mut columns[first..]) {
                window.slope(self.values, parameter, column);
            }
            multiply(&columns, &mut products);
            if (first..count - 1).any(|at| !products[(at, at)].is_finite()) {
                columns[first..count - 1].iter_mut().for_each(|own| mend(own));
                multiply(&columns, &mut products);
            }
            take(&slices(&columns), &products);
        }
    }
}

fn slices(columns: &[AlignedVec]) -> List<&[f64]> {
    columns.iter().map(|column| &column[..]).collect()
}

impl Condensed {
    pub fn column(&self, at: usize) -> &[f64] {
        &self.factor.as_slice()[at * self.factor.nrows()..][..self.factor.nrows()]
    }
}
