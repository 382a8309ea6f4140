//! The number types that one kernel can run on: plain `f64`, a cache line of SIMD lanes, and a
//! float that cannot overflow.

mod extended;
mod float;
mod vector;

use std::fmt::Debug;
use std::ops::{Add, Div, Mul, Sub};

pub(crate) use extended::Extended;
pub(crate) use float::BLOCK_BYTES;
pub use float::Float;
pub(crate) use vector::{Twin, Vector};

/// The arithmetic that kernels are written in.
pub trait Number:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn abs(self) -> Self;

    /// `self + a * b`, rounded once where the hardware does that quickly.
    #[inline(always)]
    fn add_product(self, a: Self, b: Self) -> Self {
        self + a * b
    }

    /// Zero where `gate` is zero, even if `self` is NaN there, and `self` elsewhere.
    fn gated(self, gate: Self) -> Self;
}

/// A single number, in which finished sums are merged and turned into metrics.
pub(crate) trait Real: Number + PartialOrd + From<f64> + Debug + Send + Sync {
    const ZERO: Self;

    /// Whether SIMD kernels can produce sums of this type.
    const VECTORIZED: bool;

    fn sqrt(self) -> Self;

    fn to_f64(self) -> f64;

    /// The nearest value that a kernel over `T` can subtract from its rows.
    fn rounded<T: Float>(self) -> Self;
}

impl Number for f64 {
    #[inline(always)]
    fn abs(self) -> Self {
        self.abs()
    }

    #[inline(always)]
    fn gated(self, gate: Self) -> Self {
        if gate == 0.0 { 0.0 } else { self }
    }
}

impl Real for f64 {
    const ZERO: Self = 0.0;
    const VECTORIZED: bool = true;

    #[inline(always)]
    fn sqrt(self) -> Self {
        self.sqrt()
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self
    }

    #[inline(always)]
    fn rounded<T: Float>(self) -> Self {
        T::nearest(self).into()
    }
}
