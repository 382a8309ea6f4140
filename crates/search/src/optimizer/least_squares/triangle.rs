//! A least-squares problem reduced to its small triangular factor.
//!
//! The columns' dot products give the factor at a fraction of the cost of a QR decomposition, but
//! they square the condition number. So QR takes over when the Cholesky pivots show a loss.

use metrics_core::Backend;
use nalgebra::{DMatrix, DVector};

/// Cholesky is trusted while each column keeps this share of its squared norm.
const TRUSTED_PIVOT: f64 = 1e-9;
/// A column that keeps less than this share of its norm is rounding error.
pub(super) const DEPENDENT: f64 = 3e-14;
/// Rows that QR takes at a time, to stay in cache.
const BLOCK: usize = 1024;

/// `R` and `z` such that `‖A·x − b‖²` is `‖R·x − z‖²` plus a constant. `R` is invertible: a column
/// that adds nothing to those before it is replaced by one whose coefficient comes out as zero.
pub(crate) struct Triangle {
    r: DMatrix<f64>,
    z: DVector<f64>,
    /// The least share of its squared norm that any column kept.
    pub weakest: f64,
}

impl Triangle {
    /// From the columns of `A` followed by `b`. `None` if they are not finite.
    pub fn of_columns(backend: Backend, columns: &[&[f64]]) -> Option<Self> {
        Self::new(columns, dots(backend, columns), |_| DEPENDENT)
    }

    /// The same, or `None` if that would take a QR decomposition.
    pub fn by_cholesky(backend: Backend, columns: &[&[f64]]) -> Option<Self> {
        Self::cholesky(columns.len() - 1, dots(backend, columns))
    }

    fn cholesky(count: usize, dot: impl Fn(usize, usize) -> f64) -> Option<Self> {
        let square = |j: usize| nonzero(dot(j, j));
        let gram = DMatrix::from_fn(count, count, |i, j| {
            if i == j {
                square(j)
            } else if i > j {
                dot(i, j)
            } else {
                0.0
            }
        });
        let mut r = gram.cholesky()?.unpack_dirty();
        let weakest = (0..count).map(|j| r[(j, j)].powi(2) / square(j)).fold(1.0, f64::min);
        let mut z = DVector::from_fn(count, |j, _| dot(j, count));
        r.solve_lower_triangular_unchecked_mut(&mut z);
        r.transpose_mut();
        (weakest > TRUSTED_PIVOT).then_some(Self { r, z, weakest })
    }

    /// From the same columns, their dot products, and the share of each one's norm that is noise.
    pub fn new(
        columns: &[&[f64]],
        dot: impl Fn(usize, usize) -> f64,
        noise: impl Fn(usize) -> f64,
    ) -> Option<Self> {
        let count = columns.len() - 1;
        if !(0..=count).all(|j| dot(j, j).is_finite()) {
            return None;
        }
        if let Some(triangle) = Self::cholesky(count, &dot) {
            return Some(triangle);
        }
        let square = |j: usize| nonzero(dot(j, j));
        let mut r = Self::householder(columns);
        for j in 0..count {
            if r[(j, j)].abs() > noise(j) * square(j).sqrt() {
                continue;
            }
            r = r.insert_row(count + 1, 0.0);
            r.column_mut(j).fill(0.0);
            r[(count + 1, j)] = square(j).sqrt();
            r = r.qr().unpack_r();
        }
        let z = r.column(count).rows(0, count).into_owned();
        Some(Self { r: r.resize(count, count, 0.0), z, weakest: 0.0 })
    }

    /// The square `R` of the columns' QR decomposition, which may be singular.
    pub fn householder(columns: &[&[f64]]) -> DMatrix<f64> {
        let (count, rows) = (columns.len(), columns[0].len());
        let block = BLOCK.max(4 * count);
        (0..rows)
            .step_by(block)
            .fold(DMatrix::zeros(0, count), |r, start| {
                let (above, len) = (r.nrows(), block.min(rows - start));
                let mut stacked = r.resize_vertically(above + len, 0.0);
                for (mut stacked, column) in stacked.column_iter_mut().zip(columns) {
                    stacked.rows_mut(above, len).copy_from_slice(&column[start..start + len]);
                }
                stacked.qr().unpack_r()
            })
            .resize_vertically(count, 0.0)
    }

