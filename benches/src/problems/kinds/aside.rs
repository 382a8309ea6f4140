//! Kinds that were invented apart from the search, and set aside until it had been tuned.

use std::f64::consts::{PI, TAU};

use super::{Dice, Kind, Planted, bell, even};

/// Ten kinds, each from a field that might bring it.
pub const ASIDE: [Kind; 10] = [
    ("heartbeat_star", heartbeat_star),
    ("blade_tips", blade_tips),
    ("spin_down", spin_down),
    ("etalon", etalon),
    ("ringing_mirror", ringing_mirror),
    ("reflection", reflection),
    ("shaken_beam", shaken_beam),
    ("ingrowth", ingrowth),
    ("precursor", precursor),
    ("rabi_line", rabi_line),
];

const TURN: (f64, f64) = (0.0, TAU);

/// One uniform number from each range.
fn draw<const N: usize>(dice: &mut Dice, ranges: [(f64, f64); N]) -> [f64; N] {
    ranges.map(|(low, high)| dice.uniform(low, high))
}

/// An eccentric binary's brief, lopsided pulse, on some nights of six seasons, in Julian days.
fn heartbeat_star(dice: &mut Dice) -> Planted {
    let [period, t0, e] = draw(dice, [(1.1, 1.9), (0.0, 2.0), (0.88, 0.96)]);
    let nights = dice.some_of(6 * 140, 240, |dice| dice.uniform(0.0, 0.3));
    let x = nights.iter().map(|night| 2_456_000.6 + night + 225.0 * (night / 140.0).floor());
    let formula = "M = 2*pi*(x - T)/P; y ~ c + (a + b*sin(M))/(1 - e*cos(M))";
    dice.plant(formula, x.collect(), 0.15, |x| {
        let (sin, cos) = (TAU * (x - 2_456_000.0 - t0) / period).sin_cos();
        9.0 + (1.2 * (1.0 - e) + 0.3 * sin) / (1.0 - e * cos)
    })
}

/// Two modes of a blade, seen only as it passes four close probes, so that every order aliases.
fn blade_tips(dice: &mut Dice) -> Planted {
    let [low, high, f, g] = draw(dice, [(4.0, 13.0), (17.0, 36.0), (0.08, 0.22), (0.58, 0.72)]);
    let probes = draw(dice, [(0.0, 0.005), (0.02, 0.03), (0.055, 0.07), (0.1, 0.125)]);
    let x = (0..250).flat_map(|turn| probes.map(|probe| (f64::from(turn) + probe) / 50.0));
    let [w, v] = [low.floor() + f, high.floor() + g].map(|order| TAU * 50.0 * order);
    let formula = "c + a*sin(w*x) + b*cos(w*x) + d*sin(v*x) + e*cos(v*x)";
    dice.plant(formula, x.collect(), 0.2, |x| {
        2.0 + 0.8 * (w * x).sin() - 0.6 * (w * x).cos() + 0.3 * (v * x).sin() + 0.4 * (v * x).cos()
    })
}

/// A slowing pulsar in seven sessions ever further apart, none long enough to show the slowing.
fn spin_down(dice: &mut Dice) -> Planted {
    let [f, g, p] = draw(dice, [(0.05, 0.2), (1e-9, 6e-9), TURN]);
    let sessions = [0.0, 2e3, 7e3, 2e4, 5e4, 1.1e5, 1.9e5].map(|near| {
        let first = near * dice.uniform(0.85, 1.15);
        even(first, first + 199.0, 200)
    });
    dice.plant("c + a*cos(2*pi*(f*x - g*x^2/2) + p)", sessions.concat(), 0.4, |x| {
        5.0 + (TAU * (f * x - g * x * x / 2.0) + p).cos()
    })
}

/// Narrow fringes that are periodic in `1/x`, with no free phase to absorb a wrong order.
fn etalon(dice: &mut Dice) -> Planted {
    let [gap, sharpness] = draw(dice, [(1e5, 3e5), (80.0, 300.0)]);
    let formula = "c + (a + b*x)/(1 + F*sin(2*pi*d/x)^2)";
    dice.plant(formula, even(500.0, 600.0, 8000), 0.12, |x| {
        0.2 + (0.008 * x - 3.4) / (1.0 + sharpness * (TAU * gap / x).sin().powi(2))
    })
}

