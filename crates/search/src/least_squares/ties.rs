//! How much a fit needs each term, and which other terms would make up for it.

use nalgebra::DMatrix;

use super::Solver;
use crate::problem::Problem;

/// Added to the unit diagonal, so that terms which repeat others can be inverted with them.
const RIDGE: f64 = 1e-9;

/// Among the terms that were enabled in a projection. Each has one coefficient.
pub(crate) struct Ties {
    terms: Vec<usize>,
    /// The inverse of the dot products of their columns, each of unit norm.
    inverse: DMatrix<f64>,
    sizes: Vec<f64>,
}

impl Solver {
    /// The ties at `values`, which were projected last.
    pub fn ties(&self, problem: &Problem, values: &[f64], enabled: &[bool]) -> Option<Ties> {
        let terms = Vec::from_iter((0..enabled.len()).filter(|&term| enabled[term]));
        let basis = &self.basis;
        let column = |at: usize| basis.offsets[terms[at]];
        let norm = |at: usize| basis.dot(column(at), column(at)).sqrt().max(f64::MIN_POSITIVE);
        let norms = Vec::from_iter((0..terms.len()).map(norm));
        let cosines = DMatrix::from_fn(terms.len(), terms.len(), |a, b| match a == b {
            true => 1.0 + RIDGE,
            false => basis.dot(column(a), column(b)) / norms[a] / norms[b],
        });
        let size = |at: usize| {
            values[problem.structure.terms[terms[at]].size()] * basis.scales[column(at)] * norms[at]
        };
        let sizes = (0..terms.len()).map(size).collect();
        Some(Ties { inverse: cosines.cholesky()?.inverse(), sizes, terms })
    }
}

impl Ties {
    /// The rise in the sum of squares without a term, once the other coefficients are solved again.
    pub fn need(&self, term: usize) -> f64 {
        let at = self.terms.binary_search(&term);
        at.map_or(0.0, |at| self.sizes[at].powi(2) / self.inverse[(at, at)])
    }

    /// The size of two terms' partial correlation. Even of steps, whose columns are all alike, only
    /// neighbours have much.
    pub fn between(&self, a: usize, b: usize) -> f64 {
        let [Ok(a), Ok(b)] = [a, b].map(|term| self.terms.binary_search(&term)) else { return 0.0 };
        self.inverse[(a, b)].abs() / (self.inverse[(a, a)] * self.inverse[(b, b)]).sqrt()
    }
}
