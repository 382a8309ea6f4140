//! Variations and mixtures of the known kinds, on which the search was also tuned.

use std::f64::consts::{PI, TAU};

use super::{Dice, Kind, Planted, bell, even};

/// Each changes the shape, the rows or the way in which the formula is written.
pub const VARIED: [Kind; 30] = [
    ("survey_of_three", survey_of_three),
    ("survey_harmonics", survey_harmonics),
    ("survey_eclipse", survey_eclipse),
    ("decades_of_nights", decades_of_nights),
    ("damped_survey", damped_survey),
    ("distant_runs", distant_runs),
    ("two_in_runs", two_in_runs),
    ("square_wave_in_runs", square_wave_in_runs),
    ("transit_in_runs", transit_in_runs),
    ("nightly_pulses", nightly_pulses),
    ("drifting_survey", drifting_survey),
    ("log_normal_line", log_normal_line),
    ("burst", burst),
    ("line_on_a_wave", line_on_a_wave),
    ("weak_lorentzians", weak_lorentzians),
    ("flare", flare),
    ("short_box", short_box),
    ("pulses", pulses),
    ("transit_on_a_wave", transit_on_a_wave),
    ("deep_modulation", deep_modulation),
    ("swelling", swelling),
    ("nested_waves", nested_waves),
    ("fast_chirp", fast_chirp),
    ("three_poles", three_poles),
    ("partial_fractions", partial_fractions),
    ("tangent", tangent),
    ("calendar_logistic", calendar_logistic),
    ("calendar_ringing", calendar_ringing),
    ("overlapping_peaks", overlapping_peaks),
    ("weak_beside_strong", weak_beside_strong),
];

fn draw<const N: usize>(dice: &mut Dice, ranges: [(f64, f64); N]) -> [f64; N] {
    ranges.map(|(low, high)| dice.uniform(low, high))
}

const TURN: (f64, f64) = (0.0, TAU);

fn survey_of_three(dice: &mut Dice) -> Planted {
    let x = dice.scattered(0.0, 2000.0, 300);
    let [f, g, h, p] = draw(dice, [(0.01, 1.0), (3.0, 10.0), (10.0, 40.0), TURN]);
    dice.plant("c + sines(x, 3)", x, 0.1, |x| {
        (TAU * f * x).sin() + 0.5 * (TAU * g * x + p).sin() + 0.15 * (TAU * h * x).cos()
    })
}

fn survey_harmonics(dice: &mut Dice) -> Planted {
    let x = dice.scattered(50_000.0, 53_000.0, 150);
    let [period, p, q] = draw(dice, [(0.2, 0.9), TURN, TURN]);
    dice.plant("c + a*sin(2*pi*x/P + p) + b*sin(4*pi*x/P + q)", x, 0.05, |x| {
        12.0 + 0.15 * (TAU * x / period + p).sin() + 0.3 * (2.0 * TAU * x / period + q).sin()
    })
}

fn survey_eclipse(dice: &mut Dice) -> Planted {
    let x = dice.scattered(0.0, 1500.0, 600);
    let [period, t0, w] = draw(dice, [(0.5, 4.0), (0.0, 4.0), (0.06, 0.15)]);
    dice.plant("c - d*exp(-(sin(pi*(x - t0)/P)/w)^2)", x, 0.05, |x| {
        1.0 - 0.4 * bell((PI * (x - t0) / period).sin(), 0.0, w)
    })
}

fn decades_of_nights(dice: &mut Dice) -> Planted {
    let x = dice.some_of(12_000, 150, |dice| dice.normal(0.05));
    let [w, p] = draw(dice, [(7.0, 30.0), TURN]);
    dice.plant("c + a*cos(w*x + p)", x, 0.1, |x| 3.0 + (w * x + p).cos())
}

fn damped_survey(dice: &mut Dice) -> Planted {
    let x = dice.scattered(0.0, 1000.0, 250);
    let [f, k, p] = draw(dice, [(5.0, 30.0), (0.001, 0.004), TURN]);
    dice.plant("c + a*exp(-k*x)*sin(2*pi*f*x + p)", x, 0.08, |x| {
        (-k * x).exp() * (TAU * f * x + p).sin()
    })
}

