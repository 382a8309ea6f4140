//! Means, variances and covariance in one pass, without cancellation.
//!
//! A block is summed about a pivot that is one of its own values. That removes any offset exactly,
//! and gives a constant series a spread of exactly zero. If the pivot proves to lie far from the
//! mean, the block is summed again about the mean.

use crate::Backend;
use crate::kernel::{Group, Rows, sum, sum_each, terms};
use crate::number::{Extended, Float, Real};

/// Each retry brings the pivot nearer by the precision of a float, so these span any range.
const RETRIES: usize = 64;

/// A series' mean, `pivot + offset`, and its sum of squares about the mean. The mean stays in two
/// parts because a series can vary by less than the rounding of their sum.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spread<R> {
    pub pivot: R,
    pub offset: R,
    pub squares: R,
}

impl<R: Real> Spread<R> {
    const EMPTY: Self = Self { pivot: R::ZERO, offset: R::ZERO, squares: R::ZERO };

    /// From the sum and the sum of squares about `pivot`, with a better pivot if too much cancels.
    #[inline(always)]
    fn about<T: Float>(pivot: R, sum: R, squares: R, per_weight: R) -> (Self, Option<R>) {
        let offset = sum * per_weight;
        let spread = Self { pivot, offset, squares: squares - sum * offset };
        if sum * offset > squares * R::from(T::CANCELLATION) {
            let better = spread.mean().rounded::<T>();
            return (spread, (better != pivot).then_some(better));
        }
        (spread, None)
    }

    #[inline(always)]
    pub fn mean(&self) -> R {
        self.pivot + self.offset
    }

    /// The mean as a `T` and what that leaves over.
    #[inline(always)]
    pub fn split_mean<T: Float>(&self) -> [R; 2] {
        let mean = self.mean().rounded::<T>();
        [mean, (self.pivot - mean) + self.offset]
    }

    #[inline(always)]
    fn distance_to(&self, other: &Self) -> R {
        (other.pivot - self.pivot) + (other.offset - self.offset)
    }

    /// Takes in `other`, whose mean is `distance` away. Moving from the heavier side's mean by the
    /// lighter side's `share` keeps the step small, and the pivot follows to keep the offset so.
    #[inline(always)]
    fn merge(&mut self, other: &Self, distance: R, is_heavier: bool, share: R, between: R) {
        let pivot = if is_heavier { self.pivot } else { other.pivot };
        let step = distance * share;
        let offset = if is_heavier { self.offset + step } else { other.offset - step };
        self.pivot = pivot + offset;
        self.offset = (pivot - self.pivot) + offset;
        self.squares = self.squares + other.squares + between * distance * distance;
    }
}

/// Both series' spreads, and the sum of their products about the means.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Moments<R> {
    pub x: Spread<R>,
    pub y: Spread<R>,
    pub products: R,
}

impl<R: Real> Moments<R> {
    pub const EMPTY: Self = Self { x: Spread::EMPTY, y: Spread::EMPTY, products: R::ZERO };

    /// The moments of a block whose `weight` is above zero.
    #[inline(always)]
    pub fn of<T: Float>(backend: Backend, rows: Rows<T>, weight: R) -> Self {
        let per_weight = R::from(1.0) / weight;
        let row = rows.pivot_row();
        let mut pivots = [R::from(rows.x[row].into()), R::from(rows.y[row].into())];
        let mut retries = 0..RETRIES;
        loop {
            let [u, uu, uv, v, vv] = sum(terms::Moments, backend, rows, pivots);
            let (x, better_x) = Spread::about::<T>(pivots[0], u, uu, per_weight);
            let (y, better_y) = Spread::about::<T>(pivots[1], v, vv, per_weight);
            if better_x.or(better_y).is_none() || retries.next().is_none() {
                return Self { x, y, products: uv - u * y.offset };
            }
            pivots = [better_x.unwrap_or(x.pivot), better_y.unwrap_or(y.pivot)];
        }
    }

    /// The moments as if both means were zero, which are cheaper and all that the cosine needs.
    #[inline(always)]
    pub fn about_zero<T: Float>(backend: Backend, rows: Rows<T>) -> Self {
        let [xx, products, yy] = sum(terms::Squares, backend, rows, []);
        let spread = |squares| Spread { squares, ..Spread::EMPTY };
        Self { x: spread(xx), y: spread(yy), products }
    }

    /// Takes in the moments of other rows, by the update of Chan, Golub and LeVeque.
    #[inline(always)]
    pub fn merge(&mut self, weight: R, other: &Self, other_weight: R) {
        let is_heavier = weight >= other_weight;
        let (heavy, light) =
            if is_heavier { (weight, other_weight) } else { (other_weight, weight) };
        let per_weight = R::from(1.0) / (weight + other_weight);
        let (share, between) = (light * per_weight, light * (heavy * per_weight));
        let (dx, dy) = (self.x.distance_to(&other.x), self.y.distance_to(&other.y));
        self.x.merge(&other.x, dx, is_heavier, share, between);
        self.y.merge(&other.y, dy, is_heavier, share, between);
        self.products = self.products + other.products + between * dx * dy;
    }
}

impl Moments<f64> {
    /// Each model's moments over a block whose `y` is centred already and has the mean `y_mean`
    /// here. The caller knows the data's sum of squares, which is left at zero.
    #[inline(always)]
    pub fn against_centred<T: Float, const M: usize>(
        terms: impl crate::kernel::Terms<3, 1>,
        backend: Backend,
        group: Group<T, M>,
        pivot_row: usize,
        per_weight: f64,
        y_mean: f64,
    ) -> [Self; M] {
        let y = Spread { offset: y_mean, ..Spread::EMPTY };
        let mut pivots = group.models.map(|model| [model[pivot_row].into()]);
        let mut retries = 0..RETRIES;
        loop {
            let sums = sum_each(terms, backend, group, pivots);
            let (mut moments, mut settled) = ([Self::EMPTY; M], true);
            for m in 0..M {
                let ([pivot], [u, uu, uy]) = (pivots[m], sums[m]);
                let (x, better) = Spread::about::<T>(pivot, u, uu, per_weight);
                moments[m] = Self { x, y, products: uy - u * y_mean };
                if let Some(better) = better {
                    (pivots[m], settled) = ([better], false);
                }
            }
            if settled || retries.next().is_none() {
                return moments;
            }
        }
    }

    pub fn extended(&self) -> Moments<Extended> {
        let extend = |spread: Spread<f64>| Spread {
            pivot: spread.pivot.into(),
            offset: spread.offset.into(),
            squares: spread.squares.into(),
        };
        Moments { x: extend(self.x), y: extend(self.y), products: self.products.into() }
    }
}

impl<T: Float> Rows<'_, T> {
    /// A row that counts, from the middle if possible: a trend or a decay is least typical at its
    /// ends.
    #[inline(always)]
    pub fn pivot_row(&self) -> usize {
        let middle = self.len() / 2;
        let Some(weights) = self.weights else { return middle };
        (middle..self.len()).chain(0..middle).find(|&row| weights[row] > T::default()).unwrap_or(0)
    }
}
