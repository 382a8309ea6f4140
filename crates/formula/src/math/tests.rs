//! Every backend against the platform's math library, and against mpmath where that is hardest.

use std::f64::consts::{FRAC_PI_2, SQRT_2};

use super::*;

type Kernel = fn(Backend, &[f64], &mut [f64]);
type Reference = fn(f64) -> f64;

const UNARY: [(&str, Kernel, Reference, u64); 6] = [
    ("sin", sin, f64::sin, 2),
    ("cos", cos, f64::cos, 2),
    ("atan", atan, f64::atan, 2),
    ("exp", exp, f64::exp, 2),
    ("ln", ln, f64::ln, 2),
    ("tanh", tanh, f64::tanh, 4),
];

/// `count` numbers spread over `low..high` by the golden ratio.
fn spread(low: f64, high: f64, count: u64) -> impl Iterator<Item = f64> {
    let fraction = |i: u64| i.wrapping_mul(0x9e37_79b9_7f4a_7c15) as f64 / 2f64.powi(64);
    (1..=count).map(move |i| low + (high - low) * fraction(i))
}

fn special_values() -> Vec<f64> {
    let edges =
        [0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 1e-200, 0.5, 0.5625, 1.0, SQRT_2, 2.0, 2.5];
    let large = [3.0, 20.0, 708.4, 709.782712893384, 745.1332191019411, 746.0, 1075.0, 1e300];
    let powers = [45, 51, 52, 53, 54, 63].map(|k| 2f64.powi(k));
    (edges.into_iter().chain(large).chain(powers).chain([f64::MAX, f64::NAN]))
        .flat_map(|x| [x.next_down(), x, x.next_up()])
        .flat_map(|x| [x, -x])
        .collect()
}

fn arguments() -> Vec<f64> {
    let mut x = special_values();
    for size in [1.0, 4.0, 25.0, 760.0, 1e6, 1e10, 5e13] {
        x.extend(spread(-size, size, 1000));
    }
    x.extend(spread(-1074.0, 1024.0, 2000).map(f64::exp2));
    x.extend(spread(-53.0, 0.0, 500).map(|k| 1.0 - k.exp2()));
    // The zeros of sine and cosine are where the reduction cancels most.
    x.extend(spread(0.0, 44.0, 2000).map(|k| k.exp2().round() * FRAC_PI_2));
    x
}

fn is_within(ulps: u64, got: f64, expected: f64) -> bool {
    if !expected.is_finite() || !got.is_finite() {
        return got == expected || (got.is_nan() && expected.is_nan());
    }
    got.to_bits().abs_diff(expected.to_bits()) <= ulps
}

fn apply(kernel: Kernel, backend: Backend, x: &[f64]) -> Vec<f64> {
    let mut out = vec![-7.0; x.len()];
    kernel(backend, x, &mut out);
    out
}

fn are_identical(a: &[f64], b: &[f64]) -> bool {
    a.iter().zip(b).all(|(&a, &b)| is_within(0, a, b))
}

#[test]
fn functions_of_one_argument_match_std() {
    let x = arguments();
    for (name, kernel, reference, ulps) in UNARY {
        let expected: Vec<_> = x.iter().map(|&x| reference(x)).collect();
        for backend in Backend::available() {
            for ((x, got), &expected) in x.iter().zip(apply(kernel, backend, &x)).zip(&expected) {
                let close = is_within(ulps, got, expected);
                assert!(close, "{backend}: {name}({x:e}) = {got:e}, not {expected:e}");
            }
        }
    }
}

#[test]
fn pow_matches_std() {
    let special = special_values();
    let mut pairs: Vec<_> =
        special.iter().flat_map(|&x| special.iter().map(move |&y| (x, y))).collect();
    pairs
        .extend(spread(-9.0, 9.0, 200).flat_map(|x| (-8..8).map(move |y| (x, f64::from(y) / 2.0))));
    // Results near the ends of the range magnify the logarithm's error most.
    for x in spread(0.5, 2.0, 300).chain(spread(-1074.0, 1024.0, 100).map(f64::exp2)) {
        pairs.extend(spread(-750.0, 715.0, 20).map(|ln| (x, ln / x.ln())));
    }
    let (x, y): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let mut out = vec![0.0; x.len()];
    for backend in Backend::available() {
        pow(backend, &x, &y, &mut out);
        for (&(x, y), &got) in pairs.iter().zip(&out) {
            let expected = x.powf(y);
            assert!(
                is_within(4, got, expected),
                "{backend}: {x:e}^{y:e} = {got:e}, not {expected:e}"
            );
        }
    }
}

#[test]
fn hard_angles_match_mpmath() {
    let cases = [
        // Continued fractions of π/2 give the numbers that lie closest to its multiples.
        (45.553093477052, 1.0, -6.189806365883577e-19),
        (91.106186954104, -1.2379612731767154e-18, -1.0),
        (14461176.67027838, -1.0, -1.6985038298986004e-18),
        (475818273014.7723, -1.0, 1.5748765917220856e-16),
        (563416747700.2246, 1.0, 1.5011223641895818e-17),
        (1126833495400.4492, 3.0022447283791637e-17, -1.0),
    ];
    for backend in Backend::available() {
        for (x, sine, cosine) in cases {
            assert!(is_within(2, apply(sin, backend, &[x])[0], sine), "{backend}: sin({x:e})");
            assert!(is_within(2, apply(cos, backend, &[x])[0], cosine), "{backend}: cos({x:e})");
        }
    }
}

#[test]
fn sin_cos_gives_the_bits_of_sin_and_cos() {
    let x = arguments();
    let (mut sines, mut cosines) = (x.clone(), x.clone());
    for backend in Backend::available() {
        sin_cos(backend, &x, &mut sines, &mut cosines);
        assert!(are_identical(&sines, &apply(sin, backend, &x)), "{backend}");
        assert!(are_identical(&cosines, &apply(cos, backend, &x)), "{backend}");
    }
}

#[test]
fn results_do_not_depend_on_position_or_neighbours() {
    let mut x: Vec<_> = spread(-3.0, 9.0, 50).collect();
    (x[5], x[18], x[33]) = (1e22, f64::NAN, -1e3);
    let self_power: Kernel = |backend, x, out| pow(backend, x, x, out);
    for kernel in UNARY.map(|(_, kernel, ..)| kernel).into_iter().chain([self_power]) {
        for backend in Backend::available() {
            let whole = apply(kernel, backend, &x);
            for (start, len) in (0..9).flat_map(|start| (0..=41).map(move |len| (start, len))) {
                let part = apply(kernel, backend, &x[start..][..len]);
                assert!(are_identical(&part, &whole[start..]), "{backend}: {len} from {start}");
            }
        }
    }
}