fn distant_runs(dice: &mut Dice) -> Planted {
    let [second, third, f, p] = draw(dice, [(2e5, 6e5), (1e6, 3e6), (0.02, 0.4), TURN]);
    let x = [0.0, second, third].map(|first| even(first, first + 399.0, 400)).concat();
    dice.plant("c + a*sin(2*pi*f*x + p)", x, 0.05, |x| (TAU * f * x + p).sin())
}

fn two_in_runs(dice: &mut Dice) -> Planted {
    let [f, g, p] = draw(dice, [(0.02, 0.2), (0.22, 0.45), TURN]);
    let firsts = [0.0, 7000.0, 19_000.0, 42_000.0];
    let x = firsts.map(|first| even(first, first + 149.0, 150)).concat();
    dice.plant("c + sines(x, 2)", x, 0.1, |x| (TAU * f * x + p).sin() + 0.6 * (TAU * g * x).sin())
}

fn square_wave_in_runs(dice: &mut Dice) -> Planted {
    let x = [60_000.0, 71_300.0, 104_700.0].map(|first| even(first, first + 249.0, 250)).concat();
    let [f, p] = draw(dice, [(0.02, 0.1), TURN]);
    dice.plant("c + a*tanh(k*sin(2*pi*f*x + p))", x, 0.1, |x| {
        (4.0 * (TAU * f * x + p).sin()).tanh()
    })
}

fn transit_in_runs(dice: &mut Dice) -> Planted {
    let x = [0.0, 380.0, 1110.0].map(|first| even(first, first + 25.0, 1200)).concat();
    let [period, t0] = draw(dice, [(2.0, 6.0), (0.0, 6.0)]);
    dice.plant("c - d*exp(-(sin(pi*(x - t0)/P)/w)^2)", x, 0.3, |x| {
        5.0 - bell((PI * (x - t0) / period).sin(), 0.0, 0.05)
    })
}

fn nightly_pulses(dice: &mut Dice) -> Planted {
    let x = dice.some_of(900, 300, |dice| dice.normal(0.06));
    let [f, p] = draw(dice, [(1.2, 6.0), TURN]);
    dice.plant("c + a*exp(k*(cos(2*pi*f*x + p) - 1))", x, 0.1, |x| {
        (8.0 * ((TAU * f * x + p).cos() - 1.0)).exp()
    })
}

fn drifting_survey(dice: &mut Dice) -> Planted {
    let x = dice.scattered(0.0, 2000.0, 300);
    let [f, k, p] = draw(dice, [(3.0, 12.0), (2e-7, 2e-6), TURN]);
    dice.plant("c + a*sin(2*pi*(f*x + k*x^2) + p)", x, 0.2, |x| {
        (TAU * (f * x + k * x * x) + p).sin()
    })
}

fn log_normal_line(dice: &mut Dice) -> Planted {
    let [m, s] = draw(dice, [(150.0, 950.0), (2e-4, 6e-4)]);
    dice.plant("c + a*exp(-(ln(x/m)/s)^2)", even(100.0, 1000.0, 30_000), 1.0, |x| {
        4.0 * bell((x / m).ln(), 0.0, s)
    })
}

fn burst(dice: &mut Dice) -> Planted {
    let [m, w, f, p] = draw(dice, [(3000.0, 57_000.0), (40.0, 120.0), (0.05, 0.4), TURN]);
    let formula = "c + a*exp(-((x - m)/w)^2)*sin(2*pi*f*x + p)";
    dice.plant(formula, even(0.0, 59_999.0, 60_000), 1.0, |x| {
        2.0 * bell(x, m, w) * (TAU * f * x + p).sin()
    })
}

fn line_on_a_wave(dice: &mut Dice) -> Planted {
    let [m, w, f] = draw(dice, [(5.0, 95.0), (0.01, 0.03), (0.1, 3.0)]);
    let formula = "c + s*x + b*sin(2*pi*f*x + p) - a*exp(-0.5*((x - m)/w)^2)";
    dice.plant(formula, even(0.0, 100.0, 40_000), 1.0, |x| {
        0.3 * x + 8.0 * (TAU * f * x).sin() - 3.0 * bell(x, m, w * 2f64.sqrt())
    })
}

