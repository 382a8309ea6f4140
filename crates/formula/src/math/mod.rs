//! Elementary functions over slices, vectorized for the backend chosen at run time.
//!
//! Each function is one branch-free scalar formula: reduce the argument, evaluate a polynomial,
//! and select the special values. The compiler turns that into vector code, so NaN, overflow and
//! underflow take no slower path, and no result depends on its neighbours or its position.
//! Results are within 2 ulp, or 4 for [`pow`] and [`tanh`]. The slices of a call must be equally
//! long.
//!
//! Every table of coefficients is a Chebyshev interpolant of the function and interval named above
//! it, from mpmath's `chebyfit` at 120 digits, rounded to `f64` and listed from the constant up.

mod arithmetic;
mod circular;
mod exponential;
pub mod faddeeva;
mod logarithm;
mod map;
mod power;
pub mod special;
#[cfg(test)]
mod tests;

use metrics_core::Backend;

use self::map::map;

/// The sine of each `x`.
pub fn sin(backend: Backend, x: &[f64], out: &mut [f64]) {
    if map(backend, circular::Sin, [x], [out]) {
        circular::redo_huge(x, out, f64::sin);
    }
}

/// The cosine of each `x`.
pub fn cos(backend: Backend, x: &[f64], out: &mut [f64]) {
    if map(backend, circular::Cos, [x], [out]) {
        circular::redo_huge(x, out, f64::cos);
    }
}

/// The same bits as [`sin`] and [`cos`], for little more than the cost of one.
pub fn sin_cos(backend: Backend, x: &[f64], sin: &mut [f64], cos: &mut [f64]) {
    if map(backend, circular::SinCos, [x], [sin, cos]) {
        circular::redo_huge(x, sin, f64::sin);
        circular::redo_huge(x, cos, f64::cos);
    }
}

/// The arctangent of each `x`.
pub fn atan(backend: Backend, x: &[f64], out: &mut [f64]) {
    map(backend, circular::Atan, [x], [out]);
}

/// `e` to the power of each `x`.
pub fn exp(backend: Backend, x: &[f64], out: &mut [f64]) {
    map(backend, exponential::Exp, [x], [out]);
}

/// The hyperbolic tangent of each `x`.
pub fn tanh(backend: Backend, x: &[f64], out: &mut [f64]) {
    map(backend, exponential::Tanh, [x], [out]);
}

/// The natural logarithm of each `x`.
pub fn ln(backend: Backend, x: &[f64], out: &mut [f64]) {
    map(backend, logarithm::Ln, [x], [out]);
}

/// Each `base` to the power of its `exponent`, with the special cases of [`f64::powf`].
pub fn pow(backend: Backend, base: &[f64], exponent: &[f64], out: &mut [f64]) {
    map(backend, power::Pow, [base, exponent], [out]);
}

/// Each `x` to a whole power from 2 up, multiplied out.
pub fn whole_power(backend: Backend, x: &[f64], power: u8, out: &mut [f64]) {
    each(backend, x, out, |x| x * x);
    for _ in 2..power {
        backend.vectorize(
            #[inline(always)]
            || out.iter_mut().zip(x).for_each(|(out, x)| *out *= x),
        );
    }
}

/// Any `operation` on each `x`, as far as the compiler can vectorize it.
pub fn each(backend: Backend, x: &[f64], out: &mut [f64], operation: impl Fn(f64) -> f64) {
    zip(backend, [x, x], out, move |x, _| operation(x));
}

/// The same on pairs.
pub fn zip(
    backend: Backend,
    [a, b]: [&[f64]; 2],
    out: &mut [f64],
    operation: impl Fn(f64, f64) -> f64,
) {
    backend.vectorize(
        #[inline(always)]
        move || {
            for ((out, &a), &b) in out.iter_mut().zip(a).zip(b) {
                *out = operation(a, b);
            }
        },
    );
}
