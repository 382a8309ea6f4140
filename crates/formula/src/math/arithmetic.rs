//! Branch-free building blocks: polynomials, and sums and products that keep their rounding error.

// An `if` may stay a branch, and then its loop is not vectorized.
pub use std::hint::select_unpredictable as select;

const SIGN: u64 = 1 << 63;

/// Adding this rounds a number below 2⁵¹ to an integer, and leaves that in the sum's low bits.
pub const ROUNDER: f64 = (3u64 << 51) as f64;

/// `ln 2` cut to 42 bits, so that its product with any exponent is exact.
pub const LN_2_HIGH: f64 = 0.6931471805598903;
pub const LN_2_LOW: f64 = 5.497923018708371e-14;

/// `a·b + c`, rounded once or twice, whichever is faster.
#[inline(always)]
pub fn mul_add<const FMA: bool>(a: f64, b: f64, c: f64) -> f64 {
    if FMA { a.mul_add(b, c) } else { a * b + c }
}

/// `c − a·b`, accurate even where the two cancel.
#[inline(always)]
pub fn remainder<const FMA: bool>(c: f64, a: f64, b: f64) -> f64 {
    if FMA {
        (-a).mul_add(b, c)
    } else {
        let (product, error) = exact_product::<FMA>(a, b);
        (c - product) - error
    }
}

/// `a + b` and its rounding error, for `|a| ≥ |b|` or `a = 0`.
#[inline(always)]
pub fn exact_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    (sum, b - (sum - a))
}

/// `a·b` and its rounding error, by Dekker's method where there is no fused instruction.
#[inline(always)]
pub fn exact_product<const FMA: bool>(a: f64, b: f64) -> (f64, f64) {
    let product = a * b;
    if FMA {
        return (product, a.mul_add(b, -product));
    }
    let ((a_high, a_low), (b_high, b_low)) = (halves(a), halves(b));
    (product, (a_high * b_high - product) + a_high * b_low + a_low * b_high + a_low * b_low)
}

/// Two numbers of 26 bits that add up to `x`.
#[inline(always)]
fn halves(x: f64) -> (f64, f64) {
    let high = f64::from_bits(x.to_bits().wrapping_add(1 << 26) & (u64::MAX << 27));
    (high, x - high)
}

/// `Σ coefficients[i]·xⁱ`. Taking the terms in pairs halves the chain of dependent steps.
#[inline(always)]
pub fn polynomial<const FMA: bool, const N: usize>(x: f64, coefficients: &[f64; N]) -> f64 {
    let square = x * x;
    let mut sum = if N % 2 == 1 {
        coefficients[N - 1]
    } else {
        mul_add::<FMA>(coefficients[N - 1], x, coefficients[N - 2])
    };
    for pair in (0..(N - 1) / 2).rev() {
        let terms = mul_add::<FMA>(coefficients[2 * pair + 1], x, coefficients[2 * pair]);
        sum = mul_add::<FMA>(sum, square, terms);
    }
    sum
}

/// `x`, negated if the top bit of `bits` is set.
#[inline(always)]
pub fn flip_sign(x: f64, bits: u64) -> f64 {
    f64::from_bits(x.to_bits() ^ (bits & SIGN))
}

/// The lesser of the two; unlike [`f64::min`], it keeps a NaN `x`.
#[inline(always)]
pub fn at_most(x: f64, limit: f64) -> f64 {
    select(x > limit, limit, x)
}
