//! What the loops need to know of the terms that they add up.

use super::rows::Rows;
use crate::backend::Backend;
use crate::number::Number;

/// Vectors summed side by side, enough to hide the latency of a fused multiply-add.
pub(super) const CHAINS: usize = 4;

/// A finished sum, twice over. Were sums side by side, the caller would read two with one load,
/// which stalls until their separate stores have reached the cache.
pub(crate) type Total = [f64; 2];

/// `N` sums over the rows, which may use `C` constants.
pub(crate) trait Terms<const N: usize, const C: usize>: Copy {
    /// How many chains each sum is split into.
    const CHAINS: usize = CHAINS;

    /// Adds one row, or one row in each lane, to `sums`.
    fn add<V: Number>(sums: [V; N], x: V, y: V, w: impl Weight<V>, constants: [V; C]) -> [V; N];

    /// The finished kernel. It is not generic, so it is compiled here and not in each caller's crate.
    fn over_f64(backend: Backend, rows: Rows<f64>, constants: [f64; C]) -> [[Total; N]; 1];

    fn over_f32(backend: Backend, rows: Rows<f32>, constants: [f64; C]) -> [[Total; N]; 1];
}

/// A row's weight. Unweighted kernels compile both operations away.
pub(crate) trait Weight<V>: Copy {
    /// Zeroes `value` where the weight is zero, so that a NaN there cannot spread.
    fn gate(self, value: V) -> V;

    fn times(self, value: V) -> V;
}

#[derive(Clone, Copy)]
pub(super) struct Unit;

impl<V> Weight<V> for Unit {
    #[inline(always)]
    fn gate(self, value: V) -> V {
        value
    }

    #[inline(always)]
    fn times(self, value: V) -> V {
        value
    }
}

#[derive(Clone, Copy)]
pub(super) struct Weighted<V>(pub V);

impl<V: Number> Weight<V> for Weighted<V> {
    #[inline(always)]
    fn gate(self, value: V) -> V {
        value.gated(self.0)
    }

    #[inline(always)]
    fn times(self, value: V) -> V {
        self.0 * value
    }
}

#[inline(always)]
pub(super) fn add<V: Number, const N: usize>(mut sums: [V; N], more: [V; N]) -> [V; N] {
    for i in 0..N {
        sums[i] = sums[i] + more[i];
    }
    sums
}
