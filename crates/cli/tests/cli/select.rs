//! `stagefit select`.

use std::f64::consts::TAU;

use serde_json::{Value, json};

use crate::support::*;

fn select(arguments: &[&str], rows: &str) -> Value {
    json(&[&["select", "-"], arguments].concat(), rows)
}

#[test]
fn picks_the_planted_number_of_sinusoids() {
    for (count, memory, seed) in [(1, 0.0, 1), (2, 0.0, 2), (3, 0.0, 3), (2, 0.6, 4), (3, 0.6, 5)] {
        let waves = |i: usize| {
            [23.7, 9.1, 57.3][..count]
                .iter()
                .map(|period| (TAU * i as f64 / period + period).sin())
                .sum::<f64>()
        };
        let rows = noise(400, memory, seed)
            .into_iter()
            .enumerate()
            .map(|(i, e)| format!("{i},{}", waves(i) + 0.5 * e));
        let report = select(
            &["--model", "c + sines(x, {k})", "--grid", "k=0..4", "--threads", "1"],
            &table("x,y", rows),
        );
        assert_eq!(report["best"]["grid"], json!({ "k": count }));
        assert_eq!(report["fit"]["train"]["rows"], 400);
        assert!(report["folds_run"].as_u64() < report["folds_total"].as_u64());
    }
}

#[test]
fn the_simplest_formula_wins_unless_the_least_error_is_asked_for() {
    let waves = ["--model", "c + sines(x, {k})", "--grid", "k=0..2"];
    let rows = |seed| {
        let wave = |(i, e): (usize, f64)| {
            format!("{i},{}", (TAU * i as f64 / 23.7 + 23.7).sin() + 0.5 * e)
        };
        table("x,y", noise(400, 0.0, seed).into_iter().enumerate().map(wave))
    };
    // Only now and then does a term too many have the least error.
    let mut runs = (0..40).map(rows).map(|rows| (select(&waves, &rows), rows));
    let (simple, rows) = runs.find(|(report, _)| !report["least_error"].is_null()).unwrap();
    let least = select(&[&waves[..], &["--least-error"]].concat(), &rows);
    assert_eq!(json!([simple["best"]["grid"]["k"], least["best"]["grid"]["k"]]), json!([1, 2]));
    assert_eq!(simple["least_error"]["loss"], least["best"]["loss"]);

    let exact = table("x,y", (0..50).map(|i| format!("{i},{}", 0.3 * f64::from(i) + 0.7)));
    let lines = select(&["--model", "a + b*x + c*x^2", "a + b*x", "a"], &exact);
    assert_eq!(lines["best"]["model"], "a + b*x");
}

#[test]
fn the_loss_is_the_error_on_blocks_beyond_a_gap() {
    // The means of rows 5 to 6 and of rows 1 to 2 predict the two halves.
    let report = select(
        &["--model", "c", "--folds", "2", "--gap", "1"],
        "x,y\n1,1\n2,3\n3,2\n4,4\n5,8\n6,6\n",
    );
    assert_near(&report["best"]["loss"], (36.0 + 16.0 + 25.0 + 4.0 + 36.0 + 16.0) / 6.0, 1e-9);
}

#[test]
fn formulas_share_their_rows_and_response() {
    let series = noise(200, 0.9, 6);
    let rows = table("t,y", (0..200).map(|i| format!("{i},{}", 10.0 + series[i])));
    let report = select(
        &["--model", "c + a*lag(y, {n})", "c + b*t", "--grid", "n=1,20", "--param", "a=0..1"],
        &rows,
    );
    assert_eq!(json!([report["rows"], report["best"]["model"]]), json!([180, "c + a*lag(y, 1)"]));

    let fails = |arguments: &[&str], cause| {
        assert_fails(&[&["select", "-", "--model"], arguments].concat(), &rows, cause)
    };
    fails(&["a*t", "log(y) ~ a*t"], "share one response");
    fails(&["a*t", "a*smooth(y, 3)"], "would always win");
    fails(&["a*t", "--param", "q=0..1"], "no formula has a parameter `q`");
    fails(&["a*t^{k}"], "--grid k=");
    fails(&["a*t", "--grid", "k=1..3"], "no formula has {k}");
    fails(&["a*t^{k} + {j}", "--grid", "k=1..1000", "--grid", "j=1..1000"], "limit of 10000");
}

#[test]
fn a_formula_that_fails_is_reported_and_passed_over() {
    let rows = table("x,y", (1..30).map(|i| format!("{i},{}", 2 * i)));
    let report = select(&["--model", "a*log(x - 5)", "a*x"], &rows);
    assert_eq!(report["best"]["model"], "a*x");
    assert_warns(&report, "1 formula failed");
}

#[test]
fn different_formulas_are_decided_by_the_least_error() {
    for seed in 0..8 {
        let rows = noise(40, 0.0, seed).into_iter().enumerate().map(|(i, e)| {
            let (x, sigma) = (i as f64 / 4.0, 0.02 + i as f64 / 200.0);
            format!("{x},{},{sigma}", 3.0 * (-0.5 * x).exp() + 1.0 + sigma * e)
        });
        let flags = ["--model", "a*exp(-k*x) + c", "a/(1 + k*x)", "--sigma", "s"];
        assert!(select(&flags, &table("x,y,s", rows))["least_error"].is_null());
    }
}

#[test]
fn the_help_keeps_the_braces_of_its_examples() {
    let help = stdout(&["select", "--help"], "");
    assert!(help.contains("lag(rain, {k})"));
}

#[test]
fn a_nested_pair_gets_an_f_test_whatever_its_names() {
    let errors = noise(30, 0.0, 7);
    let rows = table("x,y", (0..30).map(|i| format!("{i},{}", 0.02 * (i * i) as f64 + errors[i])));
    let (line, parabola) = ("a + b*x", "p + q*x + r*x^2");
    let report = select(&["--model", line, parabola], &rows);
    let [simple, full] = [line, parabola].map(|model| fit(model, &[], &rows));
    let mse = |fit: &Value| fit["train"]["scores"]["mse"].as_f64().unwrap();
    let test = &report["f_tests"][0];
    assert_eq!(json!([test["simpler"], test["dof"], report["ends"]]), json!([line, [1, 27], 2]));
    assert_near(&test["f"], 27.0 * (mse(&simple) / mse(&full) - 1.0), 1e-6);
    assert_near(
        &report["candidates"][1]["aicc"],
        full["aic"].as_f64().unwrap() + 24.0 / 26.0,
        1e-6,
    );
    let text = stdout(&["select", "-", "--model", line, parabola], &rows);
    assert!(text.contains("AICc") && text.contains("F(1, 27)"), "{text}");

    assert_eq!(select(&["--model", "a*sqrt(x)", parabola], &rows)["f_tests"], json!([]));
}
