//! A least-squares problem reduced to its small triangular factor.
//!
//! The columns' dot products give the factor at a fraction of the cost of a QR decomposition, but
//! they square the condition number. So QR takes over when the Cholesky pivots show a loss.

use metrics_core::Backend;
use nalgebra::{DMatrix, DMatrixView, DVectorViewMut};
use smallvec::SmallVec;

use super::List;
use super::orthogonal::orthogonal_factor;

/// Cholesky is trusted while each column keeps this share of its squared norm.
const TRUSTED_PIVOT: f64 = 1e-9;
/// A rough factor adds this share to each squared norm, which is well above their rounding.
const RIDGE: f64 = 1e-12;
/// A column that keeps less than this share of its norm is rounding error.
pub(super) const DEPENDENT: f64 = 3e-14;

/// `R` and `z` such that `‖A·x − b‖²` is `‖R·x − z‖²` plus a constant. `R` is invertible: a column
/// that adds nothing to those before it is replaced by one whose coefficient comes out as zero.
pub(crate) struct Factor {
    /// The transpose of `[R z]`, below and on the diagonal. Nothing else of it is read.
    lower: DMatrix<f64>,
    /// The columns before this one have been solved for and left out.
    first: usize,
    /// The least share of its squared norm that any column kept.
    pub weakest: f64,
}

impl Factor {
    /// From the columns of `A` followed by `b`. `None` if they are not finite.
    pub fn of_columns(backend: Backend, columns: &[&[f64]]) -> Option<Self> {
        Self::new(backend, columns, dots(backend, columns), |_| DEPENDENT)
    }

    /// The same, or `None` if that would take a QR decomposition.
    pub fn by_cholesky(backend: Backend, columns: &[&[f64]]) -> Option<Self> {
        Self::cholesky(columns.len() - 1, dots(backend, columns), 0.0)
    }

    /// From the dot products alone, with a ridge that holds back what they cannot resolve.
    pub fn rough(count: usize, dot: impl Fn(usize, usize) -> f64) -> Option<Self> {
        Self::cholesky(count, dot, RIDGE)
    }

    fn cholesky(count: usize, dot: impl Fn(usize, usize) -> f64, ridge: f64) -> Option<Self> {
        let mut gram = DMatrix::zeros(count + 1, count + 1);
        for (j, column) in gram.as_mut_slice().chunks_exact_mut(count + 1).enumerate() {
            // `b` gets spare length, so that an exact fit does not leave it a pivot of zero.
            column[j] = nonzero(dot(j, j)) * if j == count { 4.0 } else { 1.0 + ridge };
            (j + 1..=count).for_each(|i| column[i] = dot(j, i));
        }
        let lower = gram.cholesky()?.unpack_dirty();
        let weakest =
            (0..count).map(|j| lower[(j, j)].powi(2) / nonzero(dot(j, j))).fold(1.0, f64::min);
        (weakest > TRUSTED_PIVOT || ridge > 0.0).then_some(Self { lower, first: 0, weakest })
    }

    /// From the same columns, their dot products, and the share of each one's norm that is noise.
    pub fn new(
        backend: Backend,
        columns: &[&[f64]],
        dot: impl Fn(usize, usize) -> f64,
        noise: impl Fn(usize) -> f64,
    ) -> Option<Self> {
        let count = columns.len() - 1;
        if !(0..=count).all(|j| dot(j, j).is_finite()) {
            return None;
        }
        if let Some(factor) = Self::cholesky(count, &dot, 0.0) {
            return Some(factor);
        }
        let square = |j: usize| nonzero(dot(j, j));
        let mut r = orthogonal_factor(backend, columns);
        // A dependent column uses up one direction at random, which misleads about the later
        // columns only if there are few rows. With many columns, one at a time would take too long.
        let at_once = if columns[0].len() > 4 * count || count > 64 { count } else { 1 };
        for _ in 0..count {
            let dependent = List::from_iter(
                (0..count)
                    .filter(|&j| r[(j, j)].abs() <= noise(j) * square(j).sqrt())
                    .take(at_once),
            );
            if dependent.is_empty() {
                break;
            }
            r = r.resize_vertically(count + 1 + dependent.len(), 0.0);
            for (extra, &j) in dependent.iter().enumerate() {
                r.column_mut(j).fill(0.0);
                r[(count + 1 + extra, j)] = square(j).sqrt();
            }
            r = orthogonal_factor(backend, &Vec::from_iter(r.as_slice().chunks_exact(r.nrows())));
        }
        Some(Self { lower: r.transpose(), first: 0, weakest: 0.0 })
    }

    fn count(&self) -> usize {
        self.lower.ncols() - 1 - self.first
    }

    /// An entry of `[R z]` on or above the diagonal.
    fn at(&self, row: usize, column: usize) -> f64 {
        self.lower[(self.first + column, self.first + row)]
    }

