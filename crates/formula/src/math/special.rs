//! Special functions of single numbers, as real functions that give NaN outside their domains.

use std::f64::consts::PI;

use errorfunctions::RealErrorFunctions;

use super::exponential::SATURATION;

/// Below this, the two terms of `sinc`'s slope cancel, and its series is the more exact.
const SINC_SERIES: f64 = 0.1;
/// From here on, the asymptotic series of `digamma` is good to rounding.
const DIGAMMA_SERIES: f64 = 20.0;
/// Exponents beyond this have lost half of their digits once they cancel.
const CANCELLING: f64 = 1e8;

/// One if `test` holds and otherwise zero, unless `from` is NaN.
#[inline(always)]
pub fn truth(test: bool, from: f64) -> f64 {
    if from.is_nan() { from } else { f64::from(u8::from(test)) }
}

pub fn sign(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x.signum() }
}

/// The remainder with the sign of the divisor.
pub fn modulo(x: f64, divisor: f64) -> f64 {
    let rest = x % divisor;
    if rest != 0.0 && (rest < 0.0) != (divisor < 0.0) { rest + divisor } else { rest }
}

pub fn sinc(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { x.sin() / x }
}

pub fn sinc_slope(x: f64) -> f64 {
    if x.abs() >= SINC_SERIES {
        return (x.cos() - sinc(x)) / x;
    }
    let series = [-1.0 / 3.0, 1.0 / 30.0, -1.0 / 840.0, 1.0 / 45_360.0, -1.0 / 3_991_680.0];
    x * series.iter().rfold(0.0, |sum, term| sum * x * x + term)
}

pub fn erfcx(x: f64) -> f64 {
    if x.is_nan() { x } else { RealErrorFunctions::erfcx(x) }
}

/// `exp(exponent)·erfc(x)`, which is finite in many places where its factors are not. It is NaN
/// where it would be mostly rounding error, which a search would fit to the noise.
pub fn exp_erfc(exponent: f64, x: f64) -> f64 {
    let (square, is_positive) = (x * x, x > 0.0);
    if is_positive
        && square > CANCELLING
        && (exponent - square).abs() < SATURATION + square / CANCELLING
    {
        return f64::NAN;
    }
    if is_positive { (exponent - square).exp() * erfcx(x) } else { exponent.exp() * libm::erfc(x) }
}

/// The slope of `lgamma`.
pub fn digamma(mut x: f64) -> f64 {
    if x < 0.0 {
        return digamma(1.0 - x) - PI / (PI * x.fract()).tan();
    }
    let mut shift = 0.0;
    while x < DIGAMMA_SERIES {
        (shift, x) = (shift + x.recip(), x + 1.0);
    }
    let series = [1.0 / 12.0, -1.0 / 120.0, 1.0 / 252.0, -1.0 / 240.0, 1.0 / 132.0];
    x.ln() - 0.5 / x - series.iter().rfold(0.0, |sum, term| (sum + term) / (x * x)) - shift
}

/// The principal branch.
pub fn lambert_w(x: f64) -> f64 {
    // The crate's error is small beside 1, but not beside a small result. One Newton step mends that.
    let w = lambert_w::lambert_w0(x);
    if x.abs() < 0.25 { (w * w + x * (-w).exp()) / (1.0 + w) } else { w }
}

pub fn bessel_i(order: u8, x: f64) -> f64 {
    let size = complex_bessel::besseli(f64::from(order), x.abs().into());
    size.map_or(f64::NAN, |size| if order % 2 == 1 { size.re.copysign(x) } else { size.re })
}

pub fn bessel_k(order: u8, x: f64) -> f64 {
    match x {
        0.0 => f64::INFINITY,
        0.0.. => complex_bessel::besselk(f64::from(order), x.into()).map_or(f64::NAN, |k| k.re),
        _ => f64::NAN,
    }
}
