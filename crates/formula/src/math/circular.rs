//! Sine, cosine and arctangent.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4};

use super::arithmetic::{ROUNDER, flip_sign, mul_add, polynomial, remainder, select};
use super::map::Elementwise;

/// π/2 as a sum of three numbers, good to 160 bits.
const QUARTER_TURN: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];

/// Up to here, about 3.5e13, the reduced angle stays below 0.79 and keeps all its bits.
const LARGEST_ANGLE: f64 = (1u64 << 45) as f64;

/// `(sin r / r − 1) / z`, with `z = r²`, for `|r| ≤ 0.79`.
const SIN: [f64; 6] = [
    -0.16666666666666666,
    0.008333333333330806,
    -0.00019841269836543094,
    2.755731599143529e-06,
    -2.505110882200661e-08,
    1.5916480269048027e-10,
];

/// `(cos r − 1 + z/2) / z²`, with `z = r²`, for `|r| ≤ 0.79`.
const COS: [f64; 6] = [
    0.041666666666666664,
    -0.0013888888888887309,
    2.480158729863089e-05,
    -2.755731720221659e-07,
    2.0876131865438917e-09,
    -1.1381600803648663e-11,
];

/// `(atan t / t − 1) / z`, with `z = t²`, for `|t| ≤ 9/16`.
const ATAN: [f64; 13] = [
    -0.33333333333333326,
    0.19999999999993817,
    -0.14285714284615242,
    0.11111111034072228,
    -0.09090906273588693,
    0.07692246065252599,
    -0.06665795596844232,
    0.05874025305356162,
    -0.05207896427682571,
    0.045043905496844006,
    -0.0350486535049751,
    0.02076283451072333,
    -0.006597304083414734,
];

pub struct SinCos;

impl Elementwise<1, 2> for SinCos {
    #[inline(always)]
    fn at<const FMA: bool>([x]: [f64; 1]) -> [f64; 2] {
        let rounded = mul_add::<FMA>(x.abs(), FRAC_2_PI, ROUNDER);
        let quarters = rounded - ROUNDER;
        let r = remainder::<FMA>(x.abs(), quarters, QUARTER_TURN[0]);
        let r = remainder::<FMA>(r, quarters, QUARTER_TURN[1]);
        let r = mul_add::<FMA>(quarters, -QUARTER_TURN[2], r);

        let z = r * r;
        let sin = mul_add::<FMA>(r * z, polynomial::<FMA, _>(z, &SIN), r);
        let cos = mul_add::<FMA>(z, mul_add::<FMA>(z, polynomial::<FMA, _>(z, &COS), -0.5), 1.0);

        // Each quarter turn takes (sin, cos) to (cos, −sin).
        let (odd, half_turn) = (rounded.to_bits() << 63, rounded.to_bits() << 62);
        let (sin, cos) = (select(odd == 0, sin, cos), select(odd == 0, cos, sin));
        [flip_sign(sin, half_turn ^ x.to_bits()), flip_sign(cos, half_turn ^ odd)]
    }

    #[inline(always)]
    fn is_beyond([x]: [f64; 1]) -> bool {
        is_huge(x)
    }
}

pub struct Sin;

impl Elementwise<1, 1> for Sin {
    #[inline(always)]
    fn at<const FMA: bool>(x: [f64; 1]) -> [f64; 1] {
        [SinCos::at::<FMA>(x)[0]]
    }

    #[inline(always)]
    fn is_beyond([x]: [f64; 1]) -> bool {
        is_huge(x)
    }
}

pub struct Cos;

impl Elementwise<1, 1> for Cos {
    #[inline(always)]
    fn at<const FMA: bool>(x: [f64; 1]) -> [f64; 1] {
        [SinCos::at::<FMA>(x)[1]]
    }

    #[inline(always)]
    fn is_beyond([x]: [f64; 1]) -> bool {
        is_huge(x)
    }
}

/// Infinities are not huge: the reduction already makes them NaN.
#[inline(always)]
fn is_huge(x: f64) -> bool {
    (x.abs() > LARGEST_ANGLE) & (x.abs() < f64::INFINITY)
}

/// Replaces the results for angles that are too large to reduce with three parts of π.
#[cold]
pub fn redo_huge(x: &[f64], out: &mut [f64], function: fn(f64) -> f64) {
    for (&x, out) in x.iter().zip(out).filter(|(x, _)| is_huge(**x)) {
        *out = function(x);
    }
}

pub struct Atan;

impl Elementwise<1, 1> for Atan {
    /// Measures the angle from the nearest of 0, π/4 and π/2.
    #[inline(always)]
    fn at<const FMA: bool>([x]: [f64; 1]) -> [f64; 1] {
        let a = x.abs();
        let (shallow, steep) = (a <= 9.0 / 16.0, a > 2.5);
        let rise = select(shallow, a, select(steep, -1.0, a - 1.0));
        let run = select(shallow, 1.0, select(steep, a, a + 1.0));
        let base = select(shallow, 0.0, select(steep, FRAC_PI_2, FRAC_PI_4));
        let t = rise / run;
        let z = t * t;
        [(base + mul_add::<FMA>(t * z, polynomial::<FMA, _>(z, &ATAN), t)).copysign(x)]
    }
}
