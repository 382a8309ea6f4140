//! The Faddeeva function `w(x + iy)`, whose real part is the shape of a Voigt profile.
//!
//! Most rows of a spectrum lie far from any one peak. There its asymptotic series serves, which runs in
//! vectors, and gives a slope whose terms do not cancel.

use std::f64::consts::FRAC_2_SQRT_PI;

use errorfunctions::ComplexErrorFunctions;
use metrics_core::Backend;
use num_complex::Complex64;

use super::map::{Elementwise, map};

/// From this modulus, so many terms of the series are good to rounding.
const FAR: f64 = 8.0;
const TERMS: usize = 17;
/// The series lacks `exp(−x²)`, which shows only where `y` is below this.
const LEAST_Y: f64 = 1e-11;

/// Which figure is wanted: the real part, or its slope by `x` or by `y`.
pub const VALUE: u8 = 0;
pub const BY_X: u8 = 1;
pub const BY_Y: u8 = 2;

/// `(2k − 1)!!/2ᵏ`, from k = 1.
const SERIES: [f64; TERMS] = {
    let (mut series, mut k) = ([0.5; TERMS], 1);
    while k < TERMS {
        series[k] = series[k - 1] * (k as f64 + 0.5);
        k += 1;
    }
    series
};

struct Far<const PART: u8>;

impl<const PART: u8> Elementwise<2, 1> for Far<PART> {
    #[inline(always)]
    fn at<const FMA: bool>([x, y]: [f64; 2]) -> [f64; 1] {
        let inverse = Complex64::new(x, -y) * (x * x + y * y).recip();
        let (step, mut sum) = (inverse * inverse, Complex64::ZERO);
        for term in SERIES.into_iter().rev() {
            sum = (sum + term) * step;
        }
        [match PART {
            VALUE => -0.5 * FRAC_2_SQRT_PI * (inverse * (sum + 1.0)).im,
            BY_X => FRAC_2_SQRT_PI * sum.im,
            _ => FRAC_2_SQRT_PI * sum.re,
        }]
    }

    #[inline(always)]
    fn is_beyond([x, y]: [f64; 2]) -> bool {
        !((y >= LEAST_Y) & (FAR * FAR..f64::MAX).contains(&(x * x + y * y)))
    }
}

/// One `PART` at one point.
pub fn voigt<const PART: u8>(x: f64, y: f64) -> f64 {
    if !Far::<PART>::is_beyond([x, y]) || PART == BY_Y && y >= 0.0 && x.abs() > FAR && x.is_finite()
    {
        return Far::<PART>::at::<false>([x, y])[0];
    }
    let z = Complex64::new(x, y);
    let w = if (x + y).is_nan() { f64::NAN.into() } else { z.w() };
    match PART {
        VALUE => w.re,
        BY_X => -2.0 * (z * w).re,
        _ => 2.0 * (z * w).im - FRAC_2_SQRT_PI,
    }
}

/// The same on every row.
pub fn voigts<const PART: u8>(backend: Backend, [x, y]: [&[f64]; 2], out: &mut [f64]) {
    if map(backend, Far::<PART>, [x, y], [&mut *out]) {
        let rows = out.iter_mut().zip(x.iter().zip(y));
        for (out, (&x, &y)) in rows.filter(|(_, (x, y))| Far::<PART>::is_beyond([**x, **y])) {
            *out = voigt::<PART>(x, y);
        }
    }
}
