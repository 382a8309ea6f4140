//! Standard errors, warnings and the guards against overfitting.

use formula::Formula;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use search::{Error, Metric, Parameter, Stop, Warning};

use crate::{assert_near, bounded, fit, model, noisy, steps, value};

/// First-order autoregressive noise of unit variance.
fn red_noise(rows: u32, correlation: f64, seed: u64) -> Vec<f64> {
    let mut noise = noisy(&steps(0.0, 0.0, rows), 1.0, seed, |_| 0.0);
    for row in 1..noise.len() {
        noise[row] =
            correlation * noise[row - 1] + (1.0 - correlation * correlation).sqrt() * noise[row];
    }
    noise
}

/// The shares of 95% intervals that hold the truth: by `stderr`, and by `stderr_independent`.
fn coverage(rows: u32, correlation: f64, missing: f64) -> [f64; 2] {
    let (x, truth, trials) = (steps(0.0, 1.0, rows), [2.0, 0.01, 5.0, 0.7], 400);
    let mut held = [0.0; 2];
    for seed in 0..trials {
        let curve = |x: f64| {
            truth[0] + truth[1] * x + truth[2] * (std::f64::consts::TAU * x / 50.0 + truth[3]).sin()
        };
        let mut y = Vec::from_iter(
            x.iter().zip(red_noise(rows, correlation, seed)).map(|(&x, noise)| curve(x) + noise),
        );
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(!seed);
        y.iter_mut().filter(|_| rng.random_bool(missing)).for_each(|y| *y = f64::NAN);
        for (estimate, truth) in fit("c + b*x + waves(x, 50)", &x, &y).parameters.iter().zip(truth)
        {
            for (held, stderr) in
                held.iter_mut().zip([estimate.stderr, estimate.stderr_independent])
            {
                *held +=
                    f64::from(u8::from((estimate.value - truth).abs() <= 1.96 * stderr.unwrap()));
            }
        }
    }
    println!(
        "{rows} rows, correlation {correlation}, {missing} missing: {:?}",
        held.map(|held| held / (4 * trials) as f64)
    );
    held.map(|held| held / (4 * trials) as f64)
}

#[test]
fn standard_errors_cover_the_truth_under_serial_correlation() {
    for (rows, correlation, missing) in
        [(150, 0.0, 0.0), (150, 0.7, 0.0), (600, 0.5, 0.0), (600, 0.9, 0.0), (600, 0.9, 0.4)]
    {
        let [allowing, classical] = coverage(rows, correlation, missing);
        assert!(
            (0.90..0.975).contains(&allowing),
            "{rows} rows, correlation {correlation}: {allowing}"
        );
        assert!(correlation < 0.5 || classical < 0.8, "{classical}");
    }
}

#[test]
fn a_straight_line_has_the_textbook_statistics() {
    // Sxx = 10, slope = 0.8, and the residuals' sum of squares is 3.6.
    let fit = fit("a + b*x", &[1.0, 2.0, 3.0, 4.0, 5.0], &[1.0, 3.0, 2.0, 5.0, 4.0]);
    let statistics = fit.statistics.as_ref().unwrap();
    assert_near(fit.parameters[1].stderr.unwrap(), (3.6f64 / 3.0 / 10.0).sqrt(), 1e-14);
    assert_near(statistics.correlations[0][1].unwrap(), -3.0 / 11f64.sqrt(), 1e-14);
    assert_near(statistics.aic.unwrap(), 5.0 * (3.6f64 / 5.0).ln() + 4.0, 1e-13);
    assert_near(statistics.bic.unwrap(), 5.0 * (3.6f64 / 5.0).ln() + 2.0 * 5f64.ln(), 1e-13);
}

