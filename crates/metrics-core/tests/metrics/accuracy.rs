//! Every metric against exact arithmetic, on inputs that break the textbook formulas.

use metrics_core::{Accumulator, Error, Float, Metric, MetricSet, Pairs, Scores, Undefined};

use crate::exact::{Truth, truths};
use crate::{every_way, narrowed, noise, pairs, target};

const LENGTHS: [usize; 5] = [3, 15, 37, 300, 4_500];

/// Makes a value from a row number and noise.
type Shape = (&'static str, fn(usize, f64) -> f64);

const PLAIN: Shape = ("plain", |_, noise| noise + 0.5);

/// Shapes that fit in `f32`.
const MODERATE: &[Shape] = &[
    PLAIN,
    ("offset", |_, noise| noise + 1e5),
    ("trend", |row, noise| row as f64 + noise),
    ("decay", |row, noise| (-(row as f64)).exp() * (2.0 + noise)),
    ("outliers", |row, noise| if [0, 7, 18, 150, 1024, 2048].contains(&row) { 1e9 } else { noise }),
    ("step", |row, noise| if row < 2048 { noise } else { 1e6 + noise }),
    ("one f32 ulp", |row, _| 1.0 + f64::from(f32::EPSILON) * f64::from(row % 7 == 1)),
    ("constant", |_, _| 0.7),
    ("zero", |_, _| 0.0),
    ("1e30", |_, noise| (noise + 0.5) * 1e30),
    ("1e15", |_, noise| (noise + 0.5) * 1e15),
    ("1e-30", |_, noise| (noise + 0.5) * 1e-30),
];

const EXTREME: &[Shape] = &[
    ("epoch", |_, noise| noise + 4e12),
    ("one ulp", |row, _| 1e9f64.next_up().min(1e9 + f64::from(row % 7 == 1))),
    ("1e200", |_, noise| (noise + 0.5) * 1e200),
    ("1e-200", |_, noise| (noise + 0.5) * 1e-200),
    ("1e-160", |_, noise| (noise + 0.5) * 1e-160),
    ("largest", |_, noise| noise.abs().sqrt().copysign(noise + 0.5) * f64::MAX),
    ("subnormal", |_, noise| (noise + 0.5) * 1e-315),
    ("every size", |_, noise| 10f64.powf(250.0 * noise)),
    ("huge constant", |_, _| 0.7e200),
];

const WEIGHTS: &[Shape] = &[
    ("uneven", |_, noise| noise + 1.0),
    ("scattered zeros", |row, noise| f64::from(noise > 0.0 || row < 3)),
    ("held out", |row, _| f64::from(!(100..280).contains(&(row % 3000)))),
    ("decades", |_, noise| 10f64.powf(12.0 * noise)),
    ("small", |_, noise| (noise + 1.0) * 1e-35),
    ("large", |_, noise| (noise + 1.0) * 1e38),
];

const EXTREME_WEIGHTS: &[Shape] = &[
    ("1e300", |_, noise| (noise + 1.0) * 1e307),
    ("1e-300", |_, noise| (noise + 1.0) * 1e-300),
    ("every size", |row, noise| if row < 3 { 1e100 } else { 10f64.powf(100.0 * noise) }),
];

fn series((_, shape): Shape, seed: u64, len: usize) -> Vec<f64> {
    noise(seed, len).into_iter().enumerate().map(|(row, noise)| shape(row, noise)).collect()
}

fn accumulated<T: Float>(x: &[T], y: &[T], weights: Option<&[T]>) -> Result<Scores, Error> {
    let mut halves =
        [Accumulator::new(MetricSet::ONE_PASS)?, Accumulator::new(MetricSet::ONE_PASS)?];
    let chunk = x.len() / 9 + 1;
    for start in (0..x.len()).step_by(chunk) {
        let rows = start..x.len().min(start + chunk);
        let chunk = pairs(&x[rows.clone()], &y[rows.clone()], weights.map(|w| &w[rows]));
        halves[2 * start / x.len()].add(chunk)?;
    }
    let [mut first, second] = halves;
    first.merge(&second);
    first.scores()
}

/// Holds every way of scoring to the truth.
fn check<T: Float>(case: &str, x: &[T], y: &[T], weights: Option<&[T]>, tolerance: f64) {
    let wide = |values: &[T]| values.iter().map(|&value| value.into()).collect::<Vec<f64>>();
    let truths = truths(&wide(x), &wide(y), weights.map(wide).as_deref());
    let mut ways = every_way(x, y, weights, MetricSet::ALL);
    ways.push(("accumulator".into(), accumulated(x, y, weights)));
    let target = target(y, weights).unwrap();

    for (metric, truth) in truths {
        let hold = |way: &str, found: Result<f64, Error>| {
            let right = match (truth, &found) {
                (Some(Truth { value, scale }), Ok(found)) => {
                    (found - value).abs() <= tolerance * scale + 5e-324
                }
                (None, Err(Error::Undefined(_))) => true,
                // A divisor too small to yield one right digit counts as zero.
                (
                    Some(Truth { value, scale }),
                    Err(Error::Undefined(Undefined::ZeroMean | Undefined::NoSharedExcursion)),
                ) => tolerance * scale > value.abs(),
                _ => false,
            };
            assert!(right, "{case}, {} rows, {way}: {metric} is {found:?}, not {truth:?}", x.len());
        };
        for (way, scores) in &ways {
            if way != "accumulator" || MetricSet::ONE_PASS.contains(metric) {
                hold(way, scores.as_ref().unwrap().get(metric).map_err(Error::from));
            }
        }
        hold("alone", pairs(x, y, weights).score(metric));
        hold("alone on a target", target.score(x, metric));
    }
}

fn check_f64(x: Shape, y: Shape, weights: Option<Shape>, len: usize) {
    let case = format!("{} against {}, weights {:?}", x.0, y.0, weights.map(|shape| shape.0));
    let weights = weights.map(|shape| series(shape, 3, len));
    check(&case, &series(x, 1, len), &series(y, 2, len), weights.as_deref(), 1e-12);
}

fn check_f32(x: Shape, y: Shape, weights: Option<Shape>, len: usize) {
    let case = format!("f32 {} against {}, weights {:?}", x.0, y.0, weights.map(|shape| shape.0));
    let series = |shape, seed| narrowed(&series(shape, seed, len));
    let weights = weights.map(|shape| series(shape, 3));
    check(&case, &series(x, 1), &series(y, 2), weights.as_deref(), 5e-6);
}

#[test]
fn hard_shapes_at_every_length() {
    for len in LENGTHS {
        for &shape in MODERATE.iter().chain(EXTREME) {
            check_f64(shape, shape, None, len);
            check_f64(shape, PLAIN, None, len);
            check_f64(PLAIN, shape, None, len);
        }
        for &shape in MODERATE {
            check_f32(shape, shape, None, len);
            check_f32(shape, PLAIN, None, len);
            check_f32(PLAIN, shape, None, len);
        }
    }
}

/// Long enough for the kernels that a target keeps for series beyond the first-level cache.
#[test]
fn shapes_that_follow_the_blocks() {
    const SHAPES: [Shape; 5] = [
        PLAIN,
        ("two values", |row, _| if row % 2 == 0 { 0.1 } else { 0.7 }),
        ("a spike at each pivot", |row, noise| if row % 1024 == 0 { -3e7 } else { noise }),
        ("constant blocks", |row, _| 1e30 * (0.1 + (row / 4096) as f64)),
        ("one value differs", |row, _| if row == 8200 { 0.3 } else { 0.1 }),
    ];
    for shape in SHAPES {
        for (x, y) in [(shape, shape), (shape, PLAIN), (PLAIN, shape)] {
            check_f64(x, y, None, 8_201);
            check_f32(x, y, None, 8_201);
        }
        check_f64(shape, shape, Some(WEIGHTS[3]), 8_201);
    }
}

#[test]
fn every_pair_of_shapes() {
    for &x in MODERATE.iter().chain(EXTREME) {
        MODERATE.iter().chain(EXTREME).for_each(|&y| check_f64(x, y, None, 37));
    }
    for &x in MODERATE {
        MODERATE.iter().for_each(|&y| check_f32(x, y, None, 37));
    }
}

#[test]
fn hard_weights() {
    for &weights in WEIGHTS.iter().chain(EXTREME_WEIGHTS) {
        for &shape in MODERATE.iter().chain(EXTREME) {
            check_f64(shape, shape, Some(weights), 37);
            check_f64(shape, PLAIN, Some(weights), 300);
        }
        MODERATE[..6].iter().for_each(|&shape| check_f64(shape, shape, Some(weights), 4_500));
    }
    for &weights in WEIGHTS {
        MODERATE.iter().for_each(|&shape| check_f32(shape, shape, Some(weights), 300));
        check_f32(PLAIN, PLAIN, Some(weights), 4_500);
    }
}

#[test]
fn nearly_perfect_models() {
    for len in LENGTHS {
        for &shape in MODERATE.iter().chain(EXTREME) {
            let y = series(shape, 1, len);
            check(shape.0, &y, &y, None, 1e-12);
            let x: Vec<f64> =
                y.iter().zip(noise(2, len)).map(|(y, e)| y * (1.0 - 1e-11 * e.abs())).collect();
            check(shape.0, &x, &y, None, 1e-12);
        }
    }
}

#[test]
fn sizes_that_no_common_scale_can_serve() {
    check("opposed", &[1e200, -1e-200, 2.0], &[1e-200, 3e200, 4.0], None, 1e-12);
    check("small errors", &[1e200, 1e-200, 3e-200], &[1e200, 2e-200, 1e-200], None, 1e-12);
}

#[test]
fn norris_matches_nist_to_eleven_digits() {
    let rows = include_str!("../../../../data/nist/Norris.csv").lines().skip(1);
    let (x, y): (Vec<f64>, Vec<f64>) = rows
        .map(|row| row.split_once(',').unwrap())
        .map(|(x, y)| (x.parse::<f64>().unwrap(), y.parse::<f64>().unwrap()))
        .unzip();
    for (way, scores) in every_way(&x, &y, None, MetricSet::ALL) {
        for (metric, certified) in [
            (Metric::Slope, 1.00211681802045),
            (Metric::Intercept, -0.262323073774029),
            (Metric::RSquared, 0.999993745883712),
        ] {
            let found = scores.as_ref().unwrap().get(metric).unwrap();
            assert!((found / certified - 1.0).abs() < 1e-11, "{way}: {metric} is {found}");
        }
    }
}

#[test]
fn one_row_at_a_time_does_not_drift() {
    let mut accumulator = Accumulator::new(Metric::Mae).unwrap();
    for _ in 0..200_000 {
        accumulator.add(Pairs::new(&[0.1], &[0.0])).unwrap();
    }
    let mae = accumulator.scores().unwrap().get(Metric::Mae).unwrap();
    assert!((mae - 0.1).abs() < 1e-15, "{mae}");
}
