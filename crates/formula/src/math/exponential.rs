//! The exponential and the hyperbolic tangent.

use std::f64::consts::LOG2_E;

use super::arithmetic::{LN_2_HIGH, LN_2_LOW, ROUNDER, at_most, mul_add, polynomial, select};
use super::map::Elementwise;

/// Beyond plus and minus this, `exp` is infinite and zero.
pub const SATURATION: f64 = 746.0;

/// `(exp r − 1 − r) / r²` for `|r| ≤ 0.347`.
const EXP: [f64; 10] = [
    0.5000000000000001,
    0.16666666666666669,
    0.04166666666662374,
    0.008333333333330032,
    0.0013888888917406447,
    0.00019841269863201828,
    2.4801520996825697e-05,
    2.7557268229963227e-06,
    2.76202305675069e-07,
    2.5100494788905042e-08,
];

pub struct Exp;

impl Elementwise<1, 1> for Exp {
    #[inline(always)]
    fn at<const FMA: bool>([x]: [f64; 1]) -> [f64; 1] {
        // Unlike adding +0, adding −0 changes nothing, so it compiles away.
        [exp_of_sum::<FMA>(x, -0.0)]
    }
}

/// `exp(x + correction)`, for a correction far below 1.
#[inline(always)]
pub fn exp_of_sum<const FMA: bool>(x: f64, correction: f64) -> f64 {
    let clamped = select(x < -SATURATION, -SATURATION, at_most(x, SATURATION));
    let (k, r) = reduce::<FMA>(clamped, 2.0 * 1023.0);
    // 2ᵏ comes as two factors, since it may be out of range itself. Each gets one exponent bias.
    let half = k >> 1;
    let (first, second) = (f64::from_bits(half << 52), f64::from_bits((k - half) << 52));
    // Many CPUs stall on a product that underflows, but not on a product with zero.
    let second = select(x < -SATURATION, 0.0, second);
    mul_add::<FMA>(exp_minus_one::<FMA>(r + correction), first, first) * second
}

pub struct Tanh;

impl Elementwise<1, 1> for Tanh {
    /// `tanh x = t / (t + 2)` with `t = exp 2x − 1`, which rounds to 1 before `x` reaches 20.
    #[inline(always)]
    fn at<const FMA: bool>([x]: [f64; 1]) -> [f64; 1] {
        let (k, r) = reduce::<FMA>(2.0 * at_most(x.abs(), 20.0), 1023.0);
        let scale = f64::from_bits(k << 52);
        let t = mul_add::<FMA>(exp_minus_one::<FMA>(r), scale, scale - 1.0);
        [(t / (t + 2.0)).copysign(x)]
    }
}

/// Splits `x` into `k·ln 2 + r`. Returns a word whose low bits are `k + bias`, and `r`.
#[inline(always)]
fn reduce<const FMA: bool>(x: f64, bias: f64) -> (u64, f64) {
    let rounded = mul_add::<FMA>(x, LOG2_E, ROUNDER + bias);
    let k = rounded - (ROUNDER + bias);
    (rounded.to_bits(), mul_add::<FMA>(k, -LN_2_LOW, mul_add::<FMA>(k, -LN_2_HIGH, x)))
}

#[inline(always)]
fn exp_minus_one<const FMA: bool>(r: f64) -> f64 {
    mul_add::<FMA>(r * r, polynomial::<FMA, _>(r, &EXP), r)
}