#[test]
fn warnings_name_their_parameters() {
    let x = steps(0.0, 0.1, 60);
    let y = noisy(&x, 0.02, 0, |x| 2.0 * (-0.7 * x).exp());
    let redundant = fit("a*b*exp(-k*x)", &x, &y);
    assert_eq!(redundant.warnings, [Warning::Undetermined(vec!["a".into(), "b".into()])]);
    assert!(redundant.parameters[0].stderr.is_none() && redundant.parameters[2].stderr.is_some());
    assert_near(value(&redundant, "k"), 0.7, 0.02);

    let pinned =
        bounded("a*exp(-k*x)", &x, &y, [Parameter::new("k", 0.0..=0.5)]).search().run().unwrap();
    assert_eq!(pinned.warnings, [Warning::OnBound { name: "k".into(), bound: 0.5 }]);

    assert!(
        fit("a*(x - 3)", &x, &noisy(&x, 0.02, 0, |_| 1.0))
            .warnings
            .contains(&Warning::WorseThanMean)
    );

    let cut = model("a*exp(-k*x)", &x, &y).search().evaluations(60).run().unwrap();
    assert_eq!(cut.warnings, [Warning::CutShort(Stop::Evaluations)]);

    // Two exponentials can make x·exp(-x) only as the limit of a huge difference.
    let cancelling = fit("a*exp(-k*x) + b*exp(-l*x)", &x, &noisy(&x, 0.0, 0, |x| x * (-x).exp()));
    assert!(
        cancelling.warnings.contains(&Warning::Cancelling(vec!["a".into(), "b".into()])),
        "{:?}",
        cancelling.warnings
    );

    let mut spiked = noisy(&x, 0.02, 0, |_| 1.0);
    spiked[31] = 3.0;
    assert!(
        fit("c + a*exp(-((x - m)/s)^2)", &x, &spiked)
            .warnings
            .contains(&Warning::Narrow("a".into()))
    );
}

#[test]
fn held_out_values_change_no_fitted_parameter() {
    let x = steps(0.0, 0.25, 160);
    let y = noisy(&x, 0.1, 0, |x| x.sin() + 0.02 * x);
    let mut altered = y.clone();
    altered[60..100].iter_mut().for_each(|y| *y = 1e3 - *y * 50.0);
    for text in [
        "c + sines(x, 2)",
        "a*lag(y, 1) + b*lag(y, 2)",
        "c + net(1, x, lag(y, 1))",
        "a*leaky(lag(y, 1), d)",
        "y - x ~ a*x + b*lag(y, 1)",
    ] {
        let formula = Formula::parse(text).unwrap();
        let [plain, changed] = [&y, &altered].map(|y| {
            formula
                .bind()
                .column("x", &x)
                .column("y", y)
                .holdout(60..100)
                .build()
                .unwrap()
                .search()
                .evaluations(5000)
                .run()
                .unwrap()
        });
        assert_eq!(plain.parameters, changed.parameters, "{text}");
        assert_ne!(
            plain.holdout.unwrap().scores.get(Metric::Rmse),
            changed.holdout.unwrap().scores.get(Metric::Rmse)
        );
    }
}

#[test]
fn a_fit_to_noise_has_no_held_out_skill() {
    let (x, y) = (steps(0.0, 1.0, 400), red_noise(400, 0.8, 1));
    let fit = model("c + sines(x, 8)", &x, &y)
        .search()
        .holdout(300..400)
        .evaluations(3000)
        .run()
        .unwrap();
    assert!(fit.train.get(Metric::Cc).unwrap() > 0.7);
    assert!(matches!(fit.warnings[0], Warning::NoSkill { .. }), "{:?}", fit.warnings);
}

#[test]
fn surrogates_tell_a_real_driver_from_a_chance_one() {
    let driver = red_noise(300, 0.7, 2);
    let test = |y: &[f64]| {
        let model = model("c + a*leaky(x, d)", &driver, y);
        let search = model.search();
        search.surrogates(&search.run().unwrap(), 19)
    };
    let driven =
        Vec::from_iter(driver.iter().zip(red_noise(300, 0.7, 3)).map(|(x, noise)| x + noise));
    assert_eq!(test(&driven).unwrap().p_value(), 0.05);
    assert!(test(&red_noise(300, 0.7, 3)).unwrap().rank() > 2);

    let mut gappy = driven.clone();
    gappy[100] = f64::NAN;
    for (unsuitable, reason) in [(gappy, "missing"), (steps(0.0, 1.0, 300), "trend")] {
        assert!(matches!(test(&unsuitable), Err(Error::Surrogates(why)) if why.contains(reason)));
    }
}

#[test]
fn uneven_noise_is_not_taken_for_serial_correlation() {
    let (x, peak) = (steps(0.0, 0.1, 200), |x: f64| 1.0 + 100.0 * (-(x - 9.0f64).powi(2)).exp());
    let fits = Vec::from_iter((0..40).map(|seed| {
        let y = Vec::from_iter(
            x.iter().zip(noisy(&x, 0.1, seed, |_| 1.0)).map(|(&x, factor)| peak(x) * factor),
        );
        fit("c + a*exp(-((x - m)/s)^2)", &x, &y)
    }));
    assert!(
        fits.iter().filter(|fit| fit.statistics.as_ref().unwrap().serial.is_some()).count() < 10
    );
    assert!(fits.iter().all(|fit| fit.statistics.as_ref().unwrap().uneven.is_some()));
}

