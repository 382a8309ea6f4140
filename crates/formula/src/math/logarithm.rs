//! The natural logarithm, in working precision and beyond.
//!
//! Both write `x` as `2ᵏ·m` with `m` between √½ and √2, and use `ln m = 2 atanh s` with
//! `s = (m − 1) / (m + 1)`. Then `z = s²` is at most `(3 − 2√2)²`.

use std::f64::consts::FRAC_1_SQRT_2;

use super::arithmetic::{
    LN_2_HIGH, LN_2_LOW, ROUNDER, exact_product, exact_sum, mul_add, polynomial, remainder, select,
};
use super::map::Elementwise;

/// `(2 atanh s / s − 2) / z`.
const ATANH: [f64; 7] = [
    0.666666666666667,
    0.39999999999899505,
    0.28571428625975487,
    0.2222221113479508,
    0.18182889125261723,
    0.15331721600556042,
    0.14616449685043406,
];

/// `(2 atanh s / s − 2 − 2z/3) / z²`.
const ATANH_TAIL: [f64; 8] = [
    0.4,
    0.28571428571429364,
    0.22222222221656232,
    0.18181818335314404,
    0.15384594970895457,
    0.13334804238225345,
    0.11706248540922386,
    0.11723051028097753,
];

/// What `2.0 / 3.0` rounds away.
const TWO_THIRDS_LOW: f64 = 3.700743415417188e-17;

pub struct Ln;

impl Elementwise<1, 1> for Ln {
    #[inline(always)]
    fn at<const FMA: bool>([x]: [f64; 1]) -> [f64; 1] {
        let (k, m) = reduce(x);
        let f = m - 1.0;
        let s = f / (m + 1.0);
        let z = s * s;
        // 2s = f − s·f, and leading with the exact f keeps the error of s small.
        let ln_m = mul_add::<FMA>(s, mul_add::<FMA>(z, polynomial::<FMA, _>(z, &ATANH), -f), f);
        let ln = mul_add::<FMA>(k, LN_2_HIGH, mul_add::<FMA>(k, LN_2_LOW, ln_m));
        [select(x < 0.0, f64::NAN, with_limits(x, ln))]
    }
}

/// `ln x` for `x ≥ 0`, as a sum of two numbers that is good to about 63 bits.
#[inline(always)]
pub fn extended_ln<const FMA: bool>(x: f64) -> (f64, f64) {
    let (k, m) = reduce(x);
    let f = m - 1.0;
    let (divisor, divisor_low) = exact_sum(2.0, f);
    let reciprocal = 1.0 / divisor;
    let s = f * reciprocal;
    let s_low = mul_add::<FMA>(-s, divisor_low, remainder::<FMA>(f, s, divisor)) * reciprocal;

    // 2 atanh s = 2s + s³·q
    let (z, z_low) = exact_product::<FMA>(s, s);
    let (cube, cube_low) = exact_product::<FMA>(z, s);
    let cube_low = mul_add::<FMA>(z_low, s, cube_low);
    let tail = mul_add::<FMA>(z, polynomial::<FMA, _>(z, &ATANH_TAIL), TWO_THIRDS_LOW);
    let (q, q_low) = exact_sum(2.0 / 3.0, tail);
    let (rest, low) = exact_product::<FMA>(cube, q);
    let low = mul_add::<FMA>(cube, q_low, mul_add::<FMA>(cube_low, q, low));
    // The low part of s enters through the derivative, 2 / (1 − z).
    let low = mul_add::<FMA>(2.0 * s_low, mul_add::<FMA>(z, z + 1.0, 1.0), low);

    let (high, first_error) = exact_sum(k * LN_2_HIGH, 2.0 * s);
    let (high, second_error) = exact_sum(high, rest);
    (with_limits(x, high), mul_add::<FMA>(k, LN_2_LOW, first_error + second_error + low))
}

/// `k` and `m` for a positive, finite `x`; some finite pair for any other.
#[inline(always)]
fn reduce(x: f64) -> (f64, f64) {
    const MANTISSA: u64 = (1 << 52) - 1;
    const LEAST_M: u64 = FRAC_1_SQRT_2.to_bits();
    let subnormal = x < f64::MIN_POSITIVE;
    let normal = select(subnormal, x * (1u64 << 52) as f64, x);
    let offset = ROUNDER + 1023.0;
    let offset = select(subnormal, offset + 52.0, offset);
    // This carries into the exponent just when the mantissa is at least √2.
    let bits = normal.to_bits().wrapping_add(1f64.to_bits() - LEAST_M);
    // AVX2 cannot convert a 64-bit integer to a float, so the exponent is read through the rounder.
    let k = f64::from_bits(ROUNDER.to_bits() | (bits >> 52)) - offset;
    (k, f64::from_bits((bits & MANTISSA) + LEAST_M))
}

/// `ln`, unless `x` is zero, infinite or NaN.
#[inline(always)]
fn with_limits(x: f64, ln: f64) -> f64 {
    let ln = select(x < f64::INFINITY, ln, x);
    select(x == 0.0, f64::NEG_INFINITY, ln)
}
