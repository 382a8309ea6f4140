//! Fits under `--noise`, against the closed forms of their estimates.

use crate::support::*;

#[test]
fn poisson_rates_have_their_closed_form() {
    // The most likely slope through zero is the sum of the counts over that of x.
    let input = "x,y\n1,0\n2,3\n3,2\n4,7\n5,4\n";
    let report = fit("b*x", &["--noise", "poisson", "--errors", "independent"], input);
    let slope = &report["parameters"]["b"];
    assert_near(&slope["value"], 16.0 / 15.0, 1e-8);
    assert_near(&slope["stderr"], 4.0 / 15.0, 1e-7);
    let terms = [(3.0f64, 2.0), (2.0, 3.0), (7.0, 4.0), (4.0, 5.0)];
    let deviance: f64 = terms.iter().map(|(y, x)| 2.0 * y * (y * 15.0 / 16.0 / x).ln()).sum();
    assert_near(&report["deviance"], deviance, 1e-6);
    for end in 0..2 {
        let total = 15.0 * slope["interval"][end].as_f64().unwrap();
        let rise = 2.0 * (16.0 * (16.0 / total).ln() - 16.0 + total);
        assert!((rise - 3.841_459).abs() < 0.01, "{rise}");
    }
}

#[test]
fn a_rate_with_no_counts_is_zero_and_may_be_more() {
    let counts = [3, 5, 2, 4, 4, 6, 1, 3, 4, 4];
    let input = table("x,y", counts.iter().flat_map(|count| ["0,0".into(), format!("1,{count}")]));
    let report = fit("if(x > 0.5, b, a)", &["--noise", "poisson"], &input);
    let (none, some) = (&report["parameters"]["a"], &report["parameters"]["b"]);
    assert_near(&none["value"], 0.0, 1e-12);
    // The deviance of ten empty rows is 20 times the rate.
    assert_near(&none["interval"][1], 3.841_459 / 20.0, 1e-3);
    assert_near(&some["stderr"], 0.6, 1e-6);
}

#[test]
fn binomial_shares_are_pooled_by_their_trials() {
    let input = "x,y,n\n0,0.2,10\n0,0.35,40\n1,1,5\n1,0.8,15\n";
    let flags = [
        "--x",
        "x",
        "--y",
        "y",
        "--noise",
        "binomial",
        "--weights",
        "n",
        "--errors",
        "independent",
    ];
    let report = fit("1/(1 + exp(-a - b*x))", &flags, input);
    assert_near(&report["parameters"]["b"]["value"], (17.0 / 3.0 * 34.0 / 16.0f64).ln(), 1e-7);
    // Woolf's error of a log odds ratio.
    let error = [16.0f64, 34.0, 17.0, 3.0].map(f64::recip).iter().sum::<f64>().sqrt();
    assert_near(&report["parameters"]["b"]["stderr"], error, 1e-6);
}

#[test]
fn proportional_noise_gives_the_mean_ratio_in_any_units() {
    for unit in [1.0, -1e-30, 1e80] {
        let rows = [(1.0, 2.2), (10.0, 19.0), (100.0, 230.0), (1000.0, 1800.0)];
        let input = table("x,y", rows.map(|(x, y)| format!("{x},{:e}", y * unit)));
        let slope = &fit("b*x", &["--noise", "proportional"], &input)["parameters"]["b"];
        assert_near(&slope["value"], 2.05 * unit, 1e-8 * f64::abs(unit));
        assert_near(
            &slope["stderr"],
            (0.17 / 12.0f64).sqrt() * f64::abs(unit),
            1e-7 * f64::abs(unit),
        );
    }
}

#[test]
fn a_robust_fit_survives_a_third_of_outliers_and_lists_them() {
    let noise = noise(60, 0.0, 2);
    let runs: [fn(usize) -> bool; 3] =
        [|row| row % 3 == 1, |row| row >= 40, |row| (15..35).contains(&row)];
    for is_off in runs {
        let y = |row: usize| {
            2.0 + 0.5 * row as f64 + 0.2 * noise[row] + if is_off(row) { -30.0 } else { 0.0 }
        };
        let input = table("x,y", (0..60).map(|row| format!("{row},{}", y(row))));
        let report = fit("a + b*x", &["--noise", "robust"], &input);
        assert_near(&report["parameters"]["b"]["value"], 0.5, 0.01);
        let expected = Vec::from_iter((0..60).filter(|&row| is_off(row)).map(|row| row + 1));
        assert_eq!(report["noise"]["outliers"], serde_json::json!(expected));
        assert_eq!(report["train"]["rows"], 60);
    }
}

#[test]
fn a_robust_fit_tells_growing_noise_from_a_ragged_run_of_outliers() {
    let noise = noise(60, 0.0, 4);
    let report = |y: &dyn Fn(f64, f64) -> f64| {
        let rows =
            noise.iter().zip(1..).map(|(&noise, x)| format!("{x},{}", y(f64::from(x), noise)));
        fit("a + b*x", &["--noise", "robust"], &table("x,y", rows))["noise"].clone()
    };
    let growing = report(&|x, noise| x * (1.0 + 0.1 * noise));
    assert!(growing["uneven"].is_number() && growing["outliers"].as_array().unwrap().len() < 2);
    let ragged = report(&|x, noise| x + if x > 42.0 { 40.0 + 8.0 * noise } else { 0.2 * noise });
    assert!(ragged["uneven"].is_null() && ragged["outliers"].as_array().unwrap().len() == 18);
}

#[test]
fn a_robust_fit_finds_a_wave_among_outliers() {
    let noise = noise(12_000, 0.0, 3);
    let y = |row: usize| {
        (0.7 * row as f64).sin() + noise[row] * if row.is_multiple_of(4) { 30.0 } else { 0.1 }
    };
    for rows in [200, 12_000] {
        let input = table("x,y", (0..rows).map(|row| format!("{row},{}", y(row))));
        let report = fit("c + a*sin(w*x + p)", &["--noise", "robust"], &input);
        assert_near(&report["parameters"]["w"]["value"], 0.7, 1e-3);
        assert!(report["noise"]["outliers"].as_array().unwrap().len() > rows / 5);
    }
}

#[test]
fn impossible_data_are_refused_by_their_row() {
    let input = "x,y\n1,1\n2,-1\n3,0.5\n";
    for kind in ["poisson", "binomial", "proportional"] {
        assert_fit_fails("b*x", &["--noise", kind], input, "but line 3 has -1");
    }
    assert_fit_fails(
        "b*x",
        &["--noise", "binomial"],
        "x,y\n1,1\n2,0.5\n",
        "trials are given as weights",
    );
    assert_fit_fails("b*x", &["--noise", "poisson", "--sigma", "x"], "x,y\n1,1\n2,3\n", "no sigma");
    assert_fit_fails(
        "b*x",
        &["--noise", "robust", "--objective", "kge"],
        input,
        "cannot end on kge",
    );
}
