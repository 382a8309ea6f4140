//! The spectra that serially correlated noise may have.

use super::variances::Shape;

/// The most steps in a ladder of rates, which otherwise double.
const MOST_STEPS: f64 = 8.0;
/// A rate of this or more is as good as white.
const FASTEST: f64 = 2.8;
/// No knee lies below this many half cycles over the record, or on few rows below this rate. The
/// residuals could not tell it from a random walk, and would understate that walk's errors.
const SLOWEST_KNEE: (f64, f64) = (6.0, 0.25);

/// The shapes at `rates` in radians a row, where `slowest` is that of half a cycle over the record.
/// Each is white noise plus a red part, which is flat below a knee and falls as a power above it.
/// Their mark is 1 if they wander.
pub(super) fn spectra(rates: &[f64], slowest: f64) -> Vec<Shape> {
    // In this measure of the rate, an autoregression and a random walk are exact.
    let rates = Vec::from_iter(rates.iter().map(|rate| 2.0 * (0.5 * rate).sin()));
    let ladder = |from: f64, fineness: f64| {
        let steps = ((FASTEST / from).log2().clamp(1.0, MOST_STEPS) * fineness).round();
        let rung = move |step: usize| from * (FASTEST / from).powf(step as f64 / steps);
        Vec::from_iter((0..=steps as usize).map(rung))
    };
    let knee = (SLOWEST_KNEE.0 * slowest).min(SLOWEST_KNEE.1);
    let (knees, crossings) = (ladder(knee, 1.0), ladder(3.0 * slowest, 1.0));
    let mut shapes = vec![Shape::flat(0.02, &rates)];
    // The weights were set so that autoregressions, random walks and 1/f all get honest intervals.
    // A family shares its weight among its (knee, power, rate at which white noise takes over).
    let mut family = |weight: f64, members: Vec<(f64, f64, Option<f64>)>| {
        let prior = weight / members.len() as f64;
        shapes.extend(members.into_iter().map(|(knee, power, crossing)| {
            let red = |rate: f64| match knee * knee + rate * rate {
                square if power == 2.0 => square.recip(),
                square => square.powf(-0.5 * power),
            };
            let (white, wanders) = (crossing.map_or(0.0, red), knee == 0.0);
            Shape::new(prior, f64::from(wanders), &rates, |rate| white + red(rate))
        }));
    };
    let with_white = |knee: f64, power: f64| {
        crossings.iter().filter(move |&&at| at > 1.5 * knee).map(move |&at| (knee, power, Some(at)))
    };
    family(0.6, ladder(knee, 2.0).into_iter().map(|knee| (knee, 2.0, None)).collect());
    family(0.02, knees.iter().flat_map(|&knee| with_white(knee, 2.0)).collect());
    family(0.15, vec![(0.0, 2.0, None)]);
    family(0.025, vec![(0.0, 1.0, None)]);
    family(0.01, [0.7, 1.4].map(|power| (0.0, power, None)).into());
    family(0.015, with_white(0.0, 2.0).collect());
    family(0.005, with_white(0.0, 1.0).collect());
    // Smooth noise. Nothing is taken to wander faster than a random walk, so its knee is in sight.
    family(0.07, crossings.iter().map(|&knee| (knee, 4.0, None)).collect());
    // Neighbours that are unlike, as after taking differences.
    for knee in [0.3, 0.7, 1.4] {
        shapes
            .push(Shape::new(0.01, 0.0, &rates, |rate| (knee * knee + 4.0 - rate * rate).recip()));
        shapes.push(Shape::new(0.007, 0.0, &rates, |rate| knee * knee + rate * rate));
    }
    shapes
}