    pub fn inverse(&self) -> Option<DMatrix<f64>> {
        self.r.solve_upper_triangular(&DMatrix::identity(self.z.len(), self.z.len()))
    }

    /// The problem in the columns from `first` on, once the earlier ones are solved for.
    pub fn after(self, first: usize) -> Self {
        if first == 0 {
            return self;
        }
        let count = self.z.len() - first;
        Self {
            r: self.r.view((first, first), (count, count)).into_owned(),
            z: self.z.remove_rows(0, first),
            ..self
        }
    }

    pub fn column_norm(&self, column: usize) -> f64 {
        self.r.column(column).norm()
    }

    /// How much the best `x` lowers the sum of squares.
    pub fn full_gain(&self) -> f64 {
        self.z.norm_squared()
    }

    /// How much this `x` lowers it.
    pub fn gain(&self, x: &[f64]) -> f64 {
        let moved = |i: usize| (i..x.len()).map(|j| self.r[(i, j)] * x[j]).sum::<f64>();
        (0..x.len())
            .map(|i| (moved(i), self.z[i]))
            .map(|(moved, z)| moved * (2.0 * z - moved))
            .sum()
    }

    /// The `x` for another right-hand side, from its dot products with the columns.
    pub fn resolve(&self, dots: Vec<f64>) -> Vec<f64> {
        let mut x = DVector::from_vec(dots);
        self.r.tr_solve_upper_triangular_mut(&mut x);
        self.r.solve_upper_triangular_mut(&mut x);
        x.data.into()
    }

    /// The `x` that minimizes the sum of squares plus `Σ (damping[j]·x[j])²`, with the `fixed`
    /// entries held. `damping` may be empty.
    pub fn solve(
        &self,
        backend: Backend,
        fixed: &[Option<f64>],
        damping: &[f64],
    ) -> Option<Vec<f64>> {
        if damping.is_empty() && fixed.iter().all(Option::is_none) {
            return Some(self.r.solve_upper_triangular(&self.z)?.data.into());
        }
        let count = fixed.len();
        let rows = count + damping.len();
        let open = fixed.iter().filter(|value| value.is_none()).count();
        let mut stacked = vec![0.0; rows * (open + 1)];
        let (columns, rhs) = stacked.split_at_mut(rows * open);
        rhs[..count].copy_from_slice(self.z.as_slice());
        let mut columns = columns.chunks_mut(rows);
        for (j, source) in self.r.as_slice().chunks(count).enumerate() {
            if let Some(value) = fixed[j] {
                rhs.iter_mut().zip(source).for_each(|(rhs, r)| *rhs -= value * r);
            } else if let Some(column) = columns.next() {
                column[..count].copy_from_slice(source);
                damping.get(j).inspect(|&&damping| column[count + j] = damping);
            }
        }
        let reduced = Self::of_columns(backend, &Vec::from_iter(stacked.chunks(rows)))?;
        let mut x = reduced.z;
        reduced.r.solve_upper_triangular_mut(&mut x);
        let mut solved = x.iter().copied();
        fixed.iter().map(|value| value.or_else(|| solved.next())).collect()
    }
}

fn dots(backend: Backend, columns: &[&[f64]]) -> impl Fn(usize, usize) -> f64 {
    let mut gram = vec![0.0; columns.len().pow(2)];
    backend.gram(columns, &mut gram);
    move |i, j| gram[i * columns.len() + j]
}

/// An empty column counts as having unit norm, which gives it a coefficient of zero.
fn nonzero(square: f64) -> f64 {
    if square > 0.0 { square } else { 1.0 }
}

/// Divides a column whose squared norm is out of range by its largest value, and returns that.
pub(super) fn rescale(column: &mut [f64], square: f64) -> Option<f64> {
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