    fn transposed(&self) -> DMatrixView<'_, f64> {
        self.lower.view((self.first, self.first), (self.count(), self.count()))
    }

    fn z(&self) -> impl Iterator<Item = f64> {
        (0..self.count()).map(|row| self.at(row, self.count()))
    }

    fn back_substitute(&self, mut x: List<f64>) -> List<f64> {
        self.transposed().tr_solve_lower_triangular_unchecked_mut(&mut DVectorViewMut::from_slice(
            &mut x,
            self.count(),
        ));
        x
    }

    /// `R⁻¹`.
    pub fn inverse(&self) -> Option<DMatrix<f64>> {
        self.transposed().tr_solve_lower_triangular(&DMatrix::identity(self.count(), self.count()))
    }

    /// The problem in the columns from `first` on, once the earlier ones are solved for.
    pub fn after(self, first: usize) -> Self {
        Self { first, ..self }
    }

    pub fn column_norm(&self, column: usize) -> f64 {
        (0..=column).map(|row| self.at(row, column).powi(2)).sum::<f64>().sqrt()
    }

    /// How much the best `x` lowers the sum of squares.
    pub fn full_gain(&self) -> f64 {
        self.z().map(|z| z * z).sum()
    }

    /// A column's dot product with `b`.
    pub fn pull(&self, column: usize) -> f64 {
        self.z().take(column + 1).enumerate().map(|(row, z)| self.at(row, column) * z).sum()
    }

    /// How much this `x` lowers the sum of squares.
    pub fn gain(&self, x: &[f64]) -> f64 {
        let moved = (0..x.len())
            .map(|row| (row..x.len()).map(|column| self.at(row, column) * x[column]).sum::<f64>());
        moved.zip(self.z()).map(|(moved, z)| moved * (2.0 * z - moved)).sum()
    }

    /// The `x` for another right-hand side, from its dot products with the columns.
    pub(super) fn resolve(&self, mut dots: List<f64>) -> List<f64> {
        self.transposed().solve_lower_triangular_unchecked_mut(&mut DVectorViewMut::from_slice(
            &mut dots,
            self.count(),
        ));
        self.back_substitute(dots)
    }

    /// The `x` that minimizes the sum of squares plus `Σ (damping[j]·x[j])²`, with the `fixed`
    /// entries held. `damping` may be empty.
    pub(super) fn solve(
        &self,
        backend: Backend,
        fixed: &[Option<f64>],
        damping: &[f64],
    ) -> Option<List<f64>> {
        let (count, open) = (fixed.len(), fixed.iter().filter(|value| value.is_none()).count());
        if damping.is_empty() && open == count {
            return Some(self.back_substitute(self.z().collect()));
        }
        let rows = count + damping.len();
        let mut stacked = SmallVec::<[f64; 64]>::from_elem(0.0, rows * (open + 1));
        let (columns, rhs) = stacked.split_at_mut(rows * open);
        rhs.iter_mut().zip(self.z()).for_each(|(rhs, z)| *rhs = z);
        let mut columns = columns.chunks_exact_mut(rows);
        for (j, value) in fixed.iter().enumerate() {
            if let Some(value) = value {
                (0..=j).for_each(|row| rhs[row] -= value * self.at(row, j));
            } else if let Some(column) = columns.next() {
                (0..=j).for_each(|row| column[row] = self.at(row, j));
                damping.get(j).inspect(|&&damping| column[count + j] = damping);
            }
        }
        let reduced = Self::of_columns(backend, &List::from_iter(stacked.chunks_exact(rows)))?;
        let mut solved = reduced.back_substitute(reduced.z().collect()).into_iter();
        fixed.iter().map(|value| value.or_else(|| solved.next())).collect()
    }
}

fn dots(backend: Backend, columns: &[&[f64]]) -> impl Fn(usize, usize) -> f64 {
    let mut gram = SmallVec::<[f64; 64]>::from_elem(0.0, columns.len().pow(2));
    backend.gram(columns, &mut gram);
    move |i, j| gram[i * columns.len() + j]
}

/// An empty column counts as having unit norm, which gives it a coefficient of zero.
fn nonzero(square: f64) -> f64 {
    if square > 0.0 { square } else { 1.0 }
}

/// Divides a column whose squared norm is out of range by its largest value, and returns that.
pub(super) fn bring_into_range(column: &mut [f64], square: f64) -> Option<f64> {
    if (1e-150..1e150).contains(&square) || square.is_nan() {
        return None;
    }
    let largest =
        column.iter().fold(0.0, |most, value| if value.abs() > most { value.abs() } else { most });
    if largest < f64::MIN_POSITIVE {
        return None;
    }
    column.iter_mut().for_each(|value| *value /= largest);
    Some(largest)
}
