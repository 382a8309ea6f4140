//! Fits that predict the same are reported the same.

use std::f64::consts::{PI, TAU};

use search::Parameter;

use crate::{assert_near, bounded, model, noisy, steps, value};

#[test]
fn every_seed_reports_the_same_parameters() {
    let x = steps(0.0, 0.05, 240);
    let peaks = |x: f64| {
        2.0 * (-((x - 8.0) / 0.7).powi(2)).exp() + 3.0 * (-((x - 3.0) / 0.5).powi(2)).exp()
    };
    let waves = |x: f64| (9.0 * x - 2.0).sin() - 2.0 * (2.0 * x + 1.0).sin();
    type Curve = fn(f64) -> f64;
    let cases: [(&str, Curve, &[f64]); 5] = [
        ("a*exp(-((x - m)/s)^2) + b*exp(-((x - n)/t)^2)", peaks, &[3.0, 3.0, 0.5, 2.0, 8.0, 0.7]),
        ("sines(x, 2)", waves, &[2.0, 2.0 / TAU, 1.0 - PI, 1.0, 9.0 / TAU, -2.0]),
        (
            "a*exp(-k*x)*cos(w*x + p)",
            |x| -(-0.2 * x).exp() * (5.0 * x).sin(),
            &[1.0, 0.2, 5.0, PI / 2.0],
        ),
        (
            "a*exp(-k*x) + b*exp(-l*x)",
            |x| (-3.0 * x).exp() + 2.0 * (-0.2 * x).exp(),
            &[2.0, 0.2, 1.0, 3.0],
        ),
        ("a*tanh((x - m)/s)", |x| ((5.0 - x) / 2.0).tanh(), &[-1.0, 5.0, 2.0]),
    ];
    for (text, curve, expected) in cases {
        let model = model(text, &x, &noisy(&x, 1e-4, 0, curve));
        for seed in 0..6 {
            let found = model.search().seed(seed).run().unwrap().values();
            assert!(
                found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-2),
                "{text}, seed {seed}: {found:?}"
            );
        }
    }
}

#[test]
fn the_alias_below_nyquist_is_returned_unless_bounds_say_otherwise() {
    // Rounded decimal years look uneven, but are monthly.
    let x = Vec::from_iter(
        (0..600).map(|month| ((1950.0 + (f64::from(month) + 0.5) / 12.0) * 1e3).round() / 1e3),
    );
    let y = noisy(&x, 0.2, 1, |x| (TAU * 13.4 * x).sin());
    let found = |lo: f64, hi: f64| {
        value(
            &bounded("sines(x, 1)", &x, &y, [Parameter::new("freq1", lo..=hi)])
                .search()
                .run()
                .unwrap(),
            "freq1",
        )
    };
    assert_near(found(f64::NEG_INFINITY, f64::INFINITY), 1.4, 1e-3);
    assert_near(found(0.0, 100.0), 1.4, 1e-3);
    assert_near(found(0.5, 40.0), 1.4, 1e-3);
    assert_near(found(12.0, 15.0), 13.4, 1e-3);
}

#[test]
fn terms_keep_the_order_of_their_starts() {
    let x = steps(0.0, 0.1, 80);
    let y = noisy(&x, 1e-4, 0, |x| (-3.0 * x).exp() + 2.0 * (-0.2 * x).exp());
    let starts = [Parameter::free("k").start(5.0), Parameter::free("l").start(0.1)];
    let fit = bounded("a*exp(-k*x) + b*exp(-l*x)", &x, &y, starts).search().run().unwrap();
    assert_near(value(&fit, "k"), 3.0, 0.01);
}

#[test]
fn a_start_chooses_among_aliases() {
    let x = steps(0.0, 24.0, 700);
    let y = noisy(&x, 0.1, 0, |x| (TAU * x / 12.4206).sin());
    let fit = bounded("a*sin(2*pi*x/period + p)", &x, &y, [Parameter::free("period").start(12.42)])
        .search()
        .run()
        .unwrap();
    assert_near(value(&fit, "period"), 12.4206, 1e-4);
}

#[test]
fn a_wave_of_two_rows_keeps_a_sane_amplitude() {
    let x = Vec::from_iter(
        (0..240).map(|month| ((1990.0 + (f64::from(month) + 0.5) / 12.0) * 1e4).round() / 1e4),
    );
    let y = noisy(&x, 0.1, 0, |x| (TAU * x).sin() + 0.3 * (6.0 * TAU * x).sin());
    let fit = model("c + waves(x, 1, 1/2, 1/3, 1/4, 1/5, 1/6)", &x, &y).search().run().unwrap();
    assert_near(value(&fit, "amp6"), 0.3, 0.03);
    assert_eq!(fit.warnings, [search::Warning::Undetermined(vec!["phase6".into()])]);
    assert!(fit.parameter("amp2").unwrap().stderr.unwrap() < 0.02);
}

#[test]
fn an_amplitude_is_positive_with_a_time_of_origin_too() {
    let x = steps(0.0, 0.1, 200);
    let model = model("a*sin(2*pi*(x - t0)/period)", &x, &noisy(&x, 0.1, 0, |x| (3.0 * x).cos()));
    assert!((0..8).all(|seed| value(&model.search().seed(seed).run().unwrap(), "a") > 0.0));
}