fn weak_lorentzians(dice: &mut Dice) -> Planted {
    let [m, n, v, w] = draw(dice, [(410.0, 550.0), (550.0, 690.0), (0.02, 0.06), (0.02, 0.06)]);
    let formula = "b*exp(-x/L) + a1/(1 + ((x - m1)/w1)^2) + a2/(1 + ((x - m2)/w2)^2)";
    let line = |x: f64, m: f64, w: f64| 1.0 / (1.0 + ((x - m) / w).powi(2));
    dice.plant(formula, even(400.0, 700.0, 30_000), 1.0, |x| {
        900.0 * (-x / 200.0).exp() + 5.0 * line(x, m, v) + 7.0 * line(x, n, w)
    })
}

fn flare(dice: &mut Dice) -> Planted {
    let [m, k] = draw(dice, [(2000.0, 38_000.0), (0.02, 0.1)]);
    let formula = "c + a*exp(-k*abs(x - m))/(1 + exp(-(x - m)))";
    dice.plant(formula, even(0.0, 39_999.0, 40_000), 1.0, |x| {
        2.0 + 6.0 * (-k * (x - m).abs()).exp() / (1.0 + (m - x).exp())
    })
}

fn short_box(dice: &mut Dice) -> Planted {
    let [m, w] = draw(dice, [(200.0, 4800.0), (20.0, 40.0)]);
    let formula = "c + a*(tanh((x - m)/s) - tanh((x - n)/s))";
    dice.plant(formula, even(0.0, 4999.0, 5000), 1.0, |x| {
        1.5 * (((x - m) / 5.0).tanh() - ((x - m - w) / 5.0).tanh())
    })
}

fn pulses(dice: &mut Dice) -> Planted {
    let [f, k, p] = draw(dice, [(0.5, 4.0), (100.0, 600.0), TURN]);
    dice.plant("c + a*exp(k*(sin(2*pi*f*x + p) - 1))", even(0.0, 40.0, 8000), 0.6, |x| {
        (k * ((TAU * f * x + p).sin() - 1.0)).exp()
    })
}

fn transit_on_a_wave(dice: &mut Dice) -> Planted {
    let [period, t0, f] = draw(dice, [(1.5, 6.0), (0.0, 6.0), (0.05, 0.5)]);
    let formula = "c + a*sin(2*pi*f*x + p) - d/(1 + (sin(pi*(x - t0)/P)/w)^4)";
    dice.plant(formula, even(0.0, 60.0, 6000), 0.4, |x| {
        3.0 * (TAU * f * x).sin() - 1.0 / (1.0 + ((PI * (x - t0) / period).sin() / 0.03).powi(4))
    })
}

fn deep_modulation(dice: &mut Dice) -> Planted {
    let [w, b, v, q] = draw(dice, [(1.0, 2.0), (5.0, 12.0), (0.02, 0.06), TURN]);
    dice.plant("c + a*cos(w*x + p + b*cos(v*x + q))", even(0.0, 1999.0, 2000), 0.5, |x| {
        4.0 + (w * x + b * (v * x + q).cos()).cos()
    })
}

fn swelling(dice: &mut Dice) -> Planted {
    let x = dice.scattered(0.0, 500.0, 400);
    let [f, g, q] = draw(dice, [(9.0, 20.0), (0.01, 0.2), TURN]);
    dice.plant("a*(1 + m*sin(2*pi*g*x + q))*sin(2*pi*f*x + p)", x, 0.2, |x| {
        (1.0 + 0.6 * (TAU * g * x + q).sin()) * (TAU * f * x).sin()
    })
}

fn nested_waves(dice: &mut Dice) -> Planted {
    let waves =
        [13.1, 29.7, 47.3, 71.9, 113.0].map(|period| (period, draw(dice, [(1.5, 5.0), TURN])));
    let formula = "c + a*sin(waves(x, 13.1, 29.7, 47.3, 71.9, 113) + p)";
    dice.plant(formula, even(0.0, 400.0, 1200), 0.1, |x| {
        let angles =
            waves.iter().map(|(period, [depth, phase])| depth * (TAU * x / period + phase).sin());
        angles.sum::<f64>().sin()
    })
}

