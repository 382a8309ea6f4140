//! An `f64` with more exponent, for the rare inputs whose squares overflow or underflow.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Sub};

use super::{Float, Number, Real};

/// The finite number `mantissa * 2^(512 * steps)`, which rounds just as an `f64` does.
///
/// A nonzero mantissa stays within 2^±256, so the product of two is a normal `f64`. The steps are
/// so coarse that most operands share theirs, and arithmetic seldom has to rescale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Extended {
    mantissa: f64,
    steps: i32,
}

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

const STEP_UP: f64 = power_of_two(512);
const STEP_DOWN: f64 = power_of_two(-512);
const HIGH: f64 = power_of_two(256);
const LOW: f64 = power_of_two(-256);

impl Extended {
    /// Takes the one step, at most, that the result of an operation needs.
    #[inline(always)]
    fn new(mantissa: f64, steps: i32) -> Self {
        if mantissa.abs() >= HIGH {
            Self { mantissa: mantissa * STEP_DOWN, steps: steps + 1 }
        } else if mantissa.abs() >= LOW {
            Self { mantissa, steps }
        } else if mantissa == 0.0 {
            Self::ZERO
        } else {
            Self { mantissa: mantissa * STEP_UP, steps: steps - 1 }
        }
    }
}

impl From<f64> for Extended {
    #[inline(always)]
    fn from(value: f64) -> Self {
        let once = Self::new(value, 0);
        Self::new(once.mantissa, once.steps)
    }
}

impl Add for Extended {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let (large, small) = if self.steps >= other.steps { (self, other) } else { (other, self) };
        match large.steps - small.steps {
            0 => Self::new(large.mantissa + small.mantissa, large.steps),
            1 => Self::new(large.mantissa + small.mantissa * STEP_DOWN, large.steps),
            _ => large,
        }
    }
}

impl Sub for Extended {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self.add(Self { mantissa: -other.mantissa, ..other })
    }
}

impl Mul for Extended {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self::new(self.mantissa * other.mantissa, self.steps + other.steps)
    }
}

impl Div for Extended {
    type Output = Self;

    #[inline(always)]
    fn div(self, other: Self) -> Self {
        Self::new(self.mantissa / other.mantissa, self.steps - other.steps)
    }
}

impl PartialOrd for Extended {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        (*self - *other).mantissa.partial_cmp(&0.0)
    }
}

impl Number for Extended {
    #[inline(always)]
    fn abs(self) -> Self {
        Self { mantissa: self.mantissa.abs(), ..self }
    }

    #[inline(always)]
    fn gated(self, gate: Self) -> Self {
        if gate.mantissa == 0.0 { Self::ZERO } else { self }
    }
}

impl Real for Extended {
    /// Zero has fewer steps than any other number, so that adding it changes nothing.
    const ZERO: Self = Self { mantissa: 0.0, steps: -(1 << 20) };
    const VECTORIZED: bool = false;

    fn sqrt(self) -> Self {
        let odd_step = if self.steps % 2 == 0 { 1.0 } else { STEP_UP };
        Self::new((self.mantissa * odd_step).sqrt(), self.steps.div_euclid(2))
    }

    fn to_f64(self) -> f64 {
        let step = if self.steps > 0 { STEP_UP } else { STEP_DOWN };
        // Three steps take any mantissa to infinity or to zero.
        (0..self.steps.abs().min(3)).fold(self.mantissa, |value, _| value * step)
    }

    fn rounded<T: Float>(self) -> Self {
        self
    }
}
