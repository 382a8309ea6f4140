//! The planted curves, in the units of their fields.

use std::f64::consts::TAU;

use stagefit_benches::problems::planted::Curve;

pub fn dose_response() -> Curve {
    let formula = ("bottom + (top - bottom)/(1 + (x/ic50)^hill)", 4);
    Curve::new("dose response", formula, [1e-9, 2e-6], |x| {
        120.0 + 8300.0 / (1.0 + (x / 3.1e-7).powf(1.8))
    })
}

/// A curve that rises from a fifth of `top` towards it.
pub fn recovery(top: f64) -> Curve {
    Curve::new("recovery", ("c - a*exp(-x/tau)", 3), [0.0, 60.0], move |x| {
        top * (1.0 - 0.8 * (-x / 14.0).exp())
    })
}

pub fn formulas() -> Vec<Curve> {
    let discharge = ("a*(x - h0)^b", 3);
    let planck = ("a/(x^5*(exp(b/x) - 1))", 2);
    let resonance = ("c + a/((x - f0)^2 + g^2)", 4);
    let drug = ("a*(exp(-ke*x) - exp(-ka*x))", 3);
    let adoption = ("k/(1 + exp(-r*(x - mid)))", 3);
    let chirp = ("a*sin(w*x + r*x^2 + p)", 4);
    let seasons = ("c + b*x + waves(x, 86400, 43200)", 6);
    vec![
        Curve::new("survival", ("exp(-k*x)", 1), [0.0, 4e4], |x| (-7e-5 * x).exp()),
        Curve::new("line", ("a + b*x", 2), [1990.0, 2030.0], |x| 1.9 * x - 3430.0),
        Curve::new("black body", planck, [3e-7, 3e-6], |x| {
            1.2e-16 / (x.powi(5) * (2.5e-6 / x).exp_m1())
        }),
        Curve::new("rating curve", discharge, [1.0, 6.0], |x| 14.0 * (x - 0.62).powf(1.7)),
        Curve::new("oral dose", drug, [0.0, 24.0], |x| {
            38.0 * ((-0.17 * x).exp() - (-0.9 * x).exp())
        }),
        Curve::new("adoption", adoption, [1.6e9, 1.7e9], |x| {
            4e6 / (1.0 + (-9e-8 * (x - 1.655e9)).exp())
        }),
        Curve::new("stretched decay", ("a*exp(-(x/tau)^beta)", 3), [0.1, 900.0], |x| {
            0.83 * (-(x / 140.0).powf(0.6)).exp()
        }),
        Curve::new("breakpoint", ("c + s*max(x - knee, 0)", 3), [-5.0, 35.0], |x| {
            410.0 + 23.0 * (x - 18.3).max(0.0)
        }),
        dose_response(),
        Curve::new("resonance", resonance, [5.1e9, 5.2e9], |x| {
            0.9 - 4e13 / ((x - 5.143e9).powi(2) + 6.4e13)
        }),
        Curve::new("chirp", chirp, [0.0, 2.0], |x| 3.0 * (9.0 * x + 6.0 * x * x + 0.4).sin()),
        Curve::ringdown(),
        Curve::new("daily load", seasons, [0.0, 1e6], |x| {
            let day = TAU * x / 86400.0;
            50.0 + 4e-6 * x + 9.0 * (day + 1.0).sin() + 4.0 * (2.0 * day).cos()
        }),
    ]
}

pub fn families() -> Vec<Curve> {
    let sines = [1, 5, 16, 66].map(Curve::sines);
    let peaks = [1, 5, 16, 66].map(peaks);
    let harmonics = [2, 24, 99].map(Curve::harmonics);
    let networks = [2, 16, 66].map(network);
    sines.into_iter().chain(peaks).chain(harmonics).chain(networks).collect()
}

/// A spectrum of Gaussian lines, some of which overlap.
fn peaks(count: usize) -> Curve {
    let term = |k| format!(" + h{k}*exp(-((x - m{k})/s{k})^2)");
    let formula = (format!("c{}", String::from_iter((0..count).map(term))), 1 + 3 * count);
    Curve::new(format!("{count} peaks"), formula, [400.0, 400.0 + 30.0 * count as f64], move |x| {
        let peak = |k: f64| {
            let z = (x - 415.0 - 30.0 * k - 7.0 * (2.3 * k).sin()) / (5.0 + 2.0 * k.cos());
            (900.0 + 500.0 * (1.7 * k).sin()) * (-z * z).exp()
        };
        40.0 + (0..count).map(|k| peak(k as f64)).sum::<f64>()
    })
}

/// A network with one input, on a staircase that it can match exactly.
fn network(units: usize) -> Curve {
    let formula = (format!("d + net({units}, x)"), 1 + 3 * units);
    Curve::new(format!("{units} tanh units"), formula, [0.0, units as f64], move |x| {
        let step = |k: f64| (2.1 * k + 0.8).sin() * (3.0 * (x - k - 0.5)).tanh();
        (0..units).map(|k| step(k as f64)).sum()
    })
}
