//! The two element types of a series.

use std::fmt::Debug;

use bytemuck::Pod;
use pulp::Simd;

use super::vector::{NativeF32, NativeF64, Vector};

/// `f64` or `f32`. Scores are `f64` for both.
pub trait Float: Element {}

impl Float for f64 {}
impl Float for f32 {}

/// What the kernels know of an element type. It cannot be named outside, which seals [`Float`].
pub trait Element: Pod + Default + PartialOrd + Debug + Send + Sync + Into<f64> {
    type Native<S: Simd>: Vector<Element = Self, Token = S>;
    type Portable: Vector<Element = Self, Token = ()>;

    /// Rows summed at a time. A block of two series stays in the first-level cache between
    /// kernels, and no lane adds more than about 64 terms.
    const BLOCK: usize = BLOCK_BYTES / size_of::<Self>();

    /// Sixteen zeros and then sixteen ones, for gating the lanes of a last, overlapping load.
    const RAMP: &[Self; 32];

    /// A mean of terms above this has lost nothing that matters to underflow.
    const TINY: f64;

    /// Values within this factor of 1 cannot make any term overflow or underflow.
    const TAME: f64;

    /// The share of a sum of squares that may cancel when it is moved from a pivot to the mean.
    const CANCELLATION: f64;

    const EPSILON: f64;

    fn nearest(value: f64) -> Self;
}

pub(crate) const BLOCK_BYTES: usize = 16 * 1024;

const fn ramp<T: Copy>(zero: T, one: T) -> [T; 32] {
    let mut ramp = [zero; 32];
    let mut lane = 16;
    while lane < 32 {
        ramp[lane] = one;
        lane += 1;
    }
    ramp
}

impl Element for f64 {
    type Native<S: Simd> = NativeF64<S>;
    type Portable = wide::f64x2;

    const RAMP: &[Self; 32] = &ramp(0.0, 1.0);
    const TINY: f64 = 1e-120;
    const TAME: f64 = 1e30;
    const CANCELLATION: f64 = 31.0 / 32.0;
    const EPSILON: f64 = f64::EPSILON;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value
    }
}

impl Element for f32 {
    type Native<S: Simd> = NativeF32<S>;
    type Portable = wide::f32x4;

    const RAMP: &[Self; 32] = &ramp(0.0, 1.0);
    const TINY: f64 = 1e-30;
    const TAME: f64 = 1e7;
    const CANCELLATION: f64 = 7.0 / 8.0;
    const EPSILON: f64 = f32::EPSILON as f64;

    #[inline(always)]
    fn nearest(value: f64) -> Self {
        value as f32
    }
}