/// An interferometer whose mirror rings down through several fringes: modulation with no carrier.
fn ringing_mirror(dice: &mut Dice) -> Planted {
    let [b, tau, f, q, p] = draw(dice, [(7.0, 18.0), (1.0, 3.0), (8.0, 25.0), TURN, TURN]);
    let formula = "c + a*cos(b*exp(-x/tau)*sin(2*pi*f*x + q) + p)";
    dice.plant(formula, even(0.0, 2.0, 4000), 0.25, |x| {
        1.5 + (b * (-x / tau).exp() * (TAU * f * x + q).sin() + p).cos()
    })
}

/// A Ricker wavelet and its inverted echo in a long trace, each a few rows wide and of zero mean.
fn reflection(dice: &mut Dice) -> Planted {
    let [t, delay, w] = draw(dice, [(30.0, 600.0), (20.0, 250.0), (0.04, 0.09)]);
    let formula = "u = ((x - t)/w)^2; v = ((x - t - d)/w)^2; \
                   y ~ c + a*(1 - 2*u)*exp(-u) + b*(1 - 2*v)*exp(-v)";
    let ricker = |x: f64, m: f64| (1.0 - 2.0 * ((x - m) / w).powi(2)) * bell(x, m, w);
    dice.plant(formula, even(0.0, 899.99, 90_000), 1.0, |x| {
        3.0 + 12.0 * ricker(x, t) - 8.0 * ricker(x, t + delay)
    })
}

/// An undamped beam in a logarithmic sweep: poles even in `sqrt(x)`, and one more from its mount.
fn shaken_beam(dice: &mut Dice) -> Planted {
    let [k, r] = draw(dice, [(0.4, 0.8), (40.0, 900.0)]);
    let x = even(1.0, 3.3, 400).into_iter().map(|decades| 10f64.powf(decades));
    let formula = "u = k*sqrt(x); y ~ a*u*(tan(u) - tanh(u)) + b*x^2/(r^2 - x^2)";
    dice.plant(formula, x.collect(), 0.05, |x| {
        let u = k * x.sqrt();
        0.03 * u * (u.tan() - u.tanh()) + 0.2 * x * x / (r * r - x * x)
    })
}

/// A daughter nuclide grows in and decays, in modified Julian days: both amplitudes overflow.
fn ingrowth(dice: &mut Dice) -> Planted {
    let [first, h, g] = draw(dice, [(58_000.0, 61_000.0), (0.2, 0.7), (2.5, 7.0)]);
    let x = dice.scattered(-1.5, 1.6, 120).into_iter().map(|decades| first + 10f64.powf(decades));
    dice.plant("c + a*2^(-x/g) - b*2^(-x/h)", x.collect(), 0.8, |x| {
        15.0 + 100.0 * ((first - x) / g).exp2() - 90.0 * ((first - x) / h).exp2()
    })
}

/// Strain before a rupture: a power law with a log-periodic ripple, singular just past the rows.
fn precursor(dice: &mut Dice) -> Planted {
    let [end, m, w, p] = draw(dice, [(1002.0, 1040.0), (0.3, 0.7), (9.0, 24.0), TURN]);
    let x = dice.scattered(0.0, 1000.0, 400);
    dice.plant("s = T - x; y ~ c + s^m*(a + b*cos(w*ln(s) + p))", x, 0.5, |x| {
        let s = end - x;
        50.0 - (s / 1000.0).powf(m) * (30.0 + 1.5 * (w * s.ln() + p).cos())
    })
}

/// An atomic line after a long pulse, whose fringes quicken away from an unknown centre.
fn rabi_line(dice: &mut Dice) -> Planted {
    let [m, drive, t] = draw(dice, [(9175.0, 9225.0), (4.0, 10.0), (0.5, 1.5)]);
    let formula = "R = sqrt(W^2 + (x - m)^2); y ~ c + a*(W/R*sin(pi*t*R))^2";
    dice.plant(formula, even(9150.0, 9250.0, 700), 0.06, |x| {
        let rate = drive.hypot(x - m);
        0.1 + 0.8 * (drive / rate * (PI * t * rate).sin()).powi(2)
    })
}