fn fast_chirp(dice: &mut Dice) -> Planted {
    let [f, k, p] = draw(dice, [(2.0, 10.0), (0.5, 3.0), TURN]);
    dice.plant("a*sin(2*pi*(f*x + k*x^2) + p)", even(0.0, 10.0, 2000), 0.7, |x| {
        (TAU * (f * x + k * x * x) + p).sin()
    })
}

fn three_poles(dice: &mut Dice) -> Planted {
    let [u, v, w, b] = draw(dice, [(-2.5, -0.5), (0.5, 2.0), (2.5, 4.5), (-2.0, 2.0)]);
    let formula = "(a + b*x + c*x^2)/(x^3 + d*x^2 + e*x + f)";
    dice.plant(formula, even(-3.0, 5.0, 200), 0.1, |x| {
        (3.0 + b * x + x * x) / ((x - u) * (x - v) * (x - w))
    })
}

fn partial_fractions(dice: &mut Dice) -> Planted {
    let x = dice.scattered(0.0, 10.0, 150);
    let [u, v, w] = draw(dice, [(0.5, 3.0), (3.5, 6.0), (6.5, 9.5)]);
    dice.plant("c + a1/(x - p1) + a2/(x - p2) + a3/(x - p3)", x, 0.1, |x| {
        1.0 + 1.0 / (x - u) - 0.3 / (x - v) + 0.1 / (x - w)
    })
}

fn tangent(dice: &mut Dice) -> Planted {
    let [w, p] = draw(dice, [(0.6, 2.5), (0.0, PI)]);
    dice.plant("c + a*tan(w*x + p)", even(0.0, 10.0, 200), 0.1, |x| 1.0 + 0.5 * (w * x + p).tan())
}

fn calendar_logistic(dice: &mut Dice) -> Planted {
    let [k, m] = draw(dice, [(0.4, 1.2), (2005.0, 2015.0)]);
    dice.plant("L/(1 + b*exp(-k*x))", even(1995.0, 2024.0, 30), 1.5, |x| {
        90.0 / (1.0 + (-k * (x - m)).exp())
    })
}

fn calendar_ringing(dice: &mut Dice) -> Planted {
    let [tau, period] = draw(dice, [(8.0, 30.0), (3.0, 12.0)]);
    let formula = "t = x/60; y ~ c + a*exp(-t/tau)*sin(2*pi*t/P + p)";
    dice.plant(formula, even(1.7e9, 1.7e9 + 3600.0, 361), 0.1, |x| {
        let t = (x - 1.7e9) / 60.0;
        20.0 + 3.0 * (-t / tau).exp() * (TAU * t / period).sin()
    })
}

fn overlapping_peaks(dice: &mut Dice) -> Planted {
    let peaks = [3.0, 4.2, 5.4, 6.6]
        .map(|near| draw(dice, [(0.3, 2.0), (near - 0.4, near + 0.4), (0.3, 0.9)]));
    let terms = (0..4).map(|i| format!(" + a{i}*exp(-((x - m{i})/w{i})^2)"));
    dice.plant(format!("c{}", String::from_iter(terms)), even(0.0, 10.0, 300), 0.02, |x| {
        peaks.iter().map(|&[a, m, w]| a * bell(x, m, w)).sum()
    })
}

fn weak_beside_strong(dice: &mut Dice) -> Planted {
    let [m, n, k] = draw(dice, [(20.0, 80.0), (5.0, 95.0), (0.02, 0.2)]);
    let formula = "a*exp(-k*x) + b*exp(-((x - m)/v)^2) + d*exp(-((x - n)/w)^2)";
    dice.plant(formula, even(0.0, 100.0, 1500), 0.1, |x| {
        20.0 * (-k * x).exp() + 10.0 * bell(x, m, 8.0) + 0.35 * bell(x, n, 0.25)
    })
}