#[test]
fn known_errors_that_are_too_small_are_reported() {
    let x = steps(0.0, 0.1, 100);
    let model = model("a + b*x", &x, &noisy(&x, 1.0, 0, |x| x));
    assert_eq!(model.search().sigma(&[1.0; 100]).run().unwrap().warnings, []);
    let warnings = model.search().sigma(&[0.1; 100]).run().unwrap().warnings;
    assert!(matches!(warnings[..], [Warning::Overdispersed(8.0..12.0)]), "{warnings:?}");
}

#[test]
fn errors_of_a_least_absolute_fit_ignore_outliers() {
    let (x, trials) = (steps(0.0, 0.1, 100), 200);
    let held = (0..trials).filter(|&seed| {
        let mut y = noisy(&x, 0.1, seed, |x| 1.0 + 2.0 * x);
        (y[30], y[77]) = (500.0, -900.0);
        let slope = model("a + b*x", &x, &y)
            .search()
            .objective(Metric::Mae)
            .run()
            .unwrap()
            .parameters
            .remove(1);
        (slope.value - 2.0).abs() <= 1.96 * slope.stderr.unwrap()
    });
    assert!((178..=198).contains(&held.count()));
}

#[test]
fn no_held_out_row_reaches_a_fit_through_the_left_side_or_a_second_name() {
    let x = steps(0.0, 1.0, 100);
    let y = noisy(&x, 0.1, 3, |x| 1.0 + 0.02 * x);
    let changed = Vec::from_iter(
        (0..100).map(|row| y[row] + if (60..80).contains(&row) { 50.0 } else { 0.0 }),
    );
    for text in [
        "smooth(y, 13) ~ c + a*x",
        "y - lag(y, 2) ~ c + a*x",
        "lag(y, -3) ~ c + a*x",
        "leaky(y, 0.5) ~ c + a*x",
        "s = smooth(y, 4); s/(1 + x) ~ c + a*x",
        "y ~ c + a*lag(flow, 1)",
    ] {
        let formula = Formula::parse(text).unwrap();
        let [plain, other] = [&y, &changed].map(|y| {
            let binding = formula.bind().column("x", &x).column("y", y).column("flow", y);
            binding.holdout(60..80).build().unwrap().search().run().unwrap()
        });
        assert_eq!(plain.parameters, other.parameters, "{text}");
    }
}

#[test]
fn only_the_ratios_of_weights_matter() {
    let x = steps(1.0, 1.0, 10);
    let model = model("a + b*x", &x, &[1.1, 1.9, 3.2, 3.8, 5.3, 5.7, 7.4, 7.6, 9.5, 9.5]);
    let figures = |factor: f64, known: bool| {
        let weights = Vec::from_iter(x.iter().map(|x| factor / x));
        let search = model.search().weights(&weights);
        let fit = if known { search.sigma(&[0.3; 10]) } else { search }.run().unwrap();
        let statistics = fit.statistics.unwrap();
        [statistics.aic, statistics.bic, fit.parameters[1].stderr].map(Option::unwrap)
    };
    for known in [false, true] {
        let (once, scaled) = (figures(1.0, known), figures(1000.0, known));
        once.into_iter().zip(scaled).for_each(|(once, scaled)| assert_near(scaled, once, 1e-9));
    }
    // The weighted normal log-likelihood, from SciPy's `norm.logpdf`, less n·(1 + ln 2π).
    assert_near(figures(1.0, false)[0], -22.261097108, 1e-8);
}

#[test]
fn a_checkpoint_is_refused_for_another_formula_or_other_inputs() {
    let (x, later) = (steps(1.0, 1.0, 30), steps(2.0, 1.0, 30));
    let (y, cancel) = (noisy(&x, 0.01, 0, |x| (-0.1 * x).exp()), search::Cancel::new());
    cancel.cancel();
    let cut =
        model("a*exp(-k*x)", &x, &y).search().cancel(&cancel).plan(search::Plan::local()).run();
    let checkpoint = cut.unwrap().account.checkpoint.unwrap();
    let resume =
        |text, x| model(text, x, &y).search().plan(search::Plan::local()).resume(&checkpoint).run();
    assert!(resume("a*exp(-k*x)", &x).is_ok());
    assert_eq!(resume("a*tanh(-k*x)", &x).unwrap_err(), Error::Checkpoint);
    assert_eq!(resume("a*exp(-k*x)", &later).unwrap_err(), Error::Checkpoint);
}
