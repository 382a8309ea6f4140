//! The kinds that the search was designed against.

use std::f64::consts::{PI, TAU};

use super::{Dice, Kind, Planted, bell, even};

/// Ten kinds, each with a blind spot of its own.
pub const KNOWN: [Kind; 10] = [
    ("survey", survey),
    ("nightly", nightly),
    ("jittered", jittered),
    ("far_runs", far_runs),
    ("weak_peak", weak_peak),
    ("narrow_lines", narrow_lines),
    ("transit", transit),
    ("modulated", modulated),
    ("two_poles", two_poles),
    ("calendar_decay", calendar_decay),
];

fn sine(dice: &mut Dice, x: Vec<f64>, (low, high): (f64, f64), noise: f64) -> Planted {
    let (f, p) = (dice.uniform(low, high), dice.uniform(0.0, 6.0));
    dice.plant("c + a*sin(2*pi*f*x + p)", x, noise, |x| (TAU * f * x + p).sin())
}

/// A short period, seen at random times far apart.
fn survey(dice: &mut Dice) -> Planted {
    let x = dice.scattered(0.0, 3000.0, 200);
    let (period, p) = (dice.uniform(0.3, 0.7), dice.uniform(0.0, 6.0));
    dice.plant("c + a*sin(2*pi*x/P + p)", x, 0.05, |x| 15.0 + 0.4 * (TAU * x / period + p).sin())
}

/// Some nights only, at nearly the same hour.
fn nightly(dice: &mut Dice) -> Planted {
    let x = dice.some_of(700, 80, |dice| dice.normal(0.04));
    sine(dice, x, (1.1, 12.0), 0.15)
}

/// Nearly even rows, whose jitter tells a frequency from its aliases.
fn jittered(dice: &mut Dice) -> Planted {
    let x = dice.some_of(300, 200, |dice| dice.uniform(-0.08, 0.08));
    sine(dice, x, (0.6, 4.0), 0.15)
}

/// Three short runs, so that cycles must be counted across long gaps.
fn far_runs(dice: &mut Dice) -> Planted {
    let x = [0.0, 50_000.0, 130_000.0].map(|first| even(first, first + 299.0, 300)).concat();
    sine(dice, x, (0.02, 0.4), 0.1)
}

/// Plain in the whole record, and invisible in a sample of it.
fn weak_peak(dice: &mut Dice) -> Planted {
    let [a, m, w] =
        [(2.0, 3.0), (2500.0, 47_500.0), (10.0, 20.0)].map(|(low, high)| dice.uniform(low, high));
    let x = even(0.0, 49_999.0, 50_000);
    dice.plant("c + a*exp(-((x - m)/w)^2)", x, 1.0, |x| 5.0 + a * bell(x, m, w))
}

/// Four lines, each a few rows wide.
fn narrow_lines(dice: &mut Dice) -> Planted {
    let lines = [(); 4].map(|()| {
        let height = 4.0 * 10f64.powf(dice.uniform(0.0, 1.0));
        (height, dice.uniform(2500.0, 47_500.0), dice.uniform(2.0, 6.0))
    });
    let terms = (0..4).map(|i| format!(" + a{i}*exp(-((x - m{i})/w{i})^2)"));
    dice.plant(format!("c{}", String::from_iter(terms)), even(0.0, 49_999.0, 50_000), 1.0, |x| {
        1.0 + lines.iter().map(|&(a, m, w)| a * bell(x, m, w)).sum::<f64>()
    })
}

/// A narrow periodic dip, with little power at its fundamental.
fn transit(dice: &mut Dice) -> Planted {
    let period = dice.uniform(2.0, 8.0);
    let (t0, w) = (dice.uniform(0.0, period), dice.uniform(0.015, 0.03));
    dice.plant("c - d*exp(-(sin(pi*(x - t0)/P)/w)^2)", even(0.0, 90.0, 17_000), 0.001, |x| {
        1.0 - 0.002 * bell((PI * (x - t0) / period).sin(), 0.0, w)
    })
}

/// The strongest lines are sidebands, a whole number of `g` from the carrier.
fn modulated(dice: &mut Dice) -> Planted {
    let [f, b, g, q, p] = [(5.0, 15.0), (1.0, 6.0), (0.3, 1.2), (0.0, 6.0), (0.0, 6.0)]
        .map(|(low, high)| dice.uniform(low, high));
    dice.plant("a*sin(2*pi*f*x + b*sin(2*pi*g*x + q) + p)", even(0.0, 10.0, 1000), 0.2, |x| {
        (TAU * f * x + b * (TAU * g * x + q).sin() + p).sin()
    })
}

/// Poles among the rows, which a descent cannot cross.
fn two_poles(dice: &mut Dice) -> Planted {
    let [first, second, b, c] = [(1.0, 4.0), (5.0, 9.0), (-1.0, 1.0), (-0.2, 0.2)]
        .map(|(low, high)| dice.uniform(low, high));
    dice.plant("(a + b*x + c*x^2)/(1 + d*x + e*x^2)", even(0.0, 10.0, 120), 0.05, |x| {
        (1.0 + b * x + c * x * x) / ((1.0 - x / first) * (1.0 - x / second))
    })
}

/// The amplitude at x = 0 is beyond `f64`.
fn calendar_decay(dice: &mut Dice) -> Planted {
    let x = Vec::from_iter((0..48).map(|month| 2020.0 + (f64::from(month) + 0.5) / 12.0));
    let k = dice.uniform(0.5, 3.0);
    dice.plant("a*exp(-k*x) + c", x, 0.1, |x| 10.0 * (-k * (x - 2020.0)).exp() + 2.0)
}
